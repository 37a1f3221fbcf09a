"""Says what a run changed in statements that already had a result."""

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import with_column
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.wording import listed, signed_major
from fx_pipeline.pipeline.scan import key_of

_COLUMNS = [
    *("statement", "merchant", "settlement_currency", "period_end", "statement_version"),
    *("status", "line_count", "exception_lines", "exception_count", "impact_minor_total", "minor_units"),
]
_MOST_LISTED = 10


def describe_changes(before: pa.Table, after: pa.Table) -> list[str]:
    now = {key_of(row): row for row in _rows(after)}
    changes = []
    for old in _rows(before):
        name, new = (
            f"{old['statement']} ({old['merchant']}, {old['settlement_currency']})",
            now.get(key_of(old)),
        )
        if new is None:
            changes.append(
                f"{name} left {old['period_end']}: it was withdrawn, or restated into another period"
            )
            continue
        was, is_now = _figures(old), _figures(new)
        moved = "; ".join(
            f"{what} {was[what]} -> {is_now[what]}" for what in was if was[what] != is_now[what]
        )
        if old["statement_version"] != new["statement_version"]:
            changes.append(f"{name} was restated: {moved or 'its result is the same'}")
        elif moved:
            changes.append(f"{name} has a new result: {moved}")
    return changes


def _rows(statements: pa.Table) -> list[Record]:
    """A statement may list millions of lines, of which only the first few are spelled out."""
    shortened = pc.list_slice(statements["exception_lines"], 0, _MOST_LISTED)
    return list(with_column(statements.select(_COLUMNS), "exception_lines", shortened).to_pylist())


def _figures(row: Record) -> dict[str, str]:
    return {
        "status": row["status"],
        "lines": str(row["line_count"]),
        "exception lines": listed(row["exception_lines"], _MOST_LISTED, row["exception_count"]),
        "net impact": signed_major(int(row["impact_minor_total"]), row["minor_units"]),
    }
