"""The Berry-Esseen rate: a standardised sample proportion is at a distance of order n^(-1/2) from N(0, 1).

Edgeworth's expansion on a lattice gives the constant too. At its centre the law jumps by 1/sqrt(2 pi n p q), and the
normal curve passes through the middle of the jump, but for the skewness. So sqrt(n) times the distance tends to
(3 + |q - p|) / (6 sqrt(2 pi p q)), which is 0.493 for p = 0.3. The rate should hold, and 1/n should be violated.
"""

import numpy as np

import simstudy as ss

P = 0.3


@ss.batched
def proportion(n, rng, count):
    return rng.binomial(n, P, count) / n, np.full(count, np.sqrt(P * (1 - P) / n))


@ss.batched
def with_known_error(data):
    estimate, se = data
    return {"estimate": estimate, "se": se}


# R replications resolve no distance under 2/sqrt(R), so R must grow with the largest n.
study = ss.Study(
    model=proportion, estimator=with_known_error, truth=P, sizes=[10 * 2**k for k in range(8)], replications=500_000
)

if __name__ == "__main__":
    result = study.run()
    for rate in ("n^(-1/2)", "1/n"):
        print(*result.judge(rate, of=ss.Kolmogorov()))
