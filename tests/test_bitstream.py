"""bitstream_blocks and bitstream_records, against llvm-bcanalyzer."""

import random
import re
from collections import Counter
from contextlib import contextmanager

import pytest

from harness import inputs, oracles
from harness.tools import llvm

BOTH = "bitstream_blocks,bitstream_records"

SOURCE = """
struct Shape { virtual ~Shape(); virtual double area() const = 0; };
template <class T> T twice(T value) { return value + value; }
const char *greeting = "hello, world";
double total(Shape **shapes, int count) {
  double sum = 0;
  try {
    for (int i = 0; i < count; i++) sum += twice(shapes[i]->area());
  } catch (int) { return -1; }
  return sum;
}
"""

FIXED, VARIABLE, ARRAY, CHAR6, BLOB = range(1, 6)


class Writer:
    """Writes the bitstreams that no compiler would."""

    def __init__(self):
        self.value = int.from_bytes(b"DIAG", "little")
        self.size = 32
        self.id_width = 2

    def __bytes__(self):
        return self.value.to_bytes((self.size + 31) // 32 * 4, "little")

    def fixed(self, value, width):
        self.value |= value << self.size
        self.size += width

    def variable(self, value, width):
        more = 1 << width - 1
        while value >= more:
            self.fixed(value % more | more, width)
            value //= more
        self.fixed(value, width)

    def align(self):
        self.size += -self.size % 32

    @contextmanager
    def block(self, block_id, id_width=6):
        outer_width = self.id_width
        self.fixed(1, outer_width)
        self.variable(block_id, 8)
        self.variable(id_width, 4)
        self.align()
        length_at = self.size
        self.fixed(0, 32)
        self.id_width = id_width
        yield
        self.fixed(0, id_width)
        self.align()
        self.value |= (self.size - length_at - 32) // 32 << length_at
        self.id_width = outer_width

    def record(self, code, *operands):
        self.fixed(3, self.id_width)
        for number in (code, len(operands), *operands):
            self.variable(number, 6)

    def define(self, *fields):
        """A field is a literal number, or a tuple of an encoding and any width."""
        self.fixed(2, self.id_width)
        self.variable(len(fields), 5)
        for field in fields:
            self.fixed(isinstance(field, int), 1)
            if isinstance(field, int):
                self.variable(field, 8)
            else:
                self.fixed(field[0], 3)
                for width in field[1:]:
                    self.variable(width, 5)


def random_number(chance):
    return chance.getrandbits(chance.choice([1, 4, 5, 6, 11, 32, 64]))


def random_field(chance):
    return chance.choice([(FIXED, chance.randint(1, 32)), (VARIABLE, chance.randint(2, 32)),
                          (VARIABLE, 6), (VARIABLE, 6), (VARIABLE, 6), (CHAR6,)])


def write_random_value(writer, field, chance):
    if field[0] == VARIABLE:
        writer.variable(random_number(chance), field[1])
    else:
        width = field[1] if field[0] == FIXED else 6
        writer.fixed(chance.getrandbits(width), width)


def write_random_abbreviated(writer, abbreviation_id, chance):
    scalars = [random_field(chance) for _ in range(chance.randrange(25))]
    tail = chance.choice([[], [(BLOB,)], [(ARRAY,), random_field(chance)]])
    writer.define((VARIABLE, 4), 7, (FIXED, 0), *scalars, *tail)
    for _ in range(3):
        writer.fixed(abbreviation_id, writer.id_width)
        writer.variable(chance.randrange(300), 4)
        for field in scalars:
            write_random_value(writer, field, chance)
        count = chance.randrange(30)
        if tail:
            writer.variable(count, 6)
        if tail == [(BLOB,)]:
            writer.align()
            writer.fixed(chance.getrandbits(count * 8), count * 8)
            writer.align()
        elif tail:
            for _ in range(count):
                write_random_value(writer, tail[1], chance)


def write_random_block(writer, depth, chance):
    with writer.block(chance.choice([8, 9, 30, 5000]), chance.randint(4, 12)):
        for abbreviation_id in range(4, 10):
            write_random_abbreviated(writer, abbreviation_id, chance)
            operands = [random_number(chance) for _ in range(chance.randrange(40))]
            writer.record(chance.randrange(300), *operands)
            if depth and chance.random() < 0.4:
                write_random_block(writer, depth - 1, chance)


def share(part, whole, decimals):
    return pytest.approx(100 * part / whole if whole else 0, abs=10 ** -decimals)


def assert_records_agree(rows, histogram):
    assert len(rows) == len(histogram)
    for row in rows:
        expected = histogram.get(f"UnknownCode{row['code']}") or histogram[row["record"]]
        assert (row["count"], row["bits"]) == (expected.count, expected.bits), row
        assert expected.percent_abbreviated == share(row["abbreviated"], row["count"], 2), row


def assert_agrees_with_bcanalyzer(daemon, file):
    """Returns the rows of bitstream_records."""
    expected = oracles.bitstream_blocks(file)
    job = daemon.run_job(BOTH, file)
    assert job["state"] == "succeeded", daemon.errors(job)
    blocks = daemon.result(job, "bitstream_blocks")
    records = daemon.result(job, "bitstream_records")
    assert [row["block_id"] for row in blocks] == sorted(expected)
    for row in blocks:
        block = expected[row["block_id"]]
        assert block.name in ("", row["block"])
        for column in ("instances", "bits", "subblocks", "abbrevs", "records"):
            assert row[column] == getattr(block, column), (column, row)
        assert row["percent"] == pytest.approx(block.percent, abs=1e-4)
        assert block.percent_abbreviated == share(row["abbreviated_records"], row["records"], 4)
        assert_records_agree([each for each in records if each["block_id"] == row["block_id"]],
                             block.histogram)
    return records


def failures(daemon, files):
    """Each failed file's message, having checked that it gave no rows and the others did."""
    job = daemon.run_job("bitstream_blocks", inputs.tar(files | {"whole.bc": smallest_module()}))
    messages = {row["module"]: row["message"] for row in daemon.errors(job)}
    read = {row["module"] for row in daemon.result(job, "bitstream_blocks", partial=1)}
    assert "whole.bc" in read
    assert not read & set(messages)
    return messages


def smallest_module():
    return llvm("llvm-as", input=b"define void @f() { ret void }").stdout


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", "-O2 -flto=thin -fno-split-lto-unit",
                                   "-O1 --target=arm64-apple-macos14"])
