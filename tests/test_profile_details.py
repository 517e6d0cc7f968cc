"""Lines, loops, hotspots, call paths and locality, against arithmetic, Valgrind and a simulator."""

import json
import random
import re
import shutil
import signal
import subprocess
from collections import Counter, OrderedDict

import pytest

from harness import inputs
from harness.profiling import CLANG, build, compile_sources, execute, instrument, link
from harness.tools import CASES, TOP, run

TRACKS = ["counts", "data", "stacks", "locality"]
COSTS = ["invocations", "loads", "stores", "bytes_loaded", "bytes_stored", "flops", "ops",
         "cond_branches", "calls", "memset_bytes", "memcpy_bytes", "bytes_moved"]
NEST = """#include <stdlib.h>
#include <string.h>
static inline double twice(double x) {
  return x + x;
}
__attribute__((noinline)) double chain(const double *a, int rows, int n) {
  double s = 0;
  for (int r = 0; r < rows; r++)
    for (int i = 0; i < n; i++)
      s += twice(a[i]);
  return s;
}
__attribute__((noinline)) void scale(float *restrict a, int n) {
  for (int i = 0; i < n; i++)
    a[i] *= 3;
}
__attribute__((noinline)) long mix(long x) { return (x * x ^ x >> 3) * 7 + x / 5; }
int main(int count, char **words) {
  double *a = calloc(1024, 8);
  long sum = 0;
  memset(a, 1, 100 * count);
  for (int i = 0; i < 300 * count; i++)
    sum += mix(i);
  scale((float *)a, 1024 * count);
  return chain(a, 7 * count, 1000 * count) + chain(a, 3 * count, 1000 * count) == sum;
}
"""


def case(name: str) -> dict[str, str]:
    return {path.name: path.read_text() for path in (CASES / name).glob("*.c*")}


def profile_of(daemon, folder, sources, *flags, **query):
    ended = execute(build(daemon, folder, sources, *flags, **query))
    assert (ended.status, ended.complaints) == (0, "")
    return ended.profile


def total(rows, column: str) -> int:
    return sum(row[column] for row in rows)


@pytest.fixture(scope="module")
def nests(daemon, tmp_path_factory):
    """The profile of NEST with each track."""
    return {track: profile_of(daemon, tmp_path_factory.mktemp(track), {"n.c": NEST}, "-O2",
                              "-fno-unroll-loops", track=track) for track in TRACKS}


def test_every_track_counts_alike_and_every_table_adds_up(daemon, nests):
    functions = daemon.analyze("bytes_flops", nests["counts"])
    for track, profile in nests.items():
        for analysis in "bytes_flops", "line_costs", *["call_stacks"] * (track == "stacks"):
            rows = daemon.analyze(analysis, profile)
            assert [total(rows, name) for name in COSTS] == [
                total(functions, name) for name in COSTS]
        assert daemon.analyze("operations", profile, rollup="function,opcode",
                              sort="function,opcode",
                              columns="function,opcode,count") == daemon.analyze(
            "executed_instructions", profile, sort="function,opcode")
    assert len({json.dumps(daemon.analyze("data_structures", nests[track], columns="bytes_loaded,"
                                          "bytes_stored,load_ops,max_footprint,line"))
                for track in TRACKS[1:]}) == 1


def test_a_line_is_that_of_the_innermost_frame(daemon, nests):
    lines = {(row["function"], row["line"]): row
             for row in daemon.analyze("line_costs", nests["counts"])}
    assert (lines["twice", 4]["flops"], lines["twice", 4]["inlined_into"]) == (10000, "chain")
    assert (lines["chain", 10]["bytes_loaded"], lines["chain", 10]["inlined_into"]) == (80000, None)
    assert (lines["chain", 6]["invocations"], lines["main", 21]["bytes_moved"]) == (2, 100)


def test_loops_at_any_depth(daemon, nests):
    loops = {row["line"]: row for row in daemon.analyze("loop_costs", nests["counts"])}
    assert [(loops[line]["depth"], loops[line]["entries"], loops[line]["iterations"])
            for line in (8, 9, 14, 22)] == [(1, 2, 10), (2, 10, 10000), (1, 1, 256), (1, 1, 300)]
    assert (loops[8]["flops"], loops[8]["inclusive_flops"], loops[9]["flops"]) == (0, 20000, 20000)
    assert loops[8]["inclusive_ops"] == loops[8]["ops"] + loops[9]["ops"]
    whole = total(daemon.analyze("bytes_flops", nests["counts"]), "ops")
    assert loops[9]["percent"] == pytest.approx(100 * loops[9]["ops"] / whole)


