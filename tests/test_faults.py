"""Bad inputs, limits and killed processes cost what they must and nothing more."""

import os
import signal

import pytest

from harness import inputs, oracles, workloads
from harness.workloads import FUNCTIONS

GOOD = b"define i32 @good() {\n  ret i32 1\n}\n"
CAUSES = {"asks-32gb.bc": "memory_limit", "crashes-reader.bc": "worker_crashed",
          "truncated.bc": "bad_bitcode"}
COPIES = 150
LENGTH = 3000


@pytest.fixture(scope="module")
def long_corpus(tmp_path_factory):
    return workloads.copies(tmp_path_factory.mktemp("long"), COPIES, LENGTH)


def assert_each_row_once(rows, lost=()):
    modules = sorted({f"{number}.bc" for number in range(COPIES)} - set(lost))
    found = [(row["module"], row["function"], row["TotalInstructionCount"]) for row in rows]
    assert sorted(found) == [(module, function, LENGTH)
                             for module in modules for function in sorted(FUNCTIONS)]


def test_bad_bitcode_fails_alone(daemon, cases, tmp_path):
    bad = {path.name: path for path in (cases / "bad-bitcode").iterdir()}
    good = inputs.assemble(tmp_path / "good.bc", GOOD.decode())
    # A good input sorts on either side of each bad one, so they share its worker.
    neighbours = {name: good for name in ("a.bc", "b.bc", "d.bc", "z.bc")}
    job = daemon.run_job("module_properties", inputs.tar(bad | neighbours), cache=0)
    assert job["state"] == "partial"
    assert job["inputs"].pop("direct") <= 5
    assert job["inputs"] == {"total": 8, "succeeded": 5, "failed": 3, "skipped": 0, "cached": 0}
    assert [(row["module"], row["code"]) for row in daemon.errors(job)] == list(CAUSES.items())
    rows = daemon.result(job, "module_properties", partial=1)
    expected = [(name, "good") for name in neighbours] + [
        ("text-named.bc", function) for function in oracles.module_properties(bad["text-named.bc"])]
    assert sorted((row["module"], row["function"]) for row in rows) == sorted(expected)


@pytest.mark.parametrize("name", CAUSES)
def test_bad_bitcode_by_itself(daemon, cases, name):
    reply = daemon.post("/v1/analyze/properties", cases / "bad-bitcode" / name)
    assert reply.status == 422
    assert name in reply.text and CAUSES[name] in reply.text
    assert len(daemon.analyze("properties", GOOD, filename="good.ll")) == 1


def test_analyses_after_a_crash_give_their_own_verdict(daemon, cases):
    upload = inputs.tar({"bad.bc": cases / "bad-bitcode/crashes-reader.bc", "good.ll": GOOD})
    job = daemon.run_job("properties,bitstream_blocks", upload)
    assert job["results"]["properties"]["state"] == "partial"
    assert {row["analysis"]: row["code"] for row in daemon.errors(job)} == {
        "properties": "worker_crashed", "bitstream_blocks": "bad_bitstream"}


def test_time_limit(start_daemon, tmp_path):
    daemon = start_daemon("--time-limit", 0.1, "--workers", 1)
    slow = workloads.chains(100_000)
    inputs.write_tree(tmp_path, {"a.ll": slow, "b.ll": slow})
    job = daemon.run_job("properties", corpus_dir=tmp_path)
    assert job["inputs"]["failed"] == 2
    errors = daemon.errors(job)
    assert [(row["module"], row["code"]) for row in errors] == [("a.ll", "time_limit"),
                                                                ("b.ll", "time_limit")]
    assert "0.1" in errors[0]["message"]


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_job_resumes_after_the_daemon_ends(start_daemon, long_corpus, end):
    daemon = start_daemon("--workers", 2)
    job = workloads.start_running(daemon, long_corpus)
    getattr(daemon, end)()
    daemon.start()
    job = daemon.wait(job)
    assert job["state"] == "succeeded"
    assert job["inputs"]["total"] == job["inputs"]["succeeded"] == COPIES
    assert_each_row_once(daemon.result(job, "properties"))


def test_upload_survives_a_kill_right_after_its_202(start_daemon):
    daemon = start_daemon()
    job = daemon.submit("properties", GOOD, filename="good.ll", **{"label.branch": "main"})
    daemon.kill()
    daemon.start()
    assert daemon.wait(job)["labels"] == {"branch": "main"}
    assert [row["function"] for row in daemon.result(job, "properties")] == ["good"]


def test_ended_jobs_stay_as_they_were_after_a_kill(start_daemon, long_corpus):
    daemon = start_daemon()
    finished = daemon.run_job("properties", GOOD, filename="good.ll")
    rows = daemon.result(finished, "properties")
    cancelled = workloads.start_running(daemon, long_corpus)
    daemon.request("POST", f"/v1/jobs/{cancelled['id']}/cancel")
    daemon.kill()
    daemon.start()
    assert daemon.status(finished) == finished
    assert daemon.result(finished, "properties") == rows
    assert daemon.wait(cancelled)["state"] == "cancelled"


def test_killed_worker_costs_at_most_one_input(start_daemon, long_corpus):
    daemon = start_daemon("--workers", 2)
    job = workloads.start_running(daemon, long_corpus)
    workers = daemon.worker_pids()
    assert workers
    for pid in workers:
        os.kill(pid, signal.SIGKILL)
    job = daemon.wait(job)
    lost = [row["module"] for row in daemon.errors(job)]
    assert len(lost) == job["inputs"]["failed"] <= len(workers)
    assert job["state"] == ("partial" if lost else "succeeded")
    assert_each_row_once(daemon.result(job, "properties", partial=1), lost)


def test_killed_idle_worker_costs_nothing(start_daemon):
    daemon = start_daemon("--workers", 1)
    before = daemon.analyze("properties", GOOD, filename="good.ll", cache=0)
    for pid in daemon.worker_pids():
        os.kill(pid, signal.SIGKILL)
    assert daemon.analyze("properties", GOOD, filename="good.ll", cache=0) == before


def test_small_job_does_not_wait_behind_a_large_one(start_daemon, tmp_path):
    daemon = start_daemon("--workers", 1)
    large = workloads.start_running(daemon, workloads.endless_corpus(tmp_path))
    assert daemon.run_job("properties", GOOD, filename="good.ll")["state"] == "succeeded"
    assert daemon.status(large)["state"] == "running"


def test_rows_are_the_same_for_any_number_of_workers(start_daemon, cases, tmp_path):
    workloads.copies(tmp_path / "large", count=20, length=2000)
    workloads.copies(tmp_path / "small", count=200, length=3)
    inputs.write_tree(tmp_path, {f"remarks/{number}.yaml": path for number, path
                                 in enumerate((cases / "gate").rglob("*.yaml"))})
    types = ["properties", "bitstream_records", "remark_count"]

    def results(workers):
        daemon = start_daemon("--workers", workers)
        job = daemon.run_job(",".join(types), corpus_dir=tmp_path, group_by="function")
        return [daemon.result(job, name) for name in types]

    alone = results(1)
    assert all(alone)
    assert results(2) == results(7) == alone
