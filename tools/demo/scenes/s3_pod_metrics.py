from __future__ import annotations

from tools.demo.stage import Stage

RECONCILE = "steadystate.k8s.reconcile"
ENABLED = {"pod_metrics_enabled": True, "reconcile_namespaces": ["serving"]}
INJECTED = (
    '{.metadata.annotations.prometheus\\.io/port}{"\\n"}{range .spec.containers[1].env[*]}{.name}={.value}{"\\n"}{end}'
)


def play(stage: Stage) -> None:
    stage.title("Pod metrics: injection with no webhook, and why there are no metrics")
    stage.kubectl("create", "namespace", "serving", "--save-config")

    stage.narrate("The run tries an admission policy on dry-run pods, binds it, and returns once it acts.")
    stage.playbook(RECONCILE, changed=True, variables=ENABLED)

    stage.narrate("The API server itself now injects each new model pod.")
    stage.kubectl("apply", "-f", "examples/kserve/model-pod.yaml")
    injected = stage.kubectl("get", "-n", "serving", "pod", "iris-predictor", "-o", f"jsonpath={INJECTED}")
    stage.expect("AGGREGATE_PROMETHEUS_METRICS_PORT=9088" in injected, "the pod to be injected")

    stage.narrate("The policy is taken away again.")
    stage.playbook(RECONCILE, changed=True, variables={**ENABLED, "pod_metrics_state": "absent"})

    stage.narrate("This service is accepted, and none of its metrics would arrive. The doctor names every cause.")
    stage.kubectl("apply", "-f", "examples/kserve/faulty-service.yaml")
    with stage.cluster.expect_no_writes():
        findings = stage.playbook("steadystate.k8s.doctor", changed=False, variables={"doctor_namespaces": ["clinic"]})
    stage.expect("Errors: 5." in findings, "five errors")
    stage.cluster.kubectl("delete", "-n", "clinic", "inferenceservice", "summarise")
