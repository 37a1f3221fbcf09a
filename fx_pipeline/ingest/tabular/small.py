"""Small tables of text and dates, such as a list of merchants."""

from collections.abc import Sequence
from datetime import date

from fx_pipeline.domain.inputs import Source
from fx_pipeline.domain.settings import Settings
from fx_pipeline.ingest.tabular.files import open_dated_tables, reading
from fx_pipeline.ingest.tabular.layout import Layout
from fx_pipeline.ingest.tabular.moments import read_moments
from fx_pipeline.ingest.tabular.style import Style

Record = dict[str, str | date | None]


def read_records(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str],
    date_columns: Sequence[str],
    settings: Settings,
) -> list[tuple[int, Record]]:
    """Each row's number and values. A required value is never None; an optional one that is absent is."""
    layout = Layout("this table", required, optional, dict(settings.columns.items()))
    records: list[tuple[int, Record]] = []
    for grid in open_dated_tables(source, layout.fit):
        with reading(grid):
            found = layout.find(grid)
            grid.refuse_ragged(may_lack=set(grid.names) - {found[name].name for name in required})
            dated = {name: cells for name, cells in found.items() if name in date_columns}
            moments = read_moments(dated, Style(settings, may_span_years=True), open_ended=optional)
            values = {
                name: moments[name].days() if name in dated else cells.stated().labels()
                for name, cells in found.items()
            }
            for name in required:
                found[name].require(values[name])
        columns = {name: column.to_pylist() for name, column in values.items()}
        for place, row in enumerate(grid.rows.tolist()):
            records.append(
                (row, dict.fromkeys(optional) | {name: each[place] for name, each in columns.items()})
            )
    return records
