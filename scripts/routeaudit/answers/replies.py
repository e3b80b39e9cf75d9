"""A reply without what surrounds its answer: thoughts, JSON, a confidence, a made-up sequel."""

import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any

_MAX_RESTATEMENTS = 10
_LONGEST_SENTENCE = 600
"""Only the end of a longer one is read, so that a reply caught in a loop stays cheap."""

_END_OF_TURN = re.compile(r"<\|(?:im_end|endoftext|eot_id|end)\|>|</s>")
# A model that was shown examples may go on to make up the next one.
_NEXT_QUESTION = re.compile(
    r"\n[#* ]{0,9}(?:(?:Next |New )?(?:[Qq]uestion|Problem|Exercise)|Q|User|Human)"
    r" ?\d{0,3}\**:|\n\n(?:Review|Text|Ticket|Tweet|Sentence|Message|Input):"
    r"|\nThe following are multiple|\. (?:Question|Q):"
)
_UNHEADED_QUESTION = re.compile(
    r"\n\n(?!Wait|But|Hmm|Let|So\b|Now)[^\n]{20,500}\. (?:How|What|Which) [^\n.]{1,200}\?\s"
)
_HAS_ANSWERED = re.compile(r"(?i:answer\W{0,3}(?:is|:))|\\boxed|#### ?[-$\d]")
_OPENING = re.compile(r"(?:#|Sure|Okay|OK,|Certainly|Let|Here|I'll|I will|We need|To )|.*:[* ]*$")
_BLOCK = re.compile(r"```(?:[\w+-]*[ \t]*\n|json)?(.*?)(?:```|\Z)", re.DOTALL)
_OBJECT = re.compile(r'\{\s*"')
_ANSWER_KEYS = ("finalanswer", "answer")
_LABEL_KEYS = re.compile("result|label|choice|option|class|category|sentiment|prediction|output")
_ASIDE_KEYS = re.compile(
    "confidence|certainty|probability|reason|explanation|rationale|justification|thought"
    "|step|^units?$"
)
_LEVEL = r"(?:\d*\.?\d+(?: ?%| ?/ ?10{1,2}\b)?|(?:very )?(?:high|medium|low)\b)"
_CONFIDENCE = re.compile(
    rf"(?:^|[,;|(\[—–]| -|(?<=[.\d)*]) | (?=confidence:)| with(?: a)?)[ *]{{0,4}}(?:my )?"
    rf"(?:confidence(?: level| score)?\**(?: ?[:=]| is| of)?[ *]*{_LEVEL}"
    rf"|(?:I(?: am|['’]m) )?(?:about )?{_LEVEL} (?:confiden(?:t|ce)|sure|certain)"
    r"(?: (?:in|of|about) (?:this|that|it|my answer)(?: answer)?)?)"
    r"[*)\]]*(?=[ \t]*(?:[.,;|]|$|answer))",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(
    r"\n|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!Mrs\.) +(?=[A-Z*])"
)
_COURTESY = re.compile(
    r"\W*(?:Let me know|(?:I )?[Hh]ope |Feel free|If you (?:have|need|want|would)|Would you like"
    r"|Is there anything|Please let|(?:Sure|Certainly|Of course|Okay|Great question)[.!]*$)"
)
_DECLINING = re.compile(
    r"\bI(?: really| honestly)? (?:do not|don['’]t) (?:know|have)|\bI have no idea"
    r"|\bI(?: can ?not| can['’]t| won['’]t"
    r"|(?: am|['’]m) (?:not (?:sure|able|certain)|unable|unsure))"
    r"|\b(?:cannot|can['’]t) be (?:determined|answered)|(?:not enough|insufficient) information"
    r"|\b(?:impossible|not possible|unable) to (?:determine|say|tell|answer|know)",
    re.IGNORECASE,
)


def unwrapped(reply: str, *, any_field: bool = False) -> str:
    """`any_field` takes a JSON object's only field for its answer, whatever its name."""
    text = reply.rpartition("</think>")[2].partition("<think>")[0].replace("\r\n", "\n")
    text = _before_next_question(_END_OF_TURN.split(text, maxsplit=1)[0].strip())
    if text.startswith("```") and (block := _BLOCK.fullmatch(text)) and "```" not in block[1]:
        text = block[1].strip()
    if (field := _from_json(text, any_field)) is not None:
        return field
    if any(word in text.lower() for word in ("confiden", " sure", " certain")):
        return _CONFIDENCE.sub("", text).strip().lstrip(",;|. ") or text
    return text


def sentences(text: str) -> list[str]:
    """Those that say something. A line is at least one."""
    parts = (part.strip()[-_LONGEST_SENTENCE:] for part in _SENTENCE_END.split(text))
    return [part for part in parts if re.search(r"\w", part) and not _COURTESY.match(part)]


def declines(text: str) -> bool:
    return bool(_DECLINING.search(text))


def _before_next_question(text: str) -> str:
    """A question that is restated after an opening is the reply's own."""
    for heading in islice(_NEXT_QUESTION.finditer(text), _MAX_RESTATEMENTS):
        before = text[: heading.start() + 1].strip()
        is_opening = _OPENING.match(before) and "=" not in before
        if _HAS_ANSWERED.search(before) or not is_opening:
            return before
    answered = _HAS_ANSWERED.search(text) if "?" in text else None
    question = _UNHEADED_QUESTION.search(text, answered.end()) if answered else None
    return text[: question.start()] if question else text


def _from_json(text: str, any_field: bool) -> str | None:
    """JSON that is the whole reply and names no answer is given back in one spelling."""
    with suppress(ValueError, RecursionError):
        if text.startswith("[") and text.endswith("]"):
            return json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False)
        if start := _OBJECT.search(text):
            fields, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
            is_whole = not start.start() and end == len(text)
            if not is_whole and _HAS_ANSWERED.search(text, end):
                return None
            if key := _answer_key(fields, any_field, is_whole):
                return _as_text(fields[key], any_field)
            if is_whole:
                return json.dumps(fields, sort_keys=True, ensure_ascii=False)
    return None


def _answer_key(fields: dict[str, Any], any_field: bool, is_whole: bool) -> str | None:
    keys = {re.sub("[^a-z]", "", key.lower()): key for key in fields}
    for name in _ANSWER_KEYS:
        if name in keys:
            return keys[name]
    names = [name for name in keys if not _ASIDE_KEYS.search(name)]
    if not any_field:
        is_named = is_whole and len(names) == 1 and _LABEL_KEYS.fullmatch(names[0])
        return keys[names[0]] if is_named else None
    names = [name for name in names if _LABEL_KEYS.fullmatch(name)] or names * is_whole
    return keys[names[0]] if len(names) == 1 else None


def _as_text(value: Any, any_field: bool) -> str:
    if isinstance(value, str | None):
        # JSON reads the start of LaTeX's \frac or \boxed as a control character.
        return (value or "").replace("\f", r"\f").replace("\b", r"\b").strip()
    text = json.dumps(value, sort_keys=True, ensure_ascii=False)
    return _from_json(text, any_field) or text
