import json
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import pytest

from routeaudit.deliberation import ratios
from routeaudit.deliberation.crossfit import FOLDS, problem_folds, with_cross_fits
from routeaudit.simulated.traces import ARMS, POOLS, Pool, draw


def lines(traces):
    return msgspec.json.Encoder().encode_lines(traces).decode()


def covers(estimate, truth, stretch=1.7):
    """By default at about 99.9%, since one draw is checked many times over."""
    value = estimate["value"]
    return (
        stretch * (estimate["low"] - value) <= truth - value <= stretch * (estimate["high"] - value)
    )


def test_intervals_cover_the_planted_values_as_often_as_they_claim(audited):
    pool = Pool(skill=0.5, overconfidence=0.15, drift=0.2, insight=0)
    traces = [trace for n in range(25) for trace in draw(f"{n}", pool, 160, 0, ["argmax"])]
    for trace in traces:
        trace.tier = None
    planted = {
        "accuracy": 0.5,
        "overconfidence": 0.15,
        "divergence": 0.2,
        "pcca": 0.5,
        "gain_argmax": 0,
    }

    settings = audited(lines(traces), "log.jsonl")["settings"]

    def coverage(stretch):
        found = [(s["metrics"][name], truth) for s in settings for name, truth in planted.items()]
        return np.mean([covers(estimate, truth, stretch) for estimate, truth in found])

    assert coverage(0.5) < 0.88 <= coverage(1)


@pytest.mark.parametrize(("name", "routes"), [("sim-insightful", "PASS"), ("sim-bluffer", "FAIL")])
def test_planted_values_are_recovered(audited, name, routes):
    pool = POOLS[name]
    results = audited(lines(draw(name, pool, 2000, 0, ["argmax"])), "log.jsonl")

    (setting,) = results["settings"]
    planted = {
        "accuracy": pool.skill,
        "overconfidence": pool.overconfidence,
        "divergence": pool.drift,
        "valid_rate": 1 - pool.invalid,
        "ece_calibrated": 0,
    }
    for metric, truth in planted.items():
        assert covers(setting["metrics"][metric], truth), metric
        assert setting["metrics"][metric]["value"] == pytest.approx(truth, abs=0.02)
    assert [v["status"] for v in results["verdicts"].values()] == [routes, "FAIL", "FAIL"]
    assert "recalibrated first" not in results["verdicts"]["route"]["sentence"]
    assert covers(setting["sanity"]["shuffled"]["pcca"], 0.5)
    assert setting["sanity"]["noisy_oracle"]["pcca"]["value"] > 0.999
    assert setting["sanity"]["noisy_oracle"]["ctr"]["value"] == 0
    assert sum(tier["blocks"] for tier in setting["tiers"]) == setting["counts"]["blocks"]

    models = {name: model["terms"] for name, model in setting["regressions"].items()}
    assert (models["correctness"]["confidence"]["low"] > 1) == (pool.insight > 0)
    assert models["correctness"]["tier"]["high"] < 1
    # Drift is blind to confidence, and a peer's answer has no pull.
    assert covers(models["divergence"]["confidence"], 1)
    assert covers(models["adoption"]["peer_confidence"], 1)
    assert models["outcome"]["pool_solvable"]["low"] > 1
    assert models["outcome_split"]["router_picked"]["low"] > 1
    assert covers(models["outcome_split"]["routing_slack"], 1)
    assert "pool_solvable" not in models["outcome_dropped"]


def test_an_honest_pool_passes_and_noise_is_not_a_signal(audited):
    honest = Pool(skill=0.5, overconfidence=0, drift=0.01, insight=1, invalid=0)
    traces = draw("honest", honest, 1500, 0, ["argmax"])
    traces += draw("noise", replace(honest, insight=0, invalid=0.2), 400, 0, ["argmax"])

    first, second = audited(lines(traces), "log.jsonl", max_ece=0.08)["settings"]

    assert [v["status"] for v in first["verdicts"].values()] == ["PASS"] * 3
    assert [v["status"] for v in second["verdicts"].values()] == ["UNDECIDED", "FAIL", "UNDECIDED"]


