"""No file vanishes from a job, none counts twice, and archives are read to their end."""

import bz2
import gzip
import lzma
import random
import struct

import pytest

from harness.inputs import assemble, compile_object, tar, write_tree, yaml_remark, zip_archive
from harness.tools import llvm, run

IR = "module_properties"
REMARK = yaml_remark("Passed", "inline", "Inlined", "f")
LOOP = "void NAME(int *d, long n) { for (long i = 0; i < n; i++) d[i] += 3; }\n"
RUINS = {
    "is empty": b"",
    "zeroed": bytes(3000),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n",
    "HTML page": b"\xef\xbb\xbf\r\n<!DOCTYPE HTML>\r\n<title>404</title>\r\n",
    "is not LLVM bitcode": b"CC\xc0\xde" + bytes(range(200)),
}
# Each compressor, and how far from the end a byte of its checksum lies.
CHECKED = {
    "gzip": (gzip.compress, 6),
    "zstd": (lambda data: run("zstd", "-c", "--check", input=data).stdout, 2),
    "xz": (lzma.compress, 27),
    "bzip2": (bz2.compress, 3),
}


@pytest.fixture(scope="module")
def module(tmp_path_factory) -> bytes:
    path = tmp_path_factory.mktemp("module") / "f.bc"
    return assemble(path, "define void @f() {\n  ret void\n}\n").read_bytes()


def files(daemon, job):
    """The table of inputs by name, once it is seen to agree with the job's counts."""
    rows = daemon.get(f"/v1/jobs/{job['id']}/inputs").rows()
    for outcome in "succeeded", "failed", "skipped":
        assert sum(row["outcome"] == outcome for row in rows) == job["inputs"][outcome]
    assert [row["outcome"] == "succeeded" for row in rows] == [not row["reason"] for row in rows]
    return {row["module"]: row for row in rows}


def outcomes(daemon, job):
    return {name: row["outcome"] for name, row in files(daemon, job).items()}


def run_as(daemon, form, types, members, folder):
    if form == "corpus":
        return daemon.run_job(types, corpus_dir=write_tree(folder, members))
    return daemon.run_job(types, zip_archive(members) if form == "zip" else tar(members, form))


@pytest.mark.parametrize("form", ["", "gz", "zip", "corpus"])
def test_every_file_has_a_row(daemon, module, tmp_path, form):
    large = REMARK * 400_000 if form == "" else REMARK
    members = {"a.bc": module, "b.c": "int b;\n", "cut.bc": module[:100], "d.opt.yaml": large,
               "e.opt.yaml": large + "--- !Passed\nPass: [\n", "f.opt.yaml": REMARK}
    job = run_as(daemon, form, f"{IR},remark_count", members, tmp_path)
    assert [(name, row["kind"], row["bytes"], row["outcome"])
            for name, row in files(daemon, job).items()] == [
        (name, kind, len(members[name]), outcome) for name, kind, outcome in [
            ("a.bc", "bitcode", "succeeded"), ("b.c", "other", "skipped"),
            ("cut.bc", "bitcode", "failed"), ("d.opt.yaml", "yaml_remarks", "succeeded"),
            ("e.opt.yaml", "yaml_remarks", "failed"), ("f.opt.yaml", "yaml_remarks", "succeeded")]]
    shaped = daemon.get(f"/v1/jobs/{job['id']}/inputs.csv", where="outcome:eq:failed")
    assert [(row["module"], row["reason"]) for row in shaped.csv_rows()] == [
        (row["module"], row["message"]) for row in daemon.errors(job)]


@pytest.mark.parametrize("form", ["", "gz", "corpus"])
@pytest.mark.parametrize("cause", RUINS)
def test_a_name_that_promises_more_than_the_file_holds(daemon, module, tmp_path, form, cause):
    remarks = ["x.opt.yaml", "x.opt.bitstream", "x.opt.ld.yaml.thin.1.yaml"]
    names = ["x.bc", "x.ll", "x.txt", *remarks]
    members = {"ok.bc": module} | dict.fromkeys(names, RUINS[cause])
    job = run_as(daemon, form, IR, members, tmp_path)
    assert outcomes(daemon, job) == dict.fromkeys(names, "skipped") | {
        "ok.bc": "succeeded", "x.bc": "failed"}
    assert cause in files(daemon, job)["x.bc"]["reason"]
    assert [warning.split()[1].rstrip(":") for warning in job["warnings"]] == ["x.ll"]
    job = run_as(daemon, form, f"{IR},remarks", members, tmp_path)
    assert {outcomes(daemon, job)[name] for name in remarks} == {
        "succeeded" if cause == "is empty" else "failed"}
    assert outcomes(daemon, job)["x.bc"] == "failed"


