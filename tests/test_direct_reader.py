"""The direct reader gives the rows and the errors of LLVM's reader, which verify=1 asks for."""

import re

import pytest

from harness.random_ir import random_module
from harness.readers import (DIRECT_ANALYSES, INPUTS, WRITERS, Sample, compile_program,
                             run_uncached, samples, table_lines)
from harness.tools import run

CLANGS = (14, 19, 22)
BUILDS = [
    "-O0 -g --target=x86_64-linux-gnu",
    "-O2 -g --target=x86_64-linux-gnu",
    "-O1 --target=i686-linux-gnu -flto=thin",
    "-O3 --target=aarch64-linux-gnu -march=armv8-a+sve",
    "-Os --target=arm64-apple-macos12",
    "-O2 --target=x86_64-pc-windows-msvc -fexceptions -fcxx-exceptions",
    "-O2 --target=wasm32 -fwasm-exceptions",
]
# Debian's, since one that comes first on the PATH may have a newer LLVM than the daemon.
RUSTC = "/usr/bin/rustc"

# What LLVM 14, 19 and 22 write, by LLVMBitCodes.h. The codes in between are only read.
CONSTANTS_BLOCK, FUNCTION_BLOCK = 11, 12
CONSTANT_RECORDS = {
    1: "SETTYPE", 2: "NULL", 3: "UNDEF", 4: "INTEGER", 5: "WIDE_INTEGER", 6: "FLOAT",
    7: "AGGREGATE", 8: "STRING", 9: "CSTRING", 10: "CE_BINOP", 11: "CE_CAST", 12: "CE_GEP_OLD",
    13: "CE_SELECT", 14: "CE_EXTRACTELT", 15: "CE_INSERTELT", 16: "CE_SHUFFLEVEC", 17: "CE_CMP",
    19: "CE_SHUFVEC_EX", 20: "CE_INBOUNDS_GEP", 21: "BLOCKADDRESS", 22: "DATA",
    24: "CE_GEP_WITH_INRANGE_INDEX_OLD", 25: "CE_UNOP", 26: "POISON", 27: "DSO_LOCAL_EQUIVALENT",
    29: "NO_CFI_VALUE", 30: "INLINEASM", 31: "CE_GEP_WITH_INRANGE", 32: "CE_GEP", 33: "PTRAUTH",
    34: "PTRAUTH2"}
FUNCTION_RECORDS = {
    1: "DECLAREBLOCKS", 2: "BINOP", 3: "CAST", 6: "EXTRACTELT", 7: "INSERTELT", 8: "SHUFFLEVEC",
    10: "RET", 11: "BR", 12: "SWITCH", 13: "INVOKE", 15: "UNREACHABLE", 16: "PHI", 19: "ALLOCA",
    20: "LOAD", 23: "VAARG", 26: "EXTRACTVAL", 27: "INSERTVAL", 28: "CMP2", 29: "VSELECT",
    31: "INDIRECTBR", 33: "DEBUG_LOC_AGAIN", 34: "CALL", 35: "DEBUG_LOC", 36: "FENCE",
    39: "RESUME", 41: "LOADATOMIC", 43: "GEP", 44: "STORE", 45: "STOREATOMIC", 46: "CMPXCHG",
    47: "LANDINGPAD", 48: "CLEANUPRET", 49: "CATCHRET", 50: "CATCHPAD", 51: "CLEANUPPAD",
    52: "CATCHSWITCH", 55: "OPERAND_BUNDLE", 56: "UNOP", 57: "CALLBR", 58: "FREEZE",
    59: "ATOMICRMW", 60: "BLOCKADDR_USERS", 61: "DEBUG_RECORD_VALUE", 62: "DEBUG_RECORD_DECLARE",
    63: "DEBUG_RECORD_ASSIGN", 64: "DEBUG_RECORD_VALUE_SIMPLE", 65: "DEBUG_RECORD_LABEL",
    66: "DEBUG_RECORD_DECLARE_VALUE"}
# Expressions that no compiler is known to write, and that are left to LLVM's reader.
UNSURE_RECORDS = {"CE_UNOP", "CE_EXTRACTELT", "CE_SHUFVEC_EX"}


def assert_same_tables(daemon, job, verified):
    for analysis in DIRECT_ANALYSES:
        assert table_lines(daemon, job, analysis) == table_lines(daemon, verified, analysis), \
            analysis


def assert_readers_agree(daemon, path):
    """Returns the job that was free to read directly."""
    job, verified = run_uncached(daemon, path), run_uncached(daemon, path, verify=1)
    for ended in (verified, job):
        assert ended["state"] == "succeeded", daemon.errors(ended)
        assert ended["inputs"]["succeeded"] == ended["inputs"]["total"] > 0
    assert verified["inputs"]["direct"] == 0
    assert_same_tables(daemon, job, verified)
    return job


