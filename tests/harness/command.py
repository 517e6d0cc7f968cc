"""Runs `irstat`, in a pipe or on a terminal, with a cache folder of its own."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from dataclasses import dataclass
from pathlib import Path

from .daemon import SANITIZER_FINDING, SANITIZER_OPTIONS
from .tools import BUILD, LLVM_BINDIR, PATIENCE_SECONDS, wait_until


@dataclass
class Ended:
    status: int
    out: str
    err: str

    def expect(self, status: int = 0) -> "Ended":
        assert self.status == status and not SANITIZER_FINDING.search(self.err), self
        return self


class Command:
    """Commands run in `folder`, and find irstat and clang on their PATH."""

    def __init__(self, folder: Path, home: Path) -> None:
        self.folder = folder
        self.home = home
        self.environment = {"PATH": f"{BUILD}:{LLVM_BINDIR}:/usr/bin:/bin", "HOME": str(home),
                            "TERM": "xterm", "ASAN_OPTIONS": SANITIZER_OPTIONS}

    def start(self, *words: object, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
              stdin=subprocess.DEVNULL, **variables: str) -> subprocess.Popen[bytes]:
        """A suite that runs in the background has SIGINT ignored, which children would inherit."""
        return subprocess.Popen(["env", "--default-signal=INT", *map(str, words)], cwd=self.folder,
                                stdin=stdin, stdout=stdout, stderr=stderr,
                                env=self.environment | variables)

    def program(self, *words: object, **options) -> Ended:
        with self.start(*words, **options) as process:
            try:
                out, err = process.communicate(timeout=PATIENCE_SECONDS)
            finally:
                process.kill()
        return Ended(process.returncode, *(text.decode(errors="replace") for text in (out, err)))

    def __call__(self, *words: object, **options) -> Ended:
        return self.program("irstat", *words, **options)

    def shell(self, script: str, **variables: str) -> Ended:
        return self.program("bash", "-euo", "pipefail", "-c", script, **variables)

    def on_terminal(self, *words: object, width: int = 100, program: str = "irstat",
                    **variables: str) -> Ended:
        """Both streams go to the terminal, and so to `out`."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        shown = b""
        with self.start(program, *words, stdout=theirs, stderr=theirs, **variables) as process:
            os.close(theirs)
            try:
                while chunk := os.read(ours, 65536):
                    shown += chunk
            except OSError:
                pass  # That is how a terminal says that its other side has closed.
        os.close(ours)
        return Ended(process.returncode, shown.decode().replace("\r\n", "\n"), "")

    def run_folders(self) -> list[Path]:
        return list(self.home.glob(".cache/irstat/run/*"))

    def processes(self) -> list[int]:
        """The private daemons, with their keepers and workers."""
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            try:
                if os.readlink(link).startswith(f"{self.home}/"):
                    found.append(int(link.parent.name))
            except OSError:
                continue
        return found

    def wait_until_gone(self) -> None:
        wait_until(lambda: not self.processes() and not self.run_folders(), "nothing is left")
