"""How soon the web page shows a large table."""

import json
import statistics

from harness.tools import TOP, run

from ..measure import Bench, Outcome, benchmark, require_equal, verdict

TARGET_SECONDS = 1


@benchmark("web page, first rows of a build's remarks")
def first_rows(bench: Bench) -> Outcome:
    job = bench.daemon.run_job("remarks", corpus_dir=bench.corpus / "remarks/base")
    shown = json.loads(run("node", TOP / "tests/page/first_rows.js",
                           f"{bench.daemon.url}/#/jobs/{job['id']}/remarks", bench.runs).stdout)
    rows = f"{job['results']['remarks']['rows']:,} rows"
    require_equal([("count", shown["count"])], {"count": f"1–50 of {rows}"})
    seconds, target = statistics.median(shown["seconds"]), f"{TARGET_SECONDS} s"
    return Outcome(f"it counts {rows}; cold browser cache", daemon=f"{seconds:.3f} s",
                   target=target, verdict=verdict(seconds <= TARGET_SECONDS))
