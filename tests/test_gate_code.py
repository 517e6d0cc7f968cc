"""The gate on real builds, with machine code as its witness, and with evidence that is missing."""

import shutil
from pathlib import Path

import pytest

from harness.inputs import tar, write_tree
from harness.tools import llvm, run

FLAGS = ["-O2", "-gline-tables-only", "-fsave-optimization-record", "-fPIC", "-w"]
OTHER = "void other(int *d, long n) { for (long i = 0; i < n; i++) d[i] ^= 5; }\n"
DOUBLE = "for (long i = 0; i < n; i++) x[i] = y[i] * 2;"
HALVE = "for (long i = 0; i < n; i++) z[i] = y[i] / 7;"
CALL = "for (long i = 0; i < n; i++) z[i] = slow(y[i]);"
SLOWED = DOUBLE.replace("y[i] *", "slow(y[i]) *")
UNROLLED = "for (int i = 0; i < 16; i++) x[i] += y[i] * z[i];"
BY_HAND = ("typedef float v4 __attribute__((vector_size(16), aligned(4))); long i = 0;",
           "for (; i + 4 <= n; i += 4) *(v4 *)(x + i) = *(v4 *)(y + i) * 2;",
           "_Pragma(\"clang loop vectorize(disable)\") for (; i < n; i++) x[i] = y[i] * 2;")
LOST = [("lost_vectorization", "fail", "work")]


def kernel(*lines: str, name: str = "work", pointer: str = "*restrict", before: str = "") -> str:
    return (f"float slow(float); void use(void *);\n{before}\n"
            f"void {name}(float {pointer} x, float {pointer} y, float {pointer} z, long n) {{\n"
            + "".join(f"  {line}\n" for line in lines) + "}\n")


def region(loop: str) -> str:
    return f"_Pragma(\"omp parallel for\") {loop}"


def nest(bound: str) -> str:
    return kernel("_Pragma(\"omp simd\") for (long i = 0; i < n; i++)",
                  f"  for (long j = 0; j < {bound}; j++) x[i * {bound} + j] = y[i] * z[j];")


def clearing(bound: str) -> str:
    return ("struct text { char *at; long size; };\n"
            "void work(struct text *t) { char *at = t->at; long size = t->size;\n"
            f"  for (long i = 0; i < {bound}size; i++) {bound}at[i] = 0;\n}}\n")


def build(folder: Path, files: dict[str, str], *flags: str, compiler: str = "clang") -> Path:
    write_tree(folder, {"other.c": OTHER} | files)
    sources = [path.name for path in folder.glob("*.c*")]
    if compiler == "gcc":
        run("gcc", "-O3", "-g", "-c", *sources, *flags, cwd=folder)
    else:
        llvm("clang", *FLAGS, *flags, "-c", *sources, cwd=folder)
    return folder


def gate(daemon, base: Path, head: Path, *left_out: str, **query):
    def upload(folder: Path) -> bytes:
        return tar({str(path.relative_to(folder)): path for path in folder.rglob("*")
                    if path.is_file() and path.suffix not in left_out})

    job = daemon.run_job("machine_code", upload(base))
    return daemon.post("/v1/gate", upload(head), base=job["id"], **query).json()


def found(reply):
    return [(each["rule"], each["level"], each["function"]) for each in reply["findings"]]


def said(reply):
    return str(reply["problems"] + reply["warnings"])


