"""The shared scenarios. Their tasks run in-process where they can, and all through Ansible with --through-ansible."""

import pytest

from tests.support.scenarios import play
from tests.support.shared import shared_cases


@pytest.fixture
def plane(request, scenario):
    return request.getfixturevalue("full_plane" if scenario.get("controllers") else "stand_in_plane")


@pytest.mark.parametrize(
    "scenario",
    [
        case
        for name in (
            "converge",
            "converge-lifecycle",
            "converge-updates",
            "converge-releases",
            "converge-ownership",
            "converge-charts",
            "converge-causes",
        )
        for case in shared_cases(name)
    ],
)
def test_a_shared_scenario_holds(request, renderers, plane, namespace, tmp_path, scenario):
    play(scenario, plane, namespace, tmp_path, through_ansible=request.config.getoption("through_ansible"))
