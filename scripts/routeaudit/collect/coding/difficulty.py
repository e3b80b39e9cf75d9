"""The difficulty judge: a model rates a task from its text alone, as a router could."""

import re

from routeaudit.collect.coding.prompts import JUDGE
from routeaudit.config.registry import Offer
from routeaudit.files import Json, digest
from routeaudit.tables.challenges import Challenge

_RATING = re.compile(r"difficulty\W{0,6}([1-5])(?!\d|\.\d)|\A\W*([1-5])\W*\Z", re.IGNORECASE)


def label_identity(challenge: Challenge, judge: Offer) -> Json:
    text = digest([JUDGE, challenge.problem_statement])
    return {"task": challenge.instance_id, "text": text, "judge": judge.identity}


def messages_for(challenge: Challenge) -> list[Json]:
    return [
        {"role": "system", "content": JUDGE},
        {"role": "user", "content": challenge.problem_statement},
    ]


def read_rating(reply: str) -> int | None:
    found = _RATING.findall(reply)
    return int("".join(found[-1])) if found else None
