"""A part's lines in as few bytes as hold them, since a large table waits in a temporary file."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from fx_pipeline.domain.columns import Column, row_cells, whole

_CELLS = b"cells"
_NARROW_DECIMALS = {9: pa.decimal32, 18: pa.decimal64}


def packed(typed: Mapping[str, Column], cells: Sequence[Column]) -> pa.Table:
    """The typed columns, and the cells that they were read from. A column that is both is kept once."""
    columns, names = {name: _narrow(column) for name, column in typed.items()}, []
    for place, own in enumerate(cells):
        names.append(next((name for name, each in typed.items() if _spell_alike(own, each)), str(place)))
        if names[-1] not in typed:
            columns[names[-1]] = own
    return pa.table(columns, metadata={_CELLS: " ".join(names)})


def cells_of(lines: pa.Table) -> Column:
    return row_cells([whole(lines[name]) for name in lines.schema.metadata[_CELLS].decode().split()])


def _spell_alike(cells: Column, typed: Column) -> bool:
    if all(pa.types.is_decimal128(each.type) for each in (cells, typed)):
        return bool(cells.type.scale == typed.type.scale and cells.equals(typed.view(cells.type)))
    return bool(cells.equals(typed))


def _narrow(column: Column) -> Column:
    for digits, kind in _NARROW_DECIMALS.items() if pa.types.is_decimal128(column.type) else ():
        if column.type.precision <= digits:
            # Readers measure the precision from the values, so none needs checking again.
            return column.cast(kind(digits, column.type.scale), safe=False)
    return column
