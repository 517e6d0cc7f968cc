"""Remarks counted by function, beside llvm-remarkutil."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import oracles
from harness.daemon import Daemon
from harness.tools import LLVM_BINDIR, llvm, run

from ..measure import (CORES, Bench, Outcome, ask, at_least, at_most, benchmark, compiled,
                       files_in, require_equal)


def time_line_scan(bench: Bench, files: list[Path], remarks: int) -> float:
    with compiled("line_scan.c") as program:
        require_equal([("scanned", int(run(program, *files).stdout))],
                      {"scanned": remarks})
        return bench.median_seconds(lambda: run(program, *files))


def check_counts(bench: Bench, path: Path, theirs: Counter[str]) -> None:
    rows = bench.rows("remark_count", path, group_by="function")
    require_equal(((row["Function"], int(row["Count"])) for row in rows), theirs)


def time_count(bench: Bench, path: Path, target: int, parser: str = "yaml") -> Outcome:
    files = files_in(path, f"*.{parser}")
    flags = (f"--parser={parser}", "--group-by=function")
    theirs: Counter[str] = Counter()
    for counts in ask(lambda file: oracles.remark_count(file, *flags), files).values():
        theirs.update(counts)
    check_counts(bench, path, theirs)

    peer = bench.time_peer([LLVM_BINDIR / "llvm-remarkutil", "count", *flags],
                           [[file] for file in files])
    daemon = bench.time_daemon("remark_count", path, group_by="function")
    checked = f"{theirs.total():,} remarks in {len(theirs):,} functions"
    if parser != "yaml":
        return at_least(checked, peer, daemon, target)
    return at_least(f"{checked}; the floor has one core", peer, daemon, target,
                    time_line_scan(bench, files, theirs.total()))


@benchmark("remark_count, a build")
def many_files(bench: Bench) -> Outcome:
    return time_count(bench, bench.corpus / "remarks/base", 40)


@benchmark("remark_count, one file of 173 MB")
def one_file(bench: Bench) -> Outcome:
    return time_count(bench, bench.corpus / "large/base.opt.yaml", 25)


@benchmark("remark_count, that file as a bitstream")
def one_bitstream(bench: Bench) -> Outcome:
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "base.opt.bitstream"
        llvm("llvm-remarkutil", "yaml2bitstream", bench.corpus / "large/base.opt.yaml", "-o", copy)
        with Daemon("--corpus-root", folder, "--workers", CORES) as daemon:
            return time_count(replace(bench, daemon=daemon), copy, 10, "bitstream")


def time_growing_file(bench: Bench, path: Path, functions: int) -> float:
    """Ten remarks for each function, so that the result grows with the file."""
    with path.open("w") as file:
        for number in range(functions):
            file.write("--- !Missed\nPass:            inline\nName:            NoDefinition\n"
                       f"Function:        f{number}\nArgs:\n  - Callee:          g\n...\n" * 10)
    check_counts(bench, path, Counter({f"f{number}": 10 for number in range(functions)}))
    return bench.time_daemon("remark_count", path, group_by="function")


@benchmark("remark_count, 10x remarks")
def ten_times_the_remarks(bench: Bench) -> Outcome:
    with TemporaryDirectory() as folder, \
            Daemon("--corpus-root", folder, "--workers", CORES) as daemon:
        tenth, whole = (
            time_growing_file(replace(bench, daemon=daemon), Path(folder, "a.opt.yaml"), functions)
            for functions in (20_000, 200_000))
    return at_most("every count of 2,000,000 remarks in 200,000 functions", tenth, whole, 12)
