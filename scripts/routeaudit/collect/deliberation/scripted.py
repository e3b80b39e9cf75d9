"""Simulated agents, for a provider marked `scripted`. They stand for no real model.

They look the reference up, and give it with a chance that depends on the problem and on
`skill`, a field of the request that only scripted providers read.
"""

import random
import re
from collections import Counter

from routeaudit.collect.deliberation.problems import Problem
from routeaudit.files import Json, digest
from routeaudit.llm.scripted import Answer, say_ok

_STATEMENT = re.compile(r"Problem:\n(.*?)\n\n(?:Several agents are|Solve it, and give)", re.DOTALL)
_PROPOSAL = re.compile(r"the answer put to the vote is (.*)")


class ScriptedAgents:
    def __init__(self, problems: list[Problem]) -> None:
        self._references = {problem.text: problem.reference for problem in problems}
        self._asked: Counter[str] = Counter()

    def __call__(self, request: Json) -> Answer:
        prompt = request["messages"][-1]["content"]
        statement = _STATEMENT.match(prompt)
        if not statement or statement[1] not in self._references:
            return say_ok(request)
        key, reference = digest(request), self._references[statement[1]]
        self._asked[key] += 1
        draw = random.Random(f"{key} {self._asked[key]}")
        ease = random.Random(statement[1]).uniform(-0.4, 0.2)
        is_right = draw.random() < request.get("skill", 0.6) + ease
        answer = reference if is_right else str(1000 + draw.randrange(3))
        if prompt.endswith("REJECT"):
            is_sound = _PROPOSAL.findall(prompt)[-1] == reference
            approves = draw.random() < (0.95 if is_sound else 0.7)
            return Answer(f"Vote: {'APPROVE' if approves else 'REJECT'}")
        if prompt.endswith("<score>"):
            score = 5 * draw.randint(14 if is_right else 11, 20)
            return Answer(f"Answer: {answer}\nConfidence: {score}")
        return Answer(f"This is a scripted reply.\nAnswer: {answer}")
