"""What the store holds that no summary has told yet. It compares states, so it is blind to who ran what."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import date, timedelta
from itertools import compress

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis.escalation import Rule
from fx_pipeline.checks.periods import SAMPLE_CHECK
from fx_pipeline.domain.columns import concatenated, digest, lines_of
from fx_pipeline.domain.errors import Refusal
from fx_pipeline.domain.schemas import CAUSES, STATEMENT_COLUMNS, STATEMENTS
from fx_pipeline.domain.settings import NIGHTS, Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.catalog.ledger import LOG, Ledger
from fx_pipeline.pipeline.catalog.refresh import Catalog
from fx_pipeline.pipeline.planner import stale_periods
from fx_pipeline.reports.results import Row, each_row
from fx_pipeline.store.tables import PeriodTables

_FIGURES = ("exception_count", "over_settled_minor", "under_settled_minor", "minor_units")
_FACTS = pa.schema(map(STATEMENTS.field, (*STATEMENT_COLUMNS, *_FIGURES)))
_ESCALATING = [Rule.ESCALATED_FROM_AMBER.value, Rule.BOARD_NOTIFICATION.value]


@dataclass
class News:
    statements: pa.Table
    causes: pa.Table
    drifts: list[Row]
    escalations: list[Row]
    refusals: list[Refusal]
    failed: list[date]
    empty_night: date | None
    learnt: Record
    """What to log, so that none of this is news again."""


def find_news(settings: Settings, log: Sequence[Record], night: date | None) -> News:
    """`night` is the day of the run, if it counts as that night's."""
    seeker = _Seeker(settings, log)
    return News(
        *seeker.exceptions(),
        seeker.drifts(),
        seeker.escalations(),
        seeker.refusals(),
        seeker.failed_periods(),
        night if night and seeker.is_empty(night) else None,
        seeker.learnt,
    )


class _Seeker:
    def __init__(self, settings: Settings, log: Sequence[Record]) -> None:
        self._settings, self._tables, self._catalog = (
            settings,
            PeriodTables(settings.store),
            Catalog(settings),
        )
        self._snapshot = self._catalog.stored()
        self._known = {topic: value for event in log for topic, value in event["learnt"].items()}
        self.learnt: Record = {}

    def exceptions(self) -> tuple[pa.Table, pa.Table]:
        """A statement is news when its content or its figures change, and not when it is only redone."""
        tables, statements, causes = self._tables, [], []
        for (_, day), stamp in tables.stamps(["statements"]).items():
            if not self._new(f"stamp/{day}", [astuple(stamp)])[0]:
                continue
            own = tables.read("statements", day, _FACTS.names).filter(pc.field("exception_count") > 0)
            own = own.filter(pa.array(self._new(f"exceptions/{day}", list(each_row(own))), pa.bool_()))
            statements.append(own)
            if len(own) and tables.stamp("finding_counts", day) == stamp and tables.stamp("causes", day):
                causes.append(lines_of(own["statement_version"], tables.read("causes", day)))
        return concatenated(statements, _FACTS), concatenated(causes, CAUSES)

    def drifts(self) -> list[Row]:
        """A drift's dates and figures move as days are added, so it is known by its place and direction."""
        table = self._tables.read_or_empty("markups").drop_columns("statements")
        rows, seen, facts = table.filter(table["is_drift"]).to_pylist(), Counter[tuple[object, ...]](), []
        for row in rows:
            kind = (
                row["merchant"],
                row["provider"],
                row["settlement_currency"],
                row["bps"] > row["expected_bps"],
            )
            seen[kind] += 1
            facts.append((kind, seen[kind]))
        return list(compress(rows, self._new("drifts", facts)))

    def escalations(self) -> list[Row]:
        table = self._tables.read_or_empty("escalations").filter(pc.field("rule").isin(_ESCALATING))
        found: list[Row] = []
        # By period, so that the log takes only the periods that changed.
        for end in pc.unique(table["period_end"]).to_pylist():
            rows = table.filter(pc.field("period_end") == end).to_pylist()
            are_new = self._new(
                f"escalations/{end}", [(row["merchant"], row["period"], row["rule"]) for row in rows]
            )
            found += compress(rows, are_new)
        return found

    def refusals(self) -> list[Refusal]:
        if not self._snapshot:
            return []
        refusals = self._snapshot.refusals
        return list(compress(refusals, self._new("refusals", refusals)))

    def failed_periods(self) -> list[date]:
        """Their exceptions never reach `statements`, so silence would pass for a clean night."""
        tables = self._tables
        failed = [
            day
            for day in (stale_periods(self._snapshot, tables) if self._snapshot else ())
            if (stamp := tables.stamp("findings", day)) and tables.verdict(SAMPLE_CHECK, day, stamp)
        ]
        return list(compress(failed, self._new("failed", failed)))

    def is_empty(self, night: date) -> bool:
        """Each night is judged once, on the statement files that came since the one before was."""
        last = self._known.get("night")
        if not self._settings.expected_nights or (last and last["day"] >= str(night)):
            return False
        steps = Ledger(self._catalog.state.events(LOG)).steps
        self.learnt["night"] = {"day": str(night), "steps": len(steps)}
        since = (
            steps[last["steps"] :]
            if last
            else [step for step in steps if step.at >= str(night - timedelta(1))]
        )
        has_file = any(not item.is_reread for step in since for item in step.arrived)
        return not has_file and NIGHTS[night.weekday()] in self._settings.expected_nights

    def _new(self, topic: str, facts: Sequence[object]) -> list[bool]:
        """Which facts the topic lacked when it was last logged."""
        keys, known = [digest(fact)[:16] for fact in facts], set(self._known.get(topic, ()))
        if set(keys) != known:
            self.learnt[topic] = keys
        return [key not in known for key in keys]