def test_loops_with_no_debug_info_and_several_ways_in(daemon, tmp_path):
    (tmp_path / "m.ll").write_text("""define i32 @main(i32 %count) {
        entry: switch i32 %count, label %outer [i32 5, label %outer  i32 6, label %other]
        other: br label %outer
        outer: %r = phi i32 [0, %entry], [0, %entry], [1, %other], [%r1, %next]
          br label %inner
        inner: %i = phi i32 [0, %outer], [%i1, %inner]
          %i1 = add i32 %i, 1  %more = icmp ult i32 %i1, 4
          br i1 %more, label %inner, label %next
        next: %r1 = add i32 %r, 1  %again = icmp ult i32 %r1, 3
          br i1 %again, label %outer, label %done
        done: ret i32 0 }""")
    ended = execute(link(daemon, tmp_path / "p", instrument(daemon, [tmp_path / "m.ll"])))
    [row] = daemon.analyze("loop_costs", ended.profile)
    assert (row["entries"], row["iterations"], row["ops"], row["inclusive_ops"]) == (4, 15, 48, 48)


def test_operations_have_types_and_lanes(daemon, nests):
    counts = {(row["opcode"], row["element_type"], row["lanes"]): row["count"]
              for row in daemon.analyze("operations", nests["counts"], where="function:eq:scale")}
    assert [counts[opcode, "float", 4] for opcode in ("Load", "FMul", "Store")] == [256] * 3
    assert "llvm.memset" in {row["intrinsic"]
                             for row in daemon.analyze("operations", nests["counts"])}


def test_hotspots_join_the_profile_to_the_remarks(daemon, nests, tmp_path):
    name = daemon.analyze("line_costs", nests["counts"])[0]["file"].rpartition("/")[2]
    (tmp_path / name).write_text(NEST)
    run(CLANG, "-O2", "-g", "-fno-unroll-loops", "-fsave-optimization-record", "-c", name,
        "-o", "n.o", cwd=tmp_path)
    both = inputs.tar({"p.prof": nests["counts"], "n.opt.yaml": tmp_path / "n.opt.yaml"})
    spots = daemon.analyze("hotspots", both)
    first = spots[0]
    assert (first["line"], first["vectorized"], first["runs"]) == (9, False, 10000)
    assert "floating-point" in first["reasons"] and "#pragma" in first["advice"]
    assert [(spot["vectorized"], spot["reasons"]) for spot in spots if spot["line"] == 14] == [
        (True, None)]
    [call] = [spot for spot in spots if spot["callee"] == "mix"]
    [mix] = daemon.analyze("bytes_flops", nests["counts"], where="function:eq:mix")
    assert (call["line"], call["ops"], call["runs"]) == (23, mix["ops"], 300)
    assert "noinline" in call["reasons"] and "noinline" in call["advice"]
    assert 99 < total(spots, "percent") <= 100

    alone = daemon.run_job("hotspots", nests["counts"])
    assert alone["state"] == "succeeded" and "has no remarks" in alone["warnings"][0]
    daemon.post("/v1/analyze/hotspots", tmp_path / "n.opt.yaml").problem(422, "wrong_input_kind")


@pytest.mark.parametrize("analysis, track", [
    ("call_stacks", "stacks"), ("allocation_stacks", "stacks"), ("locality", "locality"),
    ("cache_misses", "locality")])
def test_a_report_names_the_track_that_it_needs(daemon, nests, analysis, track):
    problem = daemon.post(f"/v1/analyze/{analysis}", nests["data"]).problem(422, "analysis_failed")
    assert f"track={track}" in problem["detail"]


# ---- Call paths

