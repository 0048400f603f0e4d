"""A model as a source: its weights, paired with the saved way to turn words into tokens and outputs into results."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from abacist.errors import AbacistError
from abacist.logic import Program, parse
from abacist.model.engine import Engine, Inspection
from abacist.model.model import Model
from abacist.model.network import named_tensors
from abacist.sources.base import Domain, Source
from abacist.sources.program_source import ProgramSource
from abacist.words import Alphabet, Array, Word, Words


class Transformer(Source):
    """Any model. Its results come from the engine, and so from the weights."""

    def __init__(self, model: Model, name: str) -> None:
        self.model, self.name = model, name

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.model)

    def save(self, folder: str | PathLike[str]) -> None:
        from abacist.model.folder import save

        save(self.model, Path(folder))

    def info(self) -> dict[str, Any]:
        model = self.model
        return {
            "name": self.name,
            "kind": "model",
            "layers": model.layers,
            "width": model.width,
            "parameters": model.parameters,
            "arithmetic": str(model.arithmetic),
            "max_length": model.max_length,
            "alphabet": list(self.domain.alphabet.symbols),
            "domain": str(self.domain),
            "directions": list(model.directions),
        }

    @cached_property
    def cost(self) -> int:
        tensors = named_tensors(self.model.network).values()
        return self.model.width + sum(2 + int(np.count_nonzero(tensor)) for tensor in tensors)


class Recogniser(Transformer):
    """Reads BOS and then a token for each symbol. Accepts where its one output is above 0."""

    def __init__(self, model: Model, name: str) -> None:
        super().__init__(model, name)
        match dict(model.interface):
            case {"symbols": [*symbols], "open": bool(is_open), "promises": [*promises], "program": str() | None}:
                alphabet = Alphabet(tuple(symbols), is_open)
            case _:
                raise AbacistError("its interface needs symbols, open, promises and program.")
        if len(alphabet.tokens) != len(model.network.embedding) or model.network.readout.bias.size != 1:
            raise AbacistError("it needs an embedding for each token of its alphabet, and one output.")
        promised = tuple(ProgramSource(parse(str(text), "its promise")) for text in promises)
        self.domain = Domain(alphabet, max_length=model.max_length, promises=promised)

    @staticmethod
    def interface(domain: Domain, program: Program | None) -> dict[str, Any]:
        return {
            "kind": "recogniser",
            "symbols": list(domain.alphabet.symbols),
            "open": domain.alphabet.open,
            "promises": [str(promise.program) for promise in domain.promises],
            "program": None if program is None else str(program),
        }

    def values(self, words: Words) -> Array:
        return self.engine.flat_outputs(words)[:, 0] > 0

    def inspect(self, word: Word, attention: bool = False) -> Inspection:
        """Activations, and attention if asked for. Position 0 is BOS."""
        return self.engine.inspect(self.encode([word]).ids, attention)

    def named_values(self, words: Words) -> dict[str, Array]:
        runs = [self.engine.inspect(ids) for ids in np.split(words.ids, words.starts[1:-1])]
        stream = np.concatenate([run.activations[-1] for run in runs]).T
        names = self.model.directions or [f"direction {index}" for index in range(self.model.width)]
        return {**dict(zip(names, stream, strict=True)), "<output>": np.concatenate([r.outputs[:, 0] for r in runs])}

    def wrong_length(self, length: int) -> str:
        if self.model.network.positions:
            return f"the word has {length:,} symbols, and this model has positions for {self.model.max_length:,}."
        return (
            f"the word has {length:,} symbols, and this model is guaranteed up to {self.model.max_length:,}. "
            "Compile with --arithmetic rounded for a model that is exact at every length."
        )

    @cached_property
    def guide(self) -> Program | None:
        text = self.model.interface["program"]
        return None if text is None else parse(text, f"the program recorded in {self.name}")
