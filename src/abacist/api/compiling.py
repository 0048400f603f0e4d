"""Build weights, check them against their source, and only then save them."""

from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack, overload

from abacist import files
from abacist.api.compile_models import decompiled_checkpoint, float_checkpoint
from abacist.api.compile_options import Options
from abacist.api.compile_programs import program_model
from abacist.api.compile_thinkers import machine_model, task_model
from abacist.errors import AbacistError, option
from abacist.logic import Expr, Program
from abacist.logic.regular.automaton import Automaton
from abacist.model.hf.guarantee import Fidelity
from abacist.model.model import Floating
from abacist.sources import Source, SourceLike, load
from abacist.sources.abilities import HasMachine, HasModel, HasProgram, HasTask
from abacist.sources.models.pairing import AnyModelSource
from abacist.sources.models.recogniser import Recogniser
from abacist.sources.models.solver import Solver
from abacist.sources.resolve import AlphabetLike, States
from abacist.tasks import Task
from abacist.verification.compare import checked
from abacist.verification.tapes import SHORT_STEPS
from abacist.verification.trial import Effort

Folder = str | PathLike[str] | None


class _Keywords(TypedDict, total=False):
    format: str
    arithmetic: str | None
    max_length: int | None
    thinking: str | None
    width: int | None
    heads: int | None
    hidden: int | None
    precision: int | None
    code: str | None
    alphabet: AlphabetLike | None
    accepting: States | None
    rejecting: States | None
    check: bool


@overload
def compile(source: Program | Expr | Automaton, output: Folder = None, **keywords: Unpack[_Keywords]) -> Recogniser: ...
@overload
def compile(source: Task, output: Folder = None, **keywords: Unpack[_Keywords]) -> Solver: ...
@overload
def compile(source: SourceLike, output: Folder = None, **keywords: Unpack[_Keywords]) -> AnyModelSource: ...
def compile(
    source: SourceLike,
    output: Folder = None,
    *,
    format: str = "abacist",
    arithmetic: str | None = None,
    max_length: int | None = None,
    thinking: str | None = None,
    width: int | None = None,
    heads: int | None = None,
    hidden: int | None = None,
    precision: int | None = None,
    code: str | None = None,
    alphabet: AlphabetLike | None = None,
    accepting: States | None = None,
    rejecting: States | None = None,
    check: bool = True,
) -> AnyModelSource:
    """Transformer weights that compute `source`. The result is a source too, with `.inspect` and `.save`.

    A program or a regex gives a `Recogniser`, parity or pointer chasing a `Solver`, and a machine a `Generator`.
    With `format="hf"`, the source may also be a trained model, which is exported.

    Args:
        output: A folder to save the model in.
        format: `"abacist"`, or `"hf"` for a stock Hugging Face checkpoint.
        arithmetic: For a program, `"rounded"` (the default, exact at every length), `"float"`, `"float32"` or
            `"float64"`. A machine and the export of a trained model take the last two.
        max_length: For a program in floats, the longest word that is needed. Less gives smaller weights.
            For the export of a model with sinusoidal positions, the same.
        thinking: For parity and pointer chasing, `"latent"` (the default) or `"token"`.
        width: For parity, the bits that a thought carries.
        heads: For pointer chasing, how many chases are followed at once.
        hidden: The most feed-forward units of a model that thinks.
        precision: The s of F_{0,s}. By default it is the least that will do.
        code: For pointer chasing, `"scalar"` or `"binary"`.
        alphabet, accepting, rejecting: As for `load`.
        check: Whether to compare the weights with the source first, or a trained model's logits with its export's.

    >>> model = abacist.compile("dyck1")
    >>> model.accepts("(())"), model.model.parameters
    (True, 258)
    """
    options = Options(format, arithmetic, max_length, thinking, width, heads, hidden, precision, code)
    origin = load(source, alphabet, accepting=accepting, rejecting=rejecting)
    if output is not None:
        _check_output(origin, Path(output))
    compiled = _build(origin, options, check)
    # Floats may part on a near tie, so a float model's export has had its logits compared, and not its results.
    if check and not isinstance(compiled.guarantee, Fidelity):
        compiled.check = checked(origin, compiled, Effort(max_steps=SHORT_STEPS))
    if output is not None:
        compiled.save(output)
    return compiled


def _check_output(origin: Source, output: Path) -> None:
    if isinstance(origin, HasModel) and Path(origin.name).resolve() == output.resolve():
        raise AbacistError(f"{output} holds the model that is being exported, and is left alone. Choose another name.")
    files.check_holds_no_training(output)


def _build(origin: Source, options: Options, check: bool) -> AnyModelSource:
    if isinstance(origin, HasModel):
        if options.format != "hf":
            raise AbacistError(f"{origin.name} is a model already. To export it, add {option('format', 'hf')}.")
        if isinstance(origin.model.arithmetic, Floating):
            return float_checkpoint(origin, origin.model, options, check)
        return decompiled_checkpoint(origin, origin.model, options)
    if isinstance(origin, HasProgram):
        return program_model(origin.exact_program(), origin.domain, origin.name, options)
    if isinstance(origin, HasMachine):
        return machine_model(origin.machine, origin.name, options)
    if isinstance(origin, HasTask):
        return task_model(origin.task, origin.name, options)
    raise AbacistError(f"{origin.name} is not a program, a regex, a machine or a problem, so it cannot be compiled.")
