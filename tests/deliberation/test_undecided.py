import json

import polars as pl
import pytest

from routeaudit.report.deliberation import section

# Forty problems where confidence routes well, and sixty whose top answer no rule can compare.
SETTLED = [f"s{n},A,0.9,7,7\ns{n},B,0.2,8,7" for n in range(40)]
OPEN = [
    f"o{n},A,0.9,the set of primes {n},all primes\no{n},B,0.2,all primes,all primes"
    for n in range(60)
]
POLLS = "\n".join(["problem,agent,confidence,answer,reference", *SETTLED, *OPEN])


def test_undecided_grades_are_counted_bound_the_metrics_and_hold_back_the_verdict(audited):
    results = audited(POLLS)

    (setting,) = results["settings"]
    assert setting["equivalence"]["undecided_grades"]["correct"] == 60
    assert setting["metrics"]["accuracy"]["n"] == 140
    assert setting["bounds"]["accuracy"] == pytest.approx([0.5, 0.8])
    assert setting["bounds"]["gain_argmax"] == pytest.approx([-0.1, 0.2])
    assert setting["metrics"]["gain_argmax"]["low"] > 0
    assert results["verdicts"]["route"]["status"] == "UNDECIDED"
    assert "60 grades" in results["warnings"][0]


def test_judges_settle_by_majority_and_each_is_reported(audited, tmp_path):
    audited(POLLS)
    pairs = pl.read_csv(audited.folder / "csv")["pair"]
    says = {"kind": [n < 50 for n in range(60)], "strict": [n < 30 for n in range(60)]}
    tables = [
        pl.DataFrame({"pair": pairs, "judge": j, "equal": equal}) for j, equal in says.items()
    ]
    pl.concat(tables).write_csv(tmp_path / "verdicts.csv")

    results = audited(POLLS, verdicts=str(tmp_path / "verdicts.csv"))

    (setting,), (agreement,) = results["settings"], results["agreement"]
    assert setting["equivalence"]["pairs_by_path"]["judge"] == 40
    assert setting["equivalence"]["pairs_by_path"]["undecided"] == 20
    assert setting["metrics"]["accuracy"]["value"] == pytest.approx(130 / 180)
    assert [m["accuracy"]["value"] for m in setting["by_judge"].values()] == [0.75, 0.65]
    assert agreement["agreement"] == pytest.approx(40 / 60)
    # By chance they would agree on 5/6 × 1/2 + 1/6 × 1/2 of the pairs.
    assert agreement["kappa"] == pytest.approx((40 / 60 - 1 / 2) / (1 - 1 / 2))
    assert (agreement["alone_equal"], agreement["more_lenient"]) == ([20, 0], "kind")
    assert results["cards"][0]["answers"]["agreement"] == [agreement]
    assert repr(section(audited.result)).count("kind: 20, strict: 0") == 2


def test_a_confident_blank_does_not_narrow_the_bounds_on_routing(audited):
    blanks = [f"o{n},C,1,,all primes" for n in range(60)]

    (setting,) = audited("\n".join([POLLS, *blanks]))["settings"]

    assert setting["bounds"]["gain_argmax"] == pytest.approx([-0.1, 0.2])


def test_undecided_final_answers_cannot_make_an_arm_look_worse(audited):
    def experiment(**finals):
        traces = [
            {"format": 1, "problem": n, "arm": arm, "reference": "New York", "final": final}
            for n in range(100)
            for arm, final in finals.items()
        ]
        return audited("\n".join(map(json.dumps, traces)), "log.jsonl")["experiments"][0]["rows"][1]

    wordy, alike = experiment(argmax="New York", vote="NYC"), experiment(argmax="NYC", vote="NYC")

    assert wordy["difference"]["value"] == -1 and wordy["difference"]["high"] >= 0
    assert wordy["pass_rate"]["high"] == 1
    assert alike["difference"]["high"] < 0.05
