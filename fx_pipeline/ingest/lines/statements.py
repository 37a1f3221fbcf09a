"""Gathers the parts of a table into statements."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.batches import Batches, mapped
from fx_pipeline.domain.columns import ABSENT, Column, Ints, columns_of, integers, one_label, table_of, whole
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Parsed, Source
from fx_pipeline.domain.schemas import CORPUS, LINES
from fx_pipeline.domain.spill import Spill, sorted_by_line
from fx_pipeline.domain.terms import TRAITS
from fx_pipeline.ingest.layouts.known import Known
from fx_pipeline.ingest.lines.batch import Batch, cells_of
from fx_pipeline.ingest.lines.conventions import Conventions
from fx_pipeline.ingest.lines.part import Part
from fx_pipeline.ingest.lines.skipped import KEY, Key, SkippedRows
from fx_pipeline.ingest.lines.totals import Totals
from fx_pipeline.ingest.lines.versions import CONTENT, statement_versions
from fx_pipeline.ingest.tabular.style import Style

_DATED = re.compile(r"(19|20)[0-9]{2}[-_. ]?(0[1-9]|1[0-2])[-_. ]?(0[1-9]|[12][0-9]|3[01])")
_NO_LIMIT = 2**62


class Statements:
    """Keeps a few figures for each statement, and the lines on disk if they are many."""

    def __init__(self, known: Known, is_large: bool) -> None:
        self._known = known
        self._numbers: dict[Key, int] = {}
        self._heads: dict[bool, pl.DataFrame] = {}
        """Of the parts that have payments, and of those that have none."""
        self._counts, self._last_lines = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._is_in_order = True
        self._skipped, self._totals, self.conventions = SkippedRows(), Totals(), Conventions(known)
        self._fees: list[pl.DataFrame] = []
        self._lines = Spill(budget_bytes=0 if is_large else _NO_LIMIT)

    def add(self, part: Part) -> None:
        """Parts must come in the order of the file."""
        self._header_row, self._names, batch = part.header_row, part.names, part.batch
        self._totals.add(part.stretch, part.has_rows, part.footer_row)
        self._skipped.add(part.skipped)
        self.conventions.add(part.measured, part.if_unsigned)
        self._fees += [] if part.fees is None else [part.fees]
        earlier = self._heads.get(batch.is_founded)
        self._heads[batch.is_founded] = batch.heads if earlier is None else _merged(earlier, batch)
        numbers = self._numbers_of(batch.heads) if batch.is_founded else np.zeros(0, np.int64)
        if len(batch.owners):
            numbered = {
                "owner": numbers.astype(np.int32)[batch.owners],
                "line": self._line_numbers(batch, numbers),
            }
            self._lines.append(
                pa.table(columns_of(batch.lines) | numbered, metadata=batch.lines.schema.metadata)
            )

    def parsed(self, source: Source, stem: str, style: Style) -> Parsed:
        """`stem` names the statements that the table does not name."""
        found = self._heads[True in self._heads]
        if not len(found) and self._known.is_providers:
            return Parsed(CORPUS.empty_table(), [])
        if not len(found):
            raise BadInput("the table has no settlement lines", self._header_row)
        self._numbers_of(found)
        self._totals.verify(style)
        self.conventions.refuse_unsettled(self._names)
        heads = [_head(each, stem) for each in found.iter_rows(named=True)]
        skipped, questions = self._skipped.by_statement(self._numbers)
        identities = [[head, len(asked)] for head, asked in zip(heads, questions, strict=True)]
        fees = self._fees_by_statement()
        for place, own in fees.items():
            identities[place].append(own)
        versions = statement_versions(identities, self._lines if self._is_in_order else self._sorted())

        layout, unsure = self._known.layout, defaultdict(list)
        for currency, settlement in sorted(self.conventions.unsure_units()):
            unsure[settlement].append(currency)
        shared: dict[str, Any] = {
            "format": layout.provider or self._known.name,
            "fee_report": layout.fee_report,
            "rule_columns": [role for role in ("original_transaction", *TRAITS) if role in self._names]
            or None,
            "notes": [],
            "remarks": style.all_remarks(),
            "source_file": source.name,
            "source_sha256": source.sha256,
        }
        shared["has_printed_id"] = not found["statement"].has_nulls()
        rows: list[dict[str, Any]] = [head | shared for head in heads]
        for place, row in enumerate(rows):
            row["statement_version"] = versions[place]
            row["line_count"] = self._counts[place]
            row["skipped"] = skipped[place]
            row["questions"] = style.questions + questions[place]
            row["unsure_units"] = unsure.get(row["settlement_currency"])
            row["conversion_fees"] = fees.get(place)
        corpus = pa.Table.from_pylist(rows, CORPUS)
        return Parsed(corpus, _with_statements(self._lines, corpus, source))

    def _numbers_of(self, heads: pl.DataFrame) -> Ints:
        numbers = [self._numbers.setdefault(key, len(self._numbers)) for key in heads.select(KEY).iter_rows()]
        new = len(self._numbers) - len(self._counts)
        self._counts = np.append(self._counts, np.zeros(new, np.int64))
        self._last_lines = np.append(self._last_lines, np.full(new, ABSENT))
        return np.array(numbers, np.int64)

    def _line_numbers(self, batch: Batch, numbers: Ints) -> Ints:
        counts = np.bincount(batch.owners, minlength=len(numbers))
        starts = np.cumsum(counts) - counts
        if "line" in batch.lines.column_names:
            lines = integers(batch.lines["line"])
            ordered, here = lines[batch.order], counts > 0
            before = np.roll(ordered, 1)
            before[starts[here]] = self._last_lines[numbers[here]]
            self._is_in_order &= bool((ordered > before).all())
            self._last_lines[numbers[here]] = ordered[(starts + counts - 1)[here]]
        else:
            lines = np.empty(len(batch.owners), np.int64)
            lines[batch.order] = np.arange(len(lines)) + np.repeat(self._counts[numbers] - starts + 1, counts)
        self._counts[numbers] += counts
        return lines

    def _fees_by_statement(self) -> dict[int, list[dict[str, Any]]]:
        fees = defaultdict(list)
        for each in (each for part in self._fees for each in part.iter_rows(named=True)):
            number = self._numbers.get(tuple(each.pop(name, None) for name in KEY))
            if number is None or None in (each["day"], each["fee"]):
                raise BadInput("a conversion fee has no date, no currency or no amount")
            fees[number].append(each)
        return fees

    def _sorted(self) -> Batches:
        wanted = {*CONTENT, "owner", "source_row"}
        alike = mapped(
            lambda batch: batch.select(sorted(wanted.intersection(batch.column_names))), self._lines
        )
        return Spill(map(_without_twins, sorted_by_line(alike)))


def _merged(earlier: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    keys = KEY if batch.is_founded else KEY[:1]
    figures = [
        pl.col("first_day", "first_end").min(),
        pl.col("last_day", "settles", "period_end").max(),
        pl.col("first_end_row").get(pl.col("first_end").arg_min()),
    ]
    firsts = pl.col(
        *(name for name in (*KEY, "merchant_name", "minor_units", "row") if name not in keys)
    ).first()
    return (
        pl.concat([earlier, batch.heads], how="diagonal")
        .group_by(keys, maintain_order=True)
        .agg(firsts, *figures)
    )


def _head(found: Mapping[str, Any], stem: str) -> dict[str, Any]:
    end = found["period_end"] or found["settles"] or found["last_day"]
    if found["first_end"] not in (None, end):
        cause = f"period_end is {found['first_end']} here and {end} elsewhere in its statement"
        raise BadInput(f"{cause}; give each period its own id in a statement column", found["first_end_row"])
    # A nightly export keeps its name, and each night's statement should have its own.
    name = found["statement"] or (stem if _DATED.search(stem) else f"{stem}@{found['first_day']}")
    head = {name: found[name] for name in (*KEY, "merchant_name", "minor_units")}
    return dict(sorted((head | {"statement": name, "period_end": end}).items()))


def _without_twins(batch: pa.Table) -> pa.Table:
    owners, numbers, rows = (integers(batch[name]) for name in ("owner", "line", "source_row"))
    if (is_twin := (np.diff(owners) == 0) & (np.diff(numbers) == 0)).any():
        first = is_twin.argmax()
        cause = f"line {numbers[first]} of this statement is also in row {rows[first]}"
        raise BadInput(cause, int(rows[first + 1]))
    return batch


def _for_lines(labels: Column, owners: Column) -> Column:
    if len(labels.dictionary) == 1:
        return one_label(labels[0].as_py(), len(owners))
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
        columns |= {name: one_label(text, len(batch)) for name, text in file.items()}
        columns |= {
            "period_end": pc.take(ends, owners, boundscheck=False),
            "source_text": cells_of(batch),
        }
        return table_of(LINES, columns, len(batch))

    return [whole_lines(batches[0])] if len(batches) == 1 else mapped(whole_lines, batches)
