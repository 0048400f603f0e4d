"""A rounded model as a program: the forward pass, run on a backend whose values are quantities."""

from dataclasses import dataclass, field

import numpy as np

from abacist.decompiler.affine import apply_affine, relu, saturating_sum
from abacist.decompiler.embedding import embed
from abacist.decompiler.grids import formula_of
from abacist.decompiler.heads import HeadInputs, head_results
from abacist.decompiler.node_budget import NodeBudget
from abacist.decompiler.quantities import Quantity
from abacist.errors import AbacistError, option
from abacist.logic.program import MAX_NODES, Program
from abacist.logic.simplify import join, on_empty, simplify
from abacist.logic.syntax import Formula, letter
from abacist.model.features import Feature, check_features
from abacist.model.forward import run_block
from abacist.model.model import Model, Rounded
from abacist.model.network import Affine, Attention, Norm
from abacist.words import Alphabet, Array

MAX_SIZE = MAX_NODES // 2
_NODES_PER_WEIGHT = 2  # a product and a sum

FEATURES = frozenset(
    {Feature.CAUSAL_MASK, Feature.OFFSET_MASK, Feature.SOFTMAX_ATTENTION, Feature.PERIODIC_POSITIONS, Feature.SCHEDULE}
)
"""What a program can follow. A model that uses anything else is refused."""

Vector = list[Quantity]
"""One quantity for each coordinate. It stands for the vectors at all positions of all words."""


def decompile(model: Model, alphabet: Alphabet, name: str, limit: int = MAX_SIZE) -> Program:
    """The program that accepts where the model's output is above 0, found from the weights and the alphabet alone.

    `name` is what messages call the model. A program that is estimated at more than `limit` nodes is refused.
    """
    arithmetic = _rounded_arithmetic(model, name)
    check_features(model.network, FEATURES, "the decompiler")
    backend = SymbolicBackend(arithmetic, NodeBudget(limit))

    stream = embed(model.network, arithmetic, alphabet, backend.budget)
    for block in model.network.layers:
        stream = run_block(backend, block, stream, cache=None)
    (output,) = backend.linear(model.network.readout, stream)

    backend.build_head_quotients()
    program = _simplified(_is_positive(output), alphabet, accepts_empty=output.at_bos > 0)
    return _mentioning_every_symbol(program, alphabet)


@dataclass
class SymbolicBackend:
    """A `BlockBackend[Array, Vector, None]`. It reads all positions at once, so it has no use for a cache."""

    arithmetic: Rounded
    budget: NodeBudget
    head_results: Vector = field(default_factory=list)
    """Those of every head so far, from the first layer on."""

    def linear(self, affine: Affine[Array], x: Vector) -> Vector:
        nodes = _NODES_PER_WEIGHT * int(np.count_nonzero(affine.weight))
        self.budget.spend(nodes, "Lower model.width, model.hidden or model.layers.")
        return apply_affine(affine, x, self.arithmetic)

    def add(self, stream: Vector, affine: Affine[Array], x: Vector) -> Vector:
        pairs = zip(stream, self.linear(affine, x), strict=True)
        return [old if change.is_zero else saturating_sum(old, change, self.arithmetic) for old, change in pairs]

    def activate(self, x: Vector) -> Vector:
        return [relu(quantity) for quantity in x]

    def attend(self, attention: Attention[Array], x: Vector, cache: None, skip: int = 0) -> Vector:
        queries = self.linear(attention.query, x)
        keys = self.linear(attention.key, x)
        values = self.linear(attention.value, x)
        results = []
        for head, rows in zip(attention.heads, attention.spans(), strict=True):
            inputs = HeadInputs(queries[rows.keys], keys[rows.keys], values[rows.values])
            results += head_results(head, inputs, self.arithmetic, self.budget)
        self.head_results += results
        return results

    def normalise(self, norm: Norm, x: Vector) -> Vector:
        """Norms are not among the `FEATURES`."""
        assert norm == "none"
        return x

    def span(self, x: Vector, positions: slice) -> Vector:
        """A quantity describes every position, and so any span of them."""
        return x

    def build_head_quotients(self) -> None:
        """Build each head's formulas, from the first layer on.

        Formulas are built on demand, so asking only for the output's would recurse through all layers at once.
        """
        for quantity in self.head_results:
            if not quantity.is_constant:
                quantity.quotient()


def _is_positive(output: Quantity) -> Formula:
    """Unlike `at_least`, this uses a table however large it is."""
    if output.table:
        return formula_of(output.table.variables, output.table.values > 0)
    return output.at_least(1)


def _simplified(accepts: Formula, alphabet: Alphabet, accepts_empty: bool) -> Program:
    """Quantities describe the positions after BOS. The empty word ends at BOS, so its answer is put in here."""
    declared = None if alphabet.open else alphabet
    on_symbols = simplify(Program((("result", accepts),), declared)).result
    on_all_words = on_empty(on_symbols, alphabet, accepts_empty)
    return simplify(Program((("result", on_all_words),), declared))


def _mentioning_every_symbol(program: Program, alphabet: Alphabet) -> Program:
    """Words are split by the symbols that a program mentions, so it must go on mentioning those of the model."""
    unused = [letter(symbol) for symbol in alphabet.symbols if symbol not in program.alphabet.ids]
    if not unused:
        return program
    return Program((("unused", join("or", unused)), *program.definitions), program.declared)


def _rounded_arithmetic(model: Model, name: str) -> Rounded:
    if not isinstance(model.arithmetic, Rounded):
        raise AbacistError(
            f"{name} computes in {model.arithmetic}, and only a model in the rounded arithmetic has an exact program. "
            f"Compile with {option('arithmetic', 'rounded')}, or train with model.bits, as the preset decompile-demo "
            "does."
        )
    return model.arithmetic
