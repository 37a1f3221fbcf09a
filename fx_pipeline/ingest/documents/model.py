"""What every document format is read into."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Row(NamedTuple):
    """One printed row, or one whole paragraph where the format does not wrap."""

    text: str
    page: int | None = None
    is_spaced: bool = False
    """There is white space above it."""
    level: int = 0
    """The heading level that the format gives it, 1 being the highest."""
    is_ocr: bool = False
    cells: tuple[str, ...] = ()
    is_small_print: bool = False
    """It stands alone in a page's margin, in smaller type than the body."""


@dataclass
class Document:
    rows: list[Row]
    margins: list[str] = field(default_factory=list)
    """Page headers, footers and watermarks: no part of the wording, but they may say DRAFT."""
    has_tracked_changes: bool = False
    doubts: list[str] = field(default_factory=list)
    """Why the rows may not be the whole wording. Each is worded to follow the file's name."""
    lacks_ocr: bool = False


STRUCK_OUT = "has struck-out text. Which wording was agreed?"
