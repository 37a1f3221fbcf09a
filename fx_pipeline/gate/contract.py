"""Which terms reach a capture, and what the contract's clock showed at it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from fx_pipeline.gate.rules import BASIS_OF_CLAUSE


@dataclass(frozen=True)
class DatedTerm:
    """A clause's terms for captures between two dates, both included. None is unread, or no limit."""

    clause: str
    terms: Mapping[str, Any] | None = None
    first_day: date | None = None
    last_day: date | None = None
    citations: Sequence[str] = ()


def in_force(contract: Sequence[DatedTerm], day: date) -> dict[str, DatedTerm]:
    """A clause that does not reach the day is unread. A contract needs only the numbered ones."""
    reaching = (term for term in contract if (term.first_day or day) <= day <= (term.last_day or day))
    return {clause: DatedTerm(clause) for clause in BASIS_OF_CLAUSE if clause.startswith("C.")} | {
        each.clause: each for each in reaching
    }


def on_contract_clock(contract: Sequence[DatedTerm], captured: datetime) -> datetime:
    """The printed date picks the C.2 that gives the zone. Without both zones the printed clock stands."""
    zone = (in_force(contract, captured.date())["C.2"].terms or {}).get("time_zone")
    converted = captured.astimezone(ZoneInfo(zone)) if zone and captured.tzinfo else captured
    return converted.replace(tzinfo=None)
