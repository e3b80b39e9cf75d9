"""Inputs for timing the deliberation audit. Scale 1 is the size of the paper's corpus."""

from pathlib import Path

from routeaudit.simulated.traces import POOLS, draw
from routeaudit.workflow.jobs.simulate_traces import write_traces

TRACES = 4181


def cases(folder: Path, scale: int) -> dict[str, list[str]]:
    traces = draw("sim", POOLS["sim-insightful"], TRACES * scale, 0, ["argmax"])
    write_traces(folder / "deliberation.jsonl", traces)
    for name in ("audit", "audit-report"):
        (folder / f"{name}.yaml").write_text("traces: deliberation.jsonl\n")
    return {
        "deliberation: metrics": ["run", "audit.yaml", "deliberation"],
        "deliberation: report": ["run", "audit-report.yaml"],
    }
