"""Exact decimals within the limits, from text with a decimal point or from typed numbers."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain import limits
from fx_pipeline.domain.columns import (
    INT64_DIGITS,
    Column,
    Ints,
    Mask,
    as_text,
    decimals_of,
    flags,
    integers,
    largest,
    offsets_of,
    present,
    unscaled,
)
from fx_pipeline.ingest.tabular.cells import FLOAT, FLOAT_DIGITS, Cells, utf8_of


class Size(NamedTuple):
    digits: int
    decimals: int


AMOUNT = Size(limits.AMOUNT_DIGITS, limits.AMOUNT_DECIMALS)
RATE = Size(limits.RATE_DIGITS, limits.RATE_DECIMALS)
BPS = Size(limits.BPS_DIGITS, limits.BPS_DECIMALS)
COUNT = Size(limits.AMOUNT_DIGITS, 0)

# Beyond this a float may have dropped the cents and still print as a short, round number.
_FLOAT_WHOLE_DIGITS = FLOAT_DIGITS - 2
_PARTS = r"^-?0*(?P<whole>[0-9]*)\.?(?P<fraction>[0-9]*?)0*(?:[eE]\+?(?P<exponent>-?[0-9]+))?$"
_SAMPLE = 256


class Plain(NamedTuple):
    """Decimals, with how many digits each had before its point and after it (-1 without one)."""

    values: Column
    wholes: Ints
    decimals: Ints


def is_exact(kind: pa.DataType) -> bool:
    return bool(pa.types.is_decimal(kind) or pa.types.is_integer(kind))


def from_exact(cells: Cells, size: Size) -> Column:
    """Warehouses declare far more digits than they fill, and the arithmetic is quickest on few."""
    values = cells.values
    if (quick := _at_own_scale(values, size)) is not None:
        return quick
    digits = len(str(max(abs(int(bound or 0)) for bound in pc.min_max(values).as_py().values())))
    if digits <= size.digits:
        if pa.types.is_integer(values.type):
            return values.cast(pa.decimal128(20, 0)).view(pa.decimal128(digits, 0))
        sample = cells.take(np.arange(0, len(values), len(values) // _SAMPLE + 1))
        for scale in range(from_text(sample, as_text(sample.values), size).type.scale, size.decimals + 1):
            kind = pa.decimal128(digits + scale, scale)
            if pa.types.is_decimal128(values.type) and scale == values.type.scale:
                return values.view(kind)
            with suppress(pa.ArrowInvalid):
                return values.cast(kind)
    return from_text(cells, as_text(values), size)


def _at_own_scale(values: Column, size: Size) -> Column | None:
    """The quick way, when they fit 64 bits and the limits. An odd value shows that no decimal is spare."""
    is_integer = pa.types.is_signed_integer(values.type)
    if not (is_integer or pa.types.is_decimal128(values.type)):
        return None
    units, scale = (integers(values), 0) if is_integer else (unscaled(values), values.type.scale)
    if units is None or not 0 <= scale <= size.decimals or (scale and not np.bitwise_or.reduce(units) & 1):
        return None
    if (digits := len(str(largest(units) // 10**scale))) > size.digits:
        return None
    kind = pa.decimal128(digits + scale, scale)
    return decimals_of(units, kind, present(values)) if is_integer else values.view(kind)


def from_plain(text: Column, size: Size, has_floats: bool) -> Plain | None:
    """The quick way, when every value is written like -1234.5 and none comes near a limit."""
    if utf8_of(text).translate(None, b"0123456789.-"):
        return None
    lengths, is_known = integers(pc.binary_length(text)), present(text)
    alike = _common_decimals(text, lengths, is_known)
    if alike:
        decimals = is_known * (alike + 1) - 1
    else:
        points = integers(pc.find_substring(text, "."), -1)
        decimals = np.where(points < 0, -1, lengths - points - 1)
    wholes = lengths - decimals - 1 - flags(pc.starts_with(text, "-"))
    scale, digits = int(decimals.max(initial=0)), int(wholes.max(initial=1))
    is_coarse = has_floats and digits + max(scale, 2) > FLOAT_DIGITS
    if scale <= size.decimals and digits <= size.digits and not is_coarse:
        kind = pa.decimal128(digits + scale, scale)
        with suppress(pa.ArrowInvalid):
            if alike and kind.precision <= INT64_DIGITS and (wholes > 0)[is_known].all():
                # Arrow reads integers several times quicker than decimals.
                units = pc.binary_replace_slice(text, -alike - 1, -alike, "").cast(pa.int64())
                return Plain(decimals_of(integers(units), kind, is_known), wholes, decimals)
            return Plain(text.cast(kind), wholes, decimals)
    return None


def _common_decimals(text: Column, lengths: Ints, is_known: Mask) -> int:
    """How many characters follow a point in every value, or else 0."""
    first = text[int(is_known.argmax())].as_py() if is_known.any() else ""
    if not (count := len(first.partition(".")[2])):
        return 0
    points = np.frombuffer(text.buffers()[2], np.uint8).take(offsets_of(text)[1:] - count - 1, mode="clip")
    return count if (((points == ord(".")) & (lengths > count)) | ~is_known).all() else 0


def from_text(cells: Cells, text: Column, size: Size) -> Column:
    """Any number with a decimal point, padding zeros or an exponent. Refuses what does not fit."""
    parts = pc.extract_regex(text, _PARTS)
    whole, fraction, power = (pc.struct_field(parts, name) for name in ("whole", "fraction", "exponent"))
    digits = pc.ascii_ltrim(pc.binary_join_element_wise(whole, fraction, ""), "0")
    significand = pc.ascii_rtrim(digits, "0")
    significant = integers(pc.binary_length(significand))
    # Each value is its significand times ten to this power.
    shift = integers(pc.if_else(pc.equal(power, ""), "0", power)) - integers(pc.binary_length(fraction))
    shift = (shift + integers(pc.binary_length(digits)) - significant) * (significant > 0)
    wholes = significant + shift

    cells.refuse_any(
        cells.held(FLOAT) & ((significant > FLOAT_DIGITS) | (wholes > _FLOAT_WHOLE_DIGITS)),
        "is a binary floating-point number with no safely exact decimal form; round it, or store it as text",
    )
    cells.refuse_any(wholes > size.digits, f"is past the limit of {size.digits} digits before the point")
    too_fine = f"is past the limit of {size.decimals} decimal places"
    cells.refuse_any(-shift > size.decimals, too_fine if size.decimals else "is not a whole number")

    scale = int((-shift).max(initial=0))
    precision = int(wholes.max(initial=1)) + scale
    sign = pc.if_else(pc.starts_with(text, "-"), "-0", "0")
    units = pc.binary_join_element_wise(sign, significand, pc.binary_repeat("0", shift + scale), "")
    return units.cast(pa.decimal128(precision, 0)).view(pa.decimal128(precision, scale))


def signs(numbers: Column) -> Ints:
    """-1, 0 or 1 for each decimal; 0 for a null."""
    return integers(pc.sign(numbers))


def with_sign(numbers: Column, is_negative: Mask) -> Column:
    sizes = pc.abs(numbers)
    return pc.if_else(is_negative, pc.negate(sizes), sizes)
