"""High-dimensional statistics, matrices and networks."""

import numpy as np
from scipy import linalg, special

from .problem import FIVE, JOURNAL, Field, doubling

PROBLEMS = Field()
NODES = (24, 36, 54, 80, 120, 180)


def random_graph(chances, rng):
    """The adjacency matrix of independent edges, without loops."""
    upper = np.triu(rng.random(chances.shape) < chances, 1)
    return (upper | upper.T).astype(float)


def leading_vector(matrix, start, steps=12):
    for _ in range(steps):
        start = matrix @ start
        start /= np.linalg.norm(start)
    return start


@PROBLEMS.add(0.6, log=1, replications=300, constant=2 * 0.6)
def growing_sparsity(n, rng):
    """Soft thresholding of s = n^0.4 large means among n, at sqrt(2 log(n/s)), costs 2 s log(n/s)/n."""
    large = round(n**0.4)
    truth = np.where(np.arange(n) < large, np.sqrt(n), 0.0)
    seen = truth + rng.standard_normal(n)
    return np.mean((np.sign(seen) * (np.abs(seen) - np.sqrt(2 * np.log(n / large))).clip(0) - truth) ** 2)


@PROBLEMS.add(1 / 2, log=1 / 2, sizes=(25, 50, 100, 200, 400), replications=200, constant=2, largest=3000)
def covariance_entries(n, rng):
    """The largest error among the p^2/2 entries of a sample covariance, with p = n/4: 2 sqrt(log(p)/n)."""
    x = rng.standard_normal((n, n // 4))
    errors = x.T @ x / n
    np.fill_diagonal(errors, 0)
    return np.abs(errors).max()


@PROBLEMS.add(0.2, replications=200, constant=2, largest=10**6)
def covariance_growing_dimension(n, rng):
    """The operator norm of a sample covariance's error, with p = n^0.6: 2 sqrt(p/n) + p/n. A bidiagonal model."""
    p = round(n**0.6)
    main, beside = rng.chisquare(n - np.arange(p)), rng.chisquare(p - np.arange(1, p))
    values = linalg.eigvalsh_tridiagonal(main + np.r_[0, beside], np.sqrt(main[:-1] * beside))
    return np.abs(values / n - 1).max()


@PROBLEMS.add(1 / 2, sizes=JOURNAL, replications=300, constant=(1 + 1.5) / 1.5**2 * 2, largest=10**6)
def spiked_eigenvector(n, rng):
    """The squared sine of the leading eigenvector's angle, for a spike l = 1.5 in p = 2 sqrt(n): (1 + l) p/(l^2 n)."""
    p = round(2 * np.sqrt(n))
    main, beside = rng.chisquare(n - np.arange(p)), rng.chisquare(p - np.arange(1, p))
    main[0] *= 2.5
    diagonals = main + np.r_[0, beside], np.sqrt(main[:-1] * beside)
    return 1 - linalg.eigh_tridiagonal(*diagonals, select="i", select_range=(p - 1, p - 1))[1][0, 0] ** 2


@PROBLEMS.add(1, sizes=NODES, replications=200, largest=3000)
def matrix_completion(n, rng):
    """A rank-one fit to a noisy n by n matrix with 30% of its entries seen, scaled up: 2n parameters from n^2."""
    left, right = rng.choice([-1.0, 1.0], (2, n))
    truth = np.outer(left, right)
    seen = (truth + rng.standard_normal((n, n))) * (rng.random((n, n)) < 0.3) / 0.3
    direction = leading_vector(seen.T @ seen, right)
    return np.mean((np.outer(seen @ direction, direction) - truth) ** 2)


@PROBLEMS.add(1 / 2, log=1 / 2, sizes=NODES, replications=200, largest=3000)
def ranking_from_pairs(n, rng):
    """The worst error of Bradley-Terry scores, one Newton step from the truth, is the largest of n means."""
    scores = np.linspace(-1.5, 1.5, n)
    chances = special.expit(scores[:, None] - scores)
    surprise = np.triu((rng.random((n, n)) < chances) - chances, 1)
    information = np.sum(chances * (1 - chances), axis=1) - 0.25
    return np.abs((surprise.sum(axis=1) - surprise.sum(axis=0)) / information).max()


@PROBLEMS.add(1, sizes=NODES, replications=200, largest=3000)
def graphon_by_degrees(n, rng):
    """Sorting by degree and averaging in sqrt(n) by sqrt(n) blocks, for the graphon (u + v)/2: k^2/n^2 + 1/k^2."""
    latent = rng.random(n)
    chances = (latent[:, None] + latent) / 2
    graph = random_graph(chances, rng)
    blocks = np.argsort(np.argsort(graph.sum(axis=1))) * round(np.sqrt(n)) // n
    members = np.eye(blocks.max() + 1)[blocks]
    averaging = members / members.sum(axis=0)
    return np.mean((members @ (averaging.T @ graph @ averaging) @ members.T - chances) ** 2)


@PROBLEMS.add(1 / 2, sizes=NODES, replications=400, largest=3000)
def triangle_density(n, rng):
    """A graphon's triangle density is a U-statistic: the nodes' n^(-1/2) leads the edges' 1/n, though not by much."""
    weights = rng.uniform(0.4, 0.6, n)
    graph = random_graph(np.outer(weights, weights), rng)
    return abs(np.sum(graph @ graph * graph) / (n * (n - 1) * (n - 2)) - (0.25 + 0.04 / 12) ** 3)


@PROBLEMS.add(0.7, sizes=NODES, replications=200, largest=3000)
def sparse_embedding(n, rng):
    """The leading eigenvector of a graph with degrees of order n^0.7 has a squared error of one over the degree."""
    weights = np.linspace(0.4, 1, n)
    truth = weights / np.linalg.norm(weights)
    graph = random_graph(n**-0.3 * np.outer(weights, weights), rng)
    return np.sum((leading_vector(graph + np.eye(n), truth) - truth) ** 2)


@PROBLEMS.add(1 / 2, sizes=FIVE, replications=400, constant=3)
def many_regressors(n, rng):
    """Least squares on p = 3 sqrt(n) normal regressors has the excess risk chi2(p)/chi2(n - p + 1)."""
    p = round(3 * np.sqrt(n))
    return rng.chisquare(p) / rng.chisquare(n - p + 1)


@PROBLEMS.add(0.4, sizes=doubling(6, 12), replications=300, constant=1 / 2)
def large_alphabet_entropy(n, rng):
    """The plug-in entropy of k = n^0.6 unequal letters is biased by (k - 1)/(2n), beside noise of n^(-1/2)."""
    chances = np.arange(1, round(n**0.6) + 1) ** -0.5
    chances /= chances.sum()
    return abs(special.entr(rng.multinomial(n, chances) / n).sum() - special.entr(chances).sum())


@PROBLEMS.add(1 / 4, sizes=JOURNAL, replications=1000, quantile=0.75)
def overfitted_mixture(n, rng):
    """Fitting N(-m, 1)/2 + N(m, 1)/2 to one normal, by moments: m^2 is a variance's excess, so m is n^(-1/4)."""
    return np.sqrt(max(rng.chisquare(n - 1) / n - 1, 0))
