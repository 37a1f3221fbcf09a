"""The gate's rulebook, against values worked out on paper."""

from dataclasses import replace
from datetime import date, datetime
from fractions import Fraction as F

import pytest

from fx_pipeline.gate.records import Context, Line, SheetRate
from fx_pipeline.gate.rules import derive

# Friday 6 March 2026. Monday the 9th is closed. 100.01 x 0.8 x 1.01 = 80.80808.
FRIDAY = date(2026, 3, 6)
LINE = Line(
    1,
    "A",
    datetime(2026, 3, 6, 10),
    date(2026, 3, 11),
    "USD",
    F("100.01"),
    FRIDAY,
    F("0.8"),
    F(100),
    F("80.81"),
    "",
)
TERMS = {
    "C.1": {"currencies": ["USD"], "settlement": "GBP"},
    "C.2": {"anchor": "capture", "offset": 0},
    "C.3": {"rules": [{"when": {}, "bps": 100}]},
    "C.4": {"rounding": "nearest"},
}
CONTEXT = Context(2, {date(2026, 3, 9)}, {("USD", FRIDAY): SheetRate(F("0.8"), ("",))}.get, TERMS)
RATE_OFF = "REFERENCE-RATE-OFF-CONTRACT"


def judge(terms=None, context=CONTEXT, is_repeat=False, **line):
    return derive(replace(LINE, **line), replace(context, terms=TERMS | (terms or {})), is_repeat)


def outcome(verdict):
    return verdict.finding, verdict.impact_minor, verdict.cites


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ("CONFORMS", 0, None)),
        ({"currency": "EUR", "is_repeat": True}, ("CURRENCY-NOT-CONTRACTED", None, "line")),
        ({"is_repeat": True, "rate": F(1)}, ("TRANSACTION-CONVERTED-TWICE", 8081, "line")),
        ({"rate": F("0.8004"), "settled": F("80.85"), "rate_date": date(2026, 3, 5)}, ("CONFORMS", 0, None)),
        ({"rate": F("0.80040001"), "settled": F("80.85")}, (RATE_OFF, 4, "sheet")),
        ({"rate": F("0.79"), "settled": F("79.80"), "rate_date": None}, (RATE_OFF, -101, "sheet")),
        ({"rate": F("0.79"), "settled": F("79.80"), "rate_date": date(2026, 3, 5)}, (RATE_OFF, -101, "C.2")),
        ({"captured": datetime(2026, 3, 5), "rate_date": date(2026, 3, 5)}, (RATE_OFF, None, "line")),
        ({"markup_bps": F(200), "settled": F("81.61")}, ("MARKUP-OFF-CONTRACT", 80, "C.3")),
        ({"settled": F("80.80")}, ("ROUNDING-OFF-CONTRACT", -1, "C.4")),
        ({"settled": F("80.805")}, ("ROUNDING-OFF-CONTRACT", -1, "C.4")),
        ({"settled": F("80.82")}, ("CONVERSION-MISCOMPUTED", 1, "line")),
        ({"amount": F(100), "settled": F("80.81")}, ("CONVERSION-MISCOMPUTED", 1, "line")),
    ],
)
def test_a_line_takes_the_first_finding_that_applies(changes, expected):
    assert outcome(judge(**changes)) == expected


@pytest.mark.parametrize(
    ("term", "captured", "day"),
    [
        ({}, "07 09:00", 10),
        ({"closed_day": "previous"}, "09 09:00", 6),
        ({"cutoff": "17:00", "cutoff_inclusive": True}, "06 17:00", 10),
        ({"cutoff": "17:00", "cutoff_inclusive": False}, "06 17:00", 6),
        ({"cutoff": "17:00:30", "cutoff_inclusive": True}, "06 17:00:29", 6),
        ({"cutoff": "17:00", "cutoff_inclusive": True}, "07 21:00", 10),
        ({"cutoff": "17:00", "cutoff_inclusive": True, "closed_day": "previous"}, "07 21:00", 10),
        ({"offset": 1}, "07 09:00", 10),
        ({"offset": -1}, "08 09:00", 6),
        ({"anchor": "settlement"}, "06 09:00", 11),
        ({"anchor": "settlement", "offset": -2}, "05 09:00", 6),
    ],
)
def test_the_rate_date_counts_business_days(term, captured, day):
    verdict = judge({"C.2": TERMS["C.2"] | term}, captured=datetime.fromisoformat(f"2026-03-{captured}"))
    assert verdict.contract_rate_date == date(2026, 3, day)


