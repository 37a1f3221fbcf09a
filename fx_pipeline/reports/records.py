"""One record a statement, with its terms and lines: the shape of `check --json`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import concatenated, integers, places
from fx_pipeline.domain.schemas import FINDINGS, READINGS, STATEMENT_COLUMNS
from fx_pipeline.domain.terms import plain_number
from fx_pipeline.pipeline.judging import Judged

_ON_THE_STATEMENT = [*STATEMENT_COLUMNS, "rate_tolerance_bps", "markup_tolerance_bps"]
_LINE_FIELDS = [name for name in FINDINGS.names if name not in _ON_THE_STATEMENT]
_TERM_FIELDS = [name for name in READINGS.names if name not in (*STATEMENT_COLUMNS, "sentences")]
_TOTALS = ("impact_minor_total", "over_settled_minor", "under_settled_minor")
_ROWS_AT_ONCE = 2**13
_DIGITS_A_FLOAT_KEEPS = 15


def statement_records(judged: Judged) -> Iterator[dict[str, Any]]:
    findings = concatenated([findings for _, findings in judged.batches()], FINDINGS)
    owners = places(findings["statement_version"], judged.statements["statement_version"])
    lines = _rows(findings.select(_LINE_FIELDS).take(np.lexsort((integers(findings["line"]), owners))))

    terms = defaultdict(list)
    for reading in _rows(judged.readings.select(["statement_version", *_TERM_FIELDS])):
        parsed = {name: json.loads(reading[name]) for name in ("terms", "suggestion") if reading[name]}
        terms[reading.pop("statement_version")].append(reading | parsed)

    causes = defaultdict(list)
    for cause in _rows(judged.causes):
        causes[cause["statement_version"]].append(cause_record(cause))

    for statement in _rows(judged.statements):
        yield statement | {
            **{name: int(statement[name]) for name in _TOTALS},
            "causes": causes[statement["statement_version"]],
            "terms": terms[statement["statement_version"]],
            "lines": list(islice(lines, statement["line_count"])),
        }


def cause_record(row: dict[str, Any]) -> dict[str, Any]:
    """A row of `causes` as it stands inside its statement's record."""
    own = {name: value for name, value in row.items() if name not in (*STATEMENT_COLUMNS, "minor_units")}
    return own | {"as_run": json.loads(row["as_run"])} | {name: int(row[name]) for name in _TOTALS[1:]}


def to_json(record: Any) -> str:
    return json.dumps(record, default=_json_value)


def _rows(table: pa.Table) -> Iterator[dict[str, Any]]:
    return (row for batch in table.to_batches(_ROWS_AT_ONCE) for row in batch.to_pylist())


def _json_value(value: date | Decimal) -> str | int | float:
    """A decimal prints as a number with exactly its digits, or as a string when it has too many for that."""
    if isinstance(value, date):
        return value.isoformat()
    text = plain_number(value)
    if "." not in text:
        return int(text)
    return float(text) if sum(map(str.isdigit, text)) <= _DIGITS_A_FLOAT_KEEPS else text
