"""The job that writes the verdict of an `until_decided` study."""

from pathlib import Path

from routeaudit.collect.experiment import Experiment
from routeaudit.collect.kinds import progress_of
from routeaudit.collect.until_decided.decision import decision_of
from routeaudit.files import write_json


def write_decision(experiment: Experiment, decision: Path, tested: Path) -> None:
    """`tested` gets the policy that the decision is about."""
    assert experiment.pairing
    experiment.pairing.policy.save(tested)
    write_json(decision, decision_of(progress_of(experiment)))
