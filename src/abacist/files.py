"""Reading users' text, and writing results without destroying anything of theirs."""

import hashlib
import json
import os
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from abacist.errors import AbacistError

CONFIG = "config.json"
MANIFEST = "abacist_files"
"""The key of config.json that lists the other files that Abacist wrote there, with their SHA-256."""
_SEAL_WORDS = "Written by Abacist, checksum "
_DIGITS = 16
SEAL = _SEAL_WORDS + "0" * _DIGITS
"""Stands in a file's text, and is filled in on writing. A file may be replaced only while its checksum holds."""


class NotOurs(AbacistError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is left alone, since Abacist did not write it or it has been changed. "
            "Choose another name, or delete the file."
        )


def decode(data: bytes, origin: str) -> str:
    """UTF-8 text, with any byte-order mark dropped and every line ending turned into a newline."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise AbacistError(f"{origin}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text:
        raise AbacistError(f"{origin}: this is not UTF-8 text (it has NUL bytes). Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise AbacistError(f"cannot read {path}: {error.strerror}.") from None


def read_input(name: str) -> tuple[str, str]:
    """What to call a file, or standard input for -, and its text."""
    if name == "-":
        return "standard input", decode(sys.stdin.buffer.read(), "standard input")
    return name, read_text(Path(name))


def write_file(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that a reader sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".abacist-") as staging:
        _stage(path, staging, data).replace(path)


def write_sealed(path: Path, data: bytes) -> None:
    """Write `data`, which holds SEAL, over nothing but an empty file or one of ours that is unchanged."""
    check_replaceable(path)
    write_file(path, seal(data))


def check_replaceable(path: Path) -> None:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise AbacistError(f"{path} is not a plain file. Choose another name.")
    if path.exists() and path.stat().st_size and not _is_sealed(path):
        raise NotOurs(path)


def seal(data: bytes) -> bytes:
    checksum = hashlib.sha256(data).hexdigest()[:_DIGITS]
    return data.replace(SEAL.encode(), (_SEAL_WORDS + checksum).encode(), 1)


def write_folder(
    folder: Path, config: Mapping[str, Any], files: Mapping[str, bytes], *, replace_trained: bool = False
) -> None:
    """Write config.json and `files`, replacing what Abacist wrote there and leaving all else alone."""
    ours = _files_we_wrote(folder)
    if not replace_trained:
        check_holds_no_training(folder)
    for name in (CONFIG, *files):
        if name not in ours and os.path.lexists(folder / name):
            raise NotOurs(folder / name)
    manifest = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    contents = {CONFIG: seal(to_json({"abacist_seal": SEAL, **config, MANIFEST: manifest})), **files}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".abacist-") as staging:
        staged = [_stage(folder / name, staging, data) for name, data in contents.items()]
        # In this order, a config never stands beside another model's weights, even for a moment.
        with _uninterrupted():
            for name in ours - {CONFIG}:
                (folder / name).unlink()
            for path in staged:
                path.replace(folder / path.name)


def check_holds_no_training(folder: Path) -> None:
    """Work that took training is replaced only by the run that it belongs to."""
    place = folder.resolve()
    if place.name == "model" and (place.parent / "run.json").exists():
        raise AbacistError(f"{folder} belongs to a training run, and is left alone. Choose another name.")
    if not _is_sealed(folder / CONFIG):
        return
    config = json.loads((folder / CONFIG).read_bytes())
    # In format 1, only compiled models had named directions.
    if config.get("trained") or (config.get("format_version") == 1 and not config.get("directions")):
        raise AbacistError(f"{folder} holds a trained model, and is left alone. Choose another name, or delete it.")


def to_json(value: object) -> bytes:
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()


def _is_sealed(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    data = path.read_bytes()
    blank, found = re.subn(f"{_SEAL_WORDS}[0-9a-f]{{{_DIGITS}}}".encode(), SEAL.encode(), data, count=1)
    return bool(found) and seal(blank) == data


def _stage(target: Path, staging: str, data: bytes) -> Path:
    try:
        with (path := Path(staging, target.name)).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    return path


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C waits until the block is over."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    earlier = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _files_we_wrote(folder: Path) -> set[str]:
    if folder.exists() and not folder.is_dir():
        raise AbacistError(f"{folder} is a file, and a folder is needed. Choose another name.")
    if not _is_sealed(folder / CONFIG):
        return set()
    manifest = json.loads((folder / CONFIG).read_bytes()).get(MANIFEST, {})
    return {CONFIG} | {
        path.name
        for path in folder.iterdir()
        if path.name in manifest
        and path.is_file()
        and hashlib.sha256(path.read_bytes()).hexdigest() == manifest[path.name]
    }
