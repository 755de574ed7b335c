"""What is refused in each kind of parent."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ...._base.data import Manifest, dig
from ...._base.field_tables import at_most_one, each, with_unique_names
from ..alertmanager.base import base_of
from ..core.embedded import parsed
from ..core.results import base_name
from ..core.scope import Scope
from ..rules.program import vmalert_of
from ..vmauth.routes import TARGET_REF
from ..vmauth.unauthorized import unauthorized_user
from .common_checks import from_json
from .components import CLUSTERS
from .storage_nodes import StorageNodes
from .volumes import has_pvc

_TLS_SECTIONS = (
    ("webConfig", "tls_server_config"),
    ("gossipConfig", "tls_server_config"),
    ("gossipConfig", "tls_client_config"),
    ("tracingConfig", "tls_config"),
)
_UNIQUE_NAMES = with_unique_names(lambda item, scope: item)


def check_license(spec: Manifest, scope: Scope) -> None:
    licence = spec.get("license", {})
    with scope.at("license"):
        at_most_one("key keyRef")(licence, {}, scope)
        at_most_one("key reloadInterval")(licence, {}, scope)
    if licence.get("key") or licence.get("keyRef") or scope.kube_object.kind not in ("VMSingle", "VMCluster"):
        return
    features = [("downsampling",), ("retentionFilters",), ("vmstorage", "retentionFilters")]
    features += [
        (*side, "discovery") for side in ((), ("vmselect",), ("vminsert",)) if dig(spec, *side, "discovery", "enabled")
    ]
    for path in features:
        if dig(spec, *path):
            scope.refuse("needs a license.", *path)


def _check_classes(spec: Manifest, scope: Scope) -> None:
    classes = spec.get("scrapeClasses", [])
    with scope.at("scrapeClasses"):
        _UNIQUE_NAMES(classes, scope)
        for index in [index for index, item in enumerate(classes) if item.get("default")][1:]:
            scope.refuse("is true for an earlier class too.", index, "default")


def _check_single(spec: Manifest, scope: Scope) -> None:
    _check_classes(spec, scope)
    volumes = [volume["name"] for volume in spec.get("volumes", ())]
    is_mounted = volumes and ("data" in volumes or spec.get("volumeMounts"))
    if spec.get("storageDataPath") and not is_mounted and not has_pvc(spec):
        scope.refuse("needs storage, a volume named data, or a volume with a mount.", "storageDataPath")


def _check_agent(spec: Manifest, scope: Scope) -> None:
    _check_classes(spec, scope)
    with scope.at("inlineScrapeConfig"):
        parsed(spec.get("inlineScrapeConfig", ""), list, scope)
    _check_urls(spec, scope)
    for key in ("statefulMode", "hpa", "vpa", "podDisruptionBudget", "enableKubernetesAPISelectors"):
        if spec.get("daemonSetMode") and spec.get(key, False) is not False:
            scope.refuse(f"cannot be used together with {key}.", "daemonSetMode")


def _check_urls(spec: Manifest, scope: Scope) -> None:
    if not spec["remoteWrite"]:
        scope.refuse("must not be empty.", "remoteWrite")
    for index, write in enumerate(spec["remoteWrite"]):
        if not write["url"]:
            scope.refuse("must not be empty.", "remoteWrite", index, "url")


def _check_log_agent(spec: Manifest, scope: Scope) -> None:
    _check_urls(spec, scope)
    for index, write in enumerate(spec["remoteWrite"]):
        with scope.at("remoteWrite", index):
            _check_log_sign_in(write, scope)
    collector = spec.get("k8sCollector", {})
    if not collector.get("enabled"):
        return
    if "vpa" in spec:
        scope.refuse("cannot be used together with k8sCollector.", "vpa")
    fields = from_json(collector.get("extraFields") or "{}")
    if not isinstance(fields, dict):
        scope.refuse('must be a JSON object, such as {"cluster":"a"}.', "k8sCollector", "extraFields")


def _check_log_sign_in(write: Manifest, scope: Scope) -> None:
    tls = write.get("tlsConfig", {})
    for item in ("ca", "cert", "key"):
        if tls.get(f"{item}File") and f"{item}SecretKeyRef" in tls:
            scope.refuse(f"cannot be given together with {item}SecretKeyRef.", "tlsConfig", f"{item}File")
    if (oauth2 := write.get("oauth2")) is None:
        return
    if "clientIDSecret" not in oauth2 and not oauth2.get("clientIDFile"):
        scope.refuse("is required.", "oauth2", "clientIDSecret")
    if ("clientSecret" in oauth2) == bool(oauth2.get("clientSecretFile")):
        scope.refuse("needs exactly one of clientSecret and clientSecretFile.", "oauth2")


def _check_cluster(spec: Manifest, scope: Scope) -> None:
    kind = CLUSTERS[scope.kube_object.kind]
    storage = kind.section(spec, "storage")
    for side in ("vmselect", "vminsert"):
        path = (side, "discovery") if "discovery" in spec.get(side, ()) else ("discovery",)
        maintenance = f"maintenance{side[2:].title()}NodeIDs"
        if side in spec and dig(spec, *path, "enabled"):
            if storage is None:
                scope.refuse("needs vmstorage.", *path)
            elif storage.get(maintenance):
                scope.refuse(f"cannot be used together with vmstorage.{maintenance}.", *path)
    scale_down = dig(storage, "hpa", "behaviour", "scaleDown")
    if scale_down is not None and scale_down.get("selectPolicy") != "Disabled":
        program = kind.program("storage")
        fault = f"can only be {{selectPolicy: Disabled}}, since a {program} that goes takes its data along."
        scope.refuse(fault, *kind.path("storage"), "hpa", "behaviour", "scaleDown")
    if (select := kind.section(spec, "select")) is not None:
        seen = set()
        if storage is not None:
            nodes = StorageNodes(spec, storage, "select", scope)
            seen.update(nodes.addresses(min(nodes.written_count, scope.run.settings.max_replica_count)))
        for address, steps in _given_storage_nodes(select):
            if not address or address in seen:
                fault = f"has a storage address that is empty, or that {kind.program('select')} already has."
                scope.refuse(fault, *kind.path("select"), *steps)
            seen.add(address)


def _given_storage_nodes(select: Manifest) -> Iterator[tuple[str, tuple[str | int, ...]]]:
    if (flag := dig(select, "extraArgs", "storageNode")) is not None:
        for address in flag.split(","):
            yield address.strip(), ("extraArgs", "storageNode")
    for index, node in enumerate(select.get("extraStorageNodes", ())):
        yield node["addr"], ("extraStorageNodes", index, "addr")


def _check_alert(spec: Manifest, scope: Scope) -> None:
    if not spec["datasource"]["url"]:
        scope.refuse("must not be empty.", "datasource", "url")
    notifiers: dict[tuple[str | int, ...], Manifest] = {("notifier",): spec["notifier"]} if "notifier" in spec else {}
    notifiers.update({("notifiers", index): item for index, item in enumerate(spec.get("notifiers", ()))})
    for path, notifier in notifiers.items():
        if not notifier.get("url") and "selector" not in notifier:
            scope.refuse("needs url or selector.", *path)
    if notifiers and "notifierConfigRef" in spec:
        scope.refuse("cannot be given together with notifiers.", "notifierConfigRef")
    if (notifiers or "notifierConfigRef" in spec) and "notifier.blackhole" in spec.get("extraArgs", ()):
        scope.refuse("cannot be given together with notifiers or notifierConfigRef.", "extraArgs", "notifier.blackhole")
    if spec.get("rulePath") and not vmalert_of(scope, spec).has_notifier:
        scope.refuse("needs a notifier, or notifier.blackhole in extraArgs.", "rulePath")


def _check_alertmanager(spec: Manifest, scope: Scope) -> None:
    if spec.get("configSecret") == f"{base_name(scope.kube_object, spec)}-config":
        scope.refuse("is the name of the Secret that is generated.", "configSecret")
    at_most_one("disableNamespaceMatcher enforcedNamespaceLabel")(spec, {}, scope)
    if dig(spec, "webConfig", "http_server_config", "http2") and dig(spec, "webConfig", "tls_server_config") is None:
        scope.refuse("needs tls_server_config.", "webConfig", "http_server_config", "http2")
    for path in _TLS_SECTIONS:
        if (tls := dig(spec, *path)) is None:
            continue
        verifies_clients = tls.get("client_auth_type") == "RequireAndVerifyClientCert"
        for item in ("cert", "key", "client_ca") if verifies_clients else ("cert", "key"):
            if not tls.get(f"{item}_file") and not tls.get(f"{item}_secret_ref"):
                scope.refuse(f"needs {item}_file or {item}_secret_ref.", *path)
    faults = scope.faults
    base = base_of("configRawYaml", spec.get("configRawYaml", ""), scope)
    if scope.faults == faults:
        base.check_routes(scope)


def _check_auth(spec: Manifest, scope: Scope) -> None:
    ingress = spec.get("ingress", {})
    for given, needed in (("tlsHosts", "tlsSecretName"), ("tlsSecretName", "tlsHosts")):
        if ingress.get(given) and not ingress.get(needed):
            scope.refuse(f"is required with {given}.", "ingress", needed)
    external = spec.get("externalConfig", {})
    if bool(spec.get("configSecret")) + ("secretRef" in external) + bool(external.get("localPath")) > 1:
        scope.refuse("allows only one of secretRef, localPath and spec.configSecret.", "externalConfig")
    if (reference := external.get("secretRef")) is not None:
        if not reference.get("name") or not reference.get("key"):
            scope.refuse("needs a name and a key.", "externalConfig", "secretRef")
        elif reference["name"] == base_name(scope.kube_object, spec):
            scope.refuse("cannot be the name of the workload.", "externalConfig", "secretRef", "name")
    if spec.get("unauthorizedAccessConfig") and "unauthorizedUserAccessSpec" in spec:
        scope.refuse("cannot be given together with unauthorizedUserAccessSpec.", "unauthorizedAccessConfig")
    with scope.unread():
        with scope.at("defaultTargetRefs"):
            each(TARGET_REF)(_UNIQUE_NAMES(spec.get("defaultTargetRefs", []), scope), scope)
        unauthorized_user(scope, spec)


CHECKS: dict[str, Callable[[Manifest, Scope], None]] = {
    "VMSingle": _check_single,
    **dict.fromkeys(("VLSingle", "VTSingle", "VLogs"), lambda spec, scope: None),
    **dict.fromkeys(CLUSTERS, _check_cluster),
    "VLAgent": _check_log_agent,
    "VMAgent": _check_agent,
    "VMAlert": _check_alert,
    "VMAlertmanager": _check_alertmanager,
    "VMAuth": _check_auth,
}
