"""A saved policy in production: MMLU-Pro replayed through `run`, and the proxy's plug-in timed.

    PYTHONPATH=tests python benchmarks/serving.py

It needs the files that mmlu_pro.py downloads, and `make .venv/.proxy`.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import polars as pl
from mmlu_pro import FOLDER, PRICES, SHA256, run_of

import test_proxy
from routeaudit import audit
from routeaudit.llm.scripted import ScriptedServer
from routeaudit.policy import Attempt, Policy, Step


def replay(folder: Path) -> None:
    """Fitted on half the questions, with the authors' letters as answers, and run on the rest."""
    tasks, cells = (pl.read_parquet(FOLDER / f"{name}.parquet") for name in ("tasks", "outcomes"))
    old, new = tasks[::2], tasks[1::2]
    study = audit(
        cells.join(old, "task", "semi"), old, strategies=["adaptive", "agreement_cascade"]
    )
    whole = pl.concat(map(run_of, PRICES, SHA256)).join(new, ["task", "text"], "semi")
    rows = {(row["task"], row["model"]): row for row in whole.iter_rows(named=True)}
    best = whole.filter(model=study.metrics.frontier)
    print(f"{study.metrics.frontier}: {best['passed'].mean():.2%}")
    for name in ("adaptive", "agreement_cascade"):
        for column in ("answer", "reply"):
            passed, cost, start = 0, 0.0, time.perf_counter()
            for task, text in new.select("task", "text").iter_rows():

                def attempt(step: Step, task: str = task, column: str = column) -> Attempt:
                    row = rows[task, step.model]
                    spent = {"cost": row["estimated_cost"], "output_tokens": row["output_tokens"]}
                    return Attempt(answer=row[column], **spent)

                result = study.policies[name].run(task, attempt, text=text, log=folder / "log")
                passed, cost = passed + rows[task, result.model]["passed"], cost + result.cost
            share, each = (
                cost / best["estimated_cost"].sum(),
                (time.perf_counter() - start) / len(new),
            )
            print(f"{name} on each {column}: {passed / len(new):.2%}, {share:.3f}, {each:.5f} s")


def time_the_proxy(folder: Path) -> None:
    Policy.ladder([Step(model="a")]).save(folder / "one.yaml")
    routed = {"routed": ("one.yaml", {"log": "live.jsonl"})}
    with (
        ScriptedServer(test_proxy.World(), test_proxy.PRICES) as server,
        test_proxy.proxy(folder, server.url, routed) as client,
    ):
        seconds: dict[str, list[float]] = {"a": [], "routed": []}
        for number in range(200):
            for model, taken in seconds.items():
                start = time.perf_counter()
                client.chat.completions.create(model=model, messages=test_proxy.asking(number))
                taken.append(time.perf_counter() - start)
    bare, through = (1e3 * median(taken) for taken in seconds.values())
    print(f"One attempt: {bare:.1f} ms through the bare proxy, {through:.1f} ms through a policy.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        replay(Path(scratch))
        time_the_proxy(Path(scratch))
