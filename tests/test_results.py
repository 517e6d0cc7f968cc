"""Shaping and formats, checked against the same work done in Python."""

import csv
import io
import json
import operator
import random
import re

import pytest

from harness.inputs import assemble, tar, write_tree

# Each name in bitcode, and the text that a table gives for it.
NAMES = {name.encode(): name for name in [
    "plain", "=cmd()", "+1", "-15", "-1+1", "@sum", "\tx", "\rx", 'say "hi"', "a,b:c", "two\nlines",
    "back\\slash", "héllo", "x'; DROP TABLE source; --", "std::map<int, long>::at(int const&)"]}
NAMES |= {b"bad\xff": "bad\\xFF", b"bad\xfe": "bad\\xFE", b"bad\\xFF": "bad\\x5CxFF"}
BYTES_OF = {text: name for name, text in NAMES.items()}
FORMULAS = {"=cmd()", "+1", "-1+1", "@sum", "\tx", "\rx"}
KEYS = ["project", "module", "function"]
COUNTS = ["BasicBlockCount", "TotalInstructionCount", "LoadInstCount"]


def function_text(name, chance):
    spelt = "".join(f"\\{byte:02X}" for byte in name)
    loads = "  load i32, ptr %p\n" * chance.randrange(12)
    blocks = "".join(f"  br label %b{i}\nb{i}:\n" for i in range(chance.randrange(4)))
    return f'define void @"{spelt}"(ptr %p) {{\n{loads}{blocks}  ret void\n}}\n'


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shaped")
    chance = random.Random(1)
    for module in ["one/a.bc", "one/sub/b.bc", "two/a.bc"]:
        assemble(folder / module, "".join(function_text(name, chance) for name in NAMES))
    return folder


@pytest.fixture(scope="module")
def fetch(daemon, corpus):
    job = daemon.run_job("properties", corpus_dir=corpus)
    assert job["state"] == "succeeded"
    return lambda extension="json", **shape: daemon.get(
        f"/v1/jobs/{job['id']}/results/properties.{extension}", **shape)


@pytest.fixture(scope="module")
def table(fetch):
    return fetch().rows()


def comparable(value):
    return BYTES_OF.get(value, value.encode()) if isinstance(value, str) else value


def random_where(chance, shape, table):
    rows = table
    for _ in range(chance.randrange(3)):
        column = chance.choice(KEYS + COUNTS)
        value = chance.choice(table)[column]
        test = chance.choice(["eq", "ne", "lt", "le", "gt", "ge"] + ["contains"] * (column in KEYS))
        shape.setdefault("where", []).append(f"{column}:{test}:{value}")
        rows = [row for row in rows
                if getattr(operator, test)(comparable(row[column]), comparable(value))]
    return rows


def random_rollup(chance, shape, rows):
    keys = chance.sample(KEYS + COUNTS, chance.randrange(3))
    shape["rollup"] = ",".join(keys)
    groups = {} if keys else {(): []}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    merged = [{column: sum(row[column] for row in group) for column in COUNTS}
              | dict(zip(keys, values), rows=len(group)) for values, group in groups.items()]
    if chance.random() < 0.3:
        shape.setdefault("where", []).append("rows:gt:2")
        merged = [row for row in merged if row["rows"] > 2]
    return merged, list(dict.fromkeys(keys + COUNTS + ["rows"]))


def random_sort(chance, shape, rows, columns):
    order = [(column, chance.random() < 0.5)
             for column in chance.sample(columns, chance.randrange(3))]
    if order:
        shape["sort"] = ",".join("-" * descending + column for column, descending in order)
    for column, descending in reversed(order):
        rows = sorted(rows, key=lambda row: comparable(row[column]), reverse=descending)
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_random_shapes(fetch, table, seed):
    chance = random.Random(seed)
    for _ in range(50):
        shape = {}
        rows, columns = random_where(chance, shape, table), KEYS + COUNTS
        if chance.random() < 0.5:
            rows, columns = random_rollup(chance, shape, rows)
        rows = random_sort(chance, shape, rows, columns)
        for name in chance.sample(["offset", "limit"], chance.randrange(3)):
            shape[name] = chance.choice([0, 1, 7, 20000, 2**64 - 1])
        columns = chance.sample(columns, chance.randint(1, len(columns)))
        answer = fetch(columns=",".join(columns), **shape).expect(200).json()
        page = rows[shape.get("offset", 0):][:shape.get("limit")]
        assert answer["rows"] == [{name: row[name] for name in columns} for row in page], shape
        assert [column["name"] for column in answer["columns"]] == columns
        assert answer["total_rows"] == len(rows), shape


