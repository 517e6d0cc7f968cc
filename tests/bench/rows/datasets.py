"""Parquet beside loose files, a rehearsal of ComPile, and merges of ten million names."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import inputs, parquet
from harness.client import ENDED_STATES, Job
from harness.daemon import Daemon
from harness.tools import wait_until

from ..measure import CORES, Bench, Disagreement, Outcome, at_most, benchmark, files_in, verdict
from .cluster import processor_seconds, runners
from .optimizing import scratch

MB = 10**6
MIB = 1 << 20
SHARD_BYTES = 500 * MB
SHARDS = 20
LEAST_MB_A_CORE = 100
# As the dataset's process_to_parquet.py writes a shard.
WRITE = """
paths, output, codec = given
pq.write_table(pa.table({"content": [open(path, "rb").read() for path in paths],
                         "license_expression": ["PostgreSQL"] * len(paths),
                         "language": ["c"] * len(paths)}), output, compression=codec)
"""
QUERY = ("SELECT language, count(*) AS functions, median(TotalInstructionCount) AS median "
         "FROM modules JOIN module_properties USING (project, module) GROUP BY 1")


def write_shard(paths: list[Path], output: Path, codec: str) -> None:
    if not parquet.is_installed():
        raise Disagreement(parquet.MISSING)
    output.parent.mkdir()
    parquet.pyarrow(WRITE, (list(map(str, paths)), str(output), codec))


def against_loose_files(bench: Bench, codec: str) -> Outcome:
    loose = bench.corpus / "bitcode/postgres"
    with scratch(bench) as folder:
        write_shard(files_in(loose, "*.bc"), folder / "c/train-0.parquet", codec)
        totals = [bench.rows("module_properties", path, rollup="") for path in (loose, folder)]
        if totals[0] != totals[1]:
            raise Disagreement(f"the totals differ: {totals}")
        return at_most("the total of each column", bench.time_daemon("module_properties", loose),
                       bench.time_daemon("module_properties", folder), 1)


benchmark("Parquet, uncompressed")(lambda bench: against_loose_files(bench, "none"))
benchmark("Parquet, snappy")(lambda bench: against_loose_files(bench, "snappy"))


@contextmanager
def compile_shards(bench: Bench) -> Iterator[tuple[Path, int]]:
    """The folder, and its number of functions. Links to one shard stay in the page cache."""
    loose = bench.corpus / "bitcode/postgres"
    paths = files_in(loose, "*.bc")
    repeats = SHARD_BYTES // sum(path.stat().st_size for path in paths) + 1
    total, = bench.rows("module_properties", loose, rollup="")
    with scratch(bench) as folder:
        write_shard(paths * repeats, folder / "c/train-0.parquet", "none")
        for number in range(1, SHARDS):
            os.link(folder / "c/train-0.parquet", folder / f"c/train-{number}.parquet")
        yield folder, int(total["rows"]) * repeats * SHARDS


def start(daemon: Daemon, folder: Path) -> Job:
    """Returns when half of the job is done."""
    job = daemon.submit("modules,module_properties", corpus_dir=folder, cache=0)

    def is_half_done() -> bool:
        time.sleep(0.2)
        counts = daemon.status(job)["inputs"]
        return 0 < (counts["total"] or 0) <= 2 * counts["succeeded"]

    wait_until(is_half_done, "half of the job is done")
    return job


def wait(daemon: Daemon, job: Job) -> Job:
    while job["state"] not in ENDED_STATES:
        job = daemon.status(job, wait=60)
    return job


def peak_mib(daemon: Daemon) -> str:
    worker = max(map(daemon.peak_memory, daemon.worker_pids()), default=0)
    return f"peak {daemon.peak_memory() // MIB} MiB, and {worker // MIB} MiB in a worker"


def report(daemon: Daemon, job: Job, started: float, folder: Path, functions: int) -> Outcome:
    wait(daemon, job)
    seconds = time.perf_counter() - started
    rows = daemon.get("/v1/query", job=job["id"], sql=QUERY).rows()
    asked = time.perf_counter() - started - seconds
    if [row["functions"] for row in rows] != [functions]:
        raise Disagreement(f"there are {functions} functions, and the query gave {rows}")
    size = sum(path.stat().st_size for path in files_in(folder, "*.parquet"))
    rate = size / MB / seconds / CORES
    return Outcome(f"{size / 1e9:.1f} GB and {functions:,} functions, joined in {asked:.1f} s; "
                   f"{peak_mib(daemon)}; {processor_seconds(daemon):.0f} s of its processor time",
                   daemon=f"{seconds:.1f} s", ratio=f"{rate:.0f} MB/s",
                   target=f"{LEAST_MB_A_CORE} a core", verdict=verdict(rate >= LEAST_MB_A_CORE))


@benchmark("ComPile, with the daemon killed")
def on_one_machine(bench: Bench) -> Outcome:
    with compile_shards(bench) as (folder, functions), \
            Daemon("--corpus-root", folder, "--workers", CORES) as daemon:
        started = time.perf_counter()
        job = start(daemon, folder)
        daemon.kill()
        daemon.start()
        return report(daemon, job, started, folder, functions)


@benchmark("ComPile on runners, with one killed")
def on_runners(bench: Bench) -> Outcome:
    with compile_shards(bench) as (folder, functions), runners(folder) as cluster:
        started = time.perf_counter()
        job = start(cluster.coordinator, folder)
        cluster.runners[0].kill()
        cluster.join()
        return report(cluster.coordinator, job, started, folder, functions)


@benchmark("instantiations, ten million names")
def many_names(bench: Bench) -> Outcome:
    modules, functions = 100, 100_000
    with scratch(bench) as folder, Daemon("--corpus-root", folder, "--workers", CORES) as daemon:
        module = inputs.assemble(folder / "0.bc", "".join(
            f"define void @XXXX{number}() {{ ret void }}\n" for number in range(functions)))
        content = module.read_bytes()
        for number in range(1, modules):
            module.with_stem(str(number)).write_bytes(content.replace(b"XXXX", b"f%03d" % number))
        started = time.perf_counter()
        job = wait(daemon, daemon.submit("instantiations", corpus_dir=folder, cache=0))
        if job["results"]["instantiations"].get("rows") != modules * functions:
            raise Disagreement(f"there are not {modules * functions} rows: {job}")
        return Outcome(f"the number of rows; {peak_mib(daemon)}",
                       daemon=f"{time.perf_counter() - started:.1f} s")
