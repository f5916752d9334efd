"""The tested model, as the records keep it, and whether today's code and data still amount to it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from ebbwatch.evaluation.history import History
from ebbwatch.evaluation.result import models_to_keep
from ebbwatch.evaluation.snapshots import Snapshot, gap_from, months_of
from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.evaluation.walk_forward import CANDIDATE, Refit
from ebbwatch.live.live_walk import LiveWalk
from ebbwatch.market.wholeness import Shortfall
from ebbwatch.reading.files import some
from ebbwatch.records.log import Forecast, Log, NewForecast
from ebbwatch.records.openings import Tested
from ebbwatch.splits import Table, refit_blocks
from ebbwatch.study import Study

# A stored model forecasts in double precision, so it repeats itself far more closely than a second fit does.
_SAME_FORECAST, _SAME_FIT = 1e-6, 1e-4
# In standard deviations of a feature.
_REVISION = 0.5
_RESTORE = "Give the study a file with its whole history."
_GO_BACK = "Go back to the versions and the data of the opening."
_TEST_AGAIN = "Its stored result stands, for the rows as they were. To forecast from today's, test a new study."


class TestedModel:
    """The stored refits of a tested recipe, set to walk over today's table."""

    def __init__(
        self,
        study: Study[Any, Any],
        tested: Tested[Any],
        log: Log,
        issued: list[Forecast],
        table: Table,
        history: History,
    ) -> None:
        self.study, self.tested, self.log, self.history = study, tested, log, history
        self.task, self.snapshot, self.stored = study.task, log.snapshot(), log.refits()
        self.recorded = pd.concat(
            [tested.predictions, *(forecast.predictions for forecast in issued)], ignore_index=True
        )
        self.forecaster = self.task.forecaster(tested.validation.candidate)
        self.walk = LiveWalk(table, self.task.split, tested, self.stored)

    def trust_only(self, table: Table) -> None:
        """From here on, refit and forecast from this table."""
        self.walk = LiveWalk(table, self.task.split, self.tested, self.walk.at_hand.values())

    @cached_property
    def mismatch(self) -> str | None:
        """Say so if data that have not changed no longer give the recorded predictions."""
        if not self.snapshot:
            return self._rows_adjusted_since or self._mismatch_of_a_second_fit()
        if (gap := self._gap(self.snapshot, self.study.history(self.snapshot.history))) <= _SAME_FORECAST:
            return None
        return (
            f"On the very data that it had before, the tested model now misses its recorded predictions by {gap:.2g}: "
            "a feature's code or a library has changed."
        )

    def shortfalls(self, day: pd.Timestamp, market: str) -> list[Shortfall]:
        """Why a market's forecast on `day` would not be the tested model's."""
        if self.mismatch:
            remedy = _TEST_AGAIN if not self.snapshot and self._rows_adjusted_since else _GO_BACK
            return [Shortfall(self.mismatch, remedy, needs_a_person=True)]
        causes = [self._history_lost_to_features, self._later_start(market), self._history_lost_to_refit(day)]
        if lost := [Shortfall(cause, _RESTORE, needs_a_person=True) for cause in causes if cause]:
            return lost
        if changed := self._changed_features.get(self.tested.recorded_name(market)):
            cause = f"Most past values of {some(changed)} are far from those that the model was tested on."
            return [Shortfall(cause, "Restore the file, or its units.", needs_a_person=True)]
        return self._bars_gone(day, market)

    def contributions(self, day: pd.Timestamp) -> dict[str, float]:
        refit = self.walk.at_hand[CANDIDATE, self._block_of(day)]
        rows = self.walk.rows[self.walk.rows["decided"] == day]
        return self.forecaster.contributions(self.forecaster.load(refit.model), rows)

    def inherited_notes(self, day: pd.Timestamp, earlier: Sequence[NewForecast]) -> list[str]:
        """A refit outlasts the month in which it was made, and so does whatever its inputs lacked then."""
        block = self._block_of(day)
        if self.walk.teachers:
            refit = self.walk.at_hand[CANDIDATE, block]
            hindsight = f"Its model has learned outcomes up to {refit.fitted_through}, which is after this decision."
            return refit.notes + ([hindsight] if pd.Timestamp(refit.fitted_through) > day else [])
        same_model = [each for each in earlier if self._block_of(each.predictions["decided"].max()) == block]
        is_the_tests = block == self._block_of(self.tested.predictions["decided"].max())
        fitted_for = [] if is_the_tests else same_model[:1]
        if not self.tested.versions:  # Format 1 kept no model, so an accepted forecast may have brought a second fit.
            fitted_for += [each for each in same_model if each.accepted]
        origins = [each.month for each in fitted_for if each.notes]
        return [f"Its model was fitted for {month}: see that forecast's notes." for month in origins[:1]]

    def to_keep(self, issued_on: list[pd.Timestamp], *, accepted: bool) -> tuple[list[Refit], Snapshot | None]:
        """What the records should gain beside the forecasts of these days.

        A new snapshot is the mark from here on: after a hold on the model was `accepted`, or where there was none.
        """
        has_earned_its_first = not self.snapshot and not self.mismatch
        if not (accepted or has_earned_its_first):
            return list(self.walk.used.values()) if issued_on else [], None
        day = max(issued_on) if issued_on else self._last_recorded["decided"].max()
        refits, snapshot = models_to_keep(self.task, self.walk, day, self.tested.validation.candidate, self.history)
        return [*self.walk.used.values(), *refits], snapshot

    def _gap(self, snapshot: Snapshot, history: History) -> float:
        return gap_from(snapshot, history, self.forecaster, self.walk.at_hand[CANDIDATE, snapshot.block])

    @cached_property
    def _last_recorded(self) -> pd.DataFrame:
        """Today's rows of the last refit that has recorded predictions, with those as `recorded`."""
        blocks = refit_blocks(self.recorded["decided"], self.walk.start, self.task.split.refit)
        last = self.recorded.iloc[[*blocks.values()][-1]]
        then = pd.Series(last["prediction"].array, _keys(last))
        rows = self.walk.rows[["entity", "decided"]]
        return rows.assign(recorded=then.reindex(_keys(rows)).array).dropna()

    @cached_property
    def _rows_adjusted_since(self) -> str | None:
        """Where today's reading adjusts the files, a test of format 1 stands only if every one of its rows does."""
        if not (adjustments := self.history.adjustments()):
            return None
        then, rows = self.tested.predictions, self.walk.rows
        wanted = rows.index[rows["decided"].isin(then["decided"])]
        if _keys(rows.loc[wanted]).symmetric_difference(_keys(then)).empty:
            now = self.walk.forecast(self.forecaster, wanted)
            gaps = now.set_index(_keys(now))[["y", "prediction"]] - then.set_index(_keys(then))[["y", "prediction"]]
            if gaps.abs().max(axis=None) <= _SAME_FIT:
                return None
        return (
            "The release that tested this study read its files otherwise, and today's rows do not give the recorded "
            f"test. {' '.join(adjustments)}"
        )

    def _mismatch_of_a_second_fit(self) -> str | None:
        """Records of format 1 have no model, so it is fitted once more, and must give what it gave.

        A revised close changes a few predictions, and another model changes most: hence the median.
        """
        if self._last_recorded.empty:
            return "The records keep no model for this test, and the data no longer have the months to check one by."
        now = self.walk.forecast(self.forecaster, self._last_recorded.index)["prediction"]
        if (gap := (now - self._last_recorded["recorded"]).abs().median()) <= _SAME_FIT:
            return None
        return (
            f"The records keep no model for this test. Fitted again, it misses the recorded predictions by {gap:.2g}."
        )

    @cached_property
    def _history_lost_to_features(self) -> str | None:
        cut = self.study.history(self.snapshot.history).cut_like(self.history) if self.snapshot else None
        if self.snapshot and cut and self._gap(self.snapshot, cut) > _SAME_FORECAST:
            return "The data start later than they did, and the features look back into what has gone."
        return None

    @cached_property
    def _changed_features(self) -> dict[str, list[str]]:
        """By market, those that have moved in most months by more than a revision would: as when a unit changes."""
        if not self.snapshot:
            return {}
        keys = ["entity", "decided"]
        then = self.study.history(self.snapshot.history).past_features().set_index(keys)
        then, now = then.align(self.walk.table.rows.set_index(keys), join="inner")
        markets = then.index.get_level_values("entity") if self.walk.teachers else pd.Index([WHOLE] * len(then))
        moved = (now - then).abs().groupby(markets).median() > _REVISION * then.groupby(markets).std() + _SAME_FORECAST
        return {market: list(own.index[own]) for market, own in moved.iterrows()}

    @cached_property
    def _starts(self) -> tuple[dict[str, pd.Timestamp], dict[str, pd.Timestamp]]:
        """Each market's first decision day, as of the snapshot and today."""
        return self.study.history(self.snapshot.history).starts if self.snapshot else {}, self.history.starts

    def _later_start(self, market: str) -> str | None:
        earlier, now = self._starts
        then = earlier.get(self.tested.recorded_name(market)) or earlier.get(market)
        if then and self.tested.markets.get(market) and now[market].to_period("M") > then.to_period("M"):
            return f"The data now start in {now[market]:%Y-%m}, and the model was tested on those from {then:%Y-%m}."
        return None

    @cached_property
    def _days_seen(self) -> dict[str, pd.DatetimeIndex]:
        return self.log.days_seen()

    def _bars_gone(self, day: pd.Timestamp, market: str) -> list[Shortfall]:
        """Those of the year before `day` that the test had. From its last month on, the calendar tells of gaps."""
        days = self.history.markets[market].days
        seen = self._days_seen.get(market, days)
        seen = seen[(seen >= max(days[0], day - pd.DateOffset(years=1))) & (seen < self.tested.months.last)]
        if (gone := seen.difference(days)).empty:
            return []
        return [Shortfall(f"The file no longer had a bar for {some(gone[::-1].strftime('%Y-%m-%d'), 5)}.")]

    def _history_lost_to_refit(self, day: pd.Timestamp) -> str | None:
        stored = any(refit.role == CANDIDATE and refit.block == self._block_of(day) for refit in self.stored)
        if not self.snapshot or (stored and not self.task.predicts_from_past_rows):
            return None
        present, had = self._months_to_learn
        earlier = sorted(month for month in present | had if month < f"{day:%Y-%m}")
        # The last of them may not be known yet, and then the window reaches one further back.
        needed = earlier[-self.task.split.window - 1 :] if self.task.split.window else earlier
        if gone := [month for month in needed if month not in present]:
            return f"The refit needs months that the data no longer give: {some(gone, 3)}."
        return None

    @cached_property
    def _months_to_learn(self) -> tuple[set[str], set[str]]:
        """The months that have rows to learn from today, and those that have had."""
        then = self.snapshot.months if self.snapshot else []
        since = [month for month in months_of(self.recorded) if month > max(then, default="")]
        return set(months_of(self.walk.table.learning)), {*then, *since}

    def _block_of(self, day: pd.Timestamp) -> str:
        (block,) = refit_blocks([day], self.walk.start, self.task.split.refit)
        return block


def _keys(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([rows["entity"], rows["decided"].dt.to_period("M")])
