"""Headless Chromium, for the tests of the console."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from servers.programs import system_program

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]

# Only there to end a run that hangs.
LIMIT_MS = 60_000
expect.set_options(timeout=LIMIT_MS)


@pytest.fixture(scope="module")
def browser():
    program = system_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a breach of the CSP, or a second origin."""
    complaints, origins = [], set()
    with browser.new_context() as context:
        context.set_default_timeout(LIMIT_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        yield page
    assert [each for each in complaints if not re.search("status of (4|503)|ERR_", each)] == []
    assert len(origins) == 1
