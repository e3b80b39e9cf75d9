"""A routing verdict as a notebook shows it: the page's cards, and its table of strategies."""

from routeaudit.report.page import template
from routeaudit.report.routing import answers
from routeaudit.report.routing_options import strategies
from routeaudit.results.routing import RoutingResult


def as_html(result: RoutingResult) -> str:
    page = template(__file__)
    return page.render(
        answers=answers(result), table=strategies(result), simulated=result.simulated
    )
