"""The HTTP layer: routes, methods, bodies, encodings, limits and clients that leave."""

import gzip
import http.client
import json
import os
import random
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.client import Reply
from harness.inputs import assemble
from harness.tools import run, wait_until
from harness.workloads import endless_corpus

ANALYZE = "/v1/analyze/properties"
FORM = {"Content-Type": "multipart/form-data; boundary=cut"}
JSON = {"Content-Type": "application/json"}
LAST_BOUNDARY = b"--cut--\r\n"
MIB = 1 << 20


def zstd(content):
    return subprocess.run(["zstd", "-q"], input=content, stdout=subprocess.PIPE, check=True).stdout


ENCODERS = {"gzip": gzip.compress, "zstd": zstd}


def part(disposition, content):
    head = f"--cut\r\nContent-Disposition: form-data; {disposition}\r\n\r\n"
    return head.encode() + content + b"\r\n"


def chunks(content, size):
    return (content[start:start + size] for start in range(0, len(content), size))


def send_head(connection, path, *headers):
    connection.sendall("\r\n".join([f"PUT {path} HTTP/1.1", "Host: localhost", *headers, "", ""])
                       .encode())


def read_reply(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response.status, response.headers, response.read())


def spools(daemon):
    """The files with no name that the daemon holds open in its state directory."""
    targets = []
    for link in Path(f"/proc/{daemon.pid}/fd").iterdir():
        try:
            targets.append(os.readlink(link))
        except FileNotFoundError:
            continue
    return [target for target in targets
            if target.startswith(str(daemon.state_dir.resolve())) and target.endswith("(deleted)")]


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    path = tmp_path_factory.mktemp("http") / "one.bc"
    return assemble(path, "define i32 @one() {\n  ret i32 1\n}\n").read_bytes()


@pytest.fixture(scope="module")
def expected(daemon, module):
    rows = daemon.analyze("properties", module, filename="one.bc")
    assert [row["module"] for row in rows] == ["one.bc"]
    return rows


@pytest.fixture
def strict(start_daemon):
    return start_daemon("--max-upload", "1M", "--max-field", "4K", "--min-free-disk", "1M")


@pytest.mark.parametrize("path", ["/v2/jobs", "/healthz/", "/healthz.csv", "/v1//jobs",
                                  "/v1%2Fjobs", "/v1/../healthz", "/a" * 40])
def test_unknown_route_is_named(daemon, path):
    problem = daemon.get(path).problem(404, "not_found")
    assert path in problem["detail"]
    assert problem["status"] == 404 and problem["type"] and problem["title"]


@pytest.mark.parametrize("method, path, allowed", [
    ("DELETE", "/healthz", {"GET", "HEAD"}),
    ("GET", ANALYZE + ".csv", {"POST", "PUT"}),
    ("PATCH", "/v1/jobs", {"GET", "HEAD", "POST", "PUT"}),
    ("PUT", "/v1/jobs/any/cancel", {"POST"}),
])
def test_wrong_method_lists_the_right_ones(daemon, method, path, allowed):
    reply = daemon.request(method, path)
    reply.problem(405, "method_not_allowed")
    assert set(reply.headers["Allow"].split(", ")) == allowed


@pytest.mark.parametrize("target", ["/healthz%00x", "/v1/jobs/%FF", "/v1/jobs?state=a%00b",
                                    "/v1/jobs?label.%C3=a"])
def test_nul_and_broken_utf8_are_refused(daemon, target):
    daemon.get(target).problem(400, "bad_request")


@pytest.mark.parametrize("kib, statuses", [(30, (200, 200)), (33, (414, 431))])
def test_longest_request_head(daemon, kib, statuses):
    padding = "a" * (kib * 1024 - 200)
    replies = (daemon.get(f"/v1/jobs?limit={'0' * len(padding)}1"),
               daemon.get("/v1/jobs", headers={"Cookie2": padding}))
    assert tuple(reply.status for reply in replies) == statuses


def test_query_names_keep_their_case(daemon, module):
    problem = daemon.post("/v1/jobs", module, TYPE="properties").problem(400, "unknown_parameter")
    assert "TYPE" in problem["detail"]


def test_one_connection_serves_many_requests(daemon, module):
    connection = http.client.HTTPConnection(daemon.host, daemon.port)
    for method, path, body, status in [("GET", "/healthz", None, 200), ("GET", "/no", None, 404),
                                       ("HEAD", "/healthz", None, 200),
                                       ("PUT", ANALYZE, module, 200)] * 2:
        connection.request(method, path, body)
        response = connection.getresponse()
        response.read()
        assert (response.status, response.will_close) == (status, False)
        assert response.headers["X-Content-Type-Options"] == "nosniff"
    connection.close()


