"""Injects metric settings into pods, in the way that `mode` names."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..._base.data import Manifest, check_namespace
from ..._base.documents import Document
from ..._base.errors import InputError
from ..._base.label_selectors import parse_selector, selector_text
from ..._base.quick_dataclass import dataclass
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
from .scrape import OurScrapeObject, scrape_object
from .selection import Selection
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
    scrape: Manifest | None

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
        _parse_scrape(arguments, selection),
    )


def _parse_scrape(arguments: Arguments, selection: Selection) -> Manifest | None:
    if (scrape := arguments["scrape"]) is None:
        return None
    if arguments["mode"] == "workloads":  # There, label_selector is about workloads and not about pods.
        selection = Selection(selection.namespaces, []).of_kserve()
    return scrape_object(scrape["kind"], check_namespace(scrape["namespace"], "scrape.namespace"), selection)


def _check_policy_options(arguments: Arguments) -> None:
    if arguments["probe_namespace"]:
        check_namespace(arguments["probe_namespace"], "probe_namespace")
    if not 0 < arguments["wait_timeout"] <= _LONGEST_WAIT:
        raise InputError(f"wait_timeout must be more than 0 and at most {_LONGEST_WAIT} seconds.")


def run(context: Context, settings: InjectionSettings) -> None:
    scrapes = _scrape_targets(context, settings)  # first, so that a missing CRD ends the run before any write
    _inject(context, settings)
    if scrapes and settings.is_present:
        context.engine(FIELD_MANAGER).apply(scrapes)
    elif scrapes:
        context.engine(FIELD_MANAGER).delete(scrapes, Cause.ABSENT)


def _scrape_targets(context: Context, settings: InjectionSettings) -> list[Target]:
    if not (manifest := settings.scrape):
        return []
    find = context.cluster.resource if settings.is_present else context.cluster.discovery.find
    resource = find(manifest["apiVersion"], manifest["kind"])
    return [Target(resource, manifest, policy=OurScrapeObject())] if resource else []


def _inject(context: Context, settings: InjectionSettings) -> None:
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
    if not given and not settings.webhook and kserve.is_config_elsewhere:
        raise InputError(
            f"The cluster serves InferenceServices, but has no ConfigMap {'/'.join(settings.config_map)}. Guessing "
            "its settings could switch the models' metrics off, so nothing was written. Set kserve_config_map to "
            "where KServe keeps it (Kubeflow uses the namespace kubeflow), or give the settings in kserve_config."
        )
    config = given or MetricsConfig.parse(kserve.section(AGGREGATOR_KEY))
    for pitfall in config_pitfalls(config):
        context.report.warn(pitfall)
    return config


_WRITE = ["get", "create", "patch", "delete"]
_FOR_SCRAPE = "For scrape of this kind, in its namespace."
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
        Permission("operator.victoriametrics.com", ["vmpodscrapes"], _WRITE, [NAME], note=_FOR_SCRAPE),
        Permission("monitoring.coreos.com", ["podmonitors"], _WRITE, [NAME], note=_FOR_SCRAPE),
        READ_CONFIG,
    ],
)
