"""An admission policy that stands in for someone's mutating webhook."""

from contextlib import contextmanager

import pytest

from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually


def policy_version(cluster):
    """Return the apiVersion at which MutatingAdmissionPolicy is served. Where it is not, the test is skipped."""
    for version in cluster.request("GET", "/apis/admissionregistration.k8s.io")["versions"]:
        if cluster.answers(f"/apis/{version['groupVersion']}/mutatingadmissionpolicies"):
            return version["groupVersion"]
    minor = int(cluster.request("GET", "/version")["minor"].rstrip("+"))
    assert minor < 32, "this control plane was started without admission policies"
    return pytest.skip(f"Kubernetes 1.{minor} lacks MutatingAdmissionPolicy")


@contextmanager
def mutating(cluster, probe, group, resource, patches):
    """Apply a CEL list of JSON patches to the resource, in the probe's namespace, once the probe shows it in effect."""
    name = namespace = probe["metadata"]["namespace"]
    rule = {"apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": [resource]}
    selector = {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
    spec = {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": selector},
        "reinvocationPolicy": "Never",
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": patches}}],
    }

    def body():
        return {key: value for key, value in cluster.create(probe, dryRun="All").items() if key != "metadata"}

    version = policy_version(cluster)
    untouched = body()
    objects = [
        cluster.create({**ref(version, "MutatingAdmissionPolicy", name), "spec": spec}),
        cluster.create({**ref(version, "MutatingAdmissionPolicyBinding", name), "spec": {"policyName": name}}),
    ]
    try:
        eventually(lambda: body() != untouched, "the policy to take effect")
        yield
    finally:
        for found in objects:
            cluster.delete(found)
