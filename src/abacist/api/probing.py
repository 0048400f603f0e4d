"""Probing a model for the named values of a program."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abacist import files
from abacist.analysis.probes.attention_match import AttentionMatch, Patterns, match_attention
from abacist.analysis.probes.editing import Editor
from abacist.analysis.probes.prefix_split import PrefixSplit, split_prefixes
from abacist.analysis.probes.reading import control_width
from abacist.analysis.probes.survey import survey
from abacist.analysis.probes.targets import Target, find_targets
from abacist.api.compiling import compile
from abacist.api.probe_inputs import draw_words, shared_alphabet, untrained_like
from abacist.errors import AbacistError, option
from abacist.model.model import Rounded
from abacist.report import pages
from abacist.report.probe_report import Probes, Sample
from abacist.report.progress import counting
from abacist.results import Kind
from abacist.sources import Domain, Source, SourceLike, load
from abacist.sources.abilities import (
    HasActivations,
    HasModel,
    HasNamedValues,
    HasProgram,
    IsProgram,
    guide_of,
    reads_prefixes,
)
from abacist.sources.resolve import AlphabetLike
from abacist.verification.pair import adapted, check_all_read
from abacist.words import Alphabet, Array, Words

LENGTH = 32
LONGER_FACTOR = 4
WORDS = 1_000
FEWEST_WORDS = 50
MAX_LENGTH = 4_096
MAX_NUMBERS = 1 << 28
"""The most activations that are held at once. By default a large model gets so few words that they fit."""
_CONTROL_COPIES = 4
"""The features of token and position are held twice, in floats of twice the size."""
_WORDS_PER_LONGER_WORD = 10
_ATTENTION_WORDS = 16
_ATTENTION_LENGTH = 24


class _Lengths(NamedTuple):
    fitted: int
    longer: int

    @property
    def positions_per_word(self) -> float:
        return self.fitted + self.longer / _WORDS_PER_LONGER_WORD


def probe(
    model: SourceLike,
    program: SourceLike,
    output: str | PathLike[str] | None = None,
    *,
    names: str | Sequence[str] | None = None,
    compared: bool = False,
    length: int | None = None,
    longer: int | None = None,
    words: int | None = None,
    edits: bool = True,
    where: SourceLike | None = None,
    alphabet: AlphabetLike | None = None,
    seed: int = 0,
) -> Probes:
    """Where `model` holds the named values of `program`, and whether it uses them.

    Args:
        model: A compiled or trained model of a language, or a checkpoint.
        program: A program, or any other source with named values, such as a regex or `next:dyck1`.
        output: A folder for report.html and its figures.
        names: Probe only these values.
        compared: Probe as well each quantity that the program compares, such as `#"a" - #"b"` in `majority`.
        length: The longest words that the probes are fitted on. By default 32, or as many as the model reads.
        longer: The longest words that they are tried on. By default four times as long, if the model reads that many.
        words: How many words to draw. By default 1,000, or fewer for a very large model.
        edits: Whether to edit the stream as well, which takes most of the time for a deep model.
        where: Use only the prefixes that this source accepts.
        alphabet: Use only words over these symbols.
        seed: Chooses the words, the untrained model and the edits.

    >>> found = abacist.probe(abacist.compile("dyck1", check=False), "dyck1", words=50, longer=32)
    >>> found.best("underflow").layer, found.best("underflow").score
    (1, 1.0)
    """
    if seed < 0:
        raise AbacistError(f"{option('seed')} must not be negative.")
    if output is not None:
        files.check_replaceable(Path(output) / pages.REPORT)
    rng = np.random.default_rng(seed)
    reader, source, domain = _paired(load(model), load(program), alphabet)
    if where is not None:
        domain = _narrowed(domain, load(where))
    lengths = _lengths(reader, source, length, longer)
    layers, width = _shape(reader, domain.alphabet)
    numbers_per_position = (layers + 1) * width + _CONTROL_COPIES * control_width(domain.alphabet)
    word_count = _word_count(words, numbers_per_position * lengths.positions_per_word)
    drawn = _words(source, domain, lengths, word_count, rng)
    chosen = [names] if isinstance(names, str) else names
    targets = find_targets(source, domain.alphabet.translate(drawn, source.domain.alphabet), chosen, compared)
    split = _split(drawn, lengths.fitted, domain, targets, rng)
    untrained = untrained_like(reader, domain.alphabet, layers, width, rng)
    no_edits = _why_no_edits(reader, source, edits)
    editor = None if no_edits else Editor(reader, source, targets, split, rng)
    with counting("steps", (2 + len(targets)) * (layers + 1)) as on_progress:
        steps = count(1)
        rows = survey(reader, untrained, targets, split, editor, lambda: on_progress(next(steps)))
    compiled, not_compiled = _compiled(source)
    found = Probes(
        model=reader.name,
        program=source.name,
        listing=str(source.program) if isinstance(source, IsProgram) else None,
        rows=rows,
        sample=Sample.of(split, str(replace(domain, max_length=lengths.longer)), seed),
        attention=_attention(reader, compiled, split),
        own_network=isinstance(reader, HasModel),
        rounded=_floors_its_means(reader),
        no_edits=no_edits,
        not_compiled=not_compiled,
    )
    if output is not None:
        found.save(output)
    return found


def _paired(model: Source, source: Source, alphabet: AlphabetLike | None) -> tuple[Source, Source, Domain]:
    """Both over one alphabet, and the words that both speak of. Their results may be of different kinds."""
    if not isinstance(model, HasActivations):
        raise AbacistError(
            f"{model.name} has no residual stream to probe. The model comes first, and must be a compiled or trained "
            "model of a language, or a checkpoint."
        )
    if not isinstance(source, HasNamedValues):
        raise AbacistError(f"{source.name} names no values. Give a program, a regex, an automaton or next:SOURCE.")
    shared = shared_alphabet(model, source, None if alphabet is None else Alphabet.parse(alphabet))
    model = adapted(model, shared)
    source = adapted(source, shared)
    promises = {promise.name: promise for promise in model.domain.promises + source.domain.promises}
    return model, source, Domain(shared, promises=tuple(promises.values()))


def _narrowed(domain: Domain, where: Source) -> Domain:
    check_all_read([where], domain.alphabet)
    where = adapted(where, domain.alphabet)
    promises = where.domain.promises
    if where.kind is not Kind.TRUTH or not reads_prefixes(where):
        raise AbacistError(f"{option('where')} must say true or false of each prefix, as a program or a regex does.")
    return Domain(domain.alphabet, promises=(*domain.promises, *promises, where))


def _lengths(model: Source, source: Source, length: int | None, longer: int | None) -> _Lengths:
    limit = min(MAX_LENGTH, *(each.domain.max_length or MAX_LENGTH for each in (model, source)))
    fitted = min(LENGTH, limit) if length is None else length
    if not 2 <= fitted <= limit:
        raise AbacistError(f"{option('length')} must be from 2 to {limit:,} for {model.name}.")
    longest = min(LONGER_FACTOR * fitted, limit) if longer is None else longer
    if not fitted <= longest <= limit:
        raise AbacistError(f"{option('longer')} must be from {fitted:,} to {limit:,} for {model.name}.")
    return _Lengths(fitted, longest)


def _shape(model: Source, alphabet: Alphabet) -> tuple[int, int]:
    """The number of layers, and the width."""
    assert isinstance(model, HasActivations)
    streams, _, width = model.activations(model.encode([alphabet.symbols[:1]])).shape
    return streams - 1, width


def _word_count(asked: int | None, numbers_per_word: float) -> int:
    most = int(MAX_NUMBERS / numbers_per_word)
    if most < FEWEST_WORDS:
        raise AbacistError(
            f"the activations of {FEWEST_WORDS} words would pass the limit of {MAX_NUMBERS:,} numbers. "
            f"Lower {option('length')} or {option('longer')}."
        )
    if asked is not None and not FEWEST_WORDS <= asked <= most:
        raise AbacistError(f"{option('words')} must be from {FEWEST_WORDS} to {most:,} for this model and length.")
    return min(WORDS, most) if asked is None else asked


def _words(source: Source, domain: Domain, lengths: _Lengths, count: int, rng: np.random.Generator) -> Words:
    """The usual words, and then a few longer ones."""
    usual = draw_words(source, domain, range(1, lengths.fitted + 1), count, rng)
    if lengths.longer == lengths.fitted:
        return usual
    span = range(lengths.fitted + 1, lengths.longer + 1)
    longer = draw_words(source, domain, span, count // _WORDS_PER_LONGER_WORD, rng)
    return Words.from_flat(np.concatenate((usual.ids, longer.ids)))


def _split(words: Words, length: int, domain: Domain, targets: list[Target], rng: np.random.Generator) -> PrefixSplit:
    classes = [target.values for target in targets if target.form.has_classes]
    split = split_prefixes(words, length, domain, classes, rng)
    if not all(len(split.rows[part]) for part in (split.fitting, split.validation, split.held_out)):
        raise AbacistError(
            f"the words drawn have only {split.held_out.stop:,} distinct prefixes that keep the promises, which "
            f"is too few to fit a probe and hold some out. Raise {option('length')}."
        )
    return split


def _why_no_edits(model: Source, source: Source, asked: bool) -> str | None:
    if not asked:
        return "they were not asked for."
    if model.kind is not source.kind:
        return f"{model.name} gives {model.kind.value}, and {source.name} gives {source.kind.value}."
    return None


def _floors_its_means(model: Source) -> bool:
    arithmetic = model.model.arithmetic if isinstance(model, HasModel) and not model.model.trained else None
    return isinstance(arithmetic, Rounded) and arithmetic.fraction_bits == 0


def _compiled(source: Source) -> tuple[Source | None, str | None]:
    """The compiled model, or else the reason why there is none. For `next:SOURCE` it is that of SOURCE."""
    guide = None if isinstance(source, HasProgram) else guide_of(source)
    try:
        return compile(guide or source, check=False), None
    except AbacistError as error:
        return None, str(error)


def _attention(model: Source, compiled: Source | None, split: PrefixSplit) -> AttentionMatch:
    """On the longest held-out prefixes that a figure has room for. The one that changes symbol most often is shown."""
    ends = split.rows[split.held_out]
    offsets = split.words.offsets
    nearest = ends[np.argsort(np.abs(offsets[ends] - _ATTENTION_LENGTH), kind="stable")[:_ATTENTION_WORDS]]
    prefixes: list[Array] = [split.words.ids[end - offsets[end] + 1 : end + 1] for end in nearest]
    prefixes.sort(key=lambda ids: -np.count_nonzero(np.diff(ids)))

    def patterns(reader: Source) -> list[Patterns]:
        assert isinstance(reader, HasActivations)
        words = split.for_source(reader, Words.join(prefixes))
        return [reader.attention(words[index]) for index in range(len(words))]

    return match_attention(split.alphabet.decode(prefixes[0]), patterns(model), patterns(compiled) if compiled else [])
