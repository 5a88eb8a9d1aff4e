"""The compiled kernel sums behind every shipped estimator."""
