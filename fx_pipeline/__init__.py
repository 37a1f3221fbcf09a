"""Checks card settlement currency conversions against the contract's own terms.

The public interface is `check`, the `Results` it returns, `Refusal` and `UserError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fx_pipeline.api import Refusal, Results, UserError, check

__all__ = ["Refusal", "Results", "UserError", "check"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a command pays only for what it needs.
    if name in __all__:
        return getattr(import_module("fx_pipeline.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
