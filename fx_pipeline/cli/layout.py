"""`fx-pipeline layout`: proposes how to read a file, shows the result, and saves it."""

import shlex
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import click
import tomlkit

from fx_pipeline.cli.options import FILE
from fx_pipeline.cli.output import say, say_refusals
from fx_pipeline.domain.errors import BadInput, Refusal
from fx_pipeline.domain.inputs import DEFAULT, Source
from fx_pipeline.domain.settings import SETTINGS_FILE, load_settings
from fx_pipeline.ingest.calendars import read_calendar
from fx_pipeline.ingest.layouts.known import SHEET_KEYS
from fx_pipeline.ingest.lines.reader import read_line_file
from fx_pipeline.ingest.proposals.drafting import Draft, drafted
from fx_pipeline.ingest.rates.reader import read_rates
from fx_pipeline.pipeline.layout_editing import ADVISED, WHERE_TO_SET, Keys, answer_of, merged, save_layouts
from fx_pipeline.reports.previews import calendar_preview, lines_preview, rates_preview


@click.command("layout")
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--name", help="A new layout's name, which also names the provider.  [default: the file's]")
@click.option(
    "--set", "answers", multiple=True, metavar="KEY=VALUE", help="Adds or corrects a key, as in units=minor."
)
@click.option("--save", is_flag=True, help=f"Add the layout to {SETTINGS_FILE}, if the file reads under it.")
def command(files: tuple[Path, ...], name: str | None, answers: tuple[str, ...], save: bool) -> None:
    """Propose a layout for an export or a rate sheet, and show its first rows as they would be read.

    Exits 0 when every file reads, and 2 when one needs an answer. Then nothing is saved.
    """
    given, refusals = list(map(answer_of, answers)), []
    kind = merged(given).get("kind")
    before = load_settings().parsing["layouts"]
    layouts = dict(before)
    for path in files:
        try:
            source = Source.at(path, str(path))
            draft = drafted(source, name if layouts == before else None, kind, load_settings(layouts=layouts))
            is_sheet = draft.kind == "rates"
            own = [each for each in given if len(files) == 1 or is_sheet == bool(each.keys() & SHEET_KEYS)]
            say([path, ""])
            if keys := merged([layouts.get(draft.name, {}), draft.keys, *own]):
                layouts[draft.name] = keys
                say([tomlkit.dumps({"layouts": {draft.name: keys}})])
            else:
                say([f"The built-in layout {draft.name} reads it.", ""])
            say([*_preview(source, draft, layouts), ""])
        except BadInput as error:
            refusals.append(Refusal(str(path), error.row, _with_options(error.cause)))
    changed = {name: keys for name, keys in layouts.items() if keys != before.get(name)}
    say_refusals(refusals)
    if changed and not refusals:
        if save or (sys.stdin.isatty() and click.confirm(f"Is that right? Save it to {SETTINGS_FILE}")):
            save_layouts(changed)
            say([f"Saved to {SETTINGS_FILE}. Commands that are run in this folder now use it."])
        else:
            say(["Nothing was saved. Correct a key with --set, or add --save."])
    raise click.exceptions.Exit(2 if refusals else 0)


def _with_options(cause: str) -> str:
    """A reader advises lines of the settings file, which this command takes as options."""
    cause, *advice = WHERE_TO_SET.split(cause, 1)
    as_option = partial(ADVISED.sub, lambda line: f"--set {shlex.quote(f'{line[1]}={line[2] or line[3]}')}")
    return "run this again with".join([cause, *map(as_option, advice)])


def _preview(source: Source, draft: Draft, layouts: Mapping[str, Keys]) -> Iterator[str]:
    settings = load_settings(layouts=layouts)
    if draft.kind == "rates":
        return rates_preview(read_rates(source, DEFAULT, settings))
    if draft.kind == "calendar":
        return calendar_preview(read_calendar(source, settings))
    return lines_preview(read_line_file(source, settings, draft.name))
