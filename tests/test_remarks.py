"""remarks: a row for each remark, against PyYAML's reading of the same files."""

import re
from collections import Counter

import pytest
import yaml

from harness.inputs import compile_remarks, tar, yaml_remark

FILES = ["forced-loop/a.opt.yaml", "two-verdicts/a.opt.yaml", "quoted-names/names.opt.yaml",
         "gate/pr/k.opt.yaml", "rust-loops/cgu1/lib.c6f551dc431569fb-cgu.0.opt.opt.yaml"]
TYPES = {"AnalysisFPCommute": "analysis-fp-commute", "AnalysisAliasing": "analysis-aliasing"}


def expected_rows(file):
    text = file.read_text()
    tags = re.findall(r"^--- !(\w+)", text, re.MULTILINE)
    for tag, document in zip(tags, yaml.load_all(text, yaml.BaseLoader), strict=True):
        place = document.get("DebugLoc")
        yield {"project": "", "module": file.name, "type": TYPES.get(tag, tag.lower()),
               "pass": document["Pass"], "name": document["Name"], "function": document["Function"],
               "file": place and place["File"], "line": place and int(place["Line"]),
               "column": place and int(place["Column"]), "hotness": None,
               "message": "".join(value for argument in document.get("Args", [])
                                  for key, value in argument.items() if key != "DebugLoc")}


def remark(message="m", file="a.h", hotness=None, function="f"):
    return yaml_remark("Missed", "p", "n", function, [f'String: "{message}"'],
                       (file, 1, 2) if file else None, hotness).encode()


@pytest.mark.parametrize("name", FILES)
def test_rows_equal_a_yaml_parsers(daemon, cases, name):
    rows, expected = daemon.analyze("remarks", cases / name), list(expected_rows(cases / name))
    assert rows == expected
    assert list(rows[0]) == list(expected[0])


def test_the_counts_of_the_cases(daemon, cases):
    forced = daemon.analyze("remarks", cases / FILES[0])
    assert len(forced) == 34 and any(row["pass"] == "" for row in forced)
    quoted = daemon.post("/v1/analyze/remarks.csv", cases / FILES[2]).csv_rows()
    assert len(quoted) == 18
    assert {row["function"] for row in quoted} == {
        "größe", "it's", 'pair<a, "b">', "null", "no", "on"}
    assert daemon.analyze("remarks", cases / "empty-remarks/empty.opt.yaml") == []
    inlined = daemon.analyze("remarks", corpus_dir=cases / "lto", remark_name="Inlined")
    assert ["'bump' inlined into 'run'" in row["message"] for row in inlined] == [True]


@pytest.mark.parametrize("name, line", [("overlaid", "line 38"), ("cut-mid", "line 73")])
def test_a_damaged_file_gives_its_whole_remarks(daemon, cases, name, line):
    job = daemon.run_job("remarks,loops", cases / f"damaged-remarks/{name}.opt.yaml")
    assert job["state"] == "partial"
    assert len(daemon.result(job, "remarks", partial=1)) == 5
    assert line in str(daemon.errors(job))


@pytest.mark.parametrize("name", [FILES[1], *FILES[3:]])
def test_a_bitstream_copy_gives_the_same_tables(daemon, cases, tmp_path, name):
    copy = tmp_path / "copy"
    copy.write_bytes(daemon.post("/v1/analyze/remarks_bitstream", cases / name).expect(200).body)
    ours, theirs = (daemon.run_job("remarks,loops", file, filename="a")
                    for file in (copy, cases / name))
    assert daemon.result(ours, "remarks") == daemon.result(theirs, "remarks") != []
    assert daemon.result(ours, "loops") == daemon.result(theirs, "loops") != []


@pytest.mark.parametrize("analysis", ["remarks", "loops"])
def test_clangs_own_bitstream_gives_the_same_tables(daemon, cases, tmp_path, analysis):
    source = (cases / "forced-loop/a.c").read_text()
    text, bits = (daemon.analyze(analysis, compile_remarks(
        tmp_path / kind / "a.opt", source, f"-fsave-optimization-record={kind}"))
        for kind in ("yaml", "bitstream"))
    assert (tmp_path / "bitstream/a.opt").read_bytes().startswith(b"RMRK")
    assert text == bits != []


