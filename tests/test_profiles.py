"""From a source file to the reports' figures. test_runtime.py has threads, realloc and fork."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

import pytest
from harness.client import Row
from harness.inputs import tar
from harness.profiling import CLANG, build, compile_sources, execute, instrument, link
from harness.tools import LLVM_BINDIR, PATIENCE_SECONDS, TOP, run

PROGRAMS = TOP / "tests" / "programs"
TRIAD = PROGRAMS / "triad.c"

TRAFFIC = "allocations bytes_allocated max_footprint bytes_loaded bytes_stored"
TRIAD_STRUCTURES = {
    "Unnamed data structure allocated in main at triad.c:27": (1, 8000, 8000, 8, 400_000),
    "Unnamed data structure allocated in main at triad.c:28": (1, 8000, 8000, 400_000, 0),
    "Variable weights declared at triad.c:12": (1, 8000, 8000, 400_000, 0),
    "Unnamed data structure allocated in push at triad.c:20": (300, 4800, 4800, 4800, 4800),
}


def source(path: Path) -> dict[str, str]:
    return {path.name: path.read_text()}


def cells(rows: Iterable[Row], columns: str) -> list[tuple[object, ...]]:
    return [tuple(row[column] for column in columns.split()) for row in rows]


def by(key: str, rows: list[Row], columns: str) -> dict[object, tuple[object, ...]]:
    found = dict(zip((row[key] for row in rows), cells(rows, columns)))
    assert len(found) == len(rows)
    return found


@pytest.mark.parametrize("track", ["counts", "data"])
@pytest.mark.parametrize("level, lanes, compiler", [("-O1", 1, "gcc"), ("-O2", 2, CLANG)])
def test_triad(daemon, tmp_path, level, lanes, compiler, track):
    ended = execute(build(daemon, tmp_path, source(TRIAD), level, compiler=compiler, track=track))
    assert (ended.status, ended.output, ended.complaints) == (0, "44850 0\n", "")

    functions = daemon.analyze("bytes_flops", ended.profile)
    assert by("function", functions, "file line invocations bytes_loaded bytes_stored flops calls "
              "bytes_per_flop") == {
        "triad": ("triad.c", 14, 50, 800_000, 400_000, 100_000, 0, 12),
        "push": ("triad.c", 19, 300, 0, 4800, 0, 300, None),
        "main": ("triad.c", 26, 1, 4808, 0, 50, 655, 4808 / 50)}
    assert cells(functions[:1], "function loads stores") == [
        ("triad", 100_000 // lanes, 50_000 // lanes)]

    opcodes = daemon.analyze("executed_instructions", ended.profile, where="function:eq:push")
    assert by("opcode", opcodes, "count") == {
        "Store": (600,), "Call": (300,), "GetElementPtr": (300,), "Ret": (300,)}

    sites = daemon.analyze("allocation_sites", ended.profile)
    assert cells(sites, "module site function line allocator objects bytes") == [
        ("triad.bc", 0, "push", 20, "malloc", 300, 4800),
        ("triad.bc", 1, "main", 27, "malloc", 1, 8000),
        ("triad.bc", 2, "main", 28, "calloc", 1, 8000)]
    assert cells(sites, "percent cumulative_percent") == [
        pytest.approx((own / 3.02, running / 3.02))
        for own, running in [(300, 300), (1, 301), (1, 302)]]
    assert daemon.analyze("allocation_sites", ended.profile, hot=1) == sites[:1]

    structures = daemon.post("/v1/analyze/data_structures", ended.profile)
    if track == "counts":
        assert "without track=data" in structures.problem(422, "analysis_failed")["detail"]
        return
    assert by("description", structures.rows(), TRAFFIC) == TRIAD_STRUCTURES
    assert [row["line"] for row in structures.rows()] == [27, 28, 12, 20]


def test_cxx_with_new_containers_and_exceptions(daemon, tmp_path):
    path = PROGRAMS / "profiles" / "shapes.cpp"
    ended = execute(build(daemon, tmp_path, source(path), "-O1", track="data"))
    assert (ended.status, ended.output) == (0, "100 25\n")
    functions = by("function", daemon.analyze("bytes_flops", ended.profile, demangle=1),
                   "invocations loads stores flops")
    assert functions["visit(Point*, int)"] == (100, 75, 100 + 2 * 75, 75)
    assert functions["checked(int)"] == (100, 0, 0, 0)

    line = {text.rpartition("// ")[2]: number
            for number, text in enumerate(path.read_text().splitlines(), 1)}
    sites = daemon.analyze("allocation_sites", ended.profile, demangle=1)
    # The vector doubles from 1 to 128 pointers, and a map's node has 32 bytes before its pair.
    assert cells(sites, "allocator objects bytes") == [
        ("operator new(unsigned long)", 100, 1600), ("operator new(unsigned long)", 25, 25 * 48),
        ("operator new(unsigned long)", 8, 255 * 8), ("operator new[](unsigned long)", 1, 200)]
    assert [sites[i]["line"] for i in (0, 2, 3)] == [line["point"], line["vector"], line["array"]]

    structures = daemon.analyze("data_structures", ended.profile, where="file:eq:shapes.cpp")

    def traffic(column: str, value: object) -> list[tuple[object, ...]]:
        return cells([row for row in structures if row[column] == value], TRAFFIC)

    assert traffic("line", line["point"]) == [(100, 1600, 1600, 75 * 8, 175 * 8)]
    assert traffic("line", line["array"]) == [(1, 200, 200, 0, 200)]
    # Growing copies 127 pointers in all, and the old array lives until its copy is made.
    assert traffic("line", line["vector"]) == [(8, 2040, (64 + 128) * 8, 227 * 8, 227 * 8)]
    assert traffic("variable", "entered") == [(1, 8, 8, 0, 800)]
    assert traffic("variable", "survived") == [(1, 8, 8, 0, 600)]


MODULES = {
    "main.c": """#include <stdlib.h>
        extern int table[16];
        int *make(int count);
        long total(const int *numbers, int count);
        __attribute__((noinline)) static void work(int i) { table[i] = i; }
        int main(void) {
          for (int i = 0; i < 16; i++) work(i);
          int *zeros = calloc(5, sizeof(int));
          return total(make(10), 10) + total(make(20), 20) + total(table, 16) + total(zeros, 5);
        }""",
    "make.c": """#include <stdlib.h>
        int table[16];
        void *never(void) { return malloc(1); }
        __attribute__((noinline)) static void work(int *number) { *number = 1; }
        int *make(int count) {
          int *numbers = malloc(count * sizeof(int));
          for (int i = 0; i < count; i++) work(numbers + i);
          return numbers;
        }""",
    "total.c": """long total(const int *numbers, int count) {
          long sum = 0;
          while (count--) sum += numbers[count];
          return sum;
        }""",
}


@pytest.mark.parametrize("together", [True, False], ids=["one job", "a job each"])
def test_several_modules(daemon, tmp_path, together):
    modules = compile_sources(tmp_path, MODULES, "-O1")
    jobs = [modules] if together else [[module] for module in reversed(modules)]
    objects = [file for job in jobs for file in instrument(daemon, job, track="data")]
    ended = execute(link(daemon, tmp_path / "program", objects))
    assert ended.status == 150
    assert sorted(cells(daemon.analyze("bytes_flops", ended.profile),
                        "function file invocations bytes_loaded bytes_stored")) == [
        ("main", "main.c", 1, 0, 0), ("make", "make.c", 2, 0, 0), ("total", "total.c", 4, 204, 0),
        ("work", "main.c", 16, 0, 64), ("work", "make.c", 30, 0, 120)]
    assert cells(daemon.analyze("data_structures", ended.profile), f"origin file {TRAFFIC}") == [
        ("malloc", "make.c", 2, 120, 120, 120, 120), ("global", "make.c", 1, 64, 64, 64, 64),
        ("calloc", "main.c", 1, 20, 20, 20, 0)]

    names = "module site function file line allocator"
    calls = cells(daemon.analyze("allocation_calls", tar({m.name: m for m in modules})), names)
    assert cells(daemon.analyze("allocation_sites", ended.profile), names) == [calls[2], calls[0]]


def test_an_excluded_function_counts_nothing_and_moves_no_site(daemon, tmp_path):
    profile = execute(build(daemon, tmp_path, source(TRIAD), "-O1", exclude="push")).profile
    assert cells(daemon.analyze("bytes_flops", profile), "function") == [("triad",), ("main",)]
    assert cells(daemon.analyze("allocation_sites", profile), "site line") == [(1, 27), (2, 28)]


def heap_by_dhat(program: Path, file: str) -> dict[object, tuple[object, ...]]:
    """TRAFFIC for each line of `file` that calls an allocator itself."""
    output = program.with_suffix(".json")
    run("valgrind", "--tool=dhat", "--num-callers=2", f"--dhat-out-file={output}", program)
    report = json.loads(output.read_text())
    heap = {}
    for point in report["pps"]:
        if call := re.search(rf"[(/]{re.escape(file)}:(\d+)\)", report["ftbl"][point["fs"][1]]):
            heap[int(call[1])] = tuple(point[key] for key in ("tbk", "tb", "mb", "rb", "wb"))
    return heap


@pytest.mark.parametrize("path, level", [(TRIAD, "-O2"), (PROGRAMS / "profiles/tree.c", "-O0")],
                         ids=["triad", "tree"])
def test_heap_figures_are_those_of_dhat(daemon, tmp_path, path, level):
    run(CLANG, level, "-gdwarf-4", path, "-o", tmp_path / "plain")
    expected = heap_by_dhat(tmp_path / "plain", path.name)
    assert len(expected) >= 2
    profile = execute(build(daemon, tmp_path, source(path), level, track="data")).profile
    heap = [row for row in daemon.analyze("data_structures", profile)
            if row["origin"] in ("malloc", "calloc")]
    assert by("line", heap, TRAFFIC) == expected


def test_profiles_of_different_runs_and_tracks_add_up(daemon, tmp_path):
    text = """#include <stdlib.h>
        int main(int argc, char **argv) {
          for (int i = 0; i < argc; i++) *(volatile char *)malloc(100) = 1;
        }"""
    with_data = build(daemon, tmp_path / "data", {"a.c": text}, "-O1", track="data")
    with_counts = build(daemon, tmp_path / "counts", {"a.c": text}, "-O1")
    runs = {"one": execute(with_data).profile, "three": execute(with_data, 2, 3).profile}
    assert cells(daemon.analyze("data_structures", tar(runs)), TRAFFIC) == [(4, 400, 300, 0, 4)]

    runs["two"] = execute(with_counts, 2).profile
    assert cells(daemon.analyze("bytes_flops", tar(runs)), "invocations stores") == [(3, 6)]
    assert cells(daemon.analyze("allocation_sites", tar(runs)), "site objects bytes") == [
        (0, 6, 600)]
    job = daemon.run_job("data_structures", tar(runs))
    assert job["state"] == "partial"
    assert cells(daemon.errors(job), "module code") == [("two", "analysis_failed")]


def test_the_manuals_six_commands(daemon, tmp_path):
    script = re.findall(r"```sh\n(.*?)```", (TOP / "docs/profiling.md").read_text(), re.DOTALL)[1]
    assert len(script.splitlines()) == 6
    (tmp_path / "app.c").write_text(TRIAD.read_text())
    printed = run("sh", "-ec", script.replace("localhost:8734", f"{daemon.host}:{daemon.port}"),
                  cwd=tmp_path, env={"PATH": f"{LLVM_BINDIR}:{os.environ['PATH']}"},
                  timeout=PATIENCE_SECONDS).stdout.decode().splitlines()
    assert printed[:3] == [
        "44850 0",
        "allocations,bytes_allocated,max_footprint,bytes_loaded,bytes_stored,load_ops,store_ops,"
        "known_allocation,origin,variable,function,file,line,description",
        "1,8000,8000,8,400000,1,25000,true,malloc,,main,app.c,27,"
        "Unnamed data structure allocated in main at app.c:27"]
    assert len(printed) == 2 + len(TRIAD_STRUCTURES)
