"""Compression bombs, and the edges of the limits. The plain cases are with their subjects' tests:
uploads and fields in test_http, the queue in test_jobs, memory and time in test_faults."""

import bz2
import gzip
import json
import lzma
import tarfile

import pytest

from harness.daemon import Daemon
from harness.inputs import tar, zip_archive
from harness.tools import run

MIB = 1 << 20
MODULE = b"define void @f() {\n  ret void\n}\n"
BITCODE_MAGIC = b"BC\xc0\xde"
COMPRESSORS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress,
               "zstd": lambda content: run("zstd", "-q", input=content).stdout}


@pytest.fixture(scope="module")
def strict():
    with Daemon("--max-upload", "8M", "--max-field", "4K", "--max-unpacked", "1M",
                "--max-members", 5, "--max-nesting", 2, "--min-free-disk", "1M",
                "--workers", 1) as daemon:
        yield daemon


def bomb(compressor: str, head: bytes, filler: bytes = b"\0") -> bytes:
    """`head` and 4 GiB more, as streams end to end. Its end is damaged, so a reader that gets
    that far reports the damage and not the limit."""
    compress = COMPRESSORS[compressor]
    piece = compress(filler * MIB)
    return compress(head) + piece * 4096 + piece[:len(piece) // 2]


def header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf(tarfile.GNU_FORMAT)


def assert_fails_for(daemon, limit: str, upload: bytes) -> None:
    job = daemon.run_job("properties", upload)
    report = json.dumps([job, daemon.errors(job)])
    assert job["state"] == "failed" and "unpack_limit" in report and limit in report, report


HEADS = {"module": BITCODE_MAGIC,
         "member": header("a.bc", 1 << 32) + BITCODE_MAGIC,
         "unwanted member": header("zeros", 1 << 32)}


@pytest.mark.parametrize("compressor", COMPRESSORS)
@pytest.mark.parametrize("head", HEADS)
def test_compressed_bomb(strict, compressor, head):
    assert_fails_for(strict, "max-unpacked", bomb(compressor, HEADS[head]))


def test_bomb_after_the_end_of_an_archive(strict):
    """Only gzip is read on past the last member, to reach its checksum."""
    assert_fails_for(strict, "max-unpacked", bomb("gzip", tar({"a.ll": MODULE})))


@pytest.mark.parametrize("compressor", COMPRESSORS)
def test_bomb_within_another_container(strict, compressor):
    inner = COMPRESSORS[compressor](BITCODE_MAGIC + bytes(2 * MIB))
    for outer in tar({"a.bc.z": inner}), zip_archive({"a.bc.z": inner}), gzip.compress(inner):
        assert_fails_for(strict, "max-unpacked", outer)


def test_zip_bomb_whatever_size_it_states(strict):
    content = BITCODE_MAGIC + bytes(2 * MIB)
    honest = zip_archive({"a.bc": content})
    assert_fails_for(strict, "max-unpacked", honest)
    lying = honest.replace(len(content).to_bytes(4, "little"), (100).to_bytes(4, "little"))
    assert lying != honest
    assert_fails_for(strict, "max-unpacked", lying)


def test_unpacked_size_is_of_the_whole_upload(strict):
    half = gzip.compress(MODULE + b"\n" * (MIB // 2))
    assert strict.run_job("properties", tar({"a.ll.gz": half}))["state"] == "succeeded"
    assert_fails_for(strict, "max-unpacked", tar({"a.ll.gz": half, "b.ll.gz": half}))


@pytest.mark.parametrize("pack", [tar, zip_archive])
def test_member_and_nesting_limits_are_exact(strict, pack):
    def modules(count: int) -> bytes:
        return pack({f"{number}.ll": MODULE for number in range(count)})

    assert strict.run_job("properties", modules(5))["inputs"]["succeeded"] == 5
    assert_fails_for(strict, "max-members", modules(6))
    assert_fails_for(strict, "max-members", pack({"a": modules(3), "b": modules(3)}))
    twice = pack({"a": modules(1)})
    assert strict.run_job("properties", twice)["inputs"]["succeeded"] == 1
    assert_fails_for(strict, "max-nesting", pack({"b": twice}))


def test_layers_of_compression_count_as_nesting(strict):
    upload = MODULE
    for _ in range(40):
        upload = gzip.compress(upload)
    assert_fails_for(strict, "max-nesting", upload)


@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
@pytest.mark.parametrize("media_type, head, limit", [
    ("application/octet-stream", BITCODE_MAGIC, 8 * MIB),
    ("application/json", b"{", 4096),
    ("multipart/form-data; boundary=cut",
     b'--cut\r\nContent-Disposition: form-data; name="type"\r\n\r\n', 4096),
    ("multipart/form-data; boundary=cut",
     b'--cut\r\nContent-Disposition: form-data; name="a"; filename="a"\r\n\r\n', 8 * MIB),
], ids=["file", "json", "field", "part"])
def test_content_encoding_bomb(strict, encoding, media_type, head, limit):
    reply = strict.post("/v1/jobs", bomb(encoding, head, b" "),
                        {"Content-Encoding": encoding, "Content-Type": media_type})
    assert str(limit) in reply.problem(413, "too_large")["detail"]


def test_memory_limit_fails_one_input_and_is_named(start_daemon):
    daemon = start_daemon("--memory-limit", "16M", "--workers", 1)
    large = b"@a = global [1 x i8] c\"" + b"a" * (20 * MIB) + b"\"\n"
    job = daemon.run_job("properties", tar({"large.ll": MODULE + large, "small.ll": MODULE}))
    assert job["inputs"]["succeeded"] == 1
    [failure] = daemon.errors(job)
    assert (failure["module"], failure["code"]) == ("large.ll", "memory_limit")
    assert "16 MiB" in failure["message"]


def test_stored_jobs_stay_readable_below_the_disk_floor(start_daemon, tmp_path):
    daemon = start_daemon("--min-free-disk", "1M", "--workers", 1)
    job = daemon.run_job("properties", MODULE)
    daemon.flags += ["--min-free-disk", "1000000000G"]
    daemon.restart()
    for source in {"source": MODULE}, {"corpus_dir": tmp_path}, {"input": job["id"]}:
        daemon.post("/v1/jobs", **source).problem(507, "disk_full")
    assert [row["function"] for row in daemon.result(job, "properties", sort="function")] == ["f"]
