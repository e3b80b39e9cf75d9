"""The report in Chromium, and what must hold for any page."""

import io
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from routeaudit.figures.writer import DPI

PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 720}
SMALLEST_LABEL_POINTS = 8.5


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, file, viewport=LAPTOP, scripts=True):
    """It may fetch nothing, and its script may raise nothing."""
    with browser.new_context(viewport=viewport, java_script_enabled=scripts) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        page.goto(file.as_uri())
        yield page
        assert not faults


def assert_fits_the_screen(page):
    page.evaluate("document.querySelectorAll('details').forEach((topic) => (topic.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    scales = page.evaluate("[...document.images].map((image) => image.width / image.naturalWidth)")
    assert min(scales) * SMALLEST_LABEL_POINTS * DPI / 72 >= 10
    hidden_names = """[...document.querySelectorAll('.scroll:has(table)')].filter((box) => {
        box.scrollLeft = 1e6;
        const name = box.querySelector('tbody th').getBoundingClientRect();
        return name.left < box.getBoundingClientRect().left - 1 || name.width > 0.8 * innerWidth;
    }).length"""
    assert page.evaluate(hidden_names) == 0
    page.evaluate("scrollTo(0, 1e6)")
    assert page.locator("nav").bounding_box()["y"] == pytest.approx(0, abs=1)
    lost = "[...document.links].filter((link) => !document.querySelector(link.hash)).length"
    assert page.evaluate(lost) == 0


def assert_prints_whole(page):
    """On A4, every topic and the last cell of every table."""
    cells = page.locator("h3, tbody tr:last-child > :last-child").all_text_contents()
    paper = PdfReader(io.BytesIO(page.pdf(format="A4", margin={"left": "1cm", "right": "1cm"})))
    printed = "".join("".join(sheet.extract_text() for sheet in paper.pages).split())
    printed = printed.replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff").replace("ﬃ", "ffi")
    assert [cell for cell in cells if "".join(cell.split()) not in printed] == []
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 718


def raw_identifiers(page):
    """Outside what is marked as code, which a reader would type."""
    page.evaluate("document.querySelectorAll('code, .explorer').forEach((code) => code.remove())")
    return sorted({*re.findall(r"\b[A-Za-z0-9]+_\w+", page.locator("main").text_content())})
