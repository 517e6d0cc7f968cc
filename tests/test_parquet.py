"""Parquet as a container of modules, and as a format of tables."""

import hashlib
import itertools
import json

import pytest

from harness import inputs, parquet
from harness.cluster import Cluster
from harness.tools import CASES

needs_oracles = pytest.mark.skipif(not parquet.is_installed(), reason=parquet.MISSING)
COMPILE = CASES / "parquet"
WRITE = """
columns, files = given
table = pa.table({name: pa.array(values) for name, values in columns.items()})
for path, options in files.items():
    pq.write_table(table, path, **options)
"""


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    """With nulls and repeats, and more than one block of a delta encoding."""
    folder = tmp_path_factory.mktemp("modules")
    modules = [inputs.assemble(folder / "m.bc", "".join(
        f"define void @f{number}() {{ ret void }}\n" for number in range(count))).read_bytes()
        for count in range(1, 6)]
    return [None if row % 7 == 3 else modules[row % 5] for row in range(300)]


def write(columns, files):
    parquet.pyarrow(WRITE, (columns, {str(path): options for path, options in files.items()}))


def hashes(rows, file):
    return [(int(row["module"].split("/")[-1]), row["sha256"]) for row in rows
            if row["module"].startswith(f"{file}/")]


def expected(contents):
    return [(row, sha256(content)) for row, content in enumerate(contents) if content]


def test_compile_as_it_is_published(daemon):
    job = daemon.run_job("modules,module_properties", corpus_dir=COMPILE, cache=0)
    assert job["inputs"]["direct"] == 5
    assert [row["rows"] for row in daemon.result(job, "module_properties", rollup="project,module")
            ] == [2, 3, 4, 5, 6]
    rows = daemon.result(job, "modules")
    assert [(row["project"], row["module"], row["language"], row["license"], row["package"])
            for row in rows] == [("c", "train-0.parquet/0", "c", "MIT", "alpha"),
                                 ("c", "train-0.parquet/1", "c", "Apache-2.0", "alpha"),
                                 ("c", "train-0.parquet/2", "c", "MIT", "beta"),
                                 ("cpp", "train-0.parquet/0", "cpp", None, None),
                                 ("cpp", "train-0.parquet/1", "cpp", None, None)]
    assert daemon.analyze("modules", corpus_dir=COMPILE, language_filter="C++") == rows[3:]
    packed = inputs.tar({"x/train-0.parquet": COMPILE / "c/train-0.parquet"}, "gz")
    assert [row["sha256"] for row in daemon.analyze("modules", packed)] == [
        row["sha256"] for row in rows[:3]]


def test_a_file_that_is_cut_or_has_another_column(daemon):
    whole = (COMPILE / "c/train-0.parquet").read_bytes()
    assert "cut" in daemon.post("/v1/analyze/modules", whole[:-9]).problem(
        422, "bad_archive")["detail"]
    assert "content_column" in daemon.post(
        "/v1/analyze/modules", whole, content_column="bitcode").problem(
        422, "wrong_input_kind")["detail"]


@needs_oracles
def test_all_that_pyarrow_and_duckdb_write(daemon, tmp_path, contents):
    encodings = [{}, {"use_dictionary": False}, {"dictionary_pagesize_limit": 3000}] + [
        {"use_dictionary": False, "column_encoding": {"ir": name, "license_expression": name}}
        for name in ("DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY")]
    files = {tmp_path / f"{number}.parquet": {
        "compression": codec, "data_page_version": version, "row_group_size": 200,
        "write_page_checksum": number % 2 == 0, **encoding,
        **({"write_batch_size": 2, "data_page_size": 9000} if number % 3 == 2 else {})}
        for number, (codec, version, encoding) in enumerate(itertools.product(
            ["none", "snappy", "gzip", "zstd", "lz4"], ["1.0", "2.0"], encodings))}
    licenses = [None if row % 4 == 0 else f"GPL-{row % 3}" for row in range(len(contents))]
    write({"files": [[{"ir": b"x", "size": 1}] * (row % 3) for row in range(len(contents))],
           "package_source": [None] * len(contents), "ir": contents,
           "license_expression": licenses}, files)
    for codec, version in itertools.product(["uncompressed", "snappy", "zstd", "lz4"], "12"):
        path = tmp_path / f"duck-{codec}-{version}.parquet"
        files[path] = {}
        parquet.duckdb(f"COPY (FROM '{tmp_path}/0.parquet') TO '{path}' (COMPRESSION {codec}, "
                       f"PARQUET_VERSION V{version}, DICTIONARY_SIZE_LIMIT {int(version) % 2 * 9})")
    job = daemon.run_job("modules", corpus_dir=tmp_path, content_column="ir")
    rows = daemon.result(job, "modules")
    assert job["inputs"]["skipped"] == contents.count(None) * len(files)
    for path in files:
        assert hashes(rows, path.name) == expected(contents), (path, files[path])
    assert [row["license"] for row in rows] == len(files) * [
        name for name, content in zip(licenses, contents) if content]


