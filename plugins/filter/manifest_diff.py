"""The engine's comparison, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: manifest_diff
short_description: List where two Kubernetes objects differ
version_added: 0.1.0
description:
  - Compares as M(steadystate.k8s.converge) compares a live object with the server's dry run.
  - C(status) and the metadata that the server keeps for itself are left out. List order and empty maps count.
  - Known quantities compare by value, so C(0.5) equals C(500m). It needs no cluster, and so fills in no defaults.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
positional: after
options:
  _input:
    description: The object before.
    type: dict
    required: true
  after:
    description: The object after.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show what differs
  ansible.builtin.debug:
    msg: "{{ before | steadystate.k8s.manifest_diff(after) }}"
  vars:
    before: {apiVersion: v1, kind: ConfigMap, data: {colour: red}}
    after: {apiVersion: v1, kind: ConfigMap, data: {colour: blue}}
"""

RETURN = r"""
_value:
  description: JSON Pointers of the fields that differ, as in a module's C(changes). It holds no values, and is empty if none differ.
  type: list
  elements: str
"""

from typing import Any

from ..module_utils._base.data import Manifest, plain, type_name
from ..module_utils._base.errors import InputError
from ..module_utils._base.fields.compare import differences, pointer
from ..plugin_utils.filters import as_filter


def manifest_diff(before: Manifest, after: Any) -> list[str]:
    if not isinstance(after, dict):
        raise InputError(f"after must be a mapping, not {type_name(after)}.")
    return [
        pointer(location) for location in differences(plain(before, drop_nulls=True), plain(after, drop_nulls=True))
    ]


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"manifest_diff": as_filter(manifest_diff)}
