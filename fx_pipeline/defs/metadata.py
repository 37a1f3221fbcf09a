"""What the UI shows beside a table."""

from collections.abc import Sequence
from typing import Any

import dagster as dg
import pyarrow as pa

from fx_pipeline.domain.schemas import TABLES, WHOLE_TABLES, description
from fx_pipeline.pipeline.periods import Period

_MOST_ROWS = 50


def column_schema(name: str) -> dict[str, dg.TableSchema]:
    columns = [
        dg.TableColumn(each.name, str(each.type), description(each)) for each in (TABLES | WHOLE_TABLES)[name]
    ]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def written(period: Period, name: str, rows: int, **more: Any) -> dg.MaterializeResult[None]:
    fingerprint = period.snapshot.fingerprint(period.day)
    path = dg.MetadataValue.path(str(period.tables.path(name, period.day)))
    return dg.MaterializeResult(
        metadata={"dagster/partition_row_count": rows, "path": path, "fingerprint": fingerprint, **more}
    )


def preview(table: pa.Table) -> dg.TableMetadataValue:
    """A table value and not Markdown, so that text from inputs stays text."""
    rows = table.slice(0, _MOST_ROWS).to_pylist()
    return dg.MetadataValue.table(
        [dg.TableRecord({name: str(value) for name, value in row.items()}) for row in rows],
        dg.TableSchema([dg.TableColumn(name) for name in table.column_names]),
    )


def texts(values: Sequence[object]) -> dg.JsonMetadataValue:
    return dg.MetadataValue.json([str(value) for value in values[: _MOST_ROWS * 10]])
