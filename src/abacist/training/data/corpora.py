"""Tasks whose words vary in length: L_k, any source, and users' own files."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, cast

import numpy as np

from abacist.errors import AbacistError, shorten
from abacist.results import Kind
from abacist.sources import Domain, Source, load
from abacist.sources.abilities import HasAutomaton, reads_prefixes
from abacist.tasks.blocks import sample_blocks
from abacist.tasks.labelled import UNLABELLED, Labelled, read_labelled
from abacist.tasks.task import require
from abacist.training.data import splits
from abacist.training.data.sampler import members_and_misses
from abacist.words import Alphabet, Array, Words

MAX_LENGTH = 10_000
POOL = 16_384
"""How many members of a language are drawn for training, with as many near misses."""


class Corpus(ABC):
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

    @abstractmethod
    def train(self, rng: np.random.Generator, count: int, longest: int) -> Labelled:
        """Training words. A curriculum asks for shorter ones than `self.longest`."""

    @abstractmethod
    def held_out(self, split: splits.Split, count: int, lengths: range | None = None) -> Labelled:
        """Words that training never sees, of the split's own lengths unless others are given."""

    @property
    def ranges(self) -> dict[str, range]:
        return {f"{span[0]}-{span[-1]}": span for span in _ranges("bins", self.bins)}


@dataclass(frozen=True)
class Blocks(Corpus):
    """At each position of a word in L_k: is this prefix in L_k too, so that the word may end here?"""

    blocks: int = 4
    lengths: str = "201-250"
    validation: str = "251-300"
    bins: str = "201-250 251-300 301-350 351-400 951-1000"

    def __post_init__(self) -> None:
        require("blocks", self.blocks, 1, MAX_LENGTH)
        spans = {"lengths": [_range("lengths", self.lengths)], "validation": [_range("validation", self.validation)]}
        for name, ranges in (spans | {"bins": list(self.ranges.values())}).items():
            if any(span.start < self.blocks for span in ranges):
                raise AbacistError(f"{name} must start at {self.blocks} or more, to hold that many blocks.")

    @cached_property
    def teacher(self) -> Source:
        return load(f"blocks-{self.blocks}-next")

    @property
    def longest(self) -> int:
        return _range("lengths", self.lengths)[-1]

    def train(self, rng: np.random.Generator, count: int, longest: int) -> Labelled:
        """Shorter words come in all lengths, so that a position alone says little of its block."""
        span = _range("lengths", self.lengths)
        if (longest := max(longest, 2 * self.blocks + 4)) < span[-1]:
            span = range(self.blocks, longest + 1)
        return self._draw(rng, "train", count, span)

    def held_out(self, split: splits.Split, count: int, lengths: range | None = None) -> Labelled:
        span = lengths or _range("lengths", self.lengths if split == "test" else self.validation)
        return self._draw(splits.fixed_rng(split, span.start, span.stop), split, count, span)

    def _draw(self, rng: np.random.Generator, split: splits.Split, count: int, lengths: range) -> Labelled:
        numbers = splits.draw(lambda n: sample_blocks(rng, self.blocks, lengths, n), split, count)
        tokens = np.where(numbers > 0, 2 - numbers % 2, 0).astype(np.uint8)
        return Labelled.of(tokens, np.where(numbers > 0, numbers == self.blocks, UNLABELLED), start=0)


