"""Record histograms, beside llvm-bcanalyzer."""

from pathlib import Path

from harness import oracles
from harness.tools import BUILD, LLVM_BINDIR, TOP, run

from ..measure import (Bench, CsvRow, Outcome, ask, at_least, benchmark, compiled, file_of,
                       files_in, require_equal)

RecordKey = tuple[Path, int, str]


def check_records(bench: Bench, path: Path) -> str:
    files = ask(oracles.bitstream_blocks, files_in(path, "*.bc"))
    theirs = {(file, block_id, name): record for file, blocks in files.items()
              for block_id, block in blocks.items() for name, record in block.histogram.items()}

    def as_the_peer_has_it(row: CsvRow) -> tuple[RecordKey, oracles.Record]:
        block = (file_of(row, path), int(row["block_id"]))
        name = row["record"] if (*block, row["record"]) in theirs else f"UnknownCode{row['code']}"
        count = int(row["count"])
        percent = round(int(row["abbreviated"]) / count * 100, 2)
        return (*block, name), oracles.Record(count, int(row["bits"]), percent)

    require_equal(map(as_the_peer_has_it, bench.rows("bitstream_records", path)), theirs)
    return f"every value of {len(theirs):,} rows"


def time_record_walk(bench: Bench, path: Path) -> float:
    files = files_in(path, "*.bc")
    records = sum(int(row["count"]) for row in bench.rows("bitstream_records", path)
                  if row["block_id"] != "0")
    reader = [TOP / f"analysis/read/bitstream{part}.c"
              for part in ("", "_abbreviation", "_info", "_record")]
    with compiled("record_walk.c", "-D_GNU_SOURCE", f"-I{TOP}", *reader, BUILD / "libbase.a",
                  "-lxxhash") as program:
        require_equal([("walked", int(run(program, *files).stdout))], {"walked": records})
        return bench.median_seconds(lambda: run(program, *files))


def time_records(bench: Bench, path: Path, target: int) -> Outcome:
    checked = check_records(bench, path)
    peer = bench.time_peer([LLVM_BINDIR / "llvm-bcanalyzer"],
                           [[file] for file in files_in(path, "*.bc")])
    daemon = bench.time_daemon("bitstream_records", path)
    return at_least(f"{checked}; the floor has one core", peer, daemon, target,
                    time_record_walk(bench, path))


@benchmark("bitstream_records, postgres")
def many_files(bench: Bench) -> Outcome:
    return time_records(bench, bench.corpus / "bitcode/postgres", 130)


@benchmark("bitstream_records, one file of 10 MB")
def one_file(bench: Bench) -> Outcome:
    return time_records(bench, bench.corpus / "large/amdgcn--amdhsa.bc", 7)


@benchmark("bitstream_records, googletest")
def records_agree(bench: Bench) -> Outcome:
    return Outcome(check_records(bench, bench.corpus / "bitcode/googletest"))
