"""Profiles and FLEX's counts files as they are uploaded: stored, damaged, or saved another way."""

import random
import struct

import pytest
from harness.client import Client, Row
from harness.inputs import tar
from harness.profiling import compile_sources
from harness.tools import CASES, TOP

STORED = (CASES / "profile-v1" / "triad.prof").read_bytes()
REPORTS = "bytes_flops,executed_instructions,data_structures,allocation_sites"
VERSION_AT, HEADER_SIZE, WORD_SIZE = 8, 32, 8


def with_word(profile: bytes, offset: int, word: int) -> bytes:
    return profile[:offset] + struct.pack("<Q", word) + profile[offset + WORD_SIZE:]


def resealed(profile: bytes) -> bytes:
    """With a right checksum, so that the reader goes on to the fields."""
    checksum = 0xcbf29ce484222325
    for byte in profile[:-WORD_SIZE]:
        checksum = (checksum ^ byte) * 0x100000001b3 % 2**64
    return with_word(profile, len(profile) - WORD_SIZE, checksum)


def changed_at(offset: int, dice: random.Random) -> bytes:
    return STORED[:offset] + bytes([STORED[offset] ^ dice.randrange(1, 256)]) + STORED[offset + 1:]


def failures(client: Client, analyses: str, files: dict[int, bytes]) -> list[Row]:
    job = client.run_job(analyses, tar({str(key): file for key, file in files.items()}), cache=0)
    assert job["state"] in ("partial", "failed")
    return client.errors(job)


def refusal(client: Client, source: bytes, code: str, analysis: str = "allocation_sites") -> str:
    return client.post(f"/v1/analyze/{analysis}", source).problem(422, code)["detail"]


def test_a_stored_profile_of_version_1_still_opens(daemon):
    assert struct.unpack_from("<Q", STORED, VERSION_AT) == (1,)
    job = daemon.run_job(REPORTS, STORED)
    assert daemon.result(job, "bytes_flops")[0] == {
        "function": "triad", "file": "triad.c", "line": 14, "invocations": 50, "loads": 100_000,
        "stores": 50_000, "bytes_loaded": 800_000, "bytes_stored": 400_000, "flops": 100_000,
        "ops": 650_100, "cond_branches": 50_000, "calls": 0, "memset_bytes": 0, "memcpy_bytes": 0,
        "bytes_per_flop": 12, "bytes_moved": 1_200_000}
    assert daemon.result(job, "executed_instructions")[0] == {
        "function": "triad", "opcode": "GetElementPtr", "count": 150_000}
    assert [(row["line"], row["bytes_loaded"], row["bytes_stored"])
            for row in daemon.result(job, "data_structures")] == [
        (27, 8, 400_000), (28, 400_000, 0), (12, 400_000, 0), (20, 4800, 4800)]
    assert [row["objects"] for row in daemon.result(job, "allocation_sites")] == [300, 1, 1]


def test_a_rollup_has_no_ratio(daemon):
    (total,) = daemon.analyze("bytes_flops", STORED, rollup="")
    assert total["flops"] == 100_050 and "bytes_per_flop" not in total


def test_every_truncation_is_called_cut(daemon):
    sizes = range(1, len(STORED))
    errors = failures(daemon, "bytes_flops", {size: STORED[:size] for size in sizes})
    assert sorted(int(error["module"]) for error in errors) == list(sizes)
    for error in errors:
        assert error["code"] == "bad_profile"
        assert f"cut at byte {error['module']}" in error["message"]


def test_a_change_to_any_byte_is_found(daemon):
    dice = random.Random(1)
    offsets = range(len(STORED))
    errors = failures(daemon, "bytes_flops", {at: changed_at(at, dice) for at in offsets})
    version = range(VERSION_AT, VERSION_AT + WORD_SIZE)
    assert {int(error["module"]): error["code"] for error in errors} == {
        at: "unsupported_version" if at in version else "bad_profile" for at in offsets}


def test_damage_under_a_right_checksum_crashes_nothing(daemon):
    dice = random.Random(2)
    offsets = range(HEADER_SIZE, len(STORED) - WORD_SIZE)
    errors = failures(daemon, REPORTS, {at: resealed(changed_at(at, dice)) for at in offsets})
    codes = {error["code"] for error in errors}
    assert "bad_profile" in codes and codes <= {"bad_profile", "overflow", "analysis_failed"}


@pytest.mark.parametrize("analysis", REPORTS.split(","))
def test_each_report_names_what_is_wrong(daemon, analysis):
    newer = resealed(with_word(STORED, VERSION_AT, 3))
    assert "version 3" in refusal(daemon, newer, "unsupported_version", analysis)
    assert "cut at byte 100" in refusal(daemon, STORED[:100], "bad_profile", analysis)
    assert "separate files" in refusal(daemon, STORED * 2, "bad_profile", analysis)


