"""Growth with the number of modules, up to a million."""

import os
import tempfile
import time
from pathlib import Path

from harness.client import ENDED_STATES
from harness.daemon import Daemon
from harness.inputs import assemble

from ..measure import CORES, Bench, Disagreement, Outcome, at_most, benchmark
from .cluster import runners

MODULES_IN_PROJECT = 1000
MIB = 1 << 20


def add_projects(corpus: Path, module: bytes, numbers: range) -> None:
    """Links to one file for each project, so that they take next to no disk."""
    for number in numbers:
        project = corpus / f"project-{number:04}"
        project.mkdir(parents=True)
        (project / "module-0.bc").write_bytes(module)
        for copy in range(1, MODULES_IN_PROJECT):
            os.link(project / "module-0.bc", project / f"module-{copy}.bc")


def timed_job(daemon: Daemon, corpus: Path, modules: int) -> float:
    started = time.perf_counter()
    job = daemon.submit("module_properties", corpus_dir=corpus, cache=0)
    while job["state"] not in ENDED_STATES:
        job = daemon.status(job, wait=60)
    seconds = time.perf_counter() - started
    total, = daemon.result(job, "module_properties", rollup="")
    if (total["rows"], total["TotalInstructionCount"]) != (modules, modules):
        raise Disagreement(f"{modules} modules of one instruction gave {total}")
    return seconds


def grow(daemon: Daemon, folder: Path) -> Outcome:
    module = assemble(folder / "a.bc", "define void @f() { ret void }").read_bytes()
    corpus = folder / "corpus"
    add_projects(corpus, module, range(100))
    tenth = timed_job(daemon, corpus, 100 * MODULES_IN_PROJECT)
    add_projects(corpus, module, range(100, 1000))
    whole = timed_job(daemon, corpus, 1000 * MODULES_IN_PROJECT)
    worker = max(map(daemon.peak_memory, daemon.worker_pids()))
    return at_most(f"every row; peak memory {daemon.peak_memory() // MIB} MiB, and "
                   f"{worker // MIB} MiB in the worker that listed them", tenth, whole, 12)


@benchmark("10x modules, up to a million")
def million_modules(bench: Bench) -> Outcome:
    with tempfile.TemporaryDirectory() as folder, \
            Daemon("--corpus-root", folder, "--workers", CORES) as daemon:
        return grow(daemon, Path(folder))


@benchmark("cluster, up to a million modules")
def million_modules_on_runners(bench: Bench) -> Outcome:
    with tempfile.TemporaryDirectory() as folder, runners(Path(folder)) as cluster:
        return grow(cluster.coordinator, Path(folder))
