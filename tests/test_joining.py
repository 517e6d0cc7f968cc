"""Analyses that join a job, and what a copy of a job does to history."""

import pytest

from harness.tools import CASES, wait_until

BASE, WORSE = (CASES / f"gate/{name}/k.opt.yaml" for name in ("base", "pr"))
LABELS = {"label.project": "app"}


@pytest.fixture
def own(start_daemon):
    return start_daemon()


def join(daemon, job, types, **query):
    reply = daemon.post(f"/v1/jobs/{job['id']}/analyses", type=types, **query)
    return daemon.wait(reply.expect(202).json())


def trend(daemon, analysis, **query):
    return daemon.get(f"/v1/trends/{analysis}", **LABELS, **query).rows()


def test_a_joined_result_is_the_jobs_own(own):
    job, other = (own.run_job("remark_count", build, **LABELS) for build in (BASE, WORSE))
    made = join(own, job, "loops")
    join(own, other, "loops")
    own.restart()
    now = own.status(job)
    assert now["types"] == ["remark_count", "loops"] and made["joins"] == job["id"]
    assert now["results"]["loops"]["job"] == made["id"]
    loops = own.result(job, "loops")
    assert loops == own.analyze("loops", BASE) != []
    assert own.get("/v1/query", job=job["id"], sql="SELECT count(*) n FROM loops").rows() == [
        {"n": len(loops)}]
    assert own.get("/v1/compare/loops", base=job["id"], head=other["id"]).rows()
    assert [row["job"] for row in trend(own, "loops")] == [job["id"], other["id"]]
    assert made["id"] not in [each["id"] for each in own.get("/v1/jobs").json()["jobs"]]
    own.request("DELETE", f"/v1/jobs/{job['id']}").expect(204)
    own.get(f"/v1/jobs/{made['id']}").problem(404, "not_found")
    assert not list(own.state_dir.rglob(f"{made['id']}*"))


def test_a_joined_job_expires_with_its_job(start_daemon):
    daemon = start_daemon("--max-age", "2s")
    job = daemon.run_job("remark_count", BASE)
    made = join(daemon, job, "loops")
    wait_until(lambda: daemon.get(f"/v1/jobs/{made['id']}").status == 404, "it is removed")
    daemon.get(f"/v1/jobs/{job['id']}").problem(404, "not_found")


@pytest.mark.parametrize("query", [{"label.a": "b"}, {"sample": 0.5}, {"input": "x"}])
def test_a_join_cannot_change_what_the_job_is(daemon, query):
    job = daemon.run_job("remark_count", BASE)
    daemon.post(f"/v1/jobs/{job['id']}/analyses", type="loops", **query).expect(400)


def test_a_copy_changes_no_history(own):
    old, base = (own.run_job("loops", BASE, **LABELS) for _ in range(2))
    head = own.post("/v1/gate", WORSE, base="latest:project=app", **LABELS).expect(409).json()
    before = trend(own, "loops")
    copies = [own.run_job("loops,remark_count", input=source, **LABELS)
              for source in (head["head"], old["id"])]
    assert [(copy.get("verdict"), copy["origin"]) for copy in copies] == [
        ("fail", head["head"]), (None, old["id"])]
    assert trend(own, "loops") == before
    assert [row["job"] for row in trend(own, "remark_count")] == [copies[1]["id"], copies[0]["id"]]
    own.request("DELETE", f"/v1/jobs/{head['head']}").expect(204)
    again = own.post("/v1/gate", WORSE, base="latest:project=app").expect(409).json()
    assert again["base"] == base["id"]


def test_a_later_verdict_reaches_the_copy(own):
    base, head = (own.run_job("loops", build) for build in (BASE, WORSE))
    copy = own.run_job("loops", input=head["id"])
    own.post("/v1/gate", base=base["id"], head=head["id"]).expect(409)
    assert own.status(copy)["verdict"] == "fail"


def test_the_gaps_of_a_trend(own):
    for types, source in [("loops", BASE), ("loops", CASES / "damaged-remarks/cut-mid.opt.yaml"),
                          ("remark_count", BASE), ("loops", b"nothing")]:
        own.run_job(types, source, **LABELS)
    whole, = trend(own, "loops")
    assert [(row["job.gap"], row["copies"]) for row in trend(own, "loops", gaps=1)] == [
        (None, whole["copies"]), ("partial", None), ("not run", None), ("failed", None)]
    assert trend(own, "loops", having=f"copies:ge:{whole['copies']}") == [whole]


def test_a_comparison_warns_of_other_parameters(daemon):
    plain, narrow = (daemon.run_job("remark_count", BASE, **query)["id"]
                     for query in ({}, {"pass_name": "inline"}))
    for head, is_warned in (plain, False), (narrow, True):
        reply = daemon.get("/v1/compare/remark_count", base=plain, head=head).expect(200)
        assert ("different parameters" in reply.headers.get("Irstat-Warning", "")) == is_warned


@pytest.mark.parametrize("source, types", [
    ("parquet", ["instantiations", "module_properties", "modules"]),
    ("gate/base/k.opt.yaml", ["function_size", "inlining", "loops", "remarks"])])
def test_auto_runs_what_the_inputs_call_for(daemon, source, types):
    job = daemon.run_job("auto", corpus_dir=CASES / source, cache=0)
    assert (job["state"], job["types"]) == ("succeeded", types)
    assert job["inputs"]["direct"] == 5 * (source == "parquet")
