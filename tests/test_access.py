"""Who gets in: tokens, other web sites, TLS, the corpus roots, and clients that dawdle."""

import http.client
import io
import json
import os
import resource
import select
import signal
import socket
import ssl
import subprocess
import tarfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from harness.client import Client
from harness.daemon import check_config
from harness.inputs import tar, write_tree, zip_archive
from harness.tools import BUILD, PATIENCE_SECONDS, run, wait_until
from harness.workloads import endless_corpus

ANALYZE = "/v1/analyze/properties"
INSIDE = b"define void @inside() {\n  ret void\n}\n"
SECRET = b"define void @secret() {\n  ret void\n}\n"
READER, WRITER = "r3ader-Zm9v+/=", "wr1ter-YmFy"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def refusal(*flags):
    result = check_config(*flags)
    assert result.returncode == 2
    return result.stderr.decode()


def reload(daemon):
    before = daemon.log().count("reloaded")
    os.kill(daemon.pid, signal.SIGHUP)
    wait_until(lambda: daemon.log().count("reloaded") > before, "the daemon has reloaded")


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "tokens"
    path.write_bytes(f"\ufeff{READER} read # people\r\n\r\n# CI\r\n {WRITER}\tWrite".encode())
    return path


@pytest.fixture
def guarded(start_daemon, token_file):
    return start_daemon("--token-file", token_file, "--log-level", "debug")


def test_scopes(guarded):
    guarded.get("/healthz").expect(200)
    job = guarded.post(ANALYZE, INSIDE, bearer(WRITER)).expect(200).headers["Location"]
    for path in ("/v1/jobs", job, f"{job}/results/properties.csv", f"{job}/errors", "/v1/analyses"):
        guarded.get(path).problem(401, "unauthorized")
        guarded.request("HEAD", path).expect(401)
        guarded.get(path, bearer(READER)).expect(200)
        guarded.get(path, {"authorization": f"bearer  {WRITER}"}).expect(200)
    for method, path in [("POST", "/v1/jobs"), ("PUT", ANALYZE), ("POST", f"{job}/cancel"),
                         ("PUT", f"{job}/pin"), ("DELETE", f"{job}/pin"), ("DELETE", job)]:
        guarded.request(method, path).problem(401, "unauthorized")
        reply = guarded.request(method, path, None, bearer(READER))
        reply.problem(403, "insufficient_scope")
        assert 'error="insufficient_scope"' in reply.headers["WWW-Authenticate"]
    for path in ("/absent", "/v1//jobs", "/healthz/../v1/jobs"):
        guarded.get(path).problem(401, "unauthorized")
        guarded.get(path, bearer(READER)).problem(404, "not_found")


def test_near_misses_are_refused_and_nothing_is_logged(guarded):
    wrong = [WRITER[:-1], WRITER + "x", WRITER.upper(), "", "write", "#", WRITER * 100]
    for headers in [*map(bearer, wrong), {"Authorization": WRITER}, {}]:
        reply = guarded.get("/v1/jobs", headers, access_token=WRITER)
        reply.problem(401, "unauthorized")
        assert reply.headers["WWW-Authenticate"].startswith("Bearer realm=")
    guarded.get("/v1/jobs", bearer(WRITER)).expect(200)
    guarded.stop()
    assert WRITER[:-1] not in guarded.log()


@pytest.mark.parametrize("expect", ["Expect: 100-continue", "Accept: */*"])
def test_an_upload_is_refused_before_its_body(guarded, expect):
    for token, status in [("wrong", b"401"), (READER, b"403")]:
        with guarded.connect() as connection:
            connection.sendall(head("PUT", ANALYZE, "Content-Length: 1000000000", expect,
                                    f"Authorization: Bearer {token}"))
            assert connection.recv(100).split()[1] == status


@pytest.mark.parametrize("content, cause", [
    (b"# none\n", "holds no token"), (b"\nhunter2\n", "line 2: expected"),
    (b"write hunter2\n", "line 1: expected"), (b"hunter2 read write\n", "line 1: expected"),
    (b"hunter2 read\nhunter2 write\n", "earlier line"), (b"hunter2" * 99 + b" read", "longer"),
    ("hunter2 read\n".encode("utf-16"), "UTF-16")])
