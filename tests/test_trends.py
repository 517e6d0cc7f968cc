"""/v1/trends, against sums of each job's own rows."""

import os
import uuid
from pathlib import Path

import pytest

from harness import inputs


@pytest.fixture
def project() -> dict[str, str]:
    return {"label.project": str(uuid.uuid4())}


def remark(**arguments: int) -> bytes:
    listed = [f"{key}: '{value}'" for key, value in arguments.items()]
    return inputs.yaml_remark("Analysis", "p", "N", "f", listed).encode()


def test_trend_totals_each_whole_job_in_order(daemon, cases, project):
    base, change = cases / "gate/base/k.opt.yaml", cases / "gate/pr/k.opt.yaml"
    jobs = [daemon.run_job("function_size", base, **project),
            daemon.run_job("function_size", change, **project, **{"label.commit": "=b"})]
    damaged = inputs.tar({"a.opt.yaml": base, "b.opt.yaml": base.read_bytes() + b"--- !Missed\n["})
    assert daemon.run_job("function_size", damaged, **project)["state"] == "partial"
    daemon.run_job("loops", base, **project)
    daemon.run_job("function_size", base)

    def trend(**query: object) -> list[dict]:
        return daemon.get("/v1/trends/function_size", **project, **query).rows()

    assert list(trend()[0])[:5] == ["job", "time", "label.project", "label.commit", "rows"]
    for point, job, commit in zip(trend(), jobs, [None, "=b"], strict=True):
        rows = daemon.result(job, "function_size")
        assert point["instructions"] == sum(row["instructions"] for row in rows) > 0
        assert point == {"job": job["id"], "time": job["created_at"], **project,
                         "label.commit": commit,
                         **daemon.result(job, "function_size", rollup="")[0]}
    assert trend(where="function:contains:digest", columns="rows") == [{"rows": 1}] * 2
    assert trend(where="function:eq:mix(int)", demangle=1)[1]["rows"] == 1
    assert trend(where="function:eq:none", columns="instructions") == [{"instructions": 0}] * 2
    assert trend(where=["label.commit:eq:=b", "function:contains:digest"],
                 columns="job,rows") == [{"job": jobs[1]["id"], "rows": 1}]
    assert trend(sort="-label.commit", limit=1)[0]["job"] == jobs[1]["id"]
    table = daemon.get("/v1/trends/function_size.csv", **project).csv_rows()
    assert [row["label.commit"] for row in table] == ["", "'=b"]


def test_trend_has_every_jobs_columns(daemon, project):
    for body in (remark(A=1) + remark(A=2), remark(B=5, time=7)):
        assert daemon.run_job("remark_keys", body, **project)["state"] == "succeeded"
    assert daemon.get("/v1/trends/remark_keys", columns="A,B,result.time", **project).rows() == [
        {"A": 3, "B": 0, "result.time": 0}, {"A": 0, "B": 5, "result.time": 7}]


def test_trend_of_nothing_is_empty_and_mistakes_are_named(daemon, cases, project):
    assert daemon.get("/v1/trends/function_size", columns="instructions", **project).rows() == []
    daemon.run_job("function_size", cases / "gate/base/k.opt.yaml", **project)
    for query in ({"where": "functoin:eq:f"}, {"columns": "instuctions"}):
        daemon.get("/v1/trends/function_size", **project, **query).problem(400, "unknown_column")
    daemon.get("/v1/trends/loop").problem(400, "unknown_type")
    daemon.get("/v1/trends/remarks_yaml").problem(400, "bad_parameter")
    daemon.get("/v1/trends/loops", partial=1).problem(400, "unknown_parameter")


def test_trend_totals_are_cached_and_damage_is_a_miss(daemon, project):
    kept = daemon.run_job("remark_keys", remark(A=1), **project)
    unkept = daemon.run_job("remark_keys", remark(A=2), cache=0, **project)

    def entries(job: dict) -> list[Path]:
        return list((daemon.state_dir / "cache").glob(f"totals-{job['id']}-*"))

    def trend(**query: object) -> list[int]:
        return [row["A"] for row in daemon.get("/v1/trends/remark_keys", **project, **query).rows()]

    assert trend() == [1, 2]
    [entry] = entries(kept)
    assert entries(unkept) == []
    whole = entry.read_bytes()
    os.utime(entry, (entry.stat().st_mtime - 5,) * 2)
    before = entry.stat()
    assert trend() == [1, 2]
    assert entry.stat().st_ino == before.st_ino and entry.stat().st_mtime > before.st_mtime
    entry.write_bytes(whole[:-1])
    assert trend() == [1, 2]
    assert entry.read_bytes() == whole
    for condition, totals in {"A:gt:1": [0, 2], "A:gt:0": [1, 2], "A:eq:1": [1, 0]}.items():
        assert trend(where=condition) == trend(where=condition) == totals
