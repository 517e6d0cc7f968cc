"""instrument: what it returns, that the program behaves as before, and that it counts exactly."""

import io
import tarfile

import pytest

from harness import inputs
from harness.profiling import CLANG, build, compile_sources, execute, instrument, link
from harness.tools import TOP, llvm, run

PROGRAMS = TOP / "tests" / "programs" / "instrument"
TRACKS = ("counts", "data")
CALLS = """
    __attribute__((noinline)) void *make(void) { return __builtin_malloc(24); }
    __attribute__((noinline)) void fill(volatile int *p) { *p = 1; }
    int main(void) { fill(make()); }"""


def program_text(name):
    return {name: (PROGRAMS / name).read_text()}


def by_function(daemon, ended):
    return {row["function"]: row for row in daemon.analyze("bytes_flops", ended.profile)}


def invocations(daemon, ended):
    return {name: row["invocations"] for name, row in by_function(daemon, ended).items()}


def run_ir(daemon, folder, text, **query):
    files = instrument(daemon, [inputs.assemble(folder / "m.bc", text)], **query)
    return execute(link(daemon, folder / "program", files))


def traffic(daemon, ended):
    return {row["variable"]: (row["bytes_loaded"], row["bytes_stored"])
            for row in daemon.analyze("data_structures", ended.profile)}


def assert_every_byte_has_an_owner(daemon, ended):
    functions = by_function(daemon, ended).values()
    structures = daemon.analyze("data_structures", ended.profile)
    for side, transfers in (("bytes_loaded", ["memcpy_bytes"]),
                            ("bytes_stored", ["memcpy_bytes", "memset_bytes"])):
        assert (sum(row[side] for row in structures)
                == sum(row[column] for row in functions for column in [side, *transfers]) > 0)


@pytest.mark.parametrize("track", TRACKS)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_unusual_c_behaves_as_before(daemon, tmp_path, level, track):
    ended = execute(build(daemon, tmp_path, program_text("unusual.c"), level, track=track))
    assert (ended.status, ended.output) == (3, "5 6 10 15 7 42 18 18 6 15\nlast\n")
    assert invocations(daemon, ended) == {
        "first": 1, "last": 1, "chosen": 1, "ping": 1000001, "pong": 1000000, "add_all": 1,
        "dispatch": 1, "assembly_jump": 1, "growing": 1, "leap": 6, "leave": 1, "main": 1}
    returns = {row["function"]: row["count"] for row in
               daemon.analyze("executed_instructions", ended.profile) if row["opcode"] == "Ret"}
    assert returns["leap"] == 1 and "main" not in returns
    if track == "data":
        assert_every_byte_has_an_owner(daemon, ended)
        assert traffic(daemon, ended)["shared"] == (88, 80)


def test_functions_that_must_stay_as_they_are_give_warnings(daemon, tmp_path):
    [module] = compile_sources(tmp_path, program_text("unusual.c"))
    warnings = str(daemon.run_job("instrument", module, emit="bc")["warnings"])
    assert "'bare' is not counted, as it is naked" in warnings
    assert "'resolve' is not counted, as it runs while an ifunc is resolved" in warnings


def test_accesses_that_are_not_counted_give_a_warning(daemon):
    job = daemon.run_job("instrument", b"""
        target triple = "x86_64-linux-gnu"
        define <16 x i8> @f(ptr %p) {
          %v = call <16 x i8> @llvm.x86.sse3.ldu.dq(ptr %p)
          ret <16 x i8> %v
        }""", emit="bc")
    assert "'f' has intrinsics whose loads, stores or flops are not counted" in str(job["warnings"])


@pytest.mark.parametrize("level, track, compiler",
                         [("-O0", "data", "gcc"), ("-O2", "data", CLANG), ("-O2", "counts", "gcc")])
def test_inline_functions_and_exceptions_in_two_modules(daemon, tmp_path, level, track, compiler):
    text = (PROGRAMS / "shapes.cpp").read_text()
    sources = {"one.cpp": text, "two.cpp": "#define SECOND\n" + text}
    ended = execute(build(daemon, tmp_path, sources, level, compiler=compiler, track=track))
    assert (ended.status, ended.output) == (0, "once\nhere\n906 9 6\n")
    counts = invocations(daemon, ended)
    assert [counts[name] for name in ("_Z4nextv", "_Z7checkedIiET_S0_", "_Z5otheri")] == [6, 6, 3]
    if track == "data":
        assert_every_byte_has_an_owner(daemon, ended)


def test_a_coroutine_that_is_not_yet_split(daemon, tmp_path):
    ended = execute(build(daemon, tmp_path, program_text("coroutine.cpp"), "-std=c++20", "-O1",
                          "-Xclang", "-disable-llvm-passes", track="data"))
    assert (ended.status, ended.output) == (0, "012")
    assert invocations(daemon, ended)["_Z5countv.resume"] == 4


