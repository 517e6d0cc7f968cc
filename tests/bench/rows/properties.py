"""Function properties, beside opt."""

import functools
import random
from pathlib import Path

from harness import oracles
from harness.oracles import PRINT_PROPERTIES, Counts
from harness.tools import LLVM_BINDIR

from ..measure import (Bench, Outcome, ask, at_least, benchmark, file_of, files_in,
                       require_equal)

Function = tuple[Path, str]

# Extracting every function would take the peer many minutes, so its time is scaled from a sample.
SAMPLE_SIZE = 300
CHANGED_BY_EXTRACTION = ("Uses", "DirectCallsToDefinedFunctions")


def modules_of(corpus: Path) -> list[Path]:
    return files_in(corpus, "*.bc") if corpus.is_dir() else [corpus]


@functools.cache
def from_opt(corpus: Path) -> dict[Function, Counts]:
    modules = ask(oracles.module_properties, modules_of(corpus))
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


def beside_opt(bench: Bench, corpus: Path, least: int) -> Outcome:
    checked = check_module_properties(bench, corpus)
    peer = bench.time_peer([LLVM_BINDIR / "opt", *PRINT_PROPERTIES],
                           [[file] for file in modules_of(corpus)])
    return at_least(checked, peer, bench.time_daemon("module_properties", corpus), least)


@benchmark("module_properties, postgres")
def small_modules(bench: Bench) -> Outcome:
    return beside_opt(bench, bench.corpus / "bitcode/postgres", 80)


@benchmark("module_properties, googletest")
def modules_with_debug_info(bench: Bench) -> Outcome:
    return beside_opt(bench, bench.corpus / "bitcode/googletest", 30)


@benchmark("module_properties, one file of 10 MB")
def large_module(bench: Bench) -> Outcome:
    return beside_opt(bench, bench.corpus / "large/amdgcn--amdhsa.bc", 30)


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
    return at_least(checked, peer, bench.time_daemon("properties", folder), 2000)
