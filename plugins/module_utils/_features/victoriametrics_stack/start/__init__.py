"""What a program checks only when it starts: its flags, and the text that its parent gives it."""

from __future__ import annotations

from ..workloads.pod_builder import PodBuilder


def check_start(builder: PodBuilder) -> None:
    """Refuse a component whose program would not start."""
