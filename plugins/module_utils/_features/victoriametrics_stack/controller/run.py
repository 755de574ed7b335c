"""One run: as many passes as its conflicts call for, and their result."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...._base.data import plain
from ...._base.reasons import Reason
from ...._cluster.errors import KindNotServed
from ...._controller.context import Context
from ...._controller.controller import Controller
from ..stack import PARENTS, SELECTED_KINDS, all_problems
from .kinds import PERMISSIONS, api_version_of
from .one_pass import Findings, Pass
from .other_kinds import report_other_kinds
from .overlap import MOST_PASSES, ReadAgain
from .secret_masking import MASKING
from .settings import StackSettings, parse


def run(context: Context, settings: StackSettings) -> dict[str, Any]:
    """A parent that meets a conflict is read and rendered again, in another pass."""
    context.report.add_masking(MASKING)
    kinds = settings.kinds
    if not any(context.cluster.discovery.find(api_version_of(kind), kind) for kind in kinds):
        raise KindNotServed(api_version_of(kinds[0]), kinds[0])
    found = Findings(seconds_left=0 if context.run_again else settings.wait_timeout)
    for passes_left in reversed(range(MOST_PASSES)):
        with suppress(ReadAgain):
            Pass(context, settings, found, is_last=not passes_left).run()
            if not found.overtaken:
                break
    if "VLSingle" in kinds:
        report_other_kinds(context, settings.adopt)
    problems = plain([problem._asdict() for problem in all_problems(found.configurations.values())])
    return {"parents": list(found.rows.values()), "problems": problems, "restarts": sorted(found.restarts)}


def _is_authors_fault(row: Mapping[str, Any]) -> bool:
    """The object's status says what is wrong with it, and only a change that the daemon watches for mends that."""
    is_of_input = row["reason"] in (Reason.BAD_INPUT, Reason.NOT_TRUSTED, Reason.DATA_LEFT_BEHIND)
    return is_of_input and row["kind"] in (*PARENTS, *SELECTED_KINDS)


# The specs of the other two can hold credentials, which must go when the run ends.
_KEPT_KINDS = [kind for kind in SELECTED_KINDS if kind not in ("VMUser", "VMAlertmanagerConfig")]
CONTROLLER = Controller(parse, run, PERMISSIONS, is_authors_fault=_is_authors_fault, kept_kinds=_KEPT_KINDS)
