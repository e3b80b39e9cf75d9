"""The readers of eval tools, on files that the tools wrote: see eval_tools/recipe/remake.py."""

import gzip
import json
import math
import shutil
from copy import deepcopy
from pathlib import Path

import polars as pl
import pytest

from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.formats import format_of
from routeaudit.readers.inspect_files import header_in, samples_in
from routeaudit.readers.json_stream import CHUNK, members
from routeaudit.readers.outcomes import read_outcomes, read_source
from routeaudit.readers.reading import Wanted

FIXTURES = Path(__file__).parent / "eval_tools"
SMALL, LARGE = "openai-api/local/small", "openai-api/local/large"


def read(path, **settings):
    return read_source(Source(path=FIXTURES / path, **settings), Wanted())


def refusal(path, **settings):
    with pytest.raises(InputError) as caught:
        read(path, **settings)
    return str(caught.value)


def files(folder, pattern="*"):
    return sorted((FIXTURES / folder).glob(pattern))


def saved(path, document):
    path.write_text(json.dumps(document))
    return path


def inspect_log(folder, model=None):
    """In Inspect's JSON format, for a test to change."""
    logs = (header_in(path) | {"samples": [*samples_in(path)]} for path in files(folder))
    return next(log for log in logs if model in (None, log["eval"]["model"]))


def promptfoo_eval(name):
    return json.loads(gzip.decompress((FIXTURES / f"promptfoo/{name}.json.gz").read_bytes()))


@pytest.mark.parametrize(
    ("folder", "name", "models", "cells"),
    [
        ("inspect/models", "inspect", 2, 9),
        ("lm_eval/models", "lm-eval", 2, 6),
        ("promptfoo/first.json.gz", "promptfoo", 4, 10),
    ],
)
def test_each_tool_is_recognised_and_gives_a_checked_table(folder, name, models, cells):
    source = Source(path=FIXTURES / folder)
    table, _ = read_outcomes([source], [], Registry())
    assert format_of(source) == name
    assert (table["model"].n_unique(), len(table), table["text"].count()) == (models, cells, 3)
    assert not table["text"].str.contains("Be brief").any()


