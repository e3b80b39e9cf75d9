"""When two answers agree: they are equal after one cheap extraction and normalisation.

A saved policy names the version that it was fitted with, so a version's rules never change.
"""

import json
import re
from decimal import Decimal
from typing import Any, Literal

AnswerRules = Literal["final-answer-1"]
LATEST: AnswerRules = "final-answer-1"

_FENCE = re.compile(r"^```\w*\s*|\s*```$")
# A model that was shown examples may go on to make up the next one.
_NEXT_QUESTION = re.compile(r"\n\s*(?:Question|Q):")
_MARKER = re.compile(
    r"\\boxed\{|^#### ?(?=[-$\d])|\banswer[*_]*(?: is\b:?|:)", re.IGNORECASE | re.MULTILINE
)
_CHOICE = re.compile(r"(?:[Oo]ption )?(?:\(([A-Za-z])\)|([A-Z])(?:[).:](?:\s|$)|$))")
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?")
_TEXT_COMMAND = re.compile(r"\\text(?:bf)?\{([^{}]*)\}")
_LONGEST_NUMBER = 100


def normalised(reply: Any) -> str | None:
    """The final answer of a whole reply, or a bare answer, in one spelling. None is blank."""
    if reply is None or reply != reply:
        return None
    text = json.dumps(reply) if isinstance(reply, dict | list) else str(reply)
    text = _TEXT_COMMAND.sub(r"\1", _extracted(_FENCE.sub("", text.strip()))).strip("*$` \t\n")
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
    if text[:1] in ("{", "["):
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            pass
        else:
            value = value.get("answer", value) if isinstance(value, dict) else value
            return (
                (value or "")
                if isinstance(value, str | None)
                else json.dumps(value, sort_keys=True)
            )
    markers = [*_MARKER.finditer(text)]
    if markers and (next_question := _NEXT_QUESTION.search(text, markers[0].end())):
        markers = [marker for marker in markers if marker.start() < next_question.start()]
    if not markers:
        return text
    rest = text[markers[-1].end() :]
    if not markers[-1][0].endswith("{"):
        return rest.lstrip("*_: \n").partition("\n")[0]
    depth = 1
    for brace in re.finditer(r"[{}]", rest):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return rest[: brace.start()]
    return rest
