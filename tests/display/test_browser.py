"""The report in real Chromium."""

import shutil

import numpy as np
import polars as pl
import pytest
from display import made

import foretell as ft
from foretell.display.report import write_report

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's report at a phone's width, and fails the test on any error, dialog, request or overflow."""
    path, faults = tmp_path / "report.html", []
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_report(result, **more):
        write_report(path, result, **more)
        page.goto(path.as_uri())
        return page

    yield open_report
    width = page.evaluate("document.documentElement.scrollWidth")
    page.close()
    assert (faults, width) == ([], 360)


def column(page, number=1):
    return page.locator(f"#table td:nth-child({number})").all_text_contents()


def sort_by(page, name):
    page.locator("#table th", has_text=name).first.click()


def test_sorting_and_search(visit):
    page = visit(made.funnel(), held_out=made.HELD_OUT)
    assert column(page, 2) == ["80.0%", "25.0%", "10.0%", "–"]
    sort_by(page, "visits")
    assert column(page) == ["home", "pricing *", "checkout", "limbo"]
    sort_by(page, "page")
    assert column(page) == ["checkout", "home", "limbo", "pricing *"]
    sort_by(page, "value")
    sort_by(page, "value")
    assert column(page, 2) == ["10.0%", "25.0%", "80.0%", "–"]
    page.fill("#search", "C")
    assert column(page) == ["pricing *", "checkout"]
    page.fill("#search", "nowhere")
    assert (column(page), page.text_content("#shown")) == ([], "Nothing matches.")


def test_numbers_and_bins_sort_in_their_own_order(visit):
    age = pl.Series(["young", "old", "mid"], dtype=pl.Enum(["young", "mid", "old"]))
    page = visit(made.result({"status": ["10", "-1", "-2"], "age": age}, [0.1, 0.2, 0.3]))
    sort_by(page, "age")
    assert column(page, 2) == ["young", "mid", "old"]
    sort_by(page, "status")
    assert column(page) == ["-2", "-1", "10"]


def test_the_table_and_the_chart_write_numbers_alike(visit):
    page = visit(made.result(list("abcde"), [1.0, 0.9999, 0.5, 0.0001, 0.0]))
    written = ["100.0%", ">99.9%", "50.0%", "<0.1%", "0.0%"]
    assert column(page, 2) == page.locator("#values .number").all_text_contents() == written


def test_a_difference_is_in_points(visit):
    page = visit(made.two_groups())
    assert column(page, 5) == ["+1.0", "-1.0", "-10.0", "+10.0"]
    assert column(page, 6)[-1] == "+7.0\u00a0to +13.0"


def test_labels_stay_text(visit):
    labels = [*made.HOSTILE, '"><img src=x onerror=alert(1)>', "{{ 7 * 7 }}", "unbroken" * 40]
    steps = [(state, state + 1, 50, 0) for state in range(len(labels) - 1)]
    result = made.result({"<b>page": labels}, np.linspace(0.9, 0.1, len(labels)), steps=steps)
    page = visit(result, sample=ft.Episodes.from_lists([(labels, 1.0)]))
    assert column(page) == [label.replace("\x1b", r"\x1b") for label in labels]
    for part in ("#values", "#graph", "#episode"):
        assert all(label in page.text_content(part) for label in labels[:3])
    assert labels[0] in page.text_content("#finding")
    assert page.title().endswith("by <b>page")


def test_labels_stay_text_in_a_heat_map(visit):
    labels = made.HOSTILE[:2]
    page = visit(made.result({"a": labels * 2, "b": sorted(labels * 2)}, [0.1, 0.2, 0.3, 0.4]))
    assert page.locator(".heat .top").all_text_contents() == sorted(labels)
    assert page.locator(".heat i").all_text_contents() == ["20.0%", "40.0%", "10.0%", "30.0%"]


def test_each_cell_of_a_heat_map_stands_under_its_column_and_beside_its_row(visit):
    page = visit(made.result({"bases": list("aaabbb"), "outs": [0, 1, 2] * 2}, np.arange(6) / 10))

    def middle(selector, text):
        box = page.locator(f".heat {selector}", has_text=text).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    assert middle("i", "50.0%") == pytest.approx((middle(".top", "2")[0], middle("span.side", "b")[1]), abs=1)


def test_100_000_states_make_a_small_page(visit):
    states = 100_000
    page = visit(made.result([f"page {n}" for n in range(states)], np.arange(states) / states, visits=range(states)))
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    assert page.text_content("#shown") == "Showing 15 of 100,000."
    sort_by(page, "page")
    assert column(page)[:3] == ["page 0", "page 1", "page 2"]
    page.click("#more")
    assert len(column(page)) == 215
    page.fill("#search", "54321")
    assert column(page, 2) == ["54.3%"]
