"""When two answers agree: they are equal after one cheap extraction and normalisation.

A saved policy names the version that it was fitted with, so a version's rules never change.
"""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal

AnswerRules = Literal["final-answer-1"]
LATEST: AnswerRules = "final-answer-1"

_FENCED = re.compile(r"```\w*\s*(.*?)\s*(?:```|$)|\\\[(.*?)\\\]|\$\$(.*?)\$\$", re.DOTALL)
# A model that was shown examples may go on to make up the next one.
_NEXT_QUESTION = re.compile(r"\n\s*(?:Question|Q):")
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
_LONGEST_NUMBER = 100


def normalised(reply: Any) -> str | None:
    """The final answer of a whole reply, or a bare answer, in one spelling. None is blank."""
    if reply is None or reply != reply:
        return None
    text = json.dumps(reply) if isinstance(reply, dict | list) else str(reply)
    text = _extracted(text.rpartition("</think>")[2].strip())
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
    if text.startswith("```") and text.endswith("```") and text.count("```") == 2:
        text = _unfenced(text) or ""
    if text[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            value = value.get("answer", value) if isinstance(value, dict) else value
            is_text = isinstance(value, str | None)
            return (value or "") if is_text else json.dumps(value, sort_keys=True)
    markers = [*_MARKER.finditer(text)]
    if markers and (next_question := _NEXT_QUESTION.search(text, markers[0].end())):
        markers = [marker for marker in markers if marker.start() < next_question.start()]
    if not markers:
        return text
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
    return bold[1] if (bold := _BOLD.match(line)) else line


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
