"""Adds up the selected lines. Statements' own totals will not do, since dates may cut a statement in two."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import is_among, places, totalled, value_counts
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, Finding
from fx_pipeline.domain.schemas import TOTAL
from fx_pipeline.reports.pack.selection import Selection

# For each finding, the columns that tell one difference from another.
_TELLING = {
    Finding.CURRENCY_NOT_CONTRACTED: ["currency"],
    Finding.MARKUP_OFF_CONTRACT: ["contract_markup_bps", "markup_bps"],
    Finding.ALL_IN_OFF_CONTRACT: ["contract_markup_bps", "markup_direction"],
    Finding.ROUNDING_OFF_CONTRACT: ["contract_rounding"],
}
_DETAILS = ["currency", "contract_markup_bps", "markup_bps", "markup_direction", "contract_rounding"]
_KEYS = ["merchant", "settlement_currency", "minor_units", "finding", *_DETAILS]
_SUMS = {
    **dict.fromkeys(("lines", "unmeasured", "over_settled_minor", "under_settled_minor"), "sum"),
    **dict.fromkeys(("first", "least_bps"), "min"),
    **dict.fromkeys(("last", "most_bps"), "max"),
}
_FINDING_COLUMNS = [
    *("statement_version", "finding", "currency", "contract_markup_bps", "contract_rounding"),
    *("markup_direction", "impact_minor", "effective_markup_bps"),
]


class Tally:
    def __init__(self, selection: Selection) -> None:
        self._statements = selection.statements.combine_chunks()
        self.findings, self.lines_in, self.exceptions_in = Counter[str](), Counter[str](), Counter[str]()
        """Lines by finding; lines and exceptions by statement version."""
        ends, parts = [], []
        for _, lines, findings in selection.batches(["markup_bps"], _FINDING_COLUMNS):
            self.findings += value_counts(findings, "finding")
            self.lines_in += value_counts(findings, "statement_version")
            ends += [each.date() for each in pc.min_max(lines["captured"]).as_py().values()]
            is_exception = is_among(findings["finding"], [each.value for each in EXCEPTION_FINDINGS])
            lines, findings = lines.filter(is_exception), findings.filter(is_exception)
            if len(findings):
                self.exceptions_in += value_counts(findings, "statement_version")
                parts.append(totalled(pa.table(dict(self._each_exception(lines, findings))), _KEYS, _SUMS))
        if not ends:
            raise selection.nothing_found()
        self.first, self.last = min(ends), max(ends)
        self.differences = totalled(pa.concat_tables(parts), _KEYS, _SUMS).to_pylist() if parts else []
        """Exceptions that are alike, as rows of _KEYS and _SUMS."""

    def _each_exception(self, lines: pa.Table, findings: pa.Table) -> Iterator[tuple[str, pa.Array]]:
        owners = places(findings["statement_version"], self._statements["statement_version"])
        for name in ("merchant", "settlement_currency", "minor_units"):
            yield name, self._statements[name].take(owners)
        yield "finding", findings["finding"].cast(pa.string())
        for name in _DETAILS:
            column = (lines if name == "markup_bps" else findings)[name]
            column = column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column
            told = is_among(findings["finding"], [each.value for each in _TELLING if name in _TELLING[each]])
            yield name, pc.if_else(told, column, None)
        impact = findings["impact_minor"]
        yield "lines", pa.repeat(1, len(findings))
        yield "unmeasured", impact.is_null().cast(pa.int64())
        yield "over_settled_minor", pc.max_element_wise(impact, 0).cast(TOTAL)
        yield "under_settled_minor", pc.min_element_wise(impact, 0).cast(TOTAL)
        yield from dict.fromkeys(("first", "last"), lines["captured"].cast(pa.date32())).items()
        yield from dict.fromkeys(("least_bps", "most_bps"), findings["effective_markup_bps"]).items()
