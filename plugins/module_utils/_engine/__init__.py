"""The engine: it makes a cluster match some manifests, and says what became of each. This file is the only way in.

Read it in this order. Each part imports only those below it.

engine.py    the methods
worker.py    what they do with the objects that need something
write/       applies, edits and deletes, in waves, and retries on conflict
delete/      the gate that every delete passes
wait/        follows objects until they are ready or gone
plan/        reads the live objects, and decides what each one needs
report/      the user's result and its diffs, made from the outcomes
outcomes.py  what callers get back
hooks.py     what callers pass in that concerns the whole task
model.py     what callers pass in: Options, Target and ObjectPolicy
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .crds import schema_in, served_by
from .engine import Engine
from .exported import without_controller_fields
from .guards import Cause, kept_because_of
from .hooks import Blocked, WriteHook
from .model import (
    CREATE_ONLY,
    DEFAULT_FIELD_MANAGER,
    FIRST_PHASE,
    KEEP,
    NO_POLICY,
    OUR_PREFIX,
    PATCH_FIELD_MANAGER,
    PHASE,
    UNREAD,
    Holdings,
    Identity,
    ObjectPolicy,
    Options,
    Phase,
    PolicyWrapper,
    Position,
    Prediction,
    SkipReason,
    Target,
    WaitFor,
    annotated_phase,
    identity_of,
    is_annotated,
    keep_annotation,
    owner_identity,
)
from .outcomes import Action, Outcome, Outcomes
from .plan.marks import marks_of, with_marks, without_records
from .plan.observe import MAX_SINGLE_GETS, grouped
from .plan.updates import adopts_client_side, has_body, is_patch, owned_part
from .plans import Plan
from .report.report import ACTIONS, WRITES, Report, one_line, shortened

# A run with nothing to do needs none of these, and without cached bytecode they take long to load.
if TYPE_CHECKING:
    from .delete.gate import too_many_deletions
    from .plan.creation import create_if_absent
    from .plan.dry_runs import as_if_replaced
    from .plan.preview import Preview
    from .plan.rejections import is_invalid
    from .wait.causes import Causes
    from .wait.conditions import condition_of, has_condition
    from .wait.pods import has_newest_revision, ordinal_of, trouble_of
    from .wait.readiness import Pending, pending
    from .write.blockers import EarlyPrune
    from .write.editor import Edited, OwnWrite, Replacement
    from .write.node_ports import check_no_address_is_shared
_LATE = (
    ".wait.causes",
    ".wait.conditions",
    ".wait.pods",
    ".wait.readiness",
    ".plan.creation",
    ".plan.dry_runs",
    ".plan.preview",
    ".plan.rejections",
    ".write.blockers",
    ".write.editor",
    ".write.node_ports",
    ".delete.gate",
)

__all__ = [
    "ACTIONS",
    "CREATE_ONLY",
    "DEFAULT_FIELD_MANAGER",
    "FIRST_PHASE",
    "KEEP",
    "LATE_MODULES",
    "MAX_SINGLE_GETS",
    "NO_POLICY",
    "OUR_PREFIX",
    "PATCH_FIELD_MANAGER",
    "PHASE",
    "UNREAD",
    "WRITES",
    "Action",
    "Blocked",
    "Cause",
    "Causes",
    "EarlyPrune",
    "Edited",
    "Engine",
    "Holdings",
    "Identity",
    "ObjectPolicy",
    "Options",
    "Outcome",
    "Outcomes",
    "OwnWrite",
    "Pending",
    "Phase",
    "Plan",
    "PolicyWrapper",
    "Position",
    "Prediction",
    "Preview",
    "Replacement",
    "Report",
    "SkipReason",
    "Target",
    "WaitFor",
    "WriteHook",
    "adopts_client_side",
    "annotated_phase",
    "as_if_replaced",
    "check_no_address_is_shared",
    "condition_of",
    "create_if_absent",
    "grouped",
    "has_body",
    "has_condition",
    "has_newest_revision",
    "identity_of",
    "is_annotated",
    "is_invalid",
    "is_patch",
    "keep_annotation",
    "kept_because_of",
    "load_engine",
    "marks_of",
    "one_line",
    "ordinal_of",
    "owned_part",
    "owner_identity",
    "pending",
    "schema_in",
    "served_by",
    "shortened",
    "too_many_deletions",
    "trouble_of",
    "with_marks",
    "without_controller_fields",
    "without_records",
]


# What is loaded on first use. Load it before forking processes that would each do so.
LATE_MODULES = [__name__ + module for module in (".worker", *_LATE)]


def load_engine() -> None:
    for module in LATE_MODULES:
        import_module(module)


def _load_late(name: str) -> Any:
    if name in __all__:
        for module in (import_module(each, __name__) for each in _LATE):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if not TYPE_CHECKING:  # A type checker would accept every name.
    __getattr__ = _load_late
