"""A real add-on, from its unedited files. It registers a webhook, so it runs in a network namespace of its own."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.own_network import is_in_own_network
from tests.support.running import run_playbook
from tests.support.shared import SHARED
from tools.control_plane.admin_client import read_manifests
from tools.control_plane.checkout import with_collection
from tools.control_plane.server import control_plane

SAMPLES = SHARED / "samples/ingress-nginx"
NAMESPACE = "ingress-nginx"


@pytest.mark.long
def test_it_installs_upgrades_rests_and_is_removed(request, tmp_path):
    if not SAMPLES.is_dir():
        pytest.skip("../shared is not beside the checkout")
    if is_in_own_network(request):
        with control_plane(controllers=True) as plane:
            live_its_life(plane, tmp_path)


def live_its_life(plane, folder):
    cluster = plane.cluster

    def task(file, **more):
        options = {
            "src": str(SAMPLES / file),
            "namespace": NAMESPACE,
            "apply_set": "ingress",
            "prune": True,
            "wait": True,
        }
        options.update(rules=[{"match": {"kind": "Job"}, "run_once": True}], **more)
        environment = with_collection(plane.environment())
        return run_playbook([{"steadystate.k8s.converge": options}], environment=environment, folder=folder).recap[
            "changed"
        ]

    def with_pods(file, version):
        """Run the task, while the node runs the pods of this version."""
        with ThreadPoolExecutor(1) as pool:
            changed = pool.submit(task, file)
            for name, state in (("admission-create", "Succeeded"), ("admission-patch", "Succeeded"), ("", "Ready")):
                which = f"job-name=ingress-nginx-{name}" if name else "app.kubernetes.io/component=controller"
                plane.node.set_pods(NAMESPACE, f"{which},app.kubernetes.io/version={version}", state)
        return changed.result()

    assert (with_pods("older.yaml", "1.11.2"), task("older.yaml")) == (1, 0)
    assert with_pods("newer.yaml", "1.15.1") == 1
    with cluster.expect_no_writes():
        assert task("newer.yaml") == 0
    assert (task("newer.yaml", state="absent"), task("newer.yaml", state="absent")) == (1, 0)
    assert [each["kind"] for each in read_manifests(SAMPLES / "newer.yaml") if cluster.get(each)] == []
