from datetime import date
from decimal import Decimal

from fx_pipeline_tests.ingest.tabular.making import (
    read,
    records,
    refusal,
    skipped,
)

REPORT = """\
balance_transaction_id,created_utc,created,available_on,currency,gross,fee,reporting_category,\
customer_facing_amount,customer_facing_currency
txn_a,2026-06-02 23:30:00,2026-06-03 01:30:00,2026-06-09 02:00:00,eur,27.10,0.90,charge,5000,jpy
txn_b,2026-06-03 08:00:00,2026-06-03 10:00:00,2026-06-03 10:00:00,eur,-8.80,0,refund,10.00,usd
txn_c,2026-06-03 09:00:00,2026-06-03 11:00:00,2026-06-03 11:00:00,eur,-8.80,15,dispute,-10.00,usd
txn_d,2026-06-03 10:00:00,2026-06-03 12:00:00,2026-06-03 12:00:00,eur,7.00,0.20,charge,7.00,eur
txn_e,2026-06-03 11:00:00,2026-06-03 13:00:00,2026-06-03 13:00:00,eur,-2.00,0,fee,,
"""


def without(*names):
    return [{name: value for name, value in row.items() if name not in names} for row in records(REPORT)]


def test_gross_is_set_against_the_customers_amount_with_the_sign_of_the_money():
    (statement,), lines = read(REPORT)
    assert [(each["currency"], each["amount"], each["settled"]) for each in lines] == [
        ("JPY", 5000, Decimal("27.1")),
        ("USD", -10, Decimal("-8.8")),
        ("USD", -10, Decimal("-8.8")),
    ]
    assert lines[0]["settles"] == date(2026, 6, 9)
    assert (skipped(statement), statement["questions"]) == ({"fee": 1, "same currency": 1}, [])


def test_the_zone_is_known_only_through_the_utc_column():
    firsts = [read(rows)[1][0] for rows in (REPORT, without("created"), without("created_utc"))]
    assert [(each["captured"].hour, each["captured_utc_offset_minutes"]) for each in firsts] == [
        (1, 120),
        (23, 0),
        (1, None),
    ]


def test_a_report_without_the_customers_side_is_refused_and_not_clean():
    told = refusal(without("customer_facing_amount", "customer_facing_currency"))
    assert "needs the columns customer_facing_currency, customer_facing_amount" in told


def test_a_payment_without_the_customers_side_is_asked_about():
    (statement,), _ = read(REPORT.replace("-10.00,usd", ","))
    assert "Row 4 was skipped as 'dispute with no customer_facing_currency'" in statement["questions"][0]


def test_a_totals_row_that_a_person_added_is_verified():
    (statement,), _ = read(REPORT + "Total,,,,,14.50,16.10,,,\n")
    assert (skipped(statement)["totals"], statement["questions"]) == (1, [])
    assert "the lines add up to 14.50" in refusal(REPORT + "Total,,,,,14.51,,,,\n")
