"""Studies of prompts: what is sent, how it is graded, and what is never bought again."""

import json
import math
import re
from pathlib import Path

import polars as pl
import pytest

from collect.live_study import registry
from routeaudit.collect import user_code
from routeaudit.collect.judging import read_score
from routeaudit.collect.plan import plan
from routeaudit.collect.preflight import PROBE
from routeaudit.collect.prompts.graders import is_right
from routeaudit.collect.prompts.progress import PromptExperiment, PromptProgress
from routeaudit.collect.until_decided.decision import decision_of
from routeaudit.collect.validation import inspect
from routeaudit.config.grading import Grader
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.llm.scripted import Answer
from routeaudit.workflow.jobs.buy_prompts import buy_prompts
from routeaudit.workflow.jobs.grade_replies import grade_replies


def doubling(request):
    """`strong` doubles any number, `weak` only an even one, and either judges by the reference."""
    text = request["messages"][-1]["content"]
    if "<attempt>" in text:
        right = re.search(r"<reference>\n(\d+)", text)
        return Answer(f"Score: {10 if right and f'is {right[1]}.' in text else 3}")
    if not (found := re.search(r"\d+", text)):
        return Answer("OK")
    number = int(found[0])
    return Answer(f"The answer is {2 * number + (request['model'] == 'weak' and number % 2)}.")


class Prompts:
    def __init__(self, server):
        self.server, self.extra = server, {}
        self.registry = registry(server.url)
        self.collect = {"prompts": "p.csv", "max_cost": 1, "retries": 0}
        self.write(6)

    def write(self, number):
        rows = "".join(f"t{n},Double {n}.,{2 * n}\n" for n in range(number))
        Path("p.csv").write_text(f"task,text,reference\n{rows}")

    @property
    def file(self):
        study = {"registry": self.registry, "collect": self.collect} | self.extra
        Path("s.yaml").write_text(json.dumps(study))
        return Path("s.yaml")

    @property
    def experiment(self):
        return PromptExperiment.of(Study.load(self.file))

    def buy(self):
        """Returns the requests, but for the trial calls."""
        before = len(self.server.requests)
        buy_prompts(self.experiment, [], Path("state"))
        return [
            request for request in self.server.requests[before:] if request["messages"] != PROBE
        ]

    def table(self):
        user_code.load.cache_clear()
        grade_replies(self.experiment, Path("outcomes"), Path("remarks"))
        self.remarks = Path("remarks").read_text()
        return pl.read_parquet("outcomes").sort("model", "task")


