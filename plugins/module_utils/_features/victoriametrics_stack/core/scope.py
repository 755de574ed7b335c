"""What is known while one object is gone through: where we are in it, and what has been found."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property

from ...._base.consent import Loss
from ...._base.field_tables import FieldScope
from ...._base.memo import Memo
from ...._base.yaml_writer import YamlWriter
from .objects import KubeObject, Problem, Source
from .platform import Platform
from .settings import Settings
from .versions import Version, why_unsupported
from .yaml_text import program_writer

MOST_PROBLEMS = 20  # for one object, and as many warnings
# One Secret or selector may be written once for each item of a list, so a small object can give a huge text.
MAX_TEXT_BYTES = 16 * 2**20


@dataclass
class Run:
    source: Source | None  # without one, objects are only validated
    settings: Settings
    warn: Callable[[str], None]
    # Offline, this returns the folder of a parent's files. The limits of Secrets and ConfigMaps then do not apply.
    folder_of: Callable[[KubeObject], str] | None = None
    randomness: random.Random = field(default_factory=random.SystemRandom)
    passwords: dict[str, str] = field(default_factory=dict)  # the generated ones, by the VMUser's key
    refused: Mapping[KubeObject, str] = field(default_factory=dict)  # the objects that a real program has refused
    values: dict[tuple[str, ...], bytes] = field(
        default_factory=dict
    )  # of Secrets and ConfigMaps, once read and trimmed
    platform: Platform = field(default_factory=Platform)
    memo: Memo | None = None  # With one, a scrape configuration's `data` may lack its jobs. Its text is whole.
    spells_out_defaults: bool = True  # false gives shorter manifests, at the price of a dry run when they are applied

    @cached_property
    def writer(self) -> YamlWriter:
        return program_writer(self.settings.allowed_env_placeholders)

    @cached_property
    def version_without_parent(self) -> Callable[[str], Version]:
        return cache(self.settings.version_without_parent)


class Scope(FieldScope):
    """A fault is recorded and the work goes on, so that one run finds several. Then the result must not be used."""

    def __init__(self, kube_object: KubeObject, run: Run, program: str, is_parent: bool = True) -> None:
        super().__init__("spec")
        self.kube_object = kube_object
        self.run = run
        self.program = program
        self.version = run.version_without_parent(program)  # of the program that will read the result
        self.is_parent = is_parent
        self.tls_folder = ""
        self.denies_files: bool | None = None  # of a parent: what it says of its selected objects
        self.file_ban = ""  # why it may name no file, as the rest of a sentence
        self.checks_languages = not (run.settings.allow_skip_validation and kube_object.asks_to_skip_validation)
        self.reads = run.source is not None
        self.has_read = False  # whether it has asked for another object
        self._warnings = 0
        self._text_bytes = 0
        self.problems: list[Problem] = []
        self.unread_faults = 0  # those that say only that the run may not read something
        self.lacks_trust = False  # whether a fault would go if its parent were trusted
        self.is_carried = False  # It stands for what the parent has loaded of an object.
        self.notes: list[str] = []  # for its status
        self.losses: list[Loss] = []  # what the parent's new configuration would drop
        self.beyond_trust: list[KubeObject] = []  # what the parent selects in other namespaces, and may not have
        self.files: dict[str, bytes] = {}  # TLS files, by name
        self.extra_files: dict[str, bytes] = {}  # offline, what a pod would mount, by path
        if kube_object in run.refused:
            self.refuse(run.refused[kube_object])
        elif fault := kube_object.first_fault():
            self._record(*fault)

    def scope_of(self, kube_object: KubeObject) -> Scope:
        scope = Scope(kube_object, self.run, self.program, is_parent=False)
        scope.tls_folder = self.tls_folder
        scope.version = self.version
        namespace = kube_object.namespace
        is_trusted = namespace == self.kube_object.namespace or self.run.settings.trusts(namespace)
        if self.denies_files:
            scope.file_ban = "the parent's arbitraryFSAccessThroughSMs.deny forbids that."
        elif self.denies_files is None and not is_trusted:
            scope.file_ban = f"{namespace} is neither the parent's namespace nor among trusted_namespaces."
        return scope

    @property
    def is_plain(self) -> bool:
        """Whether it has read nothing, and given nothing but its text."""
        return not (self.has_read or self.faults or self._warnings or self.notes or self.files or self.extra_files)

    def refuse(self, fault: str, *steps: str | int) -> None:
        self._record(self.field(*steps), fault)

    def refuse_unread(self, fault: str) -> None:
        self.unread_faults += 1
        self.refuse(fault)

    def note(self, sentence: str) -> None:
        """Say it in the parent's status, and warn."""
        if sentence not in self.notes:
            self.notes.append(sentence)
            self.run.warn(f"{self.kube_object}: {sentence}")

    def drop_unknown_field(self) -> None:
        self.warn("is not a known field, and was dropped.")

    def refuse_name(self, fault: str) -> None:
        self._record("metadata.name", fault)

    def warn(self, text: str, *steps: str | int) -> None:
        self._warnings += 1
        if self._warnings <= MOST_PROBLEMS:
            self.run.warn(f"{self.kube_object}: {self.field(*steps)} {text}")

    def has_room_for(self, size: int) -> bool:
        """Count text that is about to be made. Past the limit, record a fault of the whole object."""
        self._text_bytes += size
        if self._text_bytes > MAX_TEXT_BYTES:
            self._record("spec", f"gives more than the limit of {MAX_TEXT_BYTES // 2**20} MiB of text.")
        return self._text_bytes <= MAX_TEXT_BYTES

    def needs(self, feature: str, *steps: str | int) -> None:
        """Record a fault if the program's version or edition lacks the feature."""
        if not self.types_only and (why := why_unsupported(feature, self.program, self.version)):
            self.refuse(why, *steps)

    @contextmanager
    def unread(self, types_only: bool = False) -> Iterator[None]:
        """Go through fields without reading what they name. With `types_only`, they need not make sense either."""
        before = self.reads, self.types_only
        self.reads = False
        self.types_only = types_only or self.types_only
        try:
            yield
        finally:
            self.reads, self.types_only = before

    @contextmanager
    def checking_types_only(self) -> Iterator[None]:
        with self.unread(types_only=True):
            yield

    def _record(self, path: str, fault: str) -> None:
        self.faults += 1
        if len(self.problems) < MOST_PROBLEMS:
            kube_object = self.kube_object
            problem = Problem(kube_object.kind, kube_object.namespace, kube_object.name, path, f"{path} {fault}")
            if problem not in self.problems:
                self.problems.append(problem)
