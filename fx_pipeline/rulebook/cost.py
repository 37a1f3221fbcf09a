"""What conversion cost against a rate sheet, for lines whose markup is not printed or not agreed."""

from dataclasses import dataclass

import numpy as np

from fx_pipeline.domain.columns import Column, Ints, Mask
from fx_pipeline.domain.inputs import ECB, ECB_CALENDAR
from fx_pipeline.domain.schemas import COST_BPS, COST_COLUMNS, SHEET_VALUE
from fx_pipeline.rulebook.applied import Applied
from fx_pipeline.rulebook.due import Contract, Due
from fx_pipeline.rulebook.exact import Exact
from fx_pipeline.rulebook.markup import PER_BASIS_POINT


@dataclass(frozen=True)
class Costs:
    columns: dict[str, Column]
    sheet: Ints
    day: Ints
    has_gap: Mask


def measure(line: Applied, due: Due, wanted: Mask, contract: Contract) -> Costs:
    """On the contract's sheet and rate date, or else the capture date with closed days rolling back.

    Where the contract's sheet was not supplied, ECB rates stand in as a benchmark. They move from day
    to day, so the cost also gets its range over the ECB days on either side.
    """
    sheets, calendars = contract.sheets, contract.calendars
    ecb = np.array([sheets.number(ECB)])
    is_benchmark = ~sheets.is_supplied(due.sheet) & sheets.is_supplied(ecb)
    sheet = np.where(is_benchmark, ecb, due.sheet)
    calendar = (
        np.where(is_benchmark, calendars.number(ECB_CALENDAR), due.calendar)
        if is_benchmark.any()
        else due.calendar
    )
    day = calendars.roll_back(calendar, np.where(due.has_rate_day, due.rate_day, due.captured_day))
    wanted = wanted & (line.amount.numerator != 0)

    def on(day: Ints, wanted: Mask) -> tuple[Mask, Exact, Exact]:
        quote = sheets.quote(sheet, line.statement, (line.currency, line.settlement_currency), day, wanted)
        value = line.amount * quote.rate
        # Where there is none, any value above zero keeps the division defined.
        value = Exact(np.where(quote.is_found, value.numerator, 1), value.denominator)
        value_minor = value * line.minor_per_major
        return quote.is_found, value, (value_minor - line.settled_minor) / abs(value_minor) / PER_BASIS_POINT

    is_found, value, bps = on(day, wanted)
    low = high = bps
    has_range = is_found & is_benchmark
    for way in (-1, 1) if has_range.any() else ():
        is_next_found, _, neighbour = on(calendars.step(calendar, day, way * has_range), has_range)
        low = low.replaced(is_next_found & (low > neighbour), neighbour)
        high = high.replaced(is_next_found & (neighbour > high), neighbour)

    figures = zip(COST_COLUMNS, (bps, low, high), (is_found, has_range, has_range), strict=True)
    columns = {name: figure.to_decimals(COST_BPS, known) for name, figure, known in figures}
    columns["sheet_value"] = value.to_decimals(SHEET_VALUE, is_found)
    return Costs(columns, sheet, day, wanted & ~is_found & sheets.is_supplied(sheet))
