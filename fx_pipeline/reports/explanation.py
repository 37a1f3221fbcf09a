"""An explanation as text for a person or as JSON, a line at a time so that any statement fits in memory."""

from collections.abc import Iterator
from datetime import timedelta, timezone
from decimal import Decimal

from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import TRAITS, Clause, plain_number
from fx_pipeline.reports.records import to_json
from fx_pipeline.reports.terminal import impact_of, statement_heading

_PRINTED = [
    "event",
    "settles",
    "currency",
    "amount",
    "rate_date",
    "rate",
    "markup_bps",
    "all_in_rate",
    "rate_is_inverse",
    "settled",
    "fx_fee",
    "original_transaction",
    *TRAITS,
    "note",
]
_VERSION = " {number}  {statement_version}  {standing}, arrived {arrived_at} in {source_file}"
_LINE = "\nLine {line}  {transaction}  {finding}  basis {basis}"
_COST = "Cost against the reference rate: {effective_markup_bps} bps of {sheet_value}."


def as_json(explanation: Record) -> Iterator[str]:
    """One JSON object, with each of its `lines` on a line of its own."""
    heading = to_json({name: value for name, value in explanation.items() if name != "lines"})
    yield heading.removesuffix("}") + ', "lines": ['
    for number, line in enumerate(explanation["lines"]):
        yield "," * bool(number) + to_json(line)
    yield "]}"


def as_text(explanation: Record) -> Iterator[str]:
    yield from _heading(explanation)
    for reading in explanation["terms"]:
        yield from _reading(reading)
    for line in explanation["lines"]:
        yield from _line(line, explanation)


def _heading(whole: Record) -> Iterator[str]:
    yield from statement_heading(whole, whole["causes"])
    yield from (f"  Question: {text}" for text in whole["questions"])
    yield from (f"  {text}" for text in whole["remarks"])
    yield from (f"  Not available: {text}" for text in whole["unavailable"])
    yield "\nVersions"
    for each in whole["versions"]:
        mark = "*" if each["number"] == whole["version"] else " "
        yield mark + _VERSION.format_map(each)
        if "why" in each:
            yield "      An earlier result, {status}, which --version {number} shows: {why}".format_map(each)
    yield "\nMade with"
    yield f"  Engine: {whole['engine'] or 'not recorded'}"
    yield f"  Fingerprint of the period's inputs: {whole['fingerprint'] or 'not recorded'}"
    rate, markup = (plain_number(whole[f"{name}_tolerance_bps"]) for name in ("rate", "markup"))
    yield f"  Tolerances: rate {rate} bps, markup {markup} bps"
    yield f"  Decimal places of {whole['settlement_currency']}: {whole['minor_units']}"
    yield f"  Each file's copy is in {whole['input_copies']}, under its SHA-256."


def _reading(reading: Record) -> Iterator[str]:
    yield f"\n{_clause(reading)}  {reading['band']}, read by {reading['reader']}"
    if reading["confirmed_by"]:
        yield f"  Confirmed by {reading['confirmed_by']} at {reading['confirmed_at']}"
    if reading["source_file"]:
        yield f"  From {_place(reading)}"
    yield from (f'  "{sentence}"' for sentence in reading["sentences"] or ())
    yield f"  Read as: {reading['meaning'] or 'unresolved'}"
    if reading["question"]:
        yield f"  Question: {reading['question']}"


def _line(line: Record, whole: Record) -> Iterator[str]:
    yield f"{_LINE.format_map(line)}  impact {impact_of(line, whole)}"
    notes = [
        line["citation"] and f'Cites: "{line["citation"]}"',
        line["unresolved_terms"] and f"Not decided: {', '.join(line['unresolved_terms'])}",
        line.get("untested_terms") and f"Not tested: {', '.join(line['untested_terms'])}",
        line["question"] and f"Question: {line['question']}",
        *(f"Not available: {text}" for text in line["unavailable"]),
    ]
    yield from (f"  {note}" for note in notes if note)
    sections = {
        "Source": line["printed"] and [_place(line), f'"{line["source_text"]}"', _printed(line["printed"])],
        "Terms": list(_terms(line, whole["terms"])),
        "Rate date": line["calendar_steps"]
        + [f"The contract rate date is {day}." for day in [line["contract_rate_date"]] if day],
        "Sheet": list(_sheet(line, whole["settlement_currency"])),
        "Arithmetic": ["{name}: {working} = {value}".format_map(step) for step in line["arithmetic"]],
    }
    for title, texts in sections.items():
        yield from (f"  {'' if at else title:<12}{text}" for at, text in enumerate(texts or ()))


