"""Slow, plain definitions that the fast paths are checked against."""

import math
import operator
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np

BINARY = {
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "min": min,
    "max": max,
}


def evaluate(expr, word):
    """The value at each position of the word; for the empty word, its one value."""

    @cache
    def at(node, i):
        if node.op in ("bool", "int"):
            return node.data
        if node.op == "letter":
            return i >= 0 and word[i] == node.data
        if node.op == "mod":
            return i % node.data[0] == node.data[1]
        if node.op == "count":
            return sum(at(node.args[0], j) for j in range(len(word)) if BINARY[node.data](j, i))
        if node.op == "guard":
            return sum(at(node.args[0], j) for j in range(len(word)) if j == i - node.data)
        args = [at(arg, i) for arg in node.args]
        if node.op == "if":
            return args[1] if args[0] else args[2]
        return {"not": operator.not_, "neg": operator.neg, **BINARY}[node.op](*args)

    return [at(expr, i) for i in range(len(word)) or [-1]]


def rounded_forward(network, tokens, bits, point):
    """The slides' transformer in fractions."""
    unit, limit = Fraction(1, 2**point), 2 ** (bits - 1)

    def rd(x):
        return max(-limit, min(limit - 1, math.floor(x / unit))) * unit

    def exp(x):
        with mpmath.workprec(300):
            mantissa, exponent = mpmath.exp(mpmath.mpf(max(-500, min(500, x)) * 4**point // 1) / 4**point).man_exp
        return mantissa * Fraction(2) ** exponent

    def linear(affine, x):
        rows = zip(affine.weight.tolist(), affine.bias.tolist(), strict=True)
        return [rd(sum(Fraction(w) * v for w, v in zip(row, x, strict=True)) + Fraction(b)) for row, b in rows]

    def add(x, y):
        return [rd(a + b) for a, b in zip(x, y, strict=True)]

    def head(query, keys, values):
        weights = [exp(sum(map(operator.mul, query, key))) for key in keys]
        denominator = sum(map(rd, weights))
        if denominator == 0:
            return [rd(sum(column) / len(keys)) for column in zip(*values, strict=True)]
        return [rd(sum(map(rd, map(operator.mul, weights, c))) / denominator) for c in zip(*values, strict=True)]

    stream = [[rd(Fraction(x)) for x in network.embedding[token].tolist()] for token in tokens]
    for block in network.blocks:
        attention = block.attention
        q, k, v = ([linear(m, x) for x in stream] for m in (attention.query, attention.key, attention.value))
        for i, x in enumerate(stream):
            mixed = []
            for keys, values in attention.spans():
                mixed += head(q[i][keys], [y[keys] for y in k[: i + 1]], [y[values] for y in v[: i + 1]])
            h = x = add(x, linear(attention.output, mixed))
            for affine in block.feedforward[:-1]:
                h = [max(0, y) for y in linear(affine, h)]
            stream[i] = add(x, linear(block.feedforward[-1], h)) if block.feedforward else x
    return np.array([[float(y) for y in linear(network.readout, x)] for x in stream])


def float_forward(network, tokens):
    """A textbook transformer in float64. Returns the outputs and each block's attention."""

    def linear(affine, x):
        return x @ affine.weight.T + affine.bias

    x, patterns = network.embedding[tokens].astype(float), []
    for block in network.blocks:
        attention = block.attention
        q, k, v = (linear(m, x) for m in (attention.query, attention.key, attention.value))
        scores = [np.where(np.tri(len(x)), q[:, keys] @ k[:, keys].T, -np.inf) for keys, _ in attention.spans()]
        weights = np.exp(scores - np.max(scores, axis=2, keepdims=True))
        patterns.append(weights / weights.sum(axis=2, keepdims=True))
        mixed = [w @ v[:, values] for w, (_, values) in zip(patterns[-1], attention.spans(), strict=True)]
        h = x = x + linear(attention.output, np.hstack(mixed))
        for affine in block.feedforward[:-1]:
            h = np.maximum(0, linear(affine, h))
        x = x + linear(block.feedforward[-1], h) if block.feedforward else x
    return linear(network.readout, x), patterns
