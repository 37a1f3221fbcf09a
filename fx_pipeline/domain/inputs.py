"""What readers of files take and give."""

import hashlib
import io
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from fx_pipeline.domain import limits
from fx_pipeline.domain.agreement import Agreement
from fx_pipeline.domain.ecb_history import EcbHistory
from fx_pipeline.domain.rate_book import RateBook
from fx_pipeline.domain.reading import ClauseText
from fx_pipeline.domain.schemas import RATES
from fx_pipeline.domain.terms import Clause, Terms

Header = Mapping[str, Any]
"""A statement's row of the corpus table, or the part of it that names the statement."""

DEFAULT = ""
"""The name of the default rate sheet and of the default calendar."""
ECB = "ecb"
ECB_CALENDAR = "TARGET"
ZONE_QUESTION = "Which offset from UTC is the time zone"
"""Opens a reader's question that matters only under a contract with a time zone."""
ABSENT_COLUMN = "The table of lines has no column"
"""Opens a remark that becomes a warning when every table makes it."""


@dataclass(frozen=True)
class Source:
    """A file, under the name that messages and results give it. A large table is left where it lies."""

    name: str
    held: bytes | Path = field(repr=False)

    @classmethod
    def at(cls, path: Path, name: str, size: int | None = None) -> "Source":
        if (size or path.stat().st_size) > limits.PART_BYTES:
            return cls(name, path)
        with io.FileIO(path) as file:
            return cls(name, file.readall())

    @property
    def content(self) -> bytes:
        return self.held if isinstance(self.held, bytes) else self.held.read_bytes()

    @property
    def size(self) -> int:
        return len(self.held) if isinstance(self.held, bytes) else self.held.stat().st_size

    @cached_property
    def sha256(self) -> str:
        if isinstance(self.held, bytes):
            return hashlib.sha256(self.held).hexdigest()
        with self.held.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def open(self) -> BinaryIO:
        return io.BytesIO(self.held) if isinstance(self.held, bytes) else self.held.open("rb")

    def head(self, size: int) -> bytes:
        if isinstance(self.held, bytes):
            return self.held[:size]
        with self.open() as file:
            return file.read(size)


@dataclass(frozen=True)
class Parsed:
    """Whole statements: a row each in `corpus`, and all their lines in `batches`, in any order.

    Both have every column of their declared schema. In a batch, text may be dictionary-encoded, decimals
    narrower than declared and `source_text` still the row's cells; `declared` mends all three. Arrow computes
    little on decimals of under 128 bits. `repeat_of_line` is still null.
    """

    corpus: pa.Table
    batches: Sequence[pa.Table]


@dataclass(frozen=True)
class Reference:
    """The rates and calendars for statements that do not carry their own.

    `rates` has one row at most for a sheet, pair and day. `closed_days` gives None for a calendar that is
    unknown or damaged.
    """

    rates: pa.Table = field(default_factory=RATES.empty_table)
    closed_days: Callable[[str], Collection[date] | None] = lambda name: () if name == DEFAULT else None
    history: EcbHistory | None = None
    """The benchmark for cost when no rate file is given."""
    has_refused_rates: bool = False
    filed_calendars: Sequence[str] = ()
    """The named calendars that have files, where the default one has none."""
    calendar_folders: Collection[str] = ()

    def lacks(self, calendar: str) -> bool:
        """No folder and no known calendar has this name."""
        return calendar not in self.calendar_folders and self.closed_days(calendar) is None

    @cached_property
    def book(self) -> RateBook:
        return RateBook(self.rates, self.history)


class Price(NamedTuple):
    """One merchant's figure for a term, for one currency or for all."""

    bps: Decimal
    currency: str | None
    text: str
    source_file: str
    source_sha256: str
    source_page: int | None = None


class Provision(NamedTuple):
    """Where one term comes from for captures between two dates, both included.

    It is `stated` by a terms file, whose entry is then the text; or a `question` says why no text
    can be chosen; or else the text is prose to be read.
    """

    text: ClauseText
    effective_from: date | None = None
    effective_to: date | None = None
    stated: Terms | None = None
    question: str | None = None
    is_ocr: bool = False
    source_file: str | None = None
    source_sha256: str | None = None
    source_page: int | None = None
    overrides: tuple[tuple[str, Hashable], ...] = ()
    """Single keys from a terms file, as (field, value), to lay over the terms that are read."""
    prices: tuple[Price, ...] = ()
    agreement: Agreement | None = None
    answered: frozenset[Clause] = frozenset()
    """The terms of that agreement for which a terms file stands."""
