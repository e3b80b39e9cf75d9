"""How often the deployment audit is right on simulated logs, whose truth is known."""

from datetime import date

import numpy as np
import polars as pl

from routeaudit.config.deployment import Judging
from routeaudit.deployment.study import audit_deployment
from routeaudit.files import Json, plain
from routeaudit.results.deployment import LogSummary
from routeaudit.simulated.deployment import DRIFT_DAY, START, Traffic, traffic
from routeaudit.simulated.outcomes import MODELS
from routeaudit.tables.attempts import conform, in_order

LOGS, TASKS = 100, 6000


def audit(log: pl.DataFrame, **settings: object) -> Json:
    judging = Judging.model_validate({"resamples": 500} | settings)
    summary = LogSummary(simulated=True, warnings=[])
    return plain(audit_deployment(in_order(conform(log)), summary, judging, 0))


def coverage(world: Traffic, results: Json) -> dict[str, float]:
    rows = {row["policy"]: row for row in results["policies"] if not row["reason"]}
    singles = [(i, rows[name]) for i, m in enumerate(MODELS) if (name := f"single:{m}") in rows]
    return {"single models estimated": len(singles) / len(MODELS)} | {
        f"intervals that cover {name}": np.mean(
            [row[name]["low"] <= truth[:, i].mean() <= row[name]["high"] for i, row in singles]
        )
        for name, truth in (("pass_rate", world.passed), ("cost_per_task", world.cost))
    }


def trial(rng: np.random.Generator) -> dict[str, float]:
    world, steady = traffic(TASKS, rng), traffic(TASKS, rng, lost_passes=0)
    results = audit(world.log)
    shift = next(s for s in results["drift"] if s["measure"] == "escalation_rate")
    off = abs((date.fromisoformat(shift["since"]) - START.date()).days - DRIFT_DAY)

    # Only first attempts, with the margin set to the router's true shortfall.
    first = steady.log.unique("task", keep="first")
    opened = first["model"].replace_strict({m: i for i, m in enumerate(MODELS)}).to_numpy()
    task = first["task"].str.strip_prefix("job-").cast(int).to_numpy()
    first = first.with_columns(passed=steady.passed[task, opened] == 1)
    shortfall = steady.passed[:, -1].mean() - steady.passed[task, opened].mean()
    at_margin = audit(first, margin=shortfall, control_model="sim-large")
    return coverage(world, results) | {
        "drift found": shift["drifted"],
        "drift found, and dated within 2 days": shift["drifted"] and off <= 2,
        "false alarm of drift": any(s["drifted"] for s in audit(steady.log)["drift"]),
        "PASS for a router exactly at the margin": at_margin["verdict"]["status"] == "PASS",
    }


if __name__ == "__main__":
    trials = pl.DataFrame(trial(np.random.default_rng(seed)) for seed in range(LOGS))
    for name, share in trials.mean().row(0, named=True).items():
        print(f"{share:6.1%}  {name}")
