"""What has left the queue by itself, worked out from the store's copies of replaced results."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import pyarrow as pa

from fx_pipeline.board.queue import having
from fx_pipeline.board.summaries import KEY, items_in
from fx_pipeline.domain.columns import concatenated, lines_of
from fx_pipeline.domain.schemas import CAUSES, FINDINGS
from fx_pipeline.domain.state import Record
from fx_pipeline.store.browsing import BrowsedTables
from fx_pipeline.store.evidence import Evidence, StoredFile
from fx_pipeline.store.tables import read_file, rows_in, with_new_columns

CORRECTED, REGROUPED = "Corrected", "Moved to another group"
_VERSION = "statement_version"
_FOUND = pa.schema(map(FINDINGS.field, (_VERSION, "finding")))


def former_results(tables: BrowsedTables, copy: StoredFile) -> list[Record]:
    """Each statement in a copy of `statements`, with the `items` that it had in the queue."""
    statements = with_new_columns(read_file(copy.path), "statements").drop_columns("exception_lines")
    if not len(statements):
        return []
    versions, day = statements[_VERSION], date.fromisoformat(copy.path.parent.name.removeprefix("period="))
    evidence = Evidence(tables, day, versions[0].as_py(), prefers_earlier=True, kept=copy)
    causes, findings = evidence.file("causes"), evidence.file("findings")
    groups = rows_in(findings.path, versions.to_pylist(), _FOUND.names) if findings else ()
    found = (each.cast(_FOUND).group_by(_FOUND.names).aggregate([]) for each in groups)
    items = defaultdict(list)
    own = (
        lines_of(versions, with_new_columns(read_file(causes.path), "causes"))
        if causes
        else CAUSES.empty_table()
    )
    for item in items_in(statements, own, concatenated(found, _FOUND)).to_pylist():
        items[item[_VERSION]].append(item)
    same = {"left_at": copy.kept_at or "", "is_remade": copy.is_remade}
    rows = statements.select([*KEY, _VERSION, "exception_count", "unresolved_count"]).to_pylist()
    return [row | same | {"items": items[row[_VERSION]]} for row in rows]


def departures(
    former: Sequence[Record], statements: pa.Table, items: pa.Table, versions: pa.Table
) -> dict[str, list[Record]]:
    """By group, the last share of each statement that has left it, with its `outcome`. Newest first."""
    names = sorted({row["statement"] for row in former})

    def own(table: pa.Table) -> list[Record]:
        return list(having(table, "statement", names).to_pylist())

    results = {_key(row): row for row in own(statements)}
    standings = {_key(row): row["standing"] for row in own(versions)}
    staying = {(row["group"], _key(row)) for row in own(items)}
    found: dict[str, dict[tuple[str, ...], Record]] = defaultdict(dict)
    for was in reversed(former):
        key = _key(was)
        for item in (each for each in was["items"] if (each["group"], key) not in staying):
            outcome = _outcome(item, was, results.get(key), standings.get(key))
            found[item["group"]].setdefault(key, item | {"outcome": outcome, "left_at": was["left_at"]})
    return {group: list(rows.values()) for group, rows in found.items()}


def outcome_of(rows: Sequence[Record]) -> str:
    """Of a whole group. It is not called corrected while any of its lines may still be open elsewhere."""
    outcomes = [row["outcome"] for row in rows]
    return next((each for each in (REGROUPED, CORRECTED) if each in outcomes), outcomes[0])


def _outcome(item: Record, was: Record, now: Record | None, standing: str | None) -> str:
    if not now:
        return {"withdrawn": "Withdrawn", "current": "Awaiting a result"}.get(standing or "", "Replaced")
    before, after = (each["exception_count"] + each["unresolved_count"] for each in (was, now))
    if after > before - item["lines"] and item["lines"]:
        return REGROUPED
    return "Cleared by other terms or rates" if now[_VERSION] == was[_VERSION] else CORRECTED


def _key(row: Record) -> tuple[str, ...]:
    return tuple(row[name] for name in KEY[1:])
