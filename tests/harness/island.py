"""A network namespace whose one way out, to a port on loopback, can be cut."""

import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

from .tools import run

UNSHARE = ["unshare", "--map-root-user", "--net"]
IP = "/bin/ip"

# Runs in the namespace. It hands a listening socket out, and keeps the namespace alive.
KEEPER = """
import socket, sys
outside = socket.socket(fileno=0)
listener = socket.create_server(("0.0.0.0", int(sys.argv[1])))
socket.send_fds(outside, [b"."], [listener.fileno()])
outside.recv(1)
"""


def can_make_islands() -> bool:
    return run(*UNSHARE, IP, "link", "set", "lo", "up", check=False).returncode == 0


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


class Island(ExitStack):
    """Use as a context manager. A command after `launcher` reaches only 127.0.0.1:`port`.

    The connections are relayed, so the machine's own network gets no new device or route.
    """

    def __init__(self, port: int) -> None:
        super().__init__()
        ours, theirs = socket.socketpair()
        with theirs:
            keeper = self.enter_context(subprocess.Popen(
                [*UNSHARE, sys.executable, "-c", KEEPER, str(port)], stdin=theirs.fileno()))
        self.enter_context(ours)
        [descriptor] = socket.recv_fds(ours, 1, 1)[1]
        listener = self.enter_context(socket.socket(fileno=descriptor))
        self.callback(listener.shutdown, socket.SHUT_RDWR)
        self.launcher = ["nsenter", f"--target={keeper.pid}", "--user", "--net",
                         "--preserve-credentials"]
        self.mend()
        threading.Thread(target=self._relay, args=(listener, port), daemon=True).start()

    def _relay(self, listener: socket.socket, port: int) -> None:
        with suppress(OSError):
            while True:
                inner = self.enter_context(listener.accept()[0])
                outer = self.enter_context(socket.create_connection(("127.0.0.1", port)))
                for ends in (inner, outer), (outer, inner):
                    threading.Thread(target=_copy, args=ends, daemon=True).start()

    def cut(self) -> None:
        """Packets vanish, and neither end is told."""
        run(*self.launcher, IP, "link", "set", "lo", "down")

    def mend(self) -> None:
        run(*self.launcher, IP, "link", "set", "lo", "up")
