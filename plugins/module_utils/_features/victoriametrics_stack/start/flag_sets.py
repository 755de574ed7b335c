"""What several flags must be together. Each rule yields the name of a flag, and what is wrong with it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Tuple

from ..core.pod_files import tls_file_faults
from ..core.versions import Version, why_unsupported
from ..scrape.own_text import TLS_VERSION_FAULT
from ..workloads.pod_builder import PodBuilder
from .flag_values import is_true, whole_number

Faults = Iterator[Tuple[str, str]]
_WAYS_TO_SIGN_IN = (
    ("basicAuth.username", "basicAuth.usernameFile", "basicAuth.password", "basicAuth.passwordFile"),
    ("bearerToken",),
    ("bearerTokenFile",),
    ("oauth2.clientSecret", "oauth2.clientSecretFile"),
)
_SERVERS = {"vmagent": ("remoteWrite",), "vmalert": ("datasource", "remoteWrite", "remoteRead", "notifier")}


class Values:
    def __init__(self, items: Mapping[str, list[str]]) -> None:
        self._items = items

    def all(self, name: str) -> list[str]:
        return self._items.get(name, [])

    def at(self, name: str, index: int = 0) -> str:
        """A single item stands for every position."""
        items = self.all(name)
        return items[0] if len(items) == 1 else items[index] if index < len(items) else ""


def faults_together(builder: PodBuilder, program: str, values: Values, version: Version) -> Faults:
    yield from _file_faults(builder, values)
    yield from _tls_faults(values)
    if not builder.shard_count:  # Otherwise we number the members.
        yield from _shard_faults(values)
    for server in _SERVERS.get(program, ()):
        for index, url in enumerate(values.all(f"{server}.url")):
            if url:
                yield from _sign_in_faults(program, server, index, values, version)
    if values.at("remoteWrite.shardByURL.labels") and values.at("remoteWrite.shardByURL.ignoreLabels"):
        yield "remoteWrite.shardByURL.ignoreLabels", "cannot be given together with -remoteWrite.shardByURL.labels."
    for index in range(len(values.all("remoteWrite.url"))):
        if all(is_true(values.at(f"remoteWrite.force{name}Proto", index)) for name in ("VM", "Prom")):
            yield "remoteWrite.forcePromProto", "cannot be true together with -remoteWrite.forceVMProto."
    promotes_all = "opentelemetry.promoteAllResourceAttributes"
    if values.all("opentelemetry.promoteResourceAttributes") and is_true(values.at(promotes_all) or "true"):
        yield "opentelemetry.promoteResourceAttributes", f"needs -{promotes_all}=false."
    if values.all("opentelemetry.ignoreResourceAttributes") and not is_true(values.at(promotes_all) or "true"):
        yield "opentelemetry.ignoreResourceAttributes", f"cannot be given together with -{promotes_all}=false."
    if values.all("notifier.url") and values.at("notifier.config"):
        yield "notifier.config", "cannot be given together with -notifier.url."


def _file_faults(builder: PodBuilder, values: Values) -> Faults:
    """Other TLS files are read only when they are first used."""
    prefixes = [""] if is_true(values.at("tls")) else []
    if builder.program == "vmalert":
        prefixes += [f"{name}." for name in ("datasource", "remoteWrite", "remoteRead") if values.at(f"{name}.url")]
    for prefix in prefixes:
        names = [f"{prefix}tls{item}File" for item in ("CA", "Cert", "Key")]
        faults = tls_file_faults([values.at(name) for name in names], builder.parent.scope, builder.section)
        yield from ((name, f"names a file that {fault}") for name, fault in zip(names, faults) if fault)


def _tls_faults(values: Values) -> Faults:
    for index in range(len(values.all("httpListenAddr"))):
        if not is_true(values.at("tls", index)) or values.all("tlsAutocertHosts"):
            continue
        if not values.at("tlsCertFile", index) or not values.at("tlsKeyFile", index):
            yield "tls", "needs -tlsCertFile and -tlsKeyFile."
        version = values.at("tlsMinVersion", index)
        if version and (fault := TLS_VERSION_FAULT(version)):
            yield "tlsMinVersion", fault


def _shard_faults(values: Values) -> Faults:
    name = "promscrape.cluster.memberNum"
    if not values.all(name):
        return
    number = values.at(name).rpartition("-")[2]
    count = whole_number(values.at("promscrape.cluster.membersCount") or "1")
    if not re.fullmatch(r"\+?[0-9]{1,18}", number):
        yield name, "must be a number, or a pod's name that ends in one."
    elif count is not None and int(number) >= count:
        yield name, "must be below -promscrape.cluster.membersCount."


def _sign_in_faults(program: str, server: str, index: int, values: Values, version: Version) -> Faults:
    def given(*names: str) -> list[str]:
        return [f"{server}.{name}" for name in names if values.at(f"{server}.{name}", index)]

    ways = [names[0] for names in (given(*way) for way in _WAYS_TO_SIGN_IN) if names]
    if len(ways) > 1:
        yield ways[1], f"cannot be given together with -{ways[0]}, since a server is signed in to in one way."
    for name in ("basicAuth.username", "basicAuth.password", "oauth2.clientSecret"):
        if len(both := given(name, f"{name}File")) > 1:
            yield both[1], f"cannot be given together with -{both[0]}."
    login = given(*_WAYS_TO_SIGN_IN[0])
    lacks_name = login and not given("basicAuth.username", "basicAuth.usernameFile")
    if lacks_name and (why := why_unsupported("basic authentication without a user name", program, version)):
        yield login[0], why
    secret = given(*_WAYS_TO_SIGN_IN[-1])
    if secret and len(given("oauth2.clientID", "oauth2.tokenUrl")) < 2:
        yield secret[0], "needs a client's ID and a token URL beside it."
