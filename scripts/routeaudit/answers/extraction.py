"""The answer in a text, which may be a bare answer or a whole message."""

import re
from typing import Literal

from routeaudit.answers import choices, labels, numerals
from routeaudit.answers.notation import unescaped
from routeaudit.answers.replies import declines, sentences, unwrapped
from routeaudit.answers.statements import MAX_CHARACTERS, boxed, marked, statements, trimmed

AnswerFormat = Literal["auto", "boxed", "numeric", "choice"]

MAX_BARE_WORDS = 12

_CONCLUSION = re.compile(r"(?:\b(?:is|are|equals|gets?|gives|obtain)|=) ([^=]{1,80})$")
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,}")
_TALK = re.compile(r"\b(?:I|[Ww]e|[Ll]et|[Ss]o|[Tt]hus|[Hh]ence|[Tt]herefore)(?:'\w+|,)? [a-z]{2}")
_MORE_THAN_A_VALUE = re.compile(r"\n|\b(?:not|or)\b|^[^\\]*\d ?=|\*\* ")
_IRRATIONAL = re.compile(r"\\(?:sqrt|pi|frac|ln|log)|[√π^]")
_NO_ANSWER = re.compile(
    r"n/a|null|nan|unknown|unsure|not sure|no answer|<[a-z ]+>|[\s.?…_*-]*"
    r"|i (?:do not|don['’]t|cannot|can['’]t|am not|['’]m not)\b.*",
    re.IGNORECASE,
)


def extract(text: str | None, form: AnswerFormat = "auto") -> str | None:
    """The last boxed answer, else the last stated one, else a bare one, else the prose's."""
    text = own_words(text)
    if form in ("choice", "numeric"):
        found = sorted(letters(text)) if form == "choice" else numbers(text)
        return found[0] if len(found) == 1 else None
    answer = explicit(text, form)
    return _in_prose(text) if answer is None and form == "auto" else answer or None


def extract_reference(text: str | None, form: AnswerFormat = "auto") -> str | None:
    """A reference is an answer by definition, so one in prose is kept whole."""
    answer = explicit(own_words(text)) if form == "auto" else extract(text, form)
    return answer or unescaped(text or "").strip() or None


def own_words(text: str | None) -> str:
    return unescaped(unwrapped(unescaped(text or ""), any_field=True))


def explicit(text: str, form: AnswerFormat = "auto") -> str | None:
    """An answer that is marked, bare or closing mathematics. It is empty for a refusal."""
    found = boxed(text) if form == "boxed" else marked(text)
    if found is None and _is_bare(text):
        found = text
    if found is None and form == "auto":
        found = _concluded(text)
    if found is None:
        return None
    if _NO_ANSWER.fullmatch(answer := trimmed(found)):
        return ""
    # A choice keeps its content, since the reference may give either.
    has_content = re.search(r"[.:)] \S", choices.unstyled(answer))
    return answer if has_content else choices.label(answer) or answer


def letters(text: str) -> set[str]:
    """The options that a reply gives as its answer."""
    stated = marked(text)
    if stated is None:
        is_word = " " not in text and "\n" not in text
        return choices.stated_letters(trimmed(text)) if is_word else choices.chosen_letters(text)
    # "The answer is (B)" may be followed by a box with the option's content.
    for answer in [stated, *statements(text)]:
        if (found := choices.stated_letters(trimmed(answer))) or re.match(
            r"\W*(?:None|N/A)", answer
        ):
            return found
    return set()


def numbers(text: str) -> list[str]:
    """The number that a reply gives as its answer, or several if it can't be told which."""
    stated = marked(text)
    answer = trimmed(text if stated is None else stated)
    if stated is not None or _is_bare(text):
        # Mathematics is kept whole, since `2\sqrt{3}` is not 3.
        is_mathematics = len(_WORD.findall(answer)) <= 1 and not _MORE_THAN_A_VALUE.search(answer)
        if is_mathematics and re.search(r"\d|\\pi", answer):
            return [answer]
        if not answer or declines(answer) or _NO_ANSWER.fullmatch(answer):
            return []
        words = numerals.plain(answer)
        if found := numerals.results(words, text) or numerals.results(numerals.in_digits(words)):
            return found
    if concluded := _concluded(text):
        ending = trimmed(concluded)
        if _IRRATIONAL.search(ending) and not numerals.NUMBER.fullmatch(ending):
            return [ending]
    return numerals.closing_numbers(text if re.search(r"\d", text) else numerals.in_digits(text))


def _in_prose(text: str) -> str | None:
    """With no kind to go by, a reading must rest on how the reply opens or closes."""
    said = sentences(text)
    if (
        not said
        or declines(said[-1])
        or re.search(r"\banswer is (?:not|\w*correct|wrong)", said[-1])
    ):
        return None
    if re.match(r"\W*(?:yes|no)\W*[,.!:;\n–—-]", text, re.IGNORECASE):
        return labels.yes_or_no(text)
    if choices.label(opening := trimmed(said[0])) and len(choices.chosen_letters(text)) == 1:
        return opening
    if len(chosen := choices.chosen_letters(said[-1])) == 1:
        return chosen.pop()
    if re.search(r"\d", said[-1]) or re.fullmatch(r"\W*\d[\d\W]*", said[0]) or "=" in text:
        found = numerals.closing_numbers(text)
        return found[0] if len(found) == 1 else None
    label = labels.label_in(text)
    is_short = label and len(label.split()) <= 3 and not re.search(r"\bor\b", label)
    return label if is_short and not _NO_ANSWER.fullmatch(label or "") else None


def _is_bare(text: str) -> bool:
    if len(text) > MAX_CHARACTERS:
        return False
    words = len(_WORD.findall(re.sub(r"\\(?:text|begin|end)\{[^{}]*\}", "", text)))
    if "\n" in text:
        return words == 0
    is_sentence = words > 1 and text.endswith((".", "?", "!", ":")) and not choices.label(text)
    return words <= MAX_BARE_WORDS and not is_sentence and not _TALK.search(text)


def _concluded(text: str) -> str | None:
    """The mathematics that a message ends on, as in "so the area is 12."."""
    ending = _CONCLUSION.search(text[-100:])
    is_mathematics = ending and re.search(r"\d", ending[1]) and not _WORD.search(ending[1])
    return ending[1] if ending and is_mathematics and text.endswith((".", "$")) else None
