"""A VLAgent's queue, its remote writes and its collector of the pods' logs."""

from __future__ import annotations

import json
from collections.abc import Sequence

from ....._base.data import Manifest, dig, some_of
from ...core.images import release_of
from ...core.references import SECRET
from ...parents.volumes import volume_name
from ..connections import flag_text, positional_flags
from ..flags import flag, flags_of, joined, positional, single_quoted_positional, text_of
from ..images import main_tag
from ..pod_builder import PodBuilder, from_secret
from ..storage import add_data_mount, add_stateful_storage
from ..volumes import TOKEN_MOUNT, is_mountable
from .syslog import add_syslog
from .vmagent import share_of_pvc

_PREFIX = "-remoteWrite."
_COLLECTOR = "-kubernetesCollector"
_ASSETS = "/etc/vl/remote-write-assets"
_QUEUE, _QUEUE_ON_HOST = "/vlagent-data", "/var/lib/vlagent-data"
_USUAL_LOGS = "/var/log/containers"
# Where a remote write names a Secret, in the order of their volumes.
MOUNTED_SECRETS = (
    *(("tlsConfig", f"{item}SecretKeyRef") for item in ("ca", "cert", "key")),
    ("bearerTokenSecret",),
    ("basicAuth", "username"),
    ("basicAuth", "password"),
    ("oauth2", "clientIDSecret"),
    ("oauth2", "clientSecret"),
)
_FIELD_LISTS = {
    **{name: name for name in ("ignoreFields", "decolorizeFields", "streamFields")},
    "msgFields": "msgField",
    "timeFields": "timeField",
}
# Go's JSON has these as escapes. Writing them otherwise would restart the pods.
_ESCAPED_BY_GO = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def describe(builder: PodBuilder) -> None:
    spec = builder.section
    if builder.component.is_log_collector:
        _add_collector(builder, spec["k8sCollector"])
    _add_queue(builder)
    add_syslog(builder)
    _mount_secrets(builder, spec["remoteWrite"])
    _add_connections(builder, spec["remoteWrite"])
    _add_settings(builder, spec["remoteWrite"], spec.get("remoteWriteSettings", {}))


def status_of(builder: PodBuilder) -> Manifest:
    return {"replicas": builder.section.get("replicaCount")}


def _add_collector(builder: PodBuilder, collector: Manifest) -> None:
    prefix = f"{_COLLECTOR}."
    builder.flags += [_COLLECTOR, *flags_of(collector, "tenantID excludeFilter extraFields checkpointsPath", prefix)]
    for field, name in _FIELD_LISTS.items():
        builder.flags += flag(prefix + name, ",".join(collector.get(field, ())))
    builder.flags.append(f"{prefix}includePodLabels{'' if collector.get('includePodLabels', True) else '=false'}")
    others = ("includePodAnnotations", "includeNodeLabels", "includeNodeAnnotations")
    builder.flags += [prefix + name for name in others if collector.get(name)]
    if (collector.get("logsPath") or _USUAL_LOGS) == _USUAL_LOGS:
        for name, path in (("varlog", "/var/log"), ("varlib", "/var/lib")):
            builder.add_volume(name, {"hostPath": {"path": path}}, path, group="host")
    else:
        builder.flags += flags_of(collector, "logsPath", prefix)
    if builder.parent.settings.namespaces and not builder.section.get("serviceAccountName"):
        text = "has no right to read pods and nodes, since the run has a list of namespaces. Give a serviceAccountName."
        builder.warn(text, "k8sCollector")


def _add_queue(builder: PodBuilder) -> None:
    spec = builder.section
    path = spec.get("tmpDataPath")
    if path:
        if "storage" in spec:
            builder.warn("makes no volume, since tmpDataPath is set.", "storage")
    elif builder.is_daemon_set:
        path = _QUEUE_ON_HOST
        builder.add_volume("tmp-data", {"hostPath": {"path": path}}, path, read_only=False, group="host")
        _warn_of_shared_queue(builder)
    else:
        path = _QUEUE
        add_stateful_storage(builder, spec.get("storage"))
        add_data_mount(builder, path)
    builder.flags.append(f"-tmpDataPath={path}")


def _warn_of_shared_queue(builder: PodBuilder) -> None:
    parent = builder.parent
    source = parent.scope.run.source
    others = [
        str(each)
        for each in (source.of_kind("VLAgent") if source else ())
        if each.key != parent.kube_object.key
        and parent.settings.trusts(each.namespace)
        and dig(each.spec, "k8sCollector", "enabled")
        and not dig(each.spec, "tmpDataPath")
    ]
    if others:
        text = f"shares {_QUEUE_ON_HOST} with the {some_of(others)} on any node that runs both. Set tmpDataPath."
        builder.warn(text, "k8sCollector")


def _mount_secrets(builder: PodBuilder, writes: Sequence[Manifest]) -> None:
    taken = _other_volumes(builder)
    mounted = set()
    for index, write in enumerate(writes):
        for path in MOUNTED_SECRETS:
            reference = dig(write, *path, default={})
            secret = reference.get("name")
            if not secret or not is_mountable(builder, reference, "remoteWrite", index, *path) or secret in mounted:
                continue
            name = volume_name(secret)
            if name in taken:
                fault = f"gives the volume {name}, which the pod has already. Give the Secret another name."
                builder.refuse(fault, "remoteWrite", index, *path, "name")
            taken.add(name)
            mounted.add(secret)
            builder.add_volume(name, from_secret(secret), f"{_ASSETS}/{secret}", read_only=False, group="remote-write")


