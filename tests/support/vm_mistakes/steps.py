"""What users and nodes do. Each step takes a VM, and returns False if it does not apply to it."""

import itertools
import re
from copy import deepcopy

from tests.support.vm_mistakes.model import Machine
from tests.support.vm_pools import pool
from tests.support.vm_runners import NOT_THE_RUNNERS_FAULT, disk
from tests.support.vm_site import CLAIM, confirmation_in


class Steps:
    def __init__(self, site, run, random):
        self._site = site
        self._run = run
        self._random = random
        self._numbers = itertools.count(1)
        self.machines = [self._new_machine(f"desk-{letter}") for letter in "ab"]
        site.add(pool(loginOnAssignment=True))
        for machine in self.machines:
            self._apply(machine)

    def take_one(self, may_confirm):
        """Return the step's name."""
        of_disks = [self.lose_disk, self.rename_disk, self.add_disk, self.reorder_disks, self.lose_claim]
        others = [self.lose_line, self.edit_cloud_init, self.start_or_stop, self.disrupt_pod, self.delete_vm]
        steps = [*of_disks, *others, self.start_or_stop, self.assign, self.delete_or_make_pool]
        steps += [self.undo] * 4 + [self.confirm] * (6 if may_confirm else 0)
        while True:
            machine = self._random.choice(self.machines)
            step = self._random.choice(steps) if machine.exists else self.make_again
            if step(machine) is not False:
                print(f"  {step.__name__} {machine.name}: {machine.state}, {list(map(_label, machine.disks))}")
                return step.__name__

    def lose_disk(self, machine):
        if not machine.disks:
            return False
        machine.disks.pop(self._random.randrange(len(machine.disks)))
        return self._apply(machine)

    def rename_disk(self, machine):
        """It gets a name, loses it, or has it mistyped."""
        if not machine.disks:
            return False
        metadata = self._random.choice(machine.disks)["volumeClaimTemplate"]["metadata"]
        if not metadata.pop("name", None) or self._random.random() < 0.5:
            metadata["name"] = f"n{next(self._numbers)}"
        return self._apply(machine)

    def add_disk(self, machine):
        if len(machine.disks) > 3:
            return False
        machine.disks.insert(self._random.randint(0, len(machine.disks)), self._new_disk())
        return self._apply(machine)

    def reorder_disks(self, machine):
        if len(machine.disks) < 2:
            return False
        machine.disks.append(machine.disks.pop(0))
        return self._apply(machine)

    def lose_claim(self, machine):
        """One is left, since a VM that is made again with none is a new one."""
        present = sorted(machine.claims.keys() - machine.lost)
        if len(present) < 2:
            return False
        claim = self._random.choice(present)
        machine.lost.add(claim)
        machine.pod_uid = None
        self._site.cluster.delete(self._site.ref(CLAIM, claim))
        if pod := self._site.get("Pod", machine.name):
            self._site.cluster.delete(pod)
        return self._site.until_gone(CLAIM, claim)

    def lose_line(self, machine):
        line = self._random.choice(["state", "mac", "cloudInit"])
        if line == "state":
            machine.has_state_line = False
        elif line == "mac" and machine.macs:
            self._random.choice(machine.networks)["tap"].pop("mac", None)
        else:
            machine.has_cloud_init = not machine.has_cloud_init
        return self._apply(machine)

    def edit_cloud_init(self, machine):
        machine.user_data = {"fqdn": f"n{next(self._numbers)}.example.test"}
        machine.has_cloud_init = True
        return self._apply(machine)

    def start_or_stop(self, machine):
        machine.state = "Stopped" if machine.state == "Running" else "Running"
        machine.pod_uid = None
        self._site.edit(machine.name, state=machine.state)

    def disrupt_pod(self, machine):
        pod = self._site.get("Pod", machine.name)
        if not pod or pod["status"]["phase"] != "Running" or machine.state != "Running":
            return False
        status = NOT_THE_RUNNERS_FAULT[self._random.choice(sorted(NOT_THE_RUNNERS_FAULT))](machine.name)
        machine.pod_uid = None if "phase" in status else machine.pod_uid
        return self._site.set_status("Pod", machine.name, **status)

    def delete_vm(self, machine):
        self._site.cluster.delete(self._site.ref("VirtualMachine", machine.name))
        machine.exists = False
        machine.owner = machine.logged_in = machine.pod_uid = None
        machine.refusal = ""

    def make_again(self, machine):
        machine.exists = machine.has_state_line = True
        if machine.disks and self._random.random() < 0.4:
            machine.disks.pop()
        self._apply(machine)

    def assign(self, machine):
        user = f"user-{next(self._numbers)}"
        name = self._run("vmoperator_assignment", namespace=self._site.namespace, pool="desks", user=user)["vm"]
        for each in self.machines:
            if each.name == name:
                assert each.owner is None, f"{user} got the VM of {each.owner}"
                each.owner, each.state = user, "Running"

    def delete_or_make_pool(self, machine):
        if live := self._site.get("VmPool", "desks"):
            self._site.cluster.delete(live)
        else:
            self._site.add(pool(loginOnAssignment=True))

    def undo(self, machine):
        if not machine.refusal or machine.accepted_disks in (None, machine.disks):
            return False
        machine.disks = deepcopy(machine.accepted_disks)
        return self._apply(machine)

    def confirm(self, machine):
        """The user gives up the claims that the refusal names, and no other. The annotation is never removed."""
        if not machine.refusal:
            return False
        machine.give_up(re.findall(r"claim (desk-[a-z0-9-]+)", machine.refusal))
        machine.accepted_disks = None
        return self._site.confirm(confirmation_in(machine.refusal), machine.name)

    def _apply(self, machine):
        options = {"namespace": self._site.namespace, "ignore_fields": ["spec.vm.state"]}
        self._run("converge", definition=[machine.manifest()], **options)

    def _new_disk(self):
        number = next(self._numbers)
        return {**disk(self._random.choice([None, f"n{number}"])), "bootindex": number}

    def _new_machine(self, name):
        def network():
            mac = f"00:16:3e:00:00:{next(self._numbers):02x}"
            return {"tap": self._random.choice([{}, {"mac": mac}])}

        return Machine(
            name,
            state=self._random.choice(["Running", "Running", "Stopped"]),
            disks=[self._new_disk() for count in range(self._random.randint(1, 3))],
            networks=[network() for count in range(self._random.randint(1, 2))],
            user_data={},
        )


def _label(entry):
    return f"{entry['volumeClaimTemplate']['metadata'].get('name', '')}#{entry['bootindex']}"
