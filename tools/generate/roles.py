"""Each controller's role, and the variables of the role reconcile."""

from __future__ import annotations

import re
from typing import Any

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import REGISTRY, Entry
from ansible_collections.steadystate.k8s.plugins.module_utils._manager.variables import (
    RECONCILE,
    SETS,
    Variable,
    switch_of,
    task_with_options,
    variables_of,
)
from tools.generate import NOTICE
from tools.generate.plugin_docs import documentation_of, options_of
from tools.generate.yaml_text import HEADER, as_file, as_yaml

_ONE_LINE = 1000  # a width that keeps a template on its line
_RECONCILE_ABOUT = {
    "short_description": "Run every enabled controller once, and report",
    "description": [
        "Checks every setting, then runs the controllers in a fixed order. One that fails stops no other, and fails "
        "the run at its end.",
        "The outcome is left in C(reconcile_result), and published to the calling job as C(reconcile).",
    ],
}
_CLUSTER_VARIABLES = {
    "reconcile_kubeconfig": "The cluster's kubeconfig, as a path or a mapping. Unset, it is found as for any module.",
    "reconcile_context": "The kubeconfig's context, if not its current one.",
}
_README = """\
# {name}

<!-- {notice} -->

{about}.

`ansible-doc -t role steadystate.k8s.{name}` lists its variables, and [the manual](../../docs/{page}) has the rest.
"""


def files() -> dict[str, str]:
    generated = {f"roles/{entry.name}/{name}": text for entry in REGISTRY for name, text in _role(entry).items()}
    generated[f"roles/{RECONCILE}/defaults/main.yml"] = _reconcile_defaults()
    generated[f"roles/{RECONCILE}/meta/argument_specs.yml"] = as_file({"argument_specs": {"main": specs()[RECONCILE]}})
    return generated


def specs() -> dict[str, dict[str, Any]]:
    """Return each role's argument spec."""
    return {**{entry.name: _controller_spec(entry.name) for entry in REGISTRY}, RECONCILE: _reconcile_spec()}


def _role(entry: Entry) -> dict[str, str]:
    name = entry.name
    about = documentation_of(name)["short_description"]
    arguments = {variable.option: _argument(variable) for variable in variables_of(name)}
    if "missing_crds" in options_of(name):
        arguments["missing_crds"] = "{{ __reconcile_missing_crds | default('fail') }}"
    module, arguments = task_with_options(name, arguments)
    task = {"name": about, f"steadystate.k8s.{module}": arguments, "register": f"{name}_result"}
    galaxy_info = {
        "author": "The steadystate.k8s contributors",
        "description": f"{about}.",
        "license": "GPL-3.0-or-later",
        "min_ansible_version": "2.18",
        "standalone": False,
    }
    dependency = {"role": "steadystate.k8s.check_variables", "__check_variables_role": name}
    return {
        "README.md": _README.format(name=name, notice=NOTICE, about=about, page=entry.page),
        "defaults/main.yml": as_file(_defaults(name)),
        "tasks/main.yml": as_file([task], _ONE_LINE),
        "meta/main.yml": as_file({"galaxy_info": galaxy_info, "dependencies": [dependency]}),
        "meta/argument_specs.yml": as_file({"argument_specs": {"main": _controller_spec(name)}}),
    }


def _argument(variable: Variable) -> str:
    """Return the template that does in the role what `Variable.is_left_out` does in the plan."""
    if not variable.is_left_out(None):
        return f"{{{{ {variable.name} }}}}"
    if variable.default is None:
        return f"{{{{ omit if {variable.name} is none else {variable.name} }}}}"
    return f"{{{{ {variable.name} or omit }}}}"


def _defaults(role: str) -> dict[str, Any]:
    return {variable.name: variable.role_default for variable in variables_of(role)}


def _reconcile_defaults() -> str:
    """The role includes the controllers' tasks without their roles, so it has their defaults too."""
    defaults = _defaults(RECONCILE)
    for entry in REGISTRY:
        defaults.update(_defaults(entry.name))
    lines = [
        line if line.startswith(RECONCILE) else f"{line}  # noqa: var-naming[no-role-prefix]"
        for line in as_yaml(defaults).splitlines()
    ]
    return "\n".join([f"---\n{HEADER.rstrip()}", *lines, ""])


def _controller_spec(name: str) -> dict[str, Any]:
    return {
        "short_description": documentation_of(name)["short_description"],
        "description": f"Runs M(steadystate.k8s.{name}), and leaves its result in C({name}_result).",
        "options": {variable.name: _documented(variable, name, name) for variable in variables_of(name)},
    }


def _reconcile_spec() -> dict[str, Any]:
    switches = {switch_of(entry.name): f"Whether to run the controller C({entry.name})." for entry in REGISTRY}
    described = {**switches, **_CLUSTER_VARIABLES}
    options = {
        variable.name: {"description": described[variable.name], **variable.role_spec}
        if variable.name in described
        else _documented(variable, RECONCILE, "reconcile_plan")
        for variable in variables_of(RECONCILE)
    }
    return {**_RECONCILE_ABOUT, "options": options}


def _documented(variable: Variable, role: str, module: str) -> dict[str, Any]:
    option = options_of(SETS if variable.name == SETS else module)[variable.option]
    given = option["description"]
    sentences = [given] if isinstance(given, str) else list(given)
    if variable.follows:
        sentences.append(f"It follows C({variable.follows}) until it is set.")
    if "suboptions" in option:
        sentences.append(f"M(steadystate.k8s.{module}) describes its keys.")
    description = [re.sub(r"\bO\(", f"C({role}_", sentence) for sentence in sentences]
    return {"description": description, **variable.role_spec}
