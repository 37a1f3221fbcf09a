"""A reviewer's days at the board: finding a line, working through the queue, and being warned."""

import html
import itertools
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from fx_pipeline.board import last_visit
from fx_pipeline.checks import periods
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.domain.wording import signed_major
from fx_pipeline.pipeline import history
from fx_pipeline.store import earlier, references, state
from fx_pipeline.store.tables import PeriodTables
from fx_pipeline_tests.board.serving import run, serving, text_of
from fx_pipeline_tests.board.test_pages import MARKUP_CAUSE, groups, overcharged, rows
from fx_pipeline_tests.building import (
    ORDER_FORM,
    PRINTED,
    RATE_FILE,
    TERMS_FILE,
    fx,
    in_small_batches,
    line,
    query,
    statement,
    write,
)
from fx_pipeline_tests.drifting import DAYS, stepping, write_lines, write_terms


@pytest.fixture
def reader(monkeypatch):
    """The store notes times to the second, so here each event comes a second after the last."""
    seconds, start = itertools.count(), datetime.now(UTC)

    class Clock(datetime):
        @classmethod
        def now(cls, zone):
            return start + timedelta(seconds=next(seconds))

    for module in (state, earlier):
        monkeypatch.setattr(module, "datetime", Clock)
    write("inbox/1.txt", overcharged("M-1", 5))
    run()
    with serving() as reader:
        reader.keeps_cookies = True
        yield reader


def hidden(page):
    found = re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', page.markup)
    return {name: html.unescape(value) for name, value in found}


def save(reader, page, stage, holder="treasury", by="first desk"):
    return reader.post(page.path, hidden(page) | {"stage": stage, "holder": holder, "by": by})


def searched(reader, text, path="/search"):
    page = reader.get(f"{path}?q={text}")
    while page.status == 303:
        page = reader.get(page.headers["location"])
    return page


def test_one_box_finds_a_reference_a_statement_or_a_merchant_in_any_period(reader):
    later = statement([line("TWICE"), line("TWICE")], id="S-20", merchant="M-20", end="2026-09-04")
    write("inbox/2.txt", later.replace("A Shop", "Corner Books"))
    run()
    for text, heading in {
        "AM-1-3": "Line 4, AM-1-3",
        "+am-1-3+": "Line 4, AM-1-3",
        "s-1": "Statement S-1",
        "M-1": "Merchant M-1",
        "corner": "Merchant M-20",
    }.items():
        assert f"<h1>{heading}</h1>" in searched(reader, text).markup
    assert "<h1>Line 4, AM-1-3" in searched(reader, "AM-1-3", "/statements").markup
    assert "2 lines with this reference" in searched(reader, "TWICE").text
    assert "2 statements" in searched(reader, "S-").text
    page = searched(reader, "4111111111111111")
    assert "Nothing was found" in page.text and "4111111111111111" not in page.markup

    write("inbox/1.txt", overcharged("M-1", 2))
    run()
    assert "AM-1-3 was line 4 of S-1" in (page := searched(reader, "AM-1-3")).text
    assert b"AM-1-3" in reader.follow(page.path, "its audit export").content


@pytest.mark.parametrize("index", ["kept", "absent", "damaged", "colliding"])
def test_explain_finds_a_reference_whatever_the_state_of_the_index(index, monkeypatch):
    in_small_batches(monkeypatch, 40)
    if index == "colliding":
        hashes = references._hashes
        monkeypatch.setattr(references, "_hashes", lambda texts: hashes(texts) % 2)
    row = "M-1,S-{0},T-{0}-{1},2026-03-02 10:00,2026-03-06,USD,100,91.80,EUR,0.90,200\n"
    write("inbox/day.csv", PRINTED + "".join(row.format(name, at) for at in range(1, 61) for name in "AB"))
    write("inbox/contracts/M-1.toml", TERMS_FILE)
    write("inbox/rates/sheet.csv", RATE_FILE)
    run()
    if index == "absent":
        shutil.rmtree(".fx-store/references")
    if index == "damaged":
        write(".fx-store/references/period=2026-03-06/data.parquet", "cut short")
    found = json.loads(fx("explain", "T-B-57", "--json").stdout)
    assert (found["statement"], [each["transaction"] for each in found["lines"]]) == ("S-B", ["T-B-57"])
    tables, day = PeriodTables(Path(".fx-store")), date(2026, 3, 6)
    assert [each["transaction"] for each in references.lines_with(tables, ["T-B-57"], 1)] == ["T-B-57"]
    assert bool(tables.stamp("references", day)) == (index in ("kept", "colliding"))


