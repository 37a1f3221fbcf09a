"""Lines in, findings out."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
import pyarrow as pa

from fx_pipeline.domain import schemas
from fx_pipeline.domain.batches import in_parallel
from fx_pipeline.domain.columns import (
    CODED,
    Column,
    Mask,
    as_declared,
    constant,
    nullable,
    present,
    table_of,
    whole,
    words_of,
)
from fx_pipeline.domain.findings import BASIS_OF_FINDING, Finding
from fx_pipeline.domain.inputs import Reference
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.terms import Clause
from fx_pipeline.rulebook import cost, permitted
from fx_pipeline.rulebook.cases import first_of, for_each
from fx_pipeline.rulebook.citations import citations
from fx_pipeline.rulebook.contract_values import Contract, Due
from fx_pipeline.rulebook.daily_markups import DailyMarkups, day_sums
from fx_pipeline.rulebook.impact import Impacts, impacts
from fx_pipeline.rulebook.line_questions import line_questions
from fx_pipeline.rulebook.line_values import Applied
from fx_pipeline.rulebook.monthly_costs import Groups, MonthlyCosts, grouped
from fx_pipeline.rulebook.nearest_day import on_nearest_day
from fx_pipeline.rulebook.verdicts import Verdicts, conforms_other_way, decide, untested


class Judge:
    """Judges any batch of the lines of a corpus, in any order."""

    def __init__(
        self,
        corpus: pa.Table,
        readings: pa.Table,
        reference: Reference,
        settings: Settings,
        counts_costs: bool = True,
        days: DailyMarkups | None = None,
    ) -> None:
        self._settings = settings
        self.days = days
        self.contract = Contract(corpus, readings, reference, settings.markup_direction)
        self.costs = MonthlyCosts(corpus, self.contract) if counts_costs else None

    def each(self, batches: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, pa.Table]]:
        """Each batch with its findings, several being judged at once. Their costs are added up."""
        for lines, findings, groups, sums in in_parallel(self._judged, batches):
            if self.costs and groups:
                self.costs.add(groups)
            if self.days:
                self.days.add(sums)
            yield lines, findings

    def findings(self, lines: pa.Table) -> pa.Table:
        """A row of FINDINGS for each line. Text may be dictionary-encoded."""
        return self._judged(lines)[1]

    def _judged(self, lines: pa.Table) -> tuple[pa.Table, pa.Table, Groups | None, pa.Table | None]:
        contract, settings = self.contract, self._settings
        line = contract.applied(lines)
        # Cost is measured on the likeliest day, since the nearest would understate it.
        likeliest = contract.due(line)
        due = on_nearest_day(line, likeliest, contract, settings)
        verdicts = decide(line, due, settings)
        impact = impacts(line, due, verdicts)

        is_miscomputed = verdicts.finding.among(Finding.MISCOMPUTED)
        has_cost = (line.is_all_in | ~due.has_markup) & ~is_miscomputed
        benchmark = cost.benchmarks(likeliest, contract) if self.costs or has_cost.any() else None
        costs = cost.measure(line, benchmark, has_cost, contract) if benchmark and has_cost.any() else None
        groups = (
            grouped(lines, line, due, benchmark, line.is_all_in & is_miscomputed)
            if self.costs and benchmark
            else None
        )

        other_way = conforms_other_way(line, due, verdicts, settings)
        question = line_questions(line, due, verdicts, costs, other_way, impact.is_too_large, contract)
        columns = {
            **{name: lines[name] for name in (*schemas.STATEMENT_COLUMNS, "line", "transaction", "currency")},
            **_contract_readings(due),
            **_finding_and_basis(verdicts),
            "untested_terms": _listed(untested(line, due)),
            **_money(lines, impact),
            **_fee(line, due),
            **(costs.columns if costs else {}),
            "citation": citations(lines, line, due, verdicts.finding, contract),
            "question": question.text(),
            "rate_tolerance_bps": constant(settings.rate_tolerance_bps, schemas.BPS, len(lines)),
            "markup_tolerance_bps": constant(settings.markup_tolerance_bps, schemas.BPS, len(lines)),
        }
        sums = day_sums(line, due, likeliest, verdicts, contract, benchmark) if self.days else None
        return lines, table_of(schemas.FINDINGS, columns, len(lines)), groups, sums


def _contract_readings(due: Due) -> dict[str, Column]:
    """A line in a currency that is not contracted has none."""
    is_judged = ~due.is_unlisted
    readings = {
        "contract_rate_date": due.rate_day.only(is_judged).arrow(schemas.DATE),
        "contract_markup_bps": due.markup.only(is_judged).arrow(schemas.BPS),
        "contract_rounding": due.rounding.only(is_judged).text(),
        "markup_direction": due.direction.only(is_judged).text(),
    }
    if due.allowance_bps.where().any():
        readings["market_allowance_bps"] = due.allowance_bps.only(is_judged).arrow(schemas.COUNT)
    return readings


def _finding_and_basis(verdicts: Verdicts) -> dict[str, Column]:
    """FX-12: the basis is the term beside the finding, or an unresolved line's first unread term.

    With none unread, it is the markup that nothing limits.
    """
    finding, unread = verdicts.finding, {clause.basis: where for clause, where in verdicts.unread.items()}
    basis = finding.map(BASIS_OF_FINDING.get).replaced(
        finding.among(Finding.UNRESOLVED), first_of(unread, Clause.MARKUP.basis)
    )
    return {"finding": finding.text(), "basis": basis.text(), "unresolved_terms": _listed(unread)}


def _listed(terms: dict[str, Mask]) -> Column:
    """On each line, the names that apply to it."""
    length = len(next(iter(terms.values())))
    if not (occurring := {name: where for name, where in terms.items() if where.any()}):
        return pa.ListArray.from_arrays(np.zeros(length + 1, np.int32), pa.array([], CODED))
    names = for_each(lambda *applies: tuple(compress(occurring, applies)), *occurring.values())
    return names.arrow(pa.list_(CODED))


def _fee(line: Applied, due: Due) -> dict[str, Column]:
    if not (has_term := due.terms[Clause.FEE].where(lambda own: own and own.stated)).any():
        return {}
    fee = permitted.fee_minor(line, due)[0] / line.minor_per_major
    return {"contract_fee": fee.to_decimals(schemas.SUPPORTED, has_term & line.has_fee & ~due.is_unlisted)}


def _money(lines: pa.Table, impact: Impacts) -> dict[str, Column]:
    amount, settled = (whole(as_declared(lines[name], schemas.AMOUNT)) for name in ("amount", "settled"))
    measured = impact.supported.to_decimals(schemas.SUPPORTED, impact.is_known[impact.rows])
    supported, is_known = words_of(settled).copy(), impact.is_known.copy()
    supported[impact.rows], is_known[impact.rows] = words_of(measured), present(measured)
    return {
        "impact_minor": nullable(impact.minor, pa.int64(), impact.is_known),
        "amount": amount,
        "settled": settled,
        "supported": nullable(supported, schemas.SUPPORTED, is_known),
    }
