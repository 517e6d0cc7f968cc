"""The tables of remarks' figures, against the llvm-remarkutil commands that they replace."""

import pytest

from harness import remarkutil
from harness.inputs import compile_remarks, tar, yaml_remark
from harness.tools import llvm

TYPES = {"instruction_count": {}, "annotation_count": {"annotation_type": "auto-init"},
         "instruction_mix": {}, "inline_summary": {}, "function_size": {},
         "remark_keys": {"keys": "NumInstructions,Cost"}}

SOURCE = """
void opaque(int *);
static int twice(int x) { return 2 * x; }
int wide(int x) { int a[64]; opaque(a); return twice(a[x]) + twice(3); }
int caller(int x) { int b; opaque(&b); return wide(x) + wide(b); }
"""

# The tool misreads or refuses these.
BEYOND_THE_TOOL = {"damaged-remarks", "empty-remarks", "forced-loop", "quoted-names"}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    output = tmp_path_factory.mktemp("remarks") / "a.opt.yaml"
    return compile_remarks(output, SOURCE, "-ftrivial-auto-var-init=zero")


def remark(name, function, *arguments, pass_name="asm-printer", at=None):
    return yaml_remark("Analysis", pass_name, name, function, arguments, at and (*at, 0)).encode()


def count(function, instructions, **options):
    return remark("InstructionCount", function, f"NumInstructions: '{instructions}'", **options)


def frame(function, size, pass_name="prologepilog", **options):
    return remark("StackSize", function, f"NumStackBytes: '{size}'", pass_name=pass_name, **options)


def call(name, callee, cost, threshold, line):
    return remark(name, "caller", f"Callee: {callee}", f"Cost: '{cost}'",
                  f"Threshold: '{threshold}'", pass_name="inline", at=("a.c", line))


def lines(daemon, analysis, source, **parameters):
    reply = daemon.post(f"/v1/analyze/{analysis}.csv", source, **parameters)
    return reply.expect(200).text.splitlines()


def all_tables(daemon, source, **parameters):
    job = daemon.run_job(",".join(TYPES), source, annotation_type="auto-init",
                         keys="NumInstructions,Cost", **parameters)
    assert job["state"] == "succeeded"
    tables = {name: daemon.result(job, name) for name in TYPES}
    for row in tables["function_size"]:
        del row["module"]
    return tables


@pytest.fixture(params=["yaml", "bitstream"])
def in_format(request, tmp_path):
    def convert(file):
        if request.param == "yaml":
            return file
        llvm("llvm-remarkutil", "yaml2bitstream", file, "-o", tmp_path / "copy.bitstream")
        return tmp_path / "copy.bitstream"

    return convert


def assert_equal_to_tool(daemon, files, annotation_type):
    """Each table must have rows for one file at least."""
    filled = set()
    for file in files:
        for name, (ours, theirs) in remarkutil.both_answers(daemon, file, annotation_type).items():
            assert ours == theirs, f"{name} of {file}"
            filled |= {name} if ours else set()
    assert filled >= set(TYPES)


def test_cases_equal_the_tool(daemon, cases, compiled, in_format):
    files = [file for file in sorted(cases.rglob("*.yaml"))
             if file.parent.name not in BEYOND_THE_TOOL and file.stat().st_size]
    assert_equal_to_tool(daemon, map(in_format, [compiled, *files]), "auto-init")


def test_public_files_equal_the_tool(daemon, public, in_format):
    files = [file for folder in ("llvm-remarkutil", "cargo-remark")
             for file in sorted((public / folder).rglob("*.yaml")) if file.stat().st_size]
    assert_equal_to_tool(daemon, map(in_format, files), "remark")


@pytest.mark.parametrize("analysis, header", [
    ("instruction_count", "Function,InstructionCount"),
    ("annotation_count", "Function,Count"),
    ("instruction_mix", "Instruction,Count"),
    ("inline_summary", "callee,file,line,column,calls,least_profitable_cost,"
     "least_profitable_threshold,least_profitable_site,most_profitable_cost,"
     "most_profitable_threshold,most_profitable_site"),
    ("function_size", "project,module,function,instructions,stack_bytes,file,line")])
def test_empty_remarks(daemon, cases, analysis, header):
    file = cases / "empty-remarks/empty.opt.yaml"
    assert lines(daemon, analysis, file, **TYPES[analysis]) == [header]
    job = daemon.run_job(analysis, file, **TYPES[analysis])
    assert f"{analysis} is empty" in str(job["warnings"])


