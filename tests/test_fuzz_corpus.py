"""The fuzz targets hold on their seeds, and on each input that once found a fault."""

import os
from pathlib import Path

import pytest

from fuzz.seeds import TARGETS, write_seeds
from harness.tools import BUILD, PATIENCE_SECONDS, run


@pytest.fixture(scope="module")
def seeds(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("seeds")
    write_seeds(folder)
    return folder


@pytest.mark.parametrize("target", TARGETS)
def test_replay(seeds: Path, target: str) -> None:
    files = sorted((seeds / target).iterdir())
    replayed = run(BUILD / "fuzz-replay", *files, env={**os.environ, "FUZZ_TARGET": target},
                   timeout=PATIENCE_SECONDS)
    assert replayed.stderr.decode().splitlines() == [f"Running: {file}" for file in files]
