"""The statistics that optimize, beside opt, and what several types in one job cost."""

import random
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from harness import inputs, oracles
from harness.oracles import PRINT_PROPERTIES
from harness.tools import LLVM_BINDIR, llvm

from ..measure import (CORES, Bench, CsvRow, Disagreement, Outcome, ask, at_least, at_most,
                       benchmark, compiled, file_of, files_in, require_equal)

Function = tuple[Path, str]

TEN_STATISTICS = ("parsing,module_size,call_names,defined_function_names,function_hashes,"
                  "module_hashes,module_properties,module_instruction_distribution,properties,"
                  "instruction_distribution")
PRINT_OPTIONS = " ".join(PRINT_PROPERTIES[1:])


@contextmanager
def scratch(bench: Bench) -> Iterator[Path]:
    """A folder that the daemon may read."""
    with tempfile.TemporaryDirectory(dir=bench.corpus) as folder:
        yield Path(folder)


@contextmanager
def sample_of_postgres(bench: Bench, count: int) -> Iterator[Path]:
    modules = [path for path in files_in(bench.corpus / "bitcode/postgres", "*.bc")
               if not path.name.endswith(".index.bc")]
    with scratch(bench) as folder:
        for number, path in enumerate(random.Random(0).sample(modules, count)):
            shutil.copy(path, folder / f"{number}.bc")
        yield folder


def figures(row: CsvRow) -> dict[str, int]:
    """The cells that are not 0 or false."""
    return {name: 1 if value == "true" else int(value) for name, value in row.items()
            if name not in ("project", "module", "function") and value not in ("0", "false")}


def nonzero(counts: Mapping[str, int]) -> dict[str, int]:
    return {name: int(value) for name, value in counts.items() if value}


def by_function(bench: Bench, analysis: str, folder: Path) -> list[tuple[Function, dict[str, int]]]:
    return [((file_of(row, folder), row["function"]), figures(row))
            for row in bench.rows(analysis, folder)]


def time_floor(bench: Bench, folder: Path) -> float:
    files = sorted(files_in(folder, "*.bc"), key=lambda file: file.stat().st_size, reverse=True)
    config = llvm("llvm-config", "--cflags", "--ldflags", "--link-shared", "--libs")
    flags = config.stdout.decode().split()
    with compiled("ir_floor.c", *flags, f"-Wl,-rpath,{LLVM_BINDIR.parent}/lib") as program:
        return bench.time_peer([program], [files[core::CORES] for core in range(CORES)])


@benchmark("module_properties_O3, 100 files")
def module_properties_o3(bench: Bench) -> Outcome:
    options = ["-passes=default<O3>,print<func-properties>", *PRINT_PROPERTIES[1:]]
    with sample_of_postgres(bench, 100) as folder:
        files = files_in(folder, "*.bc")
        printed = ask(lambda file: llvm("opt", *options, file).stderr, files)
        theirs = {(file, name): nonzero(counts) for file, text in printed.items()
                  for name, counts in oracles.parse_properties(text).items()}
        require_equal(by_function(bench, "module_properties_O3", folder), theirs)
        peer = bench.time_peer([LLVM_BINDIR / "opt", *options], [[file] for file in files])
        floor = time_floor(bench, folder)
        return at_least(f"every value of {len(theirs):,} functions", peer,
                        bench.time_daemon("module_properties_O3", folder), None, floor)


def beside_llvm_extract(bench: Bench, analysis: str, options: str,
                        oracle: Callable[[Path, str], Mapping[str, int]], target: float) -> Outcome:
    with sample_of_postgres(bench, 24) as folder:
        functions = [(file, name) for file in files_in(folder, "*.bc")
                     for name in oracles.extractable_functions(file)]
        theirs = ask(lambda function: nonzero(oracle(*function)), functions)
        require_equal((row for row in by_function(bench, analysis, folder) if row[0] in theirs),
                      theirs)
        script = f'"$0/llvm-extract" "$1" -func="$2" -o - | "$0/opt" {options}'
        peer = bench.time_peer(["sh", "-c", script, LLVM_BINDIR], functions)
        return at_least(f"every value of {len(theirs):,} functions", peer,
                        bench.time_daemon(analysis, folder), target)


@benchmark("post_opt_properties, 24 files")
def post_opt_properties(bench: Bench) -> Outcome:
    options = ("'-passes=forceattrs,default<O3>,print<func-properties>' "
               f"-force-remove-attribute=optnone {PRINT_OPTIONS}")
    return beside_llvm_extract(bench, "post_opt_properties", options, oracles.post_opt_properties,
                               3)


@benchmark("passes, 24 files")
def passes(bench: Bench) -> Outcome:
    options = "'-passes=default<O3>' -print-changed -disable-output"
    return beside_llvm_extract(bench, "passes", options, oracles.changing_passes, 3.5)


@benchmark("ten statistics in one job")
def ten_statistics(bench: Bench) -> Outcome:
    folder = bench.corpus / "bitcode/postgres"
    return at_most("against module_properties alone, with verify=1",
                   bench.time_daemon("module_properties", folder, verify=1),
                   bench.time_job(TEN_STATISTICS, folder), 4)


@benchmark("post_opt_properties, 10x functions")
def ten_times_the_functions(bench: Bench) -> Outcome:
    seconds = []
    for count in (200, 2000):
        source = "".join(f"int f{i}(int *a, int n) {{ return n > {i} ? a[n] * {i} : a[0]; }}\n"
                         for i in range(count))
        with scratch(bench) as folder:
            module = inputs.compile_c(folder / "a.bc", source, "-g")
            if len(bench.rows("post_opt_properties", module)) != count:
                raise Disagreement(f"there are not {count} rows")
            seconds.append(bench.time_daemon("post_opt_properties", module))
    return at_most("2,000 functions against 200", seconds[0], seconds[1], 12)
