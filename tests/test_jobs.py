"""A job's life through the API: submitting, watching, reading, listing and removing it."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from harness import inputs, workloads
from harness.tools import wait_until

ONE = b"define i32 @one() {\n  ret i32 1\n}\n"
TWO = b"define i32 @two(i32 %x) {\n  %y = add i32 %x, 2\n  ret i32 %y\n}\n"


def functions(rows):
    return [(row["module"], row["function"]) for row in rows]


def job_url(job, rest=""):
    return f"/v1/jobs/{job['id']}{rest}"


def listed(daemon, **query):
    page = daemon.get("/v1/jobs", **query).expect(200).json()
    return [job["id"] for job in page["jobs"]], page["total"]


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    return workloads.endless_corpus(tmp_path_factory.mktemp("endless"))


@pytest.fixture
def running(daemon, endless):
    job = workloads.start_running(daemon, endless)
    yield job
    daemon.request("POST", job_url(job, "/cancel"))


@pytest.fixture
def finished(daemon):
    return daemon.run_job("properties", ONE, filename="one.ll")


@pytest.fixture
def partial(daemon, cases):
    upload = inputs.tar({"one.ll": ONE, "cut.bc": cases / "bad-bitcode/truncated.bc"})
    return daemon.run_job("properties", upload)


def test_health(daemon):
    assert daemon.get("/healthz").status == 200


@pytest.mark.parametrize("method", ["POST", "PUT"])
def test_submitting_answers_202_and_the_default_type_is_properties(daemon, method):
    reply = daemon.request(method, "/v1/jobs", ONE, filename="one.ll").expect(202)
    job = reply.json()
    assert reply.headers["Location"] == job_url(job)
    assert job["types"] == ["properties"]
    assert functions(daemon.result(daemon.wait(job), "properties")) == [("one.ll", "one")]


def test_status_of_a_finished_job(daemon):
    upload = inputs.tar({"one.ll": ONE, "sub/two.ll": TWO, "README": "Not a module.\n"})
    job = daemon.run_job("properties,instruction_distribution", upload, cache=0)
    assert job["state"] == "succeeded"
    assert job["types"] == ["properties", "instruction_distribution"]
    assert (job["labels"], job["warnings"]) == ({}, [])
    assert job["inputs"] == {"total": 3, "succeeded": 2, "failed": 0, "skipped": 1, "cached": 0,
                             "direct": 0}
    assert int(job["llvm_version"].split(".")[0]) >= 19
    times = [datetime.fromisoformat(job[f"{event}_at"])
             for event in ("created", "started", "finished")]
    assert times == sorted(times) and all(time.tzinfo for time in times)
    assert daemon.errors(job) == []
    for name in job["types"]:
        url = job_url(job, f"/results/{name}")
        assert job["results"][name] == {"url": url, "state": "succeeded", "rows": 2}
        assert functions(daemon.get(url).rows()) == [("one.ll", "one"), ("sub/two.ll", "two")]


def test_status_of_a_running_job(running):
    assert running["state"] == "running"
    assert running["started_at"] and running["finished_at"] is None
    assert 0 < running["inputs"]["succeeded"] < running["inputs"]["total"]
    assert running["eta_seconds"] >= 0
    assert running["results"]["properties"]["state"] == "running"
    assert running["results"]["properties"]["rows"] is None


def test_analyze_names_its_job(daemon):
    reply = daemon.post("/v1/analyze/properties", ONE, filename="one.ll")
    job = daemon.get(reply.headers["Location"]).expect(200).json()
    assert daemon.result(job, "properties") == reply.rows()


def test_result_is_409_until_ready(daemon, running):
    daemon.get(job_url(running, "/results/properties")).problem(409, "not_ready")


def test_long_poll_gives_up_with_the_job_as_it_is(daemon, running):
    assert daemon.status(running, wait=1)["state"] == "running"


def test_long_polls_all_end_with_the_job(daemon, running):
    with ThreadPoolExecutor(4) as pool:
        polls = [pool.submit(daemon.status, running, wait=60) for _ in range(4)]
        daemon.status(running, wait=1)
        assert not any(poll.done() for poll in polls)
        daemon.request("POST", job_url(running, "/cancel"))
        assert [poll.result()["state"] for poll in polls] == ["cancelled"] * 4


def test_cancel(daemon, running):
    assert daemon.request("POST", job_url(running, "/cancel")).status in (200, 202)
    job = daemon.wait(running)
    assert job["state"] == "cancelled" and job["finished_at"]
    daemon.get(job_url(job, "/results/properties")).problem(409, "cancelled")


def test_cancel_leaves_a_finished_job_alone(daemon, finished):
    daemon.request("POST", job_url(finished, "/cancel"))
    assert daemon.status(finished) == finished


def test_delete(daemon, finished):
    daemon.request("DELETE", job_url(finished)).expect(204)
    for rest in ("", "/results/properties", "/errors"):
        daemon.get(job_url(finished, rest)).problem(404, "not_found")
    daemon.request("DELETE", job_url(finished)).problem(404, "not_found")


def test_delete_stops_a_running_job(daemon, running):
    daemon.request("DELETE", job_url(running)).expect(204)
    daemon.get(job_url(running)).problem(404, "not_found")
    assert functions(daemon.analyze("properties", ONE, filename="one.ll")) == [("one.ll", "one")]


def test_delete_frees_the_upload(start_daemon):
    daemon = start_daemon()
    marker = uuid.uuid4().hex.encode()

    def stored():
        try:
            return any(marker in path.read_bytes()
                       for path in daemon.state_dir.rglob("*") if path.is_file())
        except FileNotFoundError:
            return True  # Files are being removed just now.

    job = daemon.run_job("properties", ONE + b"; " + marker + b"\n" * (1 << 20), filename="one.ll")
    assert stored()
    daemon.request("DELETE", job_url(job)).expect(204)
    wait_until(lambda: not stored(), "the upload is gone")


def test_pin(daemon, finished):
    assert finished["pinned"] is False
    for method, pinned in (("PUT", True), ("PUT", True), ("DELETE", False)):
        assert daemon.request(method, job_url(finished, "/pin")).status in (200, 204)
        assert daemon.status(finished)["pinned"] is pinned


def test_a_repeated_status_is_the_jobs_own_and_ends_with_it(daemon):
    jobs = [daemon.run_job("properties", ONE, filename="a") for _ in range(3)]
    assert [daemon.status(job) for job in jobs * 2] == jobs * 2
    daemon.request("DELETE", job_url(jobs[0], "")).expect(204)
    daemon.get(job_url(jobs[0], "")).expect(404)
    assert [daemon.status(job) for job in jobs[1:]] == jobs[1:]


def test_list_is_newest_first_filtered_and_paged(start_daemon, cases):
    daemon = start_daemon()
    first, second, third, broken = (
        daemon.run_job("properties", source, filename="a", **{"label.branch": branch})["id"]
        for source, branch in ((ONE, "main"), (ONE, "topic"), (TWO, "main"),
                               (cases / "bad-bitcode/truncated.bc", "main")))
    assert listed(daemon) == ([broken, third, second, first], 4)
    assert listed(daemon, limit=2) == ([broken, third], 4)
    assert listed(daemon, limit=2, offset=3) == ([first], 4)
    assert listed(daemon, offset=4) == ([], 4)
    assert listed(daemon, state="succeeded") == ([third, second, first], 3)
    assert listed(daemon, state="succeeded", **{"label.branch": "main"}) == ([third, first], 2)
    assert listed(daemon, **{"label.branch": "mai"}) == ([], 0)


@pytest.mark.parametrize("query", [{"state": "done"}, {"limit": "-1"}, {"offset": "x"}])
def test_list_refuses_a_wrong_value(daemon, query):
    [name] = query
    assert name in daemon.get("/v1/jobs", **query).problem(400, "bad_parameter")["detail"]


def test_labels_stay_text(daemon):
    labels = {"run": uuid.uuid4().hex, "note": "it's \"größe\" 100% a&b=c; --"}
    query = {f"label.{key}": value for key, value in labels.items()}
    job = daemon.run_job("properties", ONE, filename="one.ll", **query)
    assert job["labels"] == labels
    assert listed(daemon, **query) == ([job["id"]], 1)


def test_json_body(daemon, tmp_path):
    inputs.write_tree(tmp_path, {"app/one.ll": ONE})
    body = {"type": ["properties", "module_properties"], "corpus_dir": tmp_path,
            "labels": {"branch": "main"}}
    job = daemon.wait(daemon.post_json("/v1/jobs", body).expect(202).json())
    assert (job["types"], job["labels"]) == (body["type"], body["labels"])
    [row] = daemon.result(job, "module_properties")
    assert (row["project"], row["module"], row["function"]) == ("app", "one.ll", "one")


def test_input_reuses_an_upload_and_outlives_its_job(daemon, finished):
    second = daemon.run_job("instruction_distribution", input=finished["id"])
    assert functions(daemon.result(second, "instruction_distribution")) == [("one.ll", "one")]
    daemon.request("DELETE", job_url(finished)).expect(204)
    assert functions(daemon.analyze("properties", input=second["id"])) == [("one.ll", "one")]
    daemon.post("/v1/jobs", input=finished["id"]).problem(404, "not_found")


def test_input_latest_is_the_newest_succeeded_job(daemon, cases):
    run = uuid.uuid4().hex
    for source in (ONE, TWO, cases / "bad-bitcode/truncated.bc"):
        daemon.run_job("properties", source, filename="a", **{"label.run": run})
    assert functions(daemon.analyze("properties", input=f"latest:run={run}")) == [("a", "two")]


def test_input_refuses_a_changed_corpus(daemon, tmp_path):
    job = daemon.run_job("properties", corpus_dir=inputs.write_tree(tmp_path, {"a.ll": ONE}))
    inputs.write_tree(tmp_path, {"a.ll": TWO})
    reply = daemon.post("/v1/analyze/properties", input=job["id"])
    assert reply.status in (409, 422)
    assert "corpus_changed" in reply.text and "a.ll" in reply.text


def test_partial_result_is_served_only_on_request(daemon, partial):
    assert partial["state"] == partial["results"]["properties"]["state"] == "partial"
    url = job_url(partial, "/results/properties")
    refusal = daemon.get(url)
    refusal.problem(422, "partial_result")
    for mention in ("cut.bc", job_url(partial, "/errors"), "partial=1"):
        assert mention in refusal.text
    assert functions(daemon.get(url, partial=1).rows()) == [("one.ll", "one")]


def test_analyze_holds_back_a_partial_result_too(daemon, partial):
    daemon.post("/v1/analyze/properties", input=partial["id"]).problem(422, "partial_result")
    rows = daemon.analyze("properties", input=partial["id"], partial=1)
    assert functions(rows) == [("one.ll", "one")]


def test_error_table(daemon, partial):
    [error] = daemon.errors(partial)
    assert list(error) == ["project", "module", "function", "analysis", "code", "message"]
    assert (error["module"], error["code"]) == ("cut.bc", "bad_bitcode")
    [line] = daemon.get(job_url(partial, "/errors.csv")).csv_rows()
    assert line["message"] == error["message"] != ""


def test_job_with_no_usable_input_fails(daemon):
    job = daemon.run_job("properties", inputs.tar({"README": "Not a module.\n"}))
    assert job["state"] == "failed"
    assert [error["code"] for error in daemon.errors(job)] == ["no_usable_input"]


def test_etag(daemon, finished):
    url = job_url(finished, "/results/properties.csv")
    etag = daemon.get(url).expect(200).headers["ETag"]
    unchanged = daemon.get(url, {"If-None-Match": etag})
    assert (unchanged.status, unchanged.body, unchanged.headers["ETag"]) == (304, b"", etag)
    assert daemon.get(url, {"If-None-Match": etag}, columns="function").text == "function\none\n"
    daemon.get(url.replace(".csv", ".json"), {"If-None-Match": etag}).expect(200)


def test_result_of_a_type_that_the_job_did_not_run(daemon, finished):
    daemon.get(job_url(finished, "/results/module_properties")).problem(404, "not_found")


def test_analyses_describe_the_results(daemon):
    analyses = {each["name"]: each for each in daemon.get("/v1/analyses").json()["analyses"]}
    assert {"module_properties", "properties", "module_instruction_distribution",
            "instruction_distribution", "bitstream_blocks", "bitstream_records",
            "remark_count"} <= set(analyses)
    assert "group_by" in [each["name"] for each in analyses["remark_count"]["parameters"]]
    [row] = daemon.analyze("properties", ONE, filename="one.ll")
    assert [column["name"] for column in analyses["properties"]["columns"]] == list(row)


@pytest.mark.parametrize("url, code, wrong, nearest", [
    ("/v1/jobs?type=propertys", "unknown_type", "propertys", "properties"),
    ("/v1/analyze/remark_cont.csv", "unknown_type", "remark_cont", "remark_count"),
    ("/v1/jobs?max_project=1", "unknown_parameter", "max_project", "max_projects"),
    ("/v1/jobs?type=remark_count&groupby=total", "unknown_parameter", "groupby", "group_by"),
    ("/v1/analyze/properties?columns=fuction", "unknown_column", "fuction", "function"),
])
def test_unknown_name_is_refused_with_the_nearest(daemon, url, code, wrong, nearest):
    detail = daemon.post(url, ONE, filename="one.ll").problem(400, code)["detail"]
    assert wrong in detail and nearest in detail


@pytest.mark.parametrize("body", [b'{"type": ', b'{"type": "a" "b"}', b"[]", b"\xff"])
def test_bad_json(daemon, body):
    daemon.post("/v1/jobs", body, {"Content-Type": "application/json"}).problem(400, "bad_json")


def test_empty_request(daemon):
    daemon.post("/v1/jobs").problem(400, "no_input")


def test_wrong_route_and_method(daemon):
    daemon.get("/v1/job").problem(404, "not_found")
    reply = daemon.request("DELETE", "/v1/jobs")
    reply.problem(405, "method_not_allowed")
    assert "POST" in reply.headers["Allow"]


def test_full_queue_is_429(start_daemon, endless):
    daemon = start_daemon("--max-queued", 1, "--workers", 1)
    replies = (daemon.post("/v1/jobs", corpus_dir=endless, cache=0) for _ in range(50))
    refusal = next(reply for reply in replies if reply.status != 202)
    refusal.problem(429, "queue_full")
    assert int(refusal.headers["Retry-After"]) > 0


@pytest.fixture
def confined(start_daemon, tmp_path):
    """A daemon whose one root has neighbours, and symbolic links to them."""
    inputs.write_tree(tmp_path, {"root/app/one.ll": ONE, "outside/two.ll": TWO,
                                 "root-sibling/two.ll": TWO})
    (tmp_path / "root/folder-link").symlink_to(tmp_path / "outside")
    (tmp_path / "root/app/file-link.ll").symlink_to(tmp_path / "outside/two.ll")
    return start_daemon("--corpus-root", tmp_path / "root", corpus_roots=False)


def test_corpus_dir_outside_the_roots(confined, tmp_path):
    for path in ("outside", "outside/absent", "root-sibling", "root/../outside", "root/folder-link",
                 "root/folder-link/two.ll", "root/app/file-link.ll"):
        confined.post("/v1/jobs", corpus_dir=tmp_path / path).problem(403, "outside_corpus_roots")


def test_links_within_a_corpus_do_not_lead_out(confined, tmp_path):
    rows = confined.analyze("properties", corpus_dir=tmp_path / "root", partial=1)
    assert functions(rows) == [("one.ll", "one")]


def test_no_roots_means_no_corpus_jobs(start_daemon, cases):
    reply = start_daemon(corpus_roots=False).post("/v1/jobs", corpus_dir=cases)
    assert "--corpus-root" in reply.problem(403, "outside_corpus_roots")["detail"]
