"""The exceptions that a report lists, each with what its line used and what the contract gives."""

from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Ints, columns_of, concatenated, integers, is_among, places, present
from fx_pipeline.domain.currencies import minor_units
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS
from fx_pipeline.domain.schemas import FINDINGS, LINES, TEXT
from fx_pipeline.domain.terms import plain_number
from fx_pipeline.reports.contrasts import LOOKED_UP, PRINTED_COLUMNS, SHEET_COLUMNS, SheetRates, contrast
from fx_pipeline.reports.model import Cell, Column, major, padded

Batch = tuple[pa.Table, pa.Table, SheetRates | None]
"""Lines with at least LINE_COLUMNS, their findings, and the sheets that they were judged on, if known."""

_SHOWN = ["captured", "amount", *PRINTED_COLUMNS, "source_file", "source_page", "source_row"]
LINE_COLUMNS = list(dict.fromkeys([*_SHOWN, *SHEET_COLUMNS]))
FINDING_COLUMNS = [
    *("statement_version", "statement", "merchant", "period_end", "settlement_currency", "line"),
    *("transaction", "currency", "contract_rate_date", "contract_markup_bps", "contract_rounding"),
    *("markup_direction", "finding", "citation", "impact_minor", "contract_fee", "market_allowance_bps"),
]
COLUMNS = [
    Column("Statement", width=20),
    Column("Merchant", width=14, is_beneath=True),
    Column("Period ending", width=14, is_beneath=True),
    Column("Line", "number", 8),
    Column("Transaction", width=18),
    Column("Date", width=12, is_beneath=True),
    Column("Amount", "count", 14),
    Column("Presented in", width=13, is_beneath=True),
    Column("Rate", "count", 14, is_beneath=True),
    Column("Settled", "count", 14),
    Column("Supported", "count", 14, is_beneath=True),
    Column("Deviation", "signed", 16),
    Column("Settled in", width=11, is_beneath=True),
    Column("Finding", width=36),
    Column("The line used", "text", 36, is_beneath=True),
    Column("The contract gives", "text", 38, is_beneath=True),
    Column("Citation", "text", 70),
    Column("Line's file", "text", 30),
    Column("Row", "text", 10, is_beneath=True),
]
_KEPT = pa.schema(
    [*map(FINDINGS.field, FINDING_COLUMNS), *map(LINES.field, _SHOWN), *((name, TEXT) for name in LOOKED_UP)]
)
_KINDS = [each.value for each in EXCEPTION_FINDINGS]


class Evidence:
    """Counts every exception, and keeps no more than `most`, shared evenly among the statements."""

    def __init__(self, statements: pa.Table, batches: Iterable[Batch], most: int) -> None:
        self._statements = statements.select(["statement_version", "minor_units"]).combine_chunks()
        self._room = _shares(integers(statements["exception_count"]), most)
        self.found: Counter[str] = Counter()
        self.unmeasured: Counter[str] = Counter()
        self._kept = concatenated([self._wanted(*batch) for batch in batches], _KEPT)

    def rows(self) -> list[list[Cell]]:
        """In the order of the statements, then of their lines."""
        owners = self._owners(self._kept)
        order = np.lexsort((integers(self._kept["line"]), owners))
        units = integers(self._statements["minor_units"])[owners[order]].tolist()
        lines = (line for batch in self._kept.take(order).to_batches(4096) for line in batch.to_pylist())
        return list(map(_row, lines, units))

    def _owners(self, table: pa.Table) -> Ints:
        return places(table["statement_version"], self._statements["statement_version"])

    def _wanted(self, lines: pa.Table, findings: pa.Table, sheets: SheetRates | None) -> pa.Table:
        rows = np.flatnonzero(is_among(findings["finding"], _KINDS))
        kinds = places(findings["finding"], pa.array(_KINDS))[rows]
        lacks_impact = ~present(findings["impact_minor"])[rows]
        for tally, own in ((self.found, kinds), (self.unmeasured, kinds[lacks_impact])):
            tally.update(dict(zip(EXCEPTION_FINDINGS, np.bincount(own).tolist(), strict=False)))

        owners = self._owners(findings)[rows]
        order = np.argsort(owners, kind="stable")
        rows, owners = rows[order], owners[order]
        fits = np.arange(len(rows)) - np.searchsorted(owners, owners) < self._room[owners]
        np.subtract.at(self._room, owners[fits], 1)
        lines, findings = (each.take(rows[fits]) for each in (lines.select(LINE_COLUMNS), findings))
        both = columns_of(findings.select(FINDING_COLUMNS)) | columns_of(lines.select(_SHOWN))
        both |= sheets.of(lines, findings) if sheets else dict.fromkeys(LOOKED_UP, pa.nulls(len(lines), TEXT))
        # Spelt out at once, or each piece would hold on to its batch's dictionaries.
        return concatenated([pa.table(both)], _KEPT)


def _shares(counts: Ints, most: int) -> Ints:
    """Each statement's share of `most` rows, so that one long statement cannot crowd out the others."""
    low, high = 0, most
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if np.minimum(counts, middle).sum() <= most else (low, middle - 1)
    shares: Ints = np.minimum(counts, low)
    shares[np.flatnonzero(counts > low)[: most - shares.sum()]] += 1
    return shares


def _rate(line: Mapping[str, Any]) -> Cell:
    """As printed: the reference rate, or else the all-in rate."""
    if (rate := line["all_in_rate"] if line["rate"] is None else line["rate"]) is None:
        return None
    return f"1 / {plain_number(rate)}" if line["rate_is_inverse"] else Decimal(plain_number(rate))


def _row(line: Mapping[str, Any], units: int) -> list[Cell]:
    settled, impact = Fraction(line["settled"]) * 10**units, line["impact_minor"]
    return [
        *(line[name] for name in ("statement", "merchant", "period_end", "line", "transaction")),
        line["captured"].date(),
        padded(line["amount"], minor_units(line["currency"]) or 0),
        line["currency"],
        _rate(line),
        padded(line["settled"], units),
        major(settled.numerator - impact, units) if settled.denominator == 1 and impact is not None else None,
        "not computable" if impact is None else major(impact, units),
        line["settlement_currency"],
        line["finding"],
        *(text[0].upper() + text[1:] for text in contrast(line)),
        line["citation"],
        line["source_file"],
        ", ".join(f"{part} {at}" for part in ("page", "row") if (at := line[f"source_{part}"])),
    ]
