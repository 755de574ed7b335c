"""Decides which server to talk to and as whom, from options, variables and files."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from .._base.data import check_namespace
from .._base.errors import InputError
from .._base.quick_dataclass import dataclass
from .._base.redaction import shown
from . import kubeconfig
from .errors import ConfigError
from .host_environment import HostEnvironment
from .kubeconfig import Context

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
DEFAULT_TIMEOUT = 30.0
_DEFAULT_CREDENTIAL_TIMEOUT = 300.0  # enough for a login in a browser
_LONGEST_CREDENTIAL_TIMEOUT = 86400.0  # poll() overflows on a wait of some weeks

# Each option's variables, in order of precedence.
_VARIABLES = {
    "kubeconfig": ["K8S_AUTH_KUBECONFIG"],
    "context": ["K8S_AUTH_CONTEXT"],
    "host": ["K8S_AUTH_HOST"],
    "api_key": ["K8S_AUTH_API_KEY"],
    "username": ["K8S_AUTH_USERNAME"],
    "password": ["K8S_AUTH_PASSWORD"],
    "validate_certs": ["K8S_AUTH_VERIFY_SSL", "K8S_AUTH_VALIDATE_CERTS"],
    "ca_cert": ["K8S_AUTH_SSL_CA_CERT", "K8S_AUTH_CA_CERT"],
    "client_cert": ["K8S_AUTH_CERT_FILE", "K8S_AUTH_CLIENT_CERT"],
    "client_key": ["K8S_AUTH_KEY_FILE", "K8S_AUTH_CLIENT_KEY"],
    "proxy": ["K8S_AUTH_PROXY"],
    "no_proxy": ["K8S_AUTH_NO_PROXY", "NO_PROXY", "no_proxy"],
    "impersonate_user": ["K8S_AUTH_IMPERSONATE_USER"],
    "impersonate_groups": ["K8S_AUTH_IMPERSONATE_GROUPS"],
    "qps": ["STEADYSTATE_QPS"],
    "burst": ["STEADYSTATE_BURST"],
    "request_timeout": ["STEADYSTATE_REQUEST_TIMEOUT"],
    "credential_timeout": ["STEADYSTATE_CREDENTIAL_TIMEOUT"],
}
_CREDENTIALS = {
    "api_key": "token",
    "username": "username",
    "password": "password",
    "client_cert": "client-certificate",
    "client_key": "client-key",
}
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Settings:
    context: Context
    no_proxy: str
    qps: float | None
    burst: int
    timeout: float
    operator_resource: str = ""  # under the Operator SDK, the custom resource that this run is for
    proxies: Mapping[str, str] = field(default_factory=dict)  # those of the environment, by the server's scheme
    always_uses_proxy: bool = False  # `no_proxy` does not apply to the API server
    credential_timeout: float = _DEFAULT_CREDENTIAL_TIMEOUT
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)  # for a credential plugin
    host_environment: HostEnvironment = field(default_factory=HostEnvironment)


def resolve(
    options: Mapping[str, Any], environ: Mapping[str, str], host_environment: HostEnvironment | None = None
) -> Settings:
    host_environment = host_environment or HostEnvironment()
    given = {name: value for name in _VARIABLES if (value := _setting(name, options, environ)) is not None}
    qps = _number(given, "qps", minimum=0)
    burst = _number(given, "burst", minimum=1)
    timeout = _number(given, "request_timeout", minimum=0.001)
    credential_timeout = _number(given, "credential_timeout", minimum=0.001)
    base = _base_context(given, environ, host_environment)
    context = replace(base, cluster=_cluster(base.cluster, given), user=_user(base.user, given))
    if not context.cluster.get("server"):
        raise ConfigError("The kubeconfig's context names no server. Correct it, or set host.")
    resource = environ.get("STEADYSTATE_OPERATOR_RESOURCE", "")
    if resource and len(list(filter(None, resource.split("/")))) != 3:
        raise ConfigError(
            f"STEADYSTATE_OPERATOR_RESOURCE: {shown(resource)} is not of the form Kind.group/namespace/name."
        )
    burst = burst or max(1, qps or 1)
    proxies = {
        scheme: environ.get(f"{scheme.upper()}_PROXY") or environ.get(f"{scheme}_proxy", "")
        for scheme in ("http", "https")
    }
    # As under kubectl, NO_PROXY does not override a kubeconfig's proxy-url. The option no_proxy does.
    has_proxy_options = "proxy" in given or options.get("no_proxy") or environ.get("K8S_AUTH_NO_PROXY")
    return Settings(
        context,
        no_proxy=given.get("no_proxy", ""),
        qps=qps or None,
        burst=int(burst),
        timeout=timeout or DEFAULT_TIMEOUT,
        operator_resource=resource,
        proxies=proxies,
        always_uses_proxy=bool(base.cluster.get("proxy-url")) and not has_proxy_options,
        credential_timeout=min(credential_timeout or _DEFAULT_CREDENTIAL_TIMEOUT, _LONGEST_CREDENTIAL_TIMEOUT),
        environ=environ,
        host_environment=host_environment,
    )


def split_paths(paths: str) -> list[str]:
    return [path for path in paths.split(os.pathsep) if path]


def connection_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that a user sets for the connection, and that its errors may quote."""
    return {name: environ[name] for name in environ if name.startswith(("KUBECONFIG", "K8S_AUTH_", "STEADYSTATE_"))}


