"""What exploration costs, and what it gains."""

from routeaudit.figures.canvas import rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.results.diagnostics import Diagnostics, ExplorationEffect
from routeaudit.words import count, percent, points

_REPLAYS = ["trained router, no learning", "new router, learning as it goes"]


def draw(diagnostics: Diagnostics) -> Chart:
    if not (replays := diagnostics.exploration):
        raise NotDrawn(f"This check {diagnostics.reasons['exploration']}.")

    def effect(replay: ExplorationEffect) -> str:
        ratio = replay.relative_cost.value
        bill = "" if ratio is None else f" at {percent(ratio, 0)} of the cost"
        return f"{points(replay.difference.point)} points{bill}"

    return Chart(
        claim=f"Against not exploring, a trained router scores {effect(replays.static)}, and a "
        f"new one {effect(replays.learning)}",
        sample=f"{count(replays.tasks, 'task')} × {count(len(replays.models), 'model')} · "
        f"{replays.seeds} seeds · paired 95% intervals · "
        f"{common.control_stamp(diagnostics.control)}",
        paint=common.trade_off(_REPLAYS, [replays.static, replays.learning], "not exploring"),
        reading=[
            "A Thompson-sampling router is replayed on measured cells, exploring and not.",
            "Without learning, exploring can't improve a later pick, so that row has no gain.",
            "A new router that never explores stays on the frontier.",
        ],
        limits=[
            "It covers only the largest block of the matrix that has no gaps.",
            "The gate guards what the router expects of its own picks, not the frontier's pass "
            "rate: a router that learns to trust a cheap model trades passes for cost.",
        ],
        counts={"tasks": replays.tasks, "seeds": replays.seeds},
        height=rows_height(2),
    )
