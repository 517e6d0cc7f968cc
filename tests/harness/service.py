"""Runs a daemon the way systemd does, with a NOTIFY_SOCKET that the test reads."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .client import Client
from .daemon import SANITIZER_OPTIONS
from .tools import PATIENCE_SECONDS, TOP


class Service:
    def __init__(self, process: subprocess.Popen[bytes], notifications: socket.socket) -> None:
        self.process = process
        self._notifications = notifications

    def wait_for(self, name: str) -> dict[str, str]:
        """The next notification that sets `name` to 1."""
        for _ in range(PATIENCE_SECONDS * 10):
            ended = self.process.poll() is not None
            try:
                lines = self._notifications.recv(4096).decode().splitlines()
            except TimeoutError:
                assert not ended, f"the daemon ended before it sent {name}"
                continue
            if f"{name}=1" in lines:
                return dict(line.split("=", 1) for line in lines)
        raise TimeoutError(f"the daemon never sent {name}")

    def ready(self) -> Client:
        """Waits for READY=1, and gives a client of the address in its status."""
        host, _, port = self.wait_for("READY")["STATUS"].split()[-1].rpartition(":")
        return Client(host, int(port))

    def stop(self) -> None:
        self.process.terminate()
        self.wait_for("STOPPING")
        assert self.process.wait(PATIENCE_SECONDS) == 0


@contextmanager
def service(*command: object, environment: dict[str, str] | None = None,
            **options: Any) -> Iterator[Service]:
    """Runs the command in /, with a state directory of its own."""
    with (tempfile.TemporaryDirectory(prefix="irstatd-test-") as folder,
          socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications):
        notifications.bind(f"{folder}/notify")
        notifications.settimeout(0.1)
        variables = {**os.environ, "ASAN_OPTIONS": SANITIZER_OPTIONS,
                     "NOTIFY_SOCKET": f"{folder}/notify", "STATE_DIRECTORY": f"{folder}/state",
                     **(environment or {})}
        words = [str(word) for word in (*command, "--workers", 1, "--min-free-disk", "1M")]
        with subprocess.Popen(words, cwd="/", env=variables, **options) as process:
            try:
                yield Service(process, notifications)
            finally:
                process.kill()


def assert_analyses_sample(client: Client) -> None:
    rows = client.analyze("properties", TOP / "etc/sample.ll")
    assert [row["function"] for row in rows] == ["clamp", "sum", "clamp_image"]


def assert_serves(*command: object) -> None:
    """The command starts a daemon that has a working worker and stops cleanly."""
    with service(*command, "--listen", "127.0.0.1:0") as running:
        assert_analyses_sample(running.ready())
        running.stop()
