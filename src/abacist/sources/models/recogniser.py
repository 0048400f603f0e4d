"""A model that answers at each position."""

import numpy as np

from abacist.errors import AbacistError, option
from abacist.logic import Program, parse
from abacist.model.forward import Reader
from abacist.model.model import Model
from abacist.model.reader import SequenceReader
from abacist.results import Kind
from abacist.sources.abilities import IsProgram, Prefixes
from abacist.sources.domain import Domain
from abacist.sources.models.codecs import PositionCodec
from abacist.sources.models.model_source import ModelSource
from abacist.sources.program_source import ProgramSource
from abacist.sources.scores import CachedPrefixes, Scores
from abacist.words import BOS, Array, Word, Words


def position_codec(domain: Domain, program: Program | None) -> PositionCodec:
    """For a model of the words of `domain`, which `program` describes if it is given."""
    promises = tuple(str(promise.program) for promise in domain.promises if isinstance(promise, IsProgram))
    text = None if program is None else str(program)
    return PositionCodec(list(domain.alphabet.symbols), domain.alphabet.open, promises, text)


class Recogniser(ModelSource):
    """The model of a program or a regex, or one trained on a language.

    >>> abacist.compile("majority").prefixes("abb").tolist()
    [True, False, False]
    """

    def __init__(self, model: Model, codec: PositionCodec, name: str, guide: Program | None = None) -> None:
        """`guide` saves parsing the program that the codec records."""
        super().__init__(model, name)
        self.codec = codec
        promises = tuple(ProgramSource(parse(text, "its promise")) for text in codec.promises)
        self.domain = Domain(codec.alphabet, max_length=model.max_length, promises=promises)
        self.kind = Kind.NEXT_SYMBOLS if codec.answer == "next" else Kind.TRUTH
        self.causal = model.network.is_causal
        self._guide = guide

    def values(self, words: Words) -> Array:
        return self.codec.results(self.engine.flat_outputs(words))

    def scores(self, words: Words) -> Scores:
        outputs = self.engine.flat_outputs(words)
        return self.codec.scores(outputs if self.causal else outputs[words.ends])

    def empty_prefix(self) -> Prefixes | None:
        if not self.causal:
            return None
        reader = Reader(self.engine.ops, self.model.network)
        state = reader.read(np.array([[BOS]]))
        return CachedPrefixes(reader, state, np.arange(len(self.domain.alphabet.tokens)), self._answer)

    def _answer(self, reader: SequenceReader[Array], state: Array) -> Scores:
        return self.codec.scores(self.engine.finite(reader.numbers(reader.logits(state))[:, 0]))

    def final_values(self, words: Words) -> Array:
        return self.values(words)[words.ends]

    def prompt(self, word: Word) -> Array:
        return self.encode([word]).ids

    def named_values(self, words: Words) -> dict[str, Array]:
        """Each direction of the residual stream after the last block, and the output."""
        runs = self.engine.inspect_each(np.split(words.ids, words.starts[1:-1]))
        stream = np.concatenate([run.activations[-1] for run in runs])
        names = self.model.directions or [f"direction {index}" for index in range(self.model.width)]
        named = dict(zip(names, stream.T, strict=True))
        outputs = np.concatenate([run.outputs for run in runs])
        labels = ["output"] if self.kind is Kind.TRUTH else [f"next {s}" for s in (*self.codec.symbols, "end")]
        named.update({f"<{label}>": column for label, column in zip(labels, outputs.T, strict=True)})
        return named

    def activations(self, words: Words) -> Array:
        return self.engine.flat_activations(words)

    def edited_results(self, words: Words, layer: int, change: Array) -> Array:
        return self.codec.scores(self.engine.edited_outputs(words, layer, change)).results

    def attention(self, word: Array) -> list[Array]:
        return list(self.engine.inspect(Words.join([word]).ids, attention=True).attention)

    def exact_program(self, max_size: int | None = None) -> Program:
        from abacist.decompiler.symbolic import MAX_SIZE, decompile

        if self.kind is not Kind.TRUTH:
            raise AbacistError(f"{self.name} gives {self.kind.value}, and a program gives true or false.")
        return decompile(self.model, self.domain.alphabet, self.name, max_size or MAX_SIZE)

    def guide(self) -> Program | None:
        if self._guide is None and self.codec.program is not None:
            self._guide = parse(self.codec.program, f"the program recorded in {self.name}")
        return self._guide

    def wrong_length(self, length: int) -> str:
        limit = self.model.max_length
        if self.model.trained:
            return f"the word has {length:,} symbols, and this model has positions for {limit:,}."
        return (
            f"the word has {length:,} symbols, and this model is guaranteed up to {limit:,}. "
            f"Compile with {option('arithmetic', 'rounded')} for a model that is exact at every length."
        )
