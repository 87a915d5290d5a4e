"""Fixtures for the tests of the HTML report."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

import browser
import harness
from html_sample import simulation
from system_programs import missing


@pytest.fixture(scope="session")
def with_html() -> None:
    if not harness.built_with("CHARTJS"):
        pytest.skip("built without Chart.js")


@pytest.fixture(scope="module")
def driver(with_html: None) -> Iterator[Any]:
    if not (browser.CHROMIUM and browser.DRIVER):
        missing("chromium or chromedriver")
    with browser.chromium() as started:
        yield started


@pytest.fixture
def report(heapscope: Any, driver: Any, tmp_path: Path) -> Iterator[Callable[..., browser.Page]]:
    """Makes and opens a page. A script error or a refused request fails the test."""

    def open_report(*arguments: object, **view: Any) -> browser.Page:
        heapscope("report", "--html", "report.html", *arguments)
        browser.open_page(driver, tmp_path / "report.html", **view)
        return browser.Page(driver)

    yield open_report
    assert driver.get_log("browser") == []


@pytest.fixture
def sim(tmp_path: Path) -> Path:
    (tmp_path / "sim.c").write_text("".join(f"statement({n});\n" for n in range(1, 41)))
    os.utime(tmp_path / "sim.c", (0, 0))
    return simulation(cwd=str(tmp_path)).save(tmp_path / "sim.hsp")
