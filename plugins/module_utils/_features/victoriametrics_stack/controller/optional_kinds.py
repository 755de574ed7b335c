"""A run whose RBAC is older than some kinds of parent goes on with the others, and says what it leaves out."""

from __future__ import annotations

from collections.abc import Sequence

from ...._base.data import Manifest
from ...._base.reasons import Reason
from ...._cluster.discovery import Resource
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ...._controller.status import StatusWriter
from ..core.status import ready_condition
from .kinds import FIELD_MANAGER
from .other_kinds import report_left_out
from .source import ClusterSource

_WAY_OUT = "Grant the stack's present RBAC, or name the kinds that you want in kinds."


class OptionalKinds:
    def __init__(self, context: Context, kinds: Sequence[str], adopt: bool) -> None:
        self._context = context
        self._kinds = kinds
        self._adopt = adopt
        self._may_write: dict[tuple[Resource, str], bool] = {}

    def excuses(self, kind: str, error: ApiError) -> bool:
        """Whether a list that has failed does not fail the run."""
        return kind in self._kinds and error.code == 403

    def warn_of_unlisted(self, source: ClusterSource) -> None:
        unlisted = [kind for kind in self._kinds if any(self.excuses(kind, each) for each in source.failures_of(kind))]
        if unlisted:
            self._context.report.warn(
                f"The run may not list {', '.join(unlisted)} wherever it works, and runs none that it cannot see. "
                f"{_WAY_OUT}"
            )

    def leaves_out(self, resource: Resource, parent: Manifest) -> bool:
        """Whether the run may read a parent, but not write its status. One that has our status costs no request."""
        if resource.kind not in self._kinds or ready_condition(parent):
            return False
        key = resource, parent["metadata"]["namespace"]
        if key not in self._may_write:
            self._may_write[key] = self._may_write_status(resource, parent)
        return not self._may_write[key]

    def report(self, parent: Manifest) -> None:
        why = f"The run may not write the status of this kind, and so leaves it alone. {_WAY_OUT}"
        report_left_out(self._context, parent, Reason.FORBIDDEN, why, self._adopt)

    def _may_write_status(self, resource: Resource, parent: Manifest) -> bool:
        trial = StatusWriter(self._context.cluster, FIELD_MANAGER, dry_run=True).patch_as_read(resource, parent, {})
        return not (isinstance(trial.error, ApiError) and trial.error.code == 403)
