"""Stochastic optimisation, reinforcement learning and bandits."""

import numpy as np
from numba import njit
from scipy import special

from .problem import JOURNAL, Field
from .tools import autoregression

PROBLEMS = Field()
LONG = (100, 300, 1000, 3000, 10000)


def linear_recursion(factors, inputs, start):
    """The last of x_t = factor_t x_(t-1) + input_t."""
    later = np.cumprod(factors[::-1])[::-1]
    return start * later[0] + inputs[:-1] @ later[1:] + inputs[-1]


@njit
def _averaged_quantile(sample, level):
    point, total = 0.0, 0.0
    for time, value in enumerate(sample):
        point += 2 * (level - (value <= point)) / (time + 1) ** 0.7
        total += point
    return total / len(sample)


@PROBLEMS.add(1, constant=0.75 * 0.25 / 0.25**2)
def online_quantile(n, rng):
    """Averaged Robbins-Monro for an exponential's upper quartile is efficient: p (1 - p)/(f^2 n)."""
    return (_averaged_quantile(rng.exponential(size=n), 0.75) - np.log(4)) ** 2


@njit
def _kiefer_wolfowitz(noise):
    x = 1.0
    for index, shock in enumerate(noise):
        width = (index + 1) ** (-1 / 6)
        slope = np.exp(x) * np.sinh(width) / width - 1 + shock / width
        x = min(max(x - slope / (index + 3), -2.0), 2.0)
    return x


@PROBLEMS.add(2 / 3, replications=400, constant=0.25 / (2 - 2 / 3) + (1 / 6 / (1 - 1 / 3)) ** 2)
def zeroth_order(n, rng):
    """Kiefer-Wolfowitz on exp(x) - x, with steps 1/t and differences of width t^(-1/6)."""
    return _kiefer_wolfowitz(0.5 * rng.standard_normal(n)) ** 2


@PROBLEMS.add(1, log=1, sizes=LONG, replications=800, constant=1 / 4)
def critical_step(n, rng):
    """Gradient steps 1/(2t) on a unit quadratic are exactly critical: each decade adds the same variance."""
    steps = 0.5 / np.arange(1, n + 1)
    return linear_recursion(1 - steps, steps * rng.standard_normal(n), 2.0) ** 2


@njit
def _temporal_differences(states, rewards, optimal):
    values, total = np.zeros(4), np.zeros(4)
    for time in range(len(rewards)):
        state = states[time]
        ahead = values[2 * (states[time + 1] // 2) :][:2].max() if optimal else values[states[time + 1]]
        values[state] += (rewards[time] + 0.7 * ahead - values[state]) / (1 + time / 4) ** 0.6
        total += values
    return values, total / len(rewards)


@PROBLEMS.add(1, replications=300)
def averaged_td(n, rng):
    """Averaged TD(0) on a lazy cycle of four states, with rewards of mean 1, obeys a central limit theorem."""
    states = np.cumsum(rng.integers(2, size=n + 1)) % 4
    return np.mean((_temporal_differences(states, rng.normal(1, 1, n), False)[1] - 1 / 0.3) ** 2)


@PROBLEMS.add(0.3, replications=300)
def q_learning(n, rng):
    """The last iterate of Q-learning, with two states and actions and steps t^-0.6, errs by the root of its step."""
    pairs = rng.integers(4, size=n + 1)
    values = _temporal_differences(pairs, rng.normal(pairs[:-1] % 2, 1), True)[0]
    return np.abs(values - np.arange(4) % 2 - 0.7 / 0.3).max()


@PROBLEMS.add(0.55, sizes=LONG, constant=0.5 / 2 * (1 + 0.8) / (1 - 0.8))
def markov_gradients(n, rng):
    """Steps t^-0.55/2 under AR(1) gradient noise: the variance is half the step times the long-run variance."""
    steps = 0.5 * np.arange(1, n + 1) ** -0.55
    return linear_recursion(1 - steps, steps * 0.6 * autoregression(n, 0.8, rng), 1.0) ** 2


@njit
def _thompson(horizon, seed):
    np.random.seed(seed)
    sums, pulls = np.array([np.random.normal(0.5, 1), np.random.normal(0, 1)]), np.ones(2)
    for _ in range(horizon - 2):
        lead = np.random.normal(sums[0] / pulls[0] - sums[1] / pulls[1], np.sqrt(2 / pulls[0] + 2 / pulls[1]))
        arm = int(lead < 0)
        sums[arm] += np.random.normal(0.5 - 0.5 * arm, 1)
        pulls[arm] += 1
    return 0.5 * pulls[1]


@PROBLEMS.add(0, log=1, replications=400)
def thompson_sampling(n, rng):
    """Thompson sampling with twice the posterior variance, on two normal arms 1/2 apart, has logarithmic regret."""
    return _thompson(n, rng.integers(2**32))


@njit
def _epsilon_greedy(uniforms, noise):
    sums, pulls, regret = np.zeros(5), np.ones(5), 0.0
    for time, uniform in enumerate(uniforms):
        chance = min(1.0, (time + 1) ** (-1 / 3))
        arm = int(5 * uniform / chance) if uniform < chance else np.argmax(sums / pulls)
        sums[arm] += 1 - 0.2 * arm + noise[time]
        pulls[arm] += 1
        regret += 0.2 * arm
    return regret


@PROBLEMS.add(-2 / 3, replications=200, constant=0.4 * 3 / 2)
def epsilon_greedy(n, rng):
    """Exploring five arms with the chance t^(-1/3) costs their mean gap each time; mistakes cost a constant."""
    return _epsilon_greedy(rng.random(n), rng.standard_normal(n))


@PROBLEMS.add(-1 / 2, sizes=JOURNAL, replications=200, constant=1.539 / 2)
def experts(n, rng):
    """Against ten experts that toss coins, any forecaster's regret is the best one's luck: E max Z sqrt(n)/2."""
    return n / 2 - min(rng.binomial(n, 0.5, 10).min(), n / 2)


@PROBLEMS.add(0, log=1, sizes=JOURNAL, replications=300, constant=np.log(4) ** 2 / 2)
def learning_newsvendor(n, rng):
    """Ordering -log(1/4) times the mean of past exponential demands costs c/t in period t, so the regret is log n."""
    orders = np.log(4) * np.cumsum(rng.exponential(size=n)) / np.arange(1, n + 1)
    return np.sum(orders + 4 * np.exp(-orders) - np.log(4) - 1)


@PROBLEMS.add(0.7 / 1.7, replications=200, largest=10**4)
def early_stopping(n, rng):
    """Gradient flow on eigenvalues k^-1.2 and squared signals k^-1.7, stopped at t = n^(1.2/1.7): K/n + K^-0.7."""
    index = np.arange(1, 4001)
    learnt = -np.expm1(-(n ** (1.2 / 1.7)) * index**-1.2)
    truth = index**-0.85
    return np.sum((learnt * (truth + rng.standard_normal(4000) / np.sqrt(n)) - truth) ** 2) + special.zeta(1.7, 4001)


@njit
def _clipped_descent(noise):
    x = 3.0
    for index, shock in enumerate(noise):
        limit = (index + 1) ** (2 / 3)
        x -= min(max(x + shock, -limit), limit) / (index + 1)
    return x


@PROBLEMS.add(2 / 3, replications=1000)
def clipped_gradients(n, rng):
    """Steps 1/t on gradients with tail index 3/2, clipped at t^(2/3): step t has the variance t^(1/3)."""
    return _clipped_descent(rng.standard_t(1.5, n)) ** 2