def test_quoted_names(daemon, cases):
    file = cases / "quoted-names/names.opt.yaml"
    expected = dict.fromkeys(["größe", "it's", 'pair<a, "b">', "null", "no", "on"], "2")
    for analysis, name, figure in [("instruction_count", "Function", "InstructionCount"),
                                   ("function_size", "function", "instructions")]:
        rows = daemon.post(f"/v1/analyze/{analysis}.csv", file).csv_rows()
        assert {row[name]: row[figure] for row in rows} == expected


def test_big_numbers(daemon, cases):
    file = cases / "big-numbers/a.opt.yaml"
    assert lines(daemon, "remark_keys", file, keys="Cost,NumStackBytes") == [
        "Cost,NumStackBytes", "-15030,8000000048"]
    assert daemon.analyze("function_size", file, rollup="")[0]["stack_bytes"] == 8_000_000_048
    assert daemon.analyze("inline_summary", file)[0]["most_profitable_cost"] == -15030


@pytest.mark.parametrize("joined", [False, True])
def test_static_functions_of_one_name(daemon, cases, joined):
    def frames(build):
        files = {name: (cases / "same-name" / build / name / "util.opt.yaml").read_bytes()
                 for name in "ab"}
        source = b"".join(files.values()) if joined else tar(files)
        rows = daemon.analyze("function_size", source, function="work")
        assert [(row["file"], row["line"]) for row in rows] == [("util.c", 1)] * 2
        return [row["stack_bytes"] for row in rows]

    assert [head - base for base, head in zip(frames("base"), frames("head"))] == [7984, 0]


@pytest.mark.parametrize("save", [lambda text: text.replace(b"\n", b"\r\n"),
                                  lambda text: b"\xef\xbb\xbf" + text,
                                  lambda text: text.replace(b"\n", b"  \n")],
                         ids=["crlf", "bom", "trailing spaces"])
def test_a_file_as_users_save_it(daemon, compiled, save):
    expected = all_tables(daemon, compiled)
    assert all(expected.values())
    assert all_tables(daemon, save(compiled.read_bytes())) == expected


@pytest.mark.parametrize("parameters, flag", [
    ({"function": "wide"}, "--function=wide"), ({"rpass_name": "^a"}, "--rpass-name=^a"),
    ({"remark_type": "passed"}, "--remark-type=passed")], ids=str)
def test_filters_equal_filtering_first(daemon, compiled, parameters, flag):
    filtered = all_tables(daemon, llvm("llvm-remarkutil", "filter", flag, compiled).stdout)
    assert all_tables(daemon, compiled, **parameters) == filtered != all_tables(daemon, compiled)


def test_repeats_stay_apart_and_files_add_up(daemon):
    files = tar({"a": count("f", 1) + count("g", 2) + count("f", 4), "b": count("f", 10)})
    assert lines(daemon, "instruction_count", files)[1:] == ["f,11", "g,2", "f,4"]
    assert lines(daemon, "instruction_count", files, rollup="Function")[1:] == ["f,15,2", "g,2,1"]


def test_a_file_that_is_read_in_pieces(daemon):
    filler = b"".join(remark("n", f"other{i}", "String: " + "x" * 4000) for i in range(1200))
    file = (frame("f", 8) + count("g", 1) + call("Inlined", "h", 5, 10, 1) + filler
            + count("f", 3) + count("g", 2) + call("TooCostly", "h", 15, 20, 2))
    tables = all_tables(daemon, file)
    assert [tuple(row.values()) for row in tables["instruction_count"]] == [
        ("g", 1), ("f", 3), ("g", 2)]
    assert [(row["function"], row["instructions"], row["stack_bytes"])
            for row in tables["function_size"]] == [("f", 3, 8), ("g", 1, None), ("g", 2, None)]
    [callee] = tables["inline_summary"]
    assert (callee["calls"], callee["Inlined"], callee["TooCostly"]) == (2, 1, 1)
    assert callee["least_profitable_site"] == callee["most_profitable_site"] == "a.c:1:0"


def test_frames_before_counts_under_either_pass_name(daemon):
    file = (frame("f", 0, at=("a.c", 3)) + frame("g", 16, "prolog-epilog") + frame("h", 1, "other")
            + count("f", 1, at=("a.c", 3)) + count("g", 2))
    assert lines(daemon, "function_size", tar({"m": file}))[1:] == [",m,f,1,0,a.c,3", ",m,g,2,16,,"]


