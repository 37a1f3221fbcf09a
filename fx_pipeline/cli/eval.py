"""`fx-pipeline eval`: scores the clause readers against labelled banks."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx_pipeline.cli.options import store_option
from fx_pipeline.domain.errors import UserError

if TYPE_CHECKING:
    from fx_pipeline.evaluation.clause_scores import Readers


@click.command("eval")
@click.option(
    "--clauses",
    "banks",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    required=True,
    help="A clause bank, in JSON Lines. Repeat it to score several together.",
)
@click.option(
    "--reader",
    type=click.Choice(["grammar", "model", "both"]),
    help="Who reads. `both` reads as `check` does.  [default: both if FX_MODEL is set, else grammar]",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@store_option
def command(banks: tuple[Path, ...], reader: "Readers | None", as_json: bool, store: Path | None) -> None:
    """Score the clause readers against labelled clauses.

    Exits 1 if any clause was read wrongly, and else 2 if a model failure left any unmeasured.
    """
    from tqdm import tqdm

    from fx_pipeline.domain.settings import load_settings
    from fx_pipeline.evaluation.clause_bank import read_bank
    from fx_pipeline.evaluation.clause_scores import BankScorer
    from fx_pipeline.store.state import StateFolder

    settings = load_settings(store=store)
    reader = reader or ("both" if settings.model else "grammar")
    if reader != "grammar" and not settings.model:
        raise UserError(f"--reader {reader} needs a model: set FX_MODEL")
    clauses = [clause for bank in dict.fromkeys(banks) for clause in read_bank(bank)]
    scorer = BankScorer(reader, settings, StateFolder(settings.store))
    scores = scorer.scores(
        tqdm(scorer.grade(clauses), total=len(clauses), unit="clause", leave=False, delay=2)
    )

    click.echo(json.dumps(scores) if as_json else "\n".join(_report(scores)))
    for notice in scores["notices"]:
        click.echo(notice, err=True)
    if scores["total"]["wrong"] or scores["total"]["unmeasured"]:
        raise click.exceptions.Exit(1 if scores["total"]["wrong"] else 2)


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
