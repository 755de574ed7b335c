"""Which kinds the server serves, and where."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._base.data import Manifest, dig
from .._base.errors import InputError, SteadyStateError
from .._base.quick_dataclass import dataclass
from .errors import ApiError, Unreachable
from .transport import Request, Transport


@dataclass(frozen=True)
class Resource:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    has_status: bool = False

    @cached_property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def blank(self, namespace: str | None, name: str) -> Manifest:
        """Return a manifest that only names the object."""
        metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata}

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        scope = f"/namespaces/{_segment(namespace)}" if self.namespaced and namespace else ""
        return f"{_root(self.api_version)}{scope}/{self.plural}{'' if name is None else '/' + _segment(name)}"


# Every server has these, so using them costs no discovery.
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps", namespaced=True)
NAMESPACES = Resource("v1", "Namespace", "namespaces", namespaced=False, has_status=True)
PODS = Resource("v1", "Pod", "pods", namespaced=True, has_status=True)
SECRETS = Resource("v1", "Secret", "secrets", namespaced=True)
EVENTS = Resource("v1", "Event", "events", namespaced=True)
PVCS = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims", namespaced=True, has_status=True)
VOLUMES = Resource("v1", "PersistentVolume", "persistentvolumes", namespaced=False, has_status=True)
STORAGE_CLASSES = Resource("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
CRDS = Resource(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    "customresourcedefinitions",
    namespaced=False,
    has_status=True,
)
LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases", namespaced=True)
# A server's kinds in these groups cannot change during a run, so its tasks may share them.
_NEVER_CHANGING = ("v1", "apps/v1", "batch/v1", "rbac.authorization.k8s.io/v1")


class Discovery:
    """Discovers one group version at a time, so that a broken aggregated API affects only the tasks that use it."""

    def __init__(self, transport: Transport, run_folder: str | None = None) -> None:
        self._transport = transport
        self._run_folder = run_folder
        self._responses: dict[str, dict[str, Any] | SteadyStateError] = {}
        self._resources: dict[str, dict[str, Resource]] = {}
        self._earlier: dict[str, dict[str, list[Any]]] = {}
        self._lock = threading.RLock()

    def find(self, api_version: str, kind: str) -> Resource | None:
        """Return None only when the server says that it has no such kind; a failure to ask is raised."""
        with self._lock:
            if api_version not in self._resources and (known := self._from_earlier_task(api_version, kind)):
                return known
            if api_version not in self._resources:
                entries = self._document(_root(api_version)).get("resources") or []
                names = {entry["name"] for entry in entries}
                self._resources[api_version] = {
                    entry["kind"]: Resource(
                        api_version,
                        entry["kind"],
                        entry["name"],
                        entry["namespaced"],
                        f"{entry['name']}/status" in names,
                    )
                    for entry in entries
                    if "/" not in entry["name"]
                }
                self._keep_for_later_tasks(api_version)
            return self._resources[api_version].get(kind)

    def preferred(self, group: str, kind: str) -> Resource | None:
        """Return the kind at the best version that serves it."""
        if not group:
            return self.find("v1", kind)
        return next(filter(None, (self.find(version, kind) for version in self._versions_of(group))), None)

    def of_group(self, group: str) -> list[Resource]:
        """Return each of its kinds at the best version that serves it."""
        kinds = {
            entry["kind"]
            for version in self._versions_of(group)
            for entry in self._document(_root(version)).get("resources") or []
            if "/" not in entry["name"]
        }
        return list(filter(None, (self.preferred(group, kind) for kind in sorted(kinds))))

    def api_versions(self) -> list[str]:
        """Return those of all groups but the core one, in the server's order of preference."""
        return [
            each["groupVersion"] for group in self._document("/apis").get("groups", []) for each in group["versions"]
        ]

    def kinds_by_name(self, api_version: str) -> dict[str, str]:
        """Return each kind under its name in lower case, its plural, its singular and its short names."""
        return {
            name: entry["kind"]
            for entry in self._document(_root(api_version)).get("resources") or []
            if "/" not in entry["name"]
            for name in (entry["kind"].lower(), entry["name"], entry.get("singularName"), *entry.get("shortNames", ()))
            if name
        }

    def _versions_of(self, group: str) -> list[str]:
        return [version["groupVersion"] for version in self._document(f"/apis/{_segment(group)}").get("versions", [])]

    def deletable_in_namespaces(self) -> tuple[list[Resource], list[str]]:
        """Return every kind that goes with its namespace, and the API versions that do not answer."""
        found: dict[tuple[str, str], Resource] = {}
        silent = []
        for api_version in ["v1", *self.api_versions()]:
            try:
                entries = self._document(_root(api_version)).get("resources") or []
            except ApiError:
                silent.append(api_version)
                continue
            for entry in entries:
                is_deletable = entry["namespaced"] and {"list", "delete"} <= set(entry.get("verbs") or ())
                if is_deletable and (resource := self.find(api_version, entry["kind"])):
                    found.setdefault((resource.group, resource.kind), resource)
        return list(found.values()), silent

    def schema_of(self, resource: Resource) -> Manifest | None:
        """Return the kind's schema from the server's OpenAPI document, or None if that is not to be had."""
        version = resource.api_version.rpartition("/")[2]
        wanted = {"group": resource.group, "kind": resource.kind, "version": version}
        try:
            schemas = dig(
                self._document(f"/openapi/v3{_root(resource.api_version)}"), "components", "schemas", default={}
            )
        except ApiError:
            return None
        return next(
            (each for each in schemas.values() if wanted in each.get("x-kubernetes-group-version-kind", [])), None
        )

    def forget(self) -> None:
        with self._lock:
            self._responses.clear()
            self._resources.clear()

    def answers(self) -> dict[str, list[str]]:
        """Return the kinds or versions that each path had, of those asked for that a CRD could change."""
        with self._lock:
            return {
                path: _names_in(document)
                for path, document in self._responses.items()
                if path.startswith("/apis/") and isinstance(document, dict) and not _is_built_in(path.split("/")[2])
            }

    def differs_from(self, answers: Mapping[str, Sequence[str]]) -> bool:
        return any(_names_in(self._document(path)) != names for path, names in answers.items())

    def _file_for(self, api_version: str) -> Path | None:
        if not self._run_folder or api_version not in _NEVER_CHANGING:
            return None
        key = hashlib.sha256(f"{self._transport.url} {api_version}".encode()).hexdigest()
        return Path(self._run_folder, f"steadystate-kinds-{key}")

    def _from_earlier_task(self, api_version: str, kind: str) -> Resource | None:
        """A kind that the file lacks is asked for. So is any, while another task is still writing the file."""
        if api_version not in self._earlier:
            self._earlier[api_version] = {}
            with suppress(OSError, ValueError):
                if file := self._file_for(api_version):
                    self._earlier[api_version] = json.loads(file.read_bytes())
        found = self._earlier[api_version].get(kind)
        return Resource(api_version, kind, *found) if found else None

    def _keep_for_later_tasks(self, api_version: str) -> None:
        if file := self._file_for(api_version):
            kinds = {
                kind: [each.plural, each.namespaced, each.has_status]
                for kind, each in self._resources[api_version].items()
            }
            with suppress(OSError):
                file.write_text(json.dumps(kinds), encoding="utf-8")

    def _document(self, path: str) -> dict[str, Any]:
        with self._lock:
            if path not in self._responses:
                try:
                    self._responses[path] = self._transport.call(Request("GET", path, resource="discovery"))
                except ApiError as error:
                    if error.code == 404 and path == "/api/v1":
                        raise Unreachable("The server has no /api/v1. Is host a Kubernetes API server?") from None
                    self._responses[path] = {} if error.code == 404 else error
            answer = self._responses[path]
        if isinstance(answer, SteadyStateError):
            raise answer
        return answer


def _is_built_in(group: str) -> bool:
    """A CRD's group has a dot."""
    return "." not in group or group in ("rbac.authorization.k8s.io", "networking.k8s.io")


def _names_in(document: Manifest) -> list[str]:
    entries = document.get("resources") or document.get("versions") or []
    return sorted(entry.get("name") or entry["groupVersion"] for entry in entries)


def _root(api_version: str) -> str:
    group, slash, version = api_version.rpartition("/")
    return f"/apis/{_segment(group)}/{_segment(version)}" if slash else f"/api/{_segment(version)}"


def _segment(text: str) -> str:
    if text in ("", ".", "..") or "/" in text:
        raise InputError(f"{text!r} cannot be the name of anything in a cluster.")
    return quote(text, safe=":")