EDITS = {
    "a call": (kernel(DOUBLE), kernel(SLOWED), LOST),
    "optnone": (kernel(DOUBLE), kernel(DOUBLE, before="__attribute__((optnone))"), LOST),
    "aliasing": (kernel(UNROLLED), kernel(UNROLLED, pointer="*"), LOST),
    "renamed": (kernel(DOUBLE, name="work_on"), kernel("", SLOWED), LOST),
    "a frame": (kernel(CALL), kernel("char a[5000]; use(a);", CALL),
                [("stack_growth", "fail", "work")]),
    "an idiom": (clearing(""), clearing("t->"), [("lost_idiom", "warn", "work")]),
    "swapped": (kernel(DOUBLE, CALL), kernel(CALL, DOUBLE), []),
    "a new loop": (kernel(DOUBLE), kernel(CALL, DOUBLE), []),
    "deleted": (kernel(DOUBLE, CALL), kernel(CALL), []),
    "deleted straight code": (kernel(UNROLLED, CALL), kernel(CALL), []),
    "only renamed": (kernel(DOUBLE, CALL, name="toil"), kernel(DOUBLE, CALL), []),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edits_with_any_of_the_evidence(daemon, tmp_path, edit):
    before, after, expected = EDITS[edit]
    base, head = build(tmp_path / "a", {"k.c": before}), build(tmp_path / "b", {"k.c": after})
    for left_out in (), (".c",), (".c", ".yaml"):
        reply = gate(daemon, base, head, *left_out)
        assert (found(reply), reply["problems"]) == (expected, []), left_out
        assert daemon.status({"id": reply["head"]})["state"] == "succeeded"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-g0"]), ("clang", ["-g0"]), ("clang", ["--target=arm64-apple-macos13"]),
    ("clang", ["--target=x86_64-windows-gnu"])], ids=str)
@pytest.mark.parametrize("edit", ["a call", "a frame", "swapped", "deleted"])
def test_objects_alone_from_any_compiler(daemon, tmp_path, edit, compiler, flags):
    base, head = (build(tmp_path / side, {"k.c": source}, *flags, compiler=compiler)
                  for side, source in zip("ab", EDITS[edit]))
    assert found(gate(daemon, base, head, ".c", ".yaml")) == EDITS[edit][2]


@pytest.mark.parametrize("before, after", [
    ((DOUBLE, CALL), (SLOWED, HALVE)), ((DOUBLE,), (SLOWED, HALVE))], ids=["a gain", "a new loop"])
def test_a_loss_beside_a_gain_is_never_silent(daemon, tmp_path, before, after):
    base, head = (build(tmp_path / side, {"k.c": kernel(*lines)})
                  for side, lines in (("a", before), ("b", after)))
    reply = gate(daemon, base, head)
    assert (found(reply), reply["findings"][0]["line"]) == (LOST, 4)
    assert "call instruction" in reply["findings"][0]["reason"]
    assert found(gate(daemon, base, head, ".c")) == [("lost_vectorization", "warn", "work")]
    assert "line 4 stands where" in said(gate(daemon, base, head, ".c", ".o"))


@pytest.mark.parametrize("before, after, flag, expected", [
    (kernel(DOUBLE), kernel(*BY_HAND), "", []),
    (kernel(region(DOUBLE)), kernel(region(CALL), region(DOUBLE)), "-fopenmp", []),
    (nest("2"), nest("n"), "-fopenmp-simd", LOST)], ids=["by hand", "a new region", "a pragma"])
def test_edits_that_need_remarks(daemon, tmp_path, before, after, flag, expected):
    base, head = (build(tmp_path / side, {"k.c": source}, *flag.split())
                  for side, source in (("a", before), ("b", after)))
    assert [each for each in found(gate(daemon, base, head)) if "growth" not in each[0]] == expected


def test_a_function_that_moves_to_another_file(daemon, tmp_path):
    base = build(tmp_path / "a", {"k.c": kernel(DOUBLE)})
    head = build(tmp_path / "b", {"moved.c": kernel(SLOWED)})
    for left_out in (), (".c", ".o"):
        assert found(gate(daemon, base, head, *left_out)) == LOST


def test_narrower_vectors_and_the_reverse(daemon, tmp_path):
    wide, narrow = (build(tmp_path / flag, {"k.c": kernel(DOUBLE)}, flag)
                    for flag in ("-mavx2", "-msse2"))
    assert ("narrower_vectors", "warn", "work") in found(gate(daemon, wide, narrow))
    reply = gate(daemon, narrow, wide)
    assert found(reply) == [] and "from 128 to 256" in reply["improvements"][0]["message"]


def test_lost_inlining_shows_in_dwarf(daemon, tmp_path):
    source = ("int pick(int); namespace n { static %s int twice(int a) { return pick(a) * 2; } }\n"
              "int work(int a) { return n::twice(a) + 1; }\n")
    base, head = (build(tmp_path / side, {"k.cpp": source % mark})
                  for side, mark in (("a", ""), ("b", "__attribute__((noinline))")))
    assert found(gate(daemon, base, head, ".yaml")) == [("lost_inlining", "warn", "work(int)")]


