"""loops: verdicts, reasons, link-time overrides, and advice that works when it is followed."""

import re

import pytest

from harness.inputs import compile_remarks, tar, write_tree
from harness.tools import llvm

FIGURES = ("copies", "vectorized_copies", "width", "interleave")
X86 = "--target=x86_64-linux-gnu"


def figures(row):
    return tuple(row[name] for name in FIGURES)


def by_function(rows):
    named = {row["function"]: row for row in rows}
    assert len(named) == len(rows)
    return named


def remark(tag, name, line, message, function="f", file="a.c", more="", pass_name="loop-vectorize"):
    place = f"DebugLoc: {{ File: {file}, Line: {line}, Column: 3 }}\n" if line else ""
    return (f"--- !{tag}\nPass: '{pass_name}'\nName: {name}\n{place}Function: {function}\n"
            f"Args:\n  - String: '{message}'\n{more}...\n")


def reason(name, line, text, **others):
    return remark("Analysis", name, line, f"loop not vectorized: {text}", **others)


def refused(line, **others):
    return remark("Missed", "MissedDetails", line, "loop not vectorized", **others)


def vectorized(line, width="4", **others):
    return remark("Passed", "Vectorized", line, "vectorized loop", **others,
                  more=f"  - VectorizationFactor: '{width}'\n  - InterleaveCount: '2'\n")


def test_a_failed_pragma_and_a_loop_that_is_only_interleaved(daemon, cases):
    rows = by_function(daemon.analyze("loops", cases / "forced-loop/a.opt.yaml"))
    forced, interleaved = rows.pop("forced"), rows.pop("only_interleaved")
    assert not rows
    assert list(forced) == ["project", "module", "function", "file", "line", "column", *FIGURES,
                            "hotness", "reasons", "advice", "how", "pragma_refused", "user_file",
                            "user_line"]
    assert (forced["pragma_refused"], interleaved["pragma_refused"]) == (True, False)
    assert (forced["file"], forced["line"], forced["column"]) == ("a.c", 4, 3)
    assert figures(forced) == (1, 0, 0, 0)
    assert forced["reasons"] == "call instruction cannot be vectorized (a.c:4:38)"
    assert "static inline" in forced["advice"]
    assert figures(interleaved) == (1, 0, 0, 4)
    assert interleaved["reasons"] == "the cost-model indicates that vectorization is not beneficial"


def test_one_loop_inlined_twice(daemon, cases):
    [row] = daemon.analyze("loops", cases / "two-verdicts/a.opt.yaml")
    assert (row["function"], row["file"], row["line"], row["column"]) == ("both", "a.c", 2, 3)
    assert figures(row) == (2, 1, 4, 1)
    assert row["reasons"] == (
        "unsafe dependent memory operations in loop. Backward loop carried data dependence. "
        "Memory location is the same as accessed at a.c:2:39 (a.c:2:37)")


def test_thin_lto(daemon, cases):
    [row] = daemon.analyze("loops", corpus_dir=cases / "lto")
    assert (row["function"], row["module"]) == ("run", "out.so-opt.ld.yaml.thin.2.yaml")
    assert (*figures(row), row["reasons"], row["advice"]) == (1, 1, 4, 2, "", "")


@pytest.mark.parametrize("build", ["cgu1", "cgu1-other-metadata"])
def test_rust(daemon, cases, build):
    job = daemon.run_job("loops", corpus_dir=cases / "rust-loops" / build)
    rows = by_function(daemon.result(job, "loops", demangle=1))
    assert {name: figures(row) for name, row in rows.items()} == {
        "lib::add": (1, 1, 4, 2), "lib::fadd": (1, 0, 0, 0)}
    assert "reorder floating-point" in rows["lib::fadd"]["reasons"]
    assert "chunks_exact" in rows["lib::fadd"]["advice"]
    assert job["warnings"] == []


