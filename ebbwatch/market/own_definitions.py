"""Which functions and classes of its own module a feature can reach, told without running it."""

import ast
import re

DEFINITIONS = (ast.FunctionDef, ast.ClassDef)

_OWN_NAMESPACE = {"globals", "eval", "exec"}
_CURRENT_NAMESPACE = {"locals", "vars"}
_ANY_NAMESPACE = {"__globals__", "f_globals", "f_locals", "getmodule"}
_UNNAMED_CLASSES = {"__subclasses__", "__init_subclass__", "metaclass"}


def reachable(tree: ast.Module, entries: set[str]) -> ast.Module:
    """The module without the functions and classes that neither `entries` nor its other statements lead to by name."""
    names = set(entries)
    while True:
        kept = [
            node for node in tree.body if not isinstance(node, DEFINITIONS) or node.name in names or node.decorator_list
        ]
        module = ast.Module(kept, type_ignores=[])
        if (named := _variables(module)) <= names:
            return module
        names |= named


def may_look_up(module: str, whole: ast.Module, code: dict[str, ast.Module]) -> bool:
    """Whether `code` can get at a definition that is in the `whole` module, and that its part of the module lacks."""
    part = code[module]
    kept = {node.name for node in part.body if isinstance(node, DEFINITIONS)}
    left_out = [node for node in whole.body if isinstance(node, DEFINITIONS) and node.name not in kept]
    top_level = ast.Module([node for node in part.body if not isinstance(node, DEFINITIONS)], type_ignores=[])
    anywhere = {name for tree in code.values() for name in _identifiers(tree)}
    return bool(
        _variables(part) & _OWN_NAMESPACE
        or _variables(top_level) & _CURRENT_NAMESPACE
        or anywhere & _ANY_NAMESPACE
        or any(uses_sys("modules", tree) for tree in code.values())
        or (anywhere & _UNNAMED_CLASSES and any(isinstance(node, ast.ClassDef) for node in left_out))
        or _pandas_may_evaluate(part, {node.name for node in left_out})
    )


def uses_sys(attribute: str, tree: ast.Module) -> bool:
    """Whether the code has `sys.ATTRIBUTE`, or imports it from `sys`."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("sys"), name) if name == attribute:
                return True
            case ast.ImportFrom("sys", aliases) if any(alias.name == attribute for alias in aliases):
                return True
    return False


def _identifiers(tree: ast.AST) -> set[str]:
    """The attributes, keyword arguments, imported names and functions that the code spells out."""
    fields = {ast.Attribute: "attr", ast.keyword: "arg", ast.alias: "name", ast.FunctionDef: "name"}
    return {getattr(node, fields[type(node)]) for node in ast.walk(tree) if type(node) in fields}


def _variables(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _pandas_may_evaluate(tree: ast.Module, names: set[str]) -> bool:
    """pandas' `eval` and `query` look up the words of an expression among their caller's names."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(attr="eval" | "query"), [ast.Constant(str(expression)), *_]):
                if names.intersection(re.findall(r"\w+", expression)):
                    return True
            case ast.Call(ast.Attribute(attr="eval" | "query")):
                return True
    return False
