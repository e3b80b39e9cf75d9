import numpy as np
import polars as pl
import pytest

from matrices import cells_of, evidence_of, scored, signals_of, simulated_world
from routeaudit.policy.text import embed
from routeaudit.routing.backtest import Backtests, backtest
from routeaudit.routing.control import run_control
from routeaudit.routing.embeddings import weighted
from routeaudit.routing.exploration import Replay, dense_grid
from routeaudit.routing.signal import Signal
from routeaudit.routing.strategies import STRATEGIES, fit
from routeaudit.routing.sweep import sweep
from routeaudit.stats.bootstrap import Bootstrap


def tfidf(tasks):
    return weighted(embed(tasks["text"].to_list(), "tfidf"))


@pytest.fixture(scope="module")
def world():
    return simulated_world(300)


def evidence_for(passed, cost, tasks, **signals):
    cells = cells_of(passed, cost, tasks=tasks["task"].to_list(), **signals)
    prices = {f"m{m}": {"price": {"input": m + 1, "output": 0}} for m in range(5)}
    named = ["confidence"] * bool(signals)
    return evidence_of(cells, tasks, registry={"models": prices}, control_model="m4", signals=named)


def backtests_for(passed, cost, tasks, **signals):
    return Backtests.of(evidence_for(passed, cost, tasks, **signals)).played


def ladders(played, name, rows):
    found = played[name].ladders.rows(rows)
    caps = np.full(found.rungs.shape, np.inf) if found.caps is None else found.caps
    used = (found.rungs >= 0) & (found.chance[..., None] > 0)
    kept = [] if found.keep is None else found.keep[found.chance > 0]
    return [*found.rungs[used], *caps[used], *found.chance[found.chance > 0], *kept]


def test_only_the_oracle_sees_the_outcomes_of_the_tasks_that_it_routes(world):
    passed, cost, tasks = world
    held = (tasks["group"] == "cedar").to_numpy()
    before = backtests_for(passed, cost, tasks, **signals_of(passed))
    changed = (
        np.where(held[:, None], 1 - passed, passed),
        np.where(held[:, None], cost[:, ::-1], cost),
    )
    after = backtests_for(*changed, tasks, **signals_of(passed))

    moved = {
        name for name in STRATEGIES if ladders(before, name, held) != ladders(after, name, held)
    }
    assert moved == {"oracle"}
    for name in ("knn_semantic", "knn_difficulty", "learned_ladder", "text_router", "adaptive"):
        assert ladders(before, name, ~held) != ladders(after, name, ~held)


@pytest.mark.parametrize("name", ["agreement_cascade", "adaptive"])
def test_an_attempt_that_was_not_bought_changes_nothing(world, name):
    passed, cost, tasks = world
    held, signals = (tasks["group"] == "cedar").to_numpy(), signals_of(passed)
    before = backtest(name, evidence_for(passed, cost, tasks, **signals))
    rungs = np.where(before.play.tried > 0, before.ladders.rungs, -1)
    bought = (rungs[..., None] == np.arange(5)).any(axis=(0, 2))
    assert 0 < bought[held].mean() < 0.9

    def after_changing(cells):
        other = signals_of(1 - passed, seed=1)
        changed = {key: np.where(cells, other[key], values) for key, values in signals.items()}
        evidence = evidence_for(np.where(cells, 1 - passed, passed), cost, tasks, **changed)
        return ladders({name: backtest(name, evidence)}, name, held)

    assert after_changing(held[:, None] & ~bought) == ladders({name: before}, name, held)
    assert after_changing(held[:, None] & bought) != ladders({name: before}, name, held)


def test_the_judges_bill_is_added_and_swe_benchs_labels_are_hindsight(world):
    passed, cost, tasks = world
    assert backtests_for(passed, cost, tasks)["knn_difficulty"].overhead.sum() == pytest.approx(0.6)
    labelled = tasks.with_columns(difficulty=pl.lit("1-4 hours"))
    hindsight = backtests_for(passed, cost, labelled)["knn_difficulty"]
    assert (hindsight.needs, hindsight.policy) == (["hindsight"], None)


@pytest.mark.parametrize(
    ("field", "status"), [("text", "PASSED"), ("difficulty", "FAILED"), ("group", "FAILED")]
)
def test_the_control_passes_only_a_front_end_that_reads_the_text(world, field, status):
    control = run_control(lambda tasks: tfidf(tasks.with_columns(text=field)), world[2], seed=0)
    assert control.status == status


@pytest.mark.parametrize("field", ["task", "group"])
def test_the_control_fails_where_the_text_column_is_the_wrong_one(world, field):
    assert run_control(tfidf, world[2].with_columns(text=field), seed=0).status == "FAILED"


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_planted_signal_is_found_and_none_is_invented(world, shuffled):
    passed, cost, tasks = world
    order = np.random.default_rng(0).permutation(300) if shuffled else np.arange(300)
    easy = tasks["text"].str.contains("typo|docstring|rename|option|flag|default").to_numpy()
    passed = np.column_stack([easy, np.zeros((300, 3)), np.ones(300)])
    evidence = evidence_for(passed[order], cost[order], tasks)
    signal = Signal(tfidf(tasks), passed[order, 0] == 1, evidence.features.folds, 20, seed=0)
    assert signal.finding(Bootstrap(300, 200, 0)).found != shuffled
    swept = sweep(evidence, signal.splits["grouped"], [20, 40], np.arange(300))
    assert (swept.p > 0.05) == shuffled


def test_power_rises_from_the_false_alarm_rate(world):
    passed, _, tasks = world
    signal = Signal(tfidf(tasks), passed[:, 0] == 1, np.arange(300) % 10, 20, seed=0)
    for curve in signal.sensitivity():
        assert curve.power[0] < 0.13
        assert curve.power[-1] == 1
        assert 0.55 < curve.floor.value < 0.8


def test_exploring_pays_only_where_a_cold_router_has_something_to_learn(world):
    _, _, tasks = world
    evidence = evidence_for(*world)
    cost = np.tile([0.1, 1.0], (300, 1))
    replay = Replay(
        np.ones((300, 2)),
        cost,
        tfidf(tasks),
        evidence.features.folds,
        1,
        evidence.settings,
        0.05,
        0,
    )
    assert replay.compare(learning=True).relative_cost.high < 0.5
    assert replay.compare(learning=False).relative_cost.value == pytest.approx(1, abs=0.01)
    measured = np.arange(10)[:, None] < [10, 2, 9]
    assert [part.tolist() for part in dense_grid(measured)] == [[*range(9)], [0, 2]]


def test_the_search_finds_a_planted_pair_of_complements():
    rng = np.random.default_rng(0)
    kind = rng.random(600)
    passed = np.column_stack(
        [rng.random(600) < 0.05, kind < 0.45, kind > 0.55, rng.random(600) < 0.88]
    )
    cells = cells_of(passed, [0.9, 1, 1.1, 30])
    main = max(fit("learned_ladder", evidence_of(cells)).ladders, key=lambda ladder: ladder.share)
    assert {step.model for step in main.steps} == {"m1", "m2"}
    policy = scored(cells)["learned"]["policies"][0]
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
