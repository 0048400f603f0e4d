"""Words grown a symbol at a time inside each region of a program, for members that must be spelt exactly.

A region is a pattern of signs of the program's comparisons. Almost all words soon land in a few regions, such as the
one where a mistake has been seen. Keeping only a few words for each region leaves room for the rare ones.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from abacist.logic import Program
from abacist.verification.margins import Margins
from abacist.words import Alphabet, Array, Words

_KEPT_IN_A_REGION = 2
_KEPT_FOR_OUTER = 32
_KEPT = 48
_OUTER_COMPARISONS = 4
_MOST_SYMBOLS = 16
"""How many symbols are tried after each word. Of a larger alphabet, they are drawn at random."""


def grown_words(
    guides: Sequence[Program], alphabet: Alphabet, longest: int, positions: int, rng: "np.random.Generator"
) -> Iterator[Words]:
    """A batch for each length, with about `positions` symbols in all."""
    margins = Margins(guides, alphabet)
    rows = np.zeros((1, 0), np.min_scalar_type(alphabet.other))
    visits: dict[bytes, int] = {}
    while margins.comparisons and rows.shape[1] < longest and positions > 0:
        symbols = (rng.permutation(len(alphabet.symbols))[:_MOST_SYMBOLS] + 1).astype(rows.dtype)
        rows = np.column_stack((np.repeat(rows, len(symbols), axis=0), np.tile(symbols, len(rows))))
        batch = Words.from_rows(rows)
        yield batch
        positions -= len(batch.ids)
        at_ends = np.column_stack([margin[batch.ends] for margin in margins.of(batch).values()])
        rows = rows[_rarest(at_ends, rows[:, -1], visits, rng)]


def _rarest(margins: Array, last_symbols: Array, visits: dict[bytes, int], rng: "np.random.Generator") -> list[int]:
    """The words to keep: one for each pattern of the outermost signs, and then the least visited regions.

    Words are told apart by their last symbols too, since a strict count has not yet seen those.
    """
    order = rng.permutation(len(margins))
    margins = margins[order]
    last_symbols = last_symbols[order]
    signs = (margins > 0).astype(np.int8) - (margins < 0)
    kept = []
    for outer in range(1, _OUTER_COMPARISONS + 1):
        patterns = np.column_stack((signs[:, -outer:], last_symbols))
        _, firsts, counts = np.unique(patterns, axis=0, return_index=True, return_counts=True)
        kept += firsts[np.argsort(counts, kind="stable")].tolist()
    kept = list(dict.fromkeys(kept))[:_KEPT_FOR_OUTER]

    regions: dict[bytes, dict[tuple[int, ...], int]] = {}  # in each, one word for each set of margins
    for index, row in enumerate(signs):
        region = row.tobytes() + last_symbols[index].tobytes()
        visits[region] = visits.get(region, 0) + 1
        regions.setdefault(region, {}).setdefault(tuple(margins[index].tolist()), index)
    for region in sorted(regions, key=visits.__getitem__):
        kept += list(regions[region].values())[:_KEPT_IN_A_REGION]
    chosen: list[int] = order[list(dict.fromkeys(kept))[:_KEPT]].tolist()
    return chosen
