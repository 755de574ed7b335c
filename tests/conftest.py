import sys

import pytest

from tests.support.cpu_savings import save_cpu
from tools.control_plane.checkout import collections_path

save_cpu()
sys.path.insert(0, str(collections_path()))

_PLANES = ("stand_in_plane", "full_plane", "bare_plane", "real_plane")


def pytest_addoption(parser):
    group = parser.getgroup("steadystate.k8s")
    group.addoption(
        "--through-ansible",
        action="store_true",
        help="run every converge step of the shared scenarios through ansible-playbook",
    )
    group.addoption("--loss-steps", type=int, default=30, help="how many random steps test_nothing_is_lost takes")
    group.addoption("--loss-seed", type=int, default=1, help="the seed of its first episode; the next ones count up")
    group.addoption("--vm-steps", type=int, default=20, help="how many random steps test_vms_outlive_mistakes takes")
    group.addoption("--vm-seed", type=int, default=1, help="the seed of its first episode; the next ones count up")
    group.addoption("--sequences", type=int, default=2, help="how many sequences test_helm_agrees plays")
    group.addoption("--sequence-seed", type=int, default=1, help="the seed of its first one; the next ones count up")
    group.addoption("--stack-steps", type=int, default=20, help="how many steps test_stack_outlives_mistakes takes")
    group.addoption("--stack-seed", type=int, default=1, help="the seed of its first episode; the next ones count up")
    group.addoption("--pairs", type=int, default=51, help="how many pairs of manifests test_update_pairs compares")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Starting a control plane or a file's fixtures is dear, and so is a plane that idles.

    So a file stays in one worker, as do all tests of a plane that few use. Those planes start late, and the unit tests
    come last, to even out the workers.
    """

    def rank(item):
        planes = [name for name in _PLANES if name in item.fixturenames]
        return len(_PLANES) if item.path.parent.name == "unit" else _PLANES.index(planes[-1]) if planes else 0

    items.sort(key=rank)
    for item in items:
        if "real_plane" in item.fixturenames:
            item.add_marker(pytest.mark.long)  # Installing the real CRDs takes longer than most files.
        rare = [name for name in _PLANES[2:] if name in item.fixturenames]
        item.add_marker(pytest.mark.xdist_group(rare[-1] if rare else f"{item.path.stem}-{rank(item)}"))
