"""Finding and pressing things on the page."""

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def listed(page):
    return page.locator("main .row .text")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def hold(page, name):
    """Keep the requests of this name from the server. Each goes on when its `continue_` is called."""
    held = []
    page.route(f"**/api/{name}", lambda route: held.append(route))
    return held
