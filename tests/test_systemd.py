"""Readiness, the watchdog and socket activation."""

import socket
import subprocess
from contextlib import ExitStack

from harness.client import Client
from harness.service import assert_analyses_sample, service
from harness.tools import BUILD, PATIENCE_SECONDS


def activated(*sockets: socket.socket, flags: tuple[object, ...] = (), **options):
    """A service that is given the test's sockets, which systemd-socket-activate passes on."""
    # Descriptors above 9 need Bash. The launcher takes over what it is itself passed.
    moves = " ".join(f"{3 + index}<&{each.fileno()}" for index, each in enumerate(sockets))
    script = f'LISTEN_PID=$$ LISTEN_FDS={len(sockets)} exec "$@" {moves}'
    return service("bash", "-c", script, "-", "systemd-socket-activate", "-E", "NOTIFY_SOCKET",
                   "-E", "STATE_DIRECTORY", "-E", "ASAN_OPTIONS", BUILD / "irstatd", *flags,
                   pass_fds=[each.fileno() for each in sockets], **options)


def refusal(*sockets: socket.socket, flags: tuple[object, ...] = ()) -> str:
    """What the daemon says when it will not start on these sockets."""
    with (activated(*sockets, flags=flags, stderr=subprocess.PIPE) as running,
          socket.socket(sockets[0].family) as caller):
        caller.connect(sockets[0].getsockname())
        said = running.process.communicate(timeout=PATIENCE_SECONDS)[1].decode()
        assert running.process.returncode != 0
        return said


def test_notifies_readiness_health_and_stopping():
    with service(BUILD / "irstatd", "--listen", "127.0.0.1:0",
                 environment={"WATCHDOG_USEC": "200000"}) as running:
        client = running.ready()
        for _ in range(3):
            running.wait_for("WATCHDOG")
        assert client.get("/healthz").status == 200
        running.stop()


def test_first_request_starts_the_daemon_and_the_socket_outlives_it():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        for _ in range(2):
            # Binding `listen` as well would fail, as the address is taken.
            with activated(listener, flags=("--listen", f"127.0.0.1:{address[1]}")) as running:
                assert_analyses_sample(Client(*address))
                assert running.ready().port == address[1]
                running.stop()


def test_two_sockets_are_refused():
    with ExitStack() as cleanup:
        pair = [cleanup.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        assert "there are 2; give one ListenStream" in refusal(*pair)


def test_unix_socket_is_refused():
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("")
        listener.listen()
        assert "not a listening TCP socket" in refusal(listener)


def test_socket_beyond_loopback_needs_tokens(tmp_path):
    token = "0123456789abcdef0123456789abcdef"
    (tmp_path / "tokens").write_text(f"{token} read\n")
    with socket.socket() as listener:
        # The address is the wildcard, yet no other machine can reach it.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        listener.bind(("0.0.0.0", 0))
        listener.listen()
        assert "is beyond loopback" in refusal(listener, flags=("--listen", "127.0.0.1:0"))
        with activated(listener, flags=("--token-file", tmp_path / "tokens")) as running:
            client = Client("127.0.0.1", listener.getsockname()[1])
            assert client.get("/v1/jobs").status == 401
            bearer = {"Authorization": f"Bearer {token}"}
            assert client.get("/v1/jobs", headers=bearer).status == 200
            running.stop()
