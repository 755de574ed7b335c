"""An admission policy that stands in for someone's mutating webhook."""

from contextlib import contextmanager

from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

_GROUP = "admissionregistration.k8s.io/v1beta1"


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

    untouched = body()
    objects = [
        cluster.create({**ref(_GROUP, "MutatingAdmissionPolicy", name), "spec": spec}),
        cluster.create({**ref(_GROUP, "MutatingAdmissionPolicyBinding", name), "spec": {"policyName": name}}),
    ]
    try:
        eventually(lambda: body() != untouched, "the policy to take effect")
        yield
    finally:
        for found in objects:
            cluster.delete(found)
