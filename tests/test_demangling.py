"""demangle=1, on any table."""

import json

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


MODERN = """
template <class T> concept Small = sizeof(T) < 99;
template <class T> struct Box { T at; bool operator<(Box) { return true; } };
template <Small T> int by_concept(T) { return 1; }
template <class T> int by_clause(T) requires Small<T> { return 2; }
template <class T> bool operator<(Box<T> *, Box<T>) { return false; }
template <class T> int closure(T x) { return [](T) { return 3; }(x); }
template <class T> int all(T x, Box<T> b) {
  return by_concept(x) + by_clause(x) + closure(x) + (&b < b) + (b < b);
}
int use() { return all(1, {}) + all(Box<int>{}, {}); }
"""


def defining(*symbols: str) -> bytes:
    return "".join(f'define void @"{name}"() {{\n  ret void\n}}\n' for name in symbols).encode()


def names_of(daemon, source, **query) -> list[str]:
    return [row["function"] for row in daemon.analyze("static_counts", source, **query)]


def copies_of(daemon, source) -> dict[str, int]:
    return {row["generic"]: row["copies"] for row in daemon.analyze("instantiations", source)}


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "x86_64-pc-windows-msvc"])
def test_modern_cxx_reads_as_llvm_reads_it(daemon, tmp_path, target):
    module = inputs.compile_cxx(tmp_path / "a.bc", MODERN, "-std=c++20", f"--target={target}")
    symbols = names_of(daemon, module)
    tool, step = ("llvm-undname", 3) if "msvc" in target else ("llvm-cxxfilt", 1)
    expected = llvm(tool, *symbols).stdout.decode().splitlines()[step // 2::step]
    assert names_of(daemon, module, demangle=1) == expected and not set(symbols) & set(expected)
    copies = copies_of(daemon, module)
    assert [copies[name] for name in ("by_concept", "by_clause", "closure", "operator<",
                                      "Box::operator<", "all", "use")] == [2] * 6 + [1]
    assert len(names_of(daemon, module, include="by_concept<int>")) == 1


def test_d_names(daemon):
    module = defining("_D3vec3addFAiQcmZv", "_D3vec__T5twiceTiZQjFNaNbNiNfiZi",
                      "_D3vec__T5twiceTlZQjFNaNbNiNflZl")
    assert names_of(daemon, module, demangle=1)[0] == "vec.add(int[], int[], ulong)"
    assert copies_of(daemon, module) == {"vec.twice": 2, "vec.add": 1}
    assert names_of(daemon, module, include="vec.add") == ["_D3vec3addFAiQcmZv"]


@pytest.mark.parametrize("symbol, former, now", [
    ("_Z1fI1aIiEEvv", "void f<a<int> >()", "void f<a<int>>()"),
    ("_ZZ1gvENKUliE_clEi", "g()::{lambda(int)#1}::operator()(int) const",
     "g()::'lambda'(int)::operator()(int) const")])
def test_the_first_releases_spellings_still_match(daemon, symbol, former, now):
    module = defining(symbol, "other")
    remarks = inputs.yaml_remark("Analysis", "prologepilog", "StackSize", symbol,
                                 ["NumStackBytes: '99'"]).encode()
    job = daemon.run_job("function_size", remarks)["id"]
    for name in former, now:
        assert names_of(daemon, module, include=name) == [symbol]
        assert names_of(daemon, module, demangle=1, where=f"function:eq:{name}") == [now]
        assert names_of(daemon, module, demangle=1, where=f"function:ne:{name}") == ["other"]
        rule = {"rule": "stack_limit", "max_bytes": 1, "functions": [name]}
        rules = json.dumps({"version": 1, "rules": [rule]})
        daemon.post("/v1/gate", base=job, head=job, rules=rules).expect(409)


def test_a_short_symbol_for_a_huge_name_stays_as_it_is(daemon):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    itanium = "_Z1f1pIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    microsoft = "H"
    for _ in range(40):
        microsoft = f"U?$p@{microsoft}U1@@@"
    symbols = [itanium, f"?f@@YAX{microsoft.replace('HU1@', 'H')}@Z"]
    many_digits = "?f0123456789012345@@YAXXZ"
    assert names_of(daemon, defining(*symbols, many_digits), demangle=1) == [
        *symbols, "void __cdecl f0123456789012345(void)"]