@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_paths_survive_exceptions_longjmp_recursion_callbacks_and_threads(daemon, tmp_path, level):
    source = (TOP / "tests/programs/profiles/paths.cpp").read_text()
    rows = daemon.analyze("call_stacks", profile_of(daemon, tmp_path, {"p.cpp": source}, level,
                                                    track="stacks"))
    calls = {row["stack"]: row["invocations"] for row in rows}
    assert {stack: count for stack, count in calls.items() if stack.endswith("leaf")} == {
        "main;catcher;passer;thrower;leaf": 1, "main;catcher;leaf": 2, "main;lander;jumper;leaf": 3,
        "main;lander;leaf": 4, "main;recurser;leaf": 65536, "worker;leaf": 15, "main;leaf": 6,
        "main;comparer;leaf": calls["main;comparer"]}
    assert calls["main;comparer"] > 1 and calls["main;recurser"] == 2 * 65536 - 1
    for row in rows:
        assert row["inclusive_ops"] == total(
            [below for below in rows if f"{below['stack']};".startswith(f"{row['stack']};")], "ops")


def test_a_path_that_is_too_deep_is_cut_and_says_so(daemon, tmp_path):
    source = "void f200(void) {}\n" + "".join(
        f"void f{n}(void) {{ f{n + 1}(); }}\n" for n in range(199, 0, -1)) + "int main() { f1(); }"
    profile = profile_of(daemon, tmp_path, {"d.c": source}, "-O0", track="stacks")
    rows = {row["function"]: row for row in daemon.analyze("call_stacks", profile)}
    assert len(rows) == 201 and rows["f127"]["depth"] == 128
    assert rows["f129"]["stack"] == "(callers not kept);f128;f129"
    assert "deeper than 128" in daemon.run_job("call_stacks", profile)["warnings"][0]


def test_paths_cross_modules_and_functions_that_are_left_out(daemon, tmp_path):
    sources = {"a.c": "#include <sys/wait.h>\n#include <unistd.h>\nvoid middle(void);\n"
                      "int main() { middle(); if (fork()) wait(0); else middle(); }",
               "b.c": "#include <stdlib.h>\nvoid *p; void inner(void) { p = malloc(5); }\n"
                      "void middle(void) { inner(); }"}
    ended = execute(build(daemon, tmp_path, sources, "-O0", track="stacks", exclude="middle"))
    both = inputs.tar({path.name: path for path in ended.profiles})
    assert {row["stack"]: row["invocations"] for row in daemon.analyze("call_stacks", both)} == {
        "main": 1, "main;middle": 0, "main;middle;inner": 2}
    assert total(daemon.analyze("allocation_stacks", both), "bytes") == 10


@pytest.mark.parametrize("flags", ["-O2", "-O0", "-O2 -gline-tables-only"])
def test_wrappers_are_seen_through(daemon, tmp_path, flags):
    profile = profile_of(daemon, tmp_path, case("allocator-wrappers"), *flags.split(),
                         track="stacks")
    assert {row["line"]: (row["function"], row["bytes"])
            for row in daemon.analyze("allocation_stacks", profile)} == {
        6: ("main", 8000), 7: ("main", 80), 9: ("main", 8000), 10: ("main", 80)}


OWNERS = """#include <stdlib.h>
typedef struct { char *data; } Box;
static void fill(Box *box) { box->data = malloc(10); }
static void *aligned(void) { void *p; return posix_memalign(&p, 64, 20) ? 0 : p; }
static char *checked(void) { char *p = malloc(38); if (!p) abort(); return p + 8; }
static char *twice(void) { return checked(); }
void *volatile sink;
int main(void) {
  Box box; fill(&box); sink = box.data;
  sink = aligned();
  sink = twice();
  for (int i = 0; i < 5; i++) { sink = malloc(1); free(sink); }
  free(box.data);
}
"""


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-inline"])
def test_only_a_function_that_returns_the_memory_is_a_wrapper(daemon, tmp_path, flags):
    profile = profile_of(daemon, tmp_path, {"o.c": OWNERS}, *flags.split(), "-fno-unroll-loops",
                         track="stacks")
    rows = {row["bytes"]: row for row in daemon.analyze("allocation_stacks", profile)}
    assert {size: row["line"] for size, row in rows.items()} == {10: 3, 20: 10, 38: 11, 5: 12}
    assert [(rows[size]["freed"], rows[size]["longest_lifetime"], rows[size]["peak_bytes"])
            for size in (5, 10, 20)] == [(5, 0, 1), (1, 7, 10), (0, None, 20)]
    named = daemon.analyze("allocation_stacks", profile, wrappers="fill", where="bytes:eq:10")
    assert named[0]["line"] == 9
    assert "matches no" in daemon.run_job("allocation_stacks", profile, wrappers="x")["warnings"][0]


