"""The cache, beside the first run that filled it."""

import time

from harness.daemon import Daemon

from ..measure import CORES, Bench, Disagreement, Outcome, benchmark, at_least


def timed_run(daemon: Daemon, bench: Bench) -> tuple[float, bytes]:
    started = time.perf_counter()
    reply = daemon.post("/v1/analyze/module_properties_O3.csv",
                        corpus_dir=bench.corpus / "bitcode/postgres").expect(200)
    return time.perf_counter() - started, reply.body


@benchmark("module_properties_O3 again, cached")
def cached_again(bench: Bench) -> Outcome:
    with Daemon("--corpus-root", bench.corpus, "--workers", CORES) as daemon:
        first_seconds, first = timed_run(daemon, bench)
        daemon.restart()
        second_seconds, second = timed_run(daemon, bench)
    if second != first:
        raise Disagreement("the cached result is not the first one")
    return at_least(f"all {len(first):,} bytes", first_seconds, second_seconds, 30)
