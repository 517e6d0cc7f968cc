"""The gate on two builds, beside llvm-remarkutil reading one, and how its time grows."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.daemon import Daemon
from harness.tools import CASES, LLVM_BINDIR

from ..measure import CORES, Bench, Disagreement, Outcome, at_most, benchmark, files_in

COPIES = 500
MANGLED = re.compile(r"_Z(\d(?:mix|scale|widen|digest|format))")


def time_gate(bench: Bench, daemon: Daemon, base: Path, head: Path) -> tuple[float, list[Any]]:
    """The seconds and the findings. Both sides are read each time, with no cache."""
    baseline = daemon.run_job("remark_count", corpus_dir=base, cache=0)["id"]

    def gate(build: Path, status: int) -> list[Any]:
        reply = daemon.post("/v1/gate", base=baseline, corpus_dir=build, cache=0)
        return reply.expect(status).json()["findings"]

    if findings := gate(base, 200):
        raise Disagreement(f"a build differs from itself: {findings[0]}")
    return bench.median_seconds(lambda: gate(head, 409)), gate(head, 409)


@benchmark("gate, two builds, against counting one")
def two_builds(bench: Bench) -> Outcome:
    base, head = bench.corpus / "remarks/base", bench.corpus / "remarks/head"
    seconds, findings = time_gate(bench, bench.daemon, base, head)
    if strays := [finding for finding in findings if "stb" not in finding["file"]]:
        raise Disagreement(f"only stb was changed, yet: {strays[0]}")
    peer = bench.time_peer([LLVM_BINDIR / "llvm-remarkutil", "count", "--parser=yaml"],
                           [[file] for file in files_in(base, "*.yaml")])
    return at_most(f"{len(findings):,} findings, all in stb", peer, seconds, 1)


def write_copies(folder: Path, case: str, copies: int) -> Path:
    """One file, in which each copy of the case's functions is in a namespace of its own."""
    remarks = (CASES / "gate" / case / "k.opt.yaml").read_text()
    path = folder / f"{case}-{copies}" / "k.opt.yaml"
    path.parent.mkdir()
    with path.open("w") as file:
        for number in range(copies):
            file.write(MANGLED.sub(rf"_ZN7n{number:06}\1E", remarks))
    return path.parent


@benchmark("gate, ten times the functions")
def growth(bench: Bench) -> Outcome:
    with TemporaryDirectory() as name, Daemon("--corpus-root", name, "--workers", CORES) as daemon:
        (short, few), (long, many) = (
            time_gate(bench, daemon, write_copies(Path(name), "base", copies),
                      write_copies(Path(name), "pr", copies))
            for copies in (COPIES, 10 * COPIES))
    if len(many) != 10 * len(few):
        raise Disagreement(f"{len(few)} findings became {len(many)}")
    return at_most(f"{len(few):,} and {len(many):,} findings", short, long, 12)
