from datetime import date, datetime
from decimal import Decimal

import pytest

from fx_pipeline_tests.ingest.tabular.making import (
    cells,
    delimited,
    read,
    refusal,
    skipped,
    versions,
    workbook,
)

SALE = {
    "Merchant Account": "KiteShop", "Psp Reference": "KS01", "Creation Date": "2026-06-02 23:30:00",
    "TimeZone": "CEST", "Type": "Settled", "Modification Reference": "KM01", "Gross Currency": "USD",
    "Gross Debit (GC)": "", "Gross Credit (GC)": "1,560.00", "Exchange Rate": "0.9", "Net Currency": "EUR",
    "Net Debit (NC)": "", "Net Credit (NC)": "1390.00", "Commission (NC)": "", "Markup (NC)": "4.00",
    "Scheme Fees (NC)": "3.00", "Interchange (NC)": "7.00", "Batch Number": "77",
    "Booking Date": "2026-06-05 08:00:00",
}  # fmt: skip
NO_MONEY = {name: "" for name in SALE if name.endswith("C)")}
PAYOUT = (
    SALE
    | NO_MONEY
    | {"Type": "MerchantPayout", "Psp Reference": "", "Gross Currency": "", "Batch Number": "78"}
)


def money(**changes):
    (only,) = read([SALE | NO_MONEY | changes])[1]
    return only["amount"], only["settled"], only["settled_parts"]


def test_a_sale_behind_a_byte_order_mark():
    (statement,), (only,) = read("\ufeff" + delimited([SALE, PAYOUT]))
    assert (statement["format"], statement["merchant"], statement["statement"]) == ("adyen", "KiteShop", "77")
    assert skipped(statement) == {"MerchantPayout": 1}
    assert "captured is Creation Date; settles is Booking Date" in statement["remarks"][0]
    assert (only["captured"], only["captured_utc_offset_minutes"]) == (datetime(2026, 6, 2, 23, 30), 120)
    assert (only["amount"], only["settled"], only["settled_parts"]) == (1560, 1404, 4)
    assert (only["rate"], only["markup_bps"], only["all_in_rate"]) == (None, None, Decimal("0.9"))
    assert only["settles"] == statement["period_end"] == date(2026, 6, 5)


@pytest.mark.parametrize("gross", ["Gross Debit (GC)", "Gross Credit (GC)"])
def test_the_type_gives_the_sign_whichever_gross_column_is_used(gross):
    for kind in ("Settled", "RefundedReversed", "ChargebackReversed"):
        assert money(Type=kind, **{gross: "10", "Net Credit (NC)": "9"}) == (10, 9, 1)
    for kind in ("Refunded", "Chargeback", "SecondChargeback"):
        assert money(Type=kind, **{gross: "10", "Net Debit (NC)": "24", "Commission (NC)": "15"}) == (
            -10,
            -9,
            2,
        )


def test_a_tiny_sale_can_be_a_net_debit():
    changes = {"Gross Credit (GC)": "0.10", "Net Debit (NC)": "0.03", "Commission (NC)": "0.12"}
    assert money(**changes) == (Decimal("0.1"), Decimal("0.09"), 2)


def test_dinars_and_yen_stay_in_major_units():
    changes = {
        "Gross Currency": "KWD",
        "Gross Credit (GC)": "18.600",
        "Net Currency": "JPY",
        "Net Credit (NC)": "9000",
    }
    assert money(**changes) == (Decimal("18.6"), 9000, 1)


def test_one_batch_settles_in_several_currencies_with_adyens_own_decimals():
    statements, _ = read([SALE | {"Net Currency": code} for code in ("EUR", "ISK", "CLP", "IDR", "CVE")])
    assert [each["minor_units"] for each in statements] == [2, 2, 2, 0, 0]


def test_the_line_key_ignores_descriptions_and_tells_events_apart():
    rows = [
        {"Merchant Reference": "a"},
        {"Merchant Reference": "b"},
        {"Type": "Refunded"},
        {"Modification Reference": "KM02"},
    ]
    lines = read([SALE | {"Merchant Reference": ""} | row for row in rows])[1]
    keys = [(each["transaction"], each["event"]) for each in lines]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


def test_an_unknown_type_is_named_and_asked_about():
    (statement,), _ = read([SALE, SALE | {"Type": "Teleported"}, SALE | {"Type": ""}])
    assert skipped(statement) == {"Teleported": 1, "no type": 1}
    assert "Row 3 was skipped as 'Teleported'" in statement["questions"][0]


def test_a_same_currency_row_with_another_rate_is_asked_about():
    (statement,), lines = read([SALE | {"Gross Currency": "EUR", "Gross Credit (GC)": "1404.00"}])
    assert (lines, skipped(statement)) == ([], {"same currency": 1})
    assert "its rate is not 1" in statement["questions"][0]


@pytest.mark.parametrize(("gross", "questions"), [("1403.98", 0), ("1403.97", 1)])
def test_a_same_currency_rows_fees_may_each_be_rounded(gross, questions):
    home = {"Gross Currency": "EUR", "Gross Credit (GC)": gross, "Exchange Rate": "1"}
    assert len(read([SALE | home])[0][0]["questions"]) == questions


def test_a_totals_row_needs_no_label_and_a_fee_is_never_one():
    total = dict.fromkeys(SALE, "") | {"Net Credit (NC)": "1390.00"}
    fee = PAYOUT | {"Type": "Fee", "Creation Date": "", "Modification Reference": "Total of fees"}
    (statement,), _ = read([SALE, fee, total])
    assert (skipped(statement), statement["questions"]) == ({"Fee": 1, "totals": 1}, [])
    assert "the lines add up to 2780" in refusal([SALE, SALE, total])


def test_a_footer_is_counted_and_a_cut_row_is_not_one():
    assert skipped(read(delimited([SALE]) + "End of report\n")[0][0]) == {"footer": 1}
    assert "was the file cut" in refusal(delimited([SALE | {"Merchant Account": "Kite Shop"}]) + "Kite Sh")


def test_a_report_of_payouts_alone_is_a_statement_with_no_lines():
    (statement,), _ = read([PAYOUT, PAYOUT])
    assert (statement["line_count"], skipped(statement), statement["questions"]) == (
        0,
        {"MerchantPayout": 2},
        [],
    )


def test_without_a_booking_date_nothing_is_said_to_settle():
    (statement,), (only,) = read([{name: value for name, value in SALE.items() if name != "Booking Date"}])
    assert (only["settles"], statement["period_end"]) == (None, date(2026, 6, 2))


def test_the_aggregate_report_is_refused():
    told = refusal([{name: value for name, value in SALE.items() if "Reference" not in name}])
    assert "(not the aggregate one) needs the columns Psp Reference, Modification Reference" in told


def test_the_report_as_a_workbook():
    assert versions(workbook(Report=[["Settlement details"], *cells([SALE, PAYOUT])])) == versions(
        [SALE, PAYOUT]
    )
