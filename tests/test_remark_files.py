"""remarks_yaml and remarks_bitstream: the bytes that LLVM writes, and nothing lost."""

import random
import re

import pytest

from harness.inputs import tar
from harness.tools import llvm

TAGS = ["Passed", "Missed", "Analysis", "AnalysisFPCommute", "AnalysisAliasing", "Failure"]
REMARK = b"--- !Passed\nPass:            p\nName:            n\nFunction:        %s\n...\n"
FORMATS = ["remarks_yaml", "remarks_bitstream"]


def convert(daemon, analysis, source, **parameters):
    return daemon.post(f"/v1/analyze/{analysis}", source, **parameters).expect(200).body


def file_of(daemon, job, analysis, **parameters):
    return daemon.get(job["results"][analysis]["url"], **parameters).expect(200).body


def remarkutil(*arguments, source):
    return llvm("llvm-remarkutil", *arguments, "-", "-o", "-", input=source).stdout


def llvm_misreads(text):
    """It keeps the escapes of quoted strings, and refuses empty names and a 64-bit hotness."""
    return re.search(rb": +\"|''|Hotness: +\d{10}", text)


def compiled_files(cases):
    return [file for file in sorted(cases.rglob("*.yaml"))
            if file.stat().st_size and file.parent.name != "damaged-remarks"]


def check_against_llvm(daemon, files):
    """Compares the remarks that LLVM reads rightly, and gives their number."""
    remarks = [remark for file in files
               for remark in re.findall(rb"^--- !.*?^\.\.\.\n", file.read_bytes(), re.M | re.S)
               if not llvm_misreads(remark)]
    text = b"".join(remarks)
    bitstream = remarkutil("yaml2bitstream", source=text)
    assert convert(daemon, "remarks_bitstream", text) == bitstream
    expected = remarkutil("bitstream2yaml", source=bitstream)
    for source in (text, bitstream):
        assert convert(daemon, "remarks_yaml", source) == expected
    return len(remarks)


def test_cases_equal_llvm(daemon, cases):
    assert check_against_llvm(daemon, compiled_files(cases)) > 150


def test_public_files_equal_llvm(daemon, public):
    files = [*public.glob("llvm-remarkutil/**/*.yaml"), *public.glob("cargo-remark/*.yaml")]
    assert check_against_llvm(daemon, sorted(files)) > 50


def test_what_compilers_wrote_comes_back_byte_for_byte(daemon, cases):
    for file in compiled_files(cases):
        assert convert(daemon, "remarks_yaml", file) == file.read_bytes(), file
        bitstream = convert(daemon, "remarks_bitstream", file)
        assert remarkutil("bitstream2yaml", source=bitstream) == file.read_bytes(), file


@pytest.mark.parametrize("name, value", [
    ("remark_name", "InstructionCount"), ("rremark_name", "^Not|ized$"), ("pass_name", "inline"),
    ("rpass_name", "vector"), ("function", "_Z3mixi"), ("rfunction", "^_Z5"),
    ("filter_arg_by", "_Z3mixi"), ("rfilter_arg_by", "^[0-9]+$"), ("remark_type", "missed")])
def test_filters_equal_llvm(daemon, cases, name, value):
    text = (cases / "gate/base/k.opt.yaml").read_bytes()
    bitstream = convert(daemon, "remarks_bitstream", text)
    expected = remarkutil("filter", f"--{name.replace('_', '-')}={value}", "--serializer=yaml",
                          source=bitstream)
    assert 0 < len(expected) < len(text)
    assert convert(daemon, "remarks_yaml", bitstream, **{name: value}) == expected
    filtered = convert(daemon, "remarks_bitstream", text, **{name: value})
    assert remarkutil("bitstream2yaml", source=filtered) == expected


def quoted(text):
    """Any bytes as a YAML string, in a spelling that the daemon never writes."""
    return b'"%s"' % b"".join(b"\\x%02x" % byte if byte < 128 else bytes([byte]) for byte in text)


def random_remarks(seed, pieces, file_pieces, numbers, shortest=0):
    """YAML, and the strings in it in order of first appearance."""
    choose = random.Random(seed)
    strings = {}

    def string(among=pieces):
        text = b"".join(choose.choices(among, k=max(shortest, choose.choice([0, 1, 1, 2, 3, 9]))))
        strings.setdefault(text)
        return quoted(text)

    def location():
        if choose.random() < 0.4:
            return b""
        return b", DebugLoc: {File: %s, Line: %d, Column: %d}" % (
            string(file_pieces), choose.choice(numbers), choose.choice(numbers))

    def remark():
        head = b"Pass: %s, Name: %s, Function: %s%s" % (string(), string(), string(), location())
        if choose.random() < 0.5:
            head += b", Hotness: %d" % choose.choice([0, 127, 128, 2**32, 2**63, 2**64 - 1])
        arguments = [b"{%s: %s%s}" % (string(), string(), location())
                     for _ in range(choose.randrange(5))]
        return b"--- !%s\n{%s, Args: [%s]}\n...\n" % (
            choose.choice(TAGS).encode(), head, b", ".join(arguments))

    return b"".join(remark() for _ in range(1500)), list(strings)


ORDINARY = [*(bytes([byte]) for byte in range(1, 128) if byte not in b"\n,"), b"x" * 17,
            *b"null True FALSE ~ .inf .NaN 0x1F 0o17 0o8 1e5 e 1. .5 - + 0 12 --- ...".split() * 3,
            *(character.encode() for character in "é€😀\x80\x85\xa0\u2028\u2029\ufeff\uffff")]
