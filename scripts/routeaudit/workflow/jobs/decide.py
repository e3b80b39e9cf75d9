"""The job that writes the verdict of an `until_decided` study."""

from pathlib import Path

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import Progress
from routeaudit.collect.until_decided.decision import decision_of
from routeaudit.files import write_json


def write_decision(experiment: CodingExperiment, decision: Path, tested: Path) -> None:
    """`tested` gets the policy that the decision is about."""
    assert experiment.pairing
    experiment.pairing.policy.save(tested)
    write_json(decision, decision_of(Progress(experiment)))
