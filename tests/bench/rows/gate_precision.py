"""Whether the gate stays quiet on harmless edits, and what it says of real commits."""

import os
import random
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.tools import run

from .. import stb_project as project
from ..measure import Bench, Outcome, benchmark, verdict
from ..stb_project import Site, Sources

ROUNDS = 15
MOST_SHOWN = 10  # Of one gate's findings. Its failures come first.
EDITS_OF_A_KIND = 2  # In each round.
SOURCE_PATTERNS = ["*.c", "*.cc", "*.cpp", "*.h", "*.hpp", "*.rs"]
SCALAR_LOOP = " for (int step = 0; step < seeded_flag; step++) seeded_call();"


def at_start(text: str) -> Callable[[Sources, Site], bool]:
    def edit(sources: Sources, function: Site) -> bool:
        if start := sources.body_start(function):
            sources.insert(*start, text)
        return bool(start)

    return edit


def before_function(text: str) -> Callable[[Sources, Site], bool]:
    def edit(sources: Sources, function: Site) -> bool:
        if found := sources.body_start(function):
            sources.insert(function, 0, text.replace("NAME", f"added_{function.line}"))
        return bool(found)

    return edit


def before_loop(text: str) -> Callable[[Sources, Site], bool]:
    def edit(sources: Sources, loop: Site) -> bool:
        if found := sources.header_end(loop):
            sources.insert(loop, loop.column - 1, text)
        return bool(found)

    return edit


def rename(sources: Sources, function: Site) -> bool:
    sources.preludes[function.library] += f"#define {function.function} named_{function.line}\n"
    return True


def move_file(sources: Sources, site: Site) -> bool:
    sources.paths[site.library] = f"new_{site.library}.c"
    return True


EDITS = {
    "a comment": ("functions", before_function("/* One line,\n   and another. */\n")),
    "a new function": ("functions", before_function(f"void NAME(void) {{{SCALAR_LOOP} }}\n")),
    "a new check": ("functions", at_start("\n  if (seeded_flag) abort();")),
    "a new scalar loop": ("holders", at_start("\n" + SCALAR_LOOP)),
    "a loop moved along": ("loops", before_loop("\n\n        ")),
    "a loop deleted": ("loops", before_loop("if (1); else ")),
    "a function renamed": ("holders", rename),
    "a file renamed": ("functions", move_file),
}


def show(report: dict[str, Any], title: str, counts: Counter[str]) -> None:
    """Prints whatever a person would have to read."""
    counts.update([report["verdict"], "gates"])
    counts["warnings"] += sum(each["level"] == "warn" for each in report["findings"])
    counts["with warnings"] += any(each["level"] == "warn" for each in report["findings"])
    for each in report["findings"][:MOST_SHOWN]:
        print(f"  {title}: {each['level']} {each['rule']} in {each['function'][:60]} at "
              f"{Path(each['file']).name}:{each['line']}: {each['message'][:110]}", flush=True)
    for each in report["problems"]:
        print(f"  {title}: {each['message'][:200]}", flush=True)


def summary(counts: Counter[str]) -> str:
    return (f"{counts['gates']} gates: {counts['fail']} failed, {counts['inconclusive']} "
            f"inconclusive, {counts['with warnings']} with {counts['warnings']} warnings")


def edit_some(choose: random.Random, places: dict[str, list[Site]]) -> tuple[Sources, int]:
    sources = Sources()
    taken: set[object] = set()
    for where, edit in EDITS.values():
        wanted = EDITS_OF_A_KIND
        for site in choose.sample(places[where], len(places[where])):
            marks = {site.function, (site.library, site.line)}
            if wanted and not marks & taken and edit(sources, site):
                taken |= marks
                wanted -= 1
    return sources, len(taken) // 2


@benchmark("gate precision, harmless edits")
def harmless(bench: Bench) -> Outcome:
    counts: Counter[str] = Counter()
    with TemporaryDirectory() as name:
        folder = Path(name)
        built = project.build(Sources(), folder / "checkout", "plain", folder)
        places = project.sites(bench.daemon, built)
        holders = {site.function for site in places["loops"]}
        places["holders"] = [site for site in places["functions"] if site.function in holders]
        # Half of the uploads hold the sources too.
        bases = [project.post(bench.daemon, built), project.post(bench.daemon, built.parent)]
        for number in range(ROUNDS):
            sources, edits = edit_some(random.Random(number), places)
            built = project.build(sources, folder / "checkout", "plain", folder)
            counts["edits"] += edits
            for base, upload in zip(bases, (built, built.parent)):
                show(project.gate(bench.daemon, base, upload), f"round {number}", counts)
    return Outcome(f"{counts['edits']} edits in {summary(counts)}", target="0 fail",
                   verdict=verdict(counts["fail"] == 0))


def replay(bench: Bench, repository: str, command: str, counts: Counter[str]) -> None:
    """Builds the last commits that change source files in one checkout, and gates each."""
    log = run("git", "-C", repository, "log", "--first-parent", "--reverse", "--format=%h",
              f"-{bench.commits + 1}", "--", *SOURCE_PATTERNS).stdout.decode().split()
    with TemporaryDirectory() as name:
        run("git", "clone", "--shared", "--no-checkout", repository, name)
        base = None
        for commit in log:
            run("git", "-C", name, "checkout", "--force", commit)
            if subprocess.run(command, shell=True, cwd=name, capture_output=True,
                              env=os.environ | {"MAKEFLAGS": ""}).returncode:
                print(f"  {commit} does not build, and is left out", flush=True)
                continue
            if base:
                show(project.gate(bench.daemon, base, Path(name)), commit, counts)
                bench.daemon.request("DELETE", f"/v1/jobs/{base}")
            base = project.post(bench.daemon, Path(name))


@benchmark("gate precision, real commits")
def real_commits(bench: Bench) -> Outcome:
    """Only a reader can tell whether a failure is false, so this gives no verdict."""
    counts: Counter[str] = Counter()
    for repository, command in bench.projects:
        print(f"  {repository}", flush=True)
        replay(bench, repository, command, counts)
    return Outcome(summary(counts) if bench.projects else "give --replay REPOSITORY COMMAND")
