"""A report on a range of stored periods. It runs nothing, and says what a run would change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis.cause_totals import began
from fx_pipeline.checks.periods import LABEL_GATE, SAMPLE_CHECK
from fx_pipeline.domain.columns import concatenated
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.schemas import CAUSES, COSTS, STATEMENTS, TABLES
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.wording import listed
from fx_pipeline.pipeline.catalog.refresh import Catalog, with_last_inbox
from fx_pipeline.pipeline.history import is_history_stale
from fx_pipeline.pipeline.planner import is_stale
from fx_pipeline.reports import evidence
from fx_pipeline.reports.contents import build_report
from fx_pipeline.reports.contrasts import SheetRates
from fx_pipeline.reports.documents import write_report
from fx_pipeline.reports.results import Results, each_row, total
from fx_pipeline.reports.rows import FROM_LINES, row_writer
from fx_pipeline.reports.targets import ROW_ENDINGS
from fx_pipeline.store.tables import PeriodTables, Stamp

_STATEMENTS = STATEMENTS.remove(STATEMENTS.get_field_index("exception_lines"))
_READ_TOGETHER = ("lines", "findings", "corpus", "readings", "rates")
_CHECKS = {
    SAMPLE_CHECK: ("findings", "do not rely on the findings"),
    LABEL_GATE: ("labels", "that concerns the answer key, and no finding"),
}


def write_stored_report(settings: Settings, first: date, last: date, target: Path) -> list[str]:
    """Gives the report's warnings, for which a file of rows has no place."""
    if first > last:
        raise UserError(f"the range starts on {first}, after its end, {last}")
    stored = StoredRange(settings, first, last)
    warnings = list(stored.warnings())
    if target.suffix.lower() in ROW_ENDINGS:
        with row_writer(target) as write:
            for lines, findings in stored.rows():
                write(lines, findings)
    else:
        write_report(partial(build_report, stored.results(warnings)), target)
    return warnings


