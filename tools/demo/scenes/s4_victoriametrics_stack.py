from __future__ import annotations

from tests.support.stack_runs import remove_parents, uids
from tools.demo.stage import Stage

SETTINGS = {
    "reconcile_namespaces": ["monitoring"],
    "reconcile_disabled_controllers": ["otel_collector"],
    "victoriametrics_stack_enabled": True,
}
PLAYBOOK = "steadystate.k8s.reconcile"


def play(stage: Stage) -> None:
    stage.title("A VictoriaMetrics stack with no operator, and a database that is not lost by mistake")
    stage.kubectl("apply", "-f", "examples/victoriametrics-stack/monitoring.yaml")

    stage.narrate("With one more switch, reconcile makes the workloads and waits until they are ready.")
    stage.playbook(PLAYBOOK, changed=True, variables=SETTINGS)
    stage.kubectl("get", "pods,pvc", "-n", "monitoring")

    stage.narrate("Alertmanager is to be upgraded. Check mode shows the image, and the pods that go one by one.")
    newer = {**SETTINGS, "victoriametrics_stack_alertmanager_version": "v0.31.1"}
    output = stage.playbook(PLAYBOOK, "--check", "--diff", changed=True, variables=newer)
    stage.expect("prom/alertmanager:v0.31.1" in output and "vmalertmanager-main-1" in output, "the image and the pods")

    stage.narrate("Someone removes the database's storage. Its pod would start on an empty disk, so that is refused.")
    before = uids(stage.cluster, "Pod", "monitoring")
    stage.kubectl("patch", "vmsingle", "main", "-n", "monitoring", "--type=merge", "-p", '{"spec":{"storage":null}}')
    output = stage.playbook(PLAYBOOK, changed=True, variables=SETTINGS, succeeds=False)
    stage.expect("DataLeftBehind" in output, "the reason")

    stage.narrate("The run failed as it should. Its one write was the VMSingle's status, and the database runs on.")
    pods = stage.kubectl("get", "pods", "-n", "monitoring", "-l", "app.kubernetes.io/name=vmsingle")
    stage.expect("Running" in pods and uids(stage.cluster, "Pod", "monitoring") == before, "every pod to stay")
    remove_parents(stage.cluster)
