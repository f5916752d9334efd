import importlib
import py_compile
import sys
import zipfile

import pytest

from ebbwatch.errors import StudyError
from ebbwatch.market.own_features import imported, path_of, source_of

SIZE = "def size():\n    return 1"
SPARE = "def spare():\n    return 7"
HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "studies"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def feature(head, value="size()"):
    return f"{head}\n\ndef f():\n    return {value}".strip()


def recipe(folder):
    return source_of(["mine:f"], folder)


def value(folder):
    with imported(["mine:f"], folder) as functions:
        return functions["mine:f"]()


# The feature's module, the file that holds `size`, and any others.
WAYS_TO_REACH = {
    "relative": (feature("from lib import size"), "lib/vol.py", {"lib/__init__.py": "from .vol import size"}),
    "from dot": (feature("import lib", "lib.vol.size()"), "lib/vol.py", {"lib/__init__.py": "from . import vol"}),
    "three dots": (feature("from a.b.c.d import size"), "a/vol.py", {"a/b/c/d.py": "from ...vol import size"}),
    "relative in the feature": (feature("from .lib.vol import size"), "lib/vol.py", {}),
    "through studies": (feature("from studies.vol import size"), "vol.py", {}),
    "parent package": (feature("import a.b.c", "a.size()"), "a/__init__.py", {"a/b/c.py": ""}),
    "middle package": (feature("import a.b.c", "a.b.size()"), "a/b/__init__.py", {"a/b/c.py": ""}),
    "relative star": (feature("from lib import *"), "lib/vol.py", {"lib/__init__.py": "from .vol import *"}),
    "__all__": (feature("from lib import *", "vol.size()"), "lib/vol.py", {"lib/__init__.py": "__all__ = ['vol']"}),
    "computed __all__": (
        feature("from lib import *", "vol.size()"),
        "lib/vol.py",
        {"lib/__init__.py": "__all__ = []\n__all__ += ['v' + 'ol']"},
    ),
    "namespace package": (feature("from space.a import size"), "space/b.py", {"space/a.py": "from .b import size"}),
    "inside a function": (
        feature("from lib.a import later", "later()"),
        "lib/b.py",
        {"lib/a.py": "def later():\n    from .b import size\n    return size()"},
    ),
    "import_module": (feature("import importlib", "importlib.import_module('lib.vol').size()"), "lib/vol.py", {}),
    "renamed": (feature("from importlib import import_module as get", "get('vol').size()"), "vol.py", {}),
    "computed name": (feature("", "__import__('v' + 'ol').size()"), "vol.py", {}),
    "fromlist": (feature("", "__import__('lib', fromlist=['vol']).vol.size()"), "lib/vol.py", {}),
    "run_module": (feature("import runpy", "runpy.run_module('vol')['size']()"), "vol.py", {}),
    "run_path": (feature(HERE + "import runpy", "runpy.run_path(HERE / 'my-vol.py')['size']()"), "my-vol.py", {}),
    "exec": (feature(HERE + "exec((HERE / 'vol.py').read_text())"), "vol.py", {}),
    "spec": (
        feature(
            HERE + "from importlib import util\nspec = util.spec_from_file_location('v', HERE / 'vol.py')\n"
            "v = util.module_from_spec(spec)\nspec.loader.exec_module(v)",
            "v.size()",
        ),
        "vol.py",
        {},
    ),
    "subfolder on sys.path": (
        feature(HERE + "import sys\nsys.path.insert(0, str(HERE / 'x/y'))\nfrom vol import size"),
        "x/y/vol.py",
        {},
    ),
}


