"""Rival: a plain loop over Decimals, given the terms. Usage: by_decimal.py FOLDER TABLE OUT"""

import csv
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_HALF_UP, Decimal
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

Row = dict[str, Any]

_ROUNDING = {"nearest": ROUND_HALF_UP, "truncate": ROUND_DOWN, "merchant-favour": ROUND_CEILING}
_MONEY = {"amount": pa.decimal128(18, 2), "settled": pa.decimal128(18, 2), "rate": pa.decimal128(18, 7)}
_OUT = pa.schema(
    {"merchant": pa.string(), "line": pa.int64(), "finding": pa.string(), "impact_minor": pa.int64()}
)


class Checker:
    def __init__(self, folder: Path) -> None:
        self.terms = {each["merchant"]: each for each in pq.read_table(folder / "terms.parquet").to_pylist()}
        with (folder / "inbox/rates/rates.csv").open() as file:
            self.rates = {(row["date"], row["pair"]): Decimal(row["rate"]) for row in csv.DictReader(file)}
        closed = (folder / "inbox/calendars/calendars.csv").read_text().split()
        self.seen: set[tuple[str, str]] = set()
        self.counts: Counter[str] = Counter()

        @cache
        def roll(day: date, way: int) -> str:
            return (
                str(day) if day.weekday() < 5 and str(day) not in closed else roll(day + timedelta(way), way)
            )

        self.roll = roll

    def result(self, row: Row) -> Row:
        self.counts[row["merchant"]] += 1
        finding, impact = self.finding(row, self.terms[row["merchant"]])
        line = self.counts[row["merchant"]]
        return {"merchant": row["merchant"], "line": line, "finding": finding, "impact_minor": impact}

    def finding(self, row: Row, terms: Row) -> tuple[str, int | None]:
        reference, settled = (row["merchant"], row["transaction"]), int(row["settled"] * 100)
        is_repeat = reference in self.seen
        self.seen.add(reference)
        if row["currency"] not in terms["currencies"]:
            return "CURRENCY-NOT-CONTRACTED", None
        if is_repeat:
            return "TRANSACTION-CONVERTED-TWICE", settled
        sheet = self.rates[self.rate_date(row, terms), f"{row['currency']}/{row['settlement_currency']}"]
        is_rate_off = abs(row["rate"] - sheet) * 10_000 > sheet * 5
        is_carved_out = row["currency"] == terms["carved_out"] if terms["carved_out"] else row["amount"] < 0
        bps = terms["carve_out_bps"] if is_carved_out else terms["bps"]
        exact = row["amount"] * (sheet if is_rate_off else row["rate"]) * (10_000 + bps) / 100
        impact = settled - int(exact.to_integral_value(_ROUNDING[terms["rounding"]]))
        if is_rate_off:
            return "REFERENCE-RATE-OFF-CONTRACT", impact
        if row["markup_bps"] != bps:
            return "MARKUP-OFF-CONTRACT", impact
        if abs(settled - exact) >= 1:
            return "CONVERSION-MISCOMPUTED", impact
        return "ROUNDING-OFF-CONTRACT" if impact else "CONFORMS", impact

    def rate_date(self, row: Row, terms: Row) -> str:
        captured = row["captured"]
        if terms["dating"] == "settlement":
            return self.roll(row["settles"], 1)
        if terms["dating"] == "day-before":
            return self.roll(captured.date() - timedelta(1), -1)
        is_late = captured.hour * 60 + captured.minute >= terms["cutoff_minute"]
        return self.roll(captured.date() + timedelta(is_late), 1)


def _batches(table: str) -> Iterator[pa.RecordBatch]:
    if table.endswith(".csv"):
        return iter(
            pyarrow.csv.open_csv(table, convert_options=pyarrow.csv.ConvertOptions(column_types=_MONEY))
        )
    return pq.ParquetFile(table).iter_batches()


def main(folder: str, table: str, out: str) -> None:
    checker = Checker(Path(folder))
    with pq.ParquetWriter(out, _OUT) as writer:
        for batch in _batches(table):
            writer.write_table(pa.Table.from_pylist(list(map(checker.result, batch.to_pylist())), _OUT))


if __name__ == "__main__":
    main(*sys.argv[1:])
