from __future__ import annotations

from tools.demo.stage import Stage

RECONCILE = "steadystate.k8s.reconcile"
COLLECTOR = ("-n", "models", "opentelemetrycollector", "chat-predictor")


def play(stage: Stage) -> None:
    stage.title("OpenTelemetry collectors: from an InferenceService to its sidecar")
    stage.kubectl("apply", "-f", "examples/kserve/services.yaml")

    stage.narrate("A preview shows the collector, and writes nothing.")
    stage.playbook(RECONCILE, "--check", "--diff", changed=True)

    stage.narrate("The real run creates it.")
    stage.playbook(RECONCILE, changed=True)

    stage.narrate("With nothing to do, nothing is written.")
    with stage.cluster.expect_no_writes():
        stage.playbook(RECONCILE, changed=False)

    stage.narrate("Someone adds a processor by hand. The next run takes it out.")
    stage.kubectl(
        "patch", *COLLECTOR, "--type=merge", "-p", '{"spec": {"config": {"processors": {"batch": {"timeout": "9s"}}}}}'
    )
    stage.playbook(RECONCILE, "--diff", changed=True)

    stage.narrate("The service is stopped, and its collector goes.")
    stage.kubectl("annotate", "-n", "models", "inferenceservice", "chat", "serving.kserve.io/stop=true")
    stage.playbook(RECONCILE, changed=True)
    stage.expect(not stage.cluster.kubectl("get", *COLLECTOR, "--ignore-not-found"), "the collector to be gone")
