"""ScrapeConfig, and its ways to discover targets."""

from __future__ import annotations

from ..._base.data import Manifest
from ..._base.field_tables import FLAG, TEXT, TEXT_MAP, TEXTS, Row, Table, each, object_of
from .common_tables import ATTACH_METADATA, AUTH, KEY, PARAMS, RELABELINGS, TLS, set_label
from .interpreter import LOWER, NUMBER, UPPER, Place, mapped, rows

_HTTP: Table = {**AUTH, **rows("followRedirects", FLAG), **rows("proxyUrl>proxyURL")}
_PORT = rows("port", NUMBER)
_FILTERS = rows("filters", each(object_of({**rows("name"), **rows("values", TEXTS)})))

_DISCOVERY: dict[str, Table] = {
    "staticConfigs": {**rows("targets", TEXTS), **rows("labels", TEXT_MAP)},
    "fileSDConfigs": rows("files", TEXTS),
    "httpSDConfigs": {**rows("url"), **_HTTP},
    "dnsSDConfigs": {**rows("names", TEXTS), **rows("type"), **_PORT},
    "kubernetesSDConfigs": {
        **rows("apiServer"),
        **rows("role", LOWER),
        **rows("namespaces", object_of({**rows("names", TEXTS), **rows("ownNamespace", FLAG)})),
        **rows("selectors", each(object_of({**rows("label field"), **rows("role", LOWER)}))),
        **ATTACH_METADATA,
        **_HTTP,
    },
    "consulSDConfigs": {
        **rows("server datacenter namespace partition tagSeparator filter"),
        **rows("tokenRef", KEY),
        **rows("scheme", UPPER),
        **rows("services tags", TEXTS),
        **rows("nodeMeta", TEXT_MAP),
        **rows("allowStale", FLAG),
        **_HTTP,
    },
    "ec2SDConfigs": {**rows("region roleARN"), **rows("accessKey secretKey", KEY), **_PORT, **_FILTERS},
    "gceSDConfigs": {**rows("project zone filter tagSeparator"), **_PORT},
    "azureSDConfigs": {
        **rows("environment authenticationMethod subscriptionID tenantID clientID resourceGroup"),
        **rows("clientSecret", KEY),
        **_PORT,
        **_HTTP,
    },
    "openstackSDConfigs": {
        **rows("role region identityEndpoint username userid domainName domainID projectName projectID"),
        **rows("applicationCredentialName applicationCredentialId availability"),
        **rows("password applicationCredentialSecret", KEY),
        **rows("allTenants", FLAG),
        **rows("tlsConfig", TLS),
        **_PORT,
    },
    "digitalOceanSDConfigs": {**_PORT, **_HTTP},
    "dockerSDConfigs": {
        **rows("host hostNetworkingHost"),
        **rows("matchFirstNetwork", FLAG),
        **_PORT,
        **_FILTERS,
        **_HTTP,
    },
    "dockerSwarmSDConfigs": {**rows("host"), **rows("role", LOWER), **_PORT, **_FILTERS, **_HTTP},
    "eurekaSDConfigs": {**rows("server"), **_HTTP},
    "hetznerSDConfigs": {
        **rows("role", mapped(TEXT, lambda role: "hcloud" if role == "Hcloud" else role)),
        **_PORT,
        **_HTTP,
    },
    "kumaSDConfigs": {**rows("server clientID"), **_HTTP},
    "nomadSDConfigs": {**rows("server namespace region tagSeparator"), **rows("allowStale", FLAG), **_HTTP},
    "ovhcloudSDConfigs": {**rows("applicationKey service endpoint"), **rows("applicationSecret consumerKey", KEY)},
    "puppetDBSDConfigs": {**rows("url query"), **rows("includeParameters", FLAG), **_PORT, **_HTTP},
}


def _with_job_label(source: Manifest, config: Manifest, place: Place) -> None:
    """A VMScrapeConfig has no name for its job. The rule goes first, so the source's own may change the label."""
    if name := config.pop("jobName", None):
        config["relabelConfigs"] = [set_label("job", name), *config.get("relabelConfigs", ())]


SCRAPE_CONFIG = object_of(
    {
        **rows("scheme scrapeTimeout scrapeClass metricsPath>path scrapeInterval>scrape_interval proxyUrl>proxyURL"),
        **rows("jobName"),
        **rows("params", PARAMS),
        **rows("honorLabels honorTimestamps", FLAG),
        **rows("sampleLimit", NUMBER),
        **rows("enableCompression>vm_scrape_params", mapped(FLAG, lambda is_on: {"disable_compression": not is_on})),
        **RELABELINGS,
        **AUTH,
        **{name: Row(name, each(object_of(table)), keeps_empty=True) for name, table in _DISCOVERY.items()},
    },
    finish=[_with_job_label],
)