@pytest.fixture(scope="module")
def reading(daemon, tmp_path_factory):
    return profile_of(daemon, tmp_path_factory.mktemp("reading"), case("profile-reading"), "-O2",
                      "-gdwarf-4", track="stacks")


def test_allocation_stacks_agree_with_dhat(daemon, reading, tmp_path):
    run(f"{CLANG}++", "-O2", "-gdwarf-4", shutil.copy(CASES / "profile-reading/app.cpp", tmp_path),
        "-o", "app", cwd=tmp_path)
    run("valgrind", "--tool=dhat", "--dhat-out-file=d.json", "./app", cwd=tmp_path)
    dhat = json.loads((tmp_path / "d.json").read_text())
    theirs = Counter()
    for point in dhat["pps"]:
        frames = [dhat["ftbl"][index] for index in reversed(point["fs"])]
        if not any("_IO_" in frame or "_dl_" in frame or "call_init" in frame for frame in frames):
            lines = tuple(re.findall(r"\bapp\.cpp:(\d+)\)", " ".join(frames)))
            theirs.update({(lines, "objects"): point["tbk"], (lines, "bytes"): point["tb"]})
    ours = Counter()
    for row in daemon.analyze("allocation_stacks", reading):
        lines = tuple(re.findall(r":(\d+)(?:;|$)", row["stack"]))
        ours.update({(lines, name): row[name] for name in ("objects", "bytes")})
    assert ours == theirs and len(ours) >= 10


def test_one_column_finds_the_function_that_moves_most(daemon, reading):
    first = daemon.analyze("bytes_flops", reading, sort="-bytes_moved", demangle="both")[0]
    assert (first["function"], first["function_readable"], first["bytes_moved"]) == (
        "_Z6copierPcPKcm", "copier(char*, char const*, unsigned long)", 80_000_000)
    first = daemon.analyze("allocation_sites", reading, rollup="line", sort="-objects")[0]
    assert (first["line"], first["objects"]) == (9, 1200)


def test_shares_are_of_the_sites_that_are_left(daemon, reading):
    assert [row["percent"] for row in daemon.analyze("allocation_sites", reading, include="node")
            ] == pytest.approx([100 / 3] * 3)
    text = daemon.post("/v1/analyze/allocation_sites_report", reading, exclude="node", hot=1).text
    assert re.fullmatch(r" 99\.72%  700 objects, 700000 bytes: site \d, malloc in d\(\) at \S+:14\n"
                        r"1 of 3 sites allocate 99\.72% of the objects\n", text), text


def test_byfls_lines(daemon, reading):
    header, *lines = daemon.post("/v1/analyze/data_structures_report", reading).text.splitlines()
    assert header.split() == ["BYFL_DATA_STRUCT_HEADER:", "Size", "LD_bytes", "ST_bytes", "LD_ops",
                              "ST_ops", "Origin", "Description"]
    names = "max_footprint bytes_loaded bytes_stored load_ops store_ops origin description".split()
    assert [line.split(None, 7) for line in lines] == [
        ["BYFL_DATA_STRUCT:", *(str(row[name]) for name in names)]
        for row in daemon.analyze("data_structures", reading, demangle=1)]
    assert lines[0].index("Unnamed") == header.index("Description")


def test_callgrind_annotate_reads_the_export(daemon, reading, tmp_path):
    (tmp_path / "out").write_bytes(daemon.post("/v1/analyze/callgrind", reading).expect(200).body)
    for option, analysis, column in (("no", "bytes_flops", "ops"),
                                     ("yes", "call_stacks", "inclusive_ops")):
        done = run("callgrind_annotate", "--show=Ops", "--threshold=100", "--auto=no",
                   f"--inclusive={option}", tmp_path / "out")
        theirs = {name: int(count.replace(",", "")) for count, name in re.findall(
            r"^ *([\d,]+) .*?app\.\w+:(.*)$", done.stdout.decode(), re.M)}
        assert done.stderr == b"" and theirs == {
            row["function"]: row[column] for row in daemon.analyze(analysis, reading, demangle=1)}


