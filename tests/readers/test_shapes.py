"""Tables in the shapes that people have them in, and the guesses that are never made."""

import gzip
import json
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from routeaudit import InputError, audit
from routeaudit.config.registry import Registry
from routeaudit.config.source import Source
from routeaudit.readers.attempts import read_attempts
from routeaudit.readers.outcomes import read_outcomes

CELLS = [
    ("a", "small", 1, 0.1),
    ("b", "small", 0, 0.1),
    ("a", "large", 1, 2.0),
    ("b", "large", 1, 2.0),
]
RECORDS = [dict(zip(["task", "model", "passed", "cost"], cell, strict=True)) for cell in CELLS]
FREE = {"input": 0, "output": 0}
NESTED = [
    {
        "task": t,
        "model": m,
        "success": True,
        "result": {"score": p, "tries": [0, p]},
        "usage": {"cost": c},
    }
    for t, m, p, c in CELLS
]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(files, models=(), registry=None, prices=None, **source):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    path = source.pop("path", None) or Path(next(iter(files))).parts[0]
    known = Registry.model_validate(registry or {})
    return read_outcomes([Source(path=path, **source)], [*models], known, prices=prices)


def keyed(model):
    return {t: {"resolved": bool(p), "cost": c} for t, m, p, c in CELLS if m == model}


