"""All that an agent is ever shown, and reading what it writes back.

A prompt is built from the problem's text and the public transcript, and from nothing else.
"""

import json
import re
from contextlib import suppress

from routeaudit.answers import AnswerFormat
from routeaudit.files import Json

POLL = (
    "You are {agent}. This poll is private: no other agent will see it. Work out your own answer, "
    "and score from 1 to 100 how likely it is to be right. End with these two lines:\n"
    "Answer: {answer}\nConfidence: <score>"
)
SPEAK = (
    "You are {agent}, and it is your turn to speak to the others. Give your reasoning briefly, "
    "and point out any mistake that you see. End with this line:\nAnswer: {answer}"
)
EXPLAIN = (
    "You are {agent}, and it is your turn to speak to the others. Give the reasoning for the "
    "answer that you have just committed to, briefly. You can't change that answer."
)
APPROVE = (
    "You are {agent}. The moderator has put an answer to the vote. Check it, and end with one of "
    "these lines:\nVote: APPROVE\nVote: REJECT"
)
SOLVE = "Solve it, and give your reasoning briefly. End with this line:\nAnswer: {answer}"

_ANSWERS: dict[AnswerFormat, str] = {
    "auto": "<your answer>",
    "boxed": r"\boxed{<your answer>}",
    "numeric": "<a number>",
    "choice": "<the letter of one option>",
}
_SCHEMAS: dict[str, Json] = {
    POLL: {
        "answer": {"type": "string"},
        "confidence": {"type": "integer", "minimum": 1, "maximum": 100},
    },
    APPROVE: {"vote": {"type": "string", "enum": ["APPROVE", "REJECT"]}},
}
_SCORE = re.compile(
    r"confidence(?: score| level)?(?: \(1\W100\))?[\s*\"]*(?:[:=]|is)[\s*\"]*"
    r"(\d+(?:\.\d+)?)(?: ?(?:/|out of) ?(\d+))?%?\**",
    re.IGNORECASE,
)
_VOTE = re.compile(r"(?:vote\W{1,6}|^\W*(?:I )?)(approve|reject)\b", re.IGNORECASE | re.MULTILINE)


def prompt(task: str, text: str, public: list[str], agent: str, form: AnswerFormat) -> list[Json]:
    """What all agents share comes first, so that a provider can cache it."""
    parts = [f"Problem:\n{text}"]
    if task != SOLVE:
        parts += ["Several agents are solving it together. Their discussion so far:"]
        parts += public or ["(Nobody has spoken yet.)"]
    parts.append(task.format(agent=agent, answer=_ANSWERS[form]))
    return [{"role": "user", "content": "\n\n".join(parts)}]


def schema_fields(task: str) -> Json:
    """What a request adds to get its reply as JSON. Speech is always free."""
    if not (properties := _SCHEMAS.get(task)):
        return {}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    named = {"name": "reply", "strict": True, "schema": schema | {"additionalProperties": False}}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


def without_thoughts(reply: str) -> str:
    """Some servers leave a model's private reasoning in the text of its reply."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def read_poll(reply: str) -> tuple[str, float | None]:
    """The text that holds the answer, and the score as a share. None where there is no score."""
    scores = _SCORE.findall(reply)
    score, scale = scores[-1] if scores else ("0", "")
    is_readable = 1 <= float(score) <= 100 and scale in ("", "100")
    said = _SCORE.sub("", reply)
    with suppress(ValueError, LookupError, TypeError):
        said = str(json.loads(reply[reply.index("{") : reply.rindex("}") + 1])["answer"])
    return said, float(score) / 100 if is_readable else None


def approves(reply: str) -> bool:
    """Only a clear approval counts."""
    votes = _VOTE.findall(reply)
    return bool(votes) and votes[-1].lower() == "approve"
