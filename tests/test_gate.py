"""The gate's flow: its REFs, the evidence that it gathers, and what becomes a baseline."""

import http.client
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from harness import inputs, workloads
from harness.client import Job, Reply
from harness.daemon import Daemon
from harness.stores import GOOD, run_sql
from harness.tools import CASES, PATIENCE_SECONDS, run, wait_until

BASE, SHIFT, PR = (CASES / "gate" / name / "k.opt.yaml" for name in ("base", "shift", "pr"))
LENIENT = {"version": 1, "rules": [{"rule": "lost_vectorization", "level": "warn"},
                                   {"rule": "stack_growth", "max_bytes": 100000}]}
SLOW = {"version": 1, "rules": [{"rule": "column_growth", "type": "properties",
                                 "column": "TotalInstructionCount"}]}
STATUS = {"pass": 200, "fail": 409, "inconclusive": 424}


@pytest.fixture
def line() -> str:
    """A label's value that no other test uses."""
    return uuid.uuid4().hex


def labelled(line: str) -> dict[str, str]:
    return {"label.line": line}


def verdict(reply: Reply, expected: str) -> dict[str, Any]:
    document = reply.expect(STATUS[expected]).json()
    assert document.get("verdict") == expected, document
    assert reply.headers["Location"] == f"/v1/jobs/{document['head']}"
    return document


def head_of(daemon: Daemon, document: dict[str, Any]) -> Job:
    return daemon.status({"id": document["head"]})


def latest(daemon: Daemon, line: str) -> str:
    return verdict(daemon.post("/v1/gate", BASE, base=f"latest:line={line}"), "pass")["base"]


def job_count(daemon: Daemon) -> int:
    return daemon.get("/v1/jobs").json()["total"]


def assert_nothing_is_left_over(daemon: Daemon) -> None:
    listed = {job["id"] for job in daemon.get("/v1/jobs").json()["jobs"]}
    wait_until(lambda: all(set(os.listdir(daemon.state_dir / place)) <= listed
                           for place in ("inputs", "results", "work")), "the gate's files are gone")
    assert {job for job, in run_sql(daemon, "SELECT id FROM jobs")} == listed


@contextmanager
def begun(daemon: Daemon, query: str, body: bytes = b"") -> Iterator[http.client.HTTPConnection]:
    """A gate whose reply has not been read."""
    connection = http.client.HTTPConnection(daemon.host, daemon.port, PATIENCE_SECONDS)
    try:
        connection.request("POST", f"/v1/gate?{query}", body)
        yield connection
    finally:
        connection.close()


def reply_on(connection: http.client.HTTPConnection) -> Reply:
    response = connection.getresponse()
    return Reply(response.status, response.headers, response.read())


@pytest.fixture(scope="module")
def slow_build(tmp_path_factory) -> Path:
    """The base's remarks, beside bitcode that `properties` takes minutes over."""
    folder = workloads.endless_corpus(tmp_path_factory.mktemp("slow-build"))
    shutil.copy(BASE, folder)
    return folder


@pytest.mark.parametrize("build, expected", [(BASE, "pass"), (SHIFT, "pass"), (PR, "fail")])
def test_gate_makes_a_job_that_shows_its_verdict(daemon, line, build, expected):
    base = daemon.run_job("remark_count", BASE, **labelled(line))
    assert "verdict" not in base
    reply = daemon.post("/v1/gate", build, base=f"latest:line={line}", type="remark_count",
                        **labelled(line))
    document = verdict(reply, expected)
    head = head_of(daemon, document)
    assert (document["base"], bool(document["findings"])) == (base["id"], expected == "fail")
    assert (head["verdict"], head["state"]) == (expected, "succeeded")
    assert head["labels"] == {"line": line} and "properties" not in head["types"]
    assert daemon.result(head, "remark_count") == daemon.analyze("remark_count", build)
    assert latest(daemon, line) == (head if expected == "pass" else base)["id"]


def test_gate_is_an_exit_code_for_curl(daemon, tmp_path):
    base = daemon.run_job("loops", BASE)
    rules = tmp_path / "rules.json"
    rules.write_text(json.dumps(LENIENT))
    url = f"{daemon.url}/v1/gate.md?base={base['id']}"
    failed = run("curl", "-s", "--fail-with-body", "-T", PR, url, check=False)
    assert failed.returncode == 22 and b"scale" in failed.stdout
    run("curl", "-s", "--fail-with-body", "-F", f"build=@{PR}", "-F", f"rules=@{rules}", url)
    run("curl", "-s", "--fail-with-body", "-F", f"build=@{PR}", "-F", f"rules=<{rules}",
        "-F", f"base={base['id']}", f"{daemon.url}/v1/gate")


