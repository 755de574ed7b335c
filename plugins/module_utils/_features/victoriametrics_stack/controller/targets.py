"""What the engine is told about each child."""

from __future__ import annotations

import base64
from dataclasses import replace

from ...._base.data import Manifest, annotations_of, dig, with_annotations
from ...._base.fields import fieldsets
from ...._base.fields.compare import same
from ...._base.fields.managed_fields import Ownership
from ...._base.kinds import Path
from ...._engine import ObjectPolicy, SkipReason, Target
from ..core.objects import KubeObject
from ..workloads.model import Workload
from .data_records import DATA
from .kinds import FIELD_MANAGER
from .ownership import NOT_OURS, has_finalizer, may_write
from .progress import orphans_of, replicas_among
from .secret_masking import unpacked

# The operator writes under the name of its program.
OPERATOR_MANAGERS = ("app", "manager")
_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
_RESTART_PATH = ("spec", "template", "metadata", "annotations", _RESTARTED_AT)
_PVC_TEMPLATES = "volumeClaimTemplates"
_IMMUTABLE = (_PVC_TEMPLATES, "serviceName", "podManagementPolicy", "selector")


class ChildPolicy(ObjectPolicy):
    def __init__(self, wanted: Manifest, parent: KubeObject, adopt: bool) -> None:
        self._wanted = wanted
        self._parent = parent
        self._adopt = adopt

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        return None if may_write(self._wanted, live, self._parent, self._adopt) else NOT_OURS

    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        if manifest["kind"] == "StatefulSet":
            return _with_live_pvc_templates(manifest, live)
        if manifest["kind"] == "PersistentVolumeClaim":
            return _with_first_record_kept(manifest, live)
        for section in {"Secret": ["data"], "ConfigMap": ["binaryData"]}.get(manifest["kind"], ()):
            if section in manifest:
                return {**manifest, section: _with_live_bytes(manifest[section], live.get(section) or {})}
        return manifest


def with_new_shards_first(workload: Workload, live: Manifest | None) -> Workload:
    """A shard that hears of more members drops their share of the targets at once, so those must be ready by then."""
    return (
        replace(workload, stage=workload.stage + 1)
        if live and _members(live) < _members(workload.manifest)
        else workload
    )


def _members(workload: Manifest) -> int:
    flags = workload["spec"]["template"]["spec"]["containers"][0].get("args", ())
    counts = [each.partition("=")[2] for each in flags if each.startswith("-promscrape.cluster.membersCount=")]
    return int(counts[-1]) if counts and counts[-1].isdecimal() else 0


def tuned(target: Target, parent: KubeObject, workload: Workload | None, adopt: bool) -> Target:
    """Return the target with its options, once its live object is known."""
    kind = target.resource.kind
    overrides: dict[str, object] = {"recreate": kind in ("StatefulSet", "Service")}
    if adopt and target.live and (has_finalizer(parent.manifest) or is_new_to_us(target.live)):
        overrides["adopt_managers"] = OPERATOR_MANAGERS
    ignored: list[Path] = []
    if kind == "PersistentVolumeClaim":
        ignored.append(("spec",))  # its size is raised apart from this, and nothing else can change
        if "ownerReferences" not in target.manifest["metadata"]:
            ignored.append(("metadata", "ownerReferences"))  # the parent has been taken out of them by now
    if workload and workload.is_autoscaled:
        ignored.append(("spec", "replicas"))
    if dig(target.live, *_RESTART_PATH) and not dig(target.manifest, *_RESTART_PATH):
        ignored.append(_RESTART_PATH)
    manifest = _with_live_empty_sections(target.manifest, target.live) if workload and target.live else target.manifest
    return replace(target, manifest=manifest, overrides=overrides, ignore_fields=ignored)


def is_new_to_us(live: Manifest) -> bool:
    return not Ownership.of(live, FIELD_MANAGER).ours


def must_be_replaced(stateful_set: Target) -> bool:
    """Whether a field differs that cannot change."""
    if not (live := stateful_set.live):
        return False
    wanted = _with_live_pvc_templates(stateful_set.manifest, live)["spec"]
    return any((wanted.get(field) or None) != (live["spec"].get(field) or None) for field in _IMMUTABLE)


def resuming(target: Target, workload: Workload, pods: list[Manifest]) -> Target:
    """A run that ended between a StatefulSet's delete and its create left the pods. They tell what it had."""
    orphans = orphans_of(target.name, pods)
    if not orphans:
        return target
    spec = dict(target.manifest["spec"])
    if workload.is_autoscaled:
        spec["replicas"] = replicas_among(orphans)
    if restarted := max(annotations_of(pod).get(_RESTARTED_AT, "") for pod in orphans):
        spec["template"] = with_annotations(spec["template"], {_RESTARTED_AT: restarted})
    return replace(target, manifest={**target.manifest, "spec": spec})


def _with_live_empty_sections(workload: Manifest, live: Manifest) -> Manifest:
    """The operator writes some sections empty. They mean nothing, but the pods would restart if they went."""

    def kept(wanted: Manifest, found: Manifest, *fields: str) -> Manifest:
        return {**wanted, **{field: {} for field in fields if field not in wanted and found.get(field) == {}}}

    spec, live_pod = workload["spec"], dig(live, "spec", "template", "spec", default={})
    pod = kept(spec["template"]["spec"], live_pod, "affinity", "dnsConfig")
    for field in pod.keys() & {"containers", "initContainers"}:
        by_name = {each["name"]: each for each in live_pod.get(field, ())}
        pod[field] = [kept(each, by_name.get(each["name"], {}), "securityContext") for each in pod[field]]
    return {**workload, "spec": {**spec, "template": {**spec["template"], "spec": pod}}}


def _with_first_record_kept(claim: Manifest, live: Manifest) -> Manifest:
    """The claim was created with it. Any later record is another field manager's, and stays anyway."""
    is_ours = fieldsets.has(Ownership.of(live, FIELD_MANAGER).ours, ("metadata", "annotations", DATA))
    return with_annotations(claim, {DATA: annotations_of(live)[DATA]}) if is_ours else claim


def _with_live_bytes(wanted: dict[str, str], live: dict[str, str]) -> dict[str, str]:
    """Another zlib packs the same text into other bytes."""

    def is_same_text(key: str) -> bool:
        if live.get(key, wanted[key]) == wanted[key] or _checksum(live[key]) != _checksum(wanted[key]):
            return False
        text = unpacked(live[key])
        return text is not None and text == unpacked(wanted[key])

    return {key: live[key] if is_same_text(key) else value for key, value in wanted.items()}


def _checksum(encoded: str) -> bytes:
    """gzip ends with the checksum and the length of its text. These are in the last four groups of the base64."""
    return base64.b64decode(encoded[-16:])[-8:]


def _with_live_pvc_templates(manifest: Manifest, live: Manifest) -> Manifest:
    """The list is atomic, and the server fills defaults into it. Sending those spares a dry run in every run."""
    wanted, found = (
        [_without_defaults(template) for template in each["spec"].get(_PVC_TEMPLATES, [])] for each in (manifest, live)
    )
    if not wanted or not same(wanted, found, ("apps", "StatefulSet"), ("spec", _PVC_TEMPLATES)):
        return manifest
    return {**manifest, "spec": {**manifest["spec"], _PVC_TEMPLATES: live["spec"][_PVC_TEMPLATES]}}


def _without_defaults(template: Manifest) -> Manifest:
    metadata = {key: value for key, value in template.get("metadata", {}).items() if value}
    return {"metadata": metadata, "spec": {"volumeMode": "Filesystem", **template.get("spec", {})}}
