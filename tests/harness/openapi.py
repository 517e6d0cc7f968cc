"""Holds real replies against the daemon's OpenAPI document."""

from typing import Any

from jsonschema import Draft202012Validator

from .client import Client, Reply


def closed(node: Any) -> Any:
    """Clients must allow new members, but a test wants every member to be described."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    extra = {"additionalProperties": False} if "properties" in node else {}
    return {**extra, **{key: closed(value) for key, value in node.items()}}


class Contract:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.document = client.get("/v1/openapi.json").expect(200).json()
        self.components = closed(self.document["components"])
        self.succeeded: set[tuple[str, str]] = set()

    def resolve(self, node: dict[str, Any]) -> Any:
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.document["components"][kind][name]

    def operations(self) -> dict[tuple[str, str], dict[str, Any]]:
        return {(method.upper(), path): operation
                for path, methods in self.document["paths"].items()
                for method, operation in methods.items()}

    def call(self, status: int, method: str, path: str, /, body: bytes | None = None,
             headers: dict[str, str] | None = None, **values: Any) -> Reply:
        """Makes a request from a path's template, and asserts that the reply is as described."""
        operation = self.operations()[method, path]
        described = {parameter["name"] for parameter in operation["parameters"]}
        assert {"labels" if name.startswith("label.") else name for name in values} <= described
        query = {name: value for name, value in values.items() if f"{{{name}}}" not in path}
        reply = self.client.request(method, path.format(**values), body, headers, **query)
        reply.expect(status)
        responses = operation["responses"]
        self.check(reply, self.resolve(responses.get(str(status), responses["default"])))
        if status < 300:
            self.succeeded.add((method, path))
        return reply

    def check(self, reply: Reply, response: dict[str, Any]) -> None:
        assert all(name in reply.headers for name in response.get("headers", {})), reply.headers
        if "content" not in response:
            assert not reply.body
        elif schema := response["content"][reply.headers.get_content_type()].get("schema"):
            validator = Draft202012Validator({**closed(schema), "components": self.components})
            validator.validate(reply.json())
