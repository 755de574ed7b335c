"""Random mistakes, evictions, kills and overlapping runs cost no VM its disks, identity, owner or wanted state.

For a long run: pytest tests/integration/test_vms_outlive_mistakes.py --vm-steps 1000 --vm-seed 100
With -rP, the steps of the episodes that pass are shown too.
"""

import pytest

from tests.support.vm_mistakes.episode import Episode
from tests.support.vm_site import Site

STEPS_IN_AN_EPISODE = 25


def pytest_generate_tests(metafunc):
    first_seed, total = (metafunc.config.getoption(name) for name in ("vm_seed", "vm_steps"))
    episodes = [
        pytest.param(seed, min(STEPS_IN_AN_EPISODE, total - done), id=f"seed-{seed}")
        for seed, done in enumerate(range(0, total, STEPS_IN_AN_EPISODE), first_seed)
    ]
    metafunc.parametrize(("seed", "steps"), episodes)


@pytest.fixture
def plane(full_plane):
    return full_plane


def test_a_vm_keeps_its_disks_identity_owner_and_state(plane, namespace, proxy, run, seed, steps):
    episode = Episode(Site(plane, namespace), proxy, run, seed)

    for number in range(1, steps + 1):
        print(f"Step {number}")
        try:
            episode.step()
        except AssertionError as broken:
            again = f"--vm-seed {seed} --vm-steps {number}"
            raise pytest.fail.Exception(f"Step {number} ({again}):\n{broken}", pytrace=False) from None
