import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

from routeaudit import InputError
from routeaudit.policy import Attempt, Policy, Step, load_policy
from routeaudit.policy.knn import KnnRouter
from routeaudit.policy.neighbours import Neighbours
from routeaudit.policy.stored_array import StoredArray
from routeaudit.policy.tasks import Tasks
from routeaudit.policy.voters import DifficultyVoters, TextIndex, TextVoters

FORMAT_1 = Path(__file__).with_name("format-1.yaml")
# The first model of each of 40 tasks, as the release that wrote format 1 drew them.
DRAWN = "ssmmssssmssmsssssssmsssmsssssmmssmmsmmss"
SMALL, LARGE = Step(model="small"), Step(model="large")


def tasks_of(text=None, difficulty=None):
    blank = [None] * len(text or difficulty)
    return Tasks(*(np.array(known or blank, object) for known in (text, None, difficulty)))


@pytest.fixture
def router():
    texts = ["fix a typo"] * 4 + ["prove the zebrafish theorem"] * 4
    voters = TextVoters(
        index=TextIndex.fit(tasks_of(texts), "tfidf", k=4),
        outcomes=StoredArray([[1]] * 4 + [[0]] * 4),
    )
    return Policy(router=KnnRouter(voters=voters, threshold=0.6, ladders=[[SMALL]], fallback=LARGE))


def test_a_format_1_file_loads_whole_and_plays_as_it_did(tmp_path):
    load_policy(FORMAT_1).save(tmp_path / "again.yaml")
    for policy in map(load_policy, [FORMAT_1, tmp_path / "again.yaml"]):
        assert "".join(policy.next_step(f"task {n}").model[0] for n in range(40)) == DRAWN
        task = f"task {DRAWN.index('s')}"
        steps = [policy.next_step(task, seen) for seen in ([], [False], [True], [False, False])]
        assert steps == [Step(model="small", max_cost=0.05), LARGE, None, None]
        assert policy.has_seen(["t1", "t2", "t3"]) == [True, False, False]
        assert (policy.verifier.false_accept, policy.needs) == (0.1, ["check"])


def test_tasks_are_shared_out_as_the_policy_says():
    policy = load_policy(FORMAT_1)
    picks = [policy.next_step(f"task {n}").model for n in range(2000)]
    assert picks.count("medium") / 2000 == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(("accepted", "model", "cost"), [(True, "small", 1), (False, "large", 2)])
def test_a_ladder_runs_until_its_check_accepts(accepted, model, cost):
    result = Policy.ladder([SMALL, LARGE]).run(
        "t", lambda step: Attempt(answer=step.model, cost=1, verified=accepted)
    )
    assert (result.model, result.answer, result.cost) == (model, model, cost)


def test_the_last_rung_is_not_checked():
    checked = []

    def attempt(step):
        return Attempt(verified=lambda: checked.append(step) or False)

    assert Policy.ladder([SMALL, LARGE]).run("t", attempt).model == "large"
    assert checked == [SMALL]


def test_a_policy_names_what_it_lacks(router):
    with pytest.raises(InputError, match="needs a check"):
        Policy.ladder([SMALL, LARGE]).run("t", lambda step: Attempt())
    with pytest.raises(InputError, match="needs its text"):
        router.run("t", pytest.fail)
    with pytest.raises(InputError, match="text is a list"):
        router.run("t", pytest.fail, text=[{"role": "user"}])
    for unclear in (float("nan"), "false"):
        with pytest.raises(InputError, match="Give True or False"):
            Attempt(verified=unclear)
    with pytest.raises(InputError, match="`run`"):
        router.next_step("t")


def test_a_saved_router_routes_new_text_and_holds_none_of_its_words(router, tmp_path):
    router.save(path := tmp_path / "router.yaml")
    loaded = load_policy(path)
    assert loaded == router
    assert "zebrafish" not in path.read_text() and "needs:\n- text" in path.read_text()
    picks = [
        loaded.run("t", lambda step: Attempt(), text=t).model for t in ("Typo!", "One theorem")
    ]
    assert picks == ["small", "large"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("format: 2", "format: 3", "a later release saved this"),
        ("base64: e", "base64: ", "an array is damaged"),
        ("router:", "ladders: [{steps: [{model: a}]}]\nrouter:", "either `ladders` or a `router`"),
        ("    - 8\n      - 1\n", "    - 1\n      - 8\n", "don't fit together"),
    ],
)
def test_a_faulty_file_gets_a_message(router, tmp_path, old, new, words):
    router.save(path := tmp_path / "router.yaml")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        load_policy(path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.yaml").open("wb") as file:
        file.truncate(64 * 2**20 + 1)
    with pytest.raises(InputError, match="limited to 64 MiB"):
        load_policy(path)


def test_votes_match_scikit_learns_neighbours():
    rng = np.random.default_rng(0)
    vectors, values, folds = rng.random((80, 6)), rng.random((80, 3)), np.arange(80) % 4
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    reference = KNeighborsRegressor(7, metric="cosine", weights=lambda distance: 1 - distance)
    expected = reference.fit(vectors[folds > 0], values[folds > 0]).predict(vectors[folds == 0])
    across = Neighbours.across_folds(vectors, folds, 7).vote(values).rate[folds == 0]
    apart = Neighbours.find(vectors[folds == 0], vectors[folds > 0], 7).vote(values[folds > 0]).rate
    assert across == pytest.approx(expected) and apart == pytest.approx(expected)


def test_ties_in_difficulty_all_vote():
    training, values = tasks_of(difficulty=[*"12229"]), np.array([[1.0], [1], [0], [0], [1]])
    votes = [
        DifficultyVoters.fit(training, values, [], k, most=5).vote(Tasks.one(difficulty=1))
        for k in (2, 0)
    ]
    assert (votes[0].rate, votes[1].voters) == (0.5, 1)


def test_a_difficulty_on_another_scale_is_refused():
    voters = DifficultyVoters.fit(tasks_of(difficulty=["easy"]), np.ones((1, 1)), ["easy"], 1, 5)
    with pytest.raises(InputError, match="Give one of: easy"):
        voters.vote(Tasks.one(difficulty=3))


def test_running_a_policy_imports_nothing_of_the_studies(router, tmp_path):
    router.save(path := tmp_path / "router.yaml")
    code = (
        "import sys; from routeaudit.policy import *;"
        "load_policy(sys.argv[1]).run('t', lambda step: Attempt(), text='a'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"polars", "pandas", "sklearn", "snakemake", "matplotlib"} & set(loaded)
