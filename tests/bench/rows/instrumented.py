"""How much slower tests/programs/imaging.c runs once it is instrumented."""

import tempfile
from pathlib import Path

from harness.profiling import CLANG, compile_sources, execute, instrument, link
from harness.tools import TOP, run

from ..measure import Bench, Disagreement, Outcome, at_most, benchmark

SOURCE = TOP / "tests" / "programs" / "imaging.c"
ROUNDS = 10


def check_profile(bench: Bench, profile: Path, track: str) -> str:
    functions = bench.daemon.analyze("bytes_flops", profile)
    calls = [row["invocations"] for row in functions if row["function"] == "stbi_write_png_to_mem"]
    if calls != [ROUNDS]:
        raise Disagreement(f"{ROUNDS} images were encoded, and the profile says {calls}")
    if track == "counts":
        return "the output, and a function's calls"
    by_function = sum(row["bytes_stored"] + row["memset_bytes"] + row["memcpy_bytes"]
                      for row in functions)
    by_structure = sum(row["bytes_stored"]
                       for row in bench.daemon.analyze("data_structures", profile))
    if by_function != by_structure:
        raise Disagreement(f"functions stored {by_function} bytes, and structures {by_structure}")
    return f"the output, and an owner for all {by_structure:,} bytes stored"


def slowdown(bench: Bench, track: str, most: float, *peer: str) -> Outcome:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        modules = compile_sources(folder, {SOURCE.name: SOURCE.read_text()}, "-O2",
                                  "-I/usr/include/stb")
        plain = folder / "plain"
        run(CLANG, "-O2", "-I/usr/include/stb", SOURCE, "-lm", "-o", plain)
        program = link(bench.daemon, folder / "program",
                       instrument(bench.daemon, modules, track=track))
        ended = execute(program, ROUNDS)
        if ended.output != execute(plain, ROUNDS).output:
            raise Disagreement("the instrumented program printed something else")
        checked = check_profile(bench, ended.profile, track)
        launcher = ["env", f"IRSTAT_PROFILE={ended.profile}"]
        return at_most(checked, bench.time_peer([*launcher, *peer, plain], [[ROUNDS]]),
                       bench.time_peer([*launcher, program], [[ROUNDS]]), most)


@benchmark("imaging.c with track=counts")
def counts(bench: Bench) -> Outcome:
    return slowdown(bench, "counts", 1.3)


@benchmark("imaging.c with track=data")
def data(bench: Bench) -> Outcome:
    return slowdown(bench, "data", 3)


@benchmark("imaging.c with track=stacks")
def stacks(bench: Bench) -> Outcome:
    return slowdown(bench, "stacks", 4)


@benchmark("imaging.c with track=locality, against Cachegrind")
def locality(bench: Bench) -> Outcome:
    return slowdown(bench, "locality", 1, "valgrind", "--tool=cachegrind", "--cache-sim=yes",
                    "--cachegrind-out-file=/dev/null")


@benchmark("instrument, 8,000 sites against a tenth")
def many_sites(bench: Bench) -> Outcome:
    def seconds(count: int) -> float:
        calls = "".join(f"sink = malloc({size + 1});\n" for size in range(count))
        source = f"#include <stdlib.h>\nvoid *volatile sink;\nvoid f(void) {{\n{calls}}}\n"
        [module] = compile_sources(Path(folder), {f"{count}.c": source}, "-O1")
        if len(bench.daemon.analyze("allocation_calls", module)) != count:
            raise Disagreement("some sites were not found")
        return bench.median_seconds(lambda: instrument(bench.daemon, [module], track="data"))

    with tempfile.TemporaryDirectory() as folder:
        return at_most("the number of sites", seconds(800), seconds(8000), 12)
