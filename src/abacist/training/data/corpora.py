"""Tasks whose words vary in length: L_k, any source, and users' own files."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, cast

import numpy as np

from abacist import tables
from abacist.errors import AbacistError
from abacist.results import Kind
from abacist.sources import Domain, Source, load
from abacist.sources.abilities import HasAutomaton, reads_prefixes
from abacist.sources.next_symbols import KnowsNextSymbols
from abacist.tasks.blocks import sample_blocks
from abacist.tasks.labelled import is_table, read_labelled
from abacist.tasks.labelled_words import UNLABELLED, Labelled
from abacist.tasks.task import require
from abacist.training.data import splits
from abacist.training.data.length_ranges import MAX_LENGTH, parse_range, parse_ranges
from abacist.training.data.pools import balanced, by_length, hold_out, labelled_in, without_labels_of
from abacist.training.data.sampler import members_and_misses, members_only
from abacist.training.data.splits import Split
from abacist.training.data.walks import walk_members
from abacist.words import Alphabet, Array, Words

POOL = 16_384
"""How many members of a language are drawn for training, with as many near misses."""
HELD_OUT: tuple[Split, ...] = ("test", "validation")


class Corpus(ABC):
    """Words with labels at some of their positions. As with a `Task`, its fields are the `task.*` keys."""

    bins: str
    """Ranges of lengths, each of which gets an accuracy of its own."""

    @property
    @abstractmethod
    def teacher(self) -> Source | None:
        """What gives the labels, unless they come from a file."""

    @property
    def domain(self) -> Domain:
        assert self.teacher
        return self.teacher.domain

    @property
    @abstractmethod
    def longest(self) -> int:
        """The length of the longest training word."""

    @property
    def labels_prefixes(self) -> bool:
        """Whether any label is for less than a whole word."""
        return True

    @property
    def next_symbols(self) -> KnowsNextSymbols | None:
        """What gives the targets, if they are sets of next symbols. The labels then only mark where those count."""
        return None

    @property
    def given_splits(self) -> tuple[Split, ...]:
        """The held-out splits that the user gave. They are used whole, and training is not changed to suit them."""
        return ()

    @property
    def ranges(self) -> dict[str, range]:
        """The lengths of each bin, by its name."""
        return {f"{span[0]}-{span[-1]}": span for span in parse_ranges("bins", self.bins)}

    def check(self) -> None:  # noqa: B027 (not every corpus has anything to check)
        """Refuse a corpus that cannot be learnt from."""

    @abstractmethod
    def train(self, rng: np.random.Generator, count: int, longest: int) -> Labelled:
        """Training words. A curriculum asks for shorter ones than `self.longest`."""

    @abstractmethod
    def held_out(self, split: Split, count: int, lengths: range | None = None) -> Labelled:
        """Words to score on, of the split's own lengths unless others are given."""

    def seen_in_training(self, split: Split, words: Labelled) -> Array | None:
        """Which words of a split training sees too, or None if the two are kept apart."""
        return None


@dataclass(frozen=True)
class Blocks(Corpus):
    """At each position of a word in L_k: is this prefix in L_k too, so that the word may end here?"""

    blocks: int = 4
    lengths: str = "201-250"
    validation: str = "251-300"
    bins: str = "201-250 251-300 301-350 351-400 951-1000"

    def __post_init__(self) -> None:
        require("blocks", self.blocks, 1, MAX_LENGTH)
        spans = {"lengths": [self._lengths], "validation": [self._validation], "bins": list(self.ranges.values())}
        for key, ranges in spans.items():
            if any(span.start < self.blocks for span in ranges):
                raise AbacistError(f"{key} must start at {self.blocks} or more, to hold that many blocks.")

    @cached_property
    def teacher(self) -> Source:
        return load(f"blocks-{self.blocks}-next")

    @property
    def longest(self) -> int:
        return self._lengths[-1]

    def train(self, rng: np.random.Generator, count: int, longest: int) -> Labelled:
        """Shorter words come in all lengths, so that a position alone says little of its block."""
        longest = max(longest, 2 * self.blocks + 4)
        lengths = range(self.blocks, longest + 1) if longest < self.longest else self._lengths
        return self._draw(rng, "train", count, lengths)

    def held_out(self, split: Split, count: int, lengths: range | None = None) -> Labelled:
        if lengths is None:
            lengths = self._lengths if split == "test" else self._validation
        return self._draw(splits.fixed_rng(split, lengths.start, lengths.stop), split, count, lengths)

    @cached_property
    def _lengths(self) -> range:
        return parse_range("lengths", self.lengths)

    @cached_property
    def _validation(self) -> range:
        return parse_range("validation", self.validation)

    def _draw(self, rng: np.random.Generator, split: Split, count: int, lengths: range) -> Labelled:
        numbers = splits.draw(lambda size: sample_blocks(rng, self.blocks, lengths, size), split, count)
        inside = numbers > 0
        tokens = np.where(inside, 2 - numbers % 2, 0).astype(np.uint8)  # odd blocks are a, and even ones b
        return Labelled.of(tokens, np.where(inside, numbers == self.blocks, UNLABELLED), start=0)


