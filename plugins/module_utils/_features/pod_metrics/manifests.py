"""The admission objects: KServe's rule as a policy in CEL, and the configuration of a webhook."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from ..._base.data import Manifest, check_namespace, with_annotations
from ..._base.errors import InputError
from ..kserve.components import DEFAULT_PATH, DEFAULT_PORT, PATH_ANNOTATION, PORT_ANNOTATION
from . import rules
from .rules import MetricsConfig
from .selection import Selection

ADMISSION = "admissionregistration.k8s.io"
POLICY = "MutatingAdmissionPolicy"
BINDING = "MutatingAdmissionPolicyBinding"
WEBHOOKS = (f"{ADMISSION}/v1", "MutatingWebhookConfiguration")
NAME = FIELD_MANAGER = "steadystate-pod-metrics"
WEBHOOK_PATH = "/mutate-pods"
REVISION_ANNOTATION = "steadystate.k8s/revision"
PROBE_LABEL = "steadystate.k8s/probe"

# JSON patches only: an ApplyConfiguration refuses any pod that repeats a variable.
_PATCH = f"""\
(has(object.metadata.annotations) ? [] : [JSONPatch{{op: 'add', path: '/metadata/annotations', value: {{}}}}]) +
([['{rules.AGGREGATION}', variables.aggregation], ['{rules.SCRAPING}', variables.scraping]] +
 (variables.scraping != 'true' ? [] : [
  ['{rules.SCRAPE_PORT}', variables.aggregation == 'true' ? '{rules.AGGREGATE_PORT}' : '{rules.QUEUE_PROXY_PORT}'],
  ['{rules.SCRAPE_PATH}', '{DEFAULT_PATH}']])
).map(a, JSONPatch{{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(a[0]), value: a[1]}}) +
(variables.aggregation != 'true' || variables.index < 0 ? [] :
 (has(variables.proxy.env) ? [] : [JSONPatch{{op: 'add', path: variables.at + '/env', value: []}}]) +
 (has(variables.proxy.ports) ? [] : [JSONPatch{{op: 'add', path: variables.at + '/ports', value: []}}]) +
 [['{rules.PORT_VARIABLE}', variables.port], ['{rules.PATH_VARIABLE}', variables.path],
  ['{rules.AGGREGATE_VARIABLE}', '{rules.AGGREGATE_PORT}']
 ].map(e, JSONPatch{{op: e[0] in variables.names ? 'replace' : 'add', value: {{'name': e[0], 'value': e[1]}},
  path: variables.at + '/env/' + (e[0] in variables.names ? string(variables.names.indexOf(e[0])) : '-')}}) +
 (variables.proxy.?ports.orValue([]).exists(p, p.?name.orValue('') == '{rules.PORT_ENTRY["name"]}') ? [] :
  [JSONPatch{{op: 'add', path: variables.at + '/ports/-', value: Object.spec.containers.ports{{
   name: '{rules.PORT_ENTRY["name"]}', containerPort: {rules.AGGREGATE_PORT}, protocol: 'TCP'}}}}])) +
