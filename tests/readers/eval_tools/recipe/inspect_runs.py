"""Runs Inspect on the loopback server. Its own totals are in each log's header."""

from pathlib import Path

from inspect_ai import Task, eval, eval_retry, task
from inspect_ai.dataset import FieldSpec, Sample, json_dataset
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    ModelCost,
    ModelInfo,
    set_model_info,
)
from inspect_ai.scorer import Score, match, mean, model_graded_qa, scorer
from inspect_ai.solver import generate, solver, system_message

SMALL, LARGE, FLAKY = (f"openai-api/local/{name}" for name in ("small", "large", "flaky"))


@task
def sums(judged: bool = False, cache: bool = False) -> Task:
    return Task(
        dataset=json_dataset("sums.jsonl", FieldSpec(input="question", target="answer")),
        solver=[system_message("Be brief."), generate(cache=cache)],
        scorer=[match(numeric=True), *[model_graded_qa(partial_credit=True)] * judged],
    )


@solver
def troubled():
    async def solve(state, generate):
        while state.sample_id == "endless":
            state = await generate(state)
        assert state.sample_id != "broken"
        return await generate(state)

    return solve


@scorer(metrics={"*": [mean()]})
def rubric():
    async def score(state, target):
        marks = {"style": 4, "right": state.sample_id == "plain"}
        return Score.unscored() if state.sample_id == "unscored" else Score(value=marks)

    return score


@task
def troubles() -> Task:
    chat = [ChatMessageSystem(content="Be brief."), ChatMessageUser(content="What is 2 + 3?")]
    samples = [Sample(chat, id=name) for name in ("plain", "endless", "broken", "unscored")]
    return Task(samples, solver=troubled(), scorer=rubric(), message_limit=4, fail_on_error=False)


def run(folder: str, model: str, judged: bool = False, cache: bool = False, **settings):
    settings |= {"log_dir": f"inspect/{folder}", "max_samples": 1, "log_model_api": False}
    return eval(sums(judged, cache), model=model, display="none", max_retries=0, **settings)[0]


if __name__ == "__main__":
    price = ModelCost(input=3, output=15, input_cache_write=3, input_cache_read=0.3)
    set_model_info(LARGE, ModelInfo(cost=price))
    run("models", SMALL, epochs=2)
    run("models", LARGE)
    run("judged", LARGE, judged=True, limit=2)
    run("cached", SMALL, cache=True, limit=1)
    run("cached", SMALL, cache=True, limit=2, log_format="json")
    run("hot", SMALL, temperature=1, limit=1)
    eval(troubles(), model=SMALL, log_dir="inspect/troubles", log_model_api=False, display="none")
    failed = run("retried", FLAKY)
    eval_retry(Path(failed.location).as_posix(), log_dir="inspect/retried", display="none")
