"""The Trace-Audit Card: what was measured, over what, and what couldn't be."""

import json
from dataclasses import fields

import polars as pl

from routeaudit.config.deliberation import Deliberation
from routeaudit.deliberation import ratios
from routeaudit.deliberation.crossfit import FOLDS
from routeaudit.deliberation.grades import ORIGINS
from routeaudit.deliberation.measures import definitions
from routeaudit.results.deliberation import (
    Card,
    CardAnswers,
    CardMetric,
    CardUncertainty,
    ModelStanding,
    Protocol,
    SettingAudit,
    WorkedPoll,
    WorkedTrace,
)

PROTOCOL = (
    "routing_rule tie_rule visibility peer_polls_visible max_rounds temperature confidence_field "
    "prompts train_data_overlap"
)
_WORKED_BLOCKS = 6
_NO_SOURCE = "(not stated)"


def describe_protocol(
    polls: pl.DataFrame, traces: pl.DataFrame, settings: Deliberation
) -> Protocol:
    """What the traces or the study file say of the system. Traces that differ list each value."""
    recorded = [json.loads(text) for text in traces["protocol"].drop_nulls().unique().sort()]
    said: Protocol = {}
    for key in dict.fromkeys(key for protocol in recorded for key in protocol):
        values = [*dict.fromkeys(protocol[key] for protocol in recorded if key in protocol)]
        said[key] = values[0] if len(values) == 1 else values
    logged = polls["selected"].is_not_null().any()
    seen: Protocol = {
        "agents": polls["agent"].unique().sort().to_list(),
        "models": polls["model"].unique().sort().to_list(),
        "selection": "as logged" if logged else "the top confidence, averaged over ties",
    }
    return {**seen, **dict.fromkeys(PROTOCOL.split()), **said, **settings.protocol}


def card(setting: SettingAudit, settings: Deliberation) -> Card:
    over = {name: ratio.over for name, ratio in definitions().items()}
    return Card(
        actor=setting.actor,
        benchmark=setting.benchmark,
        arm=setting.arm,
        verdicts=setting.verdicts,
        protocol={key: value for key, value in setting.protocol.items() if value is not None},
        corpus=setting.counts,
        sources=setting.sources,
        answers=CardAnswers(format=settings.answer_format, **vars(setting.equivalence)),
        uncertainty=CardUncertainty(
            intervals="95%, resampling clusters, or problems where there are none",
            resamples=settings.resamples,
            cross_fitting=f"{FOLDS} folds of problems, stratified by tier",
        ),
        metrics={
            name: CardMetric(
                **vars(found),
                over=over.get(name, over["brier"]),
                if_undecided=setting.bounds.get(name),
                caution=_caution(name, setting),
            )
            for name, found in setting.metrics.items()
            if found.value is not None
        },
        calibration=[
            ModelStanding(
                **{field.name: getattr(one, field.name) for field in fields(ModelStanding)}
            )
            for one in setting.by_model
        ],
        recalibration=setting.recalibration,
        unavailable=_unavailable(setting),
    )


def sources(traces: pl.DataFrame) -> dict[str, int]:
    if not traces["source"].count():
        return {}
    counted = traces["source"].fill_null(_NO_SOURCE).value_counts()
    return dict(counted.sort("count", "source", descending=[True, False]).iter_rows())


def _caution(metric: str, setting: SettingAudit) -> str | None:
    if metric in ("ece_calibrated", "ece_learned") and setting.flattened:
        return "a flattened score has a small error too: see the Brier skill"
    if len(setting.by_model) > 1 and metric in ("ece", "overconfidence"):
        return "pooled, so models' errors can cancel: see each model's"
    if len(setting.by_model) > 1 and metric.startswith(("auroc_", "brier_calibrated")):
        return "pooled, so it gains from telling the models apart: see the Brier skill"
    return None


def _unavailable(setting: SettingAudit) -> dict[str, str]:
    reasons = {
        key: "neither the traces nor deliberation.protocol state it"
        for key, value in setting.protocol.items()
        if value is None
    }
    reasons |= {name: str(m.reason) for name, m in setting.metrics.items() if m.value is None}
    reasons |= {
        f"regression_{name}": model.reason
        for name, model in setting.regressions.items()
        if model.reason
    }
    if not setting.tiers:
        reasons["tiers"] = "no problem has a `tier`"
    if not setting.sources:
        reasons["sources"] = "no problem has one `source`"
    return reasons


def worked_trace(polls: pl.DataFrame) -> WorkedTrace:
    """The first trace that shows the most: a changed answer, a real choice, and a tie."""
    mixed = (pl.col("right") > 0) & (pl.col("right") < pl.col("options"))
    shows = polls.group_by("trace").agg(
        changed=(ratios.SPEAKS * ratios.DIVERGED > 0).any(),
        mixed=mixed.any(),
        tied=pl.col("top").sum() > pl.col("first").sum(),
        short=pl.col("first").sum() <= _WORKED_BLOCKS,
    )
    best = shows.sort("changed", "mixed", "short", "tied", -pl.col("trace").cast(pl.Int64))[-1]
    rows = polls.filter(trace=best["trace"].item())
    origin = pl.coalesce(
        *(pl.when(pl.col(o) == 1).then(pl.lit(o)) for o in ORIGINS), pl.lit("novel")
    )
    shown = rows.filter(pl.col("block").rank("dense") <= _WORKED_BLOCKS).select(
        *"round turn agent confidence correct extracted chosen speaks".split(),
        *"spoken_correct spoken_equivalent".split(),
        pl.col("answer", "spoken").str.head(80),
        origin=pl.when(ratios.DIVERGED == 1, pl.col("spoken").is_not_null()).then(origin),
    )
    return WorkedTrace(
        problem=rows["problem"][0],
        reference=rows["reference"].str.head(80)[0],
        blocks=rows["block"].n_unique(),
        rows=[WorkedPoll(**row) for row in shown.to_dicts()],
    )
