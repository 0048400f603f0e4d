"""Times a peer. It runs under the Python that has that peer installed, and prints seconds."""

import contextlib
import json
import sys

from timing import best


def tracr() -> float:
    from tracr.compiler import compiling, lib

    program = lib.make_shuffle_dyck(["()"])
    return best(lambda: compiling.compile_rasp_to_model(program, {"(", ")"}, max_seq_len=50, compiler_bos="bos"))


def interpreter(checkout: str, program_file: str) -> float:
    sys.path.insert(0, checkout)
    from parser import parse_file

    program, words = parse_file(program_file), [list(word) for word in sys.stdin.read().split()]
    return best(lambda: [program.execute(word) for word in words])


def decider(folder: str) -> float:
    """Decides the automata on standard input, which are minimal already."""
    sys.path.insert(0, folder)
    from automata.fa.dfa import DFA
    from decider import decide_CRASP_membership

    automata = [
        DFA(
            states=set(range(len(moves))),
            input_symbols=set(symbols),
            transitions={state: dict(zip(symbols, row, strict=True)) for state, row in enumerate(moves)},
            initial_state=0,
            final_states={state for state, accepts in enumerate(accepting) if accepts},
        ).to_partial()
        for symbols, moves, accepting in json.load(sys.stdin)
    ]
    with contextlib.redirect_stdout(None):
        return best(lambda: list(map(decide_CRASP_membership, automata)))


if __name__ == "__main__":
    print({"tracr": tracr, "interpreter": interpreter, "decider": decider}[sys.argv[1]](*sys.argv[2:]))
