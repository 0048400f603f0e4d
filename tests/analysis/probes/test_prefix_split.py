"""No prefix is in two parts, and none breaks a promise."""

import numpy as np

import abacist
from abacist.analysis.probes.prefix_split import split_prefixes
from abacist.api.probe_inputs import draw_words
from abacist.words import Words


def test_each_promised_prefix_is_in_exactly_one_part():
    source = abacist.load("blocks-3-next")
    rng = np.random.default_rng(0)
    usual = draw_words(source, source.domain, range(6, 13), 300, rng)
    longer = draw_words(source, source.domain, range(15, 21), 10, rng)
    split = split_prefixes(Words.from_flat(np.append(usual.ids, longer.ids)), 12, source.domain, [], rng)

    def spelled(words, end):
        return "".join(split.alphabet.decode(words.ids[end - words.offsets[end] + 1 : end + 1]))

    def promised(words):
        prefixes = {spelled(words, end) for end in range(len(words.ids))}
        return set(filter(abacist.load("re:a+(b+a*)?").accepts, prefixes))

    parts = [
        [spelled(split.words, end) for end in split.rows[part]]
        for part in (split.fitting, split.validation, split.held_out, split.longer)
    ]
    assert min(map(len, parts)) > 5
    assert sorted(parts[0] + parts[1] + parts[2]) == sorted(promised(usual))
    assert sorted(parts[3]) == sorted(prefix for prefix in promised(longer) if len(prefix) > 12)