def test_a_damaged_profile_leaves_the_others_figures(daemon):
    job = daemon.run_job("allocation_sites", tar({"a": STORED, "b": STORED[:-1], "c": STORED}))
    assert job["state"] == "partial"
    assert daemon.result(job, "allocation_sites", partial=1)[0]["objects"] == 600


def counts_file(*objects: int) -> bytes:
    """Each object has 8 bytes."""
    numbers = [len(objects), *(figure for count in objects for figure in (count, 8 * count))]
    return "".join(f"{number}\n" for number in numbers).encode()


COUNTS = counts_file(25, 0, 75)
UNNAMED = dict.fromkeys(["module", "function", "file", "line", "allocator"])
RANKED = [{"site": 2, "objects": 75, "bytes": 600, "percent": 75, "cumulative_percent": 75},
          {"site": 0, "objects": 25, "bytes": 200, "percent": 25, "cumulative_percent": 100}]


@pytest.fixture(scope="module")
def bitcode(tmp_path_factory):
    """It has three sites."""
    text = (TOP / "tests" / "programs" / "triad.c").read_text()
    return compile_sources(tmp_path_factory.mktemp("triad"), {"triad.c": text}, "-O1")[0]


@pytest.mark.parametrize("saved", [
    COUNTS, COUNTS.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + COUNTS, COUNTS.rstrip(),
    COUNTS.replace(b"\n", b" \n\n")], ids=["plain", "CRLF", "BOM", "unended", "spaced"])
def test_a_counts_file_alone_and_beside_bitcode(daemon, bitcode, saved):
    assert daemon.analyze("allocation_sites", saved) == [row | UNNAMED for row in RANKED]
    named = daemon.post_form("/v1/analyze/allocation_sites", {"counts": saved, "file": bitcode})
    place = {"module": "triad.bc", "file": "triad.c"}
    assert named.rows() == [
        RANKED[0] | place | {"function": "main", "line": 28, "allocator": "calloc"},
        RANKED[1] | place | {"function": "push", "line": 20, "allocator": "malloc"}]


def test_counts_files_add_up(daemon):
    rows = daemon.analyze("allocation_sites", tar({"a": COUNTS, "b": counts_file(100, 1, 0)}))
    assert [(row["site"], row["objects"]) for row in rows] == [(0, 125), (2, 75), (1, 1)]


@pytest.mark.parametrize("objects, listed", [
    ([91, 9], 1),
    ([90, 5, 5], 2),  # Exactly 90% is not over it.
    ([1] * 100, 91),  # Exactly 1% is not under it.
    ([500] + [9] * 55 + [5], 2),
    ([0, 0], 0),
    ([], 0)])
def test_the_hot_cut(daemon, objects, listed):
    rows = daemon.analyze("allocation_sites", counts_file(*objects), hot=1)
    assert [row["site"] for row in rows] == list(range(listed))


@pytest.mark.parametrize("text, cause", [
    (b"2\n1\n8\nmany\n8\n", "line 4"),
    (b"sites\n1\n8\n", "line 1"),
    (b"1\n-1\n8\n", "line 2"),
    (b"1\n1\n1.5\n", "line 3"),
    (b"1\n1\n%d\n" % 2**63, "line 3"),
    (b"1\n0\n8\n", "no objects"),
    (b"1\r1\r8\r", "carriage return"),
    (b"2\n1\n8\n", "wrong number of sites"),
    (b"1\n1\n8\n1\n8\n", "wrong number of sites"),
    (b"%d\n1\n8\n" % (2**63 - 1), "wrong number of sites")])
def test_a_bad_counts_file(daemon, text, cause):
    assert cause in refusal(daemon, text, "bad_profile")


def test_inputs_that_do_not_belong_together(daemon, bitcode):
    short = counts_file(1, 2)
    assert "2, where the bitcode has 3" in refusal(
        daemon, tar({"counts": short, "triad.bc": bitcode}), "bad_profile")
    assert "2, where a has 3" in refusal(daemon, tar({"a": COUNTS, "b": short}), "bad_profile")
    assert "cannot be added" in refusal(daemon, tar({"a": COUNTS, "b": STORED}), "analysis_failed")
    assert "allocation_calls" in refusal(daemon, bitcode.read_bytes(), "no_usable_input")
    assert "'objects'" in refusal(daemon, b"2\n%d\n1\n1\n1\n" % (2**63 - 1), "overflow")
