"""Whole jobs: a run, a sweep, a reproduction, a fit, a check. The command line and the API are thin over these."""
