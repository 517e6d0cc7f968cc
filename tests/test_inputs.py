"""Which inputs a job finds in trees, archives and objects, and what it calls them."""

import bz2
import gzip
import json
import lzma
import os
import random

import pytest

from harness import oracles
from harness.inputs import (assemble, compile_c, compile_cxx, compile_object, tar, write_tree,
                            zip_archive)
from harness.tools import llvm, run

IR = "module_properties"
COMPRESSORS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "gzip-in-parts": lambda data: gzip.compress(data[:700]) + gzip.compress(data[700:]),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: run("zstd", "-c", input=data).stdout,
}


def text_ir(function):
    return f"define void @{function}() {{\n  ret void\n}}\n"


@pytest.fixture(scope="module")
def bitcode(tmp_path_factory):
    """Modules by the name of their one function."""
    folder = tmp_path_factory.mktemp("bitcode")
    return {name: assemble(folder / f"{name}.bc", text_ir(name)).read_bytes() for name in "fgh"}


def functions(daemon, job):
    rows = daemon.result(job, IR, partial=1)
    return [(row["project"], row["module"], row["function"]) for row in rows]


def modules(daemon, job):
    return {module: name for _, module, name in functions(daemon, job)}


def failures(daemon, job):
    return {row["module"]: row["code"] for row in daemon.errors(job) if row["module"]}


def counts(job):
    return tuple(job["inputs"][key] for key in ("succeeded", "failed", "skipped"))


def description(*entries):
    return json.dumps({"modules": entries})


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("pack", [tar, zip_archive])
def test_members_keep_their_paths(daemon, bitcode, pack, compression):
    packed = pack({"./größe/f.bc": bitcode["f"], "notes": "words\n", "g.txt": text_ir("g")})
    job = daemon.run_job(IR, COMPRESSORS[compression](packed), filename="upload")
    assert functions(daemon, job) == [("", "g.txt", "g"), ("", "größe/f.bc", "f")]
    assert counts(job) == (2, 0, 1)


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_one_compressed_file(daemon, bitcode, compression):
    job = daemon.run_job(IR, COMPRESSORS[compression](bitcode["f"]), filename="f.z")
    assert modules(daemon, job) == {"f.z": "f"}


def test_compressed_empty_remarks(daemon):
    assert counts(daemon.run_job("remark_count", gzip.compress(b""), filename="a.gz")) == (1, 0, 0)


def test_nested_archives(daemon, bitcode, cases):
    inner = zip_archive({"lib.a": cases / "embedded/lib.a", "g.gz": gzip.compress(bitcode["g"])})
    job = daemon.run_job(IR, tar({"d/in.zip": inner, "in.tar": tar({"f": bitcode["f"]})}, "xz"))
    assert modules(daemon, job) == {"d/in.zip/lib.a/p.bc": "p", "d/in.zip/lib.a/q.bc": "q",
                                    "d/in.zip/g.gz": "g", "in.tar/f": "f"}


def test_repeated_names_stay_distinct(daemon, bitcode):
    packed = tar({"a": bitcode["f"], "./a": bitcode["g"], "a#2": bitcode["h"]})
    assert modules(daemon, daemon.run_job(IR, packed)) == {"a": "f", "a#2": "h", "a#3": "g"}


@pytest.mark.parametrize("flags", [["--format=gnu"], ["--format=pax"], ["--format=gnu", "-z"]])
def test_hard_links_and_sparse_members(daemon, bitcode, tmp_path, flags):
    with open(tmp_path / "sparse", "wb") as sparse:
        sparse.write(bitcode["f"])
        sparse.seek(1 << 20)
        sparse.write(bitcode["g"])
        sparse.truncate(2 << 20)
    (tmp_path / "first").write_bytes(bitcode["h"])
    os.link(tmp_path / "first", tmp_path / "second")
    packed = run("tar", "-cS", *flags, "sparse", "first", "second", cwd=tmp_path).stdout
    assert modules(daemon, daemon.run_job(IR, packed)) == {
        "first": "h", "second": "h", "sparse": "f", "sparse#2": "g"}


@pytest.mark.parametrize("kept", [0, 100, 600])
@pytest.mark.parametrize("compression", ["plain", "gzip"])
def test_cut_tar_keeps_whole_members(daemon, bitcode, compression, kept):
    packed = tar({"first": bitcode["f"], "second": bitcode["g"]})
    cut = COMPRESSORS[compression](packed[:packed.index(b"second\0") + kept])
    job = daemon.run_job(IR, cut, filename="cut.tar")
    assert job["state"] == "partial"
    assert modules(daemon, job) == {"first": "f"}
    assert failures(daemon, job) == {"cut.tar": "bad_archive"}