@pytest.mark.parametrize("path", files("inspect/models"), ids=["first", "second"])
def test_inspect_totals_equal_its_own(path):
    header, table = header_in(path), read(path).table
    [usage] = header["stats"]["model_usage"].values()
    accuracy = header["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    assert table["passed"].mean() == pytest.approx(accuracy)
    assert table["replicate"].n_unique() == header["eval"]["config"]["epochs"]
    assert table["cached_tokens"].sum() == usage["input_tokens_cache_read"]
    assert table["output_tokens"].sum() == usage["output_tokens"]
    assert (table["input_tokens"] + table["output_tokens"]).sum() == usage["total_tokens"]
    assert table["cost"].sum() == pytest.approx(usage.get("total_cost", 0))
    assert table["cost"].count() == len(table) * ("total_cost" in usage)


def test_inspect_grader_on_the_same_model_is_not_counted():
    judged, spent = read("inspect/judged"), ["input_tokens", "output_tokens", "cost", "calls"]
    plain = read("inspect/models").table.filter(model=LARGE).head(2)
    assert judged.table.select(spent).equals(plain.select(spent))
    assert judged.choices == [
        "The grade of sums is `match`. `scorer:` can name another: `model_graded_qa`."
    ]


def test_inspect_older_logs_have_steps_and_count_the_cache_in_the_input(tmp_path):
    log = inspect_log("inspect/judged")
    for sample in log["samples"]:
        solving, grading = (event for event in sample["events"] if event["event"] == "model")
        sample["events"] = [
            solving,
            {"event": "step", "action": "begin", "type": "scorer"},
            grading,
        ]
        solving["output"]["usage"]["input_tokens"] += 8
        del sample["output"]["completion"]
    columns = ["input_tokens", "output_tokens", "answer"]
    table = read(saved(tmp_path / "old.json", log)).table
    assert table.select(columns).equals(read("inspect/judged").table.select(columns))


def test_inspect_partial_credit_is_a_score_until_a_pass_is_set():
    assert read("inspect/judged", scorer="model_graded_qa").table["score"].to_list() == [1, 0.5]
    passes = read("inspect/judged", scorer="model_graded_qa", pass_at=0.5).table["passed"]
    assert passes.to_list() == [True, True]


def test_inspect_errors_and_unscored_samples_are_missing_but_a_limit_fails():
    table = read("inspect/troubles", scorer="right").table
    assert table.select("task", "passed", "stop_reason").rows() == [
        ("troubles/broken", None, "error"),
        ("troubles/endless", False, "step_limit"),
        ("troubles/plain", True, None),
        ("troubles/unscored", None, "error"),
    ]
    assert set(table["text"]) == {"What is 2 + 3?"}


def test_inspect_reply_from_the_cache_has_its_tokens_and_counts_once():
    [second] = files("inspect/cached", "*.json")
    assert read(second).table["input_tokens"].to_list() == [22, 24]
    assert read("inspect/cached").table["task"].to_list() == ["sums/1", "sums/2"]


def test_inspect_retry_replaces_the_run_that_failed():
    failed, retry = (read(path) for path in files("inspect/retried"))
    assert failed.table["passed"].to_list() == [True, True, None]
    assert "didn't finish (error)" in failed.warnings[0]
    both = read("inspect/retried")
    assert both.table.equals(retry.table)
    assert both.table["passed"].to_list() == [True, True, False]


def test_inspect_settings_make_candidates_and_benchmarks_are_segments(tmp_path):
    for folder in ("models", "hot"):
        shutil.copytree(FIXTURES / "inspect" / folder, tmp_path / folder)
    other = inspect_log("inspect/models", LARGE)
    other["eval"] |= {"task": "package/products", "task_id": "other"}
    other["plan"]["config"]["max_tokens"] = 9
    saved(tmp_path / "other.json", other)
    saved(tmp_path / "logs.json", {"other.json": other})  # An eval set's list of its logs.
    table = read(tmp_path).table
    assert set(table["model"]) == {LARGE, f"{SMALL} [default]", f"{SMALL} [temperature=1.0]"}
    assert (table["task"].n_unique(), set(table["segment"])) == (6, {"sums", "package/products"})
    assert len(read(tmp_path, benchmark="products").table) == 3


def test_a_rerun_that_differs_in_no_real_setting_is_a_replicate(tmp_path):
    log = inspect_log("inspect/models", LARGE)
    saved(tmp_path / "first.json", log)
    log["eval"] |= {"task_id": "again", "model_args": {"api_key": "hidden"}}
    log["plan"]["config"] |= {"seed": 2, "max_connections": 50}
    saved(tmp_path / "second.json", log)
    assert set(read(tmp_path).table.select("model", "replicate").rows()) == {(LARGE, 0), (LARGE, 1)}


def test_shuffled_tasks_are_matched_by_content_and_reworded_ones_by_id(tmp_path):
    saved(tmp_path / "a.json", inspect_log("inspect/models", SMALL))
    shuffled, reworded = (inspect_log("inspect/models", LARGE) for _ in range(2))
    for moved, changed in zip(shuffled["samples"], reworded["samples"], strict=True):
        moved["id"] = 4 - moved["id"]
        changed["input"] += " Think first."
    for log, warnings in [(shuffled, 1), (reworded, 0)]:
        saved(tmp_path / "b.json", log)
        reading = read(tmp_path)
        tasks = reading.table.select("task", "text", "input_tokens").unique()
        assert (len(tasks), len(reading.warnings)) == (3, warnings)


def test_inspect_grade_that_is_no_number_is_refused_and_nan_is_missing(tmp_path):
    log = inspect_log("inspect/models", LARGE)
    log["samples"][1]["scores"]["match"]["value"] = math.nan
    assert read(saved(tmp_path / "a.json", log)).table["passed"].to_list() == [True, None, True]
    log["samples"][1]["scores"]["match"]["value"] = "good"
    assert "sample 2, epoch 1: `match` is 'good'" in refusal(saved(tmp_path / "a.json", log))


@pytest.mark.parametrize("path", files("lm_eval", "**/r*.json"), ids=lambda path: path.parent.name)
def test_lm_eval_every_metric_equals_its_own(path):
    for task, totals in json.loads(path.read_text())["results"].items():
        for scorer in (key for key in totals if "," in key and "stderr" not in key):
            table = read(path, benchmark=task, scorer=scorer).table
            assert (len(table), table["passed"].mean()) == (3, pytest.approx(totals[scorer]))


def test_lm_eval_answer_is_the_chosen_filters():
    strict, flexible = (read("lm_eval/models/small", scorer=s) for s in (None, "flexible-extract"))
    assert strict.table["answer"].to_list() == ["5", None, "44"]
    assert flexible.table["answer"].to_list() == ["5", "8", "44"]
    assert "is `exact_match,strict-match`" in strict.choices[0]
    assert strict.table["cost"].count() == 0


def test_lm_eval_pools_benchmarks_and_answers_with_the_likeliest_choice():
    table = read("lm_eval/two").table
    assert (table["task"].n_unique(), set(table["model"])) == (6, {"dummy"})
    choices = table.filter(segment="sums_choice")
    assert ((choices["answer"] == pl.Series(["0", "0", "1"])) == choices["passed"]).all()


def test_lm_eval_samples_find_their_results_or_ask_for_the_model(tmp_path):
    [samples] = files("lm_eval/models/large", "samples*")
    alone = shutil.copy(samples, tmp_path)
    assert "model: NAME" in refusal(alone)
    assert read(alone, model="large").table.drop("file").equals(read(samples).table.drop("file"))


def test_lm_eval_older_rows_come_in_the_order_of_the_filters(tmp_path):
    results, samples = files("lm_eval/models/small")
    shutil.copy(results, tmp_path)
    rows = [json.loads(line) for line in samples.read_text().splitlines()]
    older = ({k: v for k, v in row.items() if k not in ("filter", "metrics")} for row in rows)
    (tmp_path / samples.name).write_text("\n".join(map(json.dumps, older)))
    assert read(tmp_path, scorer="flexible-extract").table["passed"].to_list() == [1, 1, 0]


def test_lm_eval_runs_with_other_shots_are_other_candidates(tmp_path):
    for path in files("lm_eval/models/small"):
        shutil.copy(path, tmp_path)
        changed = path.read_text().replace('"num_fewshot": 0', '"num_fewshot": 5')
        (tmp_path / path.name.replace("_20", "_21")).write_text(changed)
    assert set(read(tmp_path).table["model"]) == {"small [num_fewshot=0]", "small [num_fewshot=5]"}


def test_promptfoo_totals_equal_its_own_for_each_prompt_and_provider(tmp_path):
    document = promptfoo_eval("first")
    table = read(saved(tmp_path / "results.json", document)).table
    for column in document["results"]["prompts"]:
        own = table.filter(model=f"{column['provider']} [prompt={column['label']}]")
        totals, usage = column["metrics"], column["metrics"]["tokenUsage"]
        assert own["passed"].sum() == totals["testPassCount"]
        assert (~own["passed"]).sum() == totals["testFailCount"]
        assert (own["stop_reason"] == "error").sum() == totals["testErrorCount"]
        assert own["input_tokens"].sum() == usage["prompt"]
        assert own["output_tokens"].sum() == usage["completion"]
        assert own["cached_tokens"].sum() == usage["completionDetails"]["cacheReadInputTokens"]
        assert own["seconds"].sum() == pytest.approx(totals["totalLatencyMs"] / 1000)
        assert own["cost"].sum() == pytest.approx(totals["cost"])
    assert table["cost"].null_count() == 6  # The script knows no price.


def test_promptfoo_grade_may_be_its_score_or_a_named_metric():
    assert read("promptfoo/first.json.gz", scorer="right").table["passed"].sum() == 8
    assert read("promptfoo/first.json.gz", scorer="polite").table["passed"].count() == 8
    assert read("promptfoo/first.json.gz", pass_at=0.5).table["passed"].sum() == 8


def test_promptfoo_reply_from_the_cache_is_not_free():
    reading = read("promptfoo/cached.json.gz")
    replayed = reading.table.filter(pl.col("model").str.starts_with("openai"))
    assert replayed.select("passed", "cost", "input_tokens").rows() == [(True, None, None)] * 2
    assert "cache gave 2 replies, whose cost is unknown" in reading.warnings[0]


def test_promptfoo_repeats_are_replicates_and_no_grade_is_missing():
    table = read("promptfoo/troubles.json.gz").table
    assert set(table["model"]) == {f"openai:chat:small [temperature={t}]" for t in (0, 1)}
    assert set(table["replicate"]) == {0, 1}
    # The second test has no assertions, and the third one's grader is down.
    assert set(table.select("task", "passed").rows()) == {("0", True), ("1", None), ("2", None)}


def test_promptfoo_folder_counts_an_eval_once_and_tells_edited_prompts_apart(tmp_path):
    first = promptfoo_eval("first")
    edited = deepcopy(first) | {"evalId": "later"}
    edited["results"]["prompts"][2]["raw"] = "Please: {{question}}"
    edited["results"]["results"][0]["response"]["output"] = "half of \ud83d"
    for name, document in [("a", first), ("copy", first), ("b", edited)]:
        saved(tmp_path / f"{name}.json", document)
    table = read(tmp_path).table
    assert (len(table), table["model"].n_unique()) == (24, 5)


@pytest.mark.parametrize(
    ("path", "settings", "message"),
    [
        ("inspect/troubles", {}, "sample endless, epoch 1: the score is 4, which is not from 0"),
        ("inspect/judged", {"scorer": "f1"}, "Set `scorer:` to one of: match; model_graded_qa"),
        ("inspect/models", {"model": "one"}, "`model:` gives one name, but this holds"),
        ("lm_eval/two", {"benchmark": "sum"}, "Did you mean 'sums'?"),
        ("lm_eval/two", {"scorer": "acc"}, "not every run of sums has a scorer 'acc'"),
        ("promptfoo", {"benchmark": "sums"}, "Remove `benchmark:`"),
        ("promptfoo/first.json.gz", {"format": "inspect"}, "this is not an Inspect log"),
        ("lm_eval/two", {"format": "inspect"}, "there are no samples here"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_remedy(path, settings, message):
    assert message in refusal(path, **settings)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("inspect/hot/*", "not a whole Inspect log"),
        ("inspect/cached/*.json", "broken JSON"),
        ("lm_eval/models/small/samples*", "row 6: broken JSON"),
        ("lm_eval/models/small/results*", "--log_samples"),
        ("promptfoo/first*", "can't be read"),
    ],
)
def test_a_file_that_was_cut_short_is_named(tmp_path, pattern, message):
    [whole] = files(".", pattern)
    (cut := tmp_path / whole.name).write_bytes(whole.read_bytes()[:-100])
    name = format_of(Source(path=whole))
    assert all(part in refusal(cut, format=name, model="m") for part in (cut.name, message))


def test_json_is_streamed_alike_wherever_a_chunk_ends(tmp_path):
    tail = '", "a": {"b": [1e-10, {"c": "é\\n"}, true], "d": []}, "e": 12.5}'
    for length in range(CHUNK - len(tail) - 10, CHUNK):
        (path := tmp_path / "a.json").write_text('{"pad": "' + "x" * length + tail, "utf-8")
        assert [*members(path, "a", "b")][1:] == [
            ("a.b", 1e-10),
            ("a.b", {"c": "é\n"}),
            ("a.b", True),
            ("a.d", []),
            ("e", 12.5),
        ]
