import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neural_network import MLPClassifier, MLPRegressor

from ebbwatch.errors import DataError, StudyError
from ebbwatch.models import engine
from ebbwatch.models.fitting import fit
from ebbwatch.models.fold import Fold
from ebbwatch.models.networks.ensemble import EnsembleFit
from ebbwatch.models.networks.losses import row_losses
from ebbwatch.models.networks.plan import make_plan
from ebbwatch.models.networks.rows import hold_out


def fold_of(x, y, classes=0):
    return Fold(x, y, np.arange(len(y)), np.arange(len(y)), classes)


def starting_weights(settings, fold):
    plan = make_plan(settings, fold, len(fold.y))
    return plan.unpack(plan.starting_weights(settings.seed, 1)[0].astype(float))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("l2", [0.0, 2.0])
@pytest.mark.parametrize(
    ("classes", "activation", "optimiser"), [(2, "relu", "adam"), (3, "sigmoid", "sgd"), (0, "tanh", "momentum")]
)
def test_one_member_follows_scikit_learn(sample, table_of, fitted, classes, activation, optimiser, l2):
    x, y = sample
    y = pd.qcut(y, classes, labels=False) if classes else y
    settings = {"hidden": [6, 5], "activation": activation, "optimiser": optimiser, "l2": l2}
    target = "classes" if classes else "value"
    ours = fitted(table_of(x, y), "network", target, members=1, epochs=100, check_every=1, **settings)

    theirs = (MLPClassifier if classes else MLPRegressor)(
        hidden_layer_sizes=(6, 5),
        activation=activation.replace("sigmoid", "logistic"),
        solver="adam" if optimiser == "adam" else "sgd",
        momentum=0.9 * (optimiser == "momentum"),
        nesterovs_momentum=False,
        learning_rate_init=0.01,
        alpha=l2,
        max_iter=1,
        n_iter_no_change=100,
        warm_start=True,
        random_state=0,
    ).fit(x, y)
    start = starting_weights(ours.settings, fold_of(x, y, classes))
    theirs.coefs_ = [start[f"dense{layer}"].T for layer in range(3)]
    theirs.intercepts_ = [start[f"dense{layer}_bias"][:, 0] for layer in range(3)]
    theirs.set_params(max_iter=100).fit(x, y)

    if not l2:  # scikit-learn's curve includes the penalty
        np.testing.assert_allclose(ours.curves["training"][:100], theirs.loss_curve_[1:], rtol=2e-4)
    expected = theirs.predict_proba(x) @ np.arange(classes) if classes else theirs.predict(x)
    np.testing.assert_allclose(ours.predict(table_of(x, y)), expected, atol=2e-3)


def test_the_derivative_offset_and_the_batch_match_a_step_worked_by_hand(sample, table_of, fitted):
    x, y = sample
    model = fitted(table_of(x, y), "ols_network", "value", members=1, updates=1)
    start = starting_weights(model.settings, fold_of(x, y))
    random = np.random.default_rng([42, 1])
    random.integers(2**32, size=2, dtype=np.uint32)
    batch = random.integers(len(y), size=30, dtype=np.int32)

    hidden = np.tanh(start["dense0"] @ x[batch].T + start["dense0_bias"])
    error = start["dense1"] @ hidden + start["dense1_bias"] - y[batch]
    gradient = (start["dense1"].T @ error * (1 - hidden**2 + 0.1)) @ x[batch] / 30
    np.testing.assert_allclose(model.learned.weights["dense0"][0], start["dense0"] - 0.3 * gradient, atol=1e-6)


@pytest.mark.parametrize(
    ("loss", "by_hand"), [("mse", 0.5), ("mae", 1.0), ("mape", 2 / 3), ("msle", 0.5 * np.log(6 / 4) ** 2 * 2**2)]
)
def test_losses_when_five_is_predicted_for_three(loss, by_hand):
    assert row_losses(loss, np.ones((1, 1)), np.zeros(1), 3.0, 2.0)[0] == pytest.approx(by_hand)


def test_absolute_error_finds_the_median_where_the_mean_is_far_off(sample, table_of, fitted):
    y = np.where(np.arange(120) % 5, 10.0, 60.0)
    table = table_of(sample[0], y)
    model = fitted(table, "network", "value", members=1, hidden=[], loss="mae")
    np.testing.assert_allclose(model.predict(table), 10, atol=0.5)


