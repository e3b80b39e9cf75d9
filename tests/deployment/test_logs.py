import json
import os
import subprocess
import sys

import polars as pl
import pytest

from routeaudit.config.registry import Price, Registry
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import read_json
from routeaudit.llm.scripted import Answer, ScriptedServer
from routeaudit.workflow.jobs.import_attempts import import_attempts

pytestmark = pytest.mark.xdist_group("logs")
LOG = """\
Timestamp;Task;Model;Cost (USD);Passed;cached_tokens
13.03.2026 10:01;007;<script>;1,00;yes;1000000
13.03.2026 10:00;007;=1+1;0,25;no;0
14.03.2026 10:00;NA;=1+1;0,25;;0
15.03.2026 10:00;c;=1+1;0,25;no;0
15.03.2026 10:05;c;=1+1;0,25;no;0
16.03.2026 10:00;d;=1+1;;yes;0
"""
PRICES = {"models": {"<script>": {"price": {"input": 2, "output": 8, "cache_read": 0.5}}}}

# LiteLLM's own router writes the records: a fallback, a cache hit, and a model with no price.
ROUTER = """
import json, sys, time, litellm, litellm.cost_calculator
from litellm.integrations.custom_logger import CustomLogger

records = []
class Keep(CustomLogger):
    def log_success_event(self, kwargs, *args, **more):
        records.append(kwargs["standard_logging_object"])
    log_failure_event = log_success_event

litellm.callbacks = [Keep()]
models = {"small": "gpt-4o-mini", "large": "gpt-4o", "odd": "unheard-of"}
server = {"api_base": sys.argv[1], "api_key": "none", "max_retries": 0, "max_tokens": 10}
router = litellm.Router(
    [{"model_name": name, "litellm_params": server | {"model": "openai/" + model}}
     for name, model in models.items()],
    fallbacks=[{"small": ["large"]}], num_retries=0, cache_responses=True)
for model, ticket, expected in [("small", "T1", 2), ("large", "T1", 3), ("odd", "T2", 4)]:
    router.completion(model, [{"role": "user", "content": "private"}],
                      metadata={"spend_logs_metadata": {"ticket": ticket}})
    while len(records) < expected:
        time.sleep(0.01)
    time.sleep(0.2)
print(json.dumps(records, default=str))
"""


def imported(folder, log, outcomes=None, **source):
    table, summary = folder / "attempts.parquet", folder / "summary.json"
    if outcomes:
        (folder / "outcomes.csv").write_text(outcomes)
    verified = [Source(path=folder / "outcomes.csv")] if outcomes else []
    logs, prices = [Source(path=log, **source)], folder / "prices.json"
    import_attempts(logs, [], verified, None, Registry(), prices, table, summary)
    return pl.read_parquet(table), read_json(summary)["warnings"]


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    return tmp_path / "log.csv"


@pytest.fixture(scope="module")
def records():
    environment = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1010}
    usage["prompt_tokens_details"] = {"cached_tokens": 600}
    answer = Answer("private", mangle=lambda reply: reply | {"usage": usage})
    prices = dict.fromkeys(["gpt-4o", "unheard-of"], Price(input=0, output=0))
    with ScriptedServer(lambda request: answer, prices) as server:
        command = [sys.executable, "-c", ROUTER, server.url]
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, timeout=120)
    return json.loads(done.stdout.splitlines()[-1])


def test_a_saved_log_gives_a_report_beside_its_backtest(log, tmp_path, routeaudit):
    rows = "".join(f"t{n},=1+1,{n % 2},0.1\nt{n},<script>,1,1\n" for n in range(10))
    (tmp_path / "backtest.csv").write_text("task,model,passed,cost\n" + rows)
    (tmp_path / "models.yaml").write_text(json.dumps(PRICES))
    (tmp_path / "live.yaml").write_text(
        "deployment: log.csv\noutcomes: backtest.csv\nregistry: models.yaml\n"
        "routing: {resamples: 100}\ndeployment_audit: {strategy: price_cascade}\n"
    )
    done = routeaudit(tmp_path, "run", "live.yaml", "deployment")
    assert "at least $2.00" in done.stdout
    metrics = read_json(tmp_path / "results/live/deployment/metrics.json")
    assert (metrics["spend"], metrics["escalation_rate"]) == (2, 0.25)
    assert (metrics["verified_share"], metrics["cache"]["saving"]) == (0.75, 1.5)
    assert metrics["live"]["pass_rate"]["value"] == pytest.approx(2 / 3)
    gaps = read_json(tmp_path / "results/live/deployment/backtest.json")["gaps"]
    assert gaps["cost_per_task"]["gap"]["value"] == pytest.approx(2.25 / 4 - 0.6)
    assert gaps["pass_rate"]["gap"]["value"] == pytest.approx(-1 / 3)


