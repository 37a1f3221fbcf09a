import pytest

from fx_pipeline_tests.ingest.tabular.making import (
    CLEAN,
    cells,
    column,
    line,
    read,
    records,
    refusal,
    skipped,
    versions,
    workbook,
)

HEADER, FIRST, SECOND, THIRD = CLEAN.splitlines(keepends=True)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (CLEAN + "Total,,,,,,,,1102.84,EUR\n", 1),
        (CLEAN + ',,,,,"-13,746.90",,,"1,102.84",\n', 1),
        (CLEAN + ",,Grand total,,,,,,1102.8400000000001\n", 1),
        (CLEAN + ",,Total of 3 lines,2026-03-17,,,,,1102.84,\n", 1),
        (CLEAN + ",,,,,,,TOTAL:,1102.84,\n", 1),
        (CLEAN + "Total USD,,,,,1234.50,,,1139.81,\nTotal (EUR),,,,,,,,1102.84,\n", 2),
        (HEADER + "Total,,,,,,,,1102.84,\n" + FIRST + SECOND + THIRD, 1),
        (CLEAN + "M-1 Total,,,,,,,,1046.86,\nM-2,Total,,,,,,,55.98,\nTotal,,,,JPY,-15000,,,,\n", 3),
        (HEADER + FIRST + SECOND + "Subtotal,,,,,,,,1046.86,\n" + THIRD + "Subtotal,,,,,,,,55.98,\n", 2),
    ],
)
def test_totals_that_agree_are_counted_as_skipped(text, count):
    statements, _ = read(text)
    assert [skipped(each) for each in statements] == [{"totals": count}, {}]
    assert "The file's totals agree with its lines." in statements[0]["remarks"]
    assert versions(text) == versions(CLEAN)


@pytest.mark.parametrize("total", ["Total,,,,,,,,1102.85,", ",,,,,,,,1102.85,", "Total,,,,,,,,1102.841,"])
def test_a_total_that_disagrees_refuses_the_file(total):
    told = refusal(CLEAN + total)
    assert told.startswith("row 5: '1102.8")
    assert told.endswith("is a total, but the lines add up to 1102.84")


def test_a_merchant_called_total_is_a_merchant():
    assert column(CLEAN.replace("M-2", "Total"), "merchant")[2] == "Total"
    assert "row 2: column 'captured' is empty" in refusal([line(merchant="Total", captured="", settles="")])


def test_a_spreadsheets_sum_is_taken_as_it_is_shown():
    rows = [*cells(records()), ["Total", *[None] * 7, 1102.840000000001]]
    assert skipped(read(workbook(A=rows))[0][0]) == {"totals": 1}
    rows[-1][-1] = 1102.9
    assert "the lines add up to 1102.84" in refusal(workbook(A=rows))


def test_a_sum_that_was_never_worked_out_is_said_to_be_unverified():
    statements, _ = read(workbook(A=[*cells(records()), ["Total", *[None] * 7, "=SUM(I2:I4)"]]))
    assert "Row 5 is a totals row with no saved amount to verify." in statements[0]["remarks"]
