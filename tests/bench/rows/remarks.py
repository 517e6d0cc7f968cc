"""Remarks counted by function, beside llvm-remarkutil."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import oracles
from harness.daemon import Daemon
from harness.tools import LLVM_BINDIR, llvm

from ..measure import CORES, Bench, Outcome, ask, benchmark, files_in, require_equal, speedup


def time_count(bench: Bench, path: Path, first: int, final: int, parser: str = "yaml") -> Outcome:
    files = files_in(path, f"*.{parser}")
    flags = (f"--parser={parser}", "--group-by=function")
    theirs: Counter[str] = Counter()
    for counts in ask(lambda file: oracles.remark_count(file, *flags), files).values():
        theirs.update(counts)
    rows = bench.rows("remark_count", path, group_by="function")
    require_equal(((row["Function"], int(row["Count"])) for row in rows), theirs)

    peer = bench.time_peer([LLVM_BINDIR / "llvm-remarkutil", "count", *flags],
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


@benchmark("remark_count, that file as a bitstream")
def one_bitstream(bench: Bench) -> Outcome:
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "base.opt.bitstream"
        llvm("llvm-remarkutil", "yaml2bitstream", bench.corpus / "large/base.opt.yaml", "-o", copy)
        with Daemon("--corpus-root", folder, "--workers", CORES) as daemon:
            return time_count(replace(bench, daemon=daemon), copy, 3, 3, "bitstream")
