"""What going through NATS costs, and how much one coordinator takes in."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness import inputs
from harness.cluster import Cluster
from harness.daemon import Daemon

from ..measure import CORES, Bench, Disagreement, Outcome, benchmark, verdict
from .optimizing import sample_of_postgres, scratch

LEAST_SHARE = 0.85


@contextmanager
def runners(corpus_root: Path) -> Iterator[Cluster]:
    """As many runners of one worker as the local daemon has workers."""
    with Cluster("--corpus-root", corpus_root) as cluster:
        cluster.start_coordinator()
        for _ in range(CORES):
            cluster.join()
        yield cluster


def processor_seconds(daemon: Daemon) -> float:
    """Of a daemon and its workers, living or ended."""
    stats = [Path(f"/proc/{pid}/stat").read_text() for pid in (daemon.pid, *daemon.worker_pids())]
    ticks = sum(int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


@benchmark("cluster, module_properties_O3")
def two_runners(bench: Bench) -> Outcome:
    analysis = "module_properties_O3"
    with sample_of_postgres(bench, 100) as folder, runners(bench.corpus) as cluster:
        spread = replace(bench, daemon=cluster.coordinator)
        rows = bench.rows(analysis, folder)
        if spread.rows(analysis, folder) != rows:
            raise Disagreement("the runners' rows are not the local ones")
        local, remote = bench.time_daemon(analysis, folder), spread.time_daemon(analysis, folder)
    target = f"{LEAST_SHARE:.0%}"
    return Outcome(f"{len(rows):,} rows, against local workers", f"{local:.3f} s",
                   f"{remote:.3f} s", f"{local / remote:.0%}", target,
                   verdict(local / remote >= LEAST_SHARE))


def empty_functions(count: int) -> str:
    return "".join(f"define void @f{number}() {{\n  ret void\n}}\n" for number in range(count))


def absorb(bench: Bench, analysis: str, module: Path, copies: int, functions: int,
           counted: str) -> Outcome:
    """The runners share the coordinator's cores, so its own time says more than the clock."""
    for number in range(1, copies):
        os.link(module, module.with_stem(str(number)))
    rows = copies * functions
    with runners(bench.corpus) as cluster:
        coordinator = cluster.coordinator
        started, used = time.perf_counter(), processor_seconds(coordinator)
        job = coordinator.run_job(analysis, corpus_dir=module.parent, cache=0)
        seconds, used = time.perf_counter() - started, processor_seconds(coordinator) - used
        shards = sum(entry["shards_done"] for entry in cluster.listed().values())
    if job["results"][analysis].get("rows") != rows:
        raise Disagreement(f"there are not {rows} rows: {job}")
    count = {"shards": shards, "rows": rows}[counted]
    return Outcome(f"{count:,} {counted}: {count / seconds:,.0f} a second, and {count / used:,.0f} "
                   "a second of the coordinator's processor time", daemon=f"{seconds:.3f} s")


@benchmark("cluster, shards absorbed")
def shards_absorbed(bench: Bench) -> Outcome:
    """A long comment makes a module look costly enough for a shard of its own."""
    with scratch(bench) as folder:
        (folder / "0.ll").write_text(empty_functions(1) + ";" * 200_000)
        return absorb(bench, "post_opt_properties", folder / "0.ll", 2000, 1, "shards")


@benchmark("cluster, rows absorbed")
def rows_absorbed(bench: Bench) -> Outcome:
    with scratch(bench) as folder:
        module = inputs.assemble(folder / "0.bc", empty_functions(2000))
        return absorb(bench, "module_properties", module, 1000, 2000, "rows")