def test_hostile_names_stay_distinct(table):
    assert sorted(row["function"] for row in table) == sorted(list(NAMES.values()) * 3)


def test_formats_agree(fetch, table):
    lines = fetch("ndjson").expect(200).body.splitlines()
    assert [json.loads(line) for line in lines] == table
    assert fetch("csv", exact=1).csv_rows() == [
        {column: str(value) for column, value in row.items()} for row in table]


def test_csv_guards_formulas(fetch, table):
    assert [row["function"] for row in fetch("csv").csv_rows()] == [
        "'" * (row["function"] in FORMULAS) + row["function"] for row in table]


def test_lone_empty_cell_is_no_blank_line(daemon, corpus):
    reply = daemon.post("/v1/analyze/properties.csv", corpus / "one/a.bc", columns="project")
    assert list(csv.reader(io.StringIO(reply.expect(200).text))) == (
        [["project"]] + [[""]] * len(NAMES))


@pytest.mark.parametrize("pattern", ["^[-+=]", "l+o$", "b:c", r"\\s", "é", ""])
def test_matches(fetch, table, pattern):
    assert fetch(where=f"function:matches:{pattern}").rows() == [
        row for row in table if re.search(pattern.encode(), BYTES_OF[row["function"]])]


def test_rollup_drops_other_keys_and_adds_rows(fetch, table):
    columns = [column for column in table[0] if column not in KEYS]
    assert list(fetch(rollup="module").rows()[0]) == ["module", *columns, "rows"]


def test_total_of_no_rows(fetch):
    rows = fetch(where="function:eq:absent", rollup="", columns="BasicBlockCount,rows").rows()
    assert rows == [{"BasicBlockCount": 0, "rows": 0}]


@pytest.mark.parametrize("shape", [{}, {"sort": "project"}])
def test_joined_names(fetch, table, corpus, shape):
    rows = fetch(names="joined", **shape).rows()
    assert list(rows[0]) == [column for column in table[0] if column not in KEYS] + ["name"]
    assert [row["name"] for row in rows] == [
        f"{corpus}/{row['project']}:./{row['module']}:{row['function']}" for row in table]


def test_joined_names_of_an_archive_a_loose_file_and_an_upload(daemon, corpus, tmp_path):
    module = corpus / "one/a.bc"
    write_tree(tmp_path, {"loose.bc": module, "packed.tar": tar({"in.bc": module})})
    shape = {"names": "joined", "where": "function:eq:plain", "columns": "name"}
    assert {row["name"] for row in daemon.analyze("properties", corpus_dir=tmp_path, **shape)} == {
        f"{tmp_path}:./loose.bc:plain", f"{tmp_path}/packed.tar:./in.bc:plain"}
    assert daemon.analyze("properties", module, **shape) == [{"name": ":./a.bc:plain"}]


def test_match_limit_is_an_error(daemon, tmp_path):
    module = assemble(tmp_path / "a.bc", function_text(b"a" * 60 + b"!", random.Random(1)))
    reply = daemon.post("/v1/analyze/properties.csv", module, where="function:matches:^(a+)+$")
    reply.problem(422, "match_limit")


@pytest.mark.parametrize("shape, code, cause", [
    ({"columns": "modul"}, "unknown_column", "'module'"),
    ({"columns": r"a\,b\:c"}, "unknown_column", "'a,b:c'"),
    ({"where": "functio:eq:x"}, "unknown_column", "'function'"),
    ({"rollup": "projet"}, "unknown_column", "'project'"),
    ({"rollup": "project", "sort": "module"}, "unknown_column", "after the rollup"),
    ({"columns": "module,module"}, "bad_parameter", "twice"),
    ({"columns": "module,"}, "bad_parameter", "missing"),
    ({"where": "module:eq"}, "bad_parameter", "COLUMN:OP:VALUE"),
    ({"where": "module:like:a"}, "bad_parameter", "'like'"),
    ({"where": "module:matches:("}, "bad_parameter", "regular expression"),
    ({"where": "BasicBlockCount:gt:many"}, "bad_parameter", "'many'"),
    ({"where": f"BasicBlockCount:lt:{2**63}"}, "bad_parameter", "64-bit"),
    ({"where": "BasicBlockCount:contains:1"}, "bad_parameter", "for text"),
    ({"limit": -1}, "bad_parameter", "whole number"),
    ({"limit": [1, 2]}, "bad_parameter", "twice"),
    ({"exact": "maybe"}, "bad_parameter", "exact"),
    ({"names": "split"}, "bad_parameter", "'joined'"),
    ({"limt": 1}, "unknown_parameter", "'limit'"),
])
def test_mistakes(fetch, shape, code, cause):
    assert cause in fetch(**shape).problem(400, code)["detail"]
