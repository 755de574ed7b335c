"""A VM's children from manifests that a user gives, which no API server has checked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...._base.data import Manifest, describe, is_dns_label, is_terminating
from ...._base.errors import InputError, SteadyStateError
from ...._base.field_tables import FieldScope, typed
from ...._base.redaction import shown
from ..rules import API_VERSION
from .children import children_of
from .existing import POD, Existing, name_of
from .settings import SPECS, Settings
from .spec import Default, StringMap, converter_of

_OBJECT = converter_of(
    {
        "kind": Default(str, ""),
        "metadata": Default({"name": str, "namespace": str, "uid": str, "generation": int, "labels": StringMap()}, {}),
    }
)
_CONTAINER = {"ports": [{"containerPort": int}], "volumeDevices": [dict]}
_POD = converter_of({"spec": {"containers": [_CONTAINER]}})


def children_offline(given: Manifest, pools: Any, existing: Any, options: Mapping[str, Any]) -> list[Manifest]:
    if unknown := sorted(options.keys() - SPECS.keys()):
        raise InputError(f"{shown(unknown[0])} is not a setting. The settings are: {', '.join(SPECS)}.")
    settings = Settings.parse(options)
    vm = _named_object(given, "the input")
    if (vm.get("apiVersion"), vm["kind"]) != (API_VERSION, "VirtualMachine"):
        raise InputError(f"the input must be a VirtualMachine of {API_VERSION}.")
    pools_by_name = {name_of(pool): pool for pool in _neighbours(vm, pools, "pools")}
    children = Existing(_neighbours(vm, existing, "existing"))
    try:
        return [] if is_terminating(vm) else children_of(vm, pools_by_name, children, settings).manifests()
    except SteadyStateError as error:
        # A name that is not valid could be anything, a password too.
        is_named = is_dns_label(name_of(vm)) and is_dns_label(vm["metadata"].get("namespace", "default"))
        raise InputError(f"{describe(vm) if is_named else vm['kind']}: {error}", error.reason) from None


def _named_object(value: Any, field: str) -> Manifest:
    manifest: Manifest = _OBJECT(value, FieldScope(field))
    if "name" not in manifest["metadata"]:
        raise InputError(f"{field} has no metadata.name.")
    return _POD(manifest, FieldScope(field)) if manifest["kind"] == POD else manifest


def _neighbours(vm: Manifest, values: Any, option: str) -> list[Manifest]:
    """Return the objects, without those that name another namespace than the VM's."""
    given = typed(list)([] if values is None else values, FieldScope(option))
    objects = [_named_object(value, f"{option}[{index}]") for index, value in enumerate(given)]
    namespace = vm["metadata"].get("namespace")
    return [each for each in objects if not namespace or each["metadata"].get("namespace", namespace) == namespace]
