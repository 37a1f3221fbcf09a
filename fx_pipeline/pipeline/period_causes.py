"""The causes of one stored period, and the counts by finding that the history is folded from."""

from dataclasses import replace
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis.causes import STATEMENT_FACTS, find_causes
from fx_pipeline.analysis.rerun import LINE_COLUMNS, Case
from fx_pipeline.domain.columns import BATCH_LINES, concatenated, digest
from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.inputs import Reference
from fx_pipeline.domain.schemas import FINDING_COUNTS, STATEMENT_COLUMNS
from fx_pipeline.pipeline.periods import Period
from fx_pipeline.store.tables import PeriodTables

_OFF_THE_RATE = [Finding.RATE_OFF_CONTRACT.value, Finding.ALL_IN_OFF_CONTRACT.value]
# Further back than any hypothesis reaches from a day that judging looked at.
_LOOK_BACK = timedelta(days=14)


def write_causes(period: Period) -> pa.Table:
    period.upstream("corpus", "lines", "readings")
    tables, day, corpus = period.tables, period.day, period.read("corpus")
    counts, stamp = count_findings(tables, day), period.upstream("statements", "impacts")
    tables.write("finding_counts", day, stamp, counts)

    case = Case(corpus, period.read("readings"), period.reference(corpus), period.snapshot.settings)
    causes = find_causes(
        case,
        period.read("statements", STATEMENT_FACTS),
        lambda versions: tables.batches("lines", day, BATCH_LINES, LINE_COLUMNS, versions),
    )
    tried_other_days = (
        stamp.reference and pc.any(pc.is_in(counts["finding"], pa.array(_OFF_THE_RATE))).as_py()
    )
    nearby = nearby_rates_digest(tables, day, case.reference) if tried_other_days else ""
    tables.write("causes", day, replace(stamp, reference=nearby), causes)
    return causes


def nearby_rates_digest(tables: PeriodTables, day: date, reference: Reference) -> str:
    """Causes also rest on the rates of days that judging never looked at.

    Days after the period's end are left out, or each night's new rates would make old periods stale.
    """
    used = tables.read("rates", day, ["date", "currency"])
    first, rates = min([day, *used["date"].to_pylist()]) - _LOOK_BACK, reference.rates
    is_near = pc.and_(pc.greater_equal(rates["date"], first), pc.less_equal(rates["date"], day))
    near = rates.filter(pc.and_(is_near, pc.is_in(rates["currency"], used["currency"].combine_chunks())))
    figures = near.select(["sheet", "date", "currency", "settlement_currency", "numerator", "denominator"])
    return digest(sorted(map(str, figures.to_pylist())))


def count_findings(tables: PeriodTables, day: date) -> pa.Table:
    keys = ["statement_version", "finding"]
    counts = concatenated([], pa.schema([FINDING_COUNTS.field(name) for name in (*keys, "lines")]))
    for impacts in tables.batches("impacts", day, BATCH_LINES, keys):
        more = (
            impacts.unify_dictionaries()
            .group_by(keys)
            .aggregate([([], "count_all")])
            .rename_columns({"count_all": "lines"})
        )
        counts = concatenated([counts, more], counts.schema).group_by(keys).aggregate([("lines", "sum")])
        counts = counts.rename_columns({"lines_sum": "lines"})
    named = counts.join(
        tables.read("statements", day, STATEMENT_COLUMNS), "statement_version", join_type="inner"
    )
    return named.select(FINDING_COUNTS.names).sort_by([(name, "ascending") for name in keys])
