"""The long-run path: the forward pass of one sequence as a compiled loop, whose time for a token does not grow.

The block function runs once over a backend that writes source code. Zero weights leave no code, a uniform head
becomes a running sum, and a hard head with two-dimensional keys a hull. All of that is read off the weights.
"""

import math
import re
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from abacist.model.forward import Cache, run_block
from abacist.model.longrun.loading import load_kernel
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Network, Norm, Polynomial, Table, affines, is_uniform
from abacist.words import Array

UNROLLED = 600
"""A model with up to this many weights that are not zero gets a statement for each number. A larger one gets loops."""


def suits(model: Model) -> bool:
    """Whether the decoder can run the model, and would gain by it. Uniform heads alone are linear on any path."""
    network = model.network
    general = [
        head
        for block in network.blocks
        for head, (keys, _) in zip(block.attention.heads, block.attention.spans(), strict=True)
        if not is_uniform(block.attention, head, keys)
    ]
    return (
        model.arithmetic == Floating("float64")
        and bool(general)
        and all(head.choice != "softmax" and head.key_width == 2 and not head.slope for head in general)
        and all(head.offset is None for block in network.blocks for head in block.attention.heads)
        and network.norm == "none"
        and all(block.norm == "none" and not block.attention.rotary for block in network.blocks)
        and isinstance(network.positions, Polynomial | Table | None)
    )


class Unsuited(Exception):
    """A query pointed away from the upper hull, or a number overflowed. The plain path must take over."""


class Decoder:
    def __init__(self, network: Network[Array]) -> None:
        writer = _Writer(network)
        self.kernel, self.position, self.outputs = load_kernel(writer.source), 0, network.readout.bias.size
        self.table = len(network.positions.rows) if isinstance(network.positions, Table) else math.inf
        self.state = [np.concatenate(writer.reals), np.concatenate(writer.indices), np.zeros(writer.registers)]
        self.hulls = [(np.empty((0, width)), np.zeros(3, np.int64)) for width in writer.hulls]

    def read(self, tokens: Array) -> Array:
        """The outputs at each of these tokens."""
        outputs = np.empty((len(tokens), self.outputs))
        self._run(np.append(tokens, 0).astype(np.int32), outputs, -1)
        return outputs

    def write(self, last: int, count: int, stop: int) -> Array:
        """Read the token `last`, and go on with the most likely ones: `count` of them, or up to the token `stop`."""
        tokens = np.empty(count + 1, np.int32)
        tokens[0] = last
        return tokens[1 : 1 + self._run(tokens, np.empty((0, 0)), stop)]

    def _run(self, tokens: Array, outputs: Array, stop: int) -> int:
        if self.position + len(tokens) - 1 > self.table:
            raise Unsuited
        self.hulls = [_with_room(*hull, len(tokens)) for hull in self.hulls]
        done: int = self.kernel(tokens, self.position, stop, outputs, *self.state, *chain(*self.hulls))
        if done < 0:
            raise Unsuited
        self.position += done
        return done


def _with_room(points: Array, marks: Array, rows: int) -> tuple[Array, Array]:
    """The hull, with at least this many free rows at each end."""
    low, high = marks[:2]
    if rows <= low and high + rows <= len(points):
        return points, marks
    spare = 2 * rows + high - low
    larger = np.empty((high - low + 2 * spare, points.shape[1]))
    larger[spare : spare + high - low] = points[low:high]
    return larger, marks + spare - low


@dataclass(frozen=True)
class _Vector:
    name: str
    size: int


