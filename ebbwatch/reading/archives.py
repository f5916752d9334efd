"""Compressed files, unpacked so that what they hold can be read like any other file."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from ebbwatch.errors import DataError
from ebbwatch.reading.files import choose_key, require_size, signature_of

_STREAMS = {b"\x1f\x8b": gzip.GzipFile, b"BZh": bz2.BZ2File, b"\xfd7zX": lzma.LZMAFile}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


@contextmanager
def unpacked(path: Path, key: str | None) -> Iterator[tuple[Path, str | None]]:
    """Give the file to read, and `key` unless that named it in an archive. A plain file is given as it is."""
    with ExitStack() as stack:
        packed, key = _open_packed(path, key, stack)
        if packed is None:
            yield path, key
            return
        copy = Path(stack.enter_context(TemporaryDirectory())) / "unpacked"
        with copy.open("wb") as file:
            while chunk := packed.read(2**22):
                require_size(file.tell() + len(chunk))
                file.write(chunk)
        yield copy, key


def _open_packed(path: Path, key: str | None, stack: ExitStack) -> tuple[IO[bytes] | BufferedIOBase | None, str | None]:
    signature = signature_of(path)
    for start, stream in _STREAMS.items():
        if signature.startswith(start):
            return stack.enter_context(stream(path)), key
    if signature != b"PK\x03\x04" or is_workbook(archive := stack.enter_context(zipfile.ZipFile(path))):
        return None, key
    # macOS adds a hidden twin of each file.
    files = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise DataError("the archive has a password. Unpack it first.")
    if len(files) == 1 and key not in files:
        return stack.enter_context(archive.open(files[0])), key
    return stack.enter_context(archive.open(choose_key(files, key, "file"))), None
