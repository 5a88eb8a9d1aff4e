"""A paper's power figure. `python power.py` writes power.pdf, and prints the table behind it."""

import numpy as np
from scipy import special

import simstudy as ss


def draw(n: int, theta: float, rng: np.random.Generator) -> np.ndarray:
    """A sample from Student's law with 3 degrees of freedom, centred at theta."""
    return theta + rng.standard_t(3, n)


def t_test(x: np.ndarray) -> dict[str, float]:
    return {"estimate": x.mean(), "se": x.std(ddof=1) / len(x) ** 0.5, "df": len(x) - 1}


def signed_rank_test(x: np.ndarray) -> dict[str, float]:
    """Wilcoxon's test, in its normal approximation."""
    ranks = np.arange(1, len(x) + 1)
    z = np.sign(x[np.argsort(np.abs(x))]) @ ranks / np.sqrt(ranks @ ranks)
    return {"p_value": 2 * special.ndtr(-abs(z))}


study = ss.Study(
    label="Two tests of location under heavy tails",
    model=draw,
    estimators={"t test": t_test, "Signed-rank test": signed_rank_test},
    truth="theta",
    over={"theta": np.arange(-8, 9) / 10},
    sizes=[25, 100, 400],
    replications=1000,
)

if __name__ == "__main__":
    result = study.run()
    result.figure("rejection", x="theta").savefig("power.pdf")
    print(result.latex("rejection"))
