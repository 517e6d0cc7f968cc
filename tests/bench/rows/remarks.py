"""Remarks counted by function, beside llvm-remarkutil."""

from collections import Counter
from pathlib import Path

from harness import oracles
from harness.tools import LLVM_BINDIR

from ..measure import Bench, Outcome, ask, benchmark, files_in, require_equal, speedup

FLAGS = ("--parser=yaml", "--group-by=function")


def time_count(bench: Bench, path: Path, first: int, final: int) -> Outcome:
    files = files_in(path, "*.yaml")
    theirs: Counter[str] = Counter()
    for counts in ask(lambda file: oracles.remark_count(file, *FLAGS), files).values():
        theirs.update(counts)
    rows = bench.rows("remark_count", path, group_by="function")
    require_equal(((row["Function"], int(row["Count"])) for row in rows), theirs)

    peer = bench.time_peer([LLVM_BINDIR / "llvm-remarkutil", "count", *FLAGS],
                           [[file] for file in files])
    daemon = bench.time_daemon("remark_count", path, group_by="function")
    checked = f"{theirs.total():,} remarks in {len(theirs):,} functions"
    return speedup(checked, peer, daemon, first, final)


@benchmark("remark_count, a build")
def many_files(bench: Bench) -> Outcome:
    return time_count(bench, bench.corpus / "remarks/base", 8, 16)


@benchmark("remark_count, one file of 173 MB")
def one_file(bench: Bench) -> Outcome:
    return time_count(bench, bench.corpus / "large/base.opt.yaml", 8, 25)
