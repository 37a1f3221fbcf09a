"""Reads rate files into the rates table, and merges them."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import (
    Column,
    Ints,
    as_text,
    concatenated,
    flags,
    present,
    row_cells,
    table_of,
    whole,
    with_column,
)
from fx_pipeline.domain.errors import BadInput, Refusal
from fx_pipeline.domain.groups import group_codes, least
from fx_pipeline.domain.inputs import ECB, Source
from fx_pipeline.domain.schemas import RATES
from fx_pipeline.domain.settings import Settings
from fx_pipeline.ingest.rates import ecb
from fx_pipeline.ingest.tabular.cells import Cells, repeated
from fx_pipeline.ingest.tabular.currencies import currency_code
from fx_pipeline.ingest.tabular.decimals import RATE, signs
from fx_pipeline.ingest.tabular.files import open_dated_tables, opening, reading
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.ingest.tabular.layout import Layout
from fx_pipeline.ingest.tabular.moments import read_moments
from fx_pipeline.ingest.tabular.numbers import read_numbers
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.totals import footer_places

_KEY = ("sheet", "date", "currency", "settlement_currency")
_LEAST_LINE_WIDTH = 7
_PAIR = re.compile(r"([A-Z]{3}) ?[-/_.:]? ?([A-Z]{3})")


def holds_rates(source: Source, grid: Grid, settings: Settings) -> bool:
    """For a file that was found among statements."""
    if ecb.is_xml(source.head(256)):
        return b"Cube" in source.content
    layout = _layout(settings)
    return ecb.is_table(grid.names) or (layout.fit(grid.names) == 1 and len(grid.names) < _LEAST_LINE_WIDTH)


def _layout(settings: Settings) -> Layout:
    return Layout("a rate file", ("date", "pair", "rate"), other_names=dict(settings.columns.items()))


def read_rates(source: Source, sheet: str, settings: Settings) -> pa.Table:
    """ECB's files go to their own sheet, whichever is named. A cell that is empty or N/A gives no row."""
    layout = _layout(settings)
    is_xml = ecb.is_xml(source.content)
    if is_xml:
        with opening("XML file"):
            grids = [ecb.read_xml(source.content)]
    else:
        grids = open_dated_tables(source, lambda names: ecb.is_table(names) or layout.fit(names))
    tables = []
    for grid in grids:
        style = Style(settings, grid.favours_point)
        with reading(grid):
            if is_xml or ecb.is_table(grid.names):
                tables += _ecb_rates(grid, is_xml, style)
            else:
                tables.append(_pair_rates(grid, layout, sheet, style))
    table = concatenated(tables, RATES)
    for name, label in (("source_file", source.name), ("source_sha256", source.sha256)):
        table = with_column(table, name, pa.repeat(label, len(table)))
    firsts = _firsts(table)
    for first, second in _disagreements(table, firsts)[:1]:
        raise BadInput(
            _two_rates(table, first, second, is_elsewhere=False), table["source_row"][second].as_py()
        )
    return table.filter(firsts == np.arange(len(table)))


def merge_rates(live: Sequence[pa.Table], archived: Sequence[pa.Table]) -> tuple[pa.Table, list[Refusal]]:
    """One row for each sheet, pair and day. Archived tables, newest first, fill what live ones omit.

    Where live files disagree the row stays as a gap, and each two such files give one refusal.
    """
    table = concatenated([*live, *archived], RATES)
    firsts = _firsts(table)
    disputes = _disagreements(table, firsts[: sum(map(len, live))])
    by_files: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for first, second in disputes:
        files = table["source_file"][first].as_py(), table["source_file"][second].as_py()
        by_files.setdefault(files, []).append((first, second))
    refusals = []
    for (_, file), ((first, second), *more) in by_files.items():
        cause = _two_rates(table, first, second, is_elsewhere=True)
        others = f", and the files disagree on {len(more)} more" * bool(more)
        refusals.append(
            Refusal(file, table["source_row"][second].as_py(), f"{cause}{others}; neither is used")
        )
    if disputes:
        is_gap = np.isin(np.arange(len(table)), [first for first, _ in disputes])
        for name in ("numerator", "denominator"):
            table = with_column(table, name, pc.if_else(is_gap, None, table[name]))
    return table.filter(firsts == np.arange(len(table))), refusals


