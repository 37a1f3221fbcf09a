"""A report as tables of typed cells. The page and the workbook differ only in how they lay it out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from fx_pipeline.domain.terms import plain_number

Cell = str | int | Decimal | date | None

# What XML forbids, and what would reorder the text around it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "name", "number", "count", "signed"] = "name"
    """Text is prose. A number names a line or row, so it has no thousands separator."""
    width: int = 16
    is_beneath: bool = False
    """A page has less room than a sheet, and prints such a cell under the one before it."""

    @property
    def is_figure(self) -> bool:
        return self.kind not in ("text", "name")


@dataclass(frozen=True)
class Bar:
    label: str
    text: str
    size: int
    low: int
    high: int


@dataclass(frozen=True)
class Chart:
    """Only the page draws it, so its figures must also stand in a table."""

    title: str
    bars: Sequence[Bar]

    def span(self, one: int, other: int) -> str:
        """Where a mark between two figures goes, as CSS. Floats only place it."""
        ends = [0, *(end for bar in self.bars for end in (bar.low, bar.high))]
        percent = 100 / (max(ends) - min(ends) or 1)
        return (
            f"left: {(min(one, other) - min(ends)) * percent:.2f}%; width: {abs(one - other) * percent:.2f}%"
        )


@dataclass(frozen=True)
class Section:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    charts: Sequence[Chart] = ()

    def as_text(self) -> Iterator[str]:
        """The table alone, for a terminal, without its empty columns."""
        padded = []
        for column, *cells in zip(self.columns, *self.rows, strict=True):
            texts = [column.name, *(spelt(cell, column) for cell in cells)]
            pad, width = str.rjust if column.is_figure else str.ljust, max(map(len, texts))
            padded += [[pad(text, width) for text in texts]] * any(texts[1:])
        return ("  ".join(row).rstrip() for row in zip(*padded, strict=True))


@dataclass(frozen=True)
class Report:
    title: str
    scope: str
    headline: str
    warnings: Sequence[str]
    summary: Sequence[Section]
    details: Sequence[Section]
    cover_note: Sequence[str] = ()


def major(minor: int | Decimal, minor_units: int) -> Decimal:
    """Spelt out, since Decimal arithmetic would round past 28 digits."""
    return Decimal(f"{int(minor)}e-{minor_units}")


def padded(figure: Decimal, places: int) -> Decimal:
    """Every digit that it has, and zeros up to so many places."""
    whole, _, fraction = plain_number(figure).partition(".")
    return Decimal(f"{whole}.{fraction.ljust(places, '0')}")


def spelt(cell: Cell, column: Column) -> str:
    if not isinstance(cell, int | Decimal) or column.kind == "number":
        return "" if cell is None else str(cell)
    return f"{Decimal(cell):{'+' if column.kind == 'signed' and cell else ''},f}"


def printable(text: str, most: int) -> str:
    """At most so many UTF-16 units, which is how Excel counts. A cut is marked."""
    text = _UNPRINTABLE.sub("\ufffd", text)
    if len(text) <= most // 2 or len(units := text.encode("utf-16-le")) <= 2 * most:
        return text
    mark = f"… [cut from {len(text):,} characters]"
    return units[: 2 * (most - len(mark))].decode("utf-16-le", "ignore") + mark


def sentences(*texts: object) -> list[str]:
    """The notes that apply, from expressions such as `count and "…"`."""
    return [text for text in texts if text and isinstance(text, str)]


def counts(names: Iterable[str]) -> list[Column]:
    return [Column(name, "count", max(12, len(name) + 3)) for name in names]
