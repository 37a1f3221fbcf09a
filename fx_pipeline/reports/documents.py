"""Writes a report as a page or a workbook, by the file's ending."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from fx_pipeline.domain.wording import listed
from fx_pipeline.pipeline.judging import Judged
from fx_pipeline.pipeline.versions import engine_name
from fx_pipeline.reports.contents import build_report
from fx_pipeline.reports.contrasts import SheetRates
from fx_pipeline.reports.model import Report
from fx_pipeline.reports.results import Results, periods_ending
from fx_pipeline.store.files import replacing

_RENDERERS = {".html": "page", ".xlsx": "workbook"}


def write_report(build: Callable[[int], Report], target: Path) -> None:
    """`build` is told how many rows a table may have. The file appears only once it is whole."""
    renderer = import_module(f"fx_pipeline.reports.{_RENDERERS[target.suffix.lower()]}")
    report = build(renderer.MOST_ROWS)
    with replacing(target) as draft:
        renderer.write(report, draft)


def write_checked_report(judged: Judged, paths: Sequence[Path], target: Path) -> None:
    statements = judged.statements.drop_columns("exception_lines")
    periods = f", {periods_ending(statements)}" if len(statements) else ""
    sheets = SheetRates(judged.loaded.corpus, judged.readings, judged.loaded.reference.rates)
    results = Results(
        f"Check of {listed([path.resolve().name for path in paths] or ['the database'], 5)}{periods}",
        statements,
        ((*batch, sheets) for batch in judged.batches()),
        judged.causes,
        judged.costs,
        judged.markups,
        judged.loaded.refusals,
        [engine_name()],
        "The same check with --json gives the rest, and with --out FILE.csv or .parquet every line.",
        judged.notices,
    )
    write_report(partial(build_report, results), target)
