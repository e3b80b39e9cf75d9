"""Through the real Snakemake, on a private copy of the checkout whose code the tests may edit."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from matrices import CHECKOUT, cells_of
from routeaudit.config.schema import write_schemas

pytestmark = pytest.mark.xdist_group("workflow")
BIN = Path(sys.executable).parent
STUDY = "outcomes: data/my runs.csv\nregistry: models.yaml\nrouting:\n  resamples: 300\n"
MODELS = ["<script>alert(1)</script>", "=1+1", "../a$b$c"]


def write_study(folder, seed=0):
    rng = np.random.default_rng(0)
    passed = rng.random((80, 3)) < [0.5, 0.6, 0.7]
    cells = cells_of(passed, rng.lognormal([-3, -2, 0], 0.4, passed.shape), MODELS)
    (folder / "data").mkdir(exist_ok=True)
    table = cells.select("task", "model", "passed", "cost").sample(
        fraction=1, shuffle=True, seed=seed
    )
    table.write_csv(folder / "data/my runs.csv")
    (folder / "models.yaml").write_text("models: {}")
    (folder / "mine.yaml").write_text(STUDY)


def copy_checkout(target):
    for name in "LICENSE Makefile README.md Snakefile pyproject.toml".split():
        shutil.copy(CHECKOUT / name, target)
    for name in "config envs profiles rules scripts".split():
        shutil.copytree(CHECKOUT / name, target / name)


@pytest.fixture(scope="module")
def built(routeaudit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a checkout")
    copy_checkout(folder)
    write_study(folder)
    routeaudit(folder, "run", "mine.yaml", env={"PYTHONPATH": str(folder / "scripts")})
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "moved")


@pytest.fixture
def run(routeaudit, folder):
    environment = {"PYTHONPATH": str(folder / "scripts")}
    return lambda *arguments, **options: routeaudit(folder, *arguments, env=environment, **options)


def stale(run):
    lines = run("check", "mine.yaml", expect=1).stdout.splitlines()
    return {Path(line.split(": ")[1]).name: line.split(": ")[2] for line in lines}


def append(path, text):
    path.write_text(path.read_text() + text)


def results(folder):
    files = [*folder.glob("results/mine/routing/**/*.*"), *folder.glob("figures/mine/*.png")]
    return {file.name: file.read_bytes() for file in [*files, folder / "results/mine/report.html"]}


def test_a_date_changes_nothing_and_the_verdict_is_printed_again(run, folder):
    os.utime(folder / "data/my runs.csv")
    assert "up to date" in run("check", "mine.yaml").stdout
    metrics = json.loads((folder / "results/mine/routing/metrics.json").read_text())
    said = [metrics["headline"], metrics["if_verified"]["sentence"], *metrics["summary"]]
    assert run("run", "mine.yaml").stdout.splitlines() == [*said, "results/mine/report.html"]


def test_editing_a_figure_stales_that_figure_and_the_page(run, folder):
    append(folder / "scripts/routeaudit/figures/routing/solves.py", "# edited\n")
    found = stale(run)
    assert set(found) == {
        "routing_solves.png",
        "routing_solves.json",
        "figures.json",
        "report.html",
    }
    assert found["routing_solves.png"] == "its code changed"


def test_a_routing_setting_imports_nothing_again(run, folder):
    append(folder / "mine.yaml", "  margin: 0.1\n")
    found = stale(run)
    assert found["metrics.json"] == "its settings changed"
    assert "outcomes.csv" not in found


def test_content_counts_under_an_old_date_and_row_order_changes_no_byte(run, folder, built):
    write_study(folder, seed=1)
    os.utime(folder / "data/my runs.csv", (0, 0))
    assert stale(run)["outcomes.csv"] == "a source's content changed"
    run("run", "mine.yaml")
    assert results(folder) == results(built)


def test_published_results_are_checked_without_snakemakes_records(run, folder):
    shutil.rmtree(folder / ".snakemake")
    assert "up to date" in run("check", "mine.yaml").stdout
    append(folder / "results/mine/routing/strategies.csv", "forged\n")
    assert "strategies.csv: stale" in run("check", "mine.yaml", expect=1).stderr
    append(folder / "mine.yaml", "  margin: 0.1\n")
    assert "a setting or a source changed" in run("check", "mine.yaml", expect=1).stderr
    run("run", "mine.yaml", "routing")
    assert (
        json.loads((folder / "results/mine/routing/metrics.json").read_text())["settings"]["margin"]
        == 0.1
    )


def test_a_study_is_built_by_one_run_at_a_time(run, folder):
    with FileLock(folder / ".snakemake/routeaudit/mine.lock"):
        assert "another run" in run("run", "mine.yaml", "--forceall", expect=2).stderr


def test_one_parts_failure_leaves_the_others_their_page(run, folder):
    (folder / "log.csv").write_text("time,task,model,cost\n2026-01-01,a,m,-1\n")
    append(folder / "mine.yaml", "deployment: log.csv\n")
    done = run("run", "mine.yaml", expect=2)
    assert "log.csv, row 2" in done.stderr
    assert "set to be skipped: deployment" in (folder / done.stdout.splitlines()[-1]).read_text()


def test_users_names_stay_text(built):
    page = (built / "results/mine/report.html").read_text()
    assert page.count("<script") == 1
    assert "&lt;script&gt;alert(1)" in page
    assert ",=1+1" not in (built / "results/mine/outcomes.csv").read_text()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            ("mine.yaml", "  marjin: 0.1\n"),
            "mine.yaml, line 5: unknown setting 'marjin' under routing. Did you mean 'margin'?",
        ),
        (("mine.yaml", "live: true\n"), "Remove `live`"),
        (("mine.yaml", "outcomes: other.csv\n"), "line 5: 'outcomes' is set twice"),
        (("mine.yaml", "tasks: absent.csv\n"), "absent.csv: there is no such file"),
        (("data/my runs.csv", "t1,=1+1,1,-2\n"), "data/my runs.csv, row 242: cost is '-2'"),
    ],
)
def test_a_fault_gives_one_message_and_exit_code_2(run, folder, edit, message):
    append(folder / edit[0], edit[1])
    (line,) = run("run", "mine.yaml", expect=2).stderr.splitlines()
    assert message in line


def test_snakemakes_own_report_has_the_captions(folder):
    command = [BIN / "snakemake", "--report", "out.html", "--configfile", "mine.yaml"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    assert "Routing can only change the result" in (folder / "out.html").read_text()


def test_an_archive_refuses_to_be_incomplete_or_to_leak(run, folder):
    (folder / ".env").write_text("KEY=secret")
    subprocess.run("git init -q && git add .env", shell=True, cwd=folder, check=True)
    assert "git rm --cached .env" in run("run", "mine.yaml", "--archive", "a.tar", expect=2).stderr
    shutil.rmtree(folder / ".git")
    shutil.copy(folder / "models.yaml", folder.parent)
    (folder / "mine.yaml").write_text(STUDY.replace("models.yaml", "../models.yaml"))
    assert (
        "outside the working folder"
        in run("run", "mine.yaml", "--archive", "a.tar", expect=2).stderr
    )


def test_an_installed_wheel_runs_anywhere_and_its_archive_rebuilds(built, tmp_path):
    def install(project, target):
        uv = [BIN / "uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
        subprocess.run([*uv, "--target", target, project], check=True)

    def command(site, folder, *arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        call = [sys.executable, site / "bin/routeaudit", "run", "mine.yaml", *arguments]
        subprocess.run(call, cwd=folder, env=environment, check=True)

    (user := tmp_path / "user").mkdir()
    write_study(user)
    install(built, tmp_path / "site")
    command(tmp_path / "site", user, "--archive", "study.tar.gz")
    with tarfile.open(user / "study.tar.gz") as archive:
        archive.extractall(reviewer := tmp_path / "reviewer", filter="data")
    install(reviewer / "routeaudit-workflow", tmp_path / "other site")
    command(tmp_path / "other site", reviewer, "routing")
    metrics = "results/mine/routing/metrics.json"
    assert (reviewer / metrics).read_bytes() == (built / metrics).read_bytes()


def test_the_committed_schemas_are_current(tmp_path):
    write_schemas(tmp_path)
    for written in tmp_path.iterdir():
        assert written.read_text() == (CHECKOUT / "config" / written.name).read_text(), (
            "run: make schema"
        )
