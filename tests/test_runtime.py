"""The runtime inside real programs, from tests/programs/runtime. They are built at -O0, so that
their counts follow from their source."""

import os
import resource
from pathlib import Path

import pytest
from harness.client import Client, Row
from harness.inputs import tar
from harness.profiling import (CLANG, build, compile_sources, execute, instrument, link,
                               runtime_object)
from harness.tools import BUILD, TOP, run

PROGRAMS = TOP / "tests" / "programs" / "runtime"


def source(name: str) -> dict[str, str]:
    return {name: (PROGRAMS / name).read_text()}


class Report:
    def __init__(self, client: Client, *profiles: Path) -> None:
        self.client = client
        self.upload = tar({profile.name: profile for profile in profiles})

    def invocations(self, function: str) -> int:
        return sum(row["invocations"] for row in self.client.analyze("bytes_flops", self.upload)
                   if row["function"] == function)

    def structure(self, **wanted: object) -> Row:
        (row,) = [row for row in self.client.analyze("data_structures", self.upload)
                  if wanted.items() <= row.items()]
        return row

    def site(self, name: str, comment: str) -> Row:
        """The structure that is allocated on the line with this comment."""
        (line,) = [number for number, text in enumerate(source(name)[name].splitlines(), 1)
                   if text.endswith(f"// {comment}")]
        return self.structure(line=line, known_allocation=True, variable=None)


def figures(row: Row) -> tuple[int, ...]:
    return row["allocations"], row["bytes_allocated"], row["bytes_loaded"], row["bytes_stored"]


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_the_runtime_compiles_cleanly_and_exports_only_its_entry_points(daemon, tmp_path, compiler):
    (tmp_path / "runtime.c").write_bytes(daemon.get("/v1/runtime.c").expect(200).body)
    assert run(compiler, "-Wall", "-Wextra", "-c", "runtime.c", cwd=tmp_path).stderr == b""
    names = run("nm", "-gj", "--defined-only", tmp_path / "runtime.o").stdout.split()
    assert names and all(name.startswith((b"irstat_v1_", b"irstat_v2_")) for name in names)


def test_the_installed_library_links_through_pkg_config(daemon, tmp_path):
    run("make", "-C", BUILD, "install-libLIBRARIES", "install-nodist_pkgconfigDATA",
        f"DESTDIR={tmp_path}", env={"PATH": os.environ["PATH"]})
    (description,) = tmp_path.rglob("irstat-runtime.pc")
    flags = run("pkg-config", "--libs", description, env=os.environ | {
        "PKG_CONFIG_SYSROOT_DIR": str(tmp_path), "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1"})
    objects = instrument(daemon, compile_sources(tmp_path, {"a.c": "int main(void) {}"}))
    run("gcc", *objects, *flags.stdout.decode().split(), "-o", tmp_path / "program")
    assert Report(daemon, execute(tmp_path / "program").profile).invocations("main") == 1


def test_threads_count_exactly(daemon, tmp_path):
    program = build(daemon, tmp_path, source("threads.c"), track="data")
    report = Report(daemon, execute(program, 3).profile)
    steps = 3 * 4 * 5000
    assert report.invocations("step") == steps + 3 * 4 + 1
    assert figures(report.site("threads.c", "cell")) == (steps, 8 * steps, 0, 8 * steps)
    grown = report.site("threads.c", "grown")
    assert figures(grown) == (steps, 64 * steps, 8 * steps, 8 * steps)
    assert 64 <= grown["max_footprint"] <= 4 * 64
    assert figures(report.structure(variable="on_mains_stack")) == (1, 8, 8 * steps, 8)


def test_a_forked_child_starts_from_zero_in_a_file_of_its_own(daemon, tmp_path):
    program = build(daemon, tmp_path, source("forking.c"), track="data")
    parent, child = execute(program, IRSTAT_PROFILE="app.prof").profiles
    assert (parent.name, child.stem, child.suffix[1:].isdigit()) == ("app.prof", "app.prof", True)
    assert figures(Report(daemon, parent).site("forking.c", "first")) == (1, 80, 0, 88)
    assert figures(Report(daemon, child).site("forking.c", "first")) == (0, 0, 0, 24)
    assert figures(Report(daemon, child).site("forking.c", "grown")) == (1, 8000, 0, 8000)
    both = Report(daemon, parent, child)
    assert (both.invocations("main"), both.invocations("fill")) == (1, 4)
    for prefix, pattern in ("irstat-", ""), ("run", "run%p.prof"):
        profiles = execute(program, IRSTAT_PROFILE=pattern).profiles
        assert [path.stem.removeprefix(prefix).isdigit() for path in profiles] == [True, True]


