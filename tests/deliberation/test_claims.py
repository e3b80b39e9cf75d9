"""Each figure's claim, against a planted truth and against the table beside it."""

import re

import msgspec
import pytest

from routeaudit.figures.deliberation import (
    commitment,
    odds_ratios,
    reliability,
    risk_coverage,
    routers,
    tiers,
)
from routeaudit.report.deliberation import section
from routeaudit.results.deliberation_labels import METRICS
from routeaudit.simulated.traces import Pool, draw
from sections import assert_reads_plainly, by_row


def numbers(figure, result):
    claim = figure.draw(result).claim.replace("−", "-")
    return [float(number) for number in re.findall(r"[-+]?\d+\.?\d*", claim)]


def test_the_claims_give_the_planted_values_of_every_setting(audited):
    pools = {
        "loyal": Pool(skill=0.5, overconfidence=0.15, drift=0, insight=0),
        "fickle": Pool(skill=0.5, overconfidence=0.15, drift=0.4, insight=0),
    }
    traces = [one for name, pool in pools.items() for one in draw(name, pool, 300, 0, ["argmax"])]

    audited(msgspec.json.Encoder().encode_lines(traces).decode(), "log.jsonl")

    result, page = audited.result, section(audited.result)
    assert numbers(commitment, result)[:2] == pytest.approx([0, 40], abs=5)
    assert numbers(routers, result) == pytest.approx([0, 0], abs=5)
    assert numbers(risk_coverage, result)[1:] == pytest.approx([50, 50], abs=8)
    errors = [float(row[6].split()[0]) for row in page.topics[1].tables[0].rows]
    assert numbers(reliability, result)[:2] == sorted(errors)
    # Agents are right half the time, and state about 0.4, 0.65 or 0.9.
    assert errors == pytest.approx([(0.1 + 0.15 + 0.4) / 3] * 2, abs=0.04)
    by_tier = [float(row[5].split()[0]) for row in page.topics[-6].tables[0].rows]
    assert numbers(tiers, result) == pytest.approx([min(by_tier), max(by_tier)], abs=0.006)
    assert "a higher share of solvable turns" in odds_ratios.draw(result).claim
    assert by_row(page.topics[2].tables[0])[METRICS["divergence"]]["loyal"].startswith("0.0%")
    assert_reads_plainly(page)
