"""The labels, annotations and metadata fields that several layers know."""

from __future__ import annotations

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
PART_OF = "applyset.kubernetes.io/part-of"
# This label says whether the set owns the whole member, or only some fields of someone else's object.
SHARE = "steadystate.k8s/share"
RECORDED_FIELDS = "steadystate.k8s/fields"
SERVER_METADATA = (
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
)
REVISION = "steadystate.k8s/config-revision"  # the counter; on a pod template, a hash of the record
RECORD = "steadystate.k8s/config-revisions"
HELM_RELEASE = "meta.helm.sh/release-name"
HELM_NAMESPACE = "meta.helm.sh/release-namespace"
# It annotates the pod templates of other people's Deployments, and only its own task takes that back.
SIDECAR_MANAGER = "steadystate-otel-sidecar"
