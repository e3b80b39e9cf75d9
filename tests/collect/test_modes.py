import numpy as np
import pytest

from routeaudit.collect.modes import Cell, wanted
from routeaudit.errors import InputError

TASKS = [f"task-{number}" for number in range(2000)]


@pytest.fixture
def trio(study):
    study.models["middle"] = study.models["weak"] | {"price": {"input": 2, "output": 4}}
    return study


def due(experiment, passed, task="t"):
    return [
        cell.model
        for cell, selection in wanted(experiment, task, passed).items()
        if selection.certain
    ]


def test_a_ladder_climbs_until_a_model_passes(trio):
    trio.collect["mode"] = "ladder"
    assert due(trio.experiment, {}) == due(trio.experiment, {"weak": True}) == ["weak"]
    assert due(trio.experiment, {"weak": False, "middle": True}) == ["weak", "middle"]
    assert due(trio.experiment, {"weak": False, "middle": False}) == ["weak", "middle", "strong"]


def test_the_recorded_chances_undo_the_bias_of_cost_optimal(trio):
    trio.collect |= {"mode": "cost_optimal", "audit_fraction": 0.25}
    experiment, random = trio.experiment, np.random.default_rng(0)
    assert due(experiment, {"weak": True}) == ["weak", "middle"]
    ease = random.random(len(TASKS))
    weak, middle, strong = ease > 0.8, ease > 0.5, ease > 0.45
    selections = [
        wanted(experiment, task, {"weak": a, "middle": b}).get(Cell("strong", None))
        for task, a, b in zip(TASKS, weak, middle, strict=True)
    ]
    weight = np.array([1 / selection.probability if selection else 0 for selection in selections])
    assert (weight[weak != middle] == 1).all()
    assert (weight[weak == middle] > 0).mean() == pytest.approx(0.25, abs=0.03)
    assert np.average(strong, weights=weight) == pytest.approx(strong.mean(), abs=0.04)
    assert strong[weight > 0].mean() > strong.mean() + 0.15


def test_the_first_phase_can_be_one_model_and_the_frontier_is_the_control(trio):
    trio.collect |= {"mode": "cost_optimal", "first_phase": "single", "audit_fraction": 1}
    trio.extra = {"routing": {"control_model": "middle"}}
    assert due(trio.experiment, {"weak": True}) == ["weak", "middle"]


def test_arms_are_sampled_at_their_weights(study):
    arms = {name: {"reasoning_effort": name} for name in ("low", "medium", "high")}
    for model in study.models.values():
        model |= {"arms": arms, "default_arm": "medium"}
    study.collect |= {"arms": {"default_only": ["strong"]}, "replicates": 1}
    experiment = study.experiment
    cells = [cell for task in TASKS for cell in wanted(experiment, task, {})]
    assert {cell: cells.count(cell) / len(TASKS) for cell in set(cells)} == pytest.approx(
        {Cell(model, "medium", n): 1 for model in study.models for n in (0, 1)}
        | {Cell("weak", "low"): 0.6, Cell("weak", "high"): 0.4},
        abs=0.03,
    )


def test_named_cells_and_task_lists(study):
    study.collect["sample_size"] = None
    first, second, *_ = [challenge.instance_id for challenge in study.experiment.challenges]
    (study.folder / "ids.txt").write_bytes(f"\ufeff{second}\r\n{first}\r\n\r\n".encode())
    study.collect["tasks"] = str(study.folder / "ids.txt")
    study.collect["cells"] = [{"task": second, "model": "strong"}]
    assert [(state.task, [*state.missing]) for state in study.progress.states] == [
        (first, []),
        (second, [Cell("strong", None)]),
    ]


@pytest.mark.sandboxed
def test_cells_from_outside_the_audit_never_pass_for_part_of_it(study):
    study.collect |= {"mode": "cost_optimal", "sample_size": 4, "audit_fraction": 0.4}
    study.buy()
    audit = study.tables()[0].filter(model="strong")
    assert audit["probability"].unique().to_list() == [0.4] and len(audit) < 3

    other = next(s.task for s in study.progress.states if s.task not in audit["task"])
    study.collect["cells"] = [{"task": other, "model": "strong"}]
    study.buy()
    del study.collect["cells"]
    outcomes, _, remarks = study.tables()
    assert outcomes.filter(model="strong").drop_nulls("passed").equals(audit)
    assert "outside the random audit" in remarks

    study.collect["audit_fraction"] = 0.99  # Drawn, but not yet bought.
    assert study.tables()[0].filter(model="strong")["probability"].is_null().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"price": None}, "no price"),
        ({"provider": "other"}, "no known provider"),
        ({"arms": {"low": {}}}, "no default"),
        ({"request": {"api_key": "sk-secret"}}, "would go on record"),
        ({"request": {"n": 4}}, "can't set 'n'"),
        ({"request": {"max_tokens": None}}, "bounds what a call can cost"),
    ],
)
def test_a_model_that_cannot_be_metered_is_refused(study, change, message):
    study.models["weak"] |= change
    with pytest.raises(InputError, match=message) as error:
        study.buy()
    assert not study.server.requests and "sk-secret" not in str(error.value)


@pytest.mark.parametrize(
    "change",
    [
        {"api_key_env": "sk-secret"},
        {"api_key": "sk-secret"},
        {"base_url": "https://me:sk-secret@example.com/v1"},
    ],
)
def test_a_key_pasted_into_the_registry_is_refused_and_not_repeated(study, change):
    study.registry["providers"]["loopback"] |= change
    with pytest.raises(InputError) as error:
        _ = study.experiment
    assert "sk-secret" not in str(error.value)
