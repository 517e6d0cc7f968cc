"""The state directory: its versions, its lock, damage to its files, and stopping."""

import json
import os
import shutil
import signal
import sys
import tarfile
from contextlib import ExitStack
from http.client import HTTPResponse, IncompleteRead

import pytest

from harness import stores, workloads
from harness.stores import GOOD
from harness.tools import BUILD, PATIENCE_SECONDS, run, wait_until


def refused_start(daemon, *launcher):
    """What another daemon says when it will not use this one's directory."""
    other = run(*launcher, BUILD / "irstatd", "--listen", "127.0.0.1:0",
                "--state-dir", daemon.state_dir, check=False, timeout=PATIENCE_SECONDS)
    assert other.returncode == 1
    return other.stderr.decode()


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1:]


def restore(daemon, fixture):
    daemon.stop()
    shutil.rmtree(daemon.state_dir)
    with tarfile.open(fixture) as archive:
        archive.extractall(daemon.folder)
    return json.loads((daemon.folder / "replies.json").read_text())


def without_new_members(now, earlier):
    """A later release may add members to an object, at any depth, but may lose or change none."""
    if not (isinstance(now, dict) and isinstance(earlier, dict)):
        return now
    return {name: without_new_members(now[name], earlier[name]) for name in earlier}


@pytest.mark.parametrize("fixture", sorted(stores.FIXTURES.iterdir()), ids=lambda path: path.name)
def test_stored_directory_opens_whole(start_daemon, fixture):
    daemon = start_daemon()
    then = restore(daemon, fixture)
    daemon.start()
    assert daemon.get("/v1/jobs").json()["total"] == len(then["ended"]) + 1
    for earlier in then["ended"]:
        now = stores.replies_about(daemon, earlier["job"])
        assert now["tables"] == earlier["tables"]
        earlier["job"]["inputs"].setdefault("direct", 0)
        assert without_new_members(now["job"], earlier["job"]) == earlier["job"]
    assert daemon.analyze("properties", input="latest:branch=main")[0]["function"] == "good"
    assert daemon.wait(then["unfinished"])["state"] == "succeeded"
    [total] = daemon.result(then["unfinished"], "properties", rollup="")
    assert total["TotalInstructionCount"] == (
        stores.UNFINISHED_COPIES * len(workloads.FUNCTIONS) * stores.UNFINISHED_LENGTH)


def test_stored_key_still_finds_its_job(start_daemon):
    daemon = start_daemon()
    first = restore(daemon, stores.FIXTURES / "2.tar.gz")["ended"][0]["job"]
    daemon.start()
    again = daemon.post("/v1/jobs", GOOD, {"Idempotency-Key": "stored"}, filename="good.ll",
                        **{"label.branch": "main"})
    assert again.expect(202).json()["id"] == first["id"]


def test_every_version_has_a_stored_directory(start_daemon):
    daemon = start_daemon()
    daemon.stop()
    wanted = {f"{version + 1}.tar.gz" for version in range(stores.version_of(daemon))}
    assert set(os.listdir(stores.FIXTURES)) == wanted, "run make store-fixture"


def test_failed_migration_changes_nothing(start_daemon):
    daemon = start_daemon()
    restore(daemon, stores.FIXTURES / "1.tar.gz")
    stores.run_sql(daemon, "CREATE INDEX jobs_by_end ON jobs (id)")
    schema = stores.run_sql(daemon, "SELECT * FROM sqlite_schema")
    assert "jobs_by_end" in refused_start(daemon)
    assert stores.run_sql(daemon, "SELECT * FROM sqlite_schema") == schema
    assert stores.version_of(daemon) == 1


def test_newer_store_is_refused_and_left_alone(start_daemon):
    daemon = start_daemon()
    daemon.run_job("properties", GOOD)
    daemon.stop()
    stores.run_sql(daemon, "PRAGMA user_version = 1000")

    def contents():
        return {path: path.read_bytes() for path in daemon.state_dir.rglob("*") if path.is_file()}

    before = contents()
    assert "version 1000, from a newer irstatd" in refused_start(daemon)
    assert contents() == before


