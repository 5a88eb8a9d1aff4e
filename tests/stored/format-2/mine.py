import os
from itertools import count

calls = count()


def error(n, rng):
    if next(calls) == 30 and os.environ.get("STOP"):
        raise KeyboardInterrupt
    return rng.exponential() / n
