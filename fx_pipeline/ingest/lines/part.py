"""Reads one part of a table under a layout, without sight of the other parts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import polars as pl

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import ABSENT_COLUMN
from fx_pipeline.domain.layouts import Layout
from fx_pipeline.ingest.layouts.known import REQUIRED, Known
from fx_pipeline.ingest.layouts.unread import picked, unread_columns
from fx_pipeline.ingest.lines import conventions, fees, row_kinds, values
from fx_pipeline.ingest.lines.batch import Batch, batch_of
from fx_pipeline.ingest.lines.last_line import is_cut_short, with_cut_doubted
from fx_pipeline.ingest.lines.skipped import SAME_CURRENCY, Skipped, skipped_rows
from fx_pipeline.ingest.lines.totals import SCOPES, Stretch, find_non_lines, stretch_of
from fx_pipeline.ingest.lines.unnamed_columns import Implied, implied
from fx_pipeline.ingest.lines.vocabulary import MARKUPS
from fx_pipeline.ingest.providers.joins import JOINS, Join
from fx_pipeline.ingest.tabular.cells import Cells, any_of
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.text.values import shown

# Where a table leaves one of these empty throughout, the layout's next choice serves.
_ALL_OR_NOTHING = ["merchant", "merchant_name", "statement", "line"]
_ALL_OR_NOTHING += ["settles", "captured", "captured_utc", "booked"]
_TOLD = ("merchant", "statement", "captured", "settles", "amount", "settled", "fx_fee")


@dataclass(frozen=True)
class Part:
    batch: Batch
    skipped: list[Skipped]
    fees: pl.DataFrame | None
    measured: pl.DataFrame | None
    if_unsigned: BadInput | None
    names: dict[str, str]
    """By role, its first column."""
    stretch: Stretch | None
    footer_row: int | None
    has_rows: bool
    header_row: int | None


def read_part(whole: Grid, known: Known, style: Style) -> Part:
    join = JOINS[known.layout.joins] if known.layout.joins else Join()
    whole, set_aside = join.framed(whole, style)
    named, summed = known.find(whole), _summed(whole, known)
    types = whole.named(next(iter(known.layout.keep), "")) if known.layout.keep else None
    totals, footers = find_non_lines(whole, named["captured"], named, summed, types)
    grid = whole.without(totals + footers)
    set_aside |= {"totals": len(totals), "footer": len(footers), "repeated header": whole.repeated_headers}

    sources = _sources(grid, known, style)
    found = {role: terms[0][0] for role, terms in sources.items()}
    read = {cells.name for terms in sources.values() for cells, _ in terms}
    may_lack = [found["note"].name] if "note" in found else []
    grid.refuse_ragged(may_lack, partial(style.anywhere, "even rows in", grid.columns[0]))
    own = Implied(known.layout, None, None) if known.is_providers else implied(grid, known, found, read)
    rows = fees.in_settlement_currency(_rows(grid, sources, known, own, join, style))
    _tell(grid, sources, known, own.layout, read, style)

    stretch = None
    if summed and style.anywhere("totals in", summed[0], bool(totals)):
        scopes = {role: cells for role, cells in named.items() if role in SCOPES}
        printed = {
            name: cells[pl.Series(totals, dtype=pl.Int64)]
            for name, cells in (scopes | {cells.name: cells for cells in summed}).items()
        }
        is_line = rows["kind"].is_null() | (rows["kind"] == SAME_CURRENCY)
        stretch = stretch_of(
            printed,
            {role: found[role] for role in scopes if role in found},
            _summed(grid, known),
            is_line[: len(grid.rows)],
            style,
        )

    others = rows.filter(pl.col("kind").is_not_null())
    lines = _finished(rows.filter(pl.col("kind").is_null()) if len(others) else rows, found, own.layout)
    uncut = lines
    if is_cut_short(lines, grid, sources, style):
        uncut, lines = lines[:-1], with_cut_doubted(lines)
    skipped = [Skipped((None,), kind, size, 0) for kind, size in set_aside.items()]
    skipped += skipped_rows(others, style.settings.minor_units, _advice(known)) if len(others) else ()
    cited = [cells for cells in grid.columns if cells.name in read | {*own.layout.refunds}]
    return Part(
        batch_of(lines, others, cited, style),
        skipped,
        fees.loose_fees(rows),
        conventions.measure(uncut) if len(uncut) and not known.is_providers else None,
        own.if_unsigned,
        {role: cells.name for role, cells in found.items()},
        stretch,
        whole.rows[footers[0]] if footers else None,
        len(grid.rows) > 0,
        grid.header_row,
    )


def _summed(grid: Grid, known: Known) -> list[Cells]:
    choices = known.choices(grid.names)
    return [grid.column(term.name) for role in ("amount", "settled") for term in choices.get(role, [[]])[0]]


def _sources(grid: Grid, known: Known, style: Style) -> values.Sources:
    def is_filled(cells: Cells) -> bool:
        return style.anywhere(
            "values in",
            cells,
            (cells.is_filled and cells[:100].stated().is_filled) or cells.stated().is_filled,
        )

    sources: dict[str, list[tuple[Cells, int]]] = {}
    for role, ways in known.choices(grid.names).items():
        options = [[(grid.column(term.name), term.sign) for term in way] for way in ways]
        if role in _ALL_OR_NOTHING:
            options = [each for each in options if is_filled(each[0][0])] or options * (role == "captured")
        sources |= {role: options[0]} if options else {}
    return sources


def _rows(
    grid: Grid, sources: values.Sources, known: Known, own: Implied, join: Join, style: Style
) -> pl.DataFrame:
    """Every row's values, and its `kind` if it is no line."""
    layout, found = own.layout, {role: terms[0][0] for role, terms in sources.items()}
    types = own.types or (grid.named(next(iter(layout.keep))) if layout.keep else None)
    kinds = row_kinds.with_unfinished(row_kinds.by_layout(grid, layout), sources, types, known.is_providers)
    is_fee = picked(grid, layout.fees) & kinds.kinds.is_not_null()
    is_line = (
        None if join.reads_every_row or kinds.kinds.null_count() == len(grid.rows) else kinds.kinds.is_null()
    )
    wanted = None if is_line is None else is_line | is_fee

    typed = values.texts(sources, layout, wanted, len(grid.rows))
    typed |= values.numbers(sources, layout, wanted, typed, style)
    rows = pl.DataFrame(typed).with_columns(
        row=grid.rows,
        place=pl.int_range(pl.len()),
        kind=kinds.kinds,
        is_known=kinds.is_known | is_fee,
        is_fee=is_fee,
        is_refund=picked(grid, layout.refunds),
    )
    codes = [rows[role].filter(kinds.kinds.is_null()) for role in conventions.PAIR if role in rows.columns]
    style.may_guess_order = not (codes[0] != codes[1]).any() if codes[1:] else codes[0].n_unique() < 2
    rows = rows.with_columns(**values.dates(found, layout.zone, grid.above, wanted, style))
    rows = join.joined(rows, grid, style)
    if "currency" not in rows.columns:
        return rows
    is_same = pl.col("kind").is_null() & (pl.col("currency") == pl.col("settlement_currency"))
    _check_complete(rows, found)
    rows = _signed(rows, layout)
    return rows.with_columns(kind=pl.when(is_same).then(pl.lit(SAME_CURRENCY)).otherwise("kind"))


