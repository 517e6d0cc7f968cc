"""Everything that a program may rely on, as a daemon describes it.

Run as a program, this prints the interface of the build in IRSTATD_BUILD, for tests/released.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from .daemon import Daemon
from .openapi import Contract
from .tools import BUILD, run

# The names of one kind of thing, such as a table's columns, under a heading that says which.
Topic = tuple[str, list[str]]


def schema_topics(heading: str, schema: Any) -> Iterator[Topic]:
    """The members of an object and the choices of a string, at every depth."""
    if not isinstance(schema, dict):
        return
    if "enum" in schema:
        yield f"choices of {heading}", [str(choice) for choice in schema["enum"]]
    if "properties" in schema:
        yield f"members of {heading}", list(schema["properties"])
        for name, member in schema["properties"].items():
            yield from schema_topics(f"{heading}.{name}", member)
    for inner in ("items", "additionalProperties"):
        yield from schema_topics(f"{heading}[]", schema.get(inner))


def route_topics(api: Contract) -> Iterator[Topic]:
    for (method, path), operation in api.operations().items():
        route = f"{method} {path}"
        parameters = [api.resolve(parameter) for parameter in operation["parameters"]]
        yield f"parameters of {route}", [parameter["name"] for parameter in parameters]
        for parameter in parameters:
            yield from schema_topics(f"{route} {parameter['name']}", parameter["schema"])
        for status, response in operation["responses"].items():
            content = api.resolve(response).get("content", {})
            if status.startswith("2"):
                yield f"media types of {route} {status}", list(content)
                yield from schema_topics(f"{route} {status}",
                                         content.get("application/json", {}).get("schema"))
    for name, schema in api.document["components"]["schemas"].items():
        yield from schema_topics(name, schema)


def analysis_topics(daemon: Daemon) -> Iterator[Topic]:
    for analysis in daemon.get("/v1/analyses").expect(200).json()["analyses"]:
        name, parameters = analysis["name"], analysis["parameters"]
        yield f"parameters of {name}", [
            f"{parameter['name']}: {parameter['kind']} = {parameter['default']}"
            for parameter in parameters]
        for parameter in parameters:
            if parameter["choices"]:
                yield f"choices of {name} {parameter['name']}", parameter["choices"]
        yield f"columns of {name}", [f"{column['name']}: {column['type']}"
                                     for column in analysis["columns"]]


def interface_of(daemon: Daemon) -> dict[str, list[str]]:
    usage = run(BUILD / "irstatd", "--help").stdout.decode()
    metrics = daemon.get("/metrics").expect(200).body.decode()
    return {"flags": re.findall(r"^  (--[\w-]+)", usage, re.M),
            "metrics": re.findall(r"^# TYPE (.*)", metrics, re.M),
            **dict(route_topics(Contract(daemon))), **dict(analysis_topics(daemon))}


if __name__ == "__main__":
    with Daemon() as running:
        lines = [f"{json.dumps(heading)}: {json.dumps(names)}"
                 for heading, names in interface_of(running).items()]
    print("{\n" + ",\n".join(lines) + "\n}")
