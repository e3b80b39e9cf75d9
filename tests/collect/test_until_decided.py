"""`until_decided`: its cells against routing's own figures, and its stop against the bill."""

import re

import numpy as np
import pytest
import yaml

from collect.live_study import scripted, toy_of
from matrices import cells_of, evidence_of, scored
from routeaudit.collect.until_decided.decision import decision_of
from routeaudit.collect.until_decided.pairing import Graded, Pair, Pairing
from routeaudit.collect.until_decided.stopping import compare_pairs, tasks_to_go, until_decided
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.errors import InputError
from routeaudit.files import read_json
from routeaudit.llm.scripted import Answer
from routeaudit.policy import Step, load_policy
from routeaudit.policy.tasks import fingerprint
from routeaudit.routing.strategies import fit
from routeaudit.stats.margin import DEFAULT, Margin
from routeaudit.workflow.jobs.buy_until_decided import buy_until_decided
from routeaudit.workflow.jobs.preflight import preflight

pytestmark = pytest.mark.sandboxed

MODELS = ["m0", "m1", "m2"]
M0, M1, M2 = ((model, None) for model in MODELS)


def pairing_of(name, registry=None, **settings):
    return Pairing.from_registry(
        name, MODELS, "m2", Registry(**registry or {}), Routing(**settings)
    )


def save_policy(folder, *steps, learned_on=()):
    policy = {"ladders": [{"steps": steps}], "learned_on": " ".join(map(fingerprint, learned_on))}
    (folder / "mine.yaml").write_text(yaml.safe_dump(policy))
    return [str(folder / "mine.yaml")]


@pytest.fixture
def trial(study):
    study.collect |= {"mode": "until_decided", "strategy": "always_cheap"}
    study.collect |= {"sample_size": 12, "batch": 4}
    return study


def buy(study):
    preflight(study.experiment, [], study.folder / "run_id")
    buy_until_decided(study.experiment, 4, study.folder / "run_id", study.folder / "done")
    return decision_of(study.progress)


@pytest.mark.parametrize("rates", [(0, 0), (0.2, 0), (0.2, 0.1)])
def test_the_cells_bought_give_what_routing_finds_on_the_full_matrix(tmp_path, rates):
    rng = np.random.default_rng(0)
    passed, cost = rng.random((40, 3)) < 0.5, rng.random((40, 3)) + np.arange(3)
    settings = {
        "verifier": dict(zip(["false_accept", "false_reject"], rates, strict=True)),
        "policies": save_policy(tmp_path, {"model": "m0", "max_cost": 0.6}, {"model": "m1"}),
    }
    names = ["always_cheap", "single:m1", "price_cascade", "session_cascade", "policy:mine"]
    rows = scored(
        cells_of(passed, cost, calls=4), control_model="m2", strategies=names, **settings
    )["rows"]
    for name in names:
        pairing, pairs = pairing_of(name, **settings), []
        for cells in np.dstack([passed, cost]):
            row, have = (
                dict(zip([M0, M1, M2], (Graded(*cell, 4) for cell in cells), strict=True)),
                {},
            )
            while not (pair := pairing.pair("t", have)):
                arm = next(a for a in pairing.needs("t", have) if a not in have)
                have[arm] = row[arm]
            assert pair.spend == pytest.approx(sum(cell.cost for cell in have.values()))
            pairs.append(pair)
        total = Pair(*np.sum(pairs, axis=0))
        assert total.passed / 40 == pytest.approx(rows[name]["pass_rate"]["value"], abs=1e-4)
        assert total.cost == pytest.approx(rows[name]["cost"]["value"], rel=1e-4)


def test_a_text_router_needs_the_cell_that_it_picks_from_the_text(tmp_path):
    cells = cells_of([[1, 1, 1], [0, 0, 1]] * 20, [1, 2, 3])
    tasks = {"task": cells["task"].unique().sort(), "text": ["easy", "hard"] * 20}
    fit("knn_semantic", evidence_of(cells, tasks)).save(tmp_path / "mine.yaml")
    router = pairing_of("policy:mine", policies=[tmp_path / "mine.yaml"])
    assert [*router.needs("new", {}, "easy")] == [M0, M2]
    assert [*router.needs("other", {}, "hard")] == [M2]


def test_a_rung_is_needed_only_where_the_verifier_may_reach_it():
    perfect, solved = pairing_of("price_cascade"), {M0: Graded(True, 1)}
    assert perfect.needs("t", {}) == {M0: True, M1: False, M2: True}
    assert perfect.needs("t", solved) == {M0: True, M2: True}
    assert pairing_of("price_cascade", verifier={"false_reject": 0.1}).needs("t", solved)[M1]
    arms = {"models": {"m0": {"arms": {"low": {}, "mid": {}, "high": {}}, "default_arm": "mid"}}}
    climbed = pairing_of("session_cascade", arms).needs("t", {})
    assert [*climbed] == [("m0", "mid"), ("m0", "high"), M1, M2]


