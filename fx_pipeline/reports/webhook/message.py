"""The summary, as Slack takes it. Its lines are few and clipped, so it fits one block of 3,000 characters."""

import heapq
import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, partial

from fx_pipeline.analysis.cause_totals import with_joint_lines
from fx_pipeline.analysis.escalation import Rule
from fx_pipeline.analysis.ranking import euros_for
from fx_pipeline.domain.ecb_history import EcbHistory
from fx_pipeline.domain.terms import plain_number
from fx_pipeline.domain.wording import counted, listed, signed_major
from fx_pipeline.reports.model import printable
from fx_pipeline.reports.results import (
    Deviation,
    Row,
    by_severity,
    deviation_of,
    deviations,
    each_row,
    periods_ending,
    total,
)
from fx_pipeline.reports.webhook.news import News

_MOST_ITEMS = 3
_MOST_CURRENCIES = 6
_MOST_DRIFTS = 2
_LINE_UNITS = 130
_RULES = {
    Rule.ESCALATED_FROM_AMBER: "Amber twice running, so Red",
    Rule.BOARD_NOTIFICATION: "Red twice running",
}
# Within a word an underscore marks nothing, and before a date an at sign names nobody.
_MARKUP = re.compile(r"[<>\[\]{}*`~\\]|(?<![^\W_])_|_(?![^\W_])|@(?!\d)")
_TO_FULL_WIDTH = 0xFEE0
_euros_for = cache(partial(euros_for, history=EcbHistory()))


def summary(news: News) -> str:
    """Empty when there is nothing to tell."""
    lines = [_as_text(line) for line in _lines(news)]
    return "\n".join(["Settlement conversion check (fx-pipeline)", *lines]) if lines else ""


def without_markup(text: str) -> str:
    """A summary for any other service. They share no way to escape markup, so it takes a full-width form."""
    return _MARKUP.sub(lambda found: chr(ord(found[0]) + _TO_FULL_WIDTH), html.unescape(text))


def _lines(news: News) -> Iterator[str]:
    if news.empty_night:
        yield f"No statement file came for the expected night of {news.empty_night:%A %Y-%m-%d}."
    if news.failed:
        yield f"Results were held back by a failed check in: {listed(news.failed, _MOST_ITEMS)}."
    if len(news.statements):
        yield from _exceptions(news)
    drifts = sorted(
        news.drifts,
        key=lambda row: -_size((row["settlement_currency"], row["minor_units"], abs(row["impact_minor"]), 0)),
    )
    yield from _items("Drifts, as estimated", list(map(_drift, drifts)), _MOST_DRIFTS)
    ordered = sorted(
        sorted(news.escalations, key=by_severity), key=lambda row: row["period_end"], reverse=True
    )
    yield from _items(
        "Escalations",
        [f"{_RULES[row['rule']]}: {row['merchant']}, {row['period']}" for row in ordered],
    )
    yield from _items("Refusals", [str(each) for each in news.refusals])


def _exceptions(news: News) -> Iterator[str]:
    statements = news.statements
    found = counted(total(statements, "exception_count"), "exception")
    yield f"{found} in {counted(len(statements), 'new or changed statement')}, {periods_ending(statements)}."
    amounts = [
        f"{currency}: over-settled {signed_major(over, units)}, under-settled {signed_major(under, units)}"
        for currency, units, over, under in sorted(deviations(statements), key=_size, reverse=True)
    ]
    yield from _items("Deviation by currency", amounts, _MOST_CURRENCIES)
    yield from _items("Causes", _causes(news))
    largest = heapq.nlargest(
        _MOST_ITEMS, each_row(statements), key=lambda row: (_size(deviation_of(row)), row["exception_count"])
    )
    texts = [
        f"{_money([deviation_of(row)])}{counted(row['exception_count'], 'exception')}: "
        f"{row['statement']} ({row['merchant']})"
        for row in largest
    ]
    yield from _items("Statements", texts, count=len(statements))


def _causes(news: News) -> list[str]:
    lines, sums = Counter[str](), defaultdict[str, list[Deviation]](list)
    for cause in each_row(with_joint_lines(news.causes)):
        if not cause["is_alternative"]:
            lines[cause["title"]] += cause["lines_explained"]
            sums[cause["title"]].append(deviation_of(cause))
    titles = sorted(lines, key=lambda title: (sum(map(_size, sums[title])), lines[title]), reverse=True)
    return [f"{_money(sums[title])}{counted(lines[title], 'line')}: {title}" for title in titles]


def _size(deviation: Deviation) -> Fraction:
    """Over- and under-settlement together, roughly in euros. It only ranks, and is never shown."""
    currency, units, over, under = deviation
    return Fraction(over - under, 10**units) * _euros_for(currency)


def _money(parts: Sequence[Deviation]) -> str:
    """The start of an item: its sum in its largest currency, where one was measured."""
    sums: dict[tuple[str, int], Deviation] = {}
    for currency, units, over, under in filter(_size, parts):
        *_, over_so_far, under_so_far = sums.get((currency, units), (currency, units, 0, 0))
        sums[currency, units] = currency, units, over + over_so_far, under + under_so_far
    if not sums:
        return ""
    currency, units, *ways = max(sums.values(), key=_size)
    figures = " and ".join(signed_major(minor, units) for minor in ways if minor)
    return f"{figures} {currency}{' and other currencies' * (len(sums) > 1)}, "


def _drift(row: Row) -> str:
    bps, expected = plain_number(row["bps"]), plain_number(row["expected_bps"])
    when = "since {first_captured}" if row["is_latest"] else "from {first_captured} to {last_captured}"
    money = f"{signed_major(row['impact_minor'], row['minor_units'])} {row['settlement_currency']}"
    return f"{bps} bps against {expected} {when.format_map(row)}, about {money}: {row['merchant']}"


def _items(title: str, texts: Sequence[str], most: int = _MOST_ITEMS, count: int = 0) -> Iterator[str]:
    if texts:
        count = count or len(texts)
        yield f"{title} ({most} of {count:,}):" if count > most else f"{title}:"
        yield from (f"• {text}" for text in texts[:most])


def _as_text(line: str) -> str:
    """Slack reads &, < and > as markup, such as <!channel>. Nor can an input start a line."""
    escaped = html.escape(printable(" ".join(line.split()), 10 * _LINE_UNITS), quote=False)
    if len(units := escaped.encode("utf-16-le")) <= 2 * _LINE_UNITS:
        return escaped
    return re.sub("&[a-z]*$", "", units[: 2 * _LINE_UNITS - 2].decode("utf-16-le", "ignore")) + "…"
