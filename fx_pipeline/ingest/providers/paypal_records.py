"""The records that frame a PayPal settlement report's transactions: headers, footers and counts."""

import numpy as np
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, flags
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.tabular.cells import matches, relabelled
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.text.values import shown

_FRAMING = {"RH", "FH", "SH", "SF", "SC", "RF", "RC", "FF"}
_ACCOUNT_CELL = 3


def balance_currencies(grid: Grid) -> set[str]:
    """The currencies that the section and report footers sum up."""
    footers = np.flatnonzero(matches(grid.columns[0].references(), "^[SR]F$"))
    return {grid.columns[1].printed(place) for place in footers.tolist()}


def body_of(grid: Grid, style: Style) -> tuple[Grid, Column, dict[str, int]]:
    """The transaction rows, the account of each, and a count of the other rows."""
    types = grid.columns[0]
    is_body = flags(pc.equal(types.references(), "SB"))
    bodies_before = np.cumsum(is_body)
    records = [(0, row, cells) for row, cells in enumerate(grid.above, 1) if cells and cells[0] == "SH"]
    for place in np.flatnonzero(~is_body).tolist():
        if types.printed(place) not in _FRAMING:
            types.refuse(place, "is not a record type of this report, or starts other columns")
        records.append((int(bodies_before[place]), int(grid.rows[place]), grid.cells_at(place)))

    starts, accounts = [0], ["paypal"]
    for before, row, cells in records:
        if cells[0] == "SH" and any(cells[_ACCOUNT_CELL : _ACCOUNT_CELL + 1]):
            starts.append(before)
            accounts.append(cells[_ACCOUNT_CELL])
        elif cells[0] == "SC" and len(starts) > 1 and [str(before - starts[-1])] != list(cells[1:2]):
            counted = shown("".join(cells[1:2]))
            style.questions.append(
                f"Row {row} counts {counted} transactions and its section has {before - starts[-1]}. "
                "Is part of the report missing, or in another file?"
            )
    if is_body[-1:].any():
        raise BadInput("the report ends without its footer rows; was the file cut?", int(grid.rows[-1]))
    body = grid.take(np.flatnonzero(is_body))
    body.refuse_ragged()
    sections = np.searchsorted(starts, np.arange(len(body.rows)), side="right") - 1
    return body, relabelled(sections, accounts), {"header or footer": int((~is_body).sum())}
