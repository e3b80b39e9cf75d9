"""The scoring job: the step table in, `detectors.csv` and `metrics.json` out."""

from pathlib import Path

import polars as pl

from routeaudit.config.escalation import Escalation
from routeaudit.errors import InputError, suggest
from routeaudit.escalation import notes, skill
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.detectors import DETECTORS, Detector
from routeaudit.escalation.final_model import final_model
from routeaudit.escalation.headline import policy_sentence, verdict
from routeaudit.escalation.learned import LearnedScorer
from routeaudit.escalation.null import PermutationNull
from routeaudit.escalation.replay import replay_handovers
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.signals import signals
from routeaudit.escalation.status import decide, insufficient, too_few
from routeaudit.escalation.timelines import timelines
from routeaudit.files import Json, read_json, write_json
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.tables.export import write_csv
from routeaudit.tables.steps import runs_of
from routeaudit.words import count, listing


def score(
    steps: Path,
    summary: Path,
    tasks: Path,
    settings: Escalation,
    seed: int,
    table: Path,
    metrics: Path,
    outcomes: Path | None = None,
    outcomes_summary: Path | None = None,
) -> None:
    about, cells = read_json(summary), None
    if outcomes and outcomes_summary:
        cells = _first_attempts(outcomes, read_json(outcomes_summary), settings.strong_model)
    read = signals(pl.scan_parquet(steps, glob=False)).collect(engine="streaming")
    groups = dict(pl.read_parquet(tasks, columns=["task", "group"], glob=False).iter_rows())
    results = measure(read, groups, cells, settings, seed)
    results["warnings"] += about.pop("warnings")
    write_json(metrics, results | about)
    write_csv(table, _spreadsheet(results["detectors"]), about["simulated"])


def _first_attempts(outcomes: Path, summary: Json, wanted: str | None) -> pl.DataFrame | None:
    """Each model's outcome on each task, on its default arm, where the cost is known."""
    arms = summary["default_arms"]
    if not arms:
        return None
    if wanted and wanted not in arms:
        problem = f"'{wanted}' has no outcomes in this study"
        raise InputError("escalation.strong_model", problem, suggest(wanted, arms))
    default = pl.col("arm") == pl.col("model").replace_strict(arms, default=None)
    cells = pl.read_parquet(outcomes, glob=False).filter(default, replicate=0)
    return cells.select("task", "model", "passed", "cost").drop_nulls()


def measure(
    steps: pl.DataFrame,
    groups: dict[str, str],
    cells: pl.DataFrame | None,
    settings: Escalation,
    seed: int,
) -> Json:
    """`steps` holds signals, and `cells` the outcomes of models that could take a task over."""
    runs = Runs.of(steps, groups, seed)
    altered = runs_of(steps).filter(authentic=False)["task"]
    covered = {detector.name: runs.where(detector.covers(runs)) for detector in DETECTORS}
    validations = {
        detector.name: CrossValidation.of(detector, covered[detector.name], settings)
        for detector in DETECTORS
        if altered.is_empty() and covered[detector.name].can_be_folded
    }
    verdicts = decide([*validations.values()], runs, settings.permutations, seed)
    rows = []
    for detector in DETECTORS:
        own = covered[detector.name]
        if validation := validations.get(detector.name):
            found = verdicts.by_detector[detector.name] | skill.measure(validation, settings, seed)
        else:
            found = _unscored(detector, own, altered)
        about = {"detector": detector.name, "runs": len(own), "failures": own.failed.sum()}
        rows.append(
            about | {"baseline": detector.baseline, "deployable": detector.deployable} | found
        )

    decided = verdict(rows)
    results = {
        "headline": decided["sentence"],
        "verdict": decided,
        "runs": len(runs),
        "failures": runs.failed.sum(),
        "tasks": runs.table["task"].n_unique(),
        "held_out": "groups" if runs.grouped else "tasks",
        "settings": settings.model_dump(mode="json"),
        "warnings": notes.warnings(runs),
        "detectors": rows,
        "controls": verdicts.controls,
        "policy": _policy(validations, decided["detector"], cells, settings, seed),
        "timelines": timelines(runs, seed) if altered.is_empty() else None,
    }
    if steps.is_empty():
        return results | {"headline": "No verdict: there are no runs yet.", "empty": True}
    return results | _about_learned(validations.get("learned"), settings, seed)


def _unscored(detector: Detector, runs: Runs, altered: pl.Series) -> Json:
    if len(altered):
        tasks = listing(altered.unique().sort())
        reason = f"the recorded hash doesn't match {count(len(altered), 'run')}, on {tasks}"
        found = {"status": "AUTHENTICITY_FAILED", "reason": reason}
    else:
        found = too_few(runs) if len(runs) else insufficient(f"no run has {detector.needs.what}")
    return found | skill.unmeasured(found["reason"])


def _policy(
    validations: dict[str, CrossValidation],
    leader: str | None,
    cells: pl.DataFrame | None,
    settings: Escalation,
    seed: int,
) -> list[Json]:
    """Where no detector has skill, the replay is judged on the step count."""
    if cells is None or not validations:
        return []
    judged = validations[leader or "steps"]
    others = [t for t in validations.values() if t.detector.deployable and t is not judged]
    values = replay_handovers([judged, *others], cells, settings, seed)
    return [value | {"sentence": policy_sentence(value)} for value in values]


def _about_learned(validation: CrossValidation | None, settings: Escalation, seed: int) -> Json:
    if not validation or not isinstance(validation.scorer, LearnedScorer):
        return {"learned": None, "null_band": None}
    bootstrap = Bootstrap(validation.runs.codes("task"), settings.resamples, seed)
    shuffled = PermutationNull.of(validation.runs, True, settings.permutations, seed)
    roc, precision = shuffled.band(validation.scorer).round(4)
    band = {"roc": roc, "precision": precision}
    return {"learned": final_model(validation.scorer, bootstrap), "null_band": band}


def _spreadsheet(rows: list[Json]) -> pl.DataFrame:
    def cells(row: Json) -> Json:
        def ends(name: str) -> Json:
            return {f"{name}_{end}": row[name][end] for end in ("low", "high")}

        def values(*names: str) -> Json:
            return {name: row[name]["value"] for name in names}

        counts = {"runs": row["runs"], "failures": int(row["failures"])}
        first = {"detector": row["detector"]} | counts | values("auroc") | ends("auroc")
        alarms = values("recall", "false_alarm_rate", "spend_saved") | {"status": row["status"]}
        more = ends("recall") | ends("spend_saved") | values("auprc", "warning_steps")
        return first | alarms | more | {"p_value": row.get("null", {}).get("p_value")}

    return pl.DataFrame([cells(row) for row in rows])
