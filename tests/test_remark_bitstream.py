"""The bitstream remark reader: both container versions, the strings in objects, and damage."""

import os
import random
import re
import struct
import tempfile

import pytest

from harness import oracles
from harness.inputs import compile_object, tar, write_tree, zip_archive
from harness.tools import CASES, llvm

VERSIONS = CASES / "bitstream-versions"
V22, STANDALONE, V19, OBJECT = (
    (VERSIONS / name).read_bytes() for name in
    ("v22.opt.bitstream", "v19-standalone.bitstream", "v19.opt.bitstream", "v19.o"))
RECORDED_PATH = b"/src/v19.opt.bitstream"


def functions(daemon, source=None, **query):
    rows = daemon.analyze("remark_count", source, group_by="function", **query)
    return {row["Function"]: row["Count"] for row in rows}


@pytest.mark.parametrize("file", [V22, STANDALONE, V22 + bytes(6)], ids=["v22", "v19", "padded"])
def test_files_with_their_own_strings(daemon, file):
    assert functions(daemon, file) == {"inc": 3}


def assert_copies_give_the_same_tables(daemon, files, folder):
    """Each of the files that llvm-remarkutil converts takes part."""
    originals = {}
    (folder / "copies").mkdir()
    for number, file in enumerate(files):
        copy = folder / "copies" / f"{number:03}"
        if llvm("llvm-remarkutil", "yaml2bitstream", file, "-o", copy, check=False).returncode:
            copy.unlink(missing_ok=True)
        else:
            originals[copy.name] = file
    assert len(originals) >= 10
    write_tree(folder / "originals", originals)
    for query in ({"group_by": "function"}, {"group_by": "function-with-loc", "count_by": "arg"},
                  {"remark_type": "missed"}, {"rpass_name": "^[a-l]"}, {"rremark_name": "In"},
                  {"rfilter_arg_by": "^[a-m]"}):
        ours, theirs = (daemon.analyze("remark_count", corpus_dir=folder / name, **query)
                        for name in ("copies", "originals"))
        assert ours == theirs != [], query
    # Now every field. The tool leaves YAML's escapes in a copy, so its own reading is the oracle.
    write_tree(folder / "back", {
        name: llvm("llvm-remarkutil", "bitstream2yaml", folder / "copies" / name).stdout
        for name in originals if (folder / "copies" / name).stat().st_size})
    ours, theirs = (daemon.post("/v1/analyze/remarks_yaml", corpus_dir=folder / name).expect(200)
                    for name in ("copies", "back"))
    assert ours.text.splitlines() == theirs.text.splitlines()


def test_copies_of_the_cases(daemon, cases, tmp_path):
    # The tool leaves escapes in quoted names, and takes a cut file for a whole one.
    files = [file for file in sorted(cases.rglob("*.yaml"))
             if not {"quoted-names", "damaged-remarks"} & set(file.parts)]
    assert_copies_give_the_same_tables(daemon, files, tmp_path)


def test_copies_of_public_files(daemon, public, tmp_path):
    files = sorted(file for folder in ("llvm-remarkutil", "cargo-remark")
                   for file in (public / folder).rglob("*.yaml"))
    assert_copies_give_the_same_tables(daemon, files, tmp_path)


def outcome(daemon, job):
    """The remarks by function, and the errors by module."""
    failed = job["state"] == "failed"
    rows = [] if failed else daemon.result(job, "remark_count", partial=1)
    errors = {}
    for error in daemon.errors(job):
        errors.setdefault(error["module"], []).append(f"{error['code']}: {error['message']}")
    assert bool(errors) == (job["state"] != "succeeded")
    return {row["Function"]: row["Count"] for row in rows}, errors


def count(daemon, source=None, **query):
    return outcome(daemon, daemon.run_job("remark_count", source, group_by="function", **query))


def object_for(function):
    """v19.o as it would be for a function with another name of three letters."""
    return OBJECT.replace(b"\0inc\0a.c", b"\0%s\0a.c" % function.encode())


