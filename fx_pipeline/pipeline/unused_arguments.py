"""Tells whoever asked for a check which of their arguments changed nothing."""

from collections.abc import Collection, Iterator

from fx_pipeline.domain.inputs import ABSENT_COLUMN
from fx_pipeline.domain.settings import PARSING_SETTINGS, Settings
from fx_pipeline.domain.wording import listed
from fx_pipeline.pipeline.loading import Inputs, Loaded

_FOR_TABLES = {"contract", "rates", "calendar", "holidays", *PARSING_SETTINGS}
_FOR_A_MODEL = {
    name
    for name in Settings.model_fields
    if name.startswith(("model_", "openai_")) and not name.endswith("_price")
}
_FOR_ANY_CHECK = {"inbox", "store", "model", "markup_direction"} | {
    name
    for name in Settings.model_fields
    if name.startswith(("sql_", "escalation_")) or name.endswith("_tolerance_bps")
}


def unused_settings(given: Collection[str], settings: Settings) -> Iterator[str]:
    """Those that no input could give an effect."""
    others = set(given).difference(_FOR_TABLES, _FOR_A_MODEL, _FOR_ANY_CHECK)
    yield from _notice(others, given, "only the pipeline and other commands read such settings")
    yield from _notice(() if settings.model else _FOR_A_MODEL, given, "no model is set")
    yield from _notice(() if settings.sql_query else ["sql_url"], given, "no sql_query is set")


def unused_on(loaded: Loaded, inputs: Inputs, given: Collection[str]) -> Iterator[str]:
    """Those that these inputs gave no effect. A refused file may be the table that they were meant for."""
    files = {"contract": inputs.contracts, "rates": inputs.rates, "calendar": inputs.calendars}
    if len(loaded.corpus) and not (loaded.corpus["schedule"].null_count or loaded.refusals):
        reason = "every statement is a text statement, which prints its own terms, rates and calendar"
        yield from _notice(_FOR_TABLES, [*given, *(name for name in files if files[name])], reason)
    elif "columns" in given and (remarks := loaded.corpus["remarks"].to_pylist()):
        yield from sorted(each for each in set(remarks[0]).intersection(*remarks) if ABSENT_COLUMN in each)


def _notice(unused: Collection[str], given: Collection[str], reason: str) -> Iterator[str]:
    if names := sorted(set(unused).intersection(given)):
        yield f"{listed(names, len(names))} had no effect: {reason}."
