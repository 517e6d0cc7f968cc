"""The statistics of module_statistics.py, each against LLVM's tools."""

import re
from collections import Counter

import pytest

from harness import inputs, oracles
from harness.tools import llvm

SOURCE = """
struct Shape { virtual double area() const = 0; };
template <class T> T twice(T x) { return x + x; }
static const int weights[] = {3, 1, 4, 1, 5};
static int helper(int i) { return weights[i % 5]; }
void elsewhere(int);
int counter;
double total(Shape **shapes, int count) {
  double sum = 0;
  try {
    for (int i = 0; i < count; i++) { sum += twice(shapes[i]->area()) * helper(i); elsewhere(i); }
  } catch (int) { return -1; }
  return sum;
}
void scale(float *__restrict a, const float *b, int n) { for (int i = 0; i < n; i++) a[i] *= b[i]; }
int idle(int n) { int x = 0; for (int i = 0; i < n; i++) x += 2; __builtin_memset(&counter, 0, 4);
                  return n > 1 ? idle(n - 1) : twice(n); }
extern "C" int other_name(int) __attribute__((alias("_Z4idlei")));
int through_alias() { return other_name(3); }
"""
UNOPTIMIZED = ("-O2", "-Xclang", "-disable-llvm-passes")
GOOD = "define i32 @good() {\n  ret i32 1\n}\n"


@pytest.fixture(scope="module", params=[UNOPTIMIZED, (*UNOPTIMIZED, "-g", "-flto=thin"), ("-O0",)],
                ids=["plain", "debug", "optnone"])
def module(request, tmp_path_factory):
    return inputs.compile_cxx(tmp_path_factory.mktemp("module") / "a.bc", SOURCE, *request.param)


def values(row):
    return {name: value for name, value in row.items()
            if name not in ("project", "module", "function")}


def by_function(rows):
    return {row["function"]: values(row) for row in rows}


def test_sizes(daemon, module):
    bitcode = module.read_bytes()
    assert daemon.analyze("module_size", module)[0]["size"] == len(bitcode)
    [text] = daemon.analyze("module_size_text", module)
    assert text["size"] == len(oracles.module_text(bitcode))
    assert daemon.analyze("get_lowered_size", module)[0]["lowered_size"] == (
        oracles.lowered_size(bitcode))
    assert daemon.analyze("get_opt_lowered_size", module)[0]["post_opt_lowered_size"] == (
        oracles.lowered_size(oracles.optimize(bitcode)))


def test_lowered_size_of_mach_o(daemon, cases):
    wrapped = cases / "apple-wrapper/wrapped.bc"
    assert daemon.analyze("module_size", wrapped)[0]["size"] == 2772
    assert daemon.analyze("get_lowered_size", wrapped)[0]["lowered_size"] == (
        oracles.lowered_size(wrapped.read_bytes())) > 0


def test_names(daemon, module):
    text = oracles.module_text(module.read_bytes()).decode()
    defined = daemon.analyze("defined_function_names", module)
    assert [row["defined_function"] for row in defined] == (
        re.findall(r"^define .*?@(\w+)", text, re.M))
    calls = re.findall(r"^  (?:%\S+ = )?(?:call|invoke) [^@%]*@([\w.]+)\(", text, re.M)
    assert [row["call_names"] for row in daemon.analyze("call_names", module)] == [
        name for name in calls if not name.startswith("llvm.")] != []


DROP_OPTNONE = "-force-remove-attribute=optnone"


def test_hashes(daemon, module):
    def ours(analysis):
        return {row["function"]: row["function_hashes"] for row in daemon.analyze(analysis, module)}

    whole, functions = oracles.hashes(module.read_bytes())
    assert daemon.analyze("module_hashes", module)[0]["module_hashes"] == whole
    assert ours("function_hashes") == functions
    optimized = oracles.optimize(module.read_bytes(), "default<O3>", DROP_OPTNONE)
    assert ours("post_O3_function_hashes") == oracles.hashes(optimized)[1]


@pytest.mark.parametrize("pipeline",
                         ["default<O3>", "function(sroa,instcombine<no-verify-fixpoint>)"])
def test_optimized_module(daemon, module, tmp_path, pipeline):
    optimized = tmp_path / "optimized.bc"
    optimized.write_bytes(
        oracles.optimize(module.read_bytes(), f"forceattrs,{pipeline}", DROP_OPTNONE))
    assert by_function(daemon.analyze("module_properties_O3", module, pipeline=pipeline)) == (
        oracles.module_properties(optimized))
    optimized.write_bytes(oracles.optimize(module.read_bytes(), pipeline))
    [row] = daemon.analyze("module_instruction_distribution_O3", module, pipeline=pipeline)
    assert +Counter(values(row)) == sum(oracles.opcode_counts(optimized).values(), Counter())


def test_post_opt_properties(daemon, module):
    assert by_function(daemon.analyze("post_opt_properties", module)) == {
        name: oracles.post_opt_properties(module, name) for name in oracles.opcode_counts(module)}


@pytest.mark.parametrize("pipeline", [
    "default<O3>",
    "function(sroa,loop-mssa(licm,indvars,loop-deletion),invalidate<all>,verify),cgscc(inline)"])
def test_passes(daemon, module, pipeline):
    expected = {name: oracles.changing_passes(module, name, pipeline)
                for name in oracles.opcode_counts(module)}
    nothing = {column: False for changes in expected.values() for column in changes}
    assert by_function(daemon.analyze("passes", module, pipeline=pipeline)) == {
        name: nothing | changes for name, changes in expected.items()}


