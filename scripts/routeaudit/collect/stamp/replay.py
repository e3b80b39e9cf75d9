"""Checking a replay's inputs, and stamping one challenge's runs."""

import logging
import sys
from collections.abc import Iterator

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import ChallengeState, CodingProgress
from routeaudit.collect.stamp.captures import Stamps, whole_transcript
from routeaudit.config.stamp import Stamp
from routeaudit.errors import InputError
from routeaudit.sandbox.backends import SandboxError
from routeaudit.sandbox.grader import Grader
from routeaudit.sandbox.testbed import base_tree
from routeaudit.words import count

log = logging.getLogger(__name__)


def check_inputs(experiment: CodingExperiment, settings: Stamp) -> None:
    """Name all that is lacking at once, before hours go into the rest."""
    states = [state for state in CodingProgress(experiment).states if state.bought]
    if lacks := dict.fromkeys(lack for state in states for lack in _lacks(state, settings)):
        listed = "".join(f"\n  {lack}" for lack in lacks)
        problem = f"the replay lacks {count(len(lacks), 'thing')}"
        raise InputError("stamp", problem, f"Mend these, or remove `stamp`:{listed}")


def _lacks(state: ChallengeState, settings: Stamp) -> Iterator[str]:
    trees = []
    for bought in state.bought.values():
        try:
            trees += whole_transcript(bought, state.experiment.ledger).trees
        except InputError as error:
            yield str(error)
    try:
        if _grader(state, settings).needs_sandbox(trees):
            state.experiment.sandboxes.check(state.challenge)
            if state.challenge.repository:
                base_tree(state.challenge.repository, state.challenge.base_commit)
    except InputError as error:
        yield str(error)


def stamps_of(state: ChallengeState, settings: Stamp) -> Stamps:
    grader = _grader(state, settings)
    try:
        with state.experiment.sandboxes.holding(state.challenge):
            found = _replay(state, grader) if state.bought else Stamps()
    except SandboxError as error:
        remedy = "Mend that, then run again. The trees tested so far are kept."
        raise InputError(f"stamping {state.task}", str(error), remedy) from None
    if grader.test_runs:
        steps = sum(bought.run.steps for bought in state.bought.values())
        done = f"stamped {count(steps, 'step')} with {count(grader.test_runs, 'test run')}"
        news = f"not stamped: {found.rejection}" if found.rejection else done
        sys.stderr.write(f"{state.task}: {news}\n")
    return found


def _grader(state: ChallengeState, settings: Stamp) -> Grader:
    experiment = state.experiment
    return Grader(experiment.sandboxes, state.challenge, experiment.grade_cache, settings.timeout)


def _replay(state: ChallengeState, grader: Grader) -> Stamps:
    stamps = Stamps(rejection=grader.rejection())
    for bought in () if stamps.rejection else state.bought.values():
        trees = whole_transcript(bought, state.experiment.ledger).trees
        graded = stamps.trees[bought.record.key] = []
        for number, diff in enumerate(trees, 1):
            found = grader.grade(diff)
            said = f"{found.status}: {found.reason}" if found.reason else found.status
            log.info("%s, tree %d of %d: %s", bought.run.model, number, len(trees), said)
            graded.append((found.status, [*found.failing]))
            stamps.retry |= found.transient
    return stamps
