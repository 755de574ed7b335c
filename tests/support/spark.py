"""Executor pods and SparkApplications, and what the tests ask of their counts."""

from tools.control_plane.admin_client import ref

EXECUTOR = {"spark-role": "executor", "sparkoperator.k8s.io/launched-by-spark-operator": "true"}
LEDGER = "spark-executor-metrics"


def executor(name, namespace, **labels):
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace, "labels": {**EXECUTOR, **labels}},
        "spec": {"containers": [{"name": "executor", "image": "example/spark:1"}]},
    }


def set_phase(cluster, pod, phase):
    cluster.patch(pod, {"status": {"phase": phase}}, subresource="status")


def live(cluster, namespace, name, *steps, **labels):
    """Create an executor and take it through phases; the step "deleted" deletes it."""
    pod = cluster.create(executor(name, namespace, **labels))
    for step in steps:
        if step == "deleted":
            cluster.delete(pod)
        else:
            set_phase(cluster, pod, step)
    return pod


def application(name, namespace, **labels):
    manifest = ref("sparkoperator.k8s.io/v1beta2", "SparkApplication", name, namespace)
    manifest["metadata"]["labels"] = labels
    spec = {"type": "Scala", "sparkVersion": "4.0.0", "mainApplicationFile": "local:///job.jar"}
    return {**manifest, "spec": {**spec, "driver": {}, "executor": {}}}


def set_state(cluster, manifest, state, **status):
    status = {"driverInfo": {}, "applicationState": {"state": state}, **status}
    return cluster.patch(manifest, {"status": status}, manager="spark-operator", subresource="status")


def run_application(cluster, namespace, name, *steps, **labels):
    """Create an application and take it through states, in 90 seconds by its status. "deleted" deletes it."""
    created = cluster.create(application(name, namespace, **labels))
    first = {"submissionAttempts": 1, "executionAttempts": 1, "lastSubmissionAttemptTime": "2025-01-01T00:00:00Z"}
    for step in steps:
        if step == "deleted":
            cluster.delete(created)
        elif step in ("COMPLETED", "FAILED"):
            set_state(cluster, created, step, terminationTime="2025-01-01T00:01:30Z")
        else:
            set_state(cluster, created, step, **first)
    return created


def application_totals(samples):
    """Sum the applications' samples up by name, without buckets and zeros, as {"count": 2, "success_count": 1}."""
    sums = {}
    for sample in samples:
        name = sample["name"].partition("spark_application_")[2]
        if name and sample["value"] and not name.endswith("_bucket"):
            sums[name] = sums.get(name, 0) + sample["value"]
    return sums


def ledger_of(namespace):
    return ref("v1", "ConfigMap", LEDGER, namespace)


def totals(samples):
    """Sum samples up as {"running": 1, "success": 2}."""
    sums = {}
    for sample in samples:
        kind = sample["name"].split("_")[-2]
        sums[kind] = sums.get(kind, 0) + sample["value"]
    return sums
