"""The discovery lists of a VMScrapeConfig."""

from __future__ import annotations

from ...._base.data import Manifest
from ...._base.field_tables import (
    FILLED,
    FLAG,
    HERE,
    NUMBER,
    TEXT,
    TEXT_MAP,
    TEXTS,
    Converter,
    Finish,
    Table,
    checked,
    each,
    filled,
    object_of,
    one_of,
    rows,
    snake,
    then,
)
from ..core.credentials import PROXY_URL, TLS
from ..core.fields import needing
from ..core.references import FILE, SECRET, refuse_file_if_denied
from ..core.scope import Scope
from ..languages.urls import url_fault
from .endpoint_tables import ATTACH_METADATA, AUTHORIZATION, BASIC, OAUTH2, PROXY, attached_metadata, signs_in_one_way
from .relabeling import one_or_several


def _docker_host(host: str, scope: Scope) -> str:
    return refuse_file_if_denied(host, scope) if host.lower().startswith("unix:") else host


def _finish_kubernetes(source: Manifest, item: Manifest, scope: Scope) -> None:
    if any(key.startswith("proxy_") and key != "proxy_url" for key in item):
        scope.refuse("is not known to vmagent's Kubernetes discovery.", "proxy_client_config")
    item.update(attached_metadata(item.pop("attach_metadata", {}), item["role"], scope))


def _items(table: Table, required: str = "", always: Manifest | None = None, *finish: Finish) -> Converter:
    return each(object_of(table, required, always, finish=[signs_in_one_way, *finish]))


