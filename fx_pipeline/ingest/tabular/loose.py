"""Columns whose cells each have a type of their own, as in spreadsheets and pandas object columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Ints
from fx_pipeline.ingest.tabular.cells import FLOAT, TEXT, Cells, trimmed

Cell = tuple[str, int]
"""A value as text, and its origin."""


def cell_of(value: object) -> Cell:
    """Numbers take their shortest decimal form, and dates that of ISO 8601."""
    if value is None:
        return "", TEXT
    if isinstance(value, float | int) and not isinstance(value, bool):
        return str(value).removesuffix(".0"), FLOAT
    return str(value), TEXT


def cells_of(name: str, cells: Sequence[Cell], rows: Ints) -> Cells:
    text = pa.array([text for text, _ in cells], pa.string())
    return Cells(name, trimmed(text), rows, np.array([origin for _, origin in cells], np.int8))
