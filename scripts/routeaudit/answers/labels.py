"""Reading a short label, or a yes or a no, out of prose."""

import re
import unicodedata

from routeaudit.answers import dates
from routeaudit.answers.numerals import CONCLUDING
from routeaudit.answers.replies import declines, sentences
from routeaudit.answers.statements import DISBELIEF

MAX_LABEL_WORDS = 6

KINDS = "sentiment|label|category|class|classification|intent|topic|tone|emotion|language|verdict"
_FIELD = re.compile(rf"\W*(?:\w+ )?(?:{KINDS}|result|output|prediction)\W{{0,2}}:\W*(\w.*)", re.I)
_CLASSIFIED = re.compile(
    rf"\b(?:{KINDS})\b[^,;]{{0,40}}? (?:is|would be|seems(?: to be)?|appears to be)\b:? (.+)"
    r"|\b(?:classif|categori[sz]|label|rate|tag|mark)\w* [^,;]{0,30}?\bas:? (.+)"
    r"|\b(?:falls? (?:under|into)|belongs? (?:to|in|under)|(?:routed?|go(?:es)?)"
    r"(?: \w+){0,2} to) (.+)"
    rf"|\b(?:has|expresses|conveys|shows) (an? .+ (?:{KINDS})\b.*)",
    re.IGNORECASE,
)
_PREDICATE = re.compile(
    r"(.*?)(?: (?:is|are|was|were|be|say(?! (?:that|this|it|the)\b)|(?:seems|appears)(?: to be)?"
    r"|looks? like|sounds(?: like)?|reads as)|(?<=\b[Ii]t)['’]s|(?<=\b[Tt]hat)['’]s):? (.+)"
)
_LEAD_IN = re.compile(
    r"^(?:(?:most )?likely |(?:clear|definite|probab|most|large|general)ly |overall |about "
    r"|also |very |quite |(?:strong|high|overwhelming|predominant)ly "
    r"|the (?:city|town) of (?=[A-Z])"
    r"|related to |called |known as |(?:\w+(?:ed|en) |made |built )(?:by|in|as) |[io]n )+"
)
_EXPLAINING = re.compile(
    r",? (?:because|since|as|given|due to|based on|although|though|which|while|whereas|overall)\b"
    r"|, (?:with|but|not|so|the|it|this|and (?:it|the|I))\b|, [a-z]+ing [a-z]"
    r"| \((?!or )| [-–—] |—|[;:] | (?:in tone|in nature|to me)\b"
)
_GENERIC = re.compile(
    rf"(?:[- ]related)?(?: (?:{KINDS}|issue|problem|question|request|ticket|inquiry|review|team"
    r"|department|email|message|one))?$"
)
_DENYING = re.compile(r"(?:\bnot|n['’]t|\bnever) (?:be )?$")
_GUESS = re.compile(r"\b(?:could|may|might)(?: also)? be\b|\b(?:[Mm]aybe|[Pp]erhaps|Or)\b")
_OPENING = re.compile(
    r"(?:The|Based|Given|In|From|After|According|Looking|Considering|Despite|While|Although|Overall"
    r"|However|Well|Sure|Okay|Hmm|Honestly|Clearly|Yes|No)\b"
)
_MARKED = re.compile(r"\*\*([^*\n]+)\*\*(?!:)|`([^`\n]+)`")
_VERB = re.compile(r"\b(?:is|are|was|were|be|has|have|I|[Ii]t|[Tt]his|[Ll]et|[Ww]e|seems|say)\b")
_YES_OR_NO = re.compile(
    r"(not )?(?:(yes|true|correct|yeah|yep)|no|false|incorrect|nope)"
    r"(?=\W*$| ?[-–—,.;:!(]| (?:it|because|since|the|this|I)\b)",
    re.IGNORECASE,
)
_BOTH = re.compile(
    r"\W*(?:yes|no|true|false)\W*(?:or|and|/|maybe|\W)\W*(?:yes|no|true|false)\W*$", re.I
)


