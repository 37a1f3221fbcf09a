"""A user's own table of settlement lines."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, as_text, constant, present
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.settings import Settings, how_to_set
from fx_pipeline.ingest.tabular.cells import Cells
from fx_pipeline.ingest.tabular.currencies import currency_code
from fx_pipeline.ingest.tabular.decimals import AMOUNT, BPS, COUNT, RATE, signs
from fx_pipeline.ingest.tabular.grid import Grid, name_key
from fx_pipeline.ingest.tabular.layout import Layout
from fx_pipeline.ingest.tabular.moments import read_moments
from fx_pipeline.ingest.tabular.numbers import check_codes, read_numbers
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.skipping import same_currency
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.totals import SCOPES, SUMMED, find_non_lines
from fx_pipeline.ingest.text.values import shown

_REQUIRED = (
    "merchant",
    "transaction",
    "captured",
    "settles",
    "currency",
    "amount",
    "settled",
    "settlement_currency",
)
_OPTIONAL = (
    "rate", "markup_bps", "all_in_rate", "statement", "period_end", "line", "event", "rate_date", "note",
    "merchant_name", "time_zone",
)  # fmt: skip
_NUMBERS = {
    "amount": AMOUNT,
    "settled": AMOUNT,
    "rate": RATE,
    "all_in_rate": RATE,
    "markup_bps": BPS,
    "line": COUNT,
}
_MARKUP = re.compile("markup|margin|spread|bps")
_DATES = ("captured", "settles", "period_end", "rate_date")


def layout(settings: Settings) -> Layout:
    return Layout("a line table", _REQUIRED, _OPTIONAL, dict(settings.columns.items()))


def read(grid: Grid, style: Style) -> Report:
    wanted = layout(style.settings)
    whole_table = wanted.find(grid)
    totals, footers = find_non_lines(grid, whole_table)
    grid = grid.without(np.append(totals, footers))
    found = wanted.find(grid)
    may_lack = [found["note"].name] if "note" in found else []
    grid.refuse_ragged(may_lack, partial(style.anywhere, "even rows in", found["amount"]))

    _check_markup_named(grid, found)
    values = read_numbers(
        {name: (found[name], size) for name, size in _NUMBERS.items() if name in found}, style
    )
    values |= _dates(found, style) | _texts(found)
    for name in _REQUIRED:
        found[name].require(values[name])
    _check_filled_throughout(found, values, style)
    for money, currency in (("amount", "currency"), ("settled", "settlement_currency")):
        check_codes(found[money], values[currency])
    _sort_rates(found, values)
    printed = None
    if style.anywhere("totals in", whole_table["amount"], len(totals) > 0):
        printed = {name: cells.take(totals) for name, cells in whole_table.items() if name in SCOPES + SUMMED}
    if unread := _unread(grid, found):
        style.remark(f"Columns not read: {', '.join(shown(cells.name) for cells in unread)}.")
    set_aside = {"totals": len(totals), "footer": len(footers)}
    footer_row = int(whole_table["amount"].rows[footers[0]]) if len(footers) else None
    return Report("table", grid, values, set_aside=set_aside, totals=printed, footer_row=footer_row)


def _dates(found: dict[str, Cells], style: Style) -> dict[str, Column]:
    moments = read_moments({name: found[name] for name in _DATES if name in found}, style, zoned="captured")
    captured = moments.pop("captured")
    if "time_zone" in found:
        captured = captured.in_zones(found["time_zone"].stated(), style)
    return captured.as_captured() | {name: each.days() for name, each in moments.items()}


def _texts(found: dict[str, Cells]) -> dict[str, Column]:
    texts: dict[str, Column] = {
        name: found[name].stated().labels()
        for name in ("merchant", "statement", "merchant_name")
        if name in found
    }
    texts |= {name: found[name].labels(currency_code) for name in ("currency", "settlement_currency")}
    texts |= {name: found[name].stated().references() for name in ("transaction", "event") if name in found}
    if "note" in found:
        texts["note"] = pc.utf8_normalize(as_text(found["note"].values), "NFC")
    return texts


def _check_filled_throughout(found: dict[str, Cells], values: dict[str, Column], style: Style) -> None:
    """A statement id or line number on some rows only would put the others in the wrong place."""
    for name in ("statement", "line"):
        if name in values and not style.anywhere(
            "values in", found[name], values[name].null_count < len(values[name])
        ):
            del values[name]
        elif name in values:
            found[name].require(values[name])
    if "line" in values:
        found["line"].refuse_any(signs(values["line"]) < 0, "is not a line number")


def _sort_rates(found: dict[str, Cells], values: dict[str, Column]) -> None:
    """A line has both a rate and a markup, or neither. A rate that stands alone is all-in."""
    nothing = constant(None, pa.decimal128(1, 0), len(values["amount"]))
    rate, all_in = (
        ({"rate": nothing, "all_in_rate": nothing} | values)[name] for name in ("rate", "all_in_rate")
    )
    has_markup = present(values.get("markup_bps", nothing))
    if (is_bare := has_markup & ~present(rate)).any():
        advice = "" if "rate" in found else "; " + how_to_set("columns", "'rate=Your name'")
        found["markup_bps"].refuse_any(is_bare & ~same_currency(values), f"has no rate beside it{advice}")
    if rate.null_count == len(rate) and "all_in_rate" not in values:
        return
    if not has_markup.all():
        values["rate"] = pc.if_else(has_markup, rate, None)
        values["all_in_rate"] = pc.if_else(has_markup, None, pc.coalesce(all_in, rate))
    else:
        values.pop("all_in_rate", None)


def _unread(grid: Grid, found: dict[str, Cells]) -> list[Cells]:
    read = {cells.name for cells in found.values()}
    return [cells for cells in grid.columns if cells.name and cells.name not in read]


def _check_markup_named(grid: Grid, found: dict[str, Cells]) -> None:
    """Without its markup a reference rate would pass for all-in, and every line for miscomputed."""
    if "markup_bps" in found or "all_in_rate" in found or "rate" not in found:
        return
    for cells in _unread(grid, found):
        if _MARKUP.search(name_key(cells.name)) and present(cells.values).any():
            advice = how_to_set("columns", f"'markup_bps={cells.name}'")
            raise BadInput(
                f"column {shown(cells.name)} may be the markup. If it is, in basis points, {advice}; "
                f"if the rate includes the markup, use 'all_in_rate={found['rate'].name}'",
                grid.header_row,
            )
