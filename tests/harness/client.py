"""The daemon's API as Python calls.

Wherever a method takes `source`, bytes are uploaded as they are, the Path of a file is uploaded
under its own name, and None sends no body, for `corpus_dir=` or `input=`. Other keywords are query
parameters. A list repeats its parameter, and a dotted name is given as **{"label.branch": "main"}.
"""

import csv
import http.client
import io
import json
import socket
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from .tools import PATIENCE_SECONDS

Row = dict[str, Any]
Job = dict[str, Any]
Source = bytes | Path | None

ENDED_STATES = ("succeeded", "partial", "failed", "cancelled")


@dataclass(repr=False)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def __repr__(self) -> str:
        return f"Reply({self.status}, {self.body[:2000]!r})"

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.body)

    def expect(self, status: int) -> "Reply":
        assert self.status == status, f"expected {status}, got {self}"
        return self

    def rows(self) -> list[Row]:
        """The rows of a successful JSON table."""
        return self.expect(200).json()["rows"]

    def csv_rows(self) -> list[dict[str, str]]:
        """The rows of a successful CSV table."""
        return list(csv.DictReader(io.StringIO(self.expect(200).text, newline=""), strict=True))

    def problem(self, status: int, code: str) -> dict[str, Any]:
        """Asserts that this is that problem document, and returns it."""
        document = self.expect(status).json()
        assert self.headers.get_content_type() == "application/problem+json"
        assert document["code"] == code, f"expected {code}, got {self}"
        return document


class Client:
    def __init__(self, host: str, port: int) -> None:
        self.host = host
        self.port = port

    @property
    def url(self) -> str:
        return f"http://{self.host}:{self.port}"

    def connect(self) -> socket.socket:
        """A bare connection, for requests that http.client would not send."""
        return socket.create_connection((self.host, self.port), PATIENCE_SECONDS)

    def request(self, method: str, path: str, /, body: bytes | Iterable[bytes] | None = None,
                headers: Mapping[str, str] | None = None, **query: Any) -> Reply:
        """One request, whatever its status. An iterable body is sent chunked."""
        if query:
            path += ("&" if "?" in path else "?") + urlencode(query, doseq=True, quote_via=quote)
        connection = http.client.HTTPConnection(self.host, self.port, PATIENCE_SECONDS)
        try:
            connection.connect()
            try:
                connection.request(method, path, body, dict(headers or {}))
            except (BrokenPipeError, ConnectionResetError):
                pass  # A refusal may come before the whole body is sent.
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path: str, /, headers: Mapping[str, str] | None = None, **query: Any) -> Reply:
        return self.request("GET", path, None, headers, **query)

    def post(self, path: str, source: Source = None, headers: Mapping[str, str] | None = None,
             **query: Any) -> Reply:
        if isinstance(source, Path):
            query.setdefault("filename", source.name)
            source = source.read_bytes()
        return self.request("POST", path, source, headers, **query)

    def post_json(self, path: str, document: object, **query: Any) -> Reply:
        body = json.dumps(document, default=str).encode()
        return self.post(path, body, {"Content-Type": "application/json"}, **query)

    def post_form(self, path: str, parts: Mapping[str, bytes | Path], **query: Any) -> Reply:
        """A multipart body of files. Bytes are sent under their part's name."""
        boundary, body = b"--irstatd-test-boundary", b""
        for field, part in parts.items():
            name, content = ((part.name, part.read_bytes()) if isinstance(part, Path)
                             else (field, part))
            header = f'Content-Disposition: form-data; name="{field}"; filename="{name}"'
            body += b"%s\r\n%s\r\n\r\n%s\r\n" % (boundary, header.encode(), content)
        content_type = f"multipart/form-data; boundary={boundary[2:].decode()}"
        return self.post(path, body + boundary + b"--\r\n", {"Content-Type": content_type}, **query)

    def analyze(self, analysis: str, source: Source = None, **query: Any) -> list[Row]:
        """The rows that /v1/analyze gives."""
        return self.post(f"/v1/analyze/{analysis}", source, **query).rows()

    def submit(self, types: str, source: Source = None, **query: Any) -> Job:
        """Creates a job for a comma list of types."""
        return self.post("/v1/jobs", source, type=types, **query).expect(202).json()

    def status(self, job: Job, **query: Any) -> Job:
        return self.get(f"/v1/jobs/{job['id']}", **query).expect(200).json()

    def wait(self, job: Job) -> Job:
        """The job once it has ended, in whichever state."""
        job = self.status(job, wait=PATIENCE_SECONDS // 2)
        assert job["state"] in ENDED_STATES, f"the job has not ended: {job}"
        return job

    def run_job(self, types: str, source: Source = None, **query: Any) -> Job:
        return self.wait(self.submit(types, source, **query))

    def result(self, job: Job, analysis: str, **query: Any) -> list[Row]:
        return self.get(f"/v1/jobs/{job['id']}/results/{analysis}", **query).rows()

    def errors(self, job: Job) -> list[Row]:
        return self.get(f"/v1/jobs/{job['id']}/errors").rows()
