"""The source files that a job's remarks name."""

import pytest

from harness import inputs
from harness.tools import CASES, llvm


def remark(file: str, line: int = 1) -> str:
    return inputs.yaml_remark("Missed", "inline", "NoDefinition", "f", at=(file, line, 1))


def listed(daemon, job, **query) -> list[dict]:
    return daemon.get(f"/v1/jobs/{job['id']}/sources.json", **query).rows()


def fetch(daemon, job, path: str):
    return daemon.get(f"/v1/jobs/{job['id']}/source", path=path)


@pytest.mark.parametrize("container", ["tar", "gz", "zip", "nested", "corpus"])
def test_sources_of_one_name_stay_apart(daemon, tmp_path, container):
    files = {f"{side}/util.opt.yaml": CASES / f"same-name/base/{side}/util.opt.yaml"
             for side in "ab"} | {f"{side}/util.c": f"<b>{side}</b>\n" * 5 for side in "ab"}
    if container == "corpus":
        job = daemon.run_job("remarks", corpus_dir=inputs.write_tree(tmp_path, files))
    else:
        job = daemon.run_job("remarks", {
            "tar": inputs.tar(files), "gz": inputs.tar(files, "gz"),
            "zip": inputs.zip_archive(files),
            "nested": inputs.tar({"in.zip": inputs.zip_archive(files)}, "xz")}[container])
    top = "in.zip/" if container == "nested" else ""
    rows = listed(daemon, job)
    assert [(row["state"], row["path"]) for row in rows] == [
        ("found", f"{top}a/util.c"), ("found", f"{top}b/util.c")]
    located = daemon.result(job, "remarks", where="file:ne:")
    assert listed(daemon, job, rollup="file")[0]["remarks"] == len(located)
    for side in "ab":
        reply = fetch(daemon, job, f"{top}{side}/util.c").expect(200)
        assert reply.text == f"<b>{side}</b>\n" * 5
        assert reply.headers["Content-Type"] == "text/plain; charset=utf-8"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize("named, files, expected", [
    ({"build/x": "../src/u.c"}, ["src/u.c", "build/src/u.c"], ["src/u.c"]),
    ({"obj/deep/x": "./src/../src/u.c"}, ["src/u.c", "other/src/u.c"], ["src/u.c"]),
    ({"x": "/home/ci/app/src/u.c"}, ["src/u.c", "u.c", "lib/u.c"], ["src/u.c"]),
    ({"x": "/home/ci/app/src/u.c"}, ["app-1.0/src/u.c"], ["app-1.0/src/u.c"]),
    ({"x": "C:\\app\\src\\u.c"}, ["src/u.c"], ["src/u.c"]),
    ({"x": "/home/ci/app/src/u.c"}, ["lib/u.c"], ["missing"]),
    ({"x": "/usr/include/string.h"}, ["include/string.h", "string.h"], ["missing"]),
    ({"x": "/etc/passwd", "y": "../../../../../../etc/passwd"}, [], ["missing", "missing"]),
    ({"x": "u.c"}, ["a/u.c", "b/u.c"], ["ambiguous"]),
    ({"build/a/x": "u.c", "build/b/x": "u.c"}, ["src/a/u.c", "src/b/u.c"],
     ["src/a/u.c", "src/b/u.c"]),
    ({"a/x": "u.c", "b/x": "u.c"}, ["a/u.c"], ["a/u.c", "ambiguous"]),
    ({"x": "a/u.c", "y": "b/u.c"}, ["u.c"], ["ambiguous", "ambiguous"]),
    ({"x": "/ci/inc/u.h", "y": "inc/u.h"}, ["inc/u.h"], ["inc/u.h", "inc/u.h"]),
])
def test_sources_are_matched_and_never_guessed(daemon, named, files, expected):
    members = {f"{module}.opt.yaml": remark(path) for module, path in named.items()}
    job = daemon.run_job("remarks", inputs.tar(members | {name: f"// {name}\n" for name in files}))
    rows = listed(daemon, job)
    assert [row["path"] or row["state"] for row in rows] == expected
    for name in files:
        assert fetch(daemon, job, name).status == (200 if name in expected else 404)
    for row in rows:
        assert row["path"] or (row["candidates"] or "").split() == files


def test_sources_keep_the_compilers_line_numbers(daemon, tmp_path):
    source = (b"\xef\xbb\xbfvoid g(void);\r\n// caf\xe9 \xe2\x80\xa8 \x0c\r\n\r"
              b"void f(void) {\n  g(); /* here */\r\n}")
    (tmp_path / "k.c").write_bytes(source)
    llvm("clang", "-c", "-O2", "-gline-tables-only", "-fsave-optimization-record", "k.c",
         cwd=tmp_path)
    job = daemon.run_job("remarks", corpus_dir=tmp_path)
    lines = fetch(daemon, job, "k.c").expect(200).text.split("\n")
    call, = daemon.result(job, "remarks", where="name:eq:NoDefinition")
    assert lines[call["line"] - 1] == "  g(); /* here */"
    assert lines[:2] == ["void g(void);", "// caf\ufffd \u2028 \x0c"]


def test_sources_that_cannot_be_shown_say_why(daemon):
    files = {"large.c": b"\n" * (16 * 2**20 + 1), "binary.c": b"a\0b\nc\n", "short.c": "one\n",
             "secret.txt": "no remark names this\n"}
    remarks = "".join(remark(name, 2) for name in list(files)[:3])
    job = daemon.run_job("remarks", inputs.tar(files | {"x.opt.yaml": remarks}, "gz"))
    assert [row["state"] for row in listed(daemon, job)] == ["too_large", "not_text", "too_short"]
    for path in [*files, "x.opt.yaml", ""]:
        fetch(daemon, job, path).problem(404, "not_found")
    daemon.get(f"/v1/jobs/{job['id']}/source").problem(400, "bad_parameter")


def test_sources_need_a_result_that_names_files(daemon):
    job = daemon.run_job("remark_count", inputs.tar({"x.opt.yaml": remark("u.c"), "u.c": "a\n"}))
    assert "input=" in fetch(daemon, job, "u.c").problem(404, "not_found")["detail"]
    assert fetch(daemon, daemon.run_job("remarks", input=job["id"]), "u.c").text == "a\n"


def test_sources_of_a_changed_corpus_are_the_old_ones_or_refused(daemon, tmp_path):
    inputs.write_tree(tmp_path, {"build/x.opt.yaml": remark(f"{tmp_path}/src/u.c"),
                                 "src/u.c": "old\n"})
    opened, unopened = (daemon.run_job("remarks", corpus_dir=tmp_path) for _ in range(2))
    assert fetch(daemon, opened, "src/u.c").text == "old\n"
    (tmp_path / "src/u.c").write_text("new\n")
    assert fetch(daemon, opened, "src/u.c").text == "old\n"
    fetch(daemon, unopened, "src/u.c").problem(409, "corpus_changed")


def test_sources_are_copied_once_mended_and_deleted_with_the_job(daemon):
    job = daemon.run_job("remarks", inputs.tar({"x.opt.yaml": remark("u.c"), "u.c": "text\n"}))
    assert fetch(daemon, job, "u.c").text == "text\n"
    copy = daemon.state_dir / "cache" / f"{job['id']}.sources"
    whole = copy.read_bytes()
    for damaged in (b"next" + whole[4:], whole[:-30], b""):
        copy.write_bytes(damaged)
        assert fetch(daemon, job, "u.c").text == "text\n"
    daemon.request("DELETE", f"/v1/jobs/{job['id']}").expect(204)
    assert not copy.exists()
