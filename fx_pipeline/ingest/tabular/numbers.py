"""Numbers as people write them, with one decimal mark settled for the whole table."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Mask, as_text, flags, present
from fx_pipeline.domain.settings import how_to_set
from fx_pipeline.ingest.tabular.cells import (
    FLOAT,
    FLOAT_DIGITS,
    TEXT,
    Cells,
    is_text,
    matches,
    utf8_of,
)
from fx_pipeline.ingest.tabular.currencies import currency_codes
from fx_pipeline.ingest.tabular.decimals import COUNT, Size, from_exact, from_plain, from_text, is_exact
from fx_pipeline.ingest.tabular.floats import without_noise
from fx_pipeline.ingest.tabular.style import Sighting, Style

_SIGN = r"[A-Z]{0,2}\p{Sc}"
_RESPELLINGS = [
    ("[\u2212\u2010-\u2013]", "-"),
    ("\u2019", "'"),
    # Exports put an apostrophe before a minus, lest a spreadsheet take it for a formula.
    ("^'-", "-"),
    (rf"^([-+(]?) ?{_SIGN} ?|(?: ?{_SIGN}| ?(?i:bps?))([-)]?)$", r"\1\2"),
    (r"^\( ?([^-+]*?) ?\)$|^([^-+]*?) ?-$|^- (.*)", r"-\1\2\3"),
    (r"^\+ ?([^-+])", r"\1"),
]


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
    """Its decimals, if it is all written like -1234.5 and the point turns out to be the mark."""


def read_numbers(columns: Mapping[str, tuple[Cells, Size]], style: Style) -> dict[str, Column]:
    """Decimals at the scale that each column needs; null where a cell is empty."""
    numbers = {name: from_exact(*each) for name, each in columns.items() if is_exact(each[0].values.type)}
    condensed = {name: cells.condensed() for name, (cells, _) in columns.items() if name not in numbers}
    spelled = {name: _spelled(cells, columns[name][1]) for name, (cells, _) in condensed.items()}
    mark = style.decimal_mark = _decimal_mark(list(spelled.values()), style)
    style.choices.add(("mark", mark))
    for name, column in spelled.items():
        size, places = columns[name][1], condensed[name][1]
        values = _decimals(column, mark, size, style)
        numbers[name] = values if places is None else values.take(places)
        if size != COUNT and (column.cells.held(FLOAT) & present(column.text)).any():
            style.remark(
                "The file stores numbers in binary floating point. Each was read as its shortest decimal "
                f"form, which is exact up to {FLOAT_DIGITS} digits."
            )
    return numbers


def check_codes(money: Cells, currencies: Column) -> None:
    """An amount may print its currency's code, and then that must be its row's."""
    if is_text(money.values) and utf8_of(text := as_text(money.values)).translate(None, b"0123456789.,-"):
        printed = pc.struct_field(pc.extract_regex(text, "(?P<code>[A-Z]{3})"), "code")
        money.refuse_any(flags(pc.not_equal(printed, as_text(currencies))), "is not in its row's currency")


@cache
def _codes_pattern() -> str:
    code = f"(?:{'|'.join(currency_codes())})"
    return rf"^([-+(]?) ?{code} ?| ?{code}([-)]?)$"


def _spelled(cells: Cells, size: Size) -> _Spelled:
    if pa.types.is_floating(cells.values.type) and cells.values.type != pa.float64():
        too_coarse = "is a float of under 64 bits, too coarse for money; export it as a decimal or as text"
        cells.refuse_any(present(cells.values), too_coarse)
    is_written = cells.held(TEXT)
    text = as_text(cells.computed())
    if plain := from_plain(text, size, has_floats=not is_written.all()):
        has_point = (plain.decimals >= 0) & is_written
        may_group = has_point & (plain.decimals == 3) & (plain.wholes >= 1) & (plain.wholes <= 3)
        if may_group.any():
            may_group &= ~flags(pc.starts_with(pc.ascii_ltrim(text, "-"), "0"))
        return _Spelled(cells, text, {".": has_point & ~may_group}, may_group, plain.values)
    text = _bare(cells)
    point, comma = (matches(text, _WRITTEN_WITH[mark]) for mark in ".,")
    cells.refuse_any(present(text) & ~point & ~comma, "is not a number")
    proves = {".": point & ~comma & is_written, ",": comma & ~point}
    return _Spelled(cells, text, proves, point & comma & is_written & matches(text, "[.,]"))


def _bare(cells: Cells) -> Column:
    """Without currency signs, and with a leading hyphen for every way of writing a negative."""
    text = cells.filled()
    is_dressed = matches(text, "[^-0-9.,]|.-")
    # Normalising would turn a footnote's raised figure into a digit.
    dressed = pc.utf8_normalize(pc.replace_substring_regex(text.filter(is_dressed), r"\p{No}", "?"), "NFKC")
    for pattern, replacement in [(_codes_pattern(), r"\1\2"), *_RESPELLINGS]:
        dressed = pc.replace_substring_regex(dressed, pattern, replacement)
    return pc.replace_with_mask(text, is_dressed, dressed)


def _decimal_mark(columns: list[_Spelled], style: Style) -> str:
    """What the table itself proves comes first, so that one setting can serve an inbox of mixed files."""
    own = {
        mark: Sighting(
            column.cells.at(int(proves.argmax())),
            sum(int(np.sum(each.proves.get(mark, 0))) for each in columns),
        )
        for column in reversed(columns)
        for mark, proves in column.proves.items()
        if proves.any()
    }
    proofs = style.weigh("mark", own)
    if len(proofs) == 2:
        rarer = min(",.", key=lambda mark: proofs[mark].times)
        other = proofs[_OTHER_MARK[rarer]].cell
        proofs[rarer].cell.refuse(
            0,
            f"has {rarer!r} as its decimal mark, but {other.quoted(0)} of row "
            f"{other.rows[0]} has {_OTHER_MARK[rarer]!r}; a file must keep to one",
        )
    style.has_guessed |= not proofs and any(column.is_ambiguous.any() for column in columns)
    if mark := next(iter(proofs), style.decimal_mark or style.settings.decimal_mark):
        return mark
    advice = how_to_set("decimal_mark", "point or FX_DECIMAL_MARK=comma")
    complaint = f"is ambiguous: nothing in the file shows whether it has thousands or decimals; {advice}"
    for column in columns:
        if column.is_ambiguous.any():
            is_doubtful = matches(column.text, ",") | (not style.favours_point)
            column.cells.refuse_any(column.is_ambiguous & is_doubtful, complaint)
    return "."


def _decimals(column: _Spelled, mark: str, size: Size, style: Style) -> Column:
    if column.plain is not None and mark == ".":
        return column.plain
    text, is_written = column.text, column.cells.held(TEXT)
    for old, new in ((_OTHER_MARK[mark], ""), (" ", ""), ("'", ""), (",", ".")):
        if old.encode() in utf8_of(text):
            text = pc.replace_substring(text, old, new)
    # A number cell has a point whatever the text around it has.
    text = pc.if_else(is_written, text, column.text)
    plain = from_plain(text, size, has_floats=not is_written.all())
    return (
        plain.values
        if plain
        else from_text(column.cells, without_noise(column.cells, text, size, style), size)
    )
