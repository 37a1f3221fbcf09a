"""`fx-pipeline check`: the stages in memory, without Dagster."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from fx_pipeline.cli.judging import check_options, judge
from fx_pipeline.cli.options import FILE
from fx_pipeline.cli.output import say
from fx_pipeline.domain.findings import Status
from fx_pipeline.reports.contrasts import SheetRates
from fx_pipeline.reports.cost_sections import cost_text
from fx_pipeline.reports.costs import Costs
from fx_pipeline.reports.drifts import drift_text, markup_text
from fx_pipeline.reports.records import statement_records, to_json
from fx_pipeline.reports.rows import row_writer
from fx_pipeline.reports.targets import REPORT_ENDINGS, ROW_ENDINGS
from fx_pipeline.reports.terminal import NotableLines, check_report, totals

_MOST_COST_ROWS = 20


@click.command("check")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a statement.")
@click.option("--out", type=FILE, help="A report as .html or .xlsx, or a row a line as .parquet or .csv.")
@check_options
def command(paths: tuple[Path, ...], as_json: bool, out: Path | None, **options: Any) -> None:
    """Check files or inbox folders, and print a report.

    Exits 0 when all is clean, 1 on exceptions or anything to review, 2 when any input was refused.
    """
    are_rows = bool(out and out.suffix.lower() in ROW_ENDINGS)
    judged = judge(paths, out, REPORT_ENDINGS, counts_costs=as_json or not are_rows, **options)
    loaded = judged.loaded
    notable = NotableLines(SheetRates(loaded.corpus, judged.readings, loaded.reference.rates))
    if out and not are_rows:
        from fx_pipeline.reports.documents import write_checked_report

        write_checked_report(judged, paths, out)
    elif out or not as_json:
        with row_writer(out) if out else nullcontext(None) as write:
            for lines, findings in judged.batches():
                (write or notable.add)(lines, findings)
    if as_json:
        for record in statement_records(judged):
            click.echo(to_json(record))
    elif out:
        say(totals(judged.statements.drop_columns("exception_lines")))
        say([*drift_text(judged.markups), "", f"Wrote {out}"])
    elif len(judged.statements):
        say(check_report(judged.statements, notable, judged.causes))
        say(["", *cost_text(Costs(judged.costs.to_pylist()), _MOST_COST_ROWS)])
        say(markup_text(judged.markups))

    is_clean = set(judged.statements["status"].to_pylist()) <= {Status.NO_EXCEPTIONS}
    raise click.exceptions.Exit(2 if loaded.refusals else 0 if is_clean else 1)
