"""The deployment audit, on a log of 100,000 attempts for each step of scale."""

from pathlib import Path

import numpy as np
import polars as pl

from routeaudit.simulated.deployment import traffic

ROWS = 100_000


def cases(folder: Path, scale: int) -> dict[str, list[str]]:
    rows = ROWS * scale
    log = traffic(int(0.55 * rows), np.random.default_rng(0)).log.head(rows)
    log.write_csv(folder / "log.csv")
    log.select(
        id=pl.int_range(pl.len()).cast(pl.String),
        trace_id="task",
        startTime=pl.col("time").dt.epoch("ms") / 1000,
        model="model",
        response_cost="cost",
        status=pl.lit("success"),
    ).write_ndjson(folder / "litellm.jsonl")
    log.drop_nulls("passed").select("task", "model", "passed").write_csv(folder / "verified.csv")
    (folder / "log.yaml").write_text("deployment: log.csv\n")
    (folder / "litellm.yaml").write_text(
        "deployment: litellm.jsonl\ndeployment_audit: {outcomes: verified.csv}\n"
    )
    return {
        "deployment audit, CSV": ["run", "log.yaml"],
        "deployment audit, LiteLLM records": ["run", "litellm.yaml"],
    }