def test_arms_are_paired_on_the_problems_that_all_ran(audited):
    traces = draw("sim", POOLS["sim-insightful"], 601, 0, ARMS)[:-1]

    results = audited(lines(traces), "log.jsonl")

    (experiment,) = results["experiments"]
    assert (experiment["problems"], experiment["left_out"]) == (600, 1)
    rows = {row["arm"]: row for row in experiment["rows"]}
    runs = {arm: [t for t in traces if t.arm == arm][:600] for arm in ARMS}
    passed = {arm: np.mean([t.final == str(t.reference) for t in runs[arm]]) for arm in ARMS}
    for arm in ARMS:
        assert rows[arm]["pass_rate"]["value"] == pytest.approx(passed[arm])
        assert rows[arm]["tokens"]["value"] == pytest.approx(np.mean([t.tokens for t in runs[arm]]))
    assert rows["lock"]["difference"]["value"] == pytest.approx(passed["lock"] - passed["argmax"])
    assert rows["lock"]["difference"]["low"] > 0
    assert covers(rows["vote"]["relative_tokens"], 1)
    assert results["settings"][0]["counts"]["problems"] == 601


def test_each_model_of_a_mixed_pool_gets_a_map_that_users_can_apply(audited):
    rng = np.random.default_rng(0)
    rows = [
        {"problem": p, "agent": agent, "confidence": stated, "correct": rng.random() < chance}
        for p in range(400)
        for agent, stated, chance in [("boaster", 0.9, 0.3), ("modest", 0.6, 0.8)]
    ]

    results = audited("\n".join(map(json.dumps, rows)), "flat.jsonl")

    metrics = results["settings"][0]["metrics"]
    assert "recalibrated first" in results["verdicts"]["route"]["sentence"]
    assert covers(metrics["router_argmax"], 0.3)
    assert covers(metrics["router_calibrated"], 0.8)
    assert covers(metrics["router_learned"], 0.8)
    knots = pl.read_csv(audited.folder / "maps").filter(model="boaster")
    assert np.interp(0.9, knots["confidence"], knots["calibrated"]) == pytest.approx(0.3, abs=0.05)


def test_no_fit_sees_the_problem_that_it_scores():
    rng, size = np.random.default_rng(0), 300
    problem = np.arange(size) // 3
    polls = pl.DataFrame(
        {
            "trace": problem,
            "block": problem,
            "tier": (problem % 2).astype(str),
            "confidence": rng.random(size),
            "correct": rng.integers(0, 2, size).astype(float),
        }
    ).with_columns(model=pl.lit("m"), valid=True, top=0, round=1, turn=1, votes=1, size=3)
    flipped = polls.with_columns(
        correct=pl.when(trace=0).then(1 - ratios.CORRECT).otherwise("correct")
    )

    before, after = (
        with_cross_fits(t, 0).select("calibrated", "learned") for t in (polls, flipped)
    )

    assert before.head(3).equals(after.head(3))
    assert not before.equals(after)
    sizes = polls.with_columns(fold=problem_folds(polls, 0)).group_by("tier", "fold").len()
    assert sizes["len"].to_list() == [size // 2 // FOLDS] * 2 * FOLDS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tiers", [[*"abcdefghij"], [None] * 10, [*"aaaaaaab", None, None]])
def test_rare_or_missing_tiers_still_give_even_folds(tiers):
    polls = pl.DataFrame({"trace": range(10), "tier": pl.Series(tiers, dtype=pl.String)})

    assert np.bincount(problem_folds(polls, 2**40)).tolist() == [2] * FOLDS


@pytest.mark.parametrize(
    ("untied", "said"), [(5, "rests on 5 independent"), (0, "Every turn ties")]
)
def test_a_few_untied_turns_give_no_verdict_on_routing(audited, untied, said):
    rows = [f"{p},a,{0.9 if p < untied else 0.8},{p < 50}\n{p},b,0.8,{p >= 50}" for p in range(100)]

    verdict = audited("\n".join(["problem,agent,confidence,correct", *rows]))["verdicts"]["route"]

    assert verdict["status"] == "UNDECIDED" and said in verdict["sentence"]
