"""Each pytest worker has one control plane with the stand-in CRDs, and each test its own namespace in it."""

import itertools
import os
import sys

import pytest

from tests.support.running import STAND_IN_CRDS, run_module, run_playbook
from tests.support.shared import SHARED
from tools.control_plane.checkout import with_collection
from tools.control_plane.proxy import FaultProxy
from tools.control_plane.renderers import helm_folder, kustomize_folder
from tools.control_plane.server import control_plane

_numbers = itertools.count(1)
_OF_THE_TESTS = ("STEADYSTATE_PROGRAMS", "STEADYSTATE_MUTANTS", "STEADYSTATE_FIRST_MUTANT")


@pytest.fixture(autouse=True)
def _no_other_cluster(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("K8S_AUTH_", "KUBERNETES_SERVICE_", "STEADYSTATE_")) and name not in _OF_THE_TESTS:
            monkeypatch.delenv(name)
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")


@pytest.fixture(scope="session")
def stand_in_plane():
    with control_plane() as plane:
        plane.cluster.install_crds(*sorted(STAND_IN_CRDS.glob("*.yaml")))
        yield plane


@pytest.fixture(scope="session")
def full_plane():
    """The stand-in CRDs, kube-controller-manager and the stand-in node. To use it, override `plane` in a test file."""
    with control_plane(controllers=True, crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        yield plane


@pytest.fixture(scope="session")
def real_plane():
    """A control plane with the real CRDs. To use it, override `plane` in a test file or class."""
    if not (SHARED / "crds").is_dir():
        pytest.skip("../shared is not beside the checkout")
    with control_plane() as plane:
        plane.cluster.install_crds(*sorted((SHARED / "crds").rglob("*.yaml")))
        yield plane


@pytest.fixture(scope="session")
def bare_plane():
    """A control plane with no CRDs and no MutatingAdmissionPolicy. Tests must not install either."""
    with control_plane(admission_policies=False) as plane:
        yield plane


@pytest.fixture
def plane(stand_in_plane):
    return stand_in_plane


@pytest.fixture
def cluster(plane):
    return plane.cluster


@pytest.fixture
def new_namespace(plane):
    def new_namespace():
        name = f"test-{next(_numbers)}"
        plane.create_namespace(name)
        return name

    return new_namespace


@pytest.fixture
def namespace(new_namespace):
    return new_namespace()


@pytest.fixture
def proxy(plane):
    with FaultProxy(plane) as proxy:
        yield proxy


@pytest.fixture
def run(plane):
    """Run a module as an administrator, in diff mode. It must succeed, or with `fails` fail; None allows either."""

    def run(name, /, fails=False, **arguments):
        result = run_module(name, **{"kubeconfig": str(plane.kubeconfig), **arguments})
        assert fails in (None, result.get("failed", False)), result.get("msg", result)
        return result

    return run


@pytest.fixture
def converge(run, namespace):
    return lambda *objects, **options: run(
        "converge", **{"definition": list(objects), "namespace": namespace, **options}
    )


@pytest.fixture
def as_set(converge):
    """Converge the objects as the whole of the set `shop`."""
    return lambda *objects, **options: converge(*objects, **{"apply_set": "shop", "prune": True, **options})


@pytest.fixture
def predicted(cluster):
    """Run a task in check mode and then for real. Check mode must write nothing, and report the same changes."""

    def predicted(task, *objects, **options):
        with cluster.expect_no_writes():
            preview = task(*objects, **options, check_mode=True)
        real = task(*objects, **options)
        rows = [[{**row, "verified": None} for row in result["changes"]] for result in (preview, real)]
        assert (rows[0], preview["changed"], preview.get("warnings")) == (
            rows[1],
            real["changed"],
            real.get("warnings"),
        )
        return real

    return predicted


@pytest.fixture
def playbook(plane, tmp_path):
    def playbook(playbook, *arguments, env=None, **options):
        environment = {**with_collection(plane.environment()), **(env or {})}
        return run_playbook(playbook, *arguments, environment=environment, folder=tmp_path, **options)

    return playbook


@pytest.fixture
def other_python(tmp_path):
    """With an interpreter that is not the playbook's, a module runs as a process of its own."""
    (tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (tmp_path / "python").chmod(0o755)
    return {"ansible_python_interpreter": str(tmp_path / "python")}


@pytest.fixture
def renderers(monkeypatch):
    """Put Helm 4 and kustomize on the PATH. The fixture is a function that puts another major version of Helm first."""

    def use(helm):
        monkeypatch.setenv(
            "PATH", os.pathsep.join([str(helm_folder(helm)), str(kustomize_folder()), os.environ["PATH"]])
        )

    use(4)
    return use