@pytest.mark.parametrize(("mine", "file", "others"), WAYS_TO_REACH.values(), ids=WAYS_TO_REACH)
def test_an_edit_changes_both_the_recipe_and_the_value(mine, file, others, folder):
    write(folder, {"mine.py": mine, file: SIZE} | others)
    # Bytecode that Python never compares with its source: the worst that a __pycache__ can hold.
    py_compile.compile(folder / file, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    before, search_path = recipe(folder), list(sys.path)
    assert value(folder) == 1
    write(folder, {file: SIZE.replace("1", "2")})
    assert [path_of(key) for key, text in recipe(folder).items() if text != before[key]] == [file]
    assert (value(folder), sys.path) == (2, search_path)


@pytest.mark.parametrize(
    ("head", "call"),
    [
        ("", "globals()['si' + 'ze']()"),
        ("", "eval('size()')"),
        ("ALL = vars()", "ALL['size']()"),
        ("import sys\nME = sys.modules[__name__]", "getattr(ME, 'size')()"),
        ("", "f.__globals__['size']()"),
        ("import pandas as pd", "pd.DataFrame({'a': [0]}).eval('a + @size()')[0]"),
        ("from importlib import import_module", "import_module('mine').size()"),
    ],
)
def test_a_function_that_is_looked_up_by_name_is_in_the_recipe(head, call, folder):
    write(folder, {"mine.py": f"{SIZE}\n{feature(head, call)}"})
    code = recipe(folder)
    assert value(folder) == 1
    assert {key: SIZE in text for key, text in code.items()} == {"mine": False, "mine:whole": True}
    assert path_of("mine:whole") == "mine.py"


def test_a_class_that_registers_itself_is_in_the_recipe(folder):
    classes = "class Rule:\n    pass\nclass Mine(Rule):\n    size = 21"
    write(folder, {"mine.py": feature(classes, "Rule.__subclasses__()[0].size")})
    assert "size = 21" in recipe(folder)["mine:whole"]


@pytest.mark.parametrize(
    ("mine", "others", "keys"),
    [
        (feature("import numpy as np", "getattr(np, 'pi')"), {}, []),
        (feature("import importlib", "importlib.import_module('numpy').pi"), {}, []),
        (feature("import pandas as pd", "pd.eval('1 + 1')"), {}, []),
        (feature("", "'{}'.format(locals())"), {}, []),
        (feature("import sys\nsys.path.append('.')\nfrom vol import size"), {"vol.py": SIZE}, ["vol"]),
        (feature("from vol import size"), {"vol.py": "ALL = globals()\n\n" + SIZE}, ["vol"]),
        (feature("from a.b import size"), {"a/__init__.py": '"""Mine."""', "a/b.py": SIZE}, ["a.b"]),
        (feature("from a import b", "b.size()"), {"a/__init__.py": "", "a/b.py": SIZE}, ["a.__init__", "a.b"]),
        (feature("from a import *"), {"a/__init__.py": SIZE, "a/b.py": SIZE}, ["a.__init__"]),
    ],
)
def test_stored_recipes_keep_their_keys_and_text(mine, others, keys, folder):
    write(folder, {"mine.py": f"{mine}\n{SPARE}", "unrelated.py": SPARE} | others)
    assert recipe(folder) == {"mine": mine} | {key: others[path_of(key)] for key in keys}
    assert value(folder)


def test_reading_the_source_runs_none_of_it(folder):
    write(folder, {"mine.py": feature("import lib.vol"), "lib/__init__.py": "1 / 0", "lib/vol.py": SIZE})
    assert [path_of(key) for key in recipe(folder)] == ["lib/__init__.py", "lib/vol.py", "mine.py"]


OUTSIDE = {
    "sys.path": feature("import sys\nsys.path.insert(0, {outside!r})\nfrom far import size"),
    "exec": feature("from pathlib import Path\nexec(Path({outside!r}, 'far.py').read_text())"),
    "run_path when called": feature("import runpy", "runpy.run_path({outside!r} + '/far.py')['size']()"),
    "archive": feature("import sys\nsys.path.insert(0, {outside!r} + '/all.zip')\nfrom far import size"),
}


@pytest.mark.parametrize("mine", OUTSIDE.values(), ids=OUTSIDE)
def test_code_from_another_folder_is_refused(mine, folder, tmp_path):
    write(tmp_path, {"outside/far.py": SIZE, "studies/mine.py": mine.format(outside=str(tmp_path / "outside"))})
    with zipfile.ZipFile(tmp_path / "outside/all.zip", "w") as archive:
        archive.writestr("far.py", SIZE)
    with pytest.raises(StudyError, match=r"far\.py, which is not in their recipe"):
        value(folder)
    assert "far" not in sys.modules


@pytest.fixture
def notebook(monkeypatch):
    """Import a module as a session with that folder on PYTHONPATH would."""

    def load(folder, name):
        monkeypatch.syspath_prepend(folder)
        loaded.append(name)
        return importlib.import_module(name)

    loaded = []
    yield load
    for name in loaded:
        del sys.modules[name]


def test_code_on_pythonpath_is_refused_though_imported_before_and_passes_once_linked(folder, tmp_path, notebook):
    write(tmp_path, {"outside/far.py": SIZE, "studies/mine.py": feature("from far import size")})
    notebook(tmp_path / "outside", "far")
    with pytest.raises(StudyError, match="not in their recipe"):
        value(folder)
    (folder / "far.py").symlink_to(tmp_path / "outside/far.py")
    assert (value(folder), recipe(folder)["far"]) == (1, SIZE)


def test_a_module_that_a_notebook_imported_is_read_again_and_given_back(folder, notebook):
    write(folder, {"mine.py": feature("from vol import size"), "vol.py": SIZE})
    theirs = notebook(folder, "vol")
    write(folder, {"vol.py": SIZE.replace("1", "2")})
    assert value(folder) == 2
    assert sys.modules["vol"] is theirs


def test_a_library_wins_over_a_file_of_its_name_wherever_the_folder_is_on_the_path(folder, monkeypatch):
    write(folder, {"mine.py": feature("import colorsys", "colorsys.ONE_THIRD"), "colorsys.py": "ONE_THIRD = 0"})
    monkeypatch.syspath_prepend(folder)
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    assert value(folder) == 1 / 3


def test_a_file_in_the_folder_that_is_loaded_unseen_is_refused(folder):
    write(folder, {"mine.py": feature("import pydoc", "pydoc.locate('vol').size()"), "vol.py": SIZE})
    with pytest.raises(StudyError, match=r"vol\.py, which is not in their recipe"):
        value(folder)


def test_bytecode_without_a_source_is_refused(folder, tmp_path):
    write(tmp_path, {"vol.py": SIZE, "studies/mine.py": feature("from vol import size")})
    py_compile.compile(tmp_path / "vol.py", folder / "vol.pyc")
    with pytest.raises(StudyError, match=r"vol\.pyc is bytecode"):
        value(folder)


def test_quoting_the_callers_source_is_not_loading_it(folder):
    write(folder, {"mine.py": feature("import inspect, linecache\nlinecache.clearcache()", "inspect.stack()")})
    assert value(folder)[1].function == "value"


def test_linked_folders_are_followed_and_loops_end(folder, tmp_path):
    write(tmp_path, {"team/vol.py": SIZE, "real/mine.py": feature("", "__import__('lib.' + 'vol').vol.size()")})
    write(tmp_path, {"real/.ipynb_checkpoints/old.py": "not Python!"})
    folder.symlink_to(tmp_path / "real")
    (folder / "lib").symlink_to(tmp_path / "team")
    (folder / "again").symlink_to(tmp_path / "real")
    assert (list(recipe(folder)), value(folder)) == (["lib.vol", "mine"], 1)


@pytest.mark.parametrize("file", ["mine.py", "vol.py"])
def test_a_module_that_exits_on_import_is_refused_plainly(file, folder):
    write(folder, {"mine.py": "import vol", file: "import sys\nsys.exit(3)"})
    with pytest.raises(StudyError, match=r"mine\.py fails on import: SystemExit\(3\)"):
        value(folder)


def test_a_look_ahead_added_behind_a_relative_import_fails_the_audit(desk):
    honest = "def size(bars):\n    return bars['close'].pct_change().rolling(21).std()"
    write(desk.root / "studies", {"lib/__init__.py": "from .vol import size", "lib/vol.py": honest})
    desk.code("from lib import size\ndef calm(bars):\n    return size(bars)\n")
    desk.study(features={"use": ["mine:calm"]})
    assert desk.ok("check", "s")["passed"]
    write(desk.root / "studies", {"lib/vol.py": honest + ".shift(-21)"})
    reply = desk.say("check", "s", "--json")
    assert reply.status == 1
    assert "no_look_ahead" in [check["name"] for check in reply.json["checks"] if not check["passed"]]
