"""The assets that span all periods."""

from collections.abc import Callable, Iterable

import dagster as dg
import pyarrow.compute as pc

from fx_pipeline.analysis.escalation import Rule
from fx_pipeline.defs.automation import is_by_command
from fx_pipeline.defs.metadata import column_schema, preview, texts
from fx_pipeline.defs.names import Names
from fx_pipeline.defs.resources import plain_failures, settings_of
from fx_pipeline.domain.wording import counted
from fx_pipeline.pipeline.catalog.refresh import Catalog
from fx_pipeline.pipeline.history import write_cause_history, write_escalations, write_markups
from fx_pipeline.store.tables import PeriodTables

Dependency = dg.AssetKey | dg.AssetDep | dg.AssetSpec | dg.AssetsDefinition | str | list[str]
Result = dg.MaterializeResult[None]


def catalog_asset(names: Names, deps: Iterable[Dependency]) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key("catalog"), deps=deps, kinds={"python"}, required_resource_keys={names.of("store")}
    )
    def catalog(context: dg.AssetExecutionContext) -> Result:
        """Copies each new or changed inbox file into the store, parses it once, and notes its periods."""
        # A new file is no reason to ask the database, and `run` has just asked it.
        is_for_files = context.run.tags.get("dagster/sensor_name") == names.of("inbox_sensor")
        with plain_failures():
            snapshot = Catalog(settings_of(context, names)).refresh(
                runs_queries=not (is_for_files or is_by_command(context.run))
            )
        # `run` prints them itself.
        if snapshot.refusals and not is_by_command(context.run):
            count = counted(len(snapshot.refusals), "refused file")
            context.log.warning(f"Results leave out {count}, such as {snapshot.refusals[0]}")
        return dg.MaterializeResult(
            metadata={
                "files": snapshot.index["file_count"],
                "statements": snapshot.index["statement_count"],
                "periods": len(snapshot.periods),
                "refused_files": len(snapshot.refusals),
                "refusals": texts(snapshot.refusals),
            }
        )

    return catalog


def history_assets(names: Names) -> list[dg.AssetsDefinition]:
    def asset(name: str, *deps: str) -> Callable[[Callable[..., Result]], dg.AssetsDefinition]:
        return dg.asset(
            key=names.key(name),
            deps=[names.key(each) for each in deps],
            kinds={"parquet"},
            metadata=column_schema(name),
            required_resource_keys={names.of("store")},
        )

    @asset("escalations", "statements", "causes")
    def escalations(context: dg.AssetExecutionContext) -> Result:
        """Each merchant's share of exceptions over time, as read and as the escalation rules report it."""
        settings = settings_of(context, names)
        table = write_escalations(PeriodTables(settings.store), settings)
        ruled = table.filter(pc.field("rule") != Rule.NONE.value).sort_by([("period_end", "descending")])
        shown = preview(ruled.select(["merchant", "period", "reading", "reported", "rule", "top_driver"]))
        return dg.MaterializeResult(metadata={"dagster/row_count": len(table), "escalated": shown})

    @asset("cause_history", "statements", "causes")
    def cause_history(context: dg.AssetExecutionContext) -> Result:
        """When each cause began, when it was last seen, and which merchants share it."""
        settings = settings_of(context, names)
        table = write_cause_history(PeriodTables(settings.store), settings)
        shown = preview(table.select(["title", "merchant", "first_period", "last_period", "merchant_count"]))
        return dg.MaterializeResult(metadata={"dagster/row_count": len(table), "causes": shown})

    @asset("markups", "statements")
    def markups(context: dg.AssetExecutionContext) -> Result:
        """The markup that each merchant's lines applied, and its drifts. It marks their statements."""
        settings = settings_of(context, names)
        table, changes = write_markups(PeriodTables(settings.store), settings)
        shown = preview(
            table.filter(table["is_drift"]).select(["merchant", "settlement_currency", "sentence"])
        )
        return dg.MaterializeResult(
            metadata={"dagster/row_count": len(table), "drifts": shown, "changes": texts(changes)}
        )

    return [escalations, cause_history, markups]
