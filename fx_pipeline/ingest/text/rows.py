"""Reads the rows of a section, so that every complaint names its row."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.text.sections import Row
from fx_pipeline.ingest.text.values import shown

T = TypeVar("T")


def each_row(rows: Iterable[Row], read: Callable[[Row], T]) -> list[T]:
    """Reads rows, putting the row's number on any complaint."""
    values = []
    for row in rows:
        try:
            values.append(read(row))
        except ValueError as error:
            raise BadInput(str(error), row.number) from None
    return values


def fitting(pattern: re.Pattern[str], text: str, expected: str) -> re.Match[str]:
    if match := pattern.fullmatch(text):
        return match
    raise ValueError(f"{shown(text)} is not {expected}")
