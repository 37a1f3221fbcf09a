"""`fx-pipeline check`: the stages in memory, without Dagster."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from fx_pipeline.cli.no_pandas import keep_pandas_unloaded
from fx_pipeline.cli.options import FILE, paths_argument, store_option
from fx_pipeline.cli.output import say, say_refusals
from fx_pipeline.domain.findings import Status
from fx_pipeline.domain.progress import progress_bar
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.pipeline.judging import Judged
from fx_pipeline.pipeline.loading import Inputs, load
from fx_pipeline.reports.contrasts import SheetRates
from fx_pipeline.reports.records import statement_records, to_json
from fx_pipeline.reports.rows import row_writer
from fx_pipeline.reports.targets import REPORT_ENDINGS, ROW_ENDINGS, check_target
from fx_pipeline.reports.terminal import TOTALLED, NotableLines, check_report, totals


@click.command("check")
@paths_argument
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a statement.")
@click.option("--out", type=FILE, help="A report as .html or .xlsx, or a row a line as .parquet or .csv.")
@click.option("--contract", multiple=True, type=FILE, help="A contract or terms file for every merchant.")
@click.option("--rates", multiple=True, type=FILE, help="A rate sheet, or an ECB file.")
@click.option("--calendar", multiple=True, type=FILE, help="A list of closed days.")
@click.option("--holidays", metavar="NAME", help="A named calendar to add, such as TARGET or GB.")
@click.option("--date-order", metavar="DMY|MDY", help="Settles dates such as 03/04/2026.")
@click.option("--decimal-mark", metavar="point|comma", help="Settles numbers such as 1,234.")
@click.option("--rate-tolerance-bps", metavar="BPS", help="[default: 5]")
@click.option("--markup-tolerance-bps", metavar="BPS", help="[default: 0]")
@click.option("--markup-direction", metavar="WAY", help="added, deducted or against-merchant.")
@store_option
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    out: Path | None,
    contract: tuple[Path, ...],
    rates: tuple[Path, ...],
    calendar: tuple[Path, ...],
    **flags: Any,
) -> None:
    """Check files or inbox folders, and print a report.

    Exits 0 when all is clean, 1 on exceptions or anything to review, 2 when any input was refused.
    """
    keep_pandas_unloaded()
    settings = load_settings(**flags)
    if out:
        check_target(out, REPORT_ENDINGS, (*paths, *contract, *rates, *calendar), settings.store)
    loaded = load(Inputs(paths, None, contract, rates, calendar, may_fork=True), settings, progress_bar)
    say_refusals(loaded.refusals)
    judged = Judged(loaded, settings, progress_bar)
    say(judged.notices, to_error=True)

    notable = NotableLines(SheetRates(loaded.corpus, judged.readings, loaded.reference.rates))
    if out and out.suffix.lower() not in ROW_ENDINGS:
        from fx_pipeline.reports.documents import write_checked_report

        write_checked_report(judged, paths, out)
    elif out or not as_json:
        with row_writer(out) if out else nullcontext(None) as write:
            for lines, findings in judged.batches():
                write(findings) if write else notable.add(lines, findings)
    if as_json:
        for record in statement_records(judged):
            click.echo(to_json(record))
    elif out:
        say([*totals(judged.statements.select(TOTALLED).to_pylist()), "", f"Wrote {out}"])
    elif len(judged.statements):
        say(check_report(judged.statements, notable, judged.causes))

    is_clean = set(judged.statements["status"].to_pylist()) <= {Status.NO_EXCEPTIONS}
    raise click.exceptions.Exit(2 if loaded.refusals else 0 if is_clean else 1)
