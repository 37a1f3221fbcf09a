"""Files of settlement lines: a provider's report where the headers say so, and otherwise a line table."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from fx_pipeline.domain.batches import chained, in_parallel
from fx_pipeline.domain.columns import concatenated, digest, with_column
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Parsed, Source
from fx_pipeline.domain.schemas import CORPUS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.ingest.providers import adyen, checkout, paypal, stripe
from fx_pipeline.ingest.rates.reader import holds_rates
from fx_pipeline.ingest.tabular import line_table
from fx_pipeline.ingest.tabular.cells import repeated
from fx_pipeline.ingest.tabular.columnar import arrow_grid, pandas_grid
from fx_pipeline.ingest.tabular.files import names_if_large, open_parts, open_tables, opening, reading
from fx_pipeline.ingest.tabular.grid import Grid, Opener, tidied
from fx_pipeline.ingest.tabular.layout import Layout
from fx_pipeline.ingest.tabular.part import Part, part_of
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.statements import Statements
from fx_pipeline.ingest.tabular.style import Evidence, NeedsWholeTable, Style
from fx_pipeline.ingest.text.values import shown

Reader = Callable[[Grid, Style], Report]

FRAME = "frame"
_PROVIDERS: list[tuple[Layout, Reader]] = [
    (adyen.LAYOUT, adyen.read),
    (checkout.LAYOUT, checkout.read),
    (paypal.LAYOUT, paypal.read),
    (stripe.LAYOUT, stripe.read),
]
_LEAST_FIT = 0.4
_LEAST_DATED_WIDTH, _LEAST_TABLE_WIDTH = 6, 8


def read_line_file(source: Source, settings: Settings) -> Parsed:
    def fit(names: Sequence[str]) -> float:
        return _reader_for(names, settings)[0]

    stem, names = PurePath(source.name).stem, names_if_large(source, fit)
    share, reader = _reader_for(names, settings) if names else (0, line_table.read)
    # PayPal's rows make sense only in pairs, which may lie anywhere in its report.
    if share == 1 and reader != paypal.read:
        with suppress(NeedsWholeTable):
            return _read_in_parts(lambda: open_parts(source, fit), reader, source, stem, settings)
    grids, others = open_tables(source, fit)
    if holds_rates(source, grids[0], settings):
        raise BadInput("this file holds rates and no lines; put it in rates/, or give it with --rates")
    parts = [
        _read(grid, others, source, f"{stem}-{grid.worksheet}" if len(grids) > 1 else stem, settings)
        for grid in grids
    ]
    return parts[0] if len(parts) == 1 else _joined(parts, grids)


def read_frame(frame: Any, settings: Settings) -> Parsed:
    """A pandas DataFrame or an Arrow table. It has no bytes, so a digest of its content is its hash."""
    with opening("DataFrame or Arrow table"):
        grid = tidied(pandas_grid(frame) if hasattr(frame, "iloc") else arrow_grid(pa.table(frame)))
    parsed = _read(grid, [], Source(FRAME, b""), FRAME, settings)
    name = digest(sorted(parsed.corpus["statement_version"].to_pylist()))
    return Parsed(
        with_column(parsed.corpus, "source_sha256", pa.repeat(name, len(parsed.corpus))),
        [with_column(lines, "source_sha256", repeated(name, len(lines))) for lines in parsed.batches],
    )


def _reader_for(names: Sequence[str], settings: Settings) -> tuple[float, Reader]:
    """How well the best layout fits a header, and its reader. A name or two make no provider's report."""
    providers = [(layout.fit(names), read) for layout, read in _PROVIDERS]
    own: tuple[float, Reader] = line_table.layout(settings).fit(names), line_table.read
    return max([own, *(each for each in providers if each[0] >= _LEAST_FIT)], key=lambda each: each[0])


def _read(grid: Grid, others: Sequence[Grid], source: Source, stem: str, settings: Settings) -> Parsed:
    style, statements = Style(settings, grid.favours_point), Statements()
    for other in others:
        told = f"Worksheet {shown(other.worksheet or '')} lacks the columns of lines, and was not read."
        if len(other.columns) >= (_LEAST_DATED_WIDTH if other.lists_dates() else _LEAST_TABLE_WIDTH):
            style.questions.append(f"{told} Does it hold any?")
        else:
            style.remark(told)
    with reading(grid):
        statements.add(part_of(_reader_for(grid.names, settings)[1](grid, style), style))
        return statements.parsed(source, stem, style)


def _read_in_parts(
    parts: Callable[[], Iterable[Opener]], reader: Reader, source: Source, stem: str, settings: Settings
) -> Parsed:
    """Once as a rule, and again whenever a part may have been misread for lack of the others' evidence."""
    known: Evidence = {}
    while True:
        style, statements, doubted = Style(settings, is_part=True), Statements(is_large=True), None
        read = partial(_read_part, reader=reader, settings=settings, known=known)
        for own, part in in_parallel(read, parts()):
            style.join(own)
            if isinstance(part, BadInput):
                # An earlier doubt may be settled by rows beyond sure damage, which are never reached.
                doubted = (own.has_guessed and doubted) or part
                if not own.has_guessed:
                    break
            elif not doubted:
                statements.add(part)
        if style.is_settled(known):
            if doubted:
                raise doubted
            return statements.parsed(source, stem, style)
        known = known | style.found


def _read_part(
    opener: Opener, reader: Reader, settings: Settings, known: Evidence
) -> tuple[Style, Part | BadInput]:
    style = Style(settings, is_part=True, known=known)
    try:
        grid = opener()
        style.favours_point = grid.favours_point
        with reading(grid):
            return style, part_of(reader(tidied(grid), style), style)
    except BadInput as damage:
        return style, damage


def _joined(parts: Sequence[Parsed], grids: Sequence[Grid]) -> Parsed:
    """The statements of several worksheets. Rows are numbered by worksheet, so no statement may span two."""
    seen: dict[tuple[str, ...], str] = {}
    for part, grid in zip(parts, grids, strict=True):
        for head in part.corpus.select(["statement", "merchant", "settlement_currency"]).to_pylist():
            if (first := seen.setdefault(tuple(head.values()), str(grid.worksheet))) != grid.worksheet:
                sheets = f"{shown(first)} and {shown(str(grid.worksheet))}"
                raise BadInput(
                    f"statement {shown(head['statement'])} is on both worksheets {sheets}; keep it to one"
                )
    return Parsed(
        concatenated([part.corpus for part in parts], CORPUS),
        chained([part.batches for part in parts]),
    )
