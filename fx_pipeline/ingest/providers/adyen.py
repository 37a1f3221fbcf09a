"""Adyen's settlement details report."""

from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Mask, flags
from fx_pipeline.ingest.providers.common import currencies, first_of, sort_rows, tell_mapping
from fx_pipeline.ingest.tabular.cells import Cells
from fx_pipeline.ingest.tabular.decimals import AMOUNT, RATE, from_exact, signs, with_sign
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.ingest.tabular.layout import Layout
from fx_pipeline.ingest.tabular.moments import read_moments
from fx_pipeline.ingest.tabular.numbers import read_numbers
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.totals import without_totals

_GROSS = ("Gross Credit (GC)", "Gross Debit (GC)")
_NET = ("Net Credit (NC)", "Net Debit (NC)")
# Markup (NC) is a card fee like the others, and not the markup on the rate.
_FEES = ("Commission (NC)", "Markup (NC)", "Scheme Fees (NC)", "Interchange (NC)")
_MONEY = ("Gross Currency", "Net Currency", *_GROSS, *_NET, *_FEES)
LAYOUT = Layout(
    "an Adyen settlement details report (not the aggregate one)",
    ("Merchant Account", "Psp Reference", "Modification Reference", "Type", "Creation Date", *_MONEY),
    ("Batch Number", "TimeZone", "Booking Date", "Exchange Rate"),
    is_renamable=False,
)
_CREDITS = ["Settled", "RefundedReversed", "ChargebackReversed"]
_DEBITS = ["Refunded", "Chargeback", "SecondChargeback"]
_OTHER_TYPES = {
    "Balancetransfer", "BalanceTransfer", "DepositCorrection", "Fee", "InvoiceDeduction", "ManualCorrected",
    "MerchantPayin", "MerchantPayinReversed", "MerchantPayout", "MerchantPayoutReversed", "MiscCosts",
    "PaymentCost", "ReserveAdjustment", "SettleCost",
}  # fmt: skip
_MINOR_UNITS = {"CLP": 2, "CVE": 0, "IDR": 0, "ISK": 2}


def read(grid: Grid, style: Style) -> Report:
    found = LAYOUT.find(grid)
    summed = [found[name] for name in (*_GROSS, *_NET, *_FEES)]
    grid, set_aside = without_totals(grid, found["Creation Date"], found["Type"], summed, style)
    found = LAYOUT.find(grid)
    kinds, is_payment = sort_rows(found["Type"], (_CREDITS + _DEBITS).__contains__)
    merchant, reference = found["Merchant Account"], found["Psp Reference"]
    batch, booked = first_of(found, style, "Batch Number"), first_of(found, style, "Booking Date")
    dated = {"captured": found["Creation Date"]} | ({"settles": booked} if booked else {})
    moments = read_moments(dated, style, zoned="captured")
    captured = moments["captured"]
    if "TimeZone" in found:
        captured = captured.in_zones(found["TimeZone"].only(is_payment), style)
    modification = found["Modification Reference"].references()
    values = {
        "merchant": merchant.require(merchant.labels(), is_payment),
        "transaction": reference.require(reference.references(), is_payment),
        "event": pc.binary_join_element_wise(
            found["Type"].references().fill_null(""), modification, " ", null_handling="skip"
        ),
        **captured.as_captured(),
        **currencies(found["Gross Currency"], found["Net Currency"], is_payment),
        **_money(found, is_payment, style),
    }
    found["Creation Date"].require(values["captured"], is_payment)
    if batch:
        values["statement"] = batch.require(
            batch.labels(lambda number: number.removesuffix(".0")), is_payment
        )
    if booked:
        values["settles"] = moments["settles"].days()
    tell_mapping(
        style,
        "an Adyen settlement details report",
        merchant=merchant,
        statement=batch or "the file",
        captured=found["Creation Date"],
        settles=booked,
        settled="Net Credit less Net Debit, with the four fee columns added back",
    )
    return Report("adyen", grid, values, kinds, _OTHER_TYPES, set_aside, _MINOR_UNITS)


def _money(found: dict[str, Cells], is_payment: Mask, style: Style) -> dict[str, Column]:
    sizes = dict.fromkeys((*_GROSS, *_NET, *_FEES), AMOUNT) | {"Exchange Rate": RATE}
    read = read_numbers(
        {name: (found[name].only(is_payment), size) for name, size in sizes.items() if name in found}, style
    )
    # Files differ on which gross column a sale stands in, so its type gives the sign.
    is_debit = flags(pc.is_in(found["Type"].references(), pa.array(_DEBITS)))
    credit, debit = (read[name] for name in _GROSS)
    takes_debit = np.where(is_debit, signs(debit) != 0, signs(credit) == 0)
    gross = pc.coalesce(pc.if_else(takes_debit, debit, credit), credit, debit)
    net_credit, net_debit = (read[name] for name in _NET)
    found[_NET[0]].require(pc.coalesce(net_credit, net_debit), is_payment)
    parts = [net_credit, pc.negate(net_debit), *(read[name] for name in _FEES)]
    settled = reduce(pc.add, (part.fill_null(0) for part in parts))
    money = {
        "amount": with_sign(found[_GROSS[0]].require(gross, is_payment), is_debit),
        "settled": from_exact(Cells("Net Credit (NC) with fees", settled, found["Type"].rows), AMOUNT),
        "settled_parts": pa.array(sum(signs(part) != 0 for part in parts), pa.int8()),
    }
    return money | ({"all_in_rate": read["Exchange Rate"]} if "Exchange Rate" in read else {})