def _pair_rates(grid: Grid, layout: Layout, sheet: str, style: Style) -> pa.Table:
    grid = grid.without(footer_places(grid, layout.find(grid)["date"]))
    found = layout.find(grid)
    grid.refuse_ragged(may_lack=set(grid.names) - {cells.name for cells in found.values()})
    pairs = as_text(found["pair"].require(found["pair"].labels(_pair)))
    (rates,) = _figures([found["rate"]], style)
    columns = {
        "sheet": repeated(sheet, len(rates)),
        "currency": pc.utf8_slice_codeunits(pairs, 0, 3),
        "settlement_currency": pc.utf8_slice_codeunits(pairs, 3),
        "numerator": rates,
        "denominator": _ones(len(rates)),
    }
    return table_of(RATES, _rows(grid, found["date"], style) | columns, len(rates)).filter(present(rates))


def _ecb_rates(grid: Grid, is_long: bool, style: Style) -> list[pa.Table]:
    grid.refuse_ragged()
    days, *columns = (cells for cells in grid.columns if cells.name)
    count = len(grid.rows)
    if is_long:
        named = columns.pop(0)
        codes = [named.require(named.labels(currency_code))]
    else:
        codes = [repeated(cells.name.upper(), count) for cells in columns]
    shared = _rows(grid, days, style) | {
        "sheet": repeated(ECB, count),
        "settlement_currency": repeated(ecb.EURO, count),
        "numerator": _ones(count),
    }
    return [
        table_of(RATES, shared | {"currency": code, "denominator": figures}, count).filter(present(figures))
        for code, figures in zip(codes, _figures(columns, style), strict=True)
    ]


def _rows(grid: Grid, days: Cells, style: Style) -> dict[str, Column]:
    read = days.require(read_moments({"date": days}, style)["date"].days())
    cells = row_cells([column.values for column in grid.columns])
    return {"date": read, "source_row": pa.array(grid.rows), "source_text": as_text(cells)}


def _figures(columns: Sequence[Cells], style: Style) -> list[Column]:
    read = read_numbers({str(place): (cells, RATE) for place, cells in enumerate(columns)}, style)
    for place, cells in enumerate(columns):
        cells.refuse_any(present(read[str(place)]) & (signs(read[str(place)]) <= 0), "is not above zero")
    return [read[str(place)] for place in range(len(columns))]


def _ones(count: int) -> Column:
    return pa.repeat(pa.scalar(1, pa.decimal128(1, 0)), count)


def _pair(label: str) -> str:
    if match := _PAIR.fullmatch(unicodedata.normalize("NFKC", label).upper()):
        return match[1] + match[2]
    raise ValueError("is not a pair of currencies like BRL/GBP")


def _firsts(table: pa.Table) -> Ints:
    """For each row, the place of the first row with its sheet, pair and day."""
    groups, count = group_codes([whole(table[name]) for name in _KEY])
    return least(np.arange(len(table)), groups, count)[groups]


def _disagreements(table: pa.Table, firsts: Ints) -> list[tuple[int, int]]:
    """The places of each row that gives another rate than the first for its key, after that first's."""
    ratios = table.select(["numerator", "denominator"])
    seconds = np.flatnonzero(firsts != np.arange(len(firsts)))
    earlier, later = ratios.take(firsts[seconds]), ratios.take(seconds)
    differs = np.flatnonzero(np.logical_or(*(flags(pc.not_equal(earlier[at], later[at])) for at in (0, 1))))
    rows = zip(
        seconds[differs].tolist(),
        earlier.take(differs).to_pylist(),
        later.take(differs).to_pylist(),
        strict=True,
    )
    return [(int(firsts[place]), place) for place, one, other in rows if _ratio(one) != _ratio(other)]


def _ratio(row: dict[str, Any]) -> Fraction:
    return Fraction(row["numerator"]) / Fraction(row["denominator"])


def _two_rates(table: pa.Table, first: int, second: int, is_elsewhere: bool) -> str:
    one, other = (table.slice(place, 1).to_pylist()[0] for place in (first, second))
    where = f"{one['source_file']}, " * is_elsewhere + f"row {one['source_row']}"
    pair = f"{one['currency']}/{one['settlement_currency']}"
    return f"two rates for {pair} on {one['date']}: {_spelled(other)} here and {_spelled(one)} in {where}"


def _spelled(row: dict[str, Any]) -> str:
    over, under = (f"{row[name]:f}".rstrip("0").rstrip(".") for name in ("numerator", "denominator"))
    return over if under == "1" else f"{over} / {under}"
