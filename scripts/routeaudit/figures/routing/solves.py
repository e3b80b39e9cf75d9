"""Which models solve which tasks."""

from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from routeaudit.figures.canvas import Canvas, name_rows, percent_axis, rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.style import BLUE, FAINT, ORANGE
from routeaudit.results.routing import RoutingResult
from routeaudit.words import count

_LETTERS = {"P": ("solved", BLUE), "f": ("not solved", FAINT), "?": ("not measured", ORANGE)}


def draw(metrics: RoutingResult) -> Chart:
    solves, tasks = metrics.solves, metrics.tasks
    patterns = solves.by_model
    if metrics.has_scores:
        raise NotDrawn("A score is neither a pass nor a fail.")
    if len(patterns) < 2:
        raise NotDrawn("No two models share enough tasks to compare.")
    contested = tasks - solves.by_all - solves.by_none

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        axes.imshow(
            [[[*_LETTERS].index(letter) for letter in row] for row in patterns.values()],
            ListedColormap([color for _, color in _LETTERS.values()]),
            vmin=0,
            vmax=len(_LETTERS) - 1,
            aspect="auto",
            interpolation="nearest",
            extent=(0, 1, len(patterns) - 0.5, -0.5),
        )
        axes.hlines([row + 0.5 for row in range(len(patterns) - 1)], 0, 1, color="white", lw=2)
        name_rows(axes, [*patterns])
        percent_axis(axes.xaxis)
        axes.set_xlabel("tasks, from those that most models solve to those that none does")
        used = [look for letter, look in _LETTERS.items() if letter in "".join(patterns.values())]
        keys = [Patch(color=color, label=words) for words, color in used]
        axes.legend(handles=keys, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderpad=0)

    return Chart(
        claim=f"The choice of model decides {contested:,} of {count(tasks, 'task')}: all models "
        f"solve {solves.by_all:,}, and none solves {solves.by_none:,}",
        sample=f"{count(tasks, 'task')} · {count(len(patterns), 'model')}, cheapest first",
        paint=paint,
        reading=["Routing can only change the result on tasks where the rows differ."],
        limits=["One run per cell: some of the differences are luck."],
        counts={"tasks": tasks, "contested": contested},
        height=rows_height(len(patterns)) + 0.4,
    )
