"""Remake viewer.png from the sample corpus: `python docs/screenshot.py`. It needs Playwright, and Chromium on PATH."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import syntalign

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    syntalign.demo(folder, threads=1)
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1240, "height": 792}, color_scheme="light")
    page.goto(Path(folder, "report.html").as_uri() + "#pair/2")
    page.screenshot(path=Path(__file__).with_name("viewer.png"))
    browser.close()
