"""Times Abacist beside its peers and baselines, as ratios from one run. Prints Markdown. It wants a quiet machine."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from timing import header

PARTS = ["features", "programs", "translating", "thinking", "training"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="*", default=PARTS, choices=PARTS)
parser.add_argument("--peer-python", default=sys.executable, help="a Python that can import the peers")
parser.add_argument("--tracr", action="store_true", help="time tracr too")
parser.add_argument("--boofun", action="store_true", help="time boofun too")
parser.add_argument("--crasp", type=Path, help="a clone of coli-saar/c-rasp")
parser.add_argument("--depth", type=Path, help="a clone of pentagonalize/CRASP_depth")
parser.add_argument("--deciders", type=Path, nargs="*", default=[], help="folders with a public decider.py")
parser.add_argument("--regexes", type=Path, help="the published list of regexes, as for check-regexes")

if __name__ == "__main__":
    options = parser.parse_args()
    for part in options.only:
        print(f"\n## {part}\n")
        if part != "features":
            header()
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(part).run(options, Path(folder))