# ---- Locality

REPLAY = """#include <pthread.h>
#include <string.h>
_Alignas(64) char memory[1 << 19];
__attribute__((noinline)) void *replay(void *unused) {
  %s
  return 0;
}
"""
DRIVER = """#include <pthread.h>
void *replay(void *);
int main(int count, char **words) {
  pthread_t other;
  replay(0);
  if (count > 1 && pthread_create(&other, 0, replay, 0) == 0) pthread_join(other, 0);
}
"""


@pytest.mark.parametrize("seed", range(3))
def test_misses_are_those_of_a_simple_simulator(daemon, tmp_path, seed):
    chance = random.Random(seed)
    touches = [(chance.randrange(1 << chance.randrange(6, 19)), chance.choice([1, 8, 8, 70, 2000]))
               for _ in range(1200)]
    sources = {"main.c": DRIVER, "r.c": REPLAY % "".join(
        f"memset(memory + {start}, 1, {size});" for start, size in touches)}
    program = build(daemon, tmp_path, sources, "-O0", track="locality", include="replay")
    lines = [line for start, size in touches
             for line in range(start // 64, (start + size + 63) // 64)]

    def misses(capacity: int) -> int:
        cache, count = OrderedDict(), 0
        for line in [-1, *lines]:  # The first is the parameter's, on the stack.
            count += cache.pop(line, None) is None
            cache[line] = True
            if len(cache) > capacity:
                cache.popitem(last=False)
        return count

    for threads, words in (1, []), (2, ["two"]):
        profile = execute(program, *words).profile
        rows = daemon.analyze("cache_misses", profile)
        assert [row["cache_bytes"] for row in rows] == [1024 << n for n in range(len(rows))]
        assert [row["misses"] for row in rows] == [
            threads * misses(row["cache_bytes"] // 64) for row in rows]
        assert rows[-1]["misses"] == threads * (len(set(lines)) + 1)
        [memory] = daemon.analyze("locality", profile, where="variable:eq:memory")
        assert memory["distinct_bytes"] == len(
            {byte for start, size in touches for byte in range(start, start + size)})


def test_strides_and_reuse_by_structure(daemon, tmp_path):
    source = """_Alignas(64) volatile long wide[8192], narrow[64];
        int main(void) { for (int round = 0; round < 4; round++) {
          for (int i = 0; i < 8192; i += 8) wide[i];
          for (int i = 64; i--;) narrow[i] = 1; } }"""
    profile = profile_of(daemon, tmp_path, {"s.c": source}, "-O1", "-fno-unroll-loops",
                         track="locality")
    assert [(row["variable"], row["distinct_bytes"], row["median_reuse_bytes"], row["strides"])
            for row in daemon.analyze("locality", profile)] == [
        ("wide", 8192, 131072, "64 (99%)"), ("narrow", 512, 1024, "-8 (98%), 504 (1%)")]


# ---- Signals, LTO and earlier releases

WAITS = """#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static void own(int number) { _exit(7); }
int main(int count, char **words) {
  if (count > 1) signal(SIGTERM, own);
  puts("ready"); fflush(stdout);
  for (;;) pause();
}"""


@pytest.mark.parametrize("number, asked, words, status, is_written", [
    (signal.SIGTERM, "1", [], -signal.SIGTERM, True),
    (signal.SIGINT, "1", [], -signal.SIGINT, True),
    (signal.SIGTERM, "", [], -signal.SIGTERM, False), (signal.SIGTERM, "1", ["own"], 7, True)])
def test_a_profile_on_a_signal(daemon, tmp_path, number, asked, words, status, is_written):
    program = build(daemon, tmp_path, {"w.c": WAITS}, "-O1")
    with subprocess.Popen([program, *words], stdout=subprocess.PIPE, cwd=tmp_path,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                          env={"IRSTAT_PROFILE": "p.prof",
                               "IRSTAT_PROFILE_ON_SIGNAL": asked}) as child:
        child.stdout.readline()
        child.send_signal(number)
    assert (child.returncode, (tmp_path / "p.prof").exists()) == (status, is_written)
    assert not is_written or daemon.analyze("bytes_flops", tmp_path / "p.prof")


@pytest.mark.parametrize("flag", ["-fno-lto", "-flto=thin", "-flto=full"])
def test_bitcode_for_lto_is_optimized_first(daemon, tmp_path, flag):
    profile = profile_of(daemon, tmp_path, case("lto-profile"), "-O2", flag)
    assert daemon.analyze("bytes_flops", profile, where="function:eq:scale")[0]["loads"] == 1024
    assert bool(daemon.run_job("instrument", tmp_path / "k.bc")["warnings"]) == (flag != "-fno-lto")


def test_an_object_of_the_first_release_links_and_runs_beside_a_new_one(daemon, tmp_path):
    new = instrument(daemon, compile_sources(tmp_path, {
        "n.c": "int x; __attribute__((constructor)) void new(void) { x++; }"}), track="stacks")
    profile = execute(link(daemon, tmp_path / "p", [CASES / "object-v1/triad.o", *new])).profile
    stored = CASES / "profile-v1/triad.prof"
    for analysis, columns in (("bytes_flops", "function,flops"),
                              ("data_structures", "line,bytes_stored")):
        old = daemon.analyze(analysis, stored, columns=columns)
        assert [row for row in daemon.analyze(analysis, profile, columns=columns)
                if row in old] == old
    for source in profile, stored:
        problem = daemon.post("/v1/analyze/line_costs", source).problem(422, "analysis_failed")
        assert "earlier release" in problem["detail"]


def test_a_stored_profile_of_version_2_still_opens(daemon):
    stacks, locality = (CASES / f"profile-v2/{track}.prof" for track in ("stacks", "locality"))
    old = daemon.analyze("bytes_flops", CASES / "profile-v1/triad.prof")
    for analysis in "line_costs", "call_stacks":
        assert total(daemon.analyze(analysis, stacks), "flops") == total(old, "flops") > 0
    assert total(daemon.analyze("allocation_stacks", stacks), "bytes") == total(
        daemon.analyze("allocation_sites", locality), "bytes") > 0
    assert total(daemon.analyze("locality", locality), "first_touches") == daemon.analyze(
        "cache_misses", locality)[-1]["misses"] > 0


# ---- The gate

WORK = """volatile int sink;
__attribute__((%s)) static void step(int n) { for (int i = 0; i < n; i++) sink = i; }
__attribute__((noinline)) void other(void) { for (int i = 0; i < 5000; i++) sink = i; }
int main(void) { other(); step(%d); }
"""


@pytest.mark.parametrize("how, count, status, levels", [
    ("noinline", 5000, 200, []), ("noinline", 5020, 200, []), ("noinline", 6000, 409, ["fail"]),
    ("always_inline", 5000, 200, ["warn"]), ("noinline", 3000, 200, [])])
def test_work_growth_on_profiles_alone(daemon, tmp_path, how, count, status, levels):
    def side(name: str, *fill: object):
        (tmp_path / name).mkdir()
        return profile_of(daemon, tmp_path / name, {"w.c": WORK % fill}, "-O1", "-fno-unroll-loops")

    base = daemon.run_job("bytes_flops", side("base", "noinline", 5000))["id"]
    report = daemon.post("/v1/gate", side("head", how, count), base=base).expect(status).json()
    assert [(each["level"], each["rule"]) for each in report["findings"]] == [
        (level, "work_growth") for level in levels]
    assert [each["function"] for each in report["improvements"]] == ["step"] * (count == 3000)
    assert [rule["rule"] for rule in report["rules"]] == ["work_growth"] and not report["warnings"]
    assert report["coverage"]["compared"] >= 2
    if status == 409:
        assert report["findings"][0]["function"] == "step"


def test_work_growth_does_not_take_silence_for_a_pass(daemon, nests, reading):
    base = daemon.run_job("bytes_flops", nests["counts"])["id"]
    assert "same run" in daemon.post("/v1/gate", reading, base=base).text
    rules = json.dumps({"version": 1, "rules": [{"rule": "work_growth"}]})
    remarks = inputs.tar({path.name: path for path in (CASES / "gate/base").iterdir()})
    base = daemon.run_job("loops", remarks)["id"]
    assert "neither build has a profile" in daemon.post(
        "/v1/gate", remarks, base=base, rules=rules).expect(424).text
