"""static_counts, allocation_calls, and choosing functions by name."""

import pytest

from harness import inputs, oracles

COUNTERS = ("loads", "stores", "bytes_loaded", "bytes_stored", "flops", "ops", "cond_branches")
ARGUMENTS = ("ptr %p, i64 %n, double %d, <4 x float> %v, <4 x i1> %m, <4 x ptr> %ps, "
             "<vscale x 2 x double> %s")
SOME = "<4 x i1> <i1 1, i1 0, i1 1, i1 1>"
STRICT = 'metadata !"round.dynamic", metadata !"fpexcept.strict"'

# An instruction, and its COUNTERS. The masked intrinsics have the older signature, which every
# LLVM reads.
RULES = {
    "load i32, ptr %p": (1, 0, 4, 0, 0, 1, 0),
    "load i1, ptr %p": (1, 0, 1, 0, 0, 1, 0),
    "load i24, ptr %p": (1, 0, 3, 0, 0, 1, 0),
    "load x86_fp80, ptr %p": (1, 0, 10, 0, 0, 1, 0),
    "load {i8, i32}, ptr %p": (1, 0, 8, 0, 0, 1, 0),
    "load {}, ptr %p": (1, 0, 0, 0, 0, 1, 0),
    "load [3 x i16], ptr %p": (1, 0, 6, 0, 0, 1, 0),
    "load <3 x float>, ptr %p": (1, 0, 12, 0, 0, 3, 0),
    "load <16 x i1>, ptr %p": (1, 0, 2, 0, 0, 16, 0),
    "load <vscale x 2 x double>, ptr %p": (1, 0, 16, 0, 0, 2, 0),
    "load {<vscale x 4 x i32>, <vscale x 4 x i32>}, ptr %p": (1, 0, 32, 0, 0, 1, 0),
    "store <4 x float> %v, ptr %p": (0, 1, 0, 16, 0, 1, 0),
    "store atomic i64 %n, ptr %p release, align 8": (0, 1, 0, 8, 0, 1, 0),
    "atomicrmw add ptr %p, i16 1 seq_cst": (1, 1, 2, 2, 0, 1, 0),
    "cmpxchg ptr %p, i64 0, i64 %n seq_cst seq_cst": (1, 1, 8, 8, 0, 1, 0),
    "call <4 x float> @llvm.masked.load.v4f32.p0(ptr %p, i32 4, <4 x i1> %m, <4 x float> %v)":
        (1, 0, 16, 0, 0, 4, 0),
    f"call <4 x float> @llvm.masked.load.v4f32.p0(ptr %p, i32 4, {SOME}, <4 x float> %v)":
        (1, 0, 12, 0, 0, 4, 0),
    f"call void @llvm.masked.store.v4f32.p0(<4 x float> %v, ptr %p, i32 4, {SOME})":
        (0, 1, 0, 12, 0, 1, 0),
    "call void @llvm.masked.store.v4f32.p0(<4 x float> %v, ptr %p, i32 4,"
    " <4 x i1> zeroinitializer)": (0, 1, 0, 0, 0, 1, 0),
    f"call <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr> %ps, i32 4, {SOME},"
    " <4 x float> %v)": (1, 0, 12, 0, 0, 4, 0),
    f"call void @llvm.masked.scatter.v4f32.v4p0(<4 x float> %v, <4 x ptr> %ps, i32 4, {SOME})":
        (0, 1, 0, 12, 0, 1, 0),
    f"call <4 x float> @llvm.masked.expandload.v4f32(ptr %p, {SOME}, <4 x float> %v)":
        (1, 0, 12, 0, 0, 4, 0),
    f"call void @llvm.masked.compressstore.v4f32(<4 x float> %v, ptr %p, {SOME})":
        (0, 1, 0, 12, 0, 1, 0),
    **{f"{name} <4 x float> %v, %v": (0, 0, 0, 0, 4, 4, 0)
       for name in ("fadd", "fsub", "fmul", "fdiv", "frem", "fcmp olt")},
    **{text: (0, 0, 0, 0, 1, 1, 0) for text in (
        "fneg double %d", "fpext double %d to fp128", "fptrunc double %d to float",
        "fptosi double %d to i32", "fptoui double %d to i32", "sitofp i64 %n to float",
        "uitofp i64 %n to float",
        f"call double @llvm.experimental.constrained.fadd.f64(double %d, double %d, {STRICT})")},
    "fmul <vscale x 2 x double> %s, %s": (0, 0, 0, 0, 2, 2, 0),
    "call double @llvm.fma.f64(double %d, double %d, double %d)": (0, 0, 0, 0, 2, 1, 0),
    "call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %v, <4 x float> %v, <4 x float> %v)":
        (0, 0, 0, 0, 8, 4, 0),
    "call float @llvm.vector.reduce.fadd.v4f32(float 1.0, <4 x float> %v)": (0, 0, 0, 0, 4, 1, 0),
    "call float @llvm.vector.reduce.fmul.v4f32(float 2.0, <4 x float> %v)": (0, 0, 0, 0, 4, 1, 0),
    "call float @llvm.vector.reduce.fmax.v4f32(<4 x float> %v)": (0, 0, 0, 0, 3, 1, 0),
    "call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %m)": (0, 0, 0, 0, 0, 1, 0),
    "call double @llvm.sqrt.f64(double %d)": (0, 0, 0, 0, 0, 1, 0),
    "xor <4 x i1> %m, %m": (0, 0, 0, 0, 0, 4, 0),
    "bitcast double %d to i64": (0, 0, 0, 0, 0, 0, 0),
    "getelementptr i8, ptr %p, i64 8": (0, 0, 0, 0, 0, 1, 0),
    "getelementptr [4 x {i8, i8}], ptr %p, i64 0, i64 %n, i32 1": (0, 0, 0, 0, 0, 4, 0),
    "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p, i64 64, i1 0)": (0, 0, 0, 0, 0, 1, 0),
    "%a = alloca i8\ncall void @llvm.lifetime.start.p0(i64 1, ptr %a)": (0, 0, 0, 0, 0, 1, 0),
    "br i1 1, label %a, label %b\na: br label %b\nb: phi i8 [0, %0], [1, %a]":
        (0, 0, 0, 0, 0, 2, 1),
    "switch i64 %n, label %a [i64 1, label %a]\na:": (0, 0, 0, 0, 0, 1, 0),
    "invoke void %p() to label %a unwind label %b\nb: landingpad i8 cleanup\nunreachable\na:":
        (0, 0, 0, 0, 0, 2, 0),
}


