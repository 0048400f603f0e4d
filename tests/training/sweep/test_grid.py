"""Presets, grids and the options for Slurm."""

from pathlib import Path

import pytest

import abacist
from abacist import AbacistError
from abacist.training.sweep import slurm
from abacist.training.sweep.grid import read_grid
from abacist.training.sweep.presets import presets


def test_every_preset_in_the_package_is_listed_under_a_name_of_its_own():
    names = sorted(path.stem for path in Path(abacist.__file__).parent.rglob("*.toml"))
    assert list(presets()) == names
    assert {"data", "depth", "life-6", "parity", "decompile-demo"} < set(names)


def test_a_key_that_is_set_twice_is_refused():
    with pytest.raises(AbacistError, match=r"train\.steps is set twice"):
        read_grid("life-4", {"train.steps": 1, "train": {"steps": 2}})


def test_jobs_limits_a_slurm_array():
    assert slurm.parameters({}, threads=1, jobs=3)["array_parallelism"] == 3
    with pytest.raises(AbacistError, match="Give one"):
        slurm.parameters({"array-parallelism": 5}, threads=1, jobs=3)


def test_a_slurm_option_wins_however_it_is_spelt():
    assert slurm.parameters({"cpus-per-task": 8}, threads=2, jobs=None)["cpus_per_task"] == 8
