"""Chooses a construction for parity or pointer chasing from the options of `compile`."""

from dataclasses import asdict, dataclass

from abacist.construct import parity_thinkers as parity
from abacist.construct import pointer_thinkers as pointers
from abacist.construct.finite import Thinker
from abacist.errors import AbacistError
from abacist.model.model import Model
from abacist.sources.layout import Layout
from abacist.tasks import Parity, Pointers, Task


@dataclass(frozen=True)
class Budget:
    width: int | None = None
    heads: int | None = None
    hidden: int | None = None
    precision: int | None = None
    code: str | None = None

    def refuse(self, what: str, *names: str) -> None:
        for name in names or asdict(self):
            if getattr(self, name) is not None:
                raise AbacistError(f"--{name} does not apply to {what}.")


def build_thinker(task: Task, thinking: str, budget: Budget) -> Model:
    if not isinstance(task, Parity | Pointers):
        raise AbacistError("there is no construction for this problem. `abacist train` can learn it.")
    if thinking not in ("latent", "token"):
        raise AbacistError(f"this problem compiles with --thinking latent or token, not {thinking}.")
    built = _parity(task, thinking, budget) if isinstance(task, Parity) else _pointers(task, thinking, budget)
    units = built.network.blocks[0].feedforward[0].bias.size
    if budget.hidden is not None and units > budget.hidden:
        raise AbacistError(f"this construction needs --hidden {units} or more, not {budget.hidden}.")
    answers = [[token] for token in built.answers]
    layout = Layout(list(task.shape.symbols), built.prompt, [False, True], answers, names=built.tokens)
    return Model(built.network, built.arithmetic, layout.interface, built.directions)


def _parity(task: Parity, thinking: str, budget: Budget) -> Thinker:
    budget.refuse("parity", "heads", "code")
    width = parity.default_width(task.length) if budget.width is None else budget.width
    if thinking == "latent":
        return parity.latent_parity(task.length, width, budget.precision)
    hidden = parity.latent_hidden(task.length, width) if budget.hidden is None else budget.hidden
    return parity.token_parity(task.length, hidden, budget.precision)


def _pointers(task: Pointers, thinking: str, budget: Budget) -> Thinker:
    budget.refuse("pointer chasing, whose width follows from --heads", "width")
    heads = min(task.instances, 16) if budget.heads is None else budget.heads
    if budget.code not in (None, "scalar", "binary") or (thinking, budget.code) == ("token", "scalar"):
        raise AbacistError("--code is scalar or binary for latent thought, and binary for token thought.")
    if thinking == "token":
        return pointers.binary_pointers(task, 1, budget.precision, tokens=True)
    build = pointers.binary_pointers if budget.code == "binary" else pointers.scalar_pointers
    return build(task, heads, budget.precision)
