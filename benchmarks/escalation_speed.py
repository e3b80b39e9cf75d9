"""Inputs for timing the escalation study: mini-swe-agent folders of 800 runs at scale 1.

The bulky folder has the same steps with 20 times the output, to show that memory doesn't follow.
"""

import json
from pathlib import Path

import polars as pl

from routeaudit.workflow.jobs.simulate_steps import simulate_steps

RUNS = 800
LINE = "    value = compute(left, right)  # one line of a file that the agent reads\n"


def write_runs(folder: Path, steps: pl.DataFrame, lines: int) -> None:
    folder.mkdir()
    report = {"resolved_ids": [], "unresolved_ids": []}
    for (task, group, passed), run in steps.group_by("task", "group", "passed"):
        name, messages = f"sim__{group}-{task.partition('-')[2]}", []
        report["resolved_ids" if passed else "unresolved_ids"].append(name)
        for step in run.iter_rows(named=True):
            extra = {"actions": [{"command": step["command"]}], "cost": step["cost"]}
            output = f"<returncode>{step['exit_code']:.0f}</returncode>\n{LINE * lines}"
            messages.append({"role": "assistant", "content": step["message"], "extra": extra})
            messages.append({"role": "tool", "content": output + step["output"]})
        document = {"info": {"exit_status": "Submitted"}, "messages": messages}
        (folder / f"{name}.traj.json").write_text(json.dumps(document))
    (folder / "report.json").write_text(json.dumps(report))


def cases(folder: Path, scale: int) -> dict[str, list[str]]:
    simulate_steps(0, folder / "steps.parquet", RUNS * scale)
    steps = pl.read_parquet(folder / "steps.parquet")
    write_runs(folder / "runs", steps, lines=25)
    studies = {"alarms": "runs", "alarms-report": "runs"}
    timed = {
        "escalation: metrics": ["run", "alarms.yaml", "escalation"],
        "escalation: report": ["run", "alarms-report.yaml"],
    }
    if scale == 1:
        write_runs(folder / "bulky", steps, lines=500)
        studies["alarms-bulky"] = "bulky"
        timed["escalation: metrics, bulky files"] = ["run", "alarms-bulky.yaml", "escalation"]
    for name, runs in studies.items():
        settings = f"trajectories: {runs}\nescalation: {{permutations: 200}}\n"
        (folder / f"{name}.yaml").write_text(settings)
    return timed
