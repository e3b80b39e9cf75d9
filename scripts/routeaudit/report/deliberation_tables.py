"""The tables of the deliberation audit's part of the page."""

from collections.abc import Callable

from routeaudit.report.section import Table
from routeaudit.results.deliberation import (
    Experiment,
    JudgeAgreement,
    Metrics,
    ModelStanding,
    Recalibration,
    SettingAudit,
)
from routeaudit.results.deliberation_labels import (
    ARMS,
    METRICS,
    ORIGINS,
    PREDICTORS,
    REGRESSIONS,
    SIGNALS,
)
from routeaudit.results.estimate import Estimate
from routeaudit.words import dollars, percent, points

_DECIMALS = ("auroc", "ece", "brier", "pcca")
_SIGNED = ("gain", "lead", "npcs", "overconfidence")
MODEL_HEADER = [
    *("Model", "Status", "Candidates", "Mean confidence", "Right answers"),
    *("Calibration error", "AUROC", "Brier skill", "Recalibrating"),
]
_RECALIBRATING: dict[Recalibration | None, str] = {
    "informative": "takes the error",
    "unproven": "may only flatten",
    "flat": "only flattens",
}
_BY_ORIGIN = {"class": "Share of changes", "matches": "Changes that fit"}


def _format(metric: str) -> Callable[[float], str]:
    if metric == "brier_skill":
        return lambda share: f"{points(share)}%"
    if metric.startswith(_DECIMALS):
        return "{:.3f}".format
    return points if metric.startswith(_SIGNED) else percent


def cell(metric: str, found: Estimate) -> str:
    return found.show(_format(metric))


def _by_setting(settings: list[SettingAudit], names: str, note: str = "") -> Table:
    """A row per metric that any setting has, and a column per setting."""
    rows = [
        [METRICS[name], *(cell(name, setting.metrics[name]) for setting in settings)]
        for name in names.split()
    ]
    header = ["Metric", *(setting.name for setting in settings)]
    return Table(header, [row for row in rows if set(row[1:]) != {"n/a"}], note)


def _stacked(
    label: str, views: list[tuple[SettingAudit, str, Metrics]], names: str, note: str
) -> Table:
    """A row per view of a setting, and a column per metric that any has."""
    shown = [name for name in names.split() if any(found[name].n for *_, found in views)]
    rows = [
        [s.name, view, *(cell(name, found[name]) for name in shown)] for s, view, found in views
    ]
    header = ["Setting", label, *((METRICS | _BY_ORIGIN)[name] for name in shown)]
    return Table(header, rows if shown else [], note)


def routers(settings: list[SettingAudit]) -> Table:
    names = " ".join(name for name in settings[0].metrics if name.startswith("router_"))
    return _by_setting(settings, names, "How often each router picks a right answer.")


def ties(settings: list[SettingAudit]) -> Table:
    note = (
        "How often the most confident agent is right, under four rules for ties. First and last "
        "go by the order of the polls in a trace, and in a flat table by `position`, or else by "
        "the agents' names."
    )
    return _by_setting(settings, "ties_worst ties_first ties_last ties_best", note)


def routing(settings: list[SettingAudit]) -> Table:
    names = "cra hrwp mcr pcca ctr selected_invalid selected_invalid_when_solvable"
    return _by_setting(settings, names, "The audit card gives each metric's denominator.")


def calibration(settings: list[SettingAudit]) -> Table:
    names = (
        "accuracy mean_confidence overconfidence ece ece_within_models ece_calibrated brier "
        "brier_calibrated brier_skill auroc auroc_calibrated auroc_learned"
    )
    note = "A score that recalibrating only flattens has a small error too, but no Brier skill."
    if any(len(setting.by_model) > 1 for setting in settings):
        note += (
            " These pool the models, so errors can cancel, and a fitted score gains from merely "
            "telling models apart."
        )
    return _by_setting(settings, names, note)


def model_cells(model: ModelStanding) -> list[str]:
    found, names = model.metrics, ("mean_confidence", "accuracy", "ece", "auroc", "brier_skill")
    effect = _RECALIBRATING.get(model.recalibration, "n/a")
    if model.recalibration == "informative":
        effect += f" to {found['ece_calibrated'].point:.3f}"
    size = f"{found['ece'].n:,}"
    return [model.model, model.status, size, *(cell(name, found[name]) for name in names), effect]


def models(settings: list[SettingAudit]) -> Table:
    rows = [
        [setting.name] * (len(settings) > 1) + model_cells(model)
        for setting in settings
        for model in setting.by_model
    ]
    note = (
        "Calibration must hold for each model. Where the traces name no `model`, each agent counts "
        "as one. Brier skill is the share of the squared error of always quoting the model's "
        "accuracy that its recalibrated score removes."
    )
    return Table(["Setting"] * (len(settings) > 1) + MODEL_HEADER, rows, note)


