"""Writes the sample inbox: the same bytes for the same seed, on any platform."""

import json
from collections.abc import Iterator
from datetime import date
from decimal import ROUND_HALF_EVEN, Context, localcontext
from pathlib import Path
from typing import Any

from fx_pipeline.evaluation.corpus.dice import Dice
from fx_pipeline.evaluation.corpus.families import FAMILIES
from fx_pipeline.evaluation.corpus.label import label_of
from fx_pipeline.evaluation.corpus.layout import statement_text
from fx_pipeline.evaluation.corpus.market import RateHistory, twice_weekly_periods
from fx_pipeline.evaluation.corpus.merchants import MERCHANTS
from fx_pipeline.evaluation.corpus.plan import plan_cases
from fx_pipeline.evaluation.corpus.wording import house_style

DEFAULT_SEED = 2026
SAMPLE_HASH = "01a58d1a4e04ebc41c1727bd5e7cb7ec"
"""The corpus hash by which `eval` knows the sample, to say what its wording is."""

Document = tuple[str, str, dict[str, Any]]
"""A statement's id, text and label."""


def write_corpus(directory: Path, seed: int = DEFAULT_SEED) -> int:
    return write_documents(directory, _documents(seed))


def write_documents(directory: Path, unmade: Iterator[Document]) -> int:
    """Writes statements/<id>.txt and labels/<id>.json, and returns the number of statements."""
    # Wide enough for every product to be exact, whatever context the caller has set.
    with localcontext(Context(prec=60, rounding=ROUND_HALF_EVEN)):
        documents = list(unmade)
    for statement_id, text, label in documents:
        _write(directory / "statements" / f"{statement_id}.txt", text)
        _write(directory / "labels" / f"{statement_id}.json", json.dumps(label, indent=2) + "\n")
    return len(documents)


def _documents(seed: int) -> Iterator[Document]:
    periods = twice_weekly_periods(date(2026, 8, 1), weeks=6)
    rates = RateHistory(Dice(seed, "rates"), periods)
    cases = plan_cases(FAMILIES, MERCHANTS, periods, rates, Dice(seed, "lines"))
    contracts = {merchant.id: house_style(merchant, Dice(seed, merchant.id)) for merchant in MERCHANTS}
    for number, case in enumerate(cases, start=1):
        statement_id, prose = f"QS-{number:04}", contracts[case.merchant.id]
        yield (
            statement_id,
            statement_text(statement_id, case, prose, rates),
            label_of(statement_id, case, prose),
        )


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")
