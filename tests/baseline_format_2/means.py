def draw(N, T, rng):
    return rng.normal(size=N * T)


def mean(x, scale=1):
    return {"estimate": scale * x.mean(), "se": x.std() / len(x) ** 0.5}
