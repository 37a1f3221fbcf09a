"""Gathers what the product read and found for chosen statements, from memory or from the store."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import ABSENT, places
from fx_pipeline.evaluation.answers import LINE_FIELDS, Answer, Case, Row, product_answer
from fx_pipeline.evaluation.labels import gradable


@dataclass(frozen=True)
class Checked:
    """One statement's rows of each table. `text` is None for a line table or a provider's report."""

    header: Row
    text: str | None
    readings: list[Row]
    lines: list[Row]
    answer: Answer
    sheet_rows: list[str]

    def case(self, raw_label: Row) -> Case:
        """Raises BadInput when the label is malformed, or does not fit the statement."""
        label = gradable(raw_label, {line["line"]: line["transaction"] for line in self.lines})
        passages = [
            *(line["source_text"] for line in self.lines),
            *(text for each in self.readings for text in (*each["sentences"], *(each["citations"] or ()))),
            *self.sheet_rows,
        ]
        source = self.text or "\n".join(filter(None, passages))
        numbers = [line["line"] for line in self.lines]
        return Case(label=label, lines=numbers, source=source, is_text=self.text is not None)


def of_versions(table: pa.Table, wanted: pa.Table) -> pa.Table:
    return table.filter(places(table["statement_version"], wanted["statement_version"]) != ABSENT)


def gathered(
    corpus: pa.Table,
    readings: pa.Table,
    batches: Iterable[tuple[pa.Table, pa.Table]],
    statements: Callable[[], pa.Table],
    rates: pa.Table,
    text_of: Callable[[Row], str],
) -> dict[str, Checked]:
    """By version, for each statement of `corpus`. The other tables may hold more statements than it."""
    if not len(corpus):
        return {}
    rows: dict[tuple[str, str], list[Row]] = defaultdict(list)

    def keep(name: str, table: pa.Table) -> None:
        for row in of_versions(table, corpus).to_pylist():
            rows[name, row["statement_version"]].append(row)

    for lines, findings in batches:
        keep("lines", lines)
        keep("findings", findings.select(["statement_version", "line", *LINE_FIELDS]))
    keep("readings", readings)
    keep("statements", statements())

    def checked(header: Row) -> Checked:
        version = header["statement_version"]
        lines, findings = (
            sorted(rows[name, version], key=lambda row: row["line"]) for name in ("lines", "findings")
        )
        text = text_of(header) if header["format"] == "text" else None
        days = pa.array({row["contract_rate_date"] for row in findings} - {None}, pa.date32())
        used = [] if text else rates.filter(pc.is_in(rates["date"], days))["source_text"].to_pylist()
        answer = product_answer(rows["statements", version][0], findings)
        return Checked(header, text, rows["readings", version], lines, answer, used)

    return {header["statement_version"]: checked(header) for header in corpus.to_pylist()}
