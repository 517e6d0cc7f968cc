"""Whatever a job needs reaches the runners, and the cache serves whichever of them are alive."""

import random

import pytest

from harness import inputs
from harness.cluster import Cluster, outcome
from harness.tools import CASES, TOP, wait_until
from test_cache import entries, module, modules
from test_profile_files import COUNTS

SAMPLE = TOP / "etc/sample.ll"
VOCABULARY = b"i 3 1\nr e 1\nre t</w> 1\n"
SEPARATE = {name: CASES / "bitstream-versions" / name for name in ("v19.o", "v19.opt.bitstream")}


def run(daemon, types, source=None, **query):
    """How many inputs were cached, and the rest of the outcome. A dict is sent as a form."""
    if isinstance(source, dict):
        job = daemon.post_form("/v1/jobs", source, type=types, **query).expect(202).json()
    else:
        job = daemon.submit(types, source, **query)
    found = outcome(daemon, job)
    del found["inputs"]["direct"]  # An input that is cached is not read at all.
    return found["inputs"].pop("cached"), found


@pytest.fixture(scope="module")
def coordinator(default_flags):
    """It has a runner with no cache, so whatever is cached is the coordinator's doing."""
    with Cluster(*default_flags) as cluster:
        cluster.start_coordinator()
        cluster.join("--max-cache", 0)
        yield cluster.coordinator


@pytest.fixture
def same(daemon, coordinator):
    """Runs a job on one machine and over the cluster, and gives what `run` does for the latter."""
    def compare(types, source=None, **query):
        cached, found = run(coordinator, types, source, **query)
        assert found == run(daemon, types, source, **query | {"cache": 0})[1]
        return cached, found

    return compare


@pytest.fixture
def cluster(default_flags):
    with Cluster(*default_flags) as own:
        yield own
        print(own.logs())


def corpus_of(folder, numbers):
    return inputs.write_tree(folder, {f"p{n % 3}/{n}.ll": module(n) for n in numbers})


def remarks(count, damaged):
    """Five lines each, and about 1 KiB."""
    return "".join(
        f"--- !Missed\nPass: p{number % 7}\nName: {'[' if number in damaged else 'n' * 1000}\n"
        f"Function: f{number // 3}\n...\n" for number in range(count)).encode()


@pytest.mark.parametrize("pack", [bytes, lambda text: inputs.tar({"big.opt.yaml": text}, "gz")],
                         ids=["plain", "compressed"])
