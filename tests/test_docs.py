"""The manual's links lead somewhere, and so do the pages that code and configuration cite."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
START_PAGES = ["app-guide.md", "finance.md", "operations.md", "contributing.md"]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def relative_links(text):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(target, anchor):
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_resolves():
    broken = []
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]:
        for link in relative_links(prose(page)):
            path, _, anchor = link.partition("#")
            if not resolves(page.parent / path if path else page, anchor):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_every_cited_page_exists():
    lines = subprocess.run(["git", "grep", "-Ih", "docs/"], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    citations = re.findall(r"(?<![\w/])(docs/[\w-]+\.md)(?:#([\w-]+))?", lines)
    assert citations
    assert [(path, anchor) for path, anchor in citations if not resolves(ROOT / path, anchor)] == []


def test_every_page_is_on_a_readers_list():
    introductions = [prose(ROOT / "docs" / page).partition("\n## ")[0] for page in START_PAGES]
    listed = {link for text in introductions for link in relative_links(text)}
    assert {page.name for page in MANUAL} - listed - set(START_PAGES) == set()
