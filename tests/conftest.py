import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, so a thread pool in each would only get in the others' way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")

PUBLIC_DATA = Path(os.environ.get("ROUTEAUDIT_DATA", Path(__file__).parents[2] / "shared" / "data"))


def pytest_collection_modifyitems(items):
    if subprocess.getstatusoutput("bwrap --unshare-all --ro-bind / / true")[0]:
        for item in items:
            if item.get_closest_marker("sandboxed"):
                item.add_marker(pytest.mark.skip("bubblewrap is absent, or can't run here"))


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """Live runs leave a note there, which must not be the user's own."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def public_data():
    """Other people's data sets, which the repository doesn't carry."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are absent: set ROUTEAUDIT_DATA to their folder")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def routeaudit():
    """Runs the real command in a folder, and checks its exit code."""

    def run(folder, *arguments, expect=0, env=None):
        command = [Path(sys.executable).with_name("routeaudit"), *map(str, arguments)]
        environment = os.environ | (env or {})
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == expect, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