def test_explain_asks_which_of_several_lines_and_reaches_withdrawn_ones():
    write("inbox/1.txt", statement([line("SAME")]))
    write("inbox/2.txt", statement([line("OWN"), line("SAME")], id="S-2", merchant="M-2"))
    run()
    result = fx("explain", "SAME")
    assert result.exit_code == 2 and "explain S-2 --line=2 --merchant=M-2 --currency=EUR" in result.stderr
    assert "--currency=EUR --store=.fx-store" in fx("explain", "SAME", "--store", ".fx-store").stderr
    assert json.loads(fx("explain", "SAME", "--merchant", "M-2", "--json").stdout)["lines"][0]["line"] == 2
    assert "no line with that reference" in fx("explain", "NONE").stderr
    fx("withdraw", "S-2")
    run()
    assert json.loads(fx("explain", "OWN", "--json").stdout)["standing"] == "withdrawn"


def test_currencies_are_ranked_by_worth_and_never_shown_converted():
    row = "M-{0},S-{0},T-{0},2026-03-02 10:00,2026-03-06,USD,100,{1},{0},{2},{3}\n"
    cases = [("EUR", "96.30", "0.90", 700), ("JPY", "15450", "150", 300), ("AED", "367.20", "3.60", 201)]
    write("inbox/day.csv", PRINTED + "".join(row.format(*each) for each in cases))
    write("inbox/rates/sheet.csv", RATE_FILE + "2026-03-02,USD/JPY,150\n2026-03-02,USD/AED,3.60\n")
    for currency, *_ in cases:
        write(f"inbox/contracts/M-{currency}.toml", TERMS_FILE.replace('"EUR"', f'"{currency}"'))
    run()
    with serving() as reader:
        page = reader.get("/queue")
    assert re.findall(r"settled (\S+) (EUR|JPY)", page.text) == [("+4.50", "EUR"), ("+150", "JPY")]
    assert "The ECB has no rate for AED" in page.text


def test_a_drift_is_in_the_queue_with_its_estimate_and_is_no_question():
    write_terms()
    write_lines(stepping(124, 124), DAYS[:9])
    run(inbox="data")
    settings = load_settings()
    (drift,) = history.write_markups(PeriodTables(settings.store), settings)[0].to_pylist()
    with serving() as reader:
        page = reader.get("/queue")
    assert groups(page) == ["The markup drifts across lines that are not exceptions"]
    assert (
        "The sums are estimates." in page.text
        and f"{signed_major(drift['impact_minor'], 2)} EUR" in page.text
    )


def test_a_later_statement_hides_nothing(reader):
    write("inbox/2.txt", statement(id="S-2", merchant="M-2", end="2026-09-04"))
    run()
    page = reader.get("/")
    assert groups(page) == [MARKUP_CAUSE] and "Exceptions 5 of 6" in page.text
    assert "Merchants escalated 1" in page.text
    assert "Other periods may have open items" in reader.follow("/queue", "7 days").text


def test_what_came_since_the_last_visit_is_marked(reader, monkeypatch):
    assert "Since your last visit" not in reader.get("/").text
    write("inbox/1.txt", overcharged("M-1", 6))
    write("inbox/late.txt", overcharged("M-2", 1, id="S-2", end="2026-03-05"))
    write("inbox/new.txt", statement(id="S-3", merchant="M-3", end="2026-04-03"))
    write("inbox/broken.csv", "a,b\n1,2\n")
    run()
    news = "1 statement new · 1 statement new for an earlier period · 1 statement restated · 1 file refused"
    assert re.search("last visit: (.*) Mark as seen", reader.get("/").text)[1] == news
    page = reader.get("/queue")
    assert f"{MARKUP_CAUSE} Late Restated" in page.text
    changed = rows(reader.follow("/", "1 statement new"))[1:]
    assert [row.split()[:2] for row in changed] == [["S-3", "New"], ["S-1", "Restated"], ["S-2", "Late"]]

    write("inbox/unseen.txt", statement(id="S-4", merchant="M-4", end="2026-04-03"))
    run()
    assert reader.post("/seen", {"upto": "1\n€"}).status == 400
    reader.post("/seen", hidden(page))
    assert "Since your last visit: 1 statement new Mark as seen" in reader.get("/").text
    monkeypatch.setattr(last_visit, "AWAY_SECONDS", -1)
    assert "Since your last visit" not in reader.get("/").text


