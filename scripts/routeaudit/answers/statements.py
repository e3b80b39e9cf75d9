"""The answer that a text marks as such: in a box, or after words like "the answer is"."""

import re

MAX_CHARACTERS = 1000
DISBELIEF = re.compile(
    r"(?:\bnot|n['’]t) (?:think|believe|say|call)\b|\bI doubt\b|\b(?:wrong|false) (?:to say|that)\b"
    r"|^(?:No|Nothing|None) (?!because|since|it\b|this\b|the\b)[a-z]"
)
"""What denies the rest of its clause."""

_BOX_OR_BRACE = re.compile(r"\\(?:boxed|fbox)\s*\{|\\.|[{}]")
_BETWEEN_BOXES = re.compile(r"(?:[\s$,]|\\[(),; ]|\\q?quad|\\text\{|\}|and|or)*")
_MARKER = re.compile(
    r"(?=[<#*_ abcf])(?:<answer>|^####(?= *[-$\d](?!\d*\. )[^a-z\n]*(?: [a-z]+)?$)"
    r"|(?<!ing the )(?<!heck the )(?<!erify the )(?:\b|_)answer\b"
    r"(?: (?:to|for) (?:the|this|your) (?:question|problem)| choice)?[*_\"']{0,2} ?"
    r"(?:(?:is|would be|should be|must be)\b"
    r"(?! (?:not|(?:in)?correct|wrong|based|consistent|reasonable|supported)\b)[ *]*:?|[:=])"
    r"|^[#* ]{0,9}(?:final )?answer[* ]*$"
    r"|\b(?:correct|best) (?:option|choice) is\b:?)",
    re.IGNORECASE | re.MULTILINE,
)
_ANSWER_LINE = re.compile(r"^[#* ]{0,9}(?:final )?answer\**:[* ]*[^\s*]", re.I | re.MULTILINE)
_DISPLAY = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]|```(?:\w*\n)?(.+?)```", re.DOTALL)
_STATEMENT_END = re.compile(
    r"\n|</answer>|(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St))\.\s+(?=[A-Z])"
    r"|,? (?:because|since|which|as shown)\b|[,;] confidence|, [\"']\w+[\"']:"
)


def marked(text: str) -> str | None:
    """The last box, else the last statement. It is empty where the text was cut off inside it."""
    # A line that gives the answer overrules any box before it, which may be a quotation.
    lines = [line.start() for line in _ANSWER_LINE.finditer(text)] if r"\boxed" in text else []
    found = boxed(text[max(lines, default=0) :])
    return next(iter(statements(text)), None) if found is None else found


def boxed(text: str) -> str | None:
    """The last box. Boxes with only a comma, "and" or "or" between them are one list."""
    if "box" not in text:
        return None
    boxes: list[str] = []
    depth = start = end = 0
    for token in _BOX_OR_BRACE.finditer(text):
        if depth:
            depth += (token[0] != r"\{" and token[0].endswith("{")) - (token[0] == "}")
            if not depth:
                boxes.append(text[start : token.start()].strip())
                end = token.end()
        elif len(token[0]) > 2:
            between = text[end : token.start()]
            if not (_BETWEEN_BOXES.fullmatch(between) and re.search(r",|and|or", between)):
                boxes = []
            depth, start = 1, token.end()
    if depth:
        return ""  # The message was cut off inside its answer.
    return ", ".join(boxes) if boxes else None


def statements(text: str) -> list[str]:
    """What follows each of the last two markers, the last first."""
    markers = [marker for marker in _MARKER.finditer(text) if not _is_disbelieved(marker)]
    return [_statement(text, marker.end()) for marker in markers[:-3:-1]]


def _is_disbelieved(marker: re.Match[str]) -> bool:
    """As in "I don't think the answer is B"."""
    before = marker.string[max(marker.start() - 40, 0) : marker.start()]
    return bool(DISBELIEF.search(re.split(r"[.,;:!?\n]|\b(?:so|but)\b", before)[-1]))


def trimmed(answer: str) -> str:
    answer = answer.replace("**", "") if answer.strip(" .").endswith("**") else answer
    answer = answer.strip().removesuffix(".").strip(' \t\r\n`"')
    return answer[1:-1].strip() if re.fullmatch(r"\$[^$]+\$", answer) else answer


def _statement(text: str, start: int) -> str:
    rest = text[start : start + MAX_CHARACTERS].lstrip(" \t\r\n*")
    if display := _DISPLAY.match(rest):
        return "".join(display.groups(""))
    return _STATEMENT_END.split(rest, maxsplit=1)[0]
