"""What arrives, leaves and changes in an inbox, and which periods that makes stale."""

import os
import re
import shutil
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from fx_pipeline.domain.settings import Settings, load_settings
from fx_pipeline.pipeline.catalog.refresh import Catalog
from fx_pipeline.store.tables import PeriodTables, TableWriter
from fx_pipeline_tests.building import ALL_IN, RATE_FILE, TERMS_FILE, fx, line, query, statement, write
from fx_pipeline_tests.nights import night, table

A = statement([line()])
B = statement([line(markup="210", settled="91.89")])


def statuses():
    return [status for (status,) in query("select status from {statements} order by period, statement")]


QUIET = ([], [])


def test_a_late_file_redoes_its_own_period_however_old():
    write("data/new.txt", statement(id="S-2", end="2026-03-09"))
    assert night() == ([9], [])
    write("data/deep/er/late.txt", A)
    assert night() == ([6], [])


def test_stored_lines_are_read_from_just_the_row_groups_that_are_wanted(monkeypatch):
    monkeypatch.setattr(TableWriter, "group_rows", 16)
    write("data/lines.csv", table(32) + table(32).removeprefix(ALL_IN).replace("L-1,T", "L-2,U"))
    night()
    tables, day, columns = PeriodTables(Path(".fx-store")), date(2026, 3, 6), ["statement_version", "line"]
    rows = tables.read("lines", day, columns).to_pylist()
    batches = tables.batches("lines", day, 40, columns)
    assert [batch.to_pylist() for batch in batches] == [rows[:40], rows[40:]]
    groups = tables.rows_of("lines", day, [rows[-1]["statement_version"]], columns)
    assert [group.to_pylist() for group in groups] == [rows[32:48], rows[48:]]
    assert list(tables.rows_of("lines", day, [], columns)) == []
    places = [0, 15, 16, 63]
    assert tables.take("lines", day, np.array(places), columns).to_pylist() == [rows[at] for at in places]


def test_archiving_moving_touching_and_copying_change_nothing():
    path = write("data/a.txt", B)
    night()
    os.utime(path)
    write("data/copy.txt", B.replace("\n", "\r\n"))
    assert night() == QUIET
    path.rename("data/moved.txt")
    assert night() == QUIET
    shutil.rmtree("data")
    write("data/README.md", "Drop statements here.")
    assert night() == QUIET
    assert statuses() == ["EXCEPTIONS"]


def test_a_statement_restated_and_restated_back_ends_as_it_began_even_with_its_time_kept():
    for text, status in ((A, "NO-EXCEPTIONS"), (B, "EXCEPTIONS"), (A, "NO-EXCEPTIONS")):
        os.utime(write("data/a.txt", text), (0, 0))
        assert (night(), statuses()) == (([6], []), [status])
    assert query("select standing from {versions}") == [("superseded",), ("superseded",), ("current",)]


def test_a_restatement_beside_the_old_file_stands_when_that_is_moved_or_both_come_back():
    write("data/a.txt", A)
    night()
    write("data/b.txt", B)
    assert night() == ([6], [])
    Path("data/a.txt").rename("data/z.txt")
    assert night() == QUIET
    Path("data").rename("away")
    Path("data").mkdir()
    night()
    shutil.copytree("away", "data", dirs_exist_ok=True)
    assert (night(), statuses()) == (QUIET, ["EXCEPTIONS"])


def test_a_restatement_into_another_period_empties_the_first():
    write("data/a.txt", A)
    night()
    write("data/a.txt", statement([line()], end="2026-03-09"))
    assert night() == ([6, 9], [])
    assert query("select period from {findings}") == [(date(2026, 3, 9),)]


def test_rival_versions_are_refused_until_one_leaves():
    write("data/a.txt", A)
    write("data/b.txt", B)
    for _ in range(2):
        days, refusals = night()
        assert (days, [each.split(":")[0] for each in refusals]) == ([], ["a.txt", "b.txt"])
    Path("data/a.txt").unlink()
    assert (night(), statuses()) == (([6], []), ["EXCEPTIONS"])


def test_a_damaged_restatement_leaves_the_results_and_is_reported_until_mended():
    write("data/a.txt", B)
    night()
    write("data/a.txt", A[:600])
    assert [len(night()[1]) for _ in range(2)] == [1, 1]
    assert statuses() == ["EXCEPTIONS"]
    write("data/a.txt", A)
    assert (night(), statuses()) == (([6], []), ["NO-EXCEPTIONS"])


