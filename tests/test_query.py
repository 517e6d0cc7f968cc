"""SQL on jobs' results, and the `having` and `header` of tables."""

import re
import statistics
from urllib.parse import urlencode

import pytest

from harness import inputs
from harness.tools import CASES, TOP

COMPILE = CASES / "parquet"


@pytest.fixture(scope="module")
def job(daemon):
    return daemon.run_job("modules,module_properties,function_fingerprints,"
                          "module_instruction_distribution", corpus_dir=COMPILE)["id"]


@pytest.fixture
def ask(daemon, job):
    return lambda sql, **query: [tuple(row.values()) for row in daemon.get(
        "/v1/query", sql=sql, job=job, **query).rows()]


@pytest.mark.parametrize("join", [
    "JOIN module_properties USING (project, module)", "NATURAL JOIN Module_Properties",
    "AS m, module_properties AS p WHERE m.project = p.project AND m.module = p.module"])
def test_a_join(ask, join):
    assert ask(f"SELECT license, count(*) FROM modules {join} GROUP BY 1 ORDER BY 1") == [
        (None, 11), ("Apache-2.0", 3), ("MIT", 6)]


def test_a_whole_table_is_the_result(daemon, job):
    for table in ("modules", "module_properties"):
        assert daemon.get("/v1/query", job=job, sql=f"/**/; select * from {table};"
                          ).json() == daemon.get(f"/v1/jobs/{job}/results/{table}").json()


def test_a_join_of_large_tables_ends(daemon, tmp_path):
    """With no index, each of these would compare 10^10 pairs, and pass the time limit."""
    module = inputs.assemble(tmp_path / "a.bc", "".join(
        f"define void @f{number}() {{ ret void }}\n" for number in range(100_000)))
    job = daemon.run_job("module_properties", module)["id"]
    for rest in ("JOIN b.module_properties USING (function)",
                 "LEFT JOIN b.module_properties AS o ON o.function = p.function",
                 "FULL JOIN b.module_properties AS o ON o.function = p.function",
                 "WHERE EXISTS (SELECT 1 FROM b.module_properties o WHERE o.function = p.function)",
                 "WHERE function IN (SELECT function FROM b.module_properties)"):
        assert daemon.get("/v1/query", sql=f"SELECT count(*) n FROM module_properties p {rest}",
                          job=job, **{"job.b": job}).rows() == [{"n": 100_000}]


def test_the_added_functions(ask):
    sizes = [size for size, in ask("SELECT bytes FROM modules")]
    assert ask("SELECT median(bytes), quantile(bytes, 0.3), stddev(bytes) FROM modules") == [
        pytest.approx((statistics.median(sizes),
                       statistics.quantiles(sizes, n=10, method="inclusive")[2],
                       statistics.stdev(sizes)))]
    assert ask("SELECT median(NULL), stddev(1), demangle('_Z1fi'), demangle(NULL), "
               "'abc' REGEXP 'b.$', 'abc' REGEXP '^b'") == [(None, None, "f(int)", None, 1, 0)]


def test_columns_get_one_type_and_a_name_of_their_own(daemon, job):
    table = daemon.get("/v1/query", job=job, sql="SELECT 1 a, 1 a, 1 c UNION ALL SELECT 2, 0.5, 'x'"
                       ).expect(200).json()
    assert [(column["name"], column["type"]) for column in table["columns"]] == [
        ("a", "integer"), ("a_2", "real"), ("c", "text")]
    assert table["rows"] == [{"a": 1, "a_2": 1, "c": "1"}, {"a": 2, "a_2": 0.5, "c": "x"}]


def test_numbers_past_63_bits_keep_their_digits(daemon):
    job = daemon.run_job("remarks", corpus_dir=CASES / "big-numbers")
    rows = daemon.get("/v1/query", job=job["id"], sql="SELECT hotness FROM remarks").rows()
    assert [str(row["hotness"]) for row in rows] == [
        str(row["hotness"]) for row in daemon.result(job, "remarks")]


