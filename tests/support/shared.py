"""The cases, real CRDs and samples in ../shared, for the tests that use them when they are there."""

import json

import pytest

from tools.control_plane.checkout import ROOT

SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not (SHARED / "cases").is_dir(), reason="../shared is not beside the checkout")


def shared_cases(name):
    """Return the cases of one file as pytest parameters."""
    path = SHARED / "cases" / f"{name}.json"
    if not path.exists():
        return [pytest.param(None, marks=needs_shared, id="shared")]
    return [pytest.param(case, id=case["name"]) for case in json.loads(path.read_text(encoding="utf-8"))]