def test_indexes_of_every_length(daemon, tmp_path):
    # An index takes a chunk for each six bits, so these strings need up to four.
    yaml = "".join(
        f"--- !Passed\nPass: p\nName: n\nFunction: f{number}\nArgs:\n" +
        "".join(f"  - k{number}_{i}: v{number}_{i}\n" for i in range(140)) +
        f"  - k: v\n    DebugLoc: {{ File: {number}.c, Line: 4294967295, Column: 7 }}\n...\n"
        for number in range(1000))
    (tmp_path / "a.yaml").write_text(yaml)
    llvm("llvm-remarkutil", "yaml2bitstream", tmp_path / "a.yaml", "-o", tmp_path / "a.bitstream")
    ours, theirs = (daemon.post("/v1/analyze/remarks_yaml", tmp_path / name).expect(200).text
                    for name in ("a.bitstream", "a.yaml"))
    assert ours.splitlines() == theirs.splitlines() and "v999_139" in ours


def test_the_case_folder(daemon):
    assert count(daemon, corpus_dir=VERSIONS) == ({"inc": 9}, {})


def test_a_file_alone_asks_for_its_object(daemon):
    found, errors = count(daemon, V19, filename="v19")
    assert not found and re.match("missing_input: .*Mach-O object", errors["v19"][0])
    assert daemon.analyze("bitstream_records", V19)


def test_an_object_alone_asks_for_its_file(daemon):
    assert ".opt.bitstream file" in count(daemon, OBJECT, filename="o")[1]["o"][0]


@pytest.mark.parametrize("pack", [tar, lambda files: tar(files, "gz"), zip_archive])
def test_pairs_in_archives(daemon, pack):
    files = {"debug/v19.o": object_for("dbg"), "debug/v19.opt.bitstream": V19,
             "fast/v19.opt.bitstream": V19, "fast/v19.o": object_for("opt"),
             "src/v19.opt.bitstream": V19, "a.tar": tar({"v19.o": OBJECT}),
             "b.tar": tar({"v19.o": OBJECT})}
    assert count(daemon, pack(files)) == ({"dbg": 3, "opt": 3, "inc": 3}, {})


@pytest.mark.parametrize("name, warnings", [("v19.opt.bitstream", 0), ("other.opt.bitstream", 1)])
def test_a_paired_upload_is_skipped_quietly(daemon, name, warnings):
    parts = {"v19.o": OBJECT, name: V19}
    job = daemon.wait(daemon.post_form("/v1/jobs", parts, type="remark_count").expect(202).json())
    assert (job["inputs"]["skipped"], len(job["warnings"])) == (1, warnings)
    assert job["state"] == ("failed" if warnings else "succeeded")


def test_no_pair_is_guessed(daemon, tmp_path):
    write_tree(tmp_path, {
        "apart/v19.opt.bitstream": V19, "objects/v19.o": OBJECT,
        "taken/v19.opt.bitstream": V19, "taken/a/v19.opt.bitstream": V19, "taken/a/v19.o": OBJECT,
        "two/v19.opt.bitstream": V19, "two/x.o": object_for("xxx"), "two/y.o": object_for("yyy")})
    job = daemon.run_job("remark_count", corpus_dir=tmp_path, group_by="function")
    assert outcome(daemon, job)[0] == {"inc": 3}
    assert [(error["project"], error["module"], error["code"]) for error in daemon.errors(job)] == [
        (project, "v19.opt.bitstream", "missing_input") for project in ("apart", "taken", "two")]
    assert "both x.o and y.o" in job["warnings"][0]


def test_the_cache_follows_the_object(daemon, tmp_path):
    for function in ("one", "two"):
        write_tree(tmp_path, {"v19.opt.bitstream": V19, "v19.o": object_for(function)})
        assert functions(daemon, corpus_dir=tmp_path) == {function: 3}


def test_an_empty_file_whose_object_has_strings_is_cut(daemon):
    _, errors = count(daemon, tar({"v19.o": OBJECT, "v19.opt.bitstream": b""}))
    assert "cut short" in errors["v19.opt.bitstream"][0]


DARWIN = "--target=arm64-apple-macos11"


def test_a_fresh_build_for_macos(daemon, tmp_path):
    compile_object(tmp_path / "a.o", "int twice(int x) { return 2 * x; }", DARWIN, "-O2",
                   "-fsave-optimization-record=bitstream")
    assert functions(daemon, corpus_dir=tmp_path) == oracles.remark_count(
        tmp_path / "a.opt.bitstream", "--parser=bitstream", "--group-by=function")


