"""Which keys have no effect on a run. One that a user sets, and that no run of the grid uses, is refused."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import NamedTuple

from abacist.errors import AbacistError
from abacist.tasks import Task
from abacist.tasks.task import ONLY_FOR_THOUGHTS
from abacist.training.config import Config
from abacist.training.data.checked_task import CheckedTask
from abacist.training.data.corpora import HELD_OUT, Corpus
from abacist.training.data.corpus_dataset import CURRICULUM_START
from abacist.training.data.task_dataset import thought_count


class _Unused(NamedTuple):
    keys: str
    """With spaces between them."""
    reason: str


def refuse_unused(keys: Iterable[str], configs: Sequence[Config]) -> None:
    """`keys` are those that the user has set, and not those of a preset, whose axes may leave some of them idle."""
    reasons = unused_keys(configs[0])
    idle = [key for key in keys if key in reasons]
    for config in configs[1:]:
        if not idle:
            return
        unused = unused_keys(config)
        idle = [key for key in idle if key in unused]
    if idle:
        raise AbacistError(f"{idle[0]} would have no effect: {reasons[idle[0]]}. Leave it out.")


def unused_keys(config: Config) -> dict[str, str]:
    """Each key that has no effect on this run, with the reason."""
    of_task = _of_task(config, config.task) if isinstance(config.task, Task) else _of_corpus(config, config.task)
    reasons: dict[str, str] = {}
    for unused in (*of_task, *_of_model(config), *_of_thinking(config), *_of_training(config)):
        for key in unused.keys.split():
            reasons.setdefault(key, unused.reason)
    return reasons


def _of_task(config: Config, task: Task) -> Iterator[_Unused]:
    thinking = config.thinking
    yield _Unused("train.smoothing test.full_length", "it is for languages, whose words vary in length")
    if config.prompt.style != "text":
        yield _Unused("prompt.tokenizer", "it needs prompt.style=text")
    if not thinking.is_taught:
        yield _Unused("train.answer_weight", "no thoughts are taught, so the answer's loss is the only one")
    if thinking.mode == "none":
        for field in fields(task):  # type: ignore[arg-type]
            if field.metadata == ONLY_FOR_THOUGHTS:
                yield _Unused(f"task.{field.name}", "it shapes the thoughts, and thinking.mode is none")
    if thinking.mode == "latent" and thinking.is_taught and thought_count(thinking, CheckedTask(task).example) == 1:
        yield _Unused("thinking.noise", "the task has only one thought, which gets thinking.last_noise")


def _of_corpus(config: Config, corpus: Corpus) -> Iterator[_Unused]:
    yield _Unused(
        "prompt.style prompt.tokenizer train.answer_weight train.oversample",
        "it is for tasks whose words have one length",
    )
    if config.train.curriculum and corpus.longest <= CURRICULUM_START:
        yield _Unused("train.curriculum", f"it starts at length {CURRICULUM_START}, and no training word is longer")
    if corpus.given_splits == HELD_OUT:
        yield _Unused("test.words", "the files of test and validation words are used whole")
    if "test" in corpus.given_splits:
        yield _Unused("test.full_length", "the file of test words is used whole")
    if not corpus.ranges:
        yield _Unused("test.full_length", "it needs task.bins")


def _of_model(config: Config) -> Iterator[_Unused]:
    model = config.model
    if model.init == "compiled":
        yield _Unused(
            "model.width model.heads model.hidden model.key_width model.value_width model.positions model.norm",
            "under model.init=compiled, the compiler chooses the architecture",
        )
    if not model.bits:
        yield _Unused("model.fraction_bits", "it needs model.bits")
    if model.mask == "bidirectional" and model.layers * model.loops == 1:
        yield _Unused("model.mask", "with one layer, the position that answers sees the whole word under either mask")


def _of_thinking(config: Config) -> Iterator[_Unused]:
    thinking = config.thinking
    if thinking.mode == "none":
        yield _Unused("thinking.steps thinking.supervision thinking.isolated", "thinking.mode is none")
    if thinking.mode != "latent":
        yield _Unused(
            "thinking.channel thinking.bottleneck thinking.mlp1 thinking.mlp2 thinking.noise thinking.last_noise",
            "it needs thinking.mode=latent",
        )
    if thinking.channel == "direct":
        yield _Unused("thinking.mlp1 thinking.mlp2", "a direct channel feeds the state back as it is")
    if thinking.supervision == "rollout":
        yield _Unused("thinking.noise thinking.last_noise", "noise is added to a teacher's thoughts, not in a rollout")


def _of_training(config: Config) -> Iterator[_Unused]:
    train = config.train
    if train.optimiser != "kfac":
        yield _Unused("train.score_rate", "it needs train.optimiser=kfac")
    if train.schedule != "linear":
        yield _Unused("train.decay", "it needs train.schedule=linear")
    if train.stop_at is None:
        yield _Unused("train.check_every", "it needs train.stop_at")
    elif train.check_every >= train.steps:
        yield _Unused("train.stop_at train.check_every", "train.steps ends the run before any check could")
