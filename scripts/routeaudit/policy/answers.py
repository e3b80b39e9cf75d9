"""When two answers agree: they are equal after one cheap extraction and normalisation.

A saved policy names the version that it was fitted with, so a version's rules never change.
They include `answers.replies` and `answers.numerals`.
"""

import json
import re
from decimal import Decimal
from typing import Any, Literal

from routeaudit.answers import numerals
from routeaudit.answers.replies import sentences, unwrapped

AnswerRules = Literal["final-answer-1"]
LATEST: AnswerRules = "final-answer-1"

_FENCED = re.compile(r"```\w*\s*(.*?)\s*(?:```|$)|\\\[(.*?)\\\]|\$\$(.*?)\$\$", re.DOTALL)
_MARKER = re.compile(
    r"\\boxed\{|<answer>|^#### ?(?=[-$\d])|\banswer[*_]*(?: is\b:?|:)", re.IGNORECASE | re.MULTILINE
)
# What follows "the answer is" in a remark on an answer.
_REMARK = re.compile(
    r" (?:(?:in)?correct|right|wrong|not|valid|reasonable|consistent|based|supported|the only)\b"
)
_REASON = re.compile(r",? (?:because|since)\b|(?<=[\d$)])\. (?=[A-Z])")
_LETTER = r"(?:\([A-Za-z]\)|[A-Z]\b)"
_CHOICES = re.compile(rf"(?:[Oo]ptions? )?({_LETTER}(?:(?:,? and |, ?){_LETTER})+)(?:\.|$)")
_CHOICE = re.compile(
    r"(?:[Oo]ption )?(?:\(([A-Za-z])\)|([A-Z])(?:[):](?:\s|$)|\.(?! ?[a-z])(?:\s|$)|$))"
)
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?")
_TEXT_COMMAND = re.compile(r"\\text(?:bf)?\{([^{}]*)\}")
_BOLD = re.compile(r"^([^*]+)\*\*(?=[\s.,]|$)")
_COUNTED = re.compile(r"(-?\$?[\d,.]*\d) (?!(?:time|half|third|quarter|\w+th)s)[a-z]{3,}s\.?")
_ARITHMETIC = re.compile(
    r"\d[^=\n]{0,30}(?:[-+*/×÷]| x |\\times|\\div)[ $(]*\d[^=\n]{0,40}= ?[-$]*\d"
)
_RESULT = re.compile(
    r"\b(?:total|altogether|in all)\b|\*\*\$?\d|\b(?:is|are|equals) \$?[-\d][\d,./ ]*$"
)
_YEAR = re.compile(r"1\d{3}|20\d\d")
_WORDS_PER_FIGURE = 10
"""Working has a number at least this often, and an essay seldom does."""
_LONGEST_NUMBER = 100


def normalised(reply: Any) -> str | None:
    """The final answer of a whole reply, or a bare answer, in one spelling. None is blank."""
    if reply is None or reply != reply:
        return None
    text = json.dumps(reply) if isinstance(reply, dict | list) else str(reply)
    text = _extracted(unwrapped(text))
    text = _TEXT_COMMAND.sub(r"\1", text).strip("*$` \t\n")
    if several := _CHOICES.match(text):
        return ",".join(sorted(re.findall(r"\b\w\b", several[1].lower())))
    if choice := _CHOICE.match(text):
        return (choice[1] or choice[2]).lower()
    if text[:1] in ("'", '"'):  # What is quoted is meant letter for letter.
        return text
    text = " ".join(text.removesuffix(".").strip("*$` ").casefold().split())
    if _NUMBER.fullmatch(text) and text[-1:].isdecimal() and len(text) < _LONGEST_NUMBER:
        whole, _, fraction = f"{Decimal(text.replace(',', '')):zf}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    return text or None


def _extracted(text: str) -> str:
    markers = [*_MARKER.finditer(text)]
    if not markers or text.startswith('{"'):
        return _worked_out(text) or text
    marker = ([m for m in markers if not _REMARK.match(text, m.end())] or markers)[-1]
    rest = text[marker.end() :]
    if marker[0].endswith("{"):
        return _within_braces(rest)
    if marker[0].endswith(">"):
        return rest.partition("</")[0]
    rest = rest.lstrip("*_: \n")
    if block := _unfenced(rest):
        return block
    line = _REASON.split(rest.partition("\n")[0])[0]
    line = bold[1] if (bold := _BOLD.match(line)) else line
    return counted[1] if (counted := _COUNTED.fullmatch(line)) else line


def _worked_out(text: str) -> str | None:
    """The number that a calculation ends on. Other prose that ends on a number is kept whole."""
    if " " not in text or "```" in text or text[0] in "{['\"" or not re.search(r"\d", text[-400:]):
        return None
    text = numerals.plain(text)
    said, found = sentences(text), numerals.closing_numbers(text)
    if len(found) != 1 or found[0] not in said[-1].replace("**", ""):
        return None
    number, closing = found[0].replace("$", ""), said[-1]
    if _ARITHMETIC.search(text):
        is_finished = "=" in closing or closing.rstrip("*").endswith(".")
        is_date = _YEAR.fullmatch(number) and text.count(number) == 1 and "=" not in closing
        return number if is_finished and not is_date else None
    if _YEAR.fullmatch(number) or not closing.rstrip("*").endswith("."):
        return None
    figures = [n for n in numerals.NUMBER.findall(text) if not _YEAR.fullmatch(n)]
    is_dense = len(figures) * _WORDS_PER_FIGURE >= len(text.split())
    is_result = numerals.CONCLUDING.match(closing) or _RESULT.search(closing)
    is_alone = len(said) == 1 and len(figures) <= 2
    return (
        number
        if (is_dense and len(figures) > 2) or (is_result and (is_dense or is_alone))
        else None
    )


def _unfenced(text: str) -> str | None:
    """The content of the block of code or of mathematics that the text opens with."""
    found = _FENCED.match(text)
    return next(filter(None, found.groups()), None) if found else None


def _within_braces(rest: str) -> str:
    depth = 1
    for brace in re.finditer(r"[{}]", rest):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return rest[: brace.start()]
    return rest