class Pooled(Corpus):
    """A fixed set of words, which is split once."""

    @property
    @abstractmethod
    def pools(self) -> dict[Split, Labelled]:
        """Each split, from its shortest word to its longest."""

    @property
    @abstractmethod
    def origin(self) -> str:
        """What a message calls the training words."""

    @property
    def longest(self) -> int:
        return int(self.pools["train"].lengths[-1])

    def check(self) -> None:
        missing = [label for label in (0, 1) if not (self._taught.labels == label).any()]
        if missing:
            raise AbacistError(f"{self.origin}: no training label is {missing[0]}. Training needs both 0 and 1.")

    def train(self, rng: np.random.Generator, count: int, longest: int) -> Labelled:
        pool = self._taught
        short_enough = int(pool.lengths.searchsorted(longest, "right"))
        return pool[rng.integers(min(len(pool), max(count, short_enough)), size=count)]

    def held_out(self, split: Split, count: int, lengths: range | None = None) -> Labelled:
        pool = self.pools[split]
        if lengths:
            pool = pool[(pool.lengths >= lengths.start) & (pool.lengths < lengths.stop)]
        if split in self.given_splits:
            return pool
        return pool[np.sort(splits.fixed_rng(split).permutation(len(pool))[:count])]

    def seen_in_training(self, split: Split, words: Labelled) -> Array | None:
        return labelled_in(words, self._taught) if split in self.given_splits else None

    @cached_property
    def _taught(self) -> Labelled:
        """The training words, without the label of any prefix that we have held out as a word."""
        hidden = [self.pools[split] for split in HELD_OUT if split not in self.given_splits]
        return without_labels_of(self.pools["train"], hidden)


@dataclass(frozen=True)
class Language(Pooled):
    """Members of a source's language and near misses, in balance at each length. For next:SOURCE, members alone."""

    source: str
    predict: Literal["word", "prefixes"] = "prefixes"
    lengths: str = "1-64"
    bins: str = "65-128 129-256 257-512"
    alphabet: str | None = None

    def __post_init__(self) -> None:
        parse_range("lengths", self.lengths)
        parse_ranges("bins", self.bins)

    @cached_property
    def teacher(self) -> Source:
        source = load(self.source, self.alphabet)
        if isinstance(source, HasAutomaton):
            source = source.narrowed()
        if isinstance(source, KnowsNextSymbols):
            source.encode([""])  # which it refuses if its symbols are not all known
        elif source.kind is not Kind.TRUTH or not reads_prefixes(source):
            raise AbacistError(
                f"task.source: {source.name} must say true or false of each prefix, from that prefix alone, or be "
                "next:SOURCE. A problem on words of one length has a task.name of its own."
            )
        return cast(Source, source)

    @property
    def origin(self) -> str:
        return f"{self.teacher.name} at task.lengths"

    @property
    def labels_prefixes(self) -> bool:
        return self.predict == "prefixes"

    @property
    def next_symbols(self) -> KnowsNextSymbols | None:
        return self.teacher if isinstance(self.teacher, KnowsNextSymbols) else None

    def check(self) -> None:
        if self.next_symbols is None:
            super().check()
        elif not self.labels_prefixes:
            raise AbacistError("task.predict must be prefixes for next:SOURCE, whose training words are all members.")

    @cached_property
    def pools(self) -> dict[Split, Labelled]:
        words = self._sample(parse_range("lengths", self.lengths), 2 * POOL)
        pools = hold_out(words, HELD_OUT, self.origin)
        if self.next_symbols:
            return pools
        return {split: balanced(pool, splits.fixed_rng(split)) for split, pool in pools.items()}

    def held_out(self, split: Split, count: int, lengths: range | None = None) -> Labelled:
        trained = parse_range("lengths", self.lengths)
        if lengths is None or (lengths.start >= trained.start and lengths.stop <= trained.stop):
            return super().held_out(split, count, lengths)
        fresh = self._sample(lengths, count)
        return fresh[~np.isin(splits.hashes(fresh.tokens), splits.hashes(self.pools["train"].tokens))]

    def _sample(self, lengths: range, count: int) -> Labelled:
        if self.next_symbols:
            rows = _members(self.next_symbols.language, lengths, count)
            return Labelled.of(rows, np.where(rows > 0, 1, UNLABELLED), start=1)
        rows = _members_and_misses(self.teacher, lengths, math.ceil(count / 2))
        inside = np.pad(rows > 0, ((0, 0), (1, 0)), constant_values=True)
        labels = np.full(inside.shape, UNLABELLED, np.int8)
        labels[inside] = self.teacher.values_by_position(Words.from_padded(rows))
        if not self.labels_prefixes:
            goes_on = inside[:, 1:]
            labels[:, :-1][goes_on] = UNLABELLED
        return Labelled.of(rows, labels[:, 1:], start=labels[:, 0])


