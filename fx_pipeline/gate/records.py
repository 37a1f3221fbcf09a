"""What the gate's rules take and give."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from fractions import Fraction
from typing import Any


@dataclass(frozen=True)
class Line:
    """One settlement line. Amounts are in major units, and `captured` is the contract's wall clock."""

    number: int
    transaction: str
    captured: datetime
    settles: date
    currency: str
    amount: Fraction
    rate_date: date | None
    rate: Fraction
    markup_bps: Fraction
    settled: Fraction
    row: str


@dataclass(frozen=True)
class SheetRate:
    rate: Fraction
    row: str


@dataclass(frozen=True)
class Context:
    """All that the lines of one statement share.

    `sheet` is keyed by presentment currency and day. `terms` holds "C.1" to "C.4" in their JSON
    shapes, with None for a clause that could not be read.
    """

    settlement_currency: str
    minor_units: int
    closed_days: frozenset[date]
    sheet: Mapping[tuple[str, date], SheetRate]
    terms: Mapping[str, Mapping[str, Any] | None]
    rate_tolerance_bps: Fraction = Fraction(5)
    markup_tolerance_bps: Fraction = Fraction(0)
    default_direction: str = "added"


@dataclass(frozen=True)
class Verdict:
    """A line's result. `cites` is the kind of citation due: "line", "sheet", "C.2", "C.3", "C.4" or None."""

    contract_rate_date: date | None
    contract_markup_bps: Fraction | None
    contract_rounding: str | None
    finding: str
    basis: str
    impact_minor: int | None
    unresolved_terms: tuple[str, ...]
    cites: str | None
