import json
import re
import signal
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest

from fx_pipeline.board.guard import Access
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.settings import load_settings
from fx_pipeline_tests.board.serving import Reader, serving
from fx_pipeline_tests.building import ROOT, fx

NOTE = "/merchant?merchant=M-1", {"note": "Seen.", "by": "typed"}
PROXY = {"review_proxy": "127.0.0.1", "review_user_header": "X-User", "review_hosts": "board.example"}


def authors():
    return [json.loads(path.read_text())["by"] for path in Path(".fx-store").glob("state/notes/*/*.json")]


def test_only_its_own_host_names_are_answered():
    with serving() as reader:
        hosts = ["localhost:1", "[::1]:8040", "LOCALHOST", "other.example", "127.0.0.1.other.example", ""]
        assert [reader.get("/", host=host).status for host in hosts] == [200] * 3 + [403] * 3
        assert "default-src 'none'" in reader.get("/").headers["content-security-policy"]


def test_only_its_own_pages_may_post():
    with serving() as reader:
        for headers in (
            {"origin": "http://other.example"},
            {"origin": "http://127.0.0.1:1"},
            {"origin": "null"},
            {"origin": None},
            {"sec_fetch_site": "cross-site"},
            {"sec_fetch_site": "same-site"},
        ):
            assert reader.post(*NOTE, **headers).status == 403
        assert reader.post(NOTE[0], {"note": "x" * 2**17, "by": "typed"}).status == 413
        assert authors() == []
        assert reader.post(*NOTE).status == 303
    assert authors() == ["typed"]


def test_behind_a_proxy_the_header_names_the_user():
    with serving(**PROXY) as reader:
        assert [reader.get("/", x_user=name).status for name in (None, " ")] == [403, 403]
        twice = HTTPConnection("127.0.0.1", reader.port)
        twice.putrequest("GET", "/")
        twice.putheader("X-User", "first")
        twice.putheader("X-User", "second")
        twice.endheaders()
        assert twice.getresponse().status == 403
        twice.close()
        public = {"host": "board.example", "origin": "https://board.example"}
        assert reader.post(*NOTE, x_user="Zoë".encode(), **public).status == 303
    assert authors() == ["Zoë"]


def test_behind_a_proxy_nobody_else_is_answered_whatever_they_claim():
    with serving(**PROXY | {"review_proxy": "127.0.0.2"}) as reader:
        assert reader.get("/", x_user="first", x_forwarded_for="127.0.0.2").status == 403


@pytest.mark.parametrize(
    ("host", "variables"),
    [
        ("0.0.0.0", {}),
        ("::", {"FX_REVIEW_USER_HEADER": "X-User"}),
        ("0.0.0.0", {"FX_REVIEW_PROXY": "127.0.0.2"}),
        ("0.0.0.0", {"FX_REVIEW_PROXY": "0.0.0.0/0", "FX_REVIEW_USER_HEADER": "X-User"}),
        ("127.0.0.1", {"FX_REVIEW_HOSTS": "board.example"}),
    ],
)
def test_a_wider_address_needs_the_proxy_and_its_header(host, variables, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match="review_proxy"):
        Access.of(load_settings(), host)


def test_a_wider_address_is_taken_with_both():
    assert "board.example" in Access.of(load_settings(**PROXY), "0.0.0.0").hosts


def test_the_command_serves_keeps_the_second_person_rule_and_stops_quietly(monkeypatch):
    monkeypatch.setenv("FX_COUNTERSIGN", "true")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    command = [sys.executable, "-c", "from fx_pipeline.cli.main import main; main()", "review", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline())[1]
            assert "No results yet" in Reader(int(port)).get("/").text
            assert "take IP addresses" in fx("review", "--host", "board.example").stderr
            assert "choose another --port" in fx("review", "--port", port).stderr
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == ""
    assert len(list(Path(".fx-store/state/countersign/policy").iterdir())) == 1
