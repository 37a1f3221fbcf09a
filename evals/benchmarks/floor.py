"""The floor: only reads the lines and writes a table of the same shape. Usage: floor.py TABLE OUT"""

import sys

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

_REPEATING = ["merchant", "currency", "settlement_currency"]
_LIKE = {
    "merchant": ["statement", "merchant", "statement_version"],
    "settlement_currency": [
        "settlement_currency",
        "contract_rounding",
        "markup_direction",
        "finding",
        "basis",
    ],
    "settles": ["period_end"],
    "transaction": ["transaction"],
    "currency": ["currency"],
    "rate_date": ["contract_rate_date"],
    "markup_bps": [
        "line",
        "contract_markup_bps",
        "impact_minor",
        "rate_tolerance_bps",
        "markup_tolerance_bps",
    ],
}
_EMPTY = [
    *("citation", "unresolved_terms", "question", "sheet_value"),
    *("effective_markup_bps", "effective_markup_low_bps", "effective_markup_high_bps"),
]


def main(table: str, out: str) -> None:
    if table.endswith(".csv"):
        coded = dict.fromkeys(_REPEATING, pa.dictionary(pa.int32(), pa.string()))
        lines = pyarrow.csv.read_csv(table, convert_options=pyarrow.csv.ConvertOptions(column_types=coded))
    else:
        lines = pq.ParquetFile(table, read_dictionary=_REPEATING).read()
    lines = lines.combine_chunks()
    columns = {name: lines[source] for source, names in _LIKE.items() for name in names}
    columns |= dict.fromkeys(_EMPTY, pa.nulls(len(lines), pa.string()))
    pq.write_table(pa.table(columns), out, write_statistics=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
