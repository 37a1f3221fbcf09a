"""`fx-pipeline report`: a report on stored periods, such as a month end."""

from datetime import datetime
from pathlib import Path

import click

from fx_pipeline.cli.no_pandas import keep_pandas_unloaded
from fx_pipeline.cli.options import FILE, store_option
from fx_pipeline.cli.output import say
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.pipeline.catalog.refresh import with_last_inbox
from fx_pipeline.reports.stored import write_stored_report
from fx_pipeline.reports.targets import REPORT_ENDINGS, check_target

_DAY = click.DateTime(["%Y-%m-%d"])


@click.command("report")
@click.option("--from", "first", type=_DAY, required=True, metavar="DATE", help="The first period end.")
@click.option("--to", "last", type=_DAY, required=True, metavar="DATE", help="The last period end.")
@click.option(
    "--out", type=FILE, required=True, help="A report as .html or .xlsx, or a row a line as .csv or .parquet."
)
@store_option
def command(first: datetime, last: datetime, out: Path, store: Path | None) -> None:
    """Report on the stored periods that end in a range, such as a month.

    Exits 0 when the file was written. Anything that makes it incomplete also goes to standard error.
    """
    keep_pandas_unloaded()
    settings = load_settings(store=store)
    check_target(out, REPORT_ENDINGS, [settings.inbox, with_last_inbox(settings).inbox], settings.store)
    say(write_stored_report(settings, first.date(), last.date(), out), to_error=True)
    say([f"Wrote {out}"])