def test_wrong_checksums_are_noticed(daemon):
    files = {"f": text_ir("aaaa"), "g": text_ir("g")}
    stored = gzip.compress(tar(files) + bytes(1 << 20), compresslevel=0)
    job = daemon.run_job(IR, stored.replace(b"aaaa", b"abba"), filename="a.tgz")
    assert failures(daemon, job) == dict.fromkeys(["a.tgz", "f", "g"], "bad_archive")

    zipped = bytearray(zip_archive(files))
    zipped[35] ^= 1  # Within the first member's data.
    job = daemon.run_job(IR, bytes(zipped))
    assert modules(daemon, job) == {"g": "g"}
    assert failures(daemon, job) == {"f": "bad_archive"}


@pytest.mark.parametrize("case, names", [
    ("multi-module/cat.bc", {"cat.bc": "p", "cat.bc#2": "q"}),
    ("embedded/both.so", {"both.so": "p", "both.so#2": "q"}),
    ("embedded/lib.a", {"p.bc": "p", "q.bc": "q"}),
    ("embedded/p.o", {"p.o": "p"}),
])
def test_modules_within_files(daemon, cases, case, names):
    assert modules(daemon, daemon.run_job(IR, cases / case)) == names


def test_modules_that_share_a_magic_number(daemon, bitcode, tmp_path):
    write_tree(tmp_path, bitcode)
    llvm("llvm-cat", "-b", "-o", "all", "f", "g", "h", cwd=tmp_path)
    job = daemon.run_job(IR, tmp_path / "all")
    assert modules(daemon, job) == {"all": "f", "all#2": "g", "all#3": "h"}


@pytest.mark.parametrize("flags", [
    "--target=x86_64-linux -fembed-bitcode=all",
    "--target=powerpc-linux -fembed-bitcode=all",
    "--target=x86_64-linux -flto -ffat-lto-objects",
    "--target=arm64-apple-macos -fembed-bitcode=all",
    "--target=i386-apple-macos -fembed-bitcode=all",
    "--target=arm64-apple-macos -emit-llvm",
])
def test_objects(daemon, tmp_path, flags):
    built = compile_object(tmp_path / "a.o", "void f(void) {}", *flags.split())
    assert modules(daemon, daemon.run_job(IR, tar({"a.o": built}, "gz"))) == {"a.o": "f"}


def test_universal_file(daemon, tmp_path):
    slices = [compile_object(tmp_path / f"{cpu}.o", "void f(void) {}", "-fembed-bitcode=all",
                             f"--target={cpu}-apple-macos") for cpu in ("x86_64", "arm64")]
    llvm("llvm-lipo", "-create", *slices, "-output", tmp_path / "both")
    assert modules(daemon, daemon.run_job(IR, tmp_path / "both")) == {"both": "f", "both#2": "f"}


def test_index_is_told_from_a_module_without_functions(daemon, tmp_path):
    compile_c(tmp_path / "data.bc", "int x = 1;", "-flto=thin",
              "-Xclang", "-fthin-link-bitcode=link.bc")
    llvm("llvm-lto", "-thinlto-action=thinlink", "-o", "index.bc", "data.bc", cwd=tmp_path)
    assert counts(daemon.run_job(IR, corpus_dir=tmp_path)) == (1, 0, 2)
    assert counts(daemon.run_job("bitstream_records", corpus_dir=tmp_path)) == (3, 0, 0)


def refusal(daemon, source):
    job = daemon.run_job(IR, source, filename="lone")
    assert job["state"] == "failed"
    assert failures(daemon, job) == {"lone": "wrong_input_kind"}
    return " ".join(row["message"] for row in daemon.errors(job))


@pytest.mark.parametrize("content, words", [
    (b"", "empty"),
    (b"llvc2BZh9\0\0", "1.x"),
    (text_ir("f").encode("utf-16"), "UTF-16"),
    (b"\xef\xbb\xbf# saved\r\n\r\n--- !Passed\r\nPass: inline\r\n", "remark_count"),
    (b"--- !ELF\nFileHeader:\n", "not LLVM bitcode"),
    (gzip.compress(b"declare -x HOME\n"), "not LLVM bitcode"),
])
def test_lone_file_of_another_kind(daemon, content, words):
    assert words in refusal(daemon, content)


@pytest.mark.parametrize("mode", ["off", "marker"])
def test_lone_object_without_bitcode(daemon, tmp_path, mode):
    built = compile_object(tmp_path / "a.o", "void f(void) {}", f"-fembed-bitcode={mode}")
    assert "no bitcode" in refusal(daemon, built)


def test_text_after_long_comments(daemon):
    text = "\ufeff" + "; a line of the licence\r\n" * 500 + text_ir("f")
    assert modules(daemon, daemon.run_job(IR, text.encode(), filename="a")) == {"a": "f"}


def test_projects_and_their_filters(daemon, bitcode, tmp_path):
    corpus = write_tree(tmp_path / "m", {
        "a/x/f.bc": bitcode["f"], "b.tgz": tar({"./g.bc": bitcode["g"]}, "gz"),
        "h.gz": gzip.compress(bitcode["h"]), "zb/f.bc": bitcode["f"]})
    everything = [("a", "x/f.bc", "f"), ("b.tgz", "g.bc", "g"), ("m", "h.gz", "h"),
                  ("zb", "f.bc", "f")]

    def found(**query):
        return functions(daemon, daemon.run_job(IR, corpus_dir=corpus, **query))

    assert found() == everything
    assert found(max_projects=3) == everything[:3]
    assert found(project_filter="b") == everything[1::2]
    assert found(project_filter="b", max_projects=1) == everything[1:2]