def test_one_attempt_gives_a_page_and_no_verdict(tmp_path, routeaudit):
    (tmp_path / "log.csv").write_text("time,task,model,cost\n2026-01-01,a,<script>,0\n")
    (tmp_path / "one.yaml").write_text("deployment: log.csv\n")
    assert "can't be known" in routeaudit(tmp_path, "run", "one.yaml").stdout
    page = (tmp_path / "results/one/report.html").read_text()
    assert "UNTESTED" in page
    assert page.count("<script>") == 1


def test_outcomes_join_the_last_attempt(log, tmp_path):
    attempts, warnings = imported(tmp_path, log, "task,passed\nNA,1\n007,1\ngone,0\n")
    assert attempts.filter(task="NA")["passed"].to_list() == [True]
    assert attempts.filter(task="007")["passed"].to_list() == [False, True]
    [warning] = warnings
    assert warning.startswith("No attempt in the log matches 1 outcome: `task` is 'gone'")


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ("task,passed\nNA,1\nNA,0\n", "row 3: a second record"),
        ("task,model,passed\n007,=1+1,1\n", "row 2: the log has another"),
        ("task,passed\n7,1\n", "no outcome matches"),
    ],
)
def test_outcomes_that_do_not_fit_are_refused(log, tmp_path, outcomes, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, log, outcomes)


def test_a_call_that_succeeded_is_not_a_task_that_passed(log, tmp_path):
    log.write_text(LOG.replace("Passed", "success"))
    assert imported(tmp_path, log)[0]["passed"].count() == 0
    assert imported(tmp_path, log, columns={"passed": "success"})[0]["passed"].count() == 5


def test_overlapping_exports_are_refused(tmp_path):
    (tmp_path / "logs").mkdir()
    for name in ("monday.csv", "week.csv"):
        (tmp_path / "logs" / name).write_text(LOG)
    with pytest.raises(InputError, match="The files overlap"):
        imported(tmp_path, tmp_path / "logs")


@pytest.mark.parametrize("layout", ["lines", "list", "folder"])
def test_litellm_records_are_read_as_they_are(records, tmp_path, layout):
    path, twice = tmp_path / "logs", [*records, records[1]]
    if layout == "folder":
        path.mkdir()
        for number, record in enumerate(twice):
            (path / f"{number}.json").write_text(json.dumps(record, indent=1))
    else:
        lines = "\n".join(map(json.dumps, twice))
        path.write_text(lines if layout == "lines" else json.dumps(twice))
    attempts, warnings = imported(tmp_path, path)
    failed, fallback, hit, unpriced = attempts.sort("time").to_dicts()
    assert failed["task"] == fallback["task"] != hit["task"]
    assert (failed["model"], failed["cost"], hit["cost"]) == ("openai/gpt-4o-mini", 0, 0)
    assert fallback["cost"] == hit["cache_saving"] == records[1]["response_cost"] > 0
    full_price = 1000 * 2.5e-6 + 10 * 1e-5
    assert fallback["cost"] + fallback["cache_saving"] == pytest.approx(full_price)
    assert unpriced["cost"] is None
    assert warnings == ["Left out, as logged twice: 1 record."]


def test_the_user_names_the_field_that_holds_the_task(records, tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    columns = {"task": "metadata.spend_logs_metadata.ticket"}
    attempts, _ = imported(tmp_path, path, "task,passed\nT1,1\n", columns=columns)
    assert attempts["task"].to_list() == ["T1", "T1", "T1", "T2"]
    assert attempts["passed"].to_list() == [None, None, True, None]
    with pytest.raises(InputError, match=r"no record has the field 'metadata\.ticket'"):
        imported(tmp_path, path, columns={"task": "metadata.ticket"})
    path.write_text(path.read_text()[:-50])
    with pytest.raises(InputError, match="row 4: this is not a JSON object"):
        imported(tmp_path, path)
