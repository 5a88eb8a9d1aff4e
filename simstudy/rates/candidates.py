"""Naming a rate: the posterior probability of each n^-a (log n)^L that a theorem might give.

An exponent is most often a simple fraction, and the simpler the likelier. Some are not, such as 1 - H under long
memory, so a share of the prior is spread evenly over all numbers. The data enter through the verdict's own posterior.
"""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from simstudy.arrays import Array
from simstudy.formula.order import Order
from simstudy.ladder import Axis
from simstudy.rates.fit import Candidate
from simstudy.rates.posterior import Mixture, Posterior, fitted_prior

DENOMINATORS = range(1, 11)  # of a simple fraction
LOG_POWERS = (0, 1, 1 / 2, 2, -1, -1 / 2)  # beside these, the power may be the exponent, as in (log n / n)^a
LISTED = 0.9  # the probability that the list of candidates holds


def candidates(posterior: Posterior, axis: Axis) -> list[tuple[Order, Candidate]]:
    """The most probable rates, each with its order."""
    prior = fitted_prior()
    given = [posterior.exponent(power) for power in (LOG_POWERS if posterior.has_logs else LOG_POWERS[:1])]
    best = max(each.log_evidence for each in given)
    evidence = [weight * math.exp(each.log_evidence - best) for each, weight in zip(given, prior.log_powers)]

    # A row of weights for each power of log n, and a column for each simple exponent.
    exponents, of_exponent = _simple_fractions(given)
    weights = np.array([weight * each.density(exponents) for weight, each in zip(evidence, given)])
    log_powers = np.repeat(LOG_POWERS[: len(given)], len(exponents)).reshape(weights.shape)
    if posterior.has_logs:
        tied = np.zeros(len(exponents))
        inside = (exponents > 0) & (exponents <= 1)
        tied[inside] = prior.log_powers[-1] * np.exp(
            posterior.log_evidence(exponents[inside], exponents[inside]) - best
        )
        is_same_rate = log_powers == exponents
        weights = np.vstack([weights + is_same_rate * tied, ~is_same_rate.any(axis=0) * tied])
        log_powers = np.vstack([log_powers, exponents])

    shares = np.append(weights * of_exponent, prior.denominators[-1] * sum(evidence))
    shares /= shares.sum()
    ranking = np.argsort(-shares, kind="stable")
    named = []
    for entry in ranking[: np.searchsorted(shares[ranking].cumsum(), LISTED) + 1]:
        simple = bool(entry < weights.size)
        if simple:
            order = Order(-_fraction(exponents[entry % len(exponents)]), _fraction(log_powers.flat[entry]))
        else:
            row = int(np.argmax(evidence))
            order = Order(-_rounded(given[row]), _fraction(LOG_POWERS[row]))
        named.append((order, _candidate(order, float(shares[entry]), simple, axis)))
    return named


@cache
def numerators(denominator: int) -> list[int]:
    """The numerators of the fractions in lowest terms that have this denominator, from 0 to below 1."""
    return [numerator for numerator in range(denominator) if math.gcd(numerator, denominator) == 1]


def _simple_fractions(exponents: list[Mixture]) -> tuple[Array, Array]:
    """The simple fractions within 1/2 of any posterior's mean, or up to 3 if it is vague, and each one's prior weight.

    A denominator's weight is shared among the fractions that have it between two whole numbers.
    """
    of_denominator = fitted_prior().denominators
    parts, weights = np.array(
        [(p / q, of_denominator[q - 1] / len(numerators(q))) for q in DENOMINATORS for p in numerators(q)]
    ).T
    middles = np.array([each.weights @ each.means for each in exponents])
    reach = np.clip(3 * exponents[0].sd, 0.5, 3)
    wholes = np.unique(np.floor(middles)[:, None] + np.arange(-3, 4))
    fractions = np.add.outer(wholes, parts).ravel()
    near = (np.abs(fractions[:, None] - middles) <= reach).any(axis=1)
    return fractions[near], np.tile(weights, len(wholes))[near]


def _fraction(number: float) -> Fraction:
    return Fraction(float(number)).limit_denominator(DENOMINATORS[-1])


def _rounded(exponent: Mixture) -> Fraction:
    """The median, to the decimals that its error supports."""
    return Fraction(f"{exponent.median:.{3 if exponent.sd < 0.005 else 2}f}")


def _candidate(order: Order, probability: float, simple: bool, axis: Axis) -> Candidate:
    rate = order.written(axis.name, axis.falls)
    if not simple:
        factors = [f"{axis.name}^{float(-order.power if axis.falls else order.power):g}"]
        factors += [Order(log=order.log).written(axis.name, axis.falls)] if order.log else []
        rate = " * ".join(factors)
    return Candidate(
        rate=rate, exponent=order.exponent, log_power=float(order.log), probability=probability, simple=simple
    )
