"""A period from its inputs to its scores, with the gate's two checks on the way."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.checks.answers import Row
from fx_pipeline.checks.gathering import Checked, gathered
from fx_pipeline.checks.labels import disputes, gradable, labelled_lines
from fx_pipeline.checks.sample import sampled_disagreements
from fx_pipeline.checks.scoring import FAULTS, grade
from fx_pipeline.domain.columns import lines_of
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.schemas import EVAL_SCORES, STATEMENT_COLUMNS
from fx_pipeline.ingest.statements import printed_text
from fx_pipeline.pipeline.periods import Period
from fx_pipeline.store.state import StateFolder
from fx_pipeline.store.tables import PeriodTables

SAMPLE_CHECK, LABEL_GATE = "findings_sample", "label_gate"


@dataclass(frozen=True)
class Verdict:
    checked: int
    problems: list[str]


@dataclass
class Outcome:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)


def run_period(period: Period) -> Outcome:
    """Wrong findings withhold the results that rest on them. A wrong label withholds only the scores."""
    period.write_findings()
    period.write_labels()
    sample, labels = _check_sample(period), _check_labels(period)
    outcome = Outcome({SAMPLE_CHECK: sample, LABEL_GATE: labels})
    period.tables.record_verdict(SAMPLE_CHECK, period.day, period.stamp, sample.problems)
    period.tables.record_verdict(LABEL_GATE, period.day, period.input_stamp, labels.problems)
    if labels.problems:
        period.tables.remove("eval_scores", period.day)
    if not sample.problems:
        outcome.changes = period.write_results()
        if not labels.problems:
            period.write("eval_scores", _scores(period))
    return outcome


def _check_sample(period: Period) -> Verdict:
    judged = period.judged
    return Verdict(
        *sampled_disagreements(
            judged.loaded.corpus,
            judged.readings,
            partial(period.tables.lines_and_findings, period.day),
            lambda name, places, columns: period.tables.take(name, period.day, places, columns),
            judged.loaded.reference,
            period.snapshot.settings,
            seed=period.day.isoformat(),
            inferred=judged.inferred,
        )
    )


def _check_labels(period: Period) -> Verdict:
    labels, problems = period.written["labels"], []
    headers = {header["statement_version"]: header for header in _labelled(period).to_pylist()}
    transactions = _transactions(period)
    for row in labels.to_pylist():
        label, header = json.loads(row["label"]), headers[row["statement_version"]]
        try:
            messages = disputes(label, _text(period, header) if header["format"] == "text" else None) or []
            if not messages:
                gradable(label, transactions[row["statement_version"]])
        except BadInput as damage:
            messages = [damage.cause]
        problems += [f"{row['source_file']}: {message}" for message in messages]
    return Verdict(len(labels), problems)


def _scores(period: Period) -> pa.Table:
    labels, judged = period.written["labels"], period.judged
    checked = gathered(
        _labelled(period),
        labelled_lines(map(json.loads, labels["label"].to_pylist())),
        judged.readings,
        period.tables.lines_and_findings(period.day),
        lambda: judged.before_drifts,
        judged.rates,
        lambda header: _text(period, header),
    )
    rows = [_score_row(row, checked[row["statement_version"]]) for row in labels.to_pylist()]
    return pa.Table.from_pylist(rows, EVAL_SCORES)


def _score_row(row: Row, checked: Checked) -> dict[str, Any]:
    case = checked.case(json.loads(row["label"]))
    marks = grade(case, checked.answer)
    return {
        **{name: row[name] for name in STATEMENT_COLUMNS},
        **{name: sum(marks[name]) for name in ("lines_right", *FAULTS)},
        "family": case["label"].get("family"),
        "lines": len(marks["lines_right"]),
        "statement_right": next(iter(marks["statements_right"]), None),
        "exceptions": len(marks["missed_exceptions"]),
        "non_exceptions": len(marks["false_exceptions"]),
    }


def _labelled(period: Period) -> pa.Table:
    return lines_of(period.written["labels"]["statement_version"], period.judged.loaded.corpus)


def _transactions(period: Period) -> dict[str, dict[int, str]]:
    labels, columns = period.written["labels"], ["statement_version", "line", "transaction"]
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for lines in period.judged.loaded.lines if len(labels) else ():
        for line in lines_of(labels["statement_version"], lines.select(columns)).to_pylist():
            found[line["statement_version"]][line["line"]] = line["transaction"]
    return found


def _text(period: Period, header: Row) -> str:
    state = StateFolder(period.tables.root)
    return printed_text(state.input_source(header["source_sha256"], header["source_file"]))


def unscored_periods(tables: PeriodTables, periods: Sequence[date]) -> list[date]:
    """Those whose labels failed the gate. A total without them is of part of the key."""
    return [
        day
        for day in periods
        if (stamp := tables.stamp("labels", day)) and tables.verdict(LABEL_GATE, day, stamp)
    ]


def score_totals(scores: pa.Table) -> dict[str, int]:
    def total(name: str) -> int:
        return int(pc.sum(scores[name]).as_py() or 0)

    return {
        "lines": total("lines"),
        "lines_right": total("lines_right"),
        "statements": len(scores) - scores["statement_right"].null_count,
        "statements_right": total("statement_right"),
    }
