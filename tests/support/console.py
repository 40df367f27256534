"""The console, through plain HTTP and through Chromium."""

import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from api.catalog import SCREENS
from api.console.cookies import ROOT, SIGNED_IN
from api.screens.kinds import Action

LAPTOP, PHONE = {"width": 1366, "height": 820}, {"width": 390, "height": 800}
expect.set_options(timeout=20_000)
_WIDTHS = """async (pages) => {
  const widths = {};
  for (const [address, html] of Object.entries(pages)) {
    document.body.replaceWith(new DOMParser().parseFromString(html, "text/html").body);
    await Promise.allSettled([...document.images].map((image) => image.decode()));
    widths[address] = document.documentElement.scrollWidth;
  }
  return widths;
}"""


class Document(HTMLParser):
    """A page's links, and the hidden fields of each of its forms by action."""

    def __init__(self, response):
        super().__init__()
        self.status, self.html, self.links, self.forms = response.status_code, response.text, [], {}
        self.assets = []  # its scripts and styles
        self.is_html = response.headers.get("content-type", "").startswith("text/html")
        self.feed(response.text if self.is_html else "")

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "a":
            self.links.append(attributes["href"])
        elif tag in ("script", "link"):
            self.assets.append(attributes.get("src") or attributes["href"])
        elif tag == "form":
            self._fields = self.forms.setdefault(attributes["action"].removeprefix(f"{ROOT}/"), {})
        elif tag == "input" and attributes.get("type") == "hidden":
            self._fields[attributes["name"]] = attributes["value"]


class Visitor(httpx.Client):
    def open(self, name, /, **params):
        return Document(self.get(name if name.startswith("/") else f"{ROOT}/{name}", params=params or None))

    def send_form(self, name, fields, **options):
        return self.post(f"{ROOT}/{name}", data=fields, **options)


def crawl(visitor, user=None, every_record=False):
    """Follows the links from the user's page and the home page. Returns the pages by address.

    It opens one page of each kind or, with `every_record`, one of each form and tab and every other page.
    """
    waiting, seen, pages = [*([f"{ROOT}/user/detail?user_id={user.id}"] if user else []), f"{ROOT}/"], set(), {}
    for address in waiting:
        parts = urlsplit(address)
        query = {name: text for name, text in parse_qsl(parts.query) if name != "back"}
        is_repeat = "tab" in query or isinstance(SCREENS.get(parts.path.removeprefix(f"{ROOT}/")), Action)
        telling = query if every_record and not is_repeat else ("tab", "key")
        kind = (parts.path, *sorted((name, text if name in telling else "") for name, text in query.items()))
        if address.startswith(f"{ROOT}/") and kind not in seen:
            seen.add(kind)
            pages[address] = visitor.open(address)
            waiting += pages[address].links
    return pages


def too_wide(page, pages):
    """Those that scroll sideways. Pages with the usual styles and scripts are laid out without loading each."""

    def width_of(address):
        page.goto(address)
        return page.evaluate("document.documentElement.scrollWidth")

    plain = f"{ROOT}/auth/me"
    usual = pages[plain].assets
    alike = {address: each.html for address, each in pages.items() if each.assets == usual}
    widths = {address: width_of(address) for address, each in pages.items() if each.is_html and address not in alike}
    page.goto(plain)
    widths |= page.evaluate(_WIDTHS, alike | {"control": f"<pre>{'W' * 99}</pre>"})
    assert widths.pop("control") > page.viewport_size["width"]
    return [address for address, width in widths.items() if width > page.viewport_size["width"]]


def reader_in(zone):
    """For `entries.read` and `entries.write`."""
    return SimpleNamespace(zone=zone, coin_idr=1000)


def token_of(admin):
    return admin.headers["Authorization"].removeprefix("Bearer ")


@pytest.fixture
def visitor(admin_api):
    """`visitor(admin)` holds that admin's cookie; `visitor()` has none."""
    made = []

    def make(admin=None):
        cookies = {SIGNED_IN: token_of(admin)} if admin else {}
        made.append(Visitor(base_url=admin_api.url, cookies=cookies, follow_redirects=True, timeout=60))
        return made[-1]

    yield make
    for each in made:
        each.close()


def find(page, text):
    page.get_by_role("searchbox").fill(str(text))
    page.get_by_role("button", name="Find").click()


def click(page, name, role="link"):
    page.get_by_role("main").get_by_role(role, name=name).first.click()


def open_section(page, name):
    page.get_by_label("Sections").get_by_role("link", name=name, exact=True).click()


def pick(page, label, typed, name=None):
    """In a list that is searched as you type."""
    page.get_by_role("combobox", name=label).fill(typed)
    page.get_by_role("listbox").get_by_role("option", name=name or typed).click()


def find_chromium(playwright):
    names = (os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    found = [*(shutil.which(name) for name in names if name), playwright.chromium.executable_path]
    return next((path for path in found if path and Path(path).exists()), None)


def install_chromium():
    """From the system's packages where we may install those, else as Playwright's own download."""
    if os.geteuid() == 0 and shutil.which("apt-get"):
        commands = [["apt-get", "update"], ["apt-get", "install", "--yes", "--no-install-recommends", "chromium"]]
    else:
        commands = [[sys.executable, "-m", "playwright", "install", "chromium"]]
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    for command in commands:
        subprocess.run(command, env=environment, check=False)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            install_chromium()
        path = find_chromium(playwright)
        if not path:
            pytest.fail("Chromium is missing and could not be installed. Install it, or set CHROMIUM to its path.")
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def browse(browser, admin_api):
    """`browse(admin)` is a signed-in page. A script's error or a breach of the content policy fails the test."""
    contexts, complaints = [], []

    def note(message):
        if message.type == "error" and "the server responded with a status of 4" not in message.text:
            complaints.append(message.text)

    def open_page(admin=None, viewport=LAPTOP):
        # The browser's own zone is far from the business zone, and must not show.
        context = browser.new_context(base_url=admin_api.url, viewport=viewport, timezone_id="America/Lima")
        contexts.append(context)
        if admin:
            context.add_cookies([{"name": SIGNED_IN, "value": token_of(admin), "url": f"{admin_api.url}{ROOT}/"}])
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(f"a dialog: {dialog.message}"), dialog.dismiss()))
        page.goto(f"{ROOT}/")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
