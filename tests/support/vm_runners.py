"""VMs that can run, and a stand-in for the runner in their pods."""

import base64
import threading
from contextlib import suppress
from dataclasses import dataclass

import yaml

from tests.support.vm_pools import API_VERSION, condition
from tools.control_plane.admin_client import Refused, ref

CONFIG_VERSION = "vmrunner.jdrupes.org/cmVersion"
PASSWORD_VERSION = "vmrunner.jdrupes.org/dpVersion"
IMAGE = "ghcr.io/mnlipp/org.jdrupes.vmoperator.runner.qemu-arch"
ADDRESSES = ("2001:db8::7", "192.0.2.7")


def disk(name=None, size="1Gi", annotations=None, **spec):
    metadata = {key: value for key, value in (("name", name), ("annotations", annotations)) if value}
    return {
        "volumeClaimTemplate": {"metadata": metadata, "spec": {"resources": {"requests": {"storage": size}}, **spec}}
    }


def desk(name="desk", namespace=None, spec=None, **machine):
    """A VM that is to run, with one disk. Keywords go into spec.vm."""
    machine = {"state": "Running", "maximumCpus": 4, "maximumRam": "8Gi", "disks": [disk("system")], **machine}
    return {**ref(API_VERSION, "VirtualMachine", name, namespace), "spec": {**(spec or {}), "vm": machine}}


def labels(vm_name, kind="ConfigMap"):
    own = {"Secret": {"component": "display-secret"}, "Pod": {"component": "vm-runner", "managed-by": "vm-operator"}}
    short = {"name": "vm-runner", "instance": vm_name, **own.get(kind, {"managed-by": "vm-operator"})}
    return {f"app.kubernetes.io/{key}": value for key, value in short.items()}


def child(kind, name, vm_name=None, namespace=None, **body):
    """An object with the labels of that VM's child, or with none."""
    manifest = {**ref("v1", kind, name, namespace), **body}
    manifest["metadata"]["labels"] = labels(vm_name, kind) if vm_name else {}
    return manifest


def runner_in(state, name="desk", last=None):
    """A pod's status. `last` is how the container ended before."""
    status = {"name": name, "image": IMAGE, "imageID": "", "ready": False, "state": state}
    return {"containerStatuses": [{**status, "lastState": {"terminated": last} if last else {}}]}


def ended(code, reason="Error", name="desk"):
    return runner_in({"terminated": {"exitCode": code, "reason": reason}}, name)


def crash_loop(code, reason="Error", name="desk"):
    return runner_in({"waiting": {"reason": "CrashLoopBackOff"}}, name, {"exitCode": code, "reason": reason})


# Each gives the status of the pod of the VM with that name.
NOT_THE_RUNNERS_FAULT = {
    "evicted": lambda name: {"phase": "Failed", "reason": "Evicted", **ended(1, name=name)},
    "rejected-by-the-node": lambda name: {"phase": "Failed", "containerStatuses": None},
    "node-shut-down": lambda name: {
        "phase": "Failed",
        "conditions": [{"type": "DisruptionTarget", "status": "True"}],
        **ended(1, name=name),
    },
    "rebooted": lambda name: ended(255, "Unknown", name),
    "backing-off-after-a-reboot": lambda name: crash_loop(255, "Unknown", name),
    "guest-shut-down-twice": lambda name: crash_loop(0, "Completed", name),
    "out-of-memory": lambda name: ended(137, "OOMKilled", name),
    "killed": lambda name: ended(137, name=name),
}


def config_of(config_map):
    return yaml.safe_load(config_map["data"]["config.yaml"])["/Runner"]


def values_of(secret):
    return {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}


def prepare_namespace(cluster, namespace):
    """Create what a runner's pod needs in its namespace."""
    cluster.create(ref("v1", "ServiceAccount", "vm-runner", namespace))
    spec = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    cluster.create({**ref("v1", "PersistentVolumeClaim", "vmop-image-repository", namespace), "spec": spec})


@dataclass
class Guest:
    """What one pod's runner knows."""

    annotations: dict
    config: dict
    password: str | None
    serial: int
    counter: int | None = None  # at the previous reload; the runner does not remember the one that it booted with
    resets: int = 0
    text: str = ""


class StandInRunner:
    """Plays the runner of each running pod in a namespace, within a `with` block. No QEMU runs.

    It sees new files only when its pod's annotations change, which is when a kubelet refreshes them at once.
    """

    def __init__(self, cluster, namespace):
        self._cluster = cluster
        self._namespace = namespace
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._by_uid = {}
        self.guests = {}  # by the VM's name, once its status is written
        self.takes_passwords = True
        self.stale_fields = {}  # written along with the next serial, as from a status that was read too early

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._stopped.set()
        self._thread.join()

    def _work(self):
        while not self._stopped.wait(0.05):
            for pod in self._cluster.list("v1", "Pod", self._namespace):
                if pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]:
                    with suppress(Refused):  # The test has deleted something.
                        self._tend(pod)

    def _tend(self, pod):
        guest = self._by_uid.get(pod["metadata"]["uid"])
        annotations = pod["metadata"].get("annotations", {})
        if guest and guest.annotations == annotations:
            return
        text, password = self._files(pod)
        config = yaml.safe_load(text)["/Runner"]
        if guest is None:
            guest = Guest(annotations, config, password, serial=-1 if password is None else 0)
            addresses = {"podIP": ADDRESSES[0], "podIPs": [{"ip": address} for address in ADDRESSES]}
            self._cluster.patch(pod, {"status": addresses}, subresource="status")
        elif text != guest.text:
            guest.resets += guest.counter is not None and config["resetCounter"] > guest.counter
            guest.counter = config["resetCounter"]
        stale = {}
        if password != guest.password and self.takes_passwords:
            guest.password = password
            guest.serial += 1
            stale = self.stale_fields
        guest.annotations, guest.text, guest.config = annotations, text, config
        self._write_status(guest, stale)
        self._by_uid[pod["metadata"]["uid"]] = self.guests[config["vm"]["name"]] = guest

    def _files(self, pod):
        [sources] = [each["projected"]["sources"] for each in pod["spec"]["volumes"] if each["name"] == "config"]
        found = {
            key: self._cluster.request("GET", self._cluster.path(ref("v1", kind, source[key]["name"], self._namespace)))
            for source in sources
            for key, kind in (("configMap", "ConfigMap"), ("secret", "Secret"))
            if key in source
        }
        password = values_of(found["secret"])["display-password"] if "secret" in found else None
        return found["configMap"]["data"]["config.yaml"], password

    def _write_status(self, guest, stale):
        """Like the runner, it reads the status and replaces all of it, with no precondition."""
        machine = guest.config["vm"]
        vm = ref(API_VERSION, "VirtualMachine", machine["name"], self._namespace)
        status = self._cluster.request("GET", self._cluster.path(vm)).get("status", {})
        user = machine["display"].get("loggedInUser")
        login = {**condition("UserLoggedIn", bool(user)), "reason": "LoggedIn" if user else "NotRequested"}
        others = [each for each in status.get("conditions", []) if each["type"] not in ("Running", "UserLoggedIn")]
        status.pop("loggedInUser", None)
        status.update({"loggedInUser": user} if user else {})
        status.update(cpus=machine.get("currentCpus", 1), displayPasswordSerial=guest.serial, **stale)
        status["conditions"] = [condition("Running", True), login, *others]
        self._cluster.patch(vm, [{"op": "add", "path": "/status", "value": status}], subresource="status")
