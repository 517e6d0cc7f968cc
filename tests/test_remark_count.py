"""remark_count in each mode and with each filter, against llvm-remarkutil count."""

from collections import Counter

import pytest

from harness import oracles
from harness.inputs import compile_remarks, tar, yaml_remark
from harness.tools import llvm

ROUTE = "/v1/analyze/remark_count"
GROUPINGS = ["source", "function", "function-with-loc", "total"]

SOURCE = """
void opaque(int *);
#line 1 "zebra.h"
int twice(int x) { return 2 * x; }
void scale(float *restrict a, int n) { for (int i = 0; i < n; i++) a[i] *= 3; }
#line 1 "apple,pear.h"
int Call(int *p) { int v = *p; opaque(p); return v + *p; }
"""


@pytest.fixture(scope="module")
def remarks(tmp_path_factory):
    """Without the comma, which llvm-remarkutil cannot read in a file's name."""
    output = tmp_path_factory.mktemp("remarks") / "a.opt.yaml"
    return compile_remarks(output, SOURCE.replace(",pear", ""))


def remark(function, *arguments):
    return yaml_remark("Analysis", "p", "n", function, arguments).encode()


def assert_equals_tool(daemon, file, **parameters):
    flags = [f"--{name.replace('_', '-')}={value}" for name, values in parameters.items()
             for value in (values if isinstance(values, list) else [values])]
    expected = llvm("llvm-remarkutil", "count", "--parser=yaml", *flags, file).stdout.decode()
    actual = daemon.post(ROUTE + ".csv", file, **parameters).expect(200).text
    assert actual.splitlines() == expected.splitlines()
    assert len(expected.splitlines()) > 1


@pytest.mark.parametrize("count_by", ["remark-name", "arg"])
@pytest.mark.parametrize("group_by", GROUPINGS)
def test_header_rows_and_order_equal_the_tool(daemon, remarks, count_by, group_by):
    assert_equals_tool(daemon, remarks, count_by=count_by, group_by=group_by)


@pytest.mark.parametrize("parameters", [
    {},
    {"remark_name": "StackSize"},
    {"rremark_name": "^Instruction"},
    {"pass_name": "asm-printer"},
    {"rpass_name": "vector|gvn"},
    {"filter_arg_by": "load"},
    {"filter_arg_by": "instructions in function"},
    {"rfilter_arg_by": "^sca"},
    {"remark_type": "passed"},
    {"remark_type": "missed"},
    {"remark_type": "analysis", "pass_name": "asm-printer"},
    {"count_by": "arg", "args": ["NumInstructions", "NumStackBytes"]},
    {"count_by": "arg", "rargs": ["^INST_", "^Num"], "group_by": "function"},
], ids=str)
def test_parameters_equal_the_tool(daemon, remarks, parameters):
    assert_equals_tool(daemon, remarks, **parameters)


@pytest.mark.parametrize("parameters", [{"function": "scale"}, {"rfunction": "^s.a"}], ids=str)
def test_function_filter(daemon, remarks, parameters):
    count = oracles.remark_count(remarks, "--parser=yaml", "--group-by=function")["scale"]
    rows = daemon.analyze("remark_count", remarks, group_by="function", **parameters)
    assert rows == [{"Function": "scale", "Count": count}]


def test_files_add_up(daemon, cases):
    files = {name: cases / "gate" / name / "k.opt.yaml" for name in ("base", "pr", "shift")}
    expected = Counter()
    for file in files.values():
        expected.update(oracles.remark_count(file, "--parser=yaml", "--group-by=function"))
    rows = daemon.analyze("remark_count", tar(files), group_by="function")
    assert [(row["Function"], row["Count"]) for row in rows] == sorted(expected.items())


def test_a_comma_that_clang_leaves_unquoted(daemon, remarks, tmp_path):
    expected = oracles.remark_count(remarks, "--parser=yaml")["apple.h"]
    rows = daemon.analyze("remark_count", compile_remarks(tmp_path / "a.opt.yaml", SOURCE))
    assert {"Source": "apple,pear.h", "Count": expected} in rows


def test_each_key_gives_its_first_integer(daemon):
    files = {"a": remark("g", "B: x", "A: '3'", "B: '4'", "A: '5'") + remark("f", "D: '0x10'"),
             "b": remark("g", "C: '-7'", "A: '10'")}
    rows = daemon.analyze("remark_count", tar(files), count_by="arg", group_by="function")
    assert [list(row.items()) for row in rows] == [
        [("Function", "f"), ("A", 0), ("B", 0), ("C", 0)],
        [("Function", "g"), ("A", 13), ("B", 4), ("C", -7)]]


def test_big_and_negative_numbers(daemon, cases):
    rows = daemon.analyze("remark_count", cases / "big-numbers/a.opt.yaml", count_by="arg",
                          args="Cost,NumStackBytes", group_by="total")
    assert rows == [{"Total": "Total", "Cost": -15030, "NumStackBytes": 8_000_000_048}]


def values_of_one_key(values):
    return b"".join(remark("f", f"N: '{value}'") for value in values)


@pytest.mark.parametrize("values", [
    [2**63 - 1], [-2**63], [2**64 - 1], [2**63 - 1, 2**63], [2**64 - 1, 5, -2**63, -2**63],
    [2**32 - 1, 1, -3], [-2**32, 1]], ids=str)
def test_sums_are_exact(daemon, values):
    reply = daemon.post(ROUTE + ".csv", values_of_one_key(values), count_by="arg", group_by="total")
    assert reply.csv_rows() == [{"Total": "Total", "N": str(sum(values))}]


@pytest.mark.parametrize("values", [[2**64 - 1, 1], [-2**63, -1], [2**64]], ids=str)
def test_overflow_is_an_error(daemon, values):
    reply = daemon.post(ROUTE, values_of_one_key(values), count_by="arg", group_by="total")
    assert "fit in 64 bits" in reply.expect(422).text


@pytest.mark.parametrize("parameters, warning", [
    ({"pass_name": "inlin"}, "pass_name=inlin matches no remark"),
    ({"remark_type": "failure"}, "remark_type=failure matches no remark"),
    ({"count_by": "arg", "args": "Cots"}, "args=Cots matches no key"),
    ({"args": "Cost"}, "no effect without count_by=arg"),
], ids=str)
def test_a_parameter_that_picks_nothing_warns(daemon, remarks, parameters, warning):
    job = daemon.run_job("remark_count", remarks, group_by="total", **parameters)
    assert job["state"] == "succeeded"
    assert warning in str(job["warnings"])


def test_a_filter_that_matches_in_one_file_does_not_warn(daemon):
    files = tar({"a": remark("f"), "b": remark("g")})
    assert daemon.run_job("remark_count", files, group_by="total", function="g")["warnings"] == []


def test_remarks_with_no_location_are_counted_in_a_warning(daemon):
    job = daemon.run_job("remark_count", tar({"a": remark("f"), "b": remark("g") * 2}))
    assert daemon.result(job, "remark_count") == []
    assert "3 remarks have no location" in str(job["warnings"])


@pytest.mark.parametrize("parameters", [
    {"rpass_name": "("}, {"rargs": "["}, {"function": "f", "rfunction": "f"}], ids=str)
def test_bad_parameters_are_named(daemon, remarks, parameters):
    problem = daemon.post(ROUTE, remarks, **parameters).problem(400, "bad_parameter")
    assert all(name in str(problem) for name in parameters)
