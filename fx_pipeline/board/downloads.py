"""Reports, packs, audit exports and the store's copies of its inputs."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import BinaryIO

from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from fx_pipeline.board.visit import Visit
from fx_pipeline.domain.errors import UserError
from fx_pipeline.pipeline.explaining import explain
from fx_pipeline.pipeline.stored_version import Choice
from fx_pipeline.reports import explanation
from fx_pipeline.store.browsing import BrowsedTables

REPORTS = {"html": "Web page", "xlsx": "Excel workbook", "csv": "CSV"}
_EXPORTS = {"txt": explanation.as_text, "json": explanation.as_json}
_CHUNK_BYTES, _CHUNK_LINES = 2**18, 1000


def page(visit: Visit) -> Response:
    from fx_pipeline.reports.pack.selection import NO_PROVIDER

    providers = set().union(*visit.tables.each_period(_formats, visit.tables.marks("corpus")))
    return visit.show("downloads", formats=REPORTS, providers=sorted(providers - {*NO_PROVIDER}))


def _formats(tables: BrowsedTables, day: date) -> list[str]:
    is_there = tables.stamp("corpus", day)
    return list(tables.read("corpus", day, ["format"])["format"].unique().to_pylist()) if is_there else []


def report(visit: Visit) -> Response:
    from fx_pipeline.reports.stored import write_stored_report

    first, last = visit.window
    name = f"fx-report-{first}-to-{last}"
    return _written(name, _format(visit, REPORTS), partial(write_stored_report, visit.settings, first, last))


def pack(visit: Visit) -> Response:
    from fx_pipeline.reports.pack.selection import Scope
    from fx_pipeline.reports.pack.writing import write_pack

    merchant, provider = (visit.query.get(name) or None for name in ("merchant", "provider"))
    first, last = visit.day("from"), visit.day("to")
    is_by_transaction = visit.query.get("dates") == "transaction"
    scope = Scope(merchant, provider, first or date.min, last or date.max, is_by_transaction)
    parts = ("fx-pack", merchant, provider, first and f"from-{first}", last and f"to-{last}")
    name = "-".join(str(part) for part in parts if part)
    return _written(name, _format(visit, REPORTS), partial(write_pack, visit.settings, scope))


def _written(name: str, ending: str, write: Callable[[Path], object]) -> Response:
    with TemporaryDirectory() as folder:
        write(file := Path(folder, f"download.{ending}"))
        # The open file outlives its folder, so a download that is broken off leaves nothing behind.
        return _attachment(f"{name}.{ending}", _chunks(file.open("rb")))


def audit_export(visit: Visit) -> Response:
    statement, merchant, currency = map(visit.required, ("statement", "merchant", "settlement_currency"))
    ending, choice = (
        _format(visit, _EXPORTS),
        Choice(statement, merchant, currency, visit.query.get("version")),
    )
    line = visit.number("line", 1) if "line" in visit.query else None
    found = explain(choice, line, visit.settings)
    name = f"{choice.statement}-v{found['version']}{'' if line is None else f'-line-{line}'}-audit.{ending}"
    texts = _EXPORTS[ending](found)
    return _attachment(name, iter(lambda: "".join(f"{each}\n" for each in islice(texts, _CHUNK_LINES)), ""))


def input_copy(visit: Visit) -> Response:
    sha256, name = visit.required("sha256"), PurePosixPath(visit.required("name")).name
    if not (re.fullmatch("[0-9a-f]{64}", sha256) and visit.state.input_copy(sha256).exists()):
        raise HTTPException(404, f"The store has no copy of {name}.")
    return _attachment(name, _chunks(visit.state.input_copy(sha256).open("rb")))


def _format(visit: Visit, known: Iterable[str]) -> str:
    if (ending := visit.required("format")) not in known:
        raise UserError(f"The formats are {', '.join(known)}.")
    return ending


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def _attachment(name: str, content: Iterable[str | bytes]) -> Response:
    """Never shown in place, so nothing in an input can act as a page of the board."""
    safe = re.sub(r"[^\w.@-]+", "_", name, flags=re.ASCII)[-150:]
    headers = {"content-disposition": f'attachment; filename="{safe}"'}
    return StreamingResponse(content, headers=headers, media_type="application/octet-stream")
