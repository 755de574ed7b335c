"""The pytest plugin of `make versions`. It selects the tests, and skips the scenarios that a server is too old for."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import pytest

from tools.control_plane.server import ControlPlane

from .schemas import Schemas, missing_features


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--newest-openapi", type=Path, help="a file with the newest server's /openapi/v2")
    parser.addoption("--whole", action="append", default=[], help="a file of which every test runs")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Of the other files, keep the tests marked `oldest`, which take each feature through Ansible."""
    whole = config.getoption("whole")
    items[:] = [item for item in items if item.path.name in whole or item.get_closest_marker("oldest")]


@pytest.fixture(autouse=True)
def _skip_a_scenario_that_the_server_is_too_old_for(request: pytest.FixtureRequest) -> None:
    if "scenario" not in request.fixturenames or "plane" not in request.fixturenames:
        return
    plane = request.getfixturevalue("plane")
    newest = _schemas_in(request.config.getoption("newest_openapi"))
    if missing := missing_features(request.getfixturevalue("scenario"), _schemas_of(plane), newest):
        pytest.skip(f"Kubernetes 1.{plane.minor_version} lacks {', '.join(missing)}")


@cache
def _schemas_in(file: Path) -> Schemas:
    return Schemas(json.loads(file.read_bytes()))


@cache
def _schemas_of(plane: ControlPlane) -> Schemas:
    return Schemas(plane.cluster.request("GET", "/openapi/v2"))
