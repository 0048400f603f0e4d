"""Parity in one layer at constant precision, with latent thought (Theorem B.4, repaired) and with tokens.

Both cut the word into blocks, and read one block at each step with a head that adds up the block's ones.

A latent thought has room for d bits. It keeps one parity for each place in a block, so a step takes d independent XORs.
When the blocks run out, log d more steps fold those parities into one.

A token holds only the parity so far. A step must find the parity of its whole block, which bounds the block's size.
"""

import math
from itertools import product

import numpy as np

from abacist.construct.builder import Layer, ScoreTerm, Stream, check_size
from abacist.construct.finite import (
    LEAST_S,
    Precision,
    Thinker,
    check_work,
    code_length,
    divide_up,
    one_hot,
    signed_code,
    zigzag,
)
from abacist.construct.signals import Linear, total
from abacist.errors import AbacistError, option

MAX_WIDTH = 2_048
_BIT_TOKENS = [0, 1]
_START_TOKEN = 2


def default_width(length: int) -> int:
    """The square root of the length, rounded up."""
    return min(MAX_WIDTH, math.isqrt(length - 1) + 1)


def latent_steps(length: int, width: int) -> int:
    """One for each block, and one for each fold."""
    if not 1 <= width <= MAX_WIDTH:
        raise AbacistError(f"{option('width')} must be between 1 and {MAX_WIDTH:,}.")
    return divide_up(length, width) + code_length(width)


def latent_hidden(length: int, width: int) -> int:
    """The number of hidden units of `latent_parity`."""
    signed_slots = width + code_length(latent_steps(length, width)) + 2
    clearing = 2 * signed_slots + 1
    xors = width + divide_up(width, 2)
    return clearing + 2 * xors


