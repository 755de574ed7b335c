"""Errors in connecting to the API server, and errors that it returns."""

from __future__ import annotations

import json
from typing import Any

from .._base.errors import SteadyStateError
from .._base.reasons import Reason, ServerReason


class ConfigError(SteadyStateError):
    """The connection's settings or credentials cannot be used."""

    reason = Reason.BAD_CONNECTION


class Unreachable(SteadyStateError):
    """The server gave no answer, even after retries."""

    reason = Reason.UNREACHABLE


class KindNotServed(SteadyStateError):
    reason = Reason.KIND_NOT_SERVED

    def __init__(self, api_version: str, kind: str) -> None:
        super().__init__(
            f"The cluster does not serve the kind {kind} in {api_version}. "
            "Check the spelling and the version, or install its CustomResourceDefinition."
        )


class ApiError(SteadyStateError):
    """The server refused a request."""

    def __init__(self, code: int, status: dict[str, Any]) -> None:
        reason = ServerReason(status.get("reason") or f"HTTP{code}")
        super().__init__(status.get("message") or f"the server answered {code}", reason)
        self.code = code
        self.causes: list[dict[str, str]] = (status.get("details") or {}).get("causes") or []
        # True if an earlier attempt got no clear response. That attempt may have succeeded, and caused this error.
        self.after_lost_answer = False
        if self.is_schema_mismatch:
            self.reason = Reason.INVALID

    @classmethod
    def from_body(cls, code: int, body: bytes) -> ApiError:
        try:
            status = json.loads(body)
        except ValueError:
            status = None
        if not isinstance(status, dict) or status.get("kind") != "Status":
            # A proxy's page can quote the request, so it is never passed on.
            status = {"message": f"the server answered HTTP {code} without a Kubernetes status"}
        if code == 401:
            status["message"] = "The server did not accept the credentials (401). Renew the token or the certificate."
        return cls(code, status)

    @property
    def is_stale(self) -> bool:
        """Whether the object is no longer as it was read."""
        return self.code == 409 and not self.field_conflicts

    @property
    def field_conflicts(self) -> list[dict[str, str]]:
        return [cause for cause in self.causes if cause.get("reason") == "FieldManagerConflict"]

    @property
    def is_refused_by_budget(self) -> bool:
        """Whether a PodDisruptionBudget forbids an eviction for now. It has the same code as throttling."""
        return self.code == 429 and any(cause.get("reason") == "DisruptionBudget" for cause in self.causes)

    @property
    def is_schema_mismatch(self) -> bool:
        """Server-side apply answers an unknown or mistyped field with a 500."""
        return self.code == 500 and str(self).startswith(("failed to create typed patch", "failed to create manager"))


def is_connection_failure(error: SteadyStateError) -> bool:
    """Whether every other request would fail too, so that the error is no one object's."""
    return isinstance(error, (Unreachable, ConfigError)) or (isinstance(error, ApiError) and error.code == 401)