def test_each_counting_rule(daemon):
    module = "declare i32 @personality(...)\n" + "".join(
        f"define void @f{i}({ARGUMENTS}) personality ptr @personality {{\n{body}\nret void\n}}\n"
        for i, body in enumerate(RULES))
    rows = daemon.analyze("static_counts", module.encode())
    for row in rows:
        row["ops"] -= 1  # The ret.
    assert {body: tuple(row[name] for name in COUNTERS)
            for body, row in zip(RULES, rows, strict=True)} == RULES


def test_sizes_follow_the_data_layout(daemon):
    module = b'target datalayout = "p:32:32"\ndefine void @f(ptr %p) { load ptr, ptr %p ret void }'
    assert daemon.analyze("static_counts", module)[0]["bytes_loaded"] == 4


def test_accesses_that_are_not_counted_give_a_warning(daemon):
    job = daemon.run_job("static_counts", b"""define void @f(ptr %p, <2 x i64> %m) {
        call <2 x double> @llvm.x86.avx.maskload.pd(ptr %p, <2 x i64> %m)
        ret void }""")
    assert "of 1 target-specific instructions are not counted" in str(job["warnings"])


def test_a_sum_past_64_bits_is_an_error(daemon):
    loads = f"load [{2 ** 60} x i8], ptr %p\n" * 8
    job = daemon.run_job("static_counts", f"define void @f(ptr %p) {{ {loads} ret void }}".encode())
    assert [error["code"] for error in daemon.errors(job)] == ["overflow"]


