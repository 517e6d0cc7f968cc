"""Inputs from several versions of LLVM, and the answers of the daemon's two readers for them.

A file of IR in tests/direct starts with `; Writers: …`, the versions of llvm-as that assemble it.
`14-opaque` is LLVM 14 with opaque pointers. Each `; Case: NAME` starts a module of its own, and
what comes before the first is part of every one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .client import Client, Job
from .tools import TOP, run

INPUTS = TOP / "tests" / "direct"
DIRECT_ANALYSES = ("module_properties", "properties", "instruction_distribution",
                   "module_instruction_distribution", "defined_function_names", "call_names",
                   "instantiations")
WRITERS = ("14", "14-opaque", "19", "22")


@dataclass(frozen=True)
class Sample:
    name: str
    writer: str
    text: str

    def __str__(self) -> str:
        return f"{self.name}-{self.writer}"

    def assemble(self, folder: Path, *flags: str) -> Path:
        version, _, opaque = self.writer.partition("-")
        output = folder / f"{self}.bc"
        run(f"llvm-as-{version}", *(["-opaque-pointers"] if opaque else []), *flags, "-o", output,
            input=self.text.encode())
        return output


def samples(group: str) -> list[Sample]:
    """Every case of every file in a folder of tests/direct, once for each of its writers."""
    found = []
    for path in sorted((INPUTS / group).glob("*.ll")):
        shared, *rest = re.split(r"^; Case: (.*)\n", path.read_text(), flags=re.M)
        cases = {f"{path.stem}-{name}": shared + text for name, text in zip(rest[::2], rest[1::2])}
        found += [Sample(name, writer, text)
                  for name, text in (cases or {path.stem: shared}).items()
                  for writer in re.match(r"; Writers: (.*)", shared)[1].split()]
    return found


def compile_program(output: Path, program: str, version: int, *flags: str) -> Path:
    """A C or C++ file of tests/direct/programs. The bitcode does not say where the tree is."""
    run(f"clang-{version}", "-c", "-emit-llvm", "-fdebug-compilation-dir=.", *flags, program,
        "-o", output, cwd=INPUTS / "programs")
    return output


def run_uncached(daemon: Client, path: Path, analyses: Sequence[str] = DIRECT_ANALYSES,
                 **query: Any) -> Job:
    return daemon.run_job(",".join(analyses), corpus_dir=path, cache=0, **query)


def table_lines(daemon: Client, job: Job, analysis: str) -> list[bytes]:
    """The bytes of a result as CSV, split so that a failed comparison shows the row."""
    reply = daemon.get(f"/v1/jobs/{job['id']}/results/{analysis}.csv", partial=1)
    return reply.expect(200).body.split(b"\n")
