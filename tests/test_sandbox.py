"""The workers' sandbox. A probe links its source, and gets the folders that a real worker got."""

import ctypes
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from harness import inputs
from harness.daemon import Daemon
from harness.tools import llvm, run, wait_until

TOP = Path(__file__).parent.parent
MODULE = "define void @f() {\n  ret void\n}\n"

PIDFD_GETFD, LANDLOCK_CREATE_RULESET = 438, 444
LANDLOCK_ABI = ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, ctypes.c_size_t(0), 1)


def needs_landlock(abi: int) -> pytest.MarkDecorator:
    return pytest.mark.skipif(LANDLOCK_ABI < abi, reason=f"the kernel lacks Landlock ABI {abi}")


def proc(pid: int, name: str) -> str:
    return Path(f"/proc/{pid}/{name}").read_text()


def has_ended(pid: int) -> bool:
    try:
        return proc(pid, "stat").rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def copy_descriptor(pid: int, number: int) -> int:
    with open(os.pidfd_open(pid), "rb") as process:
        copy = ctypes.CDLL(None).syscall(PIDFD_GETFD, process.fileno(), number, 0)
    if copy < 0:
        pytest.skip("the kernel does not allow pidfd_getfd")
    return copy


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return inputs.write_tree(tmp_path_factory.mktemp("root"), {"a.ll": MODULE})


