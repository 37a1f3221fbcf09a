"""The example inboxes, from their files to their findings."""

from pathlib import Path

import fx_pipeline

EXAMPLES = Path(__file__).parents[2] / "examples"


def findings(example, store):
    return fx_pipeline.check(EXAMPLES / example, store=store).to_arrow().to_pylist()


def test_the_line_tables_give_what_was_planted(tmp_path):
    lines = findings("line-tables", tmp_path)
    assert len(lines) == 10
    assert {(each["transaction"], each["finding"]) for each in lines if each["finding"] != "CONFORMS"} == {
        ("TX-5003", "REFERENCE-RATE-OFF-CONTRACT"),
        ("TX-7002", "MARKUP-OFF-CONTRACT"),
        ("TX-7001", "TRANSACTION-CONVERTED-TWICE"),
    }


def test_the_providers_reports_cost_what_was_planted(tmp_path):
    planted = {"ExampleShopEU": 60, "ent_example": 100, "stripe": 100, "EXAMPLEPAYER1": 300}
    lines = findings("providers", tmp_path)
    assert len(lines) == 12
    for each in lines:
        bps = 0 if each["transaction"] == "txn_example4" else planted[each["merchant"]]
        # Rounding a small amount to the cent moves its cost by up to a basis point.
        assert abs(each["effective_markup_bps"] - bps) < 1
