"""Kernel estimators. All of them rest on the window sums of `scan.py`."""
