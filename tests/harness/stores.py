"""Stored state directories, one for each version of the store, which must keep opening whole.

tests/stores/N.tar.gz holds `state/`, and in `replies.json` what the daemon that made it answered.
`make store-fixture` adds the current version's. One that exists is never made again.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from typing import Any

from . import inputs, workloads
from .client import Job
from .daemon import Daemon
from .tools import CASES, TOP

FIXTURES = TOP / "tests" / "stores"
GOOD = b"define i32 @good() {\n  ret i32 1\n}\n"
UNFINISHED_LENGTH = 50
UNFINISHED_COPIES = 400


def run_sql(daemon: Daemon, statement: str, *values: object) -> list[Any]:
    """For a daemon that is stopped."""
    with closing(sqlite3.connect(daemon.state_dir / "irstatd.db")) as database, database:
        return database.execute(statement, values).fetchall()


def version_of(daemon: Daemon) -> int:
    return run_sql(daemon, "PRAGMA user_version")[0][0]


def replies_about(daemon: Daemon, job: Job) -> dict[str, Any]:
    """The job and all of its tables. Of a refusal only the status and the code are kept."""
    job = daemon.status(job)
    tables = {}
    for url in [f"/v1/jobs/{job['id']}/errors",
                *(f"{result['url']}?partial=1" for result in job["results"].values())]:
        reply = daemon.get(url)
        tables[url] = reply.json() if reply.status == 200 else [reply.status, reply.json()["code"]]
    return {"job": job, "tables": tables}


def long_upload() -> bytes:
    module = workloads.chains(UNFINISHED_LENGTH)
    return inputs.tar({f"{number}.ll": module for number in range(UNFINISHED_COPIES)}, "xz")


def make_ended_jobs(daemon: Daemon) -> list[Job]:
    labelled = daemon.post("/v1/jobs", GOOD, {"Idempotency-Key": "stored"}, filename="good.ll",
                           **{"label.branch": "main"}).expect(202).json()
    daemon.request("PUT", f"/v1/jobs/{labelled['id']}/pin").expect(200)
    cancelled = daemon.submit("properties", long_upload(), cache=0)
    daemon.request("POST", f"/v1/jobs/{cancelled['id']}/cancel").expect(200)
    mixed = inputs.tar({"good.ll": GOOD, "cut.bc": CASES / "bad-bitcode/truncated.bc"})
    counted = daemon.submit("remark_count", CASES / "gate/base/k.opt.yaml", group_by="function")
    gate = daemon.post("/v1/gate", CASES / "gate/pr/k.opt.yaml", base=counted["id"],
                       **{"label.branch": "main"}).expect(409).json()
    joined = daemon.post(f"/v1/jobs/{counted['id']}/analyses", type="loops").expect(202).json()
    daemon.wait(joined)
    return [daemon.wait(job) for job in (
        labelled, cancelled, counted, {"id": gate["head"]},
        daemon.submit("module_properties", input=labelled["id"]),
        daemon.submit("properties,module_properties", mixed),
        daemon.submit("properties", b"not a module", filename="text"))]


def make_fixture() -> Path:
    with Daemon("--workers", 1, "--min-free-disk", "1M") as daemon:
        ended = [replies_about(daemon, job) for job in make_ended_jobs(daemon)]
        unfinished = daemon.submit("properties", long_upload(), cache=0)
        daemon.stop()
        assert run_sql(daemon, "SELECT id FROM jobs WHERE finished_at = 0") == [(unfinished["id"],)]
        replies = daemon.folder / "replies.json"
        replies.write_text(json.dumps({"ended": ended, "unfinished": unfinished}, indent=1))
        path = FIXTURES / f"{version_of(daemon)}.tar.gz"
        with tarfile.open(path, "x:gz") as archive:
            archive.add(daemon.state_dir, "state")
            archive.add(replies, replies.name)
        return path


if __name__ == "__main__":
    print(make_fixture())
