"""`fx-pipeline eval --clauses`: scores the clause readers against labelled banks."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.settings import Settings
from fx_pipeline.evaluation.clause_bank import bank_files, read_bank
from fx_pipeline.evaluation.clause_scores import BankScorer, Readers
from fx_pipeline.store.state import StateFolder


def score_clauses(banks: Sequence[Path], reader: Readers | None, as_json: bool, settings: Settings) -> int:
    """Prints the scores, and returns the exit code."""
    reader = reader or ("both" if settings.model else "grammar")
    if reader != "grammar" and not settings.model:
        raise UserError(f"--reader {reader} needs a model: set FX_MODEL")
    clauses = [clause for bank in bank_files(banks) for clause in read_bank(bank)]
    scorer = BankScorer(reader, settings, StateFolder(settings.store))
    scores = scorer.scores(
        tqdm(scorer.grade(clauses), total=len(clauses), unit="clause", leave=False, delay=2)
    )

    click.echo(json.dumps(scores) if as_json else "\n".join(_report(scores)))
    for notice in scores["notices"]:
        click.echo(notice, err=True)
    return 1 if scores["total"]["wrong"] else 2 if scores["total"]["unmeasured"] else 0


def _report(scores: Mapping[str, Any]) -> Iterator[str]:
    yield f"Reader: {scores['reader']}. Declining an unresolvable clause is right; reading it is wrong.\n"
    columns = ["right", "asked", "wrong", *(["unmeasured"] if scores["total"]["unmeasured"] else [])]
    yield from _table({**scores["tiers"], "all": scores["total"]}, columns, "clauses")
    if model := scores.get("model"):
        total, usage = model["total"], model["usage"]
        yield f"\nAnswers of {model['name']} before the guards, two for each clause put to it:\n"
        columns = ["right", "wrong", "declined", "invalid", "failed"]
        yield from _table({**model["answers"], "all": total}, columns, "answers")
        yield (
            f"\nThe guards stop {total['wrong_stopped']} of {total['wrong']} wrong answers, "
            f"and {total['right_stopped']} of {total['right']} right ones."
        )
        yield (
            f"This run made {usage['calls']} calls, of {usage['input_tokens']:,} input and "
            f"{usage['output_tokens']:,} output tokens. It reused {usage['cached_answers']} stored answers."
        )
    for miss in scores["wrong"]:
        yield f"\nWrong: {miss['id']} ({miss['file']}, row {miss['row']}), {miss['tier']}"
        yield f"  clause: {' '.join(miss['sentences'])}"
        yield f"  read:   {miss['read_in_words']}"
        yield f"  truth:  {miss['truth_in_words']}"


def _table(rows: Mapping[str, Mapping[str, int]], columns: list[str], out_of: str) -> Iterator[str]:
    yield f"{'tier':<13}" + "".join(f"{name:>12}" for name in columns)
    for tier, counts in rows.items():
        yield f"{tier:<13}" + "".join(f"{counts[name]}/{counts[out_of]}".rjust(12) for name in columns)
