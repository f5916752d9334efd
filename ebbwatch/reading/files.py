"""What is asked of a file before it is read, and how a refusal names it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ebbwatch.errors import DataError

SIZE_LIMIT = 4 * 2**30


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put the file's name before any complaint about its contents."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{path}: {error}") from error


def require_file(path: Path) -> None:
    """Refuse anything but an ordinary file with something in it."""
    if not path.exists():
        raise DataError("there is no such file. Check the path.")
    if not path.is_file():
        raise DataError(f"this is {'a folder' if path.is_dir() else 'a device'}, not a file. Name the file.")
    if not path.stat().st_size:
        raise DataError("the file is empty. Export or download it again.")
    require_size(path.stat().st_size)


def signature_of(path: Path) -> bytes:
    """Return the first bytes, which tell a file's format."""
    with path.open("rb") as file:
        return file.read(4)


def require_size(size: int) -> None:
    """Refuse more bytes than the limit, on disk or once unpacked."""
    if size > SIZE_LIMIT:
        raise DataError(
            f"the data are too large: over the size limit of {SIZE_LIMIT / 2**30:g} GiB. "
            "Export only the symbols that you need."
        )


def choose_key(keys: Sequence[str], key: str | None, what: str) -> str:
    """Return the table or sheet that `key` names, or else the only one."""
    if not keys:
        raise DataError(f"the file holds no {what} of data. Export it again.")
    if key in keys or (key is None and len(keys) == 1):
        return key or keys[0]
    cause = f"there is no {what} with the key {key!r}" if key else f"there are {len(keys)} {what}s"
    raise DataError(f"{cause}. Set key (--key on the command line) to one of: {some(keys)}.")


def some(names: Sequence[object], most: int = 12, *, unlisted: int = 0) -> str:
    """List the first few names, and count the rest with those that are `unlisted`."""
    rest = max(len(names) - most, 0) + unlisted
    more = f" and {rest} more" if rest else ""
    return ", ".join(map(str, names[:most])) + more