@pytest.mark.parametrize(
    ("target", "loss", "error", "message"),
    [
        ("classes", "mse", StudyError, "cannot learn classes"),
        ("value", "cross_entropy", StudyError, "cannot learn values"),
        ("value", "mape", DataError, "zero in some rows"),
        ("value", "msle", DataError, "above -1"),
    ],
)
def test_a_loss_that_cannot_serve_is_refused(sample, table_of, fitted, target, loss, error, message):
    with pytest.raises(error, match=message):
        fitted(table_of(sample[0], sample[1].round()), "network", target, loss=loss)


@pytest.mark.parametrize(
    ("kind", "settings", "learns"),
    [("network", {"members": 3}, True), ("logit_network", {"members": 3}, True), ("perceptron", {}, False)],
)
def test_networks_learn_xor_and_the_perceptron_cannot(table_of, fitted, kind, settings, learns):
    x = np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (30, 1))
    table = table_of(x, x[:, 0] != x[:, 1])
    right = (fitted(table, kind, **settings).predict(table) > 0.5) == table["y"]
    assert right.all() if learns else right.mean() <= 0.75


@pytest.mark.parametrize("kind", ["cnn", "gru", "lstm", "gradient_boosting"])
def test_only_windowed_kinds_see_a_pattern_in_the_daily_order(table_of, fitted, kind):
    """Every month has a jump and a crash on two days running. Only their order tells the classes apart."""
    random, months = np.random.default_rng(1), np.arange(700)
    days, y, day = random.normal(size=(700, 20)), random.integers(2, size=700), random.integers(19, size=700)
    days[months, day], days[months, day + 1] = 4 - 8 * y, 8 * y - 4
    table = table_of(np.c_[days.sum(axis=1), days.std(axis=1), days.min(axis=1)], y, days)
    windowed = kind != "gradient_boosting"
    model = fitted(table[:190], kind, **({"members": 2} if windowed else {}))
    auc = roc_auc_score(y[200:], model.predict(table[200:]))
    assert auc > 0.9 if windowed else auc < 0.6
    if windowed:  # NumPy predicts with the function that JAX trained
        losses = [log_loss(y[:190], member) for member in model.members(table[:190])]
        assert model.curves["training"].iloc[-1] == pytest.approx(np.mean(losses), rel=1e-4)


def test_the_holdout_is_the_latest_whole_dates_and_is_purged():
    decided = np.repeat(np.arange(10), 3)
    training, held = hold_out(Fold(np.zeros((30, 1)), np.arange(30.0), decided, decided + 2, 0), share=0.15)
    assert decided[training].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5]
    assert decided[held].tolist() == [8, 8, 8, 9, 9, 9]


def test_a_holdout_that_leaves_one_class_is_refused(sample, table_of, fitted):
    with pytest.raises(DataError, match="Lower `holdout`"):
        fitted(table_of(sample[0], np.arange(120) > 110), "network", early_stopping=True)


def test_early_stopping_keeps_the_best_check_and_trains_on_earlier_rows_only(sample, table_of, fitted):
    x, y = sample
    table = table_of(x, y + np.random.default_rng(1).normal(size=120) > 0)
    settings = {"members": 1, "hidden": [32], "l2": 0, "early_stopping": True, "patience": 3}
    model = fitted(table, "network", **settings)
    curves = model.curves[1:]
    assert curves["step"].iloc[-1] == curves["step"][curves["holdout"].idxmin()] + 3 * 20 < 400
    assert log_loss(table["y"][96:], model.predict(table[96:])) == pytest.approx(curves["holdout"].min(), 1e-5)

    # Row 95 is purged, and the rest are held out.
    other = fitted(table.assign(y=np.where(table.index < 95, table["y"], 1 - table["y"])), "network", **settings)
    assert other.curves["training"][:4].tolist() == model.curves["training"][:4].tolist()


def test_training_stops_at_the_tolerance(sample, table_of, fitted):
    x, _ = sample
    curves = fitted(table_of(x, x[:, 0]), "ols_network", "value", members=1).curves
    assert curves["training"].iloc[-1] < 0.001 <= curves["training"].iloc[-2]


