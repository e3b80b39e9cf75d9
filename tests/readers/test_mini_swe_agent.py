import pytest

from readers.harbor_jobs import write
from routeaudit.config.source import Source
from routeaudit.readers.mini_swe_agent import outcomes
from routeaudit.readers.reading import Wanted
from routeaudit.readers.trajectories import read_steps
from routeaudit.tables.steps import runs_of

USAGE = {"prompt_tokens": 100, "completion_tokens": 5}


def reply(cost=0.5, usage=USAGE):
    return {"role": "assistant", "extra": {"cost": cost, "response": {"usage": usage}}}


def save(folder, task, *messages, status="Submitted", total=0.5, resolved=None, patch=""):
    info = {"exit_status": status, "submission": patch, "model_stats": {"instance_cost": total}}
    write(folder / task / f"{task}.traj.json", {"info": info, "messages": messages or [reply()]})
    if resolved is not None:
        write(folder / "logs" / task / "report.json", {task: {"resolved": resolved}})


def both(folder):
    """The folder as outcomes, and as steps."""
    steps, _ = read_steps([Source(path=folder)], [], [], folder)
    return outcomes(Source(path=folder), Wanted()).table.sort("task"), steps.collect()


@pytest.mark.parametrize("resolved", [False, None], ids=["reported", "with no report"])
@pytest.mark.parametrize(
    ("status", "reason"),
    [
        ("RepeatedFormatError", None),
        ("ContentPolicyViolationError", None),
        ("Submitted", None),
        ("LimitsExceeded", "limit"),
        ("ContextWindowExceededError", "context_limit"),
    ],
)
def test_a_run_that_ends_with_no_patch_by_its_own_doing_fails(tmp_path, status, reason, resolved):
    save(tmp_path, "a", resolved=True, patch="diff")
    save(tmp_path, "b", status=status, resolved=resolved)

    cells, steps = both(tmp_path)

    assert cells["passed", "stop_reason"].rows() == [(True, None), (False, reason)]
    assert steps["passed"].to_list() == [True, False]


def test_a_batch_that_was_never_graded_is_not_left_with_only_failures(tmp_path):
    save(tmp_path / "graded", "a", resolved=True, patch="diff")
    save(tmp_path / "ungraded", "b", status="RepeatedFormatError")

    assert both(tmp_path)[1]["passed"].to_list() == [True, None]


def test_usage_is_read_in_each_apis_form(tmp_path):
    counts = {"input_tokens": 100, "output_tokens": 5}
    responses = counts | {"input_tokens_details": {"cached_tokens": 60}}
    anthropic = counts | {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 40}
    save(tmp_path, "a", {"usage": responses, "extra": {"actions": []}}, resolved=True)
    save(tmp_path, "b", reply(usage=anthropic), resolved=True)

    cells, steps = both(tmp_path)

    tokens = cells["input_tokens", "output_tokens", "cached_tokens", "written_tokens"]
    assert tokens.rows() == [(100, 5, 60, 0), (200, 5, 60, 40)]
    assert steps["output_tokens"].to_list() == [5, 5]


def test_zero_dollars_for_tokens_is_no_cost(tmp_path):
    save(tmp_path, "a", reply(0), total=0, resolved=True)
    save(tmp_path, "b", reply(0), reply(0.5), total=0.5, resolved=True)
    save(tmp_path, "c", reply(0, USAGE | {"cost": 0.25}), total=0, resolved=True)

    cells, steps = both(tmp_path)

    assert cells["cost"].to_list() == runs_of(steps)["run_cost"].to_list() == [None, None, 0.25]
    assert steps["cost"].to_list() == [None, None, 0.5, 0.25]
