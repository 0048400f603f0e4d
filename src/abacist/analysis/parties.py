"""The three parties of the laconic protocol (Definition 3.2), for a one-layer model that thinks in tokens.

Alice has the first half of the word and Bob the rest. Charlie has the tokens written so far. He runs the model's block
on each new token, as a backend whose attention asks the other two.
"""

from collections.abc import Sequence

import numpy as np

from abacist.analysis.shared_attention import Share, attend_together
from abacist.errors import AbacistError
from abacist.model.engine import Engine
from abacist.model.forward import Reader, run_block
from abacist.model.network import Affine, Attention, HeadRows, Norm
from abacist.sources.abilities import Thinks
from abacist.words import Array


class Party:
    """Holds the keys and values of some positions, and works out the query of each token that Charlie announces."""

    def __init__(self, engine: Engine, tokens: Sequence[int], start: int) -> None:
        self._engine = engine
        self._block = engine.model.network.layers[0]
        self._keys, self._values = self._keys_and_values(tokens, start)
        self._query = np.empty(0)
        self.sent = 0
        """How many bits it has sent."""

    @property
    def holds_nothing(self) -> bool:
        return not self._keys.size

    def hear(self, token: int, position: int) -> None:
        attention = self._block.attention
        queries = self._engine.ops.project(attention, attention.query, self._read([token], position), position)
        self._query = queries[:, 0, 0]

    def keep(self, token: int, position: int) -> None:
        """Take this position as one of its own."""
        key, value = self._keys_and_values([token], position)
        self._keys = np.hstack((self._keys, key))
        self._values = np.hstack((self._values, value))

    def share(self, head: HeadRows) -> Share:
        return Share(self._query[head.keys], self._keys[head.keys], self._values[head.values])

    def _keys_and_values(self, tokens: Sequence[int], start: int) -> tuple[Array, Array]:
        ops = self._engine.ops
        attention = self._block.attention
        x = self._read(tokens, start)
        return ops.project(attention, attention.key, x, start)[:, 0], ops.linear(attention.value, x)[:, 0]

    def _read(self, tokens: Sequence[int], start: int) -> Array:
        return self._engine.ops.normalise(self._block.norm, _inputs(self._engine, tokens, start))


class Charlie:
    """Holds the last token of the prompt and all that is written after it. He is a `BlockBackend`."""

    def __init__(self, thinker: Thinks, prompt: Sequence[int]) -> None:
        codec = thinker.codec
        self._engine = thinker.engine
        self._ops = thinker.engine.ops
        self._position = len(prompt) - 1
        self._symbol_bits = bits_for(len(codec.symbols))
        self.token_bits = bits_for(thinker.model.network.readout.bias.size)
        self.sent = 0
        """How many bits he has sent."""

        middle = min(self._position, int(codec.places[codec.length // 2]))
        self.alice = Party(self._engine, prompt[:middle], 0)
        self.bob = Party(self._engine, prompt[middle:-1], middle)
        self._own = Party(self._engine, [], 0)
        if codec.places[-1] == self._position:  # the prompt ends in a symbol of the word, which Bob hands over
            self.bob.sent += self._symbol_bits

    def rank_next(self, token: int) -> Array:
        """One round: announce a token, read it, and rank each token that could follow."""
        ops = self._ops
        network = self._engine.model.network
        is_first_round = self._own.holds_nothing
        self._broadcast(self._symbol_bits if is_first_round else self.token_bits)
        self._own.keep(token, self._position)
        for party in (self.alice, self.bob, self._own):
            party.hear(token, self._position)
        try:
            stream = run_block(self, network.layers[0], _inputs(self._engine, [token], self._position), None)
        except AbacistError as error:
            raise AbacistError(f"position {self._position}: {error}") from None
        self._position += 1
        ranks: Array = ops.rank(ops.linear(network.readout, ops.normalise(network.norm, stream)))[0, 0]
        return ranks

    def attend(self, attention: Attention[Array], x: Array, cache: None, skip: int = 0) -> Array:
        results = []
        for head in attention.spans():
            exchange = attend_together(self._ops, [party.share(head) for party in (self.alice, self.bob, self._own)])
            from_alice, from_bob, _ = exchange.bits
            self.alice.sent += from_alice
            self.bob.sent += from_bob
            self._broadcast(exchange.broadcast_bits)
            results.append(exchange.result)
        return np.concatenate(results).astype(self._ops.dtype)[:, None, None]

    def _broadcast(self, bits: int) -> None:
        """Count a message to both Alice and Bob."""
        self.sent += 2 * bits

    # The rest of the block needs nobody else.

    def linear(self, affine: Affine[Array], x: Array) -> Array:
        return self._ops.linear(affine, x)

    def add(self, stream: Array, affine: Affine[Array], x: Array) -> Array:
        return self._ops.add(stream, affine, x)

    def activate(self, x: Array) -> Array:
        return self._ops.activate(x)

    def normalise(self, norm: Norm, x: Array) -> Array:
        return self._ops.normalise(norm, x)

    def span(self, x: Array, positions: slice) -> Array:
        return self._ops.span(x, positions)


def bits_for(choices: int) -> int:
    """How many bits it takes to name one of so many things."""
    return (choices - 1).bit_length()


def _inputs(engine: Engine, tokens: Sequence[int], start: int) -> Array:
    """The residual stream before the block, for tokens from position `start` on."""
    reader = Reader(engine.ops, engine.model.network, position=start)
    return reader.place(reader.embed(np.array([tokens], np.intp)))