def test_gate_on_a_stored_head_keeps_the_last_verdict(daemon, line):
    base, head = (daemon.run_job("remark_count", build, **labelled(line)) for build in (BASE, PR))
    sides = {"base": base["id"], "head": head["id"]}
    before = job_count(daemon)
    assert verdict(daemon.post("/v1/gate", **sides), "fail")["head"] == head["id"]
    assert (job_count(daemon), daemon.status(head)["verdict"]) == (before, "fail")
    assert latest(daemon, line) == base["id"]
    for rules in LENIENT, json.dumps(LENIENT):
        verdict(daemon.post_json("/v1/gate", {**sides, "rules": rules}), "pass")
    assert daemon.post("/v1/gate", PR, base=f"latest:line={line}").json()["base"] == head["id"]


def test_gate_without_a_baseline_says_how_to_post_one_before_the_body(daemon, line):
    reference = f"latest:line={line},branch=a%20b%26c"
    with daemon.connect() as connection:
        connection.sendall(f"PUT /v1/gate?base={reference} HTTP/1.1\r\nHost: localhost\r\n"
                           "Content-Length: 1000\r\nExpect: 100-continue\r\n\r\n".encode())
        assert connection.makefile("rb").readline().split()[1] == b"404"
    detail = daemon.post(f"/v1/gate?base={reference}", PR).problem(404, "not_found")["detail"]
    [advice] = [word for word in detail.split() if word.startswith("/v1/jobs?")]
    base = daemon.wait(daemon.post(advice, BASE).expect(202).json())
    assert verdict(daemon.post(f"/v1/gate?base={reference}", PR), "fail")["base"] == base["id"]


def test_gate_refuses_a_mistake_and_stores_nothing(daemon):
    job = daemon.run_job("loops", BASE)
    base, before = job["id"], job_count(daemon)
    for build, query, code, words in [
            (PR, {}, "bad_parameter", "needs a baseline"),
            (PR, {"base": ""}, "bad_parameter", "'base' is empty"),
            (PR, {"bsae": base}, "unknown_parameter", "nearest is 'base'"),
            (PR, {"base": [base, "other"]}, "bad_parameter", "twice"),
            (PR, {"base": base, "head": base}, "bad_parameter", "no upload"),
            (PR, {"base": base, "rules": "{"}, "bad_parameter", "line 1"),
            (PR, {"base": base, "rules": ""}, "bad_parameter", "rules"),
            (None, {"base": base}, "no_input", "empty"),
            (None, {"base": base, "head": base, "rules": "{"}, "bad_parameter", "line 1"),
            (None, {"base": base, "head": base, "label.a": "b"}, "bad_parameter", "no labels")]:
        assert words in daemon.post("/v1/gate", build, **query).problem(400, code)["detail"]
    assert daemon.post("/v1/gate", base=base, head="x").problem(404, "not_found")[
        "detail"].startswith("head: ")
    daemon.post_form("/v1/gate", {"build": PR, "rules": b" " * (2**20 + 1)},
                     base=base).problem(413, "too_large")
    assert (job_count(daemon), daemon.status(job)) == (before, job)


@pytest.mark.parametrize("build", [
    b"", b"plain text", GOOD, inputs.tar({}), inputs.tar({"k.opt.yaml": BASE}, "gz")[:-200],
    (CASES / "damaged-remarks/cut-mid.opt.yaml").read_bytes()
], ids=["empty", "text", "no remarks", "empty tar", "cut tar", "cut remarks"])
def test_gate_on_unusable_input_is_inconclusive(daemon, line, build):
    base = daemon.run_job("loops", BASE, **labelled(line))
    reply = daemon.post("/v1/gate", build, base=base["id"], filename="k.opt.yaml", **labelled(line))
    document = verdict(reply, "inconclusive")
    assert document["problems"] and head_of(daemon, document)["verdict"] == "inconclusive"
    assert latest(daemon, line) == base["id"]
    assert verdict(daemon.post("/v1/gate", BASE, base=document["head"]), "inconclusive")["problems"]


