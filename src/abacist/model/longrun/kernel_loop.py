"""From a network to its kernel: a loop that takes one token at a time through all the layers."""

import math
from dataclasses import dataclass

import numpy as np

from abacist.model.forward import run_block
from abacist.model.longrun import kernel_ir as ir
from abacist.model.longrun.kernel_backend import KernelBackend
from abacist.model.longrun.kernel_builder import KernelBuilder, Vector
from abacist.model.network import Network
from abacist.words import Array

MAX_UNROLLED_WEIGHTS = 600
"""A network with up to this many nonzero weights gets a statement for each number. A larger one gets loops."""

_TOKENS = ir.ArrayVariable("tokens")
_POSITION = ir.Variable("position")
_STOP = ir.Variable("stop")
_OUTPUTS = ir.ArrayVariable("outputs")


@dataclass(frozen=True, eq=False)
class Kernel:
    """The function `run(tokens, position, stop, outputs, reals, indices, registers, *hulls)`, and its first arguments.

    It reads all but the last of `tokens`, of which the first is at `position`, and returns how many it has read, or
    GAVE_UP. If `outputs` has rows, it fills in one for each token. If not, it generates: it overwrites each next token
    with the most likely one, and ends early once it has written the token `stop`.
    """

    function: ir.Function
    reals: Array
    indices: Array
    registers: Array
    hull_value_widths: tuple[int, ...]


def build_kernel(network: Network[Array]) -> Kernel:
    """The kernel of a network that the decoder supports."""
    code = KernelBuilder(unrolled=_nonzero_weights(network) <= MAX_UNROLLED_WEIGHTS)
    code.let("step", -1)  # in case there is nothing to read
    with code.loop("step", 0, ir.call("len", _TOKENS) - 1) as step:
        backend = KernelBackend(code, network, t=code.let("t", _POSITION + step))
        stream = backend.embed(_TOKENS[step])
        for block in network.layers:
            stream = run_block(backend, block, stream, cache=None)
        scores = backend.linear(network.readout, stream)
        generating = ir.call("len", _OUTPUTS).equals(0)
        with code.when(generating):
            _write_next_token(code, step, scores)
        with code.when(ir.Not(generating)):
            for i in code.each(scores.size):
                code.assign(_OUTPUTS[step, i], scores[i])
    return Kernel(
        function=code.function((_TOKENS, _POSITION, _STOP, _OUTPUTS), result=step + 1),
        reals=code.reals.contents(),
        indices=code.indices.contents(),
        registers=code.registers.contents(),
        hull_value_widths=tuple(hull.value_width for hull in code.hulls),
    )


def _write_next_token(code: KernelBuilder, step: ir.Variable, scores: Vector) -> None:
    """Greedy decoding. Of tokens with equal scores, the first wins."""
    top = code.let("top", -math.inf)
    choice = code.let("choice", 0)
    for token in code.each(scores.size):
        with code.when(scores[token] > top):
            code.assign(top, scores[token])
            code.assign(choice, token)
    code.require((top > -math.inf) & (top < math.inf))
    code.assign(_TOKENS[step + 1], choice)
    with code.when(choice.equals(_STOP)):
        code.emit(ir.Break())


def _nonzero_weights(network: Network[Array]) -> int:
    """A block counts each time that it runs, since each layer gets code of its own."""
    maps = [network.readout]
    for block in network.layers:
        attention = block.attention
        maps += [attention.query, attention.key, attention.value, attention.output, *block.feedforward]
    return sum(int(np.count_nonzero(affine.weight)) for affine in maps)
