"""The stable words that tell a program why something failed or was skipped. The manual explains each."""

from __future__ import annotations

from enum import StrEnum
from typing import NewType, Union


class Reason(StrEnum):
    """A result holds `str(reason)`, since it must be plain data."""

    BAD_CONNECTION = "BadConnection"
    BAD_INPUT = "BadInput"
    BAD_LEDGER = "BadLedger"
    CONFIG_PARSED_AND_APPLIED = "ConfigParsedAndApplied"
    CONFLICT = "Conflict"
    CONSOLE_IN_USE = "ConsoleInUse"
    CONTROLLED = "Controlled"
    DATA_LEFT_BEHIND = "DataLeftBehind"
    FAILED = "Failed"
    FORBIDDEN = "Forbidden"
    HAS_CONTENTS = "HasContents"
    HELD_BACK = "HeldBack"
    HELM_HOOK = "HelmHook"
    IGNORED = "Ignored"
    IMMUTABLE = "Immutable"
    IN_USE = "InUse"
    INVALID = "Invalid"
    KEPT = "Kept"
    KIND_NOT_SERVED = "KindNotServed"
    LEDGER_DAMAGED = "LedgerDamaged"
    LEDGER_FULL = "LedgerFull"
    LEDGER_TOO_NEW = "LedgerTooNew"
    MISSING_LIBRARY = "MissingLibrary"
    MISSING_PROGRAM = "MissingProgram"
    NEWER = "Newer"
    NO_DISPLAY = "NoDisplay"
    NO_FREE_VM = "NoFreeVm"
    NO_SUCH_POOL = "NoSuchPool"
    NO_SUCH_VM = "NoSuchVm"
    NOT_FOUND = "NotFound"
    NOT_GRANTED = "NotGranted"
    NOT_IN_EFFECT = "NotInEffect"
    NOT_IN_SET = "NotInSet"
    NOT_LOGGED_IN = "NotLoggedIn"
    NOT_OURS = "NotOurs"
    NOT_READY = "NotReady"
    NOT_RUNNING = "NotRunning"
    NOT_STARTED = "NotStarted"
    OTHER_MANAGER = "OtherManager"
    OWNER_NOT_FOUND = "OwnerNotFound"
    PARTIAL_MANIFEST = "PartialManifest"
    POLICY_NOT_SERVED = "PolicyNotServed"
    POLICY_REFUSES_PODS = "PolicyRefusesPods"
    PROBE_FAILED = "ProbeFailed"
    PUSH_FAILED = "PushFailed"
    REFUSED = "Refused"
    RETIRED = "Retired"
    SOURCE_FAILED = "SourceFailed"
    SPARED = "Spared"
    STARTED_AGAIN = "StartedAgain"
    STILL_OWNER = "StillOwner"
    TERMINATING = "Terminating"
    TEXTFILE_FAILED = "TextfileFailed"
    TIMEOUT = "Timeout"
    TOO_MANY_DELETIONS = "TooManyDeletions"
    TRIAL_FAILED = "TrialFailed"
    UNREACHABLE = "Unreachable"


# The API server's own reason, which is passed on as it is.
ServerReason = NewType("ServerReason", str)
AnyReason = Union[Reason, ServerReason]