def test_gate_reuses_only_results_that_would_come_out_the_same(start_daemon):
    daemon = start_daemon()
    first = daemon.run_job("properties", BASE)
    assert first["state"] == "failed"

    def gate(expected_jobs: int, base: str, **query: object) -> str:
        before = daemon.jobs_ended()
        document = verdict(daemon.post("/v1/gate", SHIFT, base=base, **query), "pass")
        assert daemon.jobs_ended() - before == expected_jobs
        return document["head"]

    whole = gate(2, first["id"])
    gate(1, whole)
    gate(2, whole, max_projects=1)
    daemon.stop()
    run_sql(daemon, "UPDATE jobs SET outcome = json_set(outcome, '$.made_by', 'an older release')")
    daemon.start()
    gate(2, whole)
    assert job_count(daemon) == 5
    assert_nothing_is_left_over(daemon)


def test_gate_filters_both_sides(daemon, tmp_path):
    for side, other in ("base", BASE), ("head", PR):
        inputs.write_tree(tmp_path / side, {"app/k.opt.yaml": BASE, "other/k.opt.yaml": other})
    base = daemon.run_job("loops", corpus_dir=tmp_path / "base")["id"]
    head = verdict(daemon.post("/v1/gate", base=base, corpus_dir=tmp_path / "head"), "fail")["head"]
    verdict(daemon.post("/v1/gate", base=base, head=head, project_filter="app"), "pass")
    verdict(daemon.post("/v1/gate", base=base, head=head, project_filter="other"), "fail")


def test_gate_never_takes_a_changed_corpus_for_the_base(daemon, tmp_path):
    shutil.copy(BASE, tmp_path)
    counted = daemon.run_job("remark_count", corpus_dir=tmp_path)["id"]
    judged = verdict(daemon.post("/v1/gate", base=counted, corpus_dir=tmp_path), "pass")["head"]
    (tmp_path / BASE.name).unlink()
    shutil.copy(PR, tmp_path)
    for side, sides in [("base", {"base": counted, "corpus_dir": tmp_path}),
                        ("head", {"base": judged, "head": counted}),
                        ("head", {"base": judged, "input": counted})]:
        detail = daemon.post("/v1/gate", **sides).problem(409, "corpus_changed")["detail"]
        assert detail.startswith(side) and "has changed" in detail
    verdict(daemon.post("/v1/gate", base=judged, corpus_dir=tmp_path), "fail")


@pytest.mark.parametrize("has_results", [False, True])
def test_gate_keeps_the_base_that_it_found_on_arrival(start_daemon, line, has_results):
    daemon = start_daemon()
    base = daemon.run_job("remark_count", BASE, **labelled(line))["id"]
    if has_results:
        base = verdict(daemon.post("/v1/gate", BASE, base=base, **labelled(line)), "pass")["head"]
    with daemon.connect() as connection:
        connection.sendall(f"PUT /v1/gate?base=latest:line={line} HTTP/1.1\r\nHost: localhost\r\n"
                           f"Content-Length: {PR.stat().st_size}\r\nExpect: 100-continue\r\n\r\n"
                           .encode())
        assert connection.recv(1000).split()[1] == b"100"
        daemon.run_job("loops", PR, **labelled(line))
        daemon.request("DELETE", f"/v1/jobs/{base}").expect(204)
        connection.sendall(PR.read_bytes())
        response = http.client.HTTPResponse(connection)
        response.begin()
        reply = Reply(response.status, response.headers, response.read())
    assert verdict(reply, "fail")["base"] == base
    assert_nothing_is_left_over(daemon)


@pytest.mark.parametrize("stored_head", [False, True])
@pytest.mark.parametrize("end", ["verdict", "client leaves", "kill", "stop"])
def test_gate_under_way_is_no_baseline(start_daemon, slow_build, line, stored_head, end):
    daemon = start_daemon("--workers", 1)
    good = daemon.run_job("loops", BASE, **labelled(line))
    base = daemon.submit("properties", corpus_dir=slow_build, cache=0)
    if stored_head:
        given = f"head={daemon.run_job('loops', PR, **labelled(line))['id']}", b""
    else:
        given = f"label.line={line}", PR.read_bytes()

    def head_with(wanted: str) -> Job | None:
        head = daemon.get("/v1/jobs", **labelled(line)).json()["jobs"][0]
        return head if (head.get("verdict"), head["state"]) == (wanted, "succeeded") else None

    with begun(daemon, f"base={base['id']}&{given[0]}", given[1]) as connection:
        wait_until(lambda: head_with("undecided"), "the head waits for the base")
        assert latest(daemon, line) == good["id"]
        if end == "client leaves":
            connection.close()
        elif end != "verdict":
            getattr(daemon, end)()
            daemon.start()
        daemon.request("DELETE", f"/v1/jobs/{base['id']}").expect(204)
        if end == "verdict":
            verdict(reply_on(connection), "fail")
    wait_until(lambda: head_with("fail"), "the gate has its verdict")
    assert latest(daemon, line) == good["id"]
    assert_nothing_is_left_over(daemon)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_gate_leaves_no_auxiliary_job_behind(start_daemon, tmp_path, end):
    daemon = start_daemon("--workers", 1)
    shutil.copy(BASE, workloads.copies(tmp_path / "build", count=300, length=4000))
    base = daemon.run_job("function_size", corpus_dir=tmp_path / "build")["id"]
    rules = json.dumps(SLOW, separators=(",", ":"))
    with begun(daemon, f"base={base}&head={base}&cache=0&rules={rules}"):
        wait_until(lambda: daemon.status({"id": base}).get("verdict"), "the gate is stored")
        assert job_count(daemon) == 1
        getattr(daemon, end)()
    daemon.start()
    wait_until(lambda: daemon.status({"id": base}).get("verdict") == "pass", "the gate went on")
    assert_nothing_is_left_over(daemon)


