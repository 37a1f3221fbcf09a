"""Options that several commands share."""

import getpass
from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)

store_option = click.option("--store", type=FOLDER, help="The store.  [default: .fx-store]")
inbox_option = click.option("--inbox", type=FOLDER, help="The inbox.  [default: data]")
by_option = click.option("--by", default=getpass.getuser, help="Who is recorded.  [default: your login]")
paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
