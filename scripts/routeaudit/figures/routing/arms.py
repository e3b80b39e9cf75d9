"""What each other reasoning arm changes."""

from routeaudit.figures.canvas import rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.results.routing import RoutingResult
from routeaudit.words import count


def draw(metrics: RoutingResult) -> Chart:
    arms = [arm for arm in metrics.arms if arm.difference.n]
    if not arms:
        raise NotDrawn("No model ran a second reasoning arm on the same tasks.")
    clear = sum(arm.difference.above(0) or arm.difference.below(0) for arm in arms)
    sizes = [arm.difference.n for arm in arms]
    fewest = f"{min(sizes):,} to " * (min(sizes) < max(sizes))

    return Chart(
        claim=f"{clear or 'None'} of {count(len(arms), 'other reasoning arm')} clearly "
        f"{'changes' if clear < 2 else 'change'} the pass rate",
        sample=f"{fewest}{count(max(sizes), 'task')} per arm · paired 95% intervals",
        caveat="On so few tasks, the intervals are too narrow." if min(sizes) < 30 else None,
        paint=common.trade_off(
            [f"{arm.arm} against {arm.default_arm}: {arm.model}" for arm in arms],
            arms,
            "the default arm's",
        ),
        reading=["Each arm is compared with its model's default, on the tasks where both ran."],
        counts={"arms": len(arms)},
        height=rows_height(len(arms)),
    )
