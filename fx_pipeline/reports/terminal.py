"""Results as text for a person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis.cause_totals import with_joint_lines
from fx_pipeline.domain.columns import columns_of, totalled, value_counts
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, UNTESTED, Status
from fx_pipeline.domain.wording import counted, signed_major
from fx_pipeline.reports.contrasts import PRINTED_COLUMNS, SheetRates, contrast
from fx_pipeline.reports.results import Row, by_version, deviations, total

_MOST_STATEMENTS = 100
_MOST_ITEMS = 20
_MOST_KEPT_LINES = 50_000


class NotableLines:
    """Keeps the first exceptions of each statement, for the report."""

    def __init__(self, sheets: SheetRates) -> None:
        self._sheets = sheets
        self.exceptions: dict[str, list[Row]] = defaultdict(list)
        self._room = _MOST_KEPT_LINES

    def add(self, lines: pa.Table, findings: pa.Table) -> None:
        is_exception = pc.is_in(findings["finding"], pa.array([each.value for each in EXCEPTION_FINDINGS]))
        rows = pc.indices_nonzero(is_exception)[: self._room]
        self._room -= len(rows)
        taken, found = lines.take(rows), findings.take(rows)
        printed = pa.table(columns_of(taken.select(PRINTED_COLUMNS)) | self._sheets.of(taken, found))
        for finding, line in zip(found.to_pylist(), printed.to_pylist(), strict=True):
            if len(own := self.exceptions[finding["statement_version"]]) < _MOST_ITEMS:
                own.append(finding | line)


def check_report(statements: pa.Table, notable: NotableLines, causes: pa.Table) -> Iterator[str]:
    """Statements that need a person come first, so that the limit never hides one behind clean ones."""
    statements = statements.drop_columns("exception_lines")
    rows = sorted(statements.to_pylist(), key=lambda row: list(Status).index(row["status"]))
    causes_of = by_version(causes.select(["statement_version", "is_alternative", "sentence"]))
    told: set[tuple[str, str]] = set()
    for row in rows[:_MOST_STATEMENTS]:
        yield from _statement(row, notable, causes_of[row["statement_version"]])
        # How a file was read is said once, and not on each of its statements.
        yield from bounded("", [text for text in row["remarks"] if (row["source_file"], text) not in told])
        told.update((row["source_file"], text) for text in row["remarks"] if "not tested on" not in text)
        yield ""
    if len(rows) > _MOST_STATEMENTS:
        yield f"... and {counted(len(rows) - _MOST_STATEMENTS, 'more statement')}; see --json or --out."
    yield from totals(statements)
    if len(rows) > 1:
        yield from shared_causes(causes)


def shared_causes(causes: pa.Table, began: Mapping[str, object] | None = None) -> Iterator[str]:
    """Each cause once, with how far it reaches. `began` gives the first period of each, by key."""
    ways = {"lines_explained": "sum", "statement_version": "count_distinct", "merchant": "count_distinct"}
    firsts = with_joint_lines(causes.filter(pc.invert(causes["is_alternative"])))
    sums = totalled(firsts, ["cause_key", "title"], ways)
    cells = [
        [row["title"], *(f"{row[name]:,}" for name in ways), str((began or {}).get(row["cause_key"], ""))]
        for row in sums.sort_by([("lines_explained", "descending"), ("title", "ascending")]).to_pylist()
    ]
    if cells:
        yield ""
        yield from aligned(
            ["Cause", "lines", "statements", "merchants", "began" if began else ""], cells[:_MOST_ITEMS]
        )
    if len(cells) > _MOST_ITEMS:
        yield f"... and {counted(len(cells) - _MOST_ITEMS, 'more cause')}"


def not_tested(by_statement: Iterable[Sequence[str] | None]) -> str | None:
    """None where every term was tested. A result from an earlier release lists no terms."""
    counts = Counter(term for terms in by_statement for term in terms or ())
    said = [
        f"{words} in {counted(counts[term], 'statement')}" for term, words in UNTESTED.items() if counts[term]
    ]
    return f"Not tested: {', '.join(said)}." if said else None


def totals(statements: pa.Table) -> Iterator[str]:
    statuses = value_counts(statements, "status")
    by_status = ", ".join(f"{statuses[each]:,} {each}" for each in Status)
    yield f"{counted(len(statements), 'statement')}: {by_status}"
    lines, conforming, exceptions, unresolved = (
        total(statements, f"{name}_count") for name in ("line", "conforming", "exception", "unresolved")
    )
    outcomes = f"{conforming:,} conforming, {counted(exceptions, 'exception')}, {unresolved:,} unresolved"
    yield f"{counted(lines, 'line')}: {outcomes}"
    if said := not_tested(statements["untested_terms"].to_pylist()):
        yield said

    if sums := deviations(statements.filter(pc.greater(statements["exception_count"], 0))):
        yield ""
        yield from aligned(
            ["Deviation", "over-settled", "under-settled", "net"],
            [
                [currency, *(signed_major(minor, units) for minor in (over, under, over + under))]
                for currency, units, over, under in sums
            ],
        )


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    """The first column is a name, and the rest are figures."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for name, *figures in (header, *rows):
        yield (indent + "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])).rstrip()


def bounded(label: str, texts: Sequence[str], indent: str = "  ") -> Iterator[str]:
    yield from (f"{indent}{label}{text}" for text in texts[:_MOST_ITEMS])
    if len(texts) > _MOST_ITEMS:
        yield f"{indent}... and {len(texts) - _MOST_ITEMS:,} more"


def statement_heading(row: Row, causes: Sequence[Row]) -> Iterator[str]:
    yield "{statement}  {merchant}  period ending {period_end}  {settlement_currency}  {status}".format_map(
        row
    )
    yield f"  {row['why']}"
    for cause in causes:
        yield f"  {'   or' if cause['is_alternative'] else 'Cause'}: {cause['sentence']}"


def impact_of(line: Row, statement: Row) -> str:
    if (impact := line["impact_minor"]) is None:
        return "not computable"
    return f"{signed_major(impact, statement['minor_units'])} {statement['settlement_currency']}"


def _statement(row: Row, notable: NotableLines, causes: Sequence[Row]) -> Iterator[str]:
    yield from statement_heading(row, causes)
    if row["exception_count"] and not causes:
        yield "  Cause: none found. No change of one term that was tried accounts for the exceptions."
    shown = notable.exceptions.get(row["statement_version"], [])
    for line in sorted(shown, key=lambda each: each["line"]):
        yield "  Line {line}  {transaction}  {finding}  impact ".format_map(line) + impact_of(line, row)
        yield "      It {}; {}.".format(*contrast(line))
        yield f'      Cites: "{line["citation"]}"'
    if row["exception_count"] > len(shown):
        yield f"  ... and {counted(row['exception_count'] - len(shown), 'more exception')}"
    yield from bounded("Question: ", row["questions"])
    yield from bounded("Flag: ", row["flags"])
    if row["skipped"]:
        yield "  Skipped, as not conversions: " + ", ".join(
            f"{each['rows']:,} {each['kind']}" for each in row["skipped"]
        )