def test_a_bad_token_file_is_explained_but_not_quoted(token_file, content, cause):
    token_file.write_bytes(content)
    message = refusal("--token-file", token_file)
    assert cause in message and "hunter2" not in message


def test_sighup_reloads_tokens(guarded, token_file):
    def statuses():
        return [guarded.get("/v1/jobs", bearer(token)).status for token in (WRITER, "fresh", "")]

    token_file.write_text("fresh read\nhunter2\n")
    reload(guarded)
    assert statuses() == [200, 401, 401]
    assert "line 2" in guarded.log() and "hunter2" not in guarded.log()
    token_file.unlink()
    reload(guarded)
    assert statuses() == [200, 401, 401]
    token_file.write_text("fresh read\n")
    reload(guarded)
    assert statuses() == [401, 200, 401]
    token_file.write_text("")
    reload(guarded)
    assert statuses() == [401, 401, 401]


def test_sighup_reloads_the_log_level(start_daemon, tmp_path):
    config = tmp_path / "irstatd.conf"
    config.write_text("log-level = info\n")
    own = start_daemon("--config", config)
    own.get("/before")
    config.write_text("log-level = loud\n")
    reload(own)
    assert "'loud'" in own.log()
    config.write_text("log-level = error\n")
    os.kill(own.pid, signal.SIGHUP)

    def is_quiet():
        before = own.log().count("/probe")
        own.get("/probe")
        own.get("/healthz")  # The loop has moved on, so the probe's line would be there.
        return own.log().count("/probe") == before

    wait_until(is_quiet, "requests are no longer logged")
    own.get("/after")
    own.stop()
    assert "/before" in own.log() and "/after" not in own.log()


def test_beyond_loopback_needs_tokens_or_the_flag(token_file, tmp_path):
    (tmp_path / "yes").write_text("allow-anonymous = true\n")
    (tmp_path / "no").write_text("allow-anonymous = false\n")
    for address in ("0.0.0.0:1", "[::]:1", "192.0.2.1:1"):  # --check-config opens no socket.
        assert "--allow-anonymous" in refusal("--listen", address, "--config", tmp_path / "no")
        for flags in (["--allow-anonymous"], ["--token-file", token_file],
                      ["--config", tmp_path / "yes"]):
            assert check_config("--listen", address, *flags).returncode == 0
    for address in ("127.0.0.2:1", "[::1]:1", "localhost:1"):
        assert check_config("--listen", address).returncode == 0
    assert "not both" in refusal("--allow-anonymous", "--token-file", token_file)


