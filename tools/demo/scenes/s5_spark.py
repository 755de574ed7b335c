from __future__ import annotations

import tempfile
from pathlib import Path

from tests.support.spark import live
from tools.demo.stage import Stage

RECONCILE = "steadystate.k8s.reconcile"


def play(stage: Stage) -> None:
    stage.title("Spark executor metrics: exact counts from a job that exits")
    stage.kubectl("apply", "-f", "examples/spark/executors.yaml")
    with tempfile.TemporaryDirectory() as folder:
        textfile = Path(folder, "spark.prom")
        variables = {
            "reconcile_namespaces": ["etl"],
            "spark_executor_metrics_enabled": True,
            "spark_executor_metrics_labels": ["app_type"],
            "spark_executor_metrics_ledger": {"namespace": "etl"},
            "spark_executor_metrics_textfile": str(textfile),
        }
        stage.narrate("The first run starts the ledger.")
        stage.playbook(RECONCILE, variables=variables, changed=True)

        stage.narrate("While nothing looks on, five executors run, end and are deleted. Two of them fail.")
        for number, phase in enumerate(["Succeeded", "Failed", "Succeeded", "Failed", "Succeeded"], 2):
            live(stage.cluster, "etl", f"nightly-exec-{number}", "Running", phase, "deleted", app_type="batch")
        stage.kubectl("get", "pods", "-n", "etl")

        stage.narrate("The next run replays their events.")
        stage.playbook(RECONCILE, "--diff", variables=variables, changed=True)
        text = textfile.read_text(encoding="utf-8")
    stage.narrate(f"What node-exporter serves:\n{text.rstrip()}")
    stage.expect('success_count{app_type="batch"} 3.0' in text, "three successes")
    stage.expect('failure_count{app_type="batch"} 2.0' in text, "two failures")
