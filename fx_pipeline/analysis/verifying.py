"""The last word on a hypothesis: the rulebook, run again on every line of its statement."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from fx_pipeline.analysis.rerun import Case, Outcome, Trial, rerun
from fx_pipeline.domain.columns import Ints, day_of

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

        totals = np.zeros((9, 0), np.int64)
        for outcome in rerun(case, trials, batches):
            self.breaks_a_line[outcome.trial[outcome.is_broken]] = True
            self._narrow_markups(outcome)
            totals = _summed(np.hstack([totals, self._explained(outcome)]))

        self.groups: dict[int, list[Group]] = defaultdict(list)
        for statement, bits, faults, first, lines, *halves in totals.T.tolist():
            over, under = ((high << 32) + low for high, low in (halves[:2], halves[2:]))
            self.groups[statement].append(Group(bits, faults, lines, over, under, day_of(first)))

    def _explained(self, outcome: Outcome) -> Ints:
        """A column for each explained line: the three keys of its group, its day, and what is summed."""
        before, is_explained = outcome.before, outcome.is_explained
        bits = np.zeros(len(before.lines), np.int64)
        np.add.at(bits, outcome.row[is_explained], self._bit[outcome.trial[is_explained]])
        rows = np.flatnonzero(bits)
        impact = before.verdicts.impact_minor[rows]
        # As in the findings, an impact too large to store counts for nothing.
        impact = np.where(before.verdicts.has_impact[rows] & (abs(impact) <= _INT64.max), impact, 0).astype(
            np.int64
        )
        faults = before.faults[rows] if self._has_joint else np.zeros_like(rows)
        keys = before.line.statement[rows], bits[rows], faults
        # High and low 32 bits apart, so that no sum overflows.
        halves = (half for part in (impact.clip(min=0), impact.clip(max=0)) for half in divmod(part, 2**32))
        return np.array([*keys, before.due.captured_day[rows], np.ones_like(rows), *halves], np.int64)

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


def _summed(totals: Ints) -> Ints:
    """One column for each group, with its earliest day."""
    totals = totals[:, np.lexsort(totals[3::-1])]
    starts = np.flatnonzero(np.diff(totals[:3], prepend=-1).any(axis=0))
    return np.vstack([totals[:4, starts], np.add.reduceat(totals[4:], starts, axis=1)])