def test_linked_code_gives_one_finding_and_counts_once(daemon, tmp_path):
    for side, loop in ("a", DOUBLE), ("b", SLOWED):
        folder = build(tmp_path / side, {"k.c": kernel(loop, before="void %s(void) {}" % side)})
        llvm("llvm-ar", "rc", "k.a", "k.o", cwd=folder)
        run("gcc", "-shared", "-nostdlib", "k.o", "other.o", "-o", "k.so", cwd=folder)
    for left_out in (), (".yaml",), (".yaml", ".o", ".a"):
        reply = gate(daemon, tmp_path / "a", tmp_path / "b", *left_out)
        assert found(reply) == LOST
        assert [reply["coverage"][name] for name in ("base_functions", "compared")] == [3, 3]


@pytest.mark.parametrize("cached", ["a", "b"])
def test_an_object_whose_remarks_a_cache_left_out(daemon, tmp_path, cached):
    caller = {"main.c": "void work(void); void start(void) { work(); work(); }"}
    base, head = (build(tmp_path / side, caller | {"k.c": kernel(loop)})
                  for side, loop in (("a", DOUBLE), ("b", SLOWED)))
    (tmp_path / cached / "k.opt.yaml").unlink()
    reply = gate(daemon, base, head)
    assert (found(reply), reply["problems"]) == (LOST, []) and "k.o. ccache" in said(reply)
    assert "k.opt.yaml" in said(gate(daemon, base, head, ".o"))


def test_a_hit_in_the_thinlto_cache(daemon, tmp_path):
    for side, loop, stamp in ("a", DOUBLE, 1), ("a", DOUBLE, 2), ("b", SLOWED, 3):
        shutil.rmtree(tmp_path / side, ignore_errors=True)
        folder = build(tmp_path / "build", {"k.c": kernel(loop), "s.c": f"int s = {stamp};"},
                       "-flto=thin")
        llvm("clang", *FLAGS, "-flto=thin", "-fuse-ld=lld", "-shared", "k.o", "s.o", "-o", "k.so",
             f"-Wl,--thinlto-cache-dir={tmp_path / 'cache'}", cwd=folder)
        folder.rename(tmp_path / side)
    assert found(gate(daemon, tmp_path / "a", tmp_path / "b")) == LOST
    reply = gate(daemon, tmp_path / "a", tmp_path / "b", ".so")
    assert reply["verdict"] == "inconclusive" and "ThinLTO cache" in said(reply)


def test_another_checkout_within_the_objects_names(daemon, tmp_path):
    for side, loop in ("a", DOUBLE), ("b", SLOWED):
        for target in "shared", "static":
            build(tmp_path / side / f"CMakeFiles/{target}.dir/home/{side}/lib",
                  {"k.c": kernel(loop)})
    for left_out in (), (".o",):
        reply = gate(daemon, tmp_path / "a", tmp_path / "b", *left_out)
        assert (reply["verdict"], reply["coverage"]["compared"]) == ("fail", 4)


def test_evidence_that_is_cut_damaged_or_unrelated(daemon, tmp_path):
    base, head = (build(tmp_path / side, {"k.c": kernel(DOUBLE)}) for side in "ab")
    reply = gate(daemon, base, head, ".o")
    assert reply["verdict"] == "pass" and "cannot see" in reply["coverage"]["unseen"][0]
    remarks = (base / "k.opt.yaml").read_text()
    (base / "k.opt.yaml").write_text(remarks.removesuffix("...\n"))
    assert "may be cut" in str(gate(daemon, base, head)["problems"])
    (base / "k.opt.yaml").write_text(remarks)
    (head / "k.o").write_bytes((head / "k.o").read_bytes()[:300])
    assert "k.o: the object is damaged" in str(gate(daemon, base, head)["problems"])
    many = [{"k.c": "".join(f"int {side}{n}(int a) {{ return {'a * ' * (n + size)}3; }}\n"
                            for n in range(5))} for side, size in (("p", 1), ("q", 99))]
    reply = gate(daemon, build(tmp_path / "c", many[0], "-O0"),
                 build(tmp_path / "d", many[1], "-O0"))
    assert reply["verdict"] == "inconclusive" and "in common" in said(reply)
