"""What every model offers as a source, whatever its codec."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np

from abacist.comparison import Comparison
from abacist.errors import AbacistError
from abacist.model.engine import Engine
from abacist.model.inspection import Inspection
from abacist.model.model import Model
from abacist.model.network import named_tensors
from abacist.sources.source import Facts, Source
from abacist.words import Array, Word

if TYPE_CHECKING:
    from abacist.model.hf.guarantee import Guarantee


class ModelSource(Source):
    """A model as a source. Its results come from the engine, and so from the weights in `.model`.

    >>> model = abacist.compile("dyck1")
    >>> model.model.layers, model.check.verdict
    (2, 'tested')
    """

    check: Comparison | None = None
    """For a model fresh from `compile`: how it compared with its source."""
    guarantee: Guarantee | None = None
    """For one that is saved as a stock checkpoint: the float types and lengths for which that is exact."""
    folder: Path | None = None
    """Where it was last saved."""

    def __init__(self, model: Model, name: str) -> None:
        self.model = model
        self.name = name

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.model)

    @abstractmethod
    def prompt(self, word: Word) -> Array:
        """The tokens that the model reads for a word."""

    @overload
    def inspect(self, word: str, attention: bool = False) -> Inspection: ...
    @overload
    def inspect(self, word: Iterable[Word], attention: bool = False) -> Inspection | list[Inspection]: ...
    def inspect(self, word: str | Iterable[Word], attention: bool = False) -> Inspection | list[Inspection]:
        """The activations as the model reads `word`, and with `attention` each head's weights as well.

        A list of words gives a list of inspections, as `inspect_batch` does. A list of single symbols is one word.

        >>> model = abacist.compile("dyck1")
        >>> model.inspect("())(")["underflow"].tolist()  # position 0 is BOS
        [0.0, 0.0, 0.0, 1.0, 0.0]
        >>> [seen["dyck1"][-1].item() for seen in model.inspect(["()", "(()"])]
        [1.0, 0.0]
        """
        if isinstance(word, str | bytes) or not isinstance(word, Iterable):
            return self.engine.inspect(self.prompt(word), attention)
        entries = list(word)
        if all(map(self._is_one_symbol, entries)):
            return self.engine.inspect(self.prompt([str(entry) for entry in entries]), attention)
        return self.inspect_batch(entries, attention)

    def inspect_batch(self, words: Iterable[Word], attention: bool = False) -> list[Inspection]:
        """An inspection for each of `words`, with `attention` as for `inspect`. Words of one length share a pass.

        >>> [seen["majority"].tolist() for seen in abacist.compile("majority").inspect_batch(["a", "b"])]
        [[0.0, 1.0], [0.0, 0.0]]
        """
        if isinstance(words, str):
            raise AbacistError("this takes a list of words. For one word, use inspect().")
        return self.engine.inspect_each([self.prompt(word) for word in words], attention)

    def _is_one_symbol(self, entry: object) -> bool:
        if isinstance(entry, str):
            return len(self.domain.alphabet.split(entry)) == 1
        return not isinstance(entry, Iterable)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model into `folder`, as a stock checkpoint if it was compiled as one.

        >>> abacist.compile("majority").save("majority-model")
        >>> abacist.load("majority-model").accepts("aab")
        True
        """
        if self.guarantee is None:
            from abacist.model.folder import save

            save(self.model, Path(folder))
        else:
            from abacist.model.hf.export import export

            export(self.model, self.domain.alphabet, Path(folder), self.guarantee)
        self.folder = Path(folder)

    def info(self) -> Facts:
        model = self.model
        facts: Facts = {
            "name": self.name,
            "kind": "model",
            "layers": model.layers,
            "width": model.width,
            "parameters": model.parameters,
            "arithmetic": str(model.arithmetic),
            "max_length": model.max_length,
            **self.domain_facts(),
            "directions": list(model.directions),
            **self.codec_facts(),
        }
        if self.guarantee:
            facts |= asdict(self.guarantee)
        if self.check is not None:
            facts["check"] = self.check.summary
        if self.folder:
            facts["folder"] = str(self.folder)
        return facts

    def codec_facts(self) -> Facts:
        return {}

    @cached_property
    def cost(self) -> int:
        tensors = named_tensors(self.model.network).values()
        return self.model.width + sum(2 + int(np.count_nonzero(tensor)) for tensor in tensors)
