"""The fixtures of every test. tests/harness has the client, the input builders and the oracles."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.command import Command  # noqa: E402
from harness.daemon import Daemon  # noqa: E402
from harness.tools import CASES  # noqa: E402

collect_ignore = ["bench", "cases"]


@pytest.fixture(scope="session")
def cases() -> Path:
    """tests/cases, whose README gives the right answer for each folder."""
    return CASES


@pytest.fixture(scope="session")
def public() -> Path:
    """Other projects' test files, which are not kept in this one."""
    folder = os.environ.get("IRSTATD_PUBLIC_FILES", "")
    if not os.path.isdir(folder):
        pytest.skip("IRSTATD_PUBLIC_FILES names no folder")
    return Path(folder)


@pytest.fixture(scope="session")
def default_flags(tmp_path_factory: pytest.TempPathFactory) -> list[object]:
    """Every tmp_path and every case lies below a corpus root."""
    return ["--corpus-root", tmp_path_factory.getbasetemp(), "--corpus-root", CASES]


@pytest.fixture(scope="session")
def daemon(default_flags: list[object]) -> Iterator[Daemon]:
    """A daemon that tests share, so it holds other tests' jobs too."""
    with Daemon(*default_flags, "--workers", 2, "--min-free-disk", "1M") as shared:
        yield shared


@pytest.fixture
def start_daemon(default_flags: list[object]) -> Iterator[Callable[..., Daemon]]:
    """start_daemon(*flags) gives a daemon of the test's own, with an empty store."""
    with ExitStack() as cleanup:
        def start(*flags: object, corpus_roots: bool = True) -> Daemon:
            own = cleanup.enter_context(Daemon(*(default_flags if corpus_roots else []), *flags))
            cleanup.callback(lambda: print(own.log()))
            return own

        yield start


@pytest.fixture
def irstat(tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Command:
    """irstat(*words) runs the command in tmp_path. Its home is too long for a socket's path."""
    home = tmp_path_factory.mktemp("home") / ("h" * 100)
    home.mkdir()
    return Command(tmp_path, home)


@pytest.fixture(autouse=True)
def watch_shared_daemon(request: pytest.FixtureRequest) -> Iterator[None]:
    """Blames a crash or a sanitizer's finding on the test that caused it, and shows its log."""
    if "daemon" not in request.fixturenames:
        yield
        return
    shared = request.getfixturevalue("daemon")
    already_logged = len(shared.log())
    yield
    print(shared.log()[already_logged:])
    try:
        shared.check()
    finally:
        if shared.process.poll() is not None:
            shared.start()


def pytest_unconfigure(config: pytest.Config) -> None:
    """Ends the output with a count, and tells .ci/run of each test so that it counts it once."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        def tests(*outcomes: str) -> set[str]:
            return {report.nodeid for outcome in outcomes
                    for report in reporter.stats.get(outcome, [])}

        failed = tests("failed", "error")
        reporter.write_line(f"{len(tests('passed') - failed)} passed, {len(failed)} failed")
        with open(os.environ.get("IRSTATD_OUTCOMES", os.devnull), "a") as outcomes:
            outcomes.writelines(f"passed {name}\n" for name in tests("passed"))
            outcomes.writelines(f"failed {name}\n" for name in failed)


def pytest_make_parametrize_id(val, argname):
    """Parallel runs must agree on the tests' names, and an archive's bytes hold the time."""
    return argname if isinstance(val, bytes) else None
