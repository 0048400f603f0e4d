"""What searching, thinking and probing need from a transformer, whoever implements it."""

from typing import Protocol, Self, TypeVar

from abacist.words import Array

V = TypeVar("V")


class SequenceReader(Protocol[V]):
    """A transformer part of the way through a batch of sequences, with a cache of what it has read.

    A value of type V holds a vector for each word and position, in whatever layout and on whatever device suits the
    reader. Pass it back to the reader, or look at it with `numbers`.
    """

    @property
    def position(self) -> int:
        """How many positions have been read."""

    def embed(self, tokens: Array) -> V:
        """The input vectors for token ids of shape (words, positions)."""

    def read(self, tokens: Array, skip: int = 0, lengths: Array | None = None) -> V:
        """Embed the tokens and feed them."""

    def feed(self, inputs: V, skip: int = 0, lengths: Array | None = None) -> V:
        """Go on by these input vectors, which may be overwritten, and give the final state at each.

        The first `skip` positions are remembered, but get no state. If the words are padded on the right, `lengths`
        says how many of these positions each really has, and the states past that mean nothing. Nothing more can be
        fed after padding, or to a bidirectional model.
        """

    def logits(self, states: V) -> V:
        """The score of each output, from final states."""

    def numbers(self, x: V) -> Array:
        """Inputs, states or logits as an array of shape (words, positions, features)."""

    def rank(self, logits: V) -> Array:
        """An array like `numbers(logits)` whose first maximum is the output that the model chooses."""

    def branch(self) -> Self:
        """An independent reader at the same place."""

    def select(self, rows: Array) -> Self:
        """An independent reader on these rows of the batch, in this order. A row may be chosen more than once."""
