"""The manual's pages can be found, and its links lead somewhere."""

import re
from pathlib import Path

from harness.tools import TOP

README = TOP / "README.md"
PAGES = sorted((TOP / "docs").glob("*.md"))


def prose(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor.lower() in anchors(target))


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", README.read_text(), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES]


def test_the_manual_has_no_dead_link():
    links = [(page, link) for page in [README, *PAGES]
             for link in re.findall(r"\]\((?!https:)(.*?)\)", prose(page))]
    assert len(links) > len(PAGES)
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []
