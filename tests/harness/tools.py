"""Where the programs under test and LLVM's tools are, and how to run them."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

TOP = Path(__file__).resolve().parents[2]
CASES = TOP / "tests" / "cases"
BUILD = Path(os.environ.get("IRSTATD_BUILD", TOP / "build")).resolve()
LLVM_BINDIR = Path(os.environ.get("LLVM_BINDIR", "/usr/lib/llvm-22/bin"))

# Only a hang should reach this, however busy the machine is.
PATIENCE_SECONDS = 120

T = TypeVar("T")


def run(*command: object, check: bool = True, **options: Any) -> subprocess.CompletedProcess[bytes]:
    """Runs a program and captures its output. A failure raises, with what the program said."""
    words = [str(word) for word in command]
    finished = subprocess.run(words, capture_output=True, **options)
    if check and finished.returncode != 0:
        said = finished.stderr.decode(errors="replace")
        raise RuntimeError(f"{' '.join(words)} exited with {finished.returncode}:\n{said}")
    return finished


def llvm(tool: str, *arguments: object, **options: Any) -> subprocess.CompletedProcess[bytes]:
    """Runs one of LLVM's tools: llvm("llvm-dis", path, "-o", "-").stdout"""
    return run(LLVM_BINDIR / tool, *arguments, **options)


def wait_until(condition: Callable[[], T], what: str) -> T:
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.005)
    return value
