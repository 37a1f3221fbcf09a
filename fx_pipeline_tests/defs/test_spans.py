"""One run judges a span of periods, and each period keeps its own status and verdicts."""

import json
import logging
from datetime import date

import dagster as dg
import pytest

from fx_pipeline.checks.periods import run_period
from fx_pipeline.definitions import build_definitions
from fx_pipeline.defs import periods
from fx_pipeline.defs.automation import stale_period_sensor
from fx_pipeline.defs.in_process import opened_instance
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.pipeline.planner import spans
from fx_pipeline_tests.building import fx, query, statement, write
from fx_pipeline_tests.defs.test_automation import Daemon

DAYS = ["2026-03-05", "2026-03-06", "2026-03-09"]


@pytest.fixture(autouse=True)
def three_periods():
    for number, day in enumerate(DAYS):
        write(f"data/{number}.txt", statement(id=f"S-{number}", end=day))


def statuses(instance, asset):
    days = build_definitions().resolve_assets_def(asset).partitions_def
    found = instance.get_status_by_partition(dg.AssetKey(asset), DAYS, days)
    return [found[day].value for day in DAYS]


def test_a_wrong_label_withholds_only_its_own_days_scores():
    label = {"statement": "S-1", "merchant": "M-1", "settlement_currency": "EUR"}
    write("data/labels/a.json", json.dumps(label))
    result = fx("run")
    assert (result.exit_code, "2026-03-06: the check label_gate failed" in result.stderr) == (1, True)
    with opened_instance(load_settings()) as instance:
        assert len(instance.get_runs(dg.RunsFilter(job_name="period_job"))) == 1
        assert statuses(instance, "statements") == ["MATERIALIZED"] * 3
        assert statuses(instance, "eval_scores") == ["MATERIALIZED", "FAILED", "MATERIALIZED"]
        gate = dg.AssetCheckKey(dg.AssetKey("labels"), "label_gate")
        history = instance.event_log_storage.get_asset_check_execution_history(gate, 10)
    verdicts = {each.partition: each.status.value for each in history}
    assert [verdicts[day] for day in DAYS] == ["SUCCEEDED", "FAILED", "SUCCEEDED"]


def test_a_day_that_breaks_stops_no_other(monkeypatch):
    monkeypatch.setattr(periods, "run_period", lambda period: 1 / (period.day.day - 6) and run_period(period))
    result = fx("run")
    assert (result.exit_code, "2026-03-06: division by zero" in result.stderr) == (1, True)
    assert query("select statement from {statements} order by 1") == [("S-0",), ("S-2",)]


def test_the_sensor_asks_for_one_span():
    with dg.DagsterInstance.ephemeral() as instance:
        daemon = Daemon(instance)
        daemon.run("catalog_job")
        assert daemon.tick(stale_period_sensor) == ["2026-03-05..2026-03-09"]


def test_a_span_crosses_neither_a_period_that_is_up_to_date_nor_a_long_gap():
    known = [date(2026, 3, day) for day in (2, 3, 4, 9, 30)]
    assert spans([day for day in known if day.day != 3], known) == [known[:1], known[2:4], known[4:]]


def test_a_refused_file_is_a_warning_in_the_log():
    write("data/cut.txt", statement()[:400])
    with dg.instance_for_test() as instance:
        run = build_definitions().resolve_job_def("catalog_job").execute_in_process(instance=instance)
        (told,) = [
            each.user_message for each in instance.all_logs(run.run_id) if each.level == logging.WARNING
        ]
    assert "1 refused file" in told
    assert "cut.txt" in told


def test_two_pipelines_merge_into_a_project_that_has_the_same_names_and_an_executor():
    @dg.asset
    def statements():
        pass

    theirs = dg.Definitions(
        assets=[statements],
        schedules=[dg.ScheduleDefinition("nightly", target=statements, cron_schedule="@daily")],
        jobs=[dg.define_asset_job("catalog_job", [statements])],
        resources={"store": "theirs"},
        executor=dg.in_process_executor,
    )
    ours = [build_definitions(key_prefix=name, deps=[statements], store=name) for name in ("fx", "fx-uk")]
    merged = dg.Definitions.merge(theirs, *ours)
    dg.Definitions.validate_loadable(merged)
    assert merged.resolve_asset_graph().get(dg.AssetKey(["fx", "catalog"])).parent_keys == {statements.key}
    result = merged.resolve_job_def("fx_period_job").execute_in_process(partition_key=DAYS[0])
    made = {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}
    assert {"fx/statements", "fx/eval_scores"} <= made
