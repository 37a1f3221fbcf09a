"""Settings, from flags, then FX_* variables, then .env, then fx-pipeline.toml."""

import json
import os
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
    ValidationError,
    model_validator,
)

from fx_pipeline.domain.errors import UserError, invalid_fields
from fx_pipeline.domain.layouts import Capitals, DateOrder, DecimalMark, Layout, MinorUnits, Name, Role
from fx_pipeline.domain.locations import is_url, located
from fx_pipeline.domain.terms import Direction

SETTINGS_FILE = Path("fx-pipeline.toml")
DOTENV_FILE = Path(".env")
DAYS_AHEAD = 31
PARSING_SETTINGS = {"columns", "layouts", "date_order", "decimal_mark", "time_zones", "minor_units"}
NIGHTS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

Tolerance = Annotated[Decimal, Field(ge=0, le=10_000, decimal_places=6)]
Sum = Annotated[Decimal, Field(ge=0, le=10**15, decimal_places=8)]
Percent = Annotated[Decimal, Field(gt=0, le=100, decimal_places=6)]


def _pairs(value: Any) -> Any:
    """A variable spells a table as `name=value, name=value`, or as JSON when a value holds a comma."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("{"):
        return json.loads(value)
    pairs = [pair.split("=", 1) for pair in re.split("[,;]", value) if pair.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("write it like name=value, name=value")
    return {name.strip(): text.strip() for name, text in pairs}


def _nights(value: Any) -> Any:
    names = re.split(r"[,\s]+", value.strip()) if isinstance(value, str) else value
    known = {"every-night": NIGHTS, "weekdays": NIGHTS[:5]} | {night: (night,) for night in NIGHTS}
    if not isinstance(names, list | tuple) or any(str(name).lower() not in known for name in names):
        raise ValueError("write every-night, weekdays, or days such as tue, wed, thu, fri, sat")
    return [night for name in names for night in known[name.lower()]]


def _queries(value: Any) -> Any:
    """One query needs no name. A variable spells several as JSON."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.lstrip().startswith("{") else {"query": value}


def _addresses(value: Any) -> Any:
    """Only spaces part them, since a comma may part one address's recipients."""
    return value.split() if isinstance(value, str) else value


def _web_address(url: SecretStr) -> SecretStr:
    if not re.fullmatch(r"https?://[^/@\s]+(/[!-~]*)?", address := url.get_secret_value().strip()):
        raise ValueError("give an http:// or https:// URL, without a user name or spaces")
    return SecretStr(address)


def _location(value: Any) -> Path:
    if not (isinstance(value, str | os.PathLike) or is_url(value)):
        raise ValueError("give a folder or an s3:// URL")
    return located(value)


Location = Annotated[Path, PlainValidator(_location)]
Pairs = BeforeValidator(_pairs)
OneWord = Annotated[str, Field(pattern=r"^[\w-]+$")]
Query = Annotated[str, Field(pattern=r"\S")]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), defer_build=True)

    inbox: Location = Path("data")
    store: Location = Path(".fx-store")
    first_day: date = date(2020, 1, 1)
    rate_tolerance_bps: Tolerance = Decimal(5)
    markup_tolerance_bps: Tolerance = Decimal(0)
    markup_direction: Direction | None = None
    sample_lines: int = Field(default=200, ge=1, le=100_000)
    nightly_cron: str = "0 2 * * *"
    executor: Literal["in-process", "celery"] = "in-process"
    redelivery_seconds: int = Field(default=900, ge=1)

    sql_url: SecretStr | None = None
    sql_query: Annotated[dict[OneWord, Query], BeforeValidator(_queries)] = {}

    webhook_url: Annotated[SecretStr, AfterValidator(_web_address)] | None = None
    alert_urls: Annotated[tuple[SecretStr, ...], BeforeValidator(_addresses)] = ()
    expected_nights: Annotated[tuple[str, ...], BeforeValidator(_nights)] = ()

    escalation_amber: Percent = Decimal(1)
    escalation_red: Percent = Decimal(5)
    escalation_grain: Literal["month", "week", "statement"] = "month"
    escalation_min_lines: int = Field(default=5, ge=1)
    escalation_min_sum: Annotated[dict[Capitals, Sum], Pairs] = {}
    escalation_reported_reds: bool = False

    countersign: bool = False
    review_proxy: str | None = None
    review_user_header: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")] | None = None
    review_hosts: str = ""
    review_upload_mib: int = Field(default=100, ge=0, le=4096)
    dagster_url: Annotated[str, Field(pattern=r"^https?://\S+$")] = "http://127.0.0.1:3000"

    columns: Annotated[dict[Role, Name], Pairs] = {}
    layouts: Annotated[dict[OneWord, Layout], Pairs] = {}
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    time_zones: Annotated[dict[Capitals, str], Pairs] = {}
    minor_units: Annotated[MinorUnits, Pairs] = {}
    holidays: str | None = None
    ecb_url: Annotated[str, Field(pattern=r"^https?://\S+$")] = (
        "https://www.ecb.europa.eu/stats/eurofxref/eurofxref-hist.zip"
    )

    model: str | None = None
    model_asks_all: bool = False
    model_trusted: bool = False
    model_concurrency: int = Field(default=4, ge=1, le=64)
    model_timeout_seconds: float = Field(default=120, gt=0)
    model_section_characters: int = Field(default=150_000, ge=1000)
    model_retries: int = Field(default=2, ge=0, le=10)
    model_daily_calls: int = Field(default=1000, ge=0)
    model_input_price: Decimal | None = Field(default=None, ge=0, le=10**9, decimal_places=8)
    model_output_price: Decimal | None = Field(default=None, ge=0, le=10**9, decimal_places=8)
    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None

    @model_validator(mode="after")
    def _red_is_worse(self) -> "Settings":
        if self.escalation_amber > self.escalation_red:
            raise ValueError("escalation_amber is above escalation_red")
        return self

    @property
    def last_day(self) -> date:
        """The latest period that the store takes today."""
        return datetime.now(UTC).date() + timedelta(days=DAYS_AHEAD)

    @property
    def parsing(self) -> dict[str, Any]:
        """Every setting that changes what a file parses to."""
        layouts = {name: layout.model_dump(exclude_unset=True) for name, layout in self.layouts.items()}
        return self.model_dump(include=PARSING_SETTINGS) | {"layouts": layouts}


