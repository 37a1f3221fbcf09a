"""Every period's statements and queue items together, made once for each change of the store."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis.drift_status import drift_shares
from fx_pipeline.analysis.ranking import euros_for
from fx_pipeline.board import cleared
from fx_pipeline.board.summaries import AMOUNTS, ITEMS, KEY, STATEMENTS, PeriodSummary, Summaries
from fx_pipeline.domain.columns import is_among, places, with_column
from fx_pipeline.domain.ecb_history import EURO, FETCHED, EcbHistory
from fx_pipeline.domain.state import Record
from fx_pipeline.store.browsing import BrowsedTables, Memo
from fx_pipeline.store.earlier import earlier_copies
from fx_pipeline.store.evidence import StoredFile

DRIFT = "open:drift"
_VERSION = "statement_version"


@dataclass(eq=False)
class Backlog:
    tables: BrowsedTables
    periods: list[PeriodSummary]
    copies: list[StoredFile]
    """Of `statements`, from results that no longer stand."""
    remembered: Memo = field(default_factory=Memo)
    """For what is made from it, and should go when it does."""

    @classmethod
    def of(cls, tables: BrowsedTables, summaries: Summaries) -> "Backlog":
        paths = earlier_copies(tables.root, "statements")
        marks = summaries.marks, paths, [tables.mark(name, None) for name in ("versions", "markups")]
        return tables.remembered(
            "backlog",
            marks,
            lambda: cls(tables, summaries.between(date.min, date.max), [*map(StoredFile, paths)]),
        )

    @cached_property
    def results(self) -> pa.Table:
        own = (each.statements for each in self.periods)
        return pa.concat_tables([STATEMENTS.empty_table(), *own]).combine_chunks()

    @cached_property
    def statements(self) -> pa.Table:
        """`results`, where `change` is the last thing that happened to each, and `changed_at` when."""
        every, versions = self.results, pl.DataFrame(self.tables.whole("versions"))
        arrivals = versions.select(
            _VERSION, "standing", "arrived_at", is_restated=pl.len().over(KEY[1:]) > 1
        ).unique(_VERSION, keep="last")
        remade = pl.DataFrame(
            [(row[_VERSION], row["left_at"]) for row in self._former if row["is_remade"]],
            {_VERSION: pl.String, "remade_at": pl.String},
            orient="row",
        )
        changes = (
            pl.DataFrame(every.select([_VERSION]))
            .join(arrivals, _VERSION, "left", maintain_order="left")
            .join(remade.group_by(_VERSION).max(), _VERSION, "left", maintain_order="left")
            .select(
                changed_at=pl.max_horizontal("arrived_at", "remade_at").fill_null(""),
                change=pl.when(pl.col("remade_at") > pl.col("arrived_at"))
                .then(pl.lit("Judged again"))
                .when("is_restated")
                .then(pl.lit("Restated"))
                .otherwise(pl.lit("New")),
            )
        )
        for name in changes.columns:
            every = every.append_column(name, changes[name].to_arrow().cast(pa.string()))
        return every

    @cached_property
    def items(self) -> pa.Table:
        """`worth` is the gross deviation, roughly in euros. It orders the queue and is never shown."""
        every = pa.concat_tables([ITEMS.empty_table(), *(each.items for each in self.periods)])
        every = self._with_drift_estimates(every.combine_chunks())
        own = places(every[_VERSION], self.statements[_VERSION])
        for name in ("change", "changed_at"):
            every = every.append_column(name, self.statements[name].take(own))
        over, under = (every[name].cast(pa.float64()).to_numpy() for name in AMOUNTS)
        rates = np.array([float(euros_for(code, self._history)) for code in self.currencies])
        rate = rates[places(every["settlement_currency"], pa.array(self.currencies, pa.string()))]
        return every.append_column(
            "worth", pa.array((over - under) * rate / 10.0 ** every["minor_units"].to_numpy())
        )

    @cached_property
    def question_count(self) -> int:
        """As the report counts them: each wording once."""
        return len({text for each in self.periods for text in each.questions})

    @cached_property
    def currencies(self) -> list[str]:
        return sorted(pc.unique(self.statements["settlement_currency"]).to_pylist())

    @property
    def without_benchmark(self) -> list[str]:
        return [code for code in self.currencies if not self._history.roughly(code, EURO)]

    @cached_property
    def pending(self) -> pa.Table:
        """The versions that a run has taken in, and whose result is not stored."""
        versions = self.tables.whole("versions")
        current = versions.filter(is_among(versions["standing"], ["current"]))
        return current.filter(pc.invert(pc.is_in(current[_VERSION], self.results[_VERSION].combine_chunks())))

    @cached_property
    def departures(self) -> dict[str, list[Record]]:
        """By group: the statements that have left it."""
        return cleared.departures(self._former, self.statements, self.items, self.tables.whole("versions"))

    @cached_property
    def newest_change(self) -> str:
        return max(
            [pc.max(self.statements["changed_at"]).as_py() or "", *(row["left_at"] for row in self._former)]
        )

    @cached_property
    def _former(self) -> list[Record]:
        rows = (
            self.tables.remembered(file, None, partial(cleared.former_results, self.tables, file))
            for file in self.copies
        )
        return sorted((row for each in rows for row in each), key=lambda row: row["left_at"])

    @cached_property
    def _history(self) -> EcbHistory:
        return EcbHistory(self.tables.root / FETCHED)

    def _with_drift_estimates(self, items: pa.Table) -> pa.Table:
        is_drift = is_among(items["group"], [DRIFT])
        if not is_drift.any():
            return items
        drifts, impact = items.filter(is_drift), pl.col("impact_minor").cast(pl.Int128)
        shares = drift_shares(self.tables.whole("markups")).group_by(KEY)
        sums = shares.agg(over=impact.clip(lower_bound=0).sum(), under=impact.clip(upper_bound=0).sum())
        own = pl.DataFrame(drifts.select(KEY)).join(sums, KEY, "left", maintain_order="left").fill_null(0)
        for name, side in zip(AMOUNTS, ("over", "under"), strict=True):
            drifts = with_column(drifts, name, pa.array(own[side].to_list(), ITEMS.field(name).type))
        return pa.concat_tables([items.filter(~is_drift), drifts]).combine_chunks()