@pytest.fixture
def prompts(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server.respond = doubling
    return Prompts(server)


def test_a_prompt_goes_out_as_written_and_its_reply_is_graded_and_billed(prompts):
    prompts.collect["system"] = "Be {brief}."
    system = {"role": "system", "content": "Be {brief}."}
    assert [system, {"role": "user", "content": "Double 3."}] in [
        r["messages"] for r in prompts.buy()
    ]
    table = prompts.table()
    assert table["score"].to_list() == [1] * 6 + [1, 0] * 3
    bills = [cost for request, cost in prompts.server.charges if request["messages"] != PROBE]
    assert table["cost"].sum() == pytest.approx(sum(bills)) and table["seconds"].min() > 0
    assert not inspect(prompts.experiment.ledger).errors
    assert "Nothing to buy." in plan(PromptProgress(prompts.experiment), False)


def test_only_an_edited_prompt_is_bought_again(prompts):
    prompts.buy()
    edited = Path("p.csv").read_text().replace("Double 2.", "Twice 2?").replace("t4", "renamed")
    Path("p.csv").write_text(f"{edited}t9,Double 5.,10\n")
    assert "bought: prompt." in " ".join(plan(PromptProgress(prompts.experiment), False))
    asked = sorted(request["messages"][0]["content"] for request in prompts.buy())
    assert asked == ["Double 5."] * 2 + ["Twice 2?"] * 2


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_chat_messages_and_log_probabilities(prompts, suffix):
    turns = [("user", "Hi"), ("assistant", "Hello"), ("user", "Double 2.")]
    messages = [{"role": role, "content": text} for role, text in turns]
    frame = pl.DataFrame([{"messages": messages, "Answer": "4"}])
    (frame.write_ndjson if suffix == ".jsonl" else frame.write_parquet)(f"p{suffix}")

    def with_logprobs(reply):
        reply["choices"][0]["logprobs"] = {"content": [{"logprob": -0.1}, {"logprob": -0.3}]}
        return reply

    prompts.server.respond = lambda request: Answer("4", mangle=with_logprobs)
    prompts.collect["prompts"] = f"p{suffix}"
    assert [request["messages"] for request in prompts.buy()] == [messages] * 2
    assert prompts.table().select("score", "confidence").rows() == [(1, math.exp(-0.2))] * 2


def test_another_grader_buys_no_reply_and_what_it_cannot_judge_is_missing(prompts):
    prompts.buy()
    Path("g.py").write_text(
        "def grade(prompt, reply, reference):\n"
        "    return {'0': True, '2': 0.25, '4': None, '6': 7, '8': 'yes'}[reference]"
    )
    prompts.collect["grader"] = {"python": "g.py:grade"}
    assert not prompts.buy()
    assert prompts.table()["score"].to_list() == [1, 0.25, None, None, None, None] * 2
    assert "couldn't judge 8 replies" in prompts.remarks

    prompts.collect["grader"] = {"judge": "strong", "rubric": "Is it right?"}
    assert prompts.table()["score"].null_count() == 12
    judged = prompts.buy()
    assert len(judged) == 9 and all("<attempt>" in str(request) for request in judged)
    assert prompts.table()["score"].to_list() == [1] * 6 + [1, 0.3] * 3
    prompts.collect["grader"]["pass_at"] = 0.5
    assert not prompts.buy() and prompts.table()["score"].sum() == 9


def test_a_check_never_sees_the_reference_and_has_its_cost(prompts):
    prompts.collect["check"] = {"judge": "weak", "rubric": "Is it sound?", "cost": 0.5}
    assert "<reference>" not in str(prompts.buy())
    table = prompts.table()
    assert table["verified"].to_list() == [False] * 12 and table["check_cost"].min() > 0.5

    Path("c.py").write_text("def check(prompt, reply): return len(reply)")
    prompts.collect["check"] = {"python": "c.py:check", "signal": "length"}
    prompts.extra = {"routing": {"signals": ["length"]}}
    assert prompts.table()["signal:length"].to_list() == table["answer"].str.len_chars().to_list()


def test_a_ladder_buys_the_next_model_only_after_a_failure(prompts):
    prompts.collect["mode"] = "ladder"
    climbed = [r["messages"][0]["content"] for r in prompts.buy() if r["model"] == "strong"]
    assert sorted(climbed) == ["Double 1.", "Double 3.", "Double 5."] and not prompts.buy()


def test_until_decided_stops_long_before_the_prompts_run_out(prompts):
    prompts.write(400)
    prompts.collect |= {"mode": "until_decided", "strategy": "always_cheap"}
    assert len(prompts.buy()) < 200
    assert decision_of(PromptProgress(prompts.experiment)).status == "FAIL" and not prompts.buy()


def test_a_refused_prompt_is_no_failure_but_a_full_context_is(prompts):
    refusals = {"Double 0.": "Flagged", "Double 2.": "The prompt is too long"}

    def respond(request):
        refusal = request["model"] == "weak" and refusals.get(request["messages"][0]["content"])
        return Answer(refusal, status=400) if refusal else doubling(request)

    prompts.server.respond = respond
    prompts.buy()
    weak = prompts.table().filter(model="weak")
    assert weak.select("task", "stop_reason").rows()[:2] == [("t1", None), ("t2", "context_limit")]
    assert "A call failed on 1 prompt" in prompts.remarks and len(prompts.buy()) == 1


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        ("task,text\nt,Why?", {}, "row 2: there is no right answer"),
        ("task,text,reference\nt, ,7", {}, "row 2: the prompt is blank"),
        ("task,messages,reference\nt,Why?,7", {}, "not a list of chat messages"),
        ("task,text,reference\nt,Why?,7", {"grader": "json"}, "not a JSON object"),
        ("task,text\nt,Why?", {"grader": {"python": "g.py:grade"}}, r"def grade\(prompt, reply, "),
        ("task,text,reference\nt,Why?,7", {"check": {"command": "true"}}, "only challenges"),
    ],
)
def test_a_fault_is_named_before_anything_is_sent(prompts, table, settings, message):
    Path("p.csv").write_text(table)
    Path("g.py").write_text("def grade(reply): pass")
    user_code.load.cache_clear()
    prompts.collect |= settings
    with pytest.raises(InputError, match=message):
        prompts.buy()
    assert not prompts.server.requests


@pytest.mark.parametrize(
    ("grader", "reply", "reference", "right"),
    [
        ("exact", " Paris\n", "Paris", True),
        ("exact", "paris", "Paris", False),
        (
            "json",
            'Here:\n```json\n{"n": 3.0, "s": "A b", "x": 1}\n```',
            '{"n": "3", "s": "a b"}',
            True,
        ),
        ("json", '{"n": 30}', '{"n": 3}', False),
        ("json", "No JSON here.", '{"n": null}', False),
        ({"fields": ["a.b"]}, '{"a": {"b": [1, 2], "c": 0}}', '{"a": {"b": [1, 2]}, "d": 1}', True),
    ],
)
def test_graders_that_match(grader, reply, reference, right):
    assert is_right(Grader.model_validate(grader), reply, reference) is right


def test_a_judges_score_is_read_or_left_blank():
    said = ["Score: 7", "**Score:** 3/5", "A score of 2, no.\nScore: 10", "Score: 11", "Fine."]
    assert [*map(read_score, said)] == [0.7, 0.6, 1, None, None]