@pytest.mark.parametrize("damage", ["deleted", "emptied", "overwritten"])
def test_lost_database_does_not_cost_the_files(start_daemon, damage):
    daemon = start_daemon()
    job = daemon.run_job("properties", GOOD)
    daemon.stop()
    database = daemon.state_dir / "irstatd.db"
    database.unlink()
    if damage != "deleted":
        database.write_bytes(b"" if damage == "emptied" else b"x" * 8192)
    for _ in range(2):
        assert "database" in refused_start(daemon)
    assert (daemon.state_dir / "results" / job["id"]).exists()


def test_damage_to_any_page_of_the_database_is_found_at_start(start_daemon):
    daemon = start_daemon()
    job = daemon.run_job("properties", GOOD, **{"label.branch": "main"})
    daemon.stop()
    [(size,)] = stores.run_sql(daemon, "PRAGMA page_size")
    database = daemon.state_dir / "irstatd.db"
    whole = database.read_bytes()
    assert len(whole) > 5 * size
    for start in range(0, len(whole), size):
        database.write_bytes(whole[:start] + bytes(size) + whole[start + size:])
        assert f"{database}: the job database" in refused_start(daemon)
    database.write_bytes(whole)
    daemon.start()
    assert daemon.result(job, "properties")


@pytest.mark.skipif(os.getuid() == 0, reason="root may write anything")
@pytest.mark.parametrize("name, cause", [("irstatd.db", "readonly"), ("inputs", "denied")])
def test_store_that_cannot_be_written_is_refused(start_daemon, name, cause):
    daemon = start_daemon()
    daemon.stop()
    (daemon.state_dir / name).chmod(0o500)
    assert cause in refused_start(daemon)


# Runs a command in which a system call is not supported, if its third argument has certain bits.
WITHOUT_CALL = """
import ctypes, errno, os, sys
call, bits, *command = sys.argv[1:]
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
ALLOW, ERRNO, MASKED_EQUAL = 0x7fff0000, 0x50000, 7
rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
condition = (ctypes.c_uint64 * 3)(2 | MASKED_EQUAL << 32, int(bits), int(bits))
assert not seccomp.seccomp_rule_add_array(
    rules, ERRNO | errno.EOPNOTSUPP, seccomp.seccomp_syscall_resolve_name(call.encode()), 1,
    condition)
assert not seccomp.seccomp_load(rules)
os.execv(command[0], command)
"""


@pytest.mark.parametrize("call, bits", [("openat", os.O_TMPFILE), ("linkat", 0)])
def test_file_system_that_lacks_a_call_is_refused(start_daemon, call, bits):
    daemon = start_daemon()
    daemon.stop()
    said = refused_start(daemon, sys.executable, "-c", WITHOUT_CALL, call, str(bits))
    assert "O_TMPFILE and hard links" in said and "not supported" in said


def test_second_daemon_is_refused(start_daemon):
    daemon = start_daemon()
    job = daemon.run_job("properties", GOOD)
    assert f"already using the state directory {daemon.state_dir}" in refused_start(daemon)
    assert daemon.result(job, "properties") == daemon.analyze("properties", GOOD)


def test_damaged_result_is_never_a_wrong_table(start_daemon):
    daemon = start_daemon()
    job = daemon.run_job("properties", GOOD)
    url = job["results"]["properties"]["url"]
    path = daemon.state_dir / "results" / job["id"]
    whole, right = path.read_bytes(), daemon.result(job, "properties")
    refusals = 0
    for place in range(0, len(whole), 13):
        for content in flipped(whole, place), whole[:place]:
            path.write_bytes(content)
            reply = daemon.get(url + ("?sort=function" if place % 2 else ""))
            if reply.status == 200:  # The damage is in the error table, which follows.
                assert reply.rows() == right
            else:
                refusals += bool(reply.problem(500, "store_damaged"))
    assert refusals > len(whole) // 13
    assert daemon.analyze("properties", input=job["id"]) == right


