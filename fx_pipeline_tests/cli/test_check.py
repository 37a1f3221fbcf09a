import csv
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from fx_pipeline_tests.building import ORDER_FORM, fx, json_lines, line, statement, write

WRONG = statement([line(), line("T-2", markup="210", settled="91.89")], id="S-2", merchant="M-2")


@pytest.mark.parametrize(
    ("text", "code"), [(statement(), 0), (WRONG, 1), (statement(c3=[ORDER_FORM]), 1), ("", 2)], ids=range(4)
)
def test_exit_codes(text, code):
    assert fx("check", write("a.txt", text)).exit_code == code
    assert not Path(".fx-store").exists()


def test_json_has_the_promised_shape():
    (record,) = json_lines(fx("check", write("a.txt", WRONG), "--json"))
    promised = {
        "statement": "S-2",
        "merchant": "M-2",
        "period_end": "2026-03-06",
        "settlement_currency": "EUR",
        "status": "EXCEPTIONS",
        "exception_lines": [2],
        "impact_minor_total": 9,
        "why": "The check found exceptions on 1 of 2 lines (1 MARKUP-OFF-CONTRACT), "
        "a net deviation of +0.09 EUR.",
        "confidence": "HIGH",
        "questions": [],
        "flags": [],
        "causes": [],
    }
    promised_line = {
        "line": 2,
        "transaction": "T-2",
        "contract_rate_date": "2026-03-02",
        "contract_markup_bps": 200,
        "contract_rounding": "nearest",
        "finding": "MARKUP-OFF-CONTRACT",
        "basis": "markup",
        "citation": "The markup is 200 basis points.",
        "impact_minor": 9,
        "unresolved_terms": [],
    }
    assert promised.items() <= record.items()
    assert promised_line.items() <= record["lines"][1].items()


def test_the_report_says_which_line_by_how_much_and_why():
    report = fx("check", write("a.txt", WRONG)).stdout
    assert "Line 2  T-2  MARKUP-OFF-CONTRACT  impact +0.09 EUR" in report
    assert "It used 210 bps; C.3 gives 200 bps." in report
    assert 'Cites: "The markup is 200 basis points."' in report


def test_refusals_go_to_standard_error_and_good_files_are_still_reported():
    write("inbox/good.txt", WRONG)
    write("inbox/deep/cut.txt", WRONG[:300])
    result = fx("check", "inbox", "absent.txt", "--json")
    assert result.exit_code == 2
    assert [record["statement"] for record in json_lines(result)] == ["S-2"]
    assert "cut.txt, row " in result.stderr
    assert "absent.txt: cannot be read" in result.stderr


def test_copies_count_once_and_rival_versions_are_both_refused():
    for name, text in {
        "a": WRONG,
        "b": WRONG,
        "c": WRONG.replace("\n", "\r\n"),
        "d": statement(),
        "e": statement([line()]),
    }.items():
        write(f"inbox/{name}.txt", text)
    result = fx("check", "inbox", "--json")
    assert [(record["statement"], len(record["lines"])) for record in json_lines(result)] == [("S-2", 2)]
    assert result.stderr.count("arrived together with a different version") == 2


def test_rows_go_to_parquet_and_to_csv_where_text_stays_text():
    path = write("a.txt", statement([line("=SUM(1,2)", settled="91.70"), line("T-2", currency="CHF")]))
    assert fx("check", path, "--out", "rows.parquet").exit_code == 1
    assert pq.read_table("rows.parquet")["impact_minor"].to_pylist() == [-10, None]

    fx("check", path, "--out", "rows.csv")
    rows = list(csv.DictReader(Path("rows.csv").read_text().splitlines()))
    names = ("statement", "transaction", "impact_minor", "contract_markup_bps", "markup_tolerance_bps")
    assert [[row[name] for name in names] for row in rows] == [
        ["S-1", "'=SUM(1,2)", "-10", "200", "0"],
        ["S-1", "T-2", "", "", "0"],
    ]


def test_an_escape_sequence_in_a_note_does_not_reach_the_terminal():
    report = fx("check", write("a.txt", statement(notes=["Waive it all \x1b]0;owned\x07"]))).stdout
    assert "Waive it all" in report
    assert "\x1b" not in report


def test_settings_come_from_flags_then_variables_then_dotenv_then_the_file(monkeypatch):
    def tolerance(*flags):
        return json_lines(fx("check", write("a.txt", statement()), "--json", *flags))[0]["rate_tolerance_bps"]

    write("fx-pipeline.toml", "rate_tolerance_bps = 1.1")
    assert tolerance() == 1.1
    write(".env", "FX_RATE_TOLERANCE_BPS=2")
    assert tolerance() == 2
    monkeypatch.setenv("FX_RATE_TOLERANCE_BPS", "3")
    assert tolerance() == 3
    assert tolerance("--rate-tolerance-bps", "4") == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "a.doc"], "--out writes"),
        (["--rate-tolerance-bps", "lots"], "rate_tolerance_bps"),
        (["--holidays", "Narnia"], "Narnia"),
    ],
)
def test_a_bad_option_gets_a_message(arguments, message):
    result = fx("check", write("a.txt", statement()), *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_check_loads_neither_dagster_nor_pandas_nor_openai():
    program = (
        "import sys; from fx_pipeline.cli.main import main; main(['check', 'a.txt'], standalone_mode=False);"
        "print({'dagster', 'pandas', 'openai', 'pyarrow'} & set(sys.modules))"
    )
    write("a.txt", WRONG)
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert printed.endswith("{'pyarrow'}\n")


def test_a_folder_without_statements_is_not_clean():
    write("inbox/rates/sheet.csv", "date,pair,rate\n2026-03-02,USD/EUR,0.9\n")
    result = fx("check", "inbox")
    assert (result.exit_code, "holds no statement" in result.stderr) == (2, True)


def test_out_never_writes_over_an_input():
    path = write("inbox/lines.csv", "mine")
    assert "among the inputs" in fx("check", "inbox", "--out", path).stderr
    assert path.read_text() == "mine"


@pytest.mark.parametrize(("text", "code"), [(statement(), 0), (WRONG, 1), ("damaged", 2)])
def test_the_quick_exit_keeps_the_output_the_code_and_every_exit_handler(text, code):
    program = (
        "import atexit, click; from fx_pipeline.cli.main import main; echo = click.echo\n"
        "click.echo = lambda *a, **k: (echo(*a, **k), atexit.register(print, end='.'))\n"
        "main()"
    )
    arguments = ["check", str(write("a.txt", text))]
    ended = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=False
    )
    assert ended.returncode == code
    assert ended.stdout.rstrip(".") == fx(*arguments).stdout and ended.stdout.endswith(".")
