import pytest

from ebbwatch.errors import StudyError
from ebbwatch.index.settings import Alert
from ebbwatch.models.kinds import Logistic, stored_model

FEATURE = "import numpy as np\nWINDOW = 5\ndef calm(bars):\n    return size(bars).rolling(WINDOW).mean()\n"
HELPER = "def size(bars):\n    return np.abs(bars.close.pct_change())\n"


def changes(desk, before):
    return desk.load().recipe.changes_since(before.settings.model_dump(mode="json"), before.code)


def test_only_the_path_and_the_end_are_required_and_the_rest_is_the_course(desk):
    desk.project.study_file("s").write_text('\ufeff[data]\npath = "x.h5"\n[sample]\nend = 2024-12-31\n', "utf-8")
    settings = desk.load().settings
    assert settings.features.use == ("monthly_return", "momentum_3m", "realized_volatility", "turnover_growth")
    assert (settings.split.train, settings.split.validation, settings.split.refit) == (0.7, 0.15, "never")
    assert (settings.models["mlp"].hidden, settings.models["mlp"].seed) == ((50, 50), 42)
    assert (settings.alert.miss_cost, settings.alert.false_alarm_cost) == (4, 1)


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"label": {"horizen": 2}}, "label: unknown key 'horizen'. Did you mean 'horizon'?"),
        ({"lable": {}}, "Did you mean 'label'?"),
        ({"features": {"use": ["monthly_retrun"]}}, "Did you mean 'monthly_return'?"),
        ({"features": {"use": []}}, "at least one"),
        ({"features": {"use": ["mine.py:f"]}}, "module:function"),
        ({"features": {"use": ["absent:f"]}}, "absent.py, which cannot be read"),
        ({"label": {"kind": "drawdown", "level": 5}}, "0.05 is 5%"),
        ({"alert": {"threshold": 50}}, "from 0 to 1"),
        ({"models": {"m": {"kind": "ols"}}}, "gives no probability"),
        ({"models": {"m": {"kind": "mlp", "hiden": [3]}}}, "Did you mean 'hidden'?"),
        ({"series": {"pe": {"path": "pe.csv"}}}, "series.pe.lag_days: this is required"),
        ({"series": {"close": {"path": "pe.csv", "lag_days": 1}}}, "name is taken"),
        ({"sample": {"end": "9999-12-31"}}, "sample.end: Input should be less than or equal to 2261-12-31"),
        ({"split": {"test_start": "9999-01-01"}}, "split.test_start: Input should be less than"),
        ({"data": {"accept": {"0001-01-01": "why"}}}, "Input should be greater than"),
        ({"kind": "firm"}, "Did you mean 'firms'?"),
    ],
)
def test_a_wrong_study_file_names_the_place_and_the_cause(desk, tables, words):
    desk.study(**tables)
    with pytest.raises(StudyError) as error:
        desk.load()
    assert words in str(error.value)


def test_wording_names_order_and_spelled_out_defaults_are_no_part_of_the_recipe(desk):
    desk.study(models={"a": {"kind": "logistic"}, "b": {"kind": "mlp"}})
    desk.study(
        "t",
        title="另一个",
        data={"path": "other.h5", "calendar": "XSHG"},
        label={"kind": "return", "level": 0},
        models={"net": {"kind": "mlp", "seed": 42}, "line": {"kind": "logistic"}},
    )
    assert desk.load().recipe.identity == desk.load("t").recipe.identity


def test_a_stored_recipe_that_lacks_a_newer_setting_is_still_the_same(desk):
    recipe = desk.load().recipe
    stored = recipe.settings.model_dump(mode="json")
    del stored["alert"]["recalibrate"], stored["series"], stored["models"]["plain"]["l2"]
    assert recipe.changes_since(stored, {}) == []


def test_a_stored_recipe_survives_a_setting_that_was_renamed_or_dropped(desk, monkeypatch):
    desk.study(alert={"miss_cost": 3}, models={"plain": {"kind": "logistic", "l2": 2.0}})
    recipe = desk.load().recipe
    stored = recipe.settings.model_dump(mode="json")
    stored["alert"]["cost_of_a_miss"] = stored["alert"].pop("miss_cost")
    stored["models"]["plain"] = {"kind": "logistic", "penalty": 2.0, "solvers": ["lbfgs", "saga"]}
    stored["a_whole_table"] = {"gone": True}
    assert len(recipe.changes_since(stored, {})) == 2

    monkeypatch.setattr(Alert, "renamed", {"cost_of_a_miss": "miss_cost"})
    monkeypatch.setattr(Logistic, "renamed", {"penalty": "l2"})
    assert recipe.changes_since(stored, {}) == []
    assert stored_model(stored["models"]["plain"]) == Logistic(l2=2.0)


def test_a_stored_recipe_keeps_its_behaviour_when_a_new_setting_defaults_to_another(desk, monkeypatch):
    stored = desk.load().recipe.settings.model_dump(mode="json")
    del stored["alert"]["recalibrate"]
    monkeypatch.setattr(Alert, "before_added", {"recalibrate": True})
    assert desk.load().recipe.changes_since(stored, {}) == ["alert.recalibrate was true, and is now false"]


def test_a_stored_recipe_with_a_value_that_is_no_longer_allowed_is_merely_another(desk):
    recipe = desk.load().recipe
    stored = recipe.settings.model_dump(mode="json")
    stored["models"]["plain"]["kind"] = "withdrawn"
    assert recipe.changes_since(stored, {}) == ['models.1.kind was "withdrawn", and is now "logistic"']


@pytest.mark.parametrize(
    ("edited", "same"),
    [
        (f'"""Mine."""\n# A comment.\n{FEATURE}\n\n{HELPER}def unused(bars):\n    return 1\n', True),
        (FEATURE.replace("5", "6") + HELPER, False),
        (FEATURE + HELPER.replace("abs", "square"), False),
    ],
)
def test_the_recipe_holds_the_code_that_a_feature_reaches(desk, edited, same):
    desk.study(features={"use": ["mine:calm"]})
    desk.code(FEATURE + HELPER)
    before = desk.load().recipe
    desk.code(edited)
    assert changes(desk, before) == ([] if same else ["the feature code in mine.py has changed"])


def test_the_recipe_holds_a_module_that_the_feature_imports(desk):
    desk.study(features={"use": ["mine:calm"]})
    desk.code("from sizes import size\n" + FEATURE)
    desk.code(HELPER, "sizes")
    before = desk.load().recipe
    desk.code(HELPER.replace("abs", "square"), "sizes")
    assert changes(desk, before) == ["the feature code in sizes.py has changed"]
