"""The URLs of a target ref: those of the objects that it names, and what it adds to each."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, unquote_to_bytes, urlencode

from ...._base.data import Manifest, dig, is_object_name
from ..core.objects import KubeObject, is_namespace_name
from ..core.references import find
from ..core.scope import Scope
from ..languages.urls import url_fault

UNREAD_URL = "http://unread.invalid"


class _Target(NamedTuple):
    port: int
    section: str = ""  # the field of a cluster's component


TARGETS = {
    "VMSingle": _Target(8428),
    "VMAgent": _Target(8429),
    "VMAlert": _Target(8080),
    "VMAlertmanager": _Target(9093),
    "VMAlertManager": _Target(9093),
    "VMCluster/vminsert": _Target(8480, "vminsert"),
    "VMCluster/vmselect": _Target(8481, "vmselect"),
    "VMCluster/vmstorage": _Target(8482, "vmstorage"),
    "VLSingle": _Target(9428),
    "VLogs": _Target(9428),
    "VLAgent": _Target(9429),
    "VTSingle": _Target(10428),
    "VMAnomaly": _Target(8490),
    "VLCluster/vlinsert": _Target(9481, "vlinsert"),
    "VLCluster/vlselect": _Target(9471, "vlselect"),
    "VLCluster/vlstorage": _Target(9491, "vlstorage"),
    "VTCluster/vtinsert": _Target(10481, "insert"),
    "VTCluster/vtselect": _Target(10471, "select"),
    "VTCluster/vtstorage": _Target(10491, "storage"),
}


def object_url(target: str, reference: Manifest, scope: Scope) -> str:
    kind = target.partition("/")[0].replace("AlertManager", "Alertmanager")
    if not is_object_name(reference.get("name")):
        scope.refuse("must be the name of an object.", "name")
    elif not is_namespace_name(reference.get("namespace")):
        scope.refuse("must be the name of a namespace.", "namespace")
    elif scope.reads and (found := find(kind, reference["namespace"], reference["name"], scope)):
        section = TARGETS[target].section
        spec = dig(found.spec, section) if section else found.spec
        if not isinstance(spec, dict):
            scope.refuse(f"names the {found}, which has no {section or 'spec'}.")
        elif url_fault(url := _service_url(found, target, spec, bool(reference.get("useExtraService")), scope)):
            scope.refuse(f"names the {found}, whose Service name and port make no URL.")
        else:
            return url
    return UNREAD_URL


def _service_url(found: KubeObject, target: str, spec: Manifest, uses_extra_service: bool, scope: Scope) -> str:
    component = target.partition("/")[2]
    if dig(found.spec, "useLegacyNaming"):
        service = f"{found.name}-{component}" if component else found.name
    else:
        service = f"{component or found.kind.lower()}-{found.name}"
    usual_port = dig(scope.run.settings.component_defaults, component or found.kind.lower(), "port")
    port = dig(spec, "server", "port") if found.kind == "VMAnomaly" else spec.get("port")
    port = port or usual_port or TARGETS[target].port
    has_tls = dig(spec, "extraArgs", "tls") == "true"
    port_name = "http"
    if found.kind == "VMAlertmanager":
        has_tls = dig(spec, "webConfig", "tls_server_config") is not None
        port_name = spec.get("portName") or "web"
    if uses_extra_service:
        service = dig(spec, "serviceSpec", "metadata", "name") or f"{service}-additional-service"
    ports = dig(spec, "serviceSpec", "spec", "ports")
    if isinstance(ports, list) and (uses_extra_service or dig(spec, "serviceSpec", "useAsDefault")):
        port = next((dig(each, "port") for each in ports if dig(each, "name") == port_name), None) or port
    if not is_object_name(str(service)) or not str(port).isdigit():
        return ""
    return f"{'https' if has_tls else 'http'}://{service}.{found.namespace}.svc:{port}"


def suffix_fault(suffix: str) -> str | None:
    return url_fault(f"{UNREAD_URL}/{suffix}") and "cannot be a part of a URL. Write a % as %25."


def with_suffix(url: str, suffix: str, query_args: Sequence[Manifest]) -> str:
    address, mark, fragment = url.partition("#")
    address, query = _before_and_query(address)
    suffix_path, suffix_query = _before_and_query(suffix.partition("#")[0])
    scheme, slashes, rest = address.partition("://")
    host, slash, path = rest.partition("/")
    joined = posixpath.normpath(b"/" + unquote_to_bytes(f"{path}/{suffix_path}").lstrip(b"/")).rstrip(b"/")
    query.update(suffix_query)
    query.update({argument["name"]: argument["values"] for argument in query_args})
    encoded = urlencode(sorted(query.items()), doseq=True, errors="surrogateescape")
    return f"{scheme}://{host}{quote(joined, safe='/$&+,:;=@')}{'?' if encoded else ''}{encoded}{mark}{fragment}"


def _before_and_query(text: str) -> tuple[str, dict[str, Any]]:
    before, mark, query = text.partition("?")
    return before, parse_qs(query, keep_blank_values=True, errors="surrogateescape")
