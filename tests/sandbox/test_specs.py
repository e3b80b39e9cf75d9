import json
import random
import sys
from collections import Counter
from hashlib import sha256

import polars as pl
import pytest

from routeaudit.errors import InputError
from routeaudit.files import HOME
from routeaudit.sandbox.grader import Grader
from routeaudit.tables.challenge_files import load_challenge, load_challenges
from routeaudit.tables.challenges import Challenge, nested_order


def test_written_toys_load_as_the_same_challenges(routeaudit, tmp_path):
    routeaudit(tmp_path, "challenges", "toy", "-o", "my specs", "--limit", 2)
    again = routeaudit(tmp_path, "challenges", "toy", "-o", "my specs")
    assert "10 specs to my specs, beside 2 kept" in again.stdout
    (tmp_path / "my specs" / "._companion.json").write_bytes(b"\0")
    loaded = load_challenges(tmp_path / "my specs")
    assert [c.digest for c in loaded] == [c.digest for c in load_challenges("toy")]
    assert len({c.problem_statement for c in loaded}) == 12


def test_the_digest_follows_what_can_change_a_cell(challenge, vary):
    assert vary(difficulty="hard", patch="another", assets={}).digest == challenge.digest
    for change in ({"problem_statement": "?"}, {"PASS_TO_PASS": []}, {"files": {"a": "b"}}):
        assert vary(**change).digest != challenge.digest


def test_the_digest_is_the_same_in_every_release():
    """Ledgers refer to it: if it moved, every stored cell would be bought again."""
    fields = {"instance_id": "a", "problem_statement": "p", "image": "i", "test_command": "t"}
    fields["FAIL_TO_PASS"] = ["f"]
    expected = sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
    assert Challenge(**fields, repo="r", patch="d").digest == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fail_to_pass": []}, "unknown setting 'fail_to_pass'"),
        ({"FAIL_TO_PASS": []}, "FAIL_TO_PASS can't be"),
        ({"instance_id": "../x"}, "instance_id can't be"),
        ({"instance_id": "other"}, "Name the file other.json"),
        ({"files": {"../x": ""}}, "outside the working tree"),
        ({"image": "--privileged"}, "image can't be"),
        ({"test_command": None}, "Give test_command or eval_script"),
        ({"files": {}, "repository": "here"}, "Add `base_commit`"),
        ({"assets": {"a.png": "not base64!"}}, "not in base64"),
    ],
)
def test_a_bad_spec_is_explained(challenge, tmp_path, change, message):
    path = tmp_path / f"{challenge.instance_id}.json"
    path.write_text(json.dumps(challenge.model_dump() | change))
    with pytest.raises(InputError, match=message) as error:
        load_challenges(tmp_path)
    assert str(path) in str(error.value)


def test_the_order_is_diverse_and_ignores_the_input_order(vary):
    sizes = {"big": 40, "middle": 9, "small": 2}
    pool = [
        vary(instance_id=f"{repo}{n}", repo=repo, difficulty=["easy", "hard"][n % 5 == 0])
        for repo, size in sizes.items()
        for n in range(size)
    ] + [vary(instance_id="picture", repo="other", multimodal=True)]
    order = nested_order(pool, seed=0)
    assert Counter(c.repo for c in order[:6]) == dict.fromkeys(sizes, 2)
    assert len({(c.repo, c.difficulty) for c in order[:6]}) == 6
    assert order[-1].multimodal and len(order) == len(pool)
    assert nested_order(random.Random(0).sample(pool, len(pool)), seed=0) == order
    assert nested_order(pool, seed=1) != order


def test_swebench_rows_become_specs(routeaudit, tmp_path, http_server):
    row = {
        "instance_id": "a__b-1",
        "repo": "a/b",
        "problem_statement": "It breaks.",
        "patch": "diff",
        "hints_text": "the answer",
        "FAIL_TO_PASS": '["t1"]',
        "PASS_TO_PASS": "[]",
        "image": "swebench/a:latest",
        "eval_script": "true",
        "log_parser": "parse_log_pytest",
        "eval_type": "pass_and_fail",
        "image_assets": None,
    }
    url = http_server(lambda request: (200, {}, b"PNG"))
    assets = {"problem_statement": [f"{url}/p"], "test_patch": [{"path": "e.png", "url": url}]}
    rows = [row, row | {"instance_id": "a__b-2", "image_assets": json.dumps(assets)}]
    rows.append(row | {"instance_id": "a__b-3", "FAIL_TO_PASS": "[]"})
    pl.DataFrame(rows).write_parquet(tmp_path / "rows.parquet")
    done = routeaudit(tmp_path, "challenges", "rows.parquet")
    assert "Wrote 2 specs" in done.stdout and "row 3: FAIL_TO_PASS" in done.stderr
    text = load_challenge(tmp_path / "challenges", "a__b-1")
    assert text.in_image and text.FAIL_TO_PASS == ["t1"] and not text.multimodal
    visual = load_challenge(tmp_path / "challenges", "a__b-2")
    assert (visual.multimodal, visual.pictures) == (True, [f"{url}/p"])
    assert visual.assets == {"e.png": "UE5H"}


def test_an_old_revision_is_explained(routeaudit, tmp_path, public_data):
    old = public_data / "routing" / "swebench-verified.parquet"
    assert "no column image" in routeaudit(tmp_path, "challenges", old, expect=2).stderr


@pytest.mark.sandboxed
def test_the_manuals_example_is_admissible(sandboxes, tmp_path, monkeypatch):
    page = (HOME / "docs" / "challenges.md").read_text()
    (tmp_path / "double.json").write_text(page.split("```json")[1].split("```")[0])
    (tmp_path / ".venv").symlink_to(sys.prefix)
    monkeypatch.chdir(tmp_path)
    assert Grader(sandboxes, load_challenge(tmp_path, "double"), tmp_path, 60).rejection() is None
