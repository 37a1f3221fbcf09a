"""Checkout.com's financial actions report, by date range or by payout."""

import re

from fx_pipeline.domain.columns import distinct
from fx_pipeline.ingest.providers.common import currencies, first_of, sort_rows, tell_mapping
from fx_pipeline.ingest.tabular.cells import repeated
from fx_pipeline.ingest.tabular.decimals import AMOUNT, RATE
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.ingest.tabular.layout import Layout
from fx_pipeline.ingest.tabular.moments import read_moments
from fx_pipeline.ingest.tabular.numbers import read_numbers
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.totals import without_totals

_NUMBERS = {
    "amount": ("Processing Currency Amount", AMOUNT),
    "settled": ("Holding Currency Amount", AMOUNT),
    "all_in_rate": ("FX Rate Applied", RATE),
}
LAYOUT = Layout(
    "a Checkout.com financial actions report",
    (
        "Action ID",
        "Breakdown Type",
        "Processed On",
        "Processing Currency",
        "Holding Currency",
        "Processing Currency Amount",
        "Holding Currency Amount",
    ),
    ("Client Entity ID", "Entity ID", "Client Entity Name", "Entity Name", "FX Rate Applied"),
    is_renamable=False,
)
_PAYMENT = re.compile(r"(Partial )?(Capture|Refund)|Chargeback( \([^()]+\))?")
# Fees share their payment's Action ID and are converted too, but they are not its proceeds.
_OTHER = re.compile(
    r"\b(Fees?|Tax|Payout|Reserves?|Top ?Up|Transfer|Deposit|Funding|Invoice|Cover)\b", re.IGNORECASE
)


def read(grid: Grid, style: Style) -> Report:
    found = LAYOUT.find(grid)
    summed = [found["Processing Currency Amount"], found["Holding Currency Amount"]]
    grid, set_aside = without_totals(grid, found["Processed On"], found["Breakdown Type"], summed, style)
    found = LAYOUT.find(grid)
    kinds, is_payment = sort_rows(found["Breakdown Type"], _PAYMENT.fullmatch)
    entity, action, processed = (
        first_of(found, style, "Client Entity ID", "Entity ID"),
        found["Action ID"],
        found["Processed On"],
    )
    numbers = {
        ours: (found[name].only(is_payment), size) for ours, (name, size) in _NUMBERS.items() if name in found
    }
    values = {
        "merchant": entity.require(entity.labels(), is_payment)
        if entity
        else repeated("checkout", len(grid.rows)),
        "transaction": action.require(action.references(), is_payment),
        "event": found["Breakdown Type"].labels(),
        **read_moments({"captured": processed}, style, zoned="captured")["captured"].as_captured(),
        **currencies(found["Processing Currency"], found["Holding Currency"], is_payment),
        **read_numbers(numbers, style),
    }
    for ours, cells in (
        ("captured", processed),
        ("amount", numbers["amount"][0]),
        ("settled", numbers["settled"][0]),
    ):
        cells.require(values[ours], is_payment)
    if name := first_of(found, style, "Client Entity Name", "Entity Name"):
        values["merchant_name"] = name.labels()
    tell_mapping(
        style,
        "a Checkout.com financial actions report",
        merchant=entity or "'checkout'",
        # One payout's actions are spread over several reports by date, which would replace each other.
        statement="the file",
        captured=processed,
        settles=None,
        settled=found["Holding Currency Amount"],
    )
    known = set(filter(_OTHER.search, distinct(kinds)[0].to_pylist()))
    return Report("checkout", grid, values, kinds, known, set_aside)
