"""A request that is sent again with its Idempotency-Key gets the first job."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from harness import workloads
from harness.stores import GOOD


@pytest.fixture
def key():
    return {"Idempotency-Key": str(uuid4())}


def test_retry_gets_the_first_job_even_after_a_kill(start_daemon, key):
    daemon = start_daemon()
    first = daemon.post("/v1/jobs", GOOD, key).expect(202)
    daemon.kill()
    daemon.start()
    again = daemon.post("/v1/jobs", GOOD, key).expect(202)
    assert again.headers["Location"] == first.headers["Location"]
    assert "Idempotent-Replayed" not in first.headers
    assert again.headers["Idempotent-Replayed"] == "true"
    assert daemon.wait(again.json())["state"] == "succeeded"
    assert daemon.get("/v1/jobs").json()["total"] == 1


def test_concurrent_retries_share_one_job(daemon, key):
    label = {"label.key": key["Idempotency-Key"]}
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda _: daemon.post("/v1/analyze/properties", GOOD, key, **label),
                                range(20)))
    assert all(reply.rows()[0]["function"] == "good" for reply in replies)
    assert sum("Idempotent-Replayed" not in reply.headers for reply in replies) == 1
    assert daemon.get("/v1/jobs", **label).json()["total"] == 1


@pytest.mark.parametrize("body, query", [
    (GOOD.replace(b"1", b"2"), {}), (GOOD, {"type": "module_properties"}),
    (GOOD, {"filename": "other.ll"}), (GOOD, {"label.branch": "main"})],
    ids=["content", "type", "filename", "label"])
def test_key_with_another_request_is_refused(daemon, key, body, query):
    first = daemon.post("/v1/jobs", GOOD, key).expect(202).json()
    refusal = daemon.post("/v1/jobs", body, key, **query).problem(422, "idempotency_key_reused")
    assert first["id"] in refusal["detail"]


def test_retry_may_differ_in_order_and_encoding(daemon, key):
    first = daemon.post("/v1/jobs?label.a=1&label.b=2", GOOD, key).expect(202)
    again = daemon.post("/v1/jobs?label.b=2&label.a=1", gzip.compress(GOOD),
                        key | {"Content-Encoding": "gzip"}).expect(202)
    assert again.json()["id"] == first.json()["id"]


def test_key_is_free_after_a_refusal_or_a_deletion(daemon, key):
    daemon.post("/v1/jobs", None, key, input="latest:no=such").expect(404)
    first = daemon.post("/v1/jobs", GOOD, key).expect(202).json()
    daemon.request("DELETE", f"/v1/jobs/{first['id']}").expect(204)
    assert daemon.post("/v1/jobs", GOOD, key).expect(202).json()["id"] != first["id"]


def test_retry_needs_no_room_in_the_queue(start_daemon, key, tmp_path):
    daemon = start_daemon("--max-queued", 1, "--workers", 1)
    corpus = workloads.endless_corpus(tmp_path)
    first, again = (daemon.post("/v1/jobs", None, key, corpus_dir=corpus, cache=0).expect(202)
                    for _ in range(2))
    assert again.json()["id"] == first.json()["id"]
    daemon.post("/v1/jobs", GOOD, {"Idempotency-Key": "new"}).problem(429, "queue_full")


@pytest.mark.parametrize("text", ["x" * 256, "caf\xe9"], ids=["long", "not-ascii"])
def test_bad_key(daemon, text):
    daemon.post("/v1/jobs", GOOD, {"Idempotency-Key": text}).problem(400, "bad_request")
