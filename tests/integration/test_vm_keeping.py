"""A VM's disks, identity, owner and wanted state outlive its pod, beside kube-controller-manager."""

import json

import pytest

from tests.support.vm_pools import pool, users
from tests.support.vm_runners import NOT_THE_RUNNERS_FAULT, desk, disk
from tests.support.vm_site import CLAIM, Site, before_first, confirmation_in, rows

RECORD = "desk.record"
WITH_IDENTITY = {"spec": {"cloudInit": {"userData": {"a": 1}}}, "networks": [{"tap": {}}]}


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def site(plane, namespace):
    return Site(plane, namespace)


def start(site, **fields):
    site.add(desk(**fields))
    site.reconcile()
    return site.until_running()


def stop(site):
    site.act(state="stopped", fails=None)
    site.until_gone("Pod")


def delete_vm(site):
    site.cluster.delete(site.ref("VirtualMachine"))
    site.until_gone("Pod")
    site.until_gone("ConfigMap")


def lose(site, claim):
    site.cluster.delete(site.ref(CLAIM, claim))
    site.until_gone(CLAIM, claim)


def refusal(site):
    result = site.rests(fails=True)
    assert result["reason"] == "DataLeftBehind"
    assert site.reconcile(fails=True, check_mode=True)["msg"] == result["msg"]
    return result["msg"]


def identity(site):
    config = site.config()
    return config["vm"]["network"][0].get("mac"), config["cloudInit"]["metaData"]["instance-id"]


@pytest.mark.parametrize("event", NOT_THE_RUNNERS_FAULT)
def test_a_vm_runs_again_unless_its_runner_has_failed(site, predicted, event):
    start(site)
    status = NOT_THE_RUNNERS_FAULT[event]("desk")
    site.set_status("Pod", **status)

    result = predicted(site.reconcile)

    # The kubelet starts the container again, unless it has given up the pod.
    assert rows(result) == (["deleted Pod/desk", "created Pod/desk"] if "phase" in status else [])
    assert site.get("VirtualMachine")["spec"]["vm"]["state"] == "Running"


def test_a_confirmation_allows_one_change_once_and_reaches_no_child(site, predicted):
    pod = start(site, disks=[disk(), disk()])
    site.edit(disks=[disk()])
    message = refusal(site)
    assert "No disk would use the claim desk-disk-1 " in message
    site.confirm(confirmation_in(message))

    site.edit(disks=[])
    assert "desk-disk-0" in refusal(site)
    site.edit(disks=[disk()])
    assert rows(predicted(site.reconcile)) == ["updated ConfigMap/desk", "updated Pod/desk"]
    site.rests()

    site.edit(disks=[disk(), disk()])
    site.reconcile()
    site.edit(disks=[disk()])
    assert "desk-disk-1" in refusal(site)
    assert site.get("Pod")["metadata"]["uid"] == pod["metadata"]["uid"]
    children = [site.cluster.list("v1", kind, site.namespace) for kind in ("Pod", "ConfigMap", "Secret", CLAIM)]
    assert "steadystate.k8s/confirm" not in json.dumps(children)


def test_a_refused_vm_stops_no_other_and_can_be_stopped_but_not_started(site):
    start(site)
    site.edit(disks=[disk("sytsem")])
    site.add(desk("other"))

    assert "created Pod/other" in rows(site.reconcile(fails=True))
    assert site.get(CLAIM, "desk-sytsem-disk") is None
    stop(site)
    assert site.act(state="running", fails=True)["reason"] == "DataLeftBehind"
    assert site.get("VirtualMachine")["spec"]["vm"]["state"] == "Stopped"


def test_a_disk_gets_a_name_and_keeps_its_claim(site):
    start(site, disks=[disk()])
    site.edit(disks=[disk("system")])
    assert "the annotation steadystate.k8s/disk=disk-0" in refusal(site)

    site.edit(disks=[disk("system", annotations={"steadystate.k8s/disk": "disk-0"})])

    site.reconcile()
    assert site.rests()["pending"] == []
    stop(site)
    assert rows(site.act(state="running")) == ["created Pod/desk", "updated VirtualMachine/desk"]
    assert {"name": "disk-0", "persistentVolumeClaim": {"claimName": "desk-disk-0"}} in site.get("Pod")["spec"][
        "volumes"
    ]


@pytest.mark.parametrize("claim", ["desk-system-disk", "desk-runner-data"])
def test_each_loss_of_a_claim_needs_a_confirmation_of_its_own(site, predicted, claim):
    start(site)
    for turn in range(2):
        stop(site)
        lose(site, claim)
        message = refusal(site)
        assert f"The claim {claim} is gone" in message
        site.edit(state="Running")
        assert refusal(site) == message

        site.confirm(confirmation_in(message))

        assert rows(predicted(site.reconcile)) == [f"created {CLAIM}/{claim}", "created Pod/desk"]


def test_a_pod_that_waits_for_the_deleted_claim_of_a_removed_disk_is_replaced(site, proxy, predicted):
    site.add(desk())
    before_first(proxy, "PATCH", "/pods/desk?", lambda: lose(site, "desk-system-disk"))
    site.reconcile(via=proxy)
    site.edit(disks=[])

    assert rows(predicted(site.reconcile)) == ["updated ConfigMap/desk", "deleted Pod/desk", "created Pod/desk"]
    site.until_running()


def test_a_claim_that_is_restored_needs_no_confirmation(site):
    start(site)
    stop(site)
    claim = site.get(CLAIM, "desk-system-disk")
    lose(site, "desk-system-disk")
    metadata = {key: claim["metadata"][key] for key in ("name", "labels")}
    site.add({**site.ref(CLAIM), "metadata": metadata, "spec": {**claim["spec"], "volumeName": None}})

    assert "created Pod/desk" in rows(site.act(state="running"))


