"""A browser with no network. `nox -s web` installs what these tests need, and runs them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pfe_schemes.surveys.page import filled_page, page_data
from pfe_schemes.surveys.page_build import blank_page

WEB = os.environ.get("PFE_WEB")


@pytest.fixture(scope="session")
def browser():
    if not WEB:
        pytest.skip("PFE_WEB must name a copy of web/, with its node_modules")
    from playwright.sync_api import sync_playwright

    path = shutil.which(os.environ.get("PFE_BROWSER", "chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def blank(browser, tmp_path_factory):
    """The page, as the installed package builds it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        return blank_page(print)


@pytest.fixture
def open_page(browser, blank, tmp_path):
    """Opens a survey's page from a file. No script on it may fail, or ask for any address."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    errors, addresses = [], []
    context.on("weberror", lambda failure: errors.append(failure.error))
    context.on("response", lambda response: addresses.append(response.url))

    def run(survey, **changes):
        (path := tmp_path / "page.html").write_bytes(
            filled_page(blank, page_data(survey) | changes)
        )
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield run
    context.close()
    assert not errors
    assert all(address.startswith((tmp_path.as_uri(), "blob:")) for address in addresses)


@pytest.fixture(scope="session")
def harness(browser):
    """A page that has web/test/harness.ts as `harness`, and the built dist/als.js as `als`."""
    subprocess.run(["node", "build.js"], cwd=WEB, check=True)
    bundle = "npx", "--no", "--", "esbuild", "--bundle", "--log-level=error", "test/harness.ts"
    Path(WEB, "dist", "harness.js").write_bytes(subprocess.check_output(bundle, cwd=WEB))
    (path := Path(WEB, "dist", "harness.html")).write_text(
        '<meta charset="utf-8"><script src="harness.js"></script>'
    )
    page = browser.new_context(offline=True).new_page()
    page.goto(path.as_uri())
    page.evaluate(
        """async (code) => {
            const module = new Blob([code], { type: "text/javascript" });
            globalThis.als = await import(URL.createObjectURL(module));
        }""",
        Path(WEB, "dist", "als.js").read_text(),
    )
    return page
