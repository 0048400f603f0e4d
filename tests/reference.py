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


def sees(head, query, key):
    """Whether the head's mask shows the key's position to the query's."""
    if head.mask.kind == "offset":
        return key == query - head.mask.back
    return head.mask.kind == "bidirectional" or key <= query


def layers(network):
    return [network.blocks[index] for index in network.schedule or range(len(network.blocks))]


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

    def attend(query, keys, values):
        weights = [exp(sum(map(operator.mul, query, key))) for key in keys]
        denominator = sum(map(rd, weights))
        if denominator == 0:
            return [rd(sum(column) / len(keys)) for column in zip(*values, strict=True)]
        return [rd(sum(map(rd, map(operator.mul, weights, c))) / denominator) for c in zip(*values, strict=True)]

    stream = [[rd(Fraction(x)) for x in network.embedding[token].tolist()] for token in tokens]
    if network.positions:
        rows = position_vectors(network.positions, np.arange(len(tokens)), len(stream[0])).tolist()
        stream = [add(x, [rd(Fraction(y)) for y in row]) for x, row in zip(stream, rows, strict=True)]
    for block in layers(network):
        attention = block.attention
        q, k, v = ([linear(m, x) for x in stream] for m in (attention.query, attention.key, attention.value))
        for i, x in enumerate(stream):
            mixed = []
            for head, (keys, values) in zip(attention.heads, attention.spans(), strict=True):
                seen = [j for j in range(len(stream)) if sees(head, i, j)]
                if seen:
                    mixed += attend(q[i][keys], [k[j][keys] for j in seen], [v[j][values] for j in seen])
                else:
                    mixed += [0] * head.value_width
            h = x = add(x, linear(attention.output, mixed))
            for affine in block.feedforward[:-1]:
                h = [max(0, y) for y in linear(affine, h)]
            stream[i] = add(x, linear(block.feedforward[-1], h)) if block.feedforward else x
    return np.array([[float(y) for y in linear(network.readout, x)] for x in stream])


def linear(affine, x):
    return x @ affine.weight.T + affine.bias


def chain(maps, between, x):
    for index, affine in enumerate(maps):
        x = linear(affine, between(x) if index else x)
    return x


def relu(x):
    return np.maximum(0, x)


def normalise(norm, x):
    if norm == "layer":
        x = x - x.mean(axis=1, keepdims=True)
    return x if norm == "none" else x / np.sqrt((x**2).mean(axis=1, keepdims=True) + 1e-6)


def phases(places, width):
    return np.exp(1j * np.outer(places, 10_000 ** (-np.arange(0, width, 2) / width)))


def position_vectors(encoding, places, width):
    if encoding.kind == "table":
        return encoding.rows[places]
    if encoding.kind == "periodic":
        return np.array([[encoding.rows[t % period, i] for i, period in enumerate(encoding.periods)] for t in places])
    if encoding.kind == "polynomial":
        return sum(np.outer(places ** (k + 1), row) for k, row in enumerate(encoding.rows))
    waves = phases(places, width)
    return np.hstack((waves.real, waves.imag))[:, :width]


def rotate(y, places):
    first, second = np.hsplit(y, 2)
    turned = (first + 1j * second) * phases(places, y.shape[1])
    return np.hstack((turned.real, turned.imag))


def attention_weights(head, queries, keys):
    weights = np.zeros((len(queries), len(keys)))
    for i, query in enumerate(queries):
        seen = np.array([j for j in range(len(keys)) if sees(head, i, j)], int)
        if not len(seen):
            continue
        scores = (keys[seen] * query).sum(axis=1) - head.slope * abs(i - seen)
        best = seen[scores == scores.max()]
        if head.choice == "softmax":
            weights[i, seen] = np.exp(scores - scores.max())
        else:
            weights[i, best if head.choice == "average" else best[-1]] = 1
        weights[i] /= weights[i].sum()
    return weights


def float_states(network, x, start=0):
    """A textbook transformer in float64, on vectors from position `start`. Gives states and each layer's attention."""
    places = np.arange(len(x)) + start
    patterns = []
    if network.positions:
        x = x + position_vectors(network.positions, places, x.shape[1])
    for block in layers(network):
        attention, mixed, weights = block.attention, [], []
        q, k, v = (linear(m, normalise(block.norm, x)) for m in (attention.query, attention.key, attention.value))
        for head, (keys, values) in zip(attention.heads, attention.spans(), strict=True):
            queries_and_keys = (rotate(y[:, keys], places) if attention.rotary else y[:, keys] for y in (q, k))
            weights.append(attention_weights(head, *queries_and_keys))
            mixed.append(weights[-1] @ v[:, values])
        patterns.append(np.array(weights))
        x = x + linear(attention.output, np.hstack(mixed))
        if block.feedforward:
            x = x + chain(block.feedforward, relu, normalise(block.norm, x))
    return normalise(network.norm, x), patterns


def float_forward(network, tokens):
    states, patterns = float_states(network, network.embedding[tokens].astype(float))
    return linear(network.readout, states), patterns


def rollout(network, prompt):
    """The state after the last thought, with the whole sequence read again at each step."""
    inputs, thinking = network.embedding[prompt].astype(float), network.thinking
    state = float_states(network, inputs)[0][-1]
    for _ in range(thinking.steps if thinking else 0):
        channel = thinking.channel
        if channel.kind == "latent":
            wide = chain(channel.decoder, np.tanh, chain(channel.encoder, relu, state))
            new = chain(channel.bottleneck, (lambda y: np.where(y >= 0, 1, -1)) if channel.binary else np.array, wide)
        else:
            new = network.embedding[
                channel.token if channel.kind == "filler" else linear(network.readout, state).argmax()
            ]
        inputs = np.vstack((inputs, new))
        start = len(inputs) - 1 if thinking.isolated else 0
        state = float_states(network, inputs[start:], start)[0][-1]
    return state


def life(board, steps, torus):
    """Each later board, cell by cell."""
    size, boards = len(board), []

    def alive(row, column):
        inside = torus or (0 <= row < size and 0 <= column < size)
        return inside and board[row % size][column % size]

    for _ in range(steps):
        around = [
            [sum(alive(r + i, c + j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j) for c in range(size)]
            for r in range(size)
        ]
        board = [[int(n == 3 or (n == 2 and board[r][c])) for c, n in enumerate(row)] for r, row in enumerate(around)]
        boards.append(sum(board, []))  # noqa: RUF017
    return boards
