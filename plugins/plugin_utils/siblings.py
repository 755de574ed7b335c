"""Works out the arguments that a task has for the other items of its loops, and for the other hosts of its play.

Ansible tells an action only its own, so this evaluates the task again as it was written. That is a forecast: it cannot
know a fact that is set later.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible import template as ansible_template
from ansible.errors import AnsibleError
from ansible.parsing.mod_args import ModuleArgsParser

from ..module_utils._base.data import plain
from ..module_utils._base.errors import InputError
from ..module_utils._base.quick_dataclass import dataclass
from .version import COLLECTION_ROOT

UNKNOWN: Any = object()
_DEFAULTS = ("group/steadystate.k8s.cluster", "steadystate.k8s.converge")
# From ansible-core 2.19 on, a template must be marked as trusted.
_trusted = getattr(ansible_template, "trust_as_template", str)


@dataclass(frozen=True)
class Sibling:
    host: str
    variables: Mapping[str, Any]
    templar: Any
    loader: Any

    def value_of(self, written: Any) -> Any:
        """Return UNKNOWN if it cannot be evaluated."""
        try:
            return plain(self.templar.template({"value": written})).get("value")
        except (AnsibleError, InputError):
            return UNKNOWN

    def with_variables(self, variables: Mapping[str, Any]) -> Sibling:
        # In ansible-core 2.18, the lookups of a copied templar would still see the original's variables.
        return replace(self, variables=variables, templar=ansible_template.Templar(self.loader, dict(variables)))


class Siblings:
    def __init__(self, task: Any, variables: Mapping[str, Any], templar: Any) -> None:
        self._task = task
        self.own = Sibling(str(variables.get("inventory_hostname", "localhost")), variables, templar, task.get_loader())
        self._lineage = list(_lineage(task))
        # Our own loops are over controllers, and not over inputs.
        self._loops = [each for each in reversed(self._lineage) if _loops(each) and not _is_ours(each)]

    @property
    def exist(self) -> bool:
        return bool(self._loops or self._other_hosts)

    @property
    def place(self) -> list[str]:
        """Name the task in a way that all siblings share. An include makes its tasks anew for each of them."""
        return [
            str(self._task.get_play()._uuid),
            *(each.get_path() for each in self._lineage if hasattr(each, "action")),
        ]

    @property
    def name(self) -> list[Any]:
        """Tell this one from its siblings."""
        return [self.own.host, *(self.own.variables.get(_loop_variable(each)) for each in self._loops)]

    def of_loops(self) -> Iterator[Sibling]:
        """An included file may set facts for each item, so there no fact counts as known."""
        own = self.own
        if any(each is not self._task for each in self._loops):
            facts = self._task.get_variable_manager()._nonpersistent_fact_cache.get(own.host, {})
            own = own.with_variables({name: value for name, value in own.variables.items() if name not in facts})
        for items in self._items(self.own, self._loops) if self._loops else ():
            if [own.host, *(items[_loop_variable(each)] for each in self._loops)] != _plain_or_same(self.name):
                sibling = own.with_variables({**own.variables, **items})
                if self._runs(sibling):
                    yield sibling

    def on_other_hosts(self) -> Iterator[Sibling]:
        manager = self._task.get_variable_manager()
        own_items = {name: self.own.variables.get(name) for name in map(_loop_variable, filter(_loops, self._lineage))}
        for name in self._other_hosts:
            variables = manager.get_vars(self._task.get_play(), manager._inventory.get_host(name), self._task)
            host = replace(self.own, host=name).with_variables({**variables, **own_items})
            for items in self._items(host, self._loops):
                if self._runs(sibling := host.with_variables({**host.variables, **items})):
                    yield sibling

    def arguments_of(self, sibling: Sibling) -> dict[str, Any]:
        written: dict[str, Any] = {}
        for key in _DEFAULTS:
            written.update(next((each[key] for each in reversed(self._task.module_defaults or []) if key in each), {}))
        written.update(ModuleArgsParser(self._task.get_ds(), self._task.collections).parse()[1])
        values = {name: sibling.value_of(value) for name, value in written.items()}
        for key in ("_variable_params", "_raw_params"):  # The task gives all its arguments as one template.
            if isinstance(whole := values.pop(key, None), dict):
                values = {**whole, **values}
        # ansible-core 2.18 leaves a placeholder for `omit`.
        return {name: value for name, value in values.items() if value not in (None, sibling.variables.get("omit"))}

    def environment_of(self, sibling: Sibling) -> list[Any]:
        own = (self._task.get_ds() or {}).get("environment") or []
        written = [*(self._task._parent.environment or []), *(own if isinstance(own, list) else [own])]
        return [sibling.value_of(each) for each in written]

    @property
    def _other_hosts(self) -> list[str]:
        hosts = [] if self._task.run_once else self.own.variables.get("ansible_play_hosts_all", [])
        return [str(name) for name in hosts if name != self.own.host]

    def _items(self, sibling: Sibling, loops: list[Any]) -> Iterator[dict[str, Any]]:
        """Yield the loop variables of each pass through the nested loops."""
        if not loops:
            yield {}
            return
        task = loops[0]
        items = sibling.value_of(task.loop)
        if task.loop_with and items is not UNKNOWN:
            terms = {"__lookup": task.loop_with, "__terms": items if isinstance(items, list) else [items]}
            with_terms = sibling.with_variables({**sibling.variables, **terms})
            items = with_terms.value_of(_trusted("{{ query(__lookup, *__terms) }}"))
        for index, item in enumerate(items if isinstance(items, list) else []):
            own = {_loop_variable(task): item}
            if task.loop_control and task.loop_control.index_var:
                own[task.loop_control.index_var] = index
            inside = sibling.with_variables({**sibling.variables, **own}) if loops[1:] else sibling
            yield from ({**own, **inner} for inner in self._items(inside, loops[1:]))

    def _runs(self, sibling: Sibling) -> bool:
        """A condition that cannot be evaluated counts as met."""
        conditions = [condition for each in self._lineage for condition in each.when or []]
        return all(
            sibling.value_of(_trusted(f"{{{{ true if ({each}) else false }}}}")) is not False for each in conditions
        )


def _plain_or_same(value: Any) -> Any:
    try:
        return plain(value)
    except InputError:
        return value


def _lineage(task: Any) -> Iterator[Any]:
    while task is not None:
        yield task
        task = task._parent


def _loops(task: Any) -> bool:
    return getattr(task, "loop", None) is not None or bool(getattr(task, "loop_with", None))


def _loop_variable(task: Any) -> str:
    return str(task.loop_control.loop_var if task.loop_control else "item")


def _is_ours(task: Any) -> bool:
    file = Path(task.get_path().rpartition(":")[0]).resolve()
    return any(file.is_relative_to((COLLECTION_ROOT / name).resolve()) for name in ("roles", "playbooks"))
