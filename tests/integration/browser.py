"""Headless Chromium, for the tests and the benchmark of the HTML report."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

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
