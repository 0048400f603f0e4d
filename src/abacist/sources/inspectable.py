"""What every model offers for looking inside it."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import overload

from abacist.errors import AbacistError
from abacist.model.inspection import Inspection
from abacist.sources.source import Source
from abacist.words import Word


class Inspectable(Source):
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
            return self._inspect_each([word], attention)[0]
        entries = list(word)
        if all(map(self._is_one_symbol, entries)):
            return self._inspect_each([[str(entry) for entry in entries]], attention)[0]
        return self.inspect_batch(entries, attention)

    def inspect_batch(self, words: Iterable[Word], attention: bool = False) -> list[Inspection]:
        """An inspection for each of `words`, with `attention` as for `inspect`.

        >>> [seen["majority"].tolist() for seen in abacist.compile("majority").inspect_batch(["a", "b"])]
        [[0.0, 1.0], [0.0, 0.0]]
        """
        if isinstance(words, str):
            raise AbacistError("this takes a list of words. For one word, use inspect().")
        return self._inspect_each(list(words), attention)

    @abstractmethod
    def _inspect_each(self, words: list[Word], attention: bool) -> list[Inspection]: ...

    def _is_one_symbol(self, entry: object) -> bool:
        if isinstance(entry, str):
            return len(self.domain.alphabet.split(entry)) == 1
        return not isinstance(entry, Iterable)
