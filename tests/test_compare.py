"""/v1/compare: the difference between two results, and which rows it takes for the same."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from harness import inputs, profiling
from harness.client import Client, Job, Reply, Row
from harness.tools import TOP, llvm

# module, file, function, instructions
Size = tuple[str, str, str, int]


def compare(client: Client, table: str, base: Job, head: Job, **query: Any) -> Reply:
    return client.get(f"/v1/compare/{table}", base=base["id"], head=head["id"], **query)


def cells(rows: list[Row], columns: str) -> list[tuple[Any, ...]]:
    return [tuple(row[name] for name in columns.split()) for row in rows]


def folder_job(client: Client, types: str, folder: Path) -> Job:
    """The folder's own name is in every module's, as a build directory would be."""
    files = {str(file.relative_to(folder.parent)): file for file in folder.rglob("*.yaml")}
    return client.run_job(types, inputs.tar(files))


def sizes_job(client: Client, sizes: list[Size]) -> Job:
    files: dict[str, str] = {}
    for module, file, function, count in sizes:
        place = f"DebugLoc: {{ File: '{file}', Line: 1, Column: 0 }}\n" if file else ""
        files[module] = files.get(module, "") + (
            f"--- !Analysis\nPass: asm-printer\nName: InstructionCount\n{place}"
            f"Function: '{function}'\nArgs:\n  - NumInstructions: '{count}'\n...\n")
    return client.run_job("function_size", inputs.tar(files))


def test_compare_moved_lines_are_no_change_and_a_regression_is(daemon, cases):
    types = "function_size,loops,remarks,inline_summary"
    base, shift, pr = (folder_job(daemon, types, cases / "gate" / name)
                       for name in ("base", "shift", "pr"))
    for table in types.split(","):
        assert compare(daemon, table, base, shift).rows() == [], table
    rows = compare(daemon, "function_size", base, pr, demangle=1).rows()
    assert cells(rows, "function change stack_bytes_base stack_bytes_head stack_bytes_delta") == [
        ("format(long)", "changed", 72, 4104, 4032),
        ("scale(float*, float const*, int)", "changed", 0, 40, 40),
        ("digest(int const*)", "changed", 0, 24, 24)]
    lost = compare(daemon, "loops.csv", base, pr, where="vectorized_copies_delta:lt:0").csv_rows()
    assert cells(lost, "function change") == [("_Z5scalePfPKfi", "changed")]


def test_compare_keeps_static_functions_of_one_name_apart(daemon, cases):
    base, head = (folder_job(daemon, "function_size", cases / "same-name" / name)
                  for name in ("base", "head"))
    rows = compare(daemon, "function_size", base, head, where="function:eq:work").rows()
    assert cells(rows, "module change stack_bytes_delta") == [
        ("head/a/util.opt.yaml", "changed", 7984)]


def test_compare_ignores_rusts_hashes(daemon, cases):
    types = "function_size,loops,remarks,inline_summary"
    base, head = (folder_job(daemon, types, cases / "rust-loops" / name)
                  for name in ("cgu1", "cgu1-other-metadata"))
    for table in types.split(","):
        rows = compare(daemon, table, base, head, unchanged=1).rows()
        assert {row["change"] for row in rows} == {"unchanged"}, table


def test_compare_a_new_loop_above_the_others_is_the_only_change(daemon, tmp_path):
    old = "for (int i = 0; i < n; i++) a[i] += 1;\nfor (int i = 0; i < n; i++) u(i);\n}"
    start = "void u(int); void f(int *a, int n) {\n"
    sources = {"a": start + old, "b": start + "  while (*a) u(0);\n" + old}
    jobs = [daemon.run_job("loops", inputs.compile_remarks(tmp_path / name / "m.opt.yaml", source))
            for name, source in sources.items()]
    assert cells(compare(daemon, "loops", *jobs).rows(), "change line") == [("added", 2)]


def legacy(digit: str) -> str:
    return f"_ZN1g4pass17h0123456789abcde{digit}E"


ANCHORS = [("a/k.yaml", "a/k.c", "k", 1), ("b/l.yaml", "b/l.c", "l", 1)]
IDENTITIES = {
    "suffixes": ([("m", "m.c", "f.llvm.12", 1), ("m", "m.c", "f.cold.1", 2)],
                 [("m", "m.c", "f.cold.2", 2), ("m", "m.c", "f.llvm.34", 4)], [("changed", 3)]),
    "directories": ([("x/o/a/u", "/x/a/u.c", "f", 1), ("x/o/b/u", "/x/b/u.c", "f", 5)],
                    [("b/u", "C:\\y\\b\\u.c", "f", 5), ("a/u", "C:\\y\\a\\u.c", "f", 3)],
                    [("changed", 2)]),
    "other file": (ANCHORS + [("a/u", "a/u.c", "f", 2)], ANCHORS + [("b/u", "b/u.c", "f", 3)],
                   [("added", 3), ("removed", -2)]),
    "other module": (ANCHORS + [("u", "u.c", "f", 2)], ANCHORS + [("lto", "u.c", "f", 3)],
                     [("changed", 1)]),
    "no debug information": ([("m", "", "f", 2)], [("m", "m.c", "f", 3)], [("changed", 1)]),
    "overloads": ([("m", "m.c", "_Z1fi", 1), ("m", "m.c", "_Z1fc", 2)],
                  [("m", "m.c", "_Z1fl", 4)], [("added", 4), ("removed", -2), ("removed", -1)]),
    "instantiations": ([("m", "m.c", "_Z1fIiEvv", 1)], [("m", "m.c", "_Z1fIlEvv", 2)],
                       [("added", 2), ("removed", -1)]),
    "legacy Rust": ([("g-cgu.0", "g.rs", legacy("1"), 10), ("g-cgu.1", "g.rs", legacy("2"), 20)],
                    [("g-cgu.2", "g.rs", legacy("3"), 20), ("g-cgu.2", "g.rs", legacy("4"), 11)],
                    [("changed", 1)]),
    "repeats": ([("m", "m.c", "f", 1), ("m", "m.c", "f", 2)], [("m", "m.c", "f", 7)],
                [("changed", 4)]),
}


@pytest.mark.parametrize("case", IDENTITIES)
def test_compare_identity(daemon, case):
    base, head, expected = IDENTITIES[case]
    rows = compare(daemon, "function_size", sizes_job(daemon, base), sizes_job(daemon, head)).rows()
    assert cells(rows, "change instructions_delta") == expected


@pytest.mark.parametrize("seed", range(10))
def test_compare_totals_reconcile(daemon, seed):
    chance = random.Random(seed)
    names = ["f", "f.llvm.1", "f.2", "g", "_Z1hi", "_Z1hl", "_Z1hc", legacy("1"), legacy("2")]
    sides = [[(chance.choice(["", "x/", "y/"]) + chance.choice("abc"),
               chance.choice(["", "a.c", "/x/a.c", "b.c"]), chance.choice(names),
               chance.choice([1, 2, chance.randrange(2**55)]))
              for _ in range(chance.randrange(1, 80))] for _ in range(2)]
    jobs = [sizes_job(daemon, side) for side in sides]
    base, head = (sum(size[3] for size in side) for side in sides)
    totals = compare(daemon, "function_size", *jobs, rollup="", unchanged=1).rows()
    assert cells(totals, "instructions_base instructions_head instructions_delta") == [
        (base, head, head - base)]
    deltas = [row["instructions_delta"] for row in compare(daemon, "function_size", *jobs).rows()]
    assert sum(deltas) == head - base and deltas == sorted(deltas, key=abs, reverse=True)


def check_table(client: Client, table: str, base: Job, head: Job) -> None:
    assert compare(client, table, head, head).rows() == [], table
    before, after = (client.get(f"/v1/jobs/{job['id']}/results/{table}", rollup="").rows()[0]
                     for job in (base, head))
    [total] = compare(client, table, base, head, rollup="", unchanged=1).rows()
    sums = [name.removesuffix("_delta") for name in total if name.endswith("_delta")]
    assert sums, table
    for name in sums:
        expected = (after.get(name) or 0) - (before.get(name) or 0)
        assert (total[f"{name}_delta"] or 0) == pytest.approx(expected, rel=0, abs=1e-9), (
            table, name)


def test_compare_every_table(daemon, cases, tmp_path):
    program = "#include <stdlib.h>\n%s int main(void) { free(malloc(%d)); return 0; }"
    sources = [program % ("", 8), program % ("void *more(int n) { return malloc(n * 2); }", 16)]
    modules = [inputs.compile_c(tmp_path / f"{i}/m.bc", source, "-g")
               for i, source in enumerate(sources)]
    profiles = {track: [profiling.execute(profiling.build(
        daemon, tmp_path / f"{track}{i}", {"m.c": source}, "-O0", track=track)).profile
        for i, source in enumerate(sources)] for track in ("stacks", "locality")}
    objects = [inputs.compile_object(tmp_path / f"o{i}/m.o", source, "-g")
               for i, source in enumerate(sources)]
    files = {"objects": objects, "bitcode": modules, "bitstream": modules,
             "remarks": [cases / "gate" / name / "k.opt.yaml" for name in ("base", "pr")]}
    required = {"annotation_count": {"annotation_type": "auto-init"},
                "remark_keys": {"remark_name": "StackSize", "keys": "NumStackBytes"}}
    for analysis in daemon.get("/v1/analyses").json()["analyses"]:
        name = analysis["name"]
        files["profile"] = profiles["locality" if "=locality" in analysis["help"] else "stacks"]
        # The token counts need a vocabulary, and have the shape of module_size.
        if not analysis.get("media_type") and not name.endswith("token_count"):
            check_table(daemon, name, *(daemon.run_job(name, file, **required.get(name, {}))
                                        for file in files[analysis["input"]]))


def test_compare_a_lacking_column_is_zero(daemon, tmp_path):
    base, head = (daemon.run_job("instruction_distribution", f"define i8 @f(i8 %a) {{\n{body}\n}}"
                                 .encode(), filename="m.ll")
                  for body in ("ret i8 %a", "%b = mul i8 %a, %a\nret i8 %b"))
    [row] = compare(daemon, "instruction_distribution", base, head).rows()
    assert [value for name, value in row.items() if name.lower().startswith("mul_")] == [0, 1, 1]


def test_compare_in_the_layout_of_size_diff(daemon, tmp_path):
    files = [inputs.compile_remarks(tmp_path / f"{name}/m.opt.yaml", source) for name, source in [
        ("a", "void u(int *); void same() {} void gone() {} void f() { int a[9]; u(a); }"),
        ("b", "void u(int *); void same() {} void come() {} void f() { int a[99]; u(a); u(a); }")]]
    jobs = [daemon.run_job("function_size", file) for file in files]
    ours = compare(daemon, "function_size", *jobs, layout="size-diff").expect(200).json()
    theirs = json.loads(llvm("llvm-remarkutil", "size-diff", "--parser=yaml", "--report_style=json",
                             *files).stdout)
    assert list(ours) == list(theirs) and ours["Files"] == {"A": jobs[0]["id"], "B": jobs[1]["id"]}
    for part in ("InBoth", "OnlyInA", "OnlyInB"):
        assert ours[part] and sorted(ours[part], key=str) == sorted(theirs[part], key=str)


def test_compare_overflow_is_an_error(daemon):
    base, head = (daemon.run_job("remark_keys", "--- !Analysis\nPass: p\nName: n\nFunction: f\n"
                                 f"Args:\n  - Cost: '{cost}'\n...\n".encode(),
                                 remark_name="n", keys="Cost") for cost in (-2**62, 2**62))
    assert "'Cost'" in compare(daemon, "remark_keys", base, head).problem(422, "overflow")["detail"]
    assert cells(compare(daemon, "remark_keys", head, base).rows(), "Cost_delta") == [(-2**63,)]


def test_compare_refusals(daemon, cases):
    remarks = cases / "gate/base/k.opt.yaml"
    job = daemon.run_job("remark_count,loops", remarks)
    by_function = daemon.run_job("remark_count", remarks, group_by="function")
    cut = daemon.run_job("remark_count", cases / "damaged-remarks/cut-mid.opt.yaml")
    problem = compare(daemon, "remark_count", job, cut).problem(422, "partial_result")
    assert problem["detail"].startswith("head: ") and cut["id"] in problem["errors_url"]
    assert daemon.get(problem["partial_url"]).rows()
    for reply, cause in [
            (compare(daemon, "remark_count", job, by_function), "same parameters"),
            (compare(daemon, "remarks_yaml", job, job), "only tables"),
            (compare(daemon, "loops", job, job, layout="size-diff"), "function_size"),
            (compare(daemon, "function_size.csv", job, job, layout="size-diff"), "no other format"),
            (daemon.get("/v1/compare/loops", base=job["id"]), "'head' is missing")]:
        assert cause in reply.problem(400, "bad_parameter")["detail"]
    assert "input=" in compare(daemon, "loops", job, cut).problem(404, "not_found")["detail"]


def test_compare_warns_of_hashes_from_another_llvm(start_daemon):
    daemon = start_daemon()
    base, head = (daemon.run_job("function_hashes,properties", TOP / "etc/sample.ll")
                  for _ in range(2))
    assert compare(daemon, "function_hashes", base, head).headers["Irstat-Warnings"] == "0"
    daemon.stop()
    with closing(sqlite3.connect(daemon.state_dir / "irstatd.db")) as database, database:
        database.execute("UPDATE jobs SET outcome = json_set(outcome, '$.llvm_version', '18.1.0') "
                         "WHERE id = ?", [base["id"]])
    daemon.start()
    headers = compare(daemon, "function_hashes", base, head).expect(200).headers
    assert headers["Irstat-Warnings"] == "1" and "LLVM 18.1.0" in headers["Irstat-Warning"]
    assert compare(daemon, "properties", base, head).headers["Irstat-Warnings"] == "0"


def test_compare_follows_the_declared_roles(daemon, cases):
    """Identities and positions stay single columns, and only figures get a difference."""
    types = "function_size,loops,inline_summary,inlining,instruction_count"
    base, head = (folder_job(daemon, types, cases / "gate" / name) for name in ("base", "pr"))
    catalogue = {entry["name"]: entry for entry in daemon.get("/v1/analyses").json()["analyses"]}
    seen = set()
    for table in types.split(","):
        given = {column["name"] for column in compare(daemon, table, base, head).json()["columns"]}
        for column in catalogue[table]["columns"]:
            name, role = column["name"], column["role"]
            if {name, f"{name}_base"} & given:
                seen.add(role)
                assert (name in given) == (role in ("identity", "position")), (table, name)
                assert (f"{name}_delta" in given) == (role == "figure" and column["type"] != "text")
    assert seen == {"identity", "position", "explanation", "figure"}


def test_comments_and_swapped_loops_change_no_row(daemon, tmp_path):
    lines = ["float g(float); static int twice(int a) {\n  return a * 2; }",
             "void f(float *a, float *restrict b, int n) {",
             "  for (int i = 1; i < twice(n); i++) a[i] = a[i - 1] + g(b[i]);",
             "  for (int i = 0; i < n; i++) b[i] += 3;", "}"]

    def job(name, lines):
        inputs.compile_object(tmp_path / name / "k.o", "\n".join(lines), "-O2", "-g",
                              "-fsave-optimization-record")
        return daemon.run_job(",".join(types), corpus_dir=tmp_path / name)

    types = ["remarks", "loops", "inlining", "inline_summary", "function_size", "machine_code"]
    base = job("base", lines)
    commented = job("commented", [line.replace("{", "{\n// A comment.\n") for line in lines])
    assert {name: compare(daemon, name, base, commented).rows() for name in types} == (
        dict.fromkeys(types, []))
    swapped = job("swapped", [*lines[:2], lines[3], lines[2], lines[4]])
    assert compare(daemon, "loops", base, swapped).rows() == []
