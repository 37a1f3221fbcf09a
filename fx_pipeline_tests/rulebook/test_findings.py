"""The rulebook, rule by rule, on text statements with answers worked out by hand."""

from datetime import date

import pytest

from fx_pipeline_tests.building import CUT_OFF, ORDER_FORM, checked, line, statement

UNREAD = ["It is set out in the Operating Guide."]


def only(text, **settings):
    return checked(text, **settings)["lines"][-1]


def outcome(found):
    return found["finding"], found["basis"], found["impact_minor"]


def test_a_conforming_line():
    record = checked(statement())
    assert (record["status"], record["confidence"], record["questions"]) == ("NO-EXCEPTIONS", "HIGH", [])
    (found,) = record["lines"]
    assert outcome(found) == ("CONFORMS", "none", 0)
    assert (found["contract_rate_date"], found["contract_markup_bps"]) == (date(2026, 3, 2), 200)
    assert (found["contract_rounding"], found["citation"]) == ("nearest", None)


def test_an_uncontracted_currency_has_no_readings_and_outranks_a_repeat():
    found = only(statement([line(), line(currency="CHF")]))
    assert outcome(found) == ("CURRENCY-NOT-CONTRACTED", "contracted-currency", None)
    assert [found[f"contract_{name}"] for name in ("rate_date", "markup_bps", "rounding")] == [None] * 3
    assert found["citation"].startswith("2 T-1 2026-03-02 10:00")


def test_a_repeat_costs_its_whole_amount_even_as_a_refund():
    record = checked(statement([line(), line(amount="-100.00", settled="-91.80")]))
    assert [outcome(each) for each in record["lines"]] == [
        ("CONFORMS", "none", 0),
        ("TRANSACTION-CONVERTED-TWICE", "transaction-identity", -9180),
    ]
    assert record["lines"][1]["contract_markup_bps"] == 200


@pytest.mark.parametrize(
    ("captured", "closed", "day"),
    [
        ("02 16:59", [], 2),
        ("02 17:00", [], 3),
        ("06 17:00", [], 9),
        ("07 09:00", [], 9),
        ("07 21:00", [], 9),
        ("02 17:00", ["03", "04"], 5),
    ],
)
def test_the_rate_date(captured, closed, day):
    assert only(statement([line(captured=captured)], closed=closed))["contract_rate_date"] == date(
        2026, 3, day
    )


def test_after_a_time_does_not_include_it():
    after = [CUT_OFF.replace("at 17:00 or later", "after 17:00")]
    assert only(statement([line(captured="02 17:00")], c2=after))["contract_rate_date"] == date(2026, 3, 2)
    assert only(statement([line(captured="02 17:00:01")], c2=after))["contract_rate_date"] == date(2026, 3, 3)


def test_another_days_rate_cites_the_clause():
    found = only(statement([line(day="03", settled="92.82")]))
    assert outcome(found) == ("REFERENCE-RATE-OFF-CONTRACT", "reference-rate", 102)
    assert found["citation"] == CUT_OFF


def test_exactly_five_basis_points_pass_and_a_hair_more_cites_the_sheet():
    assert only(statement([line(rate="0.90045", settled="91.85")]))["finding"] == "CONFORMS"
    past = statement([line(rate="0.900450000000000001", settled="91.85")])
    assert outcome(only(past)) == ("REFERENCE-RATE-OFF-CONTRACT", "reference-rate", 5)
    assert only(past)["citation"] == "2026-03-02 USD/EUR 0.90"
    loose = checked(past, rate_tolerance_bps=6)
    assert (loose["status"], loose["rate_tolerance_bps"]) == ("NO-EXCEPTIONS", 6)


def test_a_rate_missing_from_the_statements_own_sheet_is_a_breach_without_impact():
    found = only(statement([line()], rates={"03": "0.90"}))
    assert outcome(found) == ("REFERENCE-RATE-OFF-CONTRACT", "reference-rate", None)
    assert found["citation"].startswith("1 T-1")


def test_a_markup_cites_the_sentence_that_fixes_this_line():
    carve_out = "Refunds carry a markup of 12.5 basis points instead."
    lines = [line(markup="210", settled="91.89"), line("T-2", amount="-100.00", settled="-91.80")]
    record = checked(statement(lines, c3=["The markup is 200 basis points.", carve_out]))
    assert [(each["impact_minor"], each["citation"]) for each in record["lines"]] == [
        (9, "The markup is 200 basis points."),
        (-169, carve_out),
    ]
    assert [record[name] for name in ("over_settled_minor", "under_settled_minor", "impact_minor_total")] == [
        9,
        -169,
        -160,
    ]


