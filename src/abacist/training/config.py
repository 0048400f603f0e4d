"""The settings of one run. A key such as `model.width` is a field of a section."""

import dataclasses
from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, fields, replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from abacist import settings
from abacist.errors import AbacistError
from abacist.model.model import Floating, Rounded
from abacist.model.network import Norm
from abacist.training.data.task_names import AnyTask, task_class

WEIGHT_STEP = 1 / 16
"""The weights of a rounded model are multiples of this, which keeps the constants of its program small."""
INCIDENTAL = "train.checkpoint_seconds"
"""The one key that has no effect on a run's numbers."""
KFAC_MAX_SIDE = 4_096
"""The most rows or columns of a map under K-FAC, which inverts a square matrix for each side."""

S = TypeVar("S")

Size = Annotated[int, Field(ge=1, le=65_536)]
Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class ModelSettings:
    layers: Annotated[int, Field(ge=1, le=256)] = 1
    width: Size = 64
    heads: Size = 2
    hidden: Size = 128
    positions: Literal["none", "learned", "sinusoidal", "rotary", "alibi"] | None = None
    """By default learned for words of one length, and none for languages."""
    norm: Norm = "rms"
    init: Literal["random", "compiled"] = "random"
    key_width: Size | None = None
    value_width: Size | None = None
    """For each head. By default both are width / heads."""
    bits: Annotated[int, Field(ge=2, le=16)] | None = None
    """If set, the model is trained and saved in the rounded arithmetic."""
    fraction_bits: Annotated[int, Field(ge=0, le=14)] = 2
    mask: Literal["causal", "bidirectional"] = "causal"
    loops: Annotated[int, Field(ge=1, le=256)] = 1
    """How many times the layers run, each time with the same weights."""

    @property
    def arithmetic(self) -> Floating | Rounded:
        return Rounded(self.bits, self.fraction_bits) if self.bits else Floating()

    def __post_init__(self) -> None:
        if self.bits and (self.norm != "none" or self.positions not in (None, "none")):
            raise AbacistError("bits needs model.norm=none, and no model.positions.")
        if self.bits and self.fraction_bits > self.bits - 2:
            raise AbacistError("fraction_bits must be at least 2 below model.bits.")
        if self.width % self.heads and not (self.key_width and self.value_width):
            raise AbacistError(f"heads ({self.heads}) must divide model.width ({self.width}).")
        if self.positions == "rotary" and (self.key_width or self.width // self.heads) % 2:
            raise AbacistError("positions can be rotary only if the keys of a head have an even width.")


@dataclass(frozen=True)
class PromptSettings:
    style: Literal["placed", "symbols", "text"] = "placed"
    tokenizer: str = "Qwen/Qwen3-0.6B"


@dataclass(frozen=True)
class ThinkingSettings:
    mode: Literal["none", "filler", "token", "latent"] = "none"
    steps: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """By default as many as the task's own solutions take."""
    supervision: Literal["teacher", "rollout"] = "teacher"
    channel: Literal["real", "bits", "direct"] = "real"
    bottleneck: Annotated[int, Field(ge=0, le=65_536)] | None = None
    """By default `model.width`, which leaves no narrow layer."""
    mlp1: Size = 384
    mlp2: Size = 64
    """Where these two are not given, they widen to the bottleneck."""
    noise: Amount = 0.2
    last_noise: Amount = 0.0
    isolated: bool = False

    def __post_init__(self) -> None:
        if self.supervision == "rollout" and self.mode == "token":
            raise AbacistError("supervision cannot be rollout for token thought: no gradient passes through a choice.")
        if self.channel == "direct" and self.mode == "latent" and self.supervision == "teacher":
            raise AbacistError("channel cannot be direct under teacher forcing. Set thinking.supervision=rollout.")
        if self.channel == "direct" and self.bottleneck is not None:
            raise AbacistError("bottleneck has no place in a direct channel.")

    @property
    def is_taught(self) -> bool:
        """Whether the task's own thoughts are the targets of the model's."""
        return self.mode in ("token", "latent") and self.supervision == "teacher"

    @property
    def has_mlps(self) -> bool:
        """Whether a thought passes through mlp1, mlp2 and the bottleneck."""
        return self.mode == "latent" and self.channel != "direct"

    def bottleneck_width(self, model: ModelSettings) -> int:
        return model.width if self.bottleneck is None else self.bottleneck

    def in_effect(self) -> "ThinkingSettings":
        """With defaults for the keys that the mode ignores, so that a grid does not train one model many times."""
        if self.mode == "none":
            return ThinkingSettings()
        if self.mode == "latent":
            return self
        return ThinkingSettings(self.mode, self.steps, self.supervision, isolated=self.isolated)


@dataclass(frozen=True)
class TrainSettings:
    steps: Annotated[int, Field(ge=0, le=1_000_000_000)] = 1_000
    batch: Size = 64
    optimiser: Literal["kfac", "adamw"] = "kfac"
    rate: Positive | None = None
    """By default 0.03 for K-FAC and 0.001 for AdamW."""
    score_rate: Amount = 0.2
    weight_decay: Amount = 0.01
    warmup: Share = 0.02
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    decay: Share = 0.8
    answer_weight: Positive = 1.0
    oversample: Annotated[int, Field(ge=1, le=64)] = 1
    smoothing: Annotated[float, Field(ge=0, lt=0.5)] = 0.01
    clip: Amount = 1.5
    curriculum: Share = 0.0
    stop_at: Share | None = None
    check_every: Count = 25
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: Annotated[int, Field(ge=1, le=1_024)] = 1
    checkpoint_seconds: Amount = 15.0


@dataclass(frozen=True)
class TestSettings:
    __test__ = False  # pytest would take it for a test

    words: Annotated[int, Field(ge=1, le=10_000_000)] = 2_000
    full_length: Count = 400
    """A bin of longer words gets fewer in proportion, since attention costs the square of the length."""


@dataclass(frozen=True)
class _Seed:
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0


_SECTIONS: dict[str, type[Any]] = {
    "model": ModelSettings,
    "prompt": PromptSettings,
    "thinking": ThinkingSettings,
    "train": TrainSettings,
    "test": TestSettings,
}


@dataclass(frozen=True)
class Config:
    """Everything that decides one run."""

    seed: int
    task_name: str
    task: AnyTask
    model: ModelSettings
    prompt: PromptSettings
    thinking: ThinkingSettings
    train: TrainSettings
    test: TestSettings

    def __post_init__(self) -> None:
        if self.model.bits and self.train.precision == "bfloat16":
            raise AbacistError("train.precision cannot be bfloat16 with model.bits, whose rounding needs float32.")
        bottleneck = self.thinking.bottleneck or 0
        neighbours = {
            "model.width": self.model.width,
            "thinking.mlp1": self.thinking.mlp1,
            "thinking.mlp2": self.thinking.mlp2,
        }
        for key, width in neighbours.items():
            if width < bottleneck:
                raise AbacistError(
                    f"thinking.bottleneck cannot be {bottleneck:,} while {key} is {width:,}: a thought passes "
                    f"through both, so it would be only {width:,} wide. Raise {key} too."
                )

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Config":
        """From dotted keys. Any that is missing has its default."""
        task_name = values.get("task.name")
        task_kind = task_class(task_name)
        known = ["seed", "task.name", *_fields(task_kind)]
        for key in values:
            if key not in known:
                raise settings.unknown(key, known)

        def section(name: str, kind: type[S]) -> S:
            prefix = f"{name}."
            keys = [key for key in values if key.startswith(prefix) and key != "task.name"]
            return settings.build(kind, {key.removeprefix(prefix): values[key] for key in keys}, prefix)

        seed = settings.build(_Seed, {"seed": values.get("seed", 0)}).seed
        task: AnyTask = section("task", task_kind)
        model = section("model", ModelSettings)
        thinking = section("thinking", ThinkingSettings).in_effect()
        if thinking.has_mlps:
            width = thinking.bottleneck_width(model)
            thinking = replace(
                thinking,
                mlp1=values.get("thinking.mlp1", max(thinking.mlp1, width)),
                mlp2=values.get("thinking.mlp2", max(thinking.mlp2, width)),
            )
        return cls(
            seed=seed,
            task_name=str(task_name),
            task=task,
            model=model,
            prompt=section("prompt", PromptSettings),
            thinking=thinking,
            train=section("train", TrainSettings),
            test=section("test", TestSettings),
        )

    def defaults(self) -> dict[str, Any]:
        """The default of each key that has one. A run saved before a key existed had that value."""
        defaults = {key: field.default for key, field in _fields(type(self.task)).items()}
        return {key: value for key, value in defaults.items() if value is not MISSING and key != INCIDENTAL}

    def flat(self) -> dict[str, Any]:
        """Every key, with its value."""
        values = {"seed": self.seed, "task.name": self.task_name}
        for section in ("task", *_SECTIONS):
            values |= {f"{section}.{name}": value for name, value in asdict(getattr(self, section)).items()}
        return values


def _fields(task_kind: type[AnyTask]) -> dict[str, dataclasses.Field[Any]]:
    """The field of each dotted key, for a run on this kind of task."""
    kinds: dict[str, type[Any]] = {"task": task_kind, **_SECTIONS}
    return {f"{section}.{field.name}": field for section, kind in kinds.items() for field in fields(kind)}