@pytest.mark.parametrize("headers", [
    {"Host": "other.example"}, {"Host": "localhost.other.example:80"},
    {"Host": "127.0.0.1.other.example"}, {"Origin": "https://other.example"}, {"Origin": "null"},
    {"Host": "other.example", "Origin": "http://other.example", "Sec-Fetch-Site": "same-origin"},
    {"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}], ids=str)
def test_other_sites_are_refused(daemon, headers):
    daemon.get("/v1/jobs", headers).problem(403, "foreign_site")
    daemon.post(ANALYZE, INSIDE, headers).problem(403, "foreign_site")


def test_own_pages_and_links_work(daemon):
    for host in (f"127.0.0.1:{daemon.port}", "LocalHost:9000", "[::1]:9000"):
        page = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        daemon.post(ANALYZE, INSIDE, page).expect(200)
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    daemon.get("/v1/jobs", link).expect(200)
    daemon.post(ANALYZE, INSIDE, link).problem(403, "foreign_site")


def test_behind_a_proxy(start_daemon):
    own = start_daemon("--public-url", "https://IR.example:443/")
    origin = {"Origin": "https://ir.example"}
    own.post(ANALYZE, INSIDE, origin).expect(200)
    own.post(ANALYZE, INSIDE, {**origin, "Host": "ir.example"}).expect(200)
    own.get("/v1/jobs", {"Origin": "https://ir.example:8443"}).problem(403, "foreign_site")
    own.get("/v1/jobs", {"Host": "other.example"}).problem(403, "foreign_site")
    for url in ("ir.example", "https://", "https://ir.example/path", "https://*.example"):
        assert "public-url" in refusal("--public-url", url)


def make_certificate(stem):
    certificate, key = stem.with_suffix(".pem"), stem.with_suffix(".key")
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate,
        "-keyout", key)
    return certificate, key


def processor_ticks(daemon):
    return sum(map(int, Path(f"/proc/{daemon.pid}/stat").read_text().split()[13:15]))


def test_tls(start_daemon, tmp_path):
    certificate, key = make_certificate(tmp_path / "own")
    own = start_daemon("--tls-cert", certificate, "--tls-key", key, "--idle-timeout", 2)
    assert "https://" in own.log()
    trust = ssl.create_default_context(cafile=certificate)
    connection = http.client.HTTPSConnection(own.host, own.port, timeout=PATIENCE_SECONDS,
                                             context=trust)
    connection.request("POST", ANALYZE, INSIDE + b"; padding\n" * 200_000)
    assert json.load(connection.getresponse())["rows"][0]["function"] == "inside"
    connection.close()
    with pytest.raises((http.client.HTTPException, ConnectionError)):
        own.get("/healthz")

    before = processor_ticks(own)
    with own.connect() as stalled:
        stalled.sendall(b"\x16\x03\x01")
        trickle_until_dropped(stalled, b"")
    assert processor_ticks(own) - before < 30, "a stalled handshake keeps the loop busy"

    _, other_key = make_certificate(tmp_path / "other")
    assert "do not match" in refusal("--tls-cert", certificate, "--tls-key", other_key)
    assert "PEM" in refusal("--tls-cert", key, "--tls-key", certificate)
    assert "both" in refusal("--tls-cert", certificate)


@pytest.fixture
def confined(start_daemon, tmp_path):
    write_tree(tmp_path, {"root/app/inside.ll": INSIDE, "root/words/vocab": "r e 1\n",
                          "outside/secret.bc": SECRET, "outside/vocab": "r e 1\n"})
    (tmp_path / "root/app/link").symlink_to(tmp_path / "outside")
    return start_daemon("--corpus-root", tmp_path / "root", "--workers", 1, corpus_roots=False)


def test_file_parameters_stay_below_the_roots(confined, tmp_path):
    route = "/v1/analyze/token_count"
    confined.post(route, INSIDE, vocab_path=tmp_path / "root/words/vocab").expect(200)
    for path in ("outside/vocab", "outside/absent", "root/../outside/vocab", "root/app/link/vocab"):
        reply = confined.post(route, INSIDE, vocab_path=tmp_path / path)
        reply.problem(403, "outside_corpus_roots")
    extent = {"path": str(tmp_path / "outside/vocab"), "offset": 0, "size": 4}
    for forged in (extent, [extent]):
        request = {"corpus_dir": tmp_path / "root/app", "vocab_path": forged}
        confined.post_json(route, request).expect(400)


def test_a_folder_swapped_for_a_link_after_admission_is_not_followed(confined, tmp_path):
    job = confined.submit("token_count", corpus_dir=endless_corpus(tmp_path / "root"), cache=0,
                          vocab_path=tmp_path / "root/words/vocab")
    confined.kill()
    (tmp_path / "root/words").rename(tmp_path / "root/gone")
    (tmp_path / "root/words").symlink_to(tmp_path / "outside")
    confined.start()
    job = confined.wait(job)
    assert job["state"] == "failed" and "vocab_path" in json.dumps(job["error"])


def test_descriptions_stay_below_the_roots(confined, tmp_path):
    escapes = ["../../outside/secret", str(tmp_path / "outside/secret"), "link/secret"]
    description = {"corpus_description.json": json.dumps({"modules": escapes})}
    job = confined.run_job("properties", corpus_dir=write_tree(tmp_path / "root/app", description))
    assert [row["code"] for row in confined.errors(job)] == ["outside_corpus_roots"] * 3
    job = confined.run_job("properties", tar(description))
    assert job["state"] == "failed" and len(confined.errors(job)) == 3


def test_archive_members_neither_read_nor_write_outside(confined, tmp_path):
    secret = tmp_path / "outside/secret.bc"
    names = [f"{tmp_path}/outside/absolute.ll", "../" * 20 + f"{tmp_path}/outside/relative.ll"]
    links = io.BytesIO()
    with tarfile.open(fileobj=links, mode="w") as archive:
        for name, kind, target in [("soft.bc", tarfile.SYMTYPE, secret),
                                   ("hard.bc", tarfile.LNKTYPE, secret),
                                   ("folder", tarfile.SYMTYPE, secret.parent)]:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, str(target)
            archive.addfile(member)
        member = tarfile.TarInfo("folder/through.ll")
        member.size = len(INSIDE)
        archive.addfile(member, io.BytesIO(INSIDE))
    run("ar", "rcST", tmp_path / "thin.a", secret)
    files = dict.fromkeys(names, INSIDE)
    for upload, found in [(links.getvalue(), {"inside"}), (tar(files), {"inside"}),
                          (zip_archive(files), {"inside"}),
                          ((tmp_path / "thin.a").read_bytes(), set())]:
        rows = confined.post(ANALYZE, upload, partial=1).json().get("rows", [])
        assert {row["function"] for row in rows} == found
    confined.post_form(ANALYZE, files)
    assert sorted(os.listdir(secret.parent)) == ["secret.bc", "vocab"]


def trickle_until_dropped(connection, byte):
    """Sends ten bytes a second and reads nothing."""
    hang_up = select.poll()
    hang_up.register(connection, select.POLLRDHUP)
    for _ in range(int(PATIENCE_SECONDS * 10)):
        with suppress(ConnectionError):
            connection.send(byte)
        if hang_up.poll(100):
            return
    pytest.fail("the client was never dropped")


@pytest.mark.parametrize("start, byte", [
    (b"", b""), (b"GET /healthz HTTP/1.1\r\nX-Slow: ", b"x"),
    (head("GET", "/healthz") + b"GET /", b"x"),
    (head("PUT", ANALYZE, "Content-Length: 100000"), b"x")],
    ids=["silent", "head", "second head", "body"])
def test_a_client_that_trickles_is_dropped(start_daemon, start, byte):
    own = start_daemon("--idle-timeout", 1)
    with own.connect() as connection:
        connection.sendall(start)
        own.get("/healthz").expect(200)
        trickle_until_dropped(connection, byte)
    assert own.get("/v1/jobs").json()["jobs"] == []


def test_a_client_that_never_reads_is_dropped(start_daemon):
    own = start_daemon("--idle-timeout", 1)
    wide = "".join(f"define void @{'f' * 900}{n}() {{ ret void }}\n" for n in range(8000))
    path = f"/v1/jobs/{own.run_job('properties', wide.encode())['id']}/results/properties"
    with ExitStack() as open_connections:
        for _ in range(8):
            open_connections.enter_context(own.connect()).sendall(head("GET", path))
        assert len(own.get(path).rows()) == 8000
        wait_until(lambda: own.log().count("connection lost") == 8, "all have been dropped")


def test_idle_clients_make_room_when_every_connection_is_taken(start_daemon):
    own = start_daemon("--idle-timeout", "1h", "--workers", 1)
    own.stop()
    command = [BUILD / "irstatd", "--listen", "127.0.0.1:0", "--state-dir", own.state_dir,
               *own.flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda:
                          resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))) as process:
        try:
            line = next(line for line in process.stderr if "listening on" in line)
            client = Client("127.0.0.1", int(line.rpartition(":")[2]))
            with ExitStack() as idle:
                for _ in range(40):  # There is room for 32.
                    idle.enter_context(socket.create_connection((client.host, client.port)))
                client.get("/healthz").expect(200)
        finally:
            process.terminate()
