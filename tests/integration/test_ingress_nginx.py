"""A real add-on, from its unedited files. It registers a webhook, so it runs in a network namespace of its own."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.running import run_playbook
from tests.support.shared import SHARED
from tools.control_plane.admin_client import read_manifests
from tools.control_plane.binaries import find_binaries, find_kubectl
from tools.control_plane.checkout import with_collection
from tools.control_plane.server import control_plane

SAMPLES = SHARED / "samples/ingress-nginx"
NAMESPACE = "ingress-nginx"
UNSHARE = ["unshare", "--map-root-user", "--net"]
SET_INTERFACE_FLAGS = 0x8914


def test_it_installs_upgrades_rests_and_is_removed(request, tmp_path):
    if not SAMPLES.is_dir():
        pytest.skip("../shared is not beside the checkout")
    if os.environ.get("TEST_IN_OWN_NETWORK"):
        with socket.socket() as handle:
            fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", 1))
        with control_plane(controllers=True) as plane:
            live_its_life(plane, tmp_path)
        return
    if subprocess.run([*UNSHARE, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not make a network namespace")
    find_binaries(controllers=True), find_kubectl()  # Nothing can be downloaded in there.

    command = [*UNSHARE, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", request.node.nodeid]
    done = subprocess.run(
        command,
        env={**os.environ, "TEST_IN_OWN_NETWORK": "1"},
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
        check=False,
    )

    assert "1 passed" in done.stdout, done.stdout[-4000:]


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
