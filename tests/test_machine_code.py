"""machine_code: its figures are those of LLVM's tools, for every format and compiler."""

import random
from pathlib import Path

import pytest

from harness import objects
from harness.inputs import compile_object, tar
from harness.tools import llvm, run

SOURCE = """
void use(void *); int pick(int); int many(int, int, int, int, int, int, int, int, int, int);
void scale(float *restrict d, float *a, long n) { for (long i = 0; i < n; i++) d[i] = a[i] * 3; }
void straight(float *restrict d, const float *a) { for (int i = 0; i < 16; i++) d[i] += a[i]; }
double scalar(double a, double b, int n) { return n ? __builtin_fabs(-a * b) + n : 0.0; }
struct pair { long a, b; };
void copy(struct pair *d, const struct pair *a) { *d = *a; }
void nest(int n) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) pick(i ^ j); use(0); }
void machine(int n) {
  while ((n = pick(n)))
    switch (n) {
    case 1: use(0); break;
    case 2: while (pick(2)) use(&machine); break;
    case 3: pick(9); pick(7); break;
    case 4: use(&scale); use(0); break;
    case 5: pick(n * 9); use(&nest); break;
    }
}
int small(int n) { return pick(n) + 1; }
int early(int n) { if (n) return 0; char a[200]; use(a); return a[3]; }
int large(void) { char a[70000]; use(a); return a[9]; }
int arguments(int n) { return many(n, 1, 2, 3, 4, 5, 6, 7, 8, n) + n; }
"""
VECTORIZED = {"scale": 1, "straight": 0}  # Those with packed code, and whether it is a loop.
TARGETS = ["x86_64-linux-gnu", "aarch64-linux-gnu", "x86_64-apple-macos13", "arm64-apple-macos13",
           "x86_64-windows-msvc", "aarch64-windows-msvc"]


def rows_of(daemon, source, **query):
    return {row["function"]: row for row in daemon.analyze("machine_code", source, **query)}


def build(folder: Path, *flags: str) -> Path:
    return compile_object(folder / "k.o", SOURCE, "-O2", "-fsave-optimization-record", *flags)


def assert_as_listed(rows, file):
    listed = objects.listings(file)
    assert listed and {name: (each.size, len(each.mnemonics), each.calls)
                       for name, each in listed.items()} == {
        name: (rows[name]["bytes"], rows[name]["instructions"], rows[name]["calls"])
        for name in listed}


@pytest.mark.parametrize("flags", [[], ["-ffunction-sections", "-fno-omit-frame-pointer"]],
                         ids=["plain", "sections"])
@pytest.mark.parametrize("target", TARGETS)
def test_every_format_and_machine(daemon, tmp_path, target, flags):
    file = build(tmp_path, f"--target={target}", "-gdwarf", *flags)
    rows = rows_of(daemon, file)
    remarked = daemon.analyze("function_size", tmp_path / "k.opt.yaml")
    assert {name: (row["stack_bytes"], Path(row["file"]).name, row["line"])
            for name, row in rows.items()} == {
        row["function"]: (row["stack_bytes"], row["file"], row["line"]) for row in remarked}
    assert {name: min(row["vector_loops"], 1) for name, row in rows.items()
            if row["vector_instructions"]} == VECTORIZED
    assert {name for name, row in rows.items() if row["vector_bits"] == 128} == set(VECTORIZED)
    assert [rows[name]["loops"] for name in ("nest", "machine", "straight")] == [2, 2, 0]
    assert rows["straight"]["vector_instructions"] == 4 and rows["nest"]["calls"] == 1
    if "linux" in target:
        assert_as_listed(rows, file)


@pytest.mark.parametrize("target, flags, bits", [
    ("x86_64", "-mavx2", 256), ("x86_64", "-mavx512f -mprefer-vector-width=512", 512),
    ("aarch64", "-march=armv9-a -mllvm -scalable-vectorization=preferred", 128),
    ("x86_64", "-fstack-clash-protection", 128), ("aarch64", "-fstack-clash-protection", 128)])
