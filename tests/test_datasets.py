"""What a module is, samples, export, and agreement with module_statistics.py."""

import hashlib
import io
import json
import tarfile

import pytest

from harness import inputs, oracles, parquet
from harness.tools import CASES, llvm, run

COMPILE = CASES / "parquet"
TWO = "int f(int x) { return x + 1; }\nint g(int x) { return f(x) * 3; }"


def test_modules_of_a_built_package(daemon, tmp_path):
    module = inputs.compile_c(tmp_path / "m.bc", TWO).read_bytes()
    commands = {"a": "-cc1\0-x\0c++\0", "b": "-I/usr/c++/12\0-I/x/c++\0", "c": "-I/x/c++\0",
                "d": ""}
    packed = inputs.tar({
        "corpus_description.json": json.dumps({"modules": list(commands)}),
        "build_manifest.json": json.dumps({"license": "Zlib", "sources": [],
                                           "targets": [{"name": "zlib"}]}),
        **{f"{name}.bc": module for name in commands},
        **{f"{name}.cmd": command for name, command in commands.items()}}, "gz")
    rows = daemon.analyze("modules", packed)
    assert [row["language"] for row in rows] == ["cpp", "cpp", "c", "c"]
    assert {(row["license"], row["package"], row["bytes"], row["sha256"]) for row in rows} == {
        ("Zlib", "spack:zlib", len(module), hashlib.sha256(module).hexdigest())}
    assert f'target triple = "{rows[0]["triple"]}"'.encode() in oracles.module_text(module)
    assert rows[0]["producer"].startswith("LLVM")


def test_rust_is_a_language_and_has_a_summary(daemon, tmp_path):
    (tmp_path / "a.rs").write_text("pub fn f(x: &[u8]) -> Vec<u8> { x.to_vec() }")
    run("rustc", "--crate-type=lib", "--emit=llvm-bc", "a.rs", cwd=tmp_path)
    inputs.compile_c(tmp_path / "thin.bc", TWO, "-flto=thin")
    assert [row["module"] for row in daemon.analyze(
        "modules", corpus_dir=tmp_path, language_filter="rust")] == ["a.bc"]
    assert [row["size"] for row in daemon.analyze(
        "module_size_text", corpus_dir=tmp_path, summary=1)] == [
        len(llvm("llvm-dis", "-", input=(tmp_path / name).read_bytes()).stdout)
        for name in ("a.bc", "thin.bc")]


def test_a_sample(daemon):
    packed = inputs.tar({f"{number}.ll": "; ModuleID = 'a'" for number in range(1000)})

    def sampled(**query):
        job = daemon.run_job("modules", packed, **query)
        names = {row["module"] for row in daemon.result(job, "modules")}
        assert job["inputs"]["skipped"] == 1000 - len(names)
        return names

    tenth = sampled(sample=0.1, seed=7)
    assert 70 < len(tenth) < 130 and tenth == sampled(sample=0.1, seed=7) != sampled(sample=0.1)
    assert tenth < sampled(sample=0.5, seed=7) < sampled(sample=1)
    for bad in ({"sample": 0}, {"sample": "10%"}, {"sample": "nan"}, {"seed": 1}):
        daemon.post("/v1/jobs", packed, **bad).problem(400, "bad_parameter")


def test_fingerprints_are_those_of_duplicates(daemon):
    columns = "project,module,function,fingerprint,instructions"
    every = daemon.analyze("function_fingerprints", corpus_dir=COMPILE)
    assert len(every) == 20
    twice = inputs.tar({name: COMPILE / "c/train-0.parquet" for name in "ab"})
    assert daemon.analyze("function_fingerprints", twice) == daemon.analyze(
        "duplicates", twice, where="kind:eq:function", columns=columns)


def export(daemon, table, source=COMPILE, **query):
    return daemon.post_form("/v1/analyze/export", {"table": table}, corpus_dir=source, **query)


@pytest.mark.parametrize("container", ["tar", "parquet"])
@pytest.mark.parametrize("extension", ["csv", "json", "ndjson", "parquet"])
def test_an_export_reads_back(daemon, extension, container):
    job = daemon.run_job("modules", corpus_dir=COMPILE)
    table = daemon.get(f"/v1/query.{extension}", job=job["id"],
                       sql="SELECT * FROM modules WHERE license IS NOT 'Apache-2.0'").body
    columns = "license,package,sha256" + ",language" * (container == "parquet")
    content = export(daemon, table, container=container).expect(200).body
    kept = daemon.result(job, "modules", where="license:ne:Apache-2.0", columns=columns)
    assert len(kept) == 4 and daemon.analyze("modules", content, columns=columns) == kept
    if container == "parquet" and extension == "csv" and parquet.is_installed():
        assert [hashlib.sha256(row["content"]).hexdigest() for row in parquet.read(content)[1]] == [
            row["sha256"] for row in kept]


