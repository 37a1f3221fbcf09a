"""A file's first rows as they would be read, for a person to confirm."""

from collections.abc import Iterator, Mapping
from datetime import date
from fractions import Fraction
from typing import Any

import pyarrow as pa

from fx_pipeline.analysis.working import figure
from fx_pipeline.domain.currencies import minor_units
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import ZONE_QUESTION, Parsed
from fx_pipeline.domain.terms import plain_number
from fx_pipeline.domain.wording import counted, listed
from fx_pipeline.reports.model import Cell, Column, Section, counts, padded
from fx_pipeline.reports.results import skipped_rows

_ROWS = 5
_COLUMNS = [
    Column("Row", "number"),
    *map(Column, ("Merchant", "Transaction", "Captured")),
    *counts(["Amount", "Rate", "Markup, bps", "Settled", "Fee"]),
    Column("Settles"),
]


def lines_preview(parsed: Parsed) -> Iterator[str]:
    yield from first_lines(parsed).as_text()
    yield from lines_notes(parsed)


def first_lines(parsed: Parsed) -> Section:
    rows = parsed.batches[0].drop_columns("source_text")[:_ROWS].to_pylist() if parsed.batches else []
    return Section("", _COLUMNS, list(map(_cells, rows)))


def lines_notes(parsed: Parsed) -> Iterator[str]:
    heads = parsed.corpus.to_pylist()
    kinds = listed([f"{count:,} {kind}" for kind, count in skipped_rows(parsed.corpus).most_common()])
    lines = counted(sum(head["line_count"] for head in heads), "line")
    yield f"{lines}. Skipped, as not conversions: {kinds}."
    yield from dict.fromkeys(
        text for head in heads for text in head["remarks"] if not text.startswith("Read as")
    )
    asked = dict.fromkeys(text for head in heads for text in head["questions"])
    yield from (f"Question: {text}" for text in asked if not text.startswith(ZONE_QUESTION))


def calendar_preview(days: Mapping[date, bool]) -> Iterator[str]:
    yield f"Closed days: {listed([day for day, is_closed in days.items() if is_closed])}."


def rates_preview(rates: pa.Table) -> Iterator[str]:
    if not len(rates):
        raise BadInput("it gives no rate under this layout")
    for row in rates.sort_by("source_row")[:_ROWS].to_pylist():
        rate = figure(Fraction(row["numerator"]) / Fraction(row["denominator"]))
        yield f"{row['date']}  1 {row['currency']} = {rate} {row['settlement_currency']}"
    days = sorted(rates["date"].unique().to_pylist())
    yield f"{counted(len(rates), 'rate')}, from {days[0]} to {days[-1]}."


def _cells(line: dict[str, Any]) -> list[Cell]:
    def money(name: str, code: str) -> str | None:
        amount = line[name]
        return None if amount is None else f"{padded(amount, minor_units(line[code]) or 0):,f} {line[code]}"

    captured = line["captured"] if line["captured_has_time"] else line["captured"].date()
    offset = line["captured_utc_offset_minutes"]
    zone = "" if offset is None else f" {'+-'[offset < 0]}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
    rate = line["rate"] or line["all_in_rate"]
    return [
        *(line["source_row"], line["merchant"], line["transaction"], f"{captured}{zone}"),
        money("amount", "currency"),
        rate and "1 / " * bool(line["rate_is_inverse"]) + plain_number(rate),
        None if line["markup_bps"] is None else plain_number(line["markup_bps"]),
        *(money(name, "settlement_currency") for name in ("settled", "fx_fee")),
        line["settles"],
    ]
