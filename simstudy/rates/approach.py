"""The exponent in the limit, by Bayesian averaging over the ways in which a risk can approach its rate.

With x = log n, and the claim's log factor divided out, each model says that

    log risk = level - a x + b f(x) + c g(x) + scatter + Monte Carlo error,

where the correction f dies out as n grows, and g is the next term of its expansion. The level and the exponent a have
flat priors, and b, c and the scatter are normal. So each model gives a normal posterior for a, and a marginal
likelihood, in closed form. The models differ in the shape of f, the size of b and the size of the scatter, and in how
many small sizes they distrust. Their prior weights were chosen on the design problems of benchmarks/atlas.py.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri, stdtrit

from simstudy.arrays import Array
from simstudy.formula.order import Order
from simstudy.rates.belief import Belief
from simstudy.rates.curve import RESIDUALS, Curve

# In log n. On a longer ladder a crossover is stretched, or one noisy size at the top could pass for any new exponent.
_SHARP_SPAN = 12


class _Terms(NamedTuple):
    """The functions f and g at each size, and a part of the correction that needs no coefficient."""

    first: Array
    second: Array
    known: Array | float = 0.0


@dataclass(frozen=True)
class _Decay:
    """A correction n^-speed to the log risk, scaled to 1 at the smallest size."""

    speed: float

    def terms(self, x: Array) -> _Terms:
        first = np.exp(-self.speed * (x - x[0]))
        return _Terms(first, first**2)


@dataclass(frozen=True)
class _ShiftedLog:
    """The log factor is really (log n + c)^power, which is a correction in 1/log n. The constant c is near `shift`."""

    power: float
    shift: float

    def terms(self, x: Array) -> _Terms:
        log = x + max(1 - x[0], 0)  # kept positive
        first = (log[0] + self.shift) / (log + self.shift)
        return _Terms(first, first**2, known=self.power * np.log1p(self.shift / log))


@dataclass(frozen=True)
class _Crossover:
    """Any multiple of log(1 + (m/n)^speed): the exponent changes, either way, around the size m.

    `place` is where m lies on the ladder, from 0 at its foot to 1 at its top.
    """

    speed: float
    place: float

    def terms(self, x: Array) -> _Terms:
        span = x[-1] - x[0]
        before = self.speed * min(1, _SHARP_SPAN / span) * (x[0] + self.place * span - x)
        return _Terms(np.logaddexp(0, before), expit(before))


@dataclass(frozen=True)
class _TwoPowers(_Crossover):
    """The risk is a sum n^-a (1 + (m/n)^speed), like a variance and a squared bias. The coefficients move m."""

    def terms(self, x: Array) -> _Terms:
        correction, share, _ = super().terms(x)
        return _Terms(share, share**2, known=correction)


@dataclass(frozen=True)
class _Shortfall:
    """The risk is n^-a (1 - c n^-speed), which at the smallest size lacks about this `share` of its limiting form."""

    speed: float
    share: float

    def terms(self, x: Array) -> _Terms:
        lacking = self.share * np.exp(-self.speed * (x - x[0]))
        odds = lacking / (1 - lacking)
        return _Terms(odds / odds[0], (odds / odds[0]) ** 2, known=np.log1p(-lacking))


_Shape = _Decay | _ShiftedLog | _Crossover | _Shortfall
_SLOWEST = (_Decay(1 / 10), _Shortfall(1 / 10, share=0.7))  # rare, but they must not be mistaken for a violation

# Each shape of correction, with its prior weight.
_SHAPES: dict[_Shape, float] = {
    _SLOWEST[0]: 0.8,
    _SLOWEST[1]: 0.03,
    _Decay(1 / 40): 0.01,  # the bandwidth of a high-order kernel under long memory, which an exact risk can show
    _Decay(1 / 20): 0.01,
    _Shortfall(1 / 5, share=0.5): 0.35,
    _Decay(1 / 5): 2.5,  # a bandwidth
    _Decay(1 / 3): 3,  # cube-root asymptotics; boundaries in three dimensions
    _Decay(1 / 2): 3,  # Edgeworth terms
    _Decay(1): 3,  # Taylor terms; lost degrees of freedom
    _Decay(2): 1,
    _Crossover(1 / 2, place=0.5): 0.02,
    _Crossover(1, place=0.3): 0.05,
    _Crossover(1 / 2, place=1): 0.005,
    _Crossover(1, place=0.9): 0.005,
    _TwoPowers(1 / 3, place=0.3): 0.2,
    _TwoPowers(1 / 3, place=1): 0.2,
    _TwoPowers(1 / 2, place=0.5): 0.1,
}
_SHIFTS = {0: 9, 2: 0.7, 5: 0.1}  # the same for a `_ShiftedLog`, where the claim has a log factor

# The standard deviation of b, with its prior weight. Most risks are 3% to 30% off their limiting form at first.
_AMPLITUDES = {0.003: 2.5, 0.03: 2.5, 0.1: 3, 0.3: 3, 1: 1.3, 3: 0.25}
_NEXT_TERM = 0.5  # c is about this times b^2, as in log(1 + b f), but never larger than b

# The standard deviation of the scatter, with its prior weight beside Monte Carlo error. It comes from such things as
# a bandwidth that is rounded to whole observations. Without standard errors it is all the noise, and any size is alike.
_SCATTERS = {3e-4: 1, 1e-3: 0.1, 3e-3: 0.1, 0.01: 0.05, 0.03: 0.03, 0.1: 0.01, 0.3: 0.005, 1: 0.002}

# The share of the ladder, from its foot, that may follow no expansion at all, with its prior weight.
_DISTRUSTED = {0: 1, 0.25: 0.1, 0.5: 0.03}
_DISTRUST = 0.3  # the further scatter of those sizes
_FADING = 500  # or else the scatter fades by this factor from the foot to the top, as an oscillation does
_FADING_WEIGHT = 0.03
_TRUSTED = 4  # the fewest sizes that are left

_FLOOR = 0.0025  # in the exponent: corrections such as log log n / log n leave this much on the longest ladders
_MOST_SIZES = 40  # more are averaged in groups of neighbours, which loses nothing about a smooth curve

_Y, _POWER, _LOG, _FACTOR = range(4)  # the columns that remain once the level and the correction are integrated out


class Approach:
    """The models of one curve.

    Args:
        curve: The risks, all positive and finite.
        claim: Everything in it but the power of n is divided out.
        caution: A factor on the Monte Carlo variances.

    Attributes:
        log_share: How much dividing out the log factor adds to the exponent of the ladder's upper half.
    """

    def __init__(self, curve: Curve, claim: Order, caution: float = 1.0) -> None:
        self._claim = claim
        self._x = np.log(curve.sizes)
        y = curve.logs - claim.logs(curve.sizes)
        # Taking out a line first keeps the sums of squares small, and so exact enough to subtract.
        centred = self._x - self._x.mean()
        self._line = -float(centred @ y / (centred @ centred))

        log_log = np.log(self._x) if self._x[0] > 0 else np.zeros(len(y))
        factor = Order(log=claim.log, loglog=claim.loglog).logs(curve.sizes)
        half = (len(y) - 1) // 2
        self.log_share = float((factor[-1] - factor[half]) / (self._x[-1] - self._x[half]))
        rest = y - y.mean() + self._line * centred
        shared = [-centred, log_log, factor, np.ones(len(y))]
        shapes = dict(_SHAPES)
        if claim.log or claim.loglog:
            shapes |= {_ShiftedLog(float(claim.log), shift): weight for shift, weight in _SHIFTS.items()}
        terms = [shape.terms(self._x) for shape in shapes]
        designs = np.array([[rest - each.known, *shared, each.first, each.second] for each in terms])

        groups = _averaging(len(y))
        designs = designs @ groups.T
        noise, noise_prior = _noise_models(curve, groups, caution)

        # The axes are: noise model, shape, amplitude, and the two of a Gram matrix.
        gram = (designs @ np.linalg.inv(noise)[:, None] @ designs.transpose(0, 2, 1))[:, :, None]
        amplitudes = np.array(list(_AMPLITUDES))
        gram, of_c = _integrate_last(gram, _NEXT_TERM * amplitudes * np.minimum(amplitudes, 1))
        gram, of_b = _integrate_last(gram, amplitudes)
        gram, of_level = _integrate_last(gram)

        of_noise = np.log(noise_prior) - np.linalg.slogdet(noise)[1] / 2
        prior = np.log(np.outer(list(shapes.values()), list(_AMPLITUDES.values())))
        self._gram = gram
        self._log_weights = of_noise[:, None, None] + prior + of_c + of_b + of_level
        self._is_slowest = np.array([shape in _SLOWEST for shape in shapes])

    def _regress(self, regressor: int, added: int, times: float) -> tuple[Array, Array, Array]:
        """y + `times` the column `added`, on one column: each model's log weight, coefficient and its error."""
        gram = self._gram
        information = gram[..., regressor, regressor]
        product = gram[..., regressor, _Y] + times * gram[..., regressor, added]
        squares = gram[..., _Y, _Y] + 2 * times * gram[..., _Y, added] + times**2 * gram[..., added, added]
        coefficient = product / information
        log_weights = self._log_weights - (squares - coefficient * product + np.log(information)) / 2
        return log_weights, coefficient, information**-0.5

    def exponent(self, log_kept: float = 1.0) -> Belief:
        """The limit exponent, if the risk has the claim's log factor to the power `log_kept`."""
        log_weights, means, sds = self._regress(_POWER, _FACTOR, 1 - log_kept)
        return Belief.averaged(log_weights, self._line + means, sds, _FLOOR)

    def slowest_exponent(self) -> Belief:
        """The limit exponent, if the approach is as slow as any that is allowed."""
        log_weights, means, sds = (each[:, self._is_slowest] for each in self._regress(_POWER, _FACTOR, 0))
        return Belief.averaged(log_weights, self._line + means, sds, _FLOOR)

    @cached_property
    def log_power(self) -> Belief | None:
        """The power of log n, if the exponent is the claimed one. None if log n is not positive throughout."""
        if self._x[0] <= 0:
            return None
        floor = _FLOOR * self._x[len(self._x) // 2 :].mean()  # a power L of log n moves the exponent by L / log n
        log_weights, means, sds = self._regress(_LOG, _POWER, self._line - self._claim.exponent)
        return Belief.averaged(log_weights, float(self._claim.log) + means, sds, floor)


def _averaging(count: int) -> Array:
    """The matrix that averages `count` sizes in groups of neighbours."""
    groups = min(count, _MOST_SIZES)
    members = np.arange(count) * groups // count == np.arange(groups)[:, None]
    return members / members.sum(axis=1, keepdims=True)


def _noise_models(curve: Curve, groups: Array, caution: float) -> tuple[Array, Array]:
    """Each model's covariance of the scatter and the Monte Carlo error together, and its prior weight."""
    count = len(groups)
    # Estimated variances are widened so that a normal tail matches Student's.
    dof = np.median(curve.dof) * len(curve.dof) / 2
    widening = (stdtrit(max(dof, 1), 0.99) / ndtri(0.99)) ** 2
    monte_carlo = caution * widening * groups @ curve.covariance @ groups.T

    scatters = np.array(list(_SCATTERS))[:, None, None] ** 2 * (groups @ groups.T)
    scatter_prior = np.ones(len(_SCATTERS)) if curve.source == RESIDUALS else list(_SCATTERS.values())
    feet = [min(round(share * count), count - _TRUSTED) for share in _DISTRUSTED]
    misfits = [scatters + np.diag(np.where(np.arange(count) < foot, _DISTRUST**2, 0)) for foot in feet]
    misfits.append(scatters * np.geomspace(_FADING, 1, count) ** 2)
    distrust_prior = [*_DISTRUSTED.values(), _FADING_WEIGHT]

    covariances = monte_carlo + np.array(misfits)
    return covariances.reshape(-1, count, count), np.outer(distrust_prior, scatter_prior).ravel()


def _integrate_last(gram: Array, sd: Array | None = None) -> tuple[Array, Array]:
    """Integrate out the last column's coefficient, whose prior is normal with this `sd`, or else flat.

    This is one step of the sweep operator. It returns the Gram matrix of the other columns, and the log of the
    factor that the marginal likelihood gains.
    """
    pivot = gram[..., -1, -1]
    scale = 1.0 if sd is None else sd
    if sd is not None:
        pivot = pivot + sd**-2
    column = gram[..., :-1, -1] / np.sqrt(pivot)[..., None]
    return gram[..., :-1, :-1] - column[..., :, None] * column[..., None, :], -np.log(pivot * scale**2) / 2
