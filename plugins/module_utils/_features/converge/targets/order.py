"""Works out what must be ready before other objects of the input are applied."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._base import kinds
from ...._base.data import Manifest, dig
from ...._engine import Options, Target

# A webhook's own certificate often comes from these objects, so they cannot wait for it.
_CERTIFICATES = "cert-manager.io"


def with_waits_between_phases(targets: Sequence[Target]) -> list[Target]:
    """Have every phase but the last waited for, unless a rule says otherwise."""
    if not any(target.phase is not None for target in targets):
        return list(targets)
    last = max((target.stage.phase for target in targets), default=None)
    return [
        target.changed(overrides={"wait": True, **target.overrides})
        if target.stage.phase != last and target.stage.wave != kinds.FIRST_WAVE
        else target
        for target in targets
    ]


def with_custom_objects_after_webhooks(targets: Sequence[Target], options: Options) -> list[Target]:
    """Hold back the custom objects that the input's own webhooks judge, until the workloads behind those are ready."""
    webhooks = [
        (target, webhook)
        for target in targets
        if kinds.is_admission(target.kind) and target.options(options).wait
        for webhook in _mappings(target.manifest, "webhooks")
    ]
    if not webhooks:
        return list(targets)
    named = {
        (str(dig(service, "namespace")), str(dig(service, "name")))
        for target, webhook in webhooks
        if (service := dig(webhook, "clientConfig", "service"))
    }
    services = [each for each in targets if each.kind == kinds.SERVICE and (each.namespace, each.name) in named]

    def placed(target: Target) -> Target:
        if any(_is_behind(target, service) for service in services):
            return replace(target, serves_webhook=True)
        is_judged = kinds.is_custom(target.kind) and any(
            configuration.stage.phase == target.stage.phase and _judges(webhook, target)
            for configuration, webhook in webhooks
        )
        return replace(target, wave=kinds.AFTER_WEBHOOKS) if is_judged else target

    return [placed(target) for target in targets]


def _judges(webhook: Manifest, target: Target) -> bool:
    group = target.resource.group

    def names(rule: Manifest, field: str, *values: str) -> bool:
        return isinstance(rule.get(field), list) and any(value in rule[field] for value in values)

    groups = [group] if group == _CERTIFICATES else [group, "*"]
    return any(
        names(rule, "apiGroups", *groups) and names(rule, "resources", target.resource.plural, "*", "*/*")
        for rule in _mappings(webhook, "rules")
    )


def _is_behind(workload: Target, service: Target) -> bool:
    if workload.kind not in kinds.POD_SPECS or workload.namespace != service.namespace:
        return False
    selector = dig(service.manifest, "spec", "selector")
    labels = dig(workload.manifest, *kinds.POD_SPECS[workload.kind][:-1], "metadata", "labels", default={})
    return (
        isinstance(selector, dict)
        and bool(selector)
        and all(labels.get(key) == value for key, value in selector.items())
    )


def _mappings(parent: Manifest, field: str) -> list[Manifest]:
    """The server has not validated the manifest yet, so anything may be there."""
    items = parent.get(field)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
