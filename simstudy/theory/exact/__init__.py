"""Exact variances of kernel estimators. They check a simulation, and follow its rate far beyond it."""
