"""The templates and the TLS files that are named by their paths. Alertmanager stops unless each loads."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from ...._base.data import Manifest, dig
from ..core.pod_files import tls_file_faults
from ..core.references import mounted_values
from ..core.scope import Scope
from ..languages.template_functions import ALERTMANAGER
from ..languages.templates import template_verdict

_IN_CONFIG_MAP = re.compile(r"/etc/vm/(configs|templates)/([^/]+)/([^/]{1,253})")
_SOURCE_KEYS = {"ca_file": "caFile", "cert_file": "certFile", "key_file": "keyFile"}


def check_template(config_map: str, key: str, content: bytes, scope: Scope) -> None:
    if not scope.checks_languages:
        return
    verdict = template_verdict(content.decode(errors="replace"), ALERTMANAGER, scope.version.release)
    if verdict:
        report = scope.warn if verdict.is_unknown_name and scope.version.is_beyond_tables else scope.refuse
        report(f"names the key {key} of the ConfigMap {config_map}, which {verdict.fault}")


def check_template_patterns(patterns: list[str], parent: Scope, spec: Manifest) -> None:
    """Judge what the base's `templates` match in the ConfigMaps that the pod mounts."""
    mounted = {
        "configs": spec.get("configMaps", ()),
        "templates": [each.get("name") for each in spec.get("templates", ())],
    }
    for index, pattern in enumerate(() if parent.run.folder_of else patterns):
        found = _IN_CONFIG_MAP.fullmatch(pattern)
        if found is None or found[2] not in mounted[found[1]]:
            continue
        with parent.at("templates", index):
            for key, content in mounted_values("ConfigMap", found[2], parent).items():
                if fnmatchcase(key, found[3]):
                    check_template(found[2], key, content, parent)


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
