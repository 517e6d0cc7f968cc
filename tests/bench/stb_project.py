"""The stb libraries as a CMake project that can be edited, built in several ways, and gated."""

import os
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import objects
from harness.daemon import Daemon
from harness.tools import LLVM_BINDIR, run

from .measure import CORES

HEADERS = Path("/usr/include/stb")
LIBRARIES = ["image", "image_write", "image_resize", "truetype", "dxt", "hexwave", "vorbis", "ds"]
PRELUDE = ("#include <stdlib.h>\n#include <string.h>\n"
           "void seeded_call(void); extern volatile int seeded_flag;\n")
FLAGS = "-O2 -w -gline-tables-only -fsave-optimization-record -fstack-usage"
MODES = ["plain", "ccache", "ThinLTO cache", "incremental", "another folder"]


@dataclass(frozen=True)
class Site:
    """A place in one library's source, and the function in whose machine code it ends up."""
    library: str
    function: str
    line: int
    column: int = 0
    callee: str = ""


@dataclass
class Figures:
    """What other tools than ours say of a function."""
    packed: int
    frame: int
    calls: Counter[str]
    has_wide_vectors: bool


class Sources:
    """The text of each library, with edits that keep every other line where it is."""

    def __init__(self) -> None:
        self.lines = {name: (HEADERS / f"stb_{name}.h").read_text("latin-1").split("\n")
                      for name in LIBRARIES}
        self.preludes = dict.fromkeys(LIBRARIES, "")
        self.flags = dict.fromkeys(LIBRARIES, "")
        self.paths = {name: f"{name}.c" for name in LIBRARIES}

    def insert(self, site: Site, column: int, text: str) -> None:
        line = self.lines[site.library][site.line - 1]
        self.lines[site.library][site.line - 1] = line[:column] + text + line[column:]

    def header_end(self, loop: Site) -> int | None:
        """Where the "for (…)" that starts at the site ends, if it does on that line."""
        line = self.lines[loop.library][loop.line - 1]
        if not re.match(r"for\s*\(", line[loop.column - 1:]):
            return None
        depth = 0
        for at in range(loop.column - 1, len(line)):
            depth += (line[at] == "(") - (line[at] == ")")
            if line[at] == ")" and depth == 0:
                return at + 1
        return None

    def body_start(self, function: Site) -> tuple[Site, int] | None:
        """The line and column just after the brace that opens a function."""
        lines = self.lines[function.library]
        if not re.search(rf"\b{function.function}\s*\(", lines[function.line - 1]):
            return None
        for number in range(function.line, function.line + 6):
            if "{" in lines[number - 1]:
                return Site(function.library, "", number), lines[number - 1].index("{") + 1
        return None

    def write(self, folder: Path) -> None:
        """Leaves a file alone if it is as it should be, so that a build is incremental."""
        files = {"cmake/CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(stb C)\n"}
        for name, path in self.paths.items():
            files[f"stb_{name}.h"] = "\n".join(self.lines[name])
            files[path] = (f"{PRELUDE}{self.preludes[name]}"
                           f"#define STB_{name.upper()}_IMPLEMENTATION\n"
                           f'#include "stb_{name}.h"\n')
            files["cmake/CMakeLists.txt"] += (
                f"add_library({name} SHARED ../{path})\n"
                f"target_compile_options({name} PRIVATE {self.flags[name]})\n")
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            if not (folder / path).exists() or (folder / path).read_text("latin-1") != text:
                (folder / path).write_text(text, "latin-1")


def build(sources: Sources, checkout: Path, mode: str, caches: Path) -> Path:
    """Gives the build folder."""
    sources.write(checkout)
    folder = checkout / "build"
    if mode != "incremental":
        shutil.rmtree(folder, ignore_errors=True)
    settings = {
        "ccache": ["-DCMAKE_C_COMPILER_LAUNCHER=ccache"],
        "ThinLTO cache": [f"-DCMAKE_C_FLAGS={FLAGS} -flto=thin", "-DCMAKE_SHARED_LINKER_FLAGS="
                          f"-fuse-ld=lld -Wl,--thinlto-cache-dir={caches / 'thin'}"]}
    environment = os.environ | {"CCACHE_DIR": str(caches / "ccache")}
    run("cmake", "-S", checkout / "cmake", "-B", folder, f"-DCMAKE_C_FLAGS={FLAGS}",
        f"-DCMAKE_C_COMPILER={LLVM_BINDIR / 'clang'}", *settings.get(mode, []), env=environment)
    run("cmake", "--build", folder, "-j", CORES, env=environment)
    return folder


def measure(folder: Path) -> dict[tuple[str, str], Figures]:
    """By llvm-objdump on each linked library, and by -fstack-usage where there is no LTO."""
    frames = {(file.name.split(".")[0], words[0].split(":")[-1]): int(words[1])
              for file in folder.rglob("*.su")
              for words in map(str.split, file.read_text().splitlines())}
    return {(library, name): Figures(listing.packed, frames.get((library, name), 0),
                                     Counter(listing.callees), listing.has_wide_vectors)
            for library in LIBRARIES
            for name, listing in objects.listings(folder / f"lib{library}.so").items()}


def packed(folder: Path) -> bytes:
    return run("tar", "-c", "--exclude=.git", "-C", folder, ".").stdout


def post(daemon: Daemon, folder: Path) -> str:
    return daemon.run_job("machine_code", packed(folder))["id"]


def gate(daemon: Daemon, base: str, folder: Path) -> dict[str, Any]:
    report = daemon.post("/v1/gate", packed(folder), base=base).json()
    daemon.request("DELETE", f"/v1/jobs/{report['head']}")
    return report


def sites(daemon: Daemon, folder: Path) -> dict[str, list[Site]]:
    """The vectorized loops, the functions and the inlined callees of a plain build."""
    job = daemon.run_job("loops,function_size,inline_summary,inlining", packed(folder))

    def rows(analysis: str) -> list[tuple[str, dict[str, Any]]]:
        return [(found[1], row) for row in daemon.result(job, analysis)
                if (found := re.search(r"stb_(\w+)\.h$", row["file"] or ""))]

    functions = [Site(library, row["function"], row["line"])
                 for library, row in rows("function_size")]
    compiled = {site.function for site in functions}
    defined = {row["callee"]: row["line"] for _, row in rows("inline_summary")}
    return {
        "loops": [Site(library, row["function"], row["line"], row["column"])
                  for library, row in rows("loops") if row["vectorized_copies"]],
        "functions": functions,
        "callees": [Site(library, row["function"], defined[row["callee"]], callee=row["callee"])
                    for library, row in rows("inlining")
                    if row["inlined"] and row["function"] in compiled and row["callee"] in defined]}
