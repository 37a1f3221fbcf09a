"""Closed days, from a user's file or from a named calendar."""

from datetime import date
from functools import lru_cache

from fx_pipeline.domain import limits
from fx_pipeline.domain.inputs import ECB_CALENDAR, Source
from fx_pipeline.domain.settings import Settings
from fx_pipeline.ingest.tabular.small import read_records

# Bank holidays differ within the United Kingdom, and settlement follows England and Wales.
_OTHER_NAMES = {"GB": "GB-ENG", "GBR": "GB-ENG", "UK": "GB-ENG"} | dict.fromkeys(
    [ECB_CALENDAR, "TARGET2", "T2"], "XECB"
)


def read_calendar(source: Source, settings: Settings) -> list[date]:
    records = read_records(source, ["date"], [], ["date"], settings)
    return sorted({day for _, record in records if isinstance(day := record["date"], date)})


@lru_cache(maxsize=256)
def public_holidays(name: str) -> frozenset[date] | None:
    """TARGET, a country such as US, a part of one such as GB-SCT, or a market such as XNYS; else None."""
    import holidays
    from holidays.registry import EntityLoader

    spelled = name.strip().upper()
    code, _, part = _OTHER_NAMES.get(spelled, spelled).partition("-")
    years = range(limits.FIRST_YEAR, limits.LAST_YEAR + 1)
    try:
        if code in EntityLoader.get_country_codes():
            return frozenset(holidays.country_holidays(code, subdiv=part or None, years=years))
        if code in EntityLoader.get_financial_codes():
            return frozenset(holidays.financial_holidays(code, subdiv=part or None, years=years))
    except NotImplementedError:
        return None
    return None
