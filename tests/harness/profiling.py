"""The steps from a source file to a profile: compile, instrument, link and run."""

import io
import os
import tarfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .client import Client
from .inputs import compile_c, compile_cxx, tar
from .tools import LLVM_BINDIR, PATIENCE_SECONDS, run

CLANG = LLVM_BINDIR / "clang"

_runtime_objects: dict[bytes, bytes] = {}


@dataclass
class Run:
    status: int
    output: str
    complaints: str
    profiles: list[Path]  # One for each process, in the order of their names.

    @property
    def profile(self) -> Path:
        assert len(self.profiles) == 1, self
        return self.profiles[0]


def compile_sources(folder: Path, sources: Mapping[str, str], *flags: str) -> list[Path]:
    """Bitcode with debug info for each NAME.c or NAME.cpp."""
    return [(compile_c if name.endswith(".c") else compile_cxx)(
        (folder / name).with_suffix(".bc"), source, "-g", *flags)
        for name, source in sources.items()]


def instrument(client: Client, modules: list[Path], **query: Any) -> list[Path]:
    """The instrumented files, in a new folder beside the first module."""
    source = modules[0] if len(modules) == 1 else tar({path.name: path for path in modules})
    reply = client.post("/v1/analyze/instrument", source, **query).expect(200)
    files = {reply.headers.get_filename(): reply.body}
    if len(modules) > 1:
        with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
            files = {member.name: archive.extractfile(member).read() for member in archive}
    folder = modules[0].with_suffix(".instrumented")
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def runtime_object(client: Client, folder: Path) -> Path:
    """The runtime that the daemon serves, compiled once for all the tests."""
    source = client.get("/v1/runtime.c").expect(200).body
    if source not in _runtime_objects:
        (folder / "runtime.c").write_bytes(source)
        run("gcc", "-O2", "-fPIC", "-c", "runtime.c", cwd=folder)
        _runtime_objects[source] = (folder / "runtime.o").read_bytes()
    # Each folder gets a copy, as the first may be gone by now.
    (folder / "runtime.o").write_bytes(_runtime_objects[source])
    return folder / "runtime.o"


def link(client: Client, output: Path, files: Iterable[Path], *flags: object,
         compiler: object = "gcc") -> Path:
    """A program, or with -shared a library, that includes the runtime."""
    run(compiler, *files, runtime_object(client, output.parent), *flags, "-lm", "-pthread",
        "-o", output)
    return output


def execute(program: Path, *arguments: object, **environment: str) -> Run:
    """Runs in the program's folder, and finds the profiles that this run wrote there."""
    folder = program.parent
    before = set(folder.glob("*.prof*"))
    inherited = {name: value for name, value in os.environ.items() if name != "IRSTAT_PROFILE"}
    ended = run(program, *arguments, check=False, cwd=folder, env=inherited | environment,
                timeout=PATIENCE_SECONDS)
    return Run(ended.returncode, ended.stdout.decode(), ended.stderr.decode(),
               sorted(set(folder.glob("*.prof*")) - before))


def build(client: Client, folder: Path, sources: Mapping[str, str], *flags: str,
          compiler: object = "gcc", **query: Any) -> Path:
    """An instrumented program. `flags` are clang's, and `query` is that of `instrument`."""
    files = instrument(client, compile_sources(folder, sources, *flags), **query)
    libraries = ["-lstdc++"] if any(name.endswith(".cpp") for name in sources) else []
    return link(client, folder / "program", files, *libraries, compiler=compiler)