def latent_parity(length: int, width: int, precision: int | None) -> Thinker:
    """The thought is one parity for each of `width` groups. Bit i is in group i mod `width`."""
    numbers = Precision.at_least(LEAST_S, precision)
    steps = latent_steps(length, width)
    blocks = divide_up(length, width)
    code = code_length(steps)
    stream_width = width + code + 3
    check_size((length + steps + 12 * width) * stream_width, f"Use a smaller {option('width')}, or fewer bits.")
    check_work(steps, length + steps, 2 * code + 3, f"Use a larger {option('width')}, or fewer bits.")

    # Step r has the code of block r, and counts as a one. The stage is 0 in the prompt, 1 to read and -1 to fold.
    position = np.arange(length + steps)
    in_prompt = position < length
    step = position - length
    stream = Stream(len(_BIT_TOKENS), length + steps)
    groups = stream.slots("group", width, position=one_hot(position % width, width, in_prompt))
    block = stream.slots("block", code, position=signed_code(np.where(in_prompt, position // width, step), code))
    bit = stream.slot("bit", token=[-1, 1], position=~in_prompt)
    one = stream.slot("one", position=1)
    stage = stream.slot("stage", position=np.select([in_prompt, step < blocks], [0, 1], default=-1))

    # Step r matches itself and the ones y of block r, so a group's parity p becomes p - (p + y) / 2 = (p - y) / 2.
    # A folding step matches only itself, and is left with p / 2.
    layer = stream.layer()
    same_block_and_bit = numbers.equality([*block, bit], [*block, bit], one, one)
    halves = layer.attend(same_block_and_bit, [0.5 * group for group in groups])
    for group, half in zip(groups, halves, strict=True):
        layer.receive(group, -half)

    # XOR is |p - y|. In the prompt neither kind of step is open, so the first thought is all zero.
    layer.clear([*groups, *block, bit, stage])
    layer.clear([one], signed=False)
    for group in groups:
        layer.add(group, 2 * _gated_absolute(layer, group, gate=stage))
    for index in range(divide_up(width, 2)):
        first = groups[2 * index]
        second = groups[2 * index + 1] if 2 * index + 1 < width else Linear()
        layer.add(groups[index], 2 * _gated_absolute(layer, first - second, gate=-stage))
    return numbers.thinker(stream, numbers.answer_scores(groups[0]), steps, prompt=[_BIT_TOKENS] * length)


def _gated_absolute(layer: Layer, value: Linear, gate: Linear) -> Linear:
    """For a value from -1 to 1: its absolute value where the gate is 1, and 0 where the gate is 0 or less."""
    return layer.relu(value + gate - 1) + layer.relu(-value + gate - 1)


def token_parity(length: int, hidden: int, precision: int | None) -> Thinker:
    """A token is the parity so far, starting from the last bit. A step adds as many bits as `hidden` units allow."""
    numbers = Precision.at_least(LEAST_S, precision)
    size, by_patterns = _block_size(length, hidden, numbers)
    blocks = max(1, divide_up(length - 1, size))
    code = code_length(blocks + 1)  # one more code, which no step wants, for the positions that are in no block
    units = 2 ** (size + 1) if by_patterns else 2 * size
    stream_width = 2 * code + 5 + (3 * size if by_patterns else 0)
    check_size((length + units) * stream_width, f"Use a smaller {option('hidden')}, or fewer bits.")
    advice = f"Use a larger {option('hidden')} or {option('precision')}, or fewer bits."
    check_work(blocks, length + blocks, 2 * code + 3, advice)

    # Position 0 is a start token whose key and value are zero. It keeps a block of zeros from giving 0 / 0.
    position = np.arange(length + blocks)
    in_a_block = (position > 0) & (position < length)
    block_number = np.where(in_a_block, (position - 1) // size, blocks)
    stream = Stream(_START_TOKEN + 1, length + blocks)
    is_zero = stream.slot("is 0", token=[1, 0, 0])
    is_one = stream.slot("is 1", token=[0, 1, 0])
    one = stream.slot("one", position=position > 0)
    block = stream.slots("block", code, position=signed_code(block_number, code, position > 0))
    wanted = stream.slots("wanted block", code, position=signed_code(position - length, code, position >= length))

    # Each step matches the ones of its block. The next token is the parity of those and of its own token.
    layer = stream.layer()
    ones_of_block = numbers.equality([*wanted, one], [*block, is_one - is_zero], one, one)
    if by_patterns:
        places = stream.slots("place", size, position=one_hot((position - 1) % size, size, in_a_block))
        ones, zeros = _read_block(stream, layer, ones_of_block, places)
        odd = _parity_by_patterns(layer, [is_one, *ones], [is_zero, *zeros])
    else:
        (matches,) = layer.attend(ones_of_block, [one])
        count = layer.receive(stream.slot("ones in block"), matches)
        odd = zigzag(layer, is_one + count, size + 1)
    readouts = numbers.answer_scores(layer.write("parity", odd))
    return numbers.thinker(stream, readouts, blocks - 1, [_START_TOKEN, *[_BIT_TOKENS] * length], ["even", "odd"])


def _block_size(length: int, hidden: int, numbers: Precision) -> tuple[int, bool]:
    """The most bits that a step can read, and whether that takes a table of patterns.

    A table takes 2^b units for b bits at any precision. A zigzag takes b + 1, but needs 2b <= B.
    """
    if hidden < 2:
        raise AbacistError(f"token thought needs {option('hidden', 2)} or more.")
    by_zigzag = min(hidden - 1, int(numbers.big / 2))
    by_patterns = hidden.bit_length() - 1
    size = max(1, min(length - 1, max(by_zigzag, by_patterns)))
    return size, size > by_zigzag


def _read_block(
    stream: Stream, layer: Layer, ones_of_block: list[ScoreTerm], places: list[Linear]
) -> tuple[list[Linear], list[Linear]]:
    """For each place of the block, a direction that is 1 if it holds a one, and another if it holds a zero."""
    ones = stream.slots("read 1 at", len(places))
    zeros = stream.slots("read 0 at", len(places), position=1)
    for found, is_one, is_zero in zip(layer.attend(ones_of_block, places), ones, zeros, strict=True):
        layer.receive(is_one, found)
        layer.receive(is_zero, -found)
    return ones, zeros


def _parity_by_patterns(layer: Layer, ones: list[Linear], zeros: list[Linear]) -> Linear:
    """A unit for each odd pattern. It only subtracts mismatches from 1, so saturation does no harm."""
    units = []
    for pattern in product((0, 1), repeat=len(ones)):
        if sum(pattern) % 2:
            mismatches = total(zeros[place] if bit else ones[place] for place, bit in enumerate(pattern))
            units.append(layer.relu(1 - mismatches))
    return total(units)
