"""The user's own features: their source, for the recipe, and their functions."""

import ast
import runpy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ebbwatch.errors import StudyError
from ebbwatch.market import own_modules
from ebbwatch.market.fresh_imports import PACKAGE, importing_afresh
from ebbwatch.market.own_definitions import may_look_up, reachable
from ebbwatch.market.own_modules import file_of, is_empty, parse
from ebbwatch.settings import unknown

_WHOLE = ":whole"


def source_of(features: Sequence[str], folder: Path) -> dict[str, str]:
    """The code that the features can reach, by module, without comments or docstrings. None of it is run.

    A function that they never name is left out, so writing one for another study changes no recipe.

    Records hold this dict, so the text under a key must stay the same for the same code. Hence a feature's module whose
    other functions can be reached indirectly has a second entry, `MODULE:whole`.
    """
    entries = _functions_by_module(features)
    trees = {module: reachable(parse(folder, module), names) for module, names in entries.items()}
    whole: set[str] = set()
    while named := {name for tree in trees.values() for name in own_modules.named_in(tree, folder)} - whole:
        whole |= named
        trees |= {name: parse(folder, name) for name in named}
    code = {module: ast.unparse(tree) for module, tree in trees.items()}
    for module, tree in _reached_indirectly(trees, whole, folder).items():
        if module not in code and not is_empty(tree):
            code[module] = ast.unparse(tree)
        elif module in code and (text := ast.unparse(tree)) != code[module]:
            code[module + _WHOLE] = text
    return dict(sorted(code.items()))


def path_of(key: str) -> str:
    """The file that a key of `source_of` stands for, from the studies folder: `lib/__init__.py` for `lib.__init__`."""
    return file_of(key.removesuffix(_WHOLE))


def words_in(code: dict[str, str]) -> set[str]:
    """Every attribute and string in the code: the ways in which it can name a column."""
    nodes = [node for source in code.values() for node in ast.walk(ast.parse(source))]
    return {node.attr for node in nodes if isinstance(node, ast.Attribute)} | {
        str(node.value) for node in nodes if isinstance(node, ast.Constant)
    }


@contextmanager
def imported(features: Sequence[str], folder: Path) -> Iterator[dict[str, Callable[..., Any]]]:
    """The functions, read afresh from `folder`. Nothing of them stays imported, so edits need no reload.

    If they load user code that the recipe lacks, the block ends in a StudyError: keep no result before it has ended.
    """
    if not features:
        yield {}
        return
    recipe = {(folder / path_of(key)).resolve() for key in source_of(features, folder)}
    with importing_afresh(folder) as files_loaded:
        functions = {feature: _function(feature, folder) for feature in features}
        _require_in_recipe(files_loaded(), recipe, folder)
        yield functions
        _require_in_recipe(files_loaded(), recipe, folder)


def _functions_by_module(features: Sequence[str]) -> dict[str, set[str]]:
    entries: dict[str, set[str]] = {}
    for feature in features:
        module, _, function = feature.partition(":")
        if not (module.isidentifier() and function.isidentifier()):
            raise StudyError(f'features.use: write {feature!r} as "module:function", with no ".py".')
        entries.setdefault(module, set()).add(function)
    return entries


def _reached_indirectly(trees: dict[str, ast.Module], whole: set[str], folder: Path) -> dict[str, ast.Module]:
    """The modules, in full, that the code can reach beyond those of `trees` that are `whole` already."""
    more: dict[str, ast.Module] = {}
    while True:
        known = trees | more
        reached = own_modules.loadable_by(known, folder)
        reached |= {module for module in trees.keys() - whole if may_look_up(module, parse(folder, module), known)}
        if not (new := reached - whole - more.keys()):
            return more
        more |= {module: parse(folder, module) for module in new}


def _function(feature: str, folder: Path) -> Callable[..., Any]:
    module, _, function = feature.partition(":")
    path = folder / file_of(module)
    try:
        names = runpy.run_path(str(path), run_name=f"{PACKAGE}.{module}")
    except (Exception, SystemExit) as error:
        raise StudyError(f"{path} fails on import: {error!r}") from None
    if not callable(names.get(function)):
        functions = [name for name, value in names.items() if callable(value)]
        raise StudyError(f"{path}: {unknown('function', function, functions)}")
    return names[function]


def _require_in_recipe(loaded: set[Path], recipe: set[Path], folder: Path) -> None:
    for path in sorted(loaded - recipe):
        if own_modules.holds_code(path):
            raise StudyError(
                f"The features load {path}, which is not in their recipe, so an edit to it would go unnoticed. "
                f"Put its source in {folder}, or a link to it, and name it in an `import` statement. "
                "If it is a library, install it, and not as editable."
            )
