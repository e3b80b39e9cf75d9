import numpy as np
import polars as pl
import pytest
from scipy import stats

from matrices import cells_of, evidence_of, pair, scored
from routeaudit.routing.backtest import Backtests
from routeaudit.routing.recommendation import recommend
from routeaudit.routing.strategy_table import StrategyTable
from routeaudit.simulated.outcomes import MODELS, draw, pass_probability
from routeaudit.stats.bootstrap import Bootstrap


@pytest.mark.parametrize(
    ("passed", "cost", "status", "words"),
    [
        (pair(400, 20, 22, 58), [1, 5], "PASS", "Switching to m0 costs 80% less than m1"),
        (pair(100, 2, 60), [1, 5], "FAIL", "every cheaper option"),
        (pair(100, 2, 60), [5, 1], "PASS", "Use m1: it is the cheapest model"),
        (pair(30, 3, 4), [1, 5], "UNDECIDED", "It is heading for a"),
        (pair(0, 0, 2), [1, 5], "UNDECIDED", "2 tasks can't show"),
        (pair(50, 0, 0), [1, 5], "UNDECIDED", "don't tell the models apart"),
        (pair(0, 0, 0, 300), [1, 5], "UNTESTED", "no model solved any task"),
        (pair(100, 2, 60), [0, 0], "UNTESTED", "every cost is zero"),
        (pair(100, 2, 60), np.nan, "UNTESTED", "quality alone"),
        (np.ones((30, 1)), 1, "UNTESTED", "only one model"),
        (np.tile([[1, np.nan], [np.nan, 1]], (20, 1)), [1, 5], "UNTESTED", "only 20 of 40"),
    ],
)
def test_the_verdict_and_its_words(passed, cost, status, words):
    metrics = scored(cells_of(passed, cost))
    assert metrics["verdict"]["status"] == status
    assert words in metrics["headline"]


def test_cascades_wait_for_a_known_verifier():
    cells = cells_of(pair(300, 5, 100, 50), [1, 20])
    unknown = scored(cells, strategies=["price_cascade"])
    assert (unknown["verdict"]["status"], unknown["if_verified"]["status"]) == ("FAIL", "PASS")
    # A false accept loses each of the 100 rescued tasks, and a perfect check is 5 tasks ahead.
    assert unknown["rows"]["price_cascade"]["break_even_false_accept"] == pytest.approx(
        0.05, abs=2e-4
    )
    assert unknown["rows"]["price_cascade"]["margin_false_accept"] == pytest.approx(
        0.2775, abs=2e-4
    )
    proven = unknown["if_verified"]["proven_false_accept"]
    assert (
        f"as long as your check accepts at most {proven:.0%}" in unknown["if_verified"]["sentence"]
    )
    for false_accept, strategy in ((proven, "price_cascade"), (proven + 0.03, None)):
        known = scored(cells, strategies=["price_cascade"], verifier={"false_accept": false_accept})
        assert known["verdict"]["strategy"] == strategy


def test_a_pass_must_survive_the_worst_filling_of_its_gaps():
    passed = pair(400, 20, 22, 58)
    passed[:40, 0] = np.nan
    metrics = scored(cells_of(passed, [1, 5]), control_model="m1")
    assert metrics["verdict"]["status"] == "UNDECIDED"
    assert {row["pass_rate"]["n"] for row in metrics["strategies"]} == {460}
    assert "m1 passes 100% of those" in metrics["subset_note"]


def test_a_thin_model_is_named_and_shrinks_nothing():
    passed = np.random.default_rng(0).permutation(pair(400, 20, 22, 58))
    newcomer = np.where(np.arange(500) < 30, 1, np.nan)
    metrics = scored(cells_of(np.column_stack([passed, newcomer]), [1, 5, 50]))
    assert (metrics["tasks"], metrics["frontier"], metrics["verdict"]["status"]) == (
        500,
        "m1",
        "PASS",
    )
    assert "6% of the tasks" in metrics["rows"]["single:m2"]["reason"]
    assert "m2 (6%)" in " ".join(metrics["warnings"])


def test_a_model_that_keeps_hitting_its_limit_is_not_the_one_to_beat():
    draw = np.random.default_rng(0).random((400, 4))
    stopped = (draw[:, 3:] < 0.4) & [False, False, True]
    passed = (draw[:, :3] < [0.55, 0.78, 0.9]) & ~stopped
    metrics = scored(cells_of(passed, [1, 3, 9], stop_reason=np.where(stopped, "timeout", "")))
    assert (metrics["frontier"], metrics["verdict"]["status"]) == ("m1", "FAIL")


@pytest.mark.parametrize(("rates", "thin"), [([0.5, 0.53, 0.85], 2), ([0.3, 0.8, 0.8], 1)])
def test_a_thin_model_that_could_change_the_answer_withholds_it(rates, thin):
    passed = (np.random.default_rng(0).random((400, 3)) < rates) * 1.0
    passed[300:, thin] = np.nan
    metrics = scored(cells_of(passed, [1, 3, 9]), strategies=["always_cheap"])
    assert metrics["verdict"]["status"] == "UNTESTED"
    assert f"m{thin}" in metrics["headline"]


