import io
import json
import re
import shutil
from pathlib import Path

import openpyxl
import pytest

from fx_pipeline.board import queue_pages
from fx_pipeline.store.browsing import BrowsedTables
from fx_pipeline_tests.board.serving import run, serving, text_of
from fx_pipeline_tests.building import (
    ORDER_FORM,
    PRINTED,
    RATE_FILE,
    ROOT,
    TERMS_FILE,
    fx,
    in_small_batches,
    line,
    statement,
    write,
)

SCRIPT = "<script>alert(1)</script>"
ACTS = re.compile(
    r"credit|debit|(?<!\|)revers|resettl|repric|waive|approv|\bclos(e|ing)\b|blame|\bowed", re.IGNORECASE
)
MARKUP_CAUSE = "Markup 10 bps above the contract's"


def overcharged(merchant, count, conforming=0, **more):
    """Each of the first lines settles 9 cents over."""
    name = f"{merchant}{more.get('end', '')}"
    lines = [line(f"A{name}-{at}", markup="210", settled="91.89") for at in range(count)]
    lines += [
        line(f"B{name}-{at}", markup="0", amount="-100.00", settled="-90.00") for at in range(conforming)
    ]
    terms = ["The markup is 200 basis points.", "Refunds carry no markup."]
    return statement(lines, merchant=merchant, c3=terms, **more)


@pytest.fixture(scope="module")
def morning(tmp_path_factory):
    """M-1 is Red twice running. M-2 shares its cause. M-3 is larger, but has too few lines to measure."""
    folder = tmp_path_factory.mktemp("morning")
    inbox = folder / "inbox"
    write(inbox / "1.txt", overcharged("M-1", 5))
    write(inbox / "2.txt", overcharged("M-1", 3, 3, id="S-2", end="2026-04-03"))
    write(inbox / "3.txt", overcharged("M-2", 2, id="S-3", end="2026-04-03"))
    write(inbox / "4.txt", statement([line("C"), line("C")], id="S-4", merchant="M-3"))
    write(inbox / "5.txt", statement(id="S-5", merchant="M-4", c3=[ORDER_FORM]))
    write(inbox / "broken.csv", "a,b\n1,2\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run(store=folder / "store")
        with serving(store=folder / "store") as reader:
            yield reader


def groups(page):
    return [text for text, link in page.links if link.startswith("/group")]


def rows(page):
    return [text_of(each) for each in re.findall(r"<tr>(.*?)</tr>", page.markup, re.DOTALL)]


def test_the_overview_says_what_needs_a_person(morning):
    page = morning.get("/")
    assert "Exceptions 11 of 16 lines in 5 statements" in page.text
    assert "Merchants escalated 1 1 Red (1 twice running)" in page.text
    assert "Open questions 1" in page.text
    assert "1 refusal" in page.text and "broken.csv" in page.text
    assert {"3 Apr 2026 2 8 5 0 62.50% exceptions", "EUR +92.70 0.00 +92.70"} <= set(rows(page))


def test_the_queue_puts_money_first_and_one_cause_in_one_group(morning):
    page = morning.get("/queue")
    assert groups(page) == ["Converted twice, no single cause", MARKUP_CAUSE, "Waiting on a question"]
    for order in ("escalation", "lines"):
        assert groups(morning.get(f"/queue?order={order}"))[0] == MARKUP_CAUSE
    assert (
        "2 merchants · 3 statements · began 6 Mar 2026, last seen 3 Apr 2026 Red twice running Open 10 lines"
        in page.text
    )
    group = morning.follow("/queue", MARKUP_CAUSE)
    assert [text for text, link in group.links if link.startswith("/statement?")] == ["S-1", "S-2", "S-3"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("q=m-2", [MARKUP_CAUSE]),
        ("level=Red", [MARKUP_CAUSE]),
        ("basis=transaction-identity", ["Converted twice, no single cause"]),
        ("settlement_currency=GBP", []),
        ("from=2026-04-01", [MARKUP_CAUSE]),
        ("to=2020-01-01", []),
    ],
)
def test_the_queue_is_filtered(morning, query, expected):
    page = morning.get(f"/queue?{query}")
    assert (page.status, groups(page)) == (200, expected)


def test_the_queue_is_paged(morning, monkeypatch):
    monkeypatch.setattr(queue_pages, "_GROUPS", 2)
    assert groups(morning.follow("/queue", "Next")) == ["Waiting on a question"]
    assert len(groups(morning.follow("/queue", "Next", "Previous"))) == 2


