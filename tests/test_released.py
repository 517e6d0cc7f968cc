"""A program that was written against a release keeps working.

tests/released has the interface of each release. Those files are never made again.
"""

import json

import pytest

from harness.daemon import check_config
from harness.interface import interface_of
from harness.tools import TOP

ONLY_FLAGS = {"config", "check-config", "help", "version"}
each_release = pytest.mark.parametrize("release", sorted((TOP / "tests/released").iterdir()),
                                       ids=lambda path: path.stem)


def broken_promises(released, current):
    """A new column may only follow the old ones, since a reader of CSV may count them."""
    broken = {}
    for heading, names in released.items():
        now = current.get(heading)
        if now is None:
            broken[heading] = "gone"
        elif heading.startswith("columns of") and now[:len(names)] != names:
            broken[heading] = now
        elif missing := [name for name in names if name not in now]:
            broken[heading] = missing
    return broken


@each_release
def test_released_interface_is_all_there(daemon, release):
    assert broken_promises(json.loads(release.read_text()), interface_of(daemon)) == {}


@each_release
def test_released_flags_are_still_keys_of_a_config_file(tmp_path, release):
    def is_known(key):
        (tmp_path / "one.conf").write_text(f"{key} = 1\n")
        return b"there is no setting" not in check_config("--config", tmp_path / "one.conf").stderr

    keys = {flag[2:] for flag in json.loads(release.read_text())["flags"]} - ONLY_FLAGS
    assert [key for key in keys if not is_known(key)] == []
    assert not is_known("no-such-key")


def test_a_lost_route_flag_or_column_order_is_noticed():
    released = {"parameters of GET /": [], "flags": ["--a", "--b"], "columns of t": ["x", "y"]}
    assert broken_promises(released, {"flags": ["--b", "--c"], "columns of t": ["y", "x"]}) == {
        "parameters of GET /": "gone", "flags": ["--a"], "columns of t": ["y", "x"]}