def _other_volumes(builder: PodBuilder) -> set[str]:
    spec = builder.section
    names = {volume["name"] for group in (*builder.volumes.values(), spec.get("volumes", ())) for volume in group}
    names.update(dig(claim, "metadata", "name") for claim in (builder.data_template, *spec.get("claimTemplates", ())))
    names.update(volume_name(f"secret-{name}") for name in spec.get("secrets", ()))
    names.update(volume_name(f"configmap-{name}") for name in spec.get("configMaps", ()))
    if dig(spec, "license", "keyRef"):
        names.add("license")
    if builder.is_daemon_set and spec.get("disableAutomountServiceAccountToken"):
        names.add(TOKEN_MOUNT["name"])
    return names


def _add_connections(builder: PodBuilder, writes: Sequence[Manifest]) -> None:
    connections = []
    for index, write in enumerate(writes):
        with builder.parent.scope.at("remoteWrite", index):
            connections.append(_connection_values(builder, write))
        if connections[-1]["basicAuth.usernameFile"] and _lacks_user_name_file(builder):
            builder.refuse("needs vlagent 1.52, and the image is older.", "remoteWrite", index, "basicAuth", "username")
    builder.flags += positional_flags(_PREFIX, connections, in_quotes=())
    headers = ["^^".join(write.get("headers", ())) for write in writes]
    builder.flags += single_quoted_positional(f"{_PREFIX}headers", headers)
    parameters = [dig(write, "oauth2", "endpointParams") for write in writes]
    texts = [f"'{_as_json(each)}'" if each else "" for each in parameters]
    builder.flags += joined(f"{_PREFIX}oauth2.endpointParams", texts, "")


def _lacks_user_name_file(builder: PodBuilder) -> bool:
    release = release_of(main_tag(builder))
    return release is not None and (1, 0) <= release[:2] < (1, 52)


def _connection_values(builder: PodBuilder, write: Manifest) -> Manifest:
    """Return the values of one remote write's flags, by the flags' last words."""
    tls, basic, oauth2 = (write.get(key, {}) for key in ("tlsConfig", "basicAuth", "oauth2"))
    return {
        **{name: write.get(name) for name in ("url", "sendTimeout", "proxyURL")},
        "basicAuth.usernameFile": _file(basic, "username"),
        "basicAuth.passwordFile": basic.get("password_file") or _file(basic, "password"),
        "bearerTokenFile": write.get("bearerTokenPath") or _file(write, "bearerTokenSecret"),
        "tlsCAFile": tls.get("caFile") or _file(tls, "caSecretKeyRef"),
        "tlsCertFile": tls.get("certFile") or _file(tls, "certSecretKeyRef"),
        "tlsKeyFile": tls.get("keyFile") or _file(tls, "keySecretKeyRef"),
        "tlsServerName": tls.get("serverName"),
        "tlsInsecureSkipVerify": tls.get("insecureSkipVerify"),
        "oauth2.clientID": _client_id(builder, oauth2),
        "oauth2.clientSecretFile": oauth2.get("clientSecretFile") or _file(oauth2, "clientSecret"),
        "oauth2.tokenUrl": oauth2.get("tokenURL"),
        "oauth2.scopes": ";".join(oauth2.get("scopes", ())),
    }


def _client_id(builder: PodBuilder, oauth2: Manifest) -> str:
    scope = builder.parent.scope
    if oauth2.get("clientIDFile"):
        fault = "is not supported, since vlagent would send the path as its ID. Use clientIDSecret."
        scope.refuse(fault, "oauth2", "clientIDFile")
    if "clientIDSecret" not in oauth2:
        return ""
    with scope.at("oauth2", "clientIDSecret"):
        return flag_text(SECRET(oauth2["clientIDSecret"], scope) or "")


def _file(holder: Manifest, field: str) -> str:
    reference = holder.get(field, {})
    return f"{_ASSETS}/{reference['name']}/{reference.get('key')}" if reference.get("name") else ""


def _as_json(parameters: Manifest) -> str:
    """Return it ready for single quotes."""
    text = json.dumps(parameters, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return text.translate(_ESCAPED_BY_GO).replace("'", "\\'")


def _add_settings(builder: PodBuilder, writes: Sequence[Manifest], settings: Manifest) -> None:
    builder.flags += flags_of(settings, "flushInterval queues showURL tmpDataPath maxBlockSize", _PREFIX)
    common = text_of(settings.get("maxDiskUsagePerURL"))
    share = text_of(share_of_pvc(dig(builder.section, "storage", "volumeClaimTemplate"), len(writes)) or None)
    own = [text_of(write.get("maxDiskUsage")) for write in writes]
    # The operator prefers the claim's share only beside a limit of one URL. Another order would restart the pods.
    limits = [each or share or common for each in own] if any(own) else [common or share]
    builder.flags += positional(f"{_PREFIX}maxDiskUsagePerURL", limits)
