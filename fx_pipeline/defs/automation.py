"""What starts runs: the night, a change in the inbox, a catalog that leaves periods stale, and their runs."""

import json
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

import dagster as dg

from fx_pipeline.defs.resources import Store
from fx_pipeline.domain.errors import UserError
from fx_pipeline.pipeline.catalog.refresh import Catalog
from fx_pipeline.pipeline.history import HISTORY_TABLES, escalation_settings, is_history_stale
from fx_pipeline.pipeline.planner import is_stale, stale_periods
from fx_pipeline.store.tables import PeriodTables

BY_COMMAND = {"fx/started_by": "run"}
NIGHTLY = "nightly"
_CATALOG = dg.AssetKey("catalog")
_TICK_SECONDS = 30
_MOST_TICKS_TO_SETTLE = 10
_MOST_RUNS_A_TICK = 50
# A run whose process was killed stays "started" for ever, and must not hold its period that long.
_PRESUMED_DEAD_AFTER = timedelta(hours=6)
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]

catalog_job = dg.define_asset_job(
    "catalog_job", [_CATALOG], description="Takes in new and changed inbox files."
)
history_job = dg.define_asset_job(
    "history_job", list(HISTORY_TABLES), description="Folds all periods into escalations and causes' history."
)
period_job = dg.define_asset_job(
    "period_job",
    dg.AssetSelection.assets(_CATALOG).downstream(include_self=False)
    - dg.AssetSelection.assets(*HISTORY_TABLES),
    description="Checks one period, from its statements to its scores.",
)


def nightly(cron: str) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=NIGHTLY,
        description="Runs the catalog. `stale_period_sensor` then runs every stale period, however old.",
        job=catalog_job,
        cron_schedule=cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


@dg.sensor(
    job=catalog_job, minimum_interval_seconds=_TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
)
def inbox_sensor(context: dg.SensorEvaluationContext, store: Store) -> dg.RunRequest | dg.SkipReason:
    """Notices late and restated files, withdrawals and confirmations. It lists files and never parses."""
    try:
        pending = Catalog(store.settings).pending()
    except UserError as error:
        return dg.SkipReason(str(error))
    last = json.loads(context.cursor or "{}")
    if pending is None:
        context.update_cursor("{}")
        return dg.SkipReason("Nothing is new or changed.")
    if pending == last.get("asked"):
        return dg.SkipReason("A catalog run was already asked for this change.")
    waited = last.get("waited", 0)
    if pending != last.get("seen") and waited < _MOST_TICKS_TO_SETTLE:
        context.update_cursor(json.dumps({"seen": pending, "waited": waited + 1}))
        return dg.SkipReason("The inbox changed. Waiting a tick, in case a file is still being written.")
    context.update_cursor(json.dumps({"asked": pending}))
    return dg.RunRequest()


@dg.sensor(
    job=period_job, minimum_interval_seconds=_TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
)
def stale_period_sensor(
    context: dg.SensorEvaluationContext, store: Store
) -> Iterator[dg.RunRequest | dg.SkipReason]:
    """After each catalog run, runs every stale period once. One that fails is tried again after the next."""
    settings = store.settings
    snapshot, tables = Catalog(settings).stored(), PeriodTables(settings.store)
    event = context.instance.get_latest_materialization_event(_CATALOG)
    if not (snapshot and event):
        yield dg.SkipReason("The catalog has not been materialised yet.")
        return

    last = json.loads(context.cursor or "{}")
    waiting = [date.fromisoformat(day) for day in last.get("waiting", [])]
    if event.run_id != last.get("catalog_run") and not is_by_command(
        context.instance.get_run_by_id(event.run_id)
    ):
        waiting = stale_periods(snapshot, tables)
    else:
        waiting = [day for day in waiting if is_stale(day, snapshot, tables)]

    in_flight = periods_in_flight(context.instance)
    ready = [day for day in waiting if day.isoformat() not in in_flight][:_MOST_RUNS_A_TICK]
    later = [day.isoformat() for day in waiting if day not in ready]
    context.update_cursor(json.dumps({"catalog_run": event.run_id, "waiting": later}))
    # No run keys: a key made from content would swallow retries, and a statement restated back.
    yield from (dg.RunRequest(partition_key=day.isoformat()) for day in ready)
    if not ready:
        yield dg.SkipReason("Stale periods are already running." if later else "No period is waiting.")


@dg.sensor(
    job=history_job, minimum_interval_seconds=_TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
)
def history_sensor(context: dg.SensorEvaluationContext, store: Store) -> dg.RunRequest | dg.SkipReason:
    """Folds the history once period runs are over, or an escalation setting has changed."""
    settings = store.settings
    events = context.instance.get_latest_materialization_events(
        [dg.AssetKey(name) for name in ("catalog", "statements", "causes")]
    )
    runs = sorted(event.run_id for event in events.values() if event)
    seen = json.dumps([runs, escalation_settings(settings)])
    if not runs or seen == context.cursor:
        return dg.SkipReason("Nothing has run, and no setting has changed.")
    if periods_in_flight(context.instance):
        return dg.SkipReason("Waiting for runs to finish.")
    context.update_cursor(seen)
    is_wanted = is_history_stale(PeriodTables(settings.store), settings)
    return dg.RunRequest() if is_wanted else dg.SkipReason("The history is up to date.")


def is_by_command(run: dg.DagsterRun | None) -> bool:
    """`fx-pipeline run` goes on to its periods by itself."""
    return run is not None and BY_COMMAND.items() <= run.tags.items()


def periods_in_flight(instance: dg.DagsterInstance) -> set[str | None]:
    recent = dg.RunsFilter(statuses=_UNFINISHED, updated_after=datetime.now(UTC) - _PRESUMED_DEAD_AFTER)
    return {run.tags.get("dagster/partition") for run in instance.get_runs(recent) if not is_by_command(run)}
