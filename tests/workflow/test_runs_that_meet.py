"""Runs that share a folder, and folders that can't be written to."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from routeaudit.config.source import Source
from routeaudit.config.study import Study
from routeaudit.errors import InputError
from routeaudit.files import files_under
from routeaudit.workflow.bare_source import BARE_STUDIES, study_around
from routeaudit.workflow.wiring import claim_results, local_paths


def write(path, model):
    path.parent.mkdir(exist_ok=True)
    rows = "".join(f"t{n},{model},1,1\nt{n},dear,{n % 2},9\n" for n in range(60))
    path.write_text(f"task,model,passed,cost\n{rows}")


def test_two_files_of_one_name_keep_their_own_results_and_braces_are_no_matter(
    routeaudit, tmp_path
):
    months = {"jan": "first", "{feb}": "second"}
    for month, model in months.items():
        write(tmp_path / month / "o.csv", model)

    def run(month):
        return routeaudit(tmp_path, "run", f"{month}/o.csv", "routing", "--json").stdout

    with ThreadPoolExecutor() as threads:
        said = [json.loads(one)["sentence"] for one in threads.map(run, months)]
    assert [sentence.split(":")[0] for sentence in said] == ["Use first", "Use second"]
    assert len([*tmp_path.glob("results/*/routing/policy.yaml")]) == 2


def test_a_study_file_never_overwrites_the_results_of_another_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BARE_STUDIES.mkdir(parents=True)
    first, second = Path("jan/study.yaml"), Path("feb/study.yaml")
    for file in (first, second):
        file.parent.mkdir()
        file.write_text("outcomes: o.csv")
    claim_results(study := Study.load(first), first)
    study.results.mkdir(parents=True)

    claim_results(study, first.resolve())
    with pytest.raises(InputError, match=r"has the results of .*jan"):
        claim_results(study, second)
    first.unlink()
    claim_results(study, second)


def test_results_never_land_on_a_source_nor_are_read_as_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results/results/logs").mkdir(parents=True)
    Path("results/results/logs/import_outcomes.log").touch()
    write(Path("results/results/outcomes.csv"), "ours")
    write(own := Path("results/march/outcomes.csv"), "first")

    assert files_under(Path("results")) == [own]
    assert study_around(own.parent).stem == "results-march"
    with pytest.raises(InputError, match="Run from outside it"):
        local_paths([Source(path=".")])


def test_the_files_that_are_read_with_a_source_are_tracked():
    folder = Path(__file__).parents[1] / "readers/eval_tools/lm_eval/models/small"
    results, samples = sorted(folder.iterdir())
    assert local_paths([Source(path=results)]) == [results, samples]
    assert local_paths([Source(path=samples)]) == [samples, results]


@pytest.mark.sandboxed
@pytest.mark.parametrize(
    ("mount", "message"),
    [
        (["--ro-bind", "{0}", "{0}"], "can write to"),
        (["--tmpfs", "{0}/results/o", "--remount-ro", "{0}/results/o"], "results/o: this can't"),
        (["--size", "8192", "--tmpfs", "{0}"], "disk is full"),
    ],
)
def test_a_folder_that_takes_no_results_is_named(tmp_path, mount, message):
    write(table := tmp_path / "data" / "o.csv", "first")
    (work := tmp_path / "work").mkdir()
    inside = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        *(word.format(work) for word in mount),
        "--chdir",
        work,
    ]
    command = [*inside, Path(sys.executable).with_name("routeaudit"), "run", table, "routing"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


def test_yaml_that_only_snakemake_would_refuse_is_refused_with_its_line(tmp_path):
    (file := tmp_path / "s.yaml").write_text("outcomes: o.csv\nrouting: {control_model: who?}")
    with pytest.raises(InputError, match="line 2: this is not valid YAML"):
        Study.load(file)
