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
        Path(name).parent.mkdir(exist_ok=True)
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


def test_litellms_sessions_are_groups_and_a_failure_keeps_its_model():
    calls = [("alias", "failure"), ("large", "success"), ("large", "success")]
    common = {"trace_id": "session", "model_id": "d1"}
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
    attempts = log_of("l.jsonl", lines(records))[0]
    assert attempts["task"].to_list() == ["session#0", "session#0", "session#1"]
    assert attempts.select("model", "group").unique().rows() == [("large", "session")]
