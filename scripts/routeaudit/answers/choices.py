"""Reading an option's letter."""

import re

from routeaudit.answers.replies import sentences

_LABEL = re.compile(
    r"(?:(?i:option|choice) )?(?:\(([A-J])\)(?:[.:]? .*)?|([A-J])(?:[.:)] .*|\)?))|\(([a-j])\)"
)
_LETTER = re.compile(r"(?i:option|choice) \(?([A-J])\b|(?<![\w)}])\(([A-J])\)")
_LEADING = re.compile(
    r"(?:(?i:option|choice|letter) )?(?:[(\[]([A-Ja-j])(?:[)\]]|$)|([a-j])(?:\)|$)"
    r"|([B-H])\b(?![-'’/]\w)|([A-J])(?:[.:,)}]|$| [-–—(]| is\b))"
)
_ONE = r"\(?\b[A-J]\b\)?"
_SEVERAL = re.compile(
    rf"(?:(?i:options?|choices?|either|both) )*{_ONE}(?:(?:,? (?:or|and) |, ?| ?[/&] ?)"
    rf"(?:maybe |possibly |(?i:option) )?{_ONE}(?!['’]|(?<=[AI]) [a-z]))+"
)
_PICKED = re.compile(
    r"(?:\b(?:is|be|choose|pick|select|say|with|matches|to)|:|['’]s) (?:(?i:option|choice) )?"
    r"(?:\(([A-J])\)|([A-J])(?=[.,:)]|$| because| since))"
    r"|(?:\(([A-J])\)|\b([A-J])) is (?:the )?(?:correct|right|best|closest|most|answer)"
)
_OPENING = re.compile(r"\(?[A-J](?:[.,:)](?! is (?:not|wrong|incorrect))| [-–—(]| or | and |/)")
_REJECTING = re.compile(r"\b(?:not|incorrect|wrong|eliminat\w+|rule[ds]? out)\b|n['’]t\b")
_STYLE = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\s*\{([^{}]*)\}|\$|\\[()]")


def unstyled(answer: str) -> str:
    return _STYLE.sub(r"\1", answer).replace("**", "").replace("\\ ", " ").strip()


def label(answer: str) -> str | None:
    """The letter of `B`, `(B)`, `B) Paris` or `Option B`, unless other letters follow."""
    plain = unstyled(answer)
    found = _LABEL.fullmatch(plain)
    is_one = found and len(_LETTER.findall(plain)) <= 1
    return "".join(found.groups("")).upper() if found and is_one else None


def stated_letters(answer: str) -> set[str]:
    """The letter that a stated answer opens with or names, or each of those that it lists."""
    plain = unstyled(answer).lstrip("\"'`_ ")
    if several := _SEVERAL.match(plain):
        return set(re.findall(r"\b[A-J]\b", several[0]))
    if leading := _LEADING.match(plain):
        others = re.findall(r"(?:\bor|\band|,) \(?([A-J])\)", plain)
        return {"".join(leading.groups("")).upper(), *others}
    return _named(plain)


def chosen_letters(text: str) -> set[str]:
    """Of a reply that marks no answer. Several means that it chose none of them."""
    said = sentences(unstyled(text))
    options = {sentence: letter for sentence in said if (letter := label(sentence.rstrip(".")))}
    for sentence in reversed(said):
        picked = None if sentence in options else _PICKED.search(sentence)
        if picked and (picked[0].startswith((":", "is:")) or not _rejects(sentence)):
            start = picked.start(picked.lastindex or 0)
            return {"".join(picked.groups(""))} | stated_letters(
                sentence[start:].replace(")", "", 1)
            )
    listed = [options[sentence] for sentence in said if sentence in options]
    if listed and said[0] in options:
        # The answer may come first, and a review of the options after it.
        is_first = len(listed) == 1 or said[1] not in options or listed[0] >= listed[1]
        return {listed[0]} if is_first else set(listed)
    if listed and said[-1] in options:
        # Or last, after a line such as "That leaves:".
        return {listed[-1]} if said[-2].endswith(":") else set(listed)
    if said and _OPENING.match(said[0]):
        return stated_letters(said[0])
    return _named(" ".join(sentence for sentence in said if not _rejects(sentence)))


def _rejects(sentence: str) -> bool:
    return bool(_REJECTING.search(re.split(" because| since|, not ", sentence)[0]))


def _named(text: str) -> set[str]:
    return {"".join(groups) for groups in _LETTER.findall(text)}
