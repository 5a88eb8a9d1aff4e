"""Naming a rate: the posterior probability of each n^-a (log n)^L that a theorem might give.

An exponent is most often a simple fraction, and the simpler the likelier. Some are not, such as 1 - H under long
memory, so a share of the prior is spread evenly over all numbers. The data enter through the verdict's own posterior.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

import numpy as np

from simstudy.formula.order import Order
from simstudy.ladder import Axis
from simstudy.rates.fit import Candidate
from simstudy.rates.posterior import Mixture, Posterior, fitted_prior

DENOMINATORS = range(1, 11)  # of a simple fraction
LOG_POWERS = (Fraction(0), None, Fraction(1), Fraction(1, 2), Fraction(2), Fraction(-1), Fraction(-1, 2))
"""None stands for the exponent itself, as in (log n / n)^a."""

LISTED = 0.9  # the probability that the list of candidates holds


def candidates(posterior: Posterior, axis: Axis) -> list[tuple[Order, Candidate]]:
    """The most probable rates, each with its order."""
    prior = fitted_prior()
    log_powers = dict(zip(LOG_POWERS, prior.log_powers)) if posterior.has_logs else {Fraction(0): 1.0}
    given = {power: posterior.exponent(float(power)) for power in log_powers if power is not None}
    best = max(each.log_evidence for each in given.values())
    evidence = {power: log_powers[power] * math.exp(each.log_evidence - best) for power, each in given.items()}

    weights: dict[Order, float] = defaultdict(float)
    for power, exponent in given.items():
        fractions = list(_simple_fractions(exponent))
        for fraction, density in zip(fractions, exponent.density(np.array(fractions, float))):
            weights[Order(-fraction, power)] += evidence[power] * _prior_of(fraction) * density
    fractions = sorted({-order.power for order in weights if -1 <= order.power < 0})
    if posterior.has_logs and fractions:
        for fraction, log_evidence in zip(fractions, posterior.log_evidence([(a, a) for a in map(float, fractions)])):
            weights[Order(-fraction, fraction)] += (
                log_powers[None] * _prior_of(fraction) * math.exp(log_evidence - best)
            )

    ranked = [(weight, order, True) for order, weight in weights.items()]
    power = max(evidence, key=lambda power: evidence[power])
    ranked.append((prior.denominators[-1] * sum(evidence.values()), Order(-_rounded(given[power]), power), False))
    ranked.sort(key=lambda entry: -entry[0])

    probabilities = np.array([weight for weight, _, _ in ranked]) / sum(weight for weight, _, _ in ranked)
    count = int(np.searchsorted(probabilities.cumsum(), LISTED)) + 1
    return [
        (order, _candidate(order, float(probability), simple, axis))
        for (_, order, simple), probability in zip(ranked[:count], probabilities)
    ]


def _simple_fractions(exponent: Mixture) -> Iterator[Fraction]:
    """The simple fractions to which a posterior leaves any chance, and no more than 3 from its middle."""
    middle = float(exponent.weights @ exponent.means)
    low = max((exponent.means - 4 * exponent.sds).min(), middle - 3)
    high = min((exponent.means + 4 * exponent.sds).max(), middle + 3)
    for denominator in DENOMINATORS:
        for numerator in range(math.ceil(low * denominator), math.floor(high * denominator) + 1):
            if math.gcd(numerator, denominator) == 1:
                yield Fraction(numerator, denominator)


def _prior_of(fraction: Fraction) -> float:
    """The weight of its denominator, shared among the fractions that have it between two whole numbers."""
    return fitted_prior().denominators[fraction.denominator - 1] / fractions_with(fraction.denominator)


@cache
def fractions_with(denominator: int) -> int:
    """Euler's totient: how many fractions in lowest terms have this denominator between two whole numbers."""
    return sum(math.gcd(numerator, denominator) == 1 for numerator in range(denominator))


def _rounded(exponent: Mixture) -> Fraction:
    """The median, to the decimals that its interval supports."""
    return Fraction(f"{exponent.median:.{3 if exponent.high - exponent.low < 0.02 else 2}f}")


def _candidate(order: Order, probability: float, simple: bool, axis: Axis) -> Candidate:
    rate = order.written(axis.name, axis.falls)
    if not simple:
        factors = [f"{axis.name}^{float(-order.power if axis.falls else order.power):g}"]
        factors += [Order(log=order.log).written(axis.name, axis.falls)] if order.log else []
        rate = " * ".join(factors)
    return Candidate(
        rate=rate, exponent=order.exponent, log_power=float(order.log), probability=probability, simple=simple
    )
