"""Streams made in bulk against numpy's own seeding."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from simstudy.streams import Streams, stream

REPLICATIONS = st.lists(st.integers(0, 2**32 - 1), max_size=4, unique=True)


@given(st.integers(0, 2**140), st.integers(0, 2**130), REPLICATIONS, st.integers(0, 1))
@example(0, 0, [0], 0)
@example(2**63, 10**30, [0, 1], 0)
@example(2**32, 2**64, [7], 1)
def test_states_are_those_that_numpy_seeds(seed, key, replications, purpose):
    expected = [stream(seed, key, each, purpose).bit_generator.state["state"]["state"] for each in replications]
    assert Streams(seed, key, replications, purpose).states().tolist() == [each.tolist() for each in expected]


def half_a_word(rng):
    return rng.integers(2**31, size=3, dtype=np.uint32)


def children(rng):
    return [child.random() for child in [*rng.spawn(2), *rng.spawn(1), *rng.spawn(1)[0].spawn(1)]]


def copies(rng):
    rng.spawn(1)
    return [each.spawn(1)[0].random() + each.random() for each in (pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng))]


def seed_sequence(rng):
    seeds = rng.bit_generator.seed_seq
    return [seeds.entropy, *seeds.spawn_key, np.random.default_rng(seeds).random()]


@pytest.mark.parametrize("use", [half_a_word, children, copies, seed_sequence, lambda rng: rng.binomial(500, 0.3, 4)])
@pytest.mark.parametrize("key", [100, 10**24])
def test_each_generator_behaves_as_a_fresh_one(use, key):
    replications = [3, 0, 11]
    drawn = [list(use(rng)) for rng in Streams(5, key, replications)]
    assert drawn == [list(use(stream(5, key, each))) for each in replications]