@pytest.mark.parametrize("folder", ["rust-loops/cgu16", "empty-remarks"])
def test_no_vectorizer_remarks_names_the_flags(daemon, cases, folder):
    job = daemon.run_job("loops", corpus_dir=cases / folder)
    assert (job["state"], daemon.result(job, "loops")) == ("succeeded", [])
    [warning] = job["warnings"]
    assert "-Ccodegen-units=1" in warning and "-fsave-optimization-record" in warning


def loop(body, parameters="int *a, int *b, int n", before="", head="int i = 0; i < n; i++"):
    return f"void f({parameters}) {{\n{before}\nfor ({head}) {{ {body} }}\n}}\n"


CALL = loop("a[i] = g(a[i]);")
ROOT = "float sqrtf(float);\n" + loop("a[i] = sqrtf(a[i]);", "float *a, int n")
SUM = ("float f(float *a, int n) {\nfloat s = 0;\n%s\n"
       "for (int i = 0; i < n; i++) s += a[i];\nreturn s; }")
MAXIMUM = SUM.replace("s += a[i]", "s = a[i] > s ? a[i] : s") % ""
SCATTER = "a[b[i]] += c[i] * c[i] / 3;", "float *a, int *b, float *c, int n"
CHAIN = "a[i + 1] = a[i] * b[i]; c[i] = d[i] * d[i];", "int *a, int *b, int *c, int *d, int n"
DIVISION = loop("a[i] = a[i] * b[i] * a[i];", "long *a, long *b, int n")
PLAIN = loop("a[i] += 3;")


def pragma(words):
    return f"#pragma clang loop {words}"


# What is compiled, a part of the reason, a part of the advice, and the same with it followed.
ADVICE = {
    "call": (["int g(int);" + CALL], "call instruction", "static inline",
             ["static inline int g(int x) { return x + 1; }" + CALL]),
    "errno": ([ROOT], "library call", "-fno-math-errno", [ROOT, "-fno-math-errno"]),
    "libmvec": ([ROOT.replace("sqrt", "sin")], "library call", "-fveclib=libmvec",
                [ROOT.replace("sqrt", "sin"), "-fno-math-errno", "-fveclib=libmvec"]),
    "volatile": ([loop("a[i] += *b;", "int *a, volatile int *b, int n")], "volatile", "local copy",
                 [loop("a[i] += c;", "int *a, volatile int *b, int n", "int c = *b;")]),
    "list": (["struct s { struct s *next; int v; };" + loop("p->v++;", "struct s *p",
                                                            head="; p; p = p->next")],
             "induction variable", "in an array", [PLAIN]),
    "exit": ([loop("if (a[i] < 0) { *b = 1; break; } a[i]++;")], "exit", "set a flag",
             [loop("bad |= a[i] < 0; a[i]++; } *b = bad; {", before="int bad = 0;")]),
    "bound": ([loop("a[i]++;", head="int i = 0; i < *b; i++")], "uncountable", "into a local",
              [loop("a[i]++;", before="n = *b;")]),
    "sum": ([SUM % ""], "reorder floating", pragma("vectorize(enable)"),
            [SUM % pragma("vectorize(enable)")]),
    "fast-sum": ([SUM % ""], "reorder floating", "-ffast-math", [SUM % "", "-ffast-math"]),
    "maximum": ([MAXIMUM], "reduction", "-ffast-math", [MAXIMUM, "-ffast-math"]),
    "carried": ([loop("a[i] = x; x += i;", before="int x = 0;")], "reduction", "from the index",
                [loop("a[i] = i * (i - 1) / 2;")]),
    "backward": ([loop("a[i + 2] = a[i + 1] * a[i + 3];")], "Backward", "a separate array",
                 [loop("b[i + 2] = a[i + 1] * a[i + 3];")]),
    "distribute": ([loop(*CHAIN)], "Backward", pragma("distribute(enable)"),
                   [loop(*CHAIN, pragma("distribute(enable)"))]),
    "scatter": ([loop(*SCATTER)], "array bounds", pragma("vectorize(assume_safety)"),
                [loop(*SCATTER, pragma("vectorize(assume_safety)"))]),
    "gather": ([loop("a[i] = c[b[i]] * 3 / 7;", "float *a, int *b, float *c, int n")],
               "array bounds", "restrict",
               [loop("a[i] = c[b[i]] * 3 / 7;", "float *restrict a, int *b, float *c, int n")]),
    "cost": ([DIVISION], "not beneficial", "-march=", [DIVISION, "-march=skylake-avx512"]),
    "overruled": ([DIVISION], "not beneficial", pragma("vectorize_width(4)"),
                  [DIVISION.replace("\n\n", f"\n{pragma('vectorize_width(4)')}\n")]),
    "size": ([loop("a[i] += b[i];"), "-Os"], "runtime pointer checks", "-O2",
             [loop("a[i] += b[i];")]),
    "level": ([PLAIN, "-O1"], "explicitly request", "-O2", [PLAIN]),
    "disabled": ([loop("a[i] += 3;", before=pragma("vectorize(disable) interleave(disable)"))],
                 "disabled", "Remove its #pragma", [PLAIN]),
}


