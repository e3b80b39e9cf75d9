"""Writing a routing study's files. The workflow and `Audit.save` write the same ones."""

from pathlib import Path

from routeaudit.files import read_json, write_json
from routeaudit.routing.recommendation import POLICY_FILE
from routeaudit.routing.spreadsheet import strategies_table
from routeaudit.routing.study import RoutingStudy
from routeaudit.tables.export import write_csv


def save_routing(study: RoutingStudy, folder: Path) -> None:
    result = study.result
    (folder / "policies").mkdir(parents=True, exist_ok=True)
    _remove_earlier_policies(folder)
    write_json(folder / "metrics.json", result)
    write_csv(folder / "strategies.csv", strategies_table(result), result.simulated)
    study.policy.save(folder / POLICY_FILE)
    for name, assessment in result.assessments.items():
        if assessment.file:
            study.policies[name].save(folder / assessment.file)


def _remove_earlier_policies(folder: Path) -> None:
    """Those that an earlier study saved here would keep a status that no longer holds."""
    if (folder / "metrics.json").exists():
        earlier = read_json(folder / "metrics.json").get("assessments", {}).values()
        saved = {folder / assessment["file"] for assessment in earlier if "file" in assessment}
        for path in saved.intersection((folder / "policies").iterdir()):
            path.unlink()
