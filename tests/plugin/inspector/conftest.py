import os
import shutil
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import sync_playwright

from langgraph_souvenir import Memory
from langgraph_souvenir.inspector import loader, serve_inspector
from tests.plugin.inspector.history import live_a_year
from tests.support.basics import Clock


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright keeps an event loop running, which async tests cannot share."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("There is no Chromium on PATH: apt-get install chromium.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on a script's error, a breach of the CSP, or a foreign request."""
    context, faults = browser.new_context(), []

    def opened(inspector, view=""):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
        page.on("request", lambda asked: asked.url.startswith(inspector.url) or faults.append(asked.url))
        page.goto(f"{inspector.url}#{view}")
        page.get_by_role("heading", level=1).wait_for()
        return page

    yield opened
    context.close()
    assert not faults


@pytest.fixture
def inspector(memory):
    with serve_inspector(memory) as running:
        yield running


@pytest.fixture
def http(inspector):
    with httpx.Client(base_url=inspector.url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def ask(http):
    def asked(name, **arguments):
        while True:
            reply = http.post(f"api/{name}", json={"user_id": "ann", **arguments}).raise_for_status().json()
            if "progress" not in reply:
                return reply

    return asked


@pytest.fixture
def large(memory, clock, monkeypatch):
    """Records, oldest first, of which a request reads only two."""
    for name, value in {"_SECONDS_A_REQUEST": -1, "_READ_AT_ONCE": 2, "_WORTH_WAITING_FOR": 2}.items():
        monkeypatch.setattr(loader, name, value)
    texts = ("I speak Dutch.", "I play chess.", "I drive a Kona.", "I like jazz.", "My cat is Miso.")
    return [clock.advance(days=1) or memory.remember(text, user_id="ann") for text in texts]


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    """A rich, compacted memory, for tests that only look."""
    clock = Clock()
    with Memory(tmp_path_factory.mktemp("year"), clock=clock, affect=True) as memory:
        live_a_year(memory, clock)
        with serve_inspector(memory, read_only=True) as running:
            yield SimpleNamespace(memory=memory, url=running.url)