@needs_oracles
@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_a_damaged_page_fails_its_own_rows(daemon, tmp_path, contents, codec):
    contents = [content for content in contents if content][:40]
    path = tmp_path / "a.parquet"
    write({"content": contents}, {path: {
        "compression": codec, "use_dictionary": False, "write_page_checksum": True,
        "write_statistics": False, "write_batch_size": 8, "data_page_size": 1}})
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) * 45 // 100] ^= 1
    job = daemon.run_job("modules", bytes(damaged), filename="a.parquet")
    failed = daemon.errors(job)
    assert [row["module"] for row in failed] == [f"a.parquet/{row}" for row in range(16, 24)]
    assert all("checksum" in row["message"] for row in failed)
    assert hashes(daemon.result(job, "modules", partial=1), "a.parquet") == [
        pair for pair in expected(contents) if pair[0] not in range(16, 24)]


@needs_oracles
def test_a_compressed_row_is_read_as_the_loose_file_is(daemon, tmp_path):
    files = [*(CASES / "apple-wrapper").glob("*.bc"), *(CASES / "multi-module").glob("*.bc")]
    write({"content": [path.read_bytes() for path in files]}, {tmp_path / "a.parquet": {}})
    for analysis in ("modules", "bitstream_summary", "module_properties"):
        def unnamed(rows):
            return [row | {"module": ""} for row in rows]
        assert unnamed(daemon.analyze(analysis, tmp_path / "a.parquet")) == [
            row for path in files for row in unnamed(daemon.analyze(analysis, path))]


@needs_oracles
def test_runners_read_pages(tmp_path, contents):
    write({"content": contents}, {tmp_path / "a.parquet": {"row_group_size": 50}})
    with Cluster("--corpus-root", tmp_path) as cluster:
        coordinator = cluster.start_coordinator()
        cluster.join()
        for source, query in [(tmp_path / "a.parquet", {}), (None, {"corpus_dir": tmp_path})] * 2:
            assert hashes(coordinator.analyze("modules", source, **query),
                          "a.parquet") == expected(contents)
            assert len(coordinator.analyze("module_properties", source, **query)) == sum(
                row % 5 + 1 for row, content in enumerate(contents) if content)


@needs_oracles
@pytest.mark.parametrize("count", [0, 3, 400_000])
def test_a_table_as_parquet(daemon, tmp_path, count):
    job = daemon.run_job("parsing", corpus_dir=COMPILE)
    sql = (f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) "
           "SELECT -i AS i, nullif(i / 4.0, 0.5) AS real, 'é' || i || x'ff' AS text, parseable "
           f"FROM n, (SELECT * FROM parsing LIMIT {min(count, 1)})")
    content = daemon.get("/v1/query.parquet", job=job["id"], sql=sql).expect(200).body
    types, rows = parquet.read(content)
    assert rows == [{"i": -i, "real": None if i == 2 else i / 4, "text": f"é{i}\\xFF",
                     "parseable": True} for i in range(1, count + 1)]
    assert not count or list(types.values()) == ["int64", "double", "string", "bool"]
    (tmp_path / "a.parquet").write_bytes(content)
    assert json.loads(parquet.duckdb(f"SELECT count(text) AS n FROM '{tmp_path}/a.parquet'")) == [
        {"n": count}]


@needs_oracles
def test_results_as_parquet_have_the_rows_of_json(daemon):
    for analysis, source in [("function_hashes", COMPILE), ("module_properties", COMPILE),
                             ("remarks", CASES / "big-numbers")]:
        reply = daemon.post(f"/v1/analyze/{analysis}.parquet", corpus_dir=source).expect(200)
        assert parquet.read(reply.body)[1] == daemon.analyze(analysis, corpus_dir=source)
