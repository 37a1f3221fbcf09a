"""`report --merchant` and `--provider`, and the board's buttons for them."""

import csv
import io
import re
import shutil
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import sync_playwright

from fx_pipeline.store.tables import TableWriter
from fx_pipeline_tests.board.serving import run, serving
from fx_pipeline_tests.building import (
    ALL_IN,
    PRINTED,
    RATE_FILE,
    RATES,
    ROOT,
    TERMS_FILE,
    fx,
    in_small_batches,
    line,
    query,
    statement,
    write,
)
from fx_pipeline_tests.reports.test_documents import page_rows, sheet_rows, text_of

DEMANDS = re.compile(r"\b(owe[sd]?|due|repay|refund|reimburse|credit|claim|overcharge|fault)", re.IGNORECASE)


def row(merchant, name, day, markup=200):
    rate = Decimal(RATES[day])
    settled = rate * (10_000 + markup) / 10
    naming = f"{merchant},{name},T-{name}-{day}"
    return f"{naming},2026-03-{day},2026-03-09,USD,1000.00,{settled},EUR,{rate},{markup}\n"


def shared_export():
    """M-1's markup rises on the 4th. M-10 shares its file, and gives its name to the contract of both."""
    write("data/rates/r.csv", RATE_FILE)
    write("data/contracts/M-10.toml", TERMS_FILE)
    write("data/contracts/merchants.csv", "merchant,contract\nM-1,M-10.toml\nM-10,M-10.toml\n")
    rows = [
        each
        for day in RATES
        for each in (row("M-1", "A", day, 200 + 50 * (day >= "04")), row("M-10", "OTHER", day, 777))
    ]
    write("data/M-1 and M-10.csv", PRINTED + "".join(rows))
    write("data/M-10 refused.txt", "?")
    run(inbox="data")


def pack(*arguments, out="r.html"):
    result = fx("report", *arguments, "--out", out)
    assert result.exit_code == 0, result.output
    return result


def test_a_pack_gives_the_clause_agreed_against_applied_since_when_lines_and_totals():
    shared_export()
    assert "M-10 refused.txt" in pack("--merchant", "M-1").stderr
    text = text_of("r.html")
    for part in (
        "4 of 6 lines checked differ from the contract.",
        "For 4 lines from 2026-03-04 to 2026-03-09, the contract gives a markup of 200 bps, and 250 bps was",
        "The net deviation is +18.70 EUR.",
        "as if the markup went from 200 bps to 250 bps",
    ):
        assert part in text
    assert (DEMANDS.search(text), "out of date" in text) == (None, False)
    assert page_rows("agreed-against-applied") == [
        [
            *("Markup off contract", "A markup of 200 bps", "250 bps", "2026-03-04", "2026-03-09"),
            *("4", "EUR", "+18.70", "0.00"),
        ]
    ]
    assert any(cells[0] == "Markup (C.3)" and "bps = 200" in cells[1] for cells in page_rows("clauses"))
    pack("--merchant", "M-1", out="r.xlsx")
    first = sheet_rows("Lines that differ", "Statement")[0]
    assert [first[name] for name in ("Amount", "Rate", "Settled", "Supported")] == [1000, 0.92, 943, 938.4]
    assert "The net deviation is +18.70 EUR." in text_of("r.xlsx")


def test_no_format_holds_anything_of_another_merchant():
    shared_export()
    for out in ("r.html", "r.xlsx", "r.csv", "r.parquet"):
        pack("--merchant", "M-1", out=out)
    texts = [column.name for column in pq.read_schema("r.parquet") if column.type == "string"]
    coded = pq.read_table("r.parquet", read_dictionary=texts)
    dictionaries = str([chunk.dictionary.to_pylist() for name in texts for chunk in coded[name].chunks])
    for text in (Path("r.html").read_text(), text_of("r.xlsx"), Path("r.csv").read_text(), dictionaries):
        assert ("T-A-04" in text, re.findall(r"M-10|OTHER|\b777\b|refused", text)) == (True, [])


