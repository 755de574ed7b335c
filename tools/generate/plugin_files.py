"""From each module's DOCUMENTATION: its argument spec, its action plugin, and its place in the action group."""

from __future__ import annotations

import subprocess
import sys
from typing import Any

from tools.control_plane.checkout import ROOT
from tools.generate import NOTICE
from tools.generate.plugin_docs import CONNECTION, documentation_of, fragment, options_of, plugins
from tools.generate.yaml_text import as_file

_SPEC_KEYS = ("type", "elements", "required", "choices", "default", "aliases")
# Ansible's documentation has no key for this. It takes some options for secrets by their names alone, which are none.
_NO_LOG = {"api_key": True, "password": True, "client_key": False, "password_validity": False}
_ACTION = '''\
"""{notice}"""

from __future__ import annotations

from ..modules.{name} import MODULE
from ..plugin_utils.action import ClusterAction


class ActionModule(ClusterAction):
    module = MODULE
'''
_OPTIONS = '''\
"""The modules' argument specs.

{notice}
"""

from __future__ import annotations

from typing import Any

CONNECTION_OPTIONS: dict[str, Any] = {connection!r}
OFFLINE_MODULES = {offline!r}
OPTIONS: dict[str, dict[str, Any]] = {options!r}
'''


def files() -> dict[str, str]:
    names = list(plugins("modules"))
    online = [name for name in names if CONNECTION in documentation_of(name).get("extends_documentation_fragment", [])]
    connection = _argument_spec(fragment(CONNECTION)["options"])
    options = _OPTIONS.format(
        notice=NOTICE,
        connection=connection,
        offline=tuple(name for name in names if name not in online),
        options={name: _argument_spec(options_of(name)) for name in names},
    )
    return {
        "plugins/module_utils/_options.py": _formatted(options),
        "meta/runtime.yml": as_file({"requires_ansible": ">=2.18.0", "action_groups": {"cluster": online}}),
        **{f"plugins/action/{name}.py": _ACTION.format(notice=NOTICE, name=name) for name in names if _is_plain(name)},
    }


def _is_plain(module: str) -> bool:
    """Whether the module has no action plugin that was written by hand."""
    path = ROOT / "plugins" / "action" / f"{module}.py"
    return not path.exists() or NOTICE in path.read_text(encoding="utf-8")


def _argument_spec(options: dict[str, Any]) -> dict[str, Any]:
    return {name: _option_spec(name, option) for name, option in options.items()}


def _option_spec(name: str, option: dict[str, Any]) -> dict[str, Any]:
    spec = {key: option[key] for key in _SPEC_KEYS if key in option}
    if "choices" in spec:
        spec["choices"] = list(spec["choices"])  # the documentation may map each choice to its description
    if name in _NO_LOG:
        spec["no_log"] = _NO_LOG[name]
    if "suboptions" in option:
        spec["options"] = _argument_spec(option["suboptions"])
    return spec


def _formatted(source: str) -> str:
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "generated.py"]
    return subprocess.run(command, input=source, cwd=ROOT, capture_output=True, text=True, check=True).stdout
