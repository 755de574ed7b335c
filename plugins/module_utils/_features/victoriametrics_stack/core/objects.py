"""The objects of a run, and the one way to read those that they name."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ...._base.data import Manifest, dig, group_of, is_object_name, plain
from ...._base.errors import InputError, SteadyStateError
from ...._base.field_tables import wrong_type
from ...._base.redaction import HIDDEN, could_be_content
from ...victoriametrics.rules import TARGET_VERSION

GROUP = TARGET_VERSION.partition("/")[0]
MAX_OBJECT_BYTES = 3 * 2**20  # the API server takes no larger request
SKIP_VALIDATION = f"{GROUP}/skip-validation"
RESERVED_PREFIXES = ("steadystate.k8s/", "applyset.kubernetes.io/")  # of labels and annotations
_OTHER_KINDS = (("", "Namespace"), ("", "Secret"), ("", "ConfigMap"), ("apps", "StatefulSet"))
_UNREADABLE = "(unreadable)"  # the key under which `as_plain` says why it left the body out
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Problem(NamedTuple):
    kind: str
    namespace: str
    name: str
    field: str
    msg: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}: {self.msg}"


class Forbidden(SteadyStateError):
    """A Source may not read the object. Whoever names it stays as it is loaded. Any other error fails the parent."""


class SpecSummary(NamedTuple):
    fault: str = ""  # of its size or its form
    digest: bytes = b""  # if it has no such fault


class KubeObject:
    """An object, with metadata that is safe to read whatever the manifest holds."""

    __slots__ = (
        "_spec_summary",
        "annotations",
        "created",
        "key",
        "kind",
        "labels",
        "manifest",
        "metadata",
        "name",
        "namespace",
    )

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.metadata = _mapping(manifest.get("metadata"))
        self.kind = str(manifest.get("kind"))
        self.namespace = _name_to_show(self.metadata.get("namespace") or "default")
        self.name = _name_to_show(self.metadata.get("name") or "")
        self.key = f"{self.namespace}/{self.name}"
        self.labels = _mapping(self.metadata.get("labels"))
        self.annotations = _mapping(self.metadata.get("annotations"))
        # An object with no timestamp is yet to be created, so it is younger than all that have one.
        self.created = str(self.metadata.get("creationTimestamp") or "~")
        self._spec_summary: SpecSummary | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"

    @property
    def spec(self) -> Any:
        spec = self.manifest.get("spec")
        return {} if spec is None else spec

    @property
    def spec_summary(self) -> SpecSummary:
        self._spec_summary = self._spec_summary or _summary_of(self.spec)
        return self._spec_summary

    @property
    def asks_to_skip_validation(self) -> bool:
        return self.annotations.get(SKIP_VALIDATION) == "true"

    @property
    def owner_reference(self) -> Manifest:
        """The reference by which it controls another object. A manifest that the API server has not seen has no uid."""
        uid = {"uid": self.metadata["uid"]} if self.metadata.get("uid") else {}
        identity = {"apiVersion": self.manifest["apiVersion"], "kind": self.kind, "name": self.name, **uid}
        return {**identity, "controller": True, "blockOwnerDeletion": True}

    def is_owner_of(self, other: KubeObject, as_controller: bool = False) -> bool:
        owners = other.metadata.get("ownerReferences")
        for owner in owners if isinstance(owners, list) else ():
            uids = {str(uid) for uid in (dig(owner, "uid"), self.metadata.get("uid")) if uid}
            is_named = (dig(owner, "kind"), dig(owner, "name")) == (self.kind, self.name) and len(uids) < 2
            if is_named and (owner.get("controller") or not as_controller):
                return True
        return False

    def first_fault(self) -> tuple[str, str] | None:
        """Return the field and the fault that make it unsafe to go through the object at all."""
        if _UNREADABLE in self.manifest:
            return "spec", f"cannot be read: {self.manifest[_UNREADABLE]}."
        if not isinstance(self.metadata.get("name"), str) or not is_object_name(self.name):
            return "metadata.name", "must be at most 253 lower-case letters, digits, '-' and '.'."
        if not is_namespace_name(self.metadata.get("namespace") or "default"):
            return "metadata.namespace", "must be at most 63 lower-case letters, digits and '-'."
        for field in ("labels", "annotations"):
            entries = self.metadata.get(field) or {}
            if not isinstance(entries, dict):
                return f"metadata.{field}", wrong_type(entries, dict)
            for key, value in entries.items():
                if value is not None and not isinstance(value, str):
                    return f"metadata.{field}.{key}", wrong_type(value, str)
        return ("spec", fault) if (fault := self.spec_summary.fault) else None


class Source(Protocol):
    """Where a run finds objects. A cluster's may raise Forbidden, or any other SteadyStateError."""

    def of_kind(self, kind: str) -> Sequence[KubeObject]:
        """Return them sorted by `key`."""

    def unread(self, kind: str) -> Collection[str]:
        """Return the namespaces whose objects `of_kind` lacks, since they could not be listed."""

    def get(self, kind: str, namespace: str, name: str) -> KubeObject | None:
        """A Namespace is in the namespace "default", like every object that names none."""


