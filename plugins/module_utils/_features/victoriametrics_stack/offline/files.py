"""Turns a folder of objects into the programs' files."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...._base.data import Manifest, some_of
from ...._base.documents import ReadFile
from ...._base.errors import InputError
from ...victoriametrics.folders import check_folders
from ..core.marks import HIDDEN, masked
from ..core.objects import Inventory, KubeObject, Problem
from ..core.results import Configuration
from ..core.scope import Run
from ..core.settings import Settings
from ..stack import PARENTS, SELECTED_KINDS, all_problems, configuration, is_active
from .folder import Change, File, Folder
from .inputs import Inputs, default_parents
from .program_validator import ProgramValidator

PASSWORDS = "passwords.json"
_KINDS = [kind for kind, parent in PARENTS.items() if parent.selects]
_NOT_SHOWN = f"{HIDDEN}\n"


@dataclass
class ConfigFiles:
    src: Path
    dest: Path
    installed_at: Path  # where the programs will find `dest`
    settings: Settings
    validator: ProgramValidator
    warn: Callable[[str], None]
    programs: list[Manifest] = field(default_factory=list)
    problems: list[Manifest] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # the parents' own problems
    _files: dict[str, File] = field(default_factory=dict)
    _kept_folders: set[str] = field(default_factory=set)  # of parents that failed or are paused
    _defaults: list[KubeObject] = field(default_factory=list)

    def update(self, read_file: ReadFile, check_mode: bool) -> list[Change]:
        check_folders(self.src, self.dest)
        folder = Folder(self.dest)
        inputs = Inputs(self.warn)
        inventory = inputs.read(self.src, self.dest, read_file)
        self._defaults = default_parents(inventory)
        parents = [*self._defaults, *(parent for kind in _KINDS for parent in inventory.of_kind(kind))]
        run = Run(inventory, self.settings, self.warn, lambda parent: str(self.installed_at / self._folder_of(parent)))
        run.passwords = _stored_passwords(folder)
        results = [self._add_parent(parent, run) for parent in parents if is_active(parent)]
        self._kept_folders.update(self._folder_of(parent) for parent in parents if not is_active(parent))
        self._report(results, inputs, inventory)
        if not parents:
            inputs.gaps.append(f"{self.src} holds nothing to make a configuration of")
            self.warn(f"{inputs.gaps[-1]}.")
        files = {**_passwords_file(run, inventory, keeps_all=bool(inputs.gaps)), **self._files}

        def stays(name: str) -> bool:
            return bool(inputs.gaps) or name.partition("/")[0] in self._kept_folders

        if inputs.gaps and set(folder.entries) - set(files):
            self.warn(f"Nothing was deleted from {self.dest}, because {inputs.gaps[0]}.")
        changes = folder.plan(files, stays)
        if not check_mode:
            folder.carry_out(changes, files, stays)
        return changes

    def _folder_of(self, parent: KubeObject) -> str:
        kind = parent.kind.lower()
        return kind if parent in self._defaults else f"{kind}_{parent.namespace}_{parent.name}"

    def _add_parent(self, parent: KubeObject, run: Run) -> Configuration:
        result, check = self.validator.validated(configuration(parent, run), run)
        folder = self._folder_of(parent)
        if result.problems:
            self._kept_folders.add(folder)
            return result
        # A program may reload at any moment, so what a document names is written before the document.
        named = {**{f"tls/{name}": content for name, content in result.tls_files.items()}, **result.extra_files}
        self._files.update({f"{folder}/{name}": File(content, _NOT_SHOWN) for name, content in named.items()})
        names = [f"{folder}/{document.key.removesuffix('.gz')}" for document in result.documents]
        for name, document in zip(names, result.documents):
            self._files[name] = File(document.text.encode(), run.writer.text(masked(document.data)))
        identity = {"kind": parent.kind, "namespace": parent.namespace, "name": parent.name}
        paths = {"folder": str(self.dest / folder), "documents": [str(self.dest / name) for name in names]}
        self.programs.append({**identity, **paths, "checked_by": check})
        return result

    def _report(self, results: list[Configuration], inputs: Inputs, inventory: Inventory) -> None:
        def described(problem: Problem) -> str:
            return ": ".join(filter(None, [inputs.origin_of(problem), str(problem)]))

        for problem in [*inputs.problems, *all_problems(results)]:
            self.problems.append({**problem._asdict(), "origin": inputs.origin_of(problem)})
            if problem.kind in PARENTS:
                self.failures.append(described(problem))
            else:
                self.warn(f"{described(problem)} The object was left out.")
        selected = {each for result in results for each, problems in result.verdicts}
        unselected = [str(each) for kind in SELECTED_KINDS for each in inventory.of_kind(kind) if each not in selected]
        if unselected and not self._kept_folders:
            self.warn(f"No parent selects {some_of(unselected)}.")


def _stored_passwords(folder: Folder) -> dict[str, str]:
    with suppress(ValueError, AttributeError):
        passwords: dict[str, str] = json.loads(folder.read(PASSWORDS) or "{}")
        if all(password and isinstance(password, str) for password in passwords.values()):
            return passwords
    raise InputError(f"{folder.path / PASSWORDS} is damaged. Restore it, or delete it to have new passwords made.")


def _passwords_file(run: Run, inventory: Inventory, keeps_all: bool) -> dict[str, File]:
    """A user who is broken for a while keeps the password, and one who is gone loses it."""
    users = {user.key for user in inventory.of_kind("VMUser")}
    passwords = {key: password for key, password in run.passwords.items() if keeps_all or key in users}
    text = json.dumps(passwords, indent=1, sort_keys=True) + "\n"
    return {PASSWORDS: File(text.encode(), _NOT_SHOWN)} if passwords else {}
