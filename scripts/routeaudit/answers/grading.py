"""The grade of a whole reply. It passes only if it commits to the reference, and to no other."""

import re

from routeaudit.answers import choices, claims, dates, labels, numerals
from routeaudit.answers.equivalence import compare
from routeaudit.answers.extraction import (
    AnswerFormat,
    explicit,
    extract,
    extract_reference,
    letters,
    numbers,
    own_words,
)
from routeaudit.answers.quantities import UNITS
from routeaudit.answers.replies import declines, sentences
from routeaudit.answers.statements import marked, trimmed
from routeaudit.answers.values import Verdict

_QUANTITY = re.compile(rf"({numerals.NUMBER.pattern})(?: ([a-zA-Z]{{2,}}|[mgsl]))?")
# "18 eggs", "x = 18" and "18!" hold a plain number, which needs no algebra.
_PADDED = re.compile(
    r"(?!.*(?:[\\^<>≤≥√π]|sqrt|sin\b|cos\b|log\b|pi\b|=.*\d ?[-+*] ?\d[^=]*$))"
    r"(?:.*(?:[A-Za-z][a-z]|=|\d \d\d?\b|!$).*|[-$€£\d,.]+(?: [mgsl])?)"
)
_MATHEMATICS = re.compile(r"[\\^=<>≤≥√π∞]|\b(?:sqrt|sin|cos|tan|log|pi)\b")
_WORDS_OR_CODE = re.compile(r"\b(?!and\b)[^\W\d]{3,}|^[a-zA-Z]+-?\d+$|^\d+([-./])\d+\1\d+$")
_NO_OPTION = re.compile(
    r"\bnone of\b|\bN/A\b|\(None|\bnot (?:listed|among|one of|in the|provided)", re.I
)
_WORKING = re.compile(r"[=×÷]|\d ?[+*] ?\$?\d|\d [-x/] \$?\d|\\(?:times|frac|approx|div)")
_SUM = re.compile(r"\b(?:total|altogether|in all|left|remain\w*|so|therefore|now)\b", re.I)
_NOT_ONE = re.compile(
    r"\b(?:not|non|no|never|neither|nor|or|and|vs)\b|n['’]t\b|[/|;]|,(?! [A-Z]\w+$)"
)


def matches(
    reply: str, reference: str, form: AnswerFormat = "auto", *, prompt: str = ""
) -> bool | None:
    """None where it can't be judged. Another answer, several, or none at all is False.

    The prompt helps to tell the answer in a sentence from what repeats the question.
    """
    if not reference.strip():
        return None
    if reply.strip() == reference.strip():
        return True
    expected = trimmed(extract_reference(reference, form) or "") or reference
    text = own_words(reply)
    if form == "boxed":
        text = explicit(text, form) or ""
    if not text:
        return False
    if form != "numeric" and (letter := _letter(expected, form)):
        return _same_choice(text, letter, expected)
    if labels.key(expected) in ("yes", "no", "true", "false"):
        return _same_yes_or_no(text, expected)
    if quantity := _QUANTITY.fullmatch(numerals.plain(expected)):
        verdict = _same_number(text, quantity[1], quantity[2])
        return _in_prose(text, quantity[0], verdict, prompt) if marked(text) is None else verdict
    if _is_mathematics(expected):
        answer = extract(text)
        return compare(answer, expected).equal if answer else _unread(text)
    return _same_label(text, expected, prompt)


def _letter(reference: str, form: AnswerFormat) -> str | None:
    if re.fullmatch("[a-j]", reference):
        return reference.upper()
    # In "E. coli" and "J. Smith", the letter is an initial.
    is_initial = form != "choice" and re.match(r"[E-J]\. |[A-D]\. [a-z]", reference)
    return None if is_initial else choices.label(reference)


def _is_mathematics(reference: str) -> bool:
    if reference.startswith(('{"', '["')):
        return False
    has_terms = re.search(r"\d|\b[a-z] ?[-+*/] ?[a-z]\b", reference)
    return bool(
        _MATHEMATICS.search(reference) or (has_terms and not _WORDS_OR_CODE.search(reference))
    )


def _same_choice(text: str, letter: str, reference: str) -> Verdict:
    if chosen := letters(text):
        return chosen == {letter}
    if content := re.search(r"[.:)] (\S.*)", reference):
        return matches(text, content[1])
    # What is left may give an option's content, which the reference doesn't.
    return False if _NO_OPTION.search(text[-300:]) else _unread(text)


def _same_yes_or_no(text: str, reference: str) -> Verdict:
    stated = marked(text)
    if answer := labels.yes_or_no(stated or text):
        return answer == labels.yes_or_no(labels.key(reference))
    is_other = len(trimmed(stated or text).split()) <= 3 or "depends" in text[:80]
    return False if is_other else _unread(text)


