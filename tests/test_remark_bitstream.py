"""The bitstream remark reader: both container versions, the strings in objects, and damage."""

import os
import random
import re
import struct

import pytest

from harness import oracles
from harness.inputs import tar, write_tree
from harness.tools import CASES, llvm

VERSIONS = CASES / "bitstream-versions"
V22, STANDALONE, V19, OBJECT = (
    (VERSIONS / name).read_bytes() for name in
    ("v22.opt.bitstream", "v19-standalone.bitstream", "v19.opt.bitstream", "v19.o"))
RECORDED_PATH = b"/src/v19.opt.bitstream"


def functions(daemon, source=None, **query):
    rows = daemon.analyze("remark_count", source, group_by="function", **query)
    return {row["Function"]: row["Count"] for row in rows}


def to_bitstream(yaml, output):
    llvm("llvm-remarkutil", "yaml2bitstream", yaml, "-o", output)
    return output


@pytest.mark.parametrize("file", [V22, STANDALONE, V22 + bytes(6)], ids=["v22", "v19", "padded"])
def test_files_with_their_own_strings(daemon, file):
    assert functions(daemon, file) == {"inc": 3}


def assert_copies_give_the_same_tables(daemon, files, folder):
    """Each of the files that llvm-remarkutil converts takes part."""
    originals = {}
    (folder / "copies").mkdir()
    for number, file in enumerate(files):
        copy = folder / "copies" / f"{number:03}"
        if llvm("llvm-remarkutil", "yaml2bitstream", file, "-o", copy, check=False).returncode:
            copy.unlink(missing_ok=True)
        else:
            originals[copy.name] = file
    assert len(originals) >= 10
    write_tree(folder / "originals", originals)
    for query in ({"group_by": "function"}, {"group_by": "function-with-loc", "count_by": "arg"},
                  {"remark_type": "missed"}, {"rpass_name": "^[a-l]"}, {"rremark_name": "In"},
                  {"rfilter_arg_by": "^[a-m]"}):
        ours, theirs = (daemon.analyze("remark_count", corpus_dir=folder / name, **query)
                        for name in ("copies", "originals"))
        assert ours == theirs != [], query


def test_copies_of_the_cases(daemon, cases, tmp_path):
    # The tool leaves escapes in quoted names, and takes a cut file for a whole one.
    files = [file for file in sorted(cases.rglob("*.yaml"))
             if not {"quoted-names", "damaged-remarks"} & set(file.parts)]
    assert_copies_give_the_same_tables(daemon, files, tmp_path)


def test_copies_of_public_files(daemon, public, tmp_path):
    files = sorted(file for folder in ("llvm-remarkutil", "cargo-remark")
                   for file in (public / folder).rglob("*.yaml"))
    assert_copies_give_the_same_tables(daemon, files, tmp_path)
