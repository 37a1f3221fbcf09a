"""One declared schema a table. The store, the Dagster UI and docs/tables.md all come from these."""

import pyarrow as pa

from fx_pipeline.domain import limits
from fx_pipeline.domain.terms import CLAUSES, TRAITS

AMOUNT = pa.decimal128(limits.AMOUNT_DIGITS + limits.AMOUNT_DECIMALS, limits.AMOUNT_DECIMALS)
RATE = pa.decimal128(limits.RATE_DIGITS + limits.RATE_DECIMALS, limits.RATE_DECIMALS)
BPS = pa.decimal128(limits.BPS_DIGITS + limits.BPS_DECIMALS, limits.BPS_DECIMALS)
COST_BPS = pa.decimal128(38, 2)
SHEET_VALUE = pa.decimal128(38, limits.AMOUNT_DECIMALS)
SUPPORTED = pa.decimal128(AMOUNT.precision + 2, AMOUNT.scale)
"""Wide enough for any settled amount less any impact."""
TOTAL = pa.decimal128(38, 0)
TEXT, DATE, COUNT = pa.string(), pa.date32(), pa.int64()
TEXTS = pa.list_(TEXT)


def _column(name: str, kind: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": description})


def _records(**kinds: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(kinds))


def description(column: pa.Field) -> str:
    return str(column.metadata[b"description"].decode())


_CLAUSE = f"The term, by its alias: {', '.join(f'{each} for `{each.key}`' for each in CLAUSES)}, or fee."
_STATEMENT = [
    _column("statement", TEXT, "The statement's id. With merchant and settlement currency, its key."),
    _column("merchant", TEXT, "The merchant's id."),
    _column("period_end", DATE, "The day on which the statement's period ends."),
    _column("settlement_currency", TEXT, "The currency the merchant is paid in."),
    _column("statement_version", TEXT, "A digest of the statement's key and content. Joins the tables."),
]
STATEMENT_COLUMNS = [column.name for column in _STATEMENT]
_LINE = [
    _column("line", COUNT, "The line's number in its statement."),
    _column("transaction", TEXT, "The transaction's reference."),
    _column("currency", TEXT, "The presentment currency."),
]
_FILE = [
    _column("source_file", TEXT, "The file it came from."),
    _column("source_sha256", TEXT, "That file's hash, and the name of its copy under state/inputs."),
]
_PAGE = _column("source_page", COUNT, "The page, from 1, where the file has pages.")
_ROW = [
    _column("source_row", COUNT, "The row in that file, from 1."),
    _column("source_text", TEXT, "The row as printed, or its cells joined by spaces."),
]
_MINOR_UNITS = _column("minor_units", pa.int8(), "Decimal places of the settlement currency.")
_LINE_COUNT = _column("line_count", COUNT, "Lines checked.")
_SKIPPED = _column("skipped", _records(kind=TEXT, rows=COUNT), "Rows that are not conversions, by kind.")
_REMARKS = _column("remarks", TEXTS, "How the file was read and what was not tested.")
_QUESTIONS = _column("questions", TEXTS, "Open questions for a person.")
_FINDING = _column("finding", TEXT, "The first rule that applies, CONFORMS or UNRESOLVED.")
_IMPACT = _column("impact_minor", COUNT, "Settled less supported, in minor units. Null if not computable.")
_TOLERANCES = [
    _column("rate_tolerance_bps", BPS, "The rate tolerance in force."),
    _column("markup_tolerance_bps", BPS, "The markup tolerance in force."),
]

CORPUS = pa.schema(
    [
        *_STATEMENT,
        _column("merchant_name", TEXT, "The merchant's name, where printed."),
        _column("period_start", DATE, "The first day of the period, where printed."),
        _column("has_printed_id", pa.bool_(), "False where the statement is named after its file."),
        _column("format", TEXT, "The kind of file: text, table or a provider's name."),
        _MINOR_UNITS,
        _LINE_COUNT,
        _column("first_captured", pa.timestamp("us"), "The earliest capture, on the printed wall clock."),
        _column("last_captured", pa.timestamp("us"), "The latest."),
        _column("first_captured_utc", pa.timestamp("us"), "The earliest capture that has a zone, in UTC."),
        _column("last_captured_utc", pa.timestamp("us"), "The latest."),
        _column(
            "schedule",
            _records(label=TEXT, heading=TEXT, rows=TEXTS, page=COUNT),
            "The statement's own Schedule C. Null when its contract, calendar and rates come apart.",
        ),
        _column("closed_days", pa.list_(DATE), "The statement's own closed days."),
        _column(
            "rates",
            _records(
                date=DATE,
                currency=TEXT,
                settlement_currency=TEXT,
                rate=RATE,
                source_row=COUNT,
                source_text=TEXT,
            ),
            "The statement's own rate sheet.",
        ),
        _column("notes", TEXTS, "The statement's notes. They change no result."),
        _column(
            "unsure_units", TEXTS, "Currencies whose lines are alike in scale, in units that nobody stated."
        ),
        _column("fee_report", TEXT, "Where a conversion fee is itemised that this file does not separate."),
        _column(
            "conversion_fees",
            _records(day=DATE, fee=AMOUNT, id=TEXT, payment=TEXT),
            "Fees that no line claims, each with its own id and its payment's, where printed.",
        ),
        _SKIPPED,
        _REMARKS,
        _QUESTIONS,
        *_FILE,
        _column("rule_columns", TEXTS, "The file's columns that only choose a line's rule or its sale."),
    ]
)

LINES = pa.schema(
    [
        *_STATEMENT,
        *_LINE,
        _column("event", TEXT, "Tells a refund or a partial capture from a repeat of the transaction."),
        _column("captured", pa.timestamp("us"), "When it was captured, on the printed wall clock."),
        _column("captured_has_time", pa.bool_(), "False when the file gives only a date."),
        _column("captured_utc_offset_minutes", pa.int16(), "That clock's offset from UTC, where printed."),
        _column("settles", DATE, "The settlement date. Null when the file has none."),
        _column("amount", AMOUNT, "In major units of the presentment currency. Refunds are negative."),
        _column("rate_date", DATE, "The rate date the line prints. Evidence, never the test."),
        _column("rate", RATE, "The applied reference rate. Null where no markup is printed."),
        _column("markup_bps", BPS, "The applied markup. Null where none is printed."),
        _column("all_in_rate", RATE, "The one rate that an all-in line prints, if any."),
        _column("settled", AMOUNT, "In major units of the settlement currency."),
        _column("settled_parts", pa.int8(), "Non-zero figures summed to get `settled`. Null means one."),
        _column("note", TEXT, "The line's note. It changes no result."),
        _column("fx_fee", AMOUNT, "A conversion fee charged apart from `settled`. Positive when charged."),
        _column("rate_is_inverse", pa.bool_(), "True where the rate prices the settlement currency."),
        _column("is_rounded", pa.bool_(), "True where the file rounds `rate` or `amount` for printing."),
        _column("doubt", TEXT, "A question that must be answered before this line can be an exception."),
        _column("repeat_of_line", COUNT, "The statement's first line that this one repeats."),
        _column("payment", TEXT, "The provider's id for the payment, which its other reports share."),
        *_FILE,
        _PAGE,
        *_ROW,
        _column(
            "original_transaction", TEXT, "The sale that a refund names, by its reference or payment id."
        ),
        _column(
            "sale_captured", pa.timestamp("us"), "That sale's `captured`, where a refund takes its rate."
        ),
        _column("sale_captured_has_time", pa.bool_(), "Its `captured_has_time`."),
        _column("sale_captured_utc_offset_minutes", pa.int16(), "Its `captured_utc_offset_minutes`."),
        _column("sale_settles", DATE, "Its `settles`."),
        *(_column(name, TEXT, "As printed. A markup or fee rule may depend on it.") for name in TRAITS),
    ]
)

SALE_COLUMNS = [name for name in LINES.names if name.startswith("sale_")]

READINGS = pa.schema(
    [
        *_STATEMENT,
        _column("clause", TEXT, _CLAUSE),
        _column("effective_from", DATE, "The first capture date it reaches. Null means no limit."),
        _column("effective_to", DATE, "The last capture date it reaches. Null if it outlasts the lines."),
        _column("terms", TEXT, "The terms applied, as JSON. Null when unresolved."),
        _column("meaning", TEXT, "Those terms in plain English."),
        _column("band", TEXT, "CERTAIN, HIGH, MEDIUM, LOW or UNTRUSTED."),
        _column("reader", TEXT, "Who read it: grammar, model, both, a person or none."),
        _column("question", TEXT, "What a person is asked about it."),
        _column("suggestion", TEXT, "Terms offered but not applied, as JSON."),
        _column("sentences", TEXTS, "The clause, with any other sentence that could vary it."),
        _column("citations", TEXTS, "The deciding sentence; for a markup or a fee, one for each rule."),
        _column("confirmed_by", TEXT, "Who confirmed or supplied the terms."),
        _column("confirmed_at", TEXT, "When, in UTC."),
        *_FILE,
        _PAGE,
        _column("template", TEXT, "For a provisional reading, the id of its agreement's template."),
    ]
)

RATES = pa.schema(
    [
        _column("sheet", TEXT, "Empty for the default sheet, ecb, or a folder's name."),
        _column("date", DATE, "The day it is the rate of."),
        _column("currency", TEXT, "The currency of which one unit is priced."),
        _column("settlement_currency", TEXT, "The currency it is priced in."),
        _column("numerator", RATE, "The rate is numerator / denominator. Null where the sheet has a gap."),
        _column("denominator", RATE, "1, unless the sheet quotes the other way up or for many units."),
        *_FILE,
        *_ROW,
    ]
)

CALENDAR_DAYS = pa.schema(
    [
        _column("calendar", TEXT, "Empty for the default calendar, or its name."),
        _column("date", DATE, "A day that was looked at."),
        _column("listed_closed", pa.bool_(), "Whether the calendar lists it. Null if it cannot be had."),
    ]
)

_COST = {
    "effective_markup_bps": "What conversion cost against the sheet; positive when the merchant loses.",
    "effective_markup_low_bps": "The least it comes to on that day's and the neighbouring days' rates.",
    "effective_markup_high_bps": "The most it comes to on those rates.",
}
COST_COLUMNS = list(_COST)

FINDINGS = pa.schema(
    [
        *_STATEMENT,
        *_LINE,
        _column("contract_rate_date", DATE, "The day whose rate the contract gives this line."),
        _column("contract_markup_bps", BPS, "The markup that the contract gives this line."),
        _column("contract_rounding", TEXT, "The convention that the contract gives."),
        _column("markup_direction", TEXT, "The direction used: added, deducted or against-merchant."),
        _FINDING,
        _column("basis", TEXT, "The term that the finding rests on."),
        _column("citation", TEXT, "One whole row or sentence of the source."),
        _IMPACT,
        _column("unresolved_terms", TEXTS, "Terms that could not be read or applied, in rule order."),
        _column("question", TEXT, "What this line leaves open, such as a missing rate."),
        _column("sheet_value", SHEET_VALUE, "Amount times the sheet's rate, where cost is measured."),
        *(_column(name, COST_BPS, text) for name, text in _COST.items()),
        *_TOLERANCES,
        *map(LINES.field, ("amount", "settled")),
        _column(
            "supported",
            SUPPORTED,
            "What `settled` is measured against, in major units. Zero for a repeat; null where impact is.",
        ),
        _column("untested_terms", TEXTS, "Terms that the contract or the line gives no way to test."),
        _column("contract_fee", SUPPORTED, "The permitted fee nearest the line's, under a `[fee]` term."),
        _column("market_allowance_bps", COUNT, "How far a market rate may be from the benchmark's."),
    ]
)

IMPACTS = pa.schema([*_STATEMENT, *_LINE, _FINDING, _IMPACT])

STATEMENTS = pa.schema(
    [
        *_STATEMENT,
        _column("status", TEXT, "EXCEPTIONS, NEEDS-REVIEW or NO-EXCEPTIONS."),
        _column("exception_lines", pa.list_(COUNT), "The lines that the contract does not support."),
        _column("impact_minor_total", TOTAL, "The sum of the impacts that are not null."),
        _column("over_settled_minor", TOTAL, "The sum of the positive impacts."),
        _column("under_settled_minor", TOTAL, "The sum of the negative impacts."),
        _MINOR_UNITS,
        _LINE_COUNT,
        _column("conforming_count", COUNT, "Lines that conform."),
        _column("exception_count", COUNT, "Lines that are exceptions."),
        _column("unresolved_count", COUNT, "Lines that are UNRESOLVED."),
        _SKIPPED,
        _column("why", TEXT, "The result in one sentence."),
        _column("confidence", TEXT, "The lowest band among its readings."),
        _QUESTIONS,
        _column("flags", TEXTS, "Notes that ask for an act this check never takes."),
        _REMARKS,
        _column(
            "costs",
            _records(currency=TEXT, lines=COUNT, sheet_value=SHEET_VALUE, **dict.fromkeys(_COST, COST_BPS)),
            "By currency: lines measured, their absolute value on the sheet, and volume-weighted cost.",
        ),
        *_TOLERANCES,
        *_FILE,
        _column(
            "has_drift", pa.bool_(), "Whether some of its lines are in a drift. `markups` has the figures."
        ),
        _column("untested_terms", TEXTS, "Terms that were not tested on some or all of its lines."),
    ]
)

COSTS = pa.schema(
    [
        *_STATEMENT,
        _column("provider", TEXT, "The provider, or the name of the layout that the file was read under."),
        _column("month", TEXT, "The month of capture, such as 2026-03."),
        _column("currency", TEXT, "The presentment currency. Null for fees that no line claims."),
        _column(
            "benchmark", TEXT, "ecb, sheet for the default sheet, statement for its own, or a sheet's name."
        ),
        _column("left_out", TEXT, "Why these lines have no cost. Null when they have one."),
        _column("lines", COUNT, "The lines in this row."),
        _column(
            "volume", SHEET_VALUE, "Their value at the benchmark, sales and refunds alike, in major units."
        ),
        _column(
            "cost", SHEET_VALUE, "That value less what they settled for, plus `fee`. Positive is a loss."
        ),
        _column("cost_low", SHEET_VALUE, "The least it comes to on the neighbouring Business Days' rates."),
        _column("cost_high", SHEET_VALUE, "The most it comes to on those rates."),
        _column("fee", SHEET_VALUE, "Conversion fees charged apart from the rate."),
        _column("lines_estimated", COUNT, "Lines whose benchmark is not their contract's own rate."),
        _column("lines_with_range", COUNT, "Those of them for which the sheet has a neighbouring day."),
        _column("lines_without_fee", COUNT, "Sales whose conversion fee the file does not separate."),
        _column("fee_report", TEXT, "Where that fee is itemised."),
        _column(
            "names_no_payment", pa.bool_(), "True for fees that may be those of any of the month's lines."
        ),
        _column("days_not_covered", pa.list_(DATE), "The days for which the benchmark lacks the rate."),
        _MINOR_UNITS,
    ]
)

LABELS = pa.schema([*_STATEMENT, _column("label", TEXT, "The statement's answer key, as JSON."), *_FILE])

EVAL_SCORES = pa.schema(
    [
        *_STATEMENT,
        _column("family", TEXT, "The label's family."),
        _column("lines", COUNT, "Labelled lines."),
        _column("lines_right", COUNT, "Lines whose readings, finding, basis, citation and impact are right."),
        _column("statement_right", pa.bool_(), "Every line, the status and the exception list are right."),
        _column("exceptions", COUNT, "Lines labelled as exceptions. Older files lack this and the rest."),
        _column("missed_exceptions", COUNT, "Those of them that were found to conform."),
        _column("non_exceptions", COUNT, "Lines labelled as conforming or unresolved."),
        _column("false_exceptions", COUNT, "Those of them that were found to be exceptions."),
        _column("unresolved_lines", COUNT, "Lines of either kind that were left UNRESOLVED."),
    ]
)

VERSIONS = pa.schema(
    [
        *_STATEMENT,
        _column("standing", TEXT, "current, superseded or withdrawn."),
        _column("arrived_at", TEXT, "When it became the statement's current version, in UTC."),
        *_FILE,
    ]
)

_CAUSE = [
    _column("basis", TEXT, "The term that differs, by its basis name."),
    _column("kind", TEXT, "How it differs, such as cutoff-moved. See the page on causes."),
    _column("cause_key", TEXT, "The same for the same cause, whatever the merchant or period."),
    _column("title", TEXT, "The cause in a few words. One key has one title."),
]
_FIRST_CAPTURED = _column("first_captured", DATE, "The earliest capture date among the lines explained.")

CAUSES = pa.schema(
    [
        *_STATEMENT,
        _column("rank", COUNT, "From 1, most lines first. Causes that explain the same lines share a rank."),
        _column(
            "is_alternative", pa.bool_(), "True for all but the first of a rank. Leave these out of sums."
        ),
        _column("clause", TEXT, _CLAUSE),
        *_CAUSE,
        _column("as_run", TEXT, "That clause's terms as the settlement run behaves, as JSON."),
        _column("range_low", TEXT, "Where the lines fix only a range of times, figures or dates: its start."),
        _column("range_high", TEXT, "Its end. Either is null where the lines set no limit."),
        _column("lines_explained", COUNT, "Exceptions that conform under `as_run`."),
        _column("lines_explained_jointly", COUNT, "Further ones that conform only with another cause too."),
        _column("exception_count", COUNT, "All the statement's exceptions."),
        _column("lines_unexplained", COUNT, "Exceptions that none of the statement's causes explains."),
        _column("over_settled_minor", TOTAL, "The sum of the explained lines' positive impacts."),
        _column("under_settled_minor", TOTAL, "The sum of their negative impacts."),
        _MINOR_UNITS,
        _FIRST_CAPTURED,
        _column("sentence", TEXT, "The cause in one sentence."),
        _column("over_jointly_minor", TOTAL, "The positive impacts of the lines explained jointly."),
        _column("under_jointly_minor", TOTAL, "Their negative impacts."),
        _column("over_unexplained_minor", TOTAL, "The positive impacts of the lines that no cause explains."),
        _column("under_unexplained_minor", TOTAL, "Their negative impacts."),
    ]
)

FINDING_COUNTS = pa.schema([*_STATEMENT, _FINDING, _column("lines", COUNT, "Lines that take it.")])

CAUSE_HISTORY = pa.schema(
    [
        *_CAUSE,
        _column("merchant", TEXT, "A merchant that shows it. There is a row for each cause and merchant."),
        _column("first_period", DATE, "The first period in which this merchant shows it."),
        _column("last_period", DATE, "The last."),
        _FIRST_CAPTURED,
        _column("is_in_latest", pa.bool_(), "Whether that is the merchant's latest period."),
        _column("statement_count", COUNT, "The merchant's statements that show it."),
        _column("lines_explained", COUNT, "The exceptions that it explains in them."),
        _column("began", DATE, "The first period in which any merchant shows it."),
        _column("merchant_count", COUNT, "How many merchants share it."),
    ]
)

PERCENT = pa.decimal128(9, 6)

ESCALATIONS = pa.schema(
    [
        _column("indicator", TEXT, "What is measured: exception-share."),
        _column("merchant", TEXT, "The merchant's id."),
        _column("period", TEXT, "A month (2026-03), an ISO week (2026-W10) or a statement's id."),
        _column("period_start", DATE, "Its first day; for a statement, the day on which its period ends."),
        _column("period_end", DATE, "Its last day."),
        _column("lines", COUNT, "Decided lines: those that conform and those that are exceptions."),
        _column("exception_count", COUNT, "Lines that are exceptions."),
        _column("reading", PERCENT, "Exceptions in percent of `lines`, for display. Null if not measured."),
        _column("band", TEXT, "Green, Amber, Red or Not measured, from the exact share."),
        _column("reported", TEXT, "The band after the escalation rules."),
        _column("rule", TEXT, "ESCALATED_FROM_AMBER, BOARD_NOTIFICATION, RECOVERY_HOLD or NONE."),
        _column("top_driver", TEXT, "The finding with most lines. Null without exceptions."),
        _column("amber", PERCENT, "The Amber threshold in force, in percent."),
        _column("red", PERCENT, "The Red threshold."),
        _column("is_small_sum", pa.bool_(), "True where `escalation_min_sum` makes the period read Green."),
    ]
)

_MEASURED = [
    _column("is_estimate", pa.bool_(), "True where a benchmark stands in for the contract's own rate."),
    _column("is_ceiling", pa.bool_(), "Only more is a drift: the markup is a ceiling, or a fee is left out."),
]
_MARKUP_SUMS = {
    "lines": "Lines that are not exceptions, and that have a rate to be measured against.",
    "weight": "The sum of their weights. A small amount weighs less, since rounding blurs it.",
    "weighted_markup": "The sum of weight times applied markup, in hundredths of a basis point.",
    "weighted_rounding": "The same for the most that rounding may move that markup.",
    "volume_minor": "Their value at that rate, negative where a markup lowers what is settled.",
}
MARKUP_SUMS = list(_MARKUP_SUMS)

DAILY_MARKUPS = pa.schema(
    [
        *_STATEMENT,
        COSTS.field("provider"),
        _column("captured", DATE, "The capture date."),
        _column("rate_date", DATE, "The day whose rate they are measured against."),
        _column("contract_markup_bps", BPS, "The markup that the contract gives these lines, if any."),
        _column("currency", TEXT, "The presentment currency. Null where the contract gives a markup."),
        _column("is_refund", pa.bool_(), "Whether the amounts are negative. Null unless `is_estimate`."),
        *_MEASURED,
        *(_column(name, COUNT, text) for name, text in _MARKUP_SUMS.items()),
        _MINOR_UNITS,
    ]
)

MARKUPS = pa.schema(
    [
        _column("merchant", TEXT, "The merchant. There is a row for each stretch of days with one markup."),
        *map(COSTS.field, ("provider", "settlement_currency")),
        _column("first_captured", DATE, "The stretch's first capture date."),
        _column("last_captured", DATE, "Its last."),
        _column("days", COUNT, "The days of rates behind the estimate."),
        _column("lines", COUNT, "The lines behind it."),
        _column("bps", COST_BPS, "The markup applied, as estimated."),
        _column("low_bps", COST_BPS, "The start of its 95% interval. Null when there is too little to tell."),
        _column("high_bps", COST_BPS, "The end of that interval."),
        _column("expected_bps", BPS, "The contract's markup on most of the lines, or else the level before."),
        _column("expected_from", TEXT, "contract, level-before, or price for `cost --expect`."),
        _column("is_drift", pa.bool_(), "Whether it departs from that by more than chance allows."),
        _column("impact_minor", COUNT, "A drift's estimated effect on what was settled, in minor units."),
        _column("is_latest", pa.bool_(), "Whether the stretch runs to the merchant's latest lines."),
        *_MEASURED,
        _column("smallest_step_bps", COST_BPS, "The step, halfway along, that is found 95 times in 100."),
        _column("sentence", TEXT, "The estimate in words. Like the figures, it leaves exceptions out."),
        _column(
            "statements",
            _records(statement=TEXT, period_end=DATE, impact_minor=COUNT),
            "The statements with lines in a drift, each with its share of the impact.",
        ),
        _MINOR_UNITS,
    ]
)

# The tables that are one file each, STORE/<name>/data.parquet.
WHOLE_TABLES = {
    "versions": VERSIONS,
    "escalations": ESCALATIONS,
    "cause_history": CAUSE_HISTORY,
    "markups": MARKUPS,
}

# The period tables of the store, in the order in which they are made.
TABLES = {
    "corpus": CORPUS,
    "lines": LINES,
    "readings": READINGS,
    "rates": RATES,
    "calendar_days": CALENDAR_DAYS,
    "findings": FINDINGS,
    "costs": COSTS,
    "impacts": IMPACTS,
    "daily_markups": DAILY_MARKUPS,
    "statements": STATEMENTS,
    "finding_counts": FINDING_COUNTS,
    "causes": CAUSES,
    "labels": LABELS,
    "eval_scores": EVAL_SCORES,
}