def test_an_earlier_range_shows_the_escalation_of_its_time(morning):
    assert "It was Red the time before too." in rows(morning.get("/merchants"))[1]
    assert rows(morning.get("/merchants?to=2026-03-31"))[1].startswith(
        "M-1 Red 5 of 5 lines in 2026-03 were off contract, which is 5% or more. 100.00%"
    )


def test_a_statement_shows_its_cause_lines_and_the_cited_sentence(morning):
    page = morning.follow("/statements", "S-2")
    assert "explains 3 of 3 exceptions" in page.text
    assert [text_of(each) for each in re.findall("<mark>(.*?)</mark>", page.markup)] == [
        "Cited: The markup is 200 basis points."
    ]
    assert [row[:32] for row in rows(page)[1:]] == [
        f"Line {at} Markup off contract +0.09" for at in (1, 2, 3)
    ]
    assert len(rows(morning.follow(page.path, "All (6)"))) == 1 + 6


def test_a_line_shows_the_working_that_its_audit_export_holds(morning):
    page = morning.follow("/statements", "S-2", "Line 2")
    (exported,) = json.loads(morning.follow(page.path, "JSON").content)["lines"]
    assert (exported["line"], exported["impact_minor"]) == (2, 9)
    assert exported["arithmetic"]
    for step in exported["arithmetic"]:
        assert f"{step['working']} = {step['value']}" in page.text
    assert b"CROSS-CURRENCY SETTLEMENT STATEMENT" in morning.follow(page.path, "2.txt").content


def test_a_trend_is_a_chart_and_a_table(morning):
    page = morning.follow("/merchants", "M-1")
    march, april = map(float, re.findall(r'<rect class="red"[^>]* height="([\d.]+)"', page.markup))
    assert march == 2 * april
    assert any(row.startswith("2026-04 6 3 50.00% Red Red 3 of 6 lines") for row in rows(page))
    assert "<rect" not in morning.follow("/merchants", "M-3").markup


def test_reports_are_downloads(morning):
    def report(ending):
        return morning.get(f"/downloads/report?from=2026-04-01&to=2026-04-30&format={ending}")

    assert len(report("csv").content.splitlines()) == 1 + 8
    assert openpyxl.load_workbook(io.BytesIO(report("xlsx").content)).sheetnames
    assert report("html").headers["content-disposition"].startswith("attachment")
    assert report("exe").status == 400


def test_every_link_leads_to_a_page_that_only_measures(morning):
    pages = morning.crawl()
    assert len({page.path.partition("?")[0] for page in pages}) >= 14
    assert [page.path for page in pages if page.status != 200] == []
    templates = [path.read_text() for path in (ROOT / "fx_pipeline/board/templates").iterdir()]
    controls = [name for page in pages for name, _ in page.links]
    assert [match[0] for text in templates + controls if (match := ACTS.search(text))] == []
    outside = {link for page in pages for _, link in page.links if not link.startswith(("/", "#"))}
    assert {link.split("/")[2] for link in outside} == {"127.0.0.1:3000"}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/queue?from=yesterday", 400),
        ("/queue?from=2026-05-01&to=2026-04-01", 400),
        ("/queue?page=-1", 400),
        ("/queue?page=999", 200),
        ("/?to=0001-01-01", 200),
        ("/merchants?from=9999-12-31", 200),
        ("/group?group=none", 200),
        ("/group?group=none&level=Red&changed=1", 200),
        ("/queue?order=none&show=none&holder=none", 200),
        ("/search", 200),
        ("/search?q=%00%25%5C", 200),
        ("/statement", 404),
        ("/statement?merchant=M-1&statement=none&settlement_currency=EUR", 404),
        ("/merchant?merchant=nobody", 404),
        ("/line?period_end=2026-03-06&merchant=M-1&statement=S-1&settlement_currency=EUR&line=6", 404),
        ("/downloads/input?sha256=../../store.json&name=x", 404),
        ("/proposal?id=1", 400),
        ("/nowhere", 404),
    ],
)
def test_a_wrong_address_gets_a_page(morning, path, status):
    page = morning.get(path)
    assert (page.status, "<h1>" in page.markup) == (status, True)


