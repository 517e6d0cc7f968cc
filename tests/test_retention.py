"""Old jobs and cache entries go, and what is pinned, running or needed stays."""

import os
import time

from harness import workloads
from harness.stores import GOOD, run_sql
from harness.tools import wait_until

HOUR = 3600
MEGABYTE_MODULE = GOOD + b";" * 2**20 + b"\n"


def restart_later(daemon, hours_by_job, *flags):
    """Restarts the daemon as if each of these jobs had ended so many hours ago."""
    daemon.stop()
    for job, hours in hours_by_job:
        run_sql(daemon, "UPDATE jobs SET finished_at = finished_at - ? WHERE id = ?",
                hours * HOUR * 1000, job["id"])
    daemon.flags += flags
    daemon.start()


def assert_only_these_stay(daemon, *jobs):
    """Ends by stopping the daemon, so that no sweep is under way when the store is looked at."""
    wanted = {job["id"] for job in jobs}
    wait_until(lambda: daemon.get("/v1/jobs").json()["total"] <= len(wanted), "jobs have gone")
    daemon.stop()
    assert {job for job, in run_sql(daemon, "SELECT id FROM jobs")} == wanted
    for place in "inputs", "results":
        assert set(os.listdir(daemon.state_dir / place)) <= wanted


def pin(daemon, job, method="PUT"):
    daemon.request(method, f"/v1/jobs/{job['id']}/pin").expect(200)


def test_age_spares_pinned_and_young_jobs_and_their_uploads(start_daemon):
    daemon = start_daemon()
    pinned, old = (daemon.run_job("properties", GOOD) for _ in range(2))
    young = daemon.run_job("properties", input=old["id"])
    pin(daemon, pinned)
    restart_later(daemon, [(pinned, 50), (old, 25), (young, 23)], "--max-age", "1d")
    assert_only_these_stay(daemon, pinned, young)
    daemon.start()
    assert daemon.analyze("properties", input=young["id"], cache=0)[0]["function"] == "good"
    pin(daemon, pinned, "DELETE")
    wait_until(lambda: daemon.get(f"/v1/jobs/{pinned['id']}").status == 404, "the job has gone")


def test_running_job_outlives_any_limit(start_daemon, tmp_path):
    daemon = start_daemon("--max-age", 0.001, "--max-stored", 1, "--workers", 1)
    running = workloads.start_running(daemon, workloads.endless_corpus(tmp_path))
    daemon.submit("properties", GOOD)
    assert_only_these_stay(daemon, running)


def test_size_takes_the_oldest_and_counts_a_shared_upload_once(start_daemon):
    daemon = start_daemon()
    pinned, oldest, older, old = (daemon.run_job("properties", MEGABYTE_MODULE) for _ in range(4))
    sharers = [daemon.run_job("properties", input=old["id"]) for _ in range(3)]
    pin(daemon, pinned)
    restart_later(daemon, [(pinned, 4), (oldest, 3), (older, 2), (old, 1)], "--max-stored", "3.5M")
    assert_only_these_stay(daemon, pinned, older, old, *sharers)


def test_size_leaves_time_to_fetch_a_result(start_daemon):
    daemon = start_daemon()
    old, fresh = (daemon.run_job("properties", GOOD) for _ in range(2))
    restart_later(daemon, [(old, 1)], "--max-stored", "1")
    assert_only_these_stay(daemon, fresh)


def test_age_applies_to_cache_entries(start_daemon):
    def entries():
        return {path for path in (daemon.state_dir / "cache").rglob("*") if path.is_file()}

    daemon = start_daemon()
    daemon.analyze("properties", GOOD)
    [stale] = entries()
    os.utime(stale, (time.time() - 25 * HOUR,) * 2)
    daemon.analyze("module_properties", GOOD)
    [recent] = entries() - {stale}
    restart_later(daemon, [], "--max-age", "1d")
    wait_until(lambda: not stale.exists(), "the entry has gone")
    daemon.stop()
    assert entries() == {recent}
