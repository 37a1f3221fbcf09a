"""Rival: hand-written DuckDB SQL. Usage: by_sql.py FOLDER TABLE OUT"""

import sys
from pathlib import Path

import duckdb

_MONEY = "{amount: 'DECIMAL(12, 2)', settled: 'DECIMAL(12, 2)', rate: 'DECIMAL(9, 7)'}"


def main(folder: str, table: str, out: str) -> None:
    lines = (
        f"TABLE lines AS SELECT *, row_number() OVER () file_row FROM read_csv('{table}', types = {_MONEY})"
        if table.endswith(".csv")
        else f"VIEW lines AS SELECT *, file_row_number AS file_row FROM read_parquet('{table}')"
    )
    duckdb.execute(f"""
        SET enable_progress_bar = false;
        -- Left to itself, the planner hashes the lines in one join and not the small table.
        SET disabled_optimizers = 'join_order, build_side_probe_side';
        CREATE {lines};
        CREATE TABLE terms AS FROM '{folder}/terms.parquet';
        CREATE TABLE rates AS FROM read_csv('{folder}/inbox/rates/*', types = {{rate: 'DECIMAL(9, 7)'}});
        CREATE TABLE closed_days AS FROM read_csv('{folder}/inbox/calendars/*');
        SET preserve_insertion_order = false;
        COPY ({Path(__file__).with_name("check.sql").read_text()}) TO '{out}';
    """)


if __name__ == "__main__":
    main(*sys.argv[1:])
