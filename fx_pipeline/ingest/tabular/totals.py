"""Totals and footers among a table's lines. A total must agree with the lines, or the file is refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Context, Decimal
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Ints, as_text, concatenated, distinct, flags, integers, present
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.tabular.cells import NO_VALUE, TEXT, Cells, is_text, joined, matches
from fx_pipeline.ingest.tabular.decimals import AMOUNT, Size
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.ingest.tabular.numbers import read_numbers
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.style import Style

_LABEL = re.compile(r"\b((sub-?)?tota(l|ls|le|al|ux)|sum(me|a)?|gesamt\w*|zwischensumme)\b", re.IGNORECASE)
SUMMED = ("amount", "settled")
SCOPES = ("merchant", "statement", "settlement_currency", "currency")
_FIGURE = re.compile(r"[^\s,;|0-9]*+[0-9][^\s,;|]*+")
_MAX_FOOTER_FIGURES = 3
_MAX_FOOTER_CHARACTERS = 1000
_TOTAL = Size(20, 18)
_WIDE = Context(prec=400)


def find_non_lines(grid: Grid, found: Mapping[str, Cells]) -> tuple[Ints, Ints]:
    """The places of totals rows, and of text below the last line. Neither kind has a capture date."""

    def is_total(place: int) -> bool:
        return _is_total(_filled(grid, place), {name: each.printed(place) for name, each in found.items()})

    return _non_lines(grid, found["captured"], is_total)


def footer_places(grid: Grid, dates: Cells) -> Ints:
    return _non_lines(grid, dates, lambda _: False)[1]


def _non_lines(
    grid: Grid, dates: Cells, is_total: Callable[[int], bool], dates_are_required: bool = True
) -> tuple[Ints, Ints]:
    undated = _undated(dates.values)
    is_at_end = undated == np.arange(len(grid.rows) - len(undated), len(grid.rows))
    totals, footers = [], []
    for place, at_end in zip(undated.tolist(), is_at_end, strict=True):
        if place == len(grid.rows) - 1 and _is_cut_line(grid, undated):
            break
        if is_total(place):
            totals.append(place)
        elif at_end and _is_footer(_filled(grid, place)):
            footers.append(place)
        elif dates_are_required:
            # It will be refused as a line with no date, so the rest need not be looked at.
            break
    return np.array(totals, np.int64), np.array(footers, np.int64)


def _filled(grid: Grid, place: int) -> list[str]:
    return [cell for cell in grid.cells_at(place) if cell]


def _is_cut_line(grid: Grid, undated: Ints) -> bool:
    """A last row of a cell or two that starts as some line does, though `Total Wines` reads like a label."""
    cells = grid.cells_at(len(grid.rows) - 1)
    if not cells[0] or any(cells[2:]):
        return False
    starts = flags(pc.starts_with(as_text(grid.columns[0].values), cells[0]))
    return bool(np.delete(starts, undated).any())


def _undated(values: Column) -> Ints:
    if not is_text(values):
        return np.flatnonzero(~present(values))
    # Nearly every date starts with a digit, which spares it the pattern.
    text = as_text(values)
    others = np.flatnonzero(~flags(pc.and_(pc.greater_equal(text, "0"), pc.less(text, ":"))))
    return others[matches(text.take(others).fill_null(""), rf"^\P{{Nd}}*$|(?i){_LABEL.pattern}")]


def _is_total(cells: Sequence[str], named: Mapping[str, str]) -> bool:
    """A row that has a reference and a currency is a line that has lost its dates, whatever else it says."""
    if named["currency"] and named["transaction"] and not _LABEL.search(named["transaction"]):
        return False
    is_labelled = len(cells) > 1 and any(map(_LABEL.search, cells))
    return is_labelled or (not named["transaction"] and any(named[name] for name in SUMMED))


def _is_footer(cells: Sequence[str]) -> bool:
    """Words, or a rule. A whole line in one cell, with another separator, has more figures."""
    text = " ".join(cells)
    is_prose = len(cells) <= 2 and (" " in cells[0] or not any(map(str.isalnum, text)))
    return (
        is_prose and len(text) < _MAX_FOOTER_CHARACTERS and len(_FIGURE.findall(text)) <= _MAX_FOOTER_FIGURES
    )


def without_totals(
    grid: Grid, dates: Cells, types: Cells, summed: Sequence[Cells], style: Style
) -> tuple[Grid, dict[str, int]]:
    """A provider's report less any totals and footers that a person added, and their counts."""

    def is_total(place: int) -> bool:
        if kind := types.printed(place):
            return bool(_LABEL.search(kind))
        return any(map(_LABEL.search, grid.cells_at(place))) or any(each.printed(place) for each in summed)

    # Additions are made in spreadsheets, so a report that has any is small enough to hold.
    if not len(grid.rows) or len(_undated(dates.values)):
        style.needs_whole_table()
    totals, footers = _non_lines(grid, dates, is_total, dates_are_required=False)
    added = np.append(totals, footers)
    if len(totals):
        others = np.delete(np.arange(len(grid.rows)), added)
        lines = read_numbers({cells.name: (cells.take(others), AMOUNT) for cells in summed}, style)
        verify_totals({cells.name: cells.take(totals) for cells in summed}, lines, grid.rows[others], style)
    grid = grid.without(added)
    grid.refuse_ragged(anywhere=partial(style.anywhere, "even rows in", grid.columns[0]))
    return grid, {"totals": len(totals), "footer": len(footers)}