@pytest.mark.parametrize("form", ["directory", "", "gz"])
def test_description_chooses_the_modules(daemon, bitcode, tmp_path, form):
    files = {"d/f.o.bc": bitcode["f"], "unlisted.bc": bitcode["g"], "junk.bc": "junk",
             "corpus_description.json": description("./d/f.o", "gone", "junk", "../out")}
    write_tree(tmp_path, {"out.bc": bitcode["h"]})
    if form == "directory":
        write_tree(tmp_path / "corpus/p", files)
    else:
        write_tree(tmp_path / "corpus", {"p": tar(files, form)})
    job = daemon.run_job(IR, corpus_dir=tmp_path / "corpus")
    assert functions(daemon, job) == [("p", "d/f.o.bc", "f")]
    failed = failures(daemon, job)
    assert failed.keys() == {"gone.bc", "junk.bc", "../out.bc"}
    assert failed["gone.bc"] == "missing_input"


def test_language_filter(daemon, tmp_path):
    in_c = compile_c(tmp_path / "c.bc", "void f(void) {}")
    in_cpp = compile_cxx(tmp_path / "cpp.bc", "void f() {}")
    packed = tar({"p/c.bc": in_c, "p/cpp.bc": in_cpp, "p/told.bc": in_c,
                  "p/told.cmd": "-cc1\0-x\0c++\0",
                  "p/corpus_description.json": description("c", "cpp", "told")}, "gz")
    for language, names in [("c", {"p/c.bc"}), ("cpp", {"p/cpp.bc", "p/told.bc"}),
                            ("none", {"p/c.bc", "p/cpp.bc", "p/told.bc"})]:
        job = daemon.run_job(IR, packed, language_filter=language)
        assert modules(daemon, job).keys() == names
        assert counts(job) == (len(names), 0, 3 - len(names))


def test_links_stay_below_the_roots(start_daemon, bitcode, tmp_path):
    write_tree(tmp_path, {"root/corpus/p/f.bc": bitcode["f"], "root/near/g.bc": bitcode["g"],
                          "root-not/h.bc": bitcode["h"]})
    project = tmp_path / "root/corpus/p"
    (project / "near").symlink_to("../../near")
    (project / "far").symlink_to(tmp_path / "root-not")
    (project / "up").symlink_to("..")
    (project / "self").symlink_to("self")
    os.mkfifo(project / "fifo")
    own = start_daemon("--corpus-root", tmp_path / "root", corpus_roots=False)
    job = own.run_job(IR, corpus_dir=project.parent)
    assert modules(own, job) == {"f.bc": "f", "near/g.bc": "g"}
    assert counts(job) == (2, 0, 4)
    assert len(job["warnings"]) == 4

    write_tree(project, {"corpus_description.json": description("near/g", "far/h")})
    job = own.run_job(IR, corpus_dir=project)
    assert modules(own, job) == {"near/g.bc": "g"}
    assert failures(own, job) == {"far/h.bc": "outside_corpus_roots"}


def test_unpack_limits(start_daemon, bitcode, tmp_path):
    own = start_daemon("--max-unpacked", "1M", "--max-members", 3, "--max-nesting", 2)
    one = {"f": bitcode["f"]}
    many = tar({name: bitcode["f"] for name in "abcd"})
    for packed, limit in [(tar({**one, "zeros": bytes(2 << 20)}, "gz"), "max-unpacked"),
                          (gzip.compress(bitcode["f"] + bytes(2 << 20)), "max-unpacked"),
                          (many, "max-members"),
                          (tar({"a": tar({"b": tar(one)})}), "max-nesting")]:
        job = own.run_job(IR, packed)
        assert job["state"] == "failed"
        assert limit in json.dumps([job, own.errors(job)])
    assert counts(own.run_job(IR, tar({"a": tar(one)}))) == (1, 0, 0)
    assert counts(own.run_job(IR, corpus_dir=write_tree(tmp_path, {"many": many}))) == (4, 0, 0)


def test_large_remark_file_is_one_input(daemon, tmp_path):
    chance = random.Random(1)
    remarks = "".join(
        f"--- !Missed\nPass: pass{chance.randrange(5)}\nName: N\nFunction: f{number // 40}\n...\n"
        for number in range(130_000))
    path = write_tree(tmp_path, {"large.yaml": remarks}) / "large.yaml"
    job = daemon.run_job("remark_count", path, group_by="total")
    assert counts(job) == (1, 0, 0)
    total = sum(row["Count"] for row in daemon.result(job, "remark_count"))
    assert total == sum(oracles.remark_count(path, "--group-by=total").values()) == 130_000