@pytest.mark.parametrize(
    ("amount", "settled", "expected"),
    [
        ("2.50", "2.30", ("CONFORMS", "none", 0)),
        ("-2.50", "-2.30", ("CONFORMS", "none", 0)),
        ("2.50", "2.29", ("ROUNDING-OFF-CONTRACT", "rounding", -1)),
        ("2.50", "2.31", ("CONVERSION-MISCOMPUTED", "conversion-arithmetic", 1)),
        ("100.00", "91.81", ("CONVERSION-MISCOMPUTED", "conversion-arithmetic", 1)),
        ("0.00", "0.00", ("CONFORMS", "none", 0)),
    ],
)
def test_rounding_and_arithmetic(amount, settled, expected):
    assert outcome(only(statement([line(amount=amount, settled=settled)]))) == expected


def test_the_largest_amounts_and_longest_rates_stay_exact():
    rate = "0.900000000000000999"
    # 10**15 cents x 0.900000000000000999 x 1.02 = 918000000000001.01898 cents.
    lines = [
        line(name, amount="10000000000000.00", rate=rate, settled=f"9180000000000.0{cent}")
        for name, cent in ("A1", "B2", "C0")
    ]
    found = checked(statement(lines, rates={"02": rate}))["lines"]
    assert [(each["finding"], each["impact_minor"]) for each in found] == [
        ("CONFORMS", 0),
        ("ROUNDING-OFF-CONTRACT", 1),
        ("CONVERSION-MISCOMPUTED", -1),
    ]


def test_a_total_may_pass_the_range_of_one_impact_and_an_impact_past_it_is_a_question():
    huge = [line(settled="90000000000000000.00")] * 3
    assert checked(statement([line(), *huge]))["impact_minor_total"] == 27 * 10**18
    record = checked(statement([line(settled="900000000000000000.00")]))
    assert outcome(record["lines"][0]) == ("CONVERSION-MISCOMPUTED", "conversion-arithmetic", None)
    assert "left out of the total" in record["questions"][0]


def test_an_unread_term_never_conforms():
    record = checked(statement(c3=[ORDER_FORM], c4=UNREAD))
    assert (record["status"], record["confidence"], len(record["questions"])) == (
        "NEEDS-REVIEW",
        "UNTRUSTED",
        2,
    )
    (found,) = record["lines"]
    assert outcome(found) == ("UNRESOLVED", "markup", None)
    assert (found["unresolved_terms"], found["citation"]) == (["markup", "rounding"], None)


def test_other_rules_still_prove_breaches_but_only_a_repeat_has_an_impact():
    record = checked(
        statement([line(settled="91.82"), line(), line("T-2", amount="2.50", settled="2.29")], c4=UNREAD)
    )
    assert [outcome(each) for each in record["lines"]] == [
        ("CONVERSION-MISCOMPUTED", "conversion-arithmetic", None),
        ("TRANSACTION-CONVERTED-TWICE", "transaction-identity", 9180),
        ("UNRESOLVED", "rounding", None),
    ]


def test_with_c1_unread_a_missing_rate_proves_nothing():
    assert outcome(only(statement([line(currency="CHF")], c1=UNREAD))) == (
        "UNRESOLVED",
        "contracted-currency",
        None,
    )


def test_a_missing_clause_and_a_sentence_that_varies_one_leave_it_unresolved():
    assert only(statement(c4=[]))["unresolved_terms"] == ["rounding"]
    varied = statement(c5=["Despite C.3, the Acquirer may charge a different markup at weekends."])
    assert "markup" in only(varied)["unresolved_terms"]


def test_another_settlement_currency_than_c1s_is_a_question():
    record = checked(statement().replace("made in EUR", "made in GBP"))
    assert (record["status"], record["lines"][0]["finding"]) == ("NEEDS-REVIEW", "CONFORMS")
    assert record["questions"] == ["The statement settles in EUR, and C.1 says GBP. Which was agreed?"]


def test_an_unstated_direction_that_would_explain_the_lines_is_asked_about_once():
    deducted = statement([line(settled="88.20"), line("T-2", settled="88.20")])
    record = checked(deducted)
    assert (record["exception_lines"], len(record["questions"])) == ([1, 2], 1)
    assert "direction" in record["questions"][0]
    settled = checked(deducted, markup_direction="deducted")
    assert (settled["status"], settled["lines"][0]["markup_direction"]) == ("NO-EXCEPTIONS", "deducted")
