"""The rest of llvm-bcanalyzer: the summary, function sizes, the report and the dump."""

import pytest

from harness import inputs, oracles
from harness.tools import llvm

SOURCE = 'const char *text = "a\\t\\"b";\nstatic int f(int x) { return x * 3; }\n' + "".join(
    f"int g{i}(int x) {{ return f(x) + {i}; }}\n" for i in range(12))
OPTIONS = ["non_symbolic", "dump_blockinfo", "show_binary_blobs", "disable_histogram"]


@pytest.fixture(scope="module")
def streams(tmp_path_factory, cases):
    folder = tmp_path_factory.mktemp("streams")
    (folder / "a.h").write_text("#warning look\nint f(int);\n")
    llvm("clang", "-x", "c-header", "a.h", "-o", "a.pch", "--serialize-diagnostics", "a.dia",
         cwd=folder)
    return [inputs.compile_c(folder / "a.bc", SOURCE, "-g", "-flto=thin"), folder / "a.pch",
            folder / "a.dia", cases / "apple-wrapper/wrapped.bc", cases / "multi-module/split.bc",
            cases / "bitstream-versions/v22.opt.bitstream"]


def text_of(daemon, analysis, source, **query):
    reply = daemon.post(f"/v1/analyze/{analysis}", source, **query).expect(200)
    assert reply.headers.get_content_type() == "text/plain"
    return reply.body


@pytest.mark.parametrize("option", [None, *OPTIONS])
def test_dump(daemon, streams, option):
    flags = [f"--{option.replace('_', '-')}"] if option else []
    for path in streams:
        ours = text_of(daemon, "bitstream_dump", path, **({option: 1} if option else {}))
        theirs = oracles.analyzer_text(path, "--dump", *flags)
        assert oracles.same_but_for_unknown_names(ours, theirs), path


def test_report(daemon, streams):
    for path in streams:
        assert oracles.same_but_for_unknown_names(text_of(daemon, "bitstream_report", path),
                                                  oracles.analyzer_text(path)), path
    assert b"Unknown" not in text_of(daemon, "bitstream_report", streams[0])


def test_reports_follow_one_another_under_their_names(daemon, streams):
    first, second = streams[0], streams[3]
    both = inputs.tar({path.name: path for path in (first, second)})
    assert text_of(daemon, "bitstream_report", both) == (
        text_of(daemon, "bitstream_report", first) + text_of(daemon, "bitstream_report", second))


def test_file_result_is_no_table(daemon, streams):
    daemon.post("/v1/analyze/bitstream_report.csv", streams[0]).problem(400, "bad_parameter")
    daemon.post("/v1/analyze/bitstream_report", streams[0], limit=1).problem(400, "bad_parameter")


def test_summary(daemon, streams):
    [row] = daemon.analyze("bitstream_summary", streams[0])
    triple = llvm("clang", "-dumpmachine").stdout.decode().strip()
    assert row["producer"].startswith("LLVM") and row["epoch"] == 0
    assert (row["bytes"], row["stream_type"], row["triple"], row["source_filename"]) == (
        streams[0].stat().st_size, "LLVM IR", triple, "a.c")
    report = oracles.analyzer_text(streams[0])
    assert f"Toplevel Blocks: {row['toplevel_blocks']}\n".encode() in report
    assert daemon.analyze("bitstream_summary", streams[3])[0]["bytes"] == 2772
    assert daemon.analyze("bitstream_summary", streams[5])[0]["stream_type"] == "LLVM Remarks"


def test_function_bits_are_their_blocks(daemon, streams):
    rows = daemon.analyze("bitstream_functions", streams[0])
    dump = oracles.analyzer_text(streams[0], "--dump")
    words = [int(part.split()[0]) for part in dump.split(b"<FUNCTION_BLOCK NumWords=")[1:]]
    assert [row["function"] for row in rows] == list(oracles.opcode_counts(streams[0]))
    # A block's header has its length, its abbreviation width, and padding to a word.
    assert all(36 <= row["bits"] - 32 * size < 68 for row, size in zip(rows, words, strict=True))


@pytest.mark.parametrize("name", ["multi-module/split.bc", "multi-module/cat.bc",
                                  "embedded/both.so",
                                  "embedded/lib.a", "apple-wrapper/wrapped.bc"])
def test_function_names_in_containers(daemon, cases, name):
    assert daemon.analyze("bitstream_functions", cases / name, columns="module,function") == (
        daemon.analyze("properties", cases / name, columns="module,function")) != []


def test_unnamed_functions(daemon):
    module = llvm("llvm-as", input=b"@0 = global i8 0\ndefine void @1() { ret void }").stdout
    assert [row["function"] for row in daemon.analyze("bitstream_functions", module)] == ["@1"]