def test_inline_summary_over_files(daemon):
    files = tar({"a": call("TooCostly", "f", 9, 1, 1) + call("Inlined", "f", 2, 10, 2),
                 "b": call("calls", "f", -2**63, 2**63 - 1, 3) + call("Inlined", "f", 18, 10, 4)})
    header, row = lines(daemon, "inline_summary", files)
    assert header.startswith("callee,file,line,column,calls,Inlined,TooCostly,calls_,least_")
    assert row == f"f,,,,4,2,1,1,9,1,a.c:1:0,{-2**63},{2**63 - 1},a.c:3:0"


KEYED = tar({
    "1": remark("R", "z", "b: x", "b: '2'", "a: '1'", "b: '9'", at=("z.c", 1))
    + remark("Other", "z", "a: '100'", at=("z.c", 2)),
    "2": remark("R", "y", "a: '10'", "c1: '5'", "Function: y", at=("y.c", 1))
    + remark("R", "z", "a: '20'")})


@pytest.mark.parametrize("parameters, expected", [
    ({"keys": "a,absent,b"}, ["a,absent,b", "31,0,2"]),
    ({"keys": "c1", "rkeys": "^[a-c]"}, ["c1,b,a", "5,2,31"]),
    ({}, ["b,a,c1", "2,31,5"]),
    ({"keys": "a,b", "collect_per_source": 1}, ["Source,a,b", "z.c,1,2", "y.c,10,0"]),
    ({"keys": "a", "rkeys": "^F", "collect_per_function": 1},
     ["Function,a,Function_", "z,21,0", "y,10,0"]),
    ({"rkeys": "^none", "rollup": ""}, ["^none,rows", "0,1"]),
    ({"function": "none"}, ["all", "0"]),
    ({"keys": "a,b", "function": "none"}, ["a,b", "0,0"]),
    ({"keys": "a", "function": "none", "collect_per_source": 1}, ["Source,a"]),
], ids=str)
def test_remark_keys(daemon, parameters, expected):
    assert lines(daemon, "remark_keys", KEYED, remark_name="R", **parameters) == expected


@pytest.mark.parametrize("analysis, source, parameters, warning", [
    ("remark_keys", KEYED, {"keys": "a,absent"}, "keys=absent matches no key"),
    ("remark_keys", KEYED, {"collect_per_source": 1}, "1 remark has no location"),
    ("instruction_count", count("f", 1) + frame("f", 1), {"use_debug_loc": 1},
     "1 remark has no location"),
    *((name, KEYED, {"function": "none", **given}, "function=none matches no remark")
      for name, given in TYPES.items())], ids=lambda value: value if isinstance(value, str) else "")
def test_warnings(daemon, analysis, source, parameters, warning):
    assert warning in str(daemon.run_job(analysis, source, **parameters)["warnings"])


def test_a_malformed_figure_costs_only_its_remark(daemon):
    file = count("f", "many") + remark("InstructionCount", "g", "String: x") + count("h", 3)
    job = daemon.run_job("instruction_count", file)
    assert job["state"] == "partial"
    assert ("2 malformed remarks, starting with: the remark InstructionCount of 'f': "
            "NumInstructions is 'many'") in daemon.errors(job)[0]["message"]
    assert daemon.result(job, "instruction_count", partial=1) == [
        {"Function": "h", "InstructionCount": 3}]


@pytest.mark.parametrize("analysis, file", [
    ("instruction_count", count("f", 2**63 - 1)), ("remark_keys", count("f", 2**64 - 1)),
    ("instruction_mix", remark("InstructionMix", "f", f"INST_add: '{2**63 - 1}'")),
    ("function_size", frame("f", 2**63))
], ids=lambda value: value if isinstance(value, str) else "")
def test_overflow_is_an_error(daemon, analysis, file):
    reply = daemon.post(f"/v1/analyze/{analysis}", tar({"a": file, "b": file}))
    assert "fit in" in reply.expect(422).text


@pytest.mark.parametrize("analysis, parameter", [("remark_keys", "rkeys"),
                                                 ("function_size", "rfunction")])
def test_a_pathological_pattern_hits_the_match_limit(daemon, analysis, parameter):
    name = "a" * 60 + "!"
    job = daemon.run_job(analysis, remark("n", name, f"{name}: '1'"), **{parameter: "^(a+)+$"})
    assert [error["code"] for error in daemon.errors(job)] == ["match_limit"]


@pytest.mark.parametrize("analysis, parameters, named", [
    ("annotation_count", {}, "annotation_type"), ("remark_keys", {"rkeys": "("}, "rkeys"),
    ("remark_keys", {"collect_per_source": 1, "collect_per_function": 1}, "not both")], ids=str)
def test_bad_parameters_are_named(daemon, analysis, parameters, named):
    assert named in daemon.post(f"/v1/analyze/{analysis}", KEYED, **parameters).expect(400).text
