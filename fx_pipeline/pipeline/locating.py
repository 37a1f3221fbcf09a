"""Tells a statement's id from a transaction's reference, and finds the line that a reference names."""

import shlex
from dataclasses import replace

import pyarrow.compute as pc

from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.privacy import masked
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.stored_version import Choice
from fx_pipeline.store.tables import PeriodTables

_MOST_LINES, _MOST_LISTED = 10_000, 10


def located(choice: Choice, line: int | None, settings: Settings) -> tuple[Choice, int | None]:
    """A statement's id wins over a reference that is spelled the same."""
    tables = PeriodTables(settings.store)
    if not tables.path("versions", None).exists():
        return choice, line
    versions = tables.read("versions", None, ["statement", "statement_version"])
    if pc.any(pc.equal(versions["statement"], choice.statement)).as_py():
        return choice, line

    from fx_pipeline.store.references import earlier_lines_with, lines_with, spellings

    wanted = {"merchant": choice.merchant, "settlement_currency": choice.currency and choice.currency.upper()}
    for search in (lines_with, earlier_lines_with):
        found = [
            each
            for each in search(tables, spellings(choice.statement), _MOST_LINES)
            if all(value in (None, each[name]) for name, value in (wanted | {"line": line}).items())
        ]
        found = [each for each in found if each["transaction"] == choice.statement] or found
        choices = [(_choice(each, search is earlier_lines_with), each["line"]) for each in found]
        if len(choices) == 1:
            ((own, number),) = choices
            if choice.version:
                raise UserError(
                    f"--version goes with a statement; this line is `{_command(own, number, settings)}`"
                )
            return own, number
        if choices:
            commands = "".join(f"\n  {_command(*each, settings)}" for each in choices[:_MOST_LISTED])
            raise UserError(f"{len(choices):,} lines have that reference; choose one, such as:{commands}")
    named = " ".join(filter(None, [masked(choice.statement), *wanted.values()]))
    raise UserError(f"the store {tables.root} has no statement {named}, and no line with that reference")


def _choice(line: Record, is_earlier: bool) -> Choice:
    choice = Choice(line["statement"], line["merchant"], line["settlement_currency"])
    return replace(choice, version=line["statement_version"][:12]) if is_earlier else choice


def _command(choice: Choice, line: int, settings: Settings) -> str:
    options = {
        "line": line,
        "merchant": choice.merchant,
        "currency": choice.currency,
        "version": choice.version,
        "store": settings.store if "store" in settings.model_fields_set else None,
    }
    given = [f"--{name}={value}" for name, value in options.items() if value is not None]
    return shlex.join(["fx-pipeline", "explain", choice.statement, *given])
