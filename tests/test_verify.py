"""`verify=1` is part of a job: nothing that was made without it stands in for its work."""

import uuid

from harness.stores import GOOD


def test_verify_gives_the_same_rows_and_reads_nothing_directly(daemon):
    job = daemon.run_job("properties", GOOD, verify=1, cache=0)
    assert (job["state"], job["inputs"]["direct"]) == ("succeeded", 0)
    assert daemon.result(job, "properties") == daemon.analyze("properties", GOOD, cache=0)


def test_verify_is_a_flag(daemon):
    daemon.post("/v1/jobs", GOOD, verify="perhaps").problem(400, "bad_parameter")


def test_verify_counts_in_a_retry_only_when_set(daemon):
    key = {"Idempotency-Key": uuid.uuid4().hex}
    first = daemon.post("/v1/jobs", GOOD, key).expect(202).json()
    assert daemon.post("/v1/jobs", GOOD, key, verify=0).expect(202).json()["id"] == first["id"]
    assert daemon.post("/v1/jobs", GOOD, key, verify=1).status == 422


def test_verify_shares_the_cache_where_it_changes_nothing(start_daemon):
    daemon = start_daemon()
    daemon.run_job("function_hashes", GOOD)
    assert daemon.run_job("function_hashes", GOOD, verify=1)["inputs"]["cached"] == 1


def test_gate_with_verify_reuses_only_verified_results(start_daemon, cases):
    daemon = start_daemon()
    build = cases / "gate/base/k.opt.yaml"
    base = daemon.run_job("loops", build)["id"]

    def extra_jobs(job, **query):
        before = daemon.jobs_ended()
        daemon.post("/v1/gate", base=job, head=job, **query).expect(200)
        return daemon.jobs_ended() - before

    plain, verified = (daemon.post("/v1/gate", build, base=base, verify=flag).json()["head"]
                       for flag in (0, 1))
    assert [extra_jobs(plain), extra_jobs(plain, verify=1)] == [0, 2]
    assert [extra_jobs(verified), extra_jobs(verified, verify=1)] == [0, 0]
