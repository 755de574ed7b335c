import sys

from tests.control_plane.checkout import collections_path

sys.path.insert(0, str(collections_path()))


def pytest_addoption(parser):
    group = parser.getgroup("steadystate.k8s")
    group.addoption(
        "--through-ansible",
        action="store_true",
        help="run every converge step of the shared scenarios through ansible-playbook",
    )