SHAPES = {
    "a path": ({"o.jsonl": lines(NESTED)}, {"columns": {"passed": "result.score"}}),
    "a last item": ({"o.json": NESTED}, {"columns": {"passed": "result.tries[-1]"}}),
    "wrapped": ({"o.json": {"meta": {"v": 1}, "data": {"rows": RECORDS}}}, {}),
    "one of two lists": ({"o.json": {"rows": RECORDS, "errors": [{}]}}, {"records": "rows"}),
    "gzip": ({"o.jsonl.gz": lines(RECORDS)}, {}),
    "a file per model": ({f"o/{m}.json": keyed(m) for m in ("small", "large")}, {}),
    "a file per subject": (
        {
            "o/x.csv.gz": "task,small,large,small_cost,large_cost\na,1,1,0.1,2",
            "o/y.csv": "task,model,passed,cost\nb,small,0,0.1\nb,large,1,2",
            "o/README.md": "Notes",
        },
        {},
    ),
    "a bill in two parts": (
        {"o.jsonl": lines(r | {"cost": 0, "byok_usage_inference": r["cost"]} for r in RECORDS)},
        {},
    ),
    "a frame's columns": (
        {"o.json": {k: dict(enumerate(r[k] for r in RECORDS)) for k in RECORDS[0]}},
        {},
    ),
    "keyed by row": ({"o.json": dict(enumerate(r | {"task_id": r["task"]} for r in RECORDS))}, {}),
    "a record per file": ({f"o/{n}.json": record for n, record in enumerate(RECORDS)}, {}),
    "a folder per model": ({f"o/{m}/results.json": keyed(m) for m in ("small", "large")}, {}),
    "an object per model": (
        {"o.json": {t: {m: keyed(m)[t] for m in ("small", "large")} for t in "ab"}},
        {},
    ),
    "JSON under another ending": ({"o.log": lines(RECORDS)}, {}),
    "a list under .jsonl": ({"o.jsonl": RECORDS}, {}),
    "odd keys and half a character": (
        {"o.jsonl": lines(r | {"x": {"größe.1": r["passed"], "reply": "\ud83d"}} for r in RECORDS)},
        {"columns": {"passed": "x.größe.1"}},
    ),
    "a model as an object": (
        {"o.json": [r | {"model": {"name": r["model"]}} for r in RECORDS]},
        {},
    ),
    "a bill that was passed on": (
        {"o.json": [r | {"upstream_inference_cost": r["cost"]} for r in RECORDS]},
        {},
    ),
    "a score and a mark": (
        {"o.json": [r | {"passed": 1, "score": 0.2 + r["passed"] / 2} for r in RECORDS]},
        {"pass_at": 0.5},
    ),
    "replies under the models' names": (
        {
            "o.csv": "task,small_is_correct,small,large_pass,large,small_usd,large_usd\n"
            "a,1,0,1,0,0.1,2\nb,0,1,1,0,0.1,2"
        },
        {},
    ),
    "ids that run on through the files": (
        {
            "o/small.csv": "id,prompt,question,passed,cost\n1,v1,a,1,0.1\n2,v1,b,0,0.1",
            "o/large.csv": "id,prompt,question,passed,cost\n3,v1,a,1,2\n4,v1,b,1,2",
        },
        {},
    ),
    "a row's own id": (
        {
            "o.jsonl": lines(
                {"id": n, "prompt": t, "model": m, "passed": p, "cost": c}
                for n, (t, m, p, c) in enumerate(CELLS)
            )
        },
        {},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_cells(shape):
    files, source = SHAPES[shape]
    assert {*read(files, **source)[0].select("task", "model", "passed", "cost").rows()} == {*CELLS}


def test_a_path_reaches_into_parquet_and_frames():
    pl.DataFrame(NESTED).write_parquet("o.parquet")
    source = {"columns": {"passed": "result.score"}}
    assert read({}, path="o.parquet", **source)[0]["passed"].sum() == 3
    assert audit({"path": pl.DataFrame(NESTED)} | source).metrics.spend == pytest.approx(4.2)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"o.jsonl": lines(NESTED)}, r"true on every row.*may be result\.score"),
        ({"o.csv": "task,model,success,score\na,m,1,0\nb,m,0,1"}, "success and score may each"),
        ({"o.csv": "task,model,correct,resolved\na,m,1,0"}, "resolved and correct may each"),
        ({"o.csv": "id,model,passed\n1,m,1\n2,n,0"}, "names the result and not the task"),
        ({"o.jsonl": lines([RECORDS[0] | {"passed": [False, True]}])}, r"a list.*passed\.-1"),
        ({"o.csv": "task,small,large\na,1,ja\nb,0,nein"}, "'large' has the marks 'ja' and 'nein'"),
        ({"o.csv": "task,small,large,is_hard\na,1,1,0"}, "'is_hard' may be a model's grades"),
        ({"o.csv": "task,a,b,a_cost,b_cost,tricky\nt,1,1,1,2,0"}, "'tricky' may be"),
        ({"o.csv": "task,model,success,error\na,m,1,\nb,m,0,429"}, "false only where there is an"),
        ({"o.csv": "task,model,result\na,m,ok\nb,m,NA"}, "`result` is true on every row"),
        (
            {
                "o.json": [
                    {"task": 1, "success": 0},
                    {"task": 2, "success": 1, "a": {"b": {"score": 0}}},
                ]
            },
            r"success and a\.b\.score",
        ),
        ({"o.csv": "task,model,passed,cost,total_cost\na,m,1,1,3"}, "cost and total_cost may"),
        (
            {"o.csv": "id,model,prompt,passed\n1,m,A,1\n2,m,B,0\n1,n,B,1\n2,n,A,1"},
            "ids don't match",
        ),
        (
            {"o/x.csv": "task,engine,passed\na,m,1", "o/y.csv": "task,engine,passed\nb,m,1"},
            "they are no models",
        ),
        ({"o/m/x.csv": "task,passed\na,1", "o/n/y.csv": "task,passed\na,1"}, "its folder's may"),
        (
            {"o.json": {"m": {"a": 1, "b": 0, "c": 1}, "n": {"a": 1, "b": 1}}},
            "m and n may be models",
        ),
        (
            {"o.csv": "task,m,n\n" + "".join(f"{t},1,grade {'ABCD'[t % 4]}\n" for t in range(8))},
            "'n' has the marks",
        ),
        ({"o.csv": "task,m_pass,n_pass,tricky\na,1,1,0"}, "'tricky' may be"),
        ({"o.csv": "task,m,n,tricky\na,1,1,False"}, "'tricky' may be"),
        ({"o.json": {"rows": RECORDS, "errors": [{}]}}, "records under rows and errors"),
        ({"o/notes.md": "", "o/a.png": ""}, r"has 1 \.png file and 1 \.md file.*Inspect's logs"),
        ({"o.jsonl": lines([{"startTime": 1, "response_cost": 0}])}, "goes under `deployment:`"),
    ],
)
def test_what_could_be_misread_is_named(files, message):
    with pytest.raises(InputError, match=message):
        read(files)


def test_a_guess_is_told_and_a_sheet_can_be_chosen():
    with xlsxwriter.Workbook("o.xlsx") as book:
        for name, header in {
            "Pilot": "task model passed cost",
            "March": "id model success",
        }.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate([header.split(), *CELLS]):
                sheet.write_row(number, 0, row[: len(header.split())])
    with pytest.raises(InputError, match="'Pilot' and 'March' both"):
        read({}, path="o.xlsx")
    assert read({}, path="o.xlsx", sheet="March")[1].choices == [
        "The column `id` is read as task.",
        "The column `success` is read as passed.",
    ]


