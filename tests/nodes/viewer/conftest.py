import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from geofriends.nodes.viewer.recording import Recording
from geofriends.nodes.viewer.server import Server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)


@pytest.fixture
def page(browser):
    """On a small laptop's screen. Further tabs come from `page.context.new_page()`."""
    context, errors = browser.new_context(viewport={"width": 1366, "height": 650}), []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on(
        "request", lambda request: request.url.startswith("http://127.0.0.1:") or errors.append(request)
    )
    yield context.new_page()
    context.close()
    assert not errors


@pytest.fixture
def view(page):
    """Opens a log, which this process serves."""
    servers = []

    def view(path):
        servers.append(Server(Recording(str(path)).serve, 0))
        page.goto(servers[-1].url)

    yield view
    page.close()
    for server in servers:
        server.close()
