import pytest

from routeaudit.answers import equivalence, extract, extract_reference, matches


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (" 42 ", "42"),
        (r"$2\sqrt{3}$", r"2\sqrt{3}"),
        ("\frac{1}{2}", r"\frac{1}{2}"),
        ("Agent 1 has \\boxed{3}, wrongly.\nAnswer: 4", "4"),
        ("So \\boxed{3}.\nAnswer: \\boxed{4} it is", "4"),
        ("I checked, and the answer is correct.", None),
        ("New York", "New York"),
        (r"First \boxed{1}. No, wait: \boxed{\frac{1}{2}}.", r"\frac{1}{2}"),
        (r"So \boxed{\{1, 2\}}", r"\{1, 2\}"),
        (r"The roots are $\boxed{1}$ and $\boxed{2}$.", "1, 2"),
        (r"<think>Maybe \boxed{3}</think>The answer is 4.", "4"),
        ("The answer is 3. Hmm.\n**Final answer:** 3.5\nConfidence: 90", "3.5"),
        ("Final Answer: The final answer is $x+1$. I hope it is correct.", "x+1"),
        ("The answer is **12** because 3 times 4 is 12.", "12"),
        ("### Final Answer\n\n$$\n\\pi\n$$\nDone.", r"\pi"),
        ("She has 3 + 4 eggs.\n#### 7", "7"),
        ("<answer>7</answer>", "7"),
        ("We add the two parts, so the area is 12.", "12"),
        ("The correct option is (C).", "C"),
        ("B) Paris", "B) Paris"),
        (r"\boxed{\text{(D)}}", "D"),
        ("E. coli", "E. coli"),
        ("I agree with agent 2, and have nothing to add.", None),
        ("The answer is not 5.", None),
        (r"So it is \boxed{\frac{1}{", None),
        ("I don't know", None),
        (r"\boxed{}", None),
        ("So Janet makes $18 every day at the farmers' market.", "$18"),
        ("Therefore, it takes **3 bolts** in total.", "3"),
        ("So the baker needs 3 1/2 cups.", "3 1/2"),
        ("The sentiment is positive.", "positive"),
        ("No, 91 is 7 times 13.", "no"),
        ("B) Paris\nIt has been the capital since 987.", "B) Paris"),
        ('```json\n{"answer": "42", "confidence": 0.9}\n```', "42"),
        ("The answer is 12.\n\nQuestion: Mia has 3 pears.\nAnswer: 5", "12"),
        ("Let me restate it.\nQuestion: what is 2 + 3?\nAnswer: 5", "5"),
        ("Answer: 42, Confidence: 90%", "42"),
        ("It could be 12 eggs or 18 eggs.", None),
        ("  ", None),
        (None, None),
    ],
)
def test_auto(text, answer):
    assert extract(text) == answer


@pytest.mark.parametrize(
    ("form", "text", "answer"),
    [
        ("boxed", r"The answer is 3, or \boxed{4}", "4"),
        ("boxed", "I think that the answer is 3.", None),
        ("boxed", "3", "3"),
        ("numeric", "She buys 3 boxes, and so pays $1,250.50 in all.", "$1,250.50"),
        ("numeric", "Answer: she has 18 eggs left", "18"),
        ("numeric", r"\boxed{2\sqrt{3}}", r"2\sqrt{3}"),
        ("numeric", "Paris", None),
        ("choice", "b", "B"),
        ("choice", "A lot points to option C, in my view.", "C"),
        ("choice", "Answer: A good guess is hard", None),
        ("choice", "It could be (A) or (B).", None),
        ("choice", "(A) is wrong and so is (B). The answer is D, the last.", "D"),
        ("choice", "Answer: B or C", None),
        ("choice", "E. coli", "E"),
    ],
)
def test_a_set_format(form, text, answer):
    assert extract(text, form) == answer


def test_a_reference_in_prose_is_kept_whole():
    assert extract_reference("Cut it along the middle line.") == "Cut it along the middle line."
    assert extract_reference(r"Add them to get \boxed{3}.") == "3"
    assert extract_reference(" ") is None