def test_a_group_is_dealt_with_reopened_and_corrected_and_no_finding_changes(reader):
    findings = query("select * from {findings}")
    page = reader.follow("/queue", MARKUP_CAUSE)
    assert [save(reader, page, "raised").status for _ in range(2)] == [303, 303]
    assert "Raised treasury" in reader.get("/queue?holder=treasury").text
    save(reader, reader.get(page.path), "dealt")
    reader.post(page.path, {"note": "Sent to the bank.", "by": "first desk"})
    assert "Nothing is open." in reader.get("/queue").text
    assert groups(reader.follow("/queue", "Dealt with (1)")) == [MARKUP_CAUSE]
    assert query("select * from {findings}") == findings

    write("inbox/1.txt", overcharged("M-1", 4))
    run()
    assert "Nothing is open." in reader.get("/queue").text
    write("inbox/2.txt", overcharged("M-2", 1, id="S-2"))
    run()
    assert "1 new line in 1 statement since first desk recorded “Dealt with”" in reader.get("/queue").text

    write("inbox/1.txt", statement())
    fx("withdraw", "S-2")
    run()
    assert groups(reader.get("/queue")) == []
    assert f"{MARKUP_CAUSE} Corrected" in reader.follow("/queue", "Corrected or gone (1)").text
    page = reader.get(page.path)
    assert "Sent to the bank." in page.text and page.text.count("with treasury") == 2
    assert sorted(row.split()[5] for row in rows(page)[1:]) == ["Corrected", "Withdrawn"]


def test_a_restatement_that_is_wrong_in_another_way_is_not_called_corrected(reader):
    write("inbox/1.txt", statement([line(f"T-{at}", markup="300", settled="92.70") for at in range(5)]))
    run()
    assert f"{MARKUP_CAUSE} Moved to another group" in reader.get("/queue?show=cleared").text


def test_nobody_signs_for_lines_or_over_a_record_that_they_did_not_see(reader):
    page = reader.follow("/queue", MARKUP_CAUSE)
    save(reader, page, "looking")
    refused = save(reader, page, "dealt", by="second desk")
    assert refused.status == 409 and "first desk changed this record" in refused.text
    write("inbox/1.txt", overcharged("M-1", 6))
    run()
    refused = save(reader, refused, "dealt", by="second desk")
    assert refused.status == 409 and "lines changed" in refused.text
    assert save(reader, refused, "waived").status == 400
    assert save(reader, refused, "dealt", "<b>", by="second desk").status == 303
    assert "Dealt with , with <b>. second desk" in reader.get("/history").text


def test_a_note_is_saved_once_and_outlives_its_statement(reader):
    path, note = reader.follow("/statements", "S-1").path, {"note": "Asked the desk.", "by": "first desk"}
    with ThreadPoolExecutor() as clicks:
        assert set(clicks.map(lambda _: reader.post(path, note).status, range(4))) == {303}
    fx("withdraw", "S-1")
    run()
    for page in (reader.get(path), searched(reader, "S-1"), reader.follow("/history", "Statement S-1")):
        assert page.status == 200 and "Withdrawn" in page.text
        assert page.text.count("Asked the desk.") == 1


def test_the_board_and_the_report_agree_on_two_causes_and_on_questions():
    both = [line(f"T-{at}", day="03", markup="300", settled="93.73") for at in range(6)]
    write("inbox/1.txt", statement([*both, line("T-1", day="03", markup="300", settled="93.73")]))
    for merchant in ("M-2", "M-3"):
        write(f"inbox/{merchant}.txt", statement(id="S-2", merchant=merchant, c3=[ORDER_FORM]))
    run()
    with serving() as reader:
        queue, overview = reader.get("/queue"), reader.get("/").text
        report = reader.get("/downloads/report?format=html")
    shown = {}
    for entry in re.findall(r'<li class="group">(.*?)</li>', queue.markup, re.DOTALL):
        title = text_of(re.search("<a .*?</a>", entry)[0])
        shown[title] = re.search(r"Open (\d+) lines? (?:over-settled (\S+))?", text_of(entry)).groups()
    causes = [title for (title,) in query("select title from {causes} where not is_alternative")]
    assert [shown.pop(title) for title in causes] == [("6", "+11.58")] * 2
    for title in causes:
        assert f"{title} 6 1 1 M-1 2026-03-06 EUR +11.58" in report.text
    assert sorted(shown.values()) == [("1", "+93.73"), ("2", None)]
    assert (
        re.search(r"Open questions (\d+)", overview)[1] == re.search(r"(\d+) open question", report.text)[1]
    )


