"""Whether prose that marks no answer commits to some words, or only has them in it."""

import re
from typing import NamedTuple

from routeaudit.answers import labels
from routeaudit.answers.numerals import CONCLUDING
from routeaudit.answers.replies import sentences
from routeaudit.answers.statements import DISBELIEF

_CLAUSE_END = re.compile(
    r"; |,? (?=(?:but|although|though|while|whereas|because|since|which|and its?)\b)"
    r"|, (?=(?:so|as|and|with|from|an?|the|it|this|I)\b)"
)
_THE_WHOLE = re.compile(
    r"(?:^|[ ,])(?:it|this|that|(?:the|this|your) (?:\w+ )?(?:review|text|message|email|ticket"
    rf"|tweet|comment|statement|post|feedback)|(?:{labels.KINDS})(?: of .*)?)$",
    re.IGNORECASE,
)
_SUPPOSING = re.compile(
    r"\b(?:if|unless|whether|suppose|although|though|while|which|at first|initially|only"
    r"|(?:one|some|many|you|people|they) (?:\w+ )?(?:think|say|believe|assume|argue))\b",
    re.IGNORECASE,
)
_CONTRAST = re.compile(r"\b(?:but|however|yet|instead|nevertheless)\b", re.IGNORECASE)
_RETRACTION = re.compile(
    r"(?:^|[.!?,\n] ?)(?:but )?(?:actually|wait|no[,.]|sorry|correction|just kidding|on second)"
    r"|^(?:or|maybe|perhaps)\b|, or \w+\W*$|^(?:and|so) \w+\W*$|\b(?:could|may|might) also be\b"
    r"|\b(?:that|this) is (?:false|wrong|incorrect|a myth)\b",
    re.IGNORECASE | re.MULTILINE,
)
_NEGATION = re.compile(r"(?:\b(?:not|never)|n['’]t) (?:(?!(?:is|are|was|were)\b)\w+ ){0,3}[*$]*$")
_GRAMMAR = {*"a an the is are was were it its in on at of by s has have had sure".split()}


class Claim(NamedTuple):
    """That `subject` is `value`."""

    subject: str
    value: str
    opens: bool
    is_turn: bool
    """In a sentence that concludes, or that turns against what came before."""

    @property
    def is_of_the_whole(self) -> bool:
        """Of the text that was to be labelled, and not of some part of it."""
        return bool(_THE_WHOLE.search(self.subject))

    def gives(self, expected: str) -> bool:
        return expected in labels.spellings(self.value)


def asserts(text: str, expected: str) -> bool:
    return any(claim.gives(expected) for claim in _claims(text))


def opens_by_asserting(text: str, expected: str) -> bool:
    return any(claim.gives(expected) for claim in _claims(text)[:1])


def is_retracted(text: str, expected: str) -> bool:
    """Or hedged: after the words comes a change of mind, or another guess."""
    return bool(_RETRACTION.search(_after(text, expected)))


def is_contested(text: str, expected: str, is_announced: bool, prompt: str = "") -> bool:
    """Whether something else in the reply may be its answer. The firmer a claim, the less can."""
    if is_retracted(text, expected):
        return True
    claims = _claims(text)
    own = [claim for claim in claims if claim.gives(expected)]
    is_name = any(claim.value[0].isupper() for claim in own)
    rivals = [claim for claim in claims if claim not in own and _is_like(claim.value, is_name)]
    concludes = any(claim.is_turn for claim in own)
    if is_announced:
        return any(r.is_of_the_whole and (r.is_turn or r.opens > concludes) for r in rivals)
    if _CONTRAST.search(rest := _after(text, expected)):
        return True
    is_firm = any(claim.is_of_the_whole for claim in own)
    if is_firm and not is_name:
        return any(rival.is_of_the_whole for rival in rivals)
    is_aside = not any(c.opens or _stems(c.subject) & _stems(_question(prompt)) for c in own)
    said = sentences(text)
    ends_reasoning = len(said) > 2 and labels.holds(said[-1], expected)
    if own and is_aside and not (concludes or is_firm or ends_reasoning):
        return True
    return bool(rivals) or (not is_name and any(map(CONCLUDING.match, sentences(rest))))


def is_supposed(text: str, expected: str) -> bool:
    """As in "One might think that it is positive", wherever the words come up."""
    having = [c for s in sentences(text) for c in _CLAUSE_END.split(s) if labels.holds(c, expected)]
    return bool(having) and all(_SUPPOSING.search(_before(c, expected)) for c in having)


def is_negated(text: str, number: str) -> bool:
    """Where the number last comes up."""
    before = _CLAUSE_END.split((sentences(text.rpartition(number)[0] + "0") or [""])[-1])[-1][:-1]
    return bool(_NEGATION.search(before) or DISBELIEF.search(before))


def completes(prompt: str, text: str, expected: str) -> bool:
    """Whether the reply opens by saying the question again, with nothing new but these words."""
    opening, asked = (sentences(text) or [""])[0], _stems(_question(prompt))
    before, found, after = f" {labels.key(opening)} ".partition(f" {expected} ")
    others = _stems(f"{before} {after}")
    if not (found and others and others <= asked) or labels.holds(prompt, expected):
        return False
    rivals = [c for c in _claims(text) if c.value[0].isupper() and not c.gives(expected)]
    answers_again = any(not rival.opens and _stems(rival.subject) & asked for rival in rivals)
    return not (opening.endswith("?") or answers_again or is_retracted(text, expected))


def _question(prompt: str) -> str:
    """Where it asks just one."""
    questions = [sentence for sentence in sentences(prompt) if sentence.endswith("?")]
    return questions[0] if len(questions) == 1 else ""


def _stems(text: str) -> set[str]:
    return {re.sub("(?:e[ds]?|s|ing)$", "", w) for w in {*labels.key(text).split()} - _GRAMMAR}


def _claims(text: str) -> list[Claim]:
    found = []
    for place, sentence in enumerate(sentences(text)):
        clauses = [] if sentence.endswith("?") else _CLAUSE_END.split(sentence)
        for at, clause in enumerate(clauses):
            subject, value = labels.predication(clause)
            if value and not _SUPPOSING.search(subject):
                is_turn = CONCLUDING.match(sentence) or _CONTRAST.search(sentence)
                found.append(Claim(subject, value, not (place or at), bool(is_turn)))
    return found


def _is_like(value: str, is_name: bool) -> bool:
    """Whether it could stand in the place of a name, or else of a label."""
    words = min(labels.spellings(value), key=len).split()
    if is_name:
        return re.sub("^(?:the|an?) ", "", value)[:1].isupper() and len(words) <= 4
    return len(words) == 1


def _before(text: str, expected: str) -> str:
    return f" {labels.key(text)} ".partition(f" {expected} ")[0]


def _after(text: str, expected: str) -> str:
    """What follows the last clause that has the words."""
    clauses = [c for sentence in sentences(text) for c in _CLAUSE_END.split(sentence)]
    last = max((at for at, c in enumerate(clauses) if labels.holds(c, expected)), default=0)
    return "\n".join(clauses[last + 1 :])
