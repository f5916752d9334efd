"""Import the user's code from its source as it is now, see which files that takes, and leave nothing imported."""

import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

PACKAGE = "studies"  # the folder's name as a package, which a feature's relative imports start from

_LIBRARY_FOLDERS = (
    Path(sysconfig.get_path("stdlib")),
    Path(sys.base_exec_prefix, "DLLs"),
    # A checkout of ebbwatch is in no site-packages.
    *(Path(__file__).parents[2] / package for package in ("ebbwatch", "assets", "data_checks", "pipelines")),
)
_files_read: list[set[str]] = []  # one set for each block that is open


@contextmanager
def importing_afresh(folder: Path) -> Iterator[Callable[[], set[Path]]]:
    """Make `folder` importable. Give a function that lists the files of user code loaded in the block so far."""
    _watch_reads()
    path, wrote_bytecode = list(sys.path), sys.dont_write_bytecode
    # What a notebook has imported may be out of date, and would be used without being loaded.
    hidden = {name: sys.modules.pop(name) for name in _user_modules()}
    # Last, however Python was started, so that a file in the folder never stands in for a library.
    sys.path[:] = [*(entry for entry in path if Path(entry).resolve() != folder.resolve()), str(folder)]
    sys.dont_write_bytecode = True
    package = ModuleSpec(PACKAGE, None)
    package.submodule_search_locations = [str(folder)]
    sys.modules[PACKAGE] = module_from_spec(package)
    invalidate_caches()
    read: set[str] = set()
    _files_read.append(read)
    try:
        yield lambda: _files_loaded(read)
    finally:
        _files_read.pop()
        for name in _user_modules():
            del sys.modules[name]
        sys.modules.update(hidden)
        added_by_libraries = [entry for entry in sys.path if entry not in path and not is_user_code(str(entry))]
        sys.path[:], sys.dont_write_bytecode = path + added_by_libraries, wrote_bytecode


@cache
def is_user_code(place: str) -> bool:
    """Whether a file or a folder belongs neither to Python, nor to an installed library, nor to ebbwatch."""
    if "site-packages" in place or "dist-packages" in place:
        return False
    return not any(Path(place).is_relative_to(folder) for folder in _LIBRARY_FOLDERS)


def _user_modules() -> dict[str, str]:
    """The file of each imported module of user code, or the folder of a package that has no file."""
    places = {}
    for name, module in list(sys.modules.items()):
        try:
            # A plain getattr would wake the modules that libraries load lazily.
            spec = object.__getattribute__(module, "__spec__")
        except AttributeError:
            continue
        if isinstance(spec, ModuleSpec) and name not in ("__main__", "__mp_main__"):
            place = spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or ()), None)
            if place and is_user_code(place):
                places[name] = place
    return places


def _files_loaded(read: set[str]) -> set[Path]:
    """Compiled extensions and modules in archives are not read as source, so the imported modules count too."""
    modules = [place for place in map(Path, _user_modules().values()) if not place.is_dir()]
    sources = [file for file in map(Path, read) if file.is_file()]
    return {file.resolve() for file in modules + sources}


@cache
def _watch_reads() -> None:
    """An audit hook sees every way of loading a file, `exec` and `runpy` too. It cannot be removed: add it once."""
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _files_read or not isinstance(arguments[0], str | os.PathLike):
        return
    file = os.fsdecode(arguments[0])
    if not (file.endswith((".py", ".pyc")) and is_user_code(file.removeprefix(sys.pycache_prefix or ""))):
        return
    if file.endswith(".pyc"):
        # Bytecode is matched to its source by size and second, which a quick edit can leave unchanged.
        # When it cannot be opened, Python reads the source.
        raise OSError(f"{file} is bytecode, and features are read from their source")
    # Warnings and tracebacks read a caller's source through tokenize, only to quote it.
    if sys._getframe(1).f_globals.get("__name__") != "tokenize":
        _files_read[-1].add(file)
