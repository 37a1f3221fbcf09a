"""Lines from a real PostgreSQL, which the tests start on loopback."""

import runpy
import shutil
import tempfile
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from unittest.mock import Mock

import dagster as dg
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa

import fx_pipeline
from deploy import servers
from fx_pipeline.defs.automation import inbox_sensor
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.ingest import database, query_snapshots
from fx_pipeline.pipeline.catalog.refresh import Catalog
from fx_pipeline.pipeline.planner import stale_periods
from fx_pipeline.pipeline.queries import read_query
from fx_pipeline.store.tables import PeriodTables
from fx_pipeline_tests.building import ROOT, fx, in_small_batches, json_lines, query, statement, write
from fx_pipeline_tests.defs.test_automation import Daemon
from fx_pipeline_tests.nights import night

UNNAMED = """
SELECT shop AS merchant, reference AS transaction, captured_at AS captured, paid_on AS settles, currency,
       amount, rate, markup_bps, paid AS settled, 'EUR'::text AS settlement_currency
FROM settlements WHERE reference LIKE 'T%';
"""
STORE = Path(".fx-store")
AS_PLANTED = [("T-1", 0), ("T-2", 9), ("T-3", 0)]


@pytest.fixture(scope="module")
def url():
    try:
        servers.program("initdb")
    except servers.TrialError:
        pytest.skip("needs PostgreSQL's `initdb` on PATH")
    # Started by root, the server runs as nobody, who cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        with servers.postgres_server(Path(folder) / "server") as variables:
            yield variables["DAGSTER_POSTGRES_URL"]


