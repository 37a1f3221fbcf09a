"""The wheel, installed outside the checkout, as a user would run it."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from fx_pipeline_tests.building import ROOT

PATIENCE_SECONDS = 180


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """Only the wheel and the locked run-time dependencies, so a missing file or dependency shows."""
    folder, uv = tmp_path_factory.mktemp("installed"), os.environ.get("UV") or shutil.which("uv")
    if not uv:
        pytest.skip("needs uv")
    python = folder / "venv/bin/python"
    for arguments in (
        ["build", "--wheel", "--out-dir", folder],
        ["export", "--frozen", "--no-dev", "--no-emit-project", "--output-file", folder / "locked.txt"],
        ["venv", "--python", sys.executable, folder / "venv"],
        ["pip", "install", "--python", python, "--requirement", folder / "locked.txt"],
        ["pip", "install", "--python", python, "--no-index", "--find-links", folder, "fx-pipeline"],
    ):
        subprocess.run([uv, "--quiet", *arguments], cwd=ROOT, check=True)
    return folder / "venv/bin/fx-pipeline"


@contextmanager
def serving(*command):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with Path("server.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "--port", str(port)], stdout=log, stderr=log, start_new_session=True
        )
    address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + PATIENCE_SECONDS
    try:
        while not _answers(f"{address}/server_info"):
            assert server.poll() is None and time.monotonic() < deadline, Path("server.log").read_text()
            time.sleep(0.5)
        yield address
    finally:
        # The server leads a group of its own, with the daemon and the code server.
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _answers(url):
    try:
        return urllib.request.urlopen(url, timeout=5).status == 200
    except OSError:
        return False


def test_demo_check_run_and_ui(command):
    def fx(*arguments):
        return subprocess.run([command, *arguments], capture_output=True, text=True)

    assert fx("demo", "inbox").returncode == 0
    checked = fx("check", "inbox")
    assert (checked.returncode, "64 statements" in checked.stdout) == (1, True)
    for path in sorted(Path("inbox/statements").iterdir())[3:]:
        path.unlink()
    ran = fx("run", "--inbox", "inbox")
    assert (ran.returncode, "3 of 3 statements fully right" in ran.stdout) == (0, True)

    if not (chromium := shutil.which("chromium")):
        pytest.skip("the UI is opened only where chromium is on PATH")
    with serving(command, "ui") as address, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.route(
            "**/*",
            lambda route: route.continue_() if route.request.url.startswith(address) else route.abort(),
        )
        wait = {"timeout": PATIENCE_SECONDS * 1000}
        page.goto(f"{address}/runs")
        expect(page.get_by_text("2026-08-04").first).to_be_visible(**wait)
        page.goto(f"{address}/assets/findings")
        expect(page.get_by_text("Each line recomputed under its contract").first).to_be_visible(**wait)
        expect(page.get_by_text("contract_rate_date").first).to_be_visible(**wait)
