"""Trains a model of majority in the rounded arithmetic, and reads its exact program."""

from pathlib import Path

from abacist.api.training import train
from abacist.api.translating import decompile
from abacist.errors import shorten
from abacist.experiments.depth.generalisation import as_powers, wrong_word
from abacist.report.sections import Section
from abacist.report.summary import chosen
from abacist.training.sweep.index import Sweep

SHOWN_CHARACTERS = 1_500


def majority_section(training_folder: Path, program_file: Path) -> Section:
    sweep = Sweep(train("decompile-demo", training_folder, {"task.source": "majority"}).folder)
    runs = sweep.done()
    best = chosen(runs)
    program = decompile(sweep.model_folder(best), program_file).program
    word = wrong_word(best)
    if word is None:
        flaw = "A search found no wrong word, which is no proof that there is none."
    else:
        flaw = f"It is not quite majority: it is wrong on {as_powers(word)}, of length {len(word):,}."
    text = (
        f"A {best.config['model.layers']}-layer model trained on majority, the best of {len(runs)} seeds, gets "
        f"{best.metrics['accuracy']:.1%} of test words right. Its exact program has {program.size:,} nodes, and is "
        f"saved as {program_file.name}. {flaw}"
    )
    return Section("A trained transformer becomes a program", [text], code=shorten(str(program), SHOWN_CHARACTERS))