def test_dropout_hinders_training_and_is_off_for_predictions(sample, table_of, fitted):
    table = table_of(*sample)
    plain, dropped = (fitted(table, "network", "value", members=2, dropout=share) for share in (0, 0.5))
    loss = dropped.curves["training"].iloc[-1]
    assert 1.2 * plain.curves["training"].iloc[-1] < loss < 0.4
    assert loss == pytest.approx(np.mean((dropped.members(table) - sample[1]) ** 2) / 2, rel=1e-4)


def test_members_that_diverge_are_reported_and_left_out(sample, table_of, fitted):
    table = table_of(*sample)
    settings = {"members": 15, "activation": "relu", "optimiser": "sgd", "learning_rate": 1.7}
    model = fitted(table, "network", "value", **settings)
    members = model.members(table)
    assert 0 < len(members) < 15
    assert model.notes == [f"{15 - len(members)} of 15 members diverged and were left out."]
    assert np.abs(members).max() < 100
    with pytest.raises(DataError, match="diverged: all 15"):
        fitted(table, "network", "value", **settings | {"l2": 1000})


def test_delta_bar_delta_goes_back_from_a_blow_up(sample, table_of, fitted):
    x, y = sample
    fixed = {"kappa_a": 0, "kappa_m": 0, "phi_a": 0, "phi_m": 0, "a_max": 8}
    model = fitted(table_of(x, y), "ols_network", "value", members=2, hidden=[], learning_rate=8, edbd=fixed)
    inputs = np.c_[x, np.ones(120)]
    least = np.linalg.lstsq(inputs, y)[1][0] / 120
    assert not model.notes
    assert np.mean((model.predict(table_of(x, y)) - y) ** 2) < 1.1 * least


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        # (3 + 1) * 1024 + (1024 + 1) * 1024 + (1024 + 1) weights a member
        ({"members": 1000, "hidden": [1024, 1024]}, "1,054,721 weights each.*100,000,000.*`members` to 94 or fewer"),
        ({"members": 1, "hidden": [1024] * 100}, r"narrower layers \(`hidden`\)\.$"),
    ],
)
def test_too_large_an_ensemble_is_refused_before_memory_is_taken(sample, table_of, fitted, settings, message):
    table = table_of(*sample)
    tracemalloc.start()
    try:
        with pytest.raises(StudyError, match=message):
            fitted(table, "network", "value", **settings)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 50e6


def test_large_ensembles_are_not_started_far_ahead(sample, table_of, parse, monkeypatch):
    started, start = [], EnsembleFit.start
    monkeypatch.setattr(EnsembleFit, "start", lambda ensemble: started.append(ensemble) or start(ensemble))
    monkeypatch.setattr(engine, "cpu_count", lambda: 8)
    monkeypatch.setattr(engine, "MOST_WEIGHTS", 4)  # one ensemble's: three inputs and a bias
    settings = parse("network", members=1, hidden=[], epochs=1)
    models = fit(settings, table_of(*sample), [np.arange(120)] * 4, "value")
    assert [len(started) for _ in models] == [2, 3, 4, 4]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_brier_loss_is_half_the_squared_error_of_the_probabilities(classes):
    outputs, y = np.log([[1.0], [3.0], [4.0]]), np.array([1.0])
    loss = row_losses("brier", outputs if classes == 3 else outputs[1:2], y, 0.0, 1.0)
    assert loss[0] == pytest.approx((1 + 25 + 16) / 128 if classes == 3 else 1 / 32, rel=1e-5)


def test_the_thesiss_logit_network_keeps_the_check_that_classifies_best(sample, table_of, fitted):
    x, y = sample
    table, thesis = table_of(x, y > 0), {"loss": "brier", "keep": "hit_rate", "members": 1, "check_every": 5}

    def hit_rate(**settings):
        return np.mean((fitted(table, "logit_network", **thesis | settings).predict(table) > 0.5) == table["y"])

    by_length = [hit_rate(updates=updates) for updates in range(5, 301, 15)]
    by_loss = [hit_rate(updates=updates, keep="loss") for updates in range(5, 301, 15)]
    assert by_length == sorted(by_length)
    assert by_length[-1] > by_length[0]
    assert np.subtract(by_length, by_loss).min() >= 0 < np.subtract(by_length, by_loss).max()