class StoredRange:
    def __init__(self, settings: Settings, first: date, last: date) -> None:
        self._settings, self._first, self._last = with_last_inbox(settings), first, last
        self.tables, self._catalog = PeriodTables(settings.store), Catalog(self._settings)
        if not self._catalog.state.root.exists():
            raise UserError(f"nothing is stored in {settings.store}; `fx-pipeline run` fills a store")
        self._snapshot, self._stamps = self._catalog.stored(), self._current_stamps()
        self.refusals = self._snapshot.refusals if self._snapshot else None
        days = {day for _, day in self._stamps} | {*(self._snapshot.periods if self._snapshot else ())}
        self._days = sorted(day for day in days if first <= day <= last)
        self._counted = [day for day in self._days if ("statements", day) in self._stamps]
        # A run that stopped short leaves findings that are newer than the statements' totals.
        self._evidenced = [day for day in self._counted if self._agrees(day, "findings", "lines")]

    def warnings(self) -> Iterator[str]:
        if not any(len(self.tables.read("statements", day, ["status"])) for day in self._counted):
            yield f"The store holds no result for a period ending from {self._first} to {self._last}."
        troubled: dict[str, list[date]] = defaultdict(list)
        for day in self._days:
            for trouble in self._troubles(day):
                troubled[trouble].append(day)
        for trouble, days in troubled.items():
            yield f"{'Periods' if len(days) > 1 else 'Period'} {listed(days, 31)}: {trouble}."
        try:
            if self._snapshot and self._catalog.pending():
                yield (
                    "Files, withdrawals or confirmations have changed since the last run, "
                    "so any period may be stale."
                )
        except UserError:
            yield "The inbox could not be listed, so files that came since the last run may be missing here."

    def rows(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        for day in self._evidenced:
            self.check_undisturbed(day)
            yield from self.tables.lines_and_findings(day, FROM_LINES)
        self.check_undisturbed()

    def days_with(self, name: str, judged: str = "findings") -> list[date]:
        """The periods whose lines can be listed, and whose table of this name is from the same run."""
        return [day for day in self._evidenced if self._agrees(day, judged, name)]

    def engines(self) -> list[str]:
        return sorted({self._stamps["statements", day].engine or "not recorded" for day in self._counted})

    def results(self, warnings: Sequence[str]) -> Results:
        tables = self.tables
        statements = {day: tables.read("statements", day, _STATEMENTS.names) for day in self._counted}
        exceptions = {day: total(own, "exception_count") for day, own in statements.items()}
        searched = [day for day in self._counted if self._agrees(day, "finding_counts", "causes")]
        escalations = None
        if tables.stamp("escalations", None):
            overlaps = (pc.field("period_start") <= self._last) & (pc.field("period_end") >= self._first)
            escalations = tables.read("escalations", None).filter(overlaps)
        if escalations is None or is_history_stale(tables, self._settings):
            state = "holds no escalations or" if escalations is None else "has stale escalations and"
            warnings = [*warnings, f"The store {state} drifts. `fx-pipeline run` works them out."]
        return Results(
            f"Periods ending from {self._first} to {self._last}",
            concatenated(statements.values(), _STATEMENTS),
            self._batches([day for day in self._evidenced if exceptions[day]]),
            concatenated((tables.read("causes", day) for day in searched), CAUSES),
            concatenated(
                (tables.read("costs", day) for day in self._counted if self._agrees(day, "costs", "lines")),
                COSTS,
            ),
            self._markups(),
            self.refusals,
            self.engines(),
            f"The rest is in the store's tables, and `fx-pipeline report --from {self._first} "
            f"--to {self._last} --out FILE.csv` (or .parquet) writes every line.",
            warnings,
            escalations,
            began(tables.read_or_empty("cause_history")),
            sum(count for day, count in exceptions.items() if day not in searched),
            ["These are the files refused at the last run. Their periods are not known."],
        )

    def _markups(self) -> pa.Table:
        """Those that overlap the range, and drifts that reach one of its statements."""
        table = self.tables.read_or_empty("markups")
        kept = [
            (row["first_captured"] <= self._last and row["last_captured"] >= self._first)
            or any(self._first <= share["period_end"] <= self._last for share in row["statements"])
            for row in each_row(table)
        ]
        return table.filter(pa.array(kept, pa.bool_()))

    def _troubles(self, day: date) -> Iterator[str]:
        for check, (name, meaning) in _CHECKS.items():
            if (stamp := self._stamps.get((name, day))) and self.tables.verdict(check, day, stamp):
                yield f"failed the check {check}; {meaning}"
        if missing := [name for name in TABLES if (name, day) not in self._stamps]:
            yield f"missing tables: {'all' if len(missing) == len(TABLES) else ', '.join(missing)}"
        if day not in self._counted:
            yield "left out of this report, for want of results"
        elif day not in self._evidenced:
            yield "the totals are from an earlier run, whose lines cannot be listed"
        if not self._snapshot:
            yield "stale, since this release has not run on the store; `fx-pipeline run` redoes such periods"
        elif is_stale(day, self._snapshot, self.tables):
            yield "stale; `fx-pipeline run` redoes such periods, and the figures may change"

    def _agrees(self, day: date, judged: str, beside: str) -> bool:
        """Whether two tables come from the run that made the statements. Only one names the rates used."""
        made, other = self._stamps["statements", day], self._stamps.get((beside, day))
        return self._stamps.get((judged, day)) == made and bool(
            other and other.fingerprint == made.fingerprint
        )

    def _batches(self, days: Sequence[date]) -> Iterator[evidence.Batch]:
        for day in days:
            self.check_undisturbed(day)
            sheets = self.sheets(day)
            batches = self.tables.lines_and_findings(day, evidence.LINE_COLUMNS, evidence.FINDING_COLUMNS)
            yield from ((*batch, sheets) for batch in batches)
        self.check_undisturbed()

    def sheets(self, day: date) -> SheetRates | None:
        """None when a run that stopped short has left other tables than the findings rest on."""
        names = ("corpus", "readings", "rates")
        if all(self._agrees(day, "rates", name) for name in names):
            return SheetRates(*(self.tables.read(name, day) for name in names))
        return None

    def _current_stamps(self) -> dict[tuple[str, date], Stamp]:
        return {
            key: stamp for key, stamp in self.tables.stamps().items() if self._first <= key[1] <= self._last
        }

    def check_undisturbed(self, day: date | None = None) -> None:
        """A report must not mix one run's totals with the next one's lines."""
        now = (
            {
                (name, day): self.tables.stamp(name, day)
                for name in _READ_TOGETHER
                if (name, day) in self._stamps
            }
            if day
            else self._current_stamps()
        )
        if not now.items() <= self._stamps.items():
            raise UserError("a run changed these periods while they were being read; try again")