def commitment(settings: list[SettingAudit]) -> list[Table]:
    views = [
        (s, label, {kind: s.metrics[f"{kind}_{name}"] for kind in ("class", "matches", "npcs")})
        for s in settings
        for name, label in ORIGINS.items()
        if s.metrics["class_novel"].n
    ]
    note = "A change may fit several origins. Its share goes to the first of them."
    local = "A shift is local to a turn. Only a rerun shows what a lock would do to final answers."
    return [
        _by_setting(
            settings,
            "divergence divergence_upper helped hurt npcs npcs_conditional origin_undecided",
            local,
        ),
        _stacked("Origin", views, "class matches npcs", note),
    ]


def tiers(settings: list[SettingAudit]) -> Table:
    views = [
        (setting, tier.tier + " †" * tier.small, tier.metrics)
        for setting in settings
        for tier in setting.tiers
    ]
    note = "† marks a tier with few clusters. tiers.csv has more metrics, and their denominators."
    return _stacked("Tier", views, "accuracy cra pcca ece_within_models divergence npcs", note)


def validity(settings: list[SettingAudit]) -> Table:
    return _by_setting(settings, "valid_rate stated_rate spoken_valid_rate")


def sanity(settings: list[SettingAudit]) -> Table:
    views = [(s, SIGNALS[signal], found) for s in settings for signal, found in s.sanity.items()]
    note = (
        "Shuffled within each turn, confidence should give a PCCA near 0.5. The truth with noise "
        "should give 1 and no ties, while its CRA stays capped by what the agents proposed."
    )
    return _stacked("Signal", views, "pcca ctr cra", note)


def judges(settings: list[SettingAudit]) -> Table:
    views = [(s, judge, found) for s in settings for judge, found in s.by_judge.items()]
    note = "The metrics if one judge alone decided. Elsewhere the judges' majority does."
    return _stacked(
        "Judge", views, "accuracy cra ece_within_models divergence npcs npcs_conditional", note
    )


def agreement(pairs: list[JudgeAgreement]) -> Table:
    rows = [
        [
            " and ".join(pair.judges),
            f"{pair.n:,}",
            "n/a" if pair.agreement is None else percent(pair.agreement),
            "n/a" if pair.kappa is None else f"{pair.kappa:.2f}",
            ", ".join(f"{j}: {n:,}" for j, n in zip(pair.judges, pair.alone_equal, strict=True)),
            pair.more_lenient or "not shown",
        ]
        for pair in pairs
    ]
    header = ["Judges", "Pairs that both decided", "Agreement", "Cohen's kappa"]
    note = (
        "A lenient judge finds more right answers and fewer changed ones. That doesn't say which "
        "judge is right, and judges that agree may still share a mistake."
    )
    return Table([*header, "Alone in saying equal", "More lenient"], rows, note)


def bounds(settings: list[SettingAudit]) -> Table:
    rows = [
        [setting.name, METRICS[name], cell(name, setting.metrics[name]), *map(_format(name), ends)]
        for setting in settings
        for name, ends in setting.bounds.items()
    ]
    note = "How far each metric moves as the undecided grades are settled in extreme ways."
    return Table(["Setting", "Metric", "Without the undecided", "Lowest", "Highest"], rows, note)


def regressions(settings: list[SettingAudit]) -> Table:
    rows = []
    for setting in settings:
        for name, model in setting.regressions.items():
            label = REGRESSIONS[name] + " (separated: Firth's fit)" * (
                model.separated and model.firth
            )
            ratios = {
                PREDICTORS[t]: r.reason or r.show("{:.3g}".format) for t, r in model.terms.items()
            }
            for term, found in ({"": model.reason} if model.reason else ratios).items():
                rows.append([setting.name, label, f"{model.n:,}", term, found])
    note = "Per standard deviation, with cluster-robust intervals, not corrected for their number."
    return Table(["Setting", "What is predicted", "Rows", "Predictor", "Odds ratio"], rows, note)


def arms(experiment: Experiment) -> Table:
    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "Passed": ("pass_rate", percent),
        f"Points from {experiment.baseline}": ("difference", points),
        "Tokens": ("tokens", "{:,.0f}".format),
        "Times its tokens": ("relative_tokens", "{:.2f}".format),
        "Calls": ("calls", "{:.1f}".format),
        "Seconds": ("seconds", "{:.1f}".format),
        "Cost": ("cost", dollars),
    }
    arms = sorted(experiment.rows, key=lambda arm: (arm.cost.value or 0, arm.tokens.value or 0))
    known = {name for arm in arms for name, found in arm.metrics.items() if not found.reason}
    columns = {title: column for title, column in columns.items() if column[0] in known}
    rows = [
        [arm.arm + f" ({arm.undecided:,} undecided)" * bool(arm.undecided)]
        + [ARMS.get(arm.arm, "An arm of your own.")]
        + [arm.metrics[m].show(show) if m in arm.metrics else "" for m, show in columns.values()]
        for arm in arms
    ]
    note = (
        "Means per problem, and paired differences. An undecided final answer doesn't pass, but "
        "the intervals hold whichever way it falls."
    )
    return Table(["Arm", "What it does", *columns], rows, note)