def test_bitcode_agrees_and_everything_has_a_name(daemon, tmp_path, flags):
    module = inputs.compile_cxx(tmp_path / "shapes.bc", SOURCE, *flags.split())
    names = {(row["block"], row["record"]) for row in assert_agrees_with_bcanalyzer(daemon, module)}
    assert ("FUNCTION_BLOCK", "INST_LANDINGPAD") in names
    assert ("SYNC_SCOPE_NAMES_BLOCK", "SYNC_SCOPE_NAME") in names
    assert not [name for pair in names for name in pair if name.startswith("Unknown")]


@pytest.mark.parametrize("name", ["v22.opt.bitstream", "v19-standalone.bitstream"])
def test_remarks_are_named_by_their_blockinfo(daemon, cases, name):
    rows = assert_agrees_with_bcanalyzer(daemon, cases / "bitstream-versions" / name)
    assert [row["count"] for row in rows
            if (row["block"], row["record"]) == ("Remark", "Remark header")] == [3]


def test_clangs_own_bitstreams_agree(daemon, tmp_path):
    (tmp_path / "a.h").write_text("#warning look\n" + SOURCE)
    llvm("clang", "-x", "c++-header", "a.h", "-o", "a.pch", "--serialize-diagnostics", "a.dia",
         cwd=tmp_path)
    assert assert_agrees_with_bcanalyzer(daemon, tmp_path / "a.pch")
    assert assert_agrees_with_bcanalyzer(daemon, tmp_path / "a.dia")