def test_line_break_in_a_request_stays_on_its_log_line(daemon):
    daemon.get("/v1/jobs?first%0Aforged=1").problem(400, "unknown_parameter")
    wait_until(lambda: "first\\x0Aforged" in daemon.log(), "the request is logged")
    assert "\nforged" not in daemon.log()


@pytest.mark.parametrize("content_type", ["application/x-www-form-urlencoded", "text/plain"])
def test_any_other_content_type_is_a_raw_file(daemon, module, expected, content_type):
    reply = daemon.request("PUT", ANALYZE, module, {"Content-Type": content_type},
                           filename="one.bc")
    assert reply.rows() == expected


def test_chunked_body(daemon, module, expected):
    assert daemon.request("PUT", ANALYZE, chunks(module, 7), filename="one.bc").rows() == expected


@pytest.mark.parametrize("encoding", ENCODERS)
def test_encoded_body_may_have_several_members(daemon, module, expected, encoding):
    encode = ENCODERS[encoding]
    for body in encode(module), encode(module[:100]) + encode(module[100:]):
        reply = daemon.post(ANALYZE, body, {"Content-Encoding": encoding}, filename="one.bc")
        assert reply.rows() == expected


@pytest.mark.parametrize("encoding", ENCODERS)
def test_damaged_encoding_is_refused(daemon, module, encoding):
    whole = ENCODERS[encoding](module)
    flipped = whole[:-2] + bytes([whole[-2] ^ 1]) + whole[-1:]
    for body in whole[:-1], whole[:len(whole) // 2], flipped, whole + b"junk", module:
        reply = daemon.post(ANALYZE, body, {"Content-Encoding": encoding})
        assert encoding in reply.problem(400, "bad_request")["detail"]


def test_unknown_encoding_is_named(daemon, module):
    reply = daemon.post(ANALYZE, module, {"Content-Encoding": "br"})
    assert "'br'" in reply.problem(415, "unsupported_encoding")["detail"]


@pytest.mark.parametrize("disposition", ['name="file"; filename="one.bc"',
                                         "FILENAME=one.bc; name=file"])
def test_form_with_one_file(daemon, module, expected, disposition):
    no_file_chosen = part('name="more"; filename=""', b"")
    body = b"preamble\r\n" + part(disposition, module) + no_file_chosen + LAST_BOUNDARY
    headers = {"Content-Type": 'Multipart/Form-Data; charset=utf-8; boundary="cut"'}
    assert daemon.post(ANALYZE, body, headers).rows() == expected


def test_form_with_fields_and_several_files(daemon, module):
    noise = b"noise" + random.Random(1).randbytes(2 * MIB) + b"\r\n--cu"
    files = {"a;b.bc": module, "empty": b"", "noise": noise, "z.bc": module}
    body = b"".join(part(f'name="file"; filename="{name}"', content)
                    for name, content in files.items())
    body += part('name="label.branch"', b"main") + LAST_BOUNDARY
    job = daemon.wait(daemon.post("/v1/jobs", body, FORM).expect(202).json())
    assert job["labels"] == {"branch": "main"}
    assert (job["inputs"]["total"], job["inputs"]["succeeded"]) == (4, 2)
    assert [row["module"] for row in daemon.result(job, "properties", partial=1)] == [
        "a;b.bc", "z.bc"]


def test_form_may_be_split_at_any_byte_of_a_boundary(daemon, module, expected):
    """Each gzip member reaches the form's reader by itself."""
    body = part('name="file"; filename="one.bc"', module) + LAST_BOUNDARY
    members = b"".join(gzip.compress(byte) for byte in chunks(body, 1))
    assert daemon.post(ANALYZE, members, {**FORM, "Content-Encoding": "gzip"}).rows() == expected


def test_every_cut_form_is_refused(daemon):
    body = part('name="file"; filename="a"', b"content") + b"--cut--"
    for size in range(len(body)):
        daemon.post("/v1/jobs", body[:size], FORM).problem(400, "bad_multipart")


@pytest.mark.parametrize("body, headers, cause", [
    (b"garbage", FORM, "opening boundary"),
    (part('name="a"', b"") + LAST_BOUNDARY, {"Content-Type": "multipart/form-data"}, "no boundary"),
    (part('filename="a"', b"x") + LAST_BOUNDARY, FORM, "with a name"),
    (part('name="a"\r\nContent-Transfer-Encoding: base64', b"") + LAST_BOUNDARY, FORM, "base64"),
])
def test_malformed_form_names_the_cause(daemon, body, headers, cause):
    assert cause in daemon.post("/v1/jobs", body, headers).problem(400, "bad_multipart")["detail"]


def test_body_is_asked_for_once_the_query_is_accepted(daemon, module, expected):
    with daemon.connect() as connection:
        send_head(connection, ANALYZE + "?filename=one.bc", "Expect: 100-continue",
                  f"Content-Length: {len(module)}")
        assert connection.recv(100).startswith(b"HTTP/1.1 100 ")
        connection.sendall(module)
        assert read_reply(connection).rows() == expected


@pytest.mark.parametrize("path, size, status", [("/v1/analyze/nonsense", MIB, 400),
                                                (ANALYZE, 1 << 40, 413)])
def test_refusal_comes_before_the_body(daemon, path, size, status):
    with daemon.connect() as connection:
        send_head(connection, path, "Expect: 100-continue", f"Content-Length: {size}")
        assert connection.recv(100).startswith(b"HTTP/1.1 %d " % status)


def test_client_that_sends_before_it_reads_gets_the_refusal(daemon):
    with daemon.connect() as connection:
        send_head(connection, "/nowhere", f"Content-Length: {32 * MIB}")
        connection.sendall(bytes(32 * MIB))
        read_reply(connection).problem(404, "not_found")


def test_upload_limit_is_exact_however_the_body_comes(strict):
    for size, status in (MIB, 202), (MIB + 1, 413), (5 * MIB, 413):
        content = bytes(size)
        strict.post("/v1/jobs", content).expect(status)
        strict.request("POST", "/v1/jobs", chunks(content, 50_000)).expect(status)
        for encoding, encode in ENCODERS.items():
            strict.post("/v1/jobs", encode(content), {"Content-Encoding": encoding}).expect(status)


def test_json_and_fields_have_their_own_limit(strict):
    document = json.dumps({"type": "x" * 5000}).encode()
    strict.post("/v1/jobs", document, JSON).problem(413, "too_large")
    strict.request("POST", "/v1/jobs", chunks(document, 100), JSON).problem(413, "too_large")
    reply = strict.post("/v1/jobs", part('name="type"', b"x" * 5000) + LAST_BOUNDARY, FORM)
    assert "'type'" in reply.problem(413, "too_large")["detail"]


def test_full_disk_refuses_uploads_and_keeps_serving(start_daemon, module):
    daemon = start_daemon("--min-free-disk", "1000000000G")
    daemon.post("/v1/jobs", module).problem(507, "disk_full")
    daemon.request("POST", "/v1/jobs", chunks(module, 100)).problem(507, "disk_full")
    daemon.get("/v1/jobs").expect(200)


def test_dropped_upload_leaves_nothing(strict):
    before = sorted(strict.state_dir.rglob("*"))
    with strict.connect() as connection:
        send_head(connection, "/v1/jobs", f"Content-Length: {MIB}")
        wait_until(lambda: spools(strict), "the upload has a spool")
        connection.sendall(bytes(MIB - 1))
    wait_until(lambda: not spools(strict), "the spool is gone")
    assert sorted(strict.state_dir.rglob("*")) == before


def test_stopping_drops_an_unfinished_upload(strict):
    with strict.connect() as connection:
        send_head(connection, "/v1/jobs", f"Content-Length: {MIB}")
        wait_until(lambda: spools(strict), "the upload has a spool")
        strict.stop()
        assert connection.recv(100) == b""


def test_waiting_clients_are_released_once_they_leave(start_daemon, tmp_path):
    own = start_daemon("--workers", 1)
    job = own.submit("properties", corpus_dir=endless_corpus(tmp_path), cache=0)
    poll = f"GET /v1/jobs/{job['id']}?wait=3600 HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    with own.connect() as half_closed:
        half_closed.sendall(poll)
        half_closed.shutdown(socket.SHUT_WR)
        with ExitStack() as leaving:
            for _ in range(20):
                leaving.enter_context(own.connect()).sendall(poll)
            assert own.status(job, wait=0.1)["state"] in ("queued", "running")
        wait_until(lambda: own.log().count(" 499 ") == 20, "those that left are released")
        assert own.post(f"/v1/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
        assert read_reply(half_closed).json()["state"] == "cancelled"


@pytest.fixture(scope="module")
def long_table(daemon):
    """The path of a table of several megabytes, and its bytes."""
    module = "".join(f"define void @f{number}{'x' * 200}() {{\n  ret void\n}}\n"
                     for number in range(20_000))
    job = daemon.run_job("properties", module.encode())
    path = f"/v1/jobs/{job['id']}/results/properties.csv"
    return path, daemon.get(path).expect(200).body


def raw_reply(daemon, *head):
    with daemon.connect() as connection:
        connection.sendall("\r\n".join([*head, "", ""]).encode())
        return read_reply(connection)


@pytest.mark.parametrize("accepted, coding", [
    ("gzip", "gzip"), ("gzip, deflate, br, zstd", "zstd"), ("zstd;q=0.5, GZIP", "gzip"),
    ("*", "zstd"), ("*, zstd;q=0", "gzip"), ("br", None), ("gzip;q=0.1, identity", None)])
@pytest.mark.parametrize("query", ["", "?limit=1"])
def test_tables_are_compressed_on_request(daemon, long_table, accepted, coding, query):
    plain = daemon.get(long_table[0] + query)
    reply = daemon.get(long_table[0] + query, {"Accept-Encoding": accepted}).expect(200)
    assert reply.headers["Content-Encoding"] == coding
    assert "Accept-Encoding" in reply.headers["Vary"]
    assert (reply.headers["ETag"] == plain.headers["ETag"]) == (coding is None)
    assert run(*([coding, "-d"] if coding else ["cat"]), input=reply.body).stdout == plain.body


def test_conditions_on_a_tag(daemon, long_table):
    path = long_table[0] + "?limit=1"
    tag = daemon.get(path).headers["ETag"]
    for known, status in (tag, 304), ("*", 304), (f'"a", W/{tag}', 304), ('"a"', 200):
        assert daemon.get(path, {"If-None-Match": known}).status == status
    for wanted, status in (tag, 200), ("*", 200), (f'"a", {tag}', 200), (f"W/{tag}", 412):
        assert daemon.get(path, {"If-Match": wanted}).status == status
    job = path.split("/results")[0]
    daemon.request("DELETE", job, headers={"If-Match": tag}).problem(412, "precondition_failed")
    daemon.get(job).expect(200)


@pytest.mark.parametrize("method, condition", [("GET", "*"), ("HEAD", '"other"')])
def test_a_reply_without_a_body_ends_at_its_head(daemon, long_table, method, condition):
    for path in long_table[0], "/":
        with daemon.connect() as connection:
            connection.sendall(f"{method} {path} HTTP/1.1\r\nIf-None-Match: {condition}\r\n\r\n"
                               "GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n".encode())
            head, _, rest = connection.makefile("rb").read().partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 304" if method == "GET" else b"HTTP/1.1 200")
        assert b"Content-Length: 0" not in head and rest[:12] in (b"", b"HTTP/1.1 200")


@pytest.mark.parametrize("accept, wanted", [
    ("text/*", "text/csv"), ("application/*", "application/json"), ("*/*, text/csv", "text/csv"),
    ("text/*;q=0.9, */*;q=0.1", "text/csv"), ("text/*, text/csv;q=0", "application/json"),
    ("text/csv, application/json", "text/csv")])
def test_ranges_in_accept(daemon, long_table, accept, wanted):
    reply = daemon.get(long_table[0].removesuffix(".csv"), {"Accept": accept}, limit=1)
    assert reply.headers.get_content_type() == wanted


def test_a_whole_url_as_the_target_stands_for_the_host(daemon):
    ours = raw_reply(daemon, "GET http://localhost:1/v1/jobs?limit=1 HTTP/1.1", "Host: a.example")
    assert len(ours.expect(200).json()["jobs"]) <= 1
    other = raw_reply(daemon, "GET http://a.example/v1/jobs HTTP/1.1", "Host: localhost")
    other.problem(403, "foreign_site")


def test_http_1_0_gets_the_length_of_a_long_table(daemon, long_table):
    reply = raw_reply(daemon, f"GET {long_table[0]} HTTP/1.0")
    assert (reply.body, int(reply.headers["Content-Length"])) == (long_table[1], len(reply.body))


@pytest.mark.parametrize("version", ["1.0", "1.1"])
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_cut_table_fails_behind_nginx(start_daemon, tmp_path, version, end):
    daemon = start_daemon()
    module = "".join(f"define void @f{number}{'x' * 2000}() {{\n  ret void\n}}\n"
                     for number in range(15_000))
    job = daemon.run_job("properties", module.encode())
    folders = "".join(f"{kind}_temp_path .;"
                      for kind in "client_body proxy fastcgi uwsgi scgi".split())
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid pid; events {{}}
        http {{ access_log off; {folders} server {{ listen unix:{tmp_path}/s; location / {{
            proxy_pass {daemon.url}; proxy_http_version {version}; proxy_buffering off; }} }} }}""")
    proxy = ["/usr/sbin/nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(proxy) as nginx, ExitStack() as cleanup:
        cleanup.callback(nginx.terminate)
        wait_until((tmp_path / "s").exists, "nginx listens")
        url = f"http://localhost/v1/jobs/{job['id']}/results/properties.csv"
        with subprocess.Popen(["curl", "-sf", "--unix-socket", tmp_path / "s", url],
                              stdout=subprocess.PIPE) as curl:
            assert curl.stdout.readline().startswith(b"project,")
            getattr(daemon, end)()
            rows = curl.stdout.read().count(b"\n")
    assert (curl.returncode, rows < 15_000) == (18, True)
    daemon.start()
