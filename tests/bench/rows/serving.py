"""What serving costs, apart from any analysis."""

import http.client
import os
import re
import statistics
import subprocess
import tarfile
import tempfile
import timeit
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness import inputs, workloads
from harness.daemon import Daemon
from harness.tools import LLVM_BINDIR, PATIENCE_SECONDS, TOP, run

from ..measure import (CORES, Bench, Disagreement, Outcome, at_most, benchmark, compiled,
                       require_equal, verdict)

MIB = 1 << 20
UPLOAD_MIB = 2048
MEMORY_TARGET_MIB = 64
SAMPLE = TOP / "etc/sample.ll"
CONNECTIONS = 64
LOAD_SECONDS = 3
LATENCY_TARGET_MS = 50
REMARK_FILES = 1000
REMARKS_PER_FILE = 10_000


def memory_outcome(checked: str, peak_mib: float) -> Outcome:
    target = f"{MEMORY_TARGET_MIB} MiB"
    return Outcome(checked, daemon=f"{peak_mib:.1f} MiB", target=target,
                   verdict=verdict(peak_mib < MEMORY_TARGET_MIB))


def padded_tar() -> Iterator[bytes]:
    """The sample comes last, so that its rows show that the whole upload arrived."""
    padding = tarfile.TarInfo("padding")
    padding.size = UPLOAD_MIB * MIB
    yield padding.tobuf()
    for _ in range(UPLOAD_MIB):
        yield b"\xff" * MIB
    yield inputs.tar({SAMPLE.name: SAMPLE})


@benchmark("peak memory, an upload of 2 GiB")
def upload_memory(bench: Bench) -> Outcome:
    # A daemon of its own, because the peak covers a process's whole life.
    with Daemon() as daemon:
        rows = daemon.request("PUT", "/v1/analyze/properties", padded_tar(), cache=0).rows()
        peak = daemon.peak_memory() / MIB
    require_equal(enumerate(rows), dict(enumerate(bench.daemon.analyze("properties", SAMPLE))))
    return memory_outcome("the rows of its last member", peak)


def count_lines(daemon: Daemon, path: str) -> int:
    with closing(http.client.HTTPConnection(daemon.host, daemon.port, PATIENCE_SECONDS)) as client:
        client.request("GET", path)
        response = client.getresponse()
        return sum(chunk.count(b"\n") for chunk in iter(lambda: response.read(MIB), b""))


@benchmark("peak memory, 10 million rows")
def download_memory(bench: Bench) -> Outcome:
    with tempfile.TemporaryDirectory() as folder, Daemon("--corpus-root", folder) as daemon:
        first = Path(folder, "0.opt.yaml")
        first.write_text("".join(f"--- !Passed\nPass: p\nName: n\nFunction: f{number}\n...\n"
                                 for number in range(REMARKS_PER_FILE)))
        for number in range(1, REMARK_FILES):
            os.link(first, first.with_name(f"{number}.opt.yaml"))
        job = daemon.run_job("remarks", corpus_dir=folder, cache=0)
        rows = count_lines(daemon, job["results"]["remarks"]["url"] + ".csv") - 1
        peak = daemon.peak_memory() / MIB
    require_equal([("rows", rows)], {"rows": REMARK_FILES * REMARKS_PER_FILE})
    return memory_outcome(f"all {rows:,} lines of the CSV", peak)


def load(url: str) -> tuple[float, float]:
    """Requests a second, and the milliseconds within which 99% were answered."""
    report = run("wrk", "-t1", f"-c{CONNECTIONS}", f"-d{LOAD_SECONDS}s", "--latency",
                 url).stdout.decode()
    rate = re.search(r"Requests/sec:\s+([\d.]+)", report)
    latency = re.search(r"99%\s+([\d.]+)(us|ms|s)\b", report)
    if not rate or not latency or "Non-2xx" in report or "Socket errors" in report:
        raise Disagreement(f"not every request was answered:\n{report}")
    return float(rate[1]), float(latency[1]) * {"us": 0.001, "ms": 1, "s": 1000}[latency[2]]


@contextmanager
def bare_server(reply: str) -> Iterator[str]:
    with compiled("bare_server.c", "-lmicrohttpd") as program:
        with subprocess.Popen([program, reply], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as server:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"


@benchmark(f"job status, {CONNECTIONS} connections")
def status_rate(bench: Bench) -> Outcome:
    # A daemon of its own, because its log grows by a line for each request.
    with Daemon() as daemon:
        path = f"/v1/jobs/{daemon.run_job('properties', SAMPLE)['id']}"
        with bare_server(daemon.get(path).expect(200).text) as bare_url:
            bare, ours = (statistics.median(load(url + path)[0] for _ in range(bench.runs))
                          for url in (bare_url, daemon.url))
    return Outcome("every reply is a 200", f"{bare:.0f}/s", f"{ours:.0f}/s", f"{ours / bare:.2f}x",
                   floor="1.00x")


@benchmark("job status, every worker busy")
def status_latency(bench: Bench) -> Outcome:
    with (tempfile.TemporaryDirectory() as folder,
          Daemon("--corpus-root", folder, "--workers", CORES) as daemon):
        job = workloads.start_running(daemon, workloads.endless_corpus(Path(folder)))
        url = f"{daemon.url}/v1/jobs/{job['id']}"
        latencies = [load(url)[1] for _ in range(bench.runs)]
        if f"\nirstatd_workers_busy {CORES}\n" not in daemon.get("/metrics").text:
            raise Disagreement("the workers did not stay busy")
    latency, target = statistics.median(latencies), f"{LATENCY_TARGET_MS} ms"
    return Outcome("the 99th percentile, with the workers still busy", daemon=f"{latency:.1f} ms",
                   target=target, verdict=verdict(latency <= LATENCY_TARGET_MS))


@benchmark("a module of 100 KB, uploaded")
def small_upload(bench: Bench) -> Outcome:
    length, repeats = 1430, 20
    with tempfile.TemporaryDirectory() as folder:
        module = inputs.assemble(Path(folder, "a.bc"), workloads.chains(length))
        rows = bench.daemon.analyze("properties", module, cache=0)
        require_equal(((row["function"], row["TotalInstructionCount"]) for row in rows),
                      dict.fromkeys(workloads.FUNCTIONS, length))
        peer, ours = (
            statistics.median(timeit.repeat(work, number=1, repeat=repeats * bench.runs))
            for work in (
                lambda: run(LLVM_BINDIR / "opt", "-passes=print<func-properties>",
                            "-disable-output", module),
                lambda: bench.daemon.post("/v1/analyze/properties.csv", module,
                                          cache=0).expect(200)))
        return at_most(f"the functions' sizes; {module.stat().st_size:,} bytes", peer, ours, 1)
