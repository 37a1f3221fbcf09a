"""`fx-pipeline escalate`: the escalation rules, on any table of indicators."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import click

from fx_pipeline.analysis.escalation import Policy, escalate
from fx_pipeline.cli.options import store_option
from fx_pipeline.cli.output import say
from fx_pipeline.domain.errors import BadInput, Refusal, UserError
from fx_pipeline.domain.inputs import Source
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.domain.terms import plain_number
from fx_pipeline.ingest.indicators import Measurement, read_indicators
from fx_pipeline.reports.records import to_json
from fx_pipeline.reports.terminal import aligned

_THRESHOLD = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?) ?%?")


@click.command("escalate")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--amber", required=True, metavar="X", help="The reading at which Amber begins.")
@click.option("--red", required=True, metavar="Y", help="The reading at which Red begins.")
@click.option("--worse", type=click.Choice(["higher", "lower"]), help="Needed when the thresholds are equal.")
@click.option("--reported-reds", is_flag=True, help="Any two reported Reds in a row notify the board.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a row.")
@click.option("--date-order", metavar="DMY|MDY", help="Settles dates such as 03/04/2026.")
@click.option("--decimal-mark", metavar="point|comma", help="Settles numbers such as 1,234.")
@store_option
def command(
    file: Path, amber: str, red: str, worse: str | None, reported_reds: bool, as_json: bool, **flags: Any
) -> None:
    """Apply the escalation rules to a table of indicator, period and reading.

    Higher is worse when --red is above --amber, and lower is worse when it is below.
    """
    settings = load_settings(**flags)
    limits = _threshold("--amber", amber), _threshold("--red", red)
    policy = Policy(
        *limits, _is_lower_worse(*limits, worse), reported_reds or settings.escalation_reported_reds
    )
    try:
        indicators = read_indicators(Source.at(file, str(file)), settings)
    except BadInput as damage:
        raise UserError(str(Refusal(str(file), damage.row, damage.cause))) from None
    measured = [each for own in indicators.values() for each in own if each.reading]
    if "%" in amber + red and measured and all(_may_be_a_fraction(each) for each in measured):
        raise UserError(
            "the readings have no percent sign and may be fractions; give thresholds in their unit"
        )

    rows = list(_rows(indicators, policy))
    if as_json:
        for row in rows:
            click.echo(to_json({name: value for name, value in row.items() if name != "reading"}))
    else:
        cells = [[_shown(value) for value in row.values()] for row in rows]
        say(aligned(["Indicator", *list(rows[0])[1:]], cells))


def _threshold(option: str, text: str) -> Decimal:
    if not (number := _THRESHOLD.fullmatch(text.strip())):
        raise UserError(f"{option} takes a number such as 2.5, not {text!r}")
    return Decimal(number[1])


def _is_lower_worse(amber: Decimal, red: Decimal, worse: str | None) -> bool:
    if amber == red:
        if not worse:
            raise UserError("the thresholds are equal, so say --worse higher or --worse lower")
        return worse == "lower"
    if worse == ("higher" if red < amber else "lower"):
        raise UserError(f"with --worse {worse}, --red must be {worse} than --amber")
    return red < amber


def _may_be_a_fraction(measurement: Measurement) -> bool:
    return not measurement.has_percent_sign and -1 <= (measurement.reading or 0) <= 1


def _rows(indicators: dict[str, list[Measurement]], policy: Policy) -> Iterator[dict[str, Any]]:
    for name, own in indicators.items():
        for each, standing in zip(own, escalate((each.reading for each in own), policy), strict=True):
            yield {"indicator": name, "period": each.period, "reading": each.reading, **standing._asdict()}


def _shown(value: Decimal | str | None) -> str:
    return plain_number(value) if isinstance(value, Decimal) else value or ""
