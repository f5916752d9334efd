import itertools
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ebbwatch.errors import DataError, StudyError
from ebbwatch.models import classical
from ebbwatch.models.fitting import Fitted, fit
from ebbwatch.models.networks import training
from ebbwatch.models.scaling import Layout

BOOSTING = {"max_depth": 2, "learning_rate": 0.03, "l2_regularization": 1.0}
KINDS = {
    "logistic": {},
    "mlp": {"epochs": 20},
    "perceptron": {},
    "gradient_boosting": {"trees": 10},
    "network": {"members": 4, "epochs": 20, "batch_size": 30, "dropout": 0.2, "early_stopping": True},
    "cnn": {"members": 2, "epochs": 20, "window": 9, "filters": [3, 2], "kernel": 2},
}


@pytest.fixture
def table(sample, table_of):
    x, y = sample
    return table_of(5 + x * [1, 10, 100], y > 0, np.random.default_rng(1).normal(size=(120, 12)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("kind", "classes", "reference"),
    [
        ("mlp", 2, MLPClassifier((50, 50), max_iter=500, random_state=42)),
        ("logistic", 2, LogisticRegression()),
        ("logistic", 4, LogisticRegression()),
        ("ols", 0, LinearRegression()),
        ("gradient_boosting", 2, HistGradientBoostingClassifier(**BOOSTING)),
        ("gradient_boosting", 4, HistGradientBoostingClassifier(**BOOSTING)),
        ("gradient_boosting", 0, HistGradientBoostingRegressor(**BOOSTING)),
    ],
)
def test_plain_arrays_predict_what_scikit_learn_does(sample, table, fitted, kind, classes, reference):
    y = pd.qcut(sample[1], classes, labels=False) + 1 if classes else sample[1]
    x = table[["x0", "x1", "x2"]]
    model = fitted(table.assign(y=y)[:100], kind, "classes" if classes else "value")
    pipeline = make_pipeline(StandardScaler(), reference).fit(x[:100], y[:100])
    expected = pipeline.predict_proba(x) @ pipeline.classes_ if classes else pipeline.predict(x)
    np.testing.assert_allclose(model.predict(table), expected, atol=1e-8)
    pd.testing.assert_series_equal(model.centre, x[:100].mean())


def test_an_mlp_that_did_not_converge_says_so(table, fitted):
    model = fitted(table, "mlp", epochs=20)
    assert model.notes == ["Training did not converge in 20 iterations."]
    assert model.curves["step"].tolist() == list(range(1, 21))


def test_the_perceptron_separates_what_it_can_and_else_keeps_its_best(sample, table_of, fitted):
    x, y = sample
    separable = table_of(x, x @ [1, -2, 0.5] > 0.3)
    model = fitted(separable, "perceptron")
    probability = model.predict(separable)
    assert probability[separable["y"] == 0].max() < probability[separable["y"] == 1].min()

    model = fitted(table_of(x, y > 0), "perceptron")
    probability = model.predict(separable)
    fewest_errors = min(np.mean((probability >= cut) != (y > 0)) for cut in probability)
    assert fewest_errors <= model.curves["training"].min() <= np.mean((x[:, 0] > 0) != (y > 0))


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_depends_on_its_own_rows_alone_and_survives_storage(table, parse, fitted, kind):
    folds = [np.arange(90), np.arange(5, 100), np.arange(110)]
    _, together, _ = fit(parse(kind, **KINDS[kind]), table.assign(y=table["y"][:110]), folds)
    alone = fitted(table[5:100], kind, **KINDS[kind])
    assert together.to_bytes() == alone.to_bytes()

    stored = Fitted.from_bytes(alone.to_bytes())
    np.testing.assert_array_equal(stored.members(table), alone.members(table))
    pd.testing.assert_frame_equal(stored.curves, alone.curves)
    assert (stored.notes, stored.settings) == (alone.notes, alone.settings)
    np.testing.assert_allclose(stored.predict(table[-1:]), alone.predict(table)[-1:], atol=1e-14)
    assert stored.predict(table[:0]).shape == (0,)


def test_another_seed_gives_other_members(table, fitted):
    members = [fitted(table, "network", seed=seed, **KINDS["network"]).members(table) for seed in (1, 2)]
    assert len(np.unique(np.vstack(members)[:, 0])) == 8


def test_a_window_is_the_newest_days_and_each_channel_has_one_scale(table):
    table = table.join(100 * table.filter(like="return").abs().add_prefix("absolute_"))
    layout = Layout.of(list(table.columns[4:]), window=9)
    assert layout.columns[2:5] == ["x2", "return[t-8]", "absolute_return[t-8]"]
    channels = [table[[f"{name}[t-{lag}]" for lag in range(9)]].to_numpy() for name in layout.channels]
    _, scale = layout.moments(table[layout.columns].to_numpy())
    np.testing.assert_allclose(scale[3:], [channel.std() for channel in channels] * 9)


def test_convolution_and_pooling_match_a_plain_loop(table, fitted):
    model = fitted(table[5:100], "cnn", **KINDS["cnn"])
    weights = {name: array[0] for name, array in model.learned.weights.items()}
    row = (table[model.layout.columns].to_numpy()[0] - model.shift) / model.scale
    days = row[3:, None]
    for layer in ("conv0", "conv1"):
        pairs = [weights[layer] @ days[day : day + 2].ravel() for day in range(len(days) - 1)]
        filtered = np.tanh(pairs + weights[f"{layer}_bias"].T)[len(pairs) % 2 :]
        days = filtered.reshape(-1, 2, filtered.shape[1]).max(axis=1)
    hidden = np.tanh(weights["dense0"] @ np.r_[row[:3], days.T.ravel()] + weights["dense0_bias"][:, 0])
    output = (weights["dense1"] @ hidden + weights["dense1_bias"]).item()
    assert model.members(table[:1]).item(0) == pytest.approx(1 / (1 + np.exp(-output)))


def test_worker_processes_give_the_same_models(table, parse, monkeypatch):
    folds = [np.arange(rows) for rows in range(90, 95)]
    here = [model.to_bytes() for model in fit(parse("mlp", epochs=20), table, folds)]
    monkeypatch.setattr(classical, "SECONDS_WORTH_SHARING", -1)
    assert [model.to_bytes() for model in fit(parse("mlp", epochs=20), table, folds)] == here


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_one_core_gives_the_same_ensemble_and_compiled_code_is_kept(table, fitted, tmp_path):
    table.to_parquet(tmp_path / "table")
    script = """
import os, pathlib, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import pandas
from ebbwatch.models import fitting
from ebbwatch.models import kinds
folder = pathlib.Path(sys.argv[1])
fitting.cache_compilations(folder / "compiled")
settings = kinds.Network.model_validate_json(sys.argv[2])
(model,) = fitting.fit(settings, pandas.read_parquet(folder / "table"), [list(range(95))])
sys.stdout.buffer.write(model.to_bytes())
"""
    here = fitted(table[:95], "network", **KINDS["network"])
    command = [sys.executable, "-c", script, tmp_path, here.settings.model_dump_json()]
    assert subprocess.run(command, check=True, capture_output=True).stdout == here.to_bytes()
    assert any("advance" in path.name for path in (tmp_path / "compiled").iterdir())


def test_monthly_refits_compile_once(table, parse, monkeypatch):
    traced = []
    measure = training._measure
    monkeypatch.setattr(training, "_measure", lambda *arguments: traced.append(1) or measure(*arguments))
    settings = parse("network", members=2, hidden=[3], epochs=20)
    assert len(list(fit(settings, table, [np.arange(rows) for rows in range(70, 120)]))) == 50
    assert len(traced) == 1


@pytest.mark.parametrize(
    ("kind", "owner", "step"), [("network", training, "advance"), ("mlp", MLPClassifier, "_backprop")]
)
def test_ctrl_c_stops_a_long_fit_and_hands_back_nothing(table, fitted, monkeypatch, kind, owner, step):
    calls, original = itertools.count(1), getattr(owner, step)

    def interrupt_once(*arguments):
        if next(calls) == 10:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return original(*arguments)

    monkeypatch.setattr(owner, step, interrupt_once)
    # A test run in the background inherits an ignored SIGINT.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        fitted(table, kind, epochs=100_000)
    signal.signal(signal.SIGINT, handler)
    assert next(calls) < 2000  # of the network's 10,000


@pytest.mark.parametrize(
    ("change", "kind", "error", "message"),
    [
        (lambda table: table.assign(y=1.0), "logistic", DataError, "up to 1959-12-31 hold one class only"),
        (lambda table: table.assign(y=table["y"].shift()), "network", DataError, "unknown labels"),
        (lambda table: table[:0], "logistic", DataError, "no training rows"),
        (lambda table: table, "gru", DataError, "window of 20 daily bars"),
        (lambda table: table.drop(columns=["x0", "x1", "x2"]), "mlp", DataError, "no feature"),
        (lambda table: table, "ols", StudyError, "learns value, not event"),
    ],
)
def test_what_cannot_be_fitted_is_said_plainly(table, fitted, change, kind, error, message):
    with pytest.raises(error, match=message):
        fitted(change(table), kind)


def test_a_constant_feature_changes_nothing(table, fitted):
    padded = table.assign(constant=0.1)
    np.testing.assert_allclose(
        fitted(padded, "logistic").predict(padded.assign(constant=0.2)), fitted(table, "logistic").predict(table)
    )
