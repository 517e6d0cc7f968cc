"""Jobs spread over runners give the bytes of one machine, whatever befalls the cluster.

A fault always strikes in mid-shard, because Runner.hold() keeps a runner there.
"""

import json
import os
import re
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from harness import inputs, workloads
from harness.cluster import Cluster, NatsServer, outcome
from harness.island import Island, can_make_islands
from harness.nats_credentials import make_credentials
from harness.tools import BUILD, PATIENCE_SECONDS, TOP, run, wait_until
from test_monitoring import metrics

TYPES = "properties,instruction_distribution,bitstream_blocks"
MODULES = 48
SAMPLE = TOP / "etc/sample.ll"


def submit(daemon, corpus):
    return daemon.submit(TYPES, corpus_dir=corpus, cache=0)


def waiting_for(daemon, job):
    return wait_until(lambda: daemon.status(job).get("waiting_for"), "the job says why it waits")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A dozen shards or so. Neighbours differ, so a row out of place shows."""
    folder = tmp_path_factory.mktemp("spread")
    for project in range(4):
        workloads.copies(folder / f"p{project}", MODULES // 4, 300 + 50 * project)
    return folder


@pytest.fixture(scope="module")
def local(daemon, corpus):
    found = outcome(daemon, submit(daemon, corpus))
    assert found["inputs"]["succeeded"] == MODULES
    return found


@pytest.fixture
def new_cluster(default_flags):
    """A cluster with only its NATS server running. A busy machine may cost it many leases."""
    with ExitStack() as cleanup:
        def start(*flags, roots=default_flags, **options):
            own = cleanup.enter_context(
                Cluster(*roots, "--shard-lease", 1, "--max-shard-tries", 100, *flags, **options))
            cleanup.callback(lambda: print(own.logs()))
            cleanup.callback(own.stop_runners)
            return own

        yield start


@pytest.fixture
def cluster(new_cluster):
    """A coordinator with no runner yet."""
    own = new_cluster()
    own.start_coordinator()
    return own


@pytest.fixture
def trio(cluster):
    for _ in range(3):
        cluster.join()
    return cluster


def half_done(cluster, corpus):
    """A job of which the last runner has done some, while each of the others holds a shard."""
    for runner in cluster.runners:
        runner.hold()
    job = submit(cluster.coordinator, corpus)
    cluster.wait_until_busy(*cluster.runners)
    cluster.runners[-1].release()
    wait_until(lambda: cluster.coordinator.status(job)["inputs"]["succeeded"], "some are done")
    assert cluster.coordinator.status(job)["state"] == "running"
    return job


def release(runners):
    for runner in runners:
        runner.release()


def test_runners_share_a_job_and_are_listed(trio, corpus, local):
    job = half_done(trio, corpus)
    release(trio.runners)
    assert outcome(trio.coordinator, job) == local
    listed = trio.listed().values()
    version = trio.coordinator.status(job)["llvm_version"]
    assert [(entry["host"], entry["workers"], entry["llvm_version"], entry["compatible"])
            for entry in listed] == [(os.uname().nodename, 1, version, True)] * 3
    assert all(entry["shards_done"] > 0 and entry["last_seen"] for entry in listed)
    figures = metrics(trio.coordinator)
    assert figures['irstatd_runners{compatible="true"}'] == figures["irstatd_runner_workers"] == 3
    assert (figures["irstatd_nats_up"], figures["irstatd_shards_out"]) == (1, 0)
    assert figures['irstatd_runner_shards_total{outcome="done"}'] == sum(
        entry["shards_done"] for entry in listed)


def test_runners_leave_and_join_in_mid_job(new_cluster, corpus, local):
    # Leaving costs no try, and its shard does not wait for the lease.
    cluster = new_cluster("--max-shard-tries", 1, "--shard-lease", "1h")
    cluster.start_coordinator()
    founders = [cluster.join() for _ in range(3)]
    job = half_done(cluster, corpus)
    for runner in reversed(founders):
        runner.process.terminate()
        wait_until(lambda: runner.id not in cluster.listed(), "the runner has left")
        assert runner.process.wait(PATIENCE_SECONDS) == 0
        runner.kill()
    assert "runner" in waiting_for(cluster.coordinator, job)
    cluster.join()
    assert outcome(cluster.coordinator, job) == local
    assert "waiting_for" not in cluster.coordinator.status(job)


def test_a_shard_that_is_handed_back_leaves_no_file_open(new_cluster):
    """A runner whose disk is full hands its shard back for as long as that lasts."""
    cluster = new_cluster()
    coordinator = cluster.start_coordinator()

    def unnamed_files():
        names = run("find", f"/proc/{coordinator.pid}/fd", "-lname", "*/work/#*", check=False)
        return len(names.stdout.split())

    runner = cluster.join()
    runner.hold()
    coordinator.submit("properties", SAMPLE, cache=0)
    wait_until(lambda: unnamed_files() == 1, "the attempt has a file for its rows")
    runner.process.terminate()
    assert runner.process.wait(PATIENCE_SECONDS) == 0
    runner.kill()
    assert unnamed_files() == 0


def test_killed_runner(trio, corpus, local):
    job = half_done(trio, corpus)
    trio.runners[0].kill()
    trio.runners[1].release()
    assert outcome(trio.coordinator, job) == local


def test_cut_off_runner(cluster, corpus, local):
    if not can_make_islands():
        pytest.skip("this user may not make network namespaces")
    island = cluster.enter_context(Island(cluster.nats.port))
    remote, *near = cluster.join(launcher=island.launcher), cluster.join(), cluster.join()
    job = half_done(cluster, corpus)
    island.cut()
    release(cluster.runners)
    assert outcome(cluster.coordinator, job) == local

    # It comes back with rows that nobody wants any more, and is then as good as new.
    island.mend()
    for runner in near:
        runner.stop()
    assert outcome(cluster.coordinator, submit(cluster.coordinator, corpus)) == local
    assert cluster.listed()[remote.id]["shards_done"] > 0
    assert outcome(cluster.coordinator, job) == local


@pytest.mark.parametrize("store", ["kept", "lost"])
def test_restarted_nats_server(trio, corpus, local, store):
    job = half_done(trio, corpus)
    trio.nats.kill()
    if store == "lost":
        shutil.rmtree(trio.nats.store)
    trio.runners[0].kill()  # So a shard must be queued again.
    release(trio.runners[1:])
    assert "NATS" in waiting_for(trio.coordinator, job)
    trio.nats.start()
    assert outcome(trio.coordinator, job) == local


def test_restarted_coordinator(trio, corpus, local):
    job = half_done(trio, corpus)
    trio.coordinator.kill()
    trio.runners[0].release()  # One runner ends its shard with nobody to tell, and one afterwards.
    trio.coordinator.start()
    trio.runners[1].release()
    assert outcome(trio.coordinator, job) == local


def test_shard_that_keeps_killing_runners_fails_alone(new_cluster, daemon, tmp_path):
    cluster = new_cluster("--max-shard-tries", 2, "--shard-lease", 2)
    coordinator = cluster.start_coordinator()
    workloads.copies(tmp_path, 2, 20000)
    first = cluster.join()
    first.hold()
    job = coordinator.submit("properties", corpus_dir=tmp_path, cache=0)
    cluster.wait_until_busy(first)
    second = cluster.join()
    wait_until(lambda: cluster.listed()[second.id]["shards_done"], "the other shard is done")
    cluster.wait_until_busy(second, workers=0)
    second.hold()
    first.kill()
    cluster.wait_until_busy(second)
    second.kill()
    cluster.join()

    job = coordinator.wait(job)
    assert (job["state"], job["inputs"]["succeeded"], job["inputs"]["failed"]) == ("partial", 1, 1)
    [error] = coordinator.errors(job)
    assert "runner" in error["message"] and "2" in error["message"]
    assert coordinator.result(job, "properties", partial=1) == [
        row for row in daemon.analyze("properties", corpus_dir=tmp_path)
        if row["module"] != error["module"]]


def test_cancelling_stops_the_runners_workers(trio, corpus, local):
    job = half_done(trio, corpus)
    trio.coordinator.post(f"/v1/jobs/{job['id']}/cancel").expect(200)
    assert trio.coordinator.wait(job)["state"] == "cancelled"
    wait_until(lambda: not any(runner.is_held() for runner in trio.runners), "the workers are gone")
    assert outcome(trio.coordinator, submit(trio.coordinator, corpus)) == local


def test_progress_shows_within_a_shard(cluster, tmp_path):
    runner = cluster.join()
    job = workloads.start_running(cluster.coordinator, workloads.endless_corpus(tmp_path))
    counts = set()

    def more_steps_than_shards():
        counts.add(cluster.coordinator.status(job)["inputs"]["succeeded"])
        return len(counts) > cluster.listed()[runner.id]["shards_done"] + 1

    wait_until(more_steps_than_shards, "the count has risen in mid-shard")


def test_small_job_passes_a_large_one(cluster, daemon, tmp_path):
    # A long comment makes a module look costly, so this is thousands of quick shards.
    (tmp_path / "0.ll").write_text(SAMPLE.read_text() + ";" * 2_000_000)
    for number in range(1, 5000):
        os.link(tmp_path / "0.ll", tmp_path / f"{number}.ll")
    cluster.join()
    coordinator = cluster.coordinator
    large = coordinator.submit("module_properties_O3", corpus_dir=tmp_path, cache=0)
    wait_until(lambda: coordinator.status(large)["inputs"]["succeeded"], "the large job runs")
    assert coordinator.analyze("properties", SAMPLE) == daemon.analyze("properties", SAMPLE)
    assert coordinator.status(large)["inputs"]["succeeded"] < 2500


def test_error_table_is_that_of_one_machine(cluster, daemon, cases):
    cluster.join()
    upload = inputs.tar({path.name: path for path in (cases / "bad-bitcode").iterdir()}
                        | {"a.ll": SAMPLE, "z.ll": SAMPLE, "notes.txt": b"words"}, "gz")
    ours, theirs = (outcome(each, each.submit("properties", upload, cache=0))
                    for each in (cluster.coordinator, daemon))
    assert ours == theirs
    assert {row["code"] for row in ours["errors"]} == {
        "memory_limit", "worker_crashed", "bad_bitcode"}


def test_second_job_comes_from_the_cache(cluster, corpus, local):
    cluster.join()
    for _ in range(2):
        found = outcome(cluster.coordinator, cluster.coordinator.submit(TYPES, corpus_dir=corpus))
    assert found == local | {"inputs": local["inputs"] | {"cached": MODULES, "direct": 0}}


def test_coordinator_with_workers_needs_no_runner(new_cluster, corpus, local):
    coordinator = new_cluster().start_coordinator("--workers", 1)
    assert outcome(coordinator, submit(coordinator, corpus)) == local


def test_runner_reads_only_below_its_own_roots(new_cluster, corpus, tmp_path):
    cluster = new_cluster(roots=[])
    coordinator = cluster.start_coordinator("--corpus-root", corpus)
    cluster.join("--corpus-root", tmp_path)
    job = coordinator.wait(submit(coordinator, corpus))
    assert (job["state"], job["inputs"]["succeeded"]) == ("failed", 0)
    assert "--corpus-root" in str(job)


def patched_programs(folder, old, new):
    """A copy of irstatd and its worker, in which a string is another of the same length."""
    folder.mkdir()
    for name in "irstatd", "irstat-worker":
        (folder / name).write_bytes((BUILD / name).read_bytes().replace(old, new))
        (folder / name).chmod(0o755)
    return folder / "irstatd"


def test_runners_of_other_versions_take_nothing(cluster, corpus, local, tmp_path):
    ours = run(BUILD / "irstatd", "--version").stdout.split()[1]
    cluster.join(program=patched_programs(tmp_path / "release", ours + b" %016",
                                          ours[:-1] + b"x %016"))
    odd = cluster.join(program=patched_programs(tmp_path / "llvm", b"%u.%u.%u\0", b"%u.99.99\0"))
    job = submit(cluster.coordinator, corpus)
    assert "runner" in waiting_for(cluster.coordinator, job)
    cluster.join()
    assert outcome(cluster.coordinator, job) == local
    entries = [cluster.listed()[runner.id] for runner in cluster.runners[:2]]
    assert [(each["compatible"], each["shards_done"]) for each in entries] == [(False, 0)] * 2
    entry = entries[1]
    assert entry["llvm_version"].endswith(".99.99")
    usual = cluster.coordinator.status(job)["llvm_version"]
    wait_until(lambda: usual in odd.log() and entry["llvm_version"] in cluster.coordinator.log(),
               "each side has logged the other's version")


def test_upload_result_and_arguments_larger_than_a_message(new_cluster, daemon):
    most = 16 * 1024
    cluster = new_cluster(roots=[], nats_settings=f"max_payload: {most}\n")
    cluster.start_coordinator()
    cluster.join()
    upload = "".join(f"define void @f{os.urandom(40).hex()}() {{\n  ret void\n}}\n"
                     for _ in range(2000)).encode()
    ours, theirs = (outcome(each, each.submit("properties", upload, filename="wide.ll", cache=0))
                    for each in (cluster.coordinator, daemon))
    assert ours == theirs
    assert min(len(upload), len(ours["properties"])) > 10 * most

    names = re.findall(r"@(\w+)", upload.decode())[::4]
    ours, theirs = (each.post_json("/v1/analyze/static_counts", {
        "input": each.submit("parsing", upload)["id"], "include": names}).rows()
        for each in (cluster.coordinator, daemon))
    assert ours == theirs and len(ours) == len(names)
    assert len("".join(names)) > 2 * most


def assert_admitted(cluster, *flags):
    coordinator = cluster.start_coordinator(*flags)
    cluster.join(*flags)
    assert len(coordinator.analyze("properties", SAMPLE)) == 3


def refusal(cluster, *flags):
    """What a runner says as it gives up at start."""
    runner = cluster.start_runner(*flags)
    status = runner.process.wait(PATIENCE_SECONDS)
    runner.kill()
    assert status == 1
    return runner.log().lower()


@pytest.mark.parametrize("setting, user", [("user: ann, password", "ann:"), ("token", "")])
def test_secret_in_the_url(new_cluster, setting, user):
    cluster = new_cluster(nats_settings=f"authorization {{ {setting}: right-s3cret }}\n")
    assert_admitted(cluster, "--nats", cluster.nats.url(f"{user}right-s3cret"))
    assert "authorization" in refusal(cluster, "--nats", cluster.nats.url(f"{user}wrong-s3cret"))
    assert not any("s3cret" in each.log() for each in (cluster.coordinator, *cluster.runners))


def test_password_that_is_refused_for_a_while(new_cluster, corpus, local):
    cluster = new_cluster(nats_settings="authorization { token: ours }\n")
    cluster.flags += ["--nats", cluster.nats.url("ours")]
    coordinator = cluster.start_coordinator()
    cluster.join(), cluster.join()
    job = half_done(cluster, corpus)
    coordinator.get("/readyz").expect(200)

    def restart_server(token):
        cluster.nats.kill()
        cluster.nats.configure(f"authorization {{ token: {token} }}\n")
        cluster.nats.start()

    restart_server("another")
    wait_until(lambda: cluster.nats.log().count("authentication error") > 15, "each tried often")
    assert "NATS" in coordinator.get("/readyz").problem(503, "unavailable")["detail"]
    assert coordinator.log().lower().count("authorization violation") == 1
    restart_server("ours")
    release(cluster.runners)
    assert outcome(coordinator, job) == local
    wait_until(lambda: coordinator.get("/readyz").status == 200, "the coordinator is ready again")


def test_another_server_of_a_nats_cluster_takes_over(new_cluster):
    settings = ("jetstream: disabled\nauthorization { token: ours }\n"
                "cluster { name: pair, listen: '127.0.0.1:-1', routes: [%s] }\n")
    cluster = new_cluster(nats_settings=settings % "")
    route = wait_until(lambda: re.search(r"route connections on (\S+)", cluster.nats.log()),
                       "the server takes routes")[1]
    other = cluster.enter_context(NatsServer(settings % f"'nats://{route}'"))
    wait_until(lambda: "Route connection created" in other.log(), "the servers have met")
    cluster.flags += ["--nats", cluster.nats.url("ours")]
    cluster.start_coordinator()
    cluster.join()
    cluster.nats.kill()
    wait_until(lambda: cluster.logs().count("connected to NATS") == 4, "both have moved")


def test_message_that_lacks_a_member_is_refused(cluster):
    hello = {"version": 1, "fingerprint": "", "release": "", "llvm_version": "", "runner": "whole",
             "host": "", "workers": 1, "busy": 0, "leaving": False}
    lacking = {name: value for name, value in hello.items() if name != "workers"}
    with socket.create_connection(("127.0.0.1", cluster.nats.port)) as server:
        server.sendall(b"CONNECT {}\r\n")

        def greet():
            """A message that comes before the coordinator has subscribed is lost."""
            for message in lacking | {"runner": "a"}, hello | {"runner": "b", "busy": -1}, hello:
                text = json.dumps(message).encode()
                server.sendall(b"PUB irstat.default.hello %d\r\n%s\r\n" % (len(text), text))
            refused = set(re.findall(r"no valid '(\w+)'", cluster.coordinator.log()))
            return refused == {"workers", "busy"} and cluster.listed()

        assert list(wait_until(greet, "only the whole hello is heard")) == ["whole"]


def test_credentials_file(new_cluster, tmp_path):
    settings, ours = make_credentials(tmp_path / "ours")
    _, foreign = make_credentials(tmp_path / "foreign")
    cluster = new_cluster(nats_settings=settings)
    assert_admitted(cluster, "--nats-credentials", ours)
    assert "authorization" in refusal(cluster, "--nats-credentials", foreign)


def certificate(folder, name, host):
    """A certificate that is its own authority, and its key."""
    files = folder / f"{name}.pem", folder / f"{name}.key"
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{host}", "-out", files[0],
        "-keyout", files[1])
    return files


def test_tls_with_client_certificates(new_cluster, tmp_path):
    server, client, stranger = (certificate(tmp_path, name, "localhost")
                                for name in ("server", "client", "stranger"))
    cluster = new_cluster(nats_settings=f"""tls {{
        cert_file: "{server[0]}", key_file: "{server[1]}", ca_file: "{client[0]}", verify: true,
        timeout: 60 }}\n""")

    def flags(authority=server, shown=client, host="localhost"):
        return ["--nats", f"tls://{host}:{cluster.nats.port}", "--nats-ca", authority[0],
                "--nats-cert", shown[0], "--nats-key", shown[1]]

    assert_admitted(cluster, *flags())
    assert "certificate" in refusal(cluster, *flags(authority=stranger))
    assert "mismatch" in refusal(cluster, *flags(host="127.0.0.1"))
    # The server judges a client after the handshake, and its reset may overtake its alert.
    runner = cluster.start_runner(*flags(shown=stranger))
    wait_until(lambda: "failed to verify" in cluster.nats.log(), "the server has refused it")
    runner.kill()
    assert "connected to NATS" not in runner.log()


def test_tls_handshake_that_stalls(new_cluster, tmp_path):
    """In the server's place, a socket asks for TLS and then says no more."""
    pem, key = certificate(tmp_path, "server", "localhost")
    cluster = new_cluster(nats_settings=f'tls {{ cert_file: "{pem}", key_file: "{key}" }}\n')
    cluster.flags += ["--nats", f"tls://localhost:{cluster.nats.port}", "--nats-ca", pem]
    early = cluster.start_coordinator("--cluster", "early")
    cluster.nats.kill()
    with ExitStack() as sockets, ThreadPoolExecutor() as pool:
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", cluster.nats.port)))
        listener.settimeout(PATIENCE_SECONDS)

        def stall_one():
            client = sockets.enter_context(listener.accept()[0])
            client.sendall(b'INFO {"tls_required":true,"max_payload":1048576}\r\n')
            assert client.recv(1) == b"\x16"  # The first byte of a handshake.

        stall_one()
        early.get("/readyz").problem(503, "unavailable")
        early.stop()

        stalled = pool.submit(stall_one)
        late = cluster.start_coordinator("--workers", 1)
        stalled.result()
        late.get("/readyz").problem(503, "unavailable")
        assert len(late.analyze("properties", SAMPLE)) == 3
    cluster.nats.start()
    wait_until(lambda: late.get("/readyz").status == 200, "it has connected")
