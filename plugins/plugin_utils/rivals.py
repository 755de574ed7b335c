"""Keeps a set to one writer. Two loop items or hosts that give it different input would prune each other's objects."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants

from ..module_utils._base.data import dig
from ..module_utils._base.errors import InputError
from ..module_utils._cluster.discovery import CONFIG_MAPS
from ..module_utils._features.converge.sets.parent import PARENT_PREFIX
from ..module_utils._options import CONNECTION_OPTIONS
from ..module_utils._task import ON_ITS_OWN, Module, Task
from .action import ClusterAction
from .chosen_cluster import chosen_cluster
from .run_records import note_and_compare, remembered
from .siblings import UNKNOWN, Sibling, Siblings

Options = Mapping[str, Any]
_INPUT = ("definition", "src", "template", "kustomize", "helm", "rules", "state")
_PROBE_SECONDS = 10
_ADVICE = "Give all the objects to one task, or give each an apply_set of its own."


class Rivals:
    """`sets_of` gives the options of each set for a task's arguments. `files_of` gives what stands for their files."""

    def __init__(
        self,
        action: ClusterAction,
        siblings: Siblings,
        sets_of: Callable[[Options], list[Any]],
        files_of: Callable[[Options, Sibling], Any],
    ) -> None:
        self._action = action
        self._siblings = siblings
        self._sets_of = sets_of
        self._files_of = files_of
        self._folder = Path(constants.DEFAULT_LOCAL_TMP)

    def has_met_one(self, options: Options, the_set: Any, files: Any) -> str | None:
        """Note this input, and return the refusal if a sibling has already given the set another."""
        given = [_input_of(options), files]
        if note_and_compare(self._folder, [self._siblings.place, the_set], self._siblings.name, given):
            return _refusal(options, "an earlier item of this loop, or another host of this play,")
        return None

    def foresees_one(self, options: Options, set_uid: str) -> str | None:
        """Return the refusal if a sibling is going to give the set another input. It may ask the sibling's cluster."""
        if any(self._is_rival(sibling, options, set_uid) for sibling in self._siblings.of_loops()):
            return _refusal(options, "another item of this loop")
        # A host that is reached by SSH uses that machine's kubeconfig, which cannot be read from here.
        if self._action._connection.transport == "local":
            for sibling in self._siblings.on_other_hosts():
                if self._is_rival(sibling, options, set_uid):
                    return _refusal(options, f"the host {sibling.host}, which reaches the same cluster,")
        return None

    def _is_rival(self, sibling: Sibling, options: Options, set_uid: str) -> bool:
        me = self._siblings.own
        own = next(self._same_set_for(me, options), options)
        for theirs in self._same_set_for(sibling, options):
            has_same_options = _input_of(theirs) == _input_of(own)
            if has_same_options and not own.get("template"):
                continue
            route = self._route(sibling, theirs)
            if not route or (route != self._route(me, own) and self._uid_at(route, options, sibling) != set_uid):
                continue
            if not has_same_options or self._files_of(theirs, sibling) != self._files_of(own, me):
                return True
        return False

    def _same_set_for(self, sibling: Sibling, options: Options) -> Iterator[Options]:
        try:
            sets = self._sets_of(self._siblings.arguments_of(sibling))
        except InputError:
            return  # That sibling fails by itself.
        yield from (
            each for each in sets if all(each.get(key) == options.get(key) for key in ("apply_set", "namespace"))
        )

    def _route(self, sibling: Sibling, options: Options) -> dict[str, Any] | None:
        """Return all that chooses the sibling's cluster, or None if that is not known."""
        try:
            chosen = chosen_cluster(sibling.variables, sibling.templar)
        except InputError:
            return None
        connection = {**{name: value for name, value in options.items() if name in CONNECTION_OPTIONS}, **chosen}
        environment = self._siblings.environment_of(sibling)
        task = self._action._task
        is_reached_alike = task.delegate_to or all(
            sibling.variables.get(name) == self._siblings.own.variables.get(name)
            for name in ("ansible_connection", "ansible_user")
        )
        if not is_reached_alike or any(each is UNKNOWN for each in (*connection.values(), *environment)):
            return None
        return {"connection": connection, "environment": environment}

    def _uid_at(self, route: Mapping[str, Any], options: Options, sibling: Sibling) -> str:
        """A cluster is known by the uid of the set's parent. One that does not answer is another cluster."""
        named = {key: options[key] for key in ("apply_set", "namespace")}

        def ask() -> str:
            action = self._action
            task = action._task.copy()
            task.args = {**route["connection"], **named, "request_timeout": _PROBE_SECONDS}
            task.environment = route["environment"]
            probe = _Probe(task, action._connection, action._play_context, action._loader, sibling.templar, None)
            return str(probe.run(task_vars=dict(sibling.variables)).get("uid", ""))

        return remembered(self._folder, [self._siblings.place, route, named], ask)


def file_stamps(paths: list[str]) -> list[Any]:
    """Return what changes when a task between two items of a loop writes one of the files anew."""
    files = [Path(folder, name) for path in paths for folder, folders, names in os.walk(path) for name in names]
    return [
        (file, file.stat().st_size, file.stat().st_mtime_ns) for file in [*map(Path, paths), *files] if file.is_file()
    ]


def _parent_uid(task: Task) -> dict[str, Any]:
    parent = task.cluster.get(CONFIG_MAPS, task.params["namespace"], PARENT_PREFIX + task.params["apply_set"])
    return {"uid": dig(parent, "metadata", "uid", default="")}


class _Probe(ClusterAction):
    module = Module("converge", _parent_uid)
    mode = ON_ITS_OWN

    def _is_local(self, task_vars: Mapping[str, Any]) -> bool:
        return True


def _input_of(options: Options) -> list[Any]:
    return [options.get(name) or None for name in _INPUT]


def _refusal(options: Options, who: str) -> str:
    return (
        f"Nothing was pruned: {who} gives the apply_set {options.get('apply_set')} another input, and each would "
        f"delete the other's objects. {_ADVICE}"
    )
