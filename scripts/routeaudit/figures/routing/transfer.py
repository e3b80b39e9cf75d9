"""Whether what is learned from other repositories carries over."""

from routeaudit.figures.canvas import Canvas, interval_row, name_rows, rows_height
from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.routing import common
from routeaudit.figures.style import BLUE, GREY, ORANGE
from routeaudit.results.diagnostics import Diagnostics
from routeaudit.words import count

_SPLITS = "learned from other groups only", "from its own tasks too"


def draw(diagnostics: Diagnostics) -> Chart:
    text = common.text_checks(diagnostics)
    groups = [group for group in text.transfer if group.grouped.value is not None]
    if not groups:
        raise NotDrawn("Transfer needs five groups, some with 15 tasks or more.")
    carried = sum(group.grouped.above(0.5) for group in groups)

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes()
        for row, group in enumerate(groups):
            apart, within = (None, None) if row else _SPLITS
            interval_row(axes, row - 0.16, group.grouped, BLUE, label=apart)
            interval_row(axes, row + 0.16, group.ungrouped, ORANGE, marker="D", label=within)
        axes.axvline(0.5, color=GREY, linewidth=0.8)
        name_rows(axes, [f"{group.group} ({group.grouped.n})" for group in groups])
        axes.set_xlabel("AUROC within the group (0.5 is chance)")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0)

    tally = f"{carried or 'none'} of {count(len(groups), 'group')}"
    claim = f"Learning from other groups clearly beats chance in {tally}"
    if carried and not text.signal.found:
        claim = f"Learning from other groups beats chance in {tally}, which may be luck"
    return Chart(
        claim=claim,
        sample="Groups of 15 tasks or more · 95% intervals · "
        f"{common.control_stamp(diagnostics.control)}",
        caveat=common.control_caveat(diagnostics.control),
        paint=paint,
        reading=["Blue is what a new repository would get. Orange flatters a router by the gap."],
        limits=["The intervals are not corrected for the number of groups."],
        counts={"groups": len(groups)},
        height=rows_height(len(groups)) * 1.25,
    )
