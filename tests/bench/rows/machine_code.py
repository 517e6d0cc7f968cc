"""machine_code beside llvm-objdump, and its frames beside the compiler's own figures."""

from pathlib import Path
from tempfile import TemporaryDirectory

from harness import objects
from harness.daemon import Daemon
from harness.tools import LLVM_BINDIR, llvm

from ..measure import (CORES, Bench, Disagreement, Outcome, ask, at_least, benchmark, files_in,
                       require_equal)

OBJDUMP = [LLVM_BINDIR / "llvm-objdump", "-d"]


def check_against_objdump(rows: list[dict[str, str]], files: list[Path]) -> None:
    listed = {file.name: found for file, found in ask(objects.listings, files).items()}
    require_equal(
        (((Path(row["module"]).name, id(listed[Path(row["module"]).name].get(row["function"]))),
          (int(row["bytes"]), int(row["instructions"]), int(row["calls"]))) for row in rows),
        {(name, id(each)): (each.size, len(each.mnemonics), each.calls)
         for name, found in listed.items() for each in found.values()})


def equal_frames(bench: Bench, rows: list[dict[str, str]]) -> str:
    remarked = {(Path(row["module"]).name.split(".")[0], row["function"]): row["stack_bytes"]
                for row in bench.rows("function_size", bench.corpus / "remarks/base")}
    pairs = [(remarked[Path(row["module"]).stem, row["function"]], row["stack_bytes"])
             for row in rows if (Path(row["module"]).stem, row["function"]) in remarked]
    if len(pairs) != len(remarked):
        raise Disagreement(f"{len(remarked) - len(pairs)} functions with remarks have no row")
    return f"{sum(theirs == ours for theirs, ours in pairs):,} of {len(pairs):,} frames"


@benchmark("machine_code, C and C++ with DWARF")
def c_and_cxx(bench: Bench) -> Outcome:
    folder = bench.corpus / "native"
    files = files_in(folder, "*.o")
    rows = bench.rows("machine_code", folder)
    check_against_objdump(rows, files)
    return at_least(f"{len(rows):,} functions; {equal_frames(bench, rows)}",
                    bench.time_peer(OBJDUMP, [[file] for file in files]),
                    bench.time_daemon("machine_code", folder), 3)


@benchmark("machine_code, Rust's archives")
def archives(bench: Bench) -> Outcome:
    folder = bench.corpus / "objects"
    rows = [row for row in bench.rows("machine_code", folder) if ".rlib" in row["project"]
            or ".rlib" in row["module"]]
    with TemporaryDirectory() as members:
        for archive in files_in(folder, "*.rlib"):
            llvm("llvm-ar", "x", archive, cwd=members)
        check_against_objdump(rows, files_in(Path(members), "*.o"))
    return at_least(f"{len(rows):,} functions",
                    bench.time_peer(OBJDUMP, [[file] for file in sorted(folder.iterdir())]),
                    bench.time_daemon("machine_code", folder), 3)


@benchmark("machine_code, libLLVM")
def library(bench: Bench) -> Outcome:
    file = (LLVM_BINDIR.parent / "lib/libLLVM.so").resolve()
    lines = llvm("llvm-nm", "-DS", "--defined-only", file).stdout.decode().splitlines()
    sizes = {words[3].split("@")[0]: int(words[1], 16) for words in map(str.split, lines)
             if len(words) == 4}
    with Daemon("--corpus-root", file.parent, "--workers", CORES) as daemon:
        own = Bench(daemon, bench.corpus, bench.runs)
        rows = own.rows("machine_code", file)
        if any(row["function"] and int(row["bytes"]) != sizes[row["function"]] for row in rows):
            raise Disagreement("a function's size is not that of llvm-nm")
        return at_least(f"{len(rows):,} functions", bench.time_peer(OBJDUMP, [[file]]),
                        own.time_daemon("machine_code", file), 3)
