"""The OpenAPI document, against the route table and against real replies."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pytest
from jsonschema import Draft202012Validator

from harness import inputs, workloads
from harness.openapi import Contract
from harness.tools import CASES, TOP

SAMPLE = (TOP / "etc/sample.ll").read_bytes()


@pytest.fixture
def api(daemon) -> Contract:
    return Contract(daemon)


def members(node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict):
        yield from node.items()
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from members(child)


def test_openapi_has_exactly_the_route_table(api):
    source = (TOP / "handlers/routes.c").read_text()
    table = set(re.findall(r'\{"([A-Z]+)",\s*"(/[^"]*)"', source))
    entries = json.loads((TOP / "handlers/openapi.json").read_text())["paths"]
    assert {(method.upper(), path) for path in entries for method in entries[path]} == table
    for path, methods in api.document["paths"].items():
        refusal = api.client.request("PATCH", re.sub(r"\{\w+\}", "x", path)).expect(405)
        assert set(refusal.headers["Allow"].lower().split(", ")) - {"head"} == set(methods), path


def test_openapi_is_consistent(api):
    assert api.document["openapi"].startswith("3.1.") and api.document["info"]["version"]
    names = [operation["operationId"] for operation in api.operations().values()]
    assert len(names) == len(set(names))
    for (_, path), operation in api.operations().items():
        places = [(parameter["in"], parameter["name"]) for parameter in operation["parameters"]]
        assert len(places) == len(set(places)), path
        assert [name for place, name in places if place == "path"] == re.findall(r"\{(\w+)\}", path)
    schemas = list(api.document["components"]["schemas"].values())
    for key, value in members(api.document):
        if key == "$ref":
            assert api.resolve({key: value})
        elif key == "schema" and value not in schemas:
            schemas.append(value)
    Draft202012Validator.check_schema({"anyOf": schemas})


def test_openapi_has_the_catalogue_and_the_scopes(api):
    analyses = api.client.get("/v1/analyses").json()["analyses"]
    assert api.document["components"]["schemas"]["AnalysisName"]["enum"] == [
        analysis["name"] for analysis in analyses]
    operations = api.operations()
    submit = {each["name"]: each for each in operations["POST", "/v1/jobs"]["parameters"]}
    for analysis in analyses:
        for parameter in analysis["parameters"]:
            use = f"`{analysis['name']}`: {parameter['help']}"
            assert use in submit[parameter["name"]]["description"]
    assert submit["track"]["schema"] == {"enum": ["counts", "data", "stacks", "locality"]}
    assert submit["Idempotency-Key"]["in"] == "header"
    assert operations["GET", "/readyz"]["security"] == []
    assert {"bearer": ["read"]} in operations["GET", "/metrics"]["security"]
    assert {"bearer": ["write"]} in operations["PUT", "/v1/jobs"]["security"]


def test_openapi_describes_a_reply_of_every_route(api):
    """A new route needs a call here."""
    for method in ("POST", "PUT"):
        job = api.call(202, method, "/v1/jobs", SAMPLE, **{"label.from": "openapi"}).json()["id"]
        api.call(200, method, "/v1/analyze/{type}", SAMPLE, type="properties", limit=1)
        api.call(200, method, "/v1/analyze/{type}.{ext}", SAMPLE, type="parsing", ext="csv")
        base = api.client.run_job("loops", CASES / "gate/base/k.opt.yaml")["id"]
        for status, build in [(200, "gate/shift/k"), (409, "gate/pr/k"),
                              (424, "damaged-remarks/cut-mid")]:
            remarks = (CASES / f"{build}.opt.yaml").read_bytes()
            api.call(status, method, "/v1/gate", remarks, base=base)
        for extension in ("json", "md", "sarif", "xml"):
            api.call(200, method, "/v1/gate.{ext}", base=base, head=base, ext=extension)
    api.call(200, "GET", "/v1/jobs/{id}", id=job, wait=60)
    assert api.call(200, "GET", "/v1/jobs", **{"label.from": "openapi"}).json()["jobs"]
    for path, values in [("/v1/jobs/{id}/results/{type}", {"type": "properties"}),
                         ("/v1/jobs/{id}/inputs", {}), ("/v1/jobs/{id}/errors", {})]:
        tag = api.call(200, "GET", path, id=job, **values).headers["ETag"]
        api.call(304, "GET", path, headers={"If-None-Match": tag}, id=job, **values)
        for extension in ("csv", "json", "ndjson"):
            api.call(200, "GET", path + ".{ext}", id=job, ext=extension, **values)
    for method in ("POST", "PUT"):
        api.call(202, method, "/v1/jobs/{id}/analyses", id=job, type="modules")
    api.call(200, "GET", "/v1/compare/{type}", type="properties", base=job, head=job)
    api.call(200, "GET", "/v1/compare/{type}.{ext}", type="properties", ext="csv", base=job,
             head=job)
    for method in ("GET", "POST", "PUT"):
        api.call(200, method, "/v1/query", job=job, sql="SELECT * FROM properties")
        api.call(200, method, "/v1/query.{ext}", job=job, sql="SELECT 1", ext="parquet")
    api.call(200, "GET", "/v1/trends/{type}", type="properties", **{"label.from": "openapi"})
    api.call(200, "GET", "/v1/trends/{type}.{ext}", type="parsing", ext="csv",
             **{"label.from": "openapi"})
    build = inputs.tar({"util.opt.yaml": CASES / "same-name/base/a/util.opt.yaml",
                        "util.c": "\n" * 9})
    annotated = api.client.run_job("remarks", build)["id"]
    api.call(200, "GET", "/v1/jobs/{id}/sources", id=annotated)
    api.call(200, "GET", "/v1/jobs/{id}/sources.{ext}", id=annotated, ext="csv")
    api.call(200, "GET", "/v1/jobs/{id}/source", id=annotated, path="util.c")
    api.call(200, "PUT", "/v1/jobs/{id}/pin", id=job)
    api.call(200, "DELETE", "/v1/jobs/{id}/pin", id=job)
    api.call(200, "POST", "/v1/jobs/{id}/cancel", id=job)
    api.call(204, "DELETE", "/v1/jobs/{id}", id=job)
    for path in ("/v1/analyses", "/v1/runtime.c", "/v1/openapi.json", "/healthz", "/readyz",
                 "/metrics", "/v1/runners", "/"):
        api.call(200, "GET", path)
    api.call(200, "GET", "/page/{file}", file="main.js")
    api.call(200, "GET", "/page/{folder}/{file}", folder="pictures", file="bars.js")
    assert api.succeeded == set(api.operations())


def test_openapi_describes_jobs_that_do_not_succeed(api, tmp_path):
    running = workloads.start_running(api.client, workloads.endless_corpus(tmp_path))["id"]
    try:
        api.call(200, "GET", "/v1/jobs/{id}", id=running)
        api.call(409, "GET", "/v1/jobs/{id}/results/{type}", id=running, type="properties")
    finally:
        api.call(200, "POST", "/v1/jobs/{id}/cancel", id=running)
    mixed = inputs.tar({"good.ll": SAMPLE, "bad.bc": b"BC\xc0\xde" + bytes(40)})
    for body, state in [(mixed, "partial"), (b"no module", "failed")]:
        place = api.call(422, "POST", "/v1/analyze/{type}", body, type="properties")
        job = place.headers["Location"].rpartition("/")[2]
        assert api.call(200, "GET", "/v1/jobs/{id}", id=job).json()["state"] == state
    api.call(404, "GET", "/v1/jobs/{id}", id="none")
    api.call(400, "GET", "/v1/jobs", limit="many")