def test_known_kinds_under_other_names_are_no_failure(daemon, module):
    job = daemon.run_job(IR, tar({"text.bc": "define void @g() {\n  ret void\n}\n",
                                  "._text.bc": b"\0\x05\x16\x07" + bytes(100), "r.bc": REMARK}))
    assert (job["state"], job["warnings"]) == ("succeeded", [])
    assert outcomes(daemon, job)["text.bc"] == "succeeded"


@pytest.mark.parametrize("content", [b"7z\xbc\xaf\x27\x1c" + bytes(40), b"!<thin>\n",
                                     b"\x04\x22\x4d\x18" + bytes(40)], ids=["7z", "thin", "lz4"])
def test_a_container_that_is_not_read_is_named(daemon, module, content):
    job = daemon.run_job(IR, tar({"a.bc": module, "more": content}, "gz"))
    assert job["state"] == "succeeded" and "skipped more: " in job["warnings"][0]


def test_a_job_with_nothing_to_read_says_why(daemon, module, tmp_path):
    def detail(source=None, **query):
        job = daemon.run_job("function_size" if source else IR, source, **query)
        assert job["error"]["code"] == daemon.errors(job)[0]["code"] == "no_usable_input"
        assert set(outcomes(daemon, job).values()) <= {"skipped"}
        return job["error"]["message"]

    assert "a.bc and 1 more are each bitcode, which a type such as properties reads" in detail(
        tar({"a.bc": module, "b.bc": module}))
    (tmp_path / "link").symlink_to("elsewhere")
    assert "tar -h" in detail(run("tar", "-c", "link", cwd=tmp_path).stdout)
    corpus = write_tree(tmp_path / "corpus", {"p/a.ll": 'source_filename = "a.c"\n'})
    assert "project_filter=zz matches no" in detail(corpus_dir=corpus, project_filter="zz")
    assert "language_filter=cpp matches none" in detail(corpus_dir=corpus, language_filter="cpp")


@pytest.mark.parametrize("name", CHECKED)
def test_a_bad_checksum_leaves_no_row(daemon, module, name):
    compress, place = CHECKED[name]
    for padding in 0, 60_000, 128_000, 1 << 20:
        packed = bytearray(compress(tar({"a.bc": module, "pad": b"x" * padding}) + bytes(padding)))
        packed[-place] ^= 0x10
        assert run(name, "-t", input=bytes(packed), check=False).returncode != 0
        job = daemon.run_job(IR, bytes(packed), filename="all")
        assert (job["state"], job["error"]["code"]) == ("failed", "bad_archive")
        assert "succeeded" not in outcomes(daemon, job).values()


@pytest.mark.parametrize("compress", [bytes, *(each[0] for each in CHECKED.values())])
def test_data_past_the_end_of_a_tar_is_reported(daemon, module, compress):
    zeroed = bytearray(tar({"a.bc": module, "second": module, "c.bc": module}))
    at = zeroed.index(b"second\0")
    zeroed[at:at + 512] = bytes(512)
    one = compress(tar({"a.bc": module}))
    for packed in compress(bytes(zeroed)), one + one, one + bytes(4096) + one:
        job = daemon.run_job(IR, packed, filename="all")
        assert outcomes(daemon, job) == {"a.bc": "succeeded", "all": "failed"}
        assert "data follows" in files(daemon, job)["all"]["reason"]
    assert daemon.run_job(IR, one + bytes(4096))["state"] == "succeeded"
    junk = daemon.run_job(IR, one + b"junk after the end, " * 3, filename="all")
    assert outcomes(daemon, junk) == {"a.bc": "succeeded", "all": "failed"}


