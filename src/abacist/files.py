"""Reading users' text, and writing results without destroying anything of theirs."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from abacist.errors import AbacistError

CONFIG = "config.json"
MANIFEST = "abacist_files"
"""The key of config.json that lists the other files that Abacist wrote there, with their SHA-256."""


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


def write_file(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that a reader sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".abacist-") as staging:
        _stage(Path(staging, path.name), data).replace(path)


def write_marked(path: Path, text: str, mark: str) -> None:
    """Write `text`, which starts with `mark`, over nothing but an earlier file with that mark."""
    if path.exists():
        if not path.is_file():
            raise AbacistError(f"{path} is not a plain file. Choose another name.")
        with path.open("rb") as existing:
            if existing.read(len(mark.encode())) not in (b"", mark.encode()):
                raise AbacistError(f"{path} exists and Abacist did not write it. Choose another name.")
    write_file(path, text.encode())


def write_folder(folder: Path, config: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Write config.json and `files`, replacing what Abacist wrote there and leaving all else alone."""
    ours = _files_we_wrote(folder)
    for name in (CONFIG, *files):
        if name not in ours and os.path.lexists(folder / name):
            raise AbacistError(
                f"{folder / name} is not a file that Abacist wrote, or has been changed since, so it "
                "is left alone. Choose another folder, or delete the file."
            )
    manifest = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    contents = {CONFIG: to_json({**config, MANIFEST: manifest}), **files}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".abacist-") as staging:
        staged = [_stage(Path(staging, name), data) for name, data in contents.items()]
        # In this order, a config never stands beside another model's weights, even for a moment.
        for name in ours - {CONFIG}:
            (folder / name).unlink()
        for path in staged:
            path.replace(folder / path.name)


def to_json(value: object) -> bytes:
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()


def _stage(path: Path, data: bytes) -> Path:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return path


def _files_we_wrote(folder: Path) -> set[str]:
    if folder.exists() and not folder.is_dir():
        raise AbacistError(f"{folder} is a file, and a folder is needed. Choose another name.")
    try:
        manifest = dict(json.loads((folder / CONFIG).read_bytes())[MANIFEST])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return set()
    return {CONFIG} | {
        path.name
        for path in folder.iterdir()
        if path.name in manifest
        and path.is_file()
        and hashlib.sha256(path.read_bytes()).hexdigest() == manifest[path.name]
    }
