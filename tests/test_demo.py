import json
from pathlib import Path

from routeaudit.routing.strategies import STRATEGIES
from routeaudit.words import SIMULATED

DEMO = Path(__file__).parents[1] / "config" / "demo.yaml"


def test_the_demo_builds_and_is_marked_as_simulated_everywhere(routeaudit, tmp_path):
    done = routeaudit(tmp_path, "run", DEMO)

    *verdicts, page = done.stdout.splitlines()
    assert all(verdict.startswith(SIMULATED) for verdict in verdicts)
    assert SIMULATED in (tmp_path / page).read_text()
    figures = json.loads((tmp_path / "figures/demo/figures.json").read_text())["figures"]
    assert all(figure["simulated"] for figure in figures.values())
    for table in (tmp_path / "results/demo").rglob("*.csv"):
        assert table.read_text().partition("\n")[0].endswith(",simulated"), table
    routing = json.loads((tmp_path / "results/demo/routing/metrics.json").read_text())
    assert {row["strategy"] for row in routing["strategies"] if "pass_rate" in row} >= {*STRATEGIES}
    assert "up to date" in routeaudit(tmp_path, "check").stdout
