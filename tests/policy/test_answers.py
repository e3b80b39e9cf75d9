import pytest

from routeaudit.policy import Attempt, Policy, Step
from routeaudit.policy.agreement import AgreementCascade, AgreementLadder
from routeaudit.policy.answers import normalised

SPELLINGS = {
    "b": ["B", " (b) ", "**B**", "B. Paris", "I thought A. The answer is (B).", '{"answer": "B"}'],
    "1200.5": ["1,200.50", "$1200.5$", r"So \boxed{1200.5}.", "Step 1: 3\n#### 1200.5", 1200.5],
    "new york": ["New  York.", "Answer: new york\nBecause it is.", "```\nNew York\n```"],
    r"\frac{1}{2}": [r"\boxed{\frac{1}{2}} it is"],
    "d": [
        "The answer is D.\nThis answer is correct.",
        "The answer is D because it is.",
        "The answer is **D**. Because.",
        "<think>The answer is A.</think><answer>D</answer>",
    ],
    "42": ["The answer is:\n\\[\n42\n\\]", "The final answer is $42$. I hope it is correct."],
    "print(1)": ["Answer:\n```python\nprint(1)\n```\nThat prints."],
    "b. subtilis": ["B. subtilis"],
    "st. louis": ["The answer is St. Louis."],
    "a,c": ["(a) and (c)", "Answer: C, A"],
    "correct": ["The answer is correct."],
    "'Ab '": ["'Ab '"],
    "c": ["The answer is (C).\n\nQuestion: another one?\nThe answer is (D)."],
    "18": [
        "So Janet makes $18 every day at the farmers' market.",
        "Therefore, it takes **18 bolts** in total.",
        "$10 + $8 = $18.\nKylar pays $18 for the 16 glasses.",
        "She has 9 eggs, at $2 each. She makes $18.",
        "So she makes $18.\n\nQuestion: Mia has 3 pears.\nAnswer: 5",
        "The answer is 18 dollars.",
        "Answer: 18, Confidence: 90%",
        '{"final_answer": 18, "confidence": 0.9}',
    ],
    "3 1/2": ["So the baker needs 3 1/2 cups."],
    None: [None, "", " \n", float("nan"), '{"answer": null}', "The answer is"],
}


@pytest.mark.parametrize(("answer", "replies"), SPELLINGS.items())
def test_whole_replies_give_their_answer(answer, replies):
    assert [*map(normalised, replies)] == [answer] * len(replies)


@pytest.mark.parametrize(
    "replies",
    [
        ("It was long. So the war ended in 1945.", "Peace came. So the UN began in 1945."),
        ("Your order ships in 3 days.", "Your refund arrives in 3 days."),
        ("x = 1 + 2\ny = 3\nreturn 0", "x = 4 * 5\ny = 6\nreturn 0"),
        ('{"approve": true}', '{"reject": true}'),
        ('{"label": "bug", "priority": 1}', '{"label": "bug", "priority": 2}'),
        ("So it is worth 5 million.", "So it is worth 5."),
    ],
)
def test_different_replies_that_end_alike_do_not_agree(replies):
    assert normalised(replies[0]) != normalised(replies[1])


@pytest.mark.parametrize(
    ("replies", "kept"), [(["7", "7.0"], 1), (["7", "8", "7"], 2), (["", "", None, "9"], 3)]
)
def test_a_cascade_stops_when_two_agree_and_a_blank_agrees_with_nothing(replies, kept):
    ladder = AgreementLadder(steps=[Step(model=name) for name in "0123"])
    policy = Policy(router=AgreementCascade(ladders=[ladder]))
    result = policy.run("t", lambda step: Attempt(answer=replies[int(step.model)]))
    assert (result.kept, len(result.attempts), policy.needs) == (kept, len(replies), ["answer"])
