"""What going through NATS costs, and how much one coordinator takes in."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness import inputs
from harness.cluster import Cluster

from ..measure import CORES, Bench, Disagreement, Outcome, benchmark
from .optimizing import sample_of_postgres, scratch

LEAST_SHARE = 0.85


@contextmanager
def runners(bench: Bench) -> Iterator[Cluster]:
    """As many runners of one worker as the local daemon has workers."""
    with Cluster("--corpus-root", bench.corpus) as cluster:
        cluster.start_coordinator()
        for _ in range(CORES):
            cluster.join()
        yield cluster


def processor_seconds(pid: int) -> float:
    """Of all its threads, without its workers."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@benchmark("cluster, module_properties_O3")
def two_runners(bench: Bench) -> Outcome:
    analysis = "module_properties_O3"
    with sample_of_postgres(bench, 100) as folder, runners(bench) as cluster:
        spread = replace(bench, daemon=cluster.coordinator)
        rows = bench.rows(analysis, folder)
        if spread.rows(analysis, folder) != rows:
            raise Disagreement("the runners' rows are not the local ones")
        local, remote = bench.time_daemon(analysis, folder), spread.time_daemon(analysis, folder)
    target = f"{LEAST_SHARE:.0%}"
    return Outcome(f"{len(rows):,} rows, against local workers", f"{local:.3f} s",
                   f"{remote:.3f} s", f"{local / remote:.0%}", target, target,
                   "final met" if local / remote >= LEAST_SHARE else "MISSED")


def absorb(bench: Bench, folder: Path, jobs: int, rows_each: int) -> tuple[int, float, float]:
    """The shards of so many jobs, the time that they took, and the coordinator's processor time."""
    with runners(bench) as cluster:
        coordinator = cluster.coordinator
        started, used = time.perf_counter(), processor_seconds(coordinator.pid)
        submitted = [coordinator.submit("module_properties", corpus_dir=folder, cache=0)
                     for _ in range(jobs)]
        for job in map(coordinator.wait, submitted):
            if job["results"]["module_properties"].get("rows") != rows_each:
                raise Disagreement(f"there are not {rows_each} rows: {job}")
        seconds, used = time.perf_counter() - started, processor_seconds(coordinator.pid) - used
        return sum(entry["shards_done"] for entry in cluster.listed().values()), seconds, used


def absorbed(count: int, what: str, seconds: float, used: float) -> Outcome:
    """The runners share the coordinator's cores, so its own time says more than the clock."""
    return Outcome(f"{count:,} {what}: {count / seconds:,.0f} a second, and {count / used:,.0f} "
                   "a second of the coordinator's processor time", daemon=f"{seconds:.3f} s")


@contextmanager
def empty_functions(bench: Bench, modules: int, functions: int) -> Iterator[Path]:
    text = "".join(f"define void @f{number}() {{\n  ret void\n}}\n" for number in range(functions))
    with scratch(bench) as folder:
        first = inputs.assemble(folder / "0.bc", text)
        for number in range(1, modules):
            os.link(first, folder / f"{number}.bc")
        yield folder


@benchmark("cluster, shards absorbed")
def shards_absorbed(bench: Bench) -> Outcome:
    with empty_functions(bench, modules=200, functions=20) as folder:
        shards, seconds, used = absorb(bench, folder, jobs=100, rows_each=200 * 20)
    return absorbed(shards, "shards", seconds, used)


@benchmark("cluster, rows absorbed")
def rows_absorbed(bench: Bench) -> Outcome:
    rows = 1000 * 2000
    with empty_functions(bench, modules=1000, functions=2000) as folder:
        _, seconds, used = absorb(bench, folder, jobs=1, rows_each=rows)
    return absorbed(rows, "rows", seconds, used)