@pytest.mark.parametrize(
    ("name", "end", "is_withdrawn"),
    [
        ("Fell Cycles", "2026-03-06", False),
        ("Fell Cycles", "2026-04-06", False),
        ("Fell-2", "2026-03-06", True),
    ],
)
def test_quoted_text_that_names_another_merchant_is_left_out(name, end, is_withdrawn):
    wrong = [line(markup="210", settled="91.89")]
    write("data/a.txt", statement(wrong, c3=[f"The markup is 200 basis points, and 90 for {name}."]))
    write("data/b.txt", statement(id="S-2", merchant="Fell-2", end=end).replace("A Shop", "Fell Cycles"))
    fx("terms", "data/a.txt", "--confirm", "C.3", "--as", "The markup is 200 basis points.")
    run(inbox="data")
    if is_withdrawn:
        fx("withdraw", "S-2")
        run(inbox="data")
    assert "Fell" in query("select citation from {findings} where merchant = 'M-1'")[0][0]
    for out in ("r.html", "r.csv"):
        pack("--merchant", "M-1", "--to", "2026-03-31", out=out)
        text = Path(out).read_text()
        assert ("Fell" in text, "names another merchant" in text) == (False, True)


def test_transaction_dates_cut_a_statement_and_every_total_follows(monkeypatch):
    in_small_batches(monkeypatch, 4)
    monkeypatch.setattr(TableWriter, "group_rows", 3)
    shared_export()
    dates = ("--merchant", "M-1", "--from", "2026-03-03", "--to", "2026-03-05")
    assert "no checked line of merchant M-1" in fx("report", *dates, "--out", "r.html").stderr
    pack(*dates, "--dates", "transaction")
    assert [cells[1] for cells in page_rows("lines")] == ["1", "2", "0", "3"]
    assert page_rows("deviation-by-currency") == [["EUR", "+9.25", "0.00", "+9.25"]]
    assert (len(page_rows("lines-that-differ")), page_rows("patterns")) == (2, [])
    pack(*dates, "--dates", "transaction", out="r.csv")
    names = ("transaction", "captured", "amount", "rate", "markup_bps", "settled", "supported")
    assert [
        [each[name] for name in names] for each in csv.DictReader(io.StringIO(Path("r.csv").read_text()))
    ] == [
        ["T-A-03", "2026-03-03 00:00:00", "1000", "0.91", "200", "928.2", "928.2"],
        ["T-A-04", "2026-03-04 00:00:00", "1000", "0.92", "250", "943", "938.4"],
        ["T-A-05", "2026-03-05 00:00:00", "1000", "0.93", "250", "953.25", "948.6"],
    ]


def test_each_sample_merchants_pack_agrees_with_the_store():
    for file in sorted((ROOT / "data/statements").iterdir())[:8]:
        write(f"data/{file.name}", file.read_bytes())
    run(inbox="data")
    stored = query(
        "select merchant, sum(exception_count), sum(line_count), sum(impact_minor_total / 10 ** minor_units) "
        "from {statements} group by all"
    )
    for merchant, exceptions, lines, net in stored:
        pack("--merchant", merchant)
        assert (int(page_rows("lines")[3][1]), len(page_rows("lines-that-differ"))) == (lines, exceptions)
        nets = [float(cells[3].replace(",", "")) for cells in page_rows("deviation-by-currency")]
        assert sum(nets) == pytest.approx(net)
        assert [each for each, *_ in stored if each in text_of("r.html")] == [merchant]


def test_a_provider_without_a_contract_gets_its_cost_and_only_for_whole_months():
    run(inbox=ROOT / "examples/downloads")
    pack("--provider", "PayPal")
    assert "Conversion cost about 251.28 EUR (301 bps) on 11 lines." in text_of("r.html")
    assert "revolut" not in text_of("r.html").lower()
    assert {cells[1] for cells in page_rows("cost-by-month")} == {"2026-03", "2026-04"}
    pack("--provider", "paypal", "--dates", "transaction", "--from", "2026-03-10")
    assert {cells[1] for cells in page_rows("cost-by-month")} == {"2026-04"}
    assert "A month is left out" in text_of("r.html")
    assert "Providers there: paypal, revolut." in fx("report", "--provider", "x", "--out", "x.html").stderr