def test_a_wide_table_keyed_by_prompt_gives_text_replies_and_replicates():
    table = "prompt,a,a|model_response,b,b_answer\nWhy?,1,7,0,8\nHow?,1,2,1,2\nWhy?,0,9,1,7"
    cells = read({"o.csv": table})[0]
    assert cells.filter(model="a").select("task", "replicate", "answer").rows() == [
        ("How?", 0, "2"),
        ("Why?", 0, "7"),
        ("Why?", 1, "9"),
    ]
    assert cells["text"].drop_nulls().to_list() == ["How?", "Why?"]


def test_anthropics_cache_tokens_are_beside_the_input():
    header = "task,model,passed,input_tokens,cache_creation_input_tokens,cache_read_input_tokens"
    price = {"input": 1, "output": 5, "cache_read": 0.1, "cache_write": 1.25}
    files = {"o.csv": f"{header},output_tokens\nt,m,1,1000,200,500,10"}
    cells = read(files, registry={"models": {"m": {"price": price}}})[0]
    assert cells["estimated_cost"][0] == pytest.approx((1000 + 250 + 50 + 50) / 1e6)


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"inputTokens": 9, "cacheReadInputTokens": 5, "cacheWriteInputTokens": 2}, (16, 4, 5)),
        ({"input_tokens": 9, "cache_read": 50}, (59, 4, 50)),
        ({"input_tokens": 9, "cache_read_tokens": 5, "total_tokens": 18}, (14, 4, 5)),
        ({"input_tokens": 9, "cached_input_tokens": 5}, (9, 4, 5)),
        ({"input_tokens": 9, "reasoning_tokens": 3, "total_tokens": 16}, (9, 7, None)),
        ({"input_tokens": 9, "reasoning_tokens": 3, "total_tokens": 13}, (9, 4, None)),
    ],
)
def test_tokens_that_are_counted_apart_are_added(usage, tokens):
    usage = usage | {"output_tokens": 4}
    cell = {"task": "t", "model": "m", "passed": 1}
    wide = {"task": "t", "m": 1} | {f"m_{name}": value for name, value in usage.items()}
    for record in [cell | usage, cell | {"usage": usage}, *[wide] * ("cache_read" not in usage)]:
        cells = read({"o.json": [record]}, registry={"models": {"m": {"price": FREE}}})[0]
        assert cells.select("input_tokens", "output_tokens", "cached_tokens").row(0) == tokens


@pytest.mark.parametrize(
    ("more", "told"),
    [
        ({"search_cost": 2}, "No cost is counted from `search_cost`"),
        ({"input_cost": 0.25, "output_cost": 0.75}, ""),
        ({"error": "HTTP 429"}, "came with an `error`"),
    ],
)
def test_a_bill_or_an_error_that_is_not_read_is_named(more, told):
    record = {"task": "t", "model": "m", "passed": 0, "cost": 1} | more
    warnings = read({"o.json": [record]})[1].warnings
    assert [told in warning for warning in warnings] == [True] * bool(told)


@pytest.mark.parametrize(
    ("header", "text", "told"), [("prompt", ["Why?"], "shortest"), ("text", [], "may be the reply")]
)
def test_a_task_in_two_wordings(header, text, told):
    for model, words in {"m": "Be brief. Why?", "n": "Why?"}.items():
        Path(f"{model}.csv").write_text(f"task,model,passed,{header}\nt,{model},1,{words}")
    cells, summary = read_outcomes([Source(path="m.csv"), Source(path="n.csv")], [], Registry())
    assert cells["text"].drop_nulls().to_list() == text and told in summary.warnings[0]


def test_bills_beside_tokens_name_the_setting_that_compares_them():
    rows = "".join(f"{t},gpt-4o,1,0.5,1000,0\n{t},ours,1,,1000,0\n" for t in "ab")
    Path("o.csv").write_text(f"task,model,passed,cost,input_tokens,output_tokens\n{rows}")
    ours = {"registry": {"models": {"ours": {"price": {"input": 1, "output": 1}}}}}
    said = repr(audit("o.csv", **ours))
    assert "`routing.cost: estimated`" in said and "no cost at all" not in said
    assert "only one model" not in repr(audit("o.csv", cost="estimated", **ours))


