"""A study, and its replications. To follow one, read study.py, simulate.py, effort.py, run.py, cell.py and trial.py."""
