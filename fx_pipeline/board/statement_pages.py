"""One statement, a page of its lines at a time, and one line's evidence."""

from collections.abc import Sequence
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from fx_pipeline.board import notes
from fx_pipeline.board.line_evidence import evidence_for
from fx_pipeline.board.summaries import KEY, has_current
from fx_pipeline.board.visit import Visit
from fx_pipeline.domain import schemas
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, Finding
from fx_pipeline.domain.state import Record

_LINES = 50
_SHOWN: dict[str, tuple[str, Sequence[str]]] = {
    "exceptions": ("exception_count", EXCEPTION_FINDINGS),
    "unresolved": ("unresolved_count", [Finding.UNRESOLVED]),
    "all": ("line_count", list(Finding)),
}
_RESULT = [name for name in schemas.STATEMENTS.names if name != "exception_lines"]
_FOUND = ["line", "finding", "impact_minor", "citation", "contract_rate_date", "contract_markup_bps"]
_PRINTED = [
    *("transaction", "currency", "captured", "captured_has_time", "amount"),
    *("rate_date", "rate", "all_in_rate", "markup_bps", "settled"),
]


def result_of(visit: Visit) -> Record:
    """The row of `statements` that the address names."""
    if result := _result(visit):
        return result
    raise HTTPException(
        404,
        f"This period has no result for {visit.query['statement']}. It may have been withdrawn, or restated "
        "into another period. `fx-pipeline explain` still shows earlier versions.",
    )


def _result(visit: Visit) -> Record | None:
    wanted = _key(visit)
    if (day := visit.day("period_end")) and visit.tables.stamp("statements", day):
        return next(iter(_matching(visit.tables.read("statements", day, _RESULT), wanted)), None)
    return None


def _key(visit: Visit) -> dict[str, str]:
    return {name: visit.required(name) for name in KEY[1:]}


def _without_result(visit: Visit) -> Response:
    """Its notes and versions outlive a statement's result."""
    versions, written = _matching(visit.tables.whole("versions"), _key(visit)), notes.on_this_page(visit)
    if not (versions or written):
        raise HTTPException(404, f"The store has no statement {visit.query['statement']} of that merchant.")
    last = versions[-1] if versions else {"standing": "superseded"}
    if last["standing"] == "current" and last["period_end"] != visit.day("period_end"):
        return RedirectResponse(visit.about(last), 303)
    return visit.show(
        "no_result", key=_key(visit), standing=last["standing"], versions=versions, notes=written
    )


def own_rows(visit: Visit, name: str, result: Record, columns: Sequence[str] | None = None) -> list[Record]:
    day: date = result["period_end"]
    if not has_current(visit.tables, name, day):
        return []
    return _matching(
        visit.tables.read(name, day, columns), {"statement_version": result["statement_version"]}
    )


def statement(visit: Visit) -> Response:
    if not (result := _result(visit)):
        return _without_result(visit)
    day, tables = result["period_end"], visit.tables
    usual = next((name for name, (count, _) in _SHOWN.items() if result[count]), "all")
    shown = visit.query["show"] if visit.query.get("show") in _SHOWN else usual
    page, lines = visit.page(result[_SHOWN[shown][0]], _LINES), []
    is_same_run = tables.stamp("findings", day) == tables.stamp("statements", day)
    if is_whole := is_same_run and has_current(tables, "lines", day):
        places = tables.places_of(day, result["statement_version"], _SHOWN[shown][1], page.start, _LINES)
        lines = tables.lines_at(day, places, _FOUND, _PRINTED)
    headers = own_rows(visit, "corpus", result, ["statement_version", "merchant_name", "notes"])
    return visit.show(
        "statement",
        result=result,
        header=next(iter(headers), {"merchant_name": None, "notes": None}),
        causes=own_rows(visit, "causes", result),
        readings=own_rows(visit, "readings", result),
        versions=_matching(tables.whole("versions"), {name: result[name] for name in KEY[1:]}),
        is_whole=is_whole,
        lines=lines,
        cited={line["citation"] for line in lines},
        shown=shown,
        tabs={name: result[count] for name, (count, _) in _SHOWN.items()},
        page=page,
        notes=notes.on_this_page(visit),
    )


def line(visit: Visit) -> Response:
    result, number = _result(visit), visit.number("line", 1)
    if not result or result["period_end"] in visit.cautions.blocked:
        return RedirectResponse(visit.url("/statement", **{name: visit.required(name) for name in KEY}), 303)
    whole = evidence_for(number, result, visit.settings, visit.tables)
    for found in whole["lines"]:
        readings = [whole["terms"][at] for at in found["terms_applied"]] or whole["terms"]
        return visit.show("line", result=result, whole=whole, line=found, readings=readings)
    raise HTTPException(404, f"{result['statement']} has no line {number}.")


def _matching(table: pa.Table, wanted: dict[str, str]) -> list[Record]:
    for name, value in wanted.items():
        table = table.filter(pc.equal(table[name], value))
    return list(table.to_pylist())
