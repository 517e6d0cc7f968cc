"""A real nats-server, a coordinator and runners, all on loopback."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from .client import Job
from .daemon import Daemon
from .tools import TOP, wait_until

READY = re.compile(r"client connections on 127\.0\.0\.1:(\d+).*Server is ready", re.S)


def outcome(daemon: Daemon, job: Job) -> dict[str, Any]:
    """All that a user can fetch of a job, once it has ended."""
    job = daemon.wait(job)
    assert job["state"] in ("succeeded", "partial"), job
    tables = {name: daemon.get(result["url"], partial=1).expect(200).body
              for name, result in job["results"].items()}
    return {**tables, "state": job["state"], "inputs": job["inputs"],
            "warnings": job["warnings"], "errors": daemon.errors(job)}


class NatsServer:
    """Use as a context manager. It runs etc/nats.conf, followed by `settings`."""

    def __init__(self, settings: str = "") -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="irstatd-nats-"))
        self.store = self.folder / "store"
        self.port = -1  # Any free one. A restart keeps it.
        self._process: subprocess.Popen[bytes] | None = None
        self.configure(settings)

    def configure(self, settings: str) -> None:
        """They apply from the next start."""
        (self.folder / "nats.conf").write_text((TOP / "etc/nats.conf").read_text() + settings)

    def __enter__(self) -> "NatsServer":
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def url(self, user: str = "", scheme: str = "nats") -> str:
        return f"{scheme}://{user}{'@' if user else ''}127.0.0.1:{self.port}"

    def log(self) -> str:
        """What the server has printed since it last started."""
        return (self.folder / "log").read_text(errors="replace")

    def start(self) -> None:
        # Debian puts the server where only root's PATH looks.
        program = shutil.which("nats-server") or "/usr/sbin/nats-server"
        with (self.folder / "log").open("wb") as log:
            process = self._process = subprocess.Popen(
                [program, "-c", self.folder / "nats.conf", "-p", str(self.port), "-sd", self.store],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

        def ready() -> re.Match[str] | None:
            assert process.poll() is None, f"nats-server did not start:\n{self.log()}"
            return READY.search(self.log())

        self.port = int(wait_until(ready, "nats-server is ready")[1])

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None


class Runner(Daemon):
    """`irstatd --runner`, which has no port. It is watched like any daemon."""

    def __init__(self, *flags: object) -> None:
        super().__init__(*flags)
        self.id = ""
        self._held: list[int] = []

    def start(self) -> None:
        """Returns at once. Cluster.join() waits until the coordinator knows of a runner."""
        self.spawn("--runner")

    def stop(self) -> None:
        self.release()
        super().stop()

    def kill(self) -> None:
        self._held = []
        super().kill()

    def hold(self) -> None:
        """Freezes the workers. The runner still takes a shard, and keeps it until release()."""
        self._held = wait_until(self.worker_pids, "the runner has a worker")
        for pid in self._held:
            os.kill(pid, signal.SIGSTOP)

    def is_held(self) -> bool:
        """False once the runner has ended the frozen workers."""
        return bool(set(self._held) & set(self.worker_pids()))

    def release(self) -> None:
        for pid in set(self._held) & set(self.worker_pids()):
            with suppress(ProcessLookupError):  # The runner has just ended it.
                os.kill(pid, signal.SIGCONT)
        self._held = []


class Cluster(ExitStack):
    """Use as a context manager. `flags` go to every daemon."""

    def __init__(self, *flags: object, nats_settings: str = "") -> None:
        super().__init__()
        self.flags = ["--min-free-disk", "1M", *flags]
        self.nats = self.enter_context(NatsServer(nats_settings))
        self.coordinator: Daemon
        self.runners: list[Runner] = []

    def stop_runners(self) -> None:
        """All at once, since each takes a moment to leave."""
        with ThreadPoolExecutor() as pool:
            list(pool.map(Runner.stop, [runner for runner in self.runners if runner.process]))

    def logs(self) -> str:
        """Every daemon's log, without the requests of a test that polls."""
        return re.sub(r".* info: GET .*\n", "", "".join(
            f"--- {daemon.folder}\n{daemon.log()}" for daemon in (self.coordinator, *self.runners)))

    def _flags(self, workers: int, own: tuple[object, ...]) -> list[object]:
        return ["--nats", self.nats.url(), "--workers", workers, *self.flags, *own]

    def start_coordinator(self, *flags: object) -> Daemon:
        """It maps nothing itself, unless `flags` give it workers."""
        self.coordinator = Daemon(*self._flags(0, flags))
        self.enter_context(self.coordinator)
        return self.coordinator

    def start_runner(self, *flags: object, **attributes: object) -> Runner:
        """A runner with one worker. `attributes` may be its `program` and `launcher`."""
        runner = Runner(*self._flags(1, flags))
        vars(runner).update(attributes)
        self.enter_context(runner)
        self.runners.append(runner)
        return runner

    def listed(self) -> dict[str, dict[str, Any]]:
        """/v1/runners, by id."""
        runners = self.coordinator.get("/v1/runners").expect(200).json()["runners"]
        return {entry["id"]: entry for entry in runners}

    def join(self, *flags: object, **attributes: object) -> Runner:
        """Starts a runner, and returns it once the coordinator lists it."""
        runner = self.start_runner(*flags, **attributes)

        def newcomers() -> set[str]:
            runner.check()
            return self.listed().keys() - {other.id for other in self.runners}

        [runner.id] = wait_until(newcomers, "the new runner is listed")
        return runner

    def wait_until_busy(self, *runners: Runner, workers: int = 1) -> None:
        def all_busy() -> bool:
            listed = self.listed()
            return all(listed.get(runner.id, {}).get("busy") == workers for runner in runners)

        wait_until(all_busy, f"each of the runners has {workers} busy workers")