@lru_cache(maxsize=16)
def _members_and_misses(source: Source, lengths: range, count: int) -> Array:
    return members_and_misses(source, lengths, count, _rng_for(lengths))


def _members(language: Source, lengths: range, count: int) -> Array:
    if isinstance(language, HasAutomaton):
        return walk_members(language.automaton, language.name, lengths, count, _rng_for(lengths))
    return members_only(language, lengths, count, _rng_for(lengths))


def _rng_for(lengths: range) -> np.random.Generator:
    return splits.fixed_rng("test", lengths.start, lengths.stop)


class _Files(NamedTuple):
    """What the user has named for one split."""

    words_key: str
    words: str | None
    labels_key: str
    labels: str | None

    def labels_path(self) -> Path:
        """Unless one is named, NAME_tgt goes with NAME_src, and labels.txt with any other file beside it."""
        if self.labels:
            return Path(self.labels)
        words = Path(str(self.words))
        stem, marker, ending = words.name.rpartition("_src")
        return words.parent / (f"{stem}_tgt{ending}" if marker else "labels.txt")


class _Contents(NamedTuple):
    alphabet: Alphabet
    words: dict[Split, Labelled]


@dataclass(frozen=True)
class Data(Pooled):
    """Words and labels from files."""

    words: str
    labels: str | None = None
    test_words: str | None = None
    test_labels: str | None = None
    alphabet: str | None = None
    bins: str = ""
    validation_words: str | None = None
    validation_labels: str | None = None

    def __post_init__(self) -> None:
        parse_ranges("bins", self.bins)
        for named in self._named.values():
            if named.labels and not named.words:
                raise AbacistError(f"{named.labels_key} needs task.{named.words_key}.")

    def paths(self) -> dict[str, str]:
        """Each file that is read, by its key."""
        found = {}
        for named in self._named.values():
            if not named.words:
                continue
            found[f"task.{named.words_key}"] = named.words
            if Path(named.words).suffix.lower() not in tables.SUFFIXES:
                found[f"task.{named.labels_key}"] = str(named.labels_path())
        return found

    @property
    def teacher(self) -> None:
        return None

    @property
    def origin(self) -> str:
        return self.words

    @property
    def domain(self) -> Domain:
        return Domain(self._contents.alphabet)

    @property
    def labels_prefixes(self) -> bool:
        return any(np.count_nonzero(pool.labels != UNLABELLED) > len(pool) for pool in self.pools.values())

    @property
    def given_splits(self) -> tuple[Split, ...]:
        return tuple(split for split in HELD_OUT if self._named[split].words)

    @cached_property
    def pools(self) -> dict[Split, Labelled]:
        read = self._contents.words
        missing = [split for split in HELD_OUT if split not in read]
        return hold_out(read["train"], missing, self.origin) | {
            split: by_length(read[split]) for split in self.given_splits
        }

    @property
    def _named(self) -> dict[Split, _Files]:
        return {
            "train": _Files("words", self.words, "labels", self.labels),
            "test": _Files("test_words", self.test_words, "test_labels", self.test_labels),
            "validation": _Files(
                "validation_words", self.validation_words, "validation_labels", self.validation_labels
            ),
        }

    @cached_property
    def _contents(self) -> _Contents:
        """The training words settle the alphabet, unless it is declared."""
        labels = self._label_files()
        declared = Alphabet.parse(self.alphabet) if self.alphabet else None
        alphabet, training = read_labelled(Path(self.words), labels["train"], declared)
        words: dict[Split, Labelled] = {"train": training}
        for split in self.given_splits:
            _, words[split] = read_labelled(Path(str(self._named[split].words)), labels[split], alphabet)
        return _Contents(alphabet, words)

    def _label_files(self) -> dict[Split, Path | None]:
        """The file of labels for each split that has words, or None where those are in a table."""
        found: dict[Split, Path | None] = {}
        owners: dict[Path, _Files] = {}
        for split, named in self._named.items():
            if named.words is None:
                continue
            if is_table(Path(named.words)):
                if named.labels:
                    raise AbacistError(
                        f"task.{named.labels_key} has no use: {named.words} is a table, so its labels are in the "
                        "column label."
                    )
                found[split] = None
                continue
            found[split] = named.labels_path()
            owner = owners.setdefault(named.labels_path(), named)
            if owner.words != named.words:
                raise AbacistError(
                    f"task.{named.labels_key} needs a value of its own: task.{named.words_key} would get the labels "
                    f"of task.{owner.words_key}."
                )
        return found
