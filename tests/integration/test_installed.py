"""The collection as users get it: installed outside the checkout."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.daemon import COMMAND
from tests.support.daemon_runs import STACK, manager
from tests.support.objects import at, collector_named, inference_service
from tests.support.prometheus import source
from tests.support.shared import SHARED
from tests.support.stack_runs import agent_config, custom
from tests.support.vm_runners import desk, prepare_namespace
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT, with_collection
from tools.control_plane.processes import eventually

INSTALLED = "collections/ansible_collections/steadystate/k8s"


def sh(*command, folder, env=None):
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the files as they are now, with the litter that a working checkout has."""
    folder = tmp_path_factory.mktemp("source")
    for name in sh("git", "ls-files", "--cached", "--others", "--exclude-standard", folder=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false")
    for arguments in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "all")):
        sh("git", *arguments, folder=folder)
    (folder / ".venv").mkdir()
    (folder / ".venv" / "litter").touch()
    return folder


@pytest.fixture
def install(repository, plane, tmp_path):
    def install(how):
        where = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections")}
        env = {**with_collection(plane.environment()), **where, "ANSIBLE_HOME": str(tmp_path / "home")}
        origin = f"git+file://{repository}"
        if how == "tarball":
            sh("ansible-galaxy", "collection", "build", repository, folder=tmp_path, env=env)
            (origin,) = tmp_path.glob("*.tar.gz")
        sh("ansible-galaxy", "collection", "install", origin, folder=tmp_path, env=env)
        return where

    return install


@pytest.fixture
def settings(cluster, namespace):
    """Variables for reconcile, in a namespace that has work for the collectors, the converter, the stack and a VM."""
    prepare_namespace(cluster, namespace)
    inputs = [
        inference_service("chat", namespace),
        source("ServiceMonitor", namespace, "web"),
        custom("VMAgent", namespace),
        desk(namespace=namespace),
    ]
    for manifest in inputs:
        cluster.create(manifest)
    yield {
        "reconcile_namespaces": [namespace],
        "victoriametrics_stack_enabled": True,
        "victoriametrics_stack_wait_timeout": 0,
        "vmoperator_runner_enabled": True,
    }
    for manifest in inputs:
        cluster.delete(manifest)


def done_so_far(cluster, namespace):
    return {
        "collector": bool(cluster.get(collector_named("chat-predictor", namespace))),
        "scrape job": "/web/0" in agent_config(cluster, namespace),
        "agent": bool(cluster.get(ref("apps/v1", "Deployment", "vmagent-main", namespace))),
        "VM's pod": bool(cluster.get(ref("v1", "Pod", "desk", namespace))),
    }


@pytest.mark.parametrize("how", ["tarball", pytest.param("git", marks=pytest.mark.long)])
def test_it_runs_once_installed(install, playbook, settings, cluster, namespace, tmp_path, how):
    run = playbook("steadystate.k8s.reconcile", "-vv", env=install(how), variables=settings)

    done = done_so_far(cluster, namespace)
    assert done == dict.fromkeys(done, True)
    assert f"task path: {tmp_path / INSTALLED}/roles/vmoperator_runner/" in run.output
    shipped = {path.name for path in (tmp_path / INSTALLED).iterdir()}
    assert "requirements.txt" in shipped
    assert not shipped & {".venv", "tests", "tools", "Makefile"}


def test_the_daemon_runs_from_the_installed_tarball(install, plane, settings, cluster, namespace, tmp_path):
    env = {"PYTHONPATH": install("tarball")["ANSIBLE_COLLECTIONS_PATH"]}
    python = COMMAND[0]
    package = COMMAND[-1]
    where = sh(python, "-c", f"import {package} as daemon; print(daemon.__file__)", folder=tmp_path, env=env)
    assert where.startswith(str(tmp_path / INSTALLED))
    assert (tmp_path / INSTALLED / "deploy/daemon/requirements.txt").is_file()

    with manager(plane, f"otel_collector,{STACK},vmoperator_runner", settings, env=env) as daemon:
        daemon.ready()
        eventually(lambda: all(done_so_far(cluster, namespace).values()), "each controller to do its work")
        assert daemon.terminate() == 0


