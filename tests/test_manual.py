"""The manual's pages can be found, its links lead somewhere, and its guide is true."""

import re
from pathlib import Path

from harness.tools import CASES, TOP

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


def test_the_guide_shows_what_its_commands_print(irstat):
    """The sizes of the standard library's templates differ between its versions."""
    blocks = re.findall(r"```console\n(.*?)```", (TOP / "docs/guide.md").read_text(), re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks), re.MULTILINE)
    assert len(blocks) == 4 and len(steps) > 10
    for command, shown in steps:
        printed = irstat.on_terminal("-c", command, program="bash", CASES=str(CASES),
                                     NO_COLOR="1").expect().out
        printed = re.sub(r"[^\n]*\r(\x1b\[K)?", "", printed)  # A line of progress is written over.
        if " big." in command:
            printed, shown = (text.split()[:2] for text in (printed, shown))
        assert printed == shown, command
