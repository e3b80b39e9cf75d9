"""What the deployment figures share."""

# mypy: allow-untyped-calls

from datetime import datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from numpy.typing import NDArray

from routeaudit.results.deployment import (
    DeploymentResult,
    Timeline,
)
from routeaudit.words import count

_TICKS = ["%Y", "%b", "%b %d", "%H:%M", "%H:%M", "%H:%M:%S"]
_FIRST_TICKS = ["", "%Y", "%b %d", "%b %d", "%H:%M", "%H:%M"]


def positions(stamps: list[str]) -> NDArray[np.float64]:
    return np.asarray(date2num([datetime.fromisoformat(stamp) for stamp in stamps]))


def time_axis(axes: Axes, timeline: Timeline) -> None:
    locator = AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set_major_locator(locator)
    formatter = ConciseDateFormatter(locator, None, _TICKS, None, _FIRST_TICKS, show_offset=False)
    axes.xaxis.set_major_formatter(formatter)
    axes.set_xlim(*positions([timeline.starts[0], timeline.ends[-1]]))


def sample(metrics: DeploymentResult) -> str:
    return (
        f"{count(metrics.tasks, 'task')}, {count(metrics.attempts, 'attempt')} · "
        f"{metrics.start} to {metrics.end} UTC"
    )