def key(label: str) -> str:
    """One spelling for a label: without case, accents, punctuation or an article."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label.casefold()))
    words = re.findall(r"[^\W_]+(?:[+#]+|-$)?", text.replace("&", " and ")) or text.split()
    text = " ".join(words[1:] if words[1:] and words[0] in ("a", "an", "the") else words)
    return dates.in_one_order(text)


def holds(text: str, words: str) -> bool:
    """`words` are a key."""
    return f" {words} " in f" {key(text)} "


def spellings(label: str) -> set[str]:
    """A "billing issue" is the label `billing`, unless the label has that word too."""
    return {key(label), _GENERIC.sub("", key(label), count=1)}


def stated_label(answer: str) -> str:
    """The label in a stated answer, which may be a sentence."""
    short = _shortened(answer)
    return short if _is_label(short) else label_in(answer) or short


def label_in(text: str) -> str | None:
    """Of a reply that marks no answer."""
    said = [sentence for sentence in sentences(text) if not sentence.startswith(("#", "```"))]
    if not said:
        return None
    if is_list(said):
        return " or ".join(dict.fromkeys(_shortened(sentence).lower() for sentence in said))
    for sentence in reversed(said):
        if found := _FIELD.match(sentence):
            return _shortened(found[1])
    if not CONCLUDING.match(said[-1]) and (opening := _opening_label(said[0])):
        return opening
    if len(said) > 1 and _is_label(said[-1]) and (said[-1][-1] != "." or " " not in said[-1]):
        return _shortened(said[-1])
    concluding = [sentence for sentence in said[-2:] if CONCLUDING.match(sentence)]
    for sentence in [*concluding, said[0], *reversed(said[1:])]:
        if found := _CLASSIFIED.search(sentence):
            is_denied = _DENYING.search(before := sentence[: found.start()]) or _denies(before)
            return "not " * bool(is_denied) + _shortened(found[found.lastindex or 0])
        if sentence in concluding and (predicate := _predicate(sentence)):
            return predicate
    marked = {"".join(groups) for groups in _MARKED.findall(text) if not groups[0].endswith(":")}
    if len(marked) == 1 and not re.search(r"\b(?:not|or) (?:an? )?[*`]|[*`],? or\b", text):
        return _shortened(marked.pop())
    return _predicate(said[0]) or _predicate(said[-1])


def is_announced(text: str, label: str) -> bool:
    """Whether the reply opens with this label or says that it classifies."""
    opens = label and key((sentences(text) or [""])[0]) == key(label) and len(label.split()) <= 2
    return bool(opens or _CLASSIFIED.search(text) or any(map(_FIELD.match, sentences(text))))


def opens_with(text: str, expected: str) -> bool:
    return key(_opening_label((sentences(text) or [""])[0]) or "") == expected


def announces(text: str, expected: str) -> bool:
    """Whether any line such as "Sentiment: positive" gives it."""
    fields = filter(None, map(_FIELD.match, sentences(text)))
    return any(expected in spellings(_shortened(field[1])) for field in fields)


def yes_or_no(text: str) -> str | None:
    """What a text opens with, as in "No, 91 is 7 times 13.", or else its label."""
    text = text.replace("**", "").lstrip("\"'`_ ")
    if _BOTH.match(text[:40].partition("\n")[0]):
        return None
    closing = (sentences(text) or [""])[-1]
    if lead := CONCLUDING.match(closing):
        closing = closing[lead.end() :].lstrip(",: ")
    found = (
        (lead and _YES_OR_NO.match(closing))
        or _YES_OR_NO.match(text.partition("\n")[0])
        or _YES_OR_NO.match(closing)
        or _YES_OR_NO.fullmatch(label_in(text) or "")
    )
    return ("yes" if bool(found[2]) != bool(found[1]) else "no") if found else None


def _opening_label(sentence: str) -> str | None:
    """As in "Billing, since it is about a charge.", but not a heading or a short sentence."""
    label = _shortened(sentence)
    is_other = sentence.rstrip("*").endswith(":") or _CLASSIFIED.search(sentence.partition(",")[0])
    is_opening = _OPENING.match(label) and len(sentence) > len(label) + 6
    return label if _is_label(label) and not (is_other or is_opening) else None


def is_list(said: list[str]) -> bool:
    """Labels one after another, or guesses one after another."""
    are_labels = all(_is_label(s) and not (" " in s and s.endswith((".", "!"))) for s in said)
    return len(said) > 1 and (are_labels or all(map(_GUESS.search, said)))


def predication(sentence: str) -> tuple[str, str | None]:
    """What it speaks of, and what it says that is."""
    found = None if declines(sentence) else _PREDICATE.match(sentence)
    if not found or sentence.endswith(("?", ":")):
        return "", None
    subject, predicate = found[1], _shortened(found[2])
    if _DENYING.search(f"{subject} ") or _denies(sentence[: found.start(2)]):
        return subject, f"not {predicate}"
    # In "Paris is the capital of France", the answer comes first.
    is_name = not re.match(r"(?:The|This|That|It|Its|There|I|So|Thus|Therefore|Hence)\b", subject)
    is_description = re.match(r"the (?:[a-z]+ |[A-Z]\w+['’]s )|\w+['’]s [a-z]", predicate)
    is_reversed = is_name and is_description and _is_label(subject)
    return (predicate, subject) if is_reversed else (subject, predicate)


def _predicate(sentence: str) -> str | None:
    return predication(sentence)[1]


def _denies(opening: str) -> bool:
    return bool(DISBELIEF.search(re.split(r"[,;]|\b(?:so|but)\b", opening)[-1]))


def _shortened(text: str) -> str:
    text = _LEAD_IN.sub("", re.sub(r"[*`\"“”]", "", text).strip())
    return _EXPLAINING.split(text, maxsplit=1)[0].strip(" .!,'\u2018’").removeprefix("- ")


def _is_label(text: str) -> bool:
    return 0 < len(text.split()) <= 4 and not _VERB.search(text)
