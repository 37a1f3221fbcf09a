"""A text statement's header."""

import re
from typing import Any

from fx_pipeline.domain.cache import lazy_pattern, remembered
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.text.rows import fitting
from fx_pipeline.ingest.text.sections import Section
from fx_pipeline.ingest.text.values import parse_currency, parse_date

_FIELDS = ("Statement", "Merchant", "Settlement currency", "Period")
_NAME = rf"({'|'.join(_FIELDS)})(?: id)?"
_FIELD = re.compile(rf"\s*{_NAME}(?:\s*:|\s\s|\t)(.+)", re.IGNORECASE)
_SINGLE_SPACED_FIELD = lazy_pattern(rf"{_NAME}:? (.+)", re.IGNORECASE)
_MERCHANT = re.compile(r"(.*)\(merchant ([^()]+)\)", re.IGNORECASE)
_PERIOD = re.compile(r"(\S+) to (\S+)", re.IGNORECASE)


def read_header(section: Section) -> dict[str, Any]:
    fields = [(row, field) for row in section.rows if (field := _in_columns(row.printed))]
    # Where columns were kept, "Statement date" can be told from "Statement".
    if len(fields) < len(_FIELDS):
        fields = [(row, field) for row in section.rows if (field := _field(_SINGLE_SPACED_FIELD, row.text))]
    header: dict[str, Any] = {}
    seen = set()
    for row, (name, value) in fields:
        if not value:
            continue
        if name in seen:
            raise BadInput(f"the header gives {name} twice", row.number)
        seen.add(name)
        try:
            header |= _header_field(value, name)
        except ValueError as error:
            raise BadInput(str(error), row.number) from None
    for name in _FIELDS:
        if name not in seen:
            raise BadInput(f"the header has no {name} row", section.heading.number)
    return header


@remembered
def _in_columns(printed: str) -> tuple[str, str] | None:
    return _field(_FIELD, printed)


def _field(layout: re.Pattern[str], row: str) -> tuple[str, str] | None:
    match = layout.fullmatch(row)
    return (match[1].capitalize(), " ".join(match[2].split())) if match else None


@remembered
def _header_field(value: str, name: str) -> dict[str, Any]:
    if name == "Statement":
        return {"statement": value}
    if name == "Settlement currency":
        return {"settlement_currency": parse_currency(value)}
    if name == "Merchant":
        match = fitting(_MERCHANT, value, "a merchant written like Name (merchant ID)")
        return {"merchant_name": match[1].strip(), "merchant": match[2].strip()}
    start, end = map(parse_date, fitting(_PERIOD, value, "a period written like DATE to DATE").groups())
    if start > end:
        raise ValueError(f"the period starts on {start}, after it ends")
    return {"period_start": start, "period_end": end}