def assert_read_directly(daemon, path):
    inputs = assert_readers_agree(daemon, path)["inputs"]
    assert inputs["direct"] == inputs["total"], "left to LLVM's reader: " + ", ".join(
        module.name for module in (sorted(path.iterdir()) if path.is_dir() else [path])
        if not run_uncached(daemon, module)["inputs"]["direct"])


def assert_refused_alike(daemon, module, message):
    job, verified = run_uncached(daemon, module), run_uncached(daemon, module, verify=1)
    errors = daemon.errors(verified)
    assert errors and all(error["code"] == "bad_bitcode" and message in error["message"]
                          for error in errors), errors
    assert daemon.errors(job) == errors
    assert (job["state"], job["inputs"]) == (verified["state"], verified["inputs"])


@pytest.fixture(scope="module")
def assembled(tmp_path_factory):
    """assembled(sample) is its bitcode, which is written once."""
    folder = tmp_path_factory.mktemp("assembled")

    def bitcode(sample):
        path = folder / f"{sample}.bc"
        return path if path.exists() else sample.assemble(folder)

    return bitcode


@pytest.mark.parametrize("version", CLANGS)
@pytest.mark.parametrize("program", ["constructs.c", "classes.cpp"])
def test_clang_output_is_read_directly(daemon, tmp_path, program, version):
    for flags in BUILDS:
        compile_program(tmp_path / f"{flags.replace(' ', '')}.bc", program, version, *flags.split())
    assert_read_directly(daemon, tmp_path)


@pytest.mark.parametrize("flags", ["-Copt-level=0 -g", "-Copt-level=3"])
def test_rustc_output_is_read_directly(daemon, tmp_path, flags):
    run(RUSTC, "--crate-type=lib", "--emit=llvm-bc", *flags.split(), "--out-dir", tmp_path,
        INPUTS / "programs" / "generics.rs")
    assert_read_directly(daemon, tmp_path / "generics.bc")


@pytest.mark.parametrize("sample", samples("read"), ids=str)
def test_written_ir_is_read_directly(daemon, assembled, sample):
    assert_read_directly(daemon, assembled(sample))


@pytest.mark.parametrize("writer", WRITERS)
def test_random_ir_is_read_directly(daemon, tmp_path, writer):
    for seed in range(10):
        Sample(f"seed{seed}", writer, random_module(seed)).assemble(tmp_path)
    assert_read_directly(daemon, tmp_path)


@pytest.mark.parametrize("sample", samples("unsure"), ids=str)
def test_ir_that_may_be_left_to_llvm_has_the_same_rows(daemon, assembled, sample):
    assert_readers_agree(daemon, assembled(sample))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_phi_that_llvms_reader_mends_has_the_same_rows(daemon, tmp_path, writer):
    """Of two values for one block, it takes the first both times."""
    text = ("define void @f(i1 %c) {\n  br i1 %c, label %next, label %next\n"
            "next:\n  %a = phi void (i1)* [ null, %0 ], [ @f, %0 ]\n  ret void\n}\n")
    assert_readers_agree(daemon, Sample("f", writer, text).assemble(tmp_path, "-disable-verify"))


def test_written_ir_has_every_record(daemon, assembled):
    def records(group):
        names = {CONSTANTS_BLOCK: CONSTANT_RECORDS, FUNCTION_BLOCK: FUNCTION_RECORDS}
        return {names[row["block_id"]][row["code"]] for sample in samples(group)
                for row in daemon.analyze("bitstream_records", assembled(sample))
                if row["block_id"] in names}

    every = {*CONSTANT_RECORDS.values(), *FUNCTION_RECORDS.values()}
    assert records("read") == every - UNSURE_RECORDS
    assert records("unsure") >= UNSURE_RECORDS


@pytest.mark.parametrize("sample", samples("invalid"), ids=str)
def test_invalid_ir_has_the_same_error(daemon, tmp_path, sample):
    message = re.search(r"^; Error: (.*)", sample.text, re.M)[1]
    assert_refused_alike(daemon, sample.assemble(tmp_path, "-disable-verify"), message)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("declared, returned", [("i32", "i64 %wide"), ("void", "i32 %narrow"),
                                                ("i32", "void")])
