"""`fx-pipeline demo`: the sample inbox."""

from pathlib import Path

import click

from fx_pipeline.cli.options import FOLDER
from fx_pipeline.evaluation.clause_bank import bank_files
from fx_pipeline.evaluation.corpus.generator import write_corpus
from fx_pipeline.evaluation.corpus.harder import write_harder_corpus


@click.command("demo")
@click.argument("directory", type=FOLDER)
@click.option(
    "--clauses",
    "banks",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Write the harder corpus instead, from this clause bank or folder of banks. Can be repeated.",
)
def command(directory: Path, banks: tuple[Path, ...]) -> None:
    """Write the seeded sample inbox, with its labels."""
    count = write_harder_corpus(directory, bank_files(banks)) if banks else write_corpus(directory)
    click.echo(f"Wrote {count} statements and their labels to {directory}")
    click.echo(f"Next: fx-pipeline run --inbox {directory}")
