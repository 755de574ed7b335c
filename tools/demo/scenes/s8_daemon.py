from __future__ import annotations

from tests.support.daemon import Daemon, set_kserve_config
from tests.support.pods import INJECTED_ENV, ON, model_pod
from tests.support.spark import live
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually
from tools.demo.stage import Stage

NAMESPACE = "daemon-demo"
REGISTER = "examples/daemon/webhook.yml"
FLAGS = (
    f"--kserve-config-map={NAMESPACE}/inferenceservice-config",
    f"--spark-ledger={NAMESPACE}/spark-counts",
    f"--namespaces={NAMESPACE}",
    "--leader-elect",
    f"--leader-lease={NAMESPACE}/daemon",
    "--leader-lease-duration=4",
    "--log-format=text",
)


def play(stage: Stage) -> None:
    stage.title("The daemon: admission, and Spark counts that survive their leader")
    stage.cluster.create(ref("v1", "Namespace", NAMESPACE))
    set_kserve_config(stage.cluster, NAMESPACE, ON)
    certificate = stage.plane.authority.issue("daemon")
    stage.narrate(f"Two replicas start, each with {' '.join(FLAGS)}")
    with Daemon(stage.plane, *FLAGS, certificate=certificate) as leader:
        leader.ready()
        with Daemon(stage.plane, *FLAGS, certificate=certificate) as follower:
            _admit_a_pod(stage, follower.ready())
            _lose_the_leader(stage, leader, follower)
            stage.narrate("On SIGTERM the survivor saves, releases the lease and exits 0. Its log:")
            stage.expect(follower.terminate() == 0, "exit code 0")
            print(follower.log_file.read_text(encoding="utf-8"), end="", flush=True)


def _admit_a_pod(stage: Stage, daemon: Daemon) -> None:
    stage.narrate(
        "The webhook is registered, and is sent a new model pod. The audit log has the replicas' requests too."
    )
    variables = {"daemon_url": f"https://{daemon.webhook}", "daemon_ca": str(stage.plane.authority.cert)}
    stage.playbook(REGISTER, variables={**variables, "namespaces": [NAMESPACE]}, changed=True)

    def was_called() -> bool:
        stage.cluster.create(model_pod(NAMESPACE), dryRun="All")
        return bool(daemon.metric("steadystate_admission_requests_total"))

    eventually(was_called, "the API server to call the webhook")
    pod = stage.cluster.create(model_pod(NAMESPACE))
    stage.kubectl("set", "env", "pod/iris", "-n", NAMESPACE, "-c", "queue-proxy", "--list")
    stage.expect(pod["spec"]["containers"][1].get("env") == INJECTED_ENV, "the pod to be injected")
    stage.playbook(REGISTER, variables={**variables, "state": "absent"}, changed=True)


def _lose_the_leader(stage: Stage, leader: Daemon, follower: Daemon) -> None:
    stage.narrate("Twenty executors run, end and are deleted; five fail. Halfway, the leader is killed.")
    for number in range(20):
        if number == 10:
            leader.process.kill()
        live(stage.cluster, NAMESPACE, f"exec-{number}", "Running", "Succeeded" if number % 4 else "Failed", "deleted")
    expected = {"running": 0, "success": 15, "failure": 5}
    eventually(lambda: follower.executors() == expected, f"the counts to be {expected}")
    stage.narrate("The other replica takes the lease and replays what it missed. Its /metrics:")
    print("\n".join(line for line in follower.scrape().splitlines() if line.startswith(("spark", "steadystate_spark"))))
