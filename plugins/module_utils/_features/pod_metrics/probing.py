"""Asks the API server, by dry-run pods, what a policy does.

A probe carries a label that is invalid, and that only one revision of the policy removes. The server validates a pod
after it is mutated, and before quotas, Pod Security and validating policies run. So a probe that passes
validation was mutated by that revision into a valid pod, even in a namespace that admits no pod at all.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ..._base.data import Manifest, annotations_of, with_labels
from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import PODS, Resource
from ..._cluster.errors import ApiError
from ..._engine import is_invalid
from ..kserve.components import PORT_ANNOTATION
from ..kserve.pods import trial_container, trial_pod
from .ledger import FIELDS
from .manifests import FIELD_MANAGER, NAME, PROBE_LABEL, probe_label_value
from .rules import AGGREGATION, ON, PORT_VARIABLE, QUEUE_PROXY, SCRAPING, MetricsConfig, injected_for_writing

_SERVICE_ACCOUNTS = Resource("v1", "ServiceAccount", "serviceaccounts", namespaced=True)
_QUOTED_EXPRESSION = re.compile(r"expression '.*' resulted in ", re.DOTALL)
_NO_REVISION = "anyone"
_FROM_FIELD = {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}


class Outcome(enum.Enum):
    INJECTED = enum.auto()
    DIFFERENT = enum.auto()  # the revision acted, but the pod is not what the rule gives
    UNSEEN = enum.auto()  # the revision did not act
    REFUSED = enum.auto()  # by a policy of ours
    BLOCKED = enum.auto()  # by something else, before anything could be learnt


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""


def sample_pods(labels: Mapping[str, str]) -> list[Manifest]:
    """Return pods that between them take every branch of the policy. The first leaves all to the defaults."""
    on = {AGGREGATION: ON, SCRAPING: ON}
    existing_entries = {
        "env": [{"name": PORT_VARIABLE, "valueFrom": _FROM_FIELD}, {"name": "TWICE"}, {"name": "TWICE"}],
        "ports": [{"containerPort": 8012}],
    }
    return [
        trial_pod(labels, {}, trial_container("model"), trial_container(QUEUE_PROXY)),
        trial_pod(labels, on, trial_container(QUEUE_PROXY)),
        trial_pod(
            labels,
            {**on, PORT_ANNOTATION: ""},
            trial_container("model"),
            {**trial_container(QUEUE_PROXY), **existing_entries},
        ),
        trial_pod(labels, {**on, AGGREGATION: "false"}, trial_container("model")),
    ]


class Prober:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._service_accounts: dict[str, str] = {}

    def ask(self, namespace: str, pod: Manifest, revision: str, config: MetricsConfig | None = None) -> Verdict:
        answer = self._create(namespace, pod, revision)
        if not isinstance(answer, ApiError):
            is_right = not config or _injected_fields(answer) == _injected_fields(injected_for_writing(pod, config))
            return Verdict(Outcome.INJECTED if is_right else Outcome.DIFFERENT)
        if _probe_label_was_rejected(answer):
            return Verdict(Outcome.UNSEEN)
        if f"policy '{NAME}" in str(answer) or is_invalid(answer):
            return Verdict(Outcome.REFUSED, _QUOTED_EXPRESSION.sub("", str(answer)))
        # The pod was rejected either before or after validation. A control pod whose label stays invalid shows which:
        # if that one fails validation, the probe must have passed it.
        control = self._create(namespace, pod, _NO_REVISION)
        passed_validation = answer.code < 500 and isinstance(control, ApiError) and _probe_label_was_rejected(control)
        return Verdict(Outcome.INJECTED if passed_validation else Outcome.BLOCKED, str(answer))

    def _create(self, namespace: str, pod: Manifest, revision: str) -> Manifest | ApiError:
        marked = with_labels(pod, {PROBE_LABEL: probe_label_value(revision)})
        marked["metadata"]["namespace"] = namespace
        if service_account := self._service_accounts.get(namespace):
            marked["spec"] = {**pod["spec"], "serviceAccountName": service_account}
        try:
            return self._cluster.create(PODS, marked, Write(FIELD_MANAGER, True, lambda warning: None))
        except ApiError as error:
            if error.code == 401:
                raise
            if lacks_account(str(error)) and not service_account and self._find_service_account(namespace):
                return self._create(namespace, pod, revision)
            return error

    def _find_service_account(self, namespace: str) -> bool:
        with suppress(ApiError):
            for service_account in next(self._cluster.pages(_SERVICE_ACCOUNTS, namespace)).items[:1]:
                self._service_accounts[namespace] = service_account["metadata"]["name"]
        return namespace in self._service_accounts


def lacks_account(refusal: str) -> bool:
    return "error looking up service account" in refusal


def _probe_label_was_rejected(error: ApiError) -> bool:
    return is_invalid(error) and any(probe_label_value("") in cause.get("message", "") for cause in error.causes)


def _injected_fields(pod: Manifest) -> list[object]:
    """Other admission may add to a pod, so only the rule's fields are compared."""
    return [*(annotations_of(pod).get(key) for key in (AGGREGATION, SCRAPING)), *(field.read(pod) for field in FIELDS)]
