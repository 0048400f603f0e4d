"""Members and near misses."""

import numpy as np
import pytest

import abacist
from abacist.training.data.sampler import members_and_misses, members_only
from abacist.words import Words


@pytest.mark.parametrize(
    ("name", "distinct"), [("dyck1", 60), ("anbncn", 8), ("majority", 60), ("blocks-7", 60), ("blocks-4-next", 60)]
)
def test_the_sampler_balances_members_and_near_misses(name, distinct):
    source = abacist.load(name)
    words = Words.from_padded(members_and_misses(source, range(100, 131), 100, np.random.default_rng(0)))
    assert source.final_values(words).tolist() == [True] * 100 + [False] * 100
    assert source.domain.keeps_promises(words).all()
    np.testing.assert_array_equal(words.lengths[:100], words.lengths[100:])
    assert 100 <= words.lengths.min() < words.lengths.max() <= 130
    assert len({bytes(words[i]) for i in range(100)}) >= distinct


@pytest.mark.parametrize(("name", "lacking"), [("only-a", "no member"), ('cr:x = "a" || !"a"', "no near miss")])
def test_the_sampler_says_when_it_cannot(name, lacking):
    with pytest.raises(abacist.AbacistError, match=lacking):
        members_and_misses(abacist.load(name), range(5, 9), 10, np.random.default_rng(0))


def test_a_source_need_not_spell_any_symbol():
    rows = members_only(abacist.load("cr:#true > 3"), range(1, 9), 20, np.random.default_rng(0))
    assert np.count_nonzero(rows, axis=1).min() > 3