def test_a_providers_pack_has_its_accounts_and_none_of_another_providers_lines():
    write("data/rates/r.csv", RATE_FILE)
    for merchant in ("M-1", "M-2"):
        write(f"data/contracts/{merchant}.toml", TERMS_FILE)
    write("fx-pipeline.toml", '[layouts.bank]\ncolumns = { settled = "paid_out" }\n')
    rows = [row(merchant, "A", "02", 250).rsplit(",", 2)[0] + "\n" for merchant in ("M-1", "M-2")]
    write("data/bank.csv", ALL_IN.replace("settled,", "paid_out,") + "".join(rows))
    write("data/other.csv", PRINTED + row("M-1", "OTHER", "03", 777))
    run(inbox="data")
    pack("--provider", "bank")
    applied = "An all-in rate about 250 bps in the merchant's favour"
    assert [[cells[0], *cells[2:4]] for cells in page_rows("agreed-against-applied")] == [
        ["M-2", "The reference rate with 200 bps against the merchant", applied],
        ["M-1", "The reference rate with 200 bps added", applied],
    ]
    assert "OTHER" not in text_of("r.html")
    pack("--provider", "bank", "--merchant", "M-1")
    assert (len(page_rows("lines-that-differ")), re.findall("OTHER|M-2", text_of("r.html"))) == (1, [])


def test_a_bad_request_writes_nothing_and_a_doubtful_store_is_owned_up_to(monkeypatch):
    shared_export()
    between_lines = (
        "--merchant",
        "M-1",
        "--dates",
        "transaction",
        "--from",
        "2026-03-07",
        "--to",
        "2026-03-08",
    )
    for arguments, words in (
        (("--merchant", "M-"), "no checked line of merchant M-"),
        (("--merchant", ""), "no checked line"),
        (between_lines, "among transactions from 2026-03-07 to 2026-03-08"),
        (("--provider", "Table"), "only kinds of file"),
        (("--merchant", "M-1", "--from", "2026-04-01", "--to", "2026-03-01"), "after its end"),
        (("--from", "2026-03-01"), "Give --from and --to"),
        (between_lines[2:], "--merchant or --provider"),
    ):
        for out in ("x.html", "x.csv"):
            result = fx("report", *arguments, "--out", out)
            assert (result.exit_code, words in result.stderr, Path(out).exists()) == (2, True, False)
    monkeypatch.setenv("FX_RATE_TOLERANCE_BPS", "7")
    assert "stale" in pack("--merchant", "M-1").stderr
    assert "out of date or incomplete" in text_of("r.html")


def test_a_store_of_the_first_release_gives_a_pack():
    shutil.unpack_archive(ROOT / "fx_pipeline_tests/store/format-1.zip", ".fx-store")
    for merchant, exceptions in query("select merchant, sum(exception_count) from {statements} group by all"):
        pack("--merchant", merchant, out="r.parquet")
        assert pq.read_table("r.parquet")["settled"].null_count == 0
        pack("--merchant", merchant)
        assert len(page_rows("lines-that-differ")) == exceptions


def test_the_merchants_page_downloads_its_pack_on_a_phone():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the board is opened only where chromium is on PATH")
    shared_export()
    with serving(inbox="data") as reader, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 390, "height": 800}
        )
        page.set_default_timeout(120_000)
        page.goto(f"{reader.address}/merchant?merchant=M-1")
        page.get_by_label("First day").fill("2026-03-06")
        with page.expect_download() as download:
            page.get_by_role("button", name="Pack as a workbook").click()
        assert download.value.suggested_filename == "fx-pack-M-1-from-2026-03-06.xlsx"
        download.value.save_as("r.xlsx")
        assert reader.follow("/merchant?merchant=M-1", "Choose one provider").status == 200
        assert reader.get("/downloads/pack?merchant=&provider=&format=html").status == 400
    assert "2 of 2 lines checked differ" in openpyxl.load_workbook("r.xlsx")["Summary"]["A3"].value
