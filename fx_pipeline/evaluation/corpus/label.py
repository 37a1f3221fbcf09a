"""The answer key of a case, written from what was planted."""

from typing import Any

from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.terms import Clause
from fx_pipeline.evaluation.corpus import planting
from fx_pipeline.evaluation.corpus.contracts import Prose, Schedule
from fx_pipeline.evaluation.corpus.conversion import markup_rule
from fx_pipeline.evaluation.corpus.layout import line_row, sheet_row
from fx_pipeline.evaluation.corpus.market import minor_unit
from fx_pipeline.evaluation.corpus.plan import Case
from fx_pipeline.evaluation.corpus.planting import PlantedLine


def label_of(statement_id: str, case: Case, prose: Prose) -> dict[str, Any]:
    terms, planted = case.merchant.terms, case.planted
    lines = [_line_label(number, line, terms, prose) for number, line in enumerate(planted.lines, start=1)]
    exception_lines = [line["line"] for line in lines if line["finding"] != planting.CONFORMS]
    agreed = terms.to_json()
    as_run = planted.run and {
        clause: run for clause, run in planted.run.to_json().items() if run != agreed[clause]
    }
    return {
        "statement": statement_id,
        "merchant": case.merchant.id,
        "settlement_currency": terms.settlement,
        "period_end": case.period.end.isoformat(),
        "family": case.family,
        "terms": agreed,
        "as_run": as_run,
        "status": "EXCEPTIONS" if exception_lines else "NO-EXCEPTIONS",
        "exception_lines": exception_lines,
        "impact_minor_total": sum(line["impact_minor"] or 0 for line in lines),
        "flagged": planted.flagged,
        "lines": lines,
    }


def _line_label(number: int, line: PlantedLine, terms: Schedule, prose: Prose) -> dict[str, Any]:
    readings = {
        "contract_rate_date": line.due.rate_date.isoformat(),
        "contract_markup_bps": terms.markup.to_json()["rules"][markup_rule(line.payment, terms)]["bps"],
        "contract_rounding": terms.rounding.rounding,
    }
    return {
        "line": number,
        "transaction": line.payment.transaction,
        **(dict.fromkeys(readings) if line.finding == planting.UNCONTRACTED else readings),
        "finding": line.finding,
        "basis": Finding(line.finding).basis,
        "impact_minor": _impact_minor(line, terms),
        "citations": [" ".join(text.split()) for text in _citations(number, line, terms, prose)],
    }


def _impact_minor(line: PlantedLine, terms: Schedule) -> int | None:
    if line.finding == planting.UNCONTRACTED:
        return None
    if line.finding == planting.CONFORMS:
        return 0
    supported = 0 if line.finding == planting.TWICE else line.due.settled
    return int((line.applied.settled - supported) / minor_unit(terms.settlement))


def _citations(number: int, line: PlantedLine, terms: Schedule, prose: Prose) -> tuple[str, ...]:
    match line.finding:
        case planting.CONFORMS:
            return ()
        case planting.RATE_OFF if line.applied.rate_date != line.due.rate_date:
            return prose[Clause.RATE_DATE].deciding[0]
        case planting.RATE_OFF:
            return (sheet_row(line.due.rate_date, line.payment.currency, terms.settlement, line.due.rate),)
        case planting.MARKUP_OFF:
            return prose[Clause.MARKUP].deciding[markup_rule(line.payment, terms)]
        case planting.ROUNDING_OFF:
            return prose[Clause.ROUNDING].deciding[0]
        case _:
            return (line_row(number, line),)
