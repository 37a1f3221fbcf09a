"""A period's two checks by the gate, and its scores."""

import json
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import BATCH_LINES
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Source
from fx_pipeline.domain.schemas import EVAL_SCORES, STATEMENT_COLUMNS
from fx_pipeline.evaluation.sample_check import sampled_disagreements
from fx_pipeline.evaluation.scoring import score_statement
from fx_pipeline.gate.labels import check_label
from fx_pipeline.ingest.statements import printed_text
from fx_pipeline.pipeline.periods import LABEL_GATE, SAMPLE_CHECK, Period
from fx_pipeline.store.state import StateFolder


def check_sample(period: Period) -> tuple[int, list[str]]:
    """The lines re-derived, and where the gate disagrees with the findings."""
    stamp, corpus = period.upstream("corpus", "lines", "readings", "findings"), period.read("corpus")
    checked, problems = sampled_disagreements(
        corpus,
        period.read("readings"),
        period.lines_and_findings,
        period.reference(corpus),
        period.snapshot.settings,
        seed=period.day.isoformat(),
    )
    period.tables.record_verdict(SAMPLE_CHECK, period.day, stamp, problems)
    return checked, problems


def check_labels(period: Period) -> tuple[int, list[str]]:
    """The labels re-derived, and what is wrong with them. A wrong one takes the period's scores away."""
    stamp, state = period.upstream("corpus", "labels"), StateFolder(period.tables.root)
    columns = ["statement_version", "format", "source_file", "source_sha256"]
    headers = {header["statement_version"]: header for header in period.read("corpus", columns).to_pylist()}
    labels, problems = period.read("labels").to_pylist(), []
    for row in labels:
        header = headers[row["statement_version"]]
        try:
            if header["format"] != "text":
                raise BadInput("only a text statement can be labelled")
            source = Source(header["source_file"], state.input_copy(header["source_sha256"]).read_bytes())
            messages = check_label(printed_text(source), json.loads(row["label"]))
        except BadInput as damage:
            messages = [damage.cause]
        problems += [f"{row['source_file']}: {message}" for message in messages]
    if problems:
        period.tables.remove("eval_scores", period.day)
    period.tables.record_verdict(LABEL_GATE, period.day, stamp, problems)
    return len(labels), problems


def write_scores(period: Period) -> pa.Table:
    period.passed(LABEL_GATE, "labels")
    stamp, labels = period.upstream("findings", "impacts", "statements"), period.read("labels")
    versions = labels["statement_version"].combine_chunks()
    findings = defaultdict(list)
    for batch in period.tables.batches("findings", period.day, BATCH_LINES) if len(labels) else ():
        for finding in batch.filter(pc.is_in(batch["statement_version"], versions)).to_pylist():
            findings[finding["statement_version"]].append(finding)
    statements = period.read("statements", ["statement_version", "status", "exception_lines"])
    statements = statements.take(pc.index_in(versions, statements["statement_version"].combine_chunks()))

    rows = [
        {name: label[name] for name in STATEMENT_COLUMNS}
        | score_statement(json.loads(label["label"]), statement, findings[label["statement_version"]])
        for label, statement in zip(labels.to_pylist(), statements.to_pylist(), strict=True)
    ]
    scores = pa.Table.from_pylist(rows, EVAL_SCORES)
    period.tables.write("eval_scores", period.day, stamp, scores)
    return scores


def score_totals(scores: pa.Table) -> dict[str, int]:
    def total(name: str) -> int:
        return int(pc.sum(scores[name]).as_py() or 0)

    return {
        "lines": total("lines"),
        "lines_right": total("lines_right"),
        "statements": len(scores),
        "statements_right": total("statement_right"),
    }
