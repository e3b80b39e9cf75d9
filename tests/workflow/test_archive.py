"""A live study's archive, made by the real Snakemake."""

import json
import os
import tarfile

import pytest

from collect.live_study import KEY, PRICES, LiveStudy, scripted
from routeaudit.config.routing import MINILM
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.llm.scripted import ScriptedServer
from routeaudit.tables.toy import toys
from routeaudit.workflow.archive import attachments


@pytest.fixture
def study(tmp_path, monkeypatch):
    (folder := tmp_path / "author").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PROVIDER_KEY", KEY)
    monkeypatch.setattr("sys.argv", ["snakemake"])
    with ScriptedServer(scripted(), PRICES, KEY) as server:
        study = LiveStudy(folder, server)
        study.collect |= {"ledger": "paid", "challenges": "specs"}
        study.extra = {"stamp": {}, "routing": {"embedder": "tfidf"}}
        toys()[0].challenge.save(folder / "specs")
        yield study


@pytest.mark.sandboxed
def test_a_live_study_rebuilds_with_no_key_and_no_call(study, routeaudit, tmp_path, monkeypatch):
    tables = ["results/s/outcomes.csv", "results/s/stamps/steps.parquet"]
    study.buy()
    routeaudit(study.folder, "run", "s.yaml", *tables)
    routeaudit(study.folder, "run", "s.yaml", "--archive", "s.tar")
    assert KEY.encode() not in (study.folder / "s.tar").read_bytes()
    assert not (study.folder / "routeaudit-workflow").exists()

    with tarfile.open(study.folder / "s.tar") as archive:
        archive.extractall(reviewer := tmp_path / "reviewer", filter="data")
    assert not (reviewer / "results").exists()
    monkeypatch.delenv("PROVIDER_KEY")
    calls = len(study.server.requests)
    code = {"PYTHONPATH": str(reviewer / "routeaudit-workflow/scripts")}
    routeaudit(reviewer, "run", "s.yaml", *tables, env=code)
    assert len(study.server.requests) == calls
    for table in tables:
        assert (reviewer / table).read_bytes() == (study.folder / table).read_bytes()


def leak_the_key(study):
    study.models["weak"]["request"] = {"user": os.environ["PROVIDER_KEY"]}


def use_a_repository(study):
    spec = next(study.folder.glob("specs/*"))
    moved = {"files": {}, "repository": "/srv/mine", "base_commit": "0" * 40}
    spec.write_text(json.dumps(json.loads(spec.read_text()) | moved))


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        (leak_the_key, [], "s.yaml: the archive would hold this secret"),
        (use_a_repository, [], "would need /srv/mine"),
        (lambda study: study.extra.update(routing={"embedder": MINILM}), [], "aren't embedded yet"),
        (lambda study: study.collect.update(sandbox="docker"), [], "aren't stamped yet"),
        (lambda study: None, ["--config", "seed=1"], "in the study file"),
        (lambda study: None, ["routing"], "Leave out the target"),
    ],
)
def test_what_would_leak_or_be_incomplete_is_refused(study, monkeypatch, change, options, said):
    change(study)
    monkeypatch.setattr("sys.argv", ["snakemake", *options])
    with pytest.raises(InputError, match=said):
        attachments(Study.load(study.file), study.file, [])
