"""A headless Chromium that stays off the network, for the page's benchmark and tests."""

import os
import shutil
from pathlib import Path

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --disable-dev-shm-usage "
         "--disable-smooth-scrolling --window-size=1280,1000").split()


def installed(program: str) -> str:
    path = shutil.which(program)
    if not path:
        raise FileNotFoundError(f"{program} is not installed")
    return path


def start_browser(profile: Path) -> WebDriver:
    options = Options()
    options.binary_location = installed("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in [*FLAGS, *sandbox, f"--user-data-dir={profile}"]:
        options.add_argument(flag)  # type: ignore[no-untyped-call]
    return WebDriver(service=Service(installed("chromedriver")), options=options)


def open_page(browser: WebDriver, page: Path) -> float:
    """The seconds from the start of loading until the page has been drawn and shown."""
    browser.get(page.resolve().as_uri())
    milliseconds = browser.execute_async_script("""
        const done = arguments[0];
        const drawn = performance.getEntriesByName("drawn").length;
        requestAnimationFrame(() => setTimeout(() => done(drawn ? performance.now() : null)));""")
    if milliseconds is None:
        log = browser.get_log("browser")  # type: ignore[no-untyped-call]
        raise RuntimeError(f"{page} was not drawn: {log}")
    return float(milliseconds) / 1000
