"""The files and remarks of other targets and front ends than clang on Linux."""

import re

import pytest

from harness.inputs import assemble, compile_c, compile_object, compile_remarks, tar, yaml_remark
from harness.tools import llvm

IR = "module_properties"
HIP = ["-x", "hip", "-nogpuinc", "-nogpulib", "-O2", "-cuid=k", "--offload-arch=gfx906",
       "--offload-arch=gfx90a"]
KERNEL = """
extern "C" int hipLaunchKernel(const void *, struct dim3, struct dim3, void **, unsigned long,
                               void *);
struct dim3 { unsigned x, y, z; };
extern "C" __attribute__((global)) void flip(volatile float *p) {
  float kept[WIDTH];
  _Pragma("unroll") for (int i = 0; i < WIDTH; i++) kept[i] = p[i];
  _Pragma("unroll") for (int i = 0; i < WIDTH; i++) p[i] = kept[WIDTH - 1 - i];
}
"""
DEVICE_ONLY = ["--no-offload-new-driver", "--offload-device-only", "--gpu-bundle-output"]
OFFLOADS = {
    "section": ["--offload-new-driver", "-fgpu-rdc", "-c"],
    "within bitcode": ["--offload-new-driver", "-fgpu-rdc", "-flto", "-c"],
    "a section each": ["--no-offload-new-driver", "-fgpu-rdc", "-c"],
    "bundle": [*DEVICE_ONLY, "-emit-llvm", "-c"],
    "compressed bundle": [*DEVICE_ONLY, "-emit-llvm", "-c", "--offload-compress"],
    "text bundle": [*DEVICE_ONLY, "-emit-llvm", "-S"],
}


def functions(daemon, source, **query):
    return {(row["module"], row["function"]) for row in daemon.analyze(IR, source, **query)}


def compile_hip(folder, *flags, width=16):
    folder.mkdir(exist_ok=True)
    (folder / "k.hip").write_text(KERNEL)
    return llvm("clang", *HIP, f"-DWIDTH={width}", *flags, "k.hip", cwd=folder)


@pytest.mark.parametrize("target, format", [
    ("x86_64-pc-windows-msvc", "coff"), ("aarch64-pc-windows-msvc", "coff"),
    ("i686-w64-mingw32", "gnu"), ("wasm32", "gnu"), ("arm64-apple-macos13", "darwin")])
def test_embedded_bitcode_in_objects_and_libraries(daemon, tmp_path, target, format):
    names = {"a.o": "first", "a_name_too_long_for_a_header.o": "second"}
    for name, function in names.items():
        compile_object(tmp_path / name, f"int {function}(int a) {{ return a; }}",
                       f"--target={target}", "-fembed-bitcode=all")
    llvm("llvm-ar", f"--format={format}", "rc", "all.lib", *names, cwd=tmp_path)
    assert functions(daemon, tmp_path / "a.o", filename="a.o") == {("a.o", "first")}
    assert functions(daemon, tar({"all.lib": tmp_path / "all.lib"}, "gz")) == {
        (f"all.lib/{name}", function) for name, function in names.items()}


@pytest.mark.parametrize("form", OFFLOADS)
def test_device_modules_are_inputs(daemon, tmp_path, form):
    compile_hip(tmp_path, *OFFLOADS[form], "-o", "k")
    for source in tmp_path / "k", tar({"k": tmp_path / "k"}, "gz"):
        on_devices = {each for each in functions(daemon, source, filename="k") if each[0] != "k"}
        assert on_devices == {("k/gfx906", "flip"), ("k/gfx90a", "flip")}


@pytest.mark.parametrize("form", ["bundle", "compressed bundle", "text bundle"])
def test_a_cut_bundle_fails(daemon, tmp_path, form):
    compile_hip(tmp_path, *OFFLOADS[form], "-o", "k")
    job = daemon.run_job(IR, (tmp_path / "k").read_bytes()[:-200])
    assert "bad_archive" in {row["code"] for row in daemon.errors(job)}