def variable_for(setting: str) -> str:
    return setting.upper() if setting.startswith("openai_") else f"FX_{setting.upper()}"


def how_to_set(setting: str, example: str) -> str:
    return f"set {setting}, as in {variable_for(setting)}={example}"


def load_settings(**flags: Any) -> Settings:
    """Flags that are None, and variables that are empty, count as not given."""
    variables = {**_dotenv(), **os.environ}
    from_variables = {
        name: value for name in Settings.model_fields if (value := variables.get(variable_for(name)))
    }
    from_flags = {
        name: value for name, value in flags.items() if value is not None or name not in Settings.model_fields
    }
    refuse_unknown(given := _settings_file() | from_variables | from_flags)
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        raise UserError(f"bad setting: {invalid_fields(error)}") from None


def refuse_unknown(names: Iterable[str], arguments: Iterable[str] = ()) -> None:
    """`arguments` are the caller's own, one of which may have been meant."""
    for name in (name for name in names if name not in Settings.model_fields):
        from difflib import get_close_matches

        nearest = get_close_matches(name, [*arguments, *Settings.model_fields], 1)
        raise UserError(
            f"bad setting: none is called {name}" + "".join(f"; is it {each}?" for each in nearest)
        )


def _settings_file() -> dict[str, Any]:
    if not SETTINGS_FILE.is_file():
        return {}
    import tomllib

    try:
        return tomllib.loads(SETTINGS_FILE.read_text("utf-8-sig"), parse_float=Decimal)
    except ValueError as error:
        raise UserError(f"{SETTINGS_FILE}: {error}") from None


def _dotenv() -> dict[str, str | None]:
    if not DOTENV_FILE.is_file():
        return {}
    from dotenv import dotenv_values

    try:
        return dotenv_values(DOTENV_FILE, encoding="utf-8-sig")
    except ValueError:
        raise UserError(f"{DOTENV_FILE}: not UTF-8 text") from None
