"""One cluster with a real node, and the collection as ansible-galaxy installs it. `make e2e` runs these tests."""

import itertools
import json
import re
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.support.running import STAND_IN_CRDS, run_playbook
from tools import release
from tools.control_plane.admin_client import Refused
from tools.control_plane.checkout import with_collection
from tools.control_plane.renderers import helm_folder
from tools.e2e.cluster import real_cluster
from tools.e2e.network import HOST

_numbers = itertools.count(1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """The cluster is gone by the time that someone reads a failure."""
    report = yield
    if report.failed and (plane := item.funcargs.get("plane")):
        report.sections.append(("pods", plane.cluster.kubectl("get", "pods", "--all-namespaces")))
        for pod in plane.cluster.list("v1", "Pod"):
            name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
            with suppress(Refused):
                log = plane.cluster.kubectl("logs", name, "-n", namespace, "--all-containers", "--prefix", "--tail=8")
                report.sections.append((f"log of {namespace}/{name}", log))
    return report


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    with real_cluster(tmp_path_factory.mktemp("cluster"), sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        yield plane


@pytest.fixture(scope="session")
def cluster(plane):
    return plane.cluster


@pytest.fixture(scope="session")
def installed(plane, tmp_path_factory):
    """The installed collection's folder, and an environment in which Ansible finds no other."""
    folder = tmp_path_factory.mktemp("installed")
    assert release.build("https://example.com/steadystate", folder) == 0
    environment = {**with_collection(plane.environment()), "ANSIBLE_COLLECTIONS_PATH": str(folder)}
    environment["PATH"] = f"{helm_folder()}:{environment['PATH']}"
    command = ["ansible-galaxy", "collection", "install", "--offline", *folder.glob("*.tar.gz")]
    subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return SimpleNamespace(root=folder / "ansible_collections/steadystate/k8s", environment=environment)


@pytest.fixture(scope="session")
def playbook(installed, tmp_path_factory):
    def playbook(playbook, **variables):
        options = {"environment": installed.environment, "folder": tmp_path_factory.mktemp("playbook"), "timeout": 900}
        return run_playbook(playbook, variables=variables, **options)

    return playbook


@pytest.fixture(scope="session")
def task(playbook, tmp_path_factory):
    """Run one task with ansible-playbook. Return its result, with what it printed while it waited as `progress`."""

    def task(module, /, fails=False, **arguments):
        saved = tmp_path_factory.mktemp("result") / "result.json"
        run = playbook(
            [
                {f"steadystate.k8s.{module}": arguments, "register": "result", "ignore_errors": True},
                {"ansible.builtin.copy": {"content": "{{ result | to_json }}", "dest": str(saved)}},
            ]
        )
        result = json.loads(saved.read_bytes())
        assert result.get("failed", False) == fails, result.get("msg", result)
        return {**result, "progress": re.split(r"\[ERROR\]|\[WARNING\]|fatal: ", run.output)[0]}

    return task


@pytest.fixture
def namespace(plane):
    """Its pods go afterwards, since the node has one slow processor."""
    name = f"test-{next(_numbers)}"
    plane.create_namespace(name)
    yield name
    plane.cluster.kubectl("delete", "namespace", name, "--wait=false")


@pytest.fixture(scope="module")
def listener(plane):
    """A server that pods can reach. `heard` has the path and the body of each request, in order."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
            self.send_response(200)
            self.end_headers()

        do_POST = do_GET

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(url=f"http://{HOST}:{server.server_port}", heard=heard)
        server.shutdown()
