"""The deliberation audit's part of the page: three verdicts, then the evidence for each."""

from routeaudit.report import deliberation_tables as tables
from routeaudit.report.deliberation_card import card_tables, worked_table
from routeaudit.report.section import Answer, Section, Topic
from routeaudit.results.deliberation import DeliberationResult, Experiment, Question, SettingAudit
from routeaudit.words import count, listing, percent

_QUESTIONS: dict[Question, str] = {
    "route": "Should you route on your agents' confidence?",
    "probability": "Can you read it as a probability?",
    "commitment": "Do agents keep their word?",
}
_EVIDENCE: dict[Question, str] = {
    "route": "Does confidence pick the right speaker?",
    "probability": "Is it a probability?",
    "commitment": "Is the poll what gets said?",
}
_SETTLED: dict[Question, dict[str, str]] = {
    "route": {
        "PASS": "Let the most confident agent speak. Audit again when a model or prompt changes.",
        "FAIL": "Choose the speaker another way. The table of routers shows what does better.",
        "MIXED": "Route on confidence only in the settings where it beats chance.",
    },
    "probability": {
        "PASS": "You can set thresholds on the stated confidence, until a model changes.",
        "FAIL": "Set no threshold on the confidence as it is stated.",
        "MIXED": "Set thresholds on the stated confidence only in the settings where it holds.",
    },
    "commitment": {
        "PASS": "You can take the winning poll as the agent's answer.",
        "FAIL": "Grade what agents say, not what they poll, or try making the poll binding.",
        "MIXED": "Take the poll as the agent's answer only in the settings where it holds.",
    },
}
_OPEN = {
    "UNDECIDED": "Add traces of more problems, and run the audit again.",
    "UNTESTED": "Log what the finding says is missing, and run the audit again.",
}


def section(metrics: DeliberationResult) -> Section:
    settings = metrics.settings
    experiments = [
        Topic(
            f"Which protocol pays? ({experiment.name})",
            _about_the_arms(experiment),
            tables=[tables.arms(experiment)],
        )
        for experiment in metrics.experiments
    ]
    if not settings:
        answer = Answer(
            _QUESTIONS["route"], "UNTESTED", metrics.headline, next_step=_OPEN["UNTESTED"]
        )
        return Section("Deliberation", [answer], experiments)
    topics = [
        Topic(
            _EVIDENCE["route"],
            _about_ties(settings),
            ["routers"],
            [tables.routers(settings), tables.ties(settings), tables.routing(settings)],
        ),
        Topic(
            _EVIDENCE["probability"],
            _about_recalibrating(settings),
            ["reliability", "risk_coverage"],
            [tables.models(settings), tables.calibration(settings)],
        ),
        Topic(_EVIDENCE["commitment"], [], ["commitment"], tables.commitment(settings)),
        *experiments,
        Topic("By difficulty", [], ["tiers"], [tables.tiers(settings)], folded=True),
        Topic("Regressions", [], ["odds_ratios"], [tables.regressions(settings)], folded=True),
        Topic(
            "Checks on the instrument",
            [_equivalence(setting) for setting in settings if setting.equivalence.pairs_by_path],
            tables=[
                tables.validity(settings),
                tables.sanity(settings),
                tables.bounds(settings),
                tables.judges(settings),
                tables.agreement(metrics.agreement),
            ],
            folded=not metrics.warnings,
        ),
        _worked_trace(max(settings, key=lambda setting: setting.metrics["divergence"].n)),
        *(
            Topic(f"Trace-Audit Card: {setting.name}", tables=card_tables(card), folded=True)
            for setting, card in zip(settings, metrics.cards, strict=True)
        ),
    ]
    return Section("Deliberation", _answers(metrics), topics)


def _answers(metrics: DeliberationResult) -> list[Answer]:
    answers: list[Answer] = []
    settings = metrics.settings
    for key, question in _QUESTIONS.items():
        verdict = metrics.verdicts[key]
        said: dict[str, list[str]] = {}
        for setting in settings if len(settings) > 1 else []:
            said.setdefault(setting.verdicts[key].sentence, []).append(setting.name)
        details = [f"{listing(names)}. {words}" for words, names in said.items()]
        details += [] if answers else metrics.warnings
        step = _next_step(key, metrics)
        answers.append(
            Answer(question, verdict.status, verdict.sentence, details, _EVIDENCE[key], step)
        )
    return answers


def _next_step(question: Question, metrics: DeliberationResult) -> str:
    statuses = {setting.verdicts[question].status for setting in metrics.settings}
    status = metrics.verdicts[question].status
    if status == "MIXED" and "PASS" not in statuses:
        status = "FAIL" if "FAIL" in statuses else "UNDECIDED"
    step = (_OPEN | _SETTLED[question])[status]
    if question == "probability" and "FAIL" in statuses and _can_recalibrate(metrics.settings):
        step += " Where recalibrating helps, apply calibration_map.csv to it first."
    return step


def _can_recalibrate(settings: list[SettingAudit]) -> bool:
    return any(one.recalibration == "informative" for s in settings for one in s.by_model)


def _about_ties(settings: list[SettingAudit]) -> list[str]:
    def swing(setting: SettingAudit) -> float:
        best, worst = (setting.metrics[f"ties_{end}"].value or 0 for end in ("best", "worst"))
        return best - worst

    widest = max(settings, key=swing)
    if not swing(widest):
        return []
    tied, worst, best = (widest.metrics[m].point for m in ("ctr", "ties_worst", "ties_best"))
    where = f"Ties matter most on {widest.name}. There, " if len(settings) > 1 else "Here, "
    return [
        f"{where}{percent(tied, 0)} of turns tie at the top, and the tie rule alone can move "
        f"the most confident agent's share of right answers from {percent(worst)} to "
        f"{percent(best)}."
    ]


def _about_recalibrating(settings: list[SettingAudit]) -> list[str]:
    said = [
        f"{setting.name}. " * (len(settings) > 1) + setting.recalibration
        for setting in settings
        if setting.recalibration
    ]
    if _can_recalibrate(settings):
        said.append("calibration_map.csv has the fitted maps, to apply to new scores.")
    return said


def _about_the_arms(experiment: Experiment) -> list[str]:
    text = f"Every arm is scored on the same {count(experiment.problems, 'problem')}."
    if experiment.left_out:
        text += f" Left out, since not every arm finished them: {experiment.left_out:,}."
    if experiment.ungraded_arms:
        text += f" No final answer is graded for {listing(experiment.ungraded_arms)}."
    if experiment.small:
        text += " That is too few to choose an arm by."
    return [text]


def _equivalence(setting: SettingAudit) -> str:
    paths = listing(f"{n:,} {path}" for path, n in setting.equivalence.pairs_by_path.items())
    return f"{setting.name}: the distinct pairs of answers, by what settled them, are {paths}."


def _worked_trace(setting: SettingAudit) -> Topic:
    trace = setting.worked_trace
    text = f"Problem {trace.problem} ({setting.name}) has {count(trace.blocks, 'turn')}."
    if trace.reference:
        text += f" Its reference answer is {trace.reference}."
    text += (
        " Each turn is a block, each poll a candidate, and a poll with what was then said a pair."
    )
    return Topic("One trace, worked through", [text], tables=[worked_table(trace)], folded=True)
