"""The templates, and how values are worded in them. Everything that they print is escaped."""

import json
from datetime import date
from decimal import Decimal

from jinja2 import Environment, PackageLoader, StrictUndefined

from fx_pipeline.analysis.escalation import in_plain_words
from fx_pipeline.board.handling import STAGES
from fx_pipeline.board.queue import LEVELS
from fx_pipeline.contracts.reading.questions import dated_terms, in_words, paragraphs
from fx_pipeline.domain.agreement import Dated
from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import CLAUSES, TERMS_OF, Clause
from fx_pipeline.domain.wording import counted, listed, signed_major
from fx_pipeline.reports.model import padded

_NAMES: dict[str, str] = {
    **{str(finding): finding.heading for finding in Finding},
    "CERTAIN": "Certain",
    "HIGH": "High confidence",
    "MEDIUM": "Provisional",
    "LOW": "Low confidence",
    "UNTRUSTED": "Untrusted",
    "EXCEPTIONS": "Exceptions",
    "NEEDS-REVIEW": "Needs review",
    "NO-EXCEPTIONS": "No exceptions",
    "agreement": "The whole agreement",
    **{str(clause): f"{clause} " * (clause in CLAUSES) + clause.heading for clause in Clause},
}


def _money(minor: int | Decimal | None, minor_units: int) -> str:
    return "not computable" if minor is None else signed_major(int(minor), minor_units)


def _figure(value: Decimal | None, least_places: int = 0) -> str:
    return "" if value is None else f"{padded(value, least_places):,f}"


def _percent(part: int | Decimal, whole: int = 100) -> str:
    """Cut and not rounded, so that a share just short of a threshold, or of all, is never shown at it."""
    hundredths = int(part * 10_000 // whole) if whole else 0
    return "<0.01%" if part and not hundredths else f"{Decimal(hundredths).scaleb(-2)}%"


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _meaning(terms: str | Record | list[Record] | None, clause: Clause) -> str:
    if terms is None:
        return "The reading is not right."
    if isinstance(terms, list):
        dated = map(Dated.from_json, terms)
        return " ".join(dated_terms((each.first, each.terms) for each in dated if each.terms))
    return in_words(TERMS_OF[clause].model_validate(json.loads(terms) if isinstance(terms, str) else terms))


TEMPLATES = Environment(
    loader=PackageLoader("fx_pipeline.board"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals |= {"LEVELS": LEVELS, "STAGES": STAGES}
TEMPLATES.filters |= {
    "money": _money,
    "figure": _figure,
    "percent": _percent,
    "day": _day,
    "moment": lambda text: f"{_day(date.fromisoformat(text[:10]))}, {text[11:16]} UTC",
    "number": "{:,}".format,
    "counted": counted,
    "listed": lambda values, most: listed(sorted(values), most),
    "named": lambda code: _NAMES.get(code, code or ""),
    "in_plain_words": in_plain_words,
    "meaning": _meaning,
    "paragraphs": paragraphs,
}
