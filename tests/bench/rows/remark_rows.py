"""Every remark as a row, rolled up, beside opt-stats.py."""

import re
import sys

from harness.tools import LLVM_BINDIR, run

from ..measure import Bench, Outcome, benchmark, require_equal, speedup


@benchmark("remarks by pass and name")
def rolled_up(bench: Bench) -> Outcome:
    path = bench.corpus / "remarks/base/stb"
    command = [sys.executable, LLVM_BINDIR.parent / "share/opt-viewer/opt-stats.py", "-n"]
    total = re.search(rb"Total number of remarks +(\d+)", run(*command, path).stdout)
    query = {"unique": 1, "rollup": "pass,name"}
    ours = sum(int(row["rows"]) for row in bench.rows("remarks", path, **query))
    require_equal([("total", ours)], {"total": int(total[1]) if total else None})
    return speedup(f"{ours:,} distinct remarks", bench.time_peer(command, [[path]]),
                   bench.time_daemon("remarks", path, **query), 8, 16)
