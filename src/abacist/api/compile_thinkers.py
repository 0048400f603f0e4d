"""Models that think: for a Turing machine, for parity and for pointer chasing."""

from abacist.api.compile_options import Options
from abacist.construct import parity_thinkers, pointer_thinkers
from abacist.construct.finite import Thinker
from abacist.construct.turing import compile_machine
from abacist.errors import AbacistError, option
from abacist.machines.machine import Machine
from abacist.model.model import Floating, Model
from abacist.sources.models.codecs import MachineCodec, PromptCodec
from abacist.sources.models.generator import Generator
from abacist.sources.models.solver import Solver
from abacist.tasks import Parity, Pointers, Task

_DEFAULT_HEADS = 16


def machine_model(machine: Machine, name: str, options: Options) -> Generator:
    _refuse_stock(options)
    options.allow_only("arithmetic", "thinking", of="a machine")
    if options.arithmetic not in (None, "float", "float32", "float64") or options.thinking not in (None, "token"):
        raise AbacistError(
            f"a machine compiles with {option('thinking', 'token')}, in float64 (the default) or float32."
        )
    numbers = Floating("float32" if options.arithmetic == "float32" else "float64")
    built = compile_machine(machine, numbers.dtype)
    codec = MachineCodec(machine.legend, built.max_cell)
    return Generator(Model(built.network, numbers, codec, built.directions), codec, name)


def task_model(task: Task, name: str, options: Options) -> Solver:
    _refuse_stock(options)
    if options.arithmetic not in (None, "iterated"):
        raise AbacistError(
            f"this construction relies on iterated rounding. Drop {option('arithmetic')}; {option('precision')} sets s."
        )
    if options.thinking not in (None, "latent", "token"):
        raise AbacistError(f"this problem compiles with {option('thinking')} latent or token, not {options.thinking}.")
    match task:
        case Parity():
            built = _parity(task, options)
        case Pointers():
            built = _pointers(task, options)
        case _:
            raise AbacistError("there is no construction for this problem. `abacist train` can learn it.")
    units = built.network.blocks[0].feedforward[0].bias.size
    if options.hidden is not None and units > options.hidden:
        raise AbacistError(f"this construction needs {option('hidden', units)} or more, not {options.hidden}.")
    answers = [[token] for token in built.answers]
    codec = PromptCodec(list(task.shape.symbols), built.prompt, [False, True], answers, names=built.tokens)
    return Solver(Model(built.network, built.arithmetic, codec, built.directions), codec, name)


def _refuse_stock(options: Options) -> None:
    if options.format == "hf":
        raise AbacistError(
            f"no stock architecture has this model's attention and arithmetic. Drop {option('format', 'hf')}."
        )


def _parity(task: Parity, options: Options) -> Thinker:
    options.allow_only("arithmetic", "thinking", "width", "hidden", "precision", of="parity")
    width = parity_thinkers.default_width(task.length) if options.width is None else options.width
    if options.thinking != "token":
        return parity_thinkers.latent_parity(task.length, width, options.precision)
    if options.hidden is not None and options.width is not None:
        raise AbacistError(
            f"for token thought, {option('width')} only sets a default for {option('hidden')}. Give one."
        )
    hidden = parity_thinkers.latent_hidden(task.length, width) if options.hidden is None else options.hidden
    return parity_thinkers.token_parity(task.length, hidden, options.precision)


def _pointers(task: Pointers, options: Options) -> Thinker:
    options.allow_only("arithmetic", "thinking", "heads", "hidden", "precision", "code", of="pointer chasing")
    in_tokens = options.thinking == "token"
    if options.code not in (None, "scalar", "binary") or (in_tokens and options.code == "scalar"):
        raise AbacistError(f"{option('code')} is scalar or binary for latent thought, and binary for token thought.")
    if in_tokens:
        heads = 1 if options.heads is None else options.heads
        return pointer_thinkers.binary_pointers(task, heads, options.precision, tokens=True)
    heads = min(task.instances, _DEFAULT_HEADS) if options.heads is None else options.heads
    build = pointer_thinkers.binary_pointers if options.code == "binary" else pointer_thinkers.scalar_pointers
    return build(task, heads, options.precision)
