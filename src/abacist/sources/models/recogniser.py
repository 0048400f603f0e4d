"""A model that says true or false at each position."""

import numpy as np

from abacist.errors import option
from abacist.logic import Program, parse
from abacist.model.model import Model
from abacist.sources.abilities import IsProgram
from abacist.sources.domain import Domain
from abacist.sources.models.codecs import PositionCodec
from abacist.sources.models.model_source import ModelSource
from abacist.sources.program_source import ProgramSource
from abacist.words import Array, Word, Words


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
        self.causal = model.network.is_causal
        self._guide = guide

    def values(self, words: Words) -> Array:
        return self.engine.flat_outputs(words)[:, 0] > 0

    def final_values(self, words: Words) -> Array:
        return self.values(words)[words.ends]

    def prompt(self, word: Word) -> Array:
        return self.encode([word]).ids

    def named_values(self, words: Words) -> dict[str, Array]:
        """Each direction of the residual stream after the last block, and the output."""
        runs = [self.engine.inspect(ids) for ids in np.split(words.ids, words.starts[1:-1])]
        stream = np.concatenate([run.activations[-1] for run in runs])
        names = self.model.directions or [f"direction {index}" for index in range(self.model.width)]
        named = dict(zip(names, stream.T, strict=True))
        named["<output>"] = np.concatenate([run.outputs[:, 0] for run in runs])
        return named

    def exact_program(self, max_size: int | None = None) -> Program:
        from abacist.decompiler.symbolic import MAX_SIZE, decompile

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
