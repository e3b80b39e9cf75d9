import subprocess
import sys
from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsRegressor

from matrices import cells_of, planner_of, scored
from routeaudit.config.policy import Policy
from routeaudit.policy import load_policy
from routeaudit.routing.control import run_control
from routeaudit.routing.embeddings import embed_tasks
from routeaudit.routing.exploration import Replay, dense_grid
from routeaudit.routing.handover import write_policy
from routeaudit.routing.metrics import measure
from routeaudit.routing.neighbours import Neighbours, vote_by_level
from routeaudit.routing.signal import Signal
from routeaudit.routing.strategies import STRATEGIES
from routeaudit.routing.sweep import sweep
from routeaudit.simulated.outcomes import MODELS, simulate
from routeaudit.stats.bootstrap import Bootstrap

tfidf = partial(embed_tasks, embedder="tfidf")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Simulated passes and costs, and tasks whose text tells of their difficulty."""
    folder = tmp_path_factory.mktemp("simulated")
    simulate(0, folder / "outcomes", folder / "tasks", size=300)
    tasks = pl.read_parquet(folder / "tasks").sort("task")
    cells = pl.read_parquet(folder / "outcomes").sort("task", maintain_order=True)
    passed, cost = (
        cells[name].to_numpy().reshape(300, len(MODELS)) * 1.0 for name in ("passed", "cost")
    )
    return passed, cost, tasks


def planner_for(passed, cost, tasks):
    cells = cells_of(passed, cost, tasks=tasks["task"].to_list())
    prices = {f"m{m}": {"price": {"input": m + 1, "output": 0}} for m in range(5)}
    options = {"registry": {"models": prices}, "control_model": "m4"}
    return planner_of(cells, tasks=tasks, vectors=tfidf(tasks), **options)[0]


def test_only_the_oracle_sees_the_outcomes_of_the_tasks_that_it_routes(world):
    passed, cost, tasks = world
    held = (tasks["group"] == "cedar").to_numpy()
    before = planner_for(passed, cost, tasks)
    changed = (
        np.where(held[:, None], 1 - passed, passed),
        np.where(held[:, None], cost[:, ::-1], cost),
    )
    after = planner_for(*changed, tasks)

    def ladders(planner, name, rows):
        found = planner.plan(name).ladders.rows(rows)
        caps = np.zeros(found.rungs.shape) if found.caps is None else found.caps
        used = (found.rungs >= 0) & (found.chance[..., None] > 0)
        return [*found.rungs[used], *caps[used], *found.chance[found.chance > 0]]

    moved = {
        name for name in STRATEGIES if ladders(before, name, held) != ladders(after, name, held)
    }
    assert moved == {"oracle"}
    for name in ("knn_semantic", "knn_difficulty", "learned_ladder"):
        assert ladders(before, name, ~held) != ladders(after, name, ~held)


def test_votes_match_scikit_learns_neighbours():
    rng = np.random.default_rng(0)
    vectors, values, folds = rng.random((80, 6)), rng.random((80, 3)), np.arange(80) % 4
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    reference = KNeighborsRegressor(7, metric="cosine", weights=lambda distance: 1 - distance)
    expected = reference.fit(vectors[folds > 0], values[folds > 0]).predict(vectors[folds == 0])
    assert Neighbours.find(vectors, folds, 7).vote(values).rate[folds == 0] == pytest.approx(
        expected
    )


def test_ties_in_difficulty_all_vote():
    levels, folds = np.array([1.0, 1, 2, 2, 2, 9]), np.array([0, 1, 1, 1, 1, 1])
    values = np.array([[0.0], [1], [1], [0], [0], [1]])
    assert vote_by_level(levels, folds, values, k=2).rate[0] == 0.5
    assert vote_by_level(levels, folds, values, k=0).voters[0] == 1


def test_the_judges_bill_is_added_and_swe_benchs_labels_are_hindsight(world):
    passed, cost, tasks = world
    assert planner_for(passed, cost, tasks).plan("knn_difficulty").overhead.sum() == pytest.approx(
        0.6
    )
    labelled = tasks.with_columns(difficulty=pl.lit("1-4 hours"))
    assert planner_for(passed, cost, labelled).plan("knn_difficulty").reads == "hindsight"


@pytest.mark.parametrize(
    ("field", "status"), [("text", "PASSED"), ("difficulty", "FAILED"), ("group", "FAILED")]
)
def test_the_control_passes_only_a_front_end_that_reads_the_text(world, field, status):
    control = run_control(lambda tasks: tfidf(tasks.with_columns(text=field)), world[2], seed=0)
    assert control["status"] == status


@pytest.mark.parametrize("field", ["task", "group"])
def test_the_control_fails_where_the_text_column_is_the_wrong_one(world, field):
    assert run_control(tfidf, world[2].with_columns(text=field), seed=0)["status"] == "FAILED"


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_planted_signal_is_found_and_none_is_invented(world, shuffled):
    passed, cost, tasks = world
    order = np.random.default_rng(0).permutation(300) if shuffled else np.arange(300)
    easy = tasks["text"].str.contains("typo|docstring|rename|option|flag|default").to_numpy()
    passed = np.column_stack([easy, np.zeros((300, 3)), np.ones(300)])
    planner = planner_for(passed[order], cost[order], tasks)
    signal = Signal(tfidf(tasks), passed[order, 0] == 1, planner.features.folds, 20, seed=0)
    assert signal.finding(Bootstrap(300, 200, 0))["found"] != shuffled
    swept = sweep(planner, signal.splits["grouped"], [20, 40], np.arange(300), seed=0)
    assert (swept["p"] > 0.05) == shuffled


def test_power_rises_from_the_false_alarm_rate(world):
    passed, _, tasks = world
    signal = Signal(tfidf(tasks), passed[:, 0] == 1, np.arange(300) % 10, 20, seed=0)
    for curve in signal.sensitivity():
        assert curve["power"][0] < 0.13
        assert curve["power"][-1] == 1
        assert 0.55 < curve["floor"]["value"] < 0.8


def test_exploring_pays_only_where_a_cold_router_has_something_to_learn(world):
    _, _, tasks = world
    planner = planner_for(*world)
    cost = np.tile([0.1, 1.0], (300, 1))
    replay = Replay(
        np.ones((300, 2)), cost, tfidf(tasks), planner.features.folds, 1, planner.settings, 0
    )
    assert replay.compare(learning=True)["relative_cost"]["high"] < 0.5
    assert replay.compare(learning=False)["relative_cost"]["value"] == pytest.approx(1, abs=0.01)
    measured = np.arange(10)[:, None] < [10, 2, 9]
    assert [part.tolist() for part in dense_grid(measured)] == [[*range(9)], [0, 2]]


def test_the_search_finds_a_planted_pair_of_complements():
    rng = np.random.default_rng(0)
    kind = rng.random(600)
    passed = np.column_stack(
        [rng.random(600) < 0.05, kind < 0.45, kind > 0.55, rng.random(600) < 0.88]
    )
    policy = scored(cells_of(passed, [0.9, 1, 1.1, 30]))["learned"]["policies"][0]
    assert {
        step["model"] for step in max(policy["ladders"], key=lambda x: x["share"])["steps"]
    } == {"m1", "m2"}
    assert policy["cost"]["value"] < 0.8 * policy["baseline_costs"]["simple"]
    assert policy["difference"]["value"] > -0.01


def test_the_search_finds_no_gain_where_there_is_none():
    """Equal models and a verifier that accepts everything: any order is as good as any other."""
    gains = []
    for seed in range(8):
        passed = np.random.default_rng(seed).random((300, 6)) < 0.6
        metrics = scored(cells_of(passed, 1), verifier={"false_accept": 1}, control_model="m5")
        row = metrics["rows"]["learned_ladder"]
        assert row["relative_cost"]["value"] == pytest.approx(1)
        assert metrics["verdict"]["status"] != "PASS"
        gains.append(row["pass_rate"]["value"] - 0.6)
    assert np.mean(gains) == pytest.approx(0, abs=0.025)


def test_a_budget_or_a_target_steers_the_search(world):
    cells = cells_of(*world[:2])
    capped = scored(cells, budget_per_task=0.05)["rows"]["learned_ladder"]
    assert capped["cost"]["value"] / 300 == pytest.approx(0.05, rel=0.1)
    aimed = scored(cells, target_pass_rate=0.7)["rows"]["learned_ladder"]
    assert aimed["pass_rate"]["value"] == pytest.approx(0.7, abs=0.02)


def test_a_saved_policy_scores_as_its_api_plays_and_needs_new_tasks(world, tmp_path):
    passed, cost, _ = world
    path, old = tmp_path / "saved.yaml", cells_of(passed, cost)
    write_policy(path, measure(*planner_of(old), seed=0)["policy"], ["A comment."])
    assert "hindsight" in scored(old, policies=[path])["rows"]["policy:saved"]["needs"]

    policy, names = load_policy(path), [f"new-{row}" for row in range(6000)]
    passed, cost, spent, solved = np.tile(passed, (20, 1)), np.tile(cost, (20, 1)), 0, 0
    for name, passes, bills in zip(names, passed, cost, strict=True):
        accepted = []
        while step := policy.next_step(name, accepted):
            model, cap = int(step.model[1]), step.max_cost or np.inf
            spent += min(bills[model], cap)
            accepted.append(passes[model] and bills[model] <= cap)
        solved += accepted[-1]
    new = cells_of(passed, cost, tasks=names)
    row = scored(new, policies=[path], strategies=["random"])["rows"]["policy:saved"]
    assert row["needs"] == ["verifier"]
    assert row["cost"]["value"] == pytest.approx(spent, rel=0.04)
    assert row["pass_rate"]["value"] == pytest.approx(solved / 6000, abs=0.01)


def test_tasks_are_shared_out_as_the_policy_says():
    ladders = [{"share": s, "steps": [{"model": m}]} for m, s in (("a", 0.3), ("b", 0.7))]
    picks = [Policy(ladders=ladders).next_step(f"task {n}").model for n in range(2000)]
    assert picks.count("a") / 2000 == pytest.approx(0.3, abs=0.03)


def test_the_policy_api_imports_nothing_heavy():
    code = "import sys, routeaudit.policy; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "polars", "scipy", "snakemake", "matplotlib"} & set(loaded)
