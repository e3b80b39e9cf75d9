"""Years and dates, whose numbers are no quantities."""

import re

YEAR = re.compile(r"1\d{3}|20\d\d")

_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_DAY_FIRST = re.compile(rf"\b(?:the )?{_DAY} (?:of )?({_MONTH})\b")
_MONTH_FIRST = re.compile(rf"\b({_MONTH}) {_DAY}\b")
# "In 1200 minutes" is no date, so a noun may not follow.
_DATED = re.compile(
    rf"(?:\b(?:in|year|(?:{_MONTH})(?: \d\d?(?:st|nd|rd|th)?)?,?) \**|\b\d\d?[./]\d\d?[./]"
    rf"|\b(?=\d{{4}}-\d\d-\d\d))({YEAR.pattern})\b\**(?![.,]\d|[-–]\d\d(?!-))"
    r"(?! (?!(?:AD|CE|when|after|with|and|or|at|in|on|by|as|following|during)\b)\w)",
    re.IGNORECASE,
)
_ANY_YEAR = re.compile(rf"(?<![\d,.$])(?:{YEAR.pattern})(?!\d|[.,]\d)")
_NOT_THEN = re.compile(rf"\b(?:before|after|until|since) \**({YEAR.pattern})|(\d+)\** B\.?C")


def in_one_order(words: str) -> str:
    """Of words in lower case: "8th of may" is "may 8"."""
    return _MONTH_FIRST.sub(r"\1 \2", _DAY_FIRST.sub(r"\2 \1", words))


def dated(text: str) -> set[str]:
    """The years that it gives as the time of something."""
    return {*_DATED.findall(text)}


def years(text: str) -> set[str]:
    """All that may be years."""
    return {*_ANY_YEAR.findall(text)} | dated(text)


def bounds(text: str) -> set[str]:
    """The years of "before 1945" and "1945 BC"."""
    return {"".join(found) for found in _NOT_THEN.findall(text)}
