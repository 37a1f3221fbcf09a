"""One column of a table, which knows the row that each value stands in."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import (
    ABSENT,
    Column,
    Ints,
    Mask,
    as_text,
    coded,
    constant,
    distinct,
    flags,
    integers,
    is_among,
    nullable,
    offsets_of,
    present,
    whole,
)
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.groups import least
from fx_pipeline.ingest.text.values import shown

TEXT, FLOAT, NO_VALUE = range(3)
"""What a spreadsheet cell held before it became text. NO_VALUE is an error or an unsaved formula."""
FLOAT_DIGITS = 15
"""A decimal of this many digits always survives the trip through a 64-bit float."""

_SAMPLE = 20_000
_NULLS = ["NULL", "null", "\\N", "None", "NaN", "nan", "N/A", "n/a", "-"]
_LONGEST_NULL = max(map(len, _NULLS))
_NOTHING = ["-", "--", "\u2013", "\u2014", "\\n", "n/a", "na", "nan", "nat", "none", "null"]


def _composed(label: str) -> str:
    return unicodedata.normalize("NFC", label).replace("\u00a0", " ")


@dataclass(frozen=True)
class Cells:
    """Text values are trimmed, and null when empty. `origins` is given for spreadsheet cells."""

    name: str
    values: Column
    rows: Ints
    origins: Ints | None = None

    def take(self, places: Ints) -> "Cells":
        origins = None if self.origins is None else self.origins[places]
        return Cells(self.name, self.values.take(places), self.rows[places], origins)

    def at(self, place: int) -> "Cells":
        return self.take(np.array([place]))

    def only(self, wanted: Mask) -> "Cells":
        """The same column, empty in every other row."""
        if wanted.all():
            return self
        values = self.values.take(pa.array(np.arange(len(wanted)), mask=~wanted))
        return Cells(self.name, values, self.rows, None if self.origins is None else self.origins * wanted)

    def condensed(self) -> tuple["Cells", Column | None]:
        """Where values repeat, as rates do: each one's first cell, and every row's place among those."""
        sample = self.values[:_SAMPLE]
        if self.origins is not None or len(pc.unique(sample)) * 2 > len(sample):
            return self, None
        values, codes = distinct(self.values)
        firsts = least(np.arange(len(codes)), codes, len(values) + 1)[:-1]
        used = np.sort(firsts[firsts < len(codes)])
        places = np.searchsorted(used, firsts)
        return self.take(used), nullable(np.append(places, 0).take(codes), pa.int64(), codes != ABSENT)

    def printed(self, place: int) -> str:
        return as_text(self.values.slice(place, 1))[0].as_py() or ""

    def quoted(self, place: int) -> str:
        return f"{shown(self.printed(place))} in column {shown(self.name)}"

    def refuse(self, place: int, complaint: str) -> NoReturn:
        raise BadInput(f"{self.quoted(place)} {complaint}", int(self.rows[place]))

    def refuse_any(self, is_bad: Mask, complaint: str) -> None:
        if is_bad.any():
            self.refuse(int(is_bad.argmax()), complaint)

    def require(self, read: Column, wanted: Mask | bool = True) -> Column:
        """What was read from these cells, once every wanted row is known to have a value."""
        if read.null_count and (is_missing := ~present(read) & wanted).any():
            place = int(is_missing.argmax())
            held = f"holds {shown(self.printed(place))}, not a value" if self.printed(place) else "is empty"
            raise BadInput(f"column {shown(self.name)} {held}", int(self.rows[place]))
        return read

    def held(self, origin: int) -> Mask:
        if self.origins is None:
            return np.full(
                len(self.rows), origin == (FLOAT if pa.types.is_floating(self.values.type) else TEXT)
            )
        return np.asarray(self.origins == origin)

    def computed(self) -> Column:
        """The values, once none is known to be a formula that was never worked out."""
        if self.origins is not None:
            complaint = "is an error or a formula with no saved value; recalculate the workbook and save it"
            self.refuse_any(self.held(NO_VALUE), complaint)
        return self.values

    def filled(self) -> Column:
        """Plain text, null where the cell says that it has no value."""
        text = as_text(self.computed())
        return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(_NOTHING)), None, text)

    def stated(self) -> "Cells":
        """The same column, empty where a database has printed its word for no value."""
        if not is_text(self.values):
            return self
        if (
            self.values.type == pa.string()
            and np.diff(offsets_of(self.values)).min(initial=99) > _LONGEST_NULL
        ):
            return self
        return self.only(~is_among(self.values, _NULLS))

    def references(self) -> Column:
        """Ids as text. One that a spreadsheet has rounded would make different lines look alike."""
        text = as_text(self.computed())
        complaint = "has lost digits to a spreadsheet or a float; export that column as text"
        if (is_float := self.held(FLOAT)).any():
            self.refuse_any(is_float & matches(text, rf"[0-9]{{{FLOAT_DIGITS + 1}}}|e\+"), complaint)
        content = utf8_of(text)
        if b"+" in content:
            self.refuse_any(matches(text, r"^[0-9][.,][0-9]+[eE]\+[0-9]+$"), complaint)
        return text if content.isascii() else pc.utf8_normalize(text, "NFC")

    def labels(self, tidy: Callable[[str], str] = _composed) -> Column:
        """Dictionary-encoded text of few distinct values. `tidy` may raise ValueError with a complaint."""
        values, codes = distinct(self.computed() if is_text(self.values) else self.references())
        if tidy is _composed and not values.null_count and utf8_of(values).isascii():
            return coded(codes, values)
        tidied: list[str | None] = []
        for code, label in enumerate(values.to_pylist()):
            try:
                tidied.append(label and tidy(label))
            except ValueError as complaint:
                self.refuse_any(codes == code, str(complaint))
                tidied.append(None)
        return relabelled(codes, tidied)


def joined(parts: Sequence[Cells]) -> Cells:
    """Only spreadsheets have origins, and they are read in one part."""
    values, rows = (
        pa.concat_arrays([as_text(part.values) if is_text(part.values) else part.values for part in parts]),
        np.concatenate([part.rows for part in parts]),
    )
    return Cells(parts[0].name, values, rows, parts[0].origins)


def relabelled(codes: Ints, labels: Sequence[str | None]) -> Column:
    """The column whose rows are `labels[codes]`, with each label once in its dictionary."""
    values, places = distinct(pa.array(labels, pa.string()))
    return coded(np.append(places, ABSENT).astype(np.int32)[codes], values)


def repeated(label: str, length: int) -> Column:
    return pa.DictionaryArray.from_arrays(constant(0, pa.int32(), length), [label], safe=False)


def is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_dictionary(column.type))


def matches(text: Column, pattern: str) -> Mask:
    return flags(pc.match_substring_regex(text, pattern))


def utf8_of(text: Column) -> bytes:
    """All of a text column's bytes. Searching them is far quicker than matching each value."""
    if not len(text) or text.buffers()[2] is None:
        return b""
    offsets = offsets_of(text)
    return bytes(text.buffers()[2][offsets[0] : offsets[-1]])


def trimmed(text: Column) -> Column:
    """Without the padding around each value, and null where nothing else is left."""
    text = whole(text)
    if pa.types.is_dictionary(text.type):
        values, codes = distinct(trimmed(text.dictionary.cast(pa.string())))
        if values.equals(text.dictionary) and text.indices.type == pa.int32():
            return text
        return coded(np.append(codes, ABSENT)[integers(text.indices, ABSENT)], values)
    if _may_be_padded(text):
        text = pc.utf8_trim(text, " \t\r\n\0\u00a0\u2007\u200b\u202f\u3000\ufeff")
    is_empty = np.diff(offsets_of(text)) == 0
    return pc.if_else(is_empty, None, text) if np.count_nonzero(is_empty) else text


def _may_be_padded(text: Column) -> bool:
    """Looks at each value's first and last byte. As signed bytes, all but ASCII lie below the space too."""
    if not len(text) or not text.buffers()[2]:
        return False
    characters, offsets = np.frombuffer(text.buffers()[2], np.int8), offsets_of(text)
    return any(characters.take(at, mode="clip").min() <= ord(" ") for at in (offsets[:-1], offsets[1:] - 1))
