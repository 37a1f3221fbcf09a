"""Times whole processes, taking turns so that a busy moment falls on all alike."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]

FX = [Path(sys.executable).with_name("fx-pipeline")]
# A process would inherit this one's peak memory as its own, so a small one in between starts it.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
with open(sys.argv[1], "w") as out:
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[2:], stdout=out, stderr=out).pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
print(usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
_PEAK_UNITS_A_MIB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


def script(name: str) -> Command:
    return [sys.executable, Path(__file__).with_name(f"{name}.py")]


def timed(command: Command, folder: Path) -> Timing:
    """Only `check` may exit with 1, which means that it found exceptions."""
    kept = {name: text for name, text in os.environ.items() if not name.startswith(("FX_", "DAGSTER_"))}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)
    log = folder / "output.txt"
    figures = subprocess.check_output([sys.executable, "-c", _LAUNCHER, log, *command], cwd=folder, env=kept)
    seconds, cpu_seconds, peak, code = map(float, figures.split())
    if code > ("check" in command) or code < 0 or "Traceback" in log.read_text():
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{log.read_text()}")
    return Timing(seconds, cpu_seconds, peak / _PEAK_UNITS_A_MIB, log.read_text())


def side_by_side(
    commands: Mapping[str, Command], folder: Path, repeats: int, before: Callable[[], object] = lambda: None
) -> dict[str, Timing]:
    """The median time and greatest memory of each, printed as a table."""
    runs: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(repeats):
        before()
        for written in folder.glob("*.parquet") if repeats > 1 else ():
            written.unlink()
        for name, command in commands.items():
            runs[name].append(timed(command, folder))
    print("| | seconds | least to most | CPU seconds | peak MiB |\n| --- | --- | --- | --- | --- |")
    timings = {}
    for name, own in runs.items():
        seconds = [each.seconds for each in own]
        timings[name] = timing = Timing(
            median(seconds),
            median(each.cpu_seconds for each in own),
            max(each.peak_mib for each in own),
            own[-1].output,
        )
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}" if repeats > 1 else "one run"
        usage = f"{timing.cpu_seconds:.2f} | {timing.peak_mib:,.0f}"
        print(f"| {name} | {timing.seconds:.2f} | {spread} | {usage} |")
    print(flush=True)
    return timings