class Pooled(Corpus):
    """A fixed set of words, which is split once."""

    @property
    @abstractmethod
    def pools(self) -> dict[splits.Split, Labelled]:
        """Each split, from its shortest word to its longest."""

    @cached_property
    def _taught(self) -> Labelled:
        """The training words, without the label of any prefix that is itself a held-out word."""
        pool = self.pools["train"]
        held = np.concatenate([splits.hashes(self.pools[split].tokens) for split in ("test", "validation")])
        leaks = [
            np.isin(splits.prefix_hashes(rows), held)
            for rows in np.array_split(pool.tokens, 1 + pool.tokens.size // 2**22)
        ]
        return Labelled(pool.tokens, np.where(np.vstack(leaks), UNLABELLED, pool.labels).astype(np.int8))

    @property
    def longest(self) -> int:
        return int(self.pools["train"].lengths[-1])

    def train(self, rng: np.random.Generator, count: int, longest: int) -> Labelled:
        pool = self._taught
        short = int(pool.lengths.searchsorted(longest, "right"))
        return pool[rng.integers(min(len(pool), max(count, short)), size=count)]

    def held_out(self, split: splits.Split, count: int, lengths: range | None = None) -> Labelled:
        pool = self.pools[split]
        if lengths:
            pool = pool[(pool.lengths >= lengths.start) & (pool.lengths < lengths.stop)]
        return pool[np.sort(splits.fixed_rng(split).permutation(len(pool))[:count])]


@dataclass(frozen=True)
class Language(Pooled):
    """Members of a source's language and near misses, in balance at each length."""

    source: str
    predict: Literal["word", "prefixes"] = "prefixes"
    lengths: str = "1-64"
    bins: str = "65-128 129-256 257-512"
    alphabet: str | None = None

    def __post_init__(self) -> None:
        _range("lengths", self.lengths), self.ranges

    @cached_property
    def teacher(self) -> Source:
        source = load(self.source, self.alphabet)
        if isinstance(source, HasAutomaton):
            source = source.narrowed()
        if source.kind is not Kind.TRUTH or not reads_prefixes(source):
            raise AbacistError(
                f"task.source: {source.name} must say true or false of each prefix, from that prefix alone. "
                "Life, parity and pointers have a task.name of their own."
            )
        return cast(Source, source)

    @cached_property
    def pools(self) -> dict[splits.Split, Labelled]:
        pools = _split(self._sample(_range("lengths", self.lengths), POOL), f"{self.teacher.name} at task.lengths")
        return {split: _balanced(pool, splits.fixed_rng(split)) for split, pool in pools.items()}

    def held_out(self, split: splits.Split, count: int, lengths: range | None = None) -> Labelled:
        trained = _range("lengths", self.lengths)
        if lengths is None or (lengths.start >= trained.start and lengths.stop <= trained.stop):
            return super().held_out(split, count, lengths)
        found = self._sample(lengths, -(-count // 2))
        return found[~np.isin(splits.hashes(found.tokens), splits.hashes(self.pools["train"].tokens))]

    def _sample(self, lengths: range, count: int) -> Labelled:
        rows = _sample(self.teacher, lengths, count)
        inside = np.pad(rows > 0, ((0, 0), (1, 0)), constant_values=True)
        labels = np.full(inside.shape, UNLABELLED, np.int8)
        labels[inside] = self.teacher.values_by_position(Words.from_padded(rows))
        if self.predict == "word":
            labels[:, :-1][inside[:, 1:]] = UNLABELLED
        return Labelled.of(rows, labels[:, 1:], start=labels[:, 0])


@dataclass(frozen=True)
class Data(Pooled):
    """Words and labels from files, line by line."""

    words: str
    labels: str | None = None
    test_words: str | None = None
    test_labels: str | None = None
    alphabet: str | None = None
    bins: str = ""

    def __post_init__(self) -> None:
        self.ranges, self.paths()
        if self.test_labels and not self.test_words:
            raise AbacistError("test_labels needs task.test_words.")
        if self.test_words != self.words and (paths := self.paths())["task.labels"] == paths.get("task.test_labels"):
            raise AbacistError("test_labels needs a value of its own: the test words would get the training labels.")

    def paths(self) -> dict[str, str]:
        """By key. NAME_tgt goes with NAME_src, and otherwise labels.txt with any file beside it."""
        found: dict[str, str] = {}
        for prefix, words, labels in (("", self.words, self.labels), ("test_", self.test_words, self.test_labels)):
            if words:
                name = Path(words).name
                beside = Path(words).parent / ("_tgt".join(name.rsplit("_src", 1)) if "_src" in name else "labels.txt")
                found |= {f"task.{prefix}words": words, f"task.{prefix}labels": labels or str(beside)}
        return found

    @property
    def teacher(self) -> None:
        return None

    @property
    def domain(self) -> Domain:
        return Domain(self._read[0])

    @cached_property
    def pools(self) -> dict[splits.Split, Labelled]:
        alphabet, found = self._read
        if not self.test_words:
            return _split(found, self.words)
        test = read_labelled(Path(self.test_words), Path(self.paths()["task.test_labels"]), alphabet)[1]
        pools = _split(found[~np.isin(splits.hashes(found.tokens), splits.hashes(test.tokens))], self.words, False)
        return pools | {"test": test[np.argsort(test.lengths, kind="stable")]}

    def held_out(self, split: splits.Split, count: int, lengths: range | None = None) -> Labelled:
        """A file of test words is used whole."""
        return super().held_out(
            split, len(self.pools[split]) if self.test_words and split == "test" else count, lengths
        )

    @cached_property
    def _read(self) -> tuple[Alphabet, Labelled]:
        declared = Alphabet.parse(self.alphabet) if self.alphabet else None
        return read_labelled(Path(self.words), Path(self.paths()["task.labels"]), declared)


@lru_cache(maxsize=16)
def _sample(source: Source, lengths: range, count: int) -> Array:
    return members_and_misses(source, lengths, count, splits.fixed_rng("test", lengths.start, lengths.stop))


def _split(found: Labelled, origin: str, with_test: bool = True) -> dict[splits.Split, Labelled]:
    """An eighth of the different words of each class for tests, and an eighth for validation."""
    keys, parts = splits.hashes(found.tokens), np.full(len(found), 2)
    for value in np.unique(found.final):
        members = found.final == value
        distinct, rank = np.unique(keys[members], return_inverse=True)
        if len(distinct) < 3:
            raise AbacistError(
                f"{origin}: fewer than 3 different words are labelled {value}, which is too few to keep "
                "test, validation and training words apart."
            )
        parts[members] = np.minimum(rank // max(1, len(distinct) // splits.PARTS) + (not with_test), 2)
    order = np.argsort(found.lengths, kind="stable")
    return {split: found[order[parts[order] == index]] for index, split in enumerate(splits.SPLITS)}


def _balanced(pool: Labelled, rng: np.random.Generator) -> Labelled:
    """The same words with the smaller class repeated up to the size of the larger."""
    classes = [rng.permutation(np.flatnonzero(pool.final == value)) for value in (0, 1)]
    return pool[np.sort(np.concatenate([np.resize(rows, max(map(len, classes))) for rows in classes]))]


def _ranges(name: str, text: str) -> Iterator[range]:
    return (_range(name, part) for part in re.sub(r"\s*-\s*", "-", text).replace(",", " ").split())


def _range(name: str, text: str) -> range:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*-\s*([0-9]{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= MAX_LENGTH:
        raise AbacistError(f"{name} cannot be {shorten(text)!r}: a range is like 201-250, within 1-{MAX_LENGTH}.")
    return range(int(match[1]), int(match[2]) + 1)
