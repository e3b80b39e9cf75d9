import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import polars as pl
import pytest

from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.readers.fetch import fetch
from routeaudit.workflow.jobs.import_outcomes import import_outcomes

HEADER = "task,model,passed,cost\n"
CLEAN = HEADER + "007,größer,1,1234.5\n007,small,0,0.12\nNA,größer,0,2\nNA,small,1,\n"
EXPECTED = [
    ("007", "größer", True, 1234.5),
    ("007", "small", False, 0.12),
    ("NA", "größer", False, 2.0),
    ("NA", "small", True, None),
]
FRAME = pl.DataFrame(EXPECTED, ["instance_id", "model", "resolved", "cost_usd"], orient="row")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imported(text=None, path="in.csv", models=(), registry=None, **options):
    if text is not None:
        Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    outputs = Path("prices.json"), Path("out.parquet"), Path("out.csv"), Path("summary.json")
    sources = [Source(path=path, **options)]
    import_outcomes(sources, [], [], [*models], Registry(**registry or {}), [], *outputs)
    return pl.read_parquet("out.parquet")


def cells(table):
    return table.select("task", "model", "passed", "cost").rows()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        "Model runs, March\n\n" + CLEAN.replace("\nNA", "\n,,,\n\nNA") + "\n\n",
        "sep=,\n" + CLEAN.replace("\n", ",\n"),
        " Task ID , MODEL,Pass,Cost (USD)\n" + CLEAN.removeprefix(HEADER).replace(",", " , "),
        HEADER
        + '007,größer,TRUE,"$1,234.50"\n007,small,no,$0.12\nNA,größer,Fail,2 USD\nNA,small,yes,n/a',
        ",task,model,passed,cost\n"
        + "".join(f"{n},{row}\n" for n, row in enumerate(CLEAN.split()[:0:-1])),
        "id,größer,small,größer_cost,cost small,remarks\n007,1,0,1234.5,0.12,a\nNA,0,100%,2,,b\n",
    ],
)
def test_a_table_as_people_save_it(text):
    assert cells(imported(text)) == EXPECTED


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("parquet", FRAME.write_parquet),
        ("jsonl", FRAME.write_ndjson),
        ("json", FRAME.write_json),
        ("xlsx", partial(FRAME.write_excel, position="B3")),
    ],
)
def test_other_formats(suffix, write):
    write(f"my [1] file.{suffix}")
    assert cells(imported(path=f"my [1] file.{suffix}")) == EXPECTED


