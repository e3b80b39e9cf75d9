"""Find out whether routing LLM work pays, and whether the signal you route on deserves trust."""

from typing import TYPE_CHECKING, Any

from routeaudit.errors import InputError

if TYPE_CHECKING:
    from routeaudit.api import Audit, audit

__all__ = ["Audit", "InputError", "audit"]


def __getattr__(name: str) -> Any:
    """The studies are slow to import, and neither a deployed policy nor `--help` needs them."""
    if name not in __all__:
        raise AttributeError(f"module 'routeaudit' has no attribute '{name}'")
    from routeaudit import api

    return getattr(api, name)
