"""The objects that a VM needs, given what its namespace already holds."""

from __future__ import annotations

import base64
import math
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...._base.consent import CONFIRM, raise_unless_confirmed
from ...._base.data import Manifest, annotations_of, uid_of, with_annotations, with_metadata
from ...._base.errors import InputError
from .config import DATA_FOLDER, REPOSITORY, assignee_to_log_in, runner_config, spice_port, without_nulls
from .config_file import CONFIG_KEY, config_text
from .disks import losses_of, with_volumes
from .existing import (
    CONFIG_MAP,
    DATA_VOLUME,
    DISK,
    INSTANCE,
    NAME,
    POD,
    PVC,
    SECRET,
    SERVICE,
    Existing,
    Volume,
    is_child,
    labels_for,
    name_of,
    record_name,
    secret_name,
    version_of,
    volumes_of,
)
from .guards import raise_if_refused, wants_secret, wants_service
from .identity import with_identity
from .pods import CONFIG_VERSION, main_pod
from .record import RECORD_KEY, Record, previous_record
from .settings import Settings
from .spec import bytes_of, checked_spec, image_of

PASSWORD_KEY = "display-password"
EXPIRY_KEY = "password-expiry"
_REPOSITORY_PVC = "vmop-image-repository"
_MAX_CONFIG_MAP_BYTES = 2**20
_GRACE_MARGIN = 5
_DEFAULT_LOGGING = """\
handlers=java.util.logging.ConsoleHandler
java.util.logging.ConsoleHandler.level=ALL
org.jdrupes.vmoperator.runner.qemu.level=FINE
"""


class Child(NamedTuple):
    """What should be there, and what is."""

    wanted: Manifest | None
    live: Manifest | None


class Pvc(NamedTuple):
    volume: str
    wanted: Manifest
    live: Manifest | None

    @property
    def is_legacy(self) -> bool:
        return self.live is not None and name_of(self.live) != name_of(self.wanted)


@dataclass(frozen=True)
class Children:
    spec: Manifest
    config: Manifest
    config_map: Manifest
    live_config_map: Manifest | None
    record: Record
    live_record: Manifest | None
    secret: Child  # one is wanted only if none is there
    pvcs: list[Pvc]
    next_pod: Manifest  # what a start would create now
    pods: list[Manifest]
    service: Child  # while the setting is off, none is wanted and none is seen

    @property
    def needs_pod(self) -> bool:
        return self.spec["vm"]["state"] == "Running" and not self.pods

    def manifests(self) -> list[Manifest]:
        """Return the ConfigMap, the Secret, PVCs and pod that must be created, and the Service."""
        version = version_of(self.live_config_map)
        pod = with_annotations(self.next_pod, {CONFIG_VERSION: version} if version else {})
        pvcs = [pvc.wanted for pvc in self.pvcs if not pvc.live]
        found = [self.config_map, self.secret.wanted, *pvcs, pod if self.needs_pod else None, self.service.wanted]
        return [manifest for manifest in found if manifest]


def children_of(vm: Manifest, pools: Mapping[str, Manifest], existing: Existing, settings: Settings) -> Children:
    """Raise InputError for a malformed VM, Refused for one that fails a guard, and an error for a loss of data."""
    name = name_of(vm)
    spec = checked_spec(vm)
    volumes = volumes_of(name, spec)
    live_config_map = existing.named(CONFIG_MAP, name)
    assignee = assignee_to_log_in(vm, pools, live_config_map)
    raise_if_refused(name, spec, volumes, assignee, existing, settings)
    before = previous_record(vm, spec, existing)
    record = replace(with_volumes(with_identity(before, vm, spec), spec, volumes, existing), vm_uid=uid_of(vm))
    raise_unless_confirmed(vm, losses_of(vm, before, record, existing))

    pods = existing.labelled(POD, name)
    pod = main_pod(pods)
    config = runner_config(vm, spec, volumes, assignee, pod, record, live_config_map)
    live_secret = next(iter(existing.labelled(SECRET, name)), None)
    new_secret = _secret(vm) if wants_secret(spec) and not live_secret else None
    pvcs = [Pvc(volume.name, _pvc(vm, volume, settings), existing.pvc(volume)) for volume in volumes]
    pvc_names = {pvc.volume: name_of(pvc.live or pvc.wanted) for pvc in pvcs}
    live_service = existing.named(SERVICE, name) if settings.load_balancer_service is not None else None
    return Children(
        spec=spec,
        config=config,
        config_map=_config_map(vm, spec, config, settings),
        live_config_map=live_config_map,
        record=record,
        live_record=existing.named(CONFIG_MAP, record_name(name)),
        secret=Child(new_secret, live_secret),
        pvcs=pvcs,
        next_pod=_pod(vm, spec, live_secret or new_secret, pvc_names, settings),
        pods=pods,
        service=Child(
            _service(vm, spec, pod, settings) if wants_service(spec, settings) else None,
            live_service if live_service and is_child(live_service, name) else None,
        ),
    )


def record_config_map(vm: Manifest, record: Record) -> Manifest:
    return {**_blank(vm, CONFIG_MAP, record_name(name_of(vm))), "data": {RECORD_KEY: record.text()}}


def new_password() -> str:
    return base64.b64encode(secrets.token_bytes(16)).decode()


def _blank(vm: Manifest, kind: str, name: str) -> Manifest:
    metadata = {"name": name, "namespace": vm["metadata"].get("namespace"), "labels": labels_for(kind, name_of(vm))}
    return {"apiVersion": "v1", "kind": kind, "metadata": without_nulls(metadata)}


