"""What a VMAgent or VMSingle says about all of its jobs."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...._base.data import Manifest
from ...._base.field_tables import (
    FILLED,
    FLAG,
    NUMBER,
    TEXT_MAP,
    checked,
    each,
    object_of,
    rows,
    snake,
    then,
    unwritten,
)
from ..core.credentials import TLS
from ..core.fields import needing, types_of
from ..core.marks import ParentSecretText
from ..core.references import FILE, REFERENCE
from ..core.scope import Scope
from ..core.yaml_text import null_fault
from ..languages.durations_and_sizes import seconds
from .endpoint_tables import ATTACH_METADATA, AUTHORIZATION, BASIC, CREDENTIALS, DURATION, signs_in_one_way
from .reach import Reach
from .relabeling import RELABEL_RULES

_API_SERVER = object_of(
    {
        **rows("host*>api_server"),
        **snake("basicAuth", BASIC),
        **rows("authorization", AUTHORIZATION),
        **snake("tlsConfig", TLS),
        **snake("bearerTokenFile", FILE),
        **snake("bearerToken", then(checked(null_fault), lambda token, scope: ParentSecretText(token))),
    },
    "host",
    unless={"bearerToken": "bearerTokenFile"},
    finish=[signs_in_one_way],
)


_CLASS = object_of(
    {
        # They are read in each selected object's namespace, and may be incomplete without that object's own.
        **types_of(CREDENTIALS),
        **rows("name", FILLED),
        **rows("default", FLAG),
        **rows("attachMetadata", ATTACH_METADATA),
        **rows("relabelConfigs metricRelabelConfigs", RELABEL_RULES),
    },
    "name",
)
_TEMPLATES = (
    "serviceScrapeRelabelTemplate podScrapeRelabelTemplate probeScrapeRelabelTemplate nodeScrapeRelabelTemplate "
    "staticScrapeRelabelTemplate scrapeConfigRelabelTemplate"
)
_FIELDS = object_of(
    {
        **rows("scrapeInterval scrapeTimeout minScrapeInterval maxScrapeInterval", DURATION),
        **rows("sampleLimit", needing("global.sample_limit", NUMBER)),
        **rows("externalLabels", TEXT_MAP),
        **rows("externalLabelName* vmAgentExternalLabelName* enforcedNamespaceLabel"),
        **rows("overrideHonorLabels overrideHonorTimestamps enableKubernetesAPISelectors", FLAG),
        **rows(f"globalScrapeRelabelConfigs globalScrapeMetricRelabelConfigs {_TEMPLATES}", RELABEL_RULES),
        **rows("apiServerConfig", _API_SERVER),
        **rows("scrapeClasses", each(_CLASS)),
        **unwritten("ignoreNamespaceSelectors", FLAG),
        **unwritten("inlineScrapeConfig"),
        **unwritten("additionalScrapeConfigs", REFERENCE),
    },
    is_partial=True,
)
_GLOBAL = {
    "scrapeTimeout": "scrape_timeout",
    "sampleLimit": "sample_limit",
    "globalScrapeRelabelConfigs": "relabel_configs",
    "globalScrapeMetricRelabelConfigs": "metric_relabel_configs",
}


@dataclass
class Agent:
    fields: Manifest  # converted, under the parent's own names
    is_daemon_set: bool = False
    reach: Reach = field(default_factory=Reach)
    ignores_namespace_selectors: bool = False
    has_any_class: bool = False  # when a selected object is validated alone, the class that it names may well exist

    @classmethod
    def of(cls, parent: Scope, spec: Manifest) -> Agent:
        return cls(
            _FIELDS(spec, parent),
            parent.kube_object.kind == "VMAgent" and bool(spec.get("daemonSetMode")),
            Reach.of(parent, spec),
            bool(spec.get("ignoreNamespaceSelectors")),
        )

    def global_section(self, key: str) -> Manifest:
        fields = self.fields
        label = fields.get("externalLabelName", fields.get("vmAgentExternalLabelName", "prometheus"))
        return {
            "scrape_interval": fields.get("scrapeInterval", "30s"),
            "external_labels": {**({label: key} if label else {}), **fields.get("externalLabels", {})},
            **{name: fields[key] for key, name in _GLOBAL.items() if key in fields},
        }

    def scrape_class(self, name: object, selected: Scope) -> Manifest:
        classes: list[Manifest] = self.fields.get("scrapeClasses", [])
        if not name or not isinstance(name, str):
            return next((each for each in reversed(classes) if each.get("default")), {})
        found = next((each for each in classes if each["name"] == name), {})
        if not found and not self.has_any_class:
            selected.refuse("names none of the parent's scrapeClasses.", "scrapeClass")
        return found

    def limited_interval(self, interval: str) -> str:
        length = seconds(interval) or 0
        shortest: str | None = self.fields.get("minScrapeInterval")
        longest: str | None = self.fields.get("maxScrapeInterval")
        if shortest and length <= (seconds(shortest) or 0):
            return shortest
        return longest if longest and length > (seconds(longest) or 0) else interval
