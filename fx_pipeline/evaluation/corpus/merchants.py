"""The sample's merchants. Between them they have every rate date shape, carve-out and rounding."""

from typing import Any

from fx_pipeline.domain.terms import CurrencyTerms, MarkupTerms, RateDateTerms, Rounding, RoundingTerms
from fx_pipeline.evaluation.corpus.contracts import Merchant, Schedule

ACQUIRER = "Quillon Card Services"
TREASURY = "Quillon Treasury"


def _terms(
    pairs: str, rate_date: dict[str, Any], markups: list[tuple[dict[str, Any], int]], rounding: Rounding
) -> Schedule:
    presented, settlement = pairs.split(" into ")
    return Schedule(
        CurrencyTerms(currencies=tuple(presented.split()), settlement=settlement),
        RateDateTerms.model_validate({"anchor": "capture", "offset": 0} | rate_date),
        MarkupTerms.model_validate({"rules": [{"when": when, "bps": bps} for when, bps in markups]}),
        RoundingTerms(rounding=rounding),
    )


MERCHANTS = (
    Merchant(
        "M-2101",
        "Tin Lantern Books",
        _terms(
            "EUR JPY USD into GBP",
            {"cutoff": "16:30", "cutoff_inclusive": True},
            [({"currencies": ["EUR"]}, 130), ({}, 205)],
            "nearest",
        ),
    ),
    Merchant(
        "M-2102",
        "Blue Quince Hotels",
        _terms(
            "GBP KWD SEK USD into EUR",
            {"cutoff": "18:00", "cutoff_inclusive": False},
            [({"kind": "refund"}, 70), ({}, 170)],
            "truncate",
        ),
    ),
    Merchant(
        "M-2103",
        "Ninth Wave Surfboards",
        _terms("AUD NZD SGD into GBP", {}, [({"min_amount": "2000.00"}, 125), ({}, 185)], "merchant-favour"),
    ),
    Merchant(
        "M-2104",
        "Paper Comet Games",
        _terms(
            "CAD EUR MXN into USD",
            {"closed_day": "previous"},
            [({"above_amount": "1500.00"}, 160), ({}, 220)],
            "half-even",
        ),
    ),
    Merchant(
        "M-2105",
        "Cedar Kiln Ceramics",
        _terms(
            "AUD EUR USD into JPY",
            {"anchor": "settlement"},
            [({"captured_from": "2026-08-20"}, 235), ({}, 210)],
            "acquirer-favour",
        ),
    ),
    Merchant(
        "M-2106",
        "Amber Dhow Travel",
        _terms("EUR GBP JPY USD into KWD", {"anchor": "settlement", "offset": -1}, [({}, 245)], "nearest"),
    ),
    Merchant(
        "M-2107",
        "High Larch Optics",
        _terms(
            "BHD EUR USD into CHF",
            {"anchor": "settlement", "offset": -2},
            [({"kind": "refund"}, 0), ({}, 150)],
            "merchant-favour",
        ),
    ),
    Merchant(
        "M-2108",
        "Slow Loom Textiles",
        _terms(
            "DKK JPY NOK SEK into EUR",
            {"offset": 1},
            [({"currencies": ["DKK", "SEK"]}, 105), ({"currencies": ["JPY"]}, 280), ({}, 190)],
            "truncate",
        ),
    ),
    Merchant(
        "M-2109",
        "Copper Finch Audio",
        _terms(
            "CAD CHF USD into GBP",
            {"offset": -1},
            [({"currencies": ["USD"], "min_amount": "1000.00"}, 115), ({}, 200)],
            "half-even",
        ),
    ),
    Merchant(
        "M-2110",
        "Long Meadow Seeds",
        _terms(
            "BHD GBP JPY into USD",
            {"offset": -2},
            [({"currencies": ["GBP"], "kind": "refund"}, 55), ({}, 140)],
            "acquirer-favour",
        ),
    ),
    Merchant(
        "M-2111",
        "Third Kettle Teas",
        _terms("EUR PLN USD into GBP", {"cutoff": "15:00", "cutoff_inclusive": True}, [({}, 155)], "nearest"),
        superseded_bps=215,
    ),
)
