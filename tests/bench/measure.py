"""What a row is made of: timing both sides, and comparing their answers."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from harness.client import Reply
from harness.daemon import Daemon
from harness.tools import run

CORES = 2

Key = TypeVar("Key")
Value = TypeVar("Value")
CsvRow = dict[str, str]


class Disagreement(Exception):
    """The daemon's answer is not the peer's."""


@dataclass
class Outcome:
    """The cells of one printed line."""
    checked: str
    peer: str = ""
    daemon: str = ""
    ratio: str = ""
    target: str = ""
    verdict: str = ""
    floor: str = ""


@dataclass
class Bench:
    daemon: Daemon
    corpus: Path
    runs: int
    projects: Sequence[Sequence[str]] = ()  # A repository's path, and the command that builds it.
    commits: int = 0

    def median_seconds(self, work: Callable[[], object]) -> float:
        seconds = []
        for _ in range(self.runs):
            started = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - started)
        return statistics.median(seconds)

    def _analyze(self, analysis: str, path: Path, query: Mapping[str, Any]) -> Reply:
        return self.daemon.post(f"/v1/analyze/{analysis}.csv", corpus_dir=path, cache=0, **query)

    def rows(self, analysis: str, path: Path, **query: Any) -> list[CsvRow]:
        return self._analyze(analysis, path, query).csv_rows()

    def time_daemon(self, analysis: str, path: Path, **query: Any) -> float:
        return self.median_seconds(lambda: self._analyze(analysis, path, query).expect(200))

    def time_job(self, types: str, path: Path) -> float:
        """A job of several types, up to the last byte of its last CSV."""
        def work() -> None:
            job = self.daemon.run_job(types, corpus_dir=path, cache=0)
            for result in job["results"].values():
                self.daemon.get(result["url"] + ".csv").expect(200)

        return self.median_seconds(work)

    def time_peer(self, command: Sequence[object], calls: Sequence[Sequence[object]]) -> float:
        """Runs the command once for each list of arguments in `calls`, discarding its output."""
        xargs = ["xargs", "-0", f"-P{CORES}", f"-n{len(calls[0])}", *map(str, command)]
        words = "".join(f"{word}\0" for call in calls for word in call).encode()
        return self.median_seconds(lambda: subprocess.run(
            xargs, input=words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True))


Benchmark = Callable[[Bench], Outcome]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(name: str) -> Callable[[Benchmark], Benchmark]:
    return lambda function: BENCHMARKS.setdefault(name, function)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def at_least(checked: str, peer: float, daemon: float, least: float | None,
             floor: float | None = None) -> Outcome:
    """For a row that is to be at least so many times as fast as its peer, if it has a target.

    `floor` is the time of a program that only reads the same data.
    """
    ratio = peer / daemon
    target = (f"{least}x", verdict(ratio >= least)) if least else ("", "")
    return Outcome(checked, f"{peer:.3f} s", f"{daemon:.3f} s", f"{ratio:.1f}x", *target,
                   f"{peer / floor:.1f}x" if floor else "")


def at_most(checked: str, base: float, measured: float, most: float) -> Outcome:
    """For a row whose time may be at most so many times another's."""
    ratio = measured / base
    return Outcome(checked, f"{base:.3f} s", f"{measured:.3f} s", f"{ratio:.2f}x", f"<={most}x",
                   verdict(ratio <= most))


@contextmanager
def compiled(source: str, *flags: object) -> Iterator[Path]:
    """The program built from one C file of this folder."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, Path(source).stem)
        run("cc", "-O2", Path(__file__).with_name(source), *flags, "-o", program)
        yield program


def files_in(path: Path, pattern: str) -> list[Path]:
    return [path] if path.is_file() else sorted(path.rglob(pattern))


def file_of(row: CsvRow, corpus_dir: Path) -> Path:
    """The input that a row came from."""
    if corpus_dir.is_file():
        return corpus_dir
    in_project = corpus_dir / row["project"] / row["module"]
    return in_project if in_project.exists() else corpus_dir / row["module"]


def ask(oracle: Callable[[Key], Value], questions: Sequence[Key]) -> dict[Key, Value]:
    with ThreadPoolExecutor(CORES) as pool:
        return dict(zip(questions, pool.map(oracle, questions)))


def require_equal(ours: Iterable[tuple[Key, Value]], theirs: Mapping[Key, Value]) -> None:
    """Raises unless the daemon gave each of the peer's keys once, with its value, and no other."""
    if not theirs:
        raise Disagreement("the peer gave nothing to compare with")
    unseen = dict(theirs)
    for key, value in ours:
        if key not in unseen:
            raise Disagreement(f"{key} is repeated, or unknown to the peer")
        if value != (expected := unseen.pop(key)):
            raise Disagreement(f"{key} is {value}, and the peer says {expected}")
    if unseen:
        raise Disagreement(f"{len(unseen)} rows are missing, such as {next(iter(unseen))}")
