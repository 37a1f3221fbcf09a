"""`fx_pipeline.check`, for Python programs."""

import os
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis import history
from fx_pipeline.domain import schemas
from fx_pipeline.domain.columns import BATCH_LINES, concatenated, declared
from fx_pipeline.domain.errors import Refusal, UserError
from fx_pipeline.domain.locations import is_url, located
from fx_pipeline.domain.progress import progress_bar, quietly
from fx_pipeline.domain.settings import Settings, load_settings, refuse_unknown
from fx_pipeline.pipeline.judging import Judged
from fx_pipeline.pipeline.loading import Inputs, load
from fx_pipeline.pipeline.unused_arguments import unused_on, unused_settings
from fx_pipeline.reports.records import statement_records

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Refusal", "Results", "UserError", "check"]


class Frame(Protocol):
    """A pandas or Polars DataFrame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Location = str | os.PathLike[str]
Tables = Location | Frame | Iterable[Location | Frame]

_STORED_ONLY = ("labels", "eval_scores", "versions")
_SCHEMAS = {
    name: schema
    for name, schema in (schemas.TABLES | schemas.WHOLE_TABLES).items()
    if name not in _STORED_ONLY
}
_BY_LINE = ("lines", "findings", "impacts")


def check(
    source: Tables | None = None,
    *,
    contract: Location | Iterable[Location] = (),
    rates: Tables = (),
    calendar: Tables = (),
    progress: bool = False,
    **settings: Any,
) -> "Results":
    """Checks files, inbox folders, a frame of lines or `sql_query`. Nothing is read until a result is used.

    `contract` is files for every merchant, or a folder filed like an inbox's contracts/. Other keywords are
    settings, such as `store` or `rate_tolerance_bps`. A damaged file raises nothing: it is listed in
    `Results.refusals`. An argument that has no effect gives a warning, which `Results.notices` keeps.
    """
    refuse_unknown(settings, ["source", "contract", "rates", "calendar", "progress"])
    chosen = load_settings(**settings)
    given = [name for name, value in settings.items() if value not in (None, {})]
    paths, frames = _split("source", chosen.inbox if source is None and "inbox" in given else source)
    if "inbox" in given and (frames or paths != [chosen.inbox]):
        raise UserError(
            "give an inbox as the source, alone or in a list with the other sources, and not as inbox="
        )
    if source is None and not (paths or chosen.sql_query):
        raise UserError("give files, inbox folders or a frame of lines to check, or set sql_query")
    if len(frames) > 1:
        raise UserError("give the lines as one frame, with a statement column if they are to stay apart")
    contracts, terms_frames = _split("contract", contract)
    if terms_frames:
        raise UserError("give contract as files for every merchant, or as a folder of merchants' contracts")
    inputs = Inputs(
        paths,
        frames[0] if frames else None,
        contracts,
        rates=list(chain(*_split("rates", rates))),
        calendars=list(chain(*_split("calendar", calendar))),
        queries="always" if source is None or {"sql_url", "sql_query"} & {*given} else "with an inbox",
    )
    notices = list(unused_settings(given, chosen))
    if not (paths or frames or (inputs.queries == "always" and chosen.sql_query)):
        notices.append("Nothing was checked: the list of sources is empty.")
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return Results(inputs, chosen, progress, given, notices)


class Results:
    """Iterating gives a dict a statement, in the shape of `check --json`."""

    def __init__(
        self, inputs: Inputs, settings: Settings, progress: bool, given: Collection[str], notices: list[str]
    ) -> None:
        self._inputs, self._settings, self._given, self._notices = inputs, settings, given, notices
        self._progress = progress_bar if progress else quietly

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return statement_records(self._judged)

    @property
    def refusals(self) -> list[Refusal]:
        """The inputs that were not checked, and why."""
        return list(self._judged.loaded.refusals)

    @property
    def notices(self) -> list[str]:
        """What `check` prints beside its results, such as an argument that had no effect."""
        judged = self._judged
        return [*self._notices, *judged.loaded.notices, *judged.notices]

    def batches(self, table: str = "findings") -> Iterator[pa.Table]:
        """Any table, a bounded batch at a time."""
        schema = _schema(table)
        if table == "lines":
            return (declared(lines, schema) for lines in self._judged.loaded.lines)
        if table in _BY_LINE:
            return (declared(findings, schema) for _, findings in self._judged.batches())
        whole = self.to_arrow(table)
        return (whole.slice(start, BATCH_LINES) for start in range(0, len(whole), BATCH_LINES))

    def to_arrow(self, table: str = "findings") -> pa.Table:
        """The table that `run` would store under this name, for all periods together."""
        schema = _schema(table)
        return concatenated(self.batches(table) if table in _BY_LINE else [self._whole(table)], schema)

    def to_pandas(self, table: str = "findings") -> "pd.DataFrame":
        """Integers stay integers beside nulls and decimals stay Decimal, so no amount becomes a float."""
        import pandas as pd

        integers = {pa.type_for_alias(f"int{bits}"): f"Int{bits}" for bits in (8, 16, 32, 64)}
        nullable = {kind: pd.api.types.pandas_dtype(name) for kind, name in integers.items()}
        frame: pd.DataFrame = self.to_arrow(table).to_pandas(
            types_mapper=nullable.get, integer_object_nulls=True
        )
        return frame

    def _whole(self, table: str) -> pa.Table:
        judged = self._judged
        match table:
            case "corpus":
                return judged.loaded.corpus
            case "finding_counts":
                return self._finding_counts
            case "escalations":
                return history.escalations([self._finding_counts], self._settings)
            case "cause_history":
                statements, causes = judged.statements, judged.causes
                days = sorted(set(statements["period_end"].to_pylist()))
                periods = (pc.field("period_end") == day for day in days)
                return history.cause_history((statements.filter(on), causes.filter(on)) for on in periods)
        return getattr(judged, table)

    @cached_property
    def _finding_counts(self) -> pa.Table:
        keys, counts = [*schemas.STATEMENT_COLUMNS, "finding"], Counter[tuple[Any, ...]]()
        for impacts in self.batches("impacts"):
            for row in impacts.group_by(keys).aggregate([([], "count_all")]).to_pylist():
                counts[tuple(row[name] for name in keys)] += row["count_all"]
        rows = [dict(zip(keys, key, strict=True), lines=lines) for key, lines in sorted(counts.items())]
        return pa.Table.from_pylist(rows, schemas.FINDING_COUNTS)

    @cached_property
    def _judged(self) -> Judged:
        loaded = load(self._inputs, self._settings, self._progress)
        for notice in unused_on(loaded, self._inputs, self._given):
            self._notices.append(notice)
            warnings.warn(notice, stacklevel=4)
        return Judged(loaded, self._settings, self._progress)


def _schema(table: str) -> pa.Schema:
    if table not in _SCHEMAS:
        why = f"only `run` makes {table}" if table in _STORED_ONLY else f"no table is called {table!r}"
        raise UserError(f"{why}; ask for one of {', '.join(_SCHEMAS)}")
    return _SCHEMAS[table]


def _split(argument: str, given: Any) -> tuple[list[Path], list[Any]]:
    """The paths, and the frames."""
    is_list = isinstance(given, Iterable) and not (
        _is_path(given) or _is_frame(given) or isinstance(given, Mapping | bytes)
    )
    items = [] if given is None else list(given) if is_list else [given]
    for each in items:
        if not (_is_path(each) or _is_frame(each)):
            raise UserError(f"{argument} takes paths and frames, and was given a {type(each).__name__}")
    return [located(each) for each in items if _is_path(each)], list(filter(_is_frame, items))


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike) or (hasattr(given, "is_dir") and is_url(given))


def _is_frame(given: object) -> bool:
    # Asked of the class, since a lazy frame would work its columns out.
    return hasattr(type(given), "columns") or isinstance(given, pa.RecordBatchReader)
