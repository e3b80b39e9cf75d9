"""How often the audit's 95% intervals cover the simulator's planted values."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from routeaudit.simulated.traces import Pool, draw
from routeaudit.workflow.jobs.simulate_traces import write_traces

STUDIES, AT_ONCE, PROBLEMS = 200, 100, 200
# Confidence that is pure noise has a known ranking: none.
POOL = Pool(skill=0.5, overconfidence=0.15, drift=0.2, insight=0)
PLANTED = {
    "accuracy": POOL.skill,
    "overconfidence": POOL.overconfidence,
    "divergence": POOL.drift,
    "valid_rate": 1 - POOL.invalid,
    "auroc": 0.5,
    "pcca": 0.5,
    "gain_argmax": 0,
    # The mean distance of confidence from 0.5, over its three levels.
    "ece": (0.1 + 0.15 + 0.4) / 3,
    "ece_calibrated": 0,
    "auroc_calibrated": 0.5,
    "gain_calibrated": 0,
}


def audit(seed: int) -> pl.DataFrame:
    """Each actor is a study of its own."""
    traces = [t for n in range(AT_ONCE) for t in draw(f"sim-{n}", POOL, PROBLEMS, seed, ["argmax"])]
    for trace in traces:
        trace.tier = None
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_traces(folder / "traces.jsonl", traces)
        (folder / "s.yaml").write_text("traces: traces.jsonl\n")
        command = [Path(sys.executable).with_name("routeaudit"), "run", "s.yaml", "deliberation"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return pl.read_csv(folder / "results/s/deliberation/audit.csv", infer_schema_length=None)


if __name__ == "__main__":
    results = pl.concat(map(audit, range(STUDIES // AT_ONCE)))
    for metric, truth in PLANTED.items():
        rows = results.filter(metric=metric)
        covered = ((rows["low"] <= truth) & (truth <= rows["high"])).mean()
        print(
            f"{metric}: planted {truth:.2f}, mean {rows['value'].mean():.3f}, covered {covered:.1%}"
        )