@pytest.mark.parametrize("seed", range(4))
def test_every_encoding_agrees(daemon, tmp_path, seed):
    writer = Writer()
    write_random_block(writer, 3, random.Random(seed))
    (tmp_path / "random.dia").write_bytes(bytes(writer))
    rows = assert_agrees_with_bcanalyzer(daemon, tmp_path / "random.dia")
    assert all(row["record"] == f"UnknownCode{row['code']}" for row in rows)


def test_modules_add_up_to_their_file(daemon, cases):
    file = cases / "multi-module" / "split.bc"
    rows = daemon.analyze("bitstream_blocks", file)
    assert {row["module"] for row in rows} == {"split.bc", "split.bc#2"}
    for block_id, block in oracles.bitstream_blocks(file).items():
        for column in ("instances", "bits", "percent", "subblocks", "abbrevs", "records"):
            total = sum(row[column] for row in rows if row["block_id"] == block_id)
            assert total == pytest.approx(getattr(block, column), abs=1e-4), (block_id, column)


def test_every_cut_fails(daemon, cases):
    remarks = (cases / "bitstream-versions" / "v22.opt.bitstream").read_bytes()
    cuts = {f"{size}.{suffix}": whole[:size]
            for suffix, whole in (("bc", smallest_module()), ("opt.bitstream", remarks))
            for size in (*range(4, len(whole), 4), len(whole) - 1)}
    assert set(failures(daemon, cuts)) == set(cuts)


def test_damage_never_crashes_the_worker(daemon, tmp_path):
    whole = inputs.compile_cxx(tmp_path / "shapes.bc", SOURCE, "-g").read_bytes()
    chance = random.Random(1)
    damaged = {}
    for number in range(200):
        content = bytearray(whole)
        for _ in range(3):
            content[chance.randrange(4, len(whole))] = chance.randrange(256)
        damaged[f"{number}.bc"] = bytes(content)
    job = daemon.run_job(BOTH, inputs.tar(damaged))
    codes = Counter(row["code"] for row in daemon.errors(job))
    assert codes["bad_bitstream"] > 20
    assert not {"worker_crashed", "memory_limit", "time_limit"} & set(codes)


def nest(writer, depth=100):
    if depth:
        with writer.block(8):
            nest(writer, depth - 1)


def claim_many_operands(writer):
    writer.fixed(3, writer.id_width)
    writer.variable(1, 6)
    writer.variable(1 << 60, 6)


def use_array_of_nothing(writer):
    writer.define(1, (ARRAY,), (FIXED, 0))
    writer.fixed(4, writer.id_width)


def define_for_no_block(writer):
    with writer.block(0):
        writer.define(1)


@pytest.mark.parametrize("write, cause", [
    (nest, "nested over 64 deep"),
    (claim_many_operands, "runs past the end of its block"),
    (define_for_no_block, "without saying which"),
    (lambda writer: writer.fixed(9, 6), "has no abbreviation 9"),
    (lambda writer: writer.fixed(0, 70), "but its header says"),
    (lambda writer: writer.define(), "has 0 fields"),
    (lambda writer: writer.define(1, (7,)), "unknown encoding 7"),
    (lambda writer: writer.define(1, (FIXED, 33)), "width 33"),
    (use_array_of_nothing, "misplaced array"),
    (lambda writer: writer.record(1 << 32), "over 32 bits"),
])
def test_damage_is_named_with_its_offset(daemon, write, cause):
    writer = Writer()
    with writer.block(8):
        write(writer)
    message = failures(daemon, {"a.dia": bytes(writer)})["a.dia"]
    assert re.search(rf"at byte \d+: .*{cause}", message)
