"""The split of a token model's spectrum by transcript."""

import pytest

import abacist


def test_a_token_models_spectrum_splits_by_transcript():
    split = abacist.transcripts(abacist.compile("parity:7", thinking="token", hidden=4))
    assert (split.transcripts, split.possible, split.largest_error, split.tails) == (4, 8, 0, [1] * 7)
    assert all(tail <= bound for tail, bound in zip(split.tails, split.bounds, strict=True))


def test_one_run_gives_the_split_and_the_spectrum(monkeypatch):
    model = abacist.compile("pointers:1x2", thinking="token")
    expected = abacist.spectrum(model)
    words_read = []
    embed = model.engine.ops.embed

    def counting_embed(table, tokens):
        if tokens.shape[1] > 1:  # a prompt, and not a thought
            words_read.append(len(tokens))
        return embed(table, tokens)

    monkeypatch.setattr(model.engine.ops, "embed", counting_embed)
    assert abacist.transcripts(model).spectrum == expected
    assert sum(words_read) == 2**expected.length


def test_a_model_that_writes_no_tokens_is_refused():
    with pytest.raises(abacist.AbacistError, match="no model that thinks in tokens"):
        abacist.transcripts(abacist.compile("parity:4"))
