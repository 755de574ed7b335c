"""A namespace in which VMs run, and the modules with the least RBAC that is shipped for them."""

import re
from contextlib import contextmanager

from tests.support.running import run_module
from tests.support.vm_pools import API_VERSION, install
from tests.support.vm_runners import StandInRunner, config_of, prepare_namespace
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually

CLAIM = "PersistentVolumeClaim"
_ROLES = {role["metadata"]["name"]: role["rules"] for role in read_manifests(ROOT / "examples/vm-pools/rbac.yaml")}
_RULES = {
    "runner": read_manifests(ROOT / "examples/rbac/vmoperator_runner.yaml")[0]["rules"],
    "console": _ROLES["vmoperator-console"],
}


def rows(result):
    return [f"{row['action']} {row['kind']}/{row['name']}" for row in result["changes"]]


def confirmation_in(message):
    return re.search(r"steadystate\.k8s/confirm=([\w,-]+)", message)[1]


def before_first(proxy, method, path, action):
    """Do something just before the first such write reaches the server."""

    def act(exchange):
        action()
        exchange.forward()

    return proxy.inject(act, lambda request: request.is_write and request.command == method and path in request.path)


class Site:
    def __init__(self, plane, namespace):
        self.plane = plane
        self.cluster = plane.cluster
        self.namespace = namespace
        self._tokens = {}
        prepare_namespace(self.cluster, namespace)
        plane.node.keep_pods(namespace, "Ready")

    def add(self, *manifests):
        install(self.cluster, self.namespace, *manifests)

    def ref(self, kind, name="desk"):
        return ref(API_VERSION if kind in ("VirtualMachine", "VmPool") else "v1", kind, name, self.namespace)

    def get(self, kind, name="desk"):
        return self.cluster.get(self.ref(kind, name))

    def uids(self, *kinds):
        found = [each for kind in kinds for each in self.cluster.list("v1", kind, self.namespace)]
        return {f"{each['kind']}/{each['metadata']['name']}": each["metadata"]["uid"] for each in found}

    def config(self, name="desk"):
        return config_of(self.get("ConfigMap", name))

    def edit(self, name="desk", spec=None, **machine):
        self.cluster.patch(self.ref("VirtualMachine", name), {"spec": {**(spec or {}), "vm": machine}})

    def confirm(self, value, name="desk"):
        annotations = {"steadystate.k8s/confirm": value}
        self.cluster.patch(self.ref("VirtualMachine", name), {"metadata": {"annotations": annotations}})

    def set_status(self, kind="VirtualMachine", name="desk", **status):
        self.cluster.patch(self.ref(kind, name), {"status": status}, subresource="status")

    def hold(self, kind, name="desk", is_held=True):
        """With a finalizer, an object that is deleted stays terminating."""
        self.cluster.patch(self.ref(kind, name), {"metadata": {"finalizers": ["example.test/hold"] if is_held else []}})

    def until_running(self, name="desk"):
        eventually(lambda: self.get("Pod", name)["status"]["phase"] == "Running", f"the pod {name} to run")
        return self.get("Pod", name)

    def until_gone(self, kind, name="desk"):
        eventually(lambda: not self.get(kind, name), f"{kind} {name} to go")

    def connection(self, role="runner", via=None):
        if role not in self._tokens:
            self._tokens[role] = self.cluster.account(self.namespace, role, _RULES[role])
        kubeconfig = (via or self.plane).kubeconfig
        return {"kubeconfig": str(kubeconfig), "api_key": self._tokens[role], "namespace": self.namespace}

    def _run(self, module, role, fails=False, via=None, **options):
        result = run_module(module, **self.connection(role, via), **options)
        assert fails in (None, result.get("failed", False)), result.get("msg", result)
        return result

    def reconcile(self, **options):
        return self._run("vmoperator_runner", "runner", **options)

    def act(self, **options):
        return self._run("vmoperator_vm", "runner", **{"name": "desk", **options})

    def console(self, **options):
        return self._run("vmoperator_console", "console", **{"name": "desk", **options})

    def rests(self, **options):
        """Check that a run writes nothing and reports no change."""
        self.connection()
        with self.cluster.expect_no_writes():
            result = self.reconcile(**options)
        assert not result["changed"]
        return result

    @contextmanager
    def booted(self, *names, **settings):
        """Start the VMs, and yield their stand-in runner once it has reported them as running."""
        self.reconcile(**settings)
        with StandInRunner(self.cluster, self.namespace) as runner:
            eventually(lambda: runner.guests.keys() >= set(names or ["desk"]), "the guests to boot")
            yield runner
