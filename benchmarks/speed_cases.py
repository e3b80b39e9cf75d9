"""The features that `speed.py` times, and their inputs.

A function writes its inputs into the working folder, for a scale of 1 or 10. Its cases then run
there in order, so each is timed without the work of those before it.
"""

import gzip
import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from routeaudit.collect.coding import runs
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.config.routing import MINILM, QUICK_MINILM, TFIDF
from routeaudit.config.study import Study
from routeaudit.files import HOME
from routeaudit.ledger.kinds import RUN
from routeaudit.llm.charge import Charge, totals
from routeaudit.simulated import deployment, outcomes, traces
from routeaudit.tables.toy import toys
from routeaudit.workflow.jobs.simulate_steps import simulate_steps
from routeaudit.workflow.jobs.simulate_traces import write_traces

sys.path.append(str(HOME / "tests" / "readers"))
import harbor_jobs

RECORDED = HOME / "tests" / "readers" / "eval_tools"
EMBEDDERS = {"leaderboard": TFIDF, "minilm": QUICK_MINILM, "minilm-full": MINILM}
CHECK = {"false_accept": 0.1, "false_reject": 0.02}
SERVE = """
import polars as pl
from routeaudit.policy import Attempt, load_policy, record_grade
policy = load_policy("results/text/routing/policies/adaptive.yaml")
cells = {row[:2]: row[2:] for row in pl.read_parquet(
    "outcomes.parquet", columns=["task", "model", "answer", "cost", "passed"]).rows()}
for task, text in pl.read_parquet("tasks.parquet", columns=["task", "text"]).rows():
    def attempt(step):
        return Attempt(answer=cells[task, step.model][0], cost=cells[task, step.model][1])
    result = policy.run(task, attempt, text=text, log="live.jsonl", holdout=0.2)
    record_grade("live.jsonl", task, cells[task, result.model][2])
"""


@dataclass(frozen=True)
class Case:
    name: str
    usual: str
    """What it does, at a scale of 1."""
    command: str = ""
    """The arguments of `routeaudit`."""
    api: str = ""
    """The same in Python, where there is a way."""
    again: str = ""
    """More arguments for the cached run."""


@dataclass(frozen=True)
class Feature:
    write: Callable[[int], None]
    cases: tuple[Case, ...]
    scales: bool
    slow: bool


FEATURES: list[Feature] = []


def feature(*cases: Case, scales: bool = True, slow: bool = False) -> Callable:
    def add(write: Callable[[int], None]) -> Callable[[int], None]:
        FEATURES.append(Feature(write, cases, scales, slow))
        return write

    return add


def study(name: str, **settings: object) -> None:
    Path(f"{name}.yaml").write_text(json.dumps(settings))


def bundled(name: str) -> dict:
    return yaml.safe_load((HOME / "config" / f"{name}.yaml").read_text())


def audit_of(name: str) -> str:
    """The call that scores what this study file does."""
    return (
        f"import json, routeaudit; study = json.load(open('{name}.yaml')); "
        "routeaudit.audit(study['outcomes'], study.get('tasks'), models=study.get('models', []), "
        "**study.get('routing', {}))"
    )


@feature(Case("demo", "everything, with figures and page", "run demo.yaml"), scales=False)
def demo(scale: int) -> None:
    study("demo", **bundled("demo"))


def _leaderboard(name: str, embedder: str) -> None:
    about = f"500 tasks × 7 models, `embedder: {embedder}`"
    # Its cached run does everything again but the embedding.
    case = Case(name, about, f"run {name}.yaml routing", audit_of(name), again="--forceall")

    @feature(case, scales=False, slow=embedder == MINILM)
    def write(scale: int) -> None:
        data = os.environ.get("ROUTEAUDIT_DATA")
        folder = Path(data, "routing") if data else HOME / "downloads"
        settings = bundled("leaderboard")
        for table in ("outcomes", "tasks"):
            settings[table] = shutil.copy(folder / Path(settings[table]["path"]).name, ".")
        study(name, **settings | {"routing": {"embedder": embedder}})


for row in EMBEDDERS:
    _leaderboard(row, EMBEDDERS[row])