@pytest.mark.parametrize(
    ("when", "amount", "reached"),
    [
        ({"currencies": ["USD"]}, 1, True),
        ({"currencies": ["USD"], "kind": "refund"}, 1, False),
        ({"kind": "sale"}, 0, True),
        ({"min_amount": "50.00"}, -50, True),
        ({"above_amount": "50.00"}, 50, False),
        ({"captured_from": "2026-03-06"}, 1, True),
        ({"captured_from": "2026-03-07"}, 1, False),
    ],
)
def test_a_carve_out_reaches_a_line_only_when_all_its_conditions_hold(when, amount, reached):
    rules = [{"when": when, "bps": "12.5"}, {"when": {}, "bps": 100}]
    assert judge({"C.3": {"rules": rules}}, amount=F(amount)).contract_markup_bps == (
        F(25, 2) if reached else 100
    )


@pytest.mark.parametrize(
    ("rounding", "sale", "refund"),
    [
        ("nearest", "0.03", "-0.03"),
        ("half-even", "0.02", "-0.02"),
        ("truncate", "0.02", "-0.02"),
        ("merchant-favour", "0.03", "-0.02"),
        ("acquirer-favour", "0.02", "-0.03"),
    ],
)
def test_each_convention_rounds_two_and_a_half_pence_its_own_way(rounding, sale, refund):
    terms = {"C.3": {"rules": [{"when": {}, "bps": 0}]}, "C.4": {"rounding": rounding}}
    for amount, settled in ((F(1, 32), sale), (F(-1, 32), refund)):
        assert judge(terms, amount=amount, markup_bps=F(0), settled=F(settled)).finding == "CONFORMS"


@pytest.mark.parametrize(
    ("direction", "sale", "refund"),
    [("added", "80.80", "-80.80"), ("deducted", "79.20", "-79.20"), ("against-merchant", "79.20", "-80.80")],
)
def test_the_direction_comes_from_the_contract_or_else_the_default(direction, sale, refund):
    stated = {"C.3": TERMS["C.3"] | {"direction": direction}}
    for terms, default in ((stated, "deducted"), ({}, direction)):
        context = replace(CONTEXT, default_direction=default)
        for amount, settled in ((100, sale), (-100, refund)):
            assert judge(terms, context, amount=F(amount), settled=F(settled)).finding == "CONFORMS"


def test_a_markup_within_a_set_tolerance_is_used_for_the_exact_amount():
    context = replace(CONTEXT, markup_tolerance_bps=F(10))
    assert judge(context=context, markup_bps=F(110), settled=F("80.89")).finding == "CONFORMS"


@pytest.mark.parametrize(
    ("unread", "changes", "expected"),
    [
        ("C.1", {"currency": "EUR"}, ("UNRESOLVED", None, None)),
        ("C.1", {"rate": F(1)}, (RATE_OFF, None, "sheet")),
        ("C.2", {"markup_bps": F(1)}, ("MARKUP-OFF-CONTRACT", None, "C.3")),
        ("C.3", {"is_repeat": True}, ("TRANSACTION-CONVERTED-TWICE", 8081, "line")),
        ("C.4", {"settled": F("80.80")}, ("UNRESOLVED", None, None)),
        ("C.4", {"settled": F("80.82")}, ("CONVERSION-MISCOMPUTED", None, "line")),
    ],
)
def test_an_unread_term_skips_its_rule_and_no_other(unread, changes, expected):
    assert outcome(judge({unread: None}, **changes)) == expected


def test_unread_terms_are_listed_in_rule_order_and_have_no_reading():
    verdict = judge({"C.4": None, "C.2": None})
    assert (verdict.basis, verdict.unresolved_terms) == ("reference-rate", ("reference-rate", "rounding"))
    assert (verdict.contract_rate_date, verdict.contract_markup_bps, verdict.contract_rounding) == (
        None,
        100,
        None,
    )
