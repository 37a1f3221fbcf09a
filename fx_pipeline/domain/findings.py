"""The rulebook's words. Users' reports quote them, so their spelling never changes."""

from enum import StrEnum
from typing import Self

from fx_pipeline.domain.terms import WORDS_FOR, Clause

Contrast = tuple[str, str]


class Finding(StrEnum):
    CURRENCY_NOT_CONTRACTED = (
        "CURRENCY-NOT-CONTRACTED",
        "Currency not contracted",
        Clause.CURRENCIES.basis,
        ("converted {currency}", f"{Clause.CURRENCIES} does not list that currency"),
        ("a list of currencies without {currency}", "a conversion of {currency}"),
    )
    CONVERTED_TWICE = (
        "TRANSACTION-CONVERTED-TWICE",
        "Converted twice",
        "transaction-identity",
        ("repeats line {repeat_of_line}", "a transaction is converted once"),
        ("one conversion of a transaction", "a second conversion"),
    )
    RATE_OFF_CONTRACT = (
        "REFERENCE-RATE-OFF-CONTRACT",
        "Reference rate off contract",
        Clause.RATE_DATE.basis,
        ("used the rate {rate}{dated}", f"{Clause.RATE_DATE} gives {{sheet}}"),
        ("the reference rate", "another rate"),
    )
    MARKUP_OFF_CONTRACT = (
        "MARKUP-OFF-CONTRACT",
        "Markup off contract",
        Clause.MARKUP.basis,
        ("used {markup_bps} bps", f"{Clause.MARKUP} gives {{markup}}"),
        ("a markup of {contract_markup_bps} bps", "{markup_bps} bps"),
    )
    ROUNDING_OFF_CONTRACT = (
        "ROUNDING-OFF-CONTRACT",
        "Rounding off contract",
        Clause.ROUNDING.basis,
        ("rounded to {settled}", f"{Clause.ROUNDING} gives the convention {{rounding}}"),
        ("rounding by the convention {contract_rounding}", "other rounding"),
    )
    MISCOMPUTED = (
        "CONVERSION-MISCOMPUTED",
        "Conversion miscomputed",
        "conversion-arithmetic",
        ("settled {settled} at {pricing}", "that does not follow from its amount"),
        ("the amount at the line's own rate", "another figure"),
    )
    ALL_IN_OFF_CONTRACT = (
        "ALL-IN-RATE-OFF-CONTRACT",
        "All-in rate off contract",
        "all-in-rate",
        (
            "settled {settled} at {pricing}",
            f"{Clause.RATE_DATE} and {Clause.MARKUP} give {{sheet}}, with {{markup}} {{markup_direction}}",
        ),
        ("the reference rate with {contract_markup_bps} bps {direction}", "{all_in}"),
    )
    FEE_OFF_CONTRACT = (
        "FEE-OFF-CONTRACT",
        "Fee off contract",
        Clause.FEE.basis,
        (
            "was charged a conversion fee of {fx_fee}",
            "the nearest that the contract permits is {contract_fee}",
        ),
        ("the agreed conversion fee", "another fee"),
    )
    UNRESOLVED = "UNRESOLVED", "Unresolved"
    CONFORMS = "CONFORMS", "Conforms", "none"

    heading: str
    basis: str | None
    """None for UNRESOLVED, whose basis is the line's first unread term."""
    used_and_given: Contrast
    """What one line did, and what the contract gives. `reports/contrasts.py` fills the blanks."""
    agreed_and_applied: Contrast
    """The same for lines that are alike, as `reports/pack/` tells the other party."""

    def __new__(
        cls,
        code: str,
        heading: str = "",
        basis: str | None = None,
        used_and_given: Contrast = ("", ""),
        agreed_and_applied: Contrast = ("", ""),
    ) -> Self:
        finding = str.__new__(cls, code)
        finding._value_, finding.heading, finding.basis = code, heading, basis
        finding.used_and_given, finding.agreed_and_applied = used_and_given, agreed_and_applied
        return finding


class Status(StrEnum):
    EXCEPTIONS = "EXCEPTIONS"
    NEEDS_REVIEW = "NEEDS-REVIEW"
    NO_EXCEPTIONS = "NO-EXCEPTIONS"


class LeftOut(StrEnum):
    """Why some lines are in no cost."""

    MISFIT = "does not add up"
    NO_RATE = "no benchmark rate"
    UNITS = "units in question"


BASIS_OF_CLAUSE = {clause: clause.basis for clause in Clause}

DIRECTION = "markup-direction"
# What `untested_terms` may list, in its order, and the words for each.
UNTESTED = {clause.basis: WORDS_FOR[clause] for clause in Clause} | {DIRECTION: "the markup's direction"}

BASIS_OF_FINDING = {finding: finding.basis for finding in Finding if finding.basis}
EXCEPTION_FINDINGS = tuple(each for each in Finding if each not in (Finding.UNRESOLVED, Finding.CONFORMS))
