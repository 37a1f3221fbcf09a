"""Numbers that were computed in binary floating point, whose sixteenth and seventeenth digits are noise."""

from decimal import Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column
from fx_pipeline.ingest.tabular.cells import FLOAT, FLOAT_DIGITS, Cells, matches
from fx_pipeline.ingest.tabular.decimals import COUNT, RATE, Size
from fx_pipeline.ingest.tabular.style import Style

_MOST_DIGITS = 17
_SURE_DIGITS = FLOAT_DIGITS - 2
_SPREADSHEET = Context(prec=FLOAT_DIGITS)


def without_noise(cells: Cells, text: Column, size: Size, style: Style) -> Column:
    """Such numbers as a spreadsheet shows them, with a remark. Any others are left as they are."""
    is_long = matches(text, r"\.") & matches(text, f"[0-9.]{{{FLOAT_DIGITS},}}")
    if size == COUNT or not is_long.any():
        return text
    printed = text.filter(is_long).to_pylist()
    are_floats = cells.held(FLOAT)[is_long].tolist()
    shown = [_shown(each, is_float, size) for each, is_float in zip(printed, are_floats, strict=True)]
    if changed := [at for at, each in enumerate(shown) if each != printed[at]]:
        place = int(np.flatnonzero(is_long)[changed[0]])
        told = f"{cells.quoted(place)} of row {cells.rows[place]} has the noise of binary floating point."
        style.note_noise(cells.name, f"{told} It was read as {shown[changed[0]]}", len(changed))
    return pc.replace_with_mask(text, is_long, pa.array(shown, pa.string()))


def _shown(printed: str, is_float: bool, size: Size) -> str:
    """Text is exact as far as the limits go. Money is rounded only where that leaves a short figure."""
    number = Decimal(printed)
    digits = len("".join(map(str, number.as_tuple().digits)).strip("0"))
    is_too_fine = digits - number.adjusted() - 1 > size.decimals
    is_noisy = (is_float and digits > FLOAT_DIGITS) or (
        is_too_fine and FLOAT_DIGITS <= digits <= _MOST_DIGITS
    )
    if not is_noisy or abs(number.adjusted()) >= _SURE_DIGITS - 2:
        return printed
    rounded = number.normalize(_SPREADSHEET)
    if size == RATE:
        return f"{round(rounded, min(size.decimals, FLOAT_DIGITS - rounded.adjusted() - 1)).normalize():f}"
    return f"{rounded:f}" if len(rounded.as_tuple().digits) <= _SURE_DIGITS else printed