def test_prices_are_looked_up_once_and_the_registry_wins():
    names = ["openai/gpt-4o-mini", "gpt-4o", "ours-7b", "ollama/gpt-4o"]
    rows = "".join(f"t,{name},1,1000000,1000000\n" for name in names)
    files = {"o.csv": f"task,model,passed,input_tokens,output_tokens\n{rows}"}
    registry, kept = {"models": {"gpt-4o": {"price": {"input": 1, "output": 1}}}}, Path("p.json")

    def costs():
        cells, summary = read(files, registry=registry, prices=kept)
        assert "No price is known for ollama/gpt-4o and ours-7b" in summary.warnings[0]
        return dict(cells.drop_nulls("estimated_cost").select("model", "estimated_cost").rows())

    assert costs() == {"gpt-4o": 2, "openai/gpt-4o-mini": pytest.approx(0.75)}
    kept.write_text(kept.read_text().replace('"input": 0.15', '"input": 0.4'))
    assert costs()["openai/gpt-4o-mini"] == pytest.approx(1)


def log_of(name, content):
    Path(name).write_text(content)
    return read_attempts([Source(path=name)], [], None, Registry())


def test_a_log_skips_spans_prefers_the_timestamp_and_doubts_free_tokens():
    rows = ["2026-03-14,42000,t,,0,0", "2026-03-14,42000,t,m,0,900", "2026-03-15,38500,u,m,0,900"]
    attempts, summary = log_of(
        "l.csv", "\n".join(["timestamp,time,task,model,cost,input_tokens", *rows])
    )
    assert attempts["time"].dt.year().to_list() == [2026] * 2 and "1 row" in summary.warnings[0]
    assert attempts["other_cost"].is_infinite().all()


def test_a_column_headed_time_may_be_the_hour_or_a_latency():
    rest = "task,model,cost\n2026-03-14,{},t,m,1"
    attempts = log_of("l.csv", "date,time," + rest.format("10:30"))[0]
    assert str(attempts["time"][0]) == "2026-03-14 10:30:00"
    for latency, message in {900: "may be a latency", 46000: "time and when may each"}.items():
        with pytest.raises(InputError, match=message):
            log_of("l.csv", "when,time," + rest.format(latency))


def test_litellms_table_of_spend_has_failures_under_an_alias_and_unpriced_calls():
    rows = ["1,alias,0,0,failure", "2,large,1,9,success", "3,other,0,9,success"]
    header = "startTime,model_group,request_id,model,spend,total_tokens,status\n"
    attempts = log_of("l.csv", header + "\n".join(f"2026-03-14,alias,{row}" for row in rows))[0]
    assert attempts.select("model", "cost", "never_ran").rows() == [
        ("large", 0, True),
        ("large", 1, False),
        ("other", None, False),
    ]


@pytest.mark.parametrize("write", [lines, lambda records: json.dumps({"data": [*records]})])
def test_litellms_sessions_are_groups_and_a_failure_keeps_its_model(write):
    calls = [("alias", "failure"), ("large", "success"), ("large", "success")]
    common = {"trace_id": "session", "model_group": "alias"}
    records = (
        common
        | {
            "id": n,
            "startTime": 1780000000 + n,
            "model": model,
            "status": status,
            "response_cost": n,
        }
        for n, (model, status) in enumerate(calls)
    )
    attempts = log_of("l.jsonl", write(records))[0]
    assert attempts["task"].to_list() == ["session#0", "session#0", "session#1"]
    assert attempts.select("model", "group").unique().rows() == [("large", "session")]


def test_a_group_is_one_whatever_its_letter_case():
    Path("o.csv").write_text("task,model,passed,repo\na,m,1,Django\nb,m,1,django\nc,m,0,\n")
    cells, _ = read_outcomes([Source(path="o.csv")], [], Registry())
    assert cells["group"].to_list() == ["Django", "Django", None]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("o.csv", "task,model,passed,^a$\na,m,1,2", "can't be headed"),
        ("o.json", '{"a": ' * 100_000, "nested too deeply"),
    ],
    ids=["pattern", "nesting"],
)
def test_an_odd_file_is_refused_in_words(name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=cause):
        audit(name)


def test_a_log_with_tokens_and_no_bills_is_priced_and_says_so():
    models = ["gpt-4o-mini", "mine", "unheard-of"]
    rows = [f"2026-01-01,{task},{model},1000000,100000" for task, model in enumerate(models)]
    Path("log.csv").write_text("\n".join(["time,task,model,input_tokens,output_tokens", *rows]))
    registry = Registry(models={"mine": {"price": {"input": 1, "output": 10}}})

    attempts, summary = read_attempts([Source(path="log.csv")], [], None, registry, [], Path("p"))

    assert attempts["cost"].to_list() == [pytest.approx(0.15 + 0.06), 2, None]
    assert "No price is known for unheard-of" in summary.warnings[0]
    assert "estimates" in summary.warnings[1]
    assert json.loads(Path("p").read_text())["gpt-4o-mini"]["input"] == 0.15
