"""PayPal's settlement report (STL), in which a conversion is a debit and a credit on rows of their own."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from fx_pipeline.domain.columns import ABSENT, Column, Ints, Mask, distinct, flags, places, present
from fx_pipeline.domain.groups import group_codes
from fx_pipeline.ingest.providers.common import tell_mapping
from fx_pipeline.ingest.providers.paypal_amounts import major_units
from fx_pipeline.ingest.providers.paypal_records import balance_currencies, body_of
from fx_pipeline.ingest.tabular.cells import Cells, matches, relabelled
from fx_pipeline.ingest.tabular.currencies import currency_code
from fx_pipeline.ingest.tabular.decimals import signs, with_sign
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.ingest.tabular.layout import Layout
from fx_pipeline.ingest.tabular.moments import read_moments
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.style import Style

_ID, _REFERENCE, _CODE = "Transaction ID", "PayPal Reference ID", "Transaction Event Code"
_BEGUN, _DONE = "Transaction Initiation Date", "Transaction Completion Date"
_SIDE, _AMOUNT, _CURRENCY = (
    "Transaction Debit or Credit",
    "Gross Transaction Amount",
    "Gross Transaction Currency",
)
LAYOUT = Layout(
    "a PayPal settlement report",
    ("CH", _ID, _REFERENCE, _CODE, _BEGUN, _DONE, _SIDE, _AMOUNT, _CURRENCY),
    is_renamable=False,
)
_CONVERSION, _REVERSAL = "T0200", "^T1[12]"
_OTHER_HALF, _UNPAIRED = "T0200, the other half of a conversion", "T0200 with no other half"
# PayPal groups its codes by their first two digits, and 02 is the group of conversions.
_OTHER_CODE = re.compile(r"T(0[013-9]|1[0-9]|2[0-3]|30|9[789])[0-9]{2}")
_MINOR_UNITS = {"HUF": 0, "JPY": 0, "TWD": 0}


def read(grid: Grid, style: Style) -> Report:
    LAYOUT.find(grid)
    held = balance_currencies(grid)
    grid, accounts, set_aside = body_of(grid, style)
    found = LAYOUT.find(grid)
    codes = found[_CODE].require(found[_CODE].references())
    currency = found[_CURRENCY].require(found[_CURRENCY].labels(currency_code))
    is_leg = flags(pc.equal(codes, _CONVERSION))
    side = found[_SIDE]
    side.refuse_any(is_leg & ~matches(side.references(), "^(CR|DR)$"), "is neither CR nor DR")
    debits, credits = _pairs(accounts, found, is_leg)
    sizes = major_units(found[_AMOUNT].only(is_leg), currency, (debits, credits), style)
    money = with_sign(found[_AMOUNT].require(sizes, is_leg), matches(side.references(), "DR"))
    foreign, home = _oriented((debits, credits), found, currency, held, style)

    # A conversion is cited by its row in the settlement currency.
    other = np.arange(len(is_leg))
    other[home] = foreign
    kinds = pc.if_else(is_leg, _UNPAIRED, codes)
    kinds = pc.if_else(np.isin(np.arange(len(is_leg)), foreign), _OTHER_HALF, kinds)
    kinds = pc.if_else(np.isin(np.arange(len(is_leg)), home), None, kinds)
    moments = read_moments({"captured": found[_BEGUN], "settles": found[_DONE]}, style, zoned="captured")
    values = {
        "merchant": accounts,
        "transaction": found[_REFERENCE].references(),
        "event": relabelled((signs(money) < 0).astype(np.int32), ["credit", "debit"]),
        **moments["captured"].as_captured(),
        "settles": moments["settles"].days(),
        "currency": currency.take(other),
        "amount": pc.negate(money.take(other)),
        "settled": money,
        "settlement_currency": currency,
    }
    found[_BEGUN].require(values["captured"], is_leg)
    tell_mapping(
        style,
        "a PayPal settlement report",
        merchant="the account in the SH row",
        statement="the file",
        captured=found[_BEGUN],
        settles=found[_DONE],
        settled="the T0200 row in the settlement currency, which converts the payment net of its fee",
    )
    known = {_OTHER_HALF, *filter(_OTHER_CODE.fullmatch, distinct(codes)[0].to_pylist())}
    return Report("paypal", grid, values, kinds, known, set_aside, _MINOR_UNITS)


def _pairs(accounts: Column, found: dict[str, Cells], is_leg: Mask) -> tuple[Ints, Ints]:
    """The places of debits and of their credits: under one reference, the first with the first, and so on."""
    references = found[_REFERENCE].references()
    groups, _ = group_codes([accounts, references])
    keys = []
    for side in ("DR", "CR"):
        legs = np.flatnonzero(is_leg & present(references) & flags(pc.equal(found[_SIDE].references(), side)))
        legs = legs[np.argsort(groups[legs], kind="stable")]
        turns = np.arange(len(legs)) - np.searchsorted(groups[legs], groups[legs])
        keys.append((legs, groups[legs] * len(groups) + turns))
    (debits, debit_keys), (credits, credit_keys) = keys
    _, among_debits, among_credits = np.intersect1d(debit_keys, credit_keys, return_indices=True)
    return debits[among_debits], credits[among_credits]


def _oriented(
    pairs: tuple[Ints, Ints], found: dict[str, Cells], currency: Column, held: Collection[str], style: Style
) -> tuple[Ints, Ints]:
    """Each pair as its row in the customer's currency and its row in the merchant's.

    The payment that a pair refers to says which is which, as does a refund of that payment.
    Without either, the other pairs do, or the currencies in which the account holds a balance.
    """
    debits, credits = pairs
    names, codes = distinct(currency)
    references = found[_REFERENCE].references()
    payments = places(references.take(debits), found[_ID].references())
    is_reversal = matches(found[_CODE].references(), _REVERSAL)
    reversals = places(references.take(debits), pc.if_else(is_reversal, references, None))
    payments = np.where(payments == ABSENT, reversals, payments)
    paid_in = np.where(payments == ABSENT, ABSENT, codes[payments])
    is_sale, is_refund = paid_in == codes[debits], paid_in == codes[credits]
    is_doubtful = ~is_sale & ~is_refund
    for homes in (
        np.union1d(codes[credits[is_sale]], codes[debits[is_refund]]),
        np.flatnonzero([name in held for name in names.to_pylist()]),
    ):
        debits_home, credits_home = np.isin(codes[debits], homes), np.isin(codes[credits], homes)
        is_refund = is_refund | (is_doubtful & debits_home & ~credits_home)
        is_doubtful = is_doubtful & (debits_home == credits_home)
    if is_doubtful.any():
        style.questions.append(
            f"Is the conversion in row {found[_ID].rows[credits[is_doubtful.argmax()]]} a sale or a refund? "
            "Its payment is not in the report, so it was read as a sale in the currency debited."
        )
    return np.where(is_refund, credits, debits), np.where(is_refund, debits, credits)
