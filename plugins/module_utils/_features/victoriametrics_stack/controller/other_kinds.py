"""The objects of the operator's kinds that we do not run. Once the operator is stopped, nothing does."""

from __future__ import annotations

from ...._base.data import is_terminating
from ...._base.errors import SteadyStateError
from ...._base.parallel import in_parallel
from ...._base.reasons import Reason
from ...._cluster.discovery import Resource
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ...._controller.index import Index, Query
from ..core.objects import GROUP
from ..stack import PARENTS, SELECTED_KINDS

_NOT_RUN = "This collection does not run this kind, so only the operator does."


def report_other_kinds(context: Context, adopt: bool) -> None:
    """A kind that may not be listed is passed over, since the right is optional. Any other error fails an adoption."""
    resources = [
        each for each in context.cluster.discovery.of_group(GROUP) if each.kind not in {*PARENTS, *SELECTED_KINDS}
    ]

    def report_unlisted(resource: Resource, scope: str | None, error: ApiError) -> None:
        if adopt and error.code != 403:
            context.report_unlisted(resource, scope, error)

    queries = {each.kind: Query(metadata_only=True) for each in resources}
    index = Index(context.cluster, context.namespaces, queries, report_unlisted)
    for resource, listing in zip(resources, in_parallel(index.listing, resources)):
        for live in listing.items:
            named = resource.blank(live["metadata"].get("namespace"), live["metadata"]["name"])
            if adopt and not is_terminating(live):
                context.report.failed(named, SteadyStateError(f"It was not adopted. {_NOT_RUN}", Reason.KIND_NOT_RUN))
            else:
                context.report.skipped(named, Reason.KIND_NOT_RUN, _NOT_RUN)
