"""The Alertmanagers that a VMAlert notifies: those that it names, and those that it selects."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from urllib.parse import quote

from ....._base.consent import Loss
from ....._base.data import Manifest, dig, some_of
from ...core.objects import KubeObject
from ...core.results import base_name
from ...core.selectors import matches
from ...core.settings import Settings, is_port
from ..connections import connection_values, positional_flags
from ..parent import Parent
from ..pod_builder import PodBuilder, from_secret
from ..volumes import is_mountable

PASSWORDS = "/etc/vmalert/remote_secrets"
_REPLICA_URL = re.compile(r"https?://[-.a-z0-9]+\.([-a-z0-9]+)\.svc:")


def add_notifiers(builder: PodBuilder) -> None:
    spec = builder.section
    connections = [] if "notifier.blackhole" in builder.extra_args else _notifier_values(builder.parent)
    builder.flags += positional_flags("-notifier.", connections, in_quotes=("basicAuth.username",))
    if "notifierConfigRef" in spec and is_mountable(builder, spec["notifierConfigRef"], "notifierConfigRef"):
        reference = spec["notifierConfigRef"]
        folder = "/etc/vm/notifier_config"
        builder.add_volume("vmalert-notifier-config", from_secret(reference["name"]), folder, read_only=False)
        if not connections:
            builder.flags.append(f"-notifier.config={folder}/{reference['key']}")


def _notifier_values(parent: Parent) -> list[Manifest]:
    notifiers: list[tuple[tuple[str | int, ...], Manifest]] = [
        (("notifiers", index), item) for index, item in enumerate(parent.spec.get("notifiers", ()))
    ]
    if "notifier" in parent.spec:
        notifiers.append((("notifier",), parent.spec["notifier"]))
    static = []
    urls = []
    selectors = []
    for path, notifier in notifiers:
        with parent.scope.at(*path):
            if "selector" in notifier:
                found = _alertmanagers(parent, notifier["selector"])
                urls += [url for each in found for url in _replica_urls(each, parent.settings)]
                selectors.append(notifier["selector"])
            else:
                static.append(connection_values(parent, notifier, PASSWORDS))
    urls += _unseen_urls(parent, selectors, {each.get("url") for each in static})
    return static + [{"url": url} for url in sorted(urls, reverse=True)]


def _unseen_urls(parent: Parent, selectors: Sequence[Manifest], given: Collection[object]) -> list[str]:
    """Return those of the Alertmanagers that it notifies now, in namespaces that the run could not list."""
    source = parent.scope.run.source
    if not selectors or not source:
        return []
    flags = parent.platform.running(parent.namespace, parent.selector("vmalert")).get("vmalert", {}).get("args", ())
    urls = [url for each in flags if each.startswith("-notifier.url=") for url in each.partition("=")[2].split(",")]
    homes = {url: found[1] for url in urls if url not in given and (found := _REPLICA_URL.match(url))}
    homes = {url: home for url, home in homes.items() if any(_allows(each, home) for each in selectors)}
    if left_out := sorted({home for home in homes.values() if not parent.settings.serves(home)}):
        message = f"It notifies Alertmanagers in {some_of(left_out)}, which namespaces leaves out."
        parent.scope.losses.append(Loss("unload", [parent.kube_object.metadata.get("generation"), urls], message))
    return [url for url, home in homes.items() if home in source.unread("VMAlertmanager")]


def _allows(selector: Manifest, namespace: str) -> bool:
    namespaces = selector.get("namespaceSelector", {"any": True})
    return bool(namespaces.get("any") or namespace in namespaces.get("matchNames", ()))


def _alertmanagers(parent: Parent, selector: Manifest) -> list[KubeObject]:
    source = parent.scope.run.source
    found = [
        each
        for each in (source.of_kind("VMAlertmanager") if source else ())
        if parent.settings.serves(each.namespace)
        and _allows(selector, each.namespace)
        and matches(selector.get("labelSelector", {}), each.labels)
        and not each.metadata.get("deletionTimestamp")
        and isinstance(each.spec, dict)
    ]
    if not parent.settings.trusts(parent.namespace) and any(each.namespace != parent.namespace for each in found):
        parent.scope.beyond_trust += [each for each in found if each.namespace != parent.namespace]
        found = [each for each in found if each.namespace == parent.namespace]
    elif not found:
        parent.scope.warn("selects no VMAlertmanager.", "selector")
    return found


def _replica_urls(alertmanager: KubeObject, settings: Settings) -> list[str]:
    """Its spec has not been validated. A field that would fail it counts as absent here."""
    spec = alertmanager.spec
    name = base_name(alertmanager, spec)
    scheme = "http" if dig(spec, "webConfig", "tls_server_config") is None else "https"
    port = spec["port"] if is_port(str(spec.get("port"))) else settings.defaults_of("vmalertmanager").port
    count = spec.get("replicaCount")
    count = count if isinstance(count, int) and 0 <= count <= settings.max_replica_count else 1
    prefix = spec["routePrefix"].strip("/") if isinstance(spec.get("routePrefix"), str) else ""
    address = f"{name}.{alertmanager.namespace}.svc:{port}{prefix and '/'}{quote(prefix)}"
    return [f"{scheme}://{name}-{number}.{address}" for number in range(count)]
