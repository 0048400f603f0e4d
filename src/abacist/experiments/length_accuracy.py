"""How often a model agrees with its specification, by the length of the word."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from abacist.api.probe_inputs import draw_words
from abacist.plotting.style import BLUE, GREY, Inches, new_figure
from abacist.report.figures import Plot
from abacist.report.sections import Section
from abacist.report.table import Table
from abacist.results import Kind
from abacist.sources import Domain, Source
from abacist.sources.abilities import reads_prefixes
from abacist.training.metrics import wilson_interval
from abacist.verification.pair import Pair
from abacist.words import Array, Words

LONGEST = 512
FIRST_BIN = 8
FEWEST_WORDS = 16
OPERATIONS = 1e9
"""About what the model may spend for each word that is asked for. A large model gets fewer words."""


@dataclass(frozen=True)
class Bin:
    lengths: range
    words: int
    """How many distinct words were tried."""
    accuracy: float
    chance: float
    """The accuracy of giving the most common answer for every word."""

    @property
    def name(self) -> str:
        return f"{self.lengths[0]}-{self.lengths[-1]}"

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.accuracy, self.words)


def measure(pair: Pair, words: int) -> list[Bin]:
    """The first of the pair is the specification, and the second the model. Each bin draws about so many `words`."""
    rng = np.random.default_rng(0)
    bins = []
    for lengths in _ranges(pair.domain):
        affordable = words * OPERATIONS / (pair.b.cost * lengths[-1])
        count = int(min(words, max(FEWEST_WORDS, affordable)))
        drawn = _distinct_and_meant(draw_words(pair.a, pair.domain, lengths, count, rng), pair.domain)
        if len(drawn):
            bins.append(_score(pair, drawn, lengths))
    return bins


def section(title: str, pair: Pair, bins: list[Bin]) -> Section:
    text = f"The model is tried on {pair.description}. "
    text += "Those are members, near misses, random words and words of long runs, so a usual test set may be easier."
    if _every_prefix_counts(pair):
        text += " A word counts as right only if the answer is right at each of its prefixes."
    caption = "Per cent of words that are right, with Wilson's 95% interval."
    return Section(title, [text], [_plot(bins, caption)], [_table(bins)])


def _ranges(domain: Domain) -> Iterator[range]:
    """Each is twice as long as the one before."""
    longest = LONGEST if domain.max_length is None else min(domain.max_length, max(LONGEST, domain.min_length))
    start = max(1, domain.min_length)
    while start <= longest:
        end = min(longest, max(FIRST_BIN, start, 2 * (start - 1)))
        yield range(start, end + 1)
        start = end + 1


def _distinct_and_meant(words: Words, domain: Domain) -> Words:
    meant = np.flatnonzero(domain.keeps_promises(words)[words.ends]).tolist()
    return Words.join({words[index].tobytes(): words[index] for index in meant}.values())


def _every_prefix_counts(pair: Pair) -> bool:
    """That is how models of next symbols are scored in the literature."""
    return pair.a.kind is Kind.NEXT_SYMBOLS and reads_prefixes(pair.a) and reads_prefixes(pair.b)


def _score(pair: Pair, words: Words, lengths: range) -> Bin:
    def for_source(source: Source) -> Words:
        return pair.domain.alphabet.translate(words, source.domain.alphabet)

    if _every_prefix_counts(pair):
        expected, given = (source.values_by_position(for_source(source)) for source in pair.sources)
        counted = pair.domain.keeps_promises(words)
        right = _right_throughout(words, counted, expected == given)
        shared_start = words.offsets == 0  # a trivial predictor may know the answer for the empty prefix
        trivial = [_right_throughout(words, counted, shared_start | (expected == answer)) for answer in set(expected)]
        chance = max(float(hits.mean()) for hits in trivial)
    else:
        expected, given = (source.final_values(for_source(source)) for source in pair.sources)
        right = expected == given
        chance = max(Counter(expected.tolist()).values()) / len(words)
    return Bin(lengths, len(words), float(right.mean()), chance)


def _right_throughout(words: Words, counted: Array, right: Array) -> Array:
    throughout: Array = np.logical_and.reduceat(right | ~counted, words.starts[:-1])
    return throughout


def _table(bins: list[Bin]) -> Table:
    rows = []
    for each in bins:
        low, high = each.interval
        rows.append(
            [each.name, f"{each.words:,}", f"{each.accuracy:.1%}", f"{low:.1%} to {high:.1%}", f"{each.chance:.1%}"]
        )
    return Table(["length", "distinct words", "accuracy", "95% interval", "chance"], rows)


def _plot(bins: list[Bin], caption: str) -> Plot:
    names = [each.name for each in bins]
    lows = [100 * each.interval[0] for each in bins]
    highs = [100 * each.interval[1] for each in bins]
    with new_figure(Inches(6, 3.4)) as (figure, (axes,)):
        axes.plot(names, [100 * each.accuracy for each in bins], color=BLUE, marker="o", label="the model")
        axes.fill_between(names, lows, highs, color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(names, [100 * each.chance for each in bins], color=GREY, linestyle=":", label="chance")
        axes.set(xlabel="length", ylabel="accuracy (%)", ylim=(-3, 103))
        axes.legend()
    return Plot.of(figure, "your-model-lengths", caption)
