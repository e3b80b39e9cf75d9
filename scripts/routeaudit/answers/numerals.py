"""Which of the numbers in some prose is its result."""

import re
from itertools import pairwise

from routeaudit.answers.replies import declines, sentences

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?"
_FRACTION = r"\\[dt]?frac\{[^{}]+\}\{[^{}]+\}|[¼-¾⅐-⅞]"
# These stay with their number, since 2\sqrt{3} is neither 2 nor 3.
_FACTOR = r" ?(?:\\sqrt\{[^{}]*\}|√\d+|\\pi|π)|\^(?:\{[^{}]*\}|-?\d+)|[²³]"
NUMBER = re.compile(
    r"(?=[-−$€£\d.\\√¼-¾⅐-⅞])(?<![\w.^{/])(?:(?<![)%])[-−])?[$€£]?-?"
    rf"(?:\d+ (?:\d+/\d+)|(?:\d+ ?)?(?:{_FRACTION})|\d+:\d\d|\\sqrt\{{[^{{}}]*\}}|√\d+"
    rf"|{_DIGITS}(?:e[-+]?\d+|/\d+| ?(?:\\times|[x×*]) ?10(?=\^))?)(?:{_FACTOR})*"
    r"(?: ?%| percent\b| (?:thousand|million|billion|trillion)\b|[abcknxyz]\b)?"
)
CONCLUDING = re.compile(
    r"\W*(?:So|Therefore|Thus|Hence|Finally|Actually|Overall|Altogether"
    r"|In (?:total|all|conclusion|summary)"
    r"|That(?: is|['’]s| means| makes| gives| leaves)|This (?:means|gives|leaves))\b"
)
_TYPESETTING = re.compile(r"<<[^<>]*>>|\\[()\[\]!,]|\\(?=[$%])|\\(?:text|math)\w*\{([^{}]*)\}")
_AFTERWORD = re.compile(
    r"\n\W*(?:Explanation|Reasoning|Here(?:['’]s| is) (?:how|why)|Note|Check(?:ing)?|Verification"
    r"|To (?:verify|check|confirm)|(?:Let['’]s|Let me|We can) (?:verify|check|double-check))\b"
    r"|(?<=\.) (?:Here(?:['’]s| is) (?:how|why)|Note\b|This is because)"
)
_NAMING = re.compile(r"(?i:\b(?:agent|step|option|question|round|figure|not|than|instead of) |#)$")
_SETTING = re.compile(
    r"(?i:\b(?:for|in|after|over|within|during|per|the|all|each|every|these|those|his|her|their|at"
    r"|on|from|by|with|if|when|out of|first|last|next|among|between|across|day|week|year|month"
    r"|to (?!be\b|pay\b)[a-z]+|(?:cost|price|weight|group|class|box|pack) of) )$"
)
_ASIDES = [
    re.compile(r" \((?!or (?:maybe|possibly|perhaps))[^()]*\)"),
    re.compile(r"^.*[ ,](?:so|therefore|thus|leaving|which means|for a total of)\b"),
    re.compile(r"^(?:\w+, )?(?:[Ii]f|[Ss]ince|[Bb]ecause|[Gg]iven|[Ww]hen)\b.*?[^\d], "),
    re.compile(
        r",? (?:because|since|as there|given that|assuming|which (?:is|are)|when|where|if)\b[^=]*$"
    ),
]
_IS_NUMBER = re.compile(r"\b(?:is|equals):? (?:about |approximately )? ?(?=[-$]*\d)")
_AS_PERCENT = re.compile(r"(0?\.\d+),? or (?:about |approximately )?(?=(\d+(?:\.\d+)?) ?%)")
_EQUALS = re.compile(r"[=≈]|\\approx|\bequals\b")
_HEDGE = re.compile(r"( [a-z]+)?(?:,? (?:or|and|to)|,| ?[-–]) ?(?:maybe |perhaps |possibly )?")
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {word: n for n, word in enumerate(_UNITS)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SPELLED = re.compile(
    rf"\b(?<!no )(?:({'|'.join(_TENS)})(?:[- ]({'|'.join(_UNITS[1:10])}))?|({'|'.join(_UNITS)}))\b"
    r"(?![- ](?:of|hundred|half|third|quarter|fourth|fifth|and a))",
    re.IGNORECASE,
)


def plain(text: str) -> str:
    """Without the typesetting that splits a number or hides the words beside it."""
    return _TYPESETTING.sub(r"\1", text.replace("{,}", ","))


def in_digits(text: str) -> str:
    """With the numbers under a hundred that are spelled out as digits."""
    return _SPELLED.sub(lambda m: str(sum(_VALUES[w.lower()] for w in m.groups() if w)), text)


def closing_numbers(text: str) -> list[str]:
    """The result of a reply that marks no answer. Several means that it can't be told."""
    text = plain(text)
    head = _AFTERWORD.split(text, maxsplit=1)[0]
    # Before an explanation there may be just an opening, and after a check, a conclusion.
    is_whole = not re.search(r"\d", head) or CONCLUDING.match(text.rstrip().rpartition("\n")[2])
    text = text if is_whole else head
    said = sentences(text)
    alone = [s.strip("*. ").removeprefix("- ") for s in said]
    if len(said) > 1 and all(map(NUMBER.fullmatch, alone[-2:])):
        return _distinct(alone[-2:])
    # The answer may come first and its working after, but "1." opens a list.
    if said and NUMBER.fullmatch(alone[0]) and said[0] != "1." and not CONCLUDING.match(said[-1]):
        return alone[:1]
    for sentence in reversed(said):
        if declines(sentence) and not re.search(r"\bbut\b", sentence):
            return []
        if numbers := results(sentence, text[: text.rfind(sentence)]):
            return numbers
    return []


def results(sentence: str, working: str = "") -> list[str]:
    """The numbers that a sentence gives as its result, and not as the problem's setting."""
    clause = _main_clause(sentence)
    *sums, ending = _EQUALS.split(clause)
    if sums and re.search(r"\bor \w ?=", clause):
        ending = clause
    elif sums and not lists_numbers(ending):
        return [number[0] for number in _numbers(ending)[:1]]
    found = _numbers(ending)
    numbers = _distinct([number[0] for number in found])
    if len(numbers) < 2 or lists_numbers(ending):
        return numbers
    if worked_out := _last_worked_out(numbers, working):
        return [worked_out]
    free = [n[0] for n in found if not _follows(_SETTING, n) and not _is_adjective(n)]
    numbers = _distinct(free) or numbers
    given = {_bare(number) for number in NUMBER.findall(working)}
    return [number for number in numbers if _bare(number) not in given] or numbers


def _main_clause(sentence: str) -> str:
    """What is bold, or else what is left without asides, premises and reasons."""
    sentence = re.sub(r"^(?:\d+[.)]|-) (?=[A-Z*])", "", sentence)
    bold: list[str] = [
        part for part in _BOLD.findall(sentence) if _numbers(part) and part[-1] != ":"
    ]
    if len(bold) == 1 and not lists_numbers(sentence):
        return bold[0]
    sentence = sentence.replace("**", "")
    for aside in _ASIDES:
        if _numbers(shorter := aside.sub("", sentence)):
            sentence = shorter
    # "0.08, or 8%" is one number.
    if (twice := _AS_PERCENT.search(sentence)) and abs(100 * float(twice[1]) - float(twice[2])) < 1:
        sentence = sentence.replace(twice[0], "")
    subject, *predicates = _IS_NUMBER.split(sentence)
    is_one = len(predicates) == 1 and len(_numbers(predicates[0])) == 1
    return (
        predicates[0]
        if is_one and not re.search(r"\b(?:or|while|but)\b|and it", subject)
        else sentence
    )


def lists_numbers(text: str) -> bool:
    """As in "12, 18 or 20"."""
    found = _numbers(text.replace("**", ""))
    return any(_are_alternatives(a, b) for a, b in pairwise(found))


def _are_alternatives(a: re.Match[str], b: re.Match[str]) -> bool:
    between = _HEDGE.fullmatch(a.string, a.end(), b.start())
    if not between or _bare(a[0]) == _bare(b[0]):
        return False
    # "After 3 weeks, 18 are left" and "2 hours, or 120 minutes" offer no choice.
    is_setting = between[0].endswith(", ") and _follows(_SETTING, a)
    unit = re.match(" [a-z]+", b.string[b.end() :])
    is_converted = "or " in between[0] and between[1] and unit and unit[0] != between[1]
    return not (is_setting or is_converted)


def _numbers(text: str) -> list[re.Match[str]]:
    return [number for number in NUMBER.finditer(text) if not _follows(_NAMING, number)]


def _follows(words: re.Pattern[str], number: re.Match[str]) -> bool:
    return bool(words.search(number.string, max(0, number.start() - 20), number.start()))


def _is_adjective(number: re.Match[str]) -> bool:
    """As in "a 5-day week" and "the 3rd day"."""
    return bool(re.match(r"-[a-z]|(?:st|nd|rd|th)\b", number.string[number.end() :]))


def _last_worked_out(numbers: list[str], working: str) -> str | None:
    """The one of these that the last equation came to."""
    *sums, ending = _EQUALS.split(working)
    last = NUMBER.search(ending) if sums else None
    return next((n for n in numbers if last and _bare(n) == _bare(last[0])), None)


def _distinct(numbers: list[str]) -> list[str]:
    return list({_bare(number): number for number in numbers}.values())


def _bare(number: str) -> str:
    return re.sub(r"[$€£,% ]|\.0+\b", "", number)
