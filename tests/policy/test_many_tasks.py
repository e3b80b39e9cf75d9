import numpy as np
import pytest

from routeaudit.config.routing import QUICK_MINILM, TFIDF
from routeaudit.errors import InputError
from routeaudit.policy.batches import in_batches
from routeaudit.policy.stored_array import SparseArray, StoredArray
from routeaudit.policy.tasks import Tasks
from routeaudit.policy.text import QUICK_TOKENS, embed
from routeaudit.policy.voters import TextIndex
from routeaudit.simulated.outcomes import simulate


@pytest.mark.parametrize("tasks", [0, 1, 4, 5, 23])
def test_batches_cover_the_tasks_in_order(tasks):
    batches = [*in_batches(range(tasks).__getitem__, tasks, size=4)]
    assert [task for batch in batches for task in batch] == [*range(tasks)]
    assert max(map(len, batches)) <= 4


def test_a_task_has_the_same_neighbours_alone_as_among_many():
    text = simulate(0, 1500)[1]["text"].to_numpy()
    tasks = Tasks(text, text, text)
    index = TextIndex.fit(tasks.rows(np.arange(100)), TFIDF, k=5)
    together = index.nearest(tasks.rows(np.arange(1500)[::-1]))
    for row in (0, 499, 500, 1499):
        alone = index.nearest(Tasks.one(text[1499 - row]))
        assert [*alone.index[0]] == [*together.index[row]]
        assert [*alone.weight[0]] == [*together.weight[row]]


def test_a_sparse_array_is_saved_as_any_other():
    values = [[0, 1.5, 0], [0, 0, -2]]
    assert SparseArray(values).encoded == StoredArray(values).encoded
    assert StoredArray.decoded(SparseArray(values).encoded) == SparseArray(values)


def test_the_quick_minilm_reads_each_text_alone_and_only_its_start():
    start = "word " * QUICK_TOKENS
    texts = ["A dog barks.", "A puppy yelps.", f"{start} cats", f"{start} taxes"]
    try:
        vectors = embed(texts, QUICK_MINILM)
    except InputError:
        pytest.skip("the model can't be downloaded")
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2
    assert [*vectors[2]] == [*vectors[3]]
    assert [*vectors[0]] == [*embed(texts[:1], QUICK_MINILM)[0]]