def test_other_column_names_and_a_pass_mark():
    table = imported(
        "q,who,grade\na,m,85%\nb,m,0.4\n",
        columns={"task": "q", "model": "who", "passed": "grade"},
        pass_at=0.5,
    )
    assert table["passed"].to_list() == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "in.csv: there are no rows"),
        (HEADER, "in.csv: there are no rows"),
        (
            HEADER + "a,m,1,1\n\na,m,0,1\n",
            "row 4: a second record of task 'a'.*first is at in.csv, row 2",
        ),
        (HEADER + "a,m,1,1\na,m,1,1\n", "row 3: a second record"),
        (HEADER + "a,m,1,1\nb,M,1,1\n", "row 3: .*in other letter case"),
        (HEADER + "a,m,1,1\nb,m.,1,1\n", "row 3: .*or spelling"),
        (HEADER + "a,\u00e9,1,1\na,e\u0301,1,1\n", "row 3: a second record of task"),
        (HEADER + "a,m,1,-1\n", "row 2: cost is '-1', which is negative"),
        (HEADER + "a,m,1,inf\n", "row 2: cost is 'inf', not a finite number"),
        (HEADER + "a,m,1,NaN\n", "row 2: cost is 'NaN'"),
        (HEADER + "a,m,1,€2\n", "row 2: cost is '€2'"),
        (HEADER + 'a,m,1,"1,234"\n', "row 2: .*may group digits or be decimal"),
        (HEADER + "a,m,1,1\nb,m,1,0,12\n", "row 3: the row is malformed"),
        (HEADER + 'a,m,1,1\n"b,m,1,1\nc,m,1,1\n', "row 3: the row is malformed"),
        (HEADER + "a,m,0.5,1\n", "row 2: passed is '0.5'.*pass_at"),
        (HEADER + "a,m,maybe,1\n", "row 2: passed is 'maybe'"),
        (HEADER + "a,,1,1\n", "row 2: model is blank"),
        (HEADER + "a,m,,1\n", "no row has an outcome"),
        ("task,model,passed,stop_reason\na,m,0,solved\n", "row 2: passed is False but"),
        ("task,model,passed,Passed\na,m,0,1\n", "are the same header"),
        ("thing,model,passed\na,m,1\n", "no column for task. It has thing, model and passed"),
        ("task,m,lines\na,1,40\n", "lines is '40'.*list the models"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_input_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        imported(text)


def test_an_unknown_model_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'small'"):
        imported(CLEAN, models=["smal"])


def test_a_blank_or_broken_attempt_is_no_outcome_but_its_spend_is_kept():
    rows = "a,m,,1,\nb,m,0,2,provider_error\nb,m,1,4,\nc,m,,8,Step limit\n"
    table = imported("task,model,passed,cost,stop_reason\n" + rows)
    assert cells(table) == [("b", "m", True, 4), ("c", "m", False, 8)]
    assert json.loads(Path("summary.json").read_text())["spend"] == 15


def test_a_blank_arm_is_the_default_one():
    text = "task,model,arm,passed\na,m,high,1\nb,m,high,1\nc,m,,1\nd,m,default,1\na,m,low,0\n"
    assert imported(text)["arm"].to_list() == ["high", "low", "high", "high", "high"]
    declared = imported(text, registry={"models": {"m": {"default_arm": "low"}}})
    assert declared["arm"].to_list() == ["high", "low", "high", "low", "low"]


def test_reruns_on_a_named_arm_leave_the_unnamed_one_the_default():
    rows = "a,m,,1\nb,m,,1\nc,m,,1\na,m,high,0\nb,m,high,0\n"
    assert imported("task,model,arm,passed\n" + rows)["arm"].to_list().count("default") == 3


def test_replicates_may_count_from_one_and_reasons_may_be_a_librarys():
    rows = "a,m,1,0,LimitsExceeded\na,m,2,0,gave up\nb,m,1,0,RateLimitError\n"
    table = imported("task,model,rep,passed,stop_reason\n" + rows)
    assert table["replicate", "stop_reason"].rows() == [(0, "limit"), (1, "gave_up")]
    assert "gave_up" in Path("summary.json").read_text()


def test_names_that_differ_in_a_sign_keep_their_own_costs():
    table = imported("task,r,r+,r_cost,r+ cost\na,1,1,2,40\n")
    assert table["model", "cost"].rows() == [("r", 2), ("r+", 40)]


def test_a_blank_column_and_a_chain_of_thought_are_passed_over():
    table = imported(f"task,model,passed,cost,cost_usd,reasoning\na,m,1,,3,{'I think ' * 9}\n")
    assert table["arm", "cost"].rows() == [("default", 3)]


def test_tokens_are_priced_without_charging_cached_ones_twice():
    registry = {"models": {"m": {"price": {"input": 2, "output": 10, "cache_read": 0.5}}}}
    text = 'task,model,passed,in_tok,out_tok,cached_tokens\na,m,1,"3,000,000",100000,2000000\n'
    assert imported(text, registry=registry)["estimated_cost"].item() == pytest.approx(2 + 1 + 1)


def test_a_formula_stays_text_in_the_csv():
    assert imported(HEADER + "a,=1+1,1,1\n")["model"].item() == "=1+1"
    assert "a,'=1+1," in Path("out.csv").read_text()


def test_folders_of_runs_with_either_shape_of_report():
    def write(path, document):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(json.dumps(document))

    for model, task, status in [
        ("a", "x", "Submitted"),
        ("a", "y", "Submitted"),
        ("b", "x", "LimitsExceeded"),
        ("b", "y", "RateLimitError"),
    ]:
        stats, config = {"instance_cost": 0.5, "api_calls": 3}, {"model": {"model_name": model}}
        info = {"exit_status": status, "model_stats": stats, "config": config}
        write(f"runs/{model}/{task}/{task}.traj.json", {"info": info, "messages": []})
    write("runs/a/logs/x/report.json", {"x": {"resolved": True}})
    write("runs/b/summary.json", {"resolved_ids": [], "empty_patch_ids": ["x", "y"]})
    table = imported(path="runs").select("task", "model", "passed", "stop_reason")
    assert table.rows() == [("x", "a", True, "solved"), ("x", "b", False, "limit")]


def test_a_runs_folder_gives_the_checks_that_a_coding_team_has():
    runs = {"clean": ("diff", []), "breaks": ("diff", ["test_old"]), "empty": ("", None)}
    Path("runs").mkdir()
    Path("runs/ids.json").write_text(json.dumps({"resolved_ids": [], "unresolved_ids": [*runs]}))
    for task, (patch, broken) in runs.items():
        info = {"exit_status": "Submitted", "submission": patch}
        Path(f"runs/{task}.traj.json").write_text(json.dumps({"info": info, "messages": []}))
        report = {"resolved": False, "tests_status": {"PASS_TO_PASS": {"failure": broken}}}
        Path(f"runs/{task}.json").write_text(json.dumps({task: report} if patch else {}))
    table = imported(path="runs").select("task", "submitted", "no_regression")
    assert table.rows() == [("breaks", True, False), ("clean", True, True), ("empty", False, False)]


def test_a_url_is_fetched_once_and_never_replaces_a_file():
    Path("served").mkdir()
    Path("served/in.csv").write_bytes(CLEAN.encode())
    sha256 = hashlib.sha256(CLEAN.encode()).hexdigest()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="served")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/in.csv?token=secret"
        assert fetch(Source(url=url, sha256=sha256)).read_bytes() == CLEAN.encode()
        with pytest.raises(InputError, match=r"in\.csv: the download doesn't have sha256"):
            fetch(Source(url=url, sha256="0" * 64))
        server.shutdown()
    assert fetch(Source(url=url, sha256=sha256)).exists()
    Path("mine.csv").write_text("precious")
    with pytest.raises(InputError, match="Move it away"):
        fetch(Source(url=url, sha256=sha256, path="mine.csv"))
    assert Path("mine.csv").read_text() == "precious"
