"""An unchanged input is analysed once, and the cache never changes an answer."""

from harness import inputs
from harness.tools import wait_until


def module(number):
    return f"define i32 @f{number}() {{\n  ret i32 {number}\n}}\n"


def modules(numbers):
    return inputs.tar({f"{number}.ll": module(number) for number in numbers})


def entries(daemon):
    return sorted(path for path in (daemon.state_dir / "cache").rglob("*") if path.is_file())


def run(daemon, types, source, **query):
    """How many inputs came from the cache, and each result."""
    job = daemon.run_job(types, source, **query)
    assert job["state"] == "succeeded"
    return job["inputs"]["cached"], [daemon.result(job, name) for name in types.split(",")]


def test_serves_across_jobs_and_restarts(start_daemon):
    daemon = start_daemon()
    cached, first = run(daemon, "properties", modules(range(5)))
    assert cached == 0
    daemon.restart()
    assert run(daemon, "properties", modules(range(5))) == (5, first)
    assert run(daemon, "properties", modules(range(3, 8)))[0] == 2


def test_goes_by_content_and_gives_the_new_name(start_daemon):
    daemon = start_daemon()
    run(daemon, "properties", inputs.tar({"old.ll": module(1)}))
    cached, [rows] = run(daemon, "properties",
                         inputs.tar({"new.ll": module(1), "old.ll": module(2)}))
    assert cached == 1
    assert [(row["module"], row["function"]) for row in rows] == [
        ("new.ll", "f1"), ("old.ll", "f2")]


def test_entries_serve_any_mix_of_types(start_daemon):
    daemon = start_daemon()
    upload = modules(range(3))
    _, [properties] = run(daemon, "properties", upload)
    cached, [opcodes, again] = run(daemon, "instruction_distribution,properties", upload)
    assert (cached, again) == (0, properties)
    assert run(daemon, "properties,instruction_distribution", upload) == (3, [properties, opcodes])


def test_arguments_are_part_of_the_key_and_warnings_are_kept(start_daemon, cases):
    daemon = start_daemon()
    remarks = (cases / "two-verdicts/a.opt.yaml").read_bytes().removesuffix(b"...\n")
    first = daemon.run_job("remark_count", remarks)
    other = daemon.run_job("remark_count", remarks, pass_name="inline")
    again = daemon.run_job("remark_count", remarks)
    assert [job["inputs"]["cached"] for job in (first, other, again)] == [0, 0, 1]
    assert daemon.result(other, "remark_count") != daemon.result(first, "remark_count")
    assert again["warnings"] == first["warnings"] != []


def test_cache_0_neither_reads_nor_writes(start_daemon):
    daemon = start_daemon()
    run(daemon, "properties", modules([1]), cache=0)
    assert entries(daemon) == []
    run(daemon, "properties", modules([1]))
    assert run(daemon, "properties", modules([1]), cache=0)[0] == 0


def test_failures_are_not_cached(start_daemon, cases):
    daemon = start_daemon()
    for _ in range(2):
        job = daemon.run_job("remark_count", cases / "damaged-remarks/overlaid.opt.yaml")
        assert (job["state"], job["inputs"]["cached"]) == ("partial", 0)
    assert entries(daemon) == []


def test_damaged_entry_is_a_miss_and_is_replaced(start_daemon):
    daemon = start_daemon()
    _, expected = run(daemon, "properties", modules([1]))
    [entry] = entries(daemon)
    whole = entry.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]
               for at in range(0, len(whole), 7)]
    for damaged in [b"", whole[:-1], *flipped]:
        entry.write_bytes(damaged)
        assert run(daemon, "properties", modules([1])) == (0, expected)
        assert entry.read_bytes() == whole


def test_least_recently_used_entries_go(start_daemon):
    daemon = start_daemon()
    run(daemon, "properties", modules(range(20)))
    daemon.restart()
    run(daemon, "properties", modules(range(3)))
    limit = entries(daemon)[0].stat().st_blocks * 512 * 10
    daemon.flags += ["--max-cache", str(limit)]
    daemon.restart()
    wait_until(lambda: len(entries(daemon)) <= 10, "the cache is trimmed")
    assert run(daemon, "properties", modules(range(3)))[0] == 3
