"""The graders that set a reply against its reference, and cost nothing."""

import json
import re
from contextlib import suppress
from typing import Any

from routeaudit.answers import matches
from routeaudit.config.grading import Grader
from routeaudit.documents import at, parsed
from routeaudit.errors import InputError
from routeaudit.readers.prompts import Prompt

_DECODER = json.JSONDecoder()


def require_reference(grader: Grader, prompt: Prompt) -> None:
    if grader.judge or grader.python:
        return
    if prompt.reference is None:
        remedy = "Fill in `reference`, or grade by a judge or a function under `collect.grader`."
        raise InputError(prompt.origin, "there is no right answer to grade against", remedy)
    if grader.match == "json":
        if not isinstance(reference := parsed(prompt.reference), dict):
            remedy = 'Write it as JSON, such as {"label": "billing"}.'
            raise InputError(prompt.origin, "the reference is not a JSON object", remedy)
        for field in (name for name in grader.fields if name.split(".")[0] not in reference):
            raise InputError(prompt.origin, f"the reference has no '{field}'", "Add it.")


def is_right(grader: Grader, reply: str, reference: str, prompt: str = "") -> bool | None:
    reply = reply.rpartition("</think>")[2].strip()
    if not reply:
        return False
    if grader.match == "answer":
        return matches(reply, reference, grader.answer_format, prompt=prompt)
    if grader.match == "exact":
        return reply == reference
    given, right = _last_object(reply), json.loads(reference)
    paths = [field.split(".") for field in grader.fields] or [[name] for name in right]
    return given is not None and all(_plain(at(given, *p)) == _plain(at(right, *p)) for p in paths)


def _last_object(reply: str) -> object:
    found, end = None, 0
    for opening in re.finditer(r'\{\s*["}]', reply):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = _DECODER.raw_decode(reply, opening.start())
    return found


def _plain(value: Any) -> object:
    """Without what a table can't keep or a reader wouldn't mind: case, spacing, 3 against "3"."""
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [*map(_plain, value)]
    text = None if value is None else " ".join(str(value).casefold().split())
    return re.sub(r"^(-?\d+)\.0*$|^(-?\d+\.\d*?)0+$", r"\1\2", text) if text else text