@pytest.mark.parametrize("kind", ADVICE)
def test_following_the_advice_vectorizes_the_loop(daemon, tmp_path, kind):
    before, cause, advice, after = ADVICE[kind]
    [row] = daemon.analyze("loops", compile_remarks(tmp_path / "before.yaml", *before, X86))
    assert row["vectorized_copies"] == 0
    assert cause in row["reasons"] and advice in row["advice"], row
    rows = daemon.analyze("loops", compile_remarks(tmp_path / "after.yaml", *after, X86))
    assert sum(row["vectorized_copies"] for row in rows) == 1, rows


@pytest.mark.parametrize("function, file, wanted", [
    ("f", "a.c", " restrict"), ("_Z1fv", "a.h", "__restrict"), ("main", "a.cc", "__restrict"),
    ("exported", "src/lib.rs", "split_at_mut"), ("_RNvC3lib1f", "x", "split_at_mut"),
    ("_QPf", "a.inc", "dummy arrays"), ("f_", "a.F90", "dummy arrays"), ("f", "a.swift", "index")])
def test_advice_fits_the_language(daemon, function, file, wanted):
    where = {"function": function, "file": file}
    text = "unsafe dependent memory operations in loop. Use #pragma clang loop distribute(enable)"
    [row] = daemon.analyze("loops", (reason("UnsafeDep", 1, text, **where) +
                                     refused(1, **where)).encode())
    assert row["reasons"] == "unsafe dependent memory operations in loop"
    assert wanted in row["advice"]
    assert ("#pragma" in row["advice"]) == ("restrict" in wanted)


def test_reasons_go_to_their_own_loop(daemon):
    rows = daemon.analyze("loops", "".join([
        reason("PotentiallyFaultingLoadsNotSupported", 1, "has no verdict"),
        remark("Analysis", "NoUnsafeDeps", 2, "loop not distributed: no", pass_name=""),
        *(reason("New", line, "often") for line in [2, 10, 10, 11, 12, 13, 14]), refused(2),
        refused(3),
        remark("Analysis", "InvalidCost", 4, "too dear"), vectorized(4, "vscale x 8"),
        reason("New", 5, "dangles"), refused(6, function="g"),
    ]).encode())
    assert [(row["line"], row["width"], row["reasons"]) for row in rows] == [
        (1, 0, "has no verdict"), (2, 0, "often (a.c:10:3, a.c:11:3, a.c:12:3, a.c:13:3 and more)"),
        (3, 0, "the compiler gave no reason"), (4, 8, ""), (5, 0, "dangles"),
        (6, 0, "the compiler gave no reason")]
    assert all(bool(row["advice"]) == bool(row["reasons"]) for row in rows)


