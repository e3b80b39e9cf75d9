import json
from itertools import count

import pytest

from routeaudit.config.deliberation import Deliberation
from routeaudit.config.study import Study
from routeaudit.files import plain
from routeaudit.results.deliberation import DeliberationResult
from routeaudit.results.storage import read_as
from routeaudit.workflow.jobs.compare_answers import compare_answers
from routeaudit.workflow.jobs.deliberation import audit_traces
from routeaudit.workflow.jobs.import_traces import import_traces


@pytest.fixture
def audited(tmp_path):
    """Runs the three jobs on sources, or on a file's text, and returns `metrics.json`."""
    runs = count()

    def run(given, name="polls.csv", seed=0, **settings):
        folder = tmp_path / str(next(runs))
        folder.mkdir()
        if isinstance(given, str):
            (folder / name).write_text(given)
            given = {"path": folder / name}

        def files(names):
            return {name: folder / name for name in names.split()}

        imported, compared = files("candidates runs"), files("polls traces links pairs")
        import_traces(Study(study="test", traces=given).traces, [], **imported)
        compare_answers(**imported, **compared, **files("undecided csv"), answer_format="auto")
        audit_traces(
            **compared,
            **files("metrics card table tiers maps arms"),
            judged=[],
            remarks=[],
            settings=Deliberation(**{"resamples": 200} | settings),
            seed=seed,
        )
        run.folder, run.result = folder, read_as(folder / "metrics", DeliberationResult)
        stored = json.loads((folder / "metrics").read_text())
        assert plain(run.result) == stored
        return stored

    return run