def test_errors_in_a_large_upload_name_the_lines_of_the_whole_file(same, pack):
    damaged = [10, 4000, 8500]
    _, found = same("remark_count", pack(remarks(9000, damaged).removesuffix(b"...\n")), cache=0)
    lines = [int(error["message"].split("line ")[1].split(":")[0]) for error in found["errors"]]
    assert [(line - 1) // 5 for line in lines] == damaged
    assert "may be cut short" in found["warnings"][-1]


def test_a_piece_is_not_taken_for_the_end_of_its_file(same):
    _, found = same("remark_count", remarks(7000, []).replace(b"...\n", b"") + b"...\n", cache=0)
    assert not any("cut short" in warning for warning in found["warnings"])


def test_a_large_upload_is_cached_piece_by_piece(same):
    upload = remarks(7000, [])
    assert [same("remark_count", upload)[0] for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("types, files", [
    ("remark_count", SEPARATE),
    ("properties,bitstream_summary", {"wrapped.bc": CASES / "apple-wrapper/wrapped.bc"}),
    ("properties,bitstream_blocks", {name: CASES / "multi-module" / name
                                     for name in ("cat.bc", "split.bc")}),
    ("allocation_sites", {"a": COUNTS, "b": COUNTS})],
    ids=["object's strings", "wrapper", "shared streams", "counts"])
def test_inputs_in_several_parts(same, tmp_path, types, files):
    for source in ({"source": files}, {"source": inputs.tar(files, "gz")},
                   {"corpus_dir": inputs.write_tree(tmp_path, files)}):
        assert same(types, cache=0, **source)[1]["state"] == "succeeded"


def test_the_cache_follows_a_companion(same, tmp_path):
    found = []
    for function in (b"one", b"two"):
        strings = SEPARATE["v19.o"].read_bytes().replace(b"\0inc\0", b"\0%s\0" % function)
        (tmp_path / "v19.o").write_bytes(strings)
        if not found:
            inputs.write_tree(tmp_path, {"v19.opt.bitstream": SEPARATE["v19.opt.bitstream"]})
        found.append(same("remark_count", corpus_dir=tmp_path, group_by="function")[1])
    assert b'"one"' in found[0]["remark_count"] and b'"two"' in found[1]["remark_count"]


def test_uploaded_arguments(same):
    parts = {"file": modules(range(100, 104)), "vocab_path": VOCABULARY, "include": b"f101\nf103\n"}
    first, again = (same("token_count,static_counts", parts) for _ in range(2))
    assert (first[0], again[0]) == (0, 4)
    assert b"f101" in first[1]["static_counts"]
    assert b"f102" not in first[1]["static_counts"]
    assert same("token_count,static_counts", parts | {"include": b"f102\n"})[0] == 0


def test_the_cache_follows_an_argument_below_a_root(same, tmp_path):
    found = []
    for vocabulary in (VOCABULARY, VOCABULARY.replace(b"i 3", b"x y")):
        (tmp_path / "codes").write_bytes(vocabulary)
        found.append(same("token_count", SAMPLE, vocab_path=tmp_path / "codes"))
    assert found[0][1] != found[1][1]


def test_a_runner_reads_no_argument_outside_its_own_roots(tmp_path):
    inputs.write_tree(tmp_path, {"open/a.ll": module(1), "opened/codes": VOCABULARY})
    with Cluster() as cluster:
        coordinator = cluster.start_coordinator("--corpus-root", tmp_path)
        cluster.join("--corpus-root", tmp_path / "open")
        job = coordinator.run_job("token_count", corpus_dir=tmp_path / "open",
                                  vocab_path=tmp_path / "opened/codes")
    assert (job["state"], job["error"]["code"]) == ("failed", "outside_corpus_roots")
    assert "opened/codes" in str(job["error"])


def test_a_second_run_needs_no_runner(cluster, tmp_path):
    corpus, upload = corpus_of(tmp_path, range(300)), modules(range(300, 320))
    coordinator = cluster.start_coordinator()
    runners = [cluster.join(), cluster.join()]
    types = "properties,instruction_distribution"
    first = [run(coordinator, types, corpus_dir=corpus), run(coordinator, types, upload)]
    assert [cached for cached, _ in first] == [0, 0]
    for runner in runners:
        runner.stop()
    coordinator.restart()
    assert run(coordinator, types, corpus_dir=corpus) == (300, first[0][1])
    assert run(coordinator, types, upload) == (20, first[1][1])


def test_what_the_coordinator_mapped_itself_is_kept_too(cluster, tmp_path):
    corpus = corpus_of(tmp_path, range(10))
    coordinator = cluster.start_coordinator("--workers", 1)
    _, first = run(coordinator, "properties", corpus_dir=corpus)
    coordinator.flags += ["--workers", "0"]
    coordinator.restart()
    assert run(coordinator, "properties", corpus_dir=corpus) == (10, first)


def test_only_changed_and_failed_inputs_are_done_again(same, tmp_path):
    corpus = corpus_of(tmp_path, range(10, 20))
    (corpus / "p0/cut.bc").write_bytes((CASES / "multi-module/split.bc").read_bytes()[:400])
    (corpus / "p0/bad.ll").write_text("define i32 @bad() {\n  ret i32 %nothing\n}\n")
    assert same("properties", corpus_dir=corpus)[0] == 0
    (corpus / "p0/12.ll").write_text(module(99))  # Of the same size.
    cached, found = same("properties", corpus_dir=corpus)
    assert (cached, found["inputs"]["failed"]) == (9, 2)
    assert b"f99" in found["properties"]


def test_a_result_that_names_its_input_is_not_cached(same):
    wrapped = CASES / "apple-wrapper/wrapped.bc"
    assert [same("bitstream_report", {name: wrapped.read_bytes()})[0] for name in "ab"] == [0, 0]


def test_cache_0_and_damaged_cache_entries(cluster):
    coordinator = cluster.start_coordinator()
    runner = cluster.join("--max-cache", 0)
    upload = modules(range(6))
    _, first = run(coordinator, "properties", upload, cache=0)
    assert entries(coordinator) == entries(runner) == []
    assert run(coordinator, "properties", upload) == (0, first)
    assert run(coordinator, "properties", upload, cache=0) == (0, first)
    chance = random.Random(1)
    for entry in entries(coordinator)[:4]:
        content = bytearray(entry.read_bytes())
        content[chance.randrange(16, len(content))] ^= 1
        entry.write_bytes(content)
    assert run(coordinator, "properties", upload) == (2, first)
    assert run(coordinator, "properties", upload) == (6, first)


def test_the_coordinators_cache_stays_within_max_cache(cluster):
    limit = 64 * 1024
    coordinator = cluster.start_coordinator("--max-cache", limit)
    cluster.join()
    run(coordinator, "properties", modules(range(100)))
    wait_until(lambda: 0 < len(entries(coordinator)) <= limit // 4096, "the cache is trimmed")