def test_types_do_not_disturb_each_other(daemon, module):
    types = ["get_opt_lowered_size", "passes", "get_lowered_size", "duplicates", "module_size_text",
             "module_properties_O3", "function_hashes", "post_opt_properties", "properties"]
    together = daemon.run_job(",".join(types), module, cache=0)
    for name in types:
        assert daemon.result(together, name) == daemon.analyze(name, module, cache=0), name


def test_parsing_gives_a_row_for_a_bad_module(daemon, cases):
    job = daemon.run_job("parsing", corpus_dir=cases / "bad-bitcode")
    rows = {row["module"]: row for row in daemon.result(job, "parsing")}
    assert job["state"] == "succeeded"
    assert {name for name, row in rows.items() if row["parseable"]} == {"text-named.bc"}
    assert all(bool(row["error"]) != row["parseable"] for row in rows.values()) and len(rows) == 4


def test_joined_layout_is_the_scripts(daemon, tmp_path):
    (tmp_path / "p.tar").write_bytes(inputs.tar({"d/a.ll": GOOD}))
    for analysis, header, suffix in (("parsing", "parseable,name", ""),
                                     ("function_hashes", "function_hashes,name", ":good")):
        lines = daemon.post(f"/v1/analyze/{analysis}.csv", corpus_dir=tmp_path,
                            names="joined").expect(200).text.splitlines()
        assert lines[0] == header
        assert lines[1].endswith(f",{tmp_path}/p.tar:./d/a.ll{suffix}")


def test_unknown_target_fails_only_what_needs_one(daemon):
    upload = inputs.tar({"odd.ll": 'target triple = "xyzzy-none-none"\n' + GOOD, "good.ll": GOOD})
    needy = ["get_lowered_size", "module_properties_O3", "post_opt_properties", "passes"]
    job = daemon.run_job(",".join(["properties", *needy]), upload)
    assert [(row["module"], row["analysis"], row["code"]) for row in daemon.errors(job)] == [
        ("odd.ll", name, "unknown_target") for name in needy]
    assert len(daemon.result(job, "properties")) == 2


def test_optimizer_crash_fails_one_function_or_one_analysis(daemon):
    # With this option the pass aborts on a function that one run leaves unfinished.
    pipeline = "function(instcombine<max-iterations=0;verify-fixpoint>)"
    text = GOOD + "define i32 @bad(i32 %x) {\n  %y = add i32 %x, 0\n  ret i32 %y\n}\n" + (
        GOOD.replace("good", "later"))
    job = daemon.run_job("post_opt_properties,passes,module_properties_O3,properties",
                         text.encode(), pipeline=pipeline)
    errors = daemon.errors(job)
    assert [(row["analysis"], row["function"], row["code"]) for row in errors] == [
        ("post_opt_properties", "bad", "worker_crashed"), ("passes", "bad", "worker_crashed"),
        ("module_properties_O3", "", "worker_crashed")]
    assert all("fixpoint" in row["message"] for row in errors)
    for name in ("post_opt_properties", "passes"):
        assert [row["function"] for row in daemon.result(job, name, partial=1)] == ["good", "later"]
    assert len(daemon.result(job, "properties")) == 3


def test_time_limit_fails_one_function(start_daemon):
    daemon = start_daemon("--time-limit", 2)
    endless = """define void @endless(ptr %p) {
      br label %loop
    loop:
      %i = phi i32 [0, %0], [%next, %loop]
      store volatile i32 %i, ptr %p
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, 900000
      br i1 %more, label %loop, label %end, !llvm.loop !0
    end:
      ret void
    }
    !0 = distinct !{!0, !1}
    !1 = !{!"llvm.loop.unroll.count", i32 900000}
    """
    job = daemon.run_job("post_opt_properties", (endless + GOOD).encode())
    assert [(row["function"], row["code"]) for row in daemon.errors(job)] == [
        ("endless", "time_limit")]
    assert [row["function"] for row in daemon.result(job, "post_opt_properties", partial=1)] == [
        "good"]


@pytest.mark.parametrize("pipeline", ["default<O9>", "no-such-pass", "function(sroa", ""])
def test_bad_pipeline_is_refused_at_once(daemon, pipeline):
    reply = daemon.post("/v1/jobs", GOOD.encode(), type="passes", pipeline=pipeline)
    assert "pipeline" in reply.problem(400, "bad_parameter")["detail"]


def test_assembly_cannot_read_the_servers_files(daemon, tmp_path):
    (tmp_path / "secret").write_bytes(b"\x90" * 100)
    text = f'module asm ".incbin \\22{tmp_path}/secret\\22"\n' + GOOD
    assert oracles.lowered_size(text.encode()) > 100
    reply = daemon.post("/v1/analyze/get_lowered_size", text.encode())
    assert "incbin" in reply.problem(422, "analysis_failed")["detail"]


def test_newer_bitcode_names_both_versions_and_keeps_its_bitstream(daemon):
    bitcode = llvm("llvm-as", input=GOOD.encode()).stdout
    [row] = daemon.analyze("bitstream_summary", bitcode)
    # The string is an array of 6-bit characters, where '2' is 54 and '9' is 61.
    bits = int.from_bytes(bitcode[:64], "little")
    pattern = sum((ord(c) - ord("A") + 26) << 6 * i for i, c in enumerate("LLVM"))
    start = next(at for at in range(400) if bits >> at & (1 << 24) - 1 == pattern) + 24
    bits = bits & ~(63 << start) | 61 << start
    newer = bits.to_bytes(64, "little") + bitcode[64:]
    producer = "LLVM9" + row["producer"][5:]
    assert daemon.analyze("bitstream_summary", newer)[0]["producer"] == producer
    reply = daemon.post("/v1/analyze/properties", newer)
    detail = reply.problem(422, "unsupported_version")["detail"]
    assert producer in detail and daemon.get("/v1/analyses").json()["llvm_version"] in detail
