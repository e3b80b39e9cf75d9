"""The job that draws one figure. The DAG is static, so one that can't be drawn says why."""

from importlib import import_module
from pathlib import Path
from typing import get_type_hints

from routeaudit.figures.chart import Chart, NotDrawn
from routeaudit.figures.names import figure_module
from routeaudit.figures.writer import save
from routeaudit.files import file_digest, read_json, write_json
from routeaudit.results.figures import FigureRecord
from routeaudit.results.storage import Pending, read_result


def write_figure(figure: str, metrics: Path, png: Path, record: Path) -> None:
    draw = import_module(figure_module(figure)).draw
    # The annotation of `draw` says which type of result the file holds.
    result, drawn = read_result(metrics, next(iter(get_type_hints(draw).values()))), True
    simulated = read_json(metrics)["simulated"]
    try:
        if isinstance(result, Pending):
            raise NotDrawn(result.headline)
        chart = draw(result)
    except NotDrawn as reason:
        chart, drawn = Chart("Not drawn", str(reason), lambda canvas: None, [], height=0.1), False
    sheet = save(chart, png, simulated)
    described = FigureRecord(
        title=chart.claim,
        subtitle=chart.sample,
        caveat=sheet.caveat,
        reading=chart.reading,
        limits=chart.limits,
        counts=chart.counts,
        drawn=drawn,
        size=sheet.figure.canvas.get_width_height(),
        heading=sheet.heading,
        simulated=simulated,
        file=png.name,
        sha256=file_digest(png),
        inputs={metrics.as_posix(): file_digest(metrics)},
    )
    write_json(record, described)