def own_namespace() -> str | None:
    """Return the namespace of the pod that this runs in, if it runs in one."""
    try:
        return (SERVICE_ACCOUNT / "namespace").read_text(encoding="utf-8").partition("\n")[0].strip() or None
    except OSError:
        return None


def namespace_or_own(given: str | None, option: str) -> str:
    """Return the option's namespace, else the pod's. It never falls back on `default`."""
    if name := given or own_namespace():
        return check_namespace(name, option)
    raise InputError(f"{option} is not set, and this is not a pod with a service account. Set {option}.")


def _setting(name: str, options: Mapping[str, Any], environ: Mapping[str, str]) -> Any:
    candidates = [options.get(name), *(environ.get(variable) for variable in _VARIABLES[name])]
    return next((value for value in candidates if value not in (None, "")), None)


def _number(given: Mapping[str, Any], name: str, minimum: float) -> float | None:
    if name not in given:
        return None
    try:
        number = float(given[name])
    except ValueError:
        number = math.nan
    if not minimum <= number < math.inf:
        raise ConfigError(f"{name}: {given[name]!r} is not allowed. Give a number of at least {minimum}.")
    return number


def _base_context(given: Mapping[str, Any], environ: Mapping[str, str], host_environment: HostEnvironment) -> Context:
    config, name = given.get("kubeconfig"), given.get("context")
    if isinstance(config, dict):
        return kubeconfig.from_mapping(config, name)
    if config is not None and (not isinstance(config, str) or "\n" in config or config.startswith("{")):
        raise ConfigError("kubeconfig must be a path or a mapping. Pass a kubeconfig's text through from_yaml.")
    if not config and not name and "host" in given and given.keys() & _CREDENTIALS.keys():
        return Context()
    if paths := config or environ.get("KUBECONFIG"):
        return kubeconfig.from_files(
            split_paths(paths), name, host_environment.kubeconfig_folders, host_environment.decrypted
        )
    default = os.path.join(environ.get("HOME") or os.path.expanduser("~"), ".kube", "config")
    if (
        not name
        and "host" not in given
        and environ.get("KUBERNETES_SERVICE_HOST")
        and (SERVICE_ACCOUNT / "token").exists()
    ):
        return _in_cluster(environ, default)
    if os.path.exists(default):
        return kubeconfig.from_files([default], name, [], {})
    if "host" in given and not name:
        return Context()
    raise ConfigError(
        f"No kubeconfig was found: KUBECONFIG is not set, this is not a pod, and {default} does not exist. "
        "Set kubeconfig, or host and api_key (or K8S_AUTH_KUBECONFIG, K8S_AUTH_HOST and K8S_AUTH_API_KEY)."
    )


def _in_cluster(environ: Mapping[str, str], default_kubeconfig: str) -> Context:
    host = environ["KUBERNETES_SERVICE_HOST"]
    address = f"{f'[{host}]' if ':' in host else host}:{environ.get('KUBERNETES_SERVICE_PORT') or 443}"
    cluster = {"server": f"https://{address}", "certificate-authority": str(SERVICE_ACCOUNT / "ca.crt")}
    warning = (
        f"The pod's own cluster, {cluster['server']}, is used with the pod's service account, although kubectl would "
        f"use {default_kubeconfig}. To use that file, set kubeconfig or KUBECONFIG."
    )
    warnings = [warning] if os.path.exists(default_kubeconfig) else []
    return Context(cluster, {"tokenFile": str(SERVICE_ACCOUNT / "token")}, own_namespace(), warnings=warnings)


def _cluster(base: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    cluster = dict(base)
    # A template gives the string "False", which must not turn the check off.
    if _BOOLEANS.get(str(cluster.get("insecure-skip-tls-verify")).lower()) is False:
        del cluster["insecure-skip-tls-verify"]
    if "host" in given:
        cluster["server"] = given["host"]
    if "ca_cert" in given:
        cluster.update({"certificate-authority": given["ca_cert"], "certificate-authority-data": None})
        # Whoever names an authority wants it checked, whatever the kubeconfig says. Only validate_certs overrides that.
        cluster.pop("insecure-skip-tls-verify", None)
    if "proxy" in given:
        cluster["proxy-url"] = given["proxy"]
    if "validate_certs" in given:
        validate = _BOOLEANS.get(str(given["validate_certs"]).lower())
        if validate is None:
            raise ConfigError(f"K8S_AUTH_VERIFY_SSL: {given['validate_certs']!r} is not allowed. Give true or false.")
        cluster["insecure-skip-tls-verify"] = not validate
    return cluster


def _user(base: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    # Credentials are never mixed: the server would prefer the kubeconfig's certificate to a token given here.
    credentials = {key: given[name] for name, key in _CREDENTIALS.items() if name in given}
    user = credentials or dict(base)
    if "impersonate_user" in given:
        user["as"] = given["impersonate_user"]
    if groups := given.get("impersonate_groups"):
        user["as-groups"] = [group.strip() for group in groups.split(",")] if isinstance(groups, str) else groups
    if user.get("as-groups") and not user.get("as"):
        raise ConfigError("impersonate_groups needs impersonate_user too.")
    return user
