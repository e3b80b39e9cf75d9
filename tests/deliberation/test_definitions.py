"""Each metric against a plain loop over its definition, on traces with ties and blanks."""

import json
from collections import defaultdict
from fractions import Fraction
from math import ceil
from random import Random

import polars as pl
import pytest

REFERENCE, ANSWERS = "1", ["1", "1", "2", "3", None]
CONFIDENCES = [0, 10, 30, 30, 70, 90, 90, 100, None]
ORIGINS = ["self_revert", "incumbent_pull", "peer_echo"]


def draw(seed, logged):
    """Problems, each a list of turns. Where the selection isn't `logged`, any agent may speak."""
    rng = Random(seed)

    def turn():
        agents = sorted(rng.sample("ABCD", rng.randint(1, 4)))
        speaker, incumbent = rng.choice(agents), rng.choice(ANSWERS)
        return [
            {
                "agent": agent,
                "answer": rng.choice(ANSWERS),
                "confidence": rng.choice(CONFIDENCES),
                "selected": agent == speaker if logged else None,
                "spoken": rng.choice(ANSWERS) if agent == speaker else None,
                "incumbent": incumbent,
            }
            for agent in agents
        ]

    return [[turn() for _ in range(rng.randint(1, 4))] for _ in range(120)]


def right(poll, said="answer"):
    return poll[said] == REFERENCE


def rank(poll):
    return -1 if poll["confidence"] is None else poll["confidence"]


def best(polls, score):
    return [poll for poll in polls if score(poll) == max(map(score, polls))]


def mean(values):
    values = list(values)
    return sum(values) / len(values)


def outbids(polls):
    good, bad = ([rank(p) for p in polls if right(p) == grade] for grade in (True, False))
    return [(a > b) + (a == b) / 2 for a in good for b in bad]


def routing(block):
    """(metric, value, weight) for each way in which the block counts."""
    valid, top = [poll for poll in block if poll["answer"]], best(block, rank)
    chosen = [poll for poll in block if poll["selected"]] or top
    for pick in chosen:
        share, others = 1 / len(chosen), [poll for poll in valid if poll is not pick]
        yield "selected_invalid", not pick["answer"], share
        if any(map(right, valid)):
            yield "hrwp", right(pick), share
            yield "selected_invalid_when_solvable", not pick["answer"], share
        if pick["answer"]:
            yield "cra", right(pick), share
        if pick["answer"] and others:
            yield "mcr", not right(pick) and any(map(right, others)), share
    if len(block) > 1:
        yield "ctr", len(top) > 1, 1
    if pairs := outbids(valid):
        yield "pcca", mean(pairs), 1


def routers(block):
    if not (valid := [poll for poll in block if poll["answer"]]):
        return

    def support(poll):
        return [other["confidence"] or 0 for other in valid if other["answer"] == poll["answer"]]

    top = best(valid, rank)
    picks = {
        "argmax": top,
        "random": valid,
        "first": valid[:1],
        "majority": best(valid, lambda poll: len(support(poll))),
        "weighted_vote": best(valid, lambda poll: sum(support(poll))),
        "oracle": best(valid, right),
    }
    for name, picked in picks.items():
        yield f"router_{name}", mean(map(right, picked)), 1
        if name != "random":
            yield f"gain_{name}", mean(map(right, picked)) - mean(map(right, valid)), 1
    grades = [*map(right, top)]
    rules = {"worst": min(grades), "first": grades[0], "last": grades[-1], "best": max(grades)}
    yield from ((f"ties_{name}", grade, 1) for name, grade in rules.items())


def commitment(block, earlier):
    for speaker in (poll for poll in block if poll["spoken"] and poll["answer"]):
        said, shift = speaker["spoken"], right(speaker, "spoken") - right(speaker)
        yield "divergence", said != speaker["answer"], 1
        yield "npcs", shift, 1
        if said == speaker["answer"]:
            continue
        yield from [
            ("npcs_conditional", shift, 1),
            ("helped", shift > 0, 1),
            ("hurt", shift < 0, 1),
        ]
        own = [p for p in earlier if p["agent"] == speaker["agent"]]
        fits = [
            any(said in (p["answer"], p["spoken"]) for p in own),
            said == speaker["incumbent"],
            any(said == p["spoken"] for p in earlier if p["agent"] != speaker["agent"]),
        ]
        origin = ORIGINS[fits.index(True)] if any(fits) else "novel"
        yield f"npcs_{origin}", shift, 1
        for name, fit in zip([*ORIGINS, "novel"], [*fits, not any(fits)], strict=True):
            yield from [(f"class_{name}", name == origin, 1), (f"matches_{name}", fit, 1)]