ODD = [*ORDINARY, *[b"\n", b" ", b",", b"a\n"] * 40, b"\r\n", b"\n--- !Passed\n", b"\n...\n",
       b": ", b" #", b"\xff", b"\xc2", b"\x80", b"\xe2\x80", b"\xed\xa0\x80", "\u200b".encode()]


@pytest.mark.parametrize("seed", range(2))
def test_random_strings_are_spelt_as_llvm_spells_them(daemon, seed):
    text, _ = random_remarks(seed, [*ORDINARY, b","], ORDINARY, [0, 7, 12345, 2**32 - 1])
    expected = remarkutil("bitstream2yaml", source=convert(daemon, "remarks_bitstream", text))
    assert convert(daemon, "remarks_yaml", text).split(b"\n") == expected.split(b"\n")


@pytest.mark.parametrize("seed", range(3))
def test_arbitrary_remarks_survive_both_formats(daemon, seed):
    text, strings = random_remarks(seed, ODD, ODD, [0, 7, 2**32 - 1, 2**32, 2**64 - 1])
    bitstream = convert(daemon, "remarks_bitstream", text)
    assert b"".join(string + b"\0" for string in strings) in bitstream
    yaml = convert(daemon, "remarks_yaml", text)
    numbers = re.compile(rb"(?:Line|Column|Hotness): +(\d+)")
    assert numbers.findall(yaml) == numbers.findall(text)
    assert convert(daemon, "remarks_bitstream", yaml) == bitstream
    assert convert(daemon, "remarks_yaml", bitstream) == yaml
    assert convert(daemon, "remarks_bitstream", bitstream) == bitstream


def test_llvm_reads_arbitrary_strings_back(daemon):
    text, _ = random_remarks(5, ODD, ODD, [0, 7], shortest=1)
    text = re.sub(rb", Hotness: \d+", b"", text)
    for analysis, parser in zip(FORMATS, ["yaml", "bitstream"]):
        counts = remarkutil("count", f"--parser={parser}", "--group-by=total",
                            source=convert(daemon, analysis, text))
        assert counts.split() == [b"Total,Count", b"Total,1500"]


@pytest.mark.parametrize("value, is_block", [
    (b"a\n  b\n\nc\n", True), (b"\n# a\n", True),
    (b"a\nb\nc", False), (b" a\nb\n", False), (b"a\nb\n\n", False), (b"a\r\nb\r\n", False)])
def test_blocks_are_used_where_they_lose_nothing(daemon, value, is_block):
    text = REMARK % (b"f\nArgs: [{A: %s}, {B: c}]" % quoted(value))
    bitstream = convert(daemon, "remarks_bitstream", text)
    yaml = convert(daemon, "remarks_yaml", text)
    assert (yaml == remarkutil("bitstream2yaml", source=bitstream)) == is_block
    assert convert(daemon, "remarks_bitstream", yaml) == bitstream


def test_inputs_and_pieces_join_in_order_for_any_number_of_workers(daemon, start_daemon):
    large = b"".join(REMARK % (b"f%d" % (number % 50_000)) for number in range(100_000))
    files = {"a.yaml": REMARK % b"first", "b.yaml": large, "c.yaml": b"", "d.yaml": REMARK % b"f7"}
    joined = b"".join(files.values())
    expected = [joined, remarkutil("yaml2bitstream", source=joined)]
    # The second job on the same daemon comes from the cache.
    for server in (daemon, daemon, start_daemon("--workers", 1, "--min-free-disk", "1M")):
        job = server.run_job(",".join(FORMATS), tar(files))
        assert [file_of(server, job, analysis) for analysis in FORMATS] == expected


@pytest.mark.parametrize("analysis", FORMATS)
def test_no_match_gives_an_empty_file_and_a_warning(daemon, analysis):
    job = daemon.run_job(analysis, REMARK % b"f", pass_name="absent")
    assert "pass_name=absent matches no remark of the 1 read" in str(job["warnings"])
    empty = file_of(daemon, job, analysis)
    assert empty == b""
    assert remarkutil("filter", "--serializer=yaml", source=empty) == b""
    assert convert(daemon, analysis, tar({"empty.opt.yaml": empty})) == b""


def test_a_damaged_file_gives_its_whole_remarks(daemon, cases):
    job = daemon.run_job("remarks_bitstream", cases / "damaged-remarks/overlaid.opt.yaml")
    assert job["state"] == "partial"
    bitstream = file_of(daemon, job, "remarks_bitstream", partial=1)
    assert remarkutil("bitstream2yaml", source=bitstream).count(b"--- !") == 5


def check_left_out(daemon, analysis, source, cause):
    job = daemon.run_job(analysis, source)
    assert job["state"] == "partial"
    [error] = daemon.errors(job)
    assert "1 remark is left out" in error["message"] and cause in error["message"]
    rest = file_of(daemon, job, analysis, partial=1)
    assert convert(daemon, "remarks_yaml", rest) == REMARK % b"f"


def test_only_yaml_holds_a_nul(daemon):
    text = REMARK % rb'"a\0b"' + REMARK % b"f"
    assert convert(daemon, "remarks_yaml", text) == text
    check_left_out(daemon, "remarks_bitstream", text, "a NUL byte")


def test_only_bitstream_holds_an_argument_named_debugloc(daemon):
    text = REMARK % b"g\nArgs: [{DebugLog: a}]" + REMARK % b"f"
    bitstream = convert(daemon, "remarks_bitstream", text).replace(b"DebugLog", b"DebugLoc")
    assert convert(daemon, "remarks_bitstream", bitstream) == bitstream
    check_left_out(daemon, "remarks_yaml", bitstream, "an argument named DebugLoc")
