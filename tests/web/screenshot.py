"""Remake the manual's picture of the page: ``python -m tests.web.screenshot``."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.web.serving import launch, serving

if __name__ == "__main__":
    with serving() as server, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1280, "height": 900})
        page.goto(server.address)
        page.locator("#formula math").first.wait_for()
        page.locator("#chart .scatter").first.wait_for()
        page.locator("#editor").blur()
        page.screenshot(path=Path(__file__).parents[2] / "docs/page.png", animations="disabled")
