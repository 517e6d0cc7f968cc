"""How many seeded regressions the gate finds, each of them confirmed by another tool."""

import random
import shutil
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .. import stb_project as project
from ..measure import Bench, Outcome, at_most, benchmark, verdict
from ..stb_project import Figures, Site, Sources

ROUNDS = 4
SEEDS_OF_A_KIND = 3  # In each round.


def in_loop(text: str) -> Callable[[Sources, Site], bool]:
    def seed(sources: Sources, loop: Site) -> bool:
        if end := sources.header_end(loop):
            sources.insert(loop, end, f" {text} else ")
        return bool(end)

    return seed


def forbid(sources: Sources, loop: Site) -> bool:
    if found := sources.header_end(loop):
        sources.insert(loop, loop.column - 1, '_Pragma("clang loop vectorize(disable)") ')
    return bool(found)


def rename(sources: Sources, loop: Site) -> bool:
    if found := in_loop("if (seeded_call(), 0);")(sources, loop):
        sources.preludes[loop.library] += f"#define {loop.function} {loop.function}_anew\n"
    return found


def mark(attribute: str) -> Callable[[Sources, Site], bool]:
    def seed(sources: Sources, site: Site) -> bool:
        function = Site(site.library, site.callee or site.function, site.line)
        line = sources.lines[site.library][site.line - 1]
        if found := sources.body_start(function) and "inline" not in line.lower():
            sources.insert(site, 0, f"__attribute__(({attribute})) ")
        return bool(found)

    return seed


def add_array(sources: Sources, function: Site) -> bool:
    if start := sources.body_start(function):
        sources.insert(*start, " volatile char seeded[3000]; seeded[seeded_flag] = 0;")
    return bool(start)


def less_packed(_: Site, before: Figures, after: Figures) -> bool:
    return after.packed < before.packed


def half_as_packed(_: Site, before: Figures, after: Figures) -> bool:
    return before.packed >= 4 and 2 * after.packed <= before.packed


@dataclass
class Kind:
    sites: str  # A key of project.sites, or else the flag that a whole library is built with.
    seed: Callable[[Sources, Site], bool] | None
    is_confirmed: Callable[[Site, Figures, Figures], bool]
    rule: str = "lost_vectorization"


KINDS = {
    "call": Kind("loops", in_loop("if (seeded_call(), 0);"), less_packed),
    "volatile": Kind("loops", in_loop("if (seeded_flag = 0, 0);"), less_packed),
    "early exit": Kind("loops", in_loop("if (seeded_flag) break;"), less_packed),
    "barrier": Kind("loops", in_loop('if (({ __asm__ volatile("" ::: "memory"); 0; }));'),
                    less_packed),
    "pragma": Kind("loops", forbid, less_packed),
    "renamed": Kind("loops", rename, less_packed),
    "optnone": Kind("functions", mark("optnone"), half_as_packed),
    "minsize": Kind("functions", mark("minsize"), half_as_packed),
    "frame": Kind("functions", add_array, lambda _, before, after:
                  after.frame > before.frame + 1024, "stack_growth"),
    "noinline": Kind("callees", mark("noinline"), lambda site, before, after:
                     after.calls[site.callee] > before.calls[site.callee], "lost_inlining"),
    "no SLP": Kind("-fno-slp-vectorize", None, half_as_packed),
    "no vectorizer": Kind("-fno-vectorize", None, half_as_packed),
    "no AVX": Kind("-mno-avx", None, lambda _, before, after: before.has_wide_vectors
                   and after.packed > 0 and not after.has_wide_vectors, "narrower_vectors"),
    "no builtins": Kind("-fno-builtin-memset", None, lambda _, before, after:
                        after.calls["memset"] < before.calls["memset"], "lost_idiom"),
}
FLAG_KINDS = [name for name, kind in KINDS.items() if not kind.seed]
WIDE_LIBRARY = "image_resize"


def baseline() -> Sources:
    sources = Sources()
    sources.flags[WIDE_LIBRARY] = "-mavx2"
    return sources


