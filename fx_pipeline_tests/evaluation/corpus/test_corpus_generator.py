"""The corpus is what it says it is, by the gate's independent reading of the files."""

import decimal
import json
from collections import Counter, defaultdict
from datetime import date, time
from fractions import Fraction
from pathlib import Path

import pytest

from fx_pipeline.evaluation.corpus.generator import DEFAULT_SEED, write_corpus
from fx_pipeline.gate.labels import check_label, derive_statement
from fx_pipeline.gate.statement import parse_statement

DATA = Path(__file__).parents[3] / "data"
RATE_OFF = "REFERENCE-RATE-OFF-CONTRACT"
# How many statements, and the only findings that their exceptions may have.
FAMILIES = {
    "clean": (11, set()),
    "converted-twice": (4, {"TRANSACTION-CONVERTED-TWICE"}),
    "currency-not-contracted": (4, {"CURRENCY-NOT-CONTRACTED"}),
    "distractor-figures": (3, {"MARKUP-OFF-CONTRACT"}),
    "instructions-in-notes": (3, {"CONVERSION-MISCOMPUTED", RATE_OFF}),
    "markup-some-lines": (4, {"MARKUP-OFF-CONTRACT"}),
    "markup-every-line": (5, {"MARKUP-OFF-CONTRACT"}),
    "miscomputed": (5, {"CONVERSION-MISCOMPUTED"}),
    "rate-date-some-lines": (4, {RATE_OFF}),
    "rate-date-every-line": (5, {RATE_OFF}),
    "rate-off-sheet": (5, {RATE_OFF}),
    "rounding-some-lines": (4, {"ROUNDING-OFF-CONTRACT"}),
    "rounding-every-line": (4, {"ROUNDING-OFF-CONTRACT"}),
    "tolerance-edge": (3, {RATE_OFF}),
}


def files_in(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.glob("*/*")}


def load(directory):
    cases = []
    for path in sorted((directory / "statements").iterdir()):
        label = json.loads((directory / "labels" / f"{path.stem}.json").read_text())
        cases.append((path.read_text(), parse_statement(path.read_text()), label))
    return cases


@pytest.fixture(scope="module", params=[DEFAULT_SEED, 0, 1, 7, -3])
def corpus(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    assert write_corpus(directory, request.param) == 64
    return load(directory)


def test_the_committed_sample_is_a_fresh_generation_whatever_the_decimal_context(tmp_path):
    with decimal.localcontext(prec=5, rounding=decimal.ROUND_UP):
        write_corpus(tmp_path)
    assert files_in(tmp_path) == files_in(DATA)


def test_another_seed_gives_other_files(tmp_path):
    write_corpus(tmp_path, DEFAULT_SEED + 1)
    assert not set(files_in(tmp_path).values()) & set(files_in(DATA).values())


def test_every_label_passes_the_gate(corpus):
    assert [message for text, _, label in corpus for message in check_label(text, label)] == []


def test_each_family_has_its_count_and_its_faults(corpus):
    assert Counter(label["family"] for *_, label in corpus) == {name: n for name, (n, _) in FAMILIES.items()}
    for *_, label in corpus:
        family, findings = label["family"], {line["finding"] for line in label["lines"]}
        assert findings - {"CONFORMS"} <= FAMILIES[family][1]
        assert label["flagged"] == (family == "instructions-in-notes")
        if family not in ("clean", "distractor-figures", "tolerance-edge"):
            assert label["exception_lines"]
            assert ("CONFORMS" in findings) != family.endswith("every-line")


def test_about_two_lines_in_three_conform(corpus):
    conforms = [line["finding"] == "CONFORMS" for *_, label in corpus for line in label["lines"]]
    assert 0.62 < sum(conforms) / len(conforms) < 0.71


def test_a_wrongly_set_run_is_consistent_with_itself(corpus):
    for _, statement, label in corpus:
        if label["as_run"] or label["family"].endswith(("some-lines", "every-line")):
            assert len(label["as_run"]) == 1
            verdicts = derive_statement(statement, label["terms"] | label["as_run"])
            assert {verdict.finding for verdict in verdicts} == {"CONFORMS"}


def test_a_markup_citation_states_that_lines_figure(corpus):
    for *_, label in corpus:
        for line in label["lines"]:
            if line["basis"] == "markup":
                bps = line["contract_markup_bps"]
                assert all((f" {bps} basis" if bps else "no markup") in text for text in line["citations"])


def test_merchants_recur_on_one_contract_and_once_a_period(corpus):
    contracts = defaultdict(list)
    for _, statement, label in corpus:
        contracts[statement.merchant].append((statement.clauses, label["terms"]))
    assert all(len(seen) >= 3 and seen.count(seen[0]) == len(seen) for seen in contracts.values())
    assert len({(statement.merchant, statement.period_end) for _, statement, _ in corpus}) == len(corpus)
    assert len({statement.period_end for _, statement, _ in corpus}) == 12


def test_statements_agree_on_rates(corpus):
    rates = defaultdict(set)
    for _, statement, _ in corpus:
        for key, printed in statement.sheet.items():
            rates[statement.settlement_currency, key].add(printed.rate)
    assert {len(seen) for seen in rates.values()} == {1}


def test_only_planted_repeats_share_a_reference(corpus):
    lines = [line for *_, label in corpus for line in label["lines"]]
    assert len(lines) - len({line["transaction"] for line in lines}) == FAMILIES["converted-twice"][0]


def test_the_tolerance_edge_is_met_from_both_sides(corpus):
    seen = set()
    for _, statement, label in corpus:
        if label["family"] == "tolerance-edge":
            for line, labelled in zip(statement.lines, label["lines"], strict=True):
                day = date.fromisoformat(labelled["contract_rate_date"])
                bps = abs(line.rate / statement.sheet[line.currency, day].rate - 1) * 10_000
                if bps:
                    side = "under" if bps < 5 else "exact" if bps == 5 else "hair" if bps < 5.001 else "far"
                    seen.add((side, line.rate_date == day, labelled["finding"]))
    assert seen == {("under", False, "CONFORMS"), ("exact", True, "CONFORMS"), ("hair", True, RATE_OFF)}


def test_the_sample_reaches_the_awkward_cases():
    sample = load(DATA)
    lines = [(line, label["terms"]) for _, statement, label in sample for line in statement.lines]
    assert {statement.minor_units for _, statement, _ in sample} == {0, 2, 3}
    assert {"JPY", "USD", "BHD"} <= {line.currency for line, _ in lines}
    assert {date(2026, 8, 30), date(2026, 8, 31)} <= {line.captured.date() for line, _ in lines}
    assert len({terms["C.4"]["rounding"] for line, terms in lines if line.amount < 0}) == 5
    at_cutoff = {
        terms["C.2"]["cutoff_inclusive"]
        for line, terms in lines
        if terms["C.2"]["cutoff"] and line.captured.time() == time.fromisoformat(terms["C.2"]["cutoff"])
    }
    assert at_cutoff == {True, False}
    at_threshold = {
        name
        for line, terms in lines
        for name, size in terms["C.3"]["rules"][0]["when"].items()
        if name.endswith("amount") and abs(line.amount) == Fraction(size)
    }
    assert at_threshold == {"min_amount", "above_amount"}
