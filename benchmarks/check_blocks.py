"""Check blocks-K-next, as a program and as compiled models, against files of labelled words.

Usage: check_blocks.py FOLDER, where FOLDER holds pairs named like L4_src.txt and L4_tgt.txt.
"""

import re
import sys
from pathlib import Path

import numpy as np

import abacist
from abacist.files import read_text


def main(folder: Path) -> int:
    matches = (re.fullmatch(r"L(\d+)_src\.txt", path.name) for path in folder.glob("*_src.txt"))
    depths = sorted(int(match[1]) for match in matches if match)
    if not depths:
        sys.exit(f"{folder} has no files named like L4_src.txt. Use: make check-blocks DATA=FOLDER")
    failures = 0
    for k in depths:
        words, labels = (read_text(folder / f"L{k}_{part}.txt").split() for part in ("src", "tgt"))
        name = f"blocks-{k}-next"
        sources = {"program": abacist.load(name)}
        sources |= {f"{kind} model": abacist.compile(name, arithmetic=kind) for kind in ("rounded", "float")}
        for kind, source in sources.items():
            expected = (np.array(list(row)) == "1" for row in labels)
            wrong = sum(int((source.prefixes(word) != row).sum()) for word, row in zip(words, expected, strict=True))
            print(f"{name:<16}{kind:<15}{len(words):>6,} words {sum(map(len, words)):>9,} labels {wrong:>6,} wrong")
            failures += wrong
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
