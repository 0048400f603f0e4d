"""F_{e,s} and Algorithms 4 to 6 in fractions, with nothing skipped."""

import math
from fractions import Fraction
from functools import reduce

import mpmath


class Numbers:
    def __init__(self, e, s):
        self.s, self.exponents = s, range(-(2**e // 2), 2**e - 2**e // 2)
        self.max = (4**s - 1) * Fraction(2) ** (self.exponents[-1] - s)

    def members(self):
        top = 4**self.s
        return sorted({m * Fraction(2) ** (e - self.s) for e in self.exponents for m in range(1 - top, top)})

    def round(self, x):
        if abs(x) >= self.max:
            return self.max if x > 0 else -self.max
        step = Fraction(2) ** (self.exponents[0] - self.s)
        while abs(x) >= 4**self.s * step:
            step *= 2
        size = math.ceil(abs(x) / step - Fraction(1, 2)) * step
        return size if x > 0 else -size

    def sum(self, terms):
        return reduce(lambda a, b: self.round(a + b), terms, Fraction(0))

    def dot(self, a, b):
        return self.sum(self.round(x * y) for x, y in zip(a, b, strict=True))

    def exp(self, x):
        with mpmath.workprec(300):
            x = Fraction(max(-300, min(300, x)))
            mantissa, exponent = mpmath.exp(mpmath.mpf(x.numerator) / x.denominator).man_exp
        return self.round(int(mantissa) * Fraction(2) ** exponent)

    def softmax(self, scores):
        terms = list(map(self.exp, scores))
        total = self.sum(terms)
        return [self.round(term / total) for term in terms]

    def linear(self, affine, x):
        rows = zip(affine.weight.tolist(), affine.bias.tolist(), strict=True)
        return [self.round(self.dot(map(Fraction, row), x) + Fraction(bias)) for row, bias in rows]

    def add(self, x, y):
        return [self.round(Fraction(a) + Fraction(b)) for a, b in zip(x, y, strict=True)]

    def feed(self, network, inputs, memory, skip=False):
        """The state at the next position. `memory` has the keys and values so far, for each block."""
        x = list(map(Fraction, inputs))
        if network.positions:
            x = self.add(x, network.positions.rows[len(memory[0])].tolist())
        for block, earlier in zip(network.layers, memory, strict=True):
            attention, mixed = block.attention, []
            earlier.append((self.linear(attention.key, x), self.linear(attention.value, x)))
            if skip and earlier is memory[-1]:
                return None
            query = self.linear(attention.query, x)
            for keys, values in attention.spans():
                weights = self.softmax([self.dot(query[keys], key[keys]) for key, _ in earlier])
                mixed += [self.dot(weights, column) for column in zip(*(v[values] for _, v in earlier), strict=True)]
            h = x = self.add(x, self.linear(attention.output, mixed))
            for affine in block.feedforward[:-1]:
                h = [max(0, y) for y in self.linear(affine, h)]
            x = self.add(x, self.linear(block.feedforward[-1], h)) if block.feedforward else x
        return x

    def choose(self, network, state):
        chances = self.softmax(self.linear(network.readout, state))
        return chances.index(max(chances))

    def think(self, network, prompt):
        """The state at the end of the prompt, and after each thought."""
        memory = [[] for _ in network.layers]
        for token in prompt[:-1]:
            self.feed(network, network.embedding[token].tolist(), memory, skip=True)
        states = [self.feed(network, network.embedding[prompt[-1]].tolist(), memory)]
        for _ in range(network.thinking.steps):
            latent = network.thinking.channel.kind == "latent"
            inputs = states[-1] if latent else network.embedding[self.choose(network, states[-1])].tolist()
            states.append(self.feed(network, inputs, memory))
        return states