def processes_naming(folder):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [file.parent.name] if bytes(folder) in file.read_bytes() else []
    return found


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="it reads processes and sockets from /proc")
def test_a_new_role_passes_the_manuals_molecule_scenario_and_reaches_no_other_cluster(
    install, plane, cluster, tmp_path
):
    """The shared control plane plays the user's own cluster, to which the environment leads in two ways."""
    role, ephemeral = tmp_path / "web", tmp_path / "ephemeral"
    container = {"name": "web", "image": "example/web:1"}
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}}
    spec = {"selector": {"matchLabels": {"app": "web"}}, "template": template}
    deployment = {**ref("apps/v1", "Deployment", "web", "default"), "spec": spec}
    copy_sockets = (
        "cat /proc/net/tcp /proc/net/tcp6 > sockets; "
        f"for id in $(grep -l {ephemeral} /proc/[0-9]*/cmdline); do ls -l ${{id%cmdline}}fd; done > files; true"
    )
    tasks = [
        {"steadystate.k8s.converge": {"definition": deployment, "wait": True}},
        {
            "shell": "kubectl get pods -n default -o name > pods; " + copy_sockets,
            "args": {"chdir": str(tmp_path)},
            "changed_when": False,
        },
    ]
    (role / "tasks").mkdir(parents=True)
    (role / "tasks/main.yml").write_text(json.dumps(tasks))
    (role / "molecule/default").mkdir(parents=True)
    delete = {"kind": "ConfigMap", "api_version": "v1", "name": "precious", "namespace": "default", "state": "absent"}
    cleanup = {"hosts": "localhost", "gather_facts": False, "ignore_errors": True}
    cleanup["tasks"] = [{"steadystate.k8s.converge": delete}]
    (role / "molecule/default/cleanup.yml").write_text(json.dumps([cleanup]))  # It also runs before create.
    env = {**with_collection(plane.environment()), **install("tarball"), "ANSIBLE_HOME": str(tmp_path / "home")}
    env.update(K8S_AUTH_HOST=plane.url, K8S_AUTH_API_KEY=plane.token, MOLECULE_EPHEMERAL_DIRECTORY=str(ephemeral))
    pip, *steps = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/molecule.md").read_text(), re.MULTILINE | re.DOTALL)
    own_kubeconfig = plane.kubeconfig.read_bytes()

    with cluster.audit() as requests:
        sh("sh", "-ec", "".join(steps), folder=role, env=env)

    assert (tmp_path / "pods").read_text().startswith("pod/web-")
    assert [request.uri for request in requests if "default" in request.uri] == []
    assert plane.kubeconfig.read_bytes() == own_kubeconfig
    held = re.findall(r"socket:\[(\d+)\]", (tmp_path / "files").read_text())
    sockets = [line.split() for line in (tmp_path / "sockets").read_text().splitlines()]
    listening = [fields[1].partition(":")[0] for fields in sockets if fields[3] == "0A" and fields[9] in held]
    assert listening == ["0100007F"] * 3  # the API server's port, and etcd's two, on 127.0.0.1
    assert processes_naming(ephemeral) == [] and not (ephemeral / "control-plane").exists()


@pytest.mark.long
class TestWithKServesOwnSamples:
    @pytest.fixture
    def plane(self, real_plane):
        return real_plane

    def test_exactly_the_right_collectors_are_made_once(self, install, playbook, cluster, namespace, new_namespace):
        apart = new_namespace()
        cluster.apply(ref("v1", "Namespace", "kserve"))
        for file in (SHARED / "samples" / "kserve").glob("*.yaml"):
            where = {"keda-prometheus": apart, "inferenceservice-config": "kserve"}.get(file.stem, namespace)
            for manifest in read_manifests(file):
                cluster.apply(at(manifest, where))
        wanted = [read_manifests(SHARED / f"samples/kserve/otel-{name}.yaml")[0] for name in ("fbopt", "qwen")]
        options = {"env": install("tarball"), "variables": {"reconcile_namespaces": [namespace, apart]}}

        playbook("steadystate.k8s.reconcile", **options)

        kind = ("opentelemetry.io/v1beta1", "OpenTelemetryCollector")
        made = {found["metadata"]["name"] for where in (namespace, apart) for found in cluster.list(*kind, where)}
        assert made == {f"{service['metadata']['name']}-predictor" for service in wanted}
        with cluster.expect_no_writes():
            assert playbook("steadystate.k8s.reconcile", **options).recap["changed"] == 0
        cluster.delete(ref("v1", "ConfigMap", "inferenceservice-config", "kserve"))