# For each reference: replies that are right, wrong, and beyond judging.
GRADES = {
    "She sells 16 - 7 = <<16-7=9>>9 eggs.\n#### 18": (
        [
            "So Janet makes $18 every day at the farmers' market.",
            "She makes 9 * $2 = $18 for the 9 eggs.",
            "$10 + $8 = $18.\n\nKylar pays $18 for 16 glasses. Let me know if that helps!",
            "After 3 weeks, she has 18 eggs.",
            "It takes 18 hours to drive 300 miles.",
            "She makes **$18.00** (9 eggs at $2 each).",
            "She makes \\(\\$18\\) a day.",
            "18\n\nShe sells 9 eggs at $2 each.",
            "She makes $18.\n\nExplanation: 16 - 7 = 9 eggs are left.",
            "She has eighteen eggs.",
            "So x = 18.",
            "So 18",
            "It's 18",
            "The least common multiple of 2, 6, and 9 is 18.",
            "The answer is 18.\n\nMia has 3 pears and buys 2. How many has she?\nThe answer is 5.",
            "The answer is 18, not 20.",
            "#### 18 dollars",
            "18 (confidence: 0.9)",
            "She makes $18. I am 90% sure.",
            "The number of those who did not pass is 18.",
            'Here it is:\n```json\n{"steps": "16 - 7 = 9", "final_answer": 18}\n```',
            "{'answer': 18, 'confidence': 0.9}",
            "So she makes $18.\n\nQ: Tom has 3 cats. How many legs?\nA: 12",
        ],
        [
            "She starts with 18 eggs, so she makes 10 * 2 = 20 dollars.",
            "It could be 12, 18 or 20.",
            "The answer is 18 or 20.",
            "It is either 20 or **18**.",
            "17\n18",
            "It is not 18.",
            "She is left with -18 dollars.",
            "It is worth 18 million dollars.",
            "She needs 18 1/2 cups.",
            "She has 18 eggs. I can't tell what she earns.",
            "<think>It may be 18",
            "I don't know",
            "",
        ],
        ["Tom has 12 cats while Ann has 18 dogs."],
    ),
    "7/2": (["So the baker needs 3 1/2 cups.", r"It takes $\frac{7}{2}$ hours."], ["3"], []),
    "8%": (["The rate is 400 / 5000 = 0.08, or 8%."], ["It is 0.5, or 8%."], []),
    "5 cm": (["It is 5 centimeters long.", "5"], ["It is 6 cm long."], ["It is 5 km long."]),
    "B": (
        [
            "b",
            "B. Paris",
            "**B) Paris**\n\nA) Rome is in Italy.\nC) Bonn is in Germany.",
            "I would choose B because (A) is in Italy.",
            "Option A is wrong. Option B is correct.",
            "The answer is (B).\n\nFinal answer: \\boxed{42}",
            '{"choice": "B"}',
        ],
        ["C", "A or B", "The answer is (B) or (C).", "A) Rome\nB) Paris", "None of the options."],
        ["The answer is Paris.", "I don't think the answer is B."],
    ),
    "B) Paris": (["B", "The capital is Paris."], ["C) Paris", "Rome"], []),
    "yes": (
        ["Yes, since it has no divisor.", "**True**", "It has no divisor. So yes, it is prime."],
        ["No. Some say yes.", "Yes and no.", "Maybe", "That is not true.", "I can't say for sure."],
        ["The number has only two divisors."],
    ),
    "billing": (
        [
            "Billing.",
            "Based on the text, the category is billing.",
            "In my opinion, it is billing.",
            "Billing. Charged twice.",
            "This is a billing issue.",
            "I would classify this ticket as **billing**, since it mentions a charge.",
            "Category: Billing\nReason: it is not about login.",
            "billing\n\nTicket: I can't sign in\nCategory: login",
            "Billing - the customer was charged twice.",
            '{"queue": "billing", "confidence": 0.8}',
            "```\nbilling\n```",
        ],
        [
            "login",
            "billing or login",
            "billing, login",
            "It could be billing. It could be login.",
            "The category is billing. Actually, the category is login.",
            "billing\nlogin",
            "This is not billing.",
            "The category is login, although billing comes up.",
            "I don't know",
        ],
        ["They complain about billing twice in one message."],
    ),
    "not spam": (["This email is not spam.", "NOT_SPAM"], ["spam"], []),
    "spam": ([], ["I don't think this is spam.", "This doesn't look like spam."], []),
    "positive": (
        [
            "This review is positive. The battery is great. Overall, the customer liked it.",
            "This is a positive review. Overall, the customer is happy.",
            "Positive. Overall, the customer is happy.",
            "Although shipping was slow, the review is very positive.",
            "This review is not negative; it is positive.",
            "I'd say this is positive.",
        ],
        [
            "This review is not positive.",
            "I doubt that it is positive.",
            "No part of the review is positive.",
            "I would not classify this as positive.",
            "It is positive or negative.",
        ],
        [
            "The packaging is positive. The review is negative.",
            "The opening is positive. Overall, the customer disliked it.",
            "This review is positive. Overall, it is negative.",
            "This review is positive. Wait, no. The customer hated it.",
            "One might think it is positive.",
            "Sentiment: Positive\nTone: cheerful",
        ],
    ),
    "Paris": (
        [
            "Paris is the capital of France.",
            "It's Paris!",
            "The capital of France is Paris.",
            "Its capital is Paris, a city on the Seine.",
            "The capital is Paris and it has 2 million people. Overall, it is lovely.",
        ],
        ["It is Lyon.", "It is Paris or Lyon.", "The capital is Lyon, not Paris."],
        [
            "The largest city is Paris. The capital is Lyon.",
            "It was Paris, but now it is Lyon.",
            "The capital is Paris. Or maybe Lyon.",
            "Lyon serves as the capital. The largest city is Paris.",
            "The answer is Paris, and Lyon.",
        ],
    ),
    "1945": (
        [
            "World War II in Europe ended on May 8, 1945.",
            "World War 2 ended in 1945, after 6 years. About 70 million people died.",
            "It ended on 1945-05-08.",
            "It began in 1939 and ended in **1945**.",
        ],
        [
            "1944 or 1945",
            "It ended on May 8, 1945 or May 9, 1946.",
            "It ended on May 8, 1944.",
            "In 1945 minutes, he walks 5 miles.",
        ],
        [
            "It didn't end in 1945.",
            "It ended before 1945.",
            "It ended in 1944. The UN was founded in 1945.",
            "It lasted from 1939 to 1945.",
        ],
    ),
    "May 8, 1945": (["8 May 1945", "It was on the 8th of May, 1945."], ["May 9, 1945"], []),
    "8": ([], [], ["Spiders have 6 legs. Crabs have 8.", "Spiders do not have 8 legs."]),
    "C++": (["The language is C++."], ["C#"], []),
    "Cut it along the middle line of the sheet.": ([], ["I don't know."], ["Halve the sheet."]),
    " ": ([], [], ["18"]),
}


