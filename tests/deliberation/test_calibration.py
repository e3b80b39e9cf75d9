import numpy as np
import polars as pl
import pytest

from routeaudit.deliberation.crossfit import problem_folds
from routeaudit.deliberation.evidence import Evidence
from routeaudit.figures.deliberation import reliability
from routeaudit.report.deliberation import section
from routeaudit.results.estimate import Estimate

CANCELLING = {"modest": lambda stated: 0.9, "bluffer": lambda stated: 0.5}
HONEST = {"one": lambda stated: stated, "other": lambda stated: stated}


def polls(chances, problems=2000, levels=(0.6, 0.7, 0.8)):
    """Each model's chance of being right, given what it states."""
    rng, tables = np.random.default_rng(0), []
    for seat, (model, chance) in enumerate(chances.items()):
        stated = rng.choice(levels, problems)
        columns = {"confidence": stated, "correct": rng.random(problems) < chance(stated)}
        names = {"problem": range(problems), "agent": f"seat {seat}", "model": model}
        tables.append(pl.DataFrame(names | columns))
    return pl.concat(tables)


def standings(results):
    return {one["model"]: one["status"] for one in results["cards"][0]["calibration"]}


def status(results):
    return results["verdicts"]["probability"]["status"]


@pytest.mark.parametrize("dropped", ["agent", "model", "nothing"])
def test_errors_that_cancel_in_the_pool_fail_each_model(audited, dropped):
    results = audited(polls(CANCELLING).drop(dropped, strict=False).write_csv())

    metrics, names = results["settings"][0]["metrics"], [*standings(results)]
    assert metrics["ece"]["value"] < 0.08 < 0.18 < metrics["ece_within_models"]["low"]
    assert [*standings(results).values(), status(results)] == ["FAIL"] * 3
    assert f"Calibration is off for {names[0]} and {names[1]}." in results["headline"]
    assert sorted(names) == (["seat 0", "seat 1"] if dropped == "model" else sorted(CANCELLING))


def test_it_holds_only_if_it_is_shown_for_every_model(audited):
    honest = polls(HONEST, 4000)
    rare = polls({"rare": lambda stated: stated}, 10).with_columns(agent=pl.lit("guest"))

    both, with_rare = audited(honest.write_csv()), audited(pl.concat([honest, rare]).write_csv())

    assert (status(both), status(with_rare)) == ("PASS", "UNDECIDED")
    assert standings(with_rare) == {"one": "PASS", "other": "PASS", "rare": "UNDECIDED"}


def test_an_agent_for_each_poll_can_fail_but_never_pass(audited):
    def verdict(chances):
        table = polls(chances).drop("model").with_columns(agent=pl.int_range(pl.len()))
        return audited(table.write_csv())["verdicts"]["probability"]

    honest = verdict(HONEST)

    assert honest["status"] == "UNDECIDED" and "`model`" in honest["sentence"]
    assert verdict({"boaster": lambda stated: 0.3})["status"] == "FAIL"


def test_flattening_a_useless_score_is_no_cure_anywhere(audited):
    results = audited(polls(CANCELLING).write_csv())

    (card,), verdicts = results["cards"], results["verdicts"]
    assert card["metrics"]["ece_calibrated"]["value"] < 0.05
    assert "flattened" in card["metrics"]["ece_calibrated"]["caution"]
    assert {one["recalibration"] for one in card["calibration"]} == {"flat"}
    for text in (verdicts["probability"]["sentence"], repr(section(audited.result))):
        assert "no cure" in text and "Recalibrated, " not in text and "fitted maps" not in text
    assert "isn't shown to beat ignoring confidence" in verdicts["route"]["sentence"]
    assert reliability.draw(audited.result).claim.endswith("only flattens the score")


def test_a_score_that_ranks_is_mended_and_its_skill_matches_a_plain_loop(audited):
    chances = {"boaster": lambda stated: 2 * stated - 1.1, "blind": lambda stated: 0.4}
    table = polls(chances, levels=(0.6, 0.75, 0.95)).with_columns(pl.col("problem") + 10_000)
    own = table.filter(model="boaster")
    stated, correct = own["confidence"].to_numpy(), own["correct"].to_numpy()
    folds = problem_folds(own.select(trace="problem", tier=pl.lit(None, pl.String)), 0)
    errors = np.zeros(2)
    for fold, level, grade in zip(folds, stated, correct, strict=True):
        seen = folds != fold
        errors += (
            np.array([correct[seen & (stated == level)].mean(), correct[seen].mean()]) - grade
        ) ** 2

    results = audited(table.write_csv())

    models = {one["model"]: one for one in results["cards"][0]["calibration"]}
    skill = models["boaster"]["metrics"]["brier_skill"]["value"]
    assert skill == pytest.approx(1 - errors[0] / errors[1])
    sentence = results["verdicts"]["probability"]["sentence"]
    assert "Recalibrated, the error for boaster is 0.0" in sentence
    assert "no cure for blind" in sentence


def test_one_verdict_among_many_must_clear_its_limit_by_more():
    rng, wrong = np.random.default_rng(0), {1: 0, 20: 0}
    for gains in rng.standard_normal((1000, 20)):
        found = [Evidence(Estimate.of(g, g - 1.96, g + 1.96, 100), 100, None) for g in gains]
        for tries in wrong:
            wrong[tries] += any(evidence.side(0, tries)[0] == 1 for evidence in found)

    assert wrong[1] > 350 and 30 < wrong[20] < 65


def test_one_large_cluster_cannot_decide_a_verdict(audited):
    table = polls({"a": lambda stated: 0.5, "b": lambda stated: 0.5}, 1000, (0.4, 0.5, 0.6))
    large = pl.col("problem") >= 200
    table = table.with_columns(
        cluster=pl.when(large).then(-1).otherwise(pl.col("problem") // 5),
        correct=pl.when(large).then(pl.col("confidence") < 0.5).otherwise("correct"),
    )

    assert status(audited(table.drop("cluster").write_csv())) == "FAIL"
    assert status(audited(table.write_csv())) == "UNDECIDED"


def test_confidence_that_beats_chance_but_not_one_model_alone_fails(audited):
    chances = {"sound": lambda stated: stated + 0.2, "shaky": lambda stated: stated - 0.2}

    results = audited(polls(chances).write_csv())

    metrics, verdict = results["settings"][0]["metrics"], results["cards"][0]["verdicts"]["route"]
    argmax, best = (metrics[f"router_{name}"]["value"] for name in ("argmax", "best_model"))
    assert metrics["gain_argmax"]["low"] > 0
    assert metrics["lead_argmax"]["value"] == pytest.approx(argmax - best)
    assert verdict["status"] == "FAIL" and verdict["sentence"].startswith("Don't route")
    assert "worse than one model alone" in results["headline"]
    assert f"{argmax:.1%} of the time, against {best:.1%}" in results["headline"]


def test_confidence_that_passes_stands_beside_the_best_model_too(audited):
    results = audited(polls(HONEST).write_csv())

    assert results["verdicts"]["route"]["status"] == "PASS"
    assert "always picking the best model" in results["headline"]


def test_settings_that_differ_quote_the_one_where_confidence_lags_most(audited):
    pools = {"even": HONEST, "uneven": CANCELLING}
    tables = [polls(pool).with_columns(benchmark=pl.lit(name)) for name, pool in pools.items()]

    verdict = audited(pl.concat(tables).write_csv())["verdicts"]["route"]

    assert verdict["status"] == "MIXED" and "On uneven it is right" in verdict["summary"]