def test_an_export_of_functions_as_text(daemon, tmp_path):
    inputs.compile_c(tmp_path / '=a,"b".bc', TWO, "-g", "-O0")
    table = b'\xef\xbb\xbffunction,Module\r\ng,"\'=a,""b"".bc"\r\nh,"\'=a,""b"".bc"\r\n\r\n'

    def text(**query):
        reply = export(daemon, table, tmp_path, as_text=1, **query).expect(200)
        with tarfile.open(fileobj=io.BytesIO(reply.body)) as packed:
            module = packed.extractfile("./00000000.ll").read()
        llvm("llvm-as", "-o", "/dev/null", input=module)
        return module.decode(), int(reply.headers["Irstat-Warnings"])

    plain, warnings = text()
    assert (plain.count("define "), warnings) == (1, 1) and "alloca" in plain and "!dbg" in plain
    lean, _ = text(strip_debug=1, pipeline="mem2reg")
    assert "alloca" not in lean and "!dbg" not in lean and "@g(" in lean
    whole, warnings = text(whole_modules=1)
    assert (whole.count("define "), warnings) == (2, 0)


@pytest.mark.parametrize("separator", [b";", b"\t", b", "])
def test_a_table_as_a_spreadsheet_saves_it(daemon, separator):
    table = b"project,module\nc,train-0.parquet/1\n,\n  \ncpp,train-0.parquet/0\n"
    assert export(daemon, table.replace(b",", separator)).expect(200).body == export(
        daemon, b"module,project\ntrain-0.parquet/1,c\ntrain-0.parquet/0,cpp").expect(200).body


@pytest.mark.parametrize("table, status, cause", [
    (b"name\na.bc\n", 400, "no column 'module'"), (b"module\n", 400, "no rows"),
    (b'module\n"a', 400, "quoted"), (b"module\nother.bc\n", 422, "other.bc")])
def test_a_table_that_exports_nothing(daemon, table, status, cause):
    assert cause in export(daemon, table).expect(status).json()["detail"]


def test_optnone_is_dropped_where_the_script_drops_it(daemon, tmp_path):
    module = inputs.compile_c(tmp_path / "k.bc", (CASES / "optnone/k.c").read_text(), "-O0")
    job = daemon.run_job("module_properties_O3,post_O3_function_hashes,"
                         "module_instruction_distribution_O3", module)
    assert [row["TotalInstructionCount"] for row in daemon.result(job, "module_properties_O3")
            ] == [15, 2, 40]
    optimized = oracles.optimize(module.read_bytes(), "default<O3>",
                                 "-force-remove-attribute=optnone")
    assert {row["function"]: row["function_hashes"] for row in daemon.result(
        job, "post_O3_function_hashes")} == oracles.hashes(optimized)[1]
    assert daemon.result(job, "module_instruction_distribution_O3")[0]["Alloca"] > 0


def test_cpu(daemon, tmp_path):
    source = "void f(int *restrict a, int n) { for (int i = 0; i < n; i++) a[i] *= a[i] + 3; }"
    flags = "--target=x86_64-linux-gnu", "-O2", "-Xclang", "-disable-llvm-passes"
    plain = inputs.compile_c(tmp_path / "a.bc", source, *flags)
    (tmp_path / "b").mkdir()
    native = inputs.compile_c(tmp_path / "b/a.bc", source, *flags, "-march=znver4")
    for analysis in ("module_properties_O3", "post_opt_properties", "get_opt_lowered_size"):
        assert daemon.analyze(analysis, plain) != daemon.analyze(
            analysis, plain, cpu="znver4") == daemon.analyze(analysis, native)
    assert "zen4" in daemon.post("/v1/analyze/module_properties_O3", plain, cpu="zen4").problem(
        422, "unknown_target")["detail"]


def test_passes_of_chosen_functions(daemon, tmp_path):
    module = inputs.compile_c(tmp_path / "a.bc", TWO)
    both = daemon.analyze("passes", module)
    assert daemon.analyze("passes", module, include="g") == both[1:]
    assert daemon.analyze("passes", module, exclude="g") == both[:1]


def test_a_tokenizer_json_is_told_what_to_send(daemon):
    reply = daemon.post_form("/v1/analyze/hf_token_count", {"vocab_path": b'{"model": {}}'},
                             corpus_dir=COMPILE)
    assert "tokenizer.model" in reply.problem(400, "bad_parameter")["detail"]


def test_merges_of_more_rows_than_are_held_in_memory(daemon):
    """The second file repeats some names, and the names do not come in their own order."""
    def remarks(numbers):
        return "".join(f"--- !Passed\nPass: inline\nName: Inlined\nFunction: f{number}\nArgs:\n"
                       f"  - Callee: f{number}\n  - Size: '{number}'\n...\n" for number in numbers)
    count = 260_000
    job = daemon.run_job("remark_count,remark_keys,inline_summary", inputs.tar({
        "a.opt.yaml": remarks(range(count)), "b.opt.yaml": remarks(range(0, count, 1000))}),
        group_by="function", collect_per_function=1, cache=0)

    def rows(analysis, *columns):
        table = daemon.get(f"/v1/jobs/{job['id']}/results/{analysis}.csv", header=0,
                           columns=",".join(columns)).expect(200).text
        return table.splitlines()

    copies = {f"f{number}": 1 + (number % 1000 == 0) for number in range(count)}
    counted = [f"{name},{copies[name]}" for name in sorted(copies)]
    assert rows("remark_count", "Function", "Count") == counted
    assert rows("inline_summary", "callee", "Inlined") == counted
    assert rows("remark_keys", "Size") == [str(int(name[1:]) * copies[name]) for name in copies]
