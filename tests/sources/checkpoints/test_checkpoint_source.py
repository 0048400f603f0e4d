"""Cards with `symbols`, against a plain forward pass of transformers on each word alone."""

import numpy as np
import pytest
import torch
from tiny_checkpoints import SETTINGS, new_module, plain_logits, random_words, tiny_module

import abacist
from abacist.model.hf.causal_model import CausalModel
from abacist.model.hf.module_reader import ModuleReader
from abacist.results import END
from abacist.sources.abilities import HasActivations, HasMargins, HasPositions

IDS = {"a": 5, "b": 1}
WORDS = ["", *random_words(12, 24)]
architectures = pytest.mark.parametrize("architecture", SETTINGS)


def load(module, **keys):
    return abacist.load(abacist.Card(module, **{"symbols": IDS, "before": [2, 7], **keys}))


def tokens(word, after=()):
    return [2, 7, *map(IDS.get, word), *after]


@architectures
def test_a_choice_after_the_word(architecture):
    module = tiny_module(architecture)
    source = load(module, after=[3, 4], accept=8, reject=9)
    logits = np.array([plain_logits(module, tokens(word, [3, 4]))[-1] for word in WORDS])
    leads = logits[:, 8] - logits[:, 9]
    scores = source.scores(source.encode(WORDS))
    assert scores.results.tolist() == source.results(WORDS).tolist() == (leads > 0).tolist()
    np.testing.assert_allclose(scores.margins, abs(leads), atol=1e-4)
    assert isinstance(source, HasMargins)
    assert not isinstance(source, HasPositions)


@architectures
def test_next_symbols_at_each_position(architecture):
    module = tiny_module(architecture)
    source = load(module, answer="next", end=3)
    logits = np.concatenate([plain_logits(module, tokens(word))[1:, [5, 1, 3]] for word in WORDS])
    scores = source.scores(source.encode(WORDS))
    assert scores.results.tolist() == [set(np.array(["a", "b", END])[row > 0]) for row in logits]
    np.testing.assert_allclose(scores.margins, abs(logits).min(axis=1), atol=1e-4)


@architectures
@pytest.mark.parametrize("after", [[], [3, 4]])
def test_words_that_grow_on_the_cache_score_as_whole_words_do(architecture, after):
    source = load(tiny_module(architecture), after=after, accept=8)
    rng = np.random.default_rng(0)
    prefixes, words = source.empty_prefix(), [""]
    for _ in range(13):
        rows, ids = rng.integers(len(words), size=4), rng.integers(1, 3, size=4)
        grown = prefixes.extend(rows, ids)
        prefixes.scores()  # neither this nor another child may disturb them
        prefixes.extend(rows, 3 - ids)
        prefixes, words = grown, [words[row] + " ab"[id] for row, id in zip(rows, ids, strict=True)]
        prefixes.scores()
    logits = np.array([plain_logits(source.network.module, tokens(word, after))[-1, 8] for word in words])
    np.testing.assert_allclose(prefixes.scores().margins, abs(logits), atol=1e-4)
    assert prefixes.scores().results.tolist() == (logits > 0).tolist()


def test_branches_of_a_reader_do_not_overwrite_each_other():
    module = tiny_module("llama")
    trunk = ModuleReader(CausalModel(module))
    trunk.read(np.array([[1, 2]]))
    branch = trunk.branch()
    branch.read(np.array([[3]]))
    trunk.feed(trunk.embed(np.array([[4]])))
    for reader, past in ((branch, [1, 2, 3]), (trunk, [1, 2, 4])):
        logits = reader.numbers(reader.logits(reader.read(np.array([[5]]))))
        np.testing.assert_allclose(logits[0, 0], plain_logits(module, [*past, 5])[-1], atol=1e-4)


@pytest.mark.parametrize("has_end", [False, True])
def test_generating_is_greedy_decoding(has_end):
    module = tiny_module("llama")
    end = int(plain_logits(module, tokens("", [4]))[-1].argmax()) if has_end else None
    source = load(module, after=[4], answer="generate", end=end, max_tokens=4)

    def greedy(word):
        written = []
        while len(written) < 4:
            written.append(int(plain_logits(module, tokens(word, [4, *written]))[-1].argmax()))
            if written[-1] == end:
                break
        names = tuple({5: "a", 1: "b"}.get(token, f"<{token}>") for token in written if token != end)
        return names if end in (None, written[-1]) else (*names, "<unfinished>")

    words = random_words(24, 5)
    expected = list(map(greedy, words))
    assert source.results(words).tolist() == expected
    assert (len(set(map(len, expected))) > 2) == has_end
    assert source.domain.max_length == (37 if has_end else 34)