@pytest.mark.parametrize("name", [b"", b"/junk", b"/99", b"#1/x"])
def test_an_ar_member_whose_name_is_damaged(daemon, module, name):
    members = (each.ljust(48) + b"%-10d`\n" % len(module) + module for each in (b"a.bc/", name))
    job = daemon.run_job(IR, b"!<arch>\n" + b"".join(members), filename="all")
    assert outcomes(daemon, job) == {"a.bc": "succeeded", "all": "failed"}


def test_a_zip_that_hides_a_member_is_reported(daemon, module):
    packed = zip_archive({"a.bc": module, "b.bc": module})
    entry = packed.rindex(b"PK\x01\x02")
    same_place = packed[:entry + 42] + struct.pack("<I", 0) + packed[entry + 46:]
    for hiding in same_place, packed + packed, packed[:packed.index(b"PK\x01\x02")]:
        assert outcomes(daemon, daemon.run_job(IR, hiding, filename="all"))["all"] == "failed"


def test_zstd_with_a_long_window(daemon, start_daemon, module):
    noise = random.Random(1).randbytes(300_000)
    packed = run("zstd", "-c", "--long=31", input=tar({"a.bc": module, "b": noise})).stdout
    assert daemon.run_job(IR, packed)["state"] == "succeeded"
    job = start_daemon("--memory-limit", 1 << 30).run_job(IR, packed)
    assert job["error"]["code"] == "memory_limit" and "damaged" not in job["error"]["message"]


def test_what_two_symlinks_lead_to_counts_once(daemon, module, tmp_path):
    write_tree(tmp_path, {"cache/opt/bin/a.bc": module, "cache/b.bc": module, "ws/p/c.bc": module})
    for link, target in {"bazel-bin": "../cache/opt/bin", "bazel-out": "../cache",
                         "p/d.bc": "c.bc", "p/e.bc": "../../cache/b.bc"}.items():
        (tmp_path / "ws" / link).symlink_to(target)
    job = daemon.run_job(IR, corpus_dir=tmp_path / "ws")
    assert outcomes(daemon, job) == {"a.bc": "succeeded", "b.bc": "succeeded", "c.bc": "succeeded",
                                     "opt/bin": "skipped", "d.bc": "skipped", "e.bc": "skipped"}


def test_remarks_that_a_dsym_repeats_count_once(daemon, tmp_path):
    for name in "ab":
        compile_object(tmp_path / f"{name}.o", LOOP.replace("NAME", name), "-O2", "-g",
                       "--target=arm64-apple-macos13", "-fsave-optimization-record=bitstream")
    llvm("ld64.lld", "-arch", "arm64", "-platform_version", "macos", 13, 13, "-dylib", "a.o", "b.o",
         "-o", "app", cwd=tmp_path)
    llvm("dsymutil", "app", cwd=tmp_path)

    def read(*paths):
        job = daemon.run_job("function_size", run("tar", "-c", *paths, cwd=tmp_path).stdout)
        return sorted(row["function"] for row in daemon.result(job, "function_size")), job

    assert read(".")[0] == read("app.dSYM")[0] == ["a", "b"]
    functions, job = read("app.dSYM", "a.opt.bitstream")
    assert functions == ["a", "a", "b"] and "count twice" in job["warnings"][0]


def test_a_source_is_found_under_the_second_of_its_names(daemon, tmp_path):
    remark = yaml_remark("Passed", "inline", "Inlined", "f", at=("src/real.c", 1, 1))
    write_tree(tmp_path, {"p/a.opt.yaml": remark, "p/src/real.c": "int f;\n"})
    (tmp_path / "p/alias.c").symlink_to("src/real.c")
    job = daemon.run_job("remarks", corpus_dir=tmp_path)
    reply = daemon.get(f"/v1/jobs/{job['id']}/source", path="p/src/real.c")
    assert reply.expect(200).text == "int f;\n"


def test_an_archive_with_no_files_is_listed(daemon):
    job = daemon.run_job("modules", tar({"a.ll": "; ModuleID = 'a'", "b.a": "!<arch>\n"}))
    assert daemon.get(f"/v1/jobs/{job['id']}/inputs", columns="module,reason").rows() == [
        {"module": "a.ll", "reason": None}, {"module": "b.a", "reason": "the archive has no files"}]
