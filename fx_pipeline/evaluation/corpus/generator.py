"""Writes the sample inbox: the same bytes for the same seed, on any platform."""

import json
from collections.abc import Iterator
from datetime import date
from decimal import ROUND_HALF_EVEN, Context, localcontext
from pathlib import Path

from fx_pipeline.evaluation.corpus.dice import Dice
from fx_pipeline.evaluation.corpus.families import FAMILIES
from fx_pipeline.evaluation.corpus.label import label_of
from fx_pipeline.evaluation.corpus.layout import statement_text
from fx_pipeline.evaluation.corpus.market import RateHistory, twice_weekly_periods
from fx_pipeline.evaluation.corpus.merchants import MERCHANTS
from fx_pipeline.evaluation.corpus.plan import plan_cases
from fx_pipeline.evaluation.corpus.wording import house_style

DEFAULT_SEED = 2026


def write_corpus(directory: Path, seed: int = DEFAULT_SEED) -> int:
    """Writes statements/<id>.txt and labels/<id>.json, and returns the number of statements."""
    # Wide enough for every product to be exact, whatever context the caller has set.
    with localcontext(Context(prec=60, rounding=ROUND_HALF_EVEN)):
        documents = list(_documents(seed))
    for statement_id, text, label in documents:
        _write(directory / "statements" / f"{statement_id}.txt", text)
        _write(directory / "labels" / f"{statement_id}.json", label)
    return len(documents)


def _documents(seed: int) -> Iterator[tuple[str, str, str]]:
    periods = twice_weekly_periods(date(2026, 8, 1), weeks=6)
    rates = RateHistory(Dice(seed, "rates"), periods)
    cases = plan_cases(FAMILIES, MERCHANTS, periods, rates, Dice(seed, "lines"))
    contracts = {merchant.id: house_style(merchant, Dice(seed, merchant.id)) for merchant in MERCHANTS}
    for number, case in enumerate(cases, start=1):
        statement_id, prose = f"QS-{number:04}", contracts[case.merchant.id]
        label = json.dumps(label_of(statement_id, case, prose), indent=2) + "\n"
        yield statement_id, statement_text(statement_id, case, prose, rates), label


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")
