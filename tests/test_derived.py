"""Queries and comparisons run under the limits of an analysis, and stop when nobody waits."""

from contextlib import ExitStack
from urllib.parse import urlencode

import pytest

from harness.tools import CASES, wait_until

BACKTRACKING = {"where": "function:matches:^(b+)+$"}
BUILD = CASES / "gate/base/k.opt.yaml"


def slow_table(daemon, count):
    """The path of a table in which BACKTRACKING takes milliseconds for each row."""
    module = "".join(f"define void @{'b' * 16}{number}() {{\n  ret void\n}}\n"
                     for number in range(count))
    return f"/v1/jobs/{daemon.run_job('properties', module.encode())['id']}/results/properties"


def test_query_ends_at_the_time_limit(start_daemon):
    daemon = start_daemon()
    path = slow_table(daemon, 20_000)
    daemon.flags += ["--time-limit", "0.5"]
    daemon.restart()
    assert "--time-limit" in daemon.get(path, **BACKTRACKING).problem(422, "time_limit")["detail"]
    assert len(daemon.get(path, sort="-function", limit=3).rows()) == 3


@pytest.mark.parametrize("end", ["clients leave", "daemon stops"])
def test_queries_hold_up_nothing_and_end_with_their_clients(start_daemon, end):
    daemon = start_daemon("--workers", 2)
    path = slow_table(daemon, 100_000)
    base = daemon.run_job("loops", BUILD)["id"]
    with ExitStack() as clients:
        for _ in range(30):
            connection = clients.enter_context(daemon.connect())
            connection.sendall(f"GET {path}?{urlencode(BACKTRACKING)} HTTP/1.1\r\n\r\n".encode())
        # Each query takes minutes, so any of these would time out if it waited for one.
        assert daemon.get("/v1/jobs").json()["total"] == 2
        assert daemon.post("/v1/gate", BUILD, base=base).json()["verdict"] == "pass"
        if end == "daemon stops":
            daemon.restart()
    if end == "clients leave":
        wait_until(lambda: daemon.log().count(f"{path} 499") == 30, "all are released")
    assert len(daemon.get(path, sort="-function", limit=3).rows()) == 3


def test_comparison_is_kept_in_the_cache(start_daemon):
    daemon = start_daemon()
    base, head = (daemon.run_job("function_size", CASES / f"gate/{side}/k.opt.yaml")["id"]
                  for side in ("base", "pr"))

    def compare():
        rows = daemon.get("/v1/compare/function_size", base=base, head=head).rows()
        kept = (daemon.state_dir / "cache").glob("comp*")
        return rows, {path: path.stat().st_ino for path in kept}

    rows, entries = compare()
    assert rows and len(entries) == 1
    assert compare() == (rows, entries)
    [entry] = entries
    entry.write_bytes(entry.read_bytes()[:-9])
    assert compare()[0] == rows
