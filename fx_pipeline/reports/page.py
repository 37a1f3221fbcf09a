"""A report as one HTML file that asks for nothing else."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from fx_pipeline.reports.model import Column, Report, printable, spelt

MOST_ROWS = 1_000
_MOST_CHARACTERS = 4_000


def write(report: Report, target: Path) -> None:
    environment = Environment(
        loader=PackageLoader("fx_pipeline.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(str(value), _MOST_CHARACTERS),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").stream(report=report, spelt=spelt, stacked=_stacked)
    page.dump(str(target), "utf-8")


def _stacked(columns: Sequence[Column]) -> list[list[tuple[int, Column]]]:
    """The page's columns, each with the report's columns that it holds, and their places in a row."""
    stacks: list[list[tuple[int, Column]]] = []
    for place, column in enumerate(columns):
        if not column.is_beneath:
            stacks.append([])
        stacks[-1].append((place, column))
    return stacks
