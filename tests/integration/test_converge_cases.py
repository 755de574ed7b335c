import pytest

from tests.support.scenarios import as_tasks
from tests.support.shared import shared_cases


@pytest.mark.parametrize("scenario", shared_cases("converge"))
def test_a_shared_scenario_holds_through_ansible_playbook(playbook, namespace, tmp_path, scenario):
    tasks = as_tasks(scenario, namespace, tmp_path)

    assert playbook(tasks).recap["ok"] == len(tasks)
