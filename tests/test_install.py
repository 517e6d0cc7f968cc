"""What `make install` leaves, and the files that come from the option table."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import settings
from harness.service import assert_serves, service
from harness.tools import BUILD, TOP, run, wait_until


def make(target: str, prefix: Path | str, *variables: str) -> None:
    """Keeps every file below the prefix, whatever folders the build was configured with."""
    run("make", "-C", BUILD, target, f"prefix={prefix}", f"sysconfdir={prefix}/etc", "DESTDIR=",
        *variables)


def commands(prefix: Path, key: str) -> list[list[str]]:
    unit = (prefix / "lib/systemd/system/irstatd.service").read_text()
    return [shlex.split(line) for line in re.findall(rf"^{key}=(.*)", unit, re.M)]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "prefix"
    make("install", folder)
    return folder


@pytest.fixture(scope="module")
def units(prefix):
    return prefix / "lib/systemd/system"


def test_the_services_command_serves(prefix):
    [start] = commands(prefix, "ExecStart")
    assert sorted(map(str, (prefix / "bin").iterdir())) == [f"{prefix}/bin/irstat", start[0]]
    assert_serves(*start)


def test_the_installed_command_finds_its_daemon(prefix, tmp_path):
    printed = run(prefix / "bin/irstat", "defined_function_names", TOP / "etc/sample.ll",
                  env={"XDG_CACHE_HOME": str(tmp_path)}).stdout
    assert b"clamp_image" in printed
    assert all((prefix / "share" / name).exists() for name in (
        "man/man1/irstat.1", "bash-completion/completions/irstat", "zsh/site-functions/_irstat"))


def test_the_services_reload_takes_new_tokens_and_fails_on_a_mistake(tmp_path):
    make("install", tmp_path)
    config, tokens = tmp_path / "etc/irstatd/irstatd.conf", tmp_path / "tokens"
    config.write_text(f"token-file = {tokens}\n")
    tokens.write_text(f"{'a' * 32} read\n")
    [start], [check, signal] = commands(tmp_path, "ExecStart"), commands(tmp_path, "ExecReload")
    with service(*start, "--listen", "127.0.0.1:0") as running:
        client = running.ready()
        tokens.write_text(f"{'b' * 32} read\n")
        run(*check)
        run(*[running.process.pid if word == "$MAINPID" else word for word in signal])
        bearer = {"Authorization": f"Bearer {'b' * 32}"}
        wait_until(lambda: client.get("/v1/jobs", headers=bearer).status == 200, "it has reloaded")
        running.stop()
    config.write_text("wrokers = 2\n")
    assert b"the nearest is 'workers'" in run(*check, check=False).stderr


def test_staged_tree_serves_when_moved_and_through_a_link(tmp_path):
    make("install", "/opt/irstatd", f"DESTDIR={tmp_path}/stage")
    moved = (tmp_path / "stage/opt/irstatd").rename(tmp_path / "some where")
    assert str(tmp_path) not in (moved / "lib/systemd/system/irstatd.service").read_text()
    (tmp_path / "link").symlink_to(moved / "bin/irstatd")
    assert_serves(tmp_path / "link")


def test_missing_worker_is_named(tmp_path):
    folder = re.search(r'worker_folder\[\] = "(.*)"', (BUILD / "worker_folder.c").read_text())[1]
    if Path(folder, "irstat-worker").exists():
        pytest.skip("a worker is installed on this machine")
    lonely = shutil.copy(BUILD / "irstatd", tmp_path)
    ended = run(lonely, "--state-dir", tmp_path / "state", "--listen", "127.0.0.1:0", check=False)
    assert ended.returncode == 1
    assert f"cannot find irstat-worker in {tmp_path}," in ended.stderr.decode()


def test_an_edited_config_outlives_reinstalling_and_uninstalling(tmp_path):
    config = tmp_path / "etc/irstatd/irstatd.conf"
    config.parent.mkdir(parents=True)
    config.write_text("workers = 3\n")
    make("install", tmp_path)
    make("uninstall", tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [config]
    assert config.read_text() == "workers = 3\n"


def test_systemd_accepts_the_units(prefix, units):
    said = run("env", f"MANPATH={prefix}/share/man", "systemd-analyze", "verify",
               "--recursive-errors=no", units / "irstatd.service", units / "irstatd.socket",
               units / "irstatd-runner.service")
    # An unknown key or system call is only a warning.
    assert "irstatd" not in (said.stdout + said.stderr).decode()


@pytest.mark.parametrize("name", ["irstatd.service", "irstatd-runner.service"])
def test_the_service_is_hardened(units, name):
    """The threshold is in tenths, on a scale where a service with no protection has 9.6."""
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20", units / name)


@pytest.mark.parametrize("path", ["etc/irstatd.conf", "docs/irstatd.8"])
def test_generated_file_is_current(path):
    assert (TOP / path).read_text() == settings.render()[path], "run make reference"


def test_the_configs_defaults_can_be_uncommented(tmp_path):
    names = [option.name for option in settings.read_options()[0] if option.default]
    text, count = re.subn(rf"^#(?=({'|'.join(names)}) = )", "",
                          (TOP / "etc/irstatd.conf").read_text(), flags=re.M)
    assert count == len(names) > 0
    (tmp_path / "all.conf").write_text(text)
    run(BUILD / "irstatd", "--config", tmp_path / "all.conf", "--state-dir", tmp_path,
        "--check-config")


def test_man_page_renders_every_flag(prefix):
    page = run("env", "LC_ALL=C", "MANWIDTH=200", "man", "--warnings=w", "--local-file",
               prefix / "share/man/man8/irstatd.8")
    assert page.stderr == b""
    flags = re.findall(rb"^  (--\S+)", run(BUILD / "irstatd", "--help").stdout, re.M)
    assert set(flags) == set(re.findall(rb"^ {7}(--\S+)", page.stdout, re.M))


def test_debian_package_follows_the_source():
    version = run(BUILD / "irstatd", "--version").stdout.decode().split()[1]
    assert (TOP / "debian/changelog").read_text().startswith(f"irstatd ({version}) ")
    needed = re.search(r"\[build\]='(.*?)'", (TOP / "bootstrap").read_text(), re.S)[1].split()
    declared = re.findall(r"^ (\S+),$", (TOP / "debian/control").read_text(), re.M)
    libraries = {name for name in needed if name.startswith("lib")} - {"libc6-dev"}
    assert libraries <= set(declared), "add them to Build-Depends in debian/control"
