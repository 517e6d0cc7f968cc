"""Readiness, metrics and the log."""

import json
import os
import re
import shutil
import signal
from pathlib import Path
from typing import Any

import pytest

from harness import inputs, workloads
from harness.daemon import Daemon
from harness.tools import BUILD, TOP, run, wait_until

SAMPLE = (TOP / "etc/sample.ll").read_bytes()
MIXED = {"good.ll": SAMPLE, "bad.bc": b"BC\xc0\xde" + bytes(40), "notes.txt": b"words"}


def metrics(daemon: Daemon) -> dict[str, float]:
    lines = daemon.get("/metrics").expect(200).text.splitlines()
    samples = [line.rpartition(" ") for line in lines if not line.startswith("#")]
    return {series: float(value) for series, _, value in samples}


def events(daemon: Daemon, kind: str) -> list[dict[str, Any]]:
    """Every whole line must be JSON."""
    lines = daemon.log().rpartition("\n")[0].splitlines()
    return [line for line in map(json.loads, lines) if line.get("event") == kind]


def kill_workers(daemon: Daemon) -> None:
    for pid in daemon.worker_pids():
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not daemon.worker_pids(), "the workers are dead")


def test_not_ready_below_the_disk_floor(start_daemon):
    full = start_daemon("--workers", 1, "--min-free-disk", "100000T")
    assert "--min-free-disk" in full.get("/readyz").problem(503, "unavailable")["detail"]
    full.get("/healthz").expect(200)


def test_not_ready_until_workers_start_again(start_daemon, tmp_path, monkeypatch):
    shutil.copy(BUILD / "irstatd", tmp_path)
    worker = Path(shutil.copy(BUILD / "irstat-worker", tmp_path))
    monkeypatch.setattr("harness.daemon.BUILD", tmp_path)
    own = start_daemon("--workers", 1, "--min-free-disk", "1M")
    own.get("/readyz").expect(200)
    hidden = worker.rename(tmp_path / "hidden")
    kill_workers(own)
    job = own.submit("parsing", SAMPLE)
    wait_until(lambda: own.get("/readyz").status == 503, "the daemon is not ready")
    own.post(f"/v1/jobs/{job['id']}/cancel").expect(200)
    detail = own.get("/readyz").problem(503, "unavailable")["detail"]
    assert "workers cannot start" in detail and str(tmp_path) not in detail
    assert metrics(own)['irstatd_worker_deaths_total{cause="crash"}'] >= 1
    hidden.rename(worker)
    own.get("/readyz").expect(200)


def test_metrics_count_what_happened(start_daemon):
    own = start_daemon("--workers", 1, "--min-free-disk", "1M")
    jobs = [own.run_job("properties", body) for body in (SAMPLE, SAMPLE, inputs.tar(MIXED))]
    own.request("DELETE", f"/v1/jobs/{jobs[0]['id']}").expect(204)
    for number in range(5):
        own.get(f"/v1/jobs/{number}").expect(404)
        own.request(f"VERB{number}", f"/{number}").expect(404)
    status = 'method="GET",route="/v1/jobs/{id}"'
    expected = {
        f'irstatd_http_requests_total{{{status},status="200"}}': 3,
        f'irstatd_http_requests_total{{{status},status="404"}}': 5,
        'irstatd_http_requests_total{method="any",route="none",status="404"}': 5,
        f'irstatd_http_request_duration_seconds_bucket{{{status},le="3600"}}': 8,
        'irstatd_jobs{state="succeeded"}': 1, 'irstatd_jobs{state="partial"}': 1,
        'irstatd_jobs_ended_total{state="succeeded"}': 2,
        'irstatd_jobs_ended_total{state="partial"}': 1, "irstatd_job_duration_seconds_count": 3,
        'irstatd_inputs_total{outcome="succeeded"}': 3, 'irstatd_inputs_total{outcome="failed"}': 1,
        'irstatd_inputs_total{outcome="skipped"}': 1, "irstatd_cached_inputs_total": 2,
        "irstatd_queue_jobs": 0, "irstatd_workers_busy": 0, "irstatd_workers": 1,
        "irstatd_disk_floor_bytes": 1 << 20}
    found = metrics(own)
    assert {series: found[series] for series in expected} == expected
    assert found["irstatd_cache_bytes"] > 0
    assert found["irstatd_disk_free_bytes"] == pytest.approx(
        shutil.disk_usage(own.state_dir).free, rel=0.5)
    pages = int(Path(f"/proc/{own.pid}/statm").read_text().split()[1])
    resident = pages * os.sysconf("SC_PAGESIZE")
    assert found["process_resident_memory_bytes"] == pytest.approx(resident, rel=0.5)
    assert found["process_open_fds"] == pytest.approx(len(os.listdir(f"/proc/{own.pid}/fd")), abs=5)