class _Writer:
    """A backend whose operations append statements. In a template, @ stands for the index."""

    def __init__(self, network: Network[Array]) -> None:
        self.unrolled = sum(np.count_nonzero(affine.weight) for affine in affines(network).values()) <= UNROLLED
        self.before: list[str] = []
        self.body: list[str] = []
        self.after: list[str] = []
        self.reals, self.indices = [np.zeros(0)], [np.zeros(0, np.int64)]
        self.vectors, self.registers, self.hulls = 0, 0, list[int]()
        self.powers: Array | None = None
        self.touched = np.zeros(network.embedding.shape[1], bool)
        """The directions that hold more than the position."""
        ops: Any = self
        stream = self.embed(network)
        for block in network.blocks:
            stream = run_block(ops, block, stream, {})
        scores = self.linear(network.readout, stream)
        self.body += ["top, choice = -inf, 0", "if len(outputs):"]
        self.each(scores.size, f"outputs[step, @] = {scores.name}[@]", "    ")
        self.body.append("else:")
        self.each(
            scores.size, f"top, choice = ({scores.name}[@], @) if {scores.name}[@] > top else (top, choice)", "    "
        )
        self.body += [
            "    if not -inf < top < inf: return -1",
            "    tokens[step + 1] = choice",
            "    if choice == stop: break",
        ]

    @property
    def source(self) -> str:
        hulls = "".join(f", points{index}, marks{index}" for index in range(len(self.hulls)))
        lines = [
            *self.before,
            "step = -1",
            "for step in range(len(tokens) - 1):",
            *("    " + line for line in self.body),
            *self.after,
        ]
        text = "".join(f"    {line}\n" for line in [*lines, "return step + 1"])
        return (
            "from math import inf\nfrom numpy import floor\nfrom abacist.model.longrun.hull import best, insert\n"
            "from abacist.host import inline_kernel\n\n@inline_kernel"
            f"\ndef run(tokens, position, stop, outputs, reals, indices, registers{hulls}):\n"
            + (
                re.sub(r"\b(v\d+)\[([\d +]+)\]", lambda m: f"{m[1]}_{sum(map(int, m[2].split('+')))}", text)
                if self.unrolled
                else text
            )
        )

    def embed(self, network: Network[Array]) -> _Vector:
        tokens, encoding = network.embedding, network.positions
        stream, width = self.vector(tokens.shape[1]), tokens.shape[1]
        self.body += [f"token, t = {self.keep(self.reals, tokens)} + tokens[step] * {width}, position + step"]
        self.each(
            width, f"{stream.name}[@] = reals[token + @]", only=tokens.any(axis=0), otherwise=f"{stream.name}[@] = 0.0"
        )
        if isinstance(encoding, Table):
            self.each(width, f"{stream.name}[@] += reals[{self.keep(self.reals, encoding.rows)} + t * {width} + @]")
        elif isinstance(encoding, Polynomial):
            powers = self.vector(len(encoding.rows))
            self.body += [f"{powers.name}[{k}] = {' * '.join(['float(t)'] * (k + 1))}" for k in range(powers.size)]
            self.add(stream, Affine(encoding.rows.T, np.zeros(width)), powers)
            self.powers = encoding.rows if powers.size == 2 else None
        self.touched = np.asarray(tokens.any(axis=0))
        return stream

    def linear(self, affine: Affine[Array], x: _Vector) -> _Vector:
        result = self.vector(affine.bias.size)
        if self.unrolled:
            for row, (weights, bias) in enumerate(zip(affine.weight.tolist(), affine.bias.tolist(), strict=True)):
                terms = [f"{weight!r} * {x.name}[{column}]" for column, weight in enumerate(weights) if weight]
                self.body.append(f"{result.name}[{row}] = {' + '.join(terms + [repr(bias)] * bool(bias or not terms))}")
            return result
        rows, columns = np.nonzero(affine.weight)
        weights, row, column = (
            self.keep(self.reals, affine.weight[rows, columns]),
            self.keep(self.indices, rows),
            self.keep(self.indices, columns),
        )
        self.each(result.size, f"{result.name}[@] = reals[{self.keep(self.reals, affine.bias)} + @]")
        self.each(
            len(rows), f"{result.name}[indices[{row} + @]] += reals[{weights} + @] * {x.name}[indices[{column} + @]]"
        )
        return result

    def add(self, stream: _Vector, affine: Affine[Array], x: _Vector) -> _Vector:
        written = affine.weight.any(axis=1) | (affine.bias != 0)
        self.touched = self.touched | written
        self.each(stream.size, f"{stream.name}[@] += {self.linear(affine, x).name}[@]", only=written)
        return stream

    def activate(self, x: _Vector) -> _Vector:
        self.each(x.size, f"{x.name}[@] = 0.0 if {x.name}[@] < 0 else {x.name}[@]")
        return x

    def normalise(self, norm: Norm, x: _Vector) -> _Vector:
        return x

    def attend(self, attention: Attention[Array], x: _Vector, cache: Cache, skip: int = 0) -> _Vector:
        q, k, v = (self.linear(affine, x).name for affine in (attention.query, attention.key, attention.value))
        results = self.vector(attention.value.bias.size)
        for head, (keys, values) in zip(attention.heads, attention.spans(), strict=True):
            size, value, result = head.value_width, f"{v}[{values.start} + @]", f"{results.name}[{values.start} + @]"
            if is_uniform(attention, head, keys):
                self.each(size, f"registers[{(sums := self.reserve(size))} + @] += {value}")
                self.each(size, f"{result} = registers[{sums} + @] / (t + 1)")
                continue
            query = f"{q}[{keys.start}]", f"{q}[{keys.start + 1}]"
            key, held = self.polynomials(attention.key, keys), self.polynomials(attention.value, values)
            if head.choice == "rightmost" and key and held and key[0][2] == 0 > key[1][2]:
                self.climb(query, key, held, result)
                continue
            parts = ((attention.key, keys), (attention.value, values))
            alike = head.choice, *(part[rows].tobytes() for m, rows in parts for part in (m.weight, m.bias))
            if alike not in cache:  # heads with the same keys and values share a hull
                cache[alike] = len(self.hulls)
                self.hulls.append(3 + size)
                self.store(cache[alike], f"{k}[{keys.start}], {k}[{keys.start + 1}]", size, value, head.choice)
            self.fetch(cache[alike], *query, size, result, head.choice)
        return results

    def polynomials(self, affine: Affine[Array], rows: slice) -> list[list[float]] | None:
        """The factors of 1, t and t^2 for each row, if those rows read nothing but the position."""
        if self.powers is None or affine.weight[rows][:, self.touched].any():
            return None
        factors: list[list[float]] = np.column_stack((affine.bias[rows], affine.weight[rows] @ self.powers.T)).tolist()
        return factors

    def climb(self, query: tuple[str, str], key: list[list[float]], values: list[list[float]], result: str) -> None:
        """Keys on a parabola are their own hull, so nothing is stored: the best is next to the vertex of the scores."""

        def at(factors: list[float], j: str) -> str:
            return "(" + " + ".join([f"{c!r}{f' * {j}' * k}" for k, c in enumerate(factors) if c] or ["0.0"]) + ")"

        (a, b), (x, y) = query, key
        score = {j: f"{a} * {at(x, j)} + {b} * {at(y, j)}" for j in ("j", "k")}
        self.body += [
            f"if not {b} > 0: return -1",
            f"j = floor(min(max(({a} * {x[1]!r} + {b} * {y[1]!r}) / ({b} * {-2 * y[2]!r}), 0.0), float(t)))",
            "k = min(j + 1, float(t))",
            f"j = k if {score['k']} >= {score['j']} else j",
            *(f"{result.replace('@', str(index))} = {at(factors, 'j')}" for index, factors in enumerate(values)),
        ]

    def store(self, hull: int, key: str, size: int, value: str, choice: str) -> None:
        row, summed = f"points{hull}[row, ", choice == "average"
        self.body += [f"row = insert(points{hull}, marks{hull}, {key})", "if row >= 0:"]
        self.each(size, f"{row}3 + @] = {value}" + f" + ({row}3 + @] if {row}2] else 0.0)" * summed, "    ")
        self.body.append(f"    {row}2] += 1" if summed else f"    {row}2] = t")

    def fetch(self, hull: int, a: str, b: str, size: int, result: str, choice: str) -> None:
        hint = f"hint{(register := self.reserve(1))}"
        self.before.append(f"{hint} = int(registers[{register}])")
        self.after.append(f"registers[{register}] = {hint}")
        self.body += [
            f"if not {b} > 0: return -1",
            f"{hint}, after, row = best(points{hull}, marks{hull}, {hint}, {a}, {b})",
        ]
        if choice == "rightmost":
            self.each(size, f"{result} = points{hull}[row, 3 + @]")
            return
        self.each(size, f"{result} = 0.0")
        self.body += ["count = 0.0", f"for row in range({hint}, after):", f"    count += points{hull}[row, 2]"]
        self.each(size, f"{result} += points{hull}[row, 3 + @]", "    ")
        self.each(size, f"{result} /= count")

    def each(self, count: int, template: str, indent: str = "", only: Any = None, otherwise: str = "") -> None:
        """A statement for each index. If unrolled, those outside `only` get `otherwise`, which must mean the same."""
        if not self.unrolled:
            self.body.append(f"{indent}for i in range({count}): {template.replace('@', 'i')}")
            return
        chosen = (template if only is None or only[index] else otherwise for index in range(count))
        self.body += [indent + text.replace("@", str(index)) for index, text in enumerate(chosen) if text]

    def vector(self, size: int) -> _Vector:
        self.vectors += 1
        if not self.unrolled:
            start = self.reserve(size)
            self.before.append(f"v{self.vectors} = registers[{start} : {start + size}]")
        return _Vector(f"v{self.vectors}", size)

    def reserve(self, size: int) -> int:
        self.registers += size
        return self.registers - size

    def keep(self, store: list[Array], numbers: Array) -> int:
        """Where these constants will start."""
        store.append(numbers.ravel())
        return sum(map(len, store[:-1]))
