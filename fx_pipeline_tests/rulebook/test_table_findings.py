"""What only line tables meet: rates and contracts kept apart, all-in lines, zones, cost and replays."""

from datetime import date
from decimal import Decimal

import pytest

import fx_pipeline
from fx_pipeline_tests.building import ALL_IN, PRINTED, RATE_FILE, TERMS_FILE, write

# Invented figures in the layout of the ECB's history file. 3 and 6 April 2026 are TARGET holidays.
ECB = "Date,USD,GBP,\n2026-04-07,1.28,0.8,\n2026-04-02,1.25,0.8,\n2026-04-01,1.2,0.8,\n"


def inbox(table, terms=TERMS_FILE, rates=RATE_FILE, **settings):
    write("inbox/lines.csv", table)
    write("inbox/rates/sheet.csv", rates)
    if terms:
        write("inbox/contracts/M-1.toml", terms)
    results = fx_pipeline.check("inbox", **settings)
    assert results.refusals == []
    return list(results)


def row(
    transaction="T-1",
    captured="2026-03-02 10:00",
    amount="1000.00",
    settled="882.00",
    more="",
    statement="S-1",
    currency="USD",
):
    return f"M-1,{statement},{transaction},{captured},2026-04-09,{currency},{amount},{settled},EUR{more}\n"


def outcomes(record):
    return [(each["finding"], each["impact_minor"]) for each in record["lines"]]


def test_an_all_in_line_is_held_to_the_tolerance_plus_the_slack():
    # Supported is 1000 x 0.90 x 0.98 = 882.00; 5 bps of it is 0.441, and the slack 0.01.
    rows = [
        row("A", settled="881.55"),
        row("B", settled="881.54"),
        row("C", amount="-1000.00", settled="-918.00"),
    ]
    (record,) = inbox(ALL_IN + "".join(rows))
    assert outcomes(record) == [("CONFORMS", 0), ("ALL-IN-RATE-OFF-CONTRACT", -46), ("CONFORMS", 0)]
    assert [each["effective_markup_bps"] for each in record["lines"]] == [205, Decimal("205.11"), 200]
    assert record["costs"][0]["effective_markup_bps"] == Decimal("203.37")
    assert "rounding was not tested" in record["why"]


def test_a_gap_in_shared_rates_asks_once_for_each_pair_and_day_and_borrows_nothing():
    rows = [
        row(name, f"2026-03-{day} 10:00", settled="918.00", more=",0.90,200")
        for name, day in (("A", 10), ("B", 10), ("C", 11))
    ]
    (record,) = inbox(PRINTED + "".join(rows))
    assert outcomes(record) == [("UNRESOLVED", None)] * 3
    assert record["lines"][0]["unresolved_terms"] == ["reference-rate"]
    assert record["questions"] == [
        f"The rate sheet has no USD/EUR rate for 2026-03-{day}. What was that day's rate?" for day in (10, 11)
    ]


def test_without_a_contract_ecb_rates_give_the_cost_and_its_range():
    rows = [row("A", "2026-04-05 10:00", settled="784.00"), row("B", "2026-03-31 10:00", settled="784.00")]
    (record,) = inbox(ALL_IN + "".join(rows), terms=None, rates=ECB)
    assert (record["status"], outcomes(record)) == ("NEEDS-REVIEW", [("UNRESOLVED", None)] * 2)
    # Easter Sunday rolls back to the Thursday: 1000 / 1.25 = 800. Its neighbours give 833.33 and 781.25.
    costs = [
        [each[f"effective_markup{end}_bps"] for end in ("", "_low", "_high")] for each in record["lines"]
    ]
    assert costs == [[200, Decimal("-35.20"), 592], [None] * 3]
    assert any("no USD/EUR rate for 2026-03-31" in question for question in record["questions"])


def test_ecb_rates_prove_a_breach_only_when_the_terms_name_them():
    table = ALL_IN + row(captured="2026-04-02 10:00", settled="700.00")
    assert outcomes(inbox(table, rates=ECB)[0]) == [("UNRESOLVED", None)]
    named = TERMS_FILE.replace("offset = 0", 'offset = 0\nrate_source = "ecb"')
    assert outcomes(inbox(table, named, ECB)[0]) == [("ALL-IN-RATE-OFF-CONTRACT", -8400)]


