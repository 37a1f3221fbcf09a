"""Stripe's itemised balance and payout reconciliation reports."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import MINUTE, Column, Mask, as_text, present
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.providers.common import currencies, first_of, sort_rows, tell_mapping
from fx_pipeline.ingest.tabular.cells import Cells, repeated
from fx_pipeline.ingest.tabular.decimals import AMOUNT, signs, with_sign
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.ingest.tabular.layout import Layout
from fx_pipeline.ingest.tabular.moments import Moments, read_moments
from fx_pipeline.ingest.tabular.numbers import read_numbers
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.totals import without_totals

_DATES = ("created", "created_utc", "available_on", "available_on_utc")
LAYOUT = Layout(
    "a Stripe itemised report",
    (
        "balance_transaction_id",
        "reporting_category",
        "currency",
        "gross",
        "customer_facing_currency",
        "customer_facing_amount",
    ),
    (*_DATES, "connected_account", "account_id"),
    is_renamable=False,
)
_PAYMENTS = {"charge", "refund", "dispute", "dispute_reversal"}
_OTHER_CATEGORIES = {
    "advance", "advance_funding", "anticipation_repayment", "climate_order_purchase", "climate_order_refund",
    "connect_collection_transfer", "connect_reserved_funds", "contribution", "fee", "network_cost",
    "other_adjustment", "payout", "payout_reversal", "platform_earning", "platform_earning_refund",
    "risk_reserved_funds", "tax", "topup", "topup_reversal", "transfer", "transfer_reversal",
}  # fmt: skip
_MAX_OFFSET_MINUTES = 14 * 60


def read(grid: Grid, style: Style) -> Report:
    found = LAYOUT.find(grid)
    grid, set_aside = without_totals(
        grid, _created(found, grid, style), found["reporting_category"], [found["gross"]], style
    )
    found = LAYOUT.find(grid)
    created, available = _created(found, grid, style), first_of(found, style, *_DATES[2:])
    kinds, is_payment = _sorted_rows(found)
    account = first_of(found, style, "connected_account", "account_id")
    reference = found["balance_transaction_id"]
    moments = read_moments(
        {name: found[name] for name in _DATES if first_of(found, style, name)}, style, zoned="created"
    )
    money = {name: (found[name].only(is_payment), AMOUNT) for name in ("customer_facing_amount", "gross")}
    amount, gross = (
        found[name].require(read, is_payment) for name, read in sorted(read_numbers(money, style).items())
    )
    values = {
        "merchant": account.require(account.labels(), is_payment)
        if account
        else repeated("stripe", len(grid.rows)),
        "transaction": reference.require(reference.references(), is_payment),
        **_captured(moments, created).as_captured(),
        **currencies(found["customer_facing_currency"], found["currency"], is_payment),
        # The customer's side of a refund or dispute is not always signed.
        "amount": with_sign(amount, np.where(signs(gross), signs(gross), signs(amount)) < 0),
        "settled": gross,
    }
    created.require(values["captured"], is_payment)
    if available:
        values["settles"] = (moments.get("available_on") or moments["available_on_utc"]).days()
    tell_mapping(
        style,
        "a Stripe itemised report",
        merchant=account or "'stripe'",
        statement="the file",
        captured=created,
        settles=available,
        settled=found["gross"],
    )
    return Report("stripe", grid, values, kinds, _OTHER_CATEGORIES, set_aside)


def _created(found: dict[str, Cells], grid: Grid, style: Style) -> Cells:
    if created := first_of(found, style, "created", "created_utc"):
        return created
    style.needs_whole_table()
    raise BadInput(
        f"{LAYOUT.title} needs rows with dates in the column created or created_utc", grid.header_row
    )


def _sorted_rows(found: dict[str, Cells]) -> tuple[Column, Mask]:
    """A payment that does not give the customer's side cannot be checked, and is asked about."""
    kinds, is_payment = sort_rows(found["reporting_category"], _PAYMENTS.__contains__)
    is_silent = is_payment & ~present(found["customer_facing_currency"].values)
    silent = pc.binary_join_element_wise(
        found["reporting_category"].references(), "with no customer_facing_currency", " "
    )
    return pc.if_else(is_silent, silent, as_text(kinds)), is_payment & ~is_silent


def _captured(moments: dict[str, Moments], created: Cells) -> Moments:
    """`created` is in a zone that the report does not name, and `created_utc` gives that zone away."""
    if "created_utc" not in moments:
        return moments["created"]
    utc = moments["created_utc"]
    local = moments.get("created", utc)
    is_timed = local.has_time & utc.has_time
    minutes = (local.clock - utc.clock + MINUTE // 2) // MINUTE * is_timed
    created.refuse_any(np.abs(minutes) > _MAX_OFFSET_MINUTES, "is not the same moment as created_utc")
    return replace(local, offsets=pa.array(minutes, pa.int16(), mask=~is_timed))
