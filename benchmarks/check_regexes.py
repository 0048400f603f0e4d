"""Checks verdicts, proofs and certificates on a published list of regexes, and on random automata.

Usage: check_regexes.py FILE.tsv [AUTOMATA]. The columns are regex, alphabet, definable_eos and definable_last.
"""

import csv
import random
import re
import sys
from collections import Counter
from pathlib import Path

import abacist

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from generators import all_words, random_automaton


def examine(decision, counts):
    """Asking for a program proves it, and asking for a certificate checks it."""
    counts["proved programs"] += bool(decision and decision.program)
    counts["certificates"] += sum(decision.under(accept).certificate is not None for accept in ("last", "eos"))
    if decision:
        counts[f"{decision.rounds} rounds"] += 1
        counts[f"depth {decision.depth_upper}"] += 1
        counts["bounds that meet"] += decision.depth_lower == decision.depth_upper
        counts["WRONG bounds"] += decision.depth_lower > decision.depth_upper


def main(path, automata=5000):
    listed, drawn, rng = Counter(), Counter(), random.Random(0)
    for row in csv.DictReader(Path(path).read_text().splitlines(), delimiter="\t"):
        decision = abacist.decide(row["regex"], alphabet=row["alphabet"])
        for accept in ("eos", "last"):
            right = decision.under(accept).definable == (row[f"definable_{accept}"] == "true")
            listed[f"{'right' if right else 'WRONG'} under {accept}"] += 1
        examine(decision, listed)
        if decision:
            words = all_words(row["alphabet"], 6 if len(row["alphabet"]) < 4 else 4)
            found = abacist.compile(decision.program, check=False).results(words).tolist()
            listed["WRONG models"] += found != [bool(re.fullmatch(row["regex"], word)) for word in words]
    for _ in range(int(automata)):
        examine(abacist.decide(random_automaton(rng, 10)), drawn)
    print("the list:", dict(sorted(listed.items())), "\nrandom automata:", dict(sorted(drawn.items())))
    return any(count for name, count in (listed + drawn).items() if "WRONG" in name)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 3 else __doc__)
