import re
from itertools import count, cycle

import pytest

from routeaudit.collect.deliberation.problems import read_problems
from routeaudit.collect.deliberation.prompts import approves, read_poll
from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.ledger.journal import Journal
from routeaudit.llm.scripted import Answer

ARMS = ["argmax", "single", "lock", "calibrated", "vote"]


def agents(poll=lambda model, agent: (7, 80), speak=lambda: 7, vote=lambda prompt: True):
    def script(model, prompt):
        if prompt.endswith("<score>"):
            agent = int(re.search(r"You are Agent (\d)", prompt)[1])
            return "Answer: {}\nConfidence: {}".format(*poll(model, agent))
        if prompt.endswith("REJECT"):
            return f"Vote: {'APPROVE' if vote(prompt) else 'REJECT'}"
        return f"Here is why.\nAnswer: {speak()}"

    return script


def test_the_top_score_speaks_and_a_confirmed_incumbent_ends_the_run(bench):
    scores = {1: "high", 2: 90, 3: 90}
    bench.script = agents(poll=lambda model, agent: (agent, scores[agent]))

    trace = bench.run()["p", "argmax"]

    turns = trace["turns"]
    assert [(t.get("round", 1), t.get("incumbent")) for t in turns] == [(1, None)] * 2 + [
        (2, "7")
    ] * 2
    assert {turn["selected"] for turn in turns} == {"Agent 2"}
    polls = [(poll["answer"], poll["confidence"]) for poll in turns[0]["polls"]]
    assert polls == [("1", None), ("2", 0.9), ("3", 0.9)]
    assert (trace["final"], trace["calls"]) == ("7", 4 * (3 + 1) + 2 * 3)
    assert trace["cost"] == pytest.approx(sum(cost for _, cost in bench.server.charges[2:]))


def test_with_no_agreement_every_limit_is_reached(bench):
    bench.script = agents(speak=count(1).__next__, vote=lambda prompt: False)

    trace = bench.run()["p", "argmax"]

    assert len(trace["turns"]) == 3 * 4
    proposed = [re.findall(r"vote is (\d+)", p)[-1] for p in bench.prompts if p.endswith("REJECT")]
    assert proposed == ["4", "3", "8", "7", "12", "11"]
    assert trace["final"] == "12"


def test_one_rejection_passes_the_vote_to_the_next_answer(bench):
    def vote(prompt):
        return "You are Agent 3" not in prompt or re.findall(r"vote is (\d+)", prompt)[-1] == "1"

    bench.script = agents(speak=count(1).__next__, vote=vote)
    assert bench.run(turns=2, rounds=1)["p", "argmax"]["final"] == "1"


def test_no_prompt_holds_a_private_poll(bench):
    bench.write_problems({"p": 7, "q": 7})
    said = agents(poll=lambda model, agent: (f"91919{agent}", 60 + agent))
    bench.script = lambda *asked: f"<think>SECRET</think>{said(*asked)}"

    traces = bench.run(arms=ARMS, calibration_problems=1)

    assert {arm for _, arm in traces} == set(ARMS)
    for prompt in bench.prompts:
        # The lock publishes the winner's answer, as the protocol says. Nothing else gets out.
        rest = prompt.replace("919193", "") if "commits to the answer" in prompt else prompt
        assert not re.search(r"91919|SECRET|\b6[123]\b", rest)


def test_the_reference_changes_no_prompt_and_no_stop(bench):
    bench.script = agents()
    sent = []
    for reference in ["7", "424242"]:
        bench.write_problems({"p": reference})
        bench.run(arms=["single", "lock", "vote"], ledger=bench.folder / reference)
        sent.append(bench.prompts)
        bench.server.requests.clear()
    assert sent[0] == sent[1] != []

    bench.write_problems({"p": "8"})
    assert bench.run(ledger=bench.folder / "7")["p", "argmax"]["reference"] == "8"
    assert bench.server.requests == []


def test_the_lock_holds_a_speaker_to_its_poll(bench):
    bench.script = agents(speak=lambda: 8)
    traces = bench.run(arms=["lock"])
    assert (traces["p", "argmax"]["final"], traces["p", "lock"]["final"]) == ("8", "7")
    assert {turn["spoken"] for turn in traces["p", "lock"]["turns"]} == {"7"}


def test_the_calibrated_router_learns_on_other_problems_who_is_right(bench):
    bench.write_problems({"p": 7, "q": 7, "r": 7})
    bench.script = agents(poll=lambda model, agent: (7, 40) if model == "b" else (5, 99))

    traces = bench.run(arms=["calibrated"], calibration_problems=2)

    ((problem, _),) = [key for key in traces if key[1] == "calibrated"]
    assert len(traces) == 4
    assert traces[problem, "argmax"]["turns"][0]["selected"] == "Agent 1"
    assert traces[problem, "calibrated"]["turns"][0]["selected"] == "Agent 3"
    with pytest.raises(InputError, match="calibration_problems"):
        bench.run(arms=["calibrated"], calibration_problems=3)


