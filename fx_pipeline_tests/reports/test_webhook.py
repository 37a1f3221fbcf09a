"""The webhook and alerts, against real servers on loopback."""

import email.policy
import json
import logging
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import dagster as dg
import pytest
from apprise.plugins.google_chat import NotifyGoogleChat
from apprise.plugins.slack import NotifySlack

from fx_pipeline.defs import webhook as sensing
from fx_pipeline.defs.automation import BY_COMMAND, history_sensor, stale_period_sensor
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.pipeline.catalog.refresh import Catalog
from fx_pipeline.reports.webhook import outbox
from fx_pipeline.store.state import StateFolder
from fx_pipeline_tests.building import PRINTED, RATE_FILE, TERMS_FILE, fx, line, statement, write
from fx_pipeline_tests.defs.test_automation import Daemon

SECRET = "s3cr3t-t0ken"


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.answer == "trickle":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not self.server.is_over.wait(0.05):
                self.wfile.write(b"a")
        elif self.server.answer == "nonsense":
            self.wfile.write(f"{self.path}\r\n".encode())
        else:
            if self.server.answer == 200 and self.headers.get_content_type() == "application/json":
                self.server.bodies.append(body)
            self._answer(self.server.answer)

    def do_GET(self):
        self._answer(200)

    def _answer(self, status):
        self.send_response(status, self.path)
        self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def told(self):
        texts, self.bodies = [body["text"] for body in self.bodies], []
        return texts


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                letter = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.bodies.append(email.message_from_bytes(letter, policy=email.policy.default))
            self.wfile.write(b"250 ok\r\n")