def test_a_period_outside_the_stores_days_is_refused_naming_the_setting():
    last_day = load_settings().last_day
    write("data/old.txt", statement(end="2019-12-31"))
    write("data/edge.txt", statement(id="S-2", end=str(last_day)))
    write("data/future.txt", statement(id="S-3", end=str(last_day + timedelta(days=1))))
    days, refusals = night()
    assert (days, ["FX_FIRST_DAY" in each for each in refusals]) == ([last_day.day], [True, True])
    assert night(first_day="2019-01-01")[0] == [31]


def test_a_period_too_far_ahead_is_taken_when_its_time_comes_and_other_days_rebuild_nothing(monkeypatch):
    write("data/a.txt", A)

    def night_until(day):
        monkeypatch.setattr(Settings, "last_day", date(2026, 3, day))
        return night()[0], Path(".fx-store/versions/data.parquet").stat().st_mtime_ns

    early, still_early, in_time, later = map(night_until, (4, 5, 6, 7))
    assert [days for days, _ in (early, still_early, in_time, later)] == [[], [], [6], []]
    assert early[1] == still_early[1] != in_time[1] == later[1]


def test_a_tolerance_redoes_every_period():
    write("data/a.txt", B)
    night()
    assert (night(markup_tolerance_bps=10), statuses()) == (([6], []), ["NO-EXCEPTIONS"])


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"PAR1")])
def test_a_lost_or_damaged_table_is_made_again(damage):
    write("data/a.txt", B)
    night()
    damage(Path(".fx-store/statements/period=2026-03-06/data.parquet"))
    assert (night(), statuses()) == (([6], []), ["EXCEPTIONS"])


def test_everything_can_be_rebuilt_from_state_alone():
    for text in (A, B):
        write("data/a.txt", text)
        night()
    Path("data/a.txt").unlink()
    night()
    before = query("select * from {findings}")
    for folder in Path(".fx-store").iterdir():
        if folder.is_dir() and folder.name != "state":
            shutil.rmtree(folder)
    assert night() == ([6], [])
    assert query("select * from {findings}") == before


def test_an_unchanged_night_opens_no_file(monkeypatch):
    write("data/a.txt", A)
    night()
    opened, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.append(path) or read_bytes(path))
    assert night() == QUIET
    assert opened
    assert [path for path in opened if "data" in path.parts or "inputs" in path.parts] == []


def table_row(merchant, day, settled, transaction=None):
    transaction = transaction or f"T-{day}"
    return f"{merchant},S-{day},{transaction},2026-03-{day} 10:00,2026-03-{day},USD,1000.00,{settled},EUR\n"


@pytest.fixture
def three_periods():
    write(
        "data/lines.csv",
        ALL_IN
        + table_row("M-1", "02", "882.00")
        + table_row("M-1", "03", "891.80")
        + table_row("M-2", "04", "901.60"),
    )
    write("data/rates/march.csv", RATE_FILE)
    write("data/contracts/M-1.toml", "effective_from = 2026-01-01" + TERMS_FILE)
    assert night() == ([2, 3, 4], [])
    assert statuses() == ["NO-EXCEPTIONS", "NO-EXCEPTIONS", "NEEDS-REVIEW"]


def test_a_contract_redoes_its_merchants_periods_from_its_date(three_periods):
    write("data/contracts/M-2.toml", TERMS_FILE)
    assert (night(), statuses()) == (([4], []), ["NO-EXCEPTIONS"] * 3)
    write(
        "data/contracts/M-1/later.toml",
        "effective_from = 2026-03-03\n[markup]\nrules = [{ when = {}, bps = 100 }]",
    )
    assert (night(), statuses()) == (([3], []), ["NO-EXCEPTIONS", "EXCEPTIONS", "NO-EXCEPTIONS"])


def test_a_rate_or_closed_day_redoes_only_the_periods_that_use_it(three_periods):
    write("data/rates/march.csv", RATE_FILE + "2026-03-10,USD/EUR,0.96\n2026-03-03,CHF/EUR,1.1\n")
    write("data/calendars/closed.csv", "date\n2026-03-20\n")
    assert night() == QUIET
    write("data/rates/march.csv", RATE_FILE.replace("0.91", "0.92"))
    # The 4th has no contract, so the range of its cost rests on the 3rd's rate.
    assert (night(), statuses()[1]) == (([3, 4], []), "EXCEPTIONS")
    write("data/calendars/closed.csv", "date\n2026-03-02\n")
    assert (night(), statuses()[0]) == (([2], []), "EXCEPTIONS")


