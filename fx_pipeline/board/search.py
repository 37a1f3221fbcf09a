"""The one search box: a transaction's reference, a statement, or a merchant's id or name, in any period."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
from starlette.responses import RedirectResponse, Response

from fx_pipeline.board import queue
from fx_pipeline.board.summaries import KEY
from fx_pipeline.board.visit import Visit
from fx_pipeline.domain.privacy import masked
from fx_pipeline.domain.state import Record
from fx_pipeline.store.browsing import BrowsedTables
from fx_pipeline.store.references import earlier_lines_with, lines_with, spellings

_MOST = 50


def search(visit: Visit) -> Response:
    """One sure answer is opened at once."""
    text, tables = visit.query.get("q", "").strip(), visit.tables
    lines = lines_with(tables, spellings(text), _MOST + 1) if text else []
    versions = tables.whole("versions")
    if len(lines) == 1 and not any(len(queue.having(versions, name, [text])) for name in KEY[1:3]):
        return RedirectResponse(visit.about(lines[0], "/line", line=lines[0]["line"]), 303)

    statements, count = _statements(versions, text)
    merchants = _merchants(tables, versions, text)
    links = [visit.about(row) for row in statements if row["statement"].casefold() == text.casefold()]
    links += [
        visit.url("/merchant", merchant=merchant)
        for merchant, names in merchants.items()
        if len(merchants) + count == 1 or text.casefold() in map(str.casefold, [merchant, *names])
    ]
    if len(links) == 1 and not lines:
        return RedirectResponse(links[0], 303)
    is_unknown = text and not (lines or statements or merchants)
    earlier = earlier_lines_with(tables, spellings(text), _MOST) if is_unknown else []
    results = queue.having(
        visit.backlog.statements, "statement", [row["statement"] for row in (*lines, *statements)]
    )
    return visit.show(
        "search",
        text=text if lines or earlier else masked(text),
        lines=lines[:_MOST],
        has_more_lines=len(lines) > _MOST,
        earlier=earlier,
        statements=statements,
        statement_count=count,
        merchants=sorted(merchants.items())[:_MOST],
        merchant_count=len(merchants),
        results={row["statement_version"]: row for row in results.to_pylist()},
    )


def _containing(rows: pa.Table, column: str, text: str) -> pa.Table:
    return rows.filter(pc.match_substring(rows[column], text, ignore_case=True)) if text else rows[:0]


def _statements(versions: pa.Table, text: str) -> tuple[list[Record], int]:
    """The last version of each, withdrawn or not. An exact id comes first, and then the newest."""
    found = _containing(versions, "statement", text)
    numbered = found.select(KEY[1:]).append_column("row", pa.arange(0, len(found)))
    last = found.take(numbered.group_by(KEY[1:]).aggregate([("row", "max")])["row_max"])
    last = last.append_column("length", pc.utf8_length(last["statement"]))
    order = [("length", "ascending"), ("period_end", "descending"), ("merchant", "ascending")]
    return last.sort_by(order)[:_MOST].to_pylist(), len(last)


def _merchants(tables: BrowsedTables, versions: pa.Table, text: str) -> dict[str, list[str]]:
    """Each with the names that its statements print."""
    marks = tables.marks("corpus")
    named = tables.remembered("names", marks, lambda: set().union(*tables.each_period(_names, marks)))
    ids = pa.table({"merchant": pc.unique(versions["merchant"])})
    wanted = {*_containing(ids, "merchant", text)["merchant"].to_pylist()}
    wanted.update(merchant for merchant, name in named if text and text.casefold() in name.casefold())
    found: dict[str, list[str]] = {merchant: [] for merchant in wanted}
    for merchant, name in sorted(each for each in named if each[0] in wanted):
        found[merchant].append(name)
    return found


def _names(tables: BrowsedTables, day: date) -> set[tuple[str, str]]:
    if not tables.stamp("corpus", day):
        return set()
    rows = tables.read("corpus", day, ["merchant", "merchant_name"]).drop_null()
    return set(zip(rows["merchant"].to_pylist(), rows["merchant_name"].to_pylist(), strict=True))
