"""Reads `--settings`, which holds the roles' own variables, into each controller's arguments."""

from __future__ import annotations

import difflib
import importlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....module_utils._base.data import check_namespaces, plain, type_name
from ....module_utils._base.errors import InputError
from ....module_utils._base.options import checked
from ....module_utils._base.redaction import Redactor, shown
from ....module_utils._base.yaml_reader import read_documents
from ....module_utils._controller.controller import Arguments, Controller
from ....module_utils._manager.registry import CONTROLLERS, REGISTRY, chosen
from ....module_utils._manager.variables import COMMON_NAMESPACES, RECONCILE, Variable, variables_of
from ....module_utils._options import CONNECTION_OPTIONS

MOST_BYTES = 4 * 2**20
_FEATURES = f"{Controller.__module__.rpartition('._controller')[0]}._features"
_TEMPLATE = re.compile(r"\{\{|\{%")
# As the playbook `defaults` writes it.
_FOLLOWS = re.compile(r"\{\{\s*reconcile_namespaces\s*(\|\s*default\(\[\]\)\s*)?\}\}")
_PLAYBOOKS_OWN = re.compile(r"ansible_\w+|reconcile_hosts")


def module_of(name: str) -> str:
    [entry] = [each for each in REGISTRY if each.name == name]
    return f"{_FEATURES}.{entry.package or f'{name}.controller'}"


def controller_named(name: str) -> Controller[Any]:
    controller: Controller[Any] = importlib.import_module(module_of(name)).CONTROLLER
    return controller


@dataclass(frozen=True)
class SettingsFile:
    values: Mapping[str, Any]
    origin: str = "--settings"

    @classmethod
    def read(cls, path: str, namespaces: list[str]) -> SettingsFile:
        """`namespaces`, from the flag, take the place of reconcile_namespaces."""
        origin = f"--settings {path}" if path else "--settings"
        values = _variables_in(path, origin) if path else {}
        known = [variable.name for role in (RECONCILE, *CONTROLLERS) for variable in variables_of(role)]
        for name in values:
            if name not in known and not _PLAYBOOKS_OWN.fullmatch(name):
                hint = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, known, 1))
                raise InputError(f"{origin}: {shown(name)} is not a variable of any role.{hint}")
        return cls({**values, **({COMMON_NAMESPACES: namespaces} if namespaces else {})}, origin)

    def common(self, option: str) -> Any:
        """Return a variable of the role reconcile."""
        [variable] = [each for each in variables_of(RECONCILE) if each.name == f"{RECONCILE}_{option}"]
        return self._value(variable)

    @property
    def disabled(self) -> list[str]:
        names = self.common("disabled_controllers")
        try:
            return [name for name in CONTROLLERS if name not in chosen({}, names)]
        except InputError as error:
            raise InputError(f"{self.origin}: {error}") from None

    def arguments_of(self, name: str) -> dict[str, Any]:
        """Return what the controller's module would get from its role."""
        own = {variable.option: self._value(variable) for variable in variables_of(name)}
        return {**dict.fromkeys(CONNECTION_OPTIONS), "missing_crds": "skip", **own}

    def parsed(self, name: str, warnings: list[str]) -> Any:
        """Have the controller itself check its settings, and return them."""
        arguments = Arguments(self.arguments_of(name), (), lambda text: warnings.append(f"{name}: {text}"))
        try:
            return controller_named(name).parse(arguments)
        except InputError as error:
            raise InputError(f"{self.origin}: {name}: {Redactor(self.values)(str(error))}") from None

    def _value(self, variable: Variable) -> Any:
        value = self.values.get(variable.name, variable.default)
        if variable.follows and (variable.name not in self.values or _FOLLOWS.fullmatch(str(value))):
            return check_namespaces(self.common("namespaces"), f"{self.origin}: {COMMON_NAMESPACES}")
        if any(map(_TEMPLATE.search, _strings_in(value))):
            raise InputError(f"{self.origin}: {variable.name} holds a template, which only Ansible can fill in.")
        if variable.is_left_out(value):
            return None
        return checked(variable.spec, value, f"{self.origin}: {variable.name}")


def _variables_in(path: str, origin: str) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{origin}: the file is over the limit of {MOST_BYTES // 2**20} MiB.")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{origin}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{origin}: the file is not UTF-8 text.") from None
    documents = [value for line, value in read_documents(text, origin, lambda warning: None) if value is not None]
    if len(documents) != 1:  # Ansible refuses an empty file too. Every default would take the place of what was meant.
        raise InputError(f"{origin}: the file holds {len(documents)} documents. Give one mapping of variables.")
    try:
        values = plain(documents[0])
    except InputError as error:
        raise InputError(f"{origin}: {error}.") from None
    if not isinstance(values, dict):
        raise InputError(f"{origin}: the file holds {type_name(values)}. Give a mapping of variables.")
    return values


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)
