"""What the reader of each layout makes of a table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fx_pipeline.domain.columns import Column, Mask, present
from fx_pipeline.ingest.tabular.cells import Cells
from fx_pipeline.ingest.tabular.grid import Grid


@dataclass(frozen=True)
class Report:
    """`values` holds typed columns under their names in the lines table, with a row for each of `grid`."""

    format: str
    grid: Grid
    values: Mapping[str, Column]
    kinds: Column | None = None
    """What each row is when it is not a payment. Null on payments, converted or not."""
    known_kinds: Collection[str] = ()
    """The kinds that are known to be no conversion. Any other raises a question."""
    set_aside: Mapping[str, int] = field(default_factory=dict)
    """Rows that are no longer in `grid`, by kind."""
    minor_units: Mapping[str, int] = field(default_factory=dict)
    """Where the provider departs from ISO 4217."""
    totals: Mapping[str, Cells] | None = None
    """The totals rows of this part, still to be verified. None when the whole table has none."""
    footer_row: int | None = None

    @cached_property
    def is_payment(self) -> Mask:
        return np.ones(len(self.grid.rows), bool) if self.kinds is None else ~present(self.kinds)
