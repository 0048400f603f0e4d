"""The residual stream before the first block: the token's embedding, plus the position's if there is one."""

from functools import partial

import numpy as np

from abacist.decompiler.affine import saturating_sum
from abacist.decompiler.grids import Grid, Unordered
from abacist.decompiler.node_budget import NodeBudget
from abacist.decompiler.quantities import Quantity, Quotient, indicator
from abacist.logic.simplify import join, weighted
from abacist.logic.syntax import TRUE, Formula, constant, letter, position_mod
from abacist.model.backends.rounded import RoundedBackend
from abacist.model.model import Rounded
from abacist.model.network import Network, Periodic
from abacist.words import Alphabet, Array

_NODES_PER_POSITION_TEST = 4


def embed(network: Network[Array], arithmetic: Rounded, alphabet: Alphabet, budget: NodeBudget) -> list[Quantity]:
    """One quantity for each coordinate of the stream."""
    to_mantissas = RoundedBackend(arithmetic).from_real
    stream = _tokens(to_mantissas(network.embedding).astype(np.int64), alphabet)
    if isinstance(network.positions, Periodic):
        rows = to_mantissas(network.positions.rows)
        for index, period in enumerate(network.positions.periods):
            stream[index] = saturating_sum(stream[index], _position(rows[:period, index], budget), arithmetic)
    return stream


def _tokens(embedding: Array, alphabet: Alphabet) -> list[Quantity]:
    """Each column of the embedding is a table over the token. Row 0 is for BOS."""
    letters = [letter(symbol) for symbol in alphabet.symbols]
    token = Unordered(len(alphabet.tokens) - 1, partial(_token_among, letters, alphabet.open))
    return [Quantity.from_table(Grid.of([token], column[1:]), at_bos=int(column[0])) for column in embedding.T]


def _token_among(letters: list[Formula], is_open: bool, chosen: list[int]) -> Formula:
    """That the token is one of those chosen. An open alphabet has a last token that stands for any other symbol."""
    left_out = [formula for index, formula in enumerate(letters) if index not in chosen]
    takes_other_symbols = len(letters) in chosen
    if not left_out and (takes_other_symbols or not is_open):
        return TRUE
    if takes_other_symbols:
        return ~join("or", left_out)
    return join("or", (letters[index] for index in chosen))


def _position(column: Array, budget: NodeBudget) -> Quantity:
    """One period of a column, as its most common value plus a position test for each row that differs."""
    period = len(column)
    values, frequencies = np.unique(column, return_counts=True)
    usual = int(values[frequencies.argmax()])
    unusual_rows = np.flatnonzero(column != usual).tolist()
    budget.spend(_NODES_PER_POSITION_TEST * len(unusual_rows), "Use a shorter period.")
    # BOS has row 0, so row r is position r - 1 of a program.
    tests = [(indicator(position_mod(period, (row - 1) % period)), int(column[row]) - usual) for row in unusual_rows]
    return Quantity(
        low=int(values[0]),
        high=int(values[-1]),
        at_bos=int(column[0]),
        definition=lambda: Quotient(weighted(tests, usual), constant(1)),
    )
