"""Cards without `symbols`: the answer is the one that `model(**tokenizer(text))` gives."""

import numpy as np
import pytest
from tiny_checkpoints import bpe_tokenizer, plain_logits, random_words, tiny_module, word_tokenizer

import abacist
from abacist.sources.abilities import reads_prefixes

MERGES = (("a", "a"), ("aa", "b"), (":", "b"))
WORDS = ["", *random_words(20, 12)]


def load(tokenizer, alphabet="ab", **keys):
    keys = keys if "answer" in keys else {"accept": "y", "reject": "n", **keys}
    return abacist.load(abacist.Card(tiny_module("gpt2"), tokenizer=tokenizer, **keys), alphabet)


def by_hand(tokenizer, text):
    logits = plain_logits(tiny_module("gpt2"), tokenizer(text).input_ids)[-1]
    return bool(logits[4] > logits[5])


@pytest.mark.parametrize("merges", [(), MERGES])
@pytest.mark.parametrize("template", ["<s> $A", "<s> $A <s>"])
def test_the_tokens_are_those_of_the_whole_text(merges, template):
    tokenizer = bpe_tokenizer(merges, template)
    source = load(tokenizer, before="y:", after=" :")
    texts = [f"y:{word} :" for word in WORDS]
    assert [source.prompt(word).tolist() for word in WORDS] == tokenizer(texts).input_ids
    assert source.results(WORDS).tolist() == [by_hand(tokenizer, text) for text in texts]
    assert (source.empty_prefix() is None) == bool(merges)


def test_a_token_for_a_long_word_rules_out_the_cache():
    tokenizer = bpe_tokenizer()
    assert reads_prefixes(load(tokenizer))
    tokenizer.add_tokens(["bbbbb"])
    assert not reads_prefixes(load(tokenizer))
    assert load(tokenizer).prompt("abbbbb").tolist() == [2, 0, 8]


def test_ids_before_the_word_take_the_place_of_the_tokenizers_own():
    assert load(bpe_tokenizer(MERGES), before=[6, "y"], after=[7]).prompt("aaba").tolist() == [6, 4, 9, 0, 7]
    assert load(bpe_tokenizer(), symbols={"a": "b", "b": 0}, before="y:").prompt("ab").tolist() == [2, 4, 6, 1, 0]


def test_symbols_get_spaces_if_the_tokenizer_needs_them():
    tokenizer = word_tokenizer(["a", "b", "<s>", "left", "y", "n"])
    assert load(tokenizer, before=[2]).prompt("abb").tolist() == [2, 0, 1, 1]
    assert load(tokenizer, "a left", before="<s> ").prompt("left a").tolist() == [2, 3, 0]
    with pytest.raises(abacist.AbacistError, match="reads part of 'aa' as its unknown token"):
        load(tokenizer, separator="").result("aa")
    with pytest.raises(abacist.AbacistError, match="does not know the symbol 'c'"):
        load(tokenizer, "abc")


def test_the_alphabet_comes_from_the_other_source_or_from_the_words():
    tokenizer = bpe_tokenizer(MERGES)
    source = load(tokenizer, None, after=":")
    assert source.results(WORDS).tolist() == [by_hand(tokenizer, word + ":") for word in WORDS]
    assert source.result("") == by_hand(tokenizer, ":")
    assert source.prefixes("aab").tolist() == [by_hand(tokenizer, text) for text in ("a:", "aa:", "aab:")]
    word = abacist.verify(source, "majority", effort=0.01).counterexample
    assert source.accepts(word) == by_hand(tokenizer, word + ":") != abacist.load("majority").accepts(word)
    with pytest.raises(abacist.AbacistError, match="needs them from alphabet"):
        load(tokenizer, None, answer="next").result("a")


def test_a_symbols_stream_is_that_of_the_last_token_that_spells_it():
    tokenizer = bpe_tokenizer(MERGES, "<s> $A <s>")
    source = load(tokenizer, before="y:")
    words = source.encode(["baaba", "a"])  # <s> y :b aab a <s>, and <s> y : a <s>
    assert source.spelling.places(words).tolist() == [1, 2, 3, 3, 3, 4, 2, 3]
    table = load(tokenizer, None, symbols={"x": ":b", "y": "aab", "z": "a"}, before="y")
    expected = table.activations(table.encode(["xyz"]))[:, [0, 1, 2, 2, 2, 3]]
    np.testing.assert_allclose(source.activations(words)[:, :6], expected, atol=1e-4)


def test_generated_text_is_split_into_symbols():
    tokenizer = bpe_tokenizer((*MERGES, ("b", "b")))
    source = load(tokenizer, answer="generate", max_tokens=1)
    texts = [tokenizer.decode(plain_logits(tiny_module("gpt2"), tokenizer(w).input_ids)[-1].argmax()) for w in WORDS]
    assert source.results(WORDS).tolist() == [tuple(text.strip()) for text in texts]


def test_a_comparison_stays_within_the_positions():
    tokenizer = bpe_tokenizer()
    source = load(tokenizer, None, after=":", separator=" ")
    comparison = abacist.verify(source, source, alphabet="ab", effort=0.01)
    assert comparison
    assert comparison.domain.endswith("of length up to 18")


def test_every_word_of_the_domain_fits_the_positions():
    source = load(bpe_tokenizer(MERGES), before="y:", separator=" ")
    longest = source.domain.max_length
    assert 35 <= len(source.prompt("a" * longest)) <= 40
    with pytest.raises(abacist.AbacistError, match="the model has 40 positions"):
        source.result("a" * (longest + 1))
