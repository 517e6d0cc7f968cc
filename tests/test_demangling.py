"""demangle=1, on any table."""

import pytest

from harness import inputs
from harness.tools import llvm

SOURCE = """
namespace n { template <class T> T twice(T x) { return x + x; } }
extern "C" int plain(int x) { return n::twice(x) + n::twice(long(x)); }
"""


def test_cxx_names_are_those_of_cxxfilt(daemon, tmp_path):
    job = daemon.run_job("properties", inputs.compile_cxx(tmp_path / "a.bc", SOURCE, "-O0"))
    mangled = daemon.result(job, "properties")
    names = llvm("llvm-cxxfilt", *(row["function"] for row in mangled)).stdout.decode().splitlines()
    assert "int n::twice<int>(int)" in names
    assert daemon.result(job, "properties", demangle=1) == [
        row | {"function": name} for row, name in zip(mangled, names)]


def test_shaping_sees_the_readable_names(daemon, tmp_path):
    rows = daemon.analyze("properties", inputs.compile_cxx(tmp_path / "a.bc", SOURCE, "-O0"),
                          demangle=1, where="function:contains:<long>", columns="function")
    assert rows == [{"function": "long n::twice<long>(long)"}]


@pytest.mark.parametrize("shape", [
    {}, {"sort": "-line"}, {"where": "type:eq:passed", "columns": "message,line"},
    {"rollup": "pass"}, {"rollup": "module,project"}, {"where": "line:gt:99999"},
    {"sort": "function"}, {"where": "function:contains:("}, {"rollup": "function"}], ids=str)
def test_a_page_is_a_slice_of_the_whole(daemon, cases, shape):
    """Only the page is demangled, unless the names decide what is on it."""
    job = daemon.run_job("remarks", cases / "gate/base/k.opt.yaml")
    url = job["results"]["remarks"]["url"]
    whole = daemon.get(url, demangle=1, **shape).expect(200).json()
    for offset, limit in ((0, 3), (1, 10**6), (10**6, 3), (0, 0)):
        page = daemon.get(url, demangle=1, offset=offset, limit=limit, **shape).expect(200).json()
        assert page == whole | {"rows": whole["rows"][offset:offset + limit]}


def test_a_page_with_joined_names(daemon, tmp_path):
    job = daemon.run_job("properties", inputs.compile_cxx(tmp_path / "a.bc", SOURCE, "-O0"))
    shape = {"demangle": 1, "names": "joined", "sort": "-TotalInstructionCount"}
    whole = daemon.result(job, "properties", **shape)
    assert daemon.result(job, "properties", offset=1, limit=2, **shape) == whole[1:3]
    assert "twice<" in whole[1]["name"]


def test_both_rust_manglings(daemon, cases):
    for name in ("legacy.bc", "v0.bc"):
        rows = daemon.analyze("properties", cases / "rust-generics" / name, demangle=1)
        assert "g::all" in {row["function"] for row in rows}


def test_remark_tables(daemon, cases):
    rows = daemon.analyze("remark_count", cases / "gate/base/k.opt.yaml", group_by="function",
                          demangle=1)
    assert any(row["Function"].startswith("scale(") for row in rows)


def test_error_table_of_a_job_that_failed_whole(daemon):
    job = daemon.run_job("properties", inputs.tar({"a.txt": "no IR here"}))
    assert daemon.get(f"/v1/jobs/{job['id']}/errors", demangle=1).rows() == daemon.errors(job) != []
