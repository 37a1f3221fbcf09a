"""Packs currencies and days into integers, so that joining lines to terms is one hash look-up."""

from datetime import date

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


def find(keys: Ints, among: Ints) -> Ints:
    """Each key's place in `among`; ABSENT when it is not there."""
    return integers(pc.index_in(pa.array(keys, pa.int64()), pa.array(among, pa.int64())), ABSENT)
