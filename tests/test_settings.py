"""The config file, as people write one."""

import pytest

from harness.daemon import check_config


@pytest.mark.parametrize("template", [
    "\ufeff# Ours\r\n\r\nlog-level = info\r\ncorpus-root={root}\r\n",
    "log-level = info\n  corpus-root = {root}",
    "corpus-root\t=\t{root}  # The builds\n",
])
def test_a_setting_is_read_whole(start_daemon, tmp_path, template):
    root = tmp_path / ("long" * 60) / "c#; a=b"
    root.mkdir(parents=True)
    (root / "a.ll").write_text("define void @f() {\n  ret void\n}\n")
    config = tmp_path / "irstatd.conf"
    config.write_bytes(template.format(root=root).encode())
    daemon = start_daemon("--config", config)
    reply = daemon.post("/v1/analyze/properties.csv", corpus_dir=root, columns="function")
    assert reply.body == b"function\nf\n"


@pytest.mark.parametrize("line, cause", [
    (b"max_age = 30d", "the nearest is 'max-age'"),
    (b"  max-age = soon", "max-age: 'soon' is not a time"),
    (b"max-age 30d", "expected NAME = VALUE"),
    (b"[irstatd]", "expected NAME = VALUE"),
    (b"state-dir = # Later", "state-dir: it needs a value"),
    (b'state-dir = "/srv/irstatd"', "no quotes"),
    (b"state-dir = ~/irstatd", "~"),
    ("max-age = 30d".encode("utf-16"), "UTF-16"),
])
def test_a_mistake_is_refused_with_its_line(tmp_path, line, cause):
    config = tmp_path / "irstatd.conf"
    config.write_bytes(b"state-dir = /srv/irstatd\n" + line + b"\n")
    refused = check_config("--config", config)
    assert refused.returncode == 2
    assert f"{config}:2: " in refused.stderr.decode() and cause in refused.stderr.decode()


def test_a_config_that_cannot_be_read_is_refused(tmp_path):
    for path in tmp_path, tmp_path / "missing":
        refused = check_config("--config", path)
        assert refused.returncode == 2 and f"cannot read {path}" in refused.stderr.decode()
