"""Small inputs whose right answers can be worked out in the head, and ways to run the product on them."""

import json
import sys
from pathlib import Path

import duckdb
from click.testing import CliRunner

import fx_pipeline
from fx_pipeline.cli.main import main
from fx_pipeline.domain import limits
from fx_pipeline.domain.spill import Spill

ROOT = Path(__file__).parent.parent
CUT_OFF = (
    "A Transaction takes the rate of the Business Day it is captured on, unless it is captured at 17:00 or "
    "later, in which case it takes the rate of the following Business Day."
)
CLAUSES = {
    "C.1  Currencies": [
        "The Merchant may accept Transactions presented in JPY and USD.",
        "Settlement is made in EUR.",
    ],
    "C.2  Reference rate": [CUT_OFF],
    "C.3  Markup": ["The markup is 200 basis points."],
    "C.4  Rounding": [
        "Converted amounts are rounded to the nearest cent.",
        "An exact half is rounded away from zero.",
    ],
}
# Monday 2 March 2026 to the next Monday.
RATES = {"02": "0.90", "03": "0.91", "04": "0.92", "05": "0.93", "06": "0.94", "09": "0.95"}
ORDER_FORM = "The markup is the figure stated in the Order Form."


def line(
    transaction="T-1",
    captured="02 10:00",
    amount="100.00",
    day="02",
    rate=None,
    markup="200",
    settled="91.80",
    currency="USD",
    note="",
):
    rate = rate or RATES[day]
    dated = f"{transaction}  2026-03-{captured}  2026-03-09"
    return f"{dated}  {currency}  {amount}  2026-03-{day}  {rate}  {markup}  {settled}  {note}"


def statement(
    lines=None, id="S-1", merchant="M-1", end="2026-03-06", notes=(), closed=(), rates=RATES, **clauses
):
    """Keywords c1 to c5 replace a clause's sentences."""
    schedule = {
        title: clauses.get(f"c{title[2]}", sentences)
        for title, sentences in (CLAUSES | {"C.5  Other": []}).items()
    }
    sections = {
        "STATEMENT HEADER": [
            f"Statement            {id}",
            f"Merchant             A Shop (merchant {merchant})",
            "Settlement currency  EUR",
            f"Period               {min(end, '2026-03-02')} to {end}",
        ],
        "BUSINESS DAY CALENDAR": [
            "2026-03-02  Mon  Business Day",
            *(f"2026-03-{day}  not a Business Day" for day in closed),
        ],
        "CURRENCY MINOR UNITS": ["EUR  2 decimal places", "JPY  0 decimal places", "USD  2 decimal places"],
        "SCHEDULE C - TERMS": [
            row
            for title, own in schedule.items()
            if own
            for row in (title, *(f"     {each}" for each in own))
        ],
        "REFERENCE RATE SHEET": [
            "Date  Pair  Rate",
            *(f"2026-03-{day}  USD/EUR  {rate}" for day, rate in rates.items()),
        ],
        "SETTLEMENT LINES": [
            "#  Transaction  Captured  Settles  Ccy  Amount  Rate date  Ref rate  Markup  Settled EUR  Note",
            *(
                f"{number}  {text}".rstrip()
                for number, text in enumerate(lines or [line(f"T-{merchant}-{id}")], 1)
            ),
        ],
        "STATEMENT NOTES": notes,
    }
    body = "".join(
        f"{heading}\n" + "".join(f"  {row}\n" for row in rows) + "\n" for heading, rows in sections.items()
    )
    return f"CROSS-CURRENCY SETTLEMENT STATEMENT\n\n{body}END OF STATEMENT\n"


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def checked(text, **settings):
    results = fx_pipeline.check(write("statement.txt", text), **settings)
    assert results.refusals == []
    (record,) = results
    return record


def fx(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def json_lines(result):
    return [json.loads(text) for text in result.stdout.splitlines()]


def query(sql):
    """Reads the store as a user would, without the product. `{findings}` stands for that table."""

    class Tables(dict):
        def __missing__(self, name):
            return f"read_parquet('.fx-store/{name}/**/*.parquet')"

    return duckdb.sql(sql.format_map(Tables())).fetchall()


TERMS_FILE = """
[currencies]
currencies = ["USD", "GBP"]
settlement = "EUR"
[rate_date]
anchor = "capture"
offset = 0
[markup]
rules = [{ when = {}, bps = 200 }]
[rounding]
rounding = "nearest"
"""
RATE_FILE = "date,pair,rate\n" + "".join(f"2026-03-{day},USD/EUR,{rate}\n" for day, rate in RATES.items())
ALL_IN = "merchant,statement,transaction,captured,settles,currency,amount,settled,settlement_currency\n"
PRINTED = ALL_IN.replace("\n", ",rate,markup_bps\n")


def in_small_batches(monkeypatch, rows):
    """Sends a small input down the path of a large one: parts and spilled files of a few rows."""
    monkeypatch.setattr(limits, "PART_BYTES", 80 * rows)
    monkeypatch.setattr(Spill.__init__, "__defaults__", ((), 0))
    monkeypatch.setattr("fx_pipeline.ingest.lines.versions._STRETCH_BYTES", 300 * rows)
    for module in [each for name, each in sys.modules.items() if name.startswith("fx_pipeline.")]:
        if hasattr(module, "BATCH_LINES"):
            monkeypatch.setattr(module, "BATCH_LINES", rows)