@pytest.mark.parametrize("sql, cause", [
    ("SELECT 'é',\n  'é' FORM modules", "line 2, column 12"),
    ('SELECT "licence" FROM modules', "line 1, column 8: no such column"),
    ("SELECT * FROM properties", "there are modules, module_properties"),
    ("SELECT 1; SELECT 2", "one SELECT"), ("", "one SELECT"), ("SELECT ?", "parameter"),
    ("DELETE FROM modules", "one SELECT"), ("ATTACH 'x.db' AS x", "one SELECT"),
    ("SELECT * FROM pragma_database_list", "not authorized"),
    ("PRAGMA database_list", "one SELECT"), ("VACUUM INTO 'x.db'", "one SELECT"),
    ("SELECT load_extension('x')", "not authorized"), ("SELECT matches(1, 2)", "not authorized"),
    ("SELECT median(license) FROM modules", "text"), ("SELECT quantile(1, 2)", "fraction"),
    ("SELECT 'a' REGEXP '('", "parenthesis"), ("SELECT zeroblob(1e9)", "too big"),
    ("SELECT sum(9223372036854775807) FROM modules", "overflow")])
def test_bad_sql(daemon, job, sql, cause):
    reply = daemon.get("/v1/query", job=job, sql=sql)
    assert cause in reply.problem(400, "bad_parameter")["detail"]


def test_every_way_to_post(daemon, job):
    sql = "SELECT count(*) + 1 AS n -- a&b=c\r\nFROM modules"
    for reply in (daemon.post("/v1/query", b"\xef\xbb\xbf" + sql.encode(), job=job),
                  daemon.post("/v1/query", urlencode({"job": job, "sql": sql}).encode()),
                  daemon.post_json("/v1/query", {"job": job, "sql": sql, "limit": 1}),
                  daemon.post_form("/v1/query", {"sql": sql.encode()}, job=job)):
        assert reply.rows() == [{"n": 6}]


def test_a_partial_result_is_refused_until_asked_for(daemon):
    job = daemon.run_job("modules", inputs.tar({"a.ll": TOP / "etc/sample.ll", "b.bc": "?"}))["id"]
    sql = "SELECT count(*) AS n FROM modules"
    daemon.get("/v1/query", job=job, sql=sql).problem(422, "partial_result")
    assert daemon.get("/v1/query", job=job, sql=sql, partial=1).rows() == [{"n": 1}]
    assert daemon.get("/v1/query", job=job, sql="SELECT module FROM errors").rows() == [
        {"module": "b.bc"}]


def test_a_reader_may_query_within_the_limits(start_daemon, tmp_path):
    tokens = {scope: scope * 8 for scope in ("read", "write")}
    (tmp_path / "tokens").write_text("".join(f"{tokens[scope]} {scope}\n" for scope in tokens))
    daemon = start_daemon("--token-file", tmp_path / "tokens", "--time-limit", 2)
    reader, writer = ({"Authorization": f"Bearer {token}"} for token in tokens.values())
    job = daemon.post("/v1/jobs", None, writer, type="modules", corpus_dir=COMPILE).json()["id"]
    daemon.get(f"/v1/jobs/{job}", reader, wait=60).expect(200)
    endless = b"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n"
    daemon.post("/v1/query", endless, reader, job=job).problem(422, "time_limit")


def test_the_queries_of_the_manual(ask):
    queries = re.findall(r"```sql\n(.*?)```", (TOP / "docs/datasets.md").read_text(), re.S)
    assert len(queries) == 3
    assert all(ask(sql) for sql in queries)


def test_having_and_header(daemon, job):
    path = f"/v1/jobs/{job}/results/module_properties"
    totals = daemon.get(path, rollup="project,module").rows()
    least = totals[2]["TotalInstructionCount"]
    kept = daemon.get(path + ".csv", rollup="project,module", columns="project,rows", header=0,
                      having=[f"TotalInstructionCount:ge:{least}", "project:ne:x"])
    assert kept.expect(200).text == "c,4\ncpp,5\ncpp,6\n"
    daemon.get(path, rollup="project", having="function:eq:f").problem(400, "unknown_column")


def test_the_command(irstat):
    sql = ("SELECT count(*) AS modules FROM function_fingerprints "
           "WHERE fingerprint IN (SELECT fingerprint FROM train.function_fingerprints)")
    assert irstat("query", sql, COMPILE / "c", f"train={COMPILE}").expect().out == "modules\n9\n"
    irstat("query", "SELECT project, module FROM modules WHERE license = 'MIT'", COMPILE,
           "-o", "keep.csv").expect()
    irstat("export", COMPILE, "--table=keep.csv", "-o", "kept.parquet").expect()
    assert irstat("modules", "kept.parquet", "--columns=license,package", "--header=0").expect(
        ).out == "MIT,alpha\nMIT,beta\n"
    assert "line 1" in irstat("query", "SELECT x FROM modules", COMPILE).expect(3).err
