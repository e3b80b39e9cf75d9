"""How often the user's own check errs."""

from dataclasses import dataclass

from routeaudit.results.estimate import Estimate

# docs/validation.md has their sources.
PUBLIC_CHECKS = (
    "For scale, public checks accept 81% of failing attempts (a repository's regression tests), "
    "55% (the run submitted) and 31% to 51% (a problem's examples)."
)


@dataclass(frozen=True, kw_only=True)
class CheckErrors:
    false_accept: Estimate
    """Of the failing attempts that were checked."""
    false_reject: Estimate


@dataclass(frozen=True, kw_only=True)
class MeasuredCheck(CheckErrors):
    by_model: dict[str, CheckErrors]
