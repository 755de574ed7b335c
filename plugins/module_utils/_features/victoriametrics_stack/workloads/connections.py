"""The flags with which vmagent and vmalert sign in to a server, and the files that those flags name."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...._base.data import Manifest, dig
from ..core.credentials import TLS
from ..core.references import SECRET_AS_FILE, SECRET_IF_NAMED, SECRET_OR_CONFIG_MAP
from .flags import positional, quoted_positional
from .parent import Parent

_TLS_FLAGS = {
    "ca_file": "tlsCAFile",
    "cert_file": "tlsCertFile",
    "key_file": "tlsKeyFile",
    "server_name": "tlsServerName",
    "insecure_skip_verify": "tlsInsecureSkipVerify",
}


def connection_values(parent: Parent, item: Manifest, folder: str) -> Manifest:
    """Return the values of one server's flags, by the flags' last words. `folder` is where passwords are mounted."""
    with parent.scope.at("tlsConfig"):
        tls = TLS(item.get("tlsConfig", {}), parent.scope)
    basic = item.get("basicAuth", {})
    values = {
        "url": item.get("url"),
        "headers": "^^".join(item.get("headers", ())),
        "basicAuth.username": _user_name(parent, basic),
        "basicAuth.passwordFile": basic.get("password_file") or _file(parent, item, folder, "basicAuth", "password"),
        "bearerTokenFile": _file(parent, item, folder, "bearerTokenSecret") or item.get("bearerTokenFile"),
        **{name: tls.get(key) for key, name in _TLS_FLAGS.items()},
    }
    return {**values, **_oauth2_values(parent, item, folder)} if "oauth2" in item else values


def positional_flags(prefix: str, connections: Sequence[Manifest], in_quotes: Sequence[str]) -> list[str]:
    flags = []
    for name in {name for values in connections for name in values}:
        column = [values.get(name) for values in connections]
        if name in in_quotes:
            flags += quoted_positional(prefix + name, column)
        else:
            flags += positional(prefix + name, column, "false" if name == "tlsInsecureSkipVerify" else "")
    return flags


def _oauth2_values(parent: Parent, item: Manifest, folder: str) -> Manifest:
    oauth2 = item["oauth2"]
    for key in ("endpoint_params", "proxy_url", "tls_config"):
        if oauth2.get(key):
            parent.scope.warn("is ignored, since no flag is made of it.", "oauth2", key)
    with parent.scope.at("oauth2", "client_id"):
        client_id = SECRET_OR_CONFIG_MAP(oauth2.get("client_id", {}), parent.scope) or ""
    secret_file = oauth2.get("client_secret_file") or _file(parent, item, folder, "oauth2", "client_secret")
    return {
        "oauth2.clientID": flag_text(client_id),
        "oauth2.clientSecretFile": secret_file,
        "oauth2.tokenUrl": oauth2.get("token_url", ""),
        "oauth2.scopes": ";".join(oauth2.get("scopes", ())),
    }


def _user_name(parent: Parent, basic: Manifest) -> str:
    with parent.scope.at("basicAuth", "username"):
        return flag_text(SECRET_IF_NAMED(basic.get("username", {}), parent.scope) or "")


def flag_text(value: str) -> str:
    """In a container's arguments the kubelet replaces `$(NAME)` with a variable, and `$$` with `$`."""
    return value.replace("$", "$$") if re.search(r"\$[$(]", value) else value


def _file(parent: Parent, item: Manifest, folder: str, *path: str) -> str | None:
    """Copy the value that a reference names into the parent's passwords, and return the path of its file."""
    if not dig(item, *path, "name"):
        return None
    scope = parent.scope
    tls = scope.files, scope.tls_folder
    scope.files, scope.tls_folder = parent.passwords, folder
    with scope.at(*path):
        file: str | None = SECRET_AS_FILE(dig(item, *path), scope)
    scope.files, scope.tls_folder = tls
    return file