def test_what_must_be_inlined_in_bitcode_that_no_pass_has_seen(daemon, tmp_path):
    ended = execute(build(daemon, tmp_path, {"m.c": """
        __attribute__((always_inline)) inline int nowhere(void) { return 4; }
        __attribute__((always_inline)) inline int same(int value) { return value; }
        static int twice(int value) { return 2 * value; }
        static int read(int *pointer) { return *pointer; }
        __attribute__((flatten)) int main(void) {
          int kept = same(nowhere());
          twice(1);
          return read(&kept);
        }"""}, "-O1", "-Xclang", "-disable-llvm-passes", track="data"))
    assert (ended.status, traffic(daemon, ended)["kept"]) == (4, (4, 4))


def test_masked_accesses_count_their_active_lanes(daemon, tmp_path):
    ended = run_ir(daemon, tmp_path, """
        @a = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
        @b = global [4 x i32] zeroinitializer
        define i32 @lanes(ptr %a, ptr %b, <4 x i1> %m) {
          %before = getelementptr i32, ptr %a, i64 -1
          %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %before, i32 4, <4 x i1> %m,
                                                         <4 x i32> zeroinitializer)
          call void @llvm.masked.compressstore.v4i32(<4 x i32> %v, ptr %b, <4 x i1> %m)
          %ps = select <4 x i1> <i1 0, i1 1, i1 0, i1 0>, <4 x ptr> splat (ptr @a),
                       <4 x ptr> splat (ptr @b)
          %w = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m,
                                                             <4 x i32> zeroinitializer)
          %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %w)
          ret i32 %sum
        }
        define i32 @main() {
          call i32 @lanes(ptr null, ptr null, <4 x i1> zeroinitializer)
          %sum = call i32 @lanes(ptr @a, ptr @b, <4 x i1> <i1 0, i1 1, i1 1, i1 1>)
          ret i32 %sum
        }""", track="data")
    assert ended.status == 3
    lanes = by_function(daemon, ended)["lanes"]
    assert [lanes[name] for name in ("loads", "stores", "bytes_loaded", "bytes_stored")] == [
        4, 2, 24, 12]
    assert traffic(daemon, ended) == {"a": (16, 0), "b": (8, 12)}


def test_transfers_of_fixed_and_varying_lengths(daemon, tmp_path):
    ended = execute(build(daemon, tmp_path, {"m.c": """
        #include <string.h>
        char from[64], to[64];
        int main(int one, char **unused) {
          memset(from, 1, 40 * one);
          memcpy(to, from, 32);
          memmove(to + 1, to, 7 * one);
          memmove(to, from, one - 1);
        }"""}, track="data"))
    main = by_function(daemon, ended)["main"]
    assert (main["memset_bytes"], main["memcpy_bytes"], main["calls"]) == (40, 39, 0)
    assert traffic(daemon, ended).items() >= {"from": (32, 40), "to": (7, 39)}.items()


def test_an_invoked_allocator_whose_result_meets_a_phi(daemon, tmp_path):
    ended = run_ir(daemon, tmp_path, """
        declare ptr @malloc(i64)
        declare i32 @__gcc_personality_v0(...)
        define i32 @main() personality ptr @__gcc_personality_v0 {
        entry:
          br label %again
        again:
          %n = phi i64 [0, %entry], [%next, %more]
          %p = phi ptr [null, %entry], [%new, %more]
          %next = add i64 %n, 1
          %done = icmp eq i64 %n, 3
          br i1 %done, label %end, label %more
        more:
          %new = invoke ptr @malloc(i64 %next) to label %again unwind label %pad
        pad:
          %code = phi i32 [9, %more]
          landingpad {ptr, i32} cleanup
          ret i32 %code
        end:
          store i8 0, ptr %p
          ret i32 0
        }""", track="data")
    [site] = daemon.analyze("allocation_sites", ended.profile)
    assert (ended.status, site["objects"], site["bytes"]) == (0, 3, 6)


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
@pytest.mark.parametrize("model", ["-fno-pic", "-fPIE", "-fPIC"])
def test_the_object_suits_a_shared_library(daemon, tmp_path, model, compiler):
    modules = compile_sources(tmp_path, {"library.c": """
        extern int theirs;
        int ours = 2;
        _Thread_local int own = 3;
        const char *text = "dso_local";
        int sum(void) { return theirs + ours + own + __builtin_strlen(text); }"""}, model)
    library = link(daemon, tmp_path / "library.so", instrument(daemon, modules, track="data"),
                   "-shared", "-Wl,-z,text,--fatal-warnings", compiler=compiler)
    run(compiler, "-xc", "-", "-xnone", library, "-o", tmp_path / "program",
        input=b"int theirs = 1, sum(void); int main(void) { return sum(); }")
    ended = execute(tmp_path / "program")
    assert (ended.status, invocations(daemon, ended)) == (15, {"sum": 1})


