"""A table as any file format gives it: named columns, before any value is read."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from fx_pipeline.domain.columns import Ints, Mask, as_text, is_among, present
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.tabular.cells import Cells, is_text, matches

HEADER_ROWS = 100
MAX_COLUMNS = 1024
MAX_ROWS = 100_000_000
_LONGEST_NAME = 200
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}")
_RULE = re.compile("[-+=]{3,}")
_CUT, _SPLIT = "was the file cut?", "is a separator in a value unquoted?"

Fit = Callable[[Sequence[str]], float]
"""The share, from 0 to 1, of the wanted column names that a row holds."""


@dataclass(frozen=True)
class Grid:
    columns: list[Cells]
    rows: Ints
    header_row: int | None = None
    above: Sequence[Sequence[str]] = ()
    """The rows before the header."""
    ragged: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """By row, the cells of rows with more or fewer than the header. `columns` has them cut or padded."""
    repeated_headers: int = 0
    worksheet: str | None = None
    is_later_part: bool = False
    favours_point: bool = False
    """Writers of decimal commas do not use this format, so 18.600 needs no other evidence."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def take(self, places: Ints) -> "Grid":
        return replace(self, columns=[column.take(places) for column in self.columns], rows=self.rows[places])

    def without(self, places: Ints) -> "Grid":
        return self.take(np.delete(np.arange(len(self.rows)), places)) if len(places) else self

    def cells_at(self, place: int) -> Sequence[str]:
        return self.ragged.get(int(self.rows[place])) or [column.printed(place) for column in self.columns]

    def lists_dates(self) -> bool:
        for column in self.columns:
            count = matches(as_text(column.values), f"^{_DATE.pattern}").sum() + bool(
                _DATE.match(column.name)
            )
            if count >= max(len(self.rows), 1):
                return True
        return False

    def refuse_ragged(self, may_lack: Collection[str] = (), anywhere: Callable[[bool], bool] = bool) -> None:
        """A cell too many or too few shifts the rest, unless it is only a last, harmless one.

        Told whether this part has a row as wide as the header, `anywhere` says whether the table has.
        """
        names, harmless = self.names, {"", *may_lack}
        ragged = {row: self.ragged[row] for row in self.rows[np.isin(self.rows, list(self.ragged))].tolist()}
        # Some writers end every line but the header with a separator.
        is_habit = names[-1] not in harmless and not anywhere(len(ragged) < len(self.rows))
        for row, cells in ragged.items():
            if len(cells) < len(names) and not harmless.issuperset(names[len(cells) :]):
                raise BadInput(f"the row has {len(cells)} cells and the header has {len(names)}; {_CUT}", row)
            if len(cells) > len(names) and not (is_habit and list(cells[len(names) :]) == [""]):
                raise BadInput(
                    f"the row has {len(cells)} cells and the header has {len(names)}; {_SPLIT}", row
                )
        if not names[-1] and not self.worksheet:
            last = self.columns[-1]
            last.refuse_any(present(last.values), f"lies beyond the last named column; {_SPLIT}")


Opener = Callable[[], Grid]
"""Parses one part of a table, on any thread."""


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A column name without its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name[:_LONGEST_NAME]).casefold()))


def header_place(rows: Sequence[Sequence[str]], fit: Fit) -> int:
    """The first row that fits best; failing that, the fullest."""
    fits = []
    for place, row in enumerate(rows):
        fits.append(fit(row))
        if fits[-1] == 1:
            return place
    if any(fits):
        return fits.index(max(fits))
    return max(range(len(rows)), key=lambda place: sum(map(bool, rows[place])))


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise BadInput(f"the table is past the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns")


def tidied(grid: Grid) -> Grid:
    """Without empty rows, and without the header where pasted exports repeat it."""
    named = [column for column in grid.columns if column.name]
    dated = _date_places(grid.cells_at(0)) if len(grid.rows) and grid.above else []
    for row, cells in enumerate(grid.above, 1):
        if dated and _date_places(cells) == dated and sum(map(bool, cells)) > len(named) / 2:
            raise BadInput(f"a row of data stands above the header in row {grid.header_row}", row)
    empty = _rows_where(grid.columns, lambda column: ~present(column.values))
    # Database clients draw a rule under the header.
    if len(grid.rows) and not grid.is_later_part and _RULE.fullmatch("".join(grid.cells_at(0))):
        empty = np.append(empty, 0)
    headers = _rows_where(named, _repeats_name)
    return replace(grid.without(np.append(empty, headers)), repeated_headers=len(headers))


def _date_places(cells: Sequence[str]) -> list[int]:
    return [place for place, cell in enumerate(cells) if _DATE.match(cell)]


def _repeats_name(column: Cells) -> Mask:
    if not is_text(column.values):
        return np.zeros(len(column.rows), bool)
    return is_among(column.values, [column.name, column.name.upper(), column.name.lower()])


def _rows_where(columns: Sequence[Cells], holds: Callable[[Cells], Mask]) -> Ints:
    """The places at which something holds in every column. Only the first is searched whole."""
    if not columns:
        return np.zeros(0, np.int64)
    places = np.flatnonzero(holds(columns[0]))
    for column in columns[1:] if places.size else ():
        places = places[holds(column.take(places))]
    return places
