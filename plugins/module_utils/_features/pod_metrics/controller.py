"""Injects metric settings into pods, in the way that `mode` names."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..._base.data import Manifest, check_namespace
from ..._base.documents import Document
from ..._base.errors import InputError
from ..._controller.context import Context
from ..._controller.controller import Arguments, Controller, Permission, Where
from ..._engine import Cause, Target
from ..converge.targets.manifests import normalise
from ..kserve.config import AGGREGATOR_KEY, Section
from ..kserve.reading import READ_CONFIG, ConfigForbidden, KServe, config_map_named
from .admission import warn_about_pods
from .manifests import ADMISSION, FIELD_MANAGER, NAME, WEBHOOKS, webhook_configuration
from .pitfalls import config_pitfalls
from .policy import TRIAL, Policy
from .rules import MetricsConfig
from .selection import Selection, parse_selector, selector_text
from .workloads import Workloads

_LONGEST_WAIT = 3600


@dataclass(frozen=True)
class InjectionSettings:
    mode: str
    selection: Selection
    config: MetricsConfig | None  # None means that KServe's ConfigMap is read
    config_map: tuple[str, str]
    is_present: bool
    probe_namespace: str | None
    wait_timeout: float
    webhook: Manifest | None

    @property
    def namespaces(self) -> Sequence[str]:
        return self.selection.namespaces


def parse(arguments: Arguments) -> InjectionSettings:
    mode = arguments["mode"]
    selection = Selection(arguments.namespaces(), parse_selector(arguments["label_selector"]))
    config_map = config_map_named(arguments["kserve_config_map"])
    given = arguments["kserve_config"]
    config = None if given is None else MetricsConfig.parse(Section.parse(given))
    webhook = None
    if mode == "workloads":
        if not selection.namespaces or not selection.requirements:
            raise InputError("mode=workloads needs both namespaces and label_selector, since a patch rolls pods.")
    else:
        selection = selection.of_kserve()
    if mode == "webhook":
        webhook = normalise(Document(webhook_configuration(arguments["webhook"], selection), "webhook"))
    if mode == "policy":
        _check_policy_options(arguments)
    is_present = arguments["state"] == "present"
    return InjectionSettings(
        mode,
        selection,
        config,
        config_map,
        is_present,
        arguments["probe_namespace"],
        arguments["wait_timeout"],
        webhook,
    )


def _check_policy_options(arguments: Arguments) -> None:
    if arguments["probe_namespace"]:
        check_namespace(arguments["probe_namespace"], "probe_namespace")
    if not 0 < arguments["wait_timeout"] <= _LONGEST_WAIT:
        raise InputError(f"wait_timeout must be more than 0 and at most {_LONGEST_WAIT} seconds.")


def run(context: Context, settings: InjectionSettings) -> None:
    if settings.webhook:
        _register_webhook(context, settings, settings.webhook)
    elif settings.mode == "workloads":
        config = _config(context, settings, settings.config) if settings.is_present else None
        Workloads(context, selector_text(settings.selection.requirements), config).converge()
    else:
        _keep_policy(context, settings)


def _keep_policy(context: Context, settings: InjectionSettings) -> None:
    policy = Policy(context.cluster, context.report, context.dry_run, settings.probe_namespace, settings.wait_timeout)
    if not settings.is_present:
        policy.remove()
        return
    config = _config(context, settings, settings.config)
    policy.converge(config, settings.selection)
    warn_about_pods(context, settings.selection, config)


def _register_webhook(context: Context, settings: InjectionSettings, manifest: Manifest) -> None:
    engine = context.engine(FIELD_MANAGER)
    target = Target(context.cluster.resource(*WEBHOOKS), manifest)
    if not settings.is_present:
        engine.delete([target], Cause.ABSENT)
        return
    if settings.config:
        context.report.warn("kserve_config has no effect with mode=webhook: the daemon reads KServe's ConfigMap.")
    engine.apply([target])
    # The daemon reads the settings itself, so here they serve warnings alone.
    with suppress(ConfigForbidden, InputError):
        warn_about_pods(context, settings.selection, _config(context, settings, None))


def _config(context: Context, settings: InjectionSettings, given: MetricsConfig | None) -> MetricsConfig:
    kserve = KServe(context.cluster, [], settings.config_map, context.report.warn)
    config = given or MetricsConfig.parse(kserve.section(AGGREGATOR_KEY))
    for pitfall in config_pitfalls(config):
        context.report.warn(pitfall)
    return config


_WRITE = ["get", "create", "patch", "delete"]
CONTROLLER = Controller(
    parse,
    run,
    permissions=[
        Permission(
            ADMISSION,
            ["mutatingadmissionpolicies", "mutatingadmissionpolicybindings"],
            _WRITE,
            [NAME, TRIAL],
            Where.CLUSTER,
            "For the mode policy.",
        ),
        Permission(
            "", ["pods"], ["create"], note="For the mode policy, whose dry runs RBAC cannot tell from real pods."
        ),
        Permission(
            ADMISSION, ["mutatingwebhookconfigurations"], _WRITE, [NAME], Where.CLUSTER, "For the mode webhook."
        ),
        Permission(
            "apps", ["deployments", "statefulsets", "daemonsets"], ["list", "patch"], note="For the mode workloads."
        ),
        Permission("batch", ["cronjobs"], ["list", "patch"], note="For the mode workloads."),
        READ_CONFIG,
    ],
)
