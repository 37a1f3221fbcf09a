"""Packs currencies and days into integers, so that joining lines to terms is one hash look-up."""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from math import prod
from operator import mul
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import ABSENT, Column, Ints, Mask, day_of, distinct, integers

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
    return np.array([currency_number(code) for code in codes.to_pylist()], np.int64).take(rows)


class CurrencyLists:
    """Numbered lists of currencies. None lists them all, as does the one that ABSENT picks."""

    def __init__(self, lists: Sequence[Collection[str] | None]) -> None:
        named = {code for each in lists for code in each or ()}
        columns = {code: column for column, code in enumerate(named, 1)}
        self._column = np.zeros(CURRENCIES, np.int16)
        self._column[list(map(currency_number, columns))] = list(columns.values())
        self._has = np.repeat([[each is None] for each in [*lists, None]], len(columns) + 1, axis=1)
        rows = [row for row, each in enumerate(lists) for _ in each or ()]
        self._has[rows, [columns[code] for each in lists for code in each or ()]] = True

    def have(self, number: Ints, currency: Ints) -> Mask:
        return self._has.take(number * self._has.shape[1] + self._column.take(currency))  # type: ignore[no-any-return]


def with_currency(owner: Ints, currency: Ints) -> Ints:
    return owner * CURRENCIES + currency


def with_day(owner: Ints, day: Ints) -> Ints:
    return owner * _DAYS + np.clip(day + _DAYS_BEFORE_EPOCH, 0, _DAYS - 1)


def without_day(key: int) -> tuple[int, date]:
    owner, day = divmod(int(key), _DAYS)
    return owner, day_of(day - _DAYS_BEFORE_EPOCH)


def for_each_case(work: Callable[..., Any], *columns: Ints | Mask) -> Any:
    """`work(*columns)`, for work done row by row. Where few combinations occur, it sees each one once."""
    if not len(columns[0]):
        return work(*columns)
    lows = [int(column.min()) for column in columns]
    sizes = [int(column.max()) - low + 1 for column, low in zip(columns, lows, strict=True)]
    if prod(sizes) * 2 > len(columns[0]):
        return work(*columns)
    steps = [prod(sizes[at + 1 :]) * (size > 1) for at, size in enumerate(sizes)]
    case = np.full(len(columns[0]), -sum(map(mul, lows, steps)))
    for column, step in zip(columns, steps, strict=True):
        if step:
            case += column * step
    occurring = np.flatnonzero(np.bincount(case))
    answers = work(
        *(places + low for places, low in zip(np.unravel_index(occurring, sizes), lows, strict=True))
    )
    table = np.zeros(prod(sizes), answers.dtype)
    table[occurring] = answers
    return table.take(case)


def find(keys: Ints, among: Ints) -> Ints:
    """Each key's place in `among`; ABSENT when it is not there."""
    return integers(pc.index_in(pa.array(keys, pa.int64()), pa.array(among, pa.int64())), ABSENT)