def test_the_rates_cover_the_cells_that_the_users_check_never_saw():
    verified = np.full((455, 2), np.nan)
    verified[0, 0] = 1
    cells = cells_of(pair(300, 5, 100, 50), [1, 20], verified=verified)
    assert scored(cells, verifier={"false_accept": 0.01})["verdict"]["status"] == "PASS"
    unknown = scored(cells)
    assert unknown["if_verified"]["status"] != "PASS"
    assert unknown["rows"]["price_cascade"]["pass_rate"]["high"] > 0.85
    assert "no result of the check" in " ".join(unknown["warnings"])


def test_a_saving_that_is_noise_is_no_pass():
    cost = np.random.default_rng(0).lognormal(size=(500, 2))
    cost[:, 0] *= 0.99 * cost[:, 1].sum() / cost[:, 0].sum()
    metrics = scored(cells_of(pair(400, 20, 22, 58), cost), strategies=["always_cheap"])
    assert "saving may be noise" in metrics["headline"]


def test_an_audit_is_no_surer_than_its_size_and_supports_only_a_last_rung():
    passed = pair(300, 0, 200)
    sampled = (np.arange(500) % 25 == 0)[:, None]
    audit = cells_of(
        np.where(sampled | [True, False], passed, np.nan), [1, 9], probability=[1, 0.04]
    )
    assert scored(audit)["rows"]["always_frontier"]["pass_rate"]["low"] < 0.85
    audit = cells_of(
        np.where(sampled | [False, True], passed, np.nan), [1, 9], probability=[0.04, 1]
    )
    assert "only sampled" in scored(audit)["rows"]["price_cascade"]["reason"]


def test_a_better_model_with_no_costs_is_still_the_one_to_beat():
    passed = np.random.default_rng(0).random((400, 3)) < [0.5, 0.53, 0.85]
    metrics = scored(cells_of(passed, [1, 3, np.nan]))
    assert (metrics["frontier"], metrics["verdict"]["status"]) == ("m2", "UNTESTED")


def test_every_replicate_is_scored():
    first = cells_of(pair(20, 0, 10), [1, 5])
    rerun = cells_of(np.ones((30, 1)), 1).with_columns(replicate=1)
    metrics = scored(pl.concat([first, rerun]))
    assert metrics["rows"]["always_cheap"]["pass_rate"]["value"] == pytest.approx(5 / 6)
    assert metrics["replicates"] == {"reruns": 30, "agreeing": 20}


def test_the_gate_fails_a_cascade_on_attempts_and_passes_a_plain_saving():
    gates = scored(cells_of(pair(400, 20, 22, 58), [1, 5]))["gate"]
    gates = {gate["strategy"]: gate for gate in gates if gate["baseline"] == "always_frontier"}
    assert gates["always_cheap"]["status"] == "PASS"
    cascade, bills = gates["price_cascade"], np.repeat([1, 6], [420, 80])
    assert (cascade["status"], cascade["quality"]["anytime"]) == ("FAIL", "PASS")
    assert [criterion["value"] for criterion in cascade["criteria"].values()] == pytest.approx(
        [bills.sum(), 1.16, 2, stats.variation(bills)]
    )


@pytest.mark.parametrize("tasks", [10, 20, 50, 200])
def test_four_rivals_just_past_the_margin_rarely_pass(tasks):
    rng, trials, passes = np.random.default_rng(tasks), 150, 0
    for _ in range(trials):
        passed = rng.random((tasks, 5)) < [0.699] * 4 + [0.75]
        cells = cells_of(passed, [1, 2, 3, 4, 9])
        backtests = Backtests.of(evidence_of(cells, control_model="m4", strategies=["random"]))
        passes += recommend(backtests).recommendation.verdict.status == "PASS"
    assert passes / trials <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)


def test_intervals_cover_the_simulators_truth():
    difficulty, weights = np.polynomial.hermite_e.hermegauss(60)
    rates = weights @ pass_probability(difficulty) / weights.sum()
    truth = {
        "pass_rate": rates[0],
        "difference": rates[0] - rates[-1],
        "cost": 200 * MODELS["sim-nano"][1],
    }
    rng, covered = np.random.default_rng(0), []
    for seed in range(200):
        _, passed, cost = draw(200, rng)
        evidence = evidence_of(cells_of(passed, cost), control_model="m4", strategies=["random"])
        table = StrategyTable(Backtests.of(evidence), Bootstrap(200, 300, seed))
        row = vars(next(row for row in table.rows() if row.strategy == "single:m0"))
        covered += [row[name].low <= true <= row[name].high for name, true in truth.items()]
    assert 0.93 <= np.mean(covered) <= 0.97
