"""The page's topic on running the verdict's policy, and on proving it live."""

from routeaudit.report.section import Topic
from routeaudit.results.routing import RoutingResult
from routeaudit.words import count, percent

_OF_THE_TASK = {
    "text": "text=prompt",
    "segment": "segment=segment",
    "difficulty": "difficulty=level",
}
_OF_AN_ATTEMPT = {
    "answer": "",
    "output_tokens": "output_tokens=reply.tokens",
    "confidence": "confidence=reply.confidence",
    "check": "verified=lambda: your_check(reply)",
}


def topics(metrics: RoutingResult) -> list[Topic]:
    if not (plan := metrics.live_plan):
        return []
    text = [
        "A backtest can reject a policy, but only live traffic proves one. Copy "
        f"routing/policy.yaml to your service. This sends {percent(plan.holdout, 0)} of the tasks "
        f"to {metrics.frontier} alone, at its full price, to have something to compare with.",
        f"A live verdict is then likely to need about {count(plan.tasks, 'graded task')}, and more "
        "if they come in groups. Twice the share needs about half as many. To get it, run: "
        "`routeaudit run live.jsonl`",
    ]
    return [Topic("Run it, and prove it live", text, code=snippet(plan.needs, plan.holdout))]


def snippet(needs: list[str], holdout: float) -> str:
    named = [need for need in needs if need not in _OF_THE_TASK | _OF_AN_ATTEMPT]
    fields = ["answer=reply.text", "cost=reply.cost", *map(_OF_AN_ATTEMPT.get, needs)]
    if named:
        fields.append(f"signals={{{', '.join(f'{n!r}: reply.signals[{n!r}]' for n in named)}}}")
    given = ["task_id", "attempt", *map(_OF_THE_TASK.get, needs)]
    return f"""\
from routeaudit.policy import Attempt, load_policy, record_grade

policy = load_policy("policy.yaml")

def attempt(step):
    reply = call_your_model(step.model, step.arm, prompt)
    return Attempt({", ".join(filter(None, fields))})

result = policy.run({", ".join(filter(None, given))}, log="live.jsonl", holdout={holdout})
record_grade("live.jsonl", task_id, is_right(result.answer))  # whenever you learn it
"""
