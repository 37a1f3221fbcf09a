"""Columns of numbers as exact decimals, with one decimal mark settled for the whole table."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain import limits
from fx_pipeline.domain.columns import Column, Ints, Mask, integers, present
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.settings import how_to_set
from fx_pipeline.ingest.tabular.cells import (
    FLOAT,
    FLOAT_DIGITS,
    TEXT,
    Cells,
    as_text,
    flags,
    matches,
    utf8_of,
)
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.text.values import shown


class Size(NamedTuple):
    digits: int
    decimals: int


AMOUNT = Size(limits.AMOUNT_DIGITS, limits.AMOUNT_DECIMALS)
RATE = Size(limits.RATE_DIGITS, limits.RATE_DECIMALS)
BPS = Size(limits.BPS_DIGITS, limits.BPS_DECIMALS)
COUNT = Size(limits.AMOUNT_DIGITS, 0)

# Beyond this a float may have dropped the cents and still print as a short, round number.
_FLOAT_WHOLE_DIGITS = 13
_RESPELLINGS = [
    ("[\u2212\u2010-\u2013]", "-"),
    ("\u2019", "'"),
    (r" ?(?:\p{Sc}|(?i:bps?)$) ?", ""),
    (r"^\( ?([^-+]*?) ?\)$|^([^-+]*?) ?-$|^- (.*)", r"-\1\2\3"),
    (r"^\+ ?([^-+])", r"\1"),
]
_PARTS = r"^-?0*(?P<whole>[0-9]*)\.?(?P<fraction>[0-9]*?)0*(?:[eE]\+?(?P<exponent>-?[0-9]+))?$"


def _written_with(mark: str, group: str) -> str:
    grouped = [rf"[1-9][0-9]{{0,2}}(?:[{each}][0-9]{{3}})+" for each in (group, " ", "'")]
    lakhs = rf"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    bare = rf"(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    return rf"^-?(?:{bare}|(?:{'|'.join([*grouped, lakhs])})(?:[{mark}][0-9]+)?)$"


_OTHER_MARK = {".": ",", ",": "."}
_WRITTEN_WITH = {mark: _written_with(mark, group) for mark, group in _OTHER_MARK.items()}


@dataclass(frozen=True)
class _Spelled:
    """A column as text, with the rows that only one decimal mark can read and those that two read apart."""

    cells: Cells
    text: Column
    proves: Mapping[str, Mask]
    is_ambiguous: Mask
    plain: Column | None = None
    """The decimals, when every value is written like -1234.5 and within its limits."""


def read_numbers(columns: Mapping[str, tuple[Cells, Size]], style: Style) -> dict[str, Column]:
    """Decimals at the scale that each column needs; null where a cell is empty."""
    typed = {name: each for name, each in columns.items() if _is_exact(each[0].values.type)}
    spelled = {name: _spelled(*each) for name, each in columns.items() if name not in typed}
    mark = style.decimal_mark = _decimal_mark(list(spelled.values()), style)
    numbers = {name: _from_exact(*each) for name, each in typed.items()}
    for name, column in spelled.items():
        size = columns[name][1]
        is_plain = column.plain is not None and mark == "."
        numbers[name] = column.plain if is_plain else _from_text(column.cells, _pointed(column, mark), size)
        if size != COUNT and (column.cells.held(FLOAT) & present(column.text)).any():
            style.remark(
                f"Column {shown(column.cells.name)} holds binary floating-point numbers. Each was read as "
                f"its shortest decimal form, which is exact up to {FLOAT_DIGITS} digits."
            )
    return numbers


def _is_exact(kind: pa.DataType) -> bool:
    return bool(pa.types.is_decimal(kind) or pa.types.is_integer(kind))


def _from_exact(cells: Cells, size: Size) -> Column:
    kind = cells.values.type
    if (
        pa.types.is_decimal128(kind)
        and 0 <= kind.scale <= size.decimals
        and kind.precision - kind.scale <= size.digits
    ):
        return cells.values
    return _from_text(cells, as_text(cells.values), size)


def _spelled(cells: Cells, size: Size) -> _Spelled:
    if pa.types.is_floating(cells.values.type) and cells.values.type != pa.float64():
        cells.refuse_any(
            present(cells.values), "is a float of under 64 bits, too coarse for money; export decimals"
        )
    is_text = cells.held(TEXT)
    text = as_text(cells.computed())
    if plain := _plain(text, size, FLOAT_DIGITS if not is_text.all() else sum(size)):
        values, decimals, wholes = plain
        has_point = (decimals >= 0) & is_text
        could_be_grouped = (decimals == 3) & (wholes >= 1) & (wholes <= 3)
        if could_be_grouped.any():
            could_be_grouped &= ~flags(pc.starts_with(pc.ascii_ltrim(text, "-"), "0"))
        return _Spelled(
            cells, text, {".": has_point & ~could_be_grouped}, has_point & could_be_grouped, values
        )
    text = pc.utf8_normalize(cells.filled(), "NFKC")
    for pattern, replacement in _RESPELLINGS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    point, comma = (matches(text, _WRITTEN_WITH[mark]) for mark in ".,")
    cells.refuse_any(present(text) & ~point & ~comma, "is not a number")
    proves = {".": point & ~comma & is_text, ",": comma & ~point}
    return _Spelled(cells, text, proves, point & comma & is_text & matches(text, "[.,]"))


def _plain(text: Column, size: Size, most_digits: int) -> tuple[Column, Ints, Ints] | None:
    """The quick way: the decimals, and each value's digits after its point (-1 without one) and before."""
    if utf8_of(text).translate(None, b"0123456789.-"):
        return None
    lengths, points = integers(pc.binary_length(text)), integers(pc.find_substring(text, "."), -1)
    decimals = np.where(points < 0, -1, lengths - points - 1)
    wholes = lengths - decimals - 1 - flags(pc.starts_with(text, "-"))
    scale, digits = int(decimals.max(initial=0)), int(wholes.max(initial=1))
    if scale <= size.decimals and digits <= min(size.digits, most_digits - max(scale, 2)):
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.decimal128(digits + scale, scale)), decimals, wholes
    return None


