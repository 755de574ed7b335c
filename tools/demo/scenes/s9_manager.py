from __future__ import annotations

import json
import time

from tests.support.daemon_runs import STACK, at_rest, manager
from tests.support.prometheus import source
from tests.support.stack_runs import agent_config, custom
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually
from tools.demo.stage import Stage

NAMESPACE = "manager-demo"
SETTINGS = {"reconcile_namespaces": [NAMESPACE], "victoriametrics_stack_enabled": True}


def play(stage: Stage) -> None:
    stage.title("The daemon as manager: the same controllers, on watch events")
    cluster = stage.cluster
    cluster.create(ref("v1", "Namespace", NAMESPACE))
    cluster.create(custom("VMAgent", NAMESPACE))
    stage.narrate(f"A VMAgent is waiting. The daemon starts with --controllers={STACK}")
    print(f"Its --settings file has reconcile's own variables: {json.dumps(SETTINGS)}", flush=True)
    with manager(stage.plane, STACK, SETTINGS, "--log-format=text") as daemon:
        at_rest(daemon.ready(), 0.5)

        started = time.monotonic()
        cluster.create(source("ServiceMonitor", NAMESPACE, "web"))
        eventually(lambda: "/web/0" in agent_config(cluster, NAMESPACE), "the ServiceMonitor to arrive")
        stage.narrate(f"A new ServiceMonitor is in vmagent's configuration after {time.monotonic() - started:.1f} s.")

        stage.narrate("A deleted Service comes back.")
        stage.kubectl("delete", "service", "vmagent-main", "-n", NAMESPACE)
        eventually(lambda: cluster.get(ref("v1", "Service", "vmagent-main", NAMESPACE)), "the Service to come back")
        at_rest(daemon, 0.5)
        stage.narrate("The daemon's log shows each of those writes:")
        print(daemon.log_file.read_text(encoding="utf-8"), end="", flush=True)

    stage.narrate("A playbook with the same settings finds nothing to do.")
    stage.playbook("steadystate.k8s.reconcile", "--check", changed=False, variables=SETTINGS)