def test_hotness_filter_and_missing_locations(daemon):
    remarks = "".join([refused(1, more="Hotness: 7\n"), refused(1, more=f"Hotness: {2**63}\n"),
                       refused(0, function="g"), vectorized(0, function="g")]).encode()
    job = daemon.run_job("loops", remarks)
    rows = daemon.result(job, "loops")
    assert [(row["line"], row["copies"], row["hotness"]) for row in rows] == [
        (1, 2, 2**63), (None, 2, None)]
    assert ["-gline-tables-only" in warning for warning in job["warnings"]] == [True]
    assert [row["function"] for row in daemon.analyze("loops", remarks, rfunction="^g")] == ["g"]


def test_a_file_that_is_read_in_pieces(daemon):
    count = 14000
    remarks = "".join(reason("New", n + 1, f"number {n}", function=f"f{n // 3}") +
                      refused(n + 1, function=f"f{n // 3}") for n in range(count)).encode()
    assert len(remarks) > 4 << 20
    assert [row["reasons"] for row in daemon.analyze("loops", remarks)] == [
        f"number {n}" for n in range(count)]


LINKED = {
    "use.c": """int bump(int); int ext(int);
void run(int *a, int n) { for (int i = 0; i < n; i++) a[i] = bump(a[i]); }
void easy(int *a, int n) { for (int i = 0; i < n; i++) a[i] += 3; }
void never(int *a, int n) { for (int i = 0; i < n; i++) a[i] = ext(a[i]); }
static void apply(int *a, int n, int (*f)(int)) { for (int i = 0; i < n; i++) a[i] = f(a[i]); }
static int twice(int x) { return 2 * x; }
void both(int *a, int *b, int n) { apply(a, n, twice); apply(b, n, ext); }
""",
    "lib.c": """int bump(int x) { return x + 1; }
void easy(int *, int); void caller(int *a, int n) { easy(a, n); }
"""}


@pytest.mark.parametrize("name", ["out.so.opt.ld.yaml", "link.yaml"])
def test_full_lto_keeps_what_compiling_vectorized(daemon, tmp_path, name):
    objects = write_tree(tmp_path / "objects", LINKED)
    llvm("clang", X86, "-O2", "-fPIC", "-fno-semantic-interposition", "-gline-tables-only", "-flto",
         "-fsave-optimization-record", "-c", *LINKED, cwd=objects)
    llvm("ld.lld", "-shared", "-Bsymbolic", "use.o", "lib.o", "-o", "/dev/null",
         "--opt-remarks-filename", tmp_path / name, cwd=objects)
    compiled = by_function(daemon.analyze("loops", objects / "use.opt.yaml"))
    assert compiled["run"]["vectorized_copies"] == 0
    source = {"source": tar({file.name: file for file in tmp_path.rglob("*.yaml")})}
    rows = by_function(daemon.analyze(
        "loops", **(source if name == "link.yaml" else {"corpus_dir": tmp_path})))
    assert {function: (row["module"], *figures(row)[:2]) for function, row in rows.items()} == {
        "run": (name, 1, 1), "easy": ("use.opt.yaml", 1, 1), "never": (name, 1, 0),
        "both": (name, 2, 1)}


def test_only_a_later_stage_overrides(daemon):
    rows = daemon.analyze("loops", tar({
        "a.opt.yaml": vectorized(1) + vectorized(2, function="local") + vectorized(3) +
        refused(2, function="inlined_when_linking"),
        "deltoid.opt.yaml": refused(3),
        "app.opt.ld.yaml": refused(1) + refused(2, function="local.llvm.12")}))
    assert [(row["module"], row["line"], row["vectorized_copies"]) for row in rows] == [
        ("a.opt.yaml", 3, 1), ("app.opt.ld.yaml", 1, 0), ("app.opt.ld.yaml", 2, 0),
        ("deltoid.opt.yaml", 3, 0)]