def _decimal_mark(columns: list[_Spelled], style: Style) -> str:
    """What the table itself proves comes first, so that one setting can serve an inbox of mixed files."""
    proofs = {
        mark: (column.cells, int(proves.argmax()))
        for column in reversed(columns)
        for mark, proves in column.proves.items()
        if proves.any()
    }
    if len(proofs) == 2:
        rarer = min(".,", key=lambda mark: sum(np.sum(column.proves.get(mark, 0)) for column in columns))
        (cells, place), (other, other_place) = proofs[rarer], proofs[_OTHER_MARK[rarer]]
        cells.refuse(
            place,
            f"has {rarer!r} as its decimal mark, but {other.quoted(other_place)} of row "
            f"{other.rows[other_place]} has {_OTHER_MARK[rarer]!r}; a file must keep to one",
        )
    if mark := next(iter(proofs), style.decimal_mark or style.settings.decimal_mark):
        return mark
    for column in columns:
        doubtful = column.is_ambiguous & (matches(column.text, ",") | (not style.favours_point))
        advice = how_to_set("decimal_mark", "point or FX_DECIMAL_MARK=comma")
        column.cells.refuse_any(
            doubtful,
            f"is ambiguous: nothing in the file shows whether it has thousands or decimals; {advice}",
        )
    return "."


def _pointed(column: _Spelled, mark: str) -> Column:
    """Text with a decimal point and no grouping. Number cells are that already."""
    text = pc.replace_substring_regex(column.text, f"[{_OTHER_MARK[mark]} ']", "")
    return pc.if_else(column.cells.held(TEXT), pc.replace_substring(text, mark, "."), column.text)


def _from_text(cells: Cells, text: Column, size: Size) -> Column:
    """Any decimal text, with padding zeros or an exponent, once it is known to fit."""
    parts = pc.extract_regex(text, _PARTS)
    whole, fraction, power = (pc.struct_field(parts, name) for name in ("whole", "fraction", "exponent"))
    exponent = integers(pc.if_else(pc.equal(power, ""), "0", power))
    digits = pc.binary_join_element_wise(whole, fraction, "")
    significand = pc.ascii_trim(digits, "0")
    significant = integers(pc.binary_length(significand))
    zeros = integers(pc.binary_length(digits)) - integers(pc.binary_length(pc.ascii_rtrim(digits, "0")))
    shift = (exponent + zeros - integers(pc.binary_length(fraction))) * (significant > 0)
    cells.refuse_any(
        cells.held(FLOAT) & ((significant > FLOAT_DIGITS) | (significant + shift > _FLOAT_WHOLE_DIGITS)),
        "is a binary floating-point number with no safely exact decimal form; round it, or store it as text",
    )
    cells.refuse_any(
        significant + shift > size.digits, f"is past the limit of {size.digits} digits before the point"
    )
    too_fine = (
        f"is past the limit of {size.decimals} decimal places" if size.decimals else "is not a whole number"
    )
    cells.refuse_any(-shift > size.decimals, too_fine)
    scale = int((-shift).max(initial=0))
    sign = pc.if_else(pc.starts_with(text, "-"), "-0", "0")
    units = pc.binary_join_element_wise(sign, significand, pc.binary_repeat("0", shift + scale), "")
    precision = int((significant + shift).max(initial=1)) + scale
    return units.cast(pa.decimal128(precision, 0)).view(pa.decimal128(precision, scale))


def signs(numbers: Column) -> Ints:
    """-1, 0 or 1 for each decimal; 0 for a null."""
    return integers(pc.sign(numbers))


def with_sign(numbers: Column, is_negative: Mask) -> Column:
    sizes = pc.abs(numbers)
    return pc.if_else(is_negative, pc.negate(sizes), sizes)


def refuse_oversize(amounts: Column, rows: Ints) -> Column:
    """For an amount that was summed from several cells."""
    if (is_over := flags(pc.greater_equal(pc.abs(amounts), 10**AMOUNT.digits))).any():
        raise BadInput(
            f"the row's figures add up to more than {AMOUNT.digits} digits", int(rows[is_over.argmax()])
        )
    return amounts
