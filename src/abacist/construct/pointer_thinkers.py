"""XOR pointer chasing in one layer (Theorem 3.1, repaired). Each head follows one chase, a hop for each step.

The prompt has one token for each entry of each table. With H heads, the chases run in batches of H. At each step:

1. Each head looks up the entry that its pointer names, and lands on that entry's value.
2. The feed-forward network clears the state, since the next step adds its own position to whatever is left.
3. If the chase goes on, it copies the place where each head landed into that head's pointer.
4. After a last hop, it adds the number of odd end points to a running parity instead. That parity is the answer.

The two constructions differ only in how they write a pointer, and so in how a head finds its entry.
"""

import math
from dataclasses import dataclass

import numpy as np

from abacist.construct.builder import Layer, ScoreTerm, Stream, check_size
from abacist.construct.finite import (
    LEAST_S,
    Precision,
    Prompt,
    Thinker,
    check_work,
    code_length,
    divide_up,
    signed_code,
    zigzag,
)
from abacist.construct.signals import Linear, total
from abacist.errors import AbacistError, option
from abacist.model.model import MAX_S
from abacist.tasks import Pointers
from abacist.words import Array

MAX_HEADS = 256


@dataclass(frozen=True)
class _Timetable:
    """What each position is for. Head h follows chase number batch * heads + h."""

    task: Pointers
    heads: int

    def __post_init__(self) -> None:
        if not 1 <= self.heads <= MAX_HEADS:
            raise AbacistError(f"{option('heads')} must be between 1 and {MAX_HEADS}.")

    @property
    def length(self) -> int:
        """Of the prompt: Alice's tables, and then Bob's."""
        return 2 * self.task.instances * self.task.size

    @property
    def batches(self) -> int:
        return divide_up(self.task.instances, self.heads)

    @property
    def hops(self) -> int:
        """Of one chase."""
        return 2 * self.task.rounds

    @property
    def steps(self) -> int:
        return self.batches * self.hops

    @property
    def positions(self) -> int:
        return self.length + self.steps

    @property
    def step(self) -> Array:
        """For each position, the number of its step. It is negative in the prompt."""
        return np.arange(self.positions) - self.length

    @property
    def thinking(self) -> Array:
        return self.step >= 0

    @property
    def batch(self) -> Array:
        return self.step // self.hops

    @property
    def hop(self) -> Array:
        return self.step % self.hops


class _Ending:
    """The directions that say when a chase ends, and keep the parity of the end points.

    A flag shuts a unit when B times it is taken off. That must come last in the unit's sum, so make these last.
    """

    def __init__(self, stream: Stream, timetable: _Timetable, parity_of_token: Array | int = 0) -> None:
        self.heads = timetable.heads
        self.odd_ends = stream.slot("odd ends")
        self.parity = stream.slot("parity", token=parity_of_token)
        is_last_hop = timetable.hop == timetable.hops - 1
        self.no_copy = stream.slot("no copy", position=~timetable.thinking | is_last_hop)
        self.no_sum = stream.slot("no sum", position=~timetable.thinking | ~is_last_hop)

    @property
    def scratch(self) -> list[Linear]:
        """What must not outlast a step."""
        return [self.odd_ends, self.no_copy, self.no_sum]

    def update_parity(self, layer: Layer, numbers: Precision) -> None:
        """After a last hop, replace the parity by that of itself plus the odd end points."""
        shut = numbers.big * self.no_sum
        old = layer.relu(self.parity - shut)
        new = zigzag(layer, self.odd_ends + self.parity - shut, self.heads + 1)
        layer.add(self.parity, -old + new)