def test_damage_late_in_a_long_result_breaks_the_download_off(start_daemon, tmp_path):
    daemon = start_daemon()
    job = daemon.run_job("properties", corpus_dir=workloads.copies(tmp_path, count=500, length=3))
    path = daemon.state_dir / "results" / job["id"]
    path.write_bytes(flipped(path.read_bytes(), path.stat().st_size * 9 // 10))
    with pytest.raises(IncompleteRead):
        daemon.get(job["results"]["properties"]["url"])


def shards_of(daemon, job):
    """By number, since two files may share a time. With one worker, all but the last are whole."""
    folder = daemon.state_dir / "work" / job["id"]
    return sorted(folder.glob("[0-9]*-*"), key=lambda path: int(path.name.partition("-")[0]))


def run_into_second_shard(daemon, job):
    """Returns a count of inputs that the first shard has reached or passed."""
    in_first_shard = 0

    def has_second_shard():
        nonlocal in_first_shard
        done = daemon.status(job)["inputs"]["succeeded"]
        if len(shards_of(daemon, job)) > 1:
            return True
        in_first_shard = done
        return False

    wait_until(has_second_shard, "a shard is whole")
    return in_first_shard


def test_restart_keeps_and_counts_whole_shards(start_daemon, tmp_path):
    daemon = start_daemon("--workers", 1)
    job = workloads.start_running(daemon, workloads.endless_corpus(tmp_path))
    kept = run_into_second_shard(daemon, job)
    daemon.kill()
    shard = shards_of(daemon, job)[0]
    written = shard.stat().st_mtime_ns
    daemon.start()
    assert wait_until(lambda: daemon.status(job)["inputs"]["succeeded"], "it goes on") >= kept
    assert shard.stat().st_mtime_ns == written


def test_damaged_shards_are_made_again(start_daemon, tmp_path):
    daemon = start_daemon("--workers", 1)
    job = workloads.start_running(daemon, workloads.copies(tmp_path, count=150, length=3000))
    daemon.stop()
    shards = shards_of(daemon, job)
    assert shards
    for shard in shards:
        if size := shard.stat().st_size:
            shard.write_bytes(flipped(shard.read_bytes(), size // 2))
    daemon.start()
    assert daemon.wait(job)["state"] == "succeeded"
    [total] = daemon.result(job, "properties", rollup="")
    assert total["TotalInstructionCount"] == 150 * len(workloads.FUNCTIONS) * 3000


def test_sigterm_does_not_wait_for_a_frozen_idle_worker(start_daemon):
    daemon = start_daemon("--workers", 2)
    workers = daemon.worker_pids()
    assert len(workers) == 2
    for pid in workers:
        os.kill(pid, signal.SIGSTOP)
    daemon.stop()
    assert not any(os.path.exists(f"/proc/{pid}") for pid in workers)


def test_sigterm_answers_long_polls_and_keeps_the_job(start_daemon, tmp_path):
    daemon = start_daemon("--workers", 1)
    job = workloads.start_running(daemon, workloads.endless_corpus(tmp_path))
    with ExitStack() as cleanup:
        *polls, stalled, _idle = (cleanup.enter_context(daemon.connect()) for _ in range(22))
        head = "HTTP/1.1\r\nHost: localhost\r\n"
        for poll in polls:
            poll.sendall(f"GET /v1/jobs/{job['id']}?wait=3600 {head}\r\n".encode())
        stalled.sendall(f"POST /v1/jobs {head}Content-Length: 1000\r\n\r\nhalf".encode())
        for _ in range(3):  # Later requests are answered only once those have been read.
            daemon.status(job)
        daemon.stop()
        for poll in polls:
            response = HTTPResponse(poll)
            response.begin()
            assert (response.status, json.loads(response.read())["code"]) == (503, "unavailable")
    daemon.start()
    assert [each["state"] for each in daemon.get("/v1/jobs").json()["jobs"]] == ["running"]