def test_wider_vectors_and_probed_frames(daemon, tmp_path, target, flags, bits):
    rows = rows_of(daemon, build(tmp_path, f"--target={target}-linux-gnu", *flags.split()))
    assert (rows["scale"]["vector_bits"], rows["scalar"]["vector_instructions"]) == (bits, 0)
    assert {name: row["stack_bytes"] for name, row in rows.items()} == {
        row["function"]: row["stack_bytes"]
        for row in daemon.analyze("function_size", tmp_path / "k.opt.yaml")}


@pytest.mark.parametrize("target, is_decoded", [("riscv64", True), ("armv7a", False)])
def test_other_machines_leave_the_unknown_null(daemon, tmp_path, target, is_decoded):
    file = build(tmp_path, f"--target={target}-linux-gnu")
    rows = rows_of(daemon, file)
    assert {name: row["bytes"] for name, row in rows.items()} == objects.sizes(file)
    row = rows["nest"]
    assert row["instructions"] == (len(objects.listings(file)["nest"].mnemonics) if is_decoded
                                   else None)
    assert [row[name] for name in ("vector_instructions", "loops", "stack_bytes")] == [None] * 3


def test_gcc_s_object_archive_and_library(daemon, tmp_path):
    (tmp_path / "k.c").write_text(SOURCE)
    run("gcc", "-O3", "-g", "-fPIC", "-fstack-usage", "-c", "k.c", cwd=tmp_path)
    run("gcc", "-shared", "k.o", "-o", "k.so", cwd=tmp_path)
    llvm("llvm-ar", "rc", "k.a", "k.o", cwd=tmp_path)
    llvm("llvm-strip", "k.so", "-o", "stripped.so", cwd=tmp_path)
    rows = rows_of(daemon, tmp_path / "k.o")
    assert_as_listed(rows, tmp_path / "k.o")
    assert (rows["scale"]["vector_loops"], rows["large"]["line"]) == (1, 21)
    usage = (tmp_path / "k.su").read_text()
    assert f"large\t{rows['large']['stack_bytes'] + 8}\t" in usage
    figures = ["bytes", "instructions", "vector_instructions", "loops", "stack_bytes", "calls"]
    for name in "k.a", "k.so", "stripped.so":
        others = rows_of(daemon, tmp_path / name)
        assert all(others[function][figure] == row[figure]
                   for function, row in rows.items() for figure in figures)


def test_a_stripped_file_s_static_functions_have_no_name(daemon, tmp_path):
    source = "static __attribute__((noinline)) int s(int n) { return n * n; }\n" \
             "int f(int n) { return s(n) + s(n + 1); }"
    file = compile_object(tmp_path / "k.o", source, "-O1", "-fPIC")
    run("gcc", "-shared", "-nostdlib", "-s", file, "-o", tmp_path / "k.so")
    assert {name: row["bytes"] for name, row in rows_of(daemon, tmp_path / "k.so").items()} == {
        None: objects.sizes(file)["s"], "f": objects.sizes(file)["f"]}


def test_an_object_s_code_and_bitcode_share_its_name(daemon, tmp_path):
    file = compile_object(tmp_path / "k.o", SOURCE, "-fembed-bitcode=all")
    job = daemon.run_job("machine_code,properties", tar({"k.o": file}))
    assert {row["module"] for name in job["results"] for row in daemon.result(job, name)} == {"k.o"}


@pytest.mark.parametrize("target", TARGETS[::2])
def test_a_damaged_object_fails_alone(daemon, tmp_path, target):
    whole = build(tmp_path, f"--target={target}", "-gdwarf").read_bytes()
    choose = random.Random(1)
    files = {"cut.o": whole[:len(whole) // 2], "whole.o": whole}
    for number in range(100):
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[choose.randrange(24, len(whole))] = choose.randrange(256)
        files[f"{number}.o"] = bytes(damaged)
    job = daemon.run_job("machine_code,machine_sites", tar(files))
    codes = {row["module"]: row["code"] for row in daemon.errors(job)}
    assert codes["cut.o"] == "bad_object" and "whole.o" not in codes
    assert len(daemon.result(job, "machine_code", partial=1, where="module:eq:whole.o")) == 10
