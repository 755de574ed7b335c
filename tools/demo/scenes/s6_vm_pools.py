from __future__ import annotations

from tests.support.vm_pools import started, users
from tools.demo.stage import Stage

ASSIGN = "steadystate.k8s.assign_vm"
JOB = {
    "awx_user_name": "user-1",
    "assign_vm_pool": "desks",
    "assign_vm_namespace": "desktops",
    "assign_vm_roles": ["staff"],
}


def play(stage: Stage) -> None:
    stage.title("VM pools: a desktop for whoever launches the job")
    stage.kubectl("apply", "-f", "examples/vm-pools/desks.yaml")

    stage.narrate("A user asks for a VM. It is assigned and started.")
    stage.playbook(ASSIGN, "--diff", variables=JOB, changed=True)
    stage.expect(users(stage.cluster, "desktops") == {"desk-1": "user-1"}, "desk-1 to be assigned")

    stage.narrate("They ask again, and get the same one.")
    with stage.cluster.expect_no_writes():
        stage.playbook(ASSIGN, variables=JOB, changed=False)

    stage.narrate("The pool is deleted. Told not to wait an hour, housekeeping ends the assignment. The VM runs on.")
    stage.kubectl("delete", "vmpool", "desks", "-n", "desktops")
    variables = {
        "reconcile_namespaces": ["desktops"],
        "vmoperator_cleanup_enabled": True,
        "vmoperator_cleanup_missing_pool_grace": 0,
    }
    stage.playbook("steadystate.k8s.reconcile", "--diff", variables=variables, changed=True)
    stage.kubectl("get", "vms", "-n", "desktops")
    stage.expect(not users(stage.cluster, "desktops"), "no assignment to be left")
    stage.expect(started(stage.cluster, "desktops") == {"desk-1"}, "desk-1 to keep running")
    stage.cluster.kubectl("delete", "vms", "--all", "-n", "desktops")  # the next scene starts from the same file