def test_a_rate_file_a_night_keeps_few_packs_and_every_rate(three_periods):
    for day in range(10, 22):
        write(f"data/rates/{day}.csv", f"date,pair,rate\n2026-03-{day},USD/EUR,0.{day}\n")
        snapshot = Catalog(load_settings()).refresh()
    assert len(snapshot.index["packs"]["rates"]) == 5
    later = [row for row in snapshot.reference.rates.to_pylist() if row["date"].day >= 10]
    assert sorted((row["date"].day, row["source_file"]) for row in later) == [
        (day, f"rates/{day}.csv") for day in range(10, 22)
    ]
    assert night() == QUIET


def test_archived_contracts_and_rates_still_serve(three_periods):
    shutil.rmtree("data")
    Path("data").mkdir()
    assert night() == QUIET


def test_an_archived_file_stops_serving_when_withdrawn_or_moved_elsewhere(three_periods):
    Path("data/contracts/M-1.toml").rename("data/contracts/M-2.toml")
    assert (night(), statuses()) == (([2, 3, 4], []), ["NEEDS-REVIEW", "NEEDS-REVIEW", "NO-EXCEPTIONS"])
    assert "take it out" in fx("withdraw", "rates/march.csv").stderr
    Path("data/rates/march.csv").unlink()
    assert night() == QUIET
    fx("withdraw", "rates/march.csv")
    night()
    assert statuses() == ["NEEDS-REVIEW"] * 3


def test_a_paper_taken_from_beside_its_contract_serves_until_it_is_withdrawn(three_periods):
    later = write(
        "data/contracts/M-1 amendment.toml", "effective_from = 2026-03-03\n[rounding]\nrounding = 'truncate'"
    )
    assert night() == ([3], [])
    later.unlink()
    assert night() == QUIET
    fx("withdraw", "contracts/M-1 amendment.toml")
    assert night() == ([3], [])


def test_a_table_taken_in_half_written_ends_as_if_it_had_arrived_whole():
    rows = table_row("M-1", "04", "901.60") + table_row("M-1", "02", "882.00")
    whole = ALL_IN.replace("statement,", "") + re.sub(r"S-0.,", "", rows)
    for length in (whole.index("M-1,T-02"), len(whole) - 9, len(whole)):
        write("data/export.csv", whole[:length])
        night()
    assert query("select statement, line_count from {statements}") == [("export@2026-03-02", 2)]


def test_archiving_an_expired_contract_or_one_calendar_of_two_keeps_results(three_periods):
    write("data/calendars/spring.csv", "date\n2026-03-02\n")
    write("data/calendars/winter.csv", "date\n2026-12-25\n")
    write("data/contracts/M-1/next.toml", "effective_from = 2026-07-01" + TERMS_FILE.replace("200", "90"))
    assert night() == ([2], [])
    Path("data/calendars/spring.csv").unlink()
    Path("data/contracts/M-1.toml").unlink()
    assert night() == QUIET


def test_a_parsing_setting_that_is_forgotten_loses_nothing_and_one_that_is_corrected_replaces():
    write(
        "data/export.csv",
        ALL_IN.replace("statement,", "") + "M-1,A,02/03/2026,04/03/2026,USD,1.00,0.90,EUR\n",
    )
    for order, period in (("MDY", date(2026, 4, 3)), ("DMY", date(2026, 3, 4)), ("MDY", date(2026, 4, 3))):
        night(date_order=order)
        days, refusals = night()
        assert (days, len(refusals)) == ([], 1)
        assert query("select period from {statements}") == [(period,)]


def test_a_parsing_setting_does_not_bring_back_a_replaced_or_withdrawn_statement():
    write("data/a.txt", A)
    write("data/c.txt", statement(id="S-2"))
    night()
    later = write("data/b.txt", B)
    fx("withdraw", "S-2")
    night()
    later.unlink()
    assert (night(date_order="DMY"), statuses()) == (QUIET, ["EXCEPTIONS"])
    assert "a.txt holds an earlier version" in Catalog(load_settings()).refresh().index["notices"][0]


def test_giving_a_refused_file_its_right_ending_clears_the_refusal():
    misnamed = write("data/a.csv", A)
    assert len(night()[1]) == 1
    misnamed.rename("data/a.txt")
    assert night() == ([6], [])


def test_a_new_parsing_setting_does_not_reread_archived_files(three_periods):
    shutil.rmtree("data")
    Path("data").mkdir()
    night()
    assert night(decimal_mark=",") == QUIET


def test_a_batch_replayed_on_a_later_night_is_a_question_while_the_first_stands(three_periods):
    write("data/again.csv", ALL_IN + table_row("M-1", "05", "911.40", "T-02"))
    assert (night(), statuses()[-1]) == (([5], []), "NEEDS-REVIEW")
    write("data/restated.csv", ALL_IN + table_row("M-1", "02", "882.00", "T-other"))
    assert (night(), statuses()[-1]) == (([2, 5], []), "NO-EXCEPTIONS")