def test_every_verdict_of_real_files_is_counted_and_explained(daemon, cases):
    files = {str(file.relative_to(cases)): file for file in cases.glob("gate/*/*.yaml")}
    text = b"".join(file.read_bytes() for file in files.values())
    rows = daemon.analyze("loops", tar(files))
    assert sum(row["vectorized_copies"] for row in rows) == len(
        re.findall(rb"^Name: +Vectorized$", text, re.MULTILINE)) > 0
    assert all(row["reasons"] and row["advice"] for row in rows
               if row["vectorized_copies"] < row["copies"])


def test_how_each_loop_ended(daemon, tmp_path):
    source = """
    void plain(int *d, int n) { for (int i = 0; i < n; i++) d[i] += i; }
    void straight(float *restrict d, float *a) { for (int i = 0; i < 8; i++) d[i] += a[i]; }
    void within(float *restrict d, float *a, int n) { for (; n--; d += 4, a += (int)d[-1])
      d[0] = a[0] + d[-4], d[1] = a[1] + d[-3], d[2] = a[2] + d[-2], d[3] = a[3] + d[-1]; }
    void gone(void f(int)) { for (int i = 0; i < 3; i++) f(i); }
    void clear(char *d, int n) { for (int i = 0; i < n; i++) d[i] = 0; }
    void device(volatile int *d, int n) { for (int i = 0; i < n; i++) d[i] = i; }
    void outer(int *d, int n) { _Pragma("omp simd") for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) d[i * n + j] += j; }
    """
    rows = daemon.analyze("loops", compile_remarks(tmp_path / "a.yaml", source, X86, "-w",
                                                   "-fopenmp-simd"))
    assert sorted((row["function"], row["line"], row["how"]) for row in rows) == [
        ("clear", 7, "idiom"), ("device", 8, "none"), ("gone", 6, "unrolled"), ("outer", 9, "none"),
        ("outer", 10, "loop"), ("plain", 2, "loop"), ("straight", 3, "slp"), ("within", 4, "slp")]
    advice = {row["function"]: row["advice"] for row in rows if row["advice"]}
    assert set(advice) == {"device", "outer"} and advice["device"].startswith("Volatile")
    assert [row["line"] for row in rows if row["pragma_refused"]] == [9]


def test_a_link_overrides_only_its_own_modules(daemon):
    machine_code = remark("Analysis", "InstructionCount", 1, "", pass_name="asm-printer")
    files = {"CMakeFiles/app.dir/a.opt.yaml": refused(4), "app-opt.ld.yaml": vectorized(4),
             "CMakeFiles/tool.dir/a.opt.yaml": refused(4),
             "CMakeFiles/plain.dir/a.opt.yaml": refused(4) + machine_code}
    assert {row["module"] for row in daemon.analyze("loops", tar(files))} == (
        set(files) - {"CMakeFiles/app.dir/a.opt.yaml"})


@pytest.mark.parametrize("output", [["-o", "k.o"], ["-emit-llvm", "-o", "k.bc"]], ids=str)
def test_a_loop_in_a_library_names_the_users_line(daemon, tmp_path, output):
    write_tree(tmp_path, {"k.cpp": "#include <numeric>\nint total(int *a, int n) {\n\n"
                                   "  return std::accumulate(a, a + n, 0);\n}\n"})
    llvm("clang++", "-O2", "-gline-tables-only", "-fsave-optimization-record", "-c", "k.cpp",
         *output, cwd=tmp_path)
    write_tree(tmp_path, {"cut.o": b"\x7fELF debug_line", "cut.bc": b"BC\xc0\xde"})
    [row] = daemon.analyze("loops", corpus_dir=tmp_path)
    assert "numeric" in row["file"] and (row["user_file"], row["user_line"]) == ("k.cpp", 4)
    (tmp_path / "k.opt.yaml").unlink()
    daemon.post("/v1/analyze/loops", corpus_dir=tmp_path).problem(422, "no_usable_input")
