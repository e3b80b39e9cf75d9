"""Numbers and lists as people read them. Messages, figures and the page all use these."""

from collections.abc import Iterable

SIMULATED = "Simulated data: evidence about no real model."


def percent(share: float, digits: int = 1) -> str:
    return f"{share:.{digits}%}"


def exact_percent(share: float) -> str:
    """For a rate that was stated: 10% or 0.5%."""
    return f"{100 * share:.3g}%"


def points(difference: float) -> str:
    """A signed difference of two shares, in percentage points."""
    return f"{round(100 * difference, 1) + 0:+.1f}".replace("-", "−")


def dollars(amount: float) -> str:
    size = abs(amount)
    digits = f"{size:,.0f}" if size >= 100 else f"{size:.2f}"
    if 0 < size < 0.1:
        digits = f"{size:.2g}" if size >= 1e-4 else f"{size:.7f}"
    return f"{'−' if amount < 0 else ''}${digits}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def listing(names: Iterable[str], most: int = 6) -> str:
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
