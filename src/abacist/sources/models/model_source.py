"""What every model offers as a source, whatever its codec."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import asdict
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from abacist.comparison import Comparison
from abacist.model.engine import Engine
from abacist.model.inspection import Inspection
from abacist.model.model import Model
from abacist.model.network import named_tensors
from abacist.sources.inspectable import Inspectable
from abacist.sources.source import Facts
from abacist.words import Array, Word

if TYPE_CHECKING:
    from abacist.model.hf.guarantee import Guarantee


class ModelSource(Inspectable):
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

    def _inspect_each(self, words: list[Word], attention: bool) -> list[Inspection]:
        return self.engine.inspect_each([self.prompt(word) for word in words], attention)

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