def test_a_wrong_return_type_has_the_same_error(daemon, tmp_path, writer, declared, returned):
    """llvm-as refuses this even unverified, so one module's header gets another's body."""
    def bitcode(value):
        parameters = "(i32 %narrow, i64 %wide)"
        text = "".join(f"declare {kind} @gives_{kind}{parameters}\n"
                       for kind in ("void", "i32", "i64"))
        text += f"define {value.split()[0]} @f{parameters} {{\n  ret {value}\n}}\n"
        return Sample("f", writer, text).assemble(tmp_path).read_bytes()

    header = bitcode("void" if declared == "void" else f"{declared} %narrow")
    body = bitcode(returned)
    assert len(header) == len(body)
    # The first difference is the function's type, which may straddle two bytes.
    cut = next(at for at in range(len(header)) if header[at] != body[at]) + 2
    (tmp_path / "spliced.bc").write_bytes(header[:cut] + body[cut:])
    assert_refused_alike(daemon, tmp_path / "spliced.bc", "return")


def test_readers_agree_on_which_random_uses_are_dominated(daemon, tmp_path):
    count = 40
    for seed in range(count):
        text = random_module(seed, carelessness=0.003)
        Sample(f"seed{seed}", "22", text).assemble(tmp_path, "-disable-verify")
    job, verified = run_uncached(daemon, tmp_path), run_uncached(daemon, tmp_path, verify=1)
    assert count / 5 < verified["inputs"]["failed"] < count * 4 / 5
    assert daemon.errors(job) == daemon.errors(verified)
    assert_same_tables(daemon, job, verified)
    assert job["inputs"]["direct"] == verified["inputs"]["succeeded"]


@pytest.fixture
def module(assembled):
    return assembled(Sample("calls", "22", (INPUTS / "read" / "calls.ll").read_text()))


@pytest.mark.parametrize("analysis", DIRECT_ANALYSES)
def test_each_analysis_alone_reads_directly(daemon, module, analysis):
    job = run_uncached(daemon, module, [analysis])
    verified = run_uncached(daemon, module, [analysis], verify=1)
    assert table_lines(daemon, job, analysis) == table_lines(daemon, verified, analysis)
    assert (job["inputs"]["direct"], verified["inputs"]["direct"]) == (1, 0)


@pytest.mark.parametrize("analyses", ["parsing", "module_properties,parsing",
                                      "module_properties,function_hashes"])
def test_a_job_that_needs_llvm_reads_nothing_directly(daemon, module, analyses):
    inputs = run_uncached(daemon, module, analyses.split(","))["inputs"]
    assert (inputs["succeeded"], inputs["direct"]) == (1, 0)


def test_only_the_inputs_that_were_read_directly_are_counted(daemon, module, tmp_path):
    (tmp_path / "text.ll").write_bytes((INPUTS / "read" / "calls.ll").read_bytes())
    assert assert_readers_agree(daemon, tmp_path)["inputs"]["direct"] == 0
    (tmp_path / "bitcode.bc").write_bytes(module.read_bytes())
    inputs = assert_readers_agree(daemon, tmp_path)["inputs"]
    assert (inputs["total"], inputs["direct"]) == (2, 1)


def test_rows_that_were_not_verified_never_serve_a_job_that_verifies(start_daemon, tmp_path):
    text = "define void @f() noinline alwaysinline {\n  ret void\n}\n"
    module = Sample("f", "22", text).assemble(tmp_path, "-disable-verify")
    daemon = start_daemon()
    first, again = (daemon.run_job("properties", corpus_dir=module) for _ in range(2))
    assert (first["inputs"]["direct"], again["inputs"]["cached"]) == (1, 1)
    verified = daemon.run_job("properties", corpus_dir=module, verify=1)
    assert "alwaysinline" in daemon.errors(verified)[0]["message"]


def test_a_module_that_is_read_in_two_halves_has_the_same_rows(daemon, tmp_path):
    """Both halves name the same functions, through constants of their own and of the module's."""
    count = 300
    filler = "".join(f"  store volatile i64 {number}, ptr %p\n" for number in range(1200))
    text = ("@table = global [2 x ptr] [ptr @f0, ptr @f299]\n@first = global ptr @f1\n"
            "@shared = global i64 ptrtoint (ptr @f2 to i64)\n")
    text += "".join(
        f"define void @f{number}(ptr %p) {{\n{filler}  call void @f{number * 7 % count}(ptr %p)\n"
        f"  store i64 ptrtoint (ptr @f{number % 5} to i64), ptr %p\n"
        f"  store [2 x ptr] [ptr @f{number}, ptr @f{number // 100}], ptr %p\n  ret void\n}}\n"
        for number in range(count))
    module = Sample("large", "22", text).assemble(tmp_path)
    assert module.stat().st_size > 2.2 * 2**20
    assert_read_directly(daemon, module)