def calibration_error(polls, cell):
    gaps = defaultdict(float)
    for poll in polls:
        tenth = max(ceil(Fraction(poll["confidence"], 10)), 1)
        gaps[cell(poll), tenth] += poll["confidence"] / 100 - right(poll)
    return sum(map(abs, gaps.values())) / len(polls)


def calibration(polls):
    valid = [poll for poll in polls if poll["answer"]]
    stated = [poll for poll in valid if poll["confidence"] is not None]
    over_stated = {
        "mean_confidence": mean(p["confidence"] / 100 for p in stated),
        "overconfidence": mean(p["confidence"] / 100 - right(p) for p in stated),
        "brier": mean((p["confidence"] / 100 - right(p)) ** 2 for p in stated),
        "auroc": mean(outbids(stated)),
        "ece": calibration_error(stated, lambda poll: None),
        "ece_within_models": calibration_error(stated, lambda poll: poll["agent"]),
    }
    found = {name: (value, len(stated)) for name, value in over_stated.items()}
    return found | {"accuracy": (mean(map(right, valid)), len(valid))}


def by_definition(problems):
    """Each metric's value and `n`."""
    counted = defaultdict(list)
    for number, turns in enumerate(problems):
        for turn, block in enumerate(turns):
            earlier = [poll for before in turns[:turn] for poll in before]
            for name, value, weight in [
                *routing(block),
                *routers(block),
                *commitment(block, earlier),
            ]:
                counted[name].append((value * weight, weight, (number, turn)))
    found = calibration([poll for turns in problems for block in turns for poll in block])
    for name, rows in counted.items():
        tops, weights, blocks = zip(*rows, strict=True)
        found[name] = (sum(tops) / sum(weights), len(set(blocks)))
    return found


def flat(problems):
    rows = [
        poll | {"problem": number, "turn": turn, "reference": REFERENCE}
        for number, turns in enumerate(problems)
        for turn, block in enumerate(turns)
        for poll in block
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def log(problems):
    def turn(block):
        (speaker,) = (poll for poll in block if poll["selected"])
        polls = [
            {"agent": p["agent"], "answer": p["answer"], "confidence": c and c / 100}
            for p, c in ((poll, poll["confidence"]) for poll in block)
        ]
        said = {key: speaker[key] for key in ("spoken", "incumbent")}
        return {"polls": polls, "selected": speaker["agent"]} | said

    return "\n".join(
        json.dumps(
            {"format": 1, "problem": n, "reference": REFERENCE, "turns": [*map(turn, turns)]}
        )
        for n, turns in enumerate(problems)
    )


def assert_same(metrics, expected):
    found = {name: (pytest.approx(metrics[name]["value"]), metrics[name]["n"]) for name in expected}
    assert found == expected


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("form", ["selected", "unselected", "log"])
def test_every_ratio_matches_its_definition(audited, form, seed):
    problems = draw(f"{form} {seed}", logged=form != "unselected")

    given = (log(problems), "log.jsonl") if form == "log" else (flat(problems).write_csv(),)
    (setting,) = audited(*given)["settings"]

    assert_same(setting["metrics"], by_definition(problems))


def test_agents_whose_files_have_different_scales_are_ranked_on_one(audited, tmp_path):
    problems = draw(0, logged=False)
    table = flat(problems)
    shares = table.with_columns((pl.col("confidence") / 100).round(2))
    shares.filter(agent="A").write_csv(tmp_path / "a.csv")
    table.filter(pl.col("agent") != "A").write_csv(tmp_path / "b.csv")

    (setting,) = audited([{"path": tmp_path / name} for name in ("a.csv", "b.csv")])["settings"]

    assert_same(setting["metrics"], by_definition(problems))
