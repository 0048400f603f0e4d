"""Times a peer. It runs under the Python that has that peer installed, and prints seconds."""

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


if __name__ == "__main__":
    print({"tracr": tracr, "interpreter": interpreter}[sys.argv[1]](*sys.argv[2:]))