@pytest.fixture
def sql(url, monkeypatch):
    def execute(text):
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            result = connection.execution_options(no_parameters=True).exec_driver_sql(text)
            return result.all() if result.returns_rows else None

    shutil.copytree(ROOT / "examples/database", ".", dirs_exist_ok=True)
    monkeypatch.setenv("FX_SQL_URL", url)
    execute(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {Path('ledger.sql').read_text()}")
    return execute


def stored():
    return query("SELECT transaction, impact_minor FROM {findings} ORDER BY 1")


def snapshot(text):
    source = read_query(".sql/query.parquet", load_settings(sql_query=text))
    return pq.read_table(source.open())


def test_the_example_checks_runs_and_writes_its_results_back(sql):
    checked = fx("check", "inbox", "--json")
    assert (checked.exit_code, [each["impact_minor_total"] for each in json_lines(checked)]) == (1, [9, 0])
    assert (fx("run").exit_code, stored()) == (0, AS_PLANTED)

    for _ in range(2):
        runpy.run_path("write_back.py")
    assert sql("TABLE fx_exceptions") == [("M-1", "payout-2026-03-04", "T-2", "MARKUP-OFF-CONTRACT", 9)]


def test_the_example_writes_a_line_back_once_however_the_window_moves(sql, monkeypatch):
    sql("UPDATE settlements SET captured_at = '2026-03-01 10:00Z' WHERE reference = 'T-1'")
    for window in ("T%", "T-2"):
        monkeypatch.setenv("FX_SQL_QUERY", UNNAMED.replace("T%", window))
        night()
        runpy.run_path("write_back.py")
        assert sql("SELECT impact_minor FROM fx_exceptions WHERE transaction = 'T-2'") == [(9,)]


def test_a_check_needs_no_inbox_and_a_loose_file_runs_no_query(sql):
    given = {"contract": "inbox/contracts", "rates": "inbox/rates"}
    assert fx_pipeline.check(**given).to_arrow()["impact_minor"].to_pylist() == [0, 9, 0]
    assert len(json_lines(fx("check", "--json", *(f"--{name}={given[name]}" for name in given)))) == 2
    assert [each["statement"] for each in fx_pipeline.check(write("a.txt", statement()))] == ["S-1"]


@pytest.mark.parametrize("has_ids", [True, False])
def test_only_a_changed_row_changes_a_stored_result(sql, monkeypatch, has_ids):
    if not has_ids:
        monkeypatch.setenv("FX_SQL_QUERY", UNNAMED)
    assert (night(), stored()) == (([4, 5], []), AS_PLANTED)

    # An update moves the row to the end of the table.
    sql("UPDATE settlements SET paid = paid WHERE reference = 'T-1'")
    assert night() == ([], [])
    assert len(list(Path(".fx-store/state/inbox").iterdir())) == 1

    sql("UPDATE settlements SET markup_bps = 200, paid = 91.80 WHERE reference = 'T-2'")
    assert (night(), stored()) == (([4], []), corrected := [("T-1", 0), ("T-2", 0), ("T-3", 0)])

    for gone in ["reference = 'T-1'"] * (not has_ids) + ["shop = 'M-1'", "true"]:
        sql(f"DELETE FROM settlements WHERE {gone}")
        assert (night()[1], stored()) == ([], corrected)

    STORE.rename("old")
    shutil.copytree("old/state", ".fx-store/state")
    shutil.copy("old/store.json", ".fx-store")
    assert (night()[1], stored()) == ([], corrected)


def test_a_database_that_is_down_is_refused_loses_nothing_and_stays_secret(sql, url):
    night()
    address = sa.make_url(url)
    for wrong in (address.set(port=servers.free_ports(1)[0]), address.set(password="not-the-password")):
        days, (refusal,) = night(sql_url=wrong.render_as_string(hide_password=False))
        assert (days, stored()) == ([], AS_PLANTED)
        assert refusal.startswith(".sql/settlements.parquet: the database cannot be reached: ")
    assert night() == ([], [])

    ran = fx("run", "--from", "2026-03-04")
    kept = b"".join(file.read_bytes() for file in STORE.rglob("*") if file.is_file())
    for secret in (address.password, "not-the-password", f"{address.username}:"):
        assert secret.encode() not in kept + ran.output.encode()


def test_a_run_and_the_night_ask_the_database_once_and_the_inbox_sensor_never(sql, monkeypatch):
    monkeypatch.setattr(database, "selected", asked := Mock(wraps=database.selected))
    assert (fx("run").exit_code, asked.call_count) == (0, 1)

    write("inbox/late.txt", statement())
    sql("UPDATE settlements SET paid = 91.81 WHERE reference = 'T-1'")
    with dg.DagsterInstance.ephemeral() as instance:
        daemon = Daemon(instance)
        assert [daemon.tick(inbox_sensor) for _ in range(2)] == [[], [None]]
        job = daemon.definitions.resolve_job_def("catalog_job")
        assert job.execute_in_process(instance=instance, tags=daemon.last.run_requests[0].tags).success
        assert (asked.call_count, daemon.tick(inbox_sensor)) == (1, [])

        nightly = daemon.definitions.resolve_schedule_def("nightly")
        daemon.run(nightly.job_name)
    assert asked.call_count == 2
    assert [day.day for day in stale_periods(Catalog(load_settings()).stored(), PeriodTables(STORE))] == [
        4,
        6,
    ]


def test_a_query_cannot_write(sql):
    sql(
        "CREATE FUNCTION emptied() RETURNS int LANGUAGE sql AS 'DELETE FROM settlements RETURNING markup_bps'"
    )
    (refusal,) = fx_pipeline.check(sql_query="SELECT emptied()").refusals
    assert "read-only transaction" in refusal.cause
    assert sql("SELECT count(*) FROM settlements") == [(3,)]


def test_a_query_that_fails_part_way_gives_no_lines_and_stops_no_other(sql, monkeypatch):
    monkeypatch.setattr(database, "ROWS_AT_ONCE", 1)
    broken = UNNAMED.replace("amount, rate", "amount / (250 - amount) AS amount, rate")
    results = fx_pipeline.check("inbox", sql_query={"broken": broken, "whole": UNNAMED})
    assert list(map(str, results.refusals)) == [".sql/broken.parquet: the query failed: division by zero"]
    assert set(results.to_arrow("lines")["source_file"].to_pylist()) == {".sql/whole.parquet"}


def test_values_keep_every_digit_whichever_batch_widens_their_column(sql, monkeypatch):
    monkeypatch.setattr(database, "ROWS_AT_ONCE", 1)
    monkeypatch.setattr(query_snapshots, "_ROWS_A_GROUP", 1)
    monkeypatch.setenv("PGTZ", "Asia/Kolkata")
    table = snapshot(
        "SELECT * FROM (VALUES (1, NULL, NULL, 'NaN'::numeric, '{}'::json),"
        " (2, 123456789012345678.1, '2026-03-02 23:30:00.5+01'::timestamptz, 1, NULL),"
        " (3, -0.000000000000000001, NULL, NULL, NULL)) AS t(n, exact, moment, odd, other)"
    ).to_pydict()
    assert table["exact"] == [None, Decimal("123456789012345678.1"), Decimal("-1e-18")]
    assert table["moment"][1] == datetime(2026, 3, 2, 22, 30, 0, 500_000, UTC)
    assert table["odd"] == ["NaN", "1", None]


def test_a_large_result_is_read_in_parts(sql, monkeypatch):
    in_small_batches(monkeypatch, 16)
    sql(
        "INSERT INTO settlements SELECT 'M-1', 'T' || md5(n::text), '2026-03-02 12:00Z', '2026-03-04', 'USD',"
        " 100, 0.9, 200, 91.8 FROM generate_series(1, 200) AS n"
    )
    assert len(fx_pipeline.check("inbox").to_arrow()) == 203
    assert (night()[1], len(stored())) == ([], 203)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        (None, "set sql_url"),
        ("hunter2", "not a database URL"),
        ("postgresql://me:hunter2/x", "not a database"),
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(address, cause):
    (refusal,) = fx_pipeline.check(sql_url=address, sql_query="SELECT 1").refusals
    assert cause in refusal.cause
    assert "hunter2" not in refusal.cause
