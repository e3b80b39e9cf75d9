"""What must hold for any section of the page, without a browser."""

import re

from routeaudit.report.page import Part, render


def by_row(table):
    return {row[0]: dict(zip(table.header, row, strict=True)) for row in table.rows}


def assert_reads_plainly(section):
    """Each answer has its evidence and a next step, and identifiers stand only in code."""
    titles = [topic.title for topic in section.topics]
    assert all(answer.evidence in titles and answer.next_step for answer in section.answers)
    page = render("s", [], {"part": Part(section, False)}, {}, {})
    words = re.sub(
        "<code>.*?</code>|<[^>]*>", " ", page[page.index("<main>") : page.index("</main>")]
    )
    assert re.findall(r"\b[A-Za-z0-9]+_\w+", words) == []
