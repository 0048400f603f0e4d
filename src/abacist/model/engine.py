"""Runs any model on token ids, from its weights alone."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from abacist.errors import AbacistError
from abacist.model.backends.arrays import ArrayBackend
from abacist.model.backends.floating import FloatBackend
from abacist.model.backends.rounded import RoundedBackend
from abacist.model.features import check_features
from abacist.model.forward import Reader
from abacist.model.inspection import Inspection as Inspection
from abacist.model.longrun.support import Unsuited, supports
from abacist.model.model import Arithmetic, Iterated, Model, Rounded
from abacist.words import Array, Words

MAX_INSPECTED = 1 << 28
"""The most numbers that `inspect` returns."""

LONG = 4_000
"""From this many positions on, the compiled decoder repays loading, for a model that it can run."""

_PIECE_POSITIONS = 1 << 14
_PIECE_VALUES = 1 << 23
"""A causal model reads a piece at a time, of at most this many positions, and numbers in its widest layer."""


def backend_for(arithmetic: Arithmetic) -> ArrayBackend:
    if isinstance(arithmetic, Iterated):
        from abacist.model.backends.iterated import IteratedBackend

        return IteratedBackend(arithmetic)
    return RoundedBackend(arithmetic) if isinstance(arithmetic, Rounded) else FloatBackend(arithmetic)


def _by_length(lengths: Array) -> Iterator[Array]:
    """The indices of the sequences of each length."""
    return (np.flatnonzero(lengths == length) for length in np.unique(lengths))


class Engine:
    """A model with the backend for its arithmetic."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.ops = backend_for(model.arithmetic)
        check_features(model.network, self.ops.features, self.ops.name)
        hidden_widths = [affine.bias.size for block in model.network.blocks for affine in block.feedforward]
        self._piece = max(64, min(_PIECE_POSITIONS, _PIECE_VALUES // max([model.width, *hidden_widths])))

    def reader(self) -> Reader[Array, Array]:
        """A reader at the start of a batch."""
        return Reader(self.ops, self.model.network)

    def outputs(self, tokens: Array, lengths: Array | None = None) -> Array:
        """From tokens of shape (words, positions) to outputs of shape (words, positions, outputs).

        If the words are padded on the right, `lengths` gives the length of each. Outputs past it mean nothing.
        """
        network = self.model.network
        words, length = tokens.shape
        if length >= LONG and (decoded := self._decoded(tokens)) is not None:
            return self.finite(decoded)
        reader = self.reader()
        outputs = np.empty((network.readout.bias.size, words, length), self.ops.dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            if network.is_causal:  # then padding on the right changes nothing before it
                step = max(1, self._piece // max(1, words))
                for start in range(0, length, step):
                    piece = slice(start, start + step)
                    outputs[..., piece] = reader.logits(reader.read(tokens[:, piece]))
            elif tokens.size:
                outputs[:] = reader.logits(reader.read(tokens, lengths=lengths))
        return self.ops.numbers(self.finite(outputs))

    def flat_outputs(self, words: Words) -> Array:
        """Outputs aligned with `words.ids`, for words of any mix of lengths."""
        real = np.promote_types(self.ops.dtype, np.float32)
        outputs = np.empty((len(words.ids), self.model.network.readout.bias.size), real)
        for starts, lengths in self._groups(words):
            if len(starts) > 1:
                places = starts[:, None] + np.arange(lengths[-1])
                inside = places < (starts + lengths)[:, None]
                # An overflow or a zero denominator may lie in the padding. Reading each word alone will tell.
                with suppress(AbacistError):
                    padded = words.ids[np.where(inside, places, 0)]
                    outputs[places[inside]] = self.outputs(padded, lengths)[inside]
                    continue
            for start, length in zip(starts, lengths, strict=True):
                word = slice(start, start + length)
                outputs[word] = self.outputs(words.ids[None, word])[0]
        return outputs

    def inspect(self, tokens: Array, attention: bool = False) -> Inspection:
        """The activations on one sequence of tokens, and the attention if it is asked for."""
        return self.inspect_batch(tokens[None], attention)[0]

    def inspect_batch(self, tokens: Array, attention: bool = False) -> list[Inspection]:
        """An inspection for each row of `tokens`, from one pass."""
        ops = self.ops
        network = self.model.network
        self._check_inspected_size([tokens.shape[1]] * len(tokens), attention)
        streams: list[Array] = []

        def record(layer: int, stream: Array) -> Array:
            streams.append(stream.copy())
            return stream

        reader = Reader(ops, network, hook=record)
        outputs = ops.numbers(reader.logits(reader.read(tokens)))
        activations = np.stack([ops.numbers(stream) for stream in streams], axis=1)
        patterns = []
        if attention:
            for block, stream in zip(network.layers, streams[:-1], strict=True):
                patterns.append(ops.pattern(block.attention, ops.normalise(block.norm, stream)))
        return [
            Inspection(
                outputs[word], activations[word], tuple(layer[word] for layer in patterns), self.model.directions
            )
            for word in range(len(tokens))
        ]

    def inspect_each(self, sequences: Sequence[Array], attention: bool = False) -> list[Inspection]:
        """An inspection for each sequence of tokens, from one pass for each length."""
        lengths = [len(tokens) for tokens in sequences]
        self._check_inspected_size(lengths, attention)
        inspections: dict[int, Inspection] = {}
        for group in _by_length(np.array(lengths)):
            batch = np.stack([sequences[index] for index in group])
            inspections.update(zip(group.tolist(), self.inspect_batch(batch, attention), strict=True))
        return [inspections[index] for index in range(len(sequences))]

    def flat_activations(self, words: Words) -> Array:
        """The residual streams, of shape (layers + 1, len(words.ids), width)."""
        if not len(words):
            return np.empty((self.model.layers + 1, 0, self.model.width))
        inspections = self.inspect_each(np.split(words.ids, words.starts[1:-1]))
        return np.concatenate([inspection.activations for inspection in inspections], axis=1)

    def edited_outputs(self, words: Words, layer: int, change: Array) -> Array:
        """The outputs at the end of each word, if `change` is added to the stream after `layer`.

        It has a row for each of `words.ids`. The rounded arithmetic takes the nearest number that it has.
        """
        if not 0 <= layer <= self.model.layers or change.shape != (len(words.ids), self.model.width):
            raise AbacistError(
                f"an edit needs a layer from 0 to {self.model.layers}, and {self.model.width:,} numbers for each token."
            )
        outputs = np.empty((len(words), self.model.network.readout.bias.size))
        for starts, lengths in self._groups(words):
            # Padding repeats a word's last token. Nothing attends to it, and its outputs are not read.
            places = starts[:, None] + np.minimum(np.arange(lengths[-1]), lengths[:, None] - 1)
            reader = Reader(self.ops, self.model.network, hook=partial(self._add_at, layer, change[places]))
            with np.errstate(over="ignore", invalid="ignore"):
                logits = reader.numbers(reader.logits(reader.read(words.ids[places], lengths=lengths)))
            outputs[words.starts.searchsorted(starts)] = logits[np.arange(len(starts)), lengths - 1]
        return self.finite(outputs)

    def _add_at(self, edited_layer: int, change: Array, layer: int, stream: Array) -> Array:
        """A reader's hook. `change` has the shape (words, positions, width)."""
        if layer != edited_layer:
            return stream
        edited = self.ops.numbers(stream) + change
        if isinstance(self.model.arithmetic, Rounded):  # it floors, which would turn a change of 0.999 into none
            edited += 0.5 ** (self.model.arithmetic.fraction_bits + 1)
        return self.ops.from_real(np.ascontiguousarray(edited.transpose(2, 0, 1)))

    def finite(self, outputs: Array) -> Array:
        """The outputs, unless the model has overflowed."""
        if not np.isfinite(outputs).all():
            raise AbacistError(f"the model overflows {self.model.arithmetic} on this input, so it has no answer.")
        return outputs

    def _check_inspected_size(self, lengths: list[int], attention: bool) -> None:
        size = sum(lengths) * (self.model.layers + 1) * self.model.width
        if attention:
            heads = sum(len(block.attention.heads) for block in self.model.network.layers)
            size += heads * sum(length**2 for length in lengths)
        if size > MAX_INSPECTED:
            fix = "a shorter word" if len(lengths) == 1 else "fewer or shorter words"
            raise AbacistError(f"that is {size:,} numbers, and the limit is {MAX_INSPECTED:,}. Use {fix}.")

    def _decoded(self, tokens: Array) -> Array | None:
        """The outputs from the compiled decoder, if it can run this model on these tokens."""
        if supports(self.model):
            from abacist.model.longrun import decoder  # it loads numba

            with suppress(Unsuited):
                return np.stack([decoder.Decoder(self.model.network).read(row) for row in tokens])
        return None

    def _groups(self, words: Words) -> Iterator[tuple[Array, Array]]:
        """The starts and the lengths of words in groups of about one piece, with lengths within a factor of two."""
        lengths = np.diff(words.starts)
        order = np.argsort(lengths, kind="stable")
        starts = words.starts[order]
        lengths = lengths[order]
        stop = len(order)
        while stop:
            longest = lengths[stop - 1]
            most_words = max(1, self._piece // longest)
            first = max(stop - most_words, lengths.searchsorted(longest // 2))
            yield starts[first:stop], lengths[first:stop]
            stop = first
