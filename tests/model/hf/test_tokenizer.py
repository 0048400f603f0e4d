"""An export's tokenizer, as transformers loads it, against `Alphabet.encode`."""

import random
import sys
import unicodedata

import pytest
from transformers import AutoTokenizer

import abacist
from abacist.errors import AbacistError
from abacist.model.hf.tokenizer import build_tokenizer
from abacist.model.hf.vocabulary import truth_vocabulary
from abacist.words import Alphabet, WordError

WHITE_SPACE = [c for c in map(chr, range(sys.maxunicode + 1)) if c.isspace()]
STRANGERS = ["x", "e", "e\u0301", "\u0301", "\u212b", "\u1100\u1161", "\U0001f600", "\u200b", "\ufeff", "\u180e", "\0"]
NEW_ACCENT = "\u1dfa"
"""From Unicode 14. Python composes an acute accent past it."""
RESERVED = ("<bos>", "<other>", "<accept>", "<reject>", "<pad>", "<unreadable>")


def tokenizer_for(alphabet):
    return build_tokenizer(alphabet, truth_vocabulary(alphabet))


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("symbols", ["a b", "\xe9 \xc5 \uac00 < > \\", "if then a \xe9t\xe9"])
def test_random_text_is_read_as_the_alphabet_reads_it(symbols, is_open, tmp_path):
    program = "cr:x = " + " || ".join(f'"{symbol}"' for symbol in symbols.split())
    compiled = abacist.compile(program, tmp_path, format="hf", check=False)
    alphabet = Alphabet(compiled.domain.alphabet.symbols, is_open)
    assert sorted(alphabet.symbols) == sorted(symbols.split())
    (tmp_path / "tokenizer.json").write_text(tokenizer_for(alphabet).to_str(), encoding="utf-8")
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)

    rng = random.Random(symbols)
    known = [*alphabet.symbols, *(unicodedata.normalize("NFD", symbol) for symbol in alphabet.symbols)]
    pools = [known, [" "], WHITE_SPACE, STRANGERS, RESERVED]
    refused = 0
    for _ in range(1500):
        text = "".join(rng.choice(pool) for pool in rng.choices(pools, [8, 3, 2, 1, 1], k=rng.randrange(7)))
        ids = tokenizer(text).input_ids
        try:
            expected = alphabet.encode([text]).ids.tolist()
        except WordError:
            refused += 1
            assert max(ids) >= len(truth_vocabulary(alphabet).tokens), ascii(text)
        else:
            assert ids == expected, ascii(text)
    assert refused == 0 if is_open else 100 < refused < 1400


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("aab", "a a b"), (" aab\r\n", "a a b"), ("a a\tb", "a a b"), ("aa b", "<other> b"), ("a <bos>", "a <other>")],
)
def test_examples(text, tokens):
    assert tokenizer_for(Alphabet(("a", "b"), open=True)).encode(text).tokens == ["<bos>", *tokens.split()]


def test_every_accent_is_normalised_as_python_does_or_gives_no_answer():
    alphabet = Alphabet(("a", "\xe1"), open=True)
    tokenizer = tokenizer_for(alphabet)
    characters = list(map(chr, range(0x30000)))
    texts = [f"a{c}\u0301" for c in characters if unicodedata.combining(c)]
    texts += [unicodedata.normalize("NFD", c) for c in characters if unicodedata.decomposition(c)]
    answered = 0
    for text in texts:
        ids = tokenizer.encode(text).ids
        if max(ids) < len(truth_vocabulary(alphabet).tokens):
            answered += 1
            assert ids == alphabet.encode([text]).ids.tolist(), ascii(text)
    assert answered > 0.95 * len(texts)


@pytest.mark.parametrize("symbol", [*RESERVED, NEW_ACCENT])
def test_symbols_that_the_tokenizer_cannot_have(symbol):
    with pytest.raises(AbacistError, match="Give that symbol another name"):
        tokenizer_for(Alphabet(("a", symbol)))
