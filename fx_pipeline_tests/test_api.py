import pandas as pd
import pytest

import fx_pipeline
from fx_pipeline.domain.schemas import FINDINGS, STATEMENTS
from fx_pipeline_tests.building import RATE_FILE, TERMS_FILE, line, statement, write


def test_nothing_is_read_until_a_result_is_asked_for():
    results = fx_pipeline.check("late.txt")
    write("late.txt", statement())
    assert [record["status"] for record in results] == ["NO-EXCEPTIONS"]


def test_every_view_gives_the_same_exact_figures():
    lines = [line(currency="CHF"), line("T-2"), line("T-2", settled="90071992547409.93")]
    results = fx_pipeline.check([write("a.txt", statement(lines))])
    impacts = [None, 0, 2**53 + 1]

    assert [each["impact_minor"] for each in next(iter(results))["lines"]] == impacts
    assert [value for batch in results.batches() for value in batch["impact_minor"].to_pylist()] == impacts
    assert results.to_arrow().schema == FINDINGS
    assert results.to_arrow("statements").schema == STATEMENTS
    assert results.to_pandas()["impact_minor"].tolist() == [pd.NA, 0, 2**53 + 1]


def test_a_data_frame_is_a_line_table():
    frame = pd.DataFrame(
        {
            "merchant": "M-1",
            "transaction": ["A", "B"],
            "captured": pd.Timestamp("2026-03-02 10:00"),
            "settles": "2026-03-04",
            "currency": "USD",
            "amount": 100.0,
            "rate": 0.9,
            "markup_bps": [200, 210],
            "settled": [91.8, 91.89],
            "settlement_currency": "EUR",
        }
    )
    (record,) = fx_pipeline.check(
        frame, contract=write("t.toml", TERMS_FILE), rates=write("r.csv", RATE_FILE)
    )
    assert (record["exception_lines"], record["impact_minor_total"]) == ([2], 9)


def test_a_bad_setting_is_named():
    with pytest.raises(fx_pipeline.UserError, match="rate_tolerance_bps"):
        fx_pipeline.check("a.txt", rate_tolerance_bps=-1)
