import numpy as np
import pytest

from benchmarks.verdict import World, cheaper_rate, ranking_rates, running_rate, together_rate
from ebbwatch.scoring.verdict import detectable_auc, judge_ranking, persistence


@pytest.mark.parametrize("months", [36, 130])
@pytest.mark.parametrize("horizon", [1, 3])
def test_persistent_noise_is_seldom_called_skill(months, horizon):
    world = World(months, horizon, score_memory=0.9, driver_memory=0.8)
    skill, covered = ranking_rates(world, 400)
    assert skill <= 0.06
    assert covered >= 0.90
    assert cheaper_rate(world, 400) <= 0.025


def test_real_skill_is_found_and_covered():
    skill, covered = ranking_rates(World(130, auc=0.75), 400)
    assert skill >= 0.90
    assert covered >= 0.90


def test_the_detectable_auc_is_found_about_four_times_in_five():
    world = World(120, auc=detectable_auc(120, 0.35), score_memory=0, driver_memory=0)
    assert ranking_rates(world, 600)[0] == pytest.approx(0.80, abs=0.06)


def test_persistence_worked_by_hand():
    # Both series have autocorrelations 5/8 and 2/8 at the two lags that eight months allow.
    y = np.repeat([0, 1], 4)
    assert persistence(y - 0.5, y) == pytest.approx(1 + 2 * (25 + 4) / 64)
    assert persistence(np.tile([1.0, -1.0], 4), y) == 1


def test_a_perfect_ranking_of_three_months_is_not_skill():
    ranking = judge_ranking(np.array([0, 1, 0]), np.array([0.1, 0.9, 0.2]))
    assert (ranking.auc, ranking.high, ranking.verdict, ranking.detectable) == (1, 1, "no_evidence", 1)


@pytest.mark.parametrize("memory", [(0.6, 0.5), (0.9, 0.8)])
@pytest.mark.slow
def test_read_every_month_for_ten_years_the_running_verdict_seldom_ever_calls_noise_skill(memory):
    assert running_rate(World(156, 1, 0.5, *memory), 200) <= 0.05


def test_it_finds_a_good_model_in_that_time():
    assert running_rate(World(156, 1, 0.75), 60) > 0.8


@pytest.mark.parametrize("months", [36, 120])
def test_nor_is_any_of_five_recipes_that_are_opened_together(months):
    assert together_rate(World(months, 1, 0.5, 0.9, 0.8), 1000) <= 0.05
