"""Function properties and opcode counts, and the reading of modules beneath them."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import oracles
from harness.inputs import assemble, compile_cxx
from harness.tools import llvm

IR = Path(__file__).parent / "ir"
LLVM_MAJOR = int(re.search(rb"version (\d+)", llvm("opt", "--version").stdout)[1])
ONE_FUNCTION = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n"
CXX = """
struct Guard { ~Guard(); virtual int value(int x) { return x ? value(x - 1) : 0; } };
void risky(double);
static int depth(int n) { return n < 2 ? n : depth(n - 1) * depth(n - 2); }
float sum(const float *items, int n) {
  Guard guard;
  float total = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < depth(i); j++)
      try { risky(total += items[j]); } catch (int) { break; }
  return total;
}
"""


@pytest.fixture(scope="module", params=["control-flow", "operands", "uses", "-O0", "-O2"])
def module(request, tmp_path_factory):
    output = tmp_path_factory.mktemp("module") / "module.bc"
    if request.param.startswith("-O"):
        return compile_cxx(output, CXX, "-g", request.param)
    return assemble(output, (IR / f"{request.param}.ll").read_text())


def counts(row):
    return {key: value for key, value in row.items()
            if key not in ("project", "module", "function")}


def assert_same_properties(rows, expected):
    """LLVM 19 prints only some of the 49."""
    assert [row["function"] for row in rows] == list(expected)
    for row in rows:
        wanted = expected[row["function"]]
        assert len(counts(row)) == 49 and len(wanted) >= 44
        assert [item for item in row.items() if item[0] in wanted] == list(wanted.items()), row


def only_error(daemon, source):
    job = daemon.run_job("module_properties", source, filename="input")
    [error] = daemon.errors(job)
    return error


def test_module_properties_equal_opt(daemon, module):
    assert_same_properties(daemon.analyze("module_properties", module),
                           oracles.module_properties(module))


def test_properties_equal_extract_and_opt(daemon, module):
    expected = {function: oracles.extracted_properties(module, function)
                for function in oracles.module_properties(module)}
    assert_same_properties(daemon.analyze("properties", module), expected)


def test_opcodes_equal_llvm_dis(daemon, module):
    expected = oracles.opcode_counts(module)
    rows = daemon.analyze("instruction_distribution", module)
    assert {row["function"]: Counter(counts(row)) for row in rows} == expected
    [total] = daemon.analyze("module_instruction_distribution", module)
    assert Counter(counts(total)) == sum(expected.values(), Counter())
    assert [name for name in counts(total) if not name.startswith("UserOp")] == oracles.OPCODES


def test_types_in_one_job_do_not_affect_each_other(daemon):
    types = ["properties", "module_properties", "instruction_distribution"]
    job = daemon.run_job(",".join(types), IR / "uses.ll", cache=0)
    for name in types:
        assert daemon.result(job, name) == daemon.analyze(name, IR / "uses.ll", cache=0)


def random_function(generator, name):
    size = generator.randint(1, 40)
    reach = generator.choice([2, 4, size])
    lines = [f"define void @{name}(i32 %x) {{", "  br label %b0"]
    for block in range(size):
        near = range(max(0, block - reach), min(size, block + reach + 1))
        default = min(block + 1, size - 1) if generator.random() < 0.9 else generator.choice(near)
        cases = " ".join(f"i32 {case}, label %b{generator.choice(near)}"
                         for case in range(generator.choice([0, 0, 1, 1, 2])))
        lines.append(f"b{block}:\n  switch i32 %x, label %b{default} [{cases}]")
    return "\n".join(lines) + "\n}\n"


def test_loops_of_random_graphs_equal_opt(daemon, tmp_path):
    generator = random.Random(1)
    text = "".join(random_function(generator, f"f{index}") for index in range(500))
    graphs = assemble(tmp_path / "graphs.bc", text)
    assert_same_properties(daemon.analyze("module_properties", graphs),
                           oracles.module_properties(graphs))


def test_a_deep_nest_of_loops(daemon):
    depth = 5000
    heads = [f"h{level}:\n  br label %h{level + 1}\n" for level in range(depth)]
    latches = [f"l{level + 1}:\n  br i1 %c, label %h{level}, label %l{level}\n"
               for level in range(depth)]
    text = (f"define void @nest(i1 %c) {{\n  br label %h0\n{''.join(heads + latches)}"
            f"h{depth}:\n  br label %l{depth}\nl0:\n  ret void\n}}\n")
    [row] = daemon.analyze("module_properties", text.encode())
    assert (row["MaxLoopDepth"], row["TopLevelLoopCount"]) == (depth, 1)


def test_unnamed_functions_go_by_their_numbers(daemon):
    text = (b"@0 = global i8 0\ndeclare void @1()\n"
            b"define void @2() {\n  ret void\n}\ndefine void @3() {\n  unreachable\n}\n")
    rows = daemon.analyze("instruction_distribution", text)
    assert [(row["function"], row["Ret"]) for row in rows] == [("@2", 1), ("@3", 0)]


def test_a_body_that_extraction_drops_has_a_row(daemon):
    text = ONE_FUNCTION.replace("define", "define available_externally").encode()
    [row] = daemon.analyze("properties", text)
    assert (row["function"], row["Uses"], row["TotalInstructionCount"]) == ("f", 1, 1)


def test_a_module_with_no_bodies(daemon):
    text = b"declare void @f()\n"
    assert daemon.analyze("properties", text) == []
    [row] = daemon.analyze("module_instruction_distribution", text)
    assert set(counts(row).values()) == {0}


@pytest.mark.parametrize("start, line_end", [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_text_reads_as_bitcode_does(daemon, start, line_end):
    source = IR / "control-flow.ll"
    text = start + source.read_bytes().replace(b"\n", line_end)
    assert_same_properties(daemon.analyze("module_properties", text),
                           oracles.module_properties(source))


def test_modules_that_share_a_stream(daemon, tmp_path):
    parts = [assemble(tmp_path / f"{name}.bc", ONE_FUNCTION.replace("@f", f"@{name}"))
             for name in ("first", "second", "third")]
    for flags in ([], ["-b"]):
        llvm("llvm-cat", *flags, *parts, "-o", tmp_path / "all.bc")
        rows = daemon.analyze("properties", tmp_path / "all.bc")
        assert [row["function"] for row in rows] == ["first", "second", "third"]


def test_a_mistake_in_text_names_its_line(daemon):
    error = only_error(daemon, ONE_FUNCTION.replace("ret i32 %x", "ret i32 %y").encode())
    assert error["code"] == "bad_bitcode"
    assert "line 2, column 11: use of undefined value '%y'" in error["message"]


def test_invalid_ir_is_refused(daemon, tmp_path):
    text = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n"
    bitcode = assemble(tmp_path / "invalid.bc", text, "-disable-verify")
    for source in (text.encode(), bitcode.read_bytes()):
        error = only_error(daemon, source)
        assert error["code"] == "bad_bitcode"
        assert "in function f: Instruction does not dominate all uses" in error["message"]


def test_broken_debug_info_is_dropped_as_opt_drops_it(daemon, tmp_path):
    source = tmp_path / "broken.ll"
    source.write_text(ONE_FUNCTION + "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!0}\n"
                      '!0 = !{i32 2, !"Debug Info Version", i32 3}\n')
    assert_same_properties(daemon.analyze("module_properties", source),
                           oracles.module_properties(source))


def identification_block(producer):
    """Block 13 with 6-bit abbreviation ids, so that it is all 6-bit chunks: two plain records."""
    characters = [chunk for byte in producer.encode() for chunk in (byte & 31 | 32, byte >> 5)]
    chunks = [3, 1, len(producer), *characters, 3, 2, 1, 0, 0]
    words = (len(chunks) * 6 + 31) // 32
    body = sum(chunk << 6 * index for index, chunk in enumerate(chunks))
    return (1 | 13 << 2 | 6 << 10 | words << 32 | body << 64).to_bytes(8 + 4 * words, "little")


def test_newer_bitcode_names_both_versions(daemon, tmp_path):
    bitcode = assemble(tmp_path / "f.bc", ONE_FUNCTION).read_bytes()
    rest = bitcode[12 + 4 * int.from_bytes(bitcode[8:12], "little"):]
    error = only_error(daemon, bitcode[:4] + identification_block("LLVM99.1.0") + rest)
    assert error["code"] == "unsupported_version"
    assert "LLVM99.1.0" in error["message"] and f"LLVM {LLVM_MAJOR}." in error["message"]
