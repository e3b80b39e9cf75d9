"""From specs through scripted runs to stamps, by the real workflow."""

import json
import shutil

import polars as pl
import pytest
import yaml

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.config.stamp import Stamp
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.files import HOME
from routeaudit.ledger.kinds import TRANSCRIPT
from routeaudit.sandbox.grading import grade
from routeaudit.tables.toy import toys
from routeaudit.workflow.jobs.export_steps import export_steps
from routeaudit.workflow.jobs.stamp import check_replay, stamp_challenge

pytestmark = [pytest.mark.sandboxed, pytest.mark.xdist_group("stamps")]

STEPS = "results/toy/stamps/steps.parquet"


@pytest.fixture(scope="module")
def built(routeaudit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stamped")
    for toy in toys()[1:3]:
        toy.challenge.save(folder / "specs")
    study = yaml.safe_load((HOME / "config" / "toy.yaml").read_text())
    study["collect"] |= {"challenges": "specs", "models": ["toy-small", "toy-large"], "judge": None}
    (folder / "toy.yaml").write_text(json.dumps(study | {"stamp": {}}))
    routeaudit(folder, "run", "toy.yaml", "escalation", "--live", "--cores", 2)
    return folder


@pytest.fixture
def experiment(built, tmp_path, monkeypatch):
    """A copy of the study's ledger and specs, as another machine would have them."""
    for name in ("ledger", "specs"):
        shutil.copytree(built / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return CodingExperiment.of(Study.load(built / "toy.yaml"))


def restamp(experiment, folder):
    folder.mkdir()
    check_replay(experiment, Stamp(), folder / "ready")
    for challenge in experiment.challenges:
        stamp_challenge(
            experiment, Stamp(), challenge.instance_id, folder / f"{challenge.instance_id}.json"
        )
    export_steps(experiment, folder, folder / "steps", folder / "remarks", folder / "gate")
    return pl.read_parquet(folder / "steps")


def test_stamps_equal_an_uncached_replay(built, experiment):
    replayed = []
    for state in sorted(CodingProgress(experiment).states, key=lambda state: state.task):
        for bought in state.bought.values():
            for diff in bought.transcript(experiment.ledger).diffs:
                found = grade(experiment.sandboxes, state.challenge, diff)
                replayed.append((found.status, "\n".join(found.failing) or None))
    steps = pl.read_parquet(built / STEPS)
    assert steps.select("stamp", "failing_tests").rows() == replayed
    assert {*steps["stamp"]} == {"success", "failure"}
    assert steps.filter(stamp="success")["source_changed"].all()
    last = steps.group_by("task", "run").last()
    assert (last["stamp"] == "success").to_list() == last["passed"].to_list()
    assert len([*built.glob("ledger/cache/records/*/*/*.json")]) < len(steps) / 2


def test_a_serial_restamp_from_half_a_cache_gives_the_same_bytes(built, experiment, tmp_path):
    for path in sorted(tmp_path.glob("ledger/cache/records/*/*/*.json"))[::2]:
        path.unlink()
    restamp(experiment, tmp_path / "again")
    assert (tmp_path / "again" / "steps").read_bytes() == (built / STEPS).read_bytes()


def test_a_full_cache_needs_no_sandbox(built, experiment, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert restamp(experiment, tmp_path / "again").equals(pl.read_parquet(built / STEPS))


def test_a_rejected_challenge_loses_its_stamps_but_keeps_its_steps(experiment, tmp_path):
    spoilt = toys()[1].challenge
    spoilt.model_copy(update={"patch": toys()[0].challenge.patch}).save(tmp_path / "specs")
    steps = restamp(CodingExperiment.model_validate(experiment.model_dump()), tmp_path / "again")
    assert {*steps.filter(pl.col("stamp").is_null())["task"]} == {spoilt.instance_id}
    assert steps.filter(task=spoilt.instance_id)["stamp"].is_null().all()
    gate = pl.read_csv(tmp_path / "again" / "gate").filter(admissible=False)
    assert gate["reason"].item().startswith("with the known fix, the patch doesn't apply")
    assert spoilt.instance_id in (tmp_path / "again" / "remarks").read_text()


def test_all_that_is_lacking_is_listed_at_once(experiment, tmp_path, monkeypatch):
    missing, edited, *_ = experiment.ledger.paths(TRANSCRIPT)
    missing.unlink()
    edited.write_text(edited.read_text().replace("diff --git", "diff --got"))
    shutil.rmtree(tmp_path / "ledger" / "cache")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="lacks 3 things") as error:
        check_replay(experiment, Stamp(), tmp_path / "ready")
    for lack in ("transcript is missing", "doesn't match its checksum", "bwrap is not on PATH"):
        assert lack in str(error.value)


def test_without_stamping_the_steps_are_the_same(built, experiment, tmp_path):
    export_steps(experiment, None, tmp_path / "steps", tmp_path / "remarks", tmp_path / "gate")
    plain, stamped = pl.read_parquet(tmp_path / "steps"), pl.read_parquet(built / STEPS)
    assert plain["stamp"].is_null().all()
    assert plain.drop("stamp", "failing_tests").equals(stamped.drop("stamp", "failing_tests"))
