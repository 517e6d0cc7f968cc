"""The daemon under sustained trouble. `make endure` runs these at full size and shows figures."""

import gzip
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path

import pytest

from harness import inputs, workloads
from harness.stores import GOOD
from harness.tools import CASES, PATIENCE_SECONDS, run, wait_until

FULL = bool(os.environ.get("IRSTATD_ENDURE"))
DAMAGED_INPUTS = 100_000 if FULL else 300
DAMAGED_IN_A_JOB = 200 if FULL else 15
KILLS = 1000 if FULL else 4
CLIENTS = 200
ROUNDS_PER_CLIENT = 5 if FULL else 1
JOBS = 10_000 if FULL else 200
MIB = 2**20


def report(figures):
    if FULL:
        print(f"\n{figures}")


def damaged(content, chance):
    place, size = chance.randrange(len(content)), chance.choice([1, 1, 4, 64])
    before, after = content[:place], content[place + size:]
    return chance.choice([before + chance.randbytes(size) + after, before + b"\xff" * size + after,
                          before + after, before])


def samples_to_damage(folder):
    """Each has its types, its name, its bytes, and whether a checksum covers all that matters."""
    module = CASES / "rust-generics/v0.bc"
    shard = CASES / "parquet/c/train-0.parquet"
    native = inputs.compile_object(folder / "a.o", "int f(int x) { return x * x; }", "-O2", "-g")
    plain = [("properties,bitstream_records,modules", module),
             ("properties", CASES / "multi-module/cat.bc"),
             ("properties", CASES / "embedded/lib.a"),
             ("properties,modules", shard), ("machine_code", native),
             ("remark_count,loops", CASES / "gate/base/k.opt.yaml"),
             ("remark_count", CASES / "bitstream-versions/v22.opt.bitstream")]
    profiles = [path for version in "12" for path in (CASES / f"profile-v{version}").glob("*.prof")]
    return [*((types, path.name, path.read_bytes(), False) for types, path in plain),
            ("properties", "a.ll", workloads.chains(4).encode(), False),
            ("properties", "a.tar", inputs.tar({"a.bc": module, "b.ll": GOOD}), False),
            ("properties", "a.zip", inputs.zip_archive({"a.bc": module}), True),
            ("properties", "a.bc.gz", gzip.compress(module.read_bytes()), True),
            *(("bytes_flops", "a.prof", path.read_bytes(), True) for path in profiles[::2])]


def by_copy(rows):
    """Each damaged copy lies in a folder that has its number."""
    found = defaultdict(list)
    for row in rows:
        number, _, module = row["module"].partition("/")
        found[int(number)].append(row | {"module": module})
    return found


def check_tables(daemon, job, sample, whole_copies):
    """What passes as whole has the sound file's rows or, with no checksum, those of LLVM."""
    types, name, content, has_checksum = sample
    analysis = types.partition(",")[0]
    if not whole_copies:
        return
    rows = daemon.result(job, analysis, partial=1)
    if analysis == "bytes_flops":
        sound, = daemon.analyze(analysis, content, rollup="")
        assert sum(row["ops"] for row in rows) == sound["ops"] * len(whole_copies)
    elif has_checksum:
        sound = [row | {"module": ""} for row in daemon.analyze(analysis, content, filename=name)]
        for number in whole_copies:
            assert [row | {"module": ""} for row in by_copy(rows)[number]] == sound
    elif analysis == "properties":
        again = daemon.run_job(analysis, input=job["id"], verify=1, cache=0)
        if again["state"] != "failed":
            sound = daemon.analyze(analysis, content, filename=name)
            ours, theirs = by_copy(rows), by_copy(daemon.result(again, analysis, partial=1))
            for number in whole_copies - set(by_copy(daemon.errors(again))):
                assert ours[number] in (theirs[number], sound), (name, number)


