from __future__ import annotations

from tools.demo.stage import Stage

RECONCILE = "steadystate.k8s.reconcile"
SCOPE = {"reconcile_namespaces": ["storefront"], "victoriametrics_convert_prune": True}


def play(stage: Stage) -> None:
    stage.title("Prometheus objects to VictoriaMetrics objects, losing nothing silently")
    stage.kubectl("apply", "-f", "examples/prometheus/shop.yaml")

    stage.narrate("The run converts both objects, and names the one field that has no counterpart.")
    output = stage.playbook(RECONCILE, "--diff", changed=True, variables=SCOPE)
    stage.expect("spec.endpoints[0].enableHttp2" in output, "the dropped field to be named")

    stage.narrate("A field is removed from one source, and the other source is deleted. Both reach the targets.")
    stage.kubectl(
        "patch", "-n", "storefront", "servicemonitor", "web", "--type=merge", "-p", '{"spec": {"sampleLimit": null}}'
    )
    stage.kubectl("delete", "-n", "storefront", "prometheusrule", "web")
    stage.playbook(RECONCILE, "--diff", changed=True, variables=SCOPE)
    left = stage.cluster.kubectl("get", "-n", "storefront", "vmservicescrapes,vmrules", "-o", "yaml")
    stage.expect("VMRule" not in left and "sampleLimit" not in left, "the rule and the field to be gone")

    stage.narrate("For GitOps, the same conversion runs from folder to folder, with no cluster.")
    folders = {"convert_src": "examples/prometheus", "convert_dest": str(stage.plane.folder / "converted")}
    stage.playbook("steadystate.k8s.convert_offline", changed=True, variables=folders)
    stage.cluster.kubectl("delete", "-n", "storefront", "servicemonitor,vmservicescrape", "web")
