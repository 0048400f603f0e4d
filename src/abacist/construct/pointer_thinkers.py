"""XOR pointer chasing in one layer (Theorem 3.1, repaired). Each head follows one chase, a hop for each step."""

import math
from dataclasses import dataclass

import numpy as np

from abacist.construct.builder import Layer, Linear, Stream, check_size, total
from abacist.construct.finite import Precision, Thinker, check_work, digits, signed, zigzag
from abacist.errors import AbacistError
from abacist.model.model import MAX_S
from abacist.tasks import Pointers
from abacist.words import Array

MAX_HEADS = 256


@dataclass(frozen=True)
class _Clock:
    """What each position is for. Head h has chase number batch * heads + h."""

    task: Pointers
    heads: int

    def __post_init__(self) -> None:
        if not 1 <= self.heads <= MAX_HEADS:
            raise AbacistError(f"--heads must be between 1 and {MAX_HEADS}.")

    @property
    def length(self) -> int:
        return 2 * self.task.instances * self.task.size

    @property
    def batches(self) -> int:
        return -(-self.task.instances // self.heads)

    @property
    def steps(self) -> int:
        return 2 * self.task.rounds * self.batches

    def times(self) -> tuple[Array, Array, Array]:
        """For each position: whether it is a thought, its batch and its hop."""
        step = np.arange(self.length + self.steps) - self.length
        batch, hop = np.divmod(step, 2 * self.task.rounds)
        return step >= 0, batch, hop

    def gates(self, stream: Stream) -> tuple[Linear, Linear]:
        """Flags that shut a unit when B times them is taken off. They must come last in each sum."""
        thinking, _, hop = self.times()
        last = hop == 2 * self.task.rounds - 1
        return stream.slot("no copy", position=~thinking | last), stream.slot("no sum", position=~thinking | ~last)


def scalar_pointers(task: Pointers, heads: int, precision: int | None) -> Thinker:
    """A pointer is one address and its square, so the width is 4H + 11. That takes O(log n) bits."""
    clock, size = _Clock(task, heads), task.size
    fitting = [s for s in range(2, MAX_S + 1) if max(2 * _sharpness(s) * clock.length**2, 2 * heads) < 2**s]
    if not fitting:
        raise AbacistError(f"addresses of {clock.length:,} tokens need more than s = {MAX_S}. Use --code binary.")
    numbers = Precision.at_least(fitting[0], precision, " --code binary needs less.")
    check_size((clock.length * (size + 1) + clock.steps + 20 * heads) * (4 * heads + 11), "Use --code binary.")
    check_work(clock.steps, clock.length + clock.steps, 3 * heads, "Use fewer rounds.")

    # A token is a table entry: its own address, and that of the entry which it points to in the other table.
    entry, value = np.divmod(np.arange(clock.length * size), size)
    following = (entry // size * size + clock.length // 2) % clock.length + value + 1
    stream, (thinking, batch, hop) = Stream(len(entry), clock.length + clock.steps), clock.times()
    address, square = stream.slot("address", entry + 1), stream.slot("address squared", (entry + 1) ** 2)
    target, target_square = stream.slot("target", following), stream.slot("target squared", following**2)
    odd, in_prompt = stream.slot("value is odd", 1 - value % 2), stream.slot("in prompt", 1)
    chase = batch[:, None] * heads + np.arange(heads)
    starts = ((thinking & (hop == 0))[:, None] & (chase < task.instances)) * (chase * size + 1)
    pointers, squares = stream.slots("pointer", heads, 0, starts), stream.slots("pointer squared", heads, 0, starts**2)
    landed, landed_squares = stream.slots("landed", heads), stream.slots("landed squared", heads)
    asks, odd_ends, parity = stream.slot("thinking", 0, thinking), stream.slot("odd ends"), stream.slot("parity")
    no_copy, no_sum = clock.gates(stream)

    # The score is lift - M (pointer - address)^2. No entry has address 0, so an idle head fetches nothing.
    layer, sharp, odds = stream.layer(), _sharpness(numbers.s), []
    keys = 2 * sharp * address, -sharp * in_prompt, numbers.lift * in_prompt - sharp * square
    for head in range(heads):
        terms = list(zip((pointers[head], squares[head], asks), keys, strict=True))
        found, found_square, found_odd = layer.attend(terms, [target, target_square, odd])
        layer.receive(landed[head], found)
        layer.receive(landed_squares[head], found_square)
        odds.append(found_odd)
    layer.receive(odd_ends, total(odds))

    layer.clear([address, square, target, target_square, odd, in_prompt, asks, odd_ends, no_copy, no_sum], signed=False)
    layer.clear([*pointers, *squares, *landed, *landed_squares], signed=False)
    for slot, source in zip(pointers + squares, landed + landed_squares, strict=True):
        layer.add(slot, layer.relu(source - numbers.big * no_copy))
    _add_to_parity(layer, parity, odd_ends, numbers.big * no_sum, heads)
    prompt: list[int | list[int]] = [*np.arange(len(entry)).reshape(clock.length, size).tolist()]
    return numbers.finish(stream, numbers.truth(parity), clock.steps, prompt)


def binary_pointers(task: Pointers, heads: int, precision: int | None, tokens: bool = False) -> Thinker:
    """A pointer is a signed binary code, so a few bits of precision do, at a width of O(H log m).

    With `tokens`, a thought is a token for one pointer and the parity so far, so there is one head.
    """
    clock, size, bits = _Clock(task, heads), task.size, digits(task.size)
    largest = max(2 * heads, bits + 2 if tokens else 0)
    numbers = Precision.at_least(max(2, largest.bit_length()), precision)
    lengths = 1, digits(clock.batches), digits(heads), bits
    width = 2 * heads * bits + 2 * sum(lengths) + 8
    check_size(
        (clock.length + clock.steps + 5 * size + 12 * width) * width + clock.length * size,
        "Use fewer --heads, or smaller tables.",
    )
    check_work(clock.steps, clock.length + clock.steps, heads * (2 * sum(lengths) + 1), "Use fewer or smaller tables.")

    # Tokens below `written` are thoughts: 2 * pointer + parity. The others are the values of table entries.
    written, (thinking, batch, hop) = 2 * size * tokens, clock.times()
    token, stream = np.arange(written + size), Stream(written + size, clock.length + clock.steps)
    side, chase, entry = np.unravel_index(np.arange(len(hop)) % clock.length, (2, task.instances, size))
    parts = {"side": side, "batch": chase // heads, "head": chase % heads, "entry": entry}
    address = [
        slot
        for (name, number), length in zip(parts.items(), lengths, strict=True)
        for slot in stream.slots(name, length, position=signed(number, length, ~thinking))
    ]
    value = stream.slots("value", bits, signed(token - written, bits, token >= written))
    odd = stream.slot("value is odd", (token >= written) & (token % 2 == 0))
    now = stream.slots("side now", 1, position=signed(hop, 1, thinking))
    now += stream.slots("batch now", lengths[1], position=signed(batch, lengths[1], thinking))
    pointers = [stream.slots(f"pointer {h} bit", bits, signed(token // 2, bits, token < written)) for h in range(heads)]
    landed = [stream.slots(f"landed {head} bit", bits) for head in range(heads)]
    in_prompt, asks = stream.slot("in prompt", position=~thinking), stream.slot("thinking", position=thinking)
    odd_ends, parity = stream.slot("odd ends"), stream.slot("parity", (token < written) & (token % 2 == 1))
    no_copy, no_sum = clock.gates(stream)

    layer, odds = stream.layer(), []
    for head, own in enumerate(signed(np.arange(heads), lengths[2]).tolist()):
        wanted = [*now, *(sign * asks for sign in own), *pointers[head]]
        *found, found_odd = layer.attend(numbers.equality(wanted, address, asks, in_prompt), [*value, odd])
        for slot, result in zip(landed[head], found, strict=True):
            layer.receive(slot, result)
        odds.append(found_odd)
    layer.receive(odd_ends, total(odds))

    # Between hops a pointer is copied. In the prompt and after a last hop, it goes back to the first entry, all -1.
    held, arrived = ([slot for code in codes for slot in code] for codes in (pointers, landed))
    layer.clear([*address, *value, *now, *held, *arrived])
    layer.clear([odd, in_prompt, asks, odd_ends, no_copy, no_sum], signed=False)
    restart, shut = layer.relu(no_copy), numbers.big * no_copy
    for slot, source in zip(held, arrived, strict=True):
        layer.add(slot, layer.relu(source - shut) - layer.relu(-source - shut) - restart)
    _add_to_parity(layer, parity, odd_ends, numbers.big * no_sum, heads)

    prompt: list[int | list[int]] = [token[written:].tolist()] * clock.length
    if not tokens:
        return numbers.finish(stream, numbers.truth(parity), clock.steps, prompt)
    # A token's score is -2 for each bit of its pointer, or its parity, that differs from the state's.
    readouts = [
        total(sign * slot for sign, slot in zip(code, held, strict=True))
        - bits
        + (2 * parity - 2 if is_odd else -2 * parity)
        for code in signed(np.arange(size), bits).tolist()
        for is_odd in (False, True)
    ]
    names = [f"pointer {pointer + 1}, {word}" for pointer in range(size) for word in ("even", "odd")]
    return numbers.finish(stream, readouts, clock.steps, prompt, names)


def _add_to_parity(layer: Layer, parity: Linear, odd_ends: Linear, shut: Linear, heads: int) -> None:
    layer.add(parity, -layer.relu(parity - shut) + zigzag(layer, odd_ends + parity - shut, heads + 1))


def _sharpness(s: int) -> int:
    """M, so that exp(lift - M) rounds to 0."""
    return math.ceil((2 * s + 1) * math.log(2) + 0.5)
