"""What KServe and KEDA would make, for tests in which neither runs."""

from tools.control_plane.admin_client import ref


def scaled_object(namespace, name):
    return ref("keda.sh/v1alpha1", "ScaledObject", name, namespace)


def report_ready(cluster, manifest, status="True", **details):
    conditions = [{"type": "Ready", "status": status, **details}]
    cluster.patch(manifest, {"status": {"conditions": conditions}}, subresource="status")


def scale(cluster, service):
    """Give each component that autoscales its ScaledObject, if the cluster has KEDA."""
    metadata = service["metadata"]
    for role, component in service["spec"].items():
        if "autoScaling" in component and cluster.answers("/apis/keda.sh/v1alpha1"):
            name = f"{metadata['name']}-{role}"
            spec = {"scaleTargetRef": {"name": name}, "triggers": [{"type": "external", "metadata": {}}]}
            report_ready(cluster, cluster.create({**scaled_object(metadata["namespace"], name), "spec": spec}))
    return service