@pytest.mark.parametrize(
    ("reply", "reference", "grade"),
    [
        (reply, reference, grade)
        for reference, groups in GRADES.items()
        for grade, replies in zip((True, False, None), groups, strict=True)
        for reply in replies
    ],
)
def test_a_whole_reply_is_graded_without_algebra(reply, reference, grade, monkeypatch):
    monkeypatch.setattr(equivalence, "_algebra", pytest.fail)
    assert matches(reply, reference) is grade


@pytest.mark.parametrize(
    ("prompt", "reply", "reference", "grade"),
    [
        ("Who wrote Emma?", "Jane Austen wrote Emma.", "Jane Austen", True),
        ("Who wrote Emma?", "Jane Austen never wrote Emma.", "Jane Austen", None),
        ("Who wrote Emma?", "Jane Austen wrote Persuasion.", "Jane Austen", None),
        ("When did the war end?", "The war ended in 1945. It began in 1939.", "1945", True),
        ("When did the war end?", "The war began in 1939. It ended in 1945.", "1939", None),
        ("How many legs do spiders have?", "Spiders have 8 legs. Ants have 6.", "8", True),
        ("Which is the capital?", "France is large. Its capital is Paris.", "Paris", True),
        ("Which is the capital?", "The capital was Paris. Now the capital is Lyon.", "Paris", None),
        ("Tom has 3 bags. How many eggs has Tom?", "Tom has 18 eggs.\nTotal: 20", "18", False),
        ("What is the low?", "The low is -8. It is cold.", "8", False),
    ],
)
def test_a_reply_that_says_the_question_again_gives_its_answer(prompt, reply, reference, grade):
    assert matches(reply, reference, prompt=prompt) is grade


def test_mathematics_is_graded_by_its_value():
    assert matches(r"So the side is $\sqrt{12}$ cm.", r"2\sqrt{3}") is True
    assert matches(r"So the side is $2\sqrt{3}$ cm.", "2") is False
    assert matches(r"So \boxed{1 + x}.", "x+1") is True


def test_the_boxed_format_wants_a_box():
    assert matches(r"So \boxed{3}.", "3", "boxed") is True
    assert matches("I think that the answer is 3.", "3", "boxed") is False
