"""Validates a parent, before anything is made of it."""

from __future__ import annotations

from collections.abc import Callable

from ...._base.data import Manifest, dig, plain
from ..core.marks import ParentText, marked
from ..core.scope import Scope
from ..core.versions import Version
from .common_checks import check_component, check_ports
from .components import components_of
from .kind_checks import CHECKS, check_license
from .tables import SHAPES


def checked_spec(parent: Scope, version_of: Callable[[Manifest], Version]) -> Manifest:
    """Return the spec, without nulls and unknown fields, and with its text marked. It counts only without a fault."""
    if parent.faults:
        return {}
    kube_object = parent.kube_object
    spec: Manifest = SHAPES.converter(kube_object.kind)(
        marked(plain(kube_object.spec, drop_nulls=True), ParentText), parent
    )
    if parent.faults:
        return {}
    for path in (("vmBackup",), ("vmstorage", "vmBackup")):
        if dig(spec, *path) is not None:
            parent.refuse("is not supported, and leaving it out would end the backups silently.", *path)
    for component in components_of(kube_object, spec):
        with parent.at(*component.path):
            check_ports(component.section, parent)  # Nothing can be made without them, so this is never skipped.
    if not parent.faults:
        parent.version = version_of(spec)
    if not kube_object.asks_to_skip_validation:
        check_license(spec, parent)
        CHECKS[kube_object.kind](spec, parent)
        for component in components_of(kube_object, spec):
            check_component(component, spec, parent)
    return spec
