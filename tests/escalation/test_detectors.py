import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from escalation.made_up import QUICK, by_name, read, runs_in, steps_table, study
from routeaudit.config.escalation import Escalation
from routeaudit.escalation.cross_validation import Alarms, CrossValidation
from routeaudit.escalation.detectors import DETECTORS, LEARNED
from routeaudit.escalation.null import PermutationNull, noise
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.signals import FEATURES
from routeaudit.escalation.status import decide
from routeaudit.files import plain
from routeaudit.stats.shuffles import max_null
from routeaudit.workflow.jobs.simulate_steps import simulate_steps

NAMED = {detector.name: detector for detector in DETECTORS}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulated") / "steps.parquet"
    simulate_steps(0, path, size=150)
    return pl.read_parquet(path)


def one_run(**columns):
    table = pl.DataFrame(columns).with_row_index("step")
    return runs_in(table.with_columns(task=pl.lit("t"), run=pl.lit("r"), passed=False))


def prefix_scores(name, runs, window=10):
    return NAMED[name].scorer(runs, window).prefixes(np.ones(len(runs), bool)).tolist()


@pytest.mark.parametrize("detector", DETECTORS, ids=NAMED)
def test_no_later_step_nor_the_grade_changes_a_prefix_score(simulated, detector):
    """In one fold, every run gets another run's future, length, total and the opposite grade."""
    before, cut = runs_in(simulated), 5
    held = before.table.filter(fold=0)["task"].to_list()
    changed = pl.col("task").is_in(held)
    future = simulated.filter(changed, pl.col("step") > cut).with_columns(
        pl.col("task").replace(held, held[::-1]), pl.col("cost") * 9, output=pl.lit("OSError")
    )
    table = pl.concat([simulated.filter(~changed | (pl.col("step") <= cut)), future])
    grade = pl.col("passed").first().over("task")
    after = runs_in(table.with_columns(passed=grade ^ changed, run_cost=pl.when(changed).then(99)))

    def early(runs):
        validation, own = (
            CrossValidation.of(detector, runs, QUICK),
            (runs.table["fold"] == 0).to_numpy(),
        )
        alarms = validation.alarms[0.9].step[own].clip(max=cut + 1)
        return validation.prefixes[
            runs.per_step(own) & (runs.step <= cut)
        ].tolist(), alarms.tolist()

    assert (before.lengths != after.lengths).any()
    assert early(before) == early(after)


def test_an_editing_tool_counts_as_an_edit():
    commands = [
        'Edit({"file_path": "a.py", "new_string": "x"})',
        'editor({"command": "create", "path": "a.py", "file_text": "x"})',
        'Read({"file_path": "a.py"})',
    ]

    assert one_run(command=commands).steps.select(FEATURES["edits"])["edited"].to_list() == [
        1,
        2,
        2,
    ]


def test_a_failure_is_repeated_despite_its_numbers_and_only_within_the_window():
    outputs = [
        "KeyError: 0x1f",
        "ok",
        "KeyError: 0x2a",
        "    raise KeyError",
        "OSError",
        "KeyError: 7",
    ]
    runs = one_run(command=["python a.py"] * 6, output=outputs)

    assert prefix_scores("repeated_failure", runs) == [1, 0, 2, 0, 1, 3]
    assert prefix_scores("repeated_failure", runs, window=3) == [1, 0, 2, 0, 1, 1]


def test_two_searches_that_find_nothing_are_one_failure_only_if_they_are_one_search():
    runs = one_run(command=["grep a", "grep b", "grep a"], exit_code=[1, 1, 1])

    assert prefix_scores("repeated_failure", runs) == [1, 1, 2]


def test_stamps_repeat_on_the_same_tests_and_infra_is_no_failure():
    runs = one_run(
        stamp=["failure", "failure", "infra", "failure", "failure", "success"],
        failing_tests=["a\nb", "b\na", None, "a\nb", "a", None],
        source_changed=[False, False, True, True, True, True],
    )

    assert prefix_scores("repeated_stamp", runs) == [1, 2, 0, 3, 1, 0]
    assert prefix_scores("repeated_stamp_after_edit", runs) == [0, 0, 0, 1, 1, 0]


