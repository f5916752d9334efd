"""Digests, locks, and writes that are whole or absent."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

_log = logging.getLogger("ebbwatch")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path that takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> Path:
    with replacing(path) as draft:
        draft.write_bytes(content)
    return path


def write_unless_open(path: Path, content: bytes | None) -> Path:
    """Write a file that is only for people to read, or with no `content` remove it.

    On Windows a file that Excel has open cannot be touched. That is no reason to fail, since the next run writes it.
    """
    try:
        if content is None:
            path.unlink(missing_ok=True)
        else:
            write_whole(path, content)
    except PermissionError:
        if not (path.exists() and os.access(path.parent, os.W_OK)):
            raise
        _log.warning("%s is open in another program, so it is out of date. Close it, and run again.", path)
    return path


def write_json(path: Path, value: object) -> None:
    write_whole(path, json.dumps(value).encode())


def lock(cache: Path, name: str) -> FileLock:
    """A lock among a project's processes, which dies with the process that holds it."""
    folder = cache / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / name)


def digest(value: object) -> str:
    """The SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, read again only when the file has been touched."""
    stat = path.stat()
    return _file_digest(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=1024)
def _file_digest(path: Path, _stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
