"""Equivalence of two answers, in three values, by the cheapest path that decides it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from routeaudit.answers.forms import Form, Option, Quantity
from routeaudit.answers.matching import Matcher
from routeaudit.answers.notation import squeezed, tidy
from routeaudit.answers.reading import read
from routeaudit.answers.values import Value, plain_value
from routeaudit.answers.worker import OUT_OF_TIME, Worker

MAX_CHARACTERS = 1000
MAX_BRACKETS = 150
"""Past either limit, only the text is compared."""

_VARIABLE = re.compile(r"\\mathbb ?\{?.|\\[a-zA-Z]+|[a-zA-Z]{3,}|([a-zA-Z])")
_BOUND = re.compile(
    r"^[a-zA-Z] ?(?:\(|_\{)([a-z])[)}] ?="  # f(n) = ..., a_n = ...
    r"|\b(?:integer|constant|real|number) ([a-zA-Z])$|\bwhere ([a-zA-Z]) is an?\b"
    r"|\b([a-zA-Z]) ?\\in ?\\mathbb"
    r"|(?<![a-zA-Z])([kmn]) ?\\pi|\\pi ([kmn])(?![\w^])|\+ ?([cC])$"
)

_tidy = lru_cache(maxsize=2**16)(tidy)
_algebra = lru_cache(maxsize=2**16)(Worker().evaluate)


class Comparison(NamedTuple):
    equal: bool | None
    """None is undecided."""
    path: Literal["exact", "numeric", "symbolic"]
    """The dearest path that was tried."""


def compare(a: str, b: str) -> Comparison:
    """Symmetric, but not transitive: 30 equals 30°, which equals π/6."""
    if a == b:
        return Comparison(True, "exact")
    if any(len(text) > MAX_CHARACTERS or _brackets(text) > MAX_BRACKETS for text in (a, b)):
        return Comparison(a.split() == b.split() or None, "exact")
    a, b = _with_shared_letter(*sorted((_tidy(a), _tidy(b))))
    if not (a and b):
        return Comparison(None, "exact")
    if squeezed(a) == squeezed(b):
        return Comparison(True, "exact")
    paths = set()

    def value(text: str) -> Value | None:
        plain = plain_value(squeezed(text))
        paths.add("numeric" if plain else "symbolic")
        if (found := plain or _algebra(text)) is OUT_OF_TIME:
            raise TimeoutError
        return found

    try:
        equal = Matcher(value).same(read(a), read(b))
    except TimeoutError:
        equal = None
    if equal is False and _is_letter_and_content(read(a), read(b)):
        equal = None
    return Comparison(equal, "symbolic" if "symbolic" in paths else "numeric" if paths else "exact")


def compare_all(pairs: Iterable[tuple[str, str]]) -> list[Comparison]:
    """Each distinct pair is compared once, and each distinct expression is valued once."""
    ordered = [(a, b) if a <= b else (b, a) for a, b in pairs]
    results = {pair: compare(*pair) for pair in sorted(set(ordered))}
    return [results[pair] for pair in ordered]


def _is_letter_and_content(*forms: Form) -> bool:
    """`B` may be the option whose content is `42`."""
    texts = [form.text if isinstance(form, Quantity) else "" for form in forms]
    lettered = [
        isinstance(form, Option) or bool(re.fullmatch("[a-zA-Z]", text))
        for form, text in zip(forms, texts, strict=True)
    ]
    return any(re.fullmatch("[A-J]", text) for text in texts) and not all(lettered)


def _brackets(text: str) -> int:
    return sum(map(text.count, "([{"))


def _with_shared_letter(a: str, b: str) -> tuple[str, str]:
    """`f(n) = n^2` is `f(x) = x^2`: a letter that an answer binds itself may be renamed."""
    bound = {"".join(groups) for text in (a, b) for groups in _BOUND.findall(text)}
    if "c" in (a + b) and "C" in (a + b):
        bound.add("C")  # An arbitrary constant, in either case.
    if not bound:
        return a, b
    first, second = ({*_VARIABLE.findall(t.partition("=")[2] or t)} - {""} for t in (a, b))
    if len(first - second) != 1 or len(second - first) != 1 or not bound & (first ^ second):
        return a, b
    (old,), (new,) = first - second, second - first
    return _VARIABLE.sub(lambda token: new if token[1] == old else token[0], a), b
