"""Which reading of a clause reaches each line."""

from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Ints, Mask, day_number, day_of, flags, integers, places, whole
from fx_pipeline.domain.terms import OPTIONAL, TERMS_OF, Clause, Terms
from fx_pipeline.rulebook.cases import Coded

_ALWAYS = day_number(date.min)
_SILENT = '{"stated": false}'


class Readings:
    """One clause's readings. Those of a statement cover all capture dates without overlap."""

    def __init__(self, clause: Clause, readings: pa.Table, corpus: pa.Table) -> None:
        rows = np.flatnonzero(flags(pc.equal(readings["clause"], clause)))
        owner = places(readings["statement_version"], corpus["statement_version"])[rows]
        start = integers(readings["effective_from"], _ALWAYS)[rows]
        # A statement that lacks an optional term gets a row that is never cited.
        lacking = np.setdiff1d(np.arange(len(corpus) * (clause in OPTIONAL)), owner)
        rows, owner = np.append(rows, np.zeros_like(lacking)), np.append(owner, lacking)
        start = np.append(start, np.full_like(lacking, _ALWAYS))
        order = np.lexsort((start, owner))
        self._readings, self._rows, self._start, owner = readings, rows[order], start[order], owner[order]
        is_lacking = order >= len(order) - len(lacking)
        texts = Coded.of(readings["terms"].take(self._rows[~is_lacking]))
        texts = (
            Coded.same(_SILENT, len(order)).placed(np.flatnonzero(~is_lacking), texts)
            if lacking.size
            else texts
        )
        parsed = np.fromiter((_parsed(clause, each) for each in texts.values), object)
        self.terms: Coded[Any] = Coded(parsed, texts.codes)
        """By statement, the oldest first."""
        self._first = np.searchsorted(owner, np.arange(len(corpus) + 1))
        self._is_amended = np.append(owner[1:] == owner[:-1], False)
        self._next_start = np.append(self._start[1:], 0)

    def versions(self, statement: int) -> list[tuple[date, Any]]:
        """The terms that were read for a statement, each with its first day, the oldest first."""
        own = range(self._first[statement], self._first[statement + 1])
        dated = ((day_of(self._start[row]), self.terms.values[self.terms.codes[row]]) for row in own)
        return [(start, terms) for start, terms in dated if terms]

    def wording(self, statement: int) -> str:
        """Of the latest version."""
        return " ".join(self._readings["sentences"][self._rows[self._first[statement + 1] - 1]].as_py() or ())

    def ever(self, test: Callable[[Any], object]) -> Mask:
        """By statement, whether any of its versions passes."""
        passed = np.append(0, np.cumsum(self.terms.where(test)))
        return np.asarray(passed[self._first[1:]] > passed[self._first[:-1]])

    def terms_on(self, statement: Ints, day: Ints) -> Coded[Any]:
        if len(self.terms.values) == 1:
            return self.terms[statement]
        return self.terms[self.in_force(statement, day)]

    def in_force(self, statement: Ints, day: Ints) -> Ints:
        """Each line's row of `terms`: its statement's last to begin on or before its day."""
        row = self._first.take(statement)
        while (
            self._is_amended.any()
            and (is_past := self._is_amended[row] & (self._next_start[row] <= day)).any()
        ):
            row += is_past
        return row

    def citations(self, statement: Ints, day: Ints, place: Ints | int = 0) -> Column:
        listed = whole(self._readings["citations"])
        return listed.values.take(integers(listed.offsets)[self._rows[self.in_force(statement, day)]] + place)


@lru_cache(maxsize=4096)
def _parsed(clause: Clause, text: str | None) -> Terms | None:
    return None if text is None else TERMS_OF[clause].model_validate_json(text)
