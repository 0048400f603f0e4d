"""Parity in one layer at constant precision, with latent thought (Theorem B.4, repaired) and with tokens."""

import math
from itertools import product

import numpy as np

from abacist.construct.builder import Stream, check_size, total
from abacist.construct.finite import Precision, Thinker, check_work, digits, signed, zigzag
from abacist.errors import AbacistError

MAX_WIDTH = 2_048


def default_width(length: int) -> int:
    return min(MAX_WIDTH, math.isqrt(length - 1) + 1)


def latent_steps(length: int, width: int) -> int:
    if not 1 <= width <= MAX_WIDTH:
        raise AbacistError(f"--width must be between 1 and {MAX_WIDTH:,}.")
    return -(-length // width) + digits(width)


def latent_hidden(length: int, width: int) -> int:
    """Two units to clear each signed direction and one for the constant, and two for each XOR."""
    return 2 * (width + digits(latent_steps(length, width)) + 2) + 1 + 2 * width + 2 * -(-width // 2)


def latent_parity(length: int, width: int, precision: int | None) -> Thinker:
    """The thought is one parity for each of `width` groups. A step adds a block of bits, and the last steps fold."""
    numbers, steps, blocks = Precision.at_least(2, precision), latent_steps(length, width), -(-length // width)
    check_size((length + steps + 12 * width) * (width + digits(steps) + 3), "Use a smaller --width, or fewer bits.")
    check_work(steps, length + steps, 2 * digits(steps) + 3, "Use a larger --width, or fewer bits.")
    place, stream = np.arange(length + steps), Stream(2, length + steps)
    in_prompt, step = place < length, place - length
    groups = stream.slots("group", width, position=in_prompt[:, None] & (place[:, None] % width == np.arange(width)))
    block = stream.slots(
        "block", digits(steps), position=signed(np.where(in_prompt, place // width, step), digits(steps))
    )
    bit = stream.slot("bit", token=[-1, 1], position=~in_prompt)
    one = stream.slot("one", position=1)
    stage = stream.slot("stage", position=np.where(in_prompt, 0, np.where(step < blocks, 1, -1)))

    # Step r matches itself and the ones y of block r, so a group's parity p becomes p - (p + y) / 2 = (p - y) / 2.
    # A folding step matches only itself, and is left with p / 2.
    layer = stream.layer()
    matched = layer.attend(numbers.equality([*block, bit], [*block, bit], one, one), [0.5 * group for group in groups])
    for group, half in zip(groups, matched, strict=True):
        layer.receive(group, -half)

    # XOR is |p - y|. In the prompt the stage is 0 and no gated unit fires, so the first thought is all zero.
    layer.clear([*groups, *block, bit, stage])
    layer.clear([one], signed=False)
    for group in groups:
        layer.add(group, 2 * (layer.relu(group + stage - 1) + layer.relu(-group + stage - 1)))
    for index, group in enumerate(groups[: -(-width // 2)]):
        gap = groups[2 * index] - total(groups[2 * index + 1 : 2 * index + 2])
        layer.add(group, 2 * (layer.relu(gap - stage - 1) + layer.relu(-gap - stage - 1)))
    return numbers.finish(stream, numbers.truth(groups[0]), steps, [[0, 1]] * length)


def token_parity(length: int, hidden: int, precision: int | None) -> Thinker:
    """A token is the parity so far, starting from the last bit. A step adds as many bits as the budget allows.

    A table of patterns takes 2^b units for b bits at any precision. A zigzag takes b + 1, but needs 2b <= B.
    """
    numbers = Precision.at_least(2, precision)
    if hidden < 2:
        raise AbacistError("token thought needs --hidden 2 or more.")
    by_zigzag, by_table = min(hidden - 1, int(numbers.big / 2)), hidden.bit_length() - 1
    size = max(1, min(length - 1, max(by_zigzag, by_table)))
    blocks = max(1, -(-(length - 1) // size))
    code, tabled = digits(blocks + 1), size > by_zigzag
    check_size(
        (length + (2 ** (size + 1) if tabled else 2 * size)) * (3 * size * tabled + 2 * code + 5),
        "Use a smaller --hidden, or fewer bits.",
    )
    check_work(blocks, length + blocks, 2 * code + 3, "Use a larger --hidden or --precision, or fewer bits.")

    # Position 0 is a start token whose key and value are zero. It keeps a block of zeros from giving 0 / 0.
    place, stream = np.arange(length + blocks), Stream(3, length + blocks)
    offered, asking = (place > 0) & (place < length), place >= length
    is_zero, is_one = stream.slot("is 0", token=[1, 0, 0]), stream.slot("is 1", token=[0, 1, 0])
    one = stream.slot("one", position=place > 0)
    block = stream.slots(
        "block", code, position=signed(np.where(offered, (place - 1) // size, blocks), code, place > 0)
    )
    wanted = stream.slots("wanted block", code, position=signed(place - length, code, asking))
    layer, terms = stream.layer(), numbers.equality([*wanted, one], [*block, is_one - is_zero], one, one)
    if tabled:
        places = stream.slots(
            "place", size, position=offered[:, None] & ((place[:, None] - 1) % size == np.arange(size))
        )
        ones, zeros = stream.slots("read 1 at", size), stream.slots("read 0 at", size, position=1)
        for found, is_set, is_clear in zip(layer.attend(terms, places), ones, zeros, strict=True):
            layer.receive(is_set, found)
            layer.receive(is_clear, -found)
        # A unit for each odd pattern. Every term is a mismatch and at most 0, so saturation does no harm.
        mismatches = [(is_one, is_zero), *zip(ones, zeros, strict=True)]
        patterns = (bits for bits in product((0, 1), repeat=size + 1) if sum(bits) % 2)
        odd = total(
            layer.relu(1 - total(pair[b] for pair, b in zip(mismatches, bits, strict=True))) for bits in patterns
        )
    else:
        count = layer.receive(stream.slot("ones in block"), layer.attend(terms, [one])[0])
        odd = zigzag(layer, is_one + count, size + 1)
    readouts = numbers.truth(layer.write("parity", odd))
    return numbers.finish(stream, readouts, blocks - 1, [2, *[[0, 1]] * length], ["even", "odd"])