def test_metrics_show_a_running_job(start_daemon, tmp_path):
    own = start_daemon("--workers", 1, "--min-free-disk", "1M")
    workloads.start_running(own, workloads.endless_corpus(tmp_path))
    found = metrics(own)
    assert [found[series] for series in ('irstatd_jobs{state="running"}', "irstatd_queue_jobs",
                                         "irstatd_workers_busy")] == [1, 1, 1]


@pytest.mark.skipif(not shutil.which("promtool"), reason="no promtool; ./bootstrap install ci")
def test_metrics_pass_promtool(daemon):
    daemon.analyze("properties", SAMPLE)
    run("promtool", "check", "metrics", input=daemon.get("/metrics").expect(200).body)


def test_metrics_are_those_in_the_manual(daemon):
    manual = (TOP / "docs/monitoring.md").read_text()
    assert (set(re.findall(r"^# TYPE (\w+)", daemon.get("/metrics").text, re.MULTILINE))
            == set(re.findall(r"`((?:irstatd|process)_\w+)", manual)))


def test_json_log_has_a_line_for_each_request_and_job(start_daemon):
    own = start_daemon("--workers", 1, "--min-free-disk", "1M", "--log-format", "json")
    job = own.run_job("properties", inputs.tar(MIXED))
    own.get("/nowhere").expect(404)
    failed = own.run_job("properties", b"no module")
    own.stop()
    assert [(line["method"], line["path"], line["route"], line["status"], line.get("code"))
            for line in events(own, "request")][:3] == [
        ("POST", "/v1/jobs", "/v1/jobs", 202, None),
        ("GET", f"/v1/jobs/{job['id']}", "/v1/jobs/{id}", 200, None),
        ("GET", "/nowhere", "none", 404, "not_found")]
    assert [(line["job"], line["state"], line["inputs"], line["failed_inputs"], line.get("code"))
            for line in events(own, "job")] == [
        (job["id"], "partial", 3, 1, None), (failed["id"], "failed", 1, 1, failed["error"]["code"])]


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_log_keeps_out_forged_lines_and_secrets(start_daemon, log_format):
    own = start_daemon("--workers", 1, "--log-format", log_format)
    own.get("/v1/jobs", **{'é\\","status":1}\r\n\x1b\x85\u2028forged': 1}).expect(400)
    with own.connect() as connection:
        connection.sendall(b'GET /\xff"\\ HTTP/1.0\r\n\r\n')
        assert connection.recv(100)
    own.get("/v1/jobs", {"Authorization": "Bearer s3cret"}, access_token="s3cret")
    own.stop()
    lines = [line for line in own.log().splitlines() if "GET /" in line or "forged" in line]
    if log_format == "json":
        assert events(own, "request")[1]["path"] == '/\\xFF"\\'
        lines = [json.loads(line)["message"] for line in lines]
    assert len(lines) == 3
    assert 'é\\","status":1}\\x0D\\x0A\\x1B\\xC2\\x85\\xE2\\x80\\xA8forged' in lines[0]
    assert "s3cret" not in own.log()


def test_log_format_must_be_known():
    refused = run(BUILD / "irstatd", "--log-format", "xml", check=False)
    assert (refused.returncode, b"not text or json" in refused.stderr) == (2, True)
