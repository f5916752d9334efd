"""The user's own features: their source, for the recipe, and their functions."""

import ast
import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

from ebbwatch.errors import StudyError
from ebbwatch.settings import unknown

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def source_of(features: Sequence[str], folder: Path) -> dict[str, str]:
    """The code that the features can reach, by module, without comments or docstrings.

    A function that they never name is left out, so writing one for another study changes no recipe.
    """
    entries: dict[str, set[str]] = {}
    for feature in features:
        module, _, function = feature.partition(":")
        if not (module.isidentifier() and function.isidentifier()):
            raise StudyError(f'features.use: write {feature!r} as "module:function", with no ".py".')
        entries.setdefault(module, set()).add(function)
    code = {module: _reachable(_parse(folder / f"{module}.py"), names) for module, names in entries.items()}
    whole: set[str] = set()
    while imported := {name for tree in code.values() for name in _local_imports(tree, folder)} - whole:
        whole |= imported
        code |= {name: _parse(folder.joinpath(*name.split(".")).with_suffix(".py")) for name in imported}
    return {module: ast.unparse(tree) for module, tree in sorted(code.items())}


def words_in(code: dict[str, str]) -> set[str]:
    """Every attribute and string in the code: the ways in which it can name a column."""
    nodes = [node for source in code.values() for node in ast.walk(ast.parse(source))]
    return {node.attr for node in nodes if isinstance(node, ast.Attribute)} | {
        str(node.value) for node in nodes if isinstance(node, ast.Constant)
    }


@contextmanager
def imported(features: Sequence[str], folder: Path) -> Iterator[dict[str, Callable[..., Any]]]:
    """The functions, read afresh from `folder`. Nothing of them stays imported, so edits need no reload."""
    before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.append(str(folder))
    # Bytecode is matched to its source by size and second, which a quick edit can leave unchanged.
    sys.dont_write_bytecode = True
    invalidate_caches()
    try:
        yield {feature: _function(feature, folder) for feature in features}
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_bytecode
        for name in set(sys.modules) - before:
            if folder in Path(getattr(sys.modules[name], "__file__", None) or "").parents:
                del sys.modules[name]


def _function(feature: str, folder: Path) -> Callable[..., Any]:
    module, _, function = feature.partition(":")
    path = folder / f"{module}.py"
    try:
        names = runpy.run_path(str(path), run_name=f"studies.{module}")
    except Exception as error:
        raise StudyError(f"{path} fails on import: {error!r}") from None
    if not callable(names.get(function)):
        functions = [name for name, value in names.items() if callable(value)]
        raise StudyError(f"{path}: {unknown('function', function, functions)}")
    return names[function]


def _parse(path: Path) -> ast.Module:
    try:
        tree = ast.parse(path.read_bytes())
    except OSError as error:
        raise StudyError(f"features.use needs {path}, which cannot be read: {error.strerror}.") from None
    except SyntaxError as error:
        raise StudyError(f"{path}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return tree


def _reachable(tree: ast.Module, entries: set[str]) -> ast.Module:
    names = set(entries)
    while True:
        kept = [
            node
            for node in tree.body
            if not isinstance(node, _DEFINITIONS) or node.name in names or node.decorator_list
        ]
        module = ast.Module(kept, type_ignores=[])
        named = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
        if named <= names:
            return module
        names |= named


def _local_imports(tree: ast.Module, folder: Path) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None)
            names = [f"{package}.{alias.name}" if package else alias.name for alias in node.names]
            for name in filter(None, [package, *names]):
                for module in (name, f"{name}.__init__"):
                    if folder.joinpath(*module.split(".")).with_suffix(".py").is_file():
                        yield module