def _matrix(tasks: int, models: int) -> None:
    rng = np.random.default_rng(tasks)
    difficulty = rng.normal(0, 2, (tasks, 1))
    passed = rng.logistic(size=(tasks, models)) + np.linspace(-0.5, 2, models) > difficulty
    cost = rng.lognormal(np.linspace(-4, 0, models) + 0.1 * difficulty, 0.5).round(6).ravel()
    pl.DataFrame(
        {
            "task": np.repeat([f"task-{row}" for row in range(tasks)], models),
            "model": np.tile([f"model-{m}" for m in range(models)], tasks),
            "passed": passed.ravel(),
            "cost": cost,
            "seconds": rng.lognormal(2, 0.5, len(cost)).round(1),
        }
    ).write_csv("outcomes.csv")


@feature(
    Case("routing", "500 tasks × 7 models", "run matrix.yaml routing", audit_of("matrix")),
    Case(
        "what-if", "its ladders at 16 rates", "run matrix.yaml results/matrix/routing/what_if.json"
    ),
    Case("report", "its figures and page", "run matrix.yaml"),
)
def matrix(scale: int) -> None:
    _matrix(500 * scale, 7)
    study("matrix", outcomes="outcomes.csv", routing={"verifier": CHECK})


@feature(
    Case("wide", "10,000 tasks × 20 models", "run wide.yaml routing", audit_of("wide")),
    Case(
        "wide-what-if", "its ladders at 16 rates", "run wide.yaml results/wide/routing/what_if.json"
    ),
    slow=True,
)
def wide(scale: int) -> None:
    _matrix(10_000 * scale, 20)
    study("wide", outcomes="outcomes.csv")


def _texts(name: str, tasks: int) -> None:
    """The demo's tasks, with 130 more words each, since its own are shorter than most."""
    cells, described = outcomes.simulate(1, tasks)
    words = pl.Series(np.random.default_rng(0).zipf(1.2, (tasks, 130)) % 50_000)
    more = words.cast(pl.List(pl.String)).list.join(" ")
    cells.write_parquet("outcomes.parquet")
    described.with_columns(pl.col("text") + " " + more).write_parquet("tasks.parquet")
    study(name, outcomes="outcomes.parquet", tasks="tasks.parquet")


@feature(
    Case(
        "text",
        "500 × 5, with text, segments and answers",
        "run text.yaml routing",
        audit_of("text"),
    ),
    Case(
        "diagnostics",
        "its checks on the text",
        "run text.yaml results/text/routing/diagnostics.json",
    ),
    Case("policy", "its `adaptive` policy, run and logged on each task", api=SERVE),
    Case("policy-log", "the audit of that log", "run log.yaml deployment"),
)
def text(scale: int) -> None:
    _texts("text", 500 * scale)
    study("log", deployment="live.jsonl")


@feature(
    Case("text-100k", "100,000 × 5, with figures and page", "run large.yaml", audit_of("large")),
    scales=False,
    slow=True,
)
def large(scale: int) -> None:
    _texts("large", 100_000)


@feature(
    Case(
        "gate",
        "a saved policy on 500 × 7, repriced",
        "run gate.yaml routing results/gate/routing/repricing.json --json",
    )
)
def gate(scale: int) -> None:
    _matrix(500 * scale, 7)
    cells = pl.read_csv("outcomes.csv")
    tokens = (pl.col("cost") * 500_000).ceil().cast(int)
    cells.with_columns(input_tokens=tokens, output_tokens=tokens).write_csv("outcomes.csv")
    quote = {"listing": "one", "catalogue": "made-up", "price": {"input": 1, "output": 1}}
    sheet = {"date": "2027-01-01", "models": {model: [quote] for model in cells["model"].unique()}}
    Path("sheet.json").write_text(json.dumps(sheet))
    study("saved", ladders=[{"steps": [{"model": "model-1"}, {"model": "model-6"}]}])
    routing = {"policies": ["saved.yaml"], "verifier": CHECK}
    study("gate", outcomes="outcomes.csv", routing=routing, repricing={"sheet": "sheet.json"})


