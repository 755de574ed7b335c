"""Random applies, patches, recreates, prunes, removals and kills, beside the real garbage collector.

For a long run: pytest tests/integration/test_nothing_is_lost.py --loss-steps 2000 --loss-seed 1000
With -rP, the steps of the episodes that pass are shown too.
"""

import pytest

from tests.support.losses.episode import Episode
from tests.support.losses.snapshot import API_VERSIONS, Place
from tests.support.sets_in_process import converge_sets
from tools.control_plane.admin_client import ref

STEPS_IN_AN_EPISODE = 20


def pytest_generate_tests(metafunc):
    """Cut the steps into episodes with a seed each, so that one which fails can be run again alone."""
    first_seed, total = (metafunc.config.getoption(name) for name in ("loss_seed", "loss_steps"))
    episodes = [
        pytest.param(seed, min(STEPS_IN_AN_EPISODE, total - done), id=f"seed-{seed}")
        for seed, done in enumerate(range(0, total, STEPS_IN_AN_EPISODE), first_seed)
    ]
    metafunc.parametrize(("seed", "steps"), episodes)


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def place(new_namespace, plane, cluster):
    place = Place(new_namespace(), new_namespace())
    plane.node.keep_pods(place.home, "Ready")
    yield place
    # Deleting the namespaces would cost a third as many requests as the episode.
    for namespace in place:
        for kind, api_version in reversed(API_VERSIONS.items()):
            if kind != "ServiceAccount":
                cluster.delete(ref(api_version, kind, "", namespace))
    if crd := cluster.get(place.reference(place.crd)):
        cluster.delete(crd)


def test_only_what_the_user_asked_to_delete_is_lost(plane, proxy, place, seed, steps):
    def converge(sets, **options):
        common = {"kubeconfig": str(plane.kubeconfig), "namespace": place.home, "allow_empty": True, "wait_timeout": 30}
        return converge_sets(sets, **{**common, **options})

    episode = Episode(plane, proxy, place, seed, converge, log=lambda line: print(f"  {line}"))

    for number in range(1, steps + 1):
        print(f"Step {number}")
        try:
            episode.step()
        except AssertionError as broken:
            again = f"--loss-seed {seed} --loss-steps {number}"
            raise pytest.fail.Exception(f"Step {number} ({again}):\n{broken}", pytrace=False) from None