@pytest.mark.parametrize("name", ["1.txt", "1 (corrected).txt", "again.txt"])
def test_a_refused_re_send_warns_on_the_pages_that_it_affects(reader, name):
    write("inbox/2.txt", statement(id="S-2", merchant="M-2"))
    run()
    write(f"inbox/{name}", overcharged("M-1", 6).replace("END OF STATEMENT", ""))
    run()
    for steps in (
        ["/queue"],
        ["/queue", MARKUP_CAUSE],
        ["/merchants", "M-1"],
        ["/statements", "S-1", "Line 1"],
    ):
        assert "A re-send may have been refused" in reader.follow(*steps).text
    for steps in (["/merchants", "M-2"], ["/statements", "S-2"]):
        assert "refus" not in reader.follow(*steps).text
    assert "UTC. It may be a re-send of S-1 (M-1)" in reader.get("/refusals").text


def test_other_terms_mark_a_statement_and_a_refused_contract_warns_its_merchant(reader):
    row = "{0},S-{0},T-{0},2026-03-02 10:00,2026-03-06,USD,100,91.89,EUR,0.90,210\n"
    write("inbox/day.csv", PRINTED + row.format("M-7") + row.format("M-8"))
    write("inbox/rates/sheet.csv", RATE_FILE)
    for merchant in ("M-7", "M-8"):
        write(f"inbox/contracts/{merchant}.toml", TERMS_FILE)
    run()
    reader.get("/")
    write("inbox/contracts/M-7.toml", TERMS_FILE.replace("200", "210"))
    run()
    assert "Since your last visit: 1 statement judged again" in reader.get("/").text
    write("inbox/contracts/M-8.toml", "[markup")
    run()
    assert "contracts/M-8.toml" in reader.get("/merchant?merchant=M-8").text
    assert "refus" not in reader.get("/merchant?merchant=M-7").text


def test_refusals_are_dated_and_complete(reader):
    for number in range(12):
        write(f"inbox/broken-{number}.csv", f"a,b\n1,{number}\n")
    run()
    assert "12 refusals" in reader.get("/").text
    page = reader.follow("/", "All refusals")
    assert len(re.findall(r"broken-\d+\.csv.*? Arrived \d+ \w+ \d{4}, \d\d:\d\d UTC", page.text)) == 12


def test_a_period_that_the_gate_blocks_warns_on_the_pages_that_it_affects(reader, monkeypatch):
    write("inbox/2.txt", statement(id="S-2", merchant="M-2", end="2026-04-03"))
    run()
    write("inbox/1.txt", overcharged("M-1", 6))
    write("inbox/3.txt", statement([line("HELD")], id="S-3", merchant="M-3"))
    warning, check = "The gate blocked the period ending 2026-03-06", periods._check_sample
    with monkeypatch.context() as patch:
        disputed = periods.Verdict(1, ["disputed"])
        patch.setattr(periods, "_check_sample", lambda own: disputed if own.day.month == 3 else check(own))
        run()
    for steps in (["/"], ["/queue", MARKUP_CAUSE], ["/merchants", "M-1"], ["/statements", "S-1"]):
        assert warning in reader.follow(*steps).text
    assert warning in searched(reader, "HELD").text
    assert warning not in reader.follow("/statements", "S-2").text
    run()
    assert warning not in reader.get("/").text


@pytest.mark.parametrize(
    ("least", "bands"),
    [
        ("EUR=0.46", ["Green", "Red"]),
        ("EUR=0.45", ["Red", "Red"]),
        ("GBP=100", ["Red", "Red"]),
    ],
)
def test_small_sums_need_not_escalate_but_an_unknown_sum_does(reader, least, bands):
    unlisted = [line(f"T-{at}", currency="CHF") for at in range(5)]
    write("inbox/2.txt", statement(unlisted, id="S-2", merchant="M-2"))
    run()
    settings = load_settings(escalation_min_sum=least)
    assert history.is_history_stale(tables := PeriodTables(settings.store), settings)
    assert history.write_escalations(tables, settings)["reported"].to_pylist() == bands
    text = reader.get("/merchant?merchant=M-1").text
    assert ("but the sum is too small to escalate" in text) == (bands[0] == "Green")
    assert MARKUP_CAUSE in groups(reader.get("/queue"))
