"""Packs currencies and days into integers, so that joining lines to terms is one hash look-up."""

from collections.abc import Callable
from datetime import date
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import ABSENT, Column, Ints, day_of, distinct, integers

CURRENCIES = 26**3
_DAYS = 2**17
# A rate date can fall a little before 1970, the first year that inputs may name.
_DAYS_BEFORE_EPOCH = 2**10


def currency_number(code: str) -> int:
    first, second, third = (letter - ord("A") for letter in code.encode())
    return (first * 26 + second) * 26 + third


def currency_code(number: int) -> str:
    return bytes(ord("A") + int(number) // 26**place % 26 for place in (2, 1, 0)).decode()


def currency_numbers(column: Column) -> Ints:
    codes, rows = distinct(column)
    return np.array([currency_number(code) for code in codes.to_pylist()], np.int64)[rows]


def with_currency(owner: Ints, currency: Ints) -> Ints:
    return owner * CURRENCIES + currency


def with_day(owner: Ints, day: Ints) -> Ints:
    return owner * _DAYS + np.clip(day + _DAYS_BEFORE_EPOCH, 0, _DAYS - 1)


def without_day(key: int) -> tuple[int, date]:
    owner, day = divmod(int(key), _DAYS)
    return owner, day_of(day - _DAYS_BEFORE_EPOCH)


def for_each_case(work: Callable[..., Any], *columns: Ints) -> Any:
    """`work(*columns)`, for work done row by row. Where few combinations occur, it sees each one once."""
    if not len(columns[0]):
        return work(*columns)
    lows = [int(column.min()) for column in columns]
    sizes = [int(column.max()) - low + 1 for column, low in zip(columns, lows, strict=True)]
    if prod(sizes) * 2 > len(columns[0]):
        return work(*columns)
    case = np.zeros(len(columns[0]), np.int64)
    for column, low, size in zip(columns, lows, sizes, strict=True):
        case = case * size + (column - low) if size > 1 else case
    occurring = np.flatnonzero(np.bincount(case))
    answers = work(
        *(places + low for places, low in zip(np.unravel_index(occurring, sizes), lows, strict=True))
    )
    table = np.zeros(prod(sizes), answers.dtype)
    table[occurring] = answers
    return table[case]


def find(keys: Ints, among: Ints) -> Ints:
    """Each key's place in `among`; ABSENT when it is not there."""
    return integers(pc.index_in(pa.array(keys, pa.int64()), pa.array(among, pa.int64())), ABSENT)
