"""Options that several commands share."""

import getpass
from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)


def _who(context: click.Context, option: click.Parameter, name: str | None) -> str:
    if name is not None and not name.strip():
        raise click.BadParameter("give a name")
    return name or getpass.getuser()


store_option = click.option("--store", type=FOLDER, help="The store.  [default: .fx-store]")
inbox_option = click.option("--inbox", type=FOLDER, help="The inbox.  [default: data]")
by_option = click.option("--by", callback=_who, help="Who is recorded.  [default: your login]")
paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