def test_the_last_step_is_never_scored_and_only_later_spend_is_saved():
    runs = one_run(cost=[1.0, 2.0, 4.0, 8.0])

    assert runs.highest(np.array([1.0, 3, 2, 9])) == [3]
    assert Alarms.at(runs, np.array([0, 1, 1, 0], bool)).saved == [12]
    assert not Alarms.at(runs, np.array([0, 0, 0, 1], bool)).raised


def test_the_null_refits_the_same_learned_detector_that_raises_the_alarms(simulated):
    runs = runs_in(simulated)
    validation = CrossValidation.of(LEARNED, runs, QUICK)
    early = np.where(runs.step <= 5, validation.prefixes, -np.inf)

    for steps, prefixes in [(None, validation.prefixes), (5, early)]:
        refitted = validation.scorer.held_out(runs.failed[None], steps)[0]
        for train in runs.training_sets:
            alike = np.corrcoef(refitted[~train], runs.highest(prefixes)[~train])[0, 1]
            assert alike == pytest.approx(1)


def test_the_published_coefficients_give_the_learned_score(simulated):
    runs, metrics = runs_in(simulated), study(simulated)
    (linear,) = metrics.learned.by_model.values()

    tallies = runs.steps.select(**FEATURES).to_numpy()
    scores = linear.offset + tallies @ [*linear.coefficients.values()]

    assert scores == pytest.approx(prefix_scores("learned", runs), abs=1e-7)
    assert metrics.learned.brier.value < metrics.learned.brier_of_base_rate.value


def test_the_spend_baseline_matches_a_plain_loop():
    table = steps_table()
    runs = [run for _, run in table.group_by("task")]
    score = {run["task"][0]: run["cost"][:-1].sum() for run in runs}
    caught, saved, spent = [], 0, 0
    for run in (run for run in runs if not run["passed"][0]):
        others = [r for r in runs if r["passed"][0] and r["group"][0] != run["group"][0]]
        limit = sorted(score[r["task"][0]] for r in others)[-((len(others) + 1) // 20)]
        over = [n for n in range(1, len(run)) if run["cost"][:n].sum() > limit + 1e-9]
        caught.append(bool(over))
        saved += run["cost"][over[0] :].sum() if over else 0
        spent += run["cost"].sum()

    row = by_name(study(table))["spend"]

    failed = [not run["passed"][0] for run in runs]
    expected = roc_auc_score(failed, np.round([*score.values()], 9))
    assert row.auroc.value == pytest.approx(expected)
    assert row.recall.value == pytest.approx(np.mean(caught)) != 0
    assert row.spend_saved.value == pytest.approx(saved / spent)


def test_a_planted_tell_is_found_and_without_one_a_baseline_leads():
    telling, silent = study(steps_table(tell=0.5)), study(steps_table())

    assert {by_name(telling)[name].status for name in ("repeated_failure", "learned")} == {"OK"}
    assert telling.verdict.detector in ("repeated_failure", "learned")
    assert by_name(silent)["repeated_failure"].status == "NO_SKILL"
    assert silent.verdict.detector in ("steps", "spend")
    assert silent.controls["planted"].beats_null


@pytest.mark.parametrize("models", [("weak",), ("a", "b", "c")])
def test_where_only_length_tells_a_plain_null_is_fooled_and_ours_is_not(models):
    studies, beaten = 80, {True: [], False: []}
    for seed in range(studies):
        runs = runs_in(steps_table(120, seed, models))
        scorers = [noise(runs, seed), LEARNED.scorer(runs, 10)]
        for by_length, found in beaten.items():
            shuffled = PermutationNull.of(runs, by_length, 99, seed)
            found.append([max_null(shuffled.excess(s)[None], 0.05)[0][0] <= 0.05 for s in scorers])

    assert np.mean(beaten[False], axis=0).min() > 0.3
    assert np.mean(beaten[True], axis=0).max() <= 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / studies)


def test_folds_hold_out_the_repository_in_a_swe_bench_id_unless_a_table_says_otherwise():
    task = pl.format("own__{}-{}", "group", pl.col("task").str.tail(3))
    steps = read(steps_table(30).with_columns(task=task).drop("group"))

    by_id, listed = Runs.of(steps, {}, 0), Runs.of(steps, dict.fromkeys(steps["task"], "one"), 0)

    assert by_id.grouped and by_id.table.select("group", "fold").n_unique() == 6
    assert not listed.grouped


def test_shuffled_grades_are_rarely_ok():
    table, studies, passes = steps_table(80, tell=0.5), 60, 0
    grades = table.unique("task", maintain_order=True).select("task", "passed")
    for seed in range(studies):
        shuffled = grades.with_columns(pl.col("passed").shuffle(seed))
        runs = runs_in(table.drop("passed").join(shuffled, "task"))
        validations = [CrossValidation.of(one, runs, QUICK) for one in DETECTORS if one.deployable]
        decisions, _ = decide(validations, runs, 99, seed)
        passes += any(decision.status == "OK" for decision in decisions.values())

    assert passes / studies <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / studies)


