"""A settlement run that can be set up wrongly, written without the product's code."""

import random
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

import tomlkit

import fx_pipeline
from fx_pipeline_tests.building import write

FIRST = date(2026, 3, 2)
HOLIDAY = date(2026, 3, 5)
TERMS = """
[currencies]
currencies = ["GBP", "USD"]
settlement = "EUR"
[rate_date]
anchor = "capture"
offset = 0
cutoff = "17:00"
cutoff_inclusive = true
[markup]
direction = "added"
rules = [
  { when = { kind = "refund" }, bps = 0 },
  { when = { min_amount = "3000" }, bps = 90 },
  { when = { captured_from = 2026-03-04 }, bps = 150 },
  { when = {}, bps = 200 },
]
[rounding]
rounding = "nearest"
"""


def sheet_rate(currency, day):
    return {"USD": Decimal("0.9"), "GBP": Decimal("1.2"), "CHF": Decimal("1.05")}[currency] + Decimal(
        (day - FIRST).days * 37
    ) / 10_000


def business_day(day, steps, closed=(HOLIDAY,)):
    while steps:
        day += timedelta(days=1 if steps > 0 else -1)
        if day.weekday() < 5 and day not in closed:
            steps -= 1 if steps > 0 else -1
    return day


def rate_day(captured, cutoff="17:00", closed=(HOLIDAY,), roll=1):
    day = captured.date()
    if f"{captured:%H:%M}" >= cutoff:
        return business_day(day, 1, closed)
    return day if day.weekday() < 5 and day not in closed else business_day(day, roll, closed)


def markup(amount, day, refund=0, threshold=3000, change=date(2026, 3, 4), usual=150):
    return refund if amount < 0 else 90 if amount >= threshold else usual if day >= change else 200


def run_rows(
    count=300,
    merchant="M-1",
    day_of=rate_day,
    markup_of=markup,
    rounding=ROUND_HALF_UP,
    sign=1,
    currencies=("GBP", "USD"),
    all_in=False,
    seed=1,
):
    draw = random.Random(seed)
    for number in range(count):
        captured = datetime(2026, 3, 2) + timedelta(minutes=draw.randrange(9 * 24 * 60))
        currency = draw.choice(currencies)
        amount = Decimal(draw.randrange(5_000, 600_000)) / 100 * (-1 if draw.random() < 0.15 else 1)
        rate, bps = sheet_rate(currency, day_of(captured)), markup_of(amount, captured.date())
        settled = (amount * rate * (1 + sign * Decimal(bps) / 10_000)).quantize(Decimal("0.01"), rounding)
        yield {
            "merchant": merchant,
            "statement": "S",
            "transaction": f"{merchant}-{seed}-{number}",
            "captured": captured,
            "settles": business_day(captured.date(), 3),
            "currency": currency,
            "amount": amount,
            "settled": settled,
            "settlement_currency": "EUR",
            **({} if all_in else {"rate": rate, "markup_bps": bps}),
        }


def write_inbox(rows, terms=TERMS, folder="data"):
    rows = list(rows)
    write(
        f"{folder}/lines.csv",
        "\n".join(",".join(map(str, row)) for row in [rows[0], *map(dict.values, rows)]) + "\n",
    )
    for merchant in {row["merchant"] for row in rows}:
        write(f"{folder}/contracts/{merchant}.toml", terms)
    days = [FIRST + timedelta(days=number) for number in range(-7, 25)]
    quotes = (f"{day},{code}/EUR,{sheet_rate(code, day)}\n" for day in days for code in ("CHF", "GBP", "USD"))
    write(f"{folder}/rates/r.csv", "date,pair,rate\n" + "".join(quotes))
    write(f"{folder}/calendars/c.csv", f"date\n{HOLIDAY}\n")
    return folder


def records(rows, terms=TERMS):
    results = fx_pipeline.check(write_inbox(rows, terms))
    assert results.refusals == []
    return list(results)


def with_as_run(cause, terms=TERMS):
    """The terms file with a cause's clause in place of the contract's."""
    table = {"C.1": "currencies", "C.2": "rate_date", "C.3": "markup", "C.4": "rounding"}[cause["clause"]]
    stated = {name: value for name, value in cause["as_run"].items() if value is not None}
    return tomlkit.dumps(tomlkit.loads(terms).unwrap() | {table: stated})