def scalar_pointers(task: Pointers, heads: int, precision: int | None) -> Thinker:
    """A pointer is one address and its square, so the width is 4H + 11. That takes O(log n) bits."""
    timetable = _Timetable(task, heads)
    numbers = _scalar_precision(timetable, precision)
    tokens = timetable.length * task.size  # one for each value of each entry
    check_size((tokens + timetable.positions + 20 * heads) * (4 * heads + 11), f"Use {option('code', 'binary')}.")
    check_work(timetable.steps, timetable.positions, 3 * heads, "Use fewer rounds.")

    # A token has the address of its entry, counted from 1, and that of the entry it points to in the other table.
    entry, value = np.divmod(np.arange(tokens), task.size)
    other_table = (entry // task.size * task.size + timetable.length // 2) % timetable.length
    stream = Stream(tokens, timetable.positions)
    address = stream.slot("address", token=entry + 1)
    address_squared = stream.slot("address squared", token=(entry + 1) ** 2)
    target = stream.slot("target", token=other_table + value + 1)
    target_squared = stream.slot("target squared", token=(other_table + value + 1) ** 2)
    odd = stream.slot("value is odd", token=value % 2 == 0)  # the task counts values from 1
    in_prompt = stream.slot("in prompt", token=1)
    starts = _first_addresses(timetable)
    pointers = stream.slots("pointer", heads, position=starts)
    pointers_squared = stream.slots("pointer squared", heads, position=starts**2)
    landed = stream.slots("landed", heads)
    landed_squared = stream.slots("landed squared", heads)
    thinking = stream.slot("thinking", position=timetable.thinking)
    ending = _Ending(stream, timetable)

    # 1. The score is that of a match, less M (pointer - address)^2. No entry has address 0, so an idle head gets 0.
    layer = stream.layer()
    sharpness = _sharpness(numbers.s)
    odd_ends = []
    for head in range(heads):
        terms = [
            ScoreTerm(pointers[head], 2 * sharpness * address),
            ScoreTerm(pointers_squared[head], -sharpness * in_prompt),
            ScoreTerm(thinking, numbers.match_score * in_prompt - sharpness * address_squared),
        ]
        found, found_squared, found_odd = layer.attend(terms, [target, target_squared, odd])
        layer.receive(landed[head], found)
        layer.receive(landed_squared[head], found_squared)
        odd_ends.append(found_odd)
    layer.receive(ending.odd_ends, total(odd_ends))

    # 2. Clear. 3. Copy. 4. Add up.
    of_token = [address, address_squared, target, target_squared, odd, in_prompt]
    layer.clear([*of_token, thinking, *ending.scratch], signed=False)
    layer.clear([*pointers, *pointers_squared, *landed, *landed_squared], signed=False)
    for pointer, place in zip(pointers + pointers_squared, landed + landed_squared, strict=True):
        layer.add(pointer, layer.relu(place - numbers.big * ending.no_copy))
    ending.update_parity(layer, numbers)

    prompt: Prompt = [*np.arange(tokens).reshape(timetable.length, task.size).tolist()]
    return numbers.thinker(stream, numbers.answer_scores(ending.parity), timetable.steps, prompt)


def _scalar_precision(timetable: _Timetable, asked: int | None) -> Precision:
    """The largest term of a score, 2 M address^2, must fit, and so must the zigzag."""
    binary = option("code", "binary")
    for s in range(LEAST_S, MAX_S + 1):
        if max(2 * _sharpness(s) * timetable.length**2, 2 * timetable.heads) < 2**s:
            return Precision.at_least(s, asked, f"{binary} needs less.")
    raise AbacistError(f"addresses of {timetable.length:,} tokens need more than s = {MAX_S}. Use {binary}.")


def _sharpness(s: int) -> int:
    """M, so that exp rounds to 0 for a score that is M below that of a match."""
    return math.ceil((2 * s + 1) * math.log(2) + 0.5)


def _first_addresses(timetable: _Timetable) -> Array:
    """For each position and head, the address at which a chase starts there, or 0 if none does."""
    chase = timetable.batch[:, None] * timetable.heads + np.arange(timetable.heads)
    is_first_hop = timetable.thinking & (timetable.hop == 0)
    starts = is_first_hop[:, None] & (chase < timetable.task.instances)
    return np.where(starts, chase * timetable.task.size + 1, 0)


def binary_pointers(task: Pointers, heads: int, precision: int | None, tokens: bool = False) -> Thinker:
    """A pointer is a signed binary code, so a few bits of precision do, at a width of O(H log m).

    With `tokens`, a thought is a token for one pointer and the parity so far, so there must be one head.
    """
    if tokens and heads != 1:
        raise AbacistError(f"a token holds one pointer, so token thought needs {option('heads', 1)}, not {heads}.")
    timetable = _Timetable(task, heads)
    bits = code_length(task.size)
    largest = max(2 * heads, bits + 2) if tokens else 2 * heads  # in the zigzag, or in the scores of tokens
    numbers = Precision.at_least(max(LEAST_S, largest.bit_length()), precision)
    _check_binary_size(timetable)

    # The first tokens are thoughts, numbered 2 * pointer + parity. The others are the values of table entries.
    thoughts = 2 * task.size if tokens else 0
    token = np.arange(thoughts + task.size)
    is_thought = token < thoughts
    stream = Stream(len(token), timetable.positions)
    address = _binary_address(stream, timetable)
    value = stream.slots("value", bits, token=signed_code(token - thoughts, bits, ~is_thought))
    odd = stream.slot("value is odd", token=~is_thought & (token % 2 == 0))  # the task counts values from 1
    side_and_batch = _binary_side_and_batch(stream, timetable)
    written_pointer = signed_code(token // 2, bits, is_thought)
    pointers = [stream.slots(f"pointer {head} bit", bits, token=written_pointer) for head in range(heads)]
    landed = [stream.slots(f"landed {head} bit", bits) for head in range(heads)]
    in_prompt = stream.slot("in prompt", position=~timetable.thinking)
    thinking = stream.slot("thinking", position=timetable.thinking)
    ending = _Ending(stream, timetable, parity_of_token=is_thought & (token % 2 == 1))

    # 1. A head wants the address made of this step's side and batch, its own number, and its pointer.
    layer = stream.layer()
    odd_ends = []
    for head, own_code in enumerate(signed_code(np.arange(heads), code_length(heads)).tolist()):
        wanted = [*side_and_batch, *(sign * thinking for sign in own_code), *pointers[head]]
        *found, found_odd = layer.attend(numbers.equality(wanted, address, thinking, in_prompt), [*value, odd])
        for slot, bit in zip(landed[head], found, strict=True):
            layer.receive(slot, bit)
        odd_ends.append(found_odd)
    layer.receive(ending.odd_ends, total(odd_ends))

    # 2. Clear. 3. Copy. 4. Add up.
    pointer_bits = [slot for code in pointers for slot in code]
    landed_bits = [slot for code in landed for slot in code]
    layer.clear([*address, *value, *side_and_batch, *pointer_bits, *landed_bits])
    layer.clear([odd, in_prompt, thinking, *ending.scratch], signed=False)
    _copy_or_restart(layer, numbers, landed_bits, pointer_bits, ending.no_copy)
    ending.update_parity(layer, numbers)

    prompt: Prompt = [token[thoughts:].tolist()] * timetable.length
    if not tokens:
        return numbers.thinker(stream, numbers.answer_scores(ending.parity), timetable.steps, prompt)
    names = [f"pointer {pointer + 1}, {parity}" for pointer in range(task.size) for parity in ("even", "odd")]
    return numbers.thinker(
        stream, _token_scores(pointer_bits, ending.parity, task.size), timetable.steps, prompt, names
    )


def _check_binary_size(timetable: _Timetable) -> None:
    """Estimates, so that a model that is far too large is refused before any table is made."""
    heads = timetable.heads
    size = timetable.task.size
    address_bits = 1 + code_length(timetable.batches) + code_length(heads) + code_length(size)
    width = 2 * heads * code_length(size) + 2 * address_bits + 8
    parameters = (timetable.positions + 5 * size + 12 * width) * width + timetable.length * size
    check_size(parameters, f"Use fewer {option('heads')}, or smaller tables.")
    check_work(timetable.steps, timetable.positions, heads * (2 * address_bits + 1), "Use fewer or smaller tables.")


def _binary_address(stream: Stream, timetable: _Timetable) -> list[Linear]:
    """In the prompt: whose table an entry is in, the batch and head of its chase, and its place in the table."""
    task = timetable.task
    place = np.arange(timetable.positions) % timetable.length
    side, chase, entry = np.unravel_index(place, (2, task.instances, task.size))

    def part(name: str, number: Array, choices: int) -> list[Linear]:
        bits = code_length(choices)
        return stream.slots(name, bits, position=signed_code(number, bits, ~timetable.thinking))

    return [
        *part("side", side, 2),
        *part("batch", chase // timetable.heads, timetable.batches),
        *part("head", chase % timetable.heads, timetable.heads),
        *part("entry", entry, task.size),
    ]


def _binary_side_and_batch(stream: Stream, timetable: _Timetable) -> list[Linear]:
    """At each step: the start of the address that every head wants. Even hops read Alice's tables."""
    bits = code_length(timetable.batches)
    side = stream.slots("side now", 1, position=signed_code(timetable.hop % 2, 1, timetable.thinking))
    batch = stream.slots("batch now", bits, position=signed_code(timetable.batch, bits, timetable.thinking))
    return side + batch


def _copy_or_restart(
    layer: Layer, numbers: Precision, landed_bits: list[Linear], pointer_bits: list[Linear], no_copy: Linear
) -> None:
    """In the prompt and after a last hop, a pointer goes back to the first entry, whose bits are all -1."""
    restart = layer.relu(no_copy)
    shut = numbers.big * no_copy
    for pointer, landed in zip(pointer_bits, landed_bits, strict=True):
        layer.add(pointer, layer.relu(landed - shut) - layer.relu(-landed - shut) - restart)


def _token_scores(pointer_bits: list[Linear], parity: Linear, size: int) -> list[Linear]:
    """A token's score is -2 for each bit of its pointer, or its parity, that differs from the state's."""
    scores = []
    for code in signed_code(np.arange(size), len(pointer_bits)).tolist():
        of_pointer = total(sign * bit for sign, bit in zip(code, pointer_bits, strict=True)) - len(pointer_bits)
        scores.append(of_pointer - 2 * parity)  # even
        scores.append(of_pointer + 2 * parity - 2)  # odd
    return scores
