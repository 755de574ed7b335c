"""Executor pods, and what the tests ask of their counts."""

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


def ledger_of(namespace):
    return ref("v1", "ConfigMap", LEDGER, namespace)


def totals(samples):
    """Sum samples up as {"running": 1, "success": 2}."""
    sums = {}
    for sample in samples:
        kind = sample["name"].split("_")[-2]
        sums[kind] = sums.get(kind, 0) + sample["value"]
    return sums
