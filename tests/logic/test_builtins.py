import re
from itertools import accumulate

import pytest
from generators import all_words

import abacist
from abacist.logic.builtins import DESCRIPTIONS


def heights(word, up):
    return list(accumulate((1 if symbol == up else -1 for symbol in word), initial=0))


def blocks(word):
    return len(re.findall("a+|b+", word))


MEANINGS = {
    "dyck1": lambda w: min(heights(w, "(")) == heights(w, "(")[-1] == 0,
    "majority": lambda w: w.count("a") > w.count("b"),
    "anbncn": lambda w: w == "".join(symbol * (len(w) // 3) for symbol in "abc"),
    "last-a": lambda w: w.endswith("a"),
    "equal": lambda w: w.count("a") == w.count("b"),
    "only-a": lambda w: w == "a",
    "first-a": lambda w: w.startswith("a"),
    "never-behind": lambda w: min(heights(w, "a")) == 0,
    **{f"blocks-{k}": lambda w, k=k: w.startswith("a") and blocks(w) == k for k in range(1, 8)},
}


def test_every_builtin_has_a_meaning_here():
    assert {name for name in DESCRIPTIONS if "K" not in name} <= MEANINGS.keys()


@pytest.mark.parametrize("name", MEANINGS)
def test_program_and_models(name):
    source = abacist.load(name)
    words = all_words(source.domain.alphabet.symbols, 9)
    floating = abacist.compile(name, arithmetic="float", check=False)
    assert floating.model.max_length >= 1_000_000
    for reader in (source, floating, abacist.compile(name, check=False)):
        assert reader.results(words).tolist() == list(map(MEANINGS[name], words))


@pytest.mark.parametrize("k", range(1, 10))
def test_next_token_labels(k):
    source = abacist.load(f"blocks-{k}-next")
    assert (abacist.load(f"blocks-{k}").program.depth, source.program.depth) == (k, max(0, k - 2))
    words = all_words("ab", 11)
    meant = [not w.startswith("b") and blocks(w) <= k for w in words]
    batch = source.encode(words)
    assert source.domain.keeps_promises(batch)[batch.ends].tolist() == meant
    words = [word for word, kept in zip(words, meant, strict=True) if kept]
    for reader in (source, abacist.compile(source, check=False)):
        assert reader.results(words).tolist() == [blocks(word) == k for word in words]