def _check_complete(rows: pl.DataFrame, found: Mapping[str, Cells]) -> None:
    """A merchant, statement or line number on some rows only would put the others in the wrong place."""
    for role in ("merchant", *REQUIRED["lines"], "statement", "line"):
        if role in rows.columns and rows[role].has_nulls():
            cells = found.get(role, found["settled"])[rows["place"]]
            cells.require(rows[role], rows["kind"].is_null())
    if "line" in rows.columns:
        found["line"].refuse_any(rows["line"] < 0, "is not a line number")


def _signed(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    amount, settled = pl.col("amount"), pl.col("settled")
    if layout.signed in ("amount", "settled"):
        signed, other = (amount, settled) if layout.signed == "amount" else (settled, amount)
        rows = rows.with_columns(
            pl.when(signed == 0).then(other).when(signed < 0).then(-other.abs()).otherwise(other.abs())
        )
    if rows["is_refund"].any():
        rows = rows.with_columns(
            pl.when("is_refund").then(-each.abs()).otherwise(each) for each in (amount, settled)
        )
    return rows


def _finished(lines: pl.DataFrame, found: Mapping[str, Cells], layout: Layout) -> pl.DataFrame:
    """A line has both a rate and a markup, or neither. A rate that stands alone is all-in."""
    if not len(lines):
        return lines
    nothing = pl.lit(None, pl.Decimal(38, 0))
    rate, markup, all_in = (
        pl.col(role) if role in lines.columns else nothing for role in ("rate", "markup_bps", "all_in_rate")
    )
    for role in {"rate", "all_in_rate"}.intersection(lines.columns):
        if (is_bad := lines[role] <= 0).any():
            place = is_bad.arg_true()[0]
            raise BadInput(f"the rate {lines[role][place]:f} is not above zero", lines["row"][place])
    if cells := next(filter(None, map(found.get, MARKUPS)), None):
        is_bare = lines.select(markup.is_not_null() & rate.is_null()).to_series()
        if is_bare.any():
            cells[lines["place"]].refuse_any(is_bare, "has no rate beside it; name that column as `rate`")
    if cells and not lines["markup_bps"].has_nulls():
        lines = lines.drop("all_in_rate", strict=False)
    elif "rate" in lines.columns:
        is_all_in = markup.is_null()
        lines = lines.with_columns(
            rate=pl.when(~is_all_in).then(rate),
            all_in_rate=pl.when(is_all_in).then(pl.coalesce(all_in, rate)),
        )
    if layout.rounded and "all_in_rate" in lines.columns:
        # A rate of three decimals or fewer says less than the two amounts do.
        lines = lines.with_columns(
            pl.when(pl.col("all_in_rate").round(3) != pl.col("all_in_rate")).then("all_in_rate")
        )
    return lines.with_columns(**_marks(lines, layout))


def _marks(lines: pl.DataFrame, layout: Layout) -> dict[str, pl.Expr]:
    """Each is null where it does not apply, so that it leaves a plain line's digest alone."""
    marks, rates = dict[str, pl.Expr](), {"rate", "all_in_rate"}.intersection(lines.columns)
    if layout.inverse and rates:
        is_inverse = pl.lit(True)
        if layout.inverse == "either":
            is_inverse = pl.lit(conventions.fits_inverse(lines))
        elif isinstance(layout.inverse, list):
            is_inverse = pl.concat_str(conventions.PAIR, separator="/").is_in(layout.inverse)
        marks["rate_is_inverse"] = pl.when(is_inverse & pl.coalesce(rates).is_not_null()).then(True)
    if layout.rounded and "rate" in rates:
        marks["is_rounded"] = pl.when(pl.col("rate").is_not_null()).then(True)
    if "original_transaction" in lines.columns:
        marks["original_transaction"] = pl.when(pl.col("amount") < 0).then("original_transaction")
    if layout.doubts and "event" in lines.columns:
        marks["doubt"] = pl.coalesce(
            pl.when(pl.col("event").str.contains(any_of([event])) & bool(doubt)).then(pl.lit(doubt))
            for event, doubt in layout.doubts.items()
        )
    return marks


def _advice(known: Known) -> str:
    name = next(iter(known.layout.keep), None)
    return f" If not, {known.advice(f'skip.{name!r} = [VALUE]')}." if name else ""


def _tell(
    grid: Grid, sources: values.Sources, known: Known, layout: Layout, read: set[str], style: Style
) -> None:
    if known.is_providers or known.is_users:
        spelled = {
            role: " ".join(f"{'+-'[sign < 0]} {cells.name}" for cells, sign in sources[role]).removeprefix(
                "+ "
            )
            for role in _TOLD
            if role in sources
        }
        style.remark(
            f"Read as {known.title}: {'; '.join(f'{role} is {name}' for role, name in spelled.items())}."
        )
    for role, name in known.named_in_vain(style.settings.columns, grid.names):
        style.remark(f"{ABSENT_COLUMN} {shown(name)}, which `columns` gives for {role}.")
    if not known.is_providers and (unread := unread_columns(grid, layout, read)):
        style.remark(f"Columns not read: {', '.join(shown(cells.name) for cells in unread)}.")