def _terms(line: Record, readings: list[Record]) -> Iterator[str]:
    for reading in (readings[at] for at in line["terms_applied"]):
        clause = reading["clause"]
        if not reading["terms"]:
            yield f"{_clause(reading)} is unresolved."
        elif reading["terms"].get("stated") is False:
            yield f"{_clause(reading)} is not stated."
        elif clause == Clause.FEE and (at := line["fee_rule"]) is not None:
            yield f'{_clause(reading)} is set by: "{reading["citations"][at]}"'
        elif clause == Clause.CURRENCIES:
            is_listed = line["currency"] in reading["terms"]["currencies"]
            yield f"{_clause(reading)} {'lists' if is_listed else 'does not list'} {line['currency']}."
        elif clause == Clause.MARKUP and (at := line["markup_rule"]) is not None:
            markup = f"{plain_number(line['contract_markup_bps'])} bps, {line['markup_direction']}"
            markup = "at most " * reading["terms"]["rules"][at].get("at_most", False) + markup
            yield f'{_clause(reading)} gives {markup}: "{reading["citations"][at]}"'
        elif clause == Clause.ROUNDING and line["contract_rounding"]:
            halves = ", with halves either way" * ("halves" in reading["terms"])
            yield f"{_clause(reading)} gives the convention {line['contract_rounding']}{halves}."


def _sheet(line: Record, settlement: str) -> Iterator[str]:
    working = "1"
    for row in line["sheet_rows"]:
        ratio = _plain(row["numerator"]) + (
            "" if row["denominator"] == 1 else f" / {_plain(row['denominator'])}"
        )
        working += f" {'x' if row['power'] > 0 else '/'} " + (f"({ratio})" if "/" in ratio else ratio)
        yield _place(row)
        yield f'"{row["source_text"]}": 1 {row["currency"]} = {ratio} {row["settlement_currency"]}'
    if line["sheet_rate"]:
        is_quoted = [row["power"] for row in line["sheet_rows"]] == [1]
        worked = "" if is_quoted else f"{working.removeprefix('1 x ')} = "
        if line["days_averaged"]:
            worked = f"the average of {line['days_averaged']} days' rates, "
        whose = "benchmark" if line.get("market_allowance_bps") else "contract"
        yield f"The {whose}'s rate is {worked}{line['sheet_rate']} {settlement} for 1 {line['currency']}."
    elif line["contract_rate_date"] and line["printed"]:
        yield f"It has no {line['currency']}/{settlement} rate for {line['contract_rate_date']}."
    if line["effective_markup_bps"] is not None:
        yield _COST.format_map({name: _plain(value) for name, value in line.items()})


def _printed(printed: Record) -> str:
    captured, offset = printed["captured"], printed["captured_utc_offset_minutes"]
    if not printed["captured_has_time"]:
        captured = captured.date()
    elif offset is not None:
        captured = captured.replace(tzinfo=timezone(timedelta(minutes=offset)))
    figures = (f"{name} {_plain(printed[name])}" for name in _PRINTED if printed.get(name) is not None)
    return "Read as: " + ", ".join([f"captured {captured}", *figures])


def _clause(reading: Record) -> str:
    ends = (
        f" {word} {reading[f'effective_{word}']}" for word in ("from", "to") if reading[f"effective_{word}"]
    )
    return str(reading["clause"]) + "".join(ends)


def _place(row: Record) -> str:
    within = "".join(
        f", {name} {row[f'source_{name}']}" for name in ("page", "row") if row.get(f"source_{name}")
    )
    return f"{row['source_file']}{within} (SHA-256 {row['source_sha256']})"


def _plain(value: object) -> str:
    return plain_number(value) if isinstance(value, Decimal) else str(value)
