"""The difficulty judge: a model rates a task from its text alone, as a router could."""

import re
from typing import TYPE_CHECKING

from routeaudit.collect.coding.prompts import JUDGE
from routeaudit.config.registry import Offer
from routeaudit.files import Json, digest
from routeaudit.tables.challenges import Challenge

if TYPE_CHECKING:
    from routeaudit.collect.client import Client

DIFFICULTY = "difficulty"
TRIES = 3
_RATING = re.compile(r"difficulty\W{0,6}([1-5])(?!\d|\.\d)|\A\W*([1-5])\W*\Z", re.IGNORECASE)


def label_identity(challenge: Challenge, judge: Offer) -> Json:
    text = digest([JUDGE, challenge.problem_statement])
    return {"task": challenge.instance_id, "text": text, "judge": judge.identity}


def rate(client: "Client", judge: Offer, challenge: Challenge) -> None:
    """File the label and its bill. A judge that names no rating gets a blank, not a guess."""
    identity = label_identity(challenge, judge)
    messages = [
        {"role": "system", "content": JUDGE},
        {"role": "user", "content": challenge.problem_statement},
    ]
    cost, rating = 0.0, None
    with client.purchase(DIFFICULTY, identity, challenge.instance_id) as purchase:
        for _ in range(TRIES):
            reply = purchase.ask(judge, messages)
            cost += reply.cost
            if found := _RATING.findall(reply.text):
                rating = int("".join(found[-1]))
                break
        client.ledger.put(DIFFICULTY, identity, {"difficulty": rating, "cost": cost})
