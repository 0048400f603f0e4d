"""A model that runs a Turing machine, by writing a token for each step."""

from collections.abc import Callable, Iterator

import numpy as np

from abacist.errors import AbacistError, option
from abacist.model.model import Floating, Model
from abacist.sources import machine_runs
from abacist.sources.abilities import Columns
from abacist.sources.domain import Domain
from abacist.sources.models.codecs import MachineCodec
from abacist.sources.models.model_source import ModelSource
from abacist.sources.outcome import Outcome
from abacist.sources.source import Facts
from abacist.words import Alphabet, Array, Word, Words

_FOCUSED = 0.9
"""A trace names the position that has at least this much of a head's attention."""


class Generator(ModelSource):
    """The model of a Turing machine.

    >>> abacist.compile("tm:1RB1LB_1LA1RZ").run().steps
    6
    """

    max_steps = machine_runs.MAX_STEPS

    def __init__(self, model: Model, codec: MachineCodec, name: str) -> None:
        super().__init__(model, name)
        assert model.network.thinking, "the codec has checked this"
        self.codec = codec
        self.legend = codec.legend
        self.domain = Domain(Alphabet(tuple(codec.legend.symbols)))
        self.max_cell: int | None = codec.max_cell
        self.max_positions = model.network.thinking.steps

    def run(
        self, word: Word | None = None, max_steps: int | None = None, on_step: Callable[[int], None] | None = None
    ) -> Outcome:
        """Run on `word`, or else on the input that the machine's file gives, for at most `max_steps`.

        `on_step` is called now and then with the number of steps so far.

        >>> abacist.compile("tm:1RB1LB_1LA1RZ").run("", max_steps=3).result
        'running'
        """
        return machine_runs.run(self, word, max_steps, on_step)

    def places(self, word: Word | None) -> Array:
        return self.encode([self.legend.tape if word is None else word])[0].astype(np.int64) - 1

    def prompt(self, word: Word) -> Array:
        tokens: Array = self._prompts(self.places(word)[None])[0]
        return tokens

    def final_values(self, words: Words) -> Array:
        return machine_runs.results(self, words)

    def accepts(self, word: Word) -> bool:
        return machine_runs.accepts(self, word)

    def tokens(self, word: Array, limit: int) -> Iterator[Array]:
        from abacist.model.longrun.generation import generate

        prompt = self._prompts(word[None])[0]
        room = self.max_positions - len(prompt)
        moves = np.append(self.legend.moves, np.int8(0))  # halting does not move
        head = 0
        for chunk in generate(self.engine, prompt, self.legend.halt, min(limit, room)):
            may_leave = abs(head) + len(chunk) > self.codec.max_cell
            if may_leave and np.abs(head + moves[chunk].cumsum()).max() > self.codec.max_cell:
                raise self._past_last_cell()
            head += int(moves.take(chunk).sum())
            yield chunk
            if chunk[-1] == self.legend.halt:
                return
        if limit > room:
            raise self._past(f"{self.max_positions:,} tokens, the prompt included")

    def short_runs(self, rows: Array, limit: int) -> list[Array]:
        from abacist.model.longrun.generation import plain

        if len(rows) == 1 or limit + rows.shape[1] > self.codec.max_cell:
            return [np.concatenate(list(self.tokens(row, limit))) for row in rows]
        written = np.hstack(list(plain(self.engine, self._prompts(rows), self.legend.halt, limit)))
        return [_up_to_halt(row, self.legend.halt) for row in written]

    def step_values(self, word: Word) -> Columns:
        """With the position that each head looks at as it chooses the token."""
        columns = machine_runs.step_values(self, word)
        prompt = self.prompt(word)
        (written,) = self.short_runs(self.places(word)[None], len(columns["step"]))
        tokens = np.append(prompt, written[:-1]).astype(np.int64)
        first = len(prompt) - 1
        columns["position"] = range(first, len(tokens))
        for layer, heads in enumerate(self.engine.inspect(tokens, attention=True).attention, 1):
            for head, pattern in enumerate(heads[:, first:], 1):
                targets = [row.argmax() if row.max() > _FOCUSED else "all" for row in pattern]
                columns[f"layer {layer} head {head}"] = targets
        return columns

    def codec_facts(self) -> Facts:
        return {
            "thinking": "token",
            "vocabulary": len(self.model.network.embedding),
            "max_positions": self.max_positions,
            "max_cell": self.max_cell,
        }

    def _prompts(self, rows: Array) -> Array:
        if rows.shape[1] > self.codec.max_cell:
            raise self._past_last_cell()
        return self.codec.prompts(rows)

    def _past_last_cell(self) -> AbacistError:
        return self._past(f"cells up to {self.max_cell:,} from the start")

    def _past(self, limit: str) -> AbacistError:
        can_widen = self.model.arithmetic == Floating("float32")
        fix = f"Compile with {option('arithmetic', 'float64')}" if can_widen else "Run the machine itself"
        return AbacistError(
            f"{self.name} is exact for {limit}, and this run goes further. {fix}, or lower {option('max_steps')}."
        )


def _up_to_halt(tokens: Array, halt: int) -> Array:
    halts = np.flatnonzero(tokens == halt)
    return tokens[: halts[0] + 1] if len(halts) else tokens
