"""Scripted models, which answer a study's prompts as well as their `skill` allows."""

import random
import re
import threading
from collections import Counter

from routeaudit.files import Json, digest
from routeaudit.llm.scripted import Answer, say_ok
from routeaudit.llm.turns import text_of
from routeaudit.readers.prompts import Prompt

_JUDGED = re.compile(r"<task>\n(.*)\n</task>.*<attempt>\n(.*)\n</attempt>", re.DOTALL)


class ScriptedModels:
    def __init__(self, prompts: list[Prompt]) -> None:
        self._prompts, self._asked, self._lock = prompts, Counter[str](), threading.Lock()
        self._references: dict[str, str] = {}

    def __call__(self, request: Json) -> Answer:
        text, key = text_of(request["messages"][-1]), digest(request)
        with self._lock:
            self._references = self._references or {
                known: prompt.reference or "OK"
                for prompt in self._prompts
                for known in (prompt.text, text_of(prompt.messages[-1]))
            }
            self._asked[key] += 1
            draw = random.Random(f"{key} {self._asked[key]}")
        skill = request.get("skill", 0.6)
        if (judged := _JUDGED.match(text)) and judged[1] in self._references:
            is_right = judged[2].endswith(f" {self._references[judged[1]]}")
            return Answer(f"Score: {9 if is_right == (draw.random() < 0.5 + skill / 2) else 2}")
        if text not in self._references:
            return say_ok(request)
        # Most prompts are easy for every model, and a few are hard for all.
        hardness = random.Random(text).random() ** 3
        is_right = draw.random() < 1 - hardness ** (skill / (1.05 - min(skill, 1)))
        answer = self._references[text] if is_right else str(-1 - draw.randrange(20))
        thought = int(draw.uniform(50, 150) + 300 * hardness)
        return Answer(f"This is a scripted reply.\nAnswer: {answer}", reasoning_tokens=thought)