def test_a_match_is_a_pass_only_with_a_saving_and_something_solved():
    def status(pair):
        result = until_decided([[pair] * 300], Margin.of(0.05))
        assert result.decided
        return compare_pairs(result.pairs, Margin.of(0.05)).status

    assert status(Pair(1, 1, 1, 2, 3)) == "PASS"
    assert status(Pair(1, 1, 3, 2, 5)) == "FAIL"
    assert status(Pair(0, 0, 1, 2, 3)) == "UNTESTED"


def test_a_saving_that_may_be_noise_is_bought_for_until_the_tasks_double():
    def run(saving, seed):
        costs = np.random.default_rng(seed).lognormal(0, 1, (1000, 2)) * [1 - saving, 1]
        result = until_decided([[Pair(1, 1, *both, 1) for both in costs]], Margin.of(0.05))
        return compare_pairs(result.pairs, Margin.of(0.05)).status, len(result.pairs)

    first_look = run(0.99, 0)[1]
    statuses, tasks = zip(*(run(0.35, seed) for seed in range(20)), strict=True)
    assert statuses.count("PASS") >= 17
    assert {first_look, 2 * first_look} <= {*tasks} <= {first_look * 2**k for k in range(5)}
    assert [run(0, seed)[0] for seed in range(60)].count("PASS") <= 4


def test_the_forecast_is_near_what_a_planted_truth_needs():
    rng = np.random.default_rng(0)

    def draw(size):
        return [Pair(*1.0 * (rng.random(2) < [0.5, 0.75]), 1, 1, 2) for _ in range(size)]

    needed = [len(until_decided([draw(600)], DEFAULT).pairs) for _ in range(100)]
    assert np.median(tasks_to_go(draw(3000), [], DEFAULT)) == pytest.approx(
        np.median(needed), rel=0.3
    )


def test_buying_stops_with_the_deciding_batch_and_the_report_follows(routeaudit, trial):
    assert "No task is finished" in routeaudit(trial.folder, "plan", trial.file).stdout
    routeaudit(trial.folder, "run", trial.file, "routing", "--live", "--cores", 4)
    decision = decision_of(trial.progress)
    assert (decision.status, decision.tasks) == ("FAIL", 8)
    first = {challenge.instance_id for challenge in trial.experiment.challenges[:8]}
    assert {toy_of(request).id for request in trial.agent_requests} == first
    trial.assert_ledger_equals_bill()
    verdict = read_json(trial.folder / "results/s/routing/metrics.json")["verdict"]
    assert verdict["sentence"] == decision.sentence
    routing = trial.folder / "results/s/routing"
    assert load_policy(routing / "policy.yaml").rule.steps == [Step(model="strong")]
    assert load_policy(routing / "policies/always_cheap.yaml").status == "FAIL"
    sent = len(trial.server.requests)
    assert buy(trial) == decision and len(trial.server.requests) == sent
    assert "Nothing to buy" in routeaudit(trial.folder, "plan", trial.file).stdout


def test_a_broken_task_holds_the_test_until_it_is_finished(trial):
    trial.collect |= {"batch": 2, "sample_size": 3}
    broken = trial.experiment.challenges[0].instance_id

    def flaky(request):
        toy = toy_of(request)
        return Answer("no", status=400) if toy and toy.id == broken else scripted()(request)

    trial.server.respond = flaky
    assert buy(trial).tasks == 0 and len(trial.progress.runs()) == 2
    trial.server.respond = scripted()
    decision = buy(trial)
    assert (decision.status, decision.tasks) == ("UNDECIDED", 3)
    assert "run out" in decision.sentence


def test_a_policy_is_not_tested_on_what_it_learned_from(trial):
    tasks = [challenge.instance_id for challenge in trial.experiment.challenges]
    policies = save_policy(
        trial.folder, {"model": "weak"}, {"model": "strong"}, learned_on=tasks[::2]
    )
    trial.extra["routing"] = {"policies": policies, "verifier": {"false_accept": 0}}
    trial.collect["strategy"] = "policy:mine"
    sampled = [challenge.instance_id for challenge in trial.experiment.challenges]
    assert sampled[:6] == tasks[1::2] and not {*sampled} & {*tasks[::2]}


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (None, "tests one strategy"),
        ("learned_ladder", "no fixed ladder"),
        ("single:strong", "just the frontier"),
        ("price_cascade", "routing.verifier"),
    ],
)
def test_what_could_give_no_verdict_is_refused(trial, strategy, message):
    trial.collect["strategy"] = strategy
    with pytest.raises(InputError, match=message):
        _ = trial.experiment


def test_plan_forecasts_from_outcomes_alone(routeaudit, tmp_path):
    rows = [f"t{t},{m},{m == 'b' or t % 2 == 0},{1 + (m == 'b')}" for t in range(200) for m in "ab"]
    (tmp_path / "o.csv").write_text("\n".join(["task,model,passed,cost", *rows]))
    (tmp_path / "s.yaml").write_text("outcomes: o.csv")
    said = routeaudit(tmp_path, "plan", "s.yaml", "--strategy", "always_cheap").stdout
    tasks, spend = map(float, re.search(r"needs (\d+) new tasks \(\$([\d.]+)", said).groups())
    assert 10 < tasks < 20 and spend == 3 * tasks
