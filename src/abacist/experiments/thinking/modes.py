"""What a sweep over the modes of thought does and does not show."""

from collections.abc import Sequence

from abacist.report.sections import Section
from abacist.report.summary import SweepResults

CAVEAT = (
    "Token and latent thought are each taught the thoughts that the task gives for that mode, and those can be "
    "different algorithms. So a gap between them may come from the teacher, and does not show that one kind of "
    "thought is stronger."
)


def sections(sweeps: Sequence[SweepResults]) -> list[Section]:
    """A warning, if the page has both token and latent thought that were taught."""
    configs = [record.config for sweep in sweeps for record in sweep.done]
    taught = {config["thinking.mode"] for config in configs if config["thinking.supervision"] == "teacher"}
    return [Section("Comparing token and latent thought", [CAVEAT])] if {"token", "latent"} <= taught else []