def plant(choose: random.Random, flag_kind: str, places: dict[str, list[Site]],
          before: dict[tuple[str, str], Figures]) -> tuple[Sources, list[tuple[str, Site]]]:
    """One library gets another flag, and in the others each function gets at most one edit."""
    sources = baseline()
    flagged = (WIDE_LIBRARY if flag_kind == "no AVX"
               else choose.choice(["image", "truetype", "vorbis"]))
    sources.flags[flagged] += f" {KINDS[flag_kind].sites}"
    seeds = [(flag_kind, site) for site in places["functions"] if site.library == flagged]
    taken: set[object] = set()
    for name, kind in choose.sample(list(KINDS.items()), len(KINDS)):
        wanted = SEEDS_OF_A_KIND
        for site in choose.sample(places[kind.sites], len(places[kind.sites])) if kind.seed else []:
            figures = before.get((site.library, site.function))
            marks = {site.function, site.callee or site.function, (site.library, site.line)}
            if (wanted and figures and site.library != flagged and not marks & taken
                    and (figures.packed or kind.rule != "lost_vectorization")
                    and kind.seed(sources, site)):
                taken |= marks
                seeds.append((name, site))
                wanted -= 1
    return sources, seeds


def is_found(report: dict[str, Any], kind: Kind, site: Site) -> bool:
    """An edit may keep its function from being inlined, so the edited line counts too."""
    return any(each["rule"] == kind.rule
               and (each["function"].removesuffix("_anew") == site.function
                    or (site.library in each["file"] and each["line"] == site.line))
               for each in report["findings"])


def try_mode(bench: Bench, mode: str, folder: Path, places: dict[str, list[Site]]) -> Counter[Any]:
    """Counts the confirmed seeds by their kind and whether they were found."""
    outcomes: Counter[Any] = Counter()
    choose = random.Random(mode)
    checkout = folder / "checkout"
    for _ in range(2 if "cache" in mode else 1):  # The second build finds its cache warm.
        built = project.build(baseline(), checkout, mode, folder)
    base, before = project.post(bench.daemon, built), project.measure(built)
    for number in range(ROUNDS):
        sources, seeds = plant(choose, FLAG_KINDS[number % len(FLAG_KINDS)], places, before)
        elsewhere = folder / f"runner{number}/checkout" if mode == "another folder" else checkout
        built = project.build(sources, elsewhere, mode, folder)
        report, after = project.gate(bench.daemon, base, built), project.measure(built)
        counted: Counter[str] = Counter()
        for name, site in choose.sample(seeds, len(seeds)):
            old = before.get((site.library, site.function))
            new = after.get((site.library, site.function + "_anew" * (name == "renamed")))
            if (old and new and KINDS[name].is_confirmed(site, old, new)
                    and counted[name] < 2 * SEEDS_OF_A_KIND):
                counted[name] += 1
                outcomes[name, is_found(report, KINDS[name], site)] += 1
                if not is_found(report, KINDS[name], site):
                    print(f"  missed with {mode}: {name} in {site.function}, line {site.line}: "
                          f"{old.packed} packed operations became {new.packed}", flush=True)
    return outcomes


@benchmark("gate recall, seeded regressions")
def recall(bench: Bench) -> Outcome:
    outcomes: Counter[Any] = Counter()
    with TemporaryDirectory() as name:
        folder = Path(name)
        places = project.sites(bench.daemon, project.build(baseline(), folder / "a", "", folder))
        for mode in project.MODES:
            outcomes += try_mode(bench, mode, folder / "work", places)
            shutil.rmtree(folder / "work")
    print("  " + ", ".join(f"{kind} {outcomes[kind, True]} of "
                           f"{outcomes[kind, True] + outcomes[kind, False]}" for kind in KINDS))
    found = sum(outcomes[kind, True] for kind in KINDS)
    share = found / outcomes.total()
    return Outcome(f"{found} of {outcomes.total()} found", ratio=f"{share:.1%}", target="95%",
                   verdict=verdict(share >= 0.95 and outcomes.total() >= 200))


@benchmark("gate with objects, against compiling")
def cost(bench: Bench) -> Outcome:
    with TemporaryDirectory() as name:
        started = time.perf_counter()
        built = project.build(Sources(), Path(name), "plain", Path(name))
        compiling = time.perf_counter() - started
        upload = project.packed(built)
    base = bench.daemon.run_job("machine_code", upload, cache=0)["id"]
    gating = bench.median_seconds(
        lambda: bench.daemon.post("/v1/gate", upload, base=base, cache=0).expect(200))
    return at_most(f"two builds of {len(upload) >> 20} MiB", compiling, gating, 0.1)
