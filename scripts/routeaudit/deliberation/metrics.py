"""The deliberation audit: compared answers in, each setting's metrics and the verdicts out."""

from dataclasses import replace

import polars as pl

from routeaudit.config.deliberation import Deliberation
from routeaudit.deliberation import undecided
from routeaudit.deliberation.arms import compare_arms, with_outcomes
from routeaudit.deliberation.card import card
from routeaudit.deliberation.compared import ComparedAnswers
from routeaudit.deliberation.grades import as_shares, graded
from routeaudit.deliberation.setting import audit_setting
from routeaudit.deliberation.verdicts import overall
from routeaudit.errors import InputError, suggest
from routeaudit.results.deliberation import (
    DeliberationResult,
    Setting,
)
from routeaudit.results.storage import Pending
from routeaudit.tables.candidates import SETTING, UNNAMED
from routeaudit.words import count

# A problem outside any cluster is its own unit.
_UNIT = pl.struct("cluster", pl.when(pl.col("cluster").is_null()).then("problem")).rank("dense")


def audit(
    answers: ComparedAnswers,
    verdicts: pl.DataFrame,
    remarks: list[str],
    settings: Deliberation,
    seed: int,
) -> DeliberationResult | Pending:
    """`verdicts` settle undecided pairs, and `remarks` are warnings that came with the traces."""
    polls, skipped = _audited_arm(answers.polls.with_columns(unit=_UNIT), settings.arm)
    polls = as_shares(polls, settings.confidence_scale)
    answers = replace(answers, polls=polls, traces=answers.traces.with_columns(unit=_UNIT))
    unmatched = len(verdicts.join(answers.pairs, "pair", "anti"))
    verdicts = verdicts.join(answers.pairs, "pair", "semi")
    judges = verdicts["judge"].unique().sort().to_list()
    decided = undecided.settled(answers.pairs, verdicts)
    polls, traces = graded(answers, decided)
    alone = {
        judge: graded(answers, undecided.settled(answers.pairs, verdicts.filter(judge=judge)))[0]
        for judge in (judges if len(judges) > 1 else [])
    }
    links = answers.links.filter(pl.col("fact") != "final_correct").join(decided, "number")

    audited, experiments, tries = [], [], polls.n_unique(SETTING)
    for runs in with_outcomes(traces).partition_by(SETTING):
        key = runs.select(SETTING).row(0, named=True)
        name = " on ".join(part for part in key.values() if part != UNNAMED) or UNNAMED
        setting = Setting(**key, name=name)
        if runs["arm"].n_unique() > 1:
            experiments.append(compare_arms(setting, runs, settings.arm, settings.resamples, seed))
        if not (own := polls.filter(**key)).is_empty():
            by_judge = {judge: rows.filter(**key) for judge, rows in alone.items()}
            equivalence = undecided.equivalence(own, links, verdicts)
            audited.append(
                audit_setting(setting, own, by_judge, runs, equivalence, tries, settings, seed)
            )

    warnings = _warnings(polls, traces, unmatched) + skipped + remarks
    if traces.is_empty():
        headline = " ".join(["No verdict: there are no traces yet.", *warnings])
        return Pending(headline=headline, simulated=False)
    overall_verdicts = overall(audited) if audited else {}
    headline = " ".join(verdict.summary for verdict in overall_verdicts.values())
    return DeliberationResult(
        headline=headline or "No verdict on confidence: no trace has a poll.",
        simulated=bool(traces["simulated"].any()),
        verdicts=overall_verdicts,
        warnings=warnings,
        resamples=settings.resamples,
        agreement=undecided.agreement(verdicts),
        experiments=experiments,
        settings=audited,
        cards=[card(setting, settings) for setting in audited],
    )


def _audited_arm(polls: pl.DataFrame, arm: str) -> tuple[pl.DataFrame, list[str]]:
    """Arms would blur each other's metrics, so one is audited: the one set, or the only one."""
    arms = set(polls["arm"].unique())
    if len(arms) > 1 and arm not in arms:
        raise InputError("deliberation.arm", f"no poll is of arm '{arm}'", suggest(arm, arms))
    kept = polls.filter(arm=arm) if arm in arms else polls
    if lost := polls.n_unique(SETTING) - kept.n_unique(SETTING):
        return kept, [f"{count(lost, 'setting')} not audited, with no poll of arm '{arm}'."]
    return kept, []


def _warnings(polls: pl.DataFrame, traces: pl.DataFrame, unmatched: int) -> list[str]:
    unsettled = sum(undecided.open_grades(polls).values())
    ungraded = len(polls.filter(pl.col("correct").is_null(), pl.col("answer").is_not_null()))
    unstated = polls["confidence"].null_count()
    counted = [
        (unsettled, "grade", "left out as undecided; judges or your own verdicts can settle them"),
        (ungraded, "answer", "left out, with neither a reference nor a grade"),
        (unstated, "candidate", "with no confidence, ranked lowest and left out of calibration"),
        (unmatched, "verdict", "ignored, on no pair in undecided.csv"),
    ]
    found = [f"{count(number, noun)} {fate}." for number, noun, fate in counted if number]
    mixed = traces["simulated"].fill_null(False).n_unique() > 1
    return found + ["Simulated and real traces are mixed."] * mixed
