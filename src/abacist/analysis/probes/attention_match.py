"""A model's attention beside that of the compiled model, on the same words."""

from dataclasses import dataclass

import numpy as np

from abacist.errors import plural
from abacist.words import Array

Patterns = list[Array]
"""For each layer, (heads, queries, keys) on one word."""


@dataclass(frozen=True, eq=False)
class CompiledHeads:
    """The heads of one compiled layer that attend alike."""

    layer: int
    count: int
    pattern: Array
    """On the word that is shown."""

    def __str__(self) -> str:
        return f"layer {self.layer}, {plural(self.count, 'head')}"


@dataclass(frozen=True, eq=False)
class HeadMatch:
    layer: int
    head: int
    """Layers count from 1, since 0 is the embedding. Heads count from 0."""
    pattern: Array
    """On the word that is shown."""
    from_uniform: float
    """The share of its attention that would have to move to make it uniform over the prefix."""
    from_compiled: float | None
    """The same, to make it that of the nearest compiled head."""


@dataclass(frozen=True, eq=False)
class AttentionMatch:
    symbols: list[str]
    """The word that is shown."""
    words: int
    """How many words the distances are averaged over."""
    heads: list[HeadMatch]
    compiled: list[CompiledHeads]


def match_attention(symbols: list[str], seen: list[Patterns], compiled: list[Patterns]) -> AttentionMatch:
    """From the patterns of both models on some words, of which the first is shown. `compiled` may be empty."""
    uniform = [np.tri(size) / np.arange(1, size + 1)[:, None] for size in (_size(word) for word in seen)]
    groups = []
    references = []
    for layer, heads in enumerate(compiled[0] if compiled else []):
        _, firsts, counts = np.unique(heads, axis=0, return_index=True, return_counts=True)
        for head, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            groups.append(CompiledHeads(layer + 1, count, heads[head]))
            references.append([word[layer][head] for word in compiled])
    matches = []
    for layer, heads in enumerate(seen[0]):
        for head, shown in enumerate(heads):
            patterns = [word[layer][head] for word in seen]
            nearest = min((_distance(patterns, reference) for reference in references), default=None)
            matches.append(HeadMatch(layer + 1, head, shown, _distance(patterns, uniform), nearest))
    return AttentionMatch(symbols, len(seen), matches, groups)


def _size(patterns: Patterns) -> int:
    return patterns[0].shape[-1] if patterns else 0


def _distance(first: list[Array], second: list[Array]) -> float:
    """Total variation, averaged over the queries of all words. BOS has no choice, so it is left out."""
    by_query = [np.abs(a - b)[1:].sum(axis=1) / 2 for a, b in zip(first, second, strict=True)]
    return float(np.concatenate(by_query).mean())
