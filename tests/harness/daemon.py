"""A real irstatd on a loopback port of its own, watched for crashes and sanitizer reports."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .client import Client
from .tools import BUILD, PATIENCE_SECONDS, TOP, run, wait_until

LISTENING = re.compile(r"listening on https?://([^\s:]+):(\d+)\D")

# Damaged bitcode crashes LLVM's reader or makes it ask for too much memory, and the daemon must
# see that as it would in a plain build. So the sanitizers leave signals and refusals alone.
SANITIZER_OPTIONS = ("handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_sigill=0:handle_abort=0:"
                     "allocator_may_return_null=1:print_stacktrace=1")
SANITIZER_FINDING = re.compile(
    r"runtime error: |WARNING: ThreadSanitizer: |ERROR: \w+Sanitizer: "
    r"(?!out of memory|allocator is out of memory|requested allocation size)")


def check_config(*flags: object) -> subprocess.CompletedProcess[bytes]:
    return run(BUILD / "irstatd", "--check-config", "--state-dir", "unused", *flags, check=False)


class Daemon(Client):
    """Use as a context manager. `flags` come last on the command line."""

    def __init__(self, *flags: object) -> None:
        super().__init__("127.0.0.1", 0)
        self.flags = [str(flag) for flag in flags]
        self.folder = Path(tempfile.mkdtemp(prefix="irstatd-test-"))
        self.state_dir = self.folder / "state"
        self.program = BUILD / "irstatd"
        self.launcher: list[str] = []  # A command that executes the daemon's, such as nsenter.
        self.process: subprocess.Popen[bytes] | None = None
        self._log_path = self.folder / "log"
        self._log_path.touch()

    def __enter__(self) -> "Daemon":
        try:
            self.start()
        except BaseException:
            shutil.rmtree(self.folder)
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            if self.process:
                self.stop()
            self.check()
        finally:
            shutil.rmtree(self.folder)

    @property
    def pid(self) -> int:
        assert self.process, "the daemon is not running"
        return self.process.pid

    def log(self) -> str:
        """All that the daemon has printed, over every restart."""
        return self._log_path.read_text(errors="replace")

    def jobs_ended(self) -> int:
        """It counts a gate's auxiliary jobs too, which only the log shows."""
        return len(re.findall(r"job \w+ \w+ after \d+ ms", self.log()))

    def spawn(self, *flags: object) -> subprocess.Popen[bytes]:
        options = f"{SANITIZER_OPTIONS}:log_path={self.folder}/sanitizer"
        command = [self.program, "--state-dir", self.state_dir, *map(str, flags)]
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.launcher, *command, *self.flags],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={**os.environ, "ASAN_OPTIONS": options, "UBSAN_OPTIONS": options,
                     "TSAN_OPTIONS": f"{options}:suppressions={TOP}/tests/tsan.supp"})
        return self.process

    def start(self) -> None:
        """Returns once the daemon listens. The port differs at each start."""
        already_logged = len(self.log())
        process = self.spawn("--listen", "127.0.0.1:0")

        def address() -> re.Match[str] | None:
            assert process.poll() is None, f"the daemon did not start:\n{self.log()}"
            return LISTENING.search(self.log(), already_logged)

        try:
            self.port = int(wait_until(address, "the daemon listens")[2])
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        """Sends SIGTERM, and asserts a clean exit."""
        assert self.process, "the daemon is not running"
        self.process.terminate()
        try:
            status = self.process.wait(PATIENCE_SECONDS)
        finally:
            self.kill()
        self.check()
        assert status == 0, f"the daemon exited with {status}:\n{self.log()}"

    def kill(self) -> None:
        """Sends SIGKILL to the daemon alone. start() then resumes from the same state."""
        assert self.process, "the daemon is not running"
        self.process.kill()
        self.process.wait()
        self.process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def worker_pids(self) -> list[int]:
        """The daemon's living children."""
        pids = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                state, parent = stat.read_bytes().rpartition(b")")[2].split()[:2]
            except (OSError, ValueError):
                continue  # The process has just gone.
            if int(parent) == self.pid and state != b"Z":
                pids.append(int(stat.parent.name))
        return pids

    def peak_memory(self, worker_pid: int | None = None) -> int:
        """The most bytes that the daemon itself, or one worker, has had resident."""
        status = Path(f"/proc/{worker_pid or self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def footprint(self) -> tuple[int, int]:
        """The daemon's resident bytes and open descriptors, now."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        resident = int(status.partition("VmRSS:")[2].split()[0]) * 1024
        return resident, len(os.listdir(f"/proc/{self.pid}/fd"))

    def check(self) -> None:
        """Asserts that the daemon has not died, and that no sanitizer has a new finding."""
        findings = []
        for path in self.folder.glob("sanitizer.*"):
            report = path.read_text(errors="replace")
            if SANITIZER_FINDING.search(report):
                findings.append(report)
                path.unlink()
        assert not findings, "\n".join(findings)
        if self.process:
            assert self.process.poll() is None, f"the daemon died:\n{self.log()}"
