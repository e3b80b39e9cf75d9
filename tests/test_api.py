import json
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import routeaudit as library
from matrices import cells_of, pair, simulated_world
from routeaudit.policy import load_policy


@pytest.fixture(scope="module")
def tables():
    passed, cost, tasks = simulated_world(120)
    cells = cells_of(passed, cost, tasks=tasks["task"].to_list())
    return cells.select("task", "model", "passed", "cost"), tasks


def test_its_numbers_and_files_equal_the_workflows(routeaudit, tables, tmp_path):
    outcomes, tasks = tables
    outcomes.write_csv(tmp_path / "outcomes.csv")
    tasks.write_csv(tmp_path / "tasks.csv")
    settings = {"embedder": "tfidf", "verifier": {"false_accept": 0.05}, "resamples": 300}
    study = {"outcomes": "outcomes.csv", "tasks": "tasks.csv", "seed": 3, "routing": settings}
    (tmp_path / "s.yaml").write_text(json.dumps(study))
    printed = routeaudit(tmp_path, "run", "s.yaml", "routing").stdout
    built = tmp_path / "results/s/routing"

    for number, given in enumerate(
        [
            (outcomes, tasks),
            (outcomes.to_pandas(), tasks.to_pandas().set_index("task")),
            (tmp_path / "outcomes.csv", str(tmp_path / "tasks.csv")),
        ]
    ):
        result = library.audit(*given, seed=3, **settings)
        result.save(saved := tmp_path / str(number))
        for file in filter(lambda path: path.suffix, built.rglob("*")):
            assert (saved / file.relative_to(built)).read_bytes() == file.read_bytes(), file
    assert result.verdict.sentence in printed
    assert result.policy == load_policy(built / "policy.yaml")
    table = pd.read_csv(built / "strategies.csv")
    assert [*result.strategies] == [*table]
    pd.testing.assert_frame_equal(result.strategies.iloc[:, :11], table.iloc[:, :11])


def test_it_starts_no_workflow_and_writes_nothing(tables, tmp_path):
    tables[0].write_csv(tmp_path / "o.csv")
    tables[1].write_csv(tmp_path / "t.csv")
    code = (
        "import sys, routeaudit;"
        "routeaudit.audit('o.csv', 't.csv', embedder='tfidf')._repr_html_(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"snakemake", "matplotlib"} & {*loaded}
    assert {path.name for path in tmp_path.iterdir()} == {"o.csv", "t.csv"}


def test_a_notebook_shows_the_verdict_with_names_as_text():
    result = library.audit(cells_of(pair(400, 20, 22, 58), [1, 5], ["<b>/../x", "large"]))
    assert "Switching to &lt;b&gt;/../x costs 80% less" in result._repr_html_()
    assert repr(result).startswith("PASS: Switching to <b>/../x costs")
    assert result.metrics.assessments["single:<b>/../x"].file.count("/") == 1


def test_a_wide_frame_with_gaps_and_a_frame_of_other_types_are_read_alike():
    wide = pd.DataFrame(
        {"a": [1, 0, None], "a_cost": [0.1, 0.1, None], "b": [True] * 3, "b_cost": [1, 1, 1]},
        index=pd.Index([7, 8, 9], name="task"),
    )
    long = pl.DataFrame(
        {
            "Task": [7, 8, 9, 7, 8, 9],
            "Model": pl.Series([*"aaabbb"], dtype=pl.Categorical),
            "correct": [1, 0, float("nan"), 1, 1, 1],
            "cost_usd": [0.1, 0.1, float("nan"), 1, 1, 1],
            "nested": [[1]] * 6,
        },
        strict=False,
    )
    pd.testing.assert_frame_equal(library.audit(wide).strategies, library.audit(long).strategies)


@pytest.mark.parametrize(
    ("change", "settings", "words"),
    [
        (lambda t: t, {"control": "m4"}, "unknown setting 'control'. Did you mean 'control_model'"),
        (lambda t: t, {"margin": 5}, "margin can't be 5"),
        (lambda t: t, {"control_model": "m9"}, "'m9' has no outcomes"),
        (lambda t: t.drop("task"), {}, "Rename one of them to task"),
        (lambda t: t.with_columns(cost=-1), {}, "the frame of outcomes, row 0: cost is '-1'"),
        (lambda t: t.clear(), {}, "no rows"),
        (lambda t: t.to_numpy(), {}, "Pass a pandas or polars DataFrame"),
        (lambda t: "nowhere.csv", {}, "nowhere.csv"),
    ],
)
def test_a_fault_is_named(tables, change, settings, words):
    with pytest.raises(library.InputError, match=words):
        library.audit(change(tables[0]), **settings)


def test_columns_of_odd_types_are_read_or_ignored(tables):
    outcomes = tables[0].to_pandas().assign(task=lambda t: t["task"].factorize()[0])
    odd = outcomes.assign(
        task=outcomes["task"] * 1.0,
        latency=pd.Timedelta(milliseconds=1500),
        blob=b"\xff",
        reply=pd.Series(["ab\ud83d"] * len(outcomes), dtype=object),
    )
    halves = [odd[odd["model"] == "m0"], outcomes[outcomes["model"] != "m0"]]
    result = library.audit(halves).metrics
    assert (result.tasks, result.scored["always_cheap"].median_seconds.value) == (120, 1.5)
    timed = library.audit(tables[0].with_columns(seconds=pl.duration(seconds=2)))
    assert timed.metrics.scored["always_cheap"].p95_seconds.value == 2


def test_saving_again_removes_only_the_policies_that_it_saved(tables, tmp_path):
    library.audit(tables[0]).save(tmp_path)
    (mine := tmp_path / "policies/mine.yaml").touch()
    library.audit(tables[0], models=["m0", "m4"]).save(tmp_path)
    assert mine.exists() and not (tmp_path / "policies/single:m1.yaml").exists()