def test_a_tasks_runs_share_a_fold_and_count_once():
    alone = steps_table(60).drop("group")
    copies = pl.concat(alone.with_columns(run=pl.lit(str(copy))) for copy in range(4))
    settings = Escalation(permutations=100, resamples=1000)

    once, four_times = (by_name(study(t, None, settings))["steps"] for t in (alone, copies))

    assert runs_in(copies).table.select("task", "fold").n_unique() == 60
    for end in ("value", "low", "high"):
        assert getattr(four_times.auroc, end) == pytest.approx(getattr(once.auroc, end))
    bars = [row.null.auroc_to_beat for row in (once, four_times)]
    assert bars[0] == pytest.approx(bars[1], abs=0.04)


def test_stamps_give_an_offline_status_on_the_runs_that_have_them(simulated):
    stamp = pl.when(pl.col("group") != "atlas").then("stamp")

    metrics = study(simulated.with_columns(stamp))

    row = by_name(metrics)["repeated_stamp_after_edit"]
    assert row.status == "OK_OFFLINE_ONLY"
    assert row.runs == simulated.filter(pl.col("group") != "atlas")["task"].n_unique()
    assert metrics.verdict.detector != row.detector


def test_one_altered_run_voids_every_result():
    metrics = study(steps_table(tell=0.5).with_columns(authentic=pl.col("task") != "t007"))

    assert {row.status for row in metrics.detectors} == {"AUTHENTICITY_FAILED"}
    assert all(row.auroc.value is None for row in metrics.detectors)
    assert "t007" in metrics.headline


def test_the_order_of_rows_changes_nothing():
    table = steps_table(50, models=("a", "b"), tell=0.2)

    assert plain(study(table)) == plain(study(table.sample(fraction=1, shuffle=True, seed=1)))


def test_each_model_keeps_the_false_alarm_rate():
    short = steps_table(200)
    long = pl.concat(short.with_columns(pl.col("step") * 3 + extra) for extra in range(3))
    table = pl.concat([short, long.with_columns(run=pl.lit("slow"), model=pl.lit("slow"))])
    runs, alone = runs_in(table), CrossValidation.of(NAMED["steps"], runs_in(short), QUICK)

    both = CrossValidation.of(NAMED["steps"], runs, QUICK)

    raised = both.alarms[0.05].raised[(runs.table["model"] == "weak").to_numpy()]
    assert raised.any() and (raised == alone.alarms[0.05].raised).all()
    limit = alone.threshold_to_deploy(0.05)
    assert by_name(study(table))["steps"].threshold_by_model == {
        "slow": 3 * limit + 2,
        "weak": limit,
    }
