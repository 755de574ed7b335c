"""What a generator returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...._base.consent import Loss
from ...._base.data import Manifest
from .objects import KubeObject, Problem
from .scope import Scope
from .trust import settle_confinement
from .yaml_text import compressed


@dataclass
class Document:
    """One key of a Secret or ConfigMap in the parent's namespace."""

    kind: str
    name: str
    key: str
    data: Any
    text: str
    is_compressed: bool = False
    labels: dict[str, str] = field(default_factory=dict)
    source: KubeObject | None = None  # offline, each VMRule has a document of its own

    @cached_property
    def content(self) -> bytes:
        return compressed(self.text) if self.is_compressed else self.text.encode()


@dataclass
class Configuration:
    """A parent that has problems gets nothing else, so that what is stored for it stays."""

    parent: KubeObject
    problems: list[Problem] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    tls_files: dict[str, bytes] = field(default_factory=dict)
    extra_files: dict[str, bytes] = field(default_factory=dict)
    verdicts: list[tuple[KubeObject, list[Problem]]] = field(default_factory=list)  # for each selected object
    credential_secrets: list[Manifest] = field(default_factory=list)  # to be created before the documents
    notes: list[str] = field(default_factory=list)  # for the parent's status
    losses: list[Loss] = field(default_factory=list)  # what the documents drop, unless that is confirmed
    remarks: dict[KubeObject, str] = field(default_factory=dict)  # for the status of a selected object that is loaded
    lacks_trust: bool = False  # That is among its problems.

    @classmethod
    def of(cls, parent: Scope, documents: list[Document], selected_objects: list[Scope]) -> Configuration:
        if not parent.faults:
            settle_confinement(parent, selected_objects)
        if parent.faults:
            return cls(parent.kube_object, parent.problems, lacks_trust=parent.lacks_trust)
        files = {
            name: value
            for scope in (parent, *selected_objects)
            if not scope.faults
            for name, value in scope.files.items()
        }
        verdicts = [
            (selected.kube_object, selected.problems) for selected in selected_objects if not selected.is_carried
        ]
        return cls(
            parent.kube_object,
            documents=documents,
            tls_files=files,
            extra_files=parent.extra_files,
            verdicts=verdicts,
            notes=parent.notes,
            losses=parent.losses,
            remarks={each.kube_object: " ".join(each.notes) for each in selected_objects if each.notes},
        )

    @property
    def all_problems(self) -> list[Problem]:
        return [*self.problems, *(problem for selected, problems in self.verdicts for problem in problems)]


def base_name(parent: KubeObject, spec: Manifest) -> str:
    return parent.name if spec.get("useLegacyNaming") else f"{parent.kind.lower()}-{parent.name}"
