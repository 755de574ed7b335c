"""The containers that write a program's configuration before it starts, and keep it current afterwards."""

from __future__ import annotations

from urllib.parse import urlencode

from ...._base.data import Manifest
from .containers import resources_of
from .flags import flag, with_extra_args
from .images import reloader_image
from .parent import filled
from .pod_builder import PodBuilder, Port, Reloader, mount
from .volumes import TOKEN_MOUNT, reload_key_url

RELOADER_PORT = Port("reloader-http", 8435)
_PROBE = {
    "httpGet": {"path": "/health", "port": RELOADER_PORT.number, "scheme": "HTTP"},
    "periodSeconds": 10,
    "timeoutSeconds": 1,
    "successThreshold": 1,
    "failureThreshold": 3,
}
_SIDECAR = {
    "ports": [RELOADER_PORT.of_container],
    "terminationMessagePolicy": "FallbackToLogsOnError",
    "livenessProbe": _PROBE,
    "readinessProbe": {**_PROBE, "initialDelaySeconds": 5},
}


def init_containers(builder: PodBuilder) -> list[Manifest]:
    reloader = builder.reloader
    unpacks = builder.program == "vmalert"
    if reloader is None or not (reloader.secret or unpacks):
        return []
    return [_container(builder, reloader, "config-init", ["--only-init-config"], unpacks)]


def sidecars(builder: PodBuilder) -> list[Manifest]:
    reloader = builder.reloader
    if reloader is None:
        return []
    watched = [f"--watched-dir={each['mountPath']}" for each in _watched_mounts(builder, reloader)]
    container = _container(builder, reloader, "config-reloader", watched, unpacks=True)
    container["args"] += flag("-reload-url-auth-key", reload_key_url(builder))
    container["volumeMounts"] += builder.mounts["reload-key"]
    return [{**container, **_SIDECAR}]


def _container(builder: PodBuilder, reloader: Reloader, name: str, own_flags: list[str], unpacks: bool) -> Manifest:
    section = builder.section
    settings = builder.parent.settings
    flags = with_extra_args(_flags(builder, reloader) + own_flags, section.get("configReloaderExtraArgs", {}), "--")
    mounts = _watched_mounts(builder, reloader)
    if reloader.secret:
        mounts.append(mount("config-out", reloader.secret.folder, read_only=False))
    mounts.sort(key=lambda each: each["name"])
    if unpacks and reloader.output:
        mounts += [reloader.output, *(each.mount for each in reloader.unpacked)]
        flags = _with_targets(flags, reloader)
        flags = sorted(flags) if builder.program == "vmalert" else flags
    if reloader.secret and section.get("disableAutomountServiceAccountToken"):
        mounts.append(TOKEN_MOUNT)
    resources = resources_of(builder, "configReloaderResources", settings.defaults_of("config_reloader"))
    return {
        "name": name,
        "image": reloader_image(builder),
        "args": flags,
        "volumeMounts": mounts,
        **filled(resources=resources),
    }


def _watched_mounts(builder: PodBuilder, reloader: Reloader) -> list[Manifest]:
    return [each for group in reloader.watched for each in builder.mounts[group]]


def _flags(builder: PodBuilder, reloader: Reloader) -> list[str]:
    parent = builder.parent
    scheme = "https" if builder.uses_tls else "http"
    url = f"{scheme}://{parent.loopback}:{builder.own_port.number}{builder.http_path('/-/reload')}"
    if key := builder.extra_args.get("reloadAuthKey"):
        url += f"?{urlencode({'authKey': key})}"
    flags = [f"--reload-url={url}", "--webhook-method=POST"]
    if builder.uses_proxy:
        flags.append("--reload-use-proxy-protocol")
    if parent.settings.enable_tcp6:
        flags.append("--enableTCP6")
    if secret := reloader.secret:
        flags.append(f"--config-secret-name={parent.namespace}/{secret.name}")
        flags.append(f"--config-secret-key={secret.key}")
        flags.append(f"--config-envsubst-file={secret.path}")
    return flags


def _with_targets(flags: list[str], reloader: Reloader) -> list[str]:
    """The reloader pairs folders and targets by position, and exits if their numbers differ.

    See https://github.com/VictoriaMetrics/operator/issues/2583.
    """
    pairs = [(each.mount["mountPath"], each.target) for each in reloader.unpacked]
    watched, targets = (_values_of(name, flags) for name in ("--watched-dir", "--target-dir"))
    if len(watched) == len(targets) or not pairs:
        return flags + [each for path, target in pairs for each in (f"--watched-dir={path}", f"--target-dir={target}")]
    pairs = [*zip(watched, targets + [""] * len(watched)), *pairs]
    others = [each for each in flags if not each.startswith(("--watched-dir=", "--target-dir="))]
    return [
        *others,
        f"--watched-dir={','.join(path for path, target in pairs)}",
        f"--target-dir={','.join(target for path, target in pairs)}",
    ]


def _values_of(name: str, flags: list[str]) -> list[str]:
    return [value for each in flags if each.startswith(f"{name}=") for value in each.partition("=")[2].split(",")]
