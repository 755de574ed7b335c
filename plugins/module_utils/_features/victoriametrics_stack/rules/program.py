"""What a VMAlert's flags say about the rules that it will load."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest, dig
from ..core.objects import GROUP
from ..core.scope import Scope

_DEDUPLICATE = f"{GROUP}/vmalert-deduplicate-rules"
_NOTIFIER_FLAGS = frozenset(["notifier.url", "notifier.config", "notifier.blackhole"])
_FALSE = ("0", "f", "false")


class Vmalert(NamedTuple):
    """The defaults are for a VMRule that is validated alone."""

    has_notifier: bool = True
    has_remote_write: bool = True
    checks_expressions: bool = True
    checks_templates: bool = True
    default_type: str = "prometheus"
    deduplicates: bool = False
    namespace_label: str = ""


def vmalert_of(parent: Scope, spec: Manifest) -> Vmalert:
    flags = _given_flags(parent, spec)
    has_notifier_field = bool(spec.get("notifiers")) or "notifier" in spec or "notifierConfigRef" in spec
    return Vmalert(
        has_notifier=has_notifier_field or not _NOTIFIER_FLAGS.isdisjoint(flags),
        has_remote_write="remoteWrite" in spec or "remoteWrite.url" in flags,
        checks_expressions=flags.get("rule.validateExpressions", "").lower() not in _FALSE,
        checks_templates=flags.get("rule.validateTemplates", "").lower() not in _FALSE,
        default_type=flags.get("rule.defaultRuleType") or "prometheus",
        deduplicates=bool(parent.kube_object.annotations.get(_DEDUPLICATE)),
        namespace_label=spec.get("enforcedNamespaceLabel", ""),
    )


def _given_flags(parent: Scope, spec: Manifest) -> dict[str, str]:
    """Return those that the parent sets by name: as variables, in `extraArgs`, or as its own container's arguments."""
    extra = {name.lstrip("-"): value for name, value in spec.get("extraArgs", {}).items()}
    variables = {each["name"]: each.get("value", "") for each in spec.get("extraEnvs", ())}
    for source in spec.get("extraEnvsFrom", ()):
        variables.update({source.get("prefix", "") + key: "" for key in _keys_of(parent, source)})
    prefix = extra.get("envflag.prefix", "")
    flags = {
        name[len(prefix) :].replace("_", "."): value for name, value in variables.items() if name.startswith(prefix)
    }
    flags.update(extra)
    for container in spec.get("containers", ()):
        if container.get("name") == "vmalert":
            flags.update(each.lstrip("-").partition("=")[::2] for each in container.get("args", ()))
    return flags


def _keys_of(parent: Scope, source: Manifest) -> list[str]:
    kind, field = ("Secret", "secretRef") if "secretRef" in source else ("ConfigMap", "configMapRef")
    name = dig(source, field, "name")
    holder = parent.run.source.get(kind, parent.kube_object.namespace, name) if parent.run.source and name else None
    return [key for part in ("data", "stringData") for key in dig(holder.manifest, part, default={})] if holder else []
