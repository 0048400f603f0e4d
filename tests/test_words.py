import random

import pytest

from abacist.words import Alphabet, WordError, read_words


@pytest.mark.parametrize(
    ("symbols", "line", "tokens"),
    [
        ("ab", "aab", ["a", "a", "b"]),
        ("ab", " aab\t", ["a", "a", "b"]),
        ("ab", "a\tb\u00a0 a", ["a", "b", "a"]),
        ("ab", "aa b", ["aa", "b"]),
        (["(0", ")"], "(0", ["(0"]),
        ("ab", "  ", []),
    ],
)
def test_splitting(symbols, line, tokens):
    assert list(Alphabet(tuple(symbols)).split(line)) == tokens


def test_the_byte_path_agrees_with_splitting_each_word():
    rng, alphabet, fast = random.Random(0), Alphabet(("a", "b"), open=True), 0
    for _ in range(2000):
        pool = rng.choice(["abx", "abx \t\n\x1c\0", ["a ", "b\t", " "], "aé"])
        words = ["".join(rng.choices(pool, k=rng.randint(0, 5))) for _ in range(rng.randint(0, 3))]
        fast += alphabet._encode_bytes(words) is not None
        expected = [i for word in words for i in [0, *(alphabet.ids.get(s, 3) for s in alphabet.split(word))]]
        assert alphabet.encode(words).ids.tolist() == expected
    assert 500 < fast < 1900


def test_large_alphabets():
    alphabet = Alphabet(tuple(f"t{i}" for i in range(300)))
    assert alphabet.encode(["t299 t0"]).ids.tolist() == [0, 300, 1]


def test_an_unknown_symbol_is_located():
    with pytest.raises(WordError, match="symbol 3, 'c', is not in the alphabet: a b") as caught:
        Alphabet(("a", "b")).encode(["", "ab", "abcd"])
    assert caught.value.index == 2


def test_blank_lines_are_words_and_comments_are_not():
    assert read_words("ab\n\n  // note\nb\n") == (["ab", "", "b"], [1, 2, 4])
    assert read_words("")[0] == []


@pytest.mark.parametrize(
    ("given", "symbols"),
    [
        ("a-c", "a b c"),
        ("a-c0-2_", "a b c 0 1 2 _"),
        ("a-c, x-z", "a b c x y z"),
        ("+-*", "+ - *"),
        ("a - z", "a - z"),
        ("up down", "up down"),
        (["a-c"], "a-c"),
    ],
)
def test_alphabets_as_people_type_them(given, symbols):
    assert Alphabet.parse(given).symbols == tuple(symbols.split())
