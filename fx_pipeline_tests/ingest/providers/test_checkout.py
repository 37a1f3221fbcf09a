from decimal import Decimal

from fx_pipeline_tests.ingest.tabular.making import (
    read,
    refusal,
    skipped,
)

REPORT = """\
Client Entity ID,Client Entity Name,Action ID,Processed On,Processing Currency,FX Rate Applied,\
Holding Currency,Breakdown Type,Processing Currency Amount,Holding Currency Amount
ent_kite,Kite Shop,act_1,2026-06-02T10:00:00.125,USD,0.74123456,GBP,Partial Capture,19.00,14.08345664
ent_kite,Kite Shop,act_1,2026-06-02T10:00:00.125,USD,0.74123456,GBP,Gateway Fixed Fee,-0.10,-0.07412346
ent_kite,Kite Shop,act_2,2026-06-03T11:00:00.000,JPY,0.005,GBP,Chargeback (ADJM),-3000,-15
ent_kite,Kite Shop,act_3,2026-06-03T12:00:00.000,GBP,1,GBP,Refund,-4,-4
ent_kite,Kite Shop,act_4,2026-06-03T13:00:00.000,USD,0.75,GBP,Clearing Failed,8,6
"""


def test_payments_keep_their_sign_and_every_decimal():
    lines = read(REPORT)[1]
    assert [(each["transaction"], each["event"], each["amount"], each["settled"]) for each in lines] == [
        ("act_1", "Partial Capture", 19, Decimal("14.08345664")),
        ("act_2", "Chargeback (ADJM)", -3000, -15),
    ]
    assert lines[0]["all_in_rate"] == Decimal("0.74123456")
    assert (lines[0]["settles"], lines[0]["captured_utc_offset_minutes"]) == (None, None)


def test_a_converted_fee_is_skipped_and_a_failed_clearing_is_asked_about():
    (statement,), _ = read(REPORT)
    assert (statement["merchant"], statement["merchant_name"]) == ("ent_kite", "Kite Shop")
    assert skipped(statement) == {"Gateway Fixed Fee": 1, "same currency": 1, "Clearing Failed": 1}
    assert ["Clearing Failed" in question for question in statement["questions"]] == [True]


def test_a_payment_with_no_amount_is_refused():
    assert refusal(REPORT.replace(",-15\n", ",\n")) == "row 4: column 'Holding Currency Amount' is empty"
