"""A runner as a process: its settings, its limits, its folders and its patience."""

import re

import pytest

from harness import workloads
from harness.cluster import Cluster
from harness.daemon import check_config
from harness.inputs import tar
from harness.service import service
from harness.tools import BUILD, wait_until

MODULE = b"define void @f() {\n  ret void\n}\n"


@pytest.fixture
def cluster():
    with Cluster() as own:
        yield own


def logged(daemon, pattern):
    return wait_until(lambda: re.search(pattern, daemon.log()), f"the log has '{pattern}'")


@pytest.mark.parametrize("flags, cause", [
    ("--runner", "give --nats"),
    ("--workers 0", "from 1 to"),
    ("--nats URL --runner --workers 0", "from 1 to"),
    ("--nats URL --cluster a.b", "letters, digits"),
    ("--nats URL --shard-lease 0.5", "from a second"),
    ("--nats URL --max-shard-tries 0", "at least 1"),
    ("--nats URL --nats-cert client.pem", "--nats-key"),
])
def test_wrong_settings_are_refused(flags, cause):
    done = check_config(*flags.split())
    assert done.returncode == 2 and cause in done.stderr.decode()


def test_limits_are_the_coordinators_and_follow_its_restart(cluster):
    coordinator = cluster.start_coordinator("--memory-limit", "16M")
    cluster.join("--memory-limit", "1G", "--time-limit", "1h")
    large = MODULE + b'@a = global [20971520 x i8] c"' + b"a" * (20 << 20) + b'"\n'
    job = coordinator.run_job("properties", tar({"large.ll": large, "small.ll": MODULE}))
    [failure] = coordinator.errors(job)
    assert (failure["module"], failure["code"]) == ("large.ll", "memory_limit")
    assert "16 MiB" in failure["message"]

    coordinator.flags += ["--memory-limit", "4G", "--time-limit", "0.1"]
    coordinator.restart()
    [failure] = coordinator.errors(coordinator.run_job("properties", workloads.chains(100_000)))
    assert failure["code"] == "time_limit" and "0.1" in failure["message"]


def test_waits_for_the_server_and_then_for_the_coordinator(cluster):
    cluster.nats.kill()
    runner = cluster.start_runner()
    logged(runner, "waiting for the NATS server")
    cluster.nats.start()
    logged(runner, "waiting for a coordinator")
    assert cluster.start_coordinator().run_job("properties", MODULE)["state"] == "succeeded"


def test_runners_share_a_state_directory(cluster, tmp_path):
    def start():
        runner = cluster.start_runner("--state-dir", tmp_path)
        return runner, tmp_path / logged(runner, r"with its cache in (.*)/cache\n")[1]

    first, first_folder = start()
    _, second_folder = start()
    assert first_folder != second_folder
    first.kill()
    (first_folder / "work/0.packed").touch()
    (first_folder / "cache/entry").touch()
    assert start()[1] == first_folder
    assert not list((first_folder / "work").iterdir())
    assert (first_folder / "cache/entry").exists()


def test_notifies_systemd(cluster):
    with service(BUILD / "irstatd", "--runner", "--nats", cluster.nats.url(), "--cluster", "lab",
                 environment={"WATCHDOG_USEC": "200000"}) as running:
        assert running.wait_for("READY")["STATUS"].endswith("cluster lab")
        running.wait_for("WATCHDOG")
        running.stop()
