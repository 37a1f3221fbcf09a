import io
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow.csv
import pyarrow.dataset
import pytest

import fx_pipeline
from fx_pipeline.domain.schemas import FINDINGS, STATEMENTS, TABLES, WHOLE_TABLES
from fx_pipeline_tests.building import PRINTED, RATE_FILE, TERMS_FILE, fx, json_lines, line, statement, write
from fx_pipeline_tests.nights import night

pytestmark = pytest.mark.filterwarnings("error:.*(had no effect|Nothing was checked)")

LINES = PRINTED + "".join(
    f"M-{number},S-{number},T-{number},2026-03-02,2026-03-04,USD,100.00,{settled},EUR,0.91,{bps}\n"
    for number, settled, bps in [(1, "92.82", 200), (2, "92.82", 200)]
)
"""They take Tuesday's rate, as they must if Monday was closed."""
CLOSED = "date\n2026-03-02\n"
FRAMES = {
    "pandas": lambda text: pd.read_csv(io.StringIO(text)),
    "pandas objects": lambda text: pd.read_csv(io.StringIO(text)).astype(object),
    "polars": lambda text: pl.read_csv(text.encode(), try_parse_dates=True),
    "lazy polars": lambda text: pl.read_csv(text.encode()).lazy(),
    "arrow": lambda text: pyarrow.csv.read_csv(io.BytesIO(text.encode())),
}


def contracts(folder="papers"):
    write(f"{folder}/M-1.toml", TERMS_FILE)
    write(f"{folder}/M-2/terms.toml", TERMS_FILE.replace("200", "100"))
    return folder


def impacts(results):
    assert results.refusals == []
    return results.to_arrow()["impact_minor"].to_pylist()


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


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_frames_are_checked_against_a_folder_of_contracts(frame):
    results = fx_pipeline.check(
        frame(LINES), contract=contracts(), rates=frame(RATE_FILE), calendar=[frame(CLOSED)]
    )
    assert impacts(results) == [0, 91]


def test_a_rate_frame_may_keep_its_dates_in_its_index_and_be_refused_by_row():
    given = {"contract": contracts(), "calendar": write("closed.csv", CLOSED)}
    rates = pd.DataFrame({"USD/EUR": [Decimal("0.90"), 0.91]}, pd.date_range("2026-03-02", periods=2))
    assert impacts(fx_pipeline.check(write("a.csv", LINES), rates=rates, **given)) == [0, 91]

    rates["USD/EUR"] = [0.9, -1]
    (refusal,) = fx_pipeline.check("a.csv", rates=rates, **given).refusals
    assert (refusal.file, refusal.row) == ("rates frame 1", 2)


def test_an_inbox_may_serve_a_frame_and_a_folder_of_contracts_replaces_its_own():
    write("inbox/rates/r.csv", RATE_FILE)
    write("inbox/calendars/c.csv", CLOSED)
    write("inbox/contracts/M-2.toml", TERMS_FILE)
    assert impacts(fx_pipeline.check([FRAMES["pandas"](LINES), "inbox"])) == [None, 0]

    write("inbox/a.csv", LINES)
    assert impacts(fx_pipeline.check(inbox="inbox", contract=contracts())) == [0, 91]
    checked = json_lines(fx("check", "inbox", "--contract", "papers", "--json"))
    assert [each["impact_minor_total"] for each in checked] == [0, 91]


def test_every_table_is_the_one_that_a_run_stores():
    contracts("data/contracts")
    for name, text in {"a.csv": LINES, "rates/r.csv": RATE_FILE, "calendars/c.csv": CLOSED}.items():
        write(f"data/{name}", text)
    night()
    results = fx_pipeline.check("data")

    def rows(table):
        return sorted(map(str, table.select(sorted({*table.column_names} - {"source_file"})).to_pylist()))

    for name in TABLES.keys() - {"labels", "eval_scores"}:
        stored = pyarrow.dataset.dataset(f".fx-store/{name}").to_table()
        assert (name, rows(results.to_arrow(name))) == (name, rows(stored))
    for name in (TABLES | WHOLE_TABLES).keys() - {"labels", "eval_scores", "versions"}:
        frame = results.to_pandas(name)
        assert len(frame) == sum(map(len, results.batches(name))) > 0
        assert not [column for column, kind in frame.dtypes.items() if kind.kind == "f"]
        assert len(fx_pipeline.check(write("empty.csv", "")).to_pandas(name)) == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"source": None}, "give files"),
        ({"inbox": "other"}, "not as inbox="),
        ({"contracts": None}, "none is called contracts; is it contract"),
        ({"rate_tolerence_bps": 1}, "is it rate_tolerance_bps"),
        ({"rates": {"desk": "r.csv"}}, "rates takes paths and frames"),
        ({"contract": pd.DataFrame()}, "give contract as files"),
        ({"contract": ["papers", "papers/M-1.toml"]}, "not both"),
        ({"contract": "bare"}, "holds no contracts"),
        ({"source": [pd.DataFrame(), pd.DataFrame()]}, "one frame"),
    ],
)
def test_an_argument_that_cannot_be_followed_is_an_error(arguments, complaint):
    contracts()
    write("bare/README", "")
    with pytest.raises(fx_pipeline.UserError, match=complaint):
        list(fx_pipeline.check(**{"source": write("a.csv", LINES)} | arguments))


@pytest.mark.parametrize(
    ("arguments", "notice"),
    [
        ({"source": []}, "Nothing was checked"),
        ({"first_day": "2026-04-01", "sample_lines": 5}, "first_day, sample_lines had no effect"),
        ({"model_trusted": True}, "no model is set"),
        ({"sql_url": "sqlite://"}, "no sql_query is set"),
        ({"contract": "papers", "holidays": "TARGET"}, "contract, holidays had no effect"),
    ],
)
def test_an_argument_without_effect_is_a_warning_and_a_notice(arguments, notice):
    contracts()
    with pytest.warns(UserWarning, match=notice):
        results = fx_pipeline.check(**{"source": write("a.txt", statement())} | arguments)
        (told,) = results.notices
    assert notice in told


def test_a_name_in_columns_that_no_table_has_is_a_warning():
    named = {"merchant": "Shop", "rate": "Mid"}
    with pytest.warns(UserWarning, match="no column 'Shop'") as warned:
        list(fx_pipeline.check(write("a.csv", LINES), columns=named))
    assert len(warned) == 1
    renamed = write("b.csv", LINES.replace("merchant", "Shop").replace("T-", "U-"))
    assert not [
        each for each in fx_pipeline.check(["a.csv", renamed], columns=named).notices if "Shop" in each
    ]


def test_a_column_that_a_layout_names_in_vain_is_asked_for_by_its_role():
    layouts = {"own": {"columns": {"transaction": "ARN", "amount": "Gross"}}}
    frame = pd.read_csv(write("a.csv", LINES), dtype=str).rename(
        columns={"transaction": "X", "amount": "Gross"}
    )
    (refusal,) = fx_pipeline.check(frame, layouts=layouts).refusals
    assert "needs the column ARN" in refusal.cause
    assert "columns.transaction =" in refusal.cause


def test_the_command_names_an_option_without_effect():
    checked = fx("check", write("a.txt", statement()), "--rates", write("r.csv", RATE_FILE))
    assert (checked.exit_code, "rates had no effect" in checked.output) == (0, True)
