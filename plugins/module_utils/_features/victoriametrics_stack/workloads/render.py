"""Turns one parent into its objects, in two steps, since its self-scrapes are needed before any configuration."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from ...._base.data import Manifest, dig, plain
from ..core.results import Configuration
from ..core.scope import Scope
from ..parents.components import CLUSTERS, Component, components_of
from ..start import check_start
from .companions import companions_of
from .documents import holders_of
from .enterprise import add_license
from .guards import check_guards
from .manifests import STAGES, workloads_of
from .model import Children
from .parent import Parent
from .pod_builder import PodBuilder
from .programs import cluster, scraping, singles, vlagent, vmagent, vmalert, vmalertmanager, vmauth
from .roles import account_and_roles
from .self_scrapes import self_scrapes_of
from .services import services_of
from .stored import add_stored_defaults
from .volumes import add_common_volumes

T = TypeVar("T")

_DESCRIBE: dict[str, Callable[[PodBuilder], None]] = {
    "vmsingle": singles.describe_vmsingle,
    **dict.fromkeys(singles.LOG_FOLDERS, singles.describe_log_single),
    "vmstorage": cluster.describe_vmstorage,
    "vmselect": cluster.describe_vmselect,
    "vminsert": cluster.describe_vminsert,
    **dict.fromkeys(("vlstorage", "vtstorage"), cluster.describe_log_storage),
    **dict.fromkeys(("vlselect", "vtselect"), cluster.describe_log_select),
    **dict.fromkeys(("vlinsert", "vtinsert"), cluster.describe_log_insert),
    **{kind.program("balancer"): cluster.describe_balancer for kind in CLUSTERS.values()},
    "vlagent": vlagent.describe,
    "vmagent": vmagent.describe,
    "vmalert": vmalert.describe,
    "vmalertmanager": vmalertmanager.describe,
    "vmauth": vmauth.describe,
}
# What a pod needs only because of what is in its configuration.
_COMPLETE: dict[str, Callable[[PodBuilder, Configuration], None]] = {
    "vmsingle": scraping.complete,
    "vmagent": scraping.complete,
    "vmalert": vmalert.complete,
    "vmauth": vmauth.complete,
}
_STATUS: dict[str, Callable[[PodBuilder], Manifest]] = {"VMAgent": vmagent.status_of, "VLAgent": vlagent.status_of}


@dataclass
class Outline:
    """All that can be said of a parent without its configuration. It counts only if the scope has no fault."""

    parent: Parent
    builders: list[PodBuilder] = field(default_factory=list)
    services: list[Manifest] = field(default_factory=list)
    companions: list[Manifest] = field(default_factory=list)
    self_scrapes: list[Manifest] = field(default_factory=list)


def outline_of(scope: Scope, spec: Manifest) -> Outline:
    parent = Parent(scope, spec)
    outline = Outline(parent)
    check_guards(parent, components_in_order(parent))
    if scope.faults:
        return outline
    outline.builders = described(parent)
    balancer = next((builder for builder in outline.builders if builder.role == "balancer"), None)
    for builder in outline.builders:
        services = services_of(builder, balancer)
        outline.services += services
        outline.companions += companions_of(builder, services[0])
        outline.self_scrapes += plain(self_scrapes_of(builder, services[0]))
    return outline


def components_in_order(parent: Parent) -> list[Component]:
    return sorted(components_of(parent.kube_object, parent.spec), key=lambda each: STAGES.get(each.role, 0))


def described(parent: Parent) -> list[PodBuilder]:
    """Return what each component's pod needs, apart from what follows from its configuration."""
    builders = [PodBuilder(parent, component) for component in components_in_order(parent)]
    for builder in builders:
        _DESCRIBE[builder.program](builder)
        add_common_volumes(builder)
        add_license(builder)
        check_start(builder)
    return builders


def children_of(outline: Outline, configuration: Configuration) -> Children:
    parent = outline.parent
    builders = outline.builders
    workloads = []
    for builder in builders:
        if builder.program in _COMPLETE:
            _COMPLETE[builder.program](builder, configuration)
        own = workloads_of(builder)
        _check_pod(builder, own[0].manifest["spec"])
        workloads += own
    for workload in workloads if parent.scope.run.spells_out_defaults else ():
        add_stored_defaults(workload.manifest)
    before = [
        *account_and_roles(parent, builders),
        *(builder.pvc for builder in builders if builder.pvc),
        *outline.services,
        *(_with_common_metadata(parent, secret) for secret in configuration.credential_secrets),
        # Of a cluster's components only the first, the balancer, can have a document.
        *(holders_of(builders[0], configuration) if builders else ()),
    ]
    objects = [
        *plain(before),
        *(each.manifest for each in workloads),
        *plain(outline.companions),
        *outline.self_scrapes,
    ]
    for kind, namespace, name in _repeated(map(identity_of, objects)):
        parent.scope.refuse(f"gives two objects of the kind {kind} that are both named {name}.")
    if parent.scope.faults:
        return Children(Configuration.of(parent.scope, [], []))
    status_of = _STATUS.get(parent.kube_object.kind)
    return Children(configuration, objects, workloads, status_of(builders[0]) if status_of else {})


def identity_of(manifest: Manifest) -> tuple[str, str, str]:
    return manifest["kind"], manifest["metadata"].get("namespace", ""), manifest["metadata"]["name"]


def _with_common_metadata(parent: Parent, secret: Manifest) -> Manifest:
    metadata = secret["metadata"]
    common = parent.with_common_metadata(metadata["labels"], metadata.get("annotations", {}))
    return {**secret, "metadata": {**metadata, **common}}


def _check_pod(builder: PodBuilder, spec: Manifest) -> None:
    """Validation knows only the volumes that a pod always has. Here all are known."""
    if builder.parent.kube_object.asks_to_skip_validation:
        return
    pod = spec["template"]["spec"]
    names = [volume["name"] for volume in pod.get("volumes", ())]
    for name in _repeated(names):
        builder.refuse(f"gives the pod a second volume named {name!r}.", "volumes")
    names += [dig(pvc, "metadata", "name") for pvc in spec.get("volumeClaimTemplates", ())]
    own = builder.section.get("volumeMounts", ())
    paths = _repeated(each["mountPath"] for each in pod["containers"][0].get("volumeMounts", ()))
    for index, each in enumerate(own):
        if each["name"] not in names and "%SHARD_NUM%" not in each["name"]:
            builder.refuse("names no volume of the pod.", "volumeMounts", index, "name")
        elif each["mountPath"] in paths:
            builder.refuse("is the path of another mount too.", "volumeMounts", index, "mountPath")


def _repeated(items: Iterable[T]) -> list[T]:
    return [item for item, count in Counter(items).items() if count > 1]