def test_gate_that_cannot_run_leaves_the_verdict(daemon, line):
    base = daemon.run_job("loops", BASE)["id"]
    head = verdict(daemon.post("/v1/gate", SHIFT, base=base, **labelled(line)), "pass")["head"]
    for table in "function_size", "remark_count":
        rule = {"rule": "column_growth", "type": table, "column": "mistyped"}
        rules = json.dumps({"version": 1, "rules": [rule]})
        daemon.post("/v1/gate", base=base, head=head, rules=rules).problem(400, "bad_parameter")
        assert daemon.status({"id": head})["verdict"] == "pass"


def test_gate_does_not_call_a_time_limit_damage(start_daemon):
    daemon = start_daemon("--time-limit", 0.1)
    base = daemon.run_job("loops", inputs.tar({"a.ll": workloads.chains(100_000)}))["id"]
    rules = json.dumps(SLOW)
    reply = verdict(daemon.post("/v1/gate", base=base, head=base, rules=rules), "inconclusive")
    assert "met a limit" in str(reply["problems"]) and "damaged" not in str(reply["problems"])


def test_latest_names_a_label_that_holds_a_comma(daemon, line):
    job = daemon.run_job("loops", BASE, **labelled(f"{line},a=b"))
    assert latest(daemon, f"{line}\\,a=b") == job["id"]


def test_gate_ends_when_its_head_is_cancelled(daemon, slow_build, line):
    base = daemon.run_job("loops", BASE)["id"]
    query = f"base={base}&corpus_dir={slow_build}&type=properties&cache=0&label.line={line}"
    with begun(daemon, query) as connection:
        [head] = wait_until(lambda: daemon.get("/v1/jobs", **labelled(line)).json()["jobs"],
                            "the head is stored")
        daemon.request("POST", f"/v1/jobs/{head['id']}/cancel").expect(200)
        reply_on(connection).problem(409, "cancelled")
    assert daemon.status(head)["verdict"] == "undecided"


def test_gate_retry_has_the_first_job_and_base(daemon, line):
    base = daemon.run_job("loops", BASE, **labelled(line))

    def post(**query: object) -> Reply:
        return daemon.post("/v1/gate", SHIFT, {"Idempotency-Key": line}, base=f"latest:line={line}",
                           **labelled(line), **query)

    first, again = post(), post()
    assert verdict(again, "pass") == verdict(first, "pass") and again.json()["base"] == base["id"]
    assert (first.headers["Idempotent-Replayed"], again.headers["Idempotent-Replayed"]) == (
        None, "true")
    post(rules=json.dumps(LENIENT)).problem(422, "idempotency_key_reused")
    assert daemon.get("/v1/jobs", **labelled(line)).json()["total"] == 2


def test_gate_against_a_pinned_baseline_outlasts_retention(start_daemon, line):
    daemon = start_daemon()
    pinned, newer = (daemon.run_job("remark_count", build, **labelled(line))
                     for build in (BASE, PR))
    daemon.request("PUT", f"/v1/jobs/{pinned['id']}/pin").expect(200)
    daemon.stop()
    run_sql(daemon, "UPDATE jobs SET finished_at = finished_at - 2 * 86400000")
    daemon.flags += ["--max-age", "1d"]
    daemon.start()
    wait_until(lambda: daemon.get(f"/v1/jobs/{newer['id']}").status == 404, "the newer job is gone")
    for _ in range(2):
        reply = daemon.post("/v1/gate", PR, base=f"latest:line={line}", cache=0, **labelled(line))
        assert verdict(reply, "fail")["base"] == pinned["id"]
    assert daemon.result(pinned, "remark_count") == daemon.analyze("remark_count", BASE)
