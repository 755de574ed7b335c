"""Asks the API server, by dry-run pods, what a policy does.

A probe carries a label that is invalid, and that only one revision of the policy removes. The server validates a pod
after it is mutated, and before quotas, Pod Security and validating policies have their say. So a probe that gets past
validation has met that revision, and come out whole, even in a namespace that admits no pod at all.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import PODS, Resource
from ..._cluster.errors import ApiError
from ..._converge.plan.rejections import is_invalid
from ..._data import Manifest, annotations_of, with_labels
from ..kserve.components import PORT_ANNOTATION
from .ledger import FIELDS
from .manifests import FIELD_MANAGER, NAME, PROBE_LABEL, probe_mark
from .rules import AGGREGATION, ON, PORT_VARIABLE, QUEUE_PROXY, SCRAPING, MetricsConfig, injected_for_writing

_SERVICE_ACCOUNTS = Resource("v1", "ServiceAccount", "serviceaccounts", namespaced=True)
_QUOTED_EXPRESSION = re.compile(r"expression '.*' resulted in ", re.DOTALL)
_NO_REVISION = "anyone"
_RESOURCES = {"cpu": "10m", "memory": "16Mi"}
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
    crowded = {
        "env": [{"name": PORT_VARIABLE, "valueFrom": _FROM_FIELD}, {"name": "TWICE"}, {"name": "TWICE"}],
        "ports": [{"containerPort": 8012}],
    }
    return [
        _pod(labels, {}, _container("model"), _container(QUEUE_PROXY)),
        _pod(labels, on, _container(QUEUE_PROXY)),
        _pod(labels, {**on, PORT_ANNOTATION: ""}, _container("model"), {**_container(QUEUE_PROXY), **crowded}),
        _pod(labels, {**on, AGGREGATION: "false"}, _container("model")),
    ]


class Prober:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._accounts: dict[str, str] = {}

    def ask(self, namespace: str, pod: Manifest, revision: str, config: MetricsConfig | None = None) -> Verdict:
        answer = self._create(namespace, pod, revision)
        if not isinstance(answer, ApiError):
            is_right = not config or _settings(answer) == _settings(injected_for_writing(pod, config))
            return Verdict(Outcome.INJECTED if is_right else Outcome.DIFFERENT)
        if _is_unseen(answer):
            return Verdict(Outcome.UNSEEN)
        if f"policy '{NAME}" in str(answer) or is_invalid(answer):
            return Verdict(Outcome.REFUSED, _QUOTED_EXPRESSION.sub("", str(answer)))
        # Was it refused before validation, or after? A pod that stays invalid tells.
        control = self._create(namespace, pod, _NO_REVISION)
        is_late = answer.code < 500 and isinstance(control, ApiError) and _is_unseen(control)
        return Verdict(Outcome.INJECTED if is_late else Outcome.BLOCKED, str(answer))

    def _create(self, namespace: str, pod: Manifest, revision: str) -> Manifest | ApiError:
        marked = with_labels(pod, {PROBE_LABEL: probe_mark(revision)})
        marked["metadata"]["namespace"] = namespace
        if account := self._accounts.get(namespace):
            marked["spec"] = {**pod["spec"], "serviceAccountName": account}
        try:
            return self._cluster.create(PODS, marked, Write(FIELD_MANAGER, True, lambda warning: None))
        except ApiError as error:
            if error.code == 401:
                raise
            if lacks_account(str(error)) and not account and self._find_account(namespace):
                return self._create(namespace, pod, revision)
            return error

    def _find_account(self, namespace: str) -> bool:
        with suppress(ApiError):
            for account in next(self._cluster.pages(_SERVICE_ACCOUNTS, namespace)).items[:1]:
                self._accounts[namespace] = account["metadata"]["name"]
        return namespace in self._accounts


def lacks_account(refusal: str) -> bool:
    return "error looking up service account" in refusal


def _is_unseen(error: ApiError) -> bool:
    return is_invalid(error) and any(probe_mark("") in cause.get("message", "") for cause in error.causes)


def _settings(pod: Manifest) -> list[object]:
    """Other admission may add to a pod, so only the rule's fields are compared."""
    return [*(annotations_of(pod).get(key) for key in (AGGREGATION, SCRAPING)), *(field.read(pod) for field in FIELDS)]


def _pod(labels: Mapping[str, str], annotations: Mapping[str, str], *containers: Manifest) -> Manifest:
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"generateName": "steadystate-probe-", "labels": dict(labels), "annotations": dict(annotations)},
        "spec": {
            "automountServiceAccountToken": False,
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": list(containers),
        },
    }


def _container(name: str) -> Manifest:
    return {
        "name": name,
        "image": "steadystate/never-pulled:1",
        "resources": {"requests": _RESOURCES, "limits": _RESOURCES},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
