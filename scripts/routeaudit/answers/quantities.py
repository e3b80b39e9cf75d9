"""Reading a single value: telling its unit from its mathematics, and both from prose."""

import re

from routeaudit.answers.forms import Ambiguous, Form, Quantity, Words
from routeaudit.answers.notation import UNIT, split

PERCENT, DEGREES = "%", "°"

_NUMERALS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SHORT_UNITS = {
    "m": "meter metre",
    "cm": "centimeter centimetre",
    "mm": "millimeter millimetre",
    "km": "kilometer kilometre",
    "g": "gram",
    "kg": "kilogram",
    "mg": "milligram",
    "l": "liter litre",
    "ml": "milliliter millilitre",
    "s": "second sec",
    "min": "minute",
    "h": "hour hr",
    "ft": "foot feet",
    "in": "inch inche",
    "lb": "pound",
    "oz": "ounce",
    "": "dollar unit radian rad",
}
UNITS = {name: short for short, names in _SHORT_UNITS.items() for name in [short, *names.split()]}
_SMALL_WORDS = set(
    "all and any are as at be by for if in is it no nor not odd of on or the to yes".split()
)
# After a number, these change what it means, so they are no unit to be dropped.
_MODIFIERS = _SMALL_WORDS - {"in"} | set(
    "more less fewer least most above below under over plus minus negative even prime squared "
    "cubed factorial root half halve third quarter fourth fifth tenth hundredth dozen mod choose "
    "bc bce pm repeating".split()
)
_UNIT_WORD = rf"(?:{UNIT}[a-zA-Z]+|[a-zA-Z]{{2,}}|[a-z](?= ?/ ?{UNIT}?[a-z]))"
_POWER = r"(?:\^\{-?[123]\})?"
_WITH_UNIT = re.compile(
    rf"(.*?(?:[\d}})]|\\pi)) ?({_UNIT_WORD}{_POWER}(?:(?: ?/ ?| ){UNIT}?[a-zA-Z]+{_POWER}){{0,2}})"
)
_LETTERS = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{2,}")
# Initials, dates, ranges and chemical formulas, on which arithmetic would find false twins.
_CODE = re.compile(r"[a-zA-Z][a-zA-Z\d]+|\d+(?:-\d+)+|\d+/\d+/\d+")
_MIXED = re.compile(r"(?<![\w.^/])(\d+)(?: ?\\frac\{(\d+)\}\{(\d+)\}| (\d+)/(\d+))(?![\d^])")
_REPEATING = re.compile(r"(\d*)\.(\d*)\\(?:overline|bar)\{(\d+)\}")


def read_quantity(text: str) -> Form:
    if text.lower() in _NUMERALS:
        return Quantity(str(_NUMERALS.index(text.lower())))
    if scaled := re.fullmatch(rf"([-\d.]+) ({'|'.join(_SCALES)})\b(.*)", text, re.IGNORECASE):
        text = rf"{scaled[1]}\cdot 10^{{{_SCALES[scaled[2].lower()]}}}{scaled[3]}"
    number, unit = _without_unit(text)
    if is_prose(number) or _CODE.fullmatch(number):
        return Words(text)
    terms, _ = split(number, ":")
    if len(terms) > 2:
        return Words(text)
    if len(terms) == 2:
        # 3:30 and 1:10 are one ratio but two times of day.
        is_time = re.fullmatch(r"[12]?\d:[0-5]\d", number)
        return Quantity(r"\frac{{{}}}{{{}}}".format(*terms), text if is_time else unit)
    number = _REPEATING.sub(_repeating_fraction, _MIXED.sub(_improper_fraction, number))
    if re.fullmatch(r"-?\d{1,3}([, ]\d{3})+(\.\d+)?", number):
        number = re.sub("[, ]", "", number)
    if lettered := re.fullmatch(r"([-\d.]+) ?([msghlLNJWVAK])(?:\^\{[23]\})?", number):
        return Ambiguous(Quantity(number, unit), Quantity(lettered[1]), likely=False)
    if (natural := re.sub(r"\\log(?!_)", r"\\ln", number)) != number:
        return Ambiguous(Quantity(number, unit), Quantity(natural, unit), likely=False)
    return Quantity(number, unit)


def is_prose(text: str) -> bool:
    """Letters that multiply are short runs, or neighbours in the alphabet as in `abcd`."""
    return any(map(_is_word, _LETTERS.findall(text))) or bool(re.search(r"[^\0-\u03ff]", text))


def _is_word(letters: str) -> bool:
    letters = letters.lower()
    is_long = len(letters) > 3 or (len(letters) == 3 and re.search("[aeiouy]", letters))
    is_neighbours = ord(max(letters)) - ord(min(letters)) <= len(letters)
    return letters in _SMALL_WORDS or bool(is_long and not is_neighbours)


def _without_unit(text: str) -> tuple[str, str]:
    if marked := re.fullmatch(rf"([^%]*?)(%|\^\\circ) ?{UNIT}?([CF]?)", text):
        if not re.search(r"\\(?:circ|sin|cos|tan|cot|sec|csc)|.[-+]", marked[1]):
            return marked[1].strip(), PERCENT if marked[2] == "%" else DEGREES + marked[3]
    elif found := _WITH_UNIT.fullmatch(text):
        words = re.findall("[a-zA-Z]+", found[2])
        names = [word.lower().removesuffix("s") or "s" for word in words]
        is_unit = found[2][0] == UNIT or "/" in found[2] or names[0] in UNITS or _is_word(words[0])
        is_glued = text[found.end(1)] != " " and names[0] not in UNITS
        if is_unit and not is_glued and not _MODIFIERS & {*names, *map(str.lower, words)}:
            return found[1], _unit_name(found[2])
    return text, ""


def _unit_name(unit: str) -> str:
    unit = re.sub(r"(?:square|sq) (\S+)", r"\1^{2}", unit.replace(UNIT, "").replace(" per ", "/"))
    unit = re.sub(r"cubic (\S+)", r"\1^{3}", unit)

    def short(word: re.Match[str]) -> str:
        name = word[0].lower().removesuffix("s") if len(word[0]) > 2 else word[0]
        return UNITS.get(name, name)

    return re.sub(r"^\^.*| ", "", re.sub("[a-zA-Z]+", short, unit))


def _improper_fraction(mixed: re.Match[str]) -> str:
    whole, top, bottom = (int(group) for group in mixed.groups() if group)
    return rf"\frac{{{whole * bottom + top}}}{{{bottom}}}" if top < bottom else mixed[0]


def _repeating_fraction(decimal: re.Match[str]) -> str:
    whole, fixed, cycle = decimal.groups()
    top = int(whole + fixed + cycle) - int(whole + fixed or 0)
    return rf"\frac{{{top}}}{{{'9' * len(cycle)}{'0' * len(fixed)}}}"
