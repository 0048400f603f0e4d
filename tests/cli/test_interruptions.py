"""Missing files, full disks, closed pipes and Ctrl-C."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import abacist

COMMAND = [sys.executable, "-m", "abacist"]
WRITERS = [
    "run majority ab --trace out",
    "compile majority -o out",
    "decide a+b -o out",
    "decompile model -o out",
    "circuit majority --length 3 -o out",
    "train life-4 -o out",
    "steps pointers -o out",
    "study majority -o out",
    "demo -o out",
]


@pytest.mark.parametrize(
    "args",
    [
        *(
            f"{command} missing.cr"
            for command in (
                "info",
                "decompile",
                "spectrum",
                "report",
                "protocol --guess",
                "verify dyck1",
                "decide --input",
                "run dyck1 --input",
            )
        ),
        *(f"{command} missing.cr -o out" for command in ("compile", "circuit --length 3", "train", "study")),
    ],
)
def test_a_missing_file(cli, args):
    outcome = cli(*args.split())
    assert (outcome.status, "missing.cr" in outcome.err, Path("out").exists()) == (2, True, False)


@pytest.mark.parametrize("args", WRITERS)
def test_a_full_disk_leaves_no_half_written_file(cli, args, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    abacist.compile("majority", "model", check=False)
    monkeypatch.setattr(os, "fsync", full)
    outcome = cli(*args.split())
    assert (outcome.status, outcome.err.startswith("error: out"), "No space left" in outcome.err) == (2, True, True)
    assert [p for p in Path().rglob("*") if p.is_file() and p.stat().st_size and p.parts[0] != "model"] == []


def test_ctrl_c_waits_for_a_model_to_be_whole(tmp_path, monkeypatch):
    abacist.compile("dyck1", tmp_path, check=False)
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (signal.raise_signal(signal.SIGINT), replace(*paths)))
    with pytest.raises(KeyboardInterrupt):
        abacist.compile("majority", tmp_path, check=False)
    assert abacist.load(tmp_path).accepts("aab")


@pytest.mark.parametrize(
    "args", ["run tm:1RB1RB_1LA1LA --max-steps 99999999999", "train life-4 -o out -j 1 --set train.steps=99999"]
)
def test_ctrl_c_stops_a_long_job(args, tmp_path):
    with subprocess.Popen([*COMMAND, *args.split()], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while args.startswith("train") and process.poll() is None and not list(tmp_path.glob("out/runs/*/.progress")):
            time.sleep(0.05)
        assert args.startswith("train") or "a second" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        message = process.communicate(timeout=30)[1]
    assert (process.returncode, "interrupted" in message, "Traceback" in message) == (130, True, False)


def test_a_closed_pipe_loses_no_file(tmp_path):
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run([*COMMAND, "decide", "a+b", "-o", tmp_path / "p.cr"], stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert (done.returncode, done.stderr, abacist.load(tmp_path / "p.cr").accepts("ab")) == (141, b"", True)
