"""One version of one statement, and everything that the store holds of its result."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import integers
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.schemas import RATES, STATEMENT_COLUMNS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.scan import key_of
from fx_pipeline.store.evidence import Evidence, StoredFile, copies_of
from fx_pipeline.store.tables import LineRange, PeriodTables, read_file, rows_in

_MOST_LISTED = 10
_SHORTEST_DIGEST = 6
_OF_A_RESULT = [*STATEMENT_COLUMNS, "source_file", "source_sha256", "status", "why"]


@dataclass(frozen=True)
class Choice:
    """`version` is a number from 1, oldest first, or the start of a digest. None is the last."""

    statement: str
    merchant: str | None = None
    currency: str | None = None
    version: str | None = None


class StoredVersion:
    """What cannot be had is noted in `gaps`, as a sentence."""

    def __init__(self, choice: Choice, settings: Settings) -> None:
        tables = PeriodTables(settings.store)
        self.history = _history(choice, tables)
        self.entry = _chosen(choice, self.history)
        self.id: str = self.entry["statement_version"]
        self.period: date = self.entry["period_end"]
        self.evidence = Evidence(
            tables, self.period, self.id, self.entry["standing"] != "current", self.entry.get("kept")
        )
        if not (statements := self.evidence.statements):
            advice = (
                "`fx-pipeline run` makes it"
                if self.entry["standing"] == "current"
                else "it was never checked"
            )
            raise UserError(
                f"version {self.entry['number']} of {choice.statement} has no stored result; {advice}"
            )
        self.stamp = statements.stamp
        self.gaps: list[str] = []
        self._files: dict[str, StoredFile | None] = {}
        if not (self.file("findings") and self.file("readings")):
            raise UserError(f"the stored result of {choice.statement} is half remade; run again")
        if self.evidence.copy_count > 1:
            self.gaps.append(
                f"This content was replaced {self.evidence.copy_count} times; one of its results is shown."
            )

    def file(self, name: str) -> StoredFile | None:
        if name not in self._files:
            self._files[name] = self.evidence.statements if name == "statements" else self.evidence.file(name)
        return self._files[name]

    def records(self, name: str, lines: LineRange | None = None) -> list[Record]:
        file = self.file(name)
        return [
            row
            for table in (rows_in(file.path, [self.id], lines=lines) if file else ())
            for row in table.to_pylist()
        ]

    def line_numbers(self) -> Iterator[int]:
        findings = self.file("findings")
        assert findings
        numbers = [integers(table["line"]) for table in rows_in(findings.path, [self.id], ["line"])]
        return map(int, np.sort(np.concatenate(numbers)) if numbers else ())

    def shared_rates(self) -> pa.Table:
        return read_file(file.path) if (file := self.file("rates")) else RATES.empty_table()

    @cached_property
    def listed_closed(self) -> dict[tuple[str, date], bool | None]:
        """By calendar and day."""
        rows = read_file(file.path).to_pylist() if (file := self.file("calendar_days")) else []
        return {(row["calendar"], row["date"]): row["listed_closed"] for row in rows}


def _history(choice: Choice, tables: PeriodTables) -> list[Record]:
    """The statement's versions, oldest first."""
    versions = tables.versions()
    wanted = {
        "statement": choice.statement,
        "merchant": choice.merchant,
        "settlement_currency": choice.currency and choice.currency.upper(),
    }
    for name, value in wanted.items():
        if value is not None:
            versions = versions.filter(pc.equal(versions[name], value))
    rows = versions.to_pylist()
    if not rows:
        raise UserError(f"the store {tables.root} has no statement {' '.join(filter(None, wanted.values()))}")
    if len(keys := sorted({(row["merchant"], row["settlement_currency"]) for row in rows})) > 1:
        choices = "; ".join(
            f"--merchant {merchant} --currency {currency}" for merchant, currency in keys[:_MOST_LISTED]
        )
        raise UserError(
            f"{len(keys):,} statements are called {choice.statement}; choose one, such as: {choices}"
        )
    return [{"number": number} | row for number, row in enumerate(_with_earlier_results(rows, tables), 1)]


def _with_earlier_results(versions: list[Record], tables: PeriodTables) -> list[Record]:
    """Those that other terms or rates replaced, and those of versions that the catalog no longer lists."""
    rows, key = list(versions), key_of(versions[0])
    periods = sorted({row["period_end"] for row in versions})
    for file in (each for period in periods for each in copies_of(tables, "statements", period)):
        for result in (row for row in read_file(file.path, _OF_A_RESULT).to_pylist() if key_of(row) == key):
            own = [row for row in versions if row["statement_version"] == result["statement_version"]]
            if file.is_remade or not own:
                later = (own or versions)[-1]
                earlier = (
                    later | result | {"standing": "superseded", "replaced_at": file.kept_at, "kept": file}
                )
                rows.insert(next(at for at, row in enumerate(rows) if row is later), earlier)
    return rows


def _chosen(choice: Choice, history: list[Record]) -> Record:
    wanted = (choice.version or str(len(history))).lower()
    for row in reversed(history):
        if wanted == str(row["number"]) or (
            len(wanted) >= _SHORTEST_DIGEST and row["statement_version"].startswith(wanted)
        ):
            return row
    known = ", ".join(
        f"{row['number']} ({row['statement_version'][:12]}, {row['standing']})"
        for row in history[-_MOST_LISTED:]
    )
    raise UserError(f"{choice.statement} has no version {choice.version}; it has {known}")
