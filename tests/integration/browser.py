"""Headless Chromium, for the tests and the benchmark of the HTML report."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.select import Select

from harness import wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars")

# Gives the milliseconds from the start of loading to the frame after the page is done.
WAIT_UNTIL_DRAWN = """
    const done = arguments[0];
    (function poll() {
        if (document.querySelector("main[aria-busy=false], #plain:not([hidden])")) {
            requestAnimationFrame(() => setTimeout(() => done(performance.now())));
        } else {
            setTimeout(poll, 5);
        }
    })();
"""


@contextlib.contextmanager
def chromium() -> Iterator[Any]:
    assert CHROMIUM and DRIVER, "chromium and chromedriver must be on PATH"
    options: Any = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in (*FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(DRIVER), options=options) as driver:
        yield driver


def open_page(driver: Any, page: Path, width: int = 1280, height: int = 900,
              scheme: str = "light") -> float:
    """Returns the seconds that the page took to be drawn."""
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "features": [{"name": "prefers-color-scheme", "value": scheme}]})
    driver.get(page.as_uri())
    return float(driver.execute_async_script(WAIT_UNTIL_DRAWN)) / 1000


class Page:
    """The open report, as a user sees and handles it."""

    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def __getitem__(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def js(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def each(self, selector: str, expression: str) -> list[Any]:
        """The value of `expression` for each `node` that `selector` finds."""
        return list(self.js("return [...document.querySelectorAll(arguments[0])]"
                            f".map(node => {expression})", selector))

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, r"node.innerText.replace(/\s+/g, ' ').trim()")

    def text(self, selector: str) -> str:
        return " ".join(self.texts(selector))

    def frames(self, kind: str = "") -> list[str]:
        return self.each(".frame" + kind, "node.ariaLabel")

    def figures(self) -> dict[str, tuple[int, ...]]:
        """By function, the exact self and total figures in the table."""
        rows = self.each("#function-table tbody tr", "[node.querySelector('.name').textContent,"
                         "...[...node.querySelectorAll('.figure')].map(figure => figure.title)]")
        return {name: tuple(int(re.sub(r"[^-\d]", "", title)) for title in titles)
                for name, *titles in rows}

    def is_in_view(self, selector: str) -> bool:
        """Whether all four corners of the element can be seen."""
        return bool(self.js("""
            const node = arguments[0], {left, right, top, bottom} = node.getBoundingClientRect();
            return [left + 3, right - 3].every(x => [top + 3, bottom - 3].every(
                y => node.contains(document.elementFromPoint(x, y))))""", self[selector]))

    @property
    def focused(self) -> Any:
        return self.driver.switch_to.active_element

    def choose(self, selector: str, value: object) -> None:
        menu: Any = Select(self[selector])
        menu.select_by_value(str(value))

    def press(self, *keys: str) -> None:
        self.focused.send_keys(*keys)

    def type(self, selector: str, text: str) -> None:
        """Replaces the content of a search box."""
        self[selector].send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def click_timeline(self, x: float, shift: bool = False) -> None:
        canvas = self["#timeline canvas"]
        offset = self.js("const [canvas, x] = arguments; canvas.scrollIntoView({block: 'center'});"
                         "return Chart.getChart(canvas).scales.x.getPixelForValue(x)"
                         " - canvas.clientWidth / 2", canvas, x)
        chain: Any = ActionChains
        actions = chain(self.driver, duration=0)
        if shift:
            actions.key_down(Keys.SHIFT)
        actions.move_to_element_with_offset(canvas, int(offset), 0).click()
        actions.key_up(Keys.SHIFT).perform()

    def timeline_labels(self) -> list[str]:
        return list(self.js(
            "const chart = Chart.getChart(document.querySelector('#timeline canvas'));"
            "const labels = []; chart.ctx.fillText = text => labels.push(text);"
            "chart.draw(); delete chart.ctx.fillText; return labels"))

    def wait_for(self, selector: str, text: str) -> None:
        wait_until(lambda: text in self.text(selector))

    def settle(self) -> None:
        self.driver.execute_async_script(WAIT_UNTIL_DRAWN)

    def reload(self) -> None:
        self.settle()
        self.driver.refresh()
        self.settle()

    def back(self) -> None:
        self.driver.back()
        self.settle()

    def visit(self, url: str) -> None:
        self.driver.get(url)
        self.settle()
