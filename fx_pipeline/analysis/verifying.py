"""The last word on a hypothesis: the rulebook, run again on every line of its statement."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from fx_pipeline.analysis.rerun import Case, Outcome, Trial, rerun
from fx_pipeline.domain.columns import day_of
from fx_pipeline.domain.schemas import TOTAL

_KEYS = ["statement", "trials", "faults"]
_TOTALS = {"lines": "sum", "over": "sum", "under": "sum", "first": "min"}
_INT64 = np.iinfo(np.int64)


@dataclass(frozen=True)
class Group:
    """A statement's exceptions that are explained by the same trials."""

    trials: int
    """A bit for each of the statement's trials, in their order."""
    faults: int
    """The aspects that are off on them. Only known where causes are tried together."""
    lines: int
    over_minor: int
    under_minor: int
    first_captured: date


class Verified:
    """One pass over the lines. It keeps a few totals for each trial, and nothing for a line."""

    def __init__(self, case: Case, trials: Sequence[Trial], batches: Iterable[pa.Table]) -> None:
        self.breaks_a_line = np.zeros(len(trials), bool)
        # The markups that each trial's all-in lines leave open, in hundredths of a basis point.
        self.least_markup, self.most_markup = (
            np.full(len(trials), _INT64.min),
            np.full(len(trials), _INT64.max),
        )
        statements = np.array([trial.statement for trial in trials], np.int64)
        self._bit = 1 << (np.arange(len(trials)) - np.searchsorted(statements, statements))
        self._has_joint = any(len(trial.changes) > 1 for trial in trials)
        figures = [trial.changes[0].all_in_figure for trial in trials]
        self._is_inferred = np.array([figure is not None for figure in figures], bool)
        self._figure = np.array([int((figure or 0) * 100) for figure in figures], np.int64)

        totals: list[pa.Table] = []
        for outcome in rerun(case, trials, batches):
            self.breaks_a_line[outcome.trial[outcome.is_broken]] = True
            self._narrow_markups(outcome)
            merged = pa.concat_tables([*totals, self._explained(outcome)])
            summed = merged.group_by(_KEYS, use_threads=False).aggregate(list(_TOTALS.items()))
            totals = [summed.rename_columns({f"{name}_{how}": name for name, how in _TOTALS.items()})]

        self.groups: dict[int, list[Group]] = defaultdict(list)
        for row in totals[0].to_pylist() if totals else ():
            sums = row["lines"], int(row["over"]), int(row["under"]), day_of(row["first"])
            self.groups[row["statement"]].append(Group(row["trials"], row["faults"], *sums))

    def _explained(self, outcome: Outcome) -> pa.Table:
        before, is_explained = outcome.before, outcome.is_explained
        bits = np.zeros(len(before.lines), np.int64)
        np.add.at(bits, outcome.row[is_explained], self._bit[outcome.trial[is_explained]])
        rows = np.flatnonzero(bits)
        impact = before.verdicts.impact_minor[rows]
        # As in the findings, an impact too large to store counts for nothing.
        impact = np.where(before.verdicts.has_impact[rows] & (abs(impact) <= _INT64.max), impact, 0).astype(
            np.int64
        )
        return pa.table(
            {
                "statement": before.line.statement[rows].astype(np.int64),
                "trials": bits[rows],
                "faults": before.faults[rows] if self._has_joint else np.zeros(len(rows), np.int64),
                "lines": np.ones(len(rows), np.int64),
                "over": pa.array(np.maximum(impact, 0)).cast(TOTAL),
                "under": pa.array(np.minimum(impact, 0)).cast(TOTAL),
                "first": before.due.captured_day[rows].astype(np.int64),
            }
        )

    def _narrow_markups(self, outcome: Outcome) -> None:
        after, trial = outcome.after, outcome.trial
        if not self._is_inferred.any():
            return
        hundredths = after.due.markup_bps.numerator * 100 // after.due.markup_bps.denominator
        takes_figure = self._is_inferred[trial] & (hundredths == self._figure[trial])
        rows = np.flatnonzero(takes_figure & after.line.is_all_in & after.due.has_rate & ~after.is_exception)
        low, high = after.markups_that_fit(rows)
        np.maximum.at(self.least_markup, trial[rows], low)
        np.minimum.at(self.most_markup, trial[rows], high)