def test_the_profile_is_written_last_and_survives_an_exec(daemon, tmp_path):
    program = build(daemon, tmp_path, source("endings.cpp"))
    for how, steps in ("exec", 5), ("exit", 4):
        ended = execute(program, how, IRSTAT_PROFILE="same.prof")
        assert (ended.status, ended.complaints) == (7, "")
        assert Report(daemon, tmp_path / "same.prof").invocations("step") == steps


@pytest.mark.parametrize("runtimes", ["one in the program", "one in the library", "one each"])
def test_shared_libraries_and_plugins(daemon, tmp_path, runtimes):
    plugin_source = source("library.c")["library.c"].replace("library_", "plugin_")
    sources = source("loading.c") | source("library.c") | {"plugin.c": plugin_source}
    main, library, plugin = (instrument(daemon, [module], track="data")[0]
                             for module in compile_sources(tmp_path, sources, "-fPIC"))
    runtime = runtime_object(daemon, tmp_path)
    of_main, of_library, of_plugin = {
        "one in the program": ([runtime, "-rdynamic"], [], []),
        "one in the library": ([], [runtime], []),
        "one each": ([runtime], [runtime], [runtime, "-Wl,-Bsymbolic"]),
    }[runtimes]
    run("gcc", "-shared", library, *of_library, "-o", tmp_path / "library.so")
    run("gcc", "-shared", plugin, *of_plugin, "-o", tmp_path / "plugin.so")
    run("gcc", main, *of_main, tmp_path / "library.so", "-pthread", "-o", tmp_path / "program")
    ended = execute(tmp_path / "program", tmp_path / "plugin.so")
    assert (ended.status, ended.complaints) == (0, "")
    report = Report(daemon, ended.profile)
    functions = ["main", "library_fill", "library_end", "plugin_fill", "plugin_end"]
    assert [report.invocations(name) for name in functions] == [1, 1, 1, 3, 3]
    assert report.site("loading.c", "for the library")["bytes_stored"] == 8
    assert report.structure(variable="calls", file="plugin.c")["max_footprint"] == 8
    if runtimes != "one each":
        assert report.site("loading.c", "for the plugin")["bytes_stored"] == 24


def test_a_program_with_its_own_malloc_is_not_disturbed(daemon, tmp_path):
    ended = execute(build(daemon, tmp_path, source("own_malloc.c"), "-fno-builtin", track="data"))
    assert (ended.status, ended.output) == (0, "1")
    assert Report(daemon, ended.profile).invocations("malloc") == 1


def test_memory_ends_when_it_is_unwound_unmapped_or_freed_unseen(daemon, tmp_path):
    name = "lifetimes.cpp"
    report = Report(daemon, execute(build(daemon, tmp_path, source(name), track="data")).profile)
    in_frame = report.structure(variable="in_frame")
    assert (*figures(in_frame), in_frame["max_footprint"]) == (3000, 300_000, 0, 3000, 30_000)
    unseen = report.site(name, "freed unseen")
    assert (*figures(unseen), unseen["max_footprint"]) == (5, 5000, 0, 5, 1000)
    assert report.site(name, "freed")["bytes_stored"] == 1
    assert report.structure(known_allocation=False, function="touch")["bytes_stored"] == 1
    mapped = report.site(name, "mapped")
    assert (mapped["bytes_stored"], mapped["max_footprint"]) == (4, 5 << 16)


def test_memory_stays_flat_over_a_long_run(daemon, tmp_path):
    program = build(daemon, tmp_path, source("churn.c"), track="data")
    short_peak = int(execute(program, 10).output.split()[0])
    ended = execute(program, 300)
    peak, even, odd = map(int, ended.output.split())
    assert peak - short_peak < 1024  # Leaking a range an object, or a thread's state, is far more.
    report = Report(daemon, ended.profile)
    assert [report.site("churn.c", kind)["bytes_stored"] for kind in ("even", "odd")] == [even, odd]


def test_an_unwritable_profile_is_reported_and_changes_nothing_else(daemon, tmp_path):
    objects = instrument(daemon, compile_sources(tmp_path, {"a.c": "int main(void) {return 3;}"}))
    program = link(daemon, tmp_path / "program", objects)
    (tmp_path / "folder").mkdir()
    (tmp_path / "old.prof").write_text("old")
    before = set(tmp_path.iterdir())
    for path, cause in [("missing/a.prof", "No such file"), ("folder", "Is a directory"),
                        ("x" * 5000, "File name too long")]:
        ended = execute(program, IRSTAT_PROFILE=path)
        assert ended.status == 3
        assert ended.complaints.startswith("irstat: cannot write the profile ")
        assert cause in ended.complaints

    limited = run(program, check=False, cwd=tmp_path, env={"IRSTAT_PROFILE": "old.prof"},
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16)))
    assert limited.returncode == 3 and b"old.prof: File too large" in limited.stderr
    assert (tmp_path / "old.prof").read_text() == "old"
    assert set(tmp_path.iterdir()) == before
