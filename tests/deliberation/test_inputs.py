import json
from importlib import import_module

import pytest

from routeaudit.errors import InputError
from routeaudit.figures.chart import NotDrawn
from routeaudit.figures.writer import save
from routeaudit.report.deliberation import section

GRADED = "problem,agent,confidence,correct"
FIGURES = "routers reliability risk_coverage commitment tiers odds_ratios".split()


def trace(**fields):
    return json.dumps({"format": 1, "problem": "p"} | fields)


def turn(confidence=0.5, **fields):
    return [{"polls": [{"agent": "A", "confidence": confidence}]} | fields]


@pytest.mark.parametrize(
    ("stated", "scale"), [("0.8 0.4", None), ("80 40", None), ("80% 40%", None), ("8 4", 10)]
)
def test_each_scale_gives_the_same_confidence(audited, stated, scale):
    results = audited(
        (GRADED + "\np,A,{},1\np,B,{},0").format(*stated.split()), confidence_scale=scale
    )

    assert results["settings"][0]["metrics"]["mean_confidence"]["value"] == 0.6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{GRADED}\np,A,8,1\np,B,4,0", "4 to 8, on no clear scale.*confidence_scale"),
        (f"{GRADED}\np,A,80,1\np,B,0.4,0", "no clear scale"),
        (f"{GRADED}\np,A,80,1\np,B,140,0", "row 3: confidence is 140"),
        (f"{GRADED}\np,A,1,1\np,A,1,0", "row 3: a second record of agent 'A'"),
        (f"{GRADED},selected\np,A,1,1,1\np,B,1,0,1", "row 3: a second record of a selected"),
        (f"{GRADED},tier\np,A,1,1,easy\np,B,1,0,hard", "row 3: tier is 'hard', but 'easy'"),
        ("problem,agent,confidence,answer\np,A,1,4", "nothing says which candidates are right"),
        ("\n".join([GRADED, *(f"p,{n},1,1" for n in range(201))]), "limited to 200 candidates"),
        (trace() + "\n" + trace()[:-5], "row 2: not a trace"),
        (trace() + "\n" + trace(), "row 2: a second record of problem 'p'"),
        (trace(turns=turn(80)), r"row 1.*<= 1.0.*confidence"),
        (trace(turns=turn(selected="B")), "selects 'B', who wasn't polled"),
        (trace(refrence="4"), "unknown field `refrence`"),
        (trace(format=2), "format"),
        ("", "there are no traces"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_names_its_cause(audited, content, message):
    with pytest.raises(InputError, match=message):
        audited(content, "polls.csv" if content.startswith("problem") else "log.jsonl")


def test_each_agent_may_have_its_own_file(audited, tmp_path):
    for model, row in [("A", "p,90,1"), ("B", "p,0.4,0")]:
        (tmp_path / model).write_text(f"problem,confidence,correct\n{row}")

    results = audited([{"path": tmp_path / model, "model": model} for model in "AB"])

    assert results["settings"][0]["metrics"]["pcca"] == results["settings"][0]["metrics"]["cra"]
    assert results["settings"][0]["metrics"]["cra"]["value"] == 1


def rows(pattern, header=GRADED, size=40):
    return "\n".join([header, *(pattern.format(n=n, odd=n % 2) for n in range(size))])


@pytest.mark.parametrize(
    "content",
    [
        rows("{n},A,0.9,1", size=1),
        rows("{n},A,0.5,{odd}\n{n},B,0.5,1"),
        rows("{n},A,1,1\n{n},B,1,1"),
        rows("{n},A,0,0\n{n},B,0.1,0"),
        rows("{n},A,,1\n{n},B,,0"),
        rows("{n},A,0.9,n/a\n{n},B,0.4,n/a"),
        rows("{n},A,0.9,1,one,1\n{n},B,0.4,0,one,1", f"{GRADED},cluster,tier"),
        rows("{n},A,0.9,{odd},{odd}", f"{GRADED},final_correct"),
        trace(arm="single", final="4", reference="4") + "\n" + trace(arm="vote"),
    ],
    ids="one constant right wrong unstated invalid one-cluster separated no-polls".split(),
)
def test_a_degenerate_study_gives_a_page_and_no_advice_to_route(audited, content, tmp_path):
    audited(content, "polls.csv" if content.startswith("problem") else "log.jsonl")
    results = audited.result

    page = section(results)
    assert page.answers[0].status in ("UNDECIDED", "UNTESTED")
    assert "nan" not in repr(page)
    for name in FIGURES:
        try:
            chart = import_module(f"routeaudit.figures.deliberation.{name}").draw(results)
        except NotDrawn:
            continue
        save(chart, tmp_path / "figure.png", False)


def test_numbers_and_flags_may_be_written_loosely_in_a_trace(audited):
    polls = [{"agent": "007", "confidence": "0.7", "correct": 1}]

    results = audited(trace(tier=4.5, turns=[{"polls": polls}]), "log.jsonl")

    (setting,) = results["settings"]
    assert setting["metrics"]["overconfidence"]["value"] == -0.3
    assert (setting["protocol"]["agents"], setting["tiers"][0]["tier"]) == (["007"], "4.5")


def test_a_setting_without_the_audited_arm_is_not_dropped_in_silence(audited):
    turns = [{"polls": [{"agent": "A", "confidence": 1, "correct": True}], "spoken": "4"}]
    log = trace(actor="a", turns=turns) + "\n" + trace(actor="b", arm="lock", turns=turns)

    results = audited(log, "log.jsonl")

    assert results["warnings"] == ["1 setting not audited, with no poll of arm 'argmax'."]
    assert "`incumbent`" in results["cards"][0]["unavailable"]["class_incumbent_pull"]
    with pytest.raises(InputError, match="Did you mean 'lock'"):
        audited(log, "log.jsonl", arm="lokc")


def test_a_pass_mark_grades_candidates_and_leaves_the_selection_alone(audited, tmp_path):
    (tmp_path / "marks.csv").write_text(f"{GRADED},selected\np,A,0.9,3,0\np,B,0.4,8,1")

    metrics = audited({"path": tmp_path / "marks.csv", "pass_at": 7})["settings"][0]["metrics"]

    assert (metrics["cra"]["value"], metrics["accuracy"]["value"]) == (1, 0.5)


def test_rs_blank_is_no_answer_unless_a_reference_says_so(audited):
    table = "problem,agent,confidence,answer,reference,spoken\np,a,0.9,{0},4,{0}\np,b,0.5,4,4,4"

    assert audited(table.format("NA")) == audited(table.format(""))
    namibia = audited(table.format("NA").replace("4", "NA"))["settings"][0]["metrics"]
    assert (namibia["accuracy"]["value"], namibia["accuracy"]["n"]) == (1, 2)


def test_the_card_counts_the_problems_of_each_source(audited):
    header = f"{GRADED},source"
    flat = audited(f"{header}\np,A,1,1,exam\np,B,1,0,\nq,A,1,1,exam\nr,A,1,1,book\ns,A,1,1,")
    assert "['exam', '2']" in repr(section(audited.result))
    logged = audited(trace(source="exam", turns=turn()), "log.jsonl")
    of_polls = audited(f"{header}\np,A,1,1,cache\np,B,1,0,live")

    assert flat["cards"][0]["sources"] == {"exam": 2, "(not stated)": 1, "book": 1}
    assert logged["cards"][0]["sources"] == {"exam": 1}
    assert "sources" in of_polls["cards"][0]["unavailable"]
