"""The manual's reference is what the descriptors say."""

import pytest

from harness import reference
from harness.tools import TOP


def test_reference_is_current(daemon):
    analyses = daemon.get("/v1/analyses").json()["analyses"]
    if not any(analysis["name"] == "hf_token_count" for analysis in analyses):
        pytest.skip("the reference is that of a build with SentencePiece")
    assert (TOP / "docs/analyses.md").read_text() == reference.render(analyses), (
        "run make reference")