def test_device_code_with_no_bitcode_is_named(daemon, tmp_path):
    compile_hip(tmp_path, "--no-offload-new-driver", "-c", "-o", "k.o")
    module = compile_c(tmp_path / "a.bc", "int a(void) { return 1; }")
    job = daemon.run_job(IR, tar({"k.o": tmp_path / "k.o", "a.bc": module}))
    assert [warning.split(":")[0] for warning in job["warnings"]] == [
        "skipped k.o/gfx906", "skipped k.o/gfx90a"]
    rows = daemon.analyze("machine_code", tmp_path / "k.o", filename="k.o")
    assert {("k.o/gfx906", "flip"), ("k.o/gfx90a", "flip")} < {
        (row["module"], row["function"]) for row in rows}


def kernel_remarks(folder, width):
    """The remarks for both GPUs, and what the compiler printed of them."""
    printed = compile_hip(folder, "--offload-device-only", "--no-gpu-bundle-output", "-S",
                          "-gline-tables-only", "-fsave-optimization-record",
                          "-Rpass-analysis=kernel-resource-usage", width=width).stderr.decode()
    return tar({path.name: path for path in folder.glob("*.yaml")}), printed


def test_gpu_kernels_are_as_the_compiler_prints_them(daemon, tmp_path):
    remarks, printed = kernel_remarks(tmp_path, 200)
    rows = daemon.analyze("gpu_kernels", remarks)
    assert [(row["function"], row["architecture"]) for row in rows] == [
        ("flip", "gfx906"), ("flip", "gfx90a")]
    for column, label in {"vgprs": " VGPRs", "sgprs": "TotalSGPRs", "vgpr_spills": "VGPRs Spill",
                          "occupancy": r"SIMD\]", "scratch_bytes": r"lane\]"}.items():
        assert [str(row[column]) for row in rows] == re.findall(rf"{label}: (\d+)", printed)
    for group in {}, {"collect_per_function": 1}:
        sums = daemon.analyze("remark_keys", remarks, collect_per_module=1, keys="NumVGPR", **group)
        assert [(row["module"], row["NumVGPR"]) for row in sums] == [
            (row["module"], row["vgprs"]) for row in rows]


def test_the_gate_warns_of_gpu_resources(daemon, tmp_path):
    lean, heavy = (kernel_remarks(tmp_path / str(width), width)[0] for width in (16, 200))

    def said(base, head):
        job = daemon.run_job("gpu_kernels", base)
        findings = daemon.post("/v1/gate", head, base=job["id"]).json()["findings"]
        return sorted((each["level"], re.sub(r" (fell|grew) .*", "", each["message"]))
                      for each in findings if each["rule"] == "gpu_resources")

    assert said(lean, heavy) == [("warn", f"{what} on {gpu}") for what in
                                 ("occupancy", "spilled registers") for gpu in ("gfx906", "gfx90a")]
    assert said(heavy, lean) == said(lean, lean) == []


def test_the_gate_says_when_it_cannot_see_gpu_kernels(daemon, tmp_path):
    compile_hip(tmp_path, "-c", "-o", "k.o")
    job = daemon.run_job("machine_code", tar({"k.o": tmp_path / "k.o"}))
    assert job["warnings"] == []
    report = daemon.post("/v1/gate", base=job["id"], head=job["id"]).json()
    assert "GPU kernels, such as those in k.o/gfx906, were not judged" in str(report["warnings"])


def test_swift_inlining(daemon):
    remarks = (yaml_remark("Passed", "sil-inliner", "sil.Inlined", "'$s1a1fyyF'", [
        "Callee: '\"A.g()\"'", "String: ' inlined into '", "Caller: '\"A.f()\"'"])
        + yaml_remark("Missed", "sil-inliner", "sil.NoInlinedCost", "'$s1a1fyyF'", [
            "String: 'Not profitable to inline function '", "Callee: '\"A.h()\"'"]))
    rows = daemon.analyze("inlining", remarks.encode())
    assert [(row["callee"], row["inlined"], row["refused"]) for row in rows] == [
        ("A.g()", 1, 0), ("A.h()", 0, 1)]


