"""Which modules of the studies folder the user's code can load, told without running it.

A module goes by its path from that folder, with dots: `lib.vol`, `lib.__init__`.
"""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ebbwatch.errors import StudyError
from ebbwatch.market.fresh_imports import PACKAGE, is_user_code
from ebbwatch.market.own_definitions import DEFINITIONS, uses_sys

_LOADERS = {"import_module", "__import__", "run_module", "run_path", "exec", "exec_module", "load_module"}


def file_of(module: str) -> str:
    """The module's path from the studies folder."""
    return module.replace(".", "/") + ".py"


def parse(folder: Path, module: str) -> ast.Module:
    """The module's code, without its docstrings."""
    path = folder / file_of(module)
    try:
        tree = ast.parse(path.read_bytes())
    except OSError as error:
        raise StudyError(f"features.use needs {path}, which cannot be read: {error.strerror}.") from None
    except SyntaxError as error:
        raise StudyError(f"{path}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return tree


def is_empty(tree: ast.Module) -> bool:
    """Whether a parsed module does nothing, as a package's `__init__.py` often does."""
    return all(isinstance(node, ast.Pass) for node in tree.body)


def holds_code(path: Path) -> bool:
    """Whether a file is anything but an empty module."""
    if path.suffix != ".py" or "." in path.stem or not path.is_file():
        return True
    return not is_empty(parse(path.parent, path.stem))


def named_in(tree: ast.Module, folder: Path) -> set[str]:
    """The modules whose names the import statements spell out, whatever dots lead them.

    Stored recipes have a key for just these, so the rule is fixed. `loadable_by` finds the rest.
    """
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            names |= {package, *(_join(package, alias.name) for alias in node.names)}
    return _existing(names, folder)


def loadable_by(code: dict[str, ast.Module], folder: Path) -> set[str]:
    """Every module that the code can load, with the packages above it. All of them, where that cannot be told."""
    if any(_loads_by_computed_name(tree) for tree in code.values()):
        return set(_all_modules(folder))
    names = {name for module, tree in code.items() for name in _imports(tree, module, folder)}
    names |= {name.removeprefix(f"{PACKAGE}.") for name in names}
    if any(uses_sys("path", tree) for tree in code.values()):
        subfolders = {parent for module in _all_modules(folder) for parent in _with_parents(module)[:-1]}
        names |= {_join(subfolder, name) for subfolder in subfolders for name in names}
    return _existing({parent for name in names for parent in _with_parents(name)}, folder)


def _imports(tree: ast.Module, module: str, folder: Path) -> Iterator[str]:
    """The full names of what `module` imports. Some are no modules: `from a import b` gives `a.b`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = [PACKAGE, *module.split(".")][: -node.level] if node.level else []
            package = _join(*above, node.module or "")
            names = [alias.name for alias in node.names]
            if names == ["*"]:
                names = _exported(package.removeprefix(f"{PACKAGE}."), folder)
            yield from (package, *(_join(package, name) for name in names))
        elif name := _literal_import(node):
            yield name


def _exported(package: str, folder: Path) -> list[str]:
    """The submodules that `from package import *` can load: those in `__all__`, or any if that is computed."""
    init = f"{package}.__init__"
    if not (folder / file_of(init)).is_file():
        return []
    nodes = list(ast.walk(parse(folder, init)))
    mentions = [node for node in nodes if isinstance(node, ast.Name) and node.id == "__all__"]
    if not mentions:
        return []
    for node in nodes:
        if isinstance(node, ast.Assign) and node.targets == mentions:
            with suppress(ValueError, TypeError):
                return [str(name) for name in ast.literal_eval(node.value)]
    return [path.stem for path in (folder / file_of(init)).parent.iterdir()]


def _literal_import(node: ast.AST) -> str | None:
    """The name in a call such as `import_module("a.b")`."""
    match node:
        case ast.Call(function, [ast.Constant(str(name))], []) if not name.startswith("."):
            return name if _name_of(function) in ("import_module", "__import__") else None
    return None


def _loads_by_computed_name(tree: ast.Module) -> bool:
    nodes = list(ast.walk(tree))
    literal = [node.func for node in nodes if isinstance(node, ast.Call) and _literal_import(node)]
    return any(_name_of(node) in _LOADERS and node not in literal for node in nodes)


def _name_of(node: ast.AST) -> str | None:
    """What a variable or an attribute is called, or a name that is imported under another."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name, str()):
            return name
    return None


def _all_modules(folder: Path) -> Iterator[str]:
    """Links are followed. A name with a dot cannot be imported, which leaves out hidden folders too."""
    for parent, subfolders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        parts = here.relative_to(folder).parts
        in_a_loop = any(here.samefile(above) for above in here.parents[: len(parts)])
        if in_a_loop or not is_user_code(parent):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if "." not in name]
        for path in (here / name for name in files):
            if path.suffix == ".py" and "." not in path.stem and path.is_file():
                yield _join(*parts, path.stem)


def _existing(names: set[str], folder: Path) -> set[str]:
    modules = {module for name in names if name for module in (name, f"{name}.__init__")}
    return {module for module in modules if (folder / file_of(module)).is_file()}


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [_join(*parts[: depth + 1]) for depth in range(len(parts))]


def _join(*parts: str) -> str:
    return ".".join(filter(None, parts))
