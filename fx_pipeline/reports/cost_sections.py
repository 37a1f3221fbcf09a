"""The cost of conversion as tables and a chart."""

from collections.abc import Iterator, Mapping

import pyarrow as pa

from fx_pipeline.domain.wording import counted, listed
from fx_pipeline.reports.costs import Cost, Costs, Key
from fx_pipeline.reports.drifts import markup_sections
from fx_pipeline.reports.model import Bar, Cell, Chart, Column, Report, Section, counts, major, sentences
from fx_pipeline.reports.results import Cut

_FIGURES = counts(["Lines", "Volume", "Cost", "Low", "High", "Cost, bps"])
_PAIR = [Column("From", width=8), Column("To", width=8)]
_LEAVES_OUT = Column("Note", width=26)
_MOST_BARS = 36
_THE_REST = "`fx-pipeline cost --json` gives every row."


def _totals(costs: Costs) -> Section:
    rows = [[key.settlement_currency, *_figures(key, cost)] for key, cost in costs.by().items()]
    columns = [Column("Settled in", width=12), *_FIGURES, _LEAVES_OUT]
    return Section(
        "Cost of conversion", columns, rows, [*costs.method(), *costs.omissions()], list(_charts(costs))
    )


def _by_month(costs: Costs, cut: Cut) -> Section:
    return _breakdown("Cost by month", costs.by("provider", "month", "currency"), ["Provider", "Month"], cut)


def cost_sections(costs: Costs, cut: Cut) -> Iterator[Section]:
    yield _totals(costs)
    if costs.each:
        yield _by_month(costs, cut)
    if len({key[:2] for key in costs.each}) > len({key.provider for key in costs.each}):
        yield _breakdown("Cost by merchant", costs.each, ["Provider", "Merchant", "Month"], cut)


def cost_report(costs: Costs, markups: pa.Table, scope: str, warnings: list[str], most_rows: int) -> Report:
    cut = Cut(most_rows, _THE_REST)
    details = [*cost_sections(costs, cut), *markup_sections(markups, cut)]
    return Report("What conversion cost", scope, headline(costs), warnings, [], details)


def cost_text(costs: Costs, most_rows: int) -> Iterator[str]:
    yield headline(costs)
    totals, months = _totals(costs), _by_month(costs, Cut(most_rows, _THE_REST))
    for section in (months, totals) if costs.each else ():
        yield ""
        yield from section.as_text()
    for note in (*months.notes, *totals.notes):
        yield from ("", note)


def headline(costs: Costs) -> str:
    if not (sums := costs.by()):
        return "No conversion was priced."
    lines = counted(sum(cost.lines for cost in sums.values()), "line")
    is_partial = any(cost.fee_reports for cost in sums.values())
    return (
        f"Conversion cost {listed([_spelled(key, cost) for key, cost in sums.items()])} on {lines}"
        f"{', before a conversion fee that is reported elsewhere' * is_partial}."
    )


def _breakdown(title: str, costs: Mapping[Key, Cost], names: list[str], cut: Cut) -> Section:
    rows = (
        [
            *(getattr(key, name.lower()) for name in names),
            *(key.currency or "fees", key.settlement_currency),
            *_figures(key, cost),
        ]
        for key, cost in costs.items()
    )
    return cut(title, [*map(Column, names), *_PAIR, *_FIGURES, _LEAVES_OUT], rows, len(costs))


def _figures(key: Key, cost: Cost) -> list[Cell]:
    ends = (
        major(minor, key.minor_units) if cost.is_estimate else None
        for minor in (cost.cost_low_minor, cost.cost_high_minor)
    )
    money = (major(minor, key.minor_units) for minor in (cost.volume_minor, cost.cost_minor))
    notes = sentences(cost.is_estimate and "estimate", cost.fee_reports and "fee left out")
    return [cost.lines, *money, *ends, cost.bps, ", ".join(notes) or None]


def _spelled(key: Key, cost: Cost) -> str:
    money = (
        f"{'about ' * cost.is_estimate}{major(cost.cost_minor, key.minor_units):,f} {key.settlement_currency}"
    )
    return money if cost.bps is None else f"{money} ({cost.bps:,.0f} bps)"


def _charts(costs: Costs) -> Iterator[Chart]:
    months = sorted(costs.by("provider", "month").items(), key=lambda item: item[0].month)
    for total in costs.by():
        bars = [
            Bar(
                f"{key.month} {key.provider}",
                _spelled(key, cost) + ", fee left out" * bool(cost.fee_reports),
                *(cost.cost_minor, cost.cost_low_minor, cost.cost_high_minor),
            )
            for key, cost in months
            if key[-2:] == total[-2:]
        ]
        latest = f", the latest {_MOST_BARS}" * (len(bars) > _MOST_BARS)
        yield Chart(f"Cost in {total.settlement_currency} by month and provider{latest}", bars[-_MOST_BARS:])
