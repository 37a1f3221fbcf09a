"""For an exception, what its line used beside what the contract gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import pyarrow as pa

from fx_pipeline.analysis.working import figure
from fx_pipeline.domain.columns import Column
from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.inputs import Reference
from fx_pipeline.domain.schemas import SALE_COLUMNS
from fx_pipeline.domain.terms import MARKET, TRAITS, Clause, RateDateTerms, plain_number
from fx_pipeline.rulebook.cases import Coded, for_each
from fx_pipeline.rulebook.contract_values import Contract
from fx_pipeline.rulebook.line_values import Applied
from fx_pipeline.rulebook.sheets import Wanted

PRINTED_COLUMNS = [
    *("rate_date", "rate", "markup_bps", "all_in_rate", "rate_is_inverse"),
    *("settled", "fx_fee", "repeat_of_line"),
]
SHEET_COLUMNS = [
    *("statement_version", "line", "currency", "amount", "settles", "settled_parts", "is_rounded", "doubt"),
    *("captured", "captured_has_time", "captured_utc_offset_minutes"),
    *SALE_COLUMNS,
    *TRAITS,
]
"""What else of a line it takes to tell which sheet is its own."""
LOOKED_UP = ["sheet_rate", "rate_words", "markup_words", "rounding_words"]
"""The words are null under plain terms."""


@dataclass(frozen=True)
class SheetRates:
    """Findings name the contract's rate date and not its rate, which this looks up again."""

    corpus: pa.Table
    readings: pa.Table
    shared_rates: pa.Table

    @cached_property
    def _contract(self) -> Contract:
        return Contract(self.corpus, self.readings, Reference(self.shared_rates), None)

    def of(self, lines: pa.Table, findings: pa.Table) -> dict[str, Column]:
        """LOOKED_UP. Each line's rate is a fraction in text, and null where the sheet has none."""
        if not len(lines):
            return dict.fromkeys(LOOKED_UP, pa.array([], pa.string()))
        line, days = Applied.of(lines, self.corpus), Coded.of(findings["contract_rate_date"])
        due, pair = self._contract.due(line), (line.currency, line.settlement_currency)
        dating = due.terms[Clause.RATE_DATE]
        days = days.only(~dating.where(lambda own: own and own.period == "month-average"))
        rates = self._contract.sheets.rates(Wanted(line.statement, due.sheet, days, *pair))
        found = (
            for_each(lambda rate: rate and str(Fraction(rate)), rates),
            dating.map(_rate_words),
            Coded.same("at most ", len(line)).only(due.is_ceiling),
            due.terms[Clause.ROUNDING].map(lambda own: own and own.halves and ", with halves either way"),
        )
        return {name: each.arrow(pa.string()) for name, each in zip(LOOKED_UP, found, strict=True)}


def _rate_words(terms: RateDateTerms | None) -> str | None:
    """With {} for the contract rate date."""
    if not terms or terms.is_plain:
        return None
    whose = "the benchmark's" if terms.rate_source == MARKET else "the sheet's"
    if terms.period == "month-average":
        return f"{whose} average rate for the month to {{}}"
    if terms.period == "fixed":
        return f"{whose} rate of {{}}, the day that the statement's first lines keep to"
    return f"{whose} rate of {{}}" + ", the nearest permitted day" * bool(terms.offsets or not terms.stated)


def contrast(line: Mapping[str, Any]) -> tuple[str, str]:
    """From a finding with its PRINTED_COLUMNS and LOOKED_UP. The first phrase follows "the line"."""
    figures = {name: plain_number(each) if isinstance(each, Decimal) else each for name, each in line.items()}
    for name in ("rate", "all_in_rate") if line["rate_is_inverse"] else ():
        figures[name] = f"1 / {figures[name]}"
    if line["fx_fee"] and line.get("contract_fee") is None:
        figures["settled"] += f", less a conversion fee of {figures['fx_fee']},"
    figures["dated"] = f" of {line['rate_date']}" if line["rate_date"] else ""
    quoted = f"{figure(Fraction(line['sheet_rate']))}, " if line["sheet_rate"] else ""
    words = line.get("rate_words") or "the sheet's rate of {}"
    figures["sheet"] = quoted + words.format(line["contract_rate_date"])
    if allowance := line.get("market_allowance_bps"):
        figures["sheet"] += f", give or take {allowance} bps"
    figures["markup"] = f"{line.get('markup_words') or ''}{figures['contract_markup_bps']} bps"
    figures["rounding"] = f"{line['contract_rounding']}{line.get('rounding_words') or ''}"
    figures["pricing"] = (
        "the rate {rate} and {markup_bps} bps {markup_direction}"
        if line["rate"] is not None
        else "the all-in rate {all_in_rate}"
        if line["all_in_rate"] is not None
        else "an all-in rate that it does not print"
    ).format_map(figures)
    used, given = Finding(line["finding"]).used_and_given
    return used.format_map(figures), given.format_map(figures)
