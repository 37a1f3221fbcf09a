"""The readings table, arranged so that each line finds its terms by array look-ups."""

from collections.abc import Callable
from datetime import date
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from fx_pipeline.domain.columns import Column, Ints, day_number, distinct, integers, places, whole
from fx_pipeline.domain.terms import Clause
from fx_pipeline.rulebook.keys import with_day

T = TypeVar("T", bound=BaseModel)


class TermBook(Generic[T]):
    """One clause's readings. Those of a statement cover all capture dates without overlap."""

    def __init__(self, clause: Clause, model: type[T], readings: pa.Table, corpus: pa.Table) -> None:
        rows = readings.filter(pc.equal(readings["clause"], clause))
        statement = places(rows["statement_version"], corpus["statement_version"])
        starts = with_day(statement, integers(rows["effective_from"], day_number(date.min)))
        order = np.argsort(starts)
        rows, self._starts = rows.take(order), starts[order]
        self._has_one_each = len(rows) == len(corpus)

        texts, self.term_of_reading = distinct(rows["terms"])
        self.terms = [model.model_validate_json(text) for text in texts.to_pylist()]
        self._citations = whole(rows["citations"])

    def reading_for(self, statement: Ints, captured_day: Ints) -> Ints:
        if self._has_one_each:
            return statement
        return np.searchsorted(self._starts, with_day(statement, captured_day), side="right") - 1

    def each(self, value: Callable[[T], int], unread: int = 0) -> Ints:
        """A value for each term, then one for an unread term, which the index ABSENT picks."""
        return np.array([*map(value, self.terms), unread], np.int64)

    def citations(self, reading: Ints, position: Ints | int = 0) -> Column:
        return self._citations.values.take(integers(self._citations.offsets)[reading] + position)