def _same_number(text: str, reference: str, unit: str | None) -> Verdict:
    found = numbers(text)
    if len(found) == 1 and _PADDED.fullmatch(words := numerals.plain(found[0])):
        found = numerals.results(words)
    verdicts = [compare(number, reference).equal for number in found]
    if len(found) != 1:
        endings = sentences(numerals.plain(text))[-2:]
        is_hedge = any(map(numerals.lists_numbers, endings)) or not re.search("[a-z]", text)
        return None if any(verdicts) and not is_hedge else False
    if verdicts[0] is None and re.fullmatch(r"\D?[\d,]+", reference):
        # A whole number is exact, so 299.94 is not 300.
        return (
            False
            if numerals.NUMBER.fullmatch(found[0]) or numerals.lists_numbers(found[0])
            else None
        )
    if verdicts[0] and _unit(unit):
        given = re.findall(rf"{re.escape(found[0])} ?([a-zA-Z]+)", text)
        return None if given and _unit(given[-1]) not in (None, _unit(unit)) else True
    return verdicts[0]


def _in_prose(text: str, reference: str, closing: Verdict, prompt: str) -> Verdict:
    """Working ends on its result, but a statement of fact may have its answer anywhere."""
    if closing and any(claims.is_negated(text, number) for number in numbers(text)):
        return None
    said = sentences(text)
    if not said or _WORKING.search(text) or numerals.CONCLUDING.match(said[-1]) or declines(text):
        return closing
    # A problem's own numbers are there to be worked on, so its first sentence may be a step.
    is_a_fact = not any(_numbers_in(s) for s in sentences(prompt) if not s.endswith("?"))
    opens = reference in _numbers_in(said[0]) and not _SUM.search(said[-1])
    if is_a_fact and opens and claims.completes(prompt, text, labels.key(reference)):
        return True
    if reference in dates.bounds(text):
        return None
    if reference in dates.dated(text):
        if re.search(rf"{reference}\W* or\b|\bor (?:\w+,? ){{0,3}}{reference}", text):
            return False
        is_alone = dates.years(text) == dates.years(said[0]) == {reference}
        is_chosen = is_alone or (closing and f"**{reference}**" in text)
        is_denied = claims.is_negated(text, reference) or claims.is_retracted(text, reference)
        return True if is_chosen and not is_denied else None
    if not closing and re.search(rf"\bfrom (?:\d+ to )?{reference}\b", text):
        return None  # Either end of a span may be what was asked for.
    first, last = numerals.results(numerals.plain(said[0])), numbers(text)
    is_result = len(said) == 1 or "**" in text or _SUM.search(said[-1])
    if len(first) == len(last) == 1 and not is_result and first[0] not in _numbers_in(prompt):
        return closing if bool(compare(first[0], reference).equal) == bool(closing) else None
    return closing


def _numbers_in(sentence: str) -> list[str]:
    """With their signs and fractions, which a label's key drops."""
    return numerals.NUMBER.findall(numerals.plain(sentence))


def _unit(word: str | None) -> str | None:
    return UNITS.get((word or "").lower().removesuffix("s")) or None


def _same_label(text: str, reference: str, prompt: str) -> Verdict:
    stated, expected = marked(text), labels.key(reference)
    if expected == labels.key(stated or text):
        return True
    if reference.startswith(('{"', '["')):
        return False
    if len(expected.split()) > labels.MAX_LABEL_WORDS:
        return _unread(text)  # Only a judge can tell a paraphrase.
    label = labels.stated_label(stated) if stated else labels.label_in(text) or ""
    is_read = expected in labels.spellings(label)
    is_clear = bool(stated) or labels.is_announced(text, label)
    if stated and (is_read or claims.opens_by_asserting(f"It is {stated}", expected)):
        is_hedged = claims.is_retracted(stated, expected) or re.search(r"; \w+\W*$", stated)
        return None if is_hedged else True
    if not stated and claims.completes(prompt, text, expected):
        return True
    if not stated and (is_read or _is_asserted(text, expected)):
        if is_clear and not is_read:  # It gives two labels, and may have meant both.
            return False if claims.is_retracted(text, expected) else None
        is_announced = is_clear or labels.opens_with(text, expected)
        is_open = claims.is_contested(text, expected, is_announced, prompt)
        return None if is_open or claims.is_supposed(text, expected) else True
    given = labels.key(label)
    if given and (labels.holds(given, expected) or labels.holds(expected, given)):
        # "Shakespeare" may be "William Shakespeare", but "not spam" is not "spam".
        is_other = _NOT_ONE.search(re.sub(r",(?= \d{4}\b)", "", f"{reference} {label}"))
        return False if is_other or "_" in label + reference else None
    # With the reference's words in a sentence that gave no clear label, False could be a misread.
    before, found, after = f" {labels.key(text)} ".partition(f" {expected} ")
    is_denied = {"not", "t", "or", "nor"} & {*before.split()[-3:]} or after.startswith("or ")
    is_clear = is_clear and not labels.announces(text, expected)
    return None if found and not (is_denied or is_clear or declines(text)) else False


def _is_asserted(text: str, expected: str) -> bool:
    is_said = claims.asserts(text, expected) or labels.opens_with(text, expected)
    return is_said and not labels.is_list(sentences(text)) and not declines(text)


def _unread(text: str) -> Verdict:
    """A reply that declines, or breaks off in its working, gave no answer."""
    is_cut_off = (
        len(text) > 400 and marked(text) is None and not re.search(r"[.!?][*\"')$]*$", text)
    )
    return False if is_cut_off or explicit(text) == "" or declines(text[-300:]) else None
