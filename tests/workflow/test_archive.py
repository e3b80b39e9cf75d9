"""A live study's archive, made by the real Snakemake."""

import json
import os
import tarfile

import pytest

from collect.shop import KEY, PRICES, Shop, scripted
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.llm.scripted import ScriptedServer
from routeaudit.tables.toy import toys
from routeaudit.workflow.archive import attachments


@pytest.fixture
def shop(tmp_path, monkeypatch):
    (folder := tmp_path / "author").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("SHOP_KEY", KEY)
    monkeypatch.setattr("sys.argv", ["snakemake"])
    with ScriptedServer(scripted(), PRICES, KEY) as server:
        shop = Shop(folder, server)
        shop.collect |= {"ledger": "paid", "challenges": "specs"}
        shop.extra = {"stamp": {}, "routing": {"embedder": "tfidf"}}
        toys()[0].challenge.save(folder / "specs")
        yield shop


@pytest.mark.sandboxed
def test_a_live_study_rebuilds_with_no_key_and_no_call(shop, routeaudit, tmp_path, monkeypatch):
    tables = ["results/s/outcomes.csv", "results/s/stamps/steps.parquet"]
    shop.buy()
    routeaudit(shop.folder, "run", "s.yaml", *tables)
    routeaudit(shop.folder, "run", "s.yaml", "--archive", "s.tar")
    assert KEY.encode() not in (shop.folder / "s.tar").read_bytes()
    assert not (shop.folder / "routeaudit-workflow").exists()

    with tarfile.open(shop.folder / "s.tar") as archive:
        archive.extractall(reviewer := tmp_path / "reviewer", filter="data")
    assert not (reviewer / "results").exists()
    monkeypatch.delenv("SHOP_KEY")
    calls = len(shop.server.requests)
    code = {"PYTHONPATH": str(reviewer / "routeaudit-workflow/scripts")}
    routeaudit(reviewer, "run", "s.yaml", *tables, env=code)
    assert len(shop.server.requests) == calls
    for table in tables:
        assert (reviewer / table).read_bytes() == (shop.folder / table).read_bytes()


def leak_the_key(shop):
    shop.models["weak"]["request"] = {"user": os.environ["SHOP_KEY"]}


def use_a_repository(shop):
    spec = next(shop.folder.glob("specs/*"))
    moved = {"files": {}, "repository": "/srv/mine", "base_commit": "0" * 40}
    spec.write_text(json.dumps(json.loads(spec.read_text()) | moved))


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        (leak_the_key, [], "s.yaml: the archive would hold this secret"),
        (use_a_repository, [], "would need /srv/mine"),
        (lambda shop: shop.extra.pop("routing"), [], "aren't embedded yet"),
        (lambda shop: shop.collect.update(sandbox="docker"), [], "aren't stamped yet"),
        (lambda shop: None, ["--config", "seed=1"], "in the study file"),
        (lambda shop: None, ["routing"], "Leave out the target"),
    ],
)
def test_what_would_leak_or_be_incomplete_is_refused(shop, monkeypatch, change, options, said):
    change(shop)
    monkeypatch.setattr("sys.argv", ["snakemake", *options])
    with pytest.raises(InputError, match=said):
        attachments(Study.load(shop.file), shop.file, [])
