"""Currency codes and their minor units."""

import re
import unicodedata
from functools import cache


def currency_code(label: str) -> str:
    code = unicodedata.normalize("NFKC", label).upper()
    if not re.fullmatch("[A-Z]{3}", code):
        raise ValueError("is not a three-letter currency code")
    return code


def currency_codes() -> list[str]:
    from iso4217 import raw_table

    return [code for code in raw_table if code]


@cache
def minor_units(code: str) -> int | None:
    """From ISO 4217; from CLDR for a code that is withdrawn or, like CNH, was never in it."""
    from iso4217 import raw_table

    if code in raw_table:
        units = str(raw_table[code]["CcyMnrUnts"])
        return int(units) if units.isdigit() else None
    from babel.numbers import get_currency_precision, is_currency

    return get_currency_precision(code) if is_currency(code) else None