class Totals:
    """Gathers a table's totals rows, and its lines' sums between them, a part at a time."""

    def __init__(self) -> None:
        self._printed: list[Mapping[str, Cells]] = []
        self._sums: list[pa.Table] = []
        self._footer_row: int | None = None

    def add(self, report: Report) -> None:
        rows = report.grid.rows
        if self._footer_row and len(rows):
            raise BadInput("this row is not a settlement line, yet more lines follow it", self._footer_row)
        self._footer_row = self._footer_row or report.footer_row
        if report.totals is None:
            return
        self._printed.append(report.totals)
        if not len(rows):
            # Without lines it cannot tell which optional columns the table fills.
            return
        scopes = [name for name in SCOPES if name in report.values]
        lines = {name: report.values[name] for name in (*scopes, *SUMMED)}
        stretches = np.searchsorted(report.totals["amount"].rows, rows)
        sums = (
            pa.table(lines | {"row": rows, "stretch": stretches})
            .group_by([*scopes, "stretch"], use_threads=False)
            .aggregate([("row", "min"), *((name, "sum") for name in SUMMED)])
        )
        self._sums.append(sums.rename_columns([name.removesuffix("_sum") for name in sums.column_names]))

    def verify(self, style: Style) -> None:
        if not self._printed:
            return
        names = [name for name in (*SCOPES, *SUMMED) if name in self._sums[0].column_names]
        scales = {name: max(sums[name].type.scale for sums in self._sums) for name in SUMMED}
        kinds = {name: pa.decimal128(38, scales[name]) if name in SUMMED else pa.string() for name in names}
        sums = concatenated(self._sums, pa.schema(kinds | {"row_min": pa.int64()})).sort_by("row_min")
        printed = {
            name: joined([part[name] for part in self._printed]) for name in self._printed[0] if name in names
        }
        verify_totals(printed, {name: sums[name] for name in names}, integers(sums["row_min"]), style)


def verify_totals(totals: Mapping[str, Cells], lines: Mapping[str, Column], rows: Ints, style: Style) -> None:
    """A total may cover the whole table or the lines since the last total.

    Either way it may cover only the merchant, statement or currencies that its own row names.
    Every other column in `totals` is summed.
    """
    total_rows = next(iter(totals.values())).rows
    ends = np.searchsorted(rows, total_rows).tolist()
    scopes = _scopes(totals, lines, len(ends))
    is_checked = np.zeros(len(ends), bool)
    for name in (name for name in totals if name not in SCOPES):
        sums = _Sums(lines, name)
        for place, printed in _figures(totals[name], lines[name].type.scale, style).items():
            start = ends[place - 1] if place else 0
            whole = sums.of(scopes[place])
            since_last = _Sums({key: each[start : ends[place]] for key, each in lines.items()}, name)
            if printed != whole and printed != since_last.of(scopes[place]):
                totals[name].refuse(place, f"is a total, but the lines add up to {whole:f}")
            is_checked[place] = True
    if is_checked.all():
        style.remark("The file's totals agree with its lines.")
    else:
        style.remark(f"Row {total_rows[is_checked.argmin()]} is a totals row with no saved amount to verify.")


def _scopes(totals: Mapping[str, Cells], lines: Mapping[str, Column], count: int) -> list[dict[str, str]]:
    """For each totals row, the keys that it names, as in `M-1`, `M-1 Total` or `Total USD`."""
    known = {
        name: {label.casefold(): label for label in distinct(lines[name])[0].to_pylist()}
        for name in SCOPES
        if name in totals
    }
    scopes: list[dict[str, str]] = [{} for _ in range(count)]
    for own in known:
        for scope, cell in zip(scopes, as_text(totals[own].values).fill_null("").to_pylist(), strict=True):
            words = [cell.casefold(), _LABEL.sub("", cell).strip(" :()-").casefold()]
            named = (
                (name, known[name][word]) for name in (own, *known) for word in words if word in known[name]
            )
            scope.update(islice(named, 1))
    return scopes


def _figures(cells: Cells, scale: int, style: Style) -> dict[int, Decimal]:
    """By place. A sum made in floating point is taken to the lines' own decimal places."""
    has_figure = matches(as_text(cells.values), r"\p{Nd}") & ~cells.held(NO_VALUE)
    written = read_numbers({"total": (cells.only(has_figure & cells.held(TEXT)), _TOTAL)}, style)["total"]
    figures = {}
    for place in np.flatnonzero(has_figure).tolist():
        figure = written[place].as_py() if written[place].is_valid else Decimal(cells.printed(place))
        is_noisy = not written[place].is_valid or figure != _rounded(figure, AMOUNT.decimals)
        figures[place] = _rounded(figure, scale) if is_noisy else figure
    return figures


def _rounded(figure: Decimal, scale: int) -> Decimal:
    return figure.quantize(Decimal(1).scaleb(-scale), context=_WIDE)


class _Sums:
    """One column's sums, grouped once for each set of keys that a total names."""

    def __init__(self, lines: Mapping[str, Column], name: str) -> None:
        self._lines, self._name = lines, name
        self._by_keys: dict[tuple[str, ...], dict[tuple[str, ...], Decimal]] = {}

    def of(self, scope: Mapping[str, str]) -> Decimal:
        keys = tuple(scope)
        if keys not in self._by_keys:
            table = pa.table({name: self._lines[name] for name in (*keys, self._name)})
            groups = table.group_by(list(keys)).aggregate([(self._name, "sum")]).to_pylist()
            self._by_keys[keys] = {tuple(map(each.get, keys)): each[f"{self._name}_sum"] for each in groups}
        return self._by_keys[keys].get(tuple(scope.values())) or Decimal(0)