def _owned(vm: Manifest, kind: str, **flags: bool) -> Manifest:
    """A VM that was never stored has no uid, and the server accepts no owner without one."""
    child = _blank(vm, kind, name_of(vm))
    if uid := vm["metadata"].get("uid"):
        owner = {"apiVersion": vm["apiVersion"], "kind": vm["kind"], "name": name_of(vm), "uid": uid}
        child["metadata"]["ownerReferences"] = [{**owner, "controller": False, **flags}]
    return child


def _config_map(vm: Manifest, spec: Manifest, config: Manifest, settings: Settings) -> Manifest:
    logging = spec.get("loggingProperties", settings.logging_properties or _DEFAULT_LOGGING)
    data = {CONFIG_KEY: config_text(config), "logging.properties": logging}
    if sum(len(text.encode(errors="replace")) for text in data.values()) > _MAX_CONFIG_MAP_BYTES:
        raise InputError("spec.cloudInit and spec.loggingProperties must fit into a ConfigMap, whose limit is 1 MiB.")
    return {**_owned(vm, CONFIG_MAP), "data": data}


def _secret(vm: Manifest) -> Manifest:
    """Its password has expired already, so the console stays locked until someone asks for it."""
    values = {PASSWORD_KEY: new_password(), EXPIRY_KEY: "now"}
    return {**_blank(vm, SECRET, secret_name(name_of(vm))), "type": "Opaque", "stringData": values}


def _pvc(vm: Manifest, volume: Volume, settings: Settings) -> Manifest:
    """A PVC has no owner, so that it outlives its VM."""
    pvc = _blank(vm, PVC, volume.pvc_name)
    if template := volume.template:
        annotations = {key: value for key, value in annotations_of(template).items() if key not in (DISK, CONFIRM)}
        return {**with_metadata(pvc, annotations=annotations), "spec": template["spec"]}
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Mi"}},
        "storageClassName": settings.runner_data_storage_class or None,
    }
    return {**pvc, "spec": without_nulls(spec)}


def _pod(
    vm: Manifest, spec: Manifest, secret: Manifest | None, pvc_names: dict[str, str], settings: Settings
) -> Manifest:
    sources = [{"configMap": {"name": name_of(vm)}}, *([{"secret": {"name": name_of(secret)}}] if secret else [])]
    pvcs = {_REPOSITORY_PVC: _REPOSITORY_PVC, **pvc_names}
    pod_spec = {
        "containers": [_container(name_of(vm), spec, [name for name in pvc_names if name != DATA_VOLUME], settings)],
        "volumes": [
            {"name": "config", "projected": {"sources": sources}},
            *({"name": name, "persistentVolumeClaim": {"claimName": pvc}} for name, pvc in pvcs.items()),
        ],
        "hostNetwork": True,
        "serviceAccountName": "vm-runner",
        "terminationGracePeriodSeconds": spec["vm"]["powerdownTimeout"] + _GRACE_MARGIN,
        "restartPolicy": "OnFailure" if spec["guestShutdownStops"] else None,
        **{key: spec.get(key) or None for key in ("nodeName", "nodeSelector", "affinity")},
    }
    return {**_owned(vm, POD, blockOwnerDeletion=True), "spec": without_nulls(pod_spec)}


def _container(name: str, spec: Manifest, disks: list[str], settings: Settings) -> Manifest:
    spice = spec["vm"]["display"].get("spice")
    mounts = {"config": "/etc/opt/vmrunner", DATA_VOLUME: DATA_FOLDER, _REPOSITORY_PVC: REPOSITORY.rstrip("/")}
    return without_nulls(
        {
            "name": name,
            "image": image_of(spec),
            "imagePullPolicy": spec["image"].get("pullPolicy"),
            "ports": spice and [{"name": "spice", "containerPort": spice["port"], "protocol": "TCP"}],
            "securityContext": {"privileged": True},
            "volumeMounts": [{"name": volume, "mountPath": path} for volume, path in mounts.items()],
            "volumeDevices": [{"name": disk, "devicePath": f"/dev/{disk}"} for disk in disks] or None,
            "resources": spec["resources"] if "resources" in spec else _computed_resources(spec["vm"], settings),
        }
    )


def _computed_resources(machine: Manifest, settings: Settings) -> Manifest | None:
    requests = {}
    if "currentCpus" in machine:
        requests["cpu"] = f"{math.ceil(machine['currentCpus'] * 1000 / settings.cpu_overcommit)}m"
    if "currentRam" in machine:
        requests["memory"] = str(bytes_of(machine["currentRam"], "spec.vm.currentRam") // settings.ram_overcommit)
    return {"requests": requests} if requests else None


def _service(vm: Manifest, spec: Manifest, pod: Manifest | None, settings: Settings) -> Manifest:
    def extras(key: str) -> Manifest:
        common = (settings.load_balancer_service or {}).get(key, {})
        return without_nulls({**common, **spec.get("loadBalancerService", {}).get(key, {})})

    base = labels_for(SERVICE, name_of(vm))
    service = with_metadata(_owned(vm, SERVICE), labels={**extras("labels"), **base}, annotations=extras("annotations"))
    ports = [{"name": "spice", "port": spice_port(spec["vm"]["display"]["spice"], pod)}]
    selector = {key: base[key] for key in (NAME, INSTANCE)}
    return {**service, "spec": {"type": "LoadBalancer", "ports": ports, "selector": selector}}
