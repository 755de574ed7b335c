"""A component's pod template."""

from __future__ import annotations

from ...._base.data import Manifest, dig
from ..parents.components import SINGLES
from .containers import resources_of, security_contexts, with_own_containers
from .flags import flag, flags_of, followed_by_extra_args, with_extra_args
from .images import main_image
from .parent import filled, picked
from .pod_builder import PodBuilder
from .probes import probes_of
from .reloader import init_containers, sidecars
from .volumes import main_mounts, pod_volumes, reload_key_url

_COPIED = "affinity tolerations nodeSelector priorityClassName runtimeClassName hostNetwork dnsConfig readinessGates"
_SPREAD_AS_GIVEN = (*SINGLES.values(), "vmauth")
_SLEEP_SECONDS = 15


def pod_template(builder: PodBuilder) -> Manifest:
    own = builder.section.get("podMetadata", {})
    labels = {**own.get("labels", {}), **builder.selector}
    return {"metadata": builder.parent.with_common_metadata(labels, own.get("annotations", {})), "spec": _pod(builder)}


def _pod(builder: PodBuilder) -> Manifest:
    section = builder.section
    parent = builder.parent
    pod_security, security = security_contexts(builder)

    def containers(generated: list[Manifest], field: str) -> list[Manifest]:
        secured = [{**filled(**container), **filled(securityContext=security)} for container in generated]
        for index, own in enumerate(section.get(field, ())):
            if not own.get("image") and all(own["name"] != each["name"] for each in generated):
                builder.refuse("is required, since no generated container has this name.", field, index, "image")
        return with_own_containers(secured, section.get(field, ()))

    shared_pull_secrets = parent.spec.get("imagePullSecrets", []) if parent.is_cluster else []
    pull_secrets = {each.get("name"): each for each in section.get("imagePullSecrets", []) + shared_pull_secrets}
    pod = {
        **filled(**picked(section, _COPIED)),
        **picked(section, "enableServiceLinks"),
        "dnsPolicy": section.get("dnsPolicy") or "ClusterFirst",
        "schedulerName": section.get("schedulerName") or "default-scheduler",
        "terminationGracePeriodSeconds": _grace_period(builder),
        "serviceAccountName": parent.account,
        **filled(
            hostAliases=section.get("host_aliases") or section.get("hostAliases"),
            imagePullSecrets=[each for name, each in pull_secrets.items() if name],
            topologySpreadConstraints=_spread_constraints(builder),
            securityContext=pod_security,
            volumes=pod_volumes(builder),
            initContainers=containers(init_containers(builder), "initContainers"),
            containers=containers([_main_container(builder), *sidecars(builder)], "containers"),
        ),
    }
    return {**pod, "automountServiceAccountToken": False} if section.get("disableAutomountServiceAccountToken") else pod


def _spread_constraints(builder: PodBuilder) -> list[Manifest]:
    is_as_given = builder.program in _SPREAD_AS_GIVEN or builder.role == "balancer"
    default = {} if is_as_given else {"labelSelector": {"matchLabels": builder.selector}}
    return [{**default, **each} for each in builder.section.get("topologySpreadConstraints", ())]


def _grace_period(builder: PodBuilder) -> int:
    return int(builder.section.get("terminationGracePeriodSeconds", builder.defaults.termination_grace_period_seconds))


def _main_container(builder: PodBuilder) -> Manifest:
    section = builder.section
    return {
        "name": builder.container_name,
        "image": main_image(builder),
        "imagePullPolicy": dig(section, "image", "pullPolicy") or "IfNotPresent",
        "args": _arguments(builder),
        "ports": [port.of_container for port in builder.container_ports],
        "env": [*builder.first_env, *section.get("extraEnvs", ()), *builder.last_env],
        "envFrom": section.get("extraEnvsFrom"),
        "resources": resources_of(builder, "resources", builder.defaults),
        "volumeMounts": main_mounts(builder),
        "lifecycle": _lifecycle(builder),
        "terminationMessagePolicy": None if builder.role == "balancer" else "FallbackToLogsOnError",
        **probes_of(builder),
    }


def _arguments(builder: PodBuilder) -> list[str]:
    section = builder.section
    if builder.program == "vmalertmanager":
        extra = {key.removeprefix("-"): value for key, value in builder.extra_args.items()}
        return with_extra_args(builder.flags, extra, "--")
    flags = [*builder.flags, *flags_of(section, "logLevel>loggerLevel logFormat>loggerFormat")]
    flags.append(f"-httpListenAddr=:{builder.port}")
    if builder.parent.settings.enable_tcp6:
        flags.append("-enableTCP6")
    if section.get("extraEnvs") or section.get("extraEnvsFrom"):
        flags.append("-envflag.enable=true")
    if builder.program == "vtclusterlb":
        # The operator does not sort these, and leaves the order of extraArgs to chance.
        wanted, live = followed_by_extra_args(flags, builder.extra_args), builder.running().get("args", [])
        return list(live) if sorted(live) == sorted(wanted) else wanted
    return with_extra_args(flags, builder.extra_args) + flag("-reloadAuthKey", reload_key_url(builder))


def _lifecycle(builder: PodBuilder) -> Manifest | None:
    seconds = builder.section.get("preStopSleepSeconds", _usual_sleep(builder))
    never_sleeps = builder.role == "storage" or builder.program in ("vmalertmanager", "vtclusterlb")
    if never_sleeps or not 0 < seconds < _grace_period(builder):
        return None
    return {"preStop": {"sleep": {"seconds": seconds}}} if builder.parent.platform.has_sleep_action() else None


def _usual_sleep(builder: PodBuilder) -> int:
    """The last operator that ran a VLogs gave it no hook, and adding one would restart the database."""
    running = builder.running() if builder.program == "vlogs" else {}
    has_none = "name" in running and not dig(running, "lifecycle", "preStop")
    return _SLEEP_SECONDS if builder.parent.settings.enable_default_prestop_hook and not has_none else 0
