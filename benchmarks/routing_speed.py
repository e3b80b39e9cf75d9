"""Cases for `speed.py`: the routing study on simulated matrices, and the command's own overhead."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl

from routeaudit.workflow.jobs.simulate_outcomes import write_outcomes
from routeaudit.workflow.wiring import DEMO


def write_matrix(path: Path, tasks: int, models: int) -> None:
    rng = np.random.default_rng(tasks)
    difficulty = rng.normal(0, 2, (tasks, 1))
    passed = rng.logistic(size=(tasks, models)) + np.linspace(-0.5, 2, models) > difficulty
    cost = rng.lognormal(np.linspace(-4, 0, models) + 0.1 * difficulty, 0.5).round(6)
    names = np.repeat([f"task-{row}" for row in range(tasks)], models)
    columns = {"task": names, "model": np.tile([f"model-{m}" for m in range(models)], tasks)}
    pl.DataFrame(columns | {"passed": passed.ravel(), "cost": cost.ravel()}).write_csv(path)


def cases(folder: Path, scale: int) -> dict[str, list[str]]:
    write_matrix(folder / "small.csv", 500 * scale, 7)
    write_matrix(folder / "large.csv", 10_000 * scale, 20)
    write_outcomes(1, folder / "texts.parquet", folder / "tasks.parquet", 500 * scale)
    studies = {
        "small": "outcomes: small.csv",
        "large": "outcomes: large.csv",
        "text": "{outcomes: texts.parquet, tasks: tasks.parquet, routing: {embedder: tfidf}}",
    }
    for name, text in studies.items():
        (folder / f"{name}.yaml").write_text(text)
    shutil.copy(DEMO, folder)
    fixed = {"help": ["--help"], "the whole demo": ["run", DEMO.name]} if scale == 1 else {}
    return fixed | {
        "first report, 500 tasks × 7 models": ["run", "small.yaml"],
        "report with task text, 500 × 5": ["run", "text.yaml"],
        "scoring, 10,000 × 20": ["run", "large.yaml", "routing"],
    }
