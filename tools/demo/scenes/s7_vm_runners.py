from __future__ import annotations

from tests.support.vm_runners import StandInRunner
from tools.control_plane.admin_client import ref
from tools.demo.scenes.s6_vm_pools import ASSIGN, JOB
from tools.demo.stage import Stage

POD = ref("v1", "Pod", "desk-1", "desktops")
RUNNER = {
    "reconcile_namespaces": ["desktops"],
    "reconcile_disabled_controllers": ["otel_collector", "victoriametrics_convert"],
    "vmoperator_runner_enabled": True,
    "vmoperator_runner_names": ["desk-1"],
}


def play(stage: Stage) -> None:
    stage.title("VMs with no manager: from a pool to a console")
    stage.kubectl("apply", "-f", "examples/vm-pools/desks.yaml", "-f", "examples/vm-pools/runner.yaml")

    stage.narrate("A user asks for a console. Their VM gets its disks and its pod. A stand-in plays the runner in it.")
    job = {**JOB, "assign_vm_console": True, "assign_vm_console_folder": str(stage.plane.folder)}
    with StandInRunner(stage.cluster, "desktops") as runner:
        output = stage.playbook(ASSIGN, variables=job, changed=True)
    password = runner.guests["desk-1"].password
    file = (stage.plane.folder / "user-1.vv").read_text(encoding="utf-8")
    stage.expect(f"password={password}\n" in file and password not in output, "the password in the file alone")
    stage.narrate("This is the console's file, with its password hidden:")
    print(file.replace(password, "********"), end="")

    stage.narrate("The VM gets a second CPU at once. A higher RAM limit waits for its next start. Nothing restarts.")
    uid = stage.cluster.get(POD)["metadata"]["uid"]
    patch = '{"spec": {"vm": {"currentCpus": 2, "maximumRam": "8Gi"}}}'
    stage.kubectl("patch", "vms", "desk-1", "-n", "desktops", "--type=merge", "-p", patch)
    output = stage.playbook("steadystate.k8s.reconcile", "--diff", variables=RUNNER, changed=True)
    stage.expect("spec.vm.maximumRam" in output, "the new limit to be pending")
    stage.expect(stage.cluster.get(POD)["metadata"]["uid"] == uid, "the pod to stay")
