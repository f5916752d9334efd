import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.utils.estimator_checks import parametrize_with_checks

from ebbwatch.models.estimators import NetworkClassifier, NetworkRegressor
from ebbwatch.models.kinds import Network

SMALL = {"members": 2, "epochs": 100}


@parametrize_with_checks([NetworkClassifier(**SMALL), NetworkRegressor(**SMALL)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_every_setting_of_a_network_is_a_parameter():
    assert {"kind", *NetworkClassifier().get_params()} == set(Network.model_fields)


def test_a_search_over_numpy_numbers_finds_the_penalty_that_fits(sample):
    grid = {"l2": np.array([1000.0, 0.1]), "seed": np.arange(1)}
    search = GridSearchCV(NetworkRegressor(**SMALL), grid, cv=TimeSeriesSplit(2), error_score="raise")
    assert search.fit(*sample).best_params_["l2"] == 0.1


def test_early_stopping_purges_by_the_dates_given(sample):
    days = np.arange("2020-01", "2030-01", dtype="datetime64[M]")
    with pytest.raises(ValueError, match="leaves 0 after purging"):
        NetworkRegressor(early_stopping=True).fit(*sample, decided=days, known=days + 100)
