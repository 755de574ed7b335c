"""A component's pod template."""

from __future__ import annotations

import re

from ...._base.data import Manifest, dig
from .containers import in_registry, resources_of, security_contexts, with_own_containers
from .draft import Draft
from .enterprise import licensed_tag
from .flags import flag, flags_of, with_extra_args
from .parent import filled, picked
from .probes import probes_of
from .reloader import init_containers, sidecars
from .volumes import main_mounts, pod_volumes, reload_key_url

_COPIED = "affinity tolerations nodeSelector priorityClassName runtimeClassName hostNetwork dnsConfig readinessGates"
_SPREAD_AS_GIVEN = ("vmsingle", "vlsingle", "vmauth", "vmclusterlb")
_DIGEST = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_+.][A-Za-z][A-Za-z0-9]*)*:[0-9a-fA-F]{32,}")
_SLEEP_SECONDS = 15


def pod_template(draft: Draft) -> Manifest:
    own = draft.section.get("podMetadata", {})
    labels = {**own.get("labels", {}), **draft.selector}
    return {"metadata": draft.parent.with_common_metadata(labels, own.get("annotations", {})), "spec": _pod(draft)}


def _pod(draft: Draft) -> Manifest:
    section = draft.section
    parent = draft.parent
    pod_security, security = security_contexts(draft)

    def containers(generated: list[Manifest], field: str) -> list[Manifest]:
        secured = [{**filled(**container), **filled(securityContext=security)} for container in generated]
        for index, own in enumerate(section.get(field, ())):
            if not own.get("image") and all(own["name"] != each["name"] for each in generated):
                draft.refuse("is required, since no generated container has this name.", field, index, "image")
        return with_own_containers(secured, section.get(field, ()))

    shared_pull_secrets = parent.spec.get("imagePullSecrets", []) if parent.is_cluster else []
    pull_secrets = {each.get("name"): each for each in section.get("imagePullSecrets", []) + shared_pull_secrets}
    pod = {
        **filled(**picked(section, _COPIED)),
        **picked(section, "enableServiceLinks"),
        "dnsPolicy": section.get("dnsPolicy") or "ClusterFirst",
        "schedulerName": section.get("schedulerName") or "default-scheduler",
        "terminationGracePeriodSeconds": _grace_period(draft),
        "serviceAccountName": parent.account,
        **filled(
            hostAliases=section.get("host_aliases") or section.get("hostAliases"),
            imagePullSecrets=[each for name, each in pull_secrets.items() if name],
            topologySpreadConstraints=_spread_constraints(draft),
            securityContext=pod_security,
            volumes=pod_volumes(draft),
            initContainers=containers(init_containers(draft), "initContainers"),
            containers=containers([_main_container(draft), *sidecars(draft)], "containers"),
        ),
    }
    return {**pod, "automountServiceAccountToken": False} if section.get("disableAutomountServiceAccountToken") else pod


def _spread_constraints(draft: Draft) -> list[Manifest]:
    default = {} if draft.program in _SPREAD_AS_GIVEN else {"labelSelector": {"matchLabels": draft.selector}}
    return [{**default, **each} for each in draft.section.get("topologySpreadConstraints", ())]


def _grace_period(draft: Draft) -> int:
    return int(draft.section.get("terminationGracePeriodSeconds", 120 if draft.program == "vmalertmanager" else 30))


def _main_container(draft: Draft) -> Manifest:
    section = draft.section
    return {
        "name": draft.container_name,
        "image": _image(draft),
        "imagePullPolicy": dig(section, "image", "pullPolicy") or "IfNotPresent",
        "args": _arguments(draft),
        "ports": [port.of_container for port in draft.container_ports],
        "env": [*draft.first_env, *section.get("extraEnvs", ()), *draft.last_env],
        "envFrom": section.get("extraEnvsFrom"),
        "resources": resources_of(draft, "resources", draft.defaults),
        "volumeMounts": main_mounts(draft),
        "lifecycle": _lifecycle(draft),
        "terminationMessagePolicy": None if draft.program == "vmclusterlb" else "FallbackToLogsOnError",
        **probes_of(draft),
    }


def _image(draft: Draft) -> str:
    repository = in_registry(dig(draft.section, "image", "repository") or draft.defaults.image, draft.parent.settings)
    tag = licensed_tag(draft)
    return f"{repository}{'@' if _DIGEST.fullmatch(tag) else ':'}{tag}"


def _arguments(draft: Draft) -> list[str]:
    section = draft.section
    if draft.program == "vmalertmanager":
        extra = {key.removeprefix("-"): value for key, value in draft.extra_args.items()}
        return with_extra_args(draft.flags, extra, "--")
    flags = [f"-httpListenAddr=:{draft.port}", *flags_of(section, "logLevel>loggerLevel logFormat>loggerFormat")]
    if section.get("extraEnvs") or section.get("extraEnvsFrom"):
        flags.append("-envflag.enable=true")
    if draft.parent.settings.enable_tcp6:
        flags.append("-enableTCP6")
    return with_extra_args(flags + draft.flags, draft.extra_args) + flag("-reloadAuthKey", reload_key_url(draft))


def _lifecycle(draft: Draft) -> Manifest | None:
    parent = draft.parent
    default = _SLEEP_SECONDS if parent.settings.enable_default_prestop_hook else 0
    seconds = draft.section.get("preStopSleepSeconds", default)
    if draft.program in ("vmstorage", "vmalertmanager") or not 0 < seconds < _grace_period(draft):
        return None
    return {"preStop": {"sleep": {"seconds": seconds}}} if parent.platform.has_sleep_action() else None
