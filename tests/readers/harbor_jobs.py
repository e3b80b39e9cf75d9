"""Small jobs and trajectories, in the shapes that Harbor 0.25's own schemas accept."""

import json
from uuid import NAMESPACE_URL, uuid5

NOON = "2026-01-01T12:00:00Z"


def write(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def call(command="ls", output="ok", cost=0.25, tool="Bash", arguments=None, **more):
    given = arguments or {"command": command, "description": "Look"}
    return {
        "source": "agent",
        "message": "Next.",
        "tool_calls": [{"tool_call_id": "c", "function_name": tool, "arguments": given}],
        "observation": {"results": [{"source_call_id": "c", "content": output}]},
        "metrics": {"prompt_tokens": 100, "completion_tokens": 10, "cost_usd": cost},
    } | more


def trajectory(*calls, said=("Fix it.",), agent="claude-code", total=None, **more):
    steps = [*({"source": "user", "message": message} for message in said), *calls]
    return {
        "schema_version": "ATIF-v1.8",
        "agent": {"name": agent, "version": "1", "model_name": "logged"},
        "steps": [step | {"step_id": number} for number, step in enumerate(steps, 1)],
        "final_metrics": {"total_cost_usd": total},
    } | more


def used(cost=0.5, tokens=1000):
    counts = {"n_input_tokens": tokens, "n_cache_tokens": tokens // 2, "n_output_tokens": 50}
    return counts | {"cost_usd": cost}


def trial(job, task, reward=1, model="m", agent="claude-code", error=None, run=None, **more):
    """Writes one trial of a job, and returns its folder. `more` replaces fields of its result."""
    name = f"{task}__{len([*job.glob('*')]):03}"
    settings = {"name": agent, "model_name": model, "kwargs": more.pop("kwargs", {})}
    raised = {"exception_message": "", "exception_traceback": "", "occurred_at": NOON}
    rewards = reward if isinstance(reward, dict) else {"reward": reward}
    result = {
        "id": str(uuid5(NAMESPACE_URL, str(job / name))),
        "task_name": task,
        "trial_name": name,
        "trial_uri": f"file:///{name}",
        "task_id": {"path": task},
        "source": "bench",
        "task_checksum": task,
        "config": {"task": {"path": task}, "agent": settings} | more.pop("config", {}),
        "agent_info": {"name": agent, "version": "1"},
        "agent_result": used(),
        "verifier_result": None if reward is None else {"rewards": rewards},
        "exception_info": error and raised | {"exception_type": error},
        "started_at": NOON,
        "agent_execution": {"started_at": NOON, "finished_at": "2026-01-01T12:01:30Z"},
    }
    write(job / name / "result.json", result | more)
    if run:
        write(job / name / "agent" / "trajectory.json", run)
    return job / name
