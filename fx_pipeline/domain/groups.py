"""Groups rows by the values of some columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import ABSENT, Column, Ints, distinct


def group_codes(columns: Sequence[Column]) -> tuple[Ints, int]:
    """A code for each row, alike where all its values are, and a count that every code is below."""
    groups, count = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        values, codes = distinct(column)
        groups, count = groups * (len(values) + 1) + codes - ABSENT, count * (len(values) + 1)
        if count > len(groups):
            values, groups = distinct(pa.array(groups))
            count = len(values)
    return groups, count


def least(values: Ints, groups: Ints, count: int) -> Ints:
    """Each group's least value; the largest integer for a group with no rows."""
    found = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(found, groups, values)
    return found


def most(values: Ints, groups: Ints, count: int) -> Ints:
    return -least(-values, groups, count)