(object.metadata.?labels[?'{PROBE_LABEL}'].orValue('') != variables.probe ? [] :
 [JSONPatch{{op: 'remove', path: '/metadata/labels/' + jsonpatch.escapeKey('{PROBE_LABEL}')}}])"""


def cel_string(text: str) -> str:
    """Return a CEL string literal. Only printable ASCII is left as it is."""

    def escaped(character: str) -> str:
        if " " <= character <= "~" and character not in "'\\":
            return character
        # CEL cannot hold a lone surrogate. KServe's JSON reader also replaces one with U+FFFD.
        return f"\\U{0xFFFD if 0xD800 <= ord(character) <= 0xDFFF else ord(character):08x}"

    return f"'{''.join(map(escaped, text))}'"


def probe_label_value(revision: str) -> str:
    """Return the value of PROBE_LABEL that this revision removes.

    It is not a valid label value, so no real pod has it.
    """
    return f"unseen by {revision}"


def policy(api_version: str, name: str, config: MetricsConfig, selection: Selection) -> Manifest:
    def annotation(key: str, default: str) -> str:
        return f"string(object.metadata.?annotations[?'{key}'].orValue({cel_string(default)}))"

    variables = {
        "aggregation": annotation(rules.AGGREGATION, config.aggregation),
        "scraping": annotation(rules.SCRAPING, config.scraping),
        "port": annotation(PORT_ANNOTATION, DEFAULT_PORT),
        "path": annotation(PATH_ANNOTATION, DEFAULT_PATH),
        "index": f"object.spec.containers.map(c, c.name).indexOf('{rules.QUEUE_PROXY}')",
        "proxy": "object.spec.containers[variables.index]",
        "at": "'/spec/containers/' + string(variables.index)",
        "names": "variables.proxy.?env.orValue([]).map(e, e.name)",
    }
    match = selection.match("resourceRules")
    revision = hashlib.sha256(json.dumps([variables, match, _PATCH]).encode()).hexdigest()[:16]
    variables["probe"] = cel_string(probe_label_value(revision))
    return {
        "apiVersion": api_version,
        "kind": POLICY,
        "metadata": {"name": name, "annotations": {REVISION_ANNOTATION: revision}},
        "spec": {
            "failurePolicy": "Fail",
            "reinvocationPolicy": "IfNeeded",
            "matchConstraints": match,
            "variables": [{"name": key, "expression": expression} for key, expression in variables.items()],
            "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": _PATCH}}],
        },
    }


def binding(api_version: str, name: str) -> Manifest:
    """Return the policy's binding.

    It has no selectors, so one write to the policy changes both the rule and its scope.
    """
    return {"apiVersion": api_version, "kind": BINDING, "metadata": {"name": name}, "spec": {"policyName": name}}


def webhook_configuration(options: Mapping[str, Any], selection: Selection) -> Manifest:
    client = {"url": _url(options["url"])} if options["url"] else {"service": _service(options["service"] or {})}
    if options["url"] and options["service"]:
        raise InputError("webhook: give url or service, not both.")
    bundle = {"caBundle": _ca_bundle(options["ca_bundle"])} if options["ca_bundle"] else {}
    webhook = {
        "name": "pod-metrics.steadystate.k8s",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": options["failure_policy"],
        "reinvocationPolicy": "IfNeeded",
        "clientConfig": {**client, **bundle},
        **selection.match("rules"),
    }
    manifest = {"apiVersion": WEBHOOKS[0], "kind": WEBHOOKS[1], "metadata": {"name": NAME}, "webhooks": [webhook]}
    return with_annotations(manifest, options["annotations"] or {})


def _url(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme != "https" or not parts.hostname or "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("webhook.url must be https://HOST[:PORT][/PATH], with no user, query or fragment.")
    return url if parts.path.strip("/") else url.rstrip("/") + WEBHOOK_PATH


def _service(given: Mapping[str, Any]) -> Manifest:
    service = {"namespace": "steadystate-system", "name": "steadystate-daemon", "port": 443, "path": WEBHOOK_PATH}
    service.update({key: value for key, value in given.items() if value is not None})
    check_namespace(service["namespace"], "webhook.service.namespace")
    if service["port"] not in range(1, 65536):
        raise InputError("webhook.service.port must be from 1 to 65535.")
    return service


def _ca_bundle(pem: str) -> str:
    if "PRIVATE KEY-----" in pem:
        raise InputError("webhook.ca_bundle holds a private key, which the cluster would show. Give certificates only.")
    if "-----BEGIN CERTIFICATE-----" not in pem:
        raise InputError("webhook.ca_bundle must be PEM text, not base64 or a path. Use lookup('file', PATH).")
    return base64.b64encode("\n".join([*pem.lstrip("\ufeff").strip().splitlines(), ""]).encode()).decode()