def test_rollup_counts_by_pass_and_name(daemon, cases):
    rows = daemon.analyze("remarks", cases / FILES[3], rollup="pass,name")
    assert list(rows[0]) == ["pass", "name", "hotness", "rows"]
    assert {(row["pass"], row["name"]): row["rows"] for row in rows} == Counter(
        (row["pass"], row["name"]) for row in expected_rows(cases / FILES[3]))


def test_hotness_sorts_as_a_number(daemon):
    remarks = b"".join(remark(hotness=hotness) for hotness in [9, None, 2**64 - 1, 0, 10])
    rows = daemon.analyze("remarks", remarks, sort="-hotness")
    assert [row["hotness"] for row in rows] == [2**64 - 1, 10, 9, 0, None]


def test_unique_keeps_the_hottest_of_each(daemon):
    rows = daemon.analyze("remarks", tar({
        "a": remark(hotness=1) + remark("other") + remark(function="g"),
        "b": remark(hotness=9) + remark("other") + remark(file="b.h"),
        "c": remark() + remark(hotness=9)}), unique=1)
    assert [(row["module"], row["function"], row["file"], row["message"], row["hotness"])
            for row in rows] == [("a", "f", "a.h", "other", None), ("a", "g", "a.h", "m", None),
                                 ("b", "f", "a.h", "m", 9), ("b", "f", "b.h", "m", None)]


def test_own_code(daemon):
    own = ["a.c", "/usr/src/app/a.c", "/home/me/rustc/a.rs", "mylibrary/core/src/a.rs",
           "include/a.h", "lib/clangd.c", None]
    foreign = [
        "/usr/include/stdio.h", "../../usr/include/a.h", "/opt/gcc/include/c++/13/vector",
        "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/x86_64-linux-gnu/c++/12/a.h",
        "/opt/llvm/lib/clang/22/include/xmmintrin.h", "/X/MacOSX.sdk/System/Library/a.h",
        r"C:\Program Files (x86)\Windows Kits\10\a.h", "/rustc/59807616e/library/test/src/a.rs",
        "library/core/src/ptr/mod.rs", "/home/me/.cargo/registry/src/x/a.rs"]
    remarks = b"".join(remark(file=file) for file in foreign + own)
    assert [row["file"] for row in daemon.analyze("remarks", remarks, own_code=1)] == own


def test_demangling_reaches_into_messages(daemon):
    messages = {"'_Z1fi' inlined into '_Z1gv' at callsite _Z1gv:2:3;":
                "'f(int)' inlined into 'g()' at callsite g():2:3;",
                "_RNvC3lib3add calls _Z1fi.cold, then _Z1gv.":
                "lib::add calls f(int) (.cold), then g().",
                "my_Z1fi _Zebra _R _": "my_Z1fi _Zebra _R _"}
    job = daemon.run_job("remarks", b"".join(remark(text, function="_Z1gv") for text in messages))
    assert [row["message"] for row in daemon.result(job, "remarks")] == list(messages)
    rows = daemon.result(job, "remarks", demangle=1, where="message:contains:_", sort="message")
    assert [row["message"] for row in rows] == ["my_Z1fi _Zebra _R _"]
    rows = daemon.result(job, "remarks", demangle=1)
    assert [(row["function"], row["message"]) for row in rows] == [
        ("g()", text) for text in messages.values()]


def test_demangling_reaches_a_function_after_its_file(daemon):
    rows = daemon.analyze("remark_count", remark(function="_Z1gv"), group_by="function-with-loc",
                          demangle=1)
    assert rows == [{"FuctionWithDebugLoc": "a.h:g()", "Count": 1}]


def test_a_filter_that_matches_nothing_warns(daemon):
    job = daemon.run_job("remarks", remark(), pass_name="inline")
    assert daemon.result(job, "remarks") == []
    assert ["pass_name=inline" in warning for warning in job["warnings"]] == [True]
