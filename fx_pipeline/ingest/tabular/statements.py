"""Gathers the parts of a table into statements."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.batches import Batches, Spool, in_line_order, mapped
from fx_pipeline.domain.columns import (
    ABSENT,
    Column,
    Ints,
    columns_of,
    day_of,
    integers,
    table_of,
    whole,
)
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Parsed, Source
from fx_pipeline.domain.schemas import CORPUS, LINES
from fx_pipeline.ingest.tabular.cells import repeated
from fx_pipeline.ingest.tabular.packing import cells_of
from fx_pipeline.ingest.tabular.part import KEY, ROW_BITS, Part, no_lines
from fx_pipeline.ingest.tabular.skipping import Key, SkippedRows
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.totals import Totals
from fx_pipeline.ingest.tabular.versions import CONTENT, statement_versions

_DATED = re.compile(r"(19|20)[0-9]{2}[-_. ]?(0[1-9]|1[0-2])[-_. ]?(0[1-9]|[12][0-9]|3[01])")
_NEVER = np.iinfo(np.int64).max


class Statements:
    """Keeps a few figures for each statement, and the lines in a spool."""

    def __init__(self, is_large: bool = False) -> None:
        self._numbers: dict[Key, int] = {}
        self._heads: list[dict[str, Any]] = []
        self._earliest, self._latest = np.zeros((0, 2), np.int64), np.zeros((0, 3), np.int64)
        self._counts, self._last_lines = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._is_in_order = True
        self._skipped, self._totals = SkippedRows(), Totals()
        self._lines = Spool(budget_bytes=0 if is_large else _NEVER)

    def add(self, part: Part) -> None:
        """Parts must come in the order of the file."""
        self._format, self._no_lines = part.report.format, no_lines(part.report)
        self._totals.add(part.report)
        numbers = self._numbers_of(part)
        self._earliest[numbers] = np.minimum(self._earliest[numbers], part.earliest)
        self._latest[numbers] = np.maximum(self._latest[numbers], part.latest)
        self._skipped.add(part.report, part.skipped)
        if len(part.owners):
            numbered = {
                "owner": numbers.astype(np.int32)[part.owners],
                "line": self._line_numbers(part, numbers),
            }
            if (np.diff(part.owners) < 0).any():
                numbered["order"] = part.order.astype(np.int32)
            self._lines.append(
                pa.table(columns_of(part.lines) | numbered, metadata=part.lines.schema.metadata)
            )

    def parsed(self, source: Source, stem: str, style: Style) -> Parsed:
        """`stem` names the statements that the table does not name."""
        if not self._heads:
            if self._skipped.has_rows:
                style.needs_whole_table()
            raise self._no_lines
        self._totals.verify(style)
        heads = [self._head(number, stem) for number in range(len(self._heads))]
        skipped, questions = self._skipped.by_statement(self._numbers)
        identities = [[head, len(asked)] for head, asked in zip(heads, questions, strict=True)]
        versions = statement_versions(identities, self._lines if self._is_in_order else self._sorted())

        shared = {"format": self._format, "source_file": source.name, "source_sha256": source.sha256}
        shared_remarks = {"notes": [], "remarks": style.all_remarks()}
        rows = [head | shared | shared_remarks for head in heads]
        for place, row in enumerate(rows):
            row["statement_version"] = versions[place]
            row["line_count"] = self._counts[place]
            row["skipped"] = skipped[place]
            row["questions"] = style.questions + questions[place]
        corpus = pa.Table.from_pylist(rows, CORPUS)
        return Parsed(corpus, _with_statements(self._lines, corpus, source))

    def _numbers_of(self, part: Part) -> Ints:
        keys = zip(*(part.heads[name] for name in KEY), strict=True)
        numbers = np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys], np.int64)
        new = np.flatnonzero(numbers >= len(self._heads)).tolist()
        self._heads += [{name: values[at] for name, values in part.heads.items()} for at in new]
        self._earliest = np.concatenate([self._earliest, part.earliest[new]])
        self._latest = np.concatenate([self._latest, part.latest[new]])
        self._counts = np.append(self._counts, np.zeros(len(new), np.int64))
        self._last_lines = np.append(self._last_lines, np.full(len(new), ABSENT))
        return numbers

    def _line_numbers(self, part: Part, numbers: Ints) -> Ints:
        counts = np.bincount(part.owners, minlength=len(numbers))
        starts = np.cumsum(counts) - counts
        if "line" in part.lines.column_names:
            lines = integers(part.lines["line"])
            ordered, here = lines[part.order], counts > 0
            before = np.roll(ordered, 1)
            before[starts[here]] = self._last_lines[numbers[here]]
            self._is_in_order &= bool((ordered > before).all())
            self._last_lines[numbers[here]] = ordered[(starts + counts - 1)[here]]
        else:
            lines = np.empty(len(part.owners), np.int64)
            lines[part.order] = np.arange(len(lines)) + np.repeat(self._counts[numbers] - starts + 1, counts)
        self._counts[numbers] += counts
        return lines

    def _head(self, number: int, stem: str) -> dict[str, Any]:
        head, (start, first_end) = self._heads[number], self._earliest[number].tolist()
        end = next(day for day in reversed(self._latest[number].tolist()) if day != ABSENT)
        if first_end != _NEVER and first_end >> ROW_BITS != end:
            day, row = divmod(first_end, 2**ROW_BITS)
            cause = f"period_end is {day_of(day)} here and {day_of(end)} elsewhere in its statement"
            raise BadInput(f"{cause}; give each period its own id in a statement column", row)
        # A nightly export keeps its name, and tonight's must not pass for a restatement of last night's.
        name = head["statement"] or (stem if _DATED.search(stem) else f"{stem}@{day_of(start)}")
        return dict(sorted((head | {"statement": name, "period_end": day_of(end)}).items()))

    def _sorted(self) -> Batches:
        wanted = {*CONTENT, "owner", "source_row"}
        alike = mapped(
            lambda batch: batch.select(sorted(wanted.intersection(batch.column_names))), self._lines
        )
        return Spool(map(_without_twins, in_line_order(alike, len(self._heads))))


def _without_twins(batch: pa.Table) -> pa.Table:
    owners, numbers, rows = (integers(batch[name]) for name in ("owner", "line", "source_row"))
    if (is_twin := (np.diff(owners) == 0) & (np.diff(numbers) == 0)).any():
        first = is_twin.argmax()
        cause = f"line {numbers[first]} of this statement is also in row {rows[first]}"
        raise BadInput(cause, int(rows[first + 1]))
    return batch


def _for_lines(labels: Column, owners: Column) -> Column:
    if len(labels.dictionary) == 1:
        return repeated(labels[0].as_py(), len(owners))
    codes = (
        owners
        if len(labels.dictionary) == len(labels)
        else pc.take(labels.indices, owners, boundscheck=False)
    )
    return pa.DictionaryArray.from_arrays(codes, labels.dictionary, safe=False)


def _with_statements(batches: Batches, corpus: pa.Table, source: Source) -> Batches:
    labels = {name: whole(corpus[name]).dictionary_encode() for name in (*KEY, "statement_version")}
    file = {"source_file": source.name, "source_sha256": source.sha256}
    ends = whole(corpus["period_end"])

    def whole_lines(batch: pa.Table) -> pa.Table:
        columns, owners = columns_of(batch), whole(batch["owner"])
        columns |= {name: _for_lines(each, owners) for name, each in labels.items()}
        columns |= {name: repeated(text, len(batch)) for name, text in file.items()}
        columns |= {
            "period_end": pc.take(ends, owners, boundscheck=False),
            "source_text": cells_of(batch),
        }
        return table_of(LINES, columns, len(batch))

    return [whole_lines(batches[0])] if len(batches) == 1 else mapped(whole_lines, batches)