@pytest.mark.parametrize("track", TRACKS)
def test_bitcode_verifies_and_counts_the_same_once_optimized(daemon, tmp_path, track):
    modules = compile_sources(tmp_path, program_text("unusual.c"), "-O1")
    [bitcode] = instrument(daemon, modules, emit="bc", track=track)
    assert bitcode.name == "unusual.instrumented.bc"
    assert llvm("opt", "-passes=verify", "-disable-output", bitcode).stderr == b""
    optimized = execute(link(daemon, tmp_path / "optimized", [bitcode], "-O2", compiler=CLANG))
    direct = execute(link(daemon, tmp_path / "direct", instrument(daemon, modules, track=track)))
    assert optimized.output == direct.output
    assert by_function(daemon, optimized) == by_function(daemon, direct)


@pytest.mark.parametrize("query, counted", [({"include": "fill"}, {"fill"}),
                                            ({"exclude": "make"}, {"fill", "main"})])
def test_chosen_functions_count_and_still_know_whose_memory_it_is(daemon, tmp_path, query, counted):
    ended = execute(build(daemon, tmp_path, {"m.c": CALLS}, "-O1", track="data", **query))
    assert set(by_function(daemon, ended)) == counted
    [row] = daemon.analyze("data_structures", ended.profile)
    assert (row["function"], row["bytes_allocated"], row["bytes_stored"]) == ("make", 24, 4)


def test_a_name_that_matches_nothing_gives_a_warning(daemon):
    job = daemon.run_job("instrument", b"define void @f() { ret void }", include="g")
    assert "'g' matches no function" in str(job["warnings"])


def test_several_modules_give_a_tar_of_distinct_plain_names(daemon):
    names = ["a/x.ll", "a_x.ll", "-o $(y).ll"]
    reply = daemon.post("/v1/analyze/instrument", inputs.tar(
        {name: f"define void @f{i}() {{ ret void }}" for i, name in enumerate(names)})).expect(200)
    assert reply.headers.get_content_type() == "application/x-tar"
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
        assert sorted(archive.getnames()) == ["_o___y_.o", "a_x-2.o", "a_x.o"]


def test_one_bad_module_among_several_gives_no_tar(daemon):
    reply = daemon.post("/v1/analyze/instrument", inputs.tar(
        {"good.ll": "define void @f() { ret void }", "bad.ll": "define void @g() { ret i8 }"}))
    assert reply.status == 422 and "bad.ll" in reply.text


def test_an_instrumented_module_is_refused(daemon, tmp_path):
    [once] = instrument(daemon, compile_sources(tmp_path, {"m.c": CALLS}), emit="bc")
    llvm("opt", "-O2", once, "-o", tmp_path / "optimized.bc")
    for module in (once, tmp_path / "optimized.bc"):
        reply = daemon.post("/v1/analyze/instrument", module)
        assert reply.status == 422 and "already instrumented" in reply.text


@pytest.mark.parametrize("triple", ["i686-linux-gnu", "wasm64", "nvptx64-nvidia-cuda",
                                    "x86_64-pc-windows-msvc"])
def test_a_target_without_the_runtime_is_refused(daemon, triple):
    reply = daemon.post("/v1/analyze/instrument",
                        f'target triple = "{triple}"\ndefine void @f() {{ ret void }}'.encode())
    assert reply.status == 422 and "needs a 64-bit target with POSIX threads" in reply.text


def test_scalable_vectors_compile_for_another_target(daemon):
    reply = daemon.post("/v1/analyze/instrument", b"""
        target triple = "aarch64-linux-gnu"
        define void @f(ptr %p, <vscale x 2 x i1> %m) "target-features"="+sve" {
          %local = alloca <vscale x 2 x double>
          %v = load <vscale x 2 x double>, ptr %local
          call void @llvm.masked.store.nxv2f64.p0(<vscale x 2 x double> %v, ptr %p, i32 8,
                                                  <vscale x 2 x i1> %m)
          ret void
        }""", track="data").expect(200)
    assert reply.headers.get_content_type() == "application/x-object"
    assert b"elf64-littleaarch64" in llvm("llvm-readobj", "-", input=reply.body).stdout


@pytest.mark.parametrize("name", ["legacy.bc", "v0.bc"])
def test_rust(daemon, cases, name):
    reply = daemon.post("/v1/analyze/instrument", cases / "rust-generics" / name, track="data")
    symbols = llvm("llvm-nm", "-", input=reply.expect(200).body).stdout
    assert b"U irstat_v1_stack_variable" in symbols
