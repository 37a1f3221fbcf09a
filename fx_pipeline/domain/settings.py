"""Settings, from flags, then FX_* variables, then .env, then fx-pipeline.toml."""

import os
import tomllib
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from fx_pipeline.domain.errors import UserError, invalid_fields
from fx_pipeline.domain.terms import Direction

SETTINGS_FILE = Path("fx-pipeline.toml")
DOTENV_FILE = Path(".env")
DAYS_AHEAD = 31

Tolerance = Annotated[Decimal, Field(ge=0, le=10_000, decimal_places=6)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), defer_build=True)

    inbox: Path = Path("data")
    store: Path = Path(".fx-store")
    first_day: date = date(2020, 1, 1)
    rate_tolerance_bps: Tolerance = Decimal(5)
    markup_tolerance_bps: Tolerance = Decimal(0)
    markup_direction: Direction | None = None
    sample_lines: int = Field(default=200, ge=1, le=100_000)
    nightly_cron: str = "0 2 * * *"

    model: str | None = None
    model_asks_all: bool = False
    model_trusted: bool = False
    model_concurrency: int = Field(default=4, ge=1, le=64)
    model_timeout_seconds: float = Field(default=120, gt=0)
    model_retries: int = Field(default=2, ge=0, le=10)
    model_daily_calls: int = Field(default=1000, ge=0)
    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None

    @property
    def last_day(self) -> date:
        """The latest period that the store takes today."""
        return date.today() + timedelta(days=DAYS_AHEAD)


def variable_for(setting: str) -> str:
    return setting.upper() if setting.startswith("openai_") else f"FX_{setting.upper()}"


def load_settings(**flags: Any) -> Settings:
    """Flags that are None, and variables that are empty, count as not given."""
    variables = {**_dotenv(), **os.environ}
    from_variables = {
        name: value for name in Settings.model_fields if (value := variables.get(variable_for(name)))
    }
    from_flags = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings.model_validate(_settings_file() | from_variables | from_flags)
    except ValidationError as error:
        raise UserError(f"bad setting: {invalid_fields(error)}") from None


def _settings_file() -> dict[str, Any]:
    if not SETTINGS_FILE.is_file():
        return {}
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