@feature(
    Case(
        "readers",
        "200 samples each of Inspect, the harness, promptfoo and Harbor",
        "run tools.yaml results/tools/outcomes.csv",
    )
)
def readers(scale: int) -> None:
    """Each tool's first recorded sample, over and over."""
    asked = {n: f"What is {n} + 3?" for n in range(200 * scale)}

    def copies(sample: dict, *ids: str) -> list[dict]:
        text = json.dumps(sample)
        each = (json.loads(text.replace("What is 2 + 3?", words)) for words in asked.values())
        return [one | dict.fromkeys(ids, n) for n, one in enumerate(each)]

    log = json.loads(next(RECORDED.glob("inspect/cached/*.json")).read_text())
    log["samples"] = copies(log["samples"][0], "id")
    log["eval"]["dataset"] |= {"samples": len(asked), "sample_ids": [*asked]}
    Path("inspect.json").write_text(json.dumps(log))

    samples = next(shutil.copytree(RECORDED / "lm_eval/models/small", Path("lm")).glob("samples*"))
    lines = copies(json.loads(samples.read_text().splitlines()[0]), "doc_id")
    samples.write_text(
        "\n".join(json.dumps(one | {"doc_hash": str(one["doc_id"])}) for one in lines)
    )

    log = json.loads(gzip.decompress((RECORDED / "promptfoo/first.json.gz").read_bytes()))
    log["results"]["results"] = copies(log["results"]["results"][0], "testIdx")
    Path("promptfoo.json").write_text(json.dumps(log))

    for n, words in asked.items():
        run = harbor_jobs.trajectory(*[harbor_jobs.call()] * 10, said=[words])
        # `trial` lists its job to number the trial, so each gets a job of its own at first.
        made = harbor_jobs.trial(Path("new"), f"task-{n}", n % 2, run=run)
        shutil.move(made, Path("harbor", made.name))
    study("tools", outcomes=["inspect.json", "lm", "promptfoo.json", "harbor"])


def _sums(path: str, count: int) -> None:
    rows = {"text": [f"What is {n} + 1?" for n in range(count)], "reference": range(1, count + 1)}
    pl.DataFrame(rows).write_csv(path)


@feature(
    Case(
        "prompts",
        "50 bought of 4 scripted models, and graded",
        "run ask.yaml results/ask/outcomes.csv --live",
    ),
    Case("until-decided", "the same, for one strategy's verdict", "run decide.yaml routing --live"),
)
def prompts(scale: int) -> None:
    _sums("sums.csv", 50 * scale)
    registry, collect = bundled("prompts")["registry"], {"prompts": "sums.csv", "max_cost": 100}
    study("ask", registry=registry, collect=collect)
    sequential = {"mode": "until_decided", "strategy": "price_cascade", "ledger": "other"}
    study("decide", registry=registry, collect=collect | sequential, routing={"verifier": CHECK})


@feature(
    Case("challenges", "100 specs of 25 kB, from Parquet", "challenges rows.parquet"),
    Case("plan", "of a ledger of those on 3 models", "plan coding.yaml"),
    Case("ledger", "its outcomes", "run coding.yaml results/coding/outcomes.csv"),
    Case("dry-run", "of a live run with stamping", "run stamped.yaml --live --dry-run"),
)
def coding(scale: int) -> None:
    tests = [f"tests/test_module.py::TestClass::test_of_a_usual_length_{n}" for n in range(400)]
    toy, rows = toys()[0].challenge, []
    for number in range(100 * scale):
        fields = {"instance_id": f"task-{number}", "repo": f"repo-{number % 12}"}
        challenge = toy.model_copy(update=fields | {"PASS_TO_PASS": tests})
        challenge.save(Path("specs"))
        row = challenge.model_dump(exclude={"files", "assets"}) | {"eval_script": "true"}
        rows.append({name: value for name, value in row.items() if value != {}})
    pl.DataFrame(rows).write_parquet("rows.parquet")
    settings = bundled("toy")
    settings["collect"] |= {"challenges": "specs", "ledger": "empty"}
    study("stamped", **settings)
    del settings["stamp"], settings["collect"]["judge"]
    settings["collect"]["ledger"] = "full"
    study("coding", **settings)
    _fill(CodingExperiment.of(Study.load(Path("coding.yaml"))))


def _fill(experiment: CodingExperiment) -> None:
    """Made-up runs, each of which ended without a patch."""
    charge = Charge(0.01, "billed", 0.01, 0.01, input_tokens=9000, output_tokens=500)
    same = totals([charge])._asdict()
    same |= {"stop": "submitted", "patch": None, "steps": 1, "retries": 0, "seconds": 1}
    same |= {"latency": 1, "provider": "toy", "serving": "local", "simulated": True}
    same |= {"study": experiment.study, "mode": "full", "probability": 1}
    for state in CodingProgress(experiment).states:
        for cell in state.missing:
            run = runs.AgentRun(
                task=state.task, price=state.offer(cell).price, **cell._asdict(), **same
            )
            experiment.ledger.put(RUN, state.identity(cell), run.model_dump(mode="json"))


