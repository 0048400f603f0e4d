from collections import Counter

import numpy as np
import pytest
import reference

from abacist.tasks import Life, Parity, Pointers
from abacist.tasks.blocks import sample_blocks


@pytest.mark.parametrize("edge", ["dead", "torus"])
@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_life_matches_the_rules(size, edge):
    task = Life(size, steps=4, edge=edge)
    words = task.sample(np.random.default_rng(size), 10)
    expected = np.array([reference.life(word.reshape(size, size).tolist(), 4, edge == "torus") for word in words])
    np.testing.assert_array_equal(task.solve(words).states, expected)
    np.testing.assert_array_equal(task.answers(words), expected[:, -1].sum(axis=1))


@pytest.mark.parametrize(("length", "groups", "steps"), [(32, 8, 7), (10, 3, 6), (5, 1, 5), (3, 8, 4)])
def test_parity_thoughts_end_in_the_answer(length, groups, steps):
    words = np.random.default_rng(0).integers(2, size=(50, length))
    solution = Parity(length, groups).solve(words)
    assert solution.states.shape == (50, steps, groups)
    for found in (solution.answers, solution.states[:, -1, 0], solution.tokens[:, -1]):
        np.testing.assert_array_equal(found, words.sum(axis=1) % 2)


@pytest.mark.parametrize("parallel", [None, 2])
def test_pointers_follow_the_tables(parallel):
    task = Pointers(3, 5, 2, parallel)
    words = task.sample(np.random.default_rng(0), 20)
    solution = task.solve(words)
    for row, (alice, bob) in enumerate(words.reshape(20, 2, 3, 5)):
        ends = [b[a[b[a[0]]]] for a, b in zip(alice, bob, strict=True)]
        assert solution.answers[row] == (sum(ends) + 3) % 2 == solution.tokens[row, -1] % 2
        assert solution.states[row, 3, :2].tolist() == ends[:2]


def test_blocks_have_a_uniform_length_and_uniform_cuts():
    counts = Counter(map(bytes, sample_blocks(np.random.default_rng(0), 3, range(4, 6), 18_000).astype(np.uint8)))
    assert sorted(counts.values()) == pytest.approx([1500] * 6 + [3000] * 3, rel=0.1)