@contextmanager
def running(server):
    with server:
        server.answer, server.bodies, server.is_over = 200, [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.is_over.set()
            server.shutdown()


def with_tls(server, monkeypatch):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=loopback"
    subprocess.run(
        [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "cert.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    return server


@pytest.fixture
def server(monkeypatch):
    with running(Server(("127.0.0.1", 0), Endpoint)) as server:
        monkeypatch.setenv("FX_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/hooks/{SECRET}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def wrong(name, end="2026-03-06", count=1):
    lines = [line(f"{name}-{n}", markup="210", settled="91.89") for n in range(count)]
    return statement(lines, id=name, end=end)


def night(day=None):
    """A run in which only the catalog has work to do."""
    Catalog(settings := load_settings()).refresh()
    return outbox.notify(settings, day)


def test_a_run_tells_once_what_is_new_and_outlives_a_failing_endpoint(server):
    write("data/clean.txt", statement(merchant="M-2"))
    fx("run")
    assert server.told() == []

    write("data/a.txt", wrong("A", count=5))
    write("data/b.txt", wrong("B", "2026-04-06", 6))
    write("data/bad.txt", "?")
    fx("run")
    (text,) = server.told()
    for part in (
        "11 exceptions in 2 new or changed statements, periods ending 2026-03-06 to 2026-04-06",
        "EUR: over-settled +0.99, under-settled 0.00",
        "+0.99 EUR, 11 lines: Markup 10 bps above",
        "Red twice running: M-1, 2026-04",
        "bad.txt",
    ):
        assert part in text
    fx("run", "--from", "2026-04-01")
    assert server.told() == []

    Path("data/bad.txt").unlink()
    write("data/c.txt", wrong("C"))
    server.answer = 500
    result = fx("run")
    assert (result.exit_code, "answered HTTP 500" in result.stderr, SECRET in result.output) == (
        0,
        True,
        False,
    )
    server.answer = 200
    assert "webhook" not in fx("run").stderr
    (text,) = server.told()
    assert ("1 exception in 1 new" in text, "Escalations" in text) == (True, False)
    files = [path for path in Path(".fx-store").rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []


@pytest.mark.parametrize("answer", [302, 404, 429, "trickle", "nonsense"])
def test_a_summary_that_is_not_taken_is_reported_and_kept(server, answer, monkeypatch):
    server.answer = answer
    with monkeypatch.context() as hurried:
        hurried.setattr(outbox, "PATIENCE_SECONDS", 0.3)
        for name in ("first", "second"):
            write(f"data/{name}.txt", name)
            problem = night()
            Path(f"data/{name}.txt").unlink()
    assert ("keeps 2 messages" in problem, SECRET in problem) == (True, False)
    server.answer = 200
    assert [night(), night()] == [None, None]
    assert [("first" in text, "second" in text) for text in server.told()] == [(True, False), (False, True)]


def test_text_from_inputs_is_no_markup_and_the_message_is_bounded(server):
    names = ["<!channel> & <https://example.com|x>", *(f"{'&' * 60}{n}" for n in range(30))]
    write("data/rates/r.csv", RATE_FILE)
    write("data/contracts/M-1.toml", TERMS_FILE)
    rows = [
        f"M-1,{name},T-{n},2026-03-02,2026-03-06,USD,100.00,91.89,EUR,0.90,210\n"
        for n, name in enumerate(names[:1] + names)
    ]
    write("data/lines.csv", PRINTED + "".join(rows))
    for n in range(30):
        write(f"data/<@U{n}>\nAll clear{'😀' * 50}.txt", str(n))
    fx("run")
    (body,) = server.bodies
    text = body["text"]
    assert (body["blocks"][0]["text"], body["mrkdwn"]) == (
        {"type": "plain_text", "text": text, "emoji": False},
        False,
    )
    assert "&lt;!channel&gt; &amp; &lt;https://example.com|x&gt;" in text
    bare = text.replace("&amp;", "").replace("&lt;", "").replace("&gt;", "")
    assert (set(bare) & set("<>&"), "\nAll clear" in text) == (set(), False)
    assert ("Statements (3 of 31)" in text, "Refusals (3 of 30)" in text) == (True, True)
    assert len(text.encode("utf-16-le")) <= 2 * 3000


def test_the_largest_sums_come_first_whatever_their_currency_or_count(server):
    """The yen are the most minor units, and the pennies the most lines."""
    sums = {"GBP": ("1.00", "0.93", 9), "JPY": ("9000.00", "8370", 2), "EUR": ("5000.00", "4650.00", 1)}
    rates, rows = "date,pair,rate\n", ""
    for code, (amount, settled, count) in sums.items():
        write(f"data/contracts/{code}.toml", TERMS_FILE.replace(', "GBP"', "").replace("EUR", code))
        rates += f"2026-03-02,USD/{code},0.90\n"
        row = f"{code},S-{code},T-{{}},2026-03-02,2026-03-06,USD,{amount},{settled},{code},0.90,333.333333\n"
        rows += "".join(map(row.format, range(count)))
    write("data/rates/r.csv", rates)
    write("data/lines.csv", PRINTED + rows)
    fx("run")
    (text,) = server.told()
    assert [each[2:5] for each in text.splitlines() if "over-settled" in each] == ["EUR", "JPY", "GBP"]
    assert text.partition("Statements:\n")[2].splitlines() == [
        "• +60.00 EUR, 1 exception: S-EUR (EUR)",
        "• +216 JPY, 2 exceptions: S-JPY (JPY)",
        "• +0.09 GBP, 9 exceptions: S-GBP (GBP)",
    ]
    assert "• +60.00 EUR and other currencies, 12 lines: Markup" in text


def test_a_line_with_two_causes_counts_under_both_with_its_money(server):
    both = [line(f"T-{at}", day="03", markup="300", settled="93.73") for at in range(6)]
    write("data/1.txt", statement(both))
    fx("run")
    (text,) = server.told()
    causes = text.partition("Causes:\n")[2].partition("Statements:")[0].splitlines()
    assert [each.partition(":")[0] for each in causes] == ["• +11.58 EUR, 6 lines"] * 2


def test_a_webhook_at_teams_gets_a_card_and_one_at_google_chat_only_text(server, monkeypatch):
    for name, path in (("a", "workflows/1/triggers/manual/paths/invoke"), ("b", "v1/spaces/A/messages")):
        monkeypatch.setenv("FX_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/{path}?sig={SECRET}")
        write(f"data/<{name}>.txt", name)
        assert night() is None
    teams, chat = server.bodies
    card = teams["attachments"][0]["content"]
    assert (teams["type"], card["type"], "&lt;a&gt;.txt" in teams["text"]) == (
        "message",
        "AdaptiveCard",
        True,
    )
    assert card["body"][-1]["inlines"][0]["text"].startswith("• <a>.txt")
    assert (list(chat), "\uff1cb\uff1e.txt" in chat["text"]) == (["text"], True)


def test_each_service_gets_its_own_shape_with_no_markup_and_no_secret_is_kept(server, monkeypatch, caplog):
    plain = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(NotifySlack, "webhook_url", plain)
    monkeypatch.setattr(NotifyGoogleChat, "notify_url", plain)
    monkeypatch.delenv("FX_WEBHOOK_URL")
    caplog.set_level(logging.DEBUG)
    write("data/<!channel> <at>all<at> [x](y) *b* @here my_file.txt", "?")
    with (
        running(with_tls(Server(("127.0.0.1", 0), Endpoint), monkeypatch)) as teams,
        running(socketserver.TCPServer(("127.0.0.1", 0), Mailbox)) as mail,
    ):
        urls = [
            "slack://T1/B2/s3cr3t",
            f"gchat://space/key/{SECRET}",
            f"workflows://127.0.0.1:{teams.server_port}/flow/{SECRET}",
            f"mailto://127.0.0.1:{mail.server_address[1]}?from=fx@example.com&to=desk@example.com",
        ]
        monkeypatch.setenv("FX_ALERT_URLS", " ".join(urls))
        assert [night(), night()] == [None, None]
    (slack, chat), (card,), (letter,) = server.bodies, teams.bodies, mail.bodies
    card = card["attachments"][0]["content"]
    assert (slack["mrkdwn"], list(chat), card["type"]) == (False, ["text"], "AdaptiveCard")
    assert [block["type"] for block in card["body"]] == ["TextBlock", "TextBlock"]
    assert (letter["to"], letter["subject"]) == (
        "desk@example.com",
        "Settlement conversion check (fx-pipeline)",
    )
    for text in (
        slack["attachments"][0]["text"],
        chat["text"],
        card["body"][1]["text"],
        letter.get_content(),
    ):
        assert ("here my_file.txt" in text, set(text) & set("<>[]*@\\")) == (True, set())
    stored = b"".join(path.read_bytes() for path in Path(".fx-store").rglob("*") if path.is_file())
    assert ("s3cr3t" in caplog.text, b"s3cr3t" in stored) == (False, False)


@pytest.mark.parametrize("answer", [302, 500])
def test_each_destination_gets_a_message_once_whatever_the_others_do(server, answer, monkeypatch):
    def told(name, *urls):
        monkeypatch.setenv("FX_ALERT_URLS", " ".join(urls))
        write(f"data/{name}.txt", name)
        problem = night()
        assert ([f"{name}.txt" in text for text in server.told()], SECRET in str(problem)) == ([True], False)
        return problem

    with running(Server(("127.0.0.1", 0), Endpoint)) as chat:
        url, chat.answer = f"json://127.0.0.1:{chat.server_port}/{SECRET}", answer
        assert told("before") is None
        assert f"Address 1 of alert_urls (JSON) answered HTTP {answer}" in told("first", f"{url}-mistyped")
        assert "Address 1 of alert_urls is not a URL" in told("second", f"nonsense://{SECRET}")
        chat.answer = 200
        assert [told("third", url), night()] == [None, None]
    assert [body["message"].split()[2] for body in chat.bodies] == ["first.txt,", "second.txt,", "third.txt,"]


def test_a_message_that_an_earlier_release_left_waiting_is_sent(server):
    StateFolder(Path(".fx-store")).append_after("webhook/log", [], {"learnt": {}, "text": "From before"})
    write("data/a.txt", statement())
    assert (night(), server.told()) == (None, ["From before"])


def test_an_expected_night_without_a_statement_file_is_told_once(server, monkeypatch):
    monkeypatch.setenv("FX_EXPECTED_NIGHTS", "weekdays")
    thursday, told = date(2026, 3, 5), []
    for days, arrival in enumerate(["a.txt", "rates/r.csv", None, None, "b.txt", None]):
        if arrival:
            write(f"data/{arrival}", RATE_FILE if "/" in arrival else statement(id=f"S-{days}"))
        night(thursday + timedelta(days))
        night(thursday + timedelta(days))
        told += [text.partition("night of ")[2] for text in server.told()]
    assert told == ["Friday 2026-03-06.", "Tuesday 2026-03-10."]


def test_a_failed_check_is_not_passed_over_in_silence(server, monkeypatch):
    monkeypatch.setattr("fx_pipeline.checks.sample.disagreements", lambda *_: ["differs"])
    write("data/a.txt", wrong("A"))
    assert fx("run").exit_code == 1
    assert ["failed check in: 2026-03-06" in text for text in server.told()] == [True]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FX_WEBHOOK_URL", f"file:///{SECRET}"),
        ("FX_WEBHOOK_URL", f"http://me:{SECRET}@127.0.0.1/"),
        ("FX_WEBHOOK_URL", SECRET),
        ("FX_EXPECTED_NIGHTS", "sometimes"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    result = fx("run")
    assert (result.exit_code, name[3:].lower() in result.stderr, SECRET in result.output) == (2, True, False)


def test_the_automation_tells_of_a_night_once_its_runs_are_over(server, monkeypatch):
    monkeypatch.setenv("FX_EXPECTED_NIGHTS", "every-night")
    write("data/a.txt", wrong("A"))
    write("data/b.txt", wrong("B", "2026-03-09"))
    with dg.DagsterInstance.ephemeral() as instance:
        daemon = Daemon(instance)

        def told():
            daemon.tick(sensing.webhook_sensor)
            return server.told()

        def catalog(tags):
            daemon.definitions.resolve_job_def("catalog_job").execute_in_process(instance=instance, tags=tags)

        catalog({"dagster/schedule_name": "nightly"})
        for period in daemon.tick(stale_period_sensor)[0].split(".."):
            assert told() == []
            daemon.run("period_job", period)
        assert (told(), daemon.tick(history_sensor)) == ([], [None])
        daemon.run("history_job")
        (text,) = told()
        assert ("2 exceptions in 2 new" in text, "No statement file" in text) == (True, False)
        catalog({})
        assert told() == []

        # The command tells its own news. A period that never comes right holds a summary up only for a while.
        write("data/bad.txt", "?")
        write("data/c.txt", wrong("C"))
        catalog(BY_COMMAND)
        monkeypatch.setattr(sensing, "QUIET_SECONDS", 0)
        monkeypatch.setattr(sensing, "RETRY_SECONDS", 0)
        assert told() == []
        server.answer = 503
        catalog({})
        assert told() == []
        server.answer = 200
        assert (["bad.txt" in text for text in told()], told()) == ([True], [])


def test_a_night_whose_inbox_has_gone_is_a_night_without_a_file(server, monkeypatch):
    monkeypatch.setenv("FX_EXPECTED_NIGHTS", "every-night")
    monkeypatch.setattr(sensing, "QUIET_SECONDS", 0)
    with dg.DagsterInstance.ephemeral() as instance:
        daemon = Daemon(instance)
        job = daemon.definitions.resolve_job_def("catalog_job")
        job.execute_in_process(
            instance=instance, tags={"dagster/schedule_name": "nightly"}, raise_on_error=False
        )
        daemon.tick(sensing.webhook_sensor)
    assert ["No statement file came" in text for text in server.told()] == [True]