_HTTP: Table = {
    **snake("basicAuth*", BASIC),
    **rows("authorization", AUTHORIZATION),
    **rows("oauth2", OAUTH2),
    **snake("tlsConfig", TLS),
    **snake("proxyURL*", PROXY_URL),
    **snake("followRedirects*", FLAG),
    **rows(f"proxy_client_config>{HERE}", PROXY),
}
_PORT = rows("port*", NUMBER)
_FILTERS = each(object_of({**rows("name*"), **rows("values*", TEXTS)}, "name values"))
_ROLE = one_of("node pod service endpoints endpointslice ingress")
_DOCKER_HOST = then(TEXT, _docker_host)
_CONSUL: Table = {
    **_HTTP,
    **snake("tagSeparator* filter"),
    **rows("services", TEXTS),
}
_KUBERNETES: Table = {
    **_HTTP,
    **snake("apiServer*"),
    **rows("role", _ROLE),
    **rows("namespaces*", object_of({**rows("names", TEXTS), **snake("ownNamespace*", FLAG)}, always={"names": []})),
    **rows("attach_metadata", ATTACH_METADATA),
    **rows(
        "selectors",
        each(object_of({**rows("role", _ROLE), **rows("label field")}, "role", always={"label": "", "field": ""})),
    ),
}
_OPENSTACK: Table = {
    **_PORT,
    **rows("role", one_of("Instance instance Hypervisor hypervisor", lower=True)),
    **rows("region", FILLED),
    **snake("identityEndpoint* username* userid* domainName* domainID* projectName* projectID*"),
    **snake("applicationCredentialName* applicationCredentialId*"),
    **snake("password applicationCredentialSecret", SECRET),
    **snake("allTenants*", FLAG),
    **rows("availability*", one_of("Public public Admin admin Internal internal", lower=True)),
    **snake("tlsConfig", TLS),
}
_LISTS = {
    "fileSDConfigs": _items(rows("files", filled(each(then(FILLED, FILE)))), "files"),
    "httpSDConfigs": _items({**_HTTP, **rows("url", checked(url_fault, even_if_empty=True))}, "url"),
    "kubernetesSDConfigs": _items(_KUBERNETES, "role", None, _finish_kubernetes),
    "consulSDConfigs": _items(
        {
            **_CONSUL,
            **rows("server", FILLED),
            **rows("tokenRef>bearer_token", SECRET),
            **rows("datacenter* namespace* partition*"),
            **rows("scheme*", one_of("HTTP HTTPS", lower=True)),
            **rows("tags", TEXTS),
            **snake("nodeMeta", TEXT_MAP),
            **snake("allowStale*", FLAG),
        },
        "server",
    ),
    "consulAgentSDConfigs": _items(
        {
            **_CONSUL,
            **rows("server datacenter namespace"),
            **rows("tokenRef>token", SECRET),
            **rows("scheme", one_of("HTTP HTTPS http https", lower=True)),
        }
    ),
    "dnsSDConfigs": _items(
        {**_PORT, **rows("names", filled(TEXTS)), **rows("type*", one_of("SRV A AAAA MX"))}, "names"
    ),
    "ec2SDConfigs": _items(
        {**_PORT, **snake("region* roleARN*"), **snake("accessKey secretKey", SECRET), **rows("filters*", _FILTERS)}
    ),
    "azureSDConfigs": _items(
        {
            **_HTTP,
            **_PORT,
            **snake("environment* tenantID* clientID* resourceGroup*"),
            **snake("authenticationMethod*", one_of("OAuth ManagedIdentity")),
            **snake("subscriptionID", FILLED),
            **snake("clientSecret", SECRET),
        },
        "subscriptionID",
    ),
    "gceSDConfigs": _items(
        {**_PORT, **rows("project", FILLED), **rows("zone", one_or_several(TEXT)), **snake("filter* tagSeparator*")},
        "project zone",
        {"zone": ""},
    ),
    "openstackSDConfigs": _items(_OPENSTACK, "role region"),
    "digitalOceanSDConfigs": _items({**_HTTP, **_PORT, **rows("server")}),
    "hetznerSDConfigs": _items(
        {**_HTTP, **_PORT, **rows("role", one_of("robot Robot hcloud Cloud>hcloud", lower=True))}, "role"
    ),
    "eurekaSDConfigs": _items({**_HTTP, **rows("server")}),
    "puppetDBSDConfigs": _items(
        {**_HTTP, **_PORT, **rows("url* query*"), **snake("includeParameters", FLAG)}, "url query"
    ),
    "vultrSDConfigs": _items({**_HTTP, **_PORT, **snake("label mainIP region firewallGroupID hostname")}),
    "kumaSDConfigs": _items({**_HTTP, **rows("server", FILLED), **snake("clientID")}, "server"),
    "ovhcloudSDConfigs": _items(
        {
            **_HTTP,
            **snake("applicationKey", FILLED),
            **snake("applicationSecret consumerKey", SECRET),
            **rows("endpoint"),
            **rows("service", one_of("vps VPS>vps dedicated_server DedicatedServer>dedicated_server")),
        },
        "applicationKey applicationSecret consumerKey service",
    ),
    "nomadSDConfigs": _items(
        {**_HTTP, **rows("server", FILLED), **snake("namespace* region* tagSeparator*"), **snake("allowStale*", FLAG)},
        "server",
    ),
    "dockerSDConfigs": _items(
        {
            **_HTTP,
            **_PORT,
            **rows("host", _DOCKER_HOST),
            **rows("filters", _FILTERS),
            **snake("hostNetworkingHost"),
            **snake("matchFirstNetwork*", FLAG),
        }
    ),
    "dockerSwarmSDConfigs": _items(
        {
            **_HTTP,
            **_PORT,
            **rows("host*", _DOCKER_HOST),
            **rows("role", one_of("services tasks nodes")),
            **rows("filters", _FILTERS),
        },
        "host role",
    ),
    "marathonSDConfigs": _items({**_HTTP, **rows("servers", filled(TEXTS))}, "servers"),
    "yandexCloudSDConfigs": _items(
        {
            **rows("service", one_of("compute ydb")),
            **rows("yandexPassportOAuthToken>yandex_passport_oauth_token", SECRET),
            **snake("apiEndpoint"),
            **rows("folderIDs>folder_ids", needing("folder_ids", TEXTS)),
            **snake("tlsConfig", TLS),
        },
        "service",
    ),
}


def _list_name(key: str) -> str:
    # vmagent's name for Vultr's list breaks the pattern.
    return "vultr_configs" if key == "vultrSDConfigs" else key.replace("SDConfigs", "_sd_configs").lower()


_STATIC = object_of({**rows("targets", TEXTS), **rows("labels", TEXT_MAP)}, always={"targets": [], "labels": {}})
DISCOVERY: Table = {
    **snake("staticConfigs", each(_STATIC)),
    **{key: rows(key, convert, _list_name)[key] for key, convert in _LISTS.items()},
}