def test_the_vote_spends_the_protocols_tokens_and_pools_equal_answers(bench):
    bench.registry["models"]["a"]["request"] = {"temperature": 0}
    samples, others = cycle(["3", "1/2", "3", "0.5", "2/4"]), agents()
    bench.script = lambda m, p: f"Answer: {next(samples)}" if "Solve it" in p else others(m, p)

    traces = bench.run(arms=["vote"])

    vote, protocol = traces["p", "vote"], traces["p", "argmax"]
    assert abs(vote["tokens"] - protocol["tokens"]) <= vote["tokens"] / vote["calls"] / 2 + 1
    assert vote["final"] == "1/2"
    assert bench.server.requests[-1]["temperature"] == 0.7


def test_a_line_that_max_tokens_cut_off_is_no_answer(bench):
    def cut(reply):
        reply["choices"][0]["finish_reason"] = "length"
        return reply

    good, half = agents(), Answer("Let me see.\nAnswer: 7", mangle=cut)
    bench.script = lambda m, p: half if "Solve it" in p else good(m, p)
    assert bench.run(arms=["single"])["p", "single"]["final"] == ""
    assert "cut 1 reply short" in bench.remarks


def test_the_cap_holds_and_a_higher_one_resumes_with_nothing_bought_twice(bench):
    bench.write_problems(dict.fromkeys("pqrs", 7))
    bench.script = agents()

    some = bench.run(max_cost=0.008)
    assert 0 < len(some) < 4 and bench.server.bill <= 0.008
    assert f"{len(some)} of 4 runs" in bench.remarks and "$0.008" in bench.remarks

    traces = bench.run()
    assert len(traces) == 4 and bench.remarks == ""
    assert len(bench.prompts) == sum(trace["calls"] for trace in traces.values())
    journal = Journal(bench.folder / "ledger/journals/study.jsonl")
    assert journal.spent == pytest.approx(bench.server.bill)


def test_a_failed_call_is_no_result_and_is_tried_again(bench):
    bench.write_problems({"p": 7, "q": 7})
    good = agents()
    bench.script = lambda m, p: Answer("down", status=500) if "Riddle p" in p else good(m, p)
    assert [*bench.run()] == [("q", "argmax")]
    assert "HTTP 500: down" in bench.remarks

    bench.script = good
    assert len(bench.run()) == 2


def test_a_full_context_ends_a_run_which_a_larger_one_carries_on(bench):
    good, full = agents(), Answer("maximum context length exceeded", status=400)
    bench.script = lambda m, p: full if "Here is why" in p else good(m, p)
    trace = bench.run()["p", "argmax"]
    assert (len(trace["turns"]), trace["final"]) == (1, "7")
    assert "1 run ended early" in bench.remarks

    bench.script = good
    bench.registry["models"]["a"]["context"] = 8000
    assert bench.run()["p", "argmax"]["calls"] == len(bench.server.charges) - 4 == 22


@pytest.mark.parametrize(
    ("reply", "confidence"),
    [
        ("**Confidence:** 85%", 0.85),
        ("Confidence: 10. On reflection, confidence: 70/100", 0.7),
        ('{"answer": "7", "confidence": 100}', 1),
        ("Confidence: 9/10", None),
        ("Confidence: 0.9", None),
        ("Confidence: 250", None),
        ("Answer: 7", None),
    ],
)
def test_scores(reply, confidence):
    assert read_poll(reply)[1] == confidence


def test_only_a_clear_approval_counts():
    assert approves("Sound.\n**Vote:** APPROVE") and approves('{"vote": "APPROVE"}')
    assert not any(map(approves, ["I do not approve", "Vote: APPROVE\nVote: REJECT", ""]))


def test_problems_keep_their_order_and_ids_when_the_file_is_sorted(tmp_path):
    lines = [f'{{"problem": "Q{n}", "choices": ["x", "y"], "answer": "B"}}\n' for n in range(5)]
    read = []
    for order in (lines, lines[::-1]):
        (tmp_path / "p.jsonl").write_text("".join(order))
        read.append(read_problems([Source(path=tmp_path / "p.jsonl")], seed=0))
    assert read[0] == read[1]
    assert read[0][0].text.endswith("\n\n(A) x\n(B) y")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text,answer\na,Q,1\na,R,2\n", "row 3: a second record of problem 'a'"),
        ("id,text,answer\na, ,1\n", "row 2: text is blank"),
        ("id,text,answer\na,Q,\n", "row 2: answer is blank"),
        ("id,text\na,Q\n", "no column for reference"),
        ('text,options,answer\nQ,"[""x"", ""y""]",1\n', "row 2: the reference '1' is no option"),
    ],
)
def test_a_bad_problem_file_is_refused(tmp_path, content, message):
    (tmp_path / "p.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_problems([Source(path=tmp_path / "p.csv")], seed=0)
