# Copyright (c) the steadystate.k8s contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: objects
short_description: Read any objects, in a template
version_added: 0.3.0
description:
  - Takes the options of the lookup C(kubernetes.core.k8s), and the connection options of the modules, as keywords.
  - A lookup sees neither C(module_defaults) nor a task's C(environment). It does follow C(reconcile_kubeconfig) and
    C(reconcile_context), under the role that they belong to.
  - It returns the values of Secrets, so give a task that could print them C(no_log).
author:
  - The steadystate.k8s contributors (!UNKNOWN)
options:
  kind:
    description: The kind, by any name that kubectl takes. One that the server lacks is an error.
    type: str
  api_version:
    description: The API version. Without it, the first group that has the kind is taken.
    type: str
  resource_name:
    description: The name of one object. Without O(namespace), it is looked for in the context's namespace.
    type: str
  namespace:
    description: Where to look. Without it, a list is of all namespaces.
    type: str
  label_selector:
    description: A label selector.
    type: str
  field_selector:
    description: A field selector.
    type: str
  resource_definition:
    description: A manifest that names the object, in place of the options above.
    type: dict
  src:
    description: A file whose first manifest names the object.
    type: str
  cluster_info:
    description: In place of objects, return the names of the API groups, or the server's version under C(kubernetes).
    type: str
    choices: [api_groups, version]
"""

EXAMPLES = r"""
- name: Show the names of the namespaces
  ansible.builtin.debug:
    msg: "{{ query('steadystate.k8s.objects', kind='Namespace') | map(attribute='metadata.name') }}"

- name: Find out whether this is OpenShift
  ansible.builtin.set_fact:
    is_openshift: "{{ 'route.openshift.io' in lookup('steadystate.k8s.objects', cluster_info='api_groups') }}"
"""

RETURN = r"""
_raw:
  description: The objects. With C(query) they are always a list, and with C(lookup) a single one is returned as it is.
  type: list
  elements: dict
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils._base.data import dig, plain
from ..module_utils._base.documents import load
from ..module_utils._base.errors import InputError
from ..module_utils._cluster.host_environment import HostEnvironment
from ..module_utils._options import CONNECTION_OPTIONS
from ..module_utils._task import Module, Task, redacted_result
from ..modules.object_info import MODULE
from ..plugin_utils.chosen_cluster import chosen_cluster
from ..plugin_utils.search_path import users_folders
from ..plugin_utils.vaults import decrypted_kubeconfigs, read_file

_NAMES = {"resource_name": "name", "label_selector": "label_selectors", "field_selector": "field_selectors"}
_OWN = ("kind", "api_version", "namespace", *_NAMES, "resource_definition", "src", "cluster_info")
_CONNECTION = {name for key, spec in CONNECTION_OPTIONS.items() for name in (key, *spec.get("aliases", ()))}


def _api_groups(task: Task) -> dict[str, Any]:
    groups = (version.partition("/")[0] for version in task.cluster.discovery.api_versions())
    return {"resources": [["", *dict.fromkeys(groups)]]}


_CLUSTER_INFO = {
    "api_groups": Module("cluster_info", _api_groups),
    "version": Module("cluster_info", lambda task: {"resources": [{"kubernetes": task.cluster.version_info()}]}),
}


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Mapping[str, Any] | None = None, **options: Any) -> list[Any]:
        try:
            if terms or options.keys() - {*_OWN, *_CONNECTION}:
                raise InputError(f"It takes only the connection options and these keywords: {', '.join(_OWN)}.")
            result = self._result(plain(options, drop_nulls=True), variables or {})
        except InputError as error:
            result = redacted_result({"failed": True, "msg": str(error)}, options)
        for warning in result.get("warnings", ()):
            Display().warning(warning)
        if result.get("failed") or result.get("api_found") is False:
            raise AnsibleLookupError(f"objects: {result['msg']}")
        return list(result["resources"])

    def _result(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        connection = {name: options[name] for name in _CONNECTION & options.keys()}
        connection = {**chosen_cluster(variables, self._templar), **connection}
        host_environment = self._host_environment(connection.get("kubeconfig"), variables)
        if "cluster_info" not in options:
            return MODULE.run({**connection, **self._query(options, variables)}, host_environment=host_environment)
        if str(options["cluster_info"]) not in _CLUSTER_INFO:
            raise InputError(f"cluster_info must be one of {', '.join(_CLUSTER_INFO)}.")
        return _CLUSTER_INFO[options["cluster_info"]].run(connection, host_environment=host_environment)

    def _query(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        query: dict[str, Any] = {
            name: options[name] for name in ("kind", "api_version", "namespace") if name in options
        }
        query.update({_NAMES[name]: options[name] for name in _NAMES.keys() & options.keys()})
        paths = (
            [self.find_file_in_search_path(variables, "files", options["src"]) or options["src"]]
            if "src" in options
            else []
        )
        documents = load(options.get("resource_definition"), paths, Display().warning, self._read_file)
        if documents:
            manifest = documents[0].manifest
            named = {"kind": manifest.get("kind"), "api_version": manifest.get("apiVersion")}
            named.update({key: dig(manifest, "metadata", key) for key in ("name", "namespace")})
            query.update({key: value for key, value in named.items() if value})
        return query

    def _host_environment(self, kubeconfig: Any, variables: Mapping[str, Any]) -> HostEnvironment:
        search_path = [*map(str, variables.get("ansible_search_path", ())), self._loader.get_basedir()]
        folders = [*users_folders(search_path), "."]
        decrypted = decrypted_kubeconfigs(kubeconfig, folders, self._loader) if isinstance(kubeconfig, str) else {}
        return HostEnvironment(constants.DEFAULT_LOCAL_TMP, kubeconfig_folders=folders, decrypted=decrypted)

    def _read_file(self, path: Path) -> bytes:
        return read_file(path, self._loader)
