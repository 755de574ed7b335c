"""What one component's program needs in its pod and its Service, before the common rules are applied."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ...._base.data import Manifest
from ..parents.components import Component, is_switched_on, uses_tls
from .parent import Parent, filled


class Port(NamedTuple):
    name: str
    number: int
    protocol: str = "TCP"
    target: int | str | None = None  # of a Service's port, if it is not the number

    @property
    def of_container(self) -> Manifest:
        return {"name": self.name, "containerPort": self.number, "protocol": self.protocol}

    @property
    def of_service(self) -> Manifest:
        target = self.target or self.number
        return {"name": self.name, "protocol": self.protocol, "port": self.number, "targetPort": target}


class ConfigSecret(NamedTuple):
    name: str
    key: str
    folder: str  # where the reloader writes the unpacked key

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.key.removesuffix('.gz')}"


class Unpacked(NamedTuple):
    """A folder of compressed files that the reloader unpacks into another."""

    mount: Manifest
    target: str


@dataclass
class Reloader:
    secret: ConfigSecret | None = None
    watched: tuple[str, ...] = ()  # the groups of mounts whose changes cause a reload
    output: Manifest | None = None  # the mount that holds the targets of `unpacked`
    unpacked: list[Unpacked] = field(default_factory=list)


class PodBuilder:
    """Volumes and mounts are kept in named groups, which `volumes.py` puts in each program's order."""

    def __init__(self, parent: Parent, component: Component) -> None:
        self.parent = parent
        self.component = component
        self.program = component.program
        self.role = component.role
        self.name = component.name
        self.section = component.section
        self.defaults = parent.settings.defaults_of(self.program)
        self.port = int(self.section.get("port") or self.defaults.port)
        self.extra_args: dict[str, str] = self.section.get("extraArgs", {})
        self.flags: list[str] = []
        self.container_ports = [Port("http", self.port)]
        self.service_ports = [Port("http", self.port)]
        self.own_port = Port("http", self.port)  # for probes, reloads and the self-scrape
        self.uses_tls = uses_tls(self.section)
        self.uses_proxy = is_switched_on(self.section, "httpListenAddr.useProxyProtocol")
        self.path_prefix = self.extra_args.get("http.pathPrefix", "")
        self.first_env: list[Manifest] = []
        self.last_env: list[Manifest] = []
        self.volumes: dict[str, list[Manifest]] = defaultdict(list)
        self.mounts: dict[str, list[Manifest]] = defaultdict(list)
        self.pvc: Manifest | None = None
        self.data_template: Manifest | None = None
        self.reloader: Reloader | None = None
        self.scrapes = False
        self.has_tls_secret = False

    @property
    def selector(self) -> dict[str, str]:
        return self.parent.selector(self.program)

    @property
    def labels(self) -> dict[str, str]:
        return self.parent.labels(self.program)

    @property
    def container_name(self) -> str:
        if self.role == "balancer":
            return "vmauth"
        return "alertmanager" if self.program == "vmalertmanager" else self.program

    @property
    def main_overrides(self) -> list[Manifest]:
        """The entries of `containers` that are merged into the main container."""
        return [each for each in self.section.get("containers", ()) if each.get("name") == self.container_name]

    @property
    def overriding_image(self) -> str | None:
        return next((each["image"] for each in reversed(self.main_overrides) if each.get("image")), None)

    @property
    def is_daemon_set(self) -> bool:
        return self.component.is_daemon_set

    @property
    def kind(self) -> str:
        return "DaemonSet" if self.is_daemon_set else "StatefulSet" if self.component.is_stateful else "Deployment"

    @property
    def shard_count(self) -> int:
        return 0 if self.is_daemon_set else int(self.section.get("shardCount", 0))

    @property
    def replicas(self) -> int:
        return int(self.section.get("replicaCount", 1))

    def running(self, container: str = "") -> Manifest:
        """Return a container as it runs now, by default the main one. It is empty if there is none."""
        containers = self.parent.platform.running(self.parent.namespace, self.selector)
        return containers.get(container or self.container_name, {})

    def http_path(self, path: str) -> str:
        return posixpath.normpath("/" + f"{self.path_prefix}/{path}".lstrip("/"))

    def add_port(self, name: str, number: int | str, protocol: str = "TCP") -> None:
        self.container_ports.append(Port(name, int(number), protocol))
        self.service_ports.append(Port(name, int(number), protocol))

    def add_volume(self, name: str, source: Manifest, path: str = "", read_only: bool = True, group: str = "") -> None:
        """With a path, the main container mounts it. Its group has its name, unless another is given."""
        self.volumes[group or name].append({"name": name, **source})
        if path:
            self.mounts[group or name].append(mount(name, path, read_only))

    def refuse(self, fault: str, *steps: str | int) -> None:
        self.parent.scope.refuse(fault, *self.component.path, *steps)

    def warn(self, text: str, *steps: str | int) -> None:
        self.parent.scope.warn(text, *self.component.path, *steps)


def mount(name: str, path: str, read_only: bool = True) -> Manifest:
    return {"name": name, "mountPath": path, **filled(readOnly=read_only)}


def from_secret(name: str) -> Manifest:
    return {"secret": {"secretName": name}}


def from_config_map(name: str) -> Manifest:
    return {"configMap": {"name": name}}


def empty_dir() -> Manifest:
    return {"emptyDir": {}}


def field_variable(name: str, path: str) -> Manifest:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}
