"""Prints docs/analyses.md from the descriptors: `make reference` runs it."""

import textwrap
from typing import Any

from .daemon import Daemon

Description = dict[str, Any]

INTRODUCTION = """\
# Analyses

`make reference` writes this page from the descriptors, which `GET /v1/analyses` also serves. A
column's rule says what `rollup` does with it; see [Tables](tables.md).

A `flag` is turned on with `=1`, a `list` is separated by commas, and `texts` may be repeated.
A `file` is a part of a form, or a path below a `--corpus-root`.
"""

INPUT_NOUNS = {"bitcode": "bitcode", "bitstream": "any bitstream", "profile": "profiles",
               "remarks": "remarks", "objects": "objects"}


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n"
                   for line in lines)


def prose(text: str) -> str:
    return text.replace("<", "&lt;").replace("*", "\\*")


def parameter_row(parameter: Description) -> list[str]:
    kind = ", ".join(f"`{choice}`" for choice in parameter["choices"] or []) or parameter["kind"]
    default = f"`{parameter['default']}`" if parameter["default"] else ""
    return [f"`{parameter['name']}`", kind, "required" if parameter["required"] else default,
            prose(parameter["help"])]


def column_row(column: Description) -> list[str]:
    return [f"`{column['name']}`", column["type"], column["merge"], column["role"],
            prose(column["help"])]


def without_repeats(rows: list[list[str]], name: str,
                    first_seen: dict[str, str]) -> list[list[str]]:
    """Folds each long run of rows that an earlier analysis listed into one row that links there."""
    owners = [first_seen.setdefault(str(row), name) for row in rows]
    folded, start = [], 0
    for end in range(1, len(rows) + 1):
        if end < len(rows) and owners[end] == owners[start]:
            continue
        owner = owners[start]
        if owner != name and end - start > 4:
            folded.append([f"{rows[start][0]} to {rows[end - 1][0]}", *[""] * (len(rows[0]) - 2),
                           f"As in [`{owner}`](#{owner})"])
        else:
            folded += rows[start:end]
        start = end
    return folded


def section(analysis: Description, first_seen: dict[str, str]) -> str:
    name = analysis["name"]
    gives = f"a file (`{analysis['media_type']}`)" if analysis["media_type"] else "a table"
    summary = (f"{prose(analysis['help']).rstrip('.')}. "
               f"It reads {INPUT_NOUNS[analysis['input']]} and gives {gives}.")
    parts = [f"## {name}\n", textwrap.fill(summary, 100, break_on_hyphens=False) + "\n"]
    for header, rows in (
            (["Parameter", "Values", "Default", "Meaning"],
             [parameter_row(parameter) for parameter in analysis["parameters"]]),
            (["Column", "Type", "Rule", "Role", "Meaning"],
             [column_row(column) for column in analysis["columns"]])):
        if rows:
            parts.append(table(header, without_repeats(rows, name, first_seen)))
    return "\n".join(parts)


def render(analyses: list[Description]) -> str:
    by_input: dict[str, list[str]] = {}
    for analysis in analyses:
        by_input.setdefault(analysis["input"], []).append(
            f"[`{analysis['name']}`](#{analysis['name']})")
    contents = table(["Input", "Analyses"],
                     [[kind, ", ".join(links)] for kind, links in sorted(by_input.items())])
    first_seen: dict[str, str] = {}
    return "\n".join([INTRODUCTION, contents, *(section(each, first_seen) for each in analyses)])


if __name__ == "__main__":
    with Daemon() as daemon:
        print(render(daemon.get("/v1/analyses").expect(200).json()["analyses"]), end="")
