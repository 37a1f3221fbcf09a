"""A text statement's header."""

import re
from typing import Any

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.text.rows import each_row, fitting
from fx_pipeline.ingest.text.sections import Row, Section
from fx_pipeline.ingest.text.values import (
    parse_currency,
    parse_date,
)

_FIELDS = ("Statement", "Merchant", "Settlement currency", "Period")
_NAME = rf"({'|'.join(_FIELDS)})(?: id)?"
_FIELD = re.compile(rf"\s*{_NAME}(?:\s*:|\s\s|\t)(.+)", re.IGNORECASE)
_SINGLE_SPACED_FIELD = re.compile(rf"{_NAME}:? (.+)", re.IGNORECASE)
_MERCHANT = re.compile(r"(.*)\(merchant ([^()]+)\)", re.IGNORECASE)
_PERIOD = re.compile(r"(\S+) to (\S+)", re.IGNORECASE)


def read_header(section: Section) -> dict[str, Any]:
    header: dict[str, Any] = {}
    seen = set()

    # Where columns were kept, "Statement date" can be told from "Statement".
    has_columns = sum(bool(_FIELD.fullmatch(row.printed)) for row in section.rows) >= len(_FIELDS)

    def read(row: Row) -> None:
        match = _FIELD.fullmatch(row.printed) if has_columns else _SINGLE_SPACED_FIELD.fullmatch(row.text)
        if not (match and match[2].strip()):
            return
        name, value = match[1].capitalize(), " ".join(match[2].split())
        if name in seen:
            raise ValueError(f"the header gives {name} twice")
        seen.add(name)
        header.update(_header_field(name, value))

    each_row(section.rows, read)
    for name in _FIELDS:
        if name not in seen:
            raise BadInput(f"the header has no {name} row", section.heading.number)
    return header


def _header_field(name: str, value: str) -> dict[str, Any]:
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
