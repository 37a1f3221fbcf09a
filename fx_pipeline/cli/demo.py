"""`fx-pipeline demo`: the sample inbox."""

from pathlib import Path

import click

from fx_pipeline.cli.options import FOLDER
from fx_pipeline.evaluation.corpus.generator import write_corpus


@click.command("demo")
@click.argument("directory", type=FOLDER)
def command(directory: Path) -> None:
    """Write the seeded sample inbox, with its labels."""
    count = write_corpus(directory)
    click.echo(f"Wrote {count} statements and their labels to {directory}")
    click.echo(f"Next: fx-pipeline run --inbox {directory}")
