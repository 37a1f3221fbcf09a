"""Gathers what the product read and found for chosen statements, from memory or from the store."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.checks.answers import LINE_FIELDS, Answer, Case, Row, product_answer
from fx_pipeline.checks.labels import gradable
from fx_pipeline.domain.columns import declared, lines_of
from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.schemas import FINDINGS, LINES

MOST_LINES_WHOLE = 10_000
"""Of a longer statement, only the lines that are labelled or do not conform become Python objects."""

_GRADED = pa.schema(map(FINDINGS.field, ("statement_version", "line", *LINE_FIELDS)))


@dataclass(frozen=True)
class Checked:
    """One statement's rows of each table. `text` is None for a line table or a provider's report."""

    header: Row
    text: str | None
    readings: list[Row]
    numbers: list[int]
    lines: list[Row]
    answer: Answer
    sheet_rows: list[str]

    @property
    def is_whole(self) -> bool:
        return len(self.lines) == len(self.numbers)

    def case(self, raw_label: Row) -> Case:
        """Raises BadInput when the label is malformed, or does not fit the statement."""
        transactions = {line["line"]: line["transaction"] for line in self.lines}
        label = gradable(raw_label, dict.fromkeys(self.numbers, "") | transactions)
        passages = [
            *(line["source_text"] for line in self.lines),
            *(text for each in self.readings for text in (*each["sentences"], *(each["citations"] or ()))),
            *self.sheet_rows,
        ]
        source = self.text or "\n".join(filter(None, passages))
        return Case(label=label, lines=self.numbers, source=source, is_text=self.text is not None)


def gathered(
    corpus: pa.Table,
    labelled_lines: Collection[int],
    readings: pa.Table,
    batches: Iterable[tuple[pa.Table, pa.Table]],
    statements: Callable[[], pa.Table],
    rates: pa.Table,
    text_of: Callable[[Row], str],
) -> dict[str, Checked]:
    """By version, for each statement of `corpus`. The other tables may hold more statements than it."""
    if not len(corpus):
        return {}
    own = partial(lines_of, corpus["statement_version"])
    rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
    numbers: dict[str, list[int]] = defaultdict(list)
    short = corpus.filter(pc.field("line_count") <= MOST_LINES_WHOLE)["statement_version"]
    is_needed = pc.field("statement_version").isin(pa.array(short.to_pylist(), pa.string()))
    is_needed |= pc.field("line").isin(pa.array(labelled_lines, pa.int64()))

    def keep(name: str, table: pa.Table) -> None:
        for row in table.to_pylist():
            rows[name, row["statement_version"]].append(row)

    for all_lines, all_findings in batches:
        found = declared(own(all_findings), _GRADED)
        keep("lines", declared(own(all_lines), LINES).filter(is_needed))
        keep("findings", found.filter(is_needed | (pc.field("finding") != Finding.CONFORMS.value)))
        for group in found.group_by("statement_version").aggregate([("line", "list")]).to_pylist():
            numbers[group["statement_version"]] += group["line_list"]
    keep("readings", own(readings))
    keep("statements", own(statements()))

    def checked(header: Row) -> Checked:
        version = header["statement_version"]
        lines, findings = (
            sorted(rows[name, version], key=lambda row: row["line"]) for name in ("lines", "findings")
        )
        text = text_of(header) if header["format"] == "text" else None
        days = pa.array({row["contract_rate_date"] for row in findings} - {None}, pa.date32())
        used = [] if text else rates.filter(pc.is_in(rates["date"], days))["source_text"].to_pylist()
        answer = product_answer(rows["statements", version][0], findings)
        return Checked(header, text, rows["readings", version], sorted(numbers[version]), lines, answer, used)

    return {header["statement_version"]: checked(header) for header in corpus.to_pylist()}