@pytest.fixture(scope="module")
def served(root):
    """A daemon with one root, a secret in its environment, and a worker that has run a job."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEPLOY_SECRET", "hunter2")
        with Daemon("--corpus-root", root, "--workers", 1, "--memory-limit", "512M",
                    "--min-free-disk", "1M") as daemon:
            assert daemon.run_job("properties", MODULE.encode())["state"] == "succeeded"
            yield daemon


@pytest.fixture(scope="module")
def probe(served, tmp_path_factory):
    program = tmp_path_factory.mktemp("probe") / "probe"
    llvm("clang", "-D_GNU_SOURCE", "-I", TOP, TOP / "tests/programs/sandbox_probe.c",
         *TOP.glob("analysis/worker/sandbox*.c"), TOP / "analysis/base/error.c",
         TOP / "analysis/base/file.c", "-ffunction-sections", "-Wl,--gc-sections", "-lseccomp",
         "-o", program)
    grants = proc(served.worker_pids()[0], "cmdline").split("\0")[2:-1]

    def attempt(action: str, target: object = "", mode: str = "confined") -> str:
        return run(program, mode, action, target, *grants).stdout.decode().strip()

    return attempt


def assert_refused(probe, code: str, action: str, target: object = "") -> None:
    """The same attempt works outside the sandbox, so it is the sandbox that refuses it."""
    assert (probe(action, target), probe(action, target, "free")) == (code, "ok"), (action, target)


def test_workers_are_filtered_and_limited(served):
    def filters(pid: int) -> int:
        return int(re.search(r"Seccomp_filters:\s+(\d+)", proc(pid, "status"))[1])

    worker = served.worker_pids()[0]
    assert "NoNewPrivs:\t1" in proc(worker, "status")
    assert filters(worker) == filters(served.pid) + 1
    limits = proc(worker, "limits")
    assert re.search(r"Max core file size +0 +0 ", limits)
    assert re.search(r"Max data size +(\d+) +\1 ", limits)
    assert int(re.search(r"Max open files +\d+ +(\d+)", limits)[1]) <= 16384


def test_workers_inherit_no_secret(served):
    worker = served.worker_pids()[0]
    assert "hunter2" in proc(served.pid, "environ")
    assert "hunter2" not in proc(worker, "environ")
    held = [os.readlink(link) for link in Path(f"/proc/{worker}/fd").iterdir()]
    assert not [path for path in held if str(served.state_dir) in path]
    assert sum(path.startswith("socket:") for path in held) == 1


def test_log_names_the_protections(served):
    line = re.search(r"sandbox has (.*)", served.log())[1]
    assert "resource limits, no new privileges, seccomp" in line
    assert ("Landlock for files" in line) == (LANDLOCK_ABI >= 1)
    assert ("Landlock for signals" in line) == (LANDLOCK_ABI >= 6)
    assert "workers can read" not in served.log()


def test_log_warns_of_a_root_that_holds_the_state(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path / "state", "--workers", 1)
    assert "workers can read the state directory" in daemon.log()


def test_no_network(probe, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "s"
    with (socket.create_server(("127.0.0.1", 0)) as tcp,
          socket.socket(type=socket.SOCK_DGRAM) as udp,
          socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local):
        udp.bind(("127.0.0.1", 0))
        local.bind(str(path))
        assert_refused(probe, "ENOSYS", "tcp", tcp.getsockname()[1])
        assert_refused(probe, "ENOSYS", "udp", udp.getsockname()[1])
        assert_refused(probe, "ENOSYS", "datagram", path)


def test_no_exec_tracing_or_loosening(probe, root):
    assert_refused(probe, "ENOSYS", "exec", shutil.which("echo"))
    assert_refused(probe, "ENOSYS", "chmod", root / "a.ll")
    for action in "trace", "unshare", "set-limit", "outlive":
        assert_refused(probe, "ENOSYS", action)


def test_without_landlock_the_filter_still_holds(probe, served):
    assert probe("read", served.state_dir / "irstatd.db", "no-landlock") == "ok"
    assert probe("exec", shutil.which("echo"), "no-landlock") == "ENOSYS"


@needs_landlock(1)
def test_reads_only_roots_and_job_files(probe, served, root, tmp_path):
    outside = inputs.write_tree(tmp_path, {"tokens": "secret"}) / "tokens"
    (root / "link").symlink_to(outside)
    for path in root / "a.ll", next((served.state_dir / "inputs").iterdir()):
        assert probe("read", path) == "ok"
    for path in (outside, root / "link", served.state_dir, served.state_dir / "irstatd.db",
                 f"/proc/{served.pid}/environ"):
        assert_refused(probe, "EACCES", "read", path)


@needs_landlock(1)
def test_writes_only_work_results_and_cache(probe, served, root, tmp_path):
    for name in "work", "results", "cache":
        assert probe("write", served.state_dir / name / "new") == "ok"
        assert probe("remove", served.state_dir / name / "new") == "ok"
    assert_refused(probe, "ENOSYS", "symlink", served.state_dir / "results/link")
    assert_refused(probe, "EACCES", "write", served.state_dir / "irstatd.db")
    for folder in root, tmp_path, served.state_dir, served.state_dir / "inputs":
        assert_refused(probe, "EACCES", "write", folder / "new")
        assert_refused(probe, "EACCES", "remove", folder / "new")


@needs_landlock(3)
def test_cannot_empty_a_readable_file(probe, root):
    assert_refused(probe, "EACCES", "empty", inputs.write_tree(root, {"full": "x"}) / "full")


@needs_landlock(6)
def test_cannot_signal_the_daemon_or_another_worker(probe, served):
    for pid in served.pid, served.worker_pids()[0]:
        assert_refused(probe, "EPERM", "signal", pid)


def test_a_root_that_is_made_anew_is_readable(start_daemon, tmp_path):
    corpus = inputs.write_tree(tmp_path / "root", {"old.ll": MODULE})
    daemon = start_daemon("--corpus-root", corpus, "--workers", 1, corpus_roots=False)
    shutil.rmtree(corpus)
    assert len(daemon.analyze("properties", MODULE.encode())) == 1
    inputs.write_tree(corpus, {"new.ll": MODULE})
    assert [row["module"] for row in daemon.analyze("properties", corpus_dir=corpus)] == ["new.ll"]


def test_workers_die_with_the_daemon(start_daemon):
    daemon = start_daemon("--workers", 1)
    workers = daemon.worker_pids()
    # With a copy of the daemon's sockets open, no worker can end because its socket has closed.
    held = [copy_descriptor(daemon.pid, int(link.name))
            for link in Path(f"/proc/{daemon.pid}/fd").iterdir()
            if os.readlink(link).startswith("socket:")]
    try:
        daemon.kill()
        assert workers
        wait_until(lambda: all(map(has_ended, workers)), "the workers have ended")
    finally:
        for descriptor in held:
            os.close(descriptor)
