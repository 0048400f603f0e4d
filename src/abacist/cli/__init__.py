"""The `abacist` command. Each command parses, calls the library and prints. Only this package knows the flags."""

import os
import sys
import traceback

import click

import abacist
from abacist import files
from abacist.cli import analyse, compile, decide, info, probe, reports, run, train, translate, verify
from abacist.errors import AbacistError, option_spelling
from abacist.host import collect_garbage_rarely

FAILED = 2
"""The exit status of every failure. 1 means a difference, and nothing else."""


@click.group(
    commands=[
        run.run,
        info.info,
        compile.compile,
        verify.verify,
        probe.probe,
        decide.decide,
        translate.decompile,
        translate.circuit,
        analyse.spectrum,
        analyse.protocol,
        train.train,
        reports.report,
        reports.steps,
        reports.study,
        reports.demo,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(abacist.__version__, message="abacist %(version)s")
def app() -> None:
    """A workbench for what transformers can compute.

    A SOURCE is a built-in name or a problem such as life:6 (see `abacist info`); the file of a program, an automaton,
    a Turing machine or a circuit; cr:TEXT, re:PATTERN or tm:TEXT; or a model folder.
    """


def main() -> None:
    """Exit with 0 when done, 1 for a difference, 2 for any failure, and 128 + N for signal N."""
    collect_garbage_rarely()
    try:
        try:
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
            status = _invoke(sys.argv[1:])
        finally:
            _flush()
    except click.ClickException as error:
        error.show()
        status = FAILED
    except KeyboardInterrupt:
        print("\ninterrupted. No file is half written, and training resumes when it is run again.", file=sys.stderr)
        status = 130
    except BrokenPipeError:  # the reader has had enough, which other filters take quietly too
        status = 141
    except (AbacistError, OSError, MemoryError) as error:
        print(f"error: {_cause(error)}", file=sys.stderr)
        status = FAILED
    except BaseException:  # Python itself would exit with 1
        traceback.print_exc()
        print(
            "error: the command failed unexpectedly. Unless the cause is in your own code, report it.", file=sys.stderr
        )
        status = FAILED
    sys.exit(status)


def _invoke(arguments: list[str]) -> int:
    """Not through click's own main, which exits with 1 on Ctrl-C or a closed pipe."""
    for argument in arguments:
        files.decode(os.fsencode(argument), "an argument")
    spelling = option_spelling.set(_as_flag)
    try:
        with app.make_context("abacist", arguments) as context:
            app.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    finally:
        option_spelling.reset(spelling)
    return 0


def _as_flag(name: str, value: object) -> str:
    flag = "--" + name.replace("_", "-")
    return flag if value is None else f"{flag} {value}"


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        raise


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory. Try a smaller input."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    return str(error)
