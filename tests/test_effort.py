"""The policies that choose replications and sizes. Time is simulated here, so nothing depends on the machine."""

import numpy as np
import pytest

from simstudy.rates.assess import assess
from simstudy.rates.effort import UntilSettled, detectable
from simstudy.rates.record import Record
from simstudy.rates.timed import Timed
from simstudy.theory.reading import stated

GIVEN = [50, 100, 200, 400]


def spend(cost, seconds=10, largest=1e12, set_up=lambda n: 0, fails_from=np.inf):
    """The counts that `Timed` ends with, and the time that they took. A round has an overhead of 5 ms."""
    policy = Timed(seconds, largest, GIVEN)
    counts = {}
    spent = {}
    elapsed = 0
    failed = set()
    while wanted := policy.next(counts, {n: spent[n] / counts[n] for n in counts}, elapsed, failed):
        for n, count in wanted.items():
            time = (count - counts.get(n, 0)) * cost(n) + (0 if n in spent else set_up(n))
            spent[n] = spent.get(n, 0) + time
            elapsed += time
        elapsed += 0.005
        failed |= {n for n in wanted if n >= fails_from}
        counts = wanted
    return counts, elapsed


@pytest.mark.parametrize(
    "cost",
    [lambda n: 3e-6, lambda n: 1e-3, lambda n: 0.2, lambda n: 1e-5 + 2e-8 * n, lambda n: 1e-5 + 1e-11 * n**3],
    ids=["microseconds", "1 ms", "0.2 s", "linear", "cubic"],
)
def test_a_budget_is_mostly_spent_and_not_overrun(cost):
    counts, elapsed = spend(cost)
    assert 6 < elapsed <= 10.1
    assert list(counts)[:4] == GIVEN
    assert all(np.log2(n / 400).is_integer() for n in list(counts)[4:])


def test_a_cost_that_is_hidden_at_first_does_not_overrun():
    assert spend(lambda n: 1e-4 + 1e-19 * n**3)[1] <= 10.1


def test_a_set_up_that_grows_does_not_overrun():
    assert spend(lambda n: 3e-6, set_up=lambda n: 1e-6 * n)[1] <= 10.1


def test_a_slow_first_call_does_not_starve_its_size():
    counts, _ = spend(lambda n: 1e-4, set_up=lambda n: 2 if n == 50 else 0)
    assert counts[50] > counts[100] / 10


def test_a_cheap_function_climbs_to_the_largest_size():
    counts, _ = spend(lambda n: 3e-6, largest=10**9)
    assert 10**9 / 2 < max(counts) <= 10**9


def test_replications_follow_the_root_of_the_cost():
    counts, _ = spend(lambda n: 1e-6 * n)
    assert counts[400] / counts[1600] == pytest.approx(2, rel=0.1)


def test_a_size_that_fails_ends_the_ladder_below_it():
    counts, elapsed = spend(lambda n: 1e-5, fails_from=10**5)
    assert max(counts) == 25_600
    assert elapsed > 6


def pilot(count, spread, exponent=0.5, sizes=(100, 400, 1600, 6400, 25600), seed=0):
    n = np.repeat(sizes, count).astype(float)
    noise = np.random.default_rng(seed).lognormal(0, spread, len(n))
    return {"n": n, "replication": np.tile(np.arange(count), len(sizes)), "loss": n**-exponent * noise}


@pytest.mark.parametrize(
    ("table", "rate", "wanted"),
    [
        (pilot(200, 1), "n^-0.52", 400),
        (pilot(3200, 2), "n^-0.52", None),
        (pilot(200, 0.5), "n^-0.9", None),
        (pilot(200, 0.5), "n^-0.2", None),
        (pilot(200, 0), "log(n)^2/n^0.75", None),
        (pilot(200, 1, sizes=(100, 400)), "n^-0.5", None),
    ],
    ids=["imprecise", "at the cap", "violated", "holds", "deterministic", "too few sizes"],
)
def test_replications_are_added_only_while_they_could_settle_the_verdict(table, rate, wanted):
    assert UntilSettled().next(table, Record(label="study", theory=stated(rate))) == wanted


def test_the_detectable_shortfall_is_detected_about_four_times_in_five():
    record = Record(label="study", theory=stated("n^-0.5"))
    shortfall = detectable(pilot(200, 0.5), record, dict.fromkeys([100, 400, 1600, 6400, 25600], 500))
    verdicts = [assess(pilot(500, 0.5, 0.5 - shortfall, seed=seed), record).verdict for seed in range(100)]
    assert 65 <= verdicts.count("violated") <= 95


def test_a_ladder_that_is_too_short_detects_nothing():
    assert detectable(pilot(50, 0.5), Record(label="study"), {100: 500, 400: 500}) == np.inf