def test_a_vm_that_is_made_again_is_held_to_its_disks_until_all_are_deleted(site):
    start(site)
    delete_vm(site)
    site.add(desk(disks=[]))
    assert "No disk would use the claim desk-system-disk" in refusal(site)
    site.edit(disks=[disk("system")])
    lose(site, "desk-system-disk")
    assert "The claim desk-system-disk is gone" in refusal(site)

    lose(site, "desk-runner-data")

    assert "created Pod/desk" in rows(site.reconcile())


def test_the_identity_outlives_a_stop_and_a_deletion_and_follows_cloud_init(site):
    site.add(desk("other", **WITH_IDENTITY))
    start(site, **WITH_IDENTITY)
    site.edit(spec={"cloudInit": {"userData": {"a": 2}}})
    site.reconcile()
    mac, instance_id = identity(site)
    assert (instance_id, mac[:3]) == ("v2", "02:")
    assert site.config("other")["vm"]["network"][0]["mac"] != mac

    stop(site)
    site.act(state="running")
    assert identity(site) == (mac, "v2")
    delete_vm(site)
    start(site, **{**WITH_IDENTITY, "spec": {"cloudInit": {"userData": {"a": 2}}}})
    assert identity(site) == (mac, "v2")

    site.edit(spec={"cloudInit": {"userData": {"a": 3}}})
    site.reconcile()
    assert identity(site)[1] not in ("v1", "v2")


def test_a_vm_with_no_record_gets_one_and_nothing_else_is_written(site, predicted):
    start(site, **WITH_IDENTITY)
    site.cluster.delete(site.ref("ConfigMap", RECORD))
    site.edit(spec={"pools": ["raises-the-generation"]})

    result = predicted(site.reconcile)

    assert (result["changed"], result["changes"], result["api"]["writes"]) == (True, [], 1)
    assert "ownerReferences" not in site.get("ConfigMap", RECORD)["metadata"]
    site.rests()


def test_a_user_keeps_the_vm_and_the_session_while_the_pool_is_made_again(site, run):
    site.add(pool(loginOnAssignment=True), pool("lab", retention="PT0s"), desk(spec={"pools": ["desks", "lab"]}))
    run("vmoperator_assignment", namespace=site.namespace, pool="desks", user="user-1")
    site.reconcile()
    site.cluster.delete(site.ref("VmPool", "desks"))

    assert run("vmoperator_assignment", namespace=site.namespace, pool="lab", user="user-2")["vm"] is None
    run("vmoperator_cleanup", namespace=site.namespace)
    site.rests()
    site.add(pool(loginOnAssignment=True))
    run("vmoperator_cleanup", namespace=site.namespace)

    assert run("vmoperator_assignment", namespace=site.namespace, pool="desks", user="user-2")["vm"] is None
    assert users(site.cluster, site.namespace) == {"desk": "user-1"}
    assert site.config()["vm"]["display"]["loggedInUser"] == "user-1"
    assert site.get("VirtualMachine")["status"]["conditions"] == []


def test_ignored_fields_stay_as_actions_left_them_even_if_their_lines_go(site, converge):
    ignored = ["spec.vm.state", "spec.vm.currentCpus", "spec.vm.currentRam"]
    manifest = desk(currentCpus=1, currentRam="1Gi")
    converge(manifest)
    site.act(cpus=2)

    assert not converge(manifest, ignore_fields=ignored)["changed"]
    for key in ("state", "currentCpus", "currentRam"):
        del manifest["spec"]["vm"][key]
    converge(manifest, ignore_fields=ignored)

    machine = site.get("VirtualMachine")["spec"]["vm"]
    assert (machine["state"], machine["currentCpus"], machine["currentRam"]) == ("Running", 2, "1Gi")


def test_a_late_start_is_taken_back_by_the_run_that_made_it(site, proxy):
    site.add(desk())
    before_first(proxy, "PATCH", "/pods/desk?", lambda: site.act(state="stopped"))

    site.reconcile(via=proxy)

    site.until_gone("Pod")


def test_a_late_run_makes_no_claim_for_a_deleted_vm(site, proxy):
    site.add(desk())
    before_first(proxy, "PATCH", RECORD, lambda: site.cluster.delete(site.ref("VirtualMachine")))

    assert rows(site.reconcile(via=proxy)) == []


def test_a_late_run_does_not_bring_back_the_old_port_of_a_service(site, proxy):
    def overtake():
        site.edit(display={"spice": {"port": 5902}})
        site.reconcile(load_balancer_service=True)

    site.add(desk(state="Stopped"))
    site.reconcile(load_balancer_service=True)
    site.edit(display={"spice": {"port": 5901}})
    before_first(proxy, "PATCH", "/services/", overtake)

    assert rows(site.reconcile(via=proxy, load_balancer_service=True)) == ["updated ConfigMap/desk"]
    assert site.get("Service")["spec"]["ports"][0]["port"] == 5902


@pytest.mark.parametrize("was_stopped", [True, False])
def test_a_late_assignment_starts_its_vm_unless_the_user_has_stopped_it_since(site, proxy, run, was_stopped):
    def assign(**options):
        return run("vmoperator_assignment", namespace=site.namespace, pool="desks", user="user-1", **options)

    def overtake():
        if was_stopped:
            assign()
        site.edit(state="Stopped", currentCpus=2)

    site.add(pool(), desk(state="Stopped", spec={"pools": ["desks"]}))
    fault = before_first(proxy, "PATCH", "/vms/desk?", overtake)

    assert assign(kubeconfig=str(proxy.kubeconfig))["vm"] == "desk"
    assert fault.hits
    assert site.get("VirtualMachine")["spec"]["vm"]["state"] == ("Stopped" if was_stopped else "Running")