def test_mlir_arguments_stay_apart(daemon):
    remark = yaml_remark("Missed", "tiling", "Tile", "f", ["Remark: no tile", "trips: '64'"])
    assert daemon.analyze("remarks", remark.encode())[0]["message"] == "no tile; trips: 64"


@pytest.mark.parametrize("file, has_pragma", [("a.c", True), ("a.d", False), ("a.zig", False)])
def test_advice_has_only_the_languages_own_syntax(daemon, tmp_path, file, has_pragma):
    source = (f'#line 1 "{file}"\n'
              "float f(float *a, int n) { float s = 0; while (n--) s += a[n]; return s; }\n")
    remarks = compile_remarks(tmp_path / "a.opt.yaml", source)
    advice = daemon.analyze("loops", remarks)[0]["advice"]
    assert "rounding" in advice and ("#pragma" in advice) == has_pragma


def test_text_from_an_older_llvm(daemon):
    old = b"%pair = type { i64 }\ndefine void @make(%pair* sret %out) {\n  ret void\n}\n"
    detail = daemon.post(f"/v1/analyze/{IR}", old).problem(422, "unsupported_version")["detail"]
    assert "older LLVM" in detail and "Send bitcode" in detail and "line 2" in detail
    daemon.post(f"/v1/analyze/{IR}", old.replace(b"%pair*", b"ptr")).problem(422, "bad_bitcode")


@pytest.mark.parametrize("analysis", ["module_properties_O3", "post_opt_properties", "passes"])
def test_a_target_with_no_back_end_is_optimized(daemon, tmp_path, analysis):
    module = assemble(tmp_path / "a.bc", 'target triple = "spir64"\ndefine i32 @f(i32 %a) {\n'
                      "  %b = add i32 %a, 0\n  ret i32 %b\n}\n")
    job = daemon.run_job(analysis, module)
    assert "no back end for the target 'spir64'" in job["warnings"][0]
    rows = daemon.result(job, analysis)
    assert rows and rows[0].get("TotalInstructionCount", 1) == 1


@pytest.mark.parametrize("names, word", [("f", "(match)"), ("g", "(!mismatch!)")])
def test_check_hash_as_bcanalyzer(daemon, tmp_path, names, word):
    module = assemble(tmp_path / "a.bc", "define void @f() {\n  ret void\n}\n", "--module-hash")
    expected = llvm("llvm-bcanalyzer", "--dump", f"--check-hash={names}", module).stdout.decode()
    dump = daemon.post("/v1/analyze/bitstream_dump", module, check_hash=names).expect(200).text
    line, = re.findall("<HASH.*", dump)
    assert line in expected and word in line
    job = daemon.run_job("bitstream_report", module, check_hash=names)
    assert ["does not match" in each for each in job["warnings"]] == [True] * (names == "g")


def test_block_info_as_bcanalyzer(daemon, tmp_path):
    compile_object(tmp_path / "a.o", "int f(int a) { return a; }", "-O2",
                   "-fsave-optimization-record=bitstream")
    whole = (tmp_path / "a.opt.bitstream").read_bytes()
    end = 12 + 4 * int.from_bytes(whole[8:12], "little")
    (tmp_path / "bare").write_bytes(whole[:4] + whole[end:])
    parts = {"input": tmp_path / "bare", "block_info": tmp_path / "a.opt.bitstream"}
    expected = llvm("llvm-bcanalyzer", "--dump", "--block-info=a.opt.bitstream", "bare",
                    cwd=tmp_path).stdout.decode()
    dump = daemon.post_form("/v1/analyze/bitstream_dump", parts).expect(200).text
    assert dump.partition("Summary of")[0] == expected.partition("Summary of")[0]
    assert "(Remark)" in daemon.post_form("/v1/analyze/bitstream_report", parts).expect(200).text
    daemon.post("/v1/analyze/bitstream_dump", tmp_path / "bare").problem(422, "bad_bitstream")
    parts["block_info"] = b"words"
    daemon.post_form("/v1/analyze/bitstream_dump", parts).problem(400, "bad_parameter")
