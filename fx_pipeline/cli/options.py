"""Options that several commands share."""

from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)

store_option = click.option("--store", type=FOLDER, help="The store.  [default: .fx-store]")
inbox_option = click.option("--inbox", type=FOLDER, help="The inbox.  [default: data]")