def test_remarks_in_the_section_itself(daemon, tmp_path):
    source = f'asm(".section __LLVM,__remarks\\n.byte {",".join(map(str, STANDALONE))}");'
    holder = compile_object(tmp_path / "a.o", source, DARWIN)
    assert functions(daemon, tar({"a.o": holder}, "gz")) == {"inc": 3}


def test_the_recorded_path_is_never_opened(daemon):
    # Opening a FIFO would hang. A record's path has a fixed length here, so it must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        fifo = f"{folder}/".ljust(len(RECORDED_PATH), "f")
        os.mkfifo(fifo)
        holder = OBJECT.replace(RECORDED_PATH, fifo.encode())
        section = holder[holder.index(b"RMRK"):holder.index(fifo.encode()) + 28]
        files = {"v19.o": holder, os.path.basename(fifo): V19, "section": section}
        found, errors = count(daemon, tar(files))
    assert found == {"inc": 3}
    assert re.fullmatch(f"wrong_input_kind: .*holds no remarks.*{fifo}", errors["section"][0])


def blocks(file):
    """Where each top-level block starts, and where the last ends."""
    starts = [4]
    while starts[-1] < len(file):
        starts.append(starts[-1] + 8 + 4 * struct.unpack_from("<I", file, starts[-1] + 4)[0])
    return starts


def flip(file, bit):
    return (int.from_bytes(file, "little") ^ 1 << bit).to_bytes(len(file), "little")


@pytest.mark.parametrize("file", [V22, STANDALONE], ids=["v22", "v19"])
@pytest.mark.parametrize("bit, cause", [
    (1, "not a block"), (6, "not a remark"), (32 + 4, "block 9"), (32 + 20, "cut short"),
    (64 + 3, "no abbreviation"), (64 + 6, "unknown type 7"), (64 + 12, "refers to string")])
def test_one_damaged_remark_is_skipped(daemon, file, bit, cause):
    start, end = blocks(file)[3:5]
    found, errors = count(daemon, flip(file, start * 8 + bit), filename="f")
    [message] = errors["f"]
    assert found == {"inc": 2} and cause in message
    assert start <= int(re.match(r"bad_remarks: at byte (\d+)", message)[1]) < end


@pytest.mark.parametrize("file", [V22, STANDALONE], ids=["v22", "v19"])
def test_a_joined_file_is_not_read_with_the_first_strings(daemon, file):
    found, errors = count(daemon, file + V19, filename="f")
    assert found == {"inc": 3} and f"at byte {len(file)}:" in errors["f"][0]


def count_each(daemon, variants):
    """Reads each variant in a folder of its own. Gives the total, and the errors by number."""
    files = {f"{number}/v19.opt.bitstream": file for number, file in variants.items()}
    files |= {f"{number}/v19.o": OBJECT for number in variants}
    found, errors = count(daemon, tar(files), cache=0)
    assert not any("worker_crashed" in message for group in errors.values() for message in group)
    return sum(found.values()), {int(name.split("/")[0]): group for name, group in errors.items()}


EVERY_CONTAINER = pytest.mark.parametrize("file", [V22, STANDALONE, V19],
                                          ids=["v22", "v19", "pair"])


@EVERY_CONTAINER
def test_every_cut_is_reported_and_keeps_the_whole_remarks(daemon, file):
    # Less than the magic number is not taken for remarks.
    sizes = range(4, len(file))
    total, errors = count_each(daemon, {size: file[:size] for size in sizes})
    assert sorted(errors) == list(sizes)
    assert all("at byte" in group[0] for group in errors.values())
    ends = [] if file is V22 else blocks(file)[3:]
    assert total == sum(end <= size for size in sizes for end in ends)


@EVERY_CONTAINER
def test_a_flipped_bit_never_loses_a_remark_silently(daemon, file):
    bits = random.Random(1).sample(range(64, len(file) * 8), 900)
    _, errors = count_each(daemon, {bit: flip(file, bit) for bit in bits})
    unnoticed = {bit: flip(file, bit) for bit in bits if bit not in errors}
    assert errors and count_each(daemon, unnoticed) == (3 * len(unnoticed), {})