def _runs(name: str, count: int) -> None:
    """As mini-swe-agent writes them."""
    simulate_steps(0, Path("steps.parquet"), count)
    (folder := Path("runs")).mkdir()
    lines = "    value = compute(left, right)  # one line of a file that the agent reads\n" * 25
    report = {"resolved_ids": [], "unresolved_ids": []}
    by_run = pl.read_parquet("steps.parquet").group_by("task", "group", "passed")
    for (task, group, passed), run in by_run:
        run_id, messages = f"sim__{group}-{task.partition('-')[2]}", []
        report["resolved_ids" if passed else "unresolved_ids"].append(run_id)
        for step in run.iter_rows(named=True):
            extra = {"actions": [{"command": step["command"]}], "cost": step["cost"]}
            output = f"<returncode>{step['exit_code']:.0f}</returncode>\n{lines}{step['output']}"
            messages.append({"role": "assistant", "content": step["message"], "extra": extra})
            messages.append({"role": "tool", "content": output})
        document = {"info": {"exit_status": "Submitted"}, "messages": messages}
        (folder / f"{run_id}.traj.json").write_text(json.dumps(document))
    (folder / "report.json").write_text(json.dumps(report))
    study(name, trajectories="runs", escalation={"permutations": 200})


@feature(Case("escalation", "200 runs, 200 permutations", "run alarms.yaml escalation"))
def escalation(scale: int) -> None:
    _runs("alarms", 200 * scale)


@feature(Case("escalation-800", "800 runs", "run alarms.yaml escalation"), slow=True)
def many_runs(scale: int) -> None:
    _runs("alarms", 800 * scale)


@feature(Case("deliberation", "1,000 traces", "run traces.yaml deliberation"))
def deliberation(scale: int) -> None:
    drawn = traces.draw("sim", traces.POOLS["sim-insightful"], 1000 * scale, 0, ["argmax"])
    write_traces(Path("traces.jsonl"), drawn)
    study("traces", traces="traces.jsonl")


@feature(Case("answers", "50 problems with algebraic answers", "run algebra.yaml deliberation"))
def answers(scale: int) -> None:
    polls = [
        (n, agent, 70 + 10 * agent, answer, rf"2\sqrt{{{n}}}")
        for n in range(2, 2 + 50 * scale)
        for agent, answer in enumerate([rf"\sqrt{{{4 * n}}}", rf"\frac{{\pi}}{{{n}}}", str(n)])
    ]
    columns = "problem agent confidence answer reference".split()
    pl.DataFrame(polls, columns, orient="row").write_csv("algebra.csv")
    study("algebra", traces="algebra.csv")


@feature(Case("deliberate", "5 problems, 3 scripted agents", "run agents.yaml deliberation --live"))
def deliberate(scale: int) -> None:
    _sums("sums.csv", 5 * scale)
    pools = {"toy": ["toy-small"] * 3}
    settings = {"problems": "sums.csv", "pools": pools, "max_cost": 100}
    study("agents", registry=bundled("deliberate")["registry"], deliberate=settings)


@feature(
    Case("deployment", "a log of 20,000 CSV rows", "run log.yaml deployment"),
    Case("litellm", "the same, as LiteLLM's records", "run litellm.yaml deployment"),
)
def deployed(scale: int) -> None:
    rows = 20_000 * scale
    log = deployment.traffic(int(0.55 * rows), np.random.default_rng(0)).log.head(rows)
    log.write_csv("log.csv")
    log.select(
        id=pl.int_range(pl.len()).cast(pl.String),
        trace_id="task",
        startTime=pl.col("time").dt.epoch("ms") / 1000,
        model="model",
        response_cost="cost",
        status=pl.lit("success"),
    ).write_ndjson("litellm.jsonl")
    log.drop_nulls("passed").select("task", "model", "passed").write_csv("verified.csv")
    study("log", deployment="log.csv")
    study("litellm", deployment="litellm.jsonl", deployment_audit={"outcomes": "verified.csv"})
