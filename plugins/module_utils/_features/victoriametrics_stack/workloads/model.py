"""What one parent gives."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...._base.data import Manifest
from ..core.results import Configuration


@dataclass
class Workload:
    manifest: Manifest
    program: str
    stage: int = 0  # a workload is touched only when those of earlier stages are ready
    most_replicas: int | None = None  # if a HorizontalPodAutoscaler owns its replicas
    max_unavailable: int | str = 1  # while a StatefulSet's pods are replaced

    @property
    def is_autoscaled(self) -> bool:
        return self.most_replicas is not None


@dataclass
class Children:
    """A parent whose configuration has problems gets nothing else, so that what is stored for it stays."""

    configuration: Configuration
    objects: list[Manifest] = field(default_factory=list)
    workloads: list[Workload] = field(default_factory=list)  # their manifests are among the objects
    status: Manifest = field(default_factory=dict)
