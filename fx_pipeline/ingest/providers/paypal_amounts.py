"""PayPal prints amounts with no decimal point, and its specification does not show where yen have theirs."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Ints, as_text, distinct, integers
from fx_pipeline.ingest.tabular.cells import Cells, matches
from fx_pipeline.ingest.tabular.currencies import minor_units
from fx_pipeline.ingest.tabular.decimals import COUNT
from fx_pipeline.ingest.tabular.numbers import read_numbers
from fx_pipeline.ingest.tabular.style import Style

_HUNDREDTHS = 2
# Orders of magnitude for PayPal's currencies. They place a decimal point, and never judge a rate.
_ROUGH_YEN = {
    code: Fraction(yen)
    for yen, codes in {
        "0.4": "HUF",
        "2.5": "PHP RUB",
        "5": "CZK MXN THB TWD",
        "16": "CNY DKK HKD NOK SEK",
        "30": "BRL ILS MYR PLN",
        "100": "AUD CAD NZD SGD",
        "150": "CHF EUR GBP USD",
    }.items()
    for code in codes.split()
}
_ROUGHNESS = 4


def major_units(cells: Cells, currency: Column, pairs: tuple[Ints, Ints], style: Style) -> Column:
    """`pairs` holds the places of debits and of their credits."""
    cells.refuse_any(matches(as_text(cells.values), "[^0-9]"), "is not an unsigned whole number")
    read = read_numbers({cells.name: (cells, COUNT)}, style)[cells.name]
    figures = integers(read)
    names, codes = distinct(currency)
    spelled = np.array(names.to_pylist(), str)
    own, other = np.append(*pairs), np.append(*pairs[::-1])
    decimals = [_HUNDREDTHS if (units := minor_units(name)) is None else units for name in spelled]
    for code in np.unique(codes[own]).tolist():
        if decimals[code] == 0:
            mine, theirs = own[codes[own] == code], other[codes[own] == code]
            conversions = zip(
                figures[mine].tolist(), figures[theirs].tolist(), spelled[codes[theirs]], strict=True
            )
            decimals[code] = _decimals_shown(str(spelled[code]), list(conversions), style)
    sizes = pa.array([Decimal(1).scaleb(-each) for each in decimals], pa.decimal128(5, 4))
    return pc.multiply(read, sizes.take(codes))


def _decimals_shown(code: str, conversions: list[tuple[int, int, str]], style: Style) -> int:
    """For a currency with no fractions: 0 if the report gives whole units, 2 if it gives hundredths."""
    if any(figure % 100 for figure, _, _ in conversions):
        shown, reason = {0}, "since some do not end in 00"
    else:
        shown = {
            decimals
            for figure, other_figure, other in conversions
            for decimals in (0, _HUNDREDTHS)
            if code == "JPY" and _is_plausible(Fraction(figure, 10**decimals), other_figure, other)
        }
        reason = "since the other reading would put its conversions a hundred times off any market rate"
    if len(shown) != 1:
        style.questions.append(
            f"Does a figure of 10000 in {code} mean 10,000 or 100? The report does not show which, "
            "so it was read as 10,000."
        )
        return 0
    (decimals,) = shown
    style.remark(f"Figures in {code} were read as {'hundredths' if decimals else 'whole units'}, {reason}.")
    return decimals


def _is_plausible(yen: Fraction, other_hundredths: int, other: str) -> bool:
    worth = _ROUGH_YEN.get(other, Fraction(0)) * other_hundredths / 100
    return worth / _ROUGHNESS < yen < worth * _ROUGHNESS
