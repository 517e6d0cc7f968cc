"""Function properties, beside opt."""

import functools
import random
from pathlib import Path

from harness import oracles
from harness.oracles import PRINT_PROPERTIES, Counts
from harness.tools import LLVM_BINDIR, llvm

from ..measure import (CORES, Bench, Outcome, ask, benchmark, compiled, file_of, files_in,
                       require_equal, speedup)

Function = tuple[Path, str]

# Extracting every function would take the peer many minutes, so its time is scaled from a sample.
SAMPLE_SIZE = 300
CHANGED_BY_EXTRACTION = ("Uses", "DirectCallsToDefinedFunctions")


@functools.cache
def from_opt(folder: Path) -> dict[Function, Counts]:
    modules = ask(oracles.module_properties, files_in(folder, "*.bc"))
    return {(file, name): counts for file, functions in modules.items()
            for name, counts in functions.items()}


def from_daemon(bench: Bench, analysis: str, folder: Path) -> list[tuple[Function, Counts]]:
    return [((file_of(row, folder), row["function"]),
             {name: int(value) for name, value in row.items()
              if name not in ("project", "module", "function")})
            for row in bench.rows(analysis, folder)]


def check_module_properties(bench: Bench, folder: Path) -> str:
    require_equal(from_daemon(bench, "module_properties", folder), from_opt(folder))
    return f"every value of {len(from_opt(folder)):,} functions"


def unchanged_by_extraction(counts: Counts) -> Counts:
    return {name: value for name, value in counts.items() if name not in CHANGED_BY_EXTRACTION}


def time_floors(bench: Bench, folder: Path, *modes: str) -> list[float]:
    files = sorted(files_in(folder, "*.bc"), key=lambda file: file.stat().st_size, reverse=True)
    shares = [files[core::CORES] for core in range(CORES)]
    config = llvm("llvm-config", "--cflags", "--ldflags", "--link-shared", "--libs")
    flags = config.stdout.decode().split()
    with compiled("ir_floor.c", *flags, f"-Wl,-rpath,{LLVM_BINDIR.parent}/lib") as program:
        return [bench.time_peer([program, mode], shares) for mode in modes]


def beside_floors(bench: Bench, analysis: str, folder: Path, checked: str, peer: float,
                  first: int, final: int) -> Outcome:
    """The daemon must verify what it reads, as opt does, so the floor is timed that way too."""
    read, verified = time_floors(bench, folder, "read", "verify")
    return speedup(f"{checked}; with the verifier, the floor is {peer / verified:.1f}x", peer,
                   bench.time_daemon(analysis, folder), first, final, read)


@benchmark("module_properties, postgres")
def module_properties(bench: Bench) -> Outcome:
    folder = bench.corpus / "bitcode/postgres"
    checked = check_module_properties(bench, folder)
    peer = bench.time_peer([LLVM_BINDIR / "opt", *PRINT_PROPERTIES],
                           [[file] for file in files_in(folder, "*.bc")])
    return beside_floors(bench, "module_properties", folder, checked, peer, 10, 14)


@benchmark("module_properties, googletest")
def module_properties_agree(bench: Bench) -> Outcome:
    return Outcome(check_module_properties(bench, bench.corpus / "bitcode/googletest"))


@benchmark("properties, postgres")
def properties(bench: Bench) -> Outcome:
    folder = bench.corpus / "bitcode/postgres"
    ours, whole = from_daemon(bench, "properties", folder), from_opt(folder)
    require_equal(((function, unchanged_by_extraction(counts)) for function, counts in ours),
                  {function: unchanged_by_extraction(counts) for function, counts in whole.items()})
    sample = random.Random(0).sample(sorted(whole), SAMPLE_SIZE)
    extracted = ask(lambda function: oracles.extracted_properties(*function), sample)
    require_equal((row for row in ours if row[0] in extracted), extracted)

    options = " ".join(f"'{option}'" for option in PRINT_PROPERTIES)
    script = f'"$0/llvm-extract" "$1" -func="$2" -o - | "$0/opt" {options}'
    peer = bench.time_peer(["sh", "-c", script, LLVM_BINDIR], sample) * len(whole) / SAMPLE_SIZE
    checked = f"every value of the {SAMPLE_SIZE} timed; all but two columns of {len(whole):,}"
    return beside_floors(bench, "properties", folder, checked, peer, 200, 400)
