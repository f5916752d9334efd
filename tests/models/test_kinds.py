import re
import subprocess
import sys

import pytest

from ebbwatch.models.diagnosis import diagnose
from ebbwatch.models.kinds import expand_grid


def test_lists_make_a_grid_of_named_candidates():
    assert expand_grid("net", {"kind": "network", "l2": [0.1, 1], "hidden": [[8], [16, 16]]}) == {
        "net(l2=0.1, hidden=[8])": {"kind": "network", "l2": 0.1, "hidden": [8]},
        "net(l2=0.1, hidden=[16,16])": {"kind": "network", "l2": 0.1, "hidden": [16, 16]},
        "net(l2=1, hidden=[8])": {"kind": "network", "l2": 1, "hidden": [8]},
        "net(l2=1, hidden=[16,16])": {"kind": "network", "l2": 1, "hidden": [16, 16]},
    }


def test_a_list_of_widths_is_one_candidate():
    table = {"kind": "cnn", "hidden": [50, 50], "filters": [4, 4]}
    assert expand_grid("net", table) == {"net": table}


@pytest.mark.parametrize(
    ("table", "message"),
    [({"l2": []}, "'l2' is empty"), ({"seed": list(range(13)), "l2": [1, 2, 3, 4, 5]}, "65 candidates")],
)
def test_an_empty_or_huge_grid_is_refused(table, message):
    with pytest.raises(ValueError, match=message):
        expand_grid("net", table)


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("network", {"hiden": [8]}, "Did you mean 'hidden'"),
        ("network", {"window": 20}, "unknown key 'window'"),
        ("network", {"members": 0}, "greater than or equal to 1"),
        ("network", {"members": True}, "valid integer"),
        ("network", {"dropout": 1.0}, "less than 1"),
        ("network", {"learning_rate": float("inf")}, "finite"),
        ("network", {"epochs": 5, "updates": 5}, "either `epochs` or `updates`"),
        ("network", {"edbd": {"theta": 2}}, "less than 1"),
        ("cnn", {"window": 5, "filters": [4, 4]}, "used up"),
    ],
)
def test_bad_settings_are_refused(parse, kind, settings, message):
    with pytest.raises(ValueError, match=message):
        parse(kind, **settings)


def test_a_given_length_replaces_the_default_one(parse):
    thesis, network = parse("ols_network", epochs=3), parse("network", updates=7)
    assert (thesis.epochs, thesis.updates, network.epochs, network.updates) == (3, None, None, 7)
    assert parse(**thesis.model_dump(mode="json")) == thesis


def test_the_thesis_layer_lies_halfway_between_inputs_and_outputs(parse):
    assert parse("ols_network").widths(inputs=20, outputs=1) == (11,)


def test_only_a_network_imports_jax():
    script = (
        "import pathlib, sys, ebbwatch.models.kinds;"
        "assert 'numpy' not in sys.modules;"
        "from ebbwatch.models import classical, fitting;"
        "fitting.cache_compilations(pathlib.Path());"
        "assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("losses", "words"),
    [
        ((0.05, 0.35, 0.25, 0.25), "Over-fitting: .* 80% lower in training and 40% higher in validation"),
        ((0.249, 0.251, 0.25, 0.25), "Under-fitting"),
        ((0.235, 0.25, 0.25, 0.25), "does not carry over"),
        ((0.20, 0.21, 0.25, 0.25), "No sign"),
        ((0.0, 0.1, 0.0, 0.25), "No diagnosis"),
    ],
)
def test_the_diagnosis_reads_the_gap(losses, words):
    assert re.search(words, diagnose(*losses))
