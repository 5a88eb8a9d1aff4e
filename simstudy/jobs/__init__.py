"""Whole jobs: a run, a sweep, a fit, a check. The command line and the Python interface are thin over these."""
