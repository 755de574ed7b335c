"""What must hold after any run, judged by what a pod would be given."""

from copy import deepcopy

from tests.support.vm_pools import API_VERSION
from tests.support.vm_runners import config_of
from tests.support.vm_site import CLAIM
from tools.control_plane.processes import eventually

_KINDS = {"VirtualMachine": API_VERSION, "ConfigMap": "v1", "Pod": "v1", CLAIM: "v1"}


class Snapshot:
    def __init__(self, site):
        self.vms, self.config_maps, self.pods, self.claims = (
            {each["metadata"]["name"]: each for each in site.cluster.list(api_version, kind, site.namespace)}
            for kind, api_version in _KINDS.items()
        )

    @classmethod
    def settled(cls, site):
        """Wait for the garbage collector and the node, so that whatever outlasts its VM fails the test here."""
        found = []

        def is_settled():
            found.append(cls(site))
            return found[-1]._is_settled()

        eventually(is_settled, "the children of deleted VMs to go, and pods to start or end")
        return found[-1]

    def _is_settled(self):
        uids = {vm["metadata"]["uid"] for vm in self.vms.values()}
        for child in (*self.pods.values(), *self.config_maps.values()):
            metadata = child["metadata"]
            owners = {owner["uid"] for owner in metadata.get("ownerReferences", [])}
            if "deletionTimestamp" in metadata or owners - uids:
                return False
        can_start = [pod for pod in self.pods.values() if _claims_of(pod) <= self.claims.keys()]
        return all(pod["status"]["phase"] != "Pending" for pod in can_start)

    def config(self, machine):
        return config_of(self.config_maps[machine.name]) if machine.name in self.config_maps else None


def check(machine, seen):
    name = machine.name
    for claim, uid in machine.claims.items():
        found = seen.claims.get(claim, {}).get("metadata", {}).get("uid")
        assert found == (None if claim in machine.lost else uid), f"the claim {claim} was replaced, or has come back"
    assert (name in seen.vms) == machine.exists, f"{name} has come back, or has gone"
    if not machine.exists:
        return
    vm = seen.vms[name]
    assert vm["spec"]["vm"]["state"] == machine.state, f"{name} is no longer {machine.state}"
    assert vm["status"]["assignment"].get("user") == machine.owner, f"{name} is no longer {machine.owner}'s"
    pod = seen.pods.get(name)
    assert machine.pod_uid in (None, pod and pod["metadata"]["uid"]), f"{name} was restarted"
    assert not pod or machine.claims.keys() <= _claims_of(pod), f"the pod {name} lacks one of {list(machine.claims)}"
    if config := seen.config(machine):
        _check_config(machine, config)


def _check_config(machine, config):
    name = machine.name
    drives = _claim_by_bootindex(machine, config)
    unused = machine.claims.keys() - {*drives.values(), f"{name}-runner-data"}
    assert not unused, f"{name} no longer uses {unused}"
    for bootindex, claim in machine.claim_by_bootindex.items():
        assert drives.get(bootindex, claim) == claim, f"the disk on {claim} is now on {drives[bootindex]}"
    assert machine.macs in (None, _macs(config)), f"the addresses of {name} have changed"
    assert machine.logged_in in (None, config["vm"]["display"].get("loggedInUser")), f"{name} has logged its user out"
    before, now = machine.cloud_init, config.get("cloudInit")
    if before and now:
        is_kept = before["metaData"]["instance-id"] == now["metaData"]["instance-id"]
        assert is_kept == (before["userData"] == now["userData"]), f"the cloud-init of {name}: {before}, then {now}"


def check_and_learn(machine, seen, failure):
    """After a whole run. `failure` is the VM's row in its result, if it has failed."""
    name = machine.name
    machine.refusal = failure["msg"] if failure else ""
    if not machine.exists:
        return
    pod = seen.pods.get(name)
    assert machine.state == "Running" or not pod, f"{name} was not stopped"
    if failure:
        assert failure["reason"] == "DataLeftBehind", failure
        assert machine.lost or machine.disks != machine.accepted_disks, f"{name} was refused for nothing: {failure}"
        return
    assert machine.state == "Stopped" or (pod and pod["status"]["phase"] == "Running"), f"{name} does not run"
    config = seen.config(machine)
    machine.claim_by_bootindex = _claim_by_bootindex(machine, config)
    used = [f"{name}-runner-data", *machine.claim_by_bootindex.values()]
    machine.claims = {claim: seen.claims[claim]["metadata"]["uid"] for claim in used}
    machine.accepted_disks = deepcopy(machine.disks)
    machine.macs = _macs(config)
    machine.cloud_init = config.get("cloudInit", machine.cloud_init)
    machine.logged_in = config["vm"]["display"].get("loggedInUser")
    machine.pod_uid = pod and pod["metadata"]["uid"]


def check_addresses(machines):
    macs = [mac for machine in machines for mac in machine.macs or []]
    assert len(set(macs)) == len(macs), f"two interfaces have one address: {macs}"


def forget_what_was_removed_on_purpose(machine):
    """To delete a claim and to remove its disk is to mean it."""
    names = {f"{machine.name}-runner-data"}
    for number, entry in enumerate(machine.disks):
        given = entry["volumeClaimTemplate"]["metadata"].get("name")
        names.add(f"{machine.name}-{given}-disk" if given else f"{machine.name}-disk-{number}")
    if removed := machine.lost - names:
        machine.give_up(removed)
        machine.accepted_disks = None


def _macs(config):
    return [network.get("mac") for network in config["vm"]["network"]]


def _claim_by_bootindex(machine, config):
    drives = config["vm"]["drives"]
    return {drive["bootindex"]: f"{machine.name}-{drive['resource'].removeprefix('/dev/')}" for drive in drives}


def _claims_of(pod):
    return {
        each["persistentVolumeClaim"]["claimName"] for each in pod["spec"]["volumes"] if "persistentVolumeClaim" in each
    }
