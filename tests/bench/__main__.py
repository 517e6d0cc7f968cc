"""Runs the chosen rows and prints a line for each. It fails if the daemon's answer is wrong."""

import argparse
import importlib
import os
import pkgutil
import sys
from pathlib import Path

from harness.daemon import Daemon

from . import rows
from .measure import BENCHMARKS, CORES, Bench, Disagreement, Outcome

LINE = "{:38} {:>9} {:>9} {:>9} {:>8} {:>8}  {:7} {}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, help="the output of build-corpus")
    parser.add_argument("--runs", type=int, default=3, help="how often each side is timed")
    parser.add_argument("--replay", nargs=2, action="append", default=[],
                        metavar=("REPOSITORY", "COMMAND"),
                        help="a git repository whose commits to gate, and how to build it")
    parser.add_argument("--commits", type=int, default=30, help="how many of each to replay")
    parser.add_argument("words", nargs="*", help="run the rows whose name holds one of these")
    arguments = parser.parse_args()
    arguments.names = [name for name in BENCHMARKS
                       if any(word in name for word in arguments.words or [""])]
    if not arguments.names:
        parser.error("no row matches; the rows are:\n  " + "\n  ".join(BENCHMARKS))
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def print_outcome(name: str, outcome: Outcome) -> None:
    print(LINE.format(name, outcome.peer, outcome.daemon, outcome.ratio, outcome.floor,
                      outcome.target, outcome.verdict, outcome.checked), flush=True)


def main() -> int:
    for module in pkgutil.iter_modules(rows.__path__):
        importlib.import_module(f"{rows.__name__}.{module.name}")
    arguments = parse_arguments()
    corpus = arguments.corpus.resolve()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    print(f"Wall times on {len(os.sched_getaffinity(0))} cores, the median of {arguments.runs}. "
          f"A peer runs once per file under xargs -P{CORES}.\n"
          "The daemon is timed from the POST to the last byte of the CSV, with cache=0.\n"
          "The floor is the ratio of a program that only reads the same data.\n")
    print_outcome("Row", Outcome("Checked", "Peer", "Daemon", "Ratio", "Target", "Verdict",
                                 "Floor"))
    status = 0
    with Daemon("--corpus-root", corpus, "--workers", CORES) as daemon:
        bench = Bench(daemon, corpus, arguments.runs, arguments.replay, arguments.commits)
        for name in arguments.names:
            try:
                print_outcome(name, BENCHMARKS[name](bench))
            except Disagreement as disagreement:
                print(f"{name}: WRONG: {disagreement}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
