"""One record a statement, with its terms and lines: the shape of `check --json`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

import pyarrow as pa

from fx_pipeline.domain.columns import declared, places
from fx_pipeline.domain.schemas import FINDINGS, READINGS, STATEMENT_COLUMNS
from fx_pipeline.domain.spill import Spill, sorted_by_line
from fx_pipeline.domain.terms import plain_number
from fx_pipeline.pipeline.judging import Judged
from fx_pipeline.reports.costs import Costs
from fx_pipeline.reports.drifts import MarkupRecords
from fx_pipeline.reports.results import by_version, each_row

_ON_THE_STATEMENT = [*STATEMENT_COLUMNS, "rate_tolerance_bps", "markup_tolerance_bps"]
_LINE_FIELDS = [name for name in FINDINGS.names if name not in _ON_THE_STATEMENT]
_TERM_FIELDS = [name for name in READINGS.names if name not in (*STATEMENT_COLUMNS, "sentences")]
_TOTALS = ("impact_minor_total", "over_settled_minor", "under_settled_minor")
_STATEMENTS_AT_ONCE = 2**4
_DIGITS_A_FLOAT_KEEPS = 15


def statement_records(judged: Judged) -> Iterator[dict[str, Any]]:
    versions, kept = judged.loaded.corpus["statement_version"], pa.schema(map(FINDINGS.field, _LINE_FIELDS))
    findings = Spill(
        declared(each, kept).append_column("owner", [places(each["statement_version"], versions)])
        for _, each in judged.batches()
    )
    lines = (row for batch in sorted_by_line(findings) for row in each_row(batch.select(_LINE_FIELDS)))

    terms = defaultdict(list)
    for reading in each_row(judged.readings.select(["statement_version", *_TERM_FIELDS])):
        parsed = {name: json.loads(reading[name]) for name in ("terms", "suggestion") if reading[name]}
        terms[reading.pop("statement_version")].append(reading | parsed)

    causes, costs = by_version(judged.causes), by_version(judged.costs)
    markups = MarkupRecords(judged.markups)
    for statement in each_row(judged.statements, _STATEMENTS_AT_ONCE):
        yield statement | {
            **{name: int(statement[name]) for name in _TOTALS},
            "causes": list(map(_cause_record, causes[statement["statement_version"]])),
            **markups.of_statement(statement),
            "monthly_costs": list(Costs(costs[statement["statement_version"]]).records()),
            "terms": terms[statement["statement_version"]],
            "lines": list(islice(lines, statement["line_count"])),
        }


def _cause_record(row: dict[str, Any]) -> dict[str, Any]:
    """A row of `causes` as it stands inside its statement's record."""
    own = {name: value for name, value in row.items() if name not in (*STATEMENT_COLUMNS, "minor_units")}
    return own | {"as_run": json.loads(row["as_run"])} | {name: int(row[name]) for name in _TOTALS[1:]}


def to_json(record: Any) -> str:
    return json.dumps(record, default=_json_value)


def _json_value(value: date | Decimal) -> str | int | float:
    """A decimal prints as a number with exactly its digits, or as a string when it has too many for that."""
    if isinstance(value, date):
        return value.isoformat()
    text = plain_number(value)
    if "." not in text:
        return int(text)
    return float(text) if sum(map(str.isdigit, text)) <= _DIGITS_A_FLOAT_KEEPS else text
