"""What serving costs, apart from any analysis."""

import tarfile
from collections.abc import Iterator

from harness import inputs
from harness.daemon import Daemon
from harness.tools import TOP

from ..measure import Bench, Outcome, benchmark, require_equal

MIB = 1 << 20
UPLOAD_MIB = 2048
MEMORY_TARGET_MIB = 64
SAMPLE = TOP / "etc/sample.ll"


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
    target = f"{MEMORY_TARGET_MIB} MiB"
    return Outcome("the rows of its last member", daemon=f"{peak:.1f} MiB", first_target=target,
                   final_target=target,
                   verdict="final met" if peak < MEMORY_TARGET_MIB else "MISSED")