def test_generating_stops_at_the_last_position():
    source = load(tiny_module("gpt2"), answer="generate", end=0)
    written = int(plain_logits(source.network.module, tokens("a" * 38))[-1].argmax())
    assert written not in (0, *IDS.values())
    assert source.result("a" * 38) == (f"<{written}>", "<unfinished>")


@architectures
def test_activations_edits_and_attention(architecture):
    module = tiny_module(architecture)
    source = load(module, after=[3], accept=8, reject=9)
    assert isinstance(source, HasActivations)
    words = source.encode(["abb", "", "babab"])
    with torch.no_grad():
        hidden = module(torch.tensor([tokens("babab")]), output_hidden_states=True).hidden_states
    streams = source.activations(words)
    assert streams.shape == (3, len(words.ids), 16)
    np.testing.assert_allclose(streams[:2, -6:], torch.cat(hidden[:2])[:, 1:], atol=1e-4)

    patterns = source.attention(words[2])
    assert [pattern.shape for pattern in patterns] == [(2, 6, 6)] * 2
    np.testing.assert_allclose(patterns[1].sum(axis=2), 1, atol=1e-5)

    first, second = random_words(20, 30, seed=1), random_words(20, 30, seed=2)
    first, second = zip(*((a[: len(b)], b[: len(a)]) for a, b in zip(first, second, strict=True)), strict=True)
    source = load(module, accept=8, reject=9)
    change = source.activations(source.encode(second))[1] - source.activations(source.encode(first))[1]
    assert source.edited_results(source.encode(first), 1, change).tolist() == source.results(second).tolist()
    assert source.results(first).tolist() != source.results(second).tolist()


def test_without_a_token_before_it_the_empty_word_is_outside_the_domain():
    module = tiny_module("gpt2")
    source = load(module, before=[], accept=8)
    with pytest.raises(abacist.AbacistError, match="no token to read for the empty word"):
        source.result("")
    assert source.prefixes("abba").tolist() == (plain_logits(module, [5, 1, 1, 5])[:, 8] > 0).tolist()

    def by_hand(word):
        return bool(plain_logits(module, map(IDS.get, word))[-1, 8] > 0)

    assert abacist.verify(source, by_hand, max_length=3, effort=0.01)


def test_a_module_in_memory_is_left_as_it_was():
    module = new_module("gpt2").train()
    source = load(module, accept=8)
    margins = source.scores(source.encode(["abab"])).margins
    source.attention(source.encode(["ab"])[0])
    assert load(module, accept=8, dtype="bfloat16").info()["arithmetic"] == "bfloat16"
    assert all(part.training for part in module.modules())
    assert (module.dtype, module.config._attn_implementation) == (torch.float32, "sdpa")
    np.testing.assert_allclose(margins, abs(plain_logits(module.eval(), tokens("abab"))[1:, 8]), atol=1e-4)


def test_only_positions_without_a_table_can_be_stretched():
    module = tiny_module("llama")
    word = "ab" * 30
    expected = plain_logits(module, tokens(word))[1:, 8] > 0
    assert load(module, accept=8, positions=62).prefixes(word).tolist() == expected[1:].tolist()
    with pytest.raises(abacist.AbacistError, match=r"has 60 symbols, and .* at most 38, since the model has 40 pos"):
        load(module, accept=8).result(word)
    with pytest.raises(abacist.AbacistError, match="`positions` cannot be 62"):
        load(tiny_module("gpt2"), accept=8, positions=62)


def test_logits_that_are_not_finite_give_no_answer():
    module = new_module("gpt2")
    module.transformer.wte.weight.data[5] = torch.nan
    with pytest.raises(abacist.AbacistError, match="not finite"):
        load(module, accept=8).result("ba")


def test_a_model_that_sees_later_tokens_is_refused():
    with pytest.raises(abacist.AbacistError, match="not causal"):
        load(new_module("bert", intermediate_size=8, initializer_range=0.02), accept=8)