def test_a_cross_rate_is_an_exact_ratio():
    terms = TERMS_FILE.replace("offset = 0", 'offset = 0\nrate_source = "ecb"').replace('"EUR"', '"GBP"')
    table = ALL_IN + row(captured="2026-04-01 10:00", amount="3000000000.00", settled="0.00").replace(
        "EUR", "GBP"
    )
    assert outcomes(inbox(table, terms, ECB)[0]) == [("ALL-IN-RATE-OFF-CONTRACT", -196_000_000_000)]


@pytest.mark.parametrize(
    ("captured", "zone", "day"),
    [
        ("2026-03-02T16:30:00Z", 'time_zone = "Europe/Paris"', date(2026, 3, 3)),
        ("2026-03-02T16:30:00Z", "", date(2026, 3, 2)),
        ("2026-03-02 16:30:00", 'time_zone = "Europe/Paris"', date(2026, 3, 2)),
        ("2026-03-03T01:00:00+09:00", 'time_zone = "Europe/London"', date(2026, 3, 2)),
        ("2026-03-02", "", None),
    ],
)
def test_a_cut_off_is_on_the_contracts_clock(captured, zone, day):
    terms = TERMS_FILE.replace("offset = 0", f'offset = 0\ncutoff = "17:00"\ncutoff_inclusive = true\n{zone}')
    (record,) = inbox(ALL_IN + row(captured=captured), terms)
    assert record["lines"][0]["contract_rate_date"] == day
    assert (record["status"] == "NEEDS-REVIEW") == (day is None)


@pytest.mark.parametrize(("zone", "status"), [("", "NO-EXCEPTIONS"), ('time_zone = "UTC"', "NEEDS-REVIEW")])
def test_an_ambiguous_zone_is_a_question_only_where_the_contract_has_a_zone(zone, status):
    terms = TERMS_FILE.replace("offset = 0", f"offset = 0\n{zone}")
    assert inbox(ALL_IN + row(captured="2026-03-02 10:00 CST"), terms)[0]["status"] == status


def test_named_sheets_and_calendars_serve_only_the_terms_that_choose_them():
    write("inbox/rates/bank/rates.csv", "date,pair,rate\n2026-03-03,USD/EUR,0.5\n")
    write("inbox/calendars/bank/closed.csv", "date\n2026-03-02\n")
    write(
        "inbox/contracts/M-2.toml",
        TERMS_FILE.replace("offset = 0", 'offset = 0\nrate_source = "bank"\ncalendar = "bank"'),
    )
    records = inbox(ALL_IN + row() + row(settled="490.00").replace("M-1", "M-2"))
    assert [(each["status"], each["lines"][0]["contract_rate_date"].day) for each in records] == [
        ("NO-EXCEPTIONS", 2),
        ("NO-EXCEPTIONS", 3),
    ]


def test_a_refused_calendar_leaves_the_rate_unresolved():
    write("inbox/calendars/closed.csv", "date\n2026-02-30\n")
    write("inbox/lines.csv", ALL_IN + row())
    results = fx_pipeline.check(
        "inbox", contract=write("terms.toml", TERMS_FILE), rates=write("r.csv", RATE_FILE)
    )
    assert len(results.refusals) == 1
    assert outcomes(next(iter(results))) == [("UNRESOLVED", None)]


def test_a_replayed_transaction_is_a_question_on_the_later_statement_and_its_refund_is_not():
    refund = row(amount="-1000.00", settled="-918.00", statement="S-3")
    first, replayed, refunded = inbox(ALL_IN + row() + row(statement="S-2") + refund)
    assert [each["status"] for each in (first, replayed, refunded)] == [
        "NO-EXCEPTIONS",
        "NEEDS-REVIEW",
        "NO-EXCEPTIONS",
    ]
    assert "Statement S-1" in replayed["questions"][0]