def test_text_from_inputs_stays_text():
    name = '<script>"M&1'
    write(f"inbox/{SCRIPT.replace('/', '')}.txt", statement(notes=[f"Please credit {SCRIPT}"], c3=[SCRIPT]))
    row = f'"<script>""M&1",{SCRIPT},{SCRIPT},2026-03-02 10:00,2026-03-06,USD,100,91.89,EUR,0.90,210\n'
    write("inbox/table.csv", PRINTED + row)
    run()
    with serving() as reader:
        page = reader.follow("/merchants", name)
        assert reader.post(page.path, {"note": SCRIPT, "by": SCRIPT}).status == 303
        assert f"{SCRIPT} {SCRIPT}," in reader.get(page.path).text
        pages = [each for each in reader.crawl(most_alike=8) if "text/html" in each.headers["content-type"]]
        pages += [
            reader.get(path) for path in ('/search?q="><script>', "/search?q=script", "/queue?q=<script>")
        ]
    assert [page.path for page in pages if page.status != 200 or "<script" in page.markup] == []
    assert {"/statement", "/line", "/clause", "/questions"} <= {
        page.path.partition("?")[0] for page in pages if SCRIPT in page.text
    }


def test_an_empty_store_is_shown_and_left_alone():
    with serving() as reader:
        assert "No results yet" in reader.get("/").text
        assert {page.status for page in reader.crawl()} == {200}
        assert "nothing is stored" in reader.get("/downloads/report?format=csv").text
    assert not Path(".fx-store").exists()


def test_a_store_of_the_first_release_is_shown_and_left_alone():
    shutil.unpack_archive(ROOT / "fx_pipeline_tests/store/format-1.zip", ".fx-store")
    files = set(Path(".fx-store").rglob("*"))
    with serving() as reader:
        assert groups(reader.get("/")) == ["Exceptions not yet searched for a cause"]
        pages = reader.crawl(skipping="/downloads/audit")
        assert "-10.00 EUR" in reader.follow("/statements", "S-4", "Line 2").text
    assert [page.path for page in pages if page.status != 200] == []
    assert set(Path(".fx-store").rglob("*")) == files


def test_a_restatement_shows_at_once_and_keeps_its_link_and_notes():
    write("inbox/1.txt", overcharged("M-1", 2))
    run()
    with serving() as reader:
        path = reader.follow("/statements", "S-1").path
        reader.post(path, {"note": "Asked the desk.", "by": "first desk"})
        reader.post(
            reader.follow("/", MARKUP_CAUSE).path, {"note": "Known since Monday.", "by": "first desk"}
        )
        assert reader.post(path, {"note": " ", "by": "first desk"}).status == 400
        write("inbox/1.txt", overcharged("M-1", 3))
        run()
        page = reader.get(path)
        assert "Exceptions 3 of 3" in page.text and "Asked the desk. first desk" in page.text
        assert "Exceptions 3 of 3" in (overview := reader.get("/").text) and "Known since Monday." in overview
        assert len(json.loads(reader.follow(path, "JSON of version 1").content)["lines"]) == 2

        Path(".fx-store/statements/period=2026-03-06/data.parquet").write_bytes(b"cut short")
        for path in ("/", "/costs", "/costs?merchant=M-1"):
            assert reader.get(path).text.count("No finished result for 2026-03-06") == 1


def test_a_long_statement_is_paged_from_its_own_row_groups(monkeypatch):
    in_small_batches(monkeypatch, 40)
    row = "M-1,S-{0},T-{0}-{1},2026-03-02 10:00,2026-03-06,USD,100,{2},EUR,0.90,200\n"
    lines = (row.format(name, at, "99" if at % 2 else "91.80") for at in range(1, 131) for name in "ABC")
    write("inbox/day.csv", PRINTED + "".join(lines))
    write("inbox/contracts/M-1.toml", TERMS_FILE)
    write("inbox/rates/sheet.csv", RATE_FILE)
    run()
    read, real = [], BrowsedTables._read_beginning
    monkeypatch.setattr(BrowsedTables, "_read_beginning", lambda *each: read.append(each) or real(*each))
    with serving() as reader:
        reader.get("/")
        assert read == []
        first = reader.follow("/statements", "S-B")
        second = reader.follow(first.path, "Next")
        assert re.findall(r"T-\w-\d+", first.text + second.text) == [f"T-B-{at}" for at in range(1, 131, 2)]
        assert "51 to 65 of 65 lines" in second.text
        assert 3 <= len({each[4] for each in read if each[1] == "findings"}) <= 5
        last = re.findall(r"Line (\d+)", second.text)[-1]
        assert "T-B-129" in reader.get(first.path.replace("/statement", "/line") + f"&line={last}").text


def test_evals_show_the_stored_scores_and_recorded_runs():
    fx("demo", "inbox")
    for folder in ("statements", "labels"):
        for path in sorted(Path("inbox", folder).iterdir())[2:]:
            path.unlink()
    run()
    assert fx("eval", "--inbox", "inbox").exit_code == 0
    with serving() as reader:
        page = reader.get("/evals")
    assert "All 2 of 2" in page.text and "product, on labels" in page.text
