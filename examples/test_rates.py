"""Rate tests for another project's suite. The seed is fixed, so they do not flicker."""

import numpy as np

import simstudy as ss

SIZES = [100, 400, 1600, 6400, 25600]


def test_the_median_converges_at_root_n():
    def error(n, rng):
        return abs(np.median(ss.AR1(0.5).sample(n, rng)))

    ss.assert_rate(error, rate="n^(-1/2)", sizes=SIZES, replications=1000)


def test_the_mean_of_long_memory_data_does_not():
    def error(n, rng):
        return abs(ss.FGN(0.8).sample(n, rng).mean())

    ss.assert_rate(error, rate="n^(-1/2)", sizes=SIZES, replications=500, expect="violated")
