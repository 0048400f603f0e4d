"""Seeded random programs, words and networks."""

import itertools

import numpy as np

from abacist.logic import FALSE, TRUE, Program, constant, count, guarded, letter, position_mod, syntax, where
from abacist.logic.regular.automaton import Automaton
from abacist.model.network import Affine, Attention, Block, Head, Network


def random_program(rng, *, compilable=True, positions=False, largest=1000, steps=22):
    """Each step combines earlier expressions, so subexpressions are shared."""
    formulas = [letter("a"), letter("b"), letter("c"), rng.choice([TRUE, FALSE])]
    terms = [count(letter("a")), count(letter("b")), constant(rng.randint(-3, 3))]

    def pick(pool):
        return pool[max(rng.randrange(len(pool)), rng.randrange(len(pool)))]

    def comparison():
        return syntax.compare(rng.choice(list(syntax.COMPARISONS)), pick(terms), pick(terms))

    def scaled():
        factor = rng.choice([-2, 0, 2, 3, rng.randint(-largest, largest)])
        return factor * count(pick(formulas)) if abs(factor) > 3 else factor * pick(terms)

    makers = [
        lambda: ~pick(formulas),
        lambda: pick(formulas) & pick(formulas),
        lambda: pick(formulas) | pick(formulas),
        *[comparison] * 4,
        *[lambda: count(pick(formulas), rng.choice(["<=", "<=", "<"]))] * 3,
        *[lambda: syntax.combine(rng.choice(["+", "-", "min", "max"]), pick(terms), pick(terms))] * 3,
        lambda: pick(terms) + rng.randint(-3, 3),
        lambda: -pick(terms),
        lambda: where(pick(formulas), pick(terms), pick(terms)),
        scaled,
    ]
    if positions or not compilable:
        makers += [
            lambda: position_mod(modulus := rng.randint(1, 4), rng.randrange(modulus)),
            lambda: guarded(pick(formulas), rng.randint(0, 4)),
        ] * (1 + positions)
    if not compilable:
        makers.append(lambda: count(pick(formulas), rng.choice([">", ">="])))
    definitions = []
    for _ in range(steps):
        made = rng.choice(makers)()
        (formulas if isinstance(made, syntax.Formula) else terms).append(made)
        if rng.random() < 0.4:
            definitions.append((rng.choice(["x", "y", "x_2", "_1", "pos", "pred1"]), made))
    test, other = comparison(), pick(formulas)
    result = (test & ~other) | (~test & other) if compilable or rng.random() < 0.7 else terms[-1]
    return Program((*definitions, ("result", result)), rng.choice([None, Program.of(TRUE, "abc").declared]))


def random_words(rng, symbols="abc", number=12, longest=14):
    weights = ([rng.random() ** 2 for _ in symbols] for _ in range(number))
    return ["", *("".join(rng.choices(symbols, w, k=rng.randint(1, longest))) for w in weights), ""]


def all_words(symbols, longest):
    return ["".join(word) for n in range(longest + 1) for word in itertools.product(symbols, repeat=n)]


def random_automaton(rng, most=7):
    """Many edges go to a dead state or forwards, so that a fair share of these are in the logic."""
    size, symbols, dead, forward = (
        rng.randint(2, most),
        "abc"[: rng.randint(2, 3)],
        rng.random() * 0.6,
        rng.random() < 0.3,
    )
    transitions = {
        state: {s: rng.randrange(max(0, state - 1) * forward, size) for s in symbols if rng.random() > dead}
        for state in range(size)
    }
    return Automaton.of(transitions, 0, [state for state in range(size) if rng.random() < 0.4], symbols)


def random_regex(rng, depth=4):
    if not depth or rng.random() < 0.15:
        return rng.choice(["a", "b", "c", "a", "b", "c", ".", "[ab]", "[^a]", "", "^", "$", "(?i:B)"])
    shape = rng.choice(
        ["{}{}", "{}{}", "{}{}", "({}|{})", "({})*", "(?:{})+?", "({})?", "({}){{2}}", "({}){{1,3}}", "({}){{2,}}"]
    )
    return shape.format(random_regex(rng, depth - 1), random_regex(rng, depth - 1))


def random_network(rng, draw, tokens=4, width=3):
    """`draw(shape)` gives the weights. Some heads are uniform, and blocks have 0 to 2 hidden layers."""

    def affine(rows, columns):
        return Affine(draw((rows, columns)), draw((rows,)))

    def block():
        heads = tuple(Head(*rng.integers(1, 3, 2).tolist()) for _ in range(rng.integers(1, 4)))
        keys, values = sum(h.key_width for h in heads), sum(h.value_width for h in heads)
        attention = Attention(heads, *(affine(n, width) for n in (keys, keys, values)), affine(width, values))
        for rows, _ in attention.spans():
            if rng.random() < 0.4:
                attention.query.weight[rows] = attention.query.bias[rows] = 0
        widths = [width, *rng.integers(1, 5, rng.integers(0, 3)), width]
        maps = tuple(affine(rows, columns) for columns, rows in itertools.pairwise(widths))
        return Block(attention, maps if rng.random() < 0.85 else ())

    return Network(draw((tokens, width)), tuple(block() for _ in range(rng.integers(1, 3))), affine(2, width))


def by_word(batch, values):
    """Flat values as a list for each word, in the form that `reference.evaluate` gives."""
    return [part[len(part) > 1 :].tolist() for part in np.split(values, batch.starts[1:-1])]