def test_damaged_inputs(start_daemon, tmp_path):
    daemon = start_daemon("--workers", 2, "--memory-limit", "512M", "--time-limit", 10)
    samples = samples_to_damage(tmp_path)

    def try_some(seed):
        types, name, content, _ = sample = samples[seed % len(samples)]
        chance = random.Random(seed)
        job = daemon.run_job(types, inputs.tar({f"{number}/{name}": damaged(content, chance)
                                                for number in range(DAMAGED_IN_A_JOB)}), cache=0)
        codes = {row["code"] for row in daemon.errors(job)}
        assert not codes & {"internal", "io_error", "store_damaged"}, f"seed {seed}"
        files = by_copy(daemon.get(f"/v1/jobs/{job['id']}/inputs").rows())
        assert len(files) == DAMAGED_IN_A_JOB, f"seed {seed}: {job}"
        outcomes = {number: min(row["outcome"] for row in files[number]) for number in files}
        check_tables(daemon, job, sample,
                     {number for number in outcomes if outcomes[number] == "succeeded"})
        daemon.request("DELETE", f"/v1/jobs/{job['id']}").expect(204)
        return Counter(outcomes.values())

    with ThreadPoolExecutor(2) as pool:
        outcomes = sum(pool.map(try_some, range(DAMAGED_INPUTS // DAMAGED_IN_A_JOB)), Counter())
    assert outcomes["failed"] > DAMAGED_INPUTS / 4
    assert len(daemon.analyze("properties", GOOD)) == 1
    report(f"{DAMAGED_INPUTS} damaged inputs: {dict(outcomes)}")


def outcome_of(daemon, job):
    job = daemon.wait(job)
    tables = [daemon.get(f"{result['url']}.csv", partial=1).expect(200).body
              for result in job["results"].values()]
    counts = job["inputs"] | {"cached": 0, "direct": 0}
    return job["state"], counts, job["warnings"], daemon.errors(job), tables


def kill_something(daemon, chance):
    """Returns which it was."""
    workers = daemon.worker_pids()
    if workers and chance.random() < 1 / 3:
        with suppress(ProcessLookupError):
            os.kill(chance.choice(workers), signal.SIGKILL)
        return "worker"
    daemon.kill()
    daemon.start()
    return "daemon"


def test_kills_under_load(start_daemon, cases, tmp_path):
    mixed = inputs.tar({"cut.bc": cases / "bad-bitcode/truncated.bc"} |
                       {f"{length}.ll": workloads.chains(length) for length in range(3, 30)})
    corpus = workloads.copies(tmp_path, count=40, length=500)
    requests = [(GOOD, {}), (mixed, {"type": "properties,module_properties"}),
                (mixed, {"cache": 0}), (None, {"corpus_dir": corpus, "cache": 0})]
    calm, daemon = start_daemon("--workers", 2), start_daemon("--workers", 2)
    expected = [outcome_of(calm, calm.post("/v1/jobs", body, **query).expect(202).json())
                for body, query in requests]
    accepted, numbers, enough = {}, count(), threading.Event()
    base = daemon.run_job("gate", cases / "gate/base/k.opt.yaml")["id"]
    worse = (cases / "gate/pr/k.opt.yaml").read_bytes()
    findings = daemon.post("/v1/gate", worse, base=base).expect(409).json()["findings"]
    sql = "SELECT count(*), median(copies) FROM loops"
    answer = daemon.get("/v1/query", job=base, sql=sql).rows()
    others = Counter()

    def despite_kills(request):
        def attempt():
            with suppress(OSError, HTTPException):
                return request()

        return wait_until(attempt, "the daemon answers")

    def run_one(number):
        body, query = requests[number % len(requests)]
        key = {"Idempotency-Key": str(number)}
        reply = despite_kills(lambda: daemon.post("/v1/jobs", body, key, **query))
        accepted[number] = reply.expect(202).json()
        despite_kills(lambda: daemon.wait(accepted[number]))

    def gate_query_and_delete(number):
        key = {"Idempotency-Key": str(number)}
        verdict = despite_kills(lambda: daemon.post("/v1/gate", worse, key, base=base))
        assert verdict.expect(409).json()["findings"] == findings
        assert despite_kills(lambda: daemon.get("/v1/query", job=base, sql=sql)).rows() == answer
        head = f"/v1/jobs/{verdict.json()['head']}"
        assert despite_kills(lambda: daemon.request("DELETE", head)).status in (204, 404)
        others[number] += 1

    def keep_busy():
        while not enough.is_set():
            number = next(numbers)
            (gate_query_and_delete if number % 5 == 4 else run_one)(number)

    chance, victims = random.Random(1), Counter()
    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(keep_busy) for _ in range(4)]
        try:
            for _ in range(KILLS):
                time.sleep(chance.uniform(0, 0.25))  # The moment of the kill, not a wait.
                victims[kill_something(daemon, chance)] += 1
        finally:
            enough.set()
        for client in clients:
            client.result()
    assert daemon.get("/v1/jobs").json()["total"] - 2 == len(accepted) > 0
    for number, job in accepted.items():
        assert outcome_of(daemon, job) == expected[number % len(requests)], f"job {number}"
    report(f"{KILLS} kills {dict(victims)}: all {len(accepted)} jobs, and {len(others)} rounds "
           "of a gate, a query and a deletion, are as in an undisturbed run")


def test_concurrent_clients(start_daemon):
    daemon = start_daemon("--workers", 2)
    together = threading.Barrier(CLIENTS)

    def client(number):
        module = GOOD.replace(b"good", b"f%d" % number)
        together.wait(PATIENCE_SECONDS)
        for _ in range(ROUNDS_PER_CLIENT):
            job = daemon.run_job("properties", module, **{"label.client": number})
            shape = [{}, {"sort": "function"}, {"demangle": 1}][number % 3]
            assert daemon.result(job, "properties", **shape)[0]["function"] == f"f{number}"
            assert daemon.get("/v1/jobs", **{"label.client": number}).json()["total"] == 1
            daemon.request("PUT", f"/v1/jobs/{job['id']}/pin").expect(200)
            daemon.request("DELETE", f"/v1/jobs/{job['id']}").expect(204)

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    report(f"{CLIENTS} clients: {CLIENTS * ROUNDS_PER_CLIENT * 6} requests, all answered rightly")


def test_concurrent_deletion_is_no_server_error(start_daemon):
    daemon = start_daemon("--workers", 2)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(20 * ROUNDS_PER_CLIENT):
            job = daemon.run_job("properties", GOOD)
            url = job["results"]["properties"]["url"]
            races = [pool.submit(daemon.request, "DELETE", f"/v1/jobs/{job['id']}"),
                     pool.submit(daemon.get, url), pool.submit(daemon.get, url, demangle=1),
                     pool.submit(daemon.post, "/v1/analyze/properties", input=job["id"])]
            assert {race.result().status for race in races} <= {200, 204, 404}


@pytest.fixture
def small_disk(start_daemon):
    """A daemon on a 32 MiB file system of its own, and where this process sees that."""
    daemon = start_daemon("--workers", 1, "--min-free-disk", 0)
    daemon.stop()
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c",
             'mount -t tmpfs -o size=32m tmpfs "$0" && echo && cat', daemon.state_dir]
    with subprocess.Popen(mount, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not make a mount namespace")
        daemon.launcher = ["nsenter", f"--target={holder.pid}", "--user", "--mount",
                           "--preserve-credentials"]
        daemon.start()
        yield daemon, Path(f"/proc/{holder.pid}/root{daemon.state_dir}")


def test_full_disk(small_disk, tmp_path):
    daemon, disk = small_disk
    kept, spare = (daemon.run_job("properties", GOOD) for _ in range(2))
    rows = daemon.result(kept, "properties")
    held_up = workloads.start_running(daemon, workloads.copies(tmp_path, count=150, length=3000))

    def fill_until_held_up():
        run("dd", "if=/dev/zero", f"of={disk}/filler", "bs=1M", "oflag=append", "conv=notrunc",
            check=False)
        job = daemon.status(held_up)
        assert job["state"] == "running"
        return job.get("waiting_for")

    assert "No space left" in wait_until(fill_until_held_up, "the job meets the full disk")
    daemon.post("/v1/jobs", GOOD * 100_000).problem(507, "disk_full")
    assert daemon.result(kept, "properties") == rows
    daemon.get(kept["results"]["properties"]["url"], sort="function").problem(507, "disk_full")
    daemon.request("DELETE", f"/v1/jobs/{spare['id']}").expect(204)
    daemon.kill()
    daemon.start()
    assert daemon.result(kept, "properties") == rows

    (disk / "filler").unlink()
    assert daemon.wait(held_up)["state"] == "succeeded"
    [total] = daemon.result(held_up, "properties", rollup="")
    assert total["TotalInstructionCount"] == 150 * len(workloads.FUNCTIONS) * 3000
    assert daemon.analyze("properties", GOOD) == rows
    report("a full disk: 507 for uploads; reading, deleting and restarting work; the job goes on")


@pytest.mark.parametrize("pack", [gzip.compress, lambda text: inputs.tar({"a.ll": text}, "gz")],
                         ids=["gzip", "tar"])
def test_upload_that_unpacks_past_the_free_disk(small_disk, pack):
    daemon, disk = small_disk
    daemon.flags += ["--min-free-disk", "8M"]
    daemon.restart()
    upload = pack(GOOD + b";" * (64 * MIB))
    least = shutil.disk_usage(disk).free
    with ThreadPoolExecutor() as pool:
        large = pool.submit(daemon.run_job, "properties", upload)
        small = pool.submit(lambda: [daemon.analyze("properties", inputs.tar({"a.ll": GOOD}, "gz"))
                                     for _ in range(10)])
        while not large.done():
            least = min(least, shutil.disk_usage(disk).free)
    assert least >= 8 * MIB and all(small.result())
    job = large.result()
    assert (job["state"], job["error"]["code"]) == ("failed", "unpack_limit")
    assert "min-free-disk" in job["error"]["message"]
    assert not (disk / "work" / job["id"]).exists()


def test_job_whose_rows_do_not_fit_waits_holding_no_space(small_disk, tmp_path):
    daemon, disk = small_disk
    daemon.flags += ["--min-free-disk", "2M"]
    daemon.restart()
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 6 * MIB))
    module = "".join(f"define void @f{number}{'x' * 1000}() {{\n  ret void\n}}\n"
                     for number in range(100))
    for number in range(40):
        (tmp_path / f"{number}.ll").write_text(module)
    job = daemon.submit("properties", corpus_dir=tmp_path, cache=0)
    for _ in range(2):
        wait_until(lambda: "needs at least" in daemon.status(job).get("waiting_for", ""),
                   "the job waits for more room")
        assert not (disk / "work" / job["id"]).exists()
        assert daemon.analyze("properties", GOOD)
        daemon.restart()
    (disk / "filler").unlink()
    assert daemon.wait(job)["inputs"]["succeeded"] == 40


def test_footprint_stays_flat(start_daemon):
    daemon = start_daemon("--workers", 2)

    def one_job(number):
        module = GOOD.replace(b"good", b"f%d" % number) if number % 10 else b"no module"
        reply = daemon.post("/v1/analyze/properties.csv", module,
                            {"Idempotency-Key": str(number)} if number % 3 else {},
                            **({"sort": "function"} if number % 4 == 0 else {}))
        reply.expect(200 if number % 10 else 422)

    footprints = []
    with ThreadPoolExecutor(8) as pool:
        for first in range(0, JOBS, JOBS // 10):
            list(pool.map(one_job, range(first, first + JOBS // 10)))
            footprints.append(daemon.footprint())
    memory, descriptors = zip(*footprints)
    report(f"{JOBS} jobs, by tenths: MiB {[round(size / MIB, 1) for size in memory]}, "
           f"descriptors {descriptors}")
    # A sample may catch connections that are closing, or a worker that started late.
    assert min(descriptors[-3:]) <= max(descriptors[:3]) + 4
    if FULL:  # SQLite's page caches take thousands of jobs to fill.
        assert memory[-1] - memory[4] < 2 * MIB
