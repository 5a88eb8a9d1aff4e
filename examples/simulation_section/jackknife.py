"""A user's estimator of a regression curve."""

import simstudy as ss


def jackknife(x, y, at, bandwidth):
    """Local linear fits at two bandwidths, combined so that their biases of order h^2 cancel."""
    narrow = ss.local_polynomial(x, y, at, 1.5 * bandwidth)
    wide = ss.local_polynomial(x, y, at, 3 * bandwidth)
    return (4 * narrow - wide) / 3
