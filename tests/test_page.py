"""The web page: its files, and the scenarios of tests/page/*.test.js in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import workloads
from harness.command import Command
from harness.daemon import Daemon
from harness.tools import CASES, PATIENCE_SECONDS, TOP

FOLDER = TOP / "tests/page"


def scenarios() -> Iterator[Any]:
    for path in sorted(FOLDER.glob("*.test.js")):
        source = path.read_text()
        names = [name for _, name in re.findall(r"""^test\((['"])([^\\\n]+?)\1,""", source, re.M)]
        assert len(names) == len(re.findall(r"(?<![.\w])test\(", source)), (
            f"{path.name}: each test() must start a line, and have a plain string as its name")
        for name in names:
            label = re.sub(r"\W+", "_", f"{path.name.removesuffix('.test.js')} {name}")
            yield pytest.param(path.name, name, id=label)


class Stage:
    """What a scenario can ask for, by a method's name."""

    def __init__(self, daemon: Daemon, start_daemon: Callable[..., Daemon], folder: Path) -> None:
        self.daemon = daemon
        self._start_daemon = start_daemon
        self._folder = folder

    def own_daemon(self, *flags: str) -> None:
        self.daemon = self._start_daemon("--workers", 1, "--min-free-disk", "1M", *flags)

    def kill_daemon(self) -> None:
        self.daemon.kill()

    def revive_daemon(self) -> None:
        self.daemon.flags += ["--listen", f"127.0.0.1:{self.daemon.port}"]
        self.daemon.start()

    def profiled_program(self, track: str) -> str:
        """A folder with a program's source and the profile of its run."""
        command = Command(self._folder, self._folder)
        shutil.copy(CASES / "profile-reading/app.cpp", self._folder)
        command.shell(f"irstat cc --track={track} clang++ -O2 -g app.cpp -o app; "
                      "IRSTAT_PROFILE=app.prof ./app; rm -rf app .cache").expect()
        return str(self._folder)

    def endless_corpus(self) -> str:
        return str(workloads.endless_corpus(self._folder))


@pytest.fixture(scope="session")
def browser() -> Iterator[subprocess.Popen[str]]:
    if os.environ.get("IRSTATD_SANITIZE"):
        pytest.skip("the browser's scenarios run in the plain build")
    assert (FOLDER / "node_modules").exists(), "run ./bootstrap check, or npm ci in tests/page"
    with subprocess.Popen(["node", FOLDER / "runner.js"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, encoding="utf-8") as runner:
        yield runner
        runner.communicate(timeout=PATIENCE_SECONDS)


def exchange(runner: subprocess.Popen[str], **message: object) -> Any:
    assert runner.stdin and runner.stdout
    print(json.dumps(message), file=runner.stdin, flush=True)
    line = runner.stdout.readline()
    assert line, "tests/page/runner.js has ended"
    return json.loads(line)


@pytest.mark.parametrize("file, name", list(scenarios()))
def test_page_scenario(browser, daemon, start_daemon, tmp_path, file, name):
    stage = Stage(daemon, start_daemon, tmp_path)
    reply = exchange(browser, file=file, name=name, url=daemon.url, folder=str(tmp_path))
    while "action" in reply:
        value = None
        try:
            value = getattr(stage, reply["action"])(*reply["values"])
        finally:  # The runner must get its answer, or the next scenario would be taken for it.
            reply = exchange(browser, value=value, url=stage.daemon.url)
    if reply["failure"]:
        pytest.fail(reply["failure"], pytrace=False)


def test_page_files_need_no_token(start_daemon, tmp_path):
    (tmp_path / "tokens").write_text("0123456789abcdef0123456789abcdef read\n")
    (tmp_path / "tokens").chmod(0o600)
    own = start_daemon("--token-file", tmp_path / "tokens")
    types = {".html": "text/html", ".css": "text/css", ".js": "text/javascript",
             ".svg": "image/svg+xml"}
    tags = set()
    files = sorted((TOP / "handlers/page").rglob("*.*"))
    for file in files:
        path = "/" if file.name == "index.html" else f"/{file.relative_to(TOP / 'handlers')}"
        reply = own.get(path).expect(200)
        assert reply.body == file.read_bytes()
        assert reply.headers.get_content_type() == types[file.suffix]
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        own.get(path, {"If-None-Match": reply.headers["ETag"]}).expect(304)
        tags.add(reply.headers["ETag"])
    assert len(tags) == len({file.read_bytes() for file in files})
    for name in ("absent.js", "..%2Fopenapi.json", "../openapi.json", "%2E%2E/openapi.json"):
        own.get(f"/page/{name}").problem(404, "not_found")
