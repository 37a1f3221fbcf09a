from datetime import date

import pytest
from openpyxl import Workbook

from fx_pipeline_tests.building import fx, json_lines, write


def escalated(rows, *options, header="indicator,period,reading"):
    return fx(
        "escalate",
        write("t.csv", "\n".join([header, *rows]) + "\n"),
        "--json",
        *(options or ("--amber", 1, "--red", 5)),
    )


def outcomes(result):
    assert result.exit_code == 0, result.output
    return [(row["indicator"], row["period"], row["reported"], row["rule"]) for row in json_lines(result)]


def test_indicators_are_apart_and_a_blank_is_passed_over():
    rows = ["a,2026-03,1", "b,2026-02,5", "a,2026-02,", "b,2026-03,0.99", "A,2026-01,4.99", "b,2026-04,n/a"]
    assert outcomes(escalated(rows)) == [
        ("a", "2026-01", "Amber", "NONE"),
        ("a", "2026-02", "Not measured", "NONE"),
        ("a", "2026-03", "Red", "ESCALATED_FROM_AMBER"),
        ("b", "2026-02", "Red", "NONE"),
        ("b", "2026-03", "Amber", "RECOVERY_HOLD"),
        ("b", "2026-04", "Not measured", "NONE"),
    ]


@pytest.mark.parametrize(
    "periods",
    [
        ("2025-09", "2025-10", "2026-1"),
        ("Sep 2025", "Oct-25", "January 2026"),
        ("9/2025", "10/2025", "01/2026"),
        ("202509", "202510", "202601"),
        ("2025M9", "2025M10", "2026M01"),
        ("Q3 2025", "2025-Q4", "1Q26"),
        ("FY25 Q4", "Q1 FY26", "FY2026Q2"),
        ("H2 2025", "H1 2026", "2026-H2"),
        ("2025-W9", "2025-W10", "Week 1 2026"),
        ("30/09/2025", "01/10/2025", "02/01/2026"),
        ("2025-09-30", "1 Oct 2025", "2026-01-02"),
        ("20250930", "20251001", "20260102"),
        ("9", "10", "100"),
        ("-3", "-2", "-1"),
        ("-1", "0", "+1"),
        ("1.0", "2.0", "10.0"),
        ("P-2", "P-9", "P-10"),
        ("01/12/2025", "01/01/2026", "01/02/2026"),
        ("2026-01-01 09:00", "2026-01-01 10:00", "2026-01-02"),
        ("2026-10-25T02:30+02:00", "2026-10-25T02:00+01:00", "2026-10-25T01:30Z"),
        ("P2", "P9", "P10"),
        ("2023/24", "2024/25", "2025/26"),
        ("Feb", "April", "Oct"),
    ],
)
def test_periods_are_put_in_order_of_time(periods):
    rows = [f"a,{periods[at]},1" for at in (2, 0, 1)]
    assert tuple(row[1] for row in outcomes(escalated(rows))) == periods


def test_json_has_the_five_fields_and_no_other():
    assert json_lines(escalated(["a,2026-01,1"])) == [
        {"indicator": "a", "period": "2026-01", "band": "Amber", "reported": "Amber", "rule": "NONE"}
    ]


def test_lower_is_worse_when_red_is_below_amber():
    rows = ["up;1;99,5 %", "up;2;99,51%", "up;3;99%"]
    result = escalated(rows, "--amber", "99.5%", "--red", 99, header="Indicator;PERIOD;Reading")
    assert [row[2] for row in outcomes(result)] == ["Amber", "Green", "Red"]


def test_equal_thresholds_need_a_direction():
    rows, equal = ["a,1,2", "a,2,4"], ("--amber", 3, "--red", 3)
    assert "--worse" in escalated(rows, *equal).stderr
    assert [row[2] for row in outcomes(escalated(rows, *equal, "--worse", "lower"))] == ["Red", "Amber"]
    assert [row[2] for row in outcomes(escalated(rows, *equal, "--worse", "higher"))] == ["Green", "Red"]


def test_two_reported_reds_notify_the_board_when_asked():
    result = escalated(["a,1,1", "a,2,1", "a,3,1"], "--amber", 1, "--red", 5, "--reported-reds")
    assert [row[3] for row in outcomes(result)] == ["NONE", "ESCALATED_FROM_AMBER", "BOARD_NOTIFICATION"]


def test_a_workbooks_floats_meet_a_threshold_exactly():
    book = Workbook()
    for row in (
        ["Indicator", "Period", "Reading"],
        ["a", date(2026, 2, 1), 0.3],
        ["a", date(2026, 1, 1), 0.1],
    ):
        book.active.append(row)
    book.save("t.xlsx")
    result = fx("escalate", "t.xlsx", "--amber", "0.1", "--red", "0.3", "--json")
    assert [row["band"] for row in json_lines(result)] == ["Amber", "Red"]
    assert "may be fractions" in fx("escalate", "t.xlsx", "--amber", "10%", "--red", "30%").stderr


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        (["a,2026-01,1", "a,Jan 2026,2"], "row 3: a has one period twice"),
        (["a,2026-01,1", "a,2026-Q2,2"], "different kinds"),
        (["a,Dec,1", "a,Jan,2"], "give each its year"),
        (["a,Jan 31,1", "a,Feb 01,2"], "a month or a day"),
        (["a,01/02/2026,1", "a,02/01/2026,2"], "ambiguous"),
        (["a,spring,1"], "row 2"),
        (["a,T-2,1", "a,T-1,1"], "row 2"),
        (["a,M-2,1", "a,M+1,1"], "row 3"),
        (["a,1,high"], "is not a number"),
        (["a,1,5%", "a,2,0.05"], "percent sign"),
        ([",1,1"], "is empty"),
        ([], "no rows"),
    ],
)
def test_what_cannot_be_read_is_refused(rows, complaint):
    result = escalated(rows)
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr
