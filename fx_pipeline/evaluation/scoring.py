"""Scores findings against labels."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

Row = Mapping[str, Any]

_COMPARED = ("contract_rounding", "finding", "basis", "impact_minor")


def score_statement(label: Row, statement: Row, findings: Sequence[Row]) -> dict[str, Any]:
    found = {finding["line"]: finding for finding in findings}
    lines_right = sum(
        line["line"] in found and is_line_right(line, found[line["line"]]) for line in label["lines"]
    )
    is_summary_right = all(label[name] == statement[name] for name in ("status", "exception_lines"))
    return {
        "family": str(label["family"]) if label.get("family") else None,
        "lines": len(label["lines"]),
        "lines_right": lines_right,
        "statement_right": is_summary_right and lines_right == len(label["lines"]) == len(findings),
    }


def is_line_right(label: Row, finding: Row) -> bool:
    day, bps = finding["contract_rate_date"], label["contract_markup_bps"]
    admissible = [" ".join(citation.split()) for citation in label["citations"]]
    return (
        all(label[name] == finding[name] for name in _COMPARED)
        and label["contract_rate_date"] == (day.isoformat() if day else None)
        and (None if bps is None else Decimal(str(bps))) == finding["contract_markup_bps"]
        and (finding["citation"] in admissible if admissible else finding["citation"] is None)
    )
