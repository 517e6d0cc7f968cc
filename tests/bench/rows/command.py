"""What the irstat command costs with no server."""

import csv
import io
import os
import tempfile
from pathlib import Path

from harness.tools import BUILD, LLVM_BINDIR, run

from ..measure import Bench, Disagreement, Outcome, at_most, benchmark, files_in

CALLS = 20


def irstat(home: str, *words: object) -> bytes:
    return run(BUILD / "irstat", *words,
               env={**os.environ, "XDG_CACHE_HOME": home, "IRSTAT_SERVER": ""}).stdout


@benchmark("irstat with no server, a module of 100 KB")
def one_module(bench: Bench) -> Outcome:
    module = min(files_in(bench.corpus / "bitcode/postgres", "*.bc"),
                 key=lambda path: abs(path.stat().st_size - 100_000))
    opt = [LLVM_BINDIR / "opt", "-passes=print<func-properties>", "-disable-output", module]
    with tempfile.TemporaryDirectory() as home:
        words = ["properties", module, "--cache=0"]
        rows = list(csv.DictReader(io.StringIO(irstat(home, *words).decode())))
        if len(rows) != run(*opt).stderr.count(b"Printing analysis results"):
            raise Disagreement("irstat and opt count different functions")
        peer = bench.median_seconds(lambda: [run(*opt) for _ in range(CALLS)])
        ours = bench.median_seconds(lambda: [irstat(home, *words) for _ in range(CALLS)])
    return at_most(f"{len(rows)} functions", peer / CALLS, ours / CALLS, 3)


@benchmark("irstat cc, a C file")
def launcher(bench: Bench) -> Outcome:
    with tempfile.TemporaryDirectory() as home:
        output = Path(home, "image.o")
        clang = [LLVM_BINDIR / "clang", "-O2", "-g", "-DSTB_IMAGE_IMPLEMENTATION", "-xc", "-c",
                 "/usr/include/stb/stb_image.h", "-o", output]
        plain = bench.median_seconds(lambda: run(*clang))
        launched = bench.median_seconds(lambda: irstat(home, "cc", *clang))
        if b"irstat_v" not in output.read_bytes():
            raise Disagreement("the object is not instrumented")
    return at_most("stb_image", plain, launched, 1.5)
