"""The scrape object through which a component's own metrics are collected."""

from __future__ import annotations

from ...._base.data import Manifest, annotations_of, labels_of
from ...victoriametrics.rules import TARGET_VERSION
from .parent import filled, manifest, picked, without
from .pod_builder import PodBuilder
from .reloader import RELOADER_PORT
from .services import ADDITIONAL_LABEL, BALANCER_JOB_LABEL, BALANCER_ROLE_LABEL

SELF_SCRAPE_KINDS = ("VMServiceScrape", "VMPodScrape")
_APP_RULE = {"targetLabel": "victoriametrics_app", "replacement": "true"}
_RELOADER_RULE = {"sourceLabels": ["job"], "targetLabel": "job", "regex": "(.+)", "replacement": "${1}-reloader-http"}
_NOT_FOR_PODS = "authorization basicAuth bearerTokenFile bearerTokenSecret oauth2 tlsConfig targetPort attach_metadata"


def self_scrapes_of(builder: PodBuilder, service: Manifest) -> list[Manifest]:
    parent = builder.parent
    is_of_pods = builder.is_daemon_set or builder.program == "vlagent"
    kind = "VMPodScrape" if is_of_pods else "VMServiceScrape"
    is_off = builder.section.get("disableSelfServiceScrape", parent.settings.disable_self_service_scrape_creation)
    if (
        is_off
        or (builder.program == "vmauth" and builder.uses_proxy)
        or not parent.platform.serves(TARGET_VERSION, kind)
    ):
        return []
    own = builder.section.get("serviceScrapeSpec", {})
    if is_of_pods:
        metadata = parent.metadata(builder.name, builder.selector, {} if builder.program == "vlagent" else None)
        return [manifest(TARGET_VERSION, kind, metadata, spec=_of_pods(builder, own))]
    metadata = parent.metadata(service["metadata"]["name"], labels_of(service), annotations_of(service))
    return [manifest(TARGET_VERSION, kind, metadata, spec=_of_service(builder, own, labels_of(service)))]


def _of_service(builder: PodBuilder, own: Manifest, labels: dict[str, str]) -> Manifest:
    ours = _endpoint(builder)
    endpoints = [
        {**each, "path": each.get("path") or ours["path"]} if each.get("port") == ours["port"] else each
        for each in own.get("endpoints", ())
    ]
    if not any(each.get("port") == ours["port"] for each in endpoints):
        endpoints.append(ours)
    is_main = {"key": ADDITIONAL_LABEL, "operator": "DoesNotExist"}
    selector = own.get("selector") or {"matchLabels": labels, "matchExpressions": [is_main]}
    if builder.role == "balancer":
        selector = {**selector, "matchLabels": {**selector.get("matchLabels", {}), BALANCER_ROLE_LABEL: "vmauth"}}
    job = filled(jobLabel=BALANCER_JOB_LABEL in labels and BALANCER_JOB_LABEL)
    return {**own, **job, "selector": selector, "endpoints": _completed(builder, endpoints, "targetPort")}


def _of_pods(builder: PodBuilder, own: Manifest) -> Manifest:
    endpoints = [_endpoint(builder)]
    for each in own.get("endpoints", ()):
        if each.get("port") == "http":
            endpoints[0] = {**picked(endpoints[0], "tlsConfig"), **without(each, _NOT_FOR_PODS)}
        else:
            endpoints.append({**without(each, _NOT_FOR_PODS), **picked(each, "targetPort attach_metadata")})
    return {
        **picked(own, "podTargetLabels sampleLimit seriesLimit attach_metadata"),
        "selector": {"matchLabels": builder.selector},
        "podMetricsEndpoints": _completed(builder, endpoints, "portNumber"),
    }


def _endpoint(builder: PodBuilder) -> Manifest:
    endpoint: Manifest = {"port": builder.own_port.name, "path": builder.http_path("/metrics")}
    if builder.uses_tls:
        endpoint.update(scheme="https", tlsConfig={"insecureSkipVerify": True})
    if key := builder.extra_args.get("metricsAuthKey"):
        endpoint["params"] = {"authKey": [key]}
    return endpoint


def _completed(builder: PodBuilder, endpoints: list[Manifest], number_field: str) -> list[Manifest]:
    of_reloader = {number_field: RELOADER_PORT.number, "path": "/metrics", "relabelConfigs": [_RELOADER_RULE]}
    return [*map(_with_app_label, endpoints), *([of_reloader] if builder.reloader else [])]


def _with_app_label(endpoint: Manifest) -> Manifest:
    rules = endpoint.get("relabelConfigs", [])
    if any(_APP_RULE["targetLabel"] in (rule.get("targetLabel"), rule.get("target_label")) for rule in rules):
        return endpoint
    return {**endpoint, "relabelConfigs": [*rules, _APP_RULE]}