class Inventory:
    """A Source made of manifests. Those of kinds that no rule reads are left out."""

    def __init__(self, manifests: Iterable[Manifest], warn: Callable[[str], None]) -> None:
        self._objects: dict[str, dict[str, KubeObject]] = {}
        for manifest in filter(is_relevant, manifests):
            kube_object = KubeObject(manifest)
            of_kind = self._objects.setdefault(kube_object.kind, {})
            key = f"default/{kube_object.name}" if kube_object.kind == "Namespace" else kube_object.key
            if key in of_kind and of_kind[key].manifest != manifest:
                warn(f"{_name_to_show(kube_object.kind)} {kube_object.key} is given twice. The last one counts.")
            of_kind[key] = kube_object

    def of_kind(self, kind: str) -> Sequence[KubeObject]:
        objects = self._objects.get(kind, {})
        return [objects[key] for key in sorted(objects)]

    def unread(self, kind: str) -> Collection[str]:
        return ()

    def get(self, kind: str, namespace: str, name: str) -> KubeObject | None:
        return self._objects.get(kind, {}).get(f"{namespace}/{name}")

    def token_account(self, namespace: str, name: str) -> str | None:
        secret = self.get("Secret", namespace, name)
        return None if secret is None else account_of_token(secret.manifest)


def account_of_token(secret: Manifest) -> str | None:
    """Return the name of the ServiceAccount whose token a Secret holds, if it is such a Secret."""
    account = dig(secret, "metadata", "annotations", "kubernetes.io/service-account.name")
    return str(account) if account and secret.get("type") == "kubernetes.io/service-account-token" else None


def is_relevant(manifest: Manifest) -> bool:
    group = group_of(manifest)
    return group == GROUP or (group, manifest.get("kind")) in _OTHER_KINDS


def is_namespace_name(name: Any) -> bool:
    return isinstance(name, str) and len(name) <= 63 and "." not in name and is_object_name(name)


def as_plain(manifest: Any) -> Any:
    """Return plain data. An object that has none, or is nested too deeply, keeps its identity and is broken alone."""
    try:
        return plain(manifest)
    except InputError as error:
        if not isinstance(manifest, Mapping):
            raise
        metadata = manifest.get("metadata")
        identity = _strings_of(metadata)
        identity["labels"] = _strings_of(metadata.get("labels")) if identity else {}  # type: ignore[union-attr]
        return {**_strings_of(manifest), "metadata": identity, _UNREADABLE: str(error)}


def _strings_of(value: Any) -> Manifest:
    entries = value.items() if isinstance(value, Mapping) else ()
    return {plain(key): plain(item) for key, item in entries if isinstance(key, str) and isinstance(item, str)}


def each_as_plain(manifests: Any) -> Any:
    return [as_plain(each) for each in manifests] if isinstance(manifests, (list, tuple)) else plain(manifests)


def stored_value(holder: KubeObject, key: str) -> bytes | None:
    """Return a key of a Secret or ConfigMap. Raise ValueError if the API server would not have stored it."""
    # The API server moves stringData into data, so only a manifest that it has not seen has both.
    text = dig(holder.manifest, "stringData" if holder.kind == "Secret" else "data", key)
    encoded = dig(holder.manifest, "data", key) if holder.kind == "Secret" else None
    value = encoded if text is None else text
    if value is None:
        return None
    if not isinstance(value, str):
        raise ValueError("not text")
    if text is not None:
        return value.encode()
    return base64.b64decode(value.replace("\n", "").replace("\r", ""), validate=True)


def _name_to_show(value: Any) -> str:
    """Every message starts with it, so a key or a document that was put there by mistake is hidden."""
    name = str(value)
    return name if is_object_name(name) or (name.isprintable() and not could_be_content(name)) else HIDDEN


def _mapping(value: Any) -> Manifest:
    return value if isinstance(value, dict) else {}


def _summary_of(spec: Any) -> SpecSummary:
    try:
        as_json = _to_json(spec).encode()
    except RecursionError:
        return SpecSummary("is nested too deeply.")
    except UnicodeEncodeError:
        return SpecSummary("holds text that is not valid Unicode.")
    if len(as_json) > MAX_OBJECT_BYTES:
        return SpecSummary(f"passes the limit of {MAX_OBJECT_BYTES // 2**20} MiB.")
    return SpecSummary(digest=hashlib.sha256(as_json).digest())
