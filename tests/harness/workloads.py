"""Inputs that keep the daemon busy, for tests of what happens while a job runs."""

import os
from pathlib import Path

from .client import Client, Job
from .inputs import assemble
from .tools import wait_until

FUNCTIONS = [f"f{number}" for number in range(20)]


def chains(length: int) -> str:
    """Textual IR in which each of FUNCTIONS has `length` instructions."""
    body = "".join(f"  %{step + 2} = add i32 %{step + 1}, %0\n" for step in range(1, length - 1))
    return "".join(f"define i32 @{name}(i32 %0) {{\n  %2 = add i32 %0, 1\n{body}"
                   f"  ret i32 %{length}\n}}\n" for name in FUNCTIONS)


def copies(folder: Path, count: int, length: int) -> Path:
    """Makes a corpus of one module under `count` names, which takes next to no disk."""
    first = assemble(folder / "0.bc", chains(length))
    for number in range(1, count):
        os.link(first, folder / f"{number}.bc")
    return folder


def endless_corpus(folder: Path) -> Path:
    """Minutes of work: a job on it is still running for as long as a test looks at it."""
    return copies(folder, count=5000, length=4000)


def start_running(client: Client, corpus: Path, **query: object) -> Job:
    """Submits a `properties` job, and returns it once some inputs are done and some are not."""
    job = client.submit("properties", corpus_dir=corpus, cache=0, **query)

    def progress() -> Job | None:
        now = client.status(job)
        assert now["state"] in ("queued", "running"), f"the job ended too soon: {now}"
        return now if now["inputs"]["succeeded"] else None

    return wait_until(progress, "the job has made progress")
