"""The TLS files that a receiver names by their paths. Alertmanager does not start unless it can load each."""

from __future__ import annotations

from ...._base.data import Manifest, dig
from ..core.pod_files import tls_file_faults
from ..core.scope import Scope

_SOURCE_KEYS = {"ca_file": "caFile", "cert_file": "certFile", "key_file": "keyFile"}


def check_named_files(receivers: list[Manifest], scope: Scope, parent: Scope, parent_spec: Manifest) -> None:
    """`receivers` are as Alertmanager gets them, and `scope` is that of the object which gave them."""
    if parent.run.folder_of or not scope.checks_languages:
        return
    for position, receiver in enumerate(receivers):
        for kind, configs in receiver.items():
            for index, config in enumerate(configs if isinstance(configs, list) else ()):
                if tls := dig(config, "http_config", "tls_config"):
                    with scope.at("receivers", position, str(kind), index, "http_config", "tls_config"):
                        _check_files(tls, scope, parent, parent_spec)


def _check_files(tls: Manifest, scope: Scope, parent: Scope, parent_spec: Manifest) -> None:
    faults = tls_file_faults([str(tls.get(key, "")) for key in _SOURCE_KEYS], parent, parent_spec)
    for (key, source_key), fault in zip(_SOURCE_KEYS.items(), faults):
        if fault:
            scope.refuse(f"names a file that {fault}", key if scope.is_parent else source_key)