CXX = """#include <stdlib.h>
#include <vector>
namespace n {
static int *make(int count) { return (int *)malloc(count); }
int *outer(int count, char) { return make(count + 1); }
void *many(unsigned long count) { return new std::vector<char>(count); }
template <class T> T twice(T x) { return x + x; }
template double twice(double);
}
"""


@pytest.fixture(scope="module")
def cxx(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cxx")
    return {level: inputs.compile_cxx(folder / f"{level}.bc", CXX, "-g", f"-{level}")
            for level in ("O0", "O2")}


def test_compiled_code_agrees_with_opt(daemon, cases, cxx):
    for module in (*cxx.values(), *(cases / "rust-generics").glob("*.bc")):
        assert {row["function"]: (row["loads"], row["stores"], row["blocks"])
                for row in daemon.analyze("static_counts", module)} == {
            name: (found["LoadInstCount"], found["StoreInstCount"], found["BasicBlockCount"])
            for name, found in oracles.module_properties(module).items()}


@pytest.mark.parametrize("flag", ["-g0", "-g", "-ffp-contract=off", "-frounding-math"])
def test_a_c_function(daemon, tmp_path, flag):
    source = "void step(double *a, const double *b, double s) { a[0] = b[0] + s * b[1]; }"
    module = inputs.compile_c(tmp_path / "a.bc", source, "-O1", flag)
    [row] = daemon.analyze("static_counts", module)
    assert [row[name] for name in COUNTERS[:5]] == [2, 1, 16, 8, 2]


ALLOCATORS = {
    "malloc": "ptr (i64 1)", "calloc": "ptr (i64 1, i64 1)", "realloc": "ptr (ptr null, i64 1)",
    "reallocarray": "ptr (ptr null, i64 1, i64 1)", "aligned_alloc": "ptr (i64 8, i64 8)",
    "memalign": "ptr (i64 8, i64 8)", "valloc": "ptr (i64 1)", "strdup": "ptr (ptr null)",
    "posix_memalign": "i32 (ptr null, i64 8, i64 8)", "strndup": "ptr (ptr null, i64 1)",
    "mmap": "ptr (ptr null, i64 1, i32 0, i32 0, i32 0, i64 0)", "_Znwm": "ptr (i64 1)",
    "_Znaj": "ptr (i32 1)", "_ZnamRKSt9nothrow_t": "ptr (i64 1, ptr null)",
    "_ZnwmSt11align_val_tRKSt9nothrow_t": "ptr (i64 1, i64 8, ptr null)",
    "__rust_alloc": "ptr (i64 1, i64 1)", "__rust_realloc": "ptr (ptr null, i64 1, i64 1, i64 2)",
    "_RNvCs1a_7___rustc19___rust_alloc_zeroed": "ptr (i64 1, i64 1)",
}
OTHERS = {
    "free": "void (ptr null)", "munmap": "i32 (ptr null, i64 1)",
    "_ZdlPvm": "void (ptr null, i64 1)",
    "_ZnwmPv": "ptr (i64 1, ptr null)", "malloc_trim": "i32 (i64 0)", "pvalloc": "i32 (i64 1)",
    "mmap64": "ptr ()", "_RNvCs1a_7___rustc14___rust_dealloc": "void (ptr null, i64 1, i64 1)",
}


def test_the_allocators(daemon):
    called = OTHERS | ALLOCATORS
    calls = "".join(f"call {call.replace('(', f'@{name}(')}\n" for name, call in called.items())
    module = "".join(f"declare void @{name}()\n" for name in called) + f"""
        define void @f() personality ptr @free {{
          {calls} invoke ptr @_Znwm(i64 1) to label %done unwind label %pad
          pad: landingpad i8 cleanup unreachable
          done: ret void }}"""
    rows = daemon.analyze("allocation_calls", module.encode())
    assert [row["allocator"] for row in rows] == [
        *list(ALLOCATORS)[:-1], "__rust_alloc_zeroed", "_Znwm"]
    assert {(row["function"], row["file"], row["line"]) for row in rows} == {("f", None, None)}


def test_sites_are_numbered_across_the_job(daemon):
    def module(*functions):
        return "declare ptr @malloc(i64)\n" + "".join(
            f"define void @{name}() {{ call ptr @malloc(i64 1) ret void }}\n" for name in functions)

    archive = inputs.tar({"z.ll": module("e"), "a.ll": module("b", "a"), "m.ll": module(),
                          "b/c.ll": module("c", "d")})

    def sites(**query):
        return [(row["site"], row["function"])
                for row in daemon.analyze("allocation_calls", archive, **query)]

    assert sites() == list(enumerate("bacde"))
    assert sites(include=["e", "a"]) == [(1, "a"), (4, "e")]
    assert sites(exclude=["b", "c"]) == [(1, "a"), (3, "d"), (4, "e")]


def test_an_inlined_site_is_named_by_the_users_source(daemon, cxx):
    def sites(**query):
        return [(row["function"], row["line"], row["allocator"])
                for row in daemon.analyze("allocation_calls", cxx["O2"], demangle=1, **query)]

    made = ("n::make(int)", 4, "malloc")
    assert sites() == [made] + 2 * [("n::many(unsigned long)", 6, "operator new(unsigned long)")]
    assert sites(include="n::make") == sites(include="n::outer") == [made]


@pytest.mark.parametrize("name", ["_ZN1n5outerEic", "n::outer(int, char)", "n::outer(int,char)",
                                  " n :: outer ( int , char ) ", "n::outer"])
def test_the_spellings_of_a_name(daemon, cxx, name):
    def functions(**query):
        return {row["function"] for row in daemon.analyze("static_counts", cxx["O2"], **query)}

    assert functions(include=name) == functions() - functions(exclude=name) == {"_ZN1n5outerEic"}


@pytest.mark.parametrize("name", ["legacy.bc", "v0.bc"])
def test_rust_names(daemon, cases, name):
    rows = daemon.analyze("static_counts", cases / "rust-generics" / name, include="g::all",
                          demangle=1)
    assert [row["function"] for row in rows] == ["g::all"]


def test_an_uploaded_list(daemon, cxx):
    def post(names):
        return daemon.post_form("/v1/analyze/static_counts", {"file": cxx["O2"], "include": names})

    rows = post(b"\xef\xbb\xbfn::outer(int, char) \r\n\r\ndouble n::twice<double>(double)").rows()
    assert {row["function"] for row in rows} == {"_ZN1n5outerEic", "_ZN1n5twiceIdEET_S1_"}
    assert "has no names" in post(b"\r\n").problem(400, "bad_parameter")["detail"]


@pytest.mark.parametrize("analysis", ["static_counts", "allocation_calls"])
def test_a_name_that_matches_nothing_in_the_job(daemon, analysis):
    archive = inputs.tar({f"{name}.ll": f"define void @{name}() {{ ret void }}" for name in "ab"})
    for _ in ("fresh", "cached"):
        [warning] = daemon.run_job(analysis, archive, include=["a", "b", "c"])["warnings"]
        assert "'c' matches no function" in str(warning)


def test_include_with_exclude_is_refused(daemon, cxx):
    reply = daemon.post("/v1/analyze/static_counts", cxx["O2"], include="a", exclude="b")
    assert "not both" in reply.problem(400, "bad_parameter")["detail"]
