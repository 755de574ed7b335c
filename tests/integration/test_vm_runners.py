"""vmoperator_runner beside kube-controller-manager, with the least RBAC that is shipped."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.filter.vmoperator_children import FilterModule
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import transport
from tests.support.running import warned
from tests.support.shared import SHARED, needs_shared
from tests.support.vm_pools import pool
from tests.support.vm_runners import (
    CONFIG_VERSION,
    IMAGE,
    PASSWORD_VERSION,
    child,
    crash_loop,
    desk,
    disk,
    ended,
    runner_in,
    values_of,
)
from tests.support.vm_site import CLAIM, Site, before_first, rows
from tools.control_plane.admin_client import ref
from tools.control_plane.proxy import Exchange
from tools.control_plane.server import control_plane

children = FilterModule().filters()["vmoperator_children"]
WITH_SERVICE = {"load_balancer_service": True}
MANAGER = "kubernetes-java-kubectl-apply"
FIRST_RUN = [
    "created ConfigMap/desk",
    f"created {CLAIM}/desk-runner-data",
    f"created {CLAIM}/desk-system-disk",
    "created Pod/desk",
    "created Secret/desk-display-secret",
]


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def site(plane, namespace):
    return Site(plane, namespace)


@pytest.fixture
def running(site):
    site.add(desk())
    site.reconcile()
    return site.until_running()


def live_a_life(site, predicted):
    site.add(desk(currentCpus=1))
    first = predicted(site.reconcile)
    pod = site.until_running()
    assert rows(first) == FIRST_RUN
    assert values_of(site.get("Secret", "desk-display-secret"))["display-password"] not in json.dumps(first)
    assert pod["metadata"]["annotations"][CONFIG_VERSION] == site.get("ConfigMap")["metadata"]["resourceVersion"]
    quiet = site.rests()
    assert (quiet["summary"]["unchanged"], quiet["pending"], warned(quiet)) == (5, [], "")

    site.edit(currentCpus=3)
    assert rows(predicted(site.reconcile)) == ["updated ConfigMap/desk", "updated Pod/desk"]
    resized = site.get("Pod")
    assert site.config()["vm"]["currentCpus"] == 3
    assert (resized["metadata"]["uid"], resized["spec"]) == (pod["metadata"]["uid"], pod["spec"])
    assert resized["metadata"]["annotations"][CONFIG_VERSION] == site.get("ConfigMap")["metadata"]["resourceVersion"]
    assert site.rests()["pending"] == [{"namespace": site.namespace, "name": "desk", "fields": ["spec.resources"]}]

    site.edit(state="Stopped")
    assert rows(predicted(site.reconcile)) == ["deleted Pod/desk"]
    site.until_gone("Pod")
    site.rests()

    site.edit(state="Running", disks=[disk("system"), disk("data")])
    assert rows(predicted(site.reconcile)) == [
        "updated ConfigMap/desk",
        f"created {CLAIM}/desk-data-disk",
        "created Pod/desk",
    ]
    devices = site.until_running()["spec"]["containers"][0]["volumeDevices"]
    assert [device["devicePath"] for device in devices] == ["/dev/system-disk", "/dev/data-disk"]
    assert site.rests()["pending"] == []

    kept = site.uids(CLAIM, "Secret")
    site.cluster.delete(site.ref("VirtualMachine"))
    site.until_gone("Pod")
    site.until_gone("ConfigMap")
    site.rests()
    site.add(desk(disks=[disk("system"), disk("data")]))
    assert rows(site.reconcile()) == ["created ConfigMap/desk", "created Pod/desk"]
    assert site.uids(CLAIM, "Secret") == kept
    assert len(kept) == 5
    assert not any("deletionTimestamp" in each["metadata"] for each in site.cluster.list("v1", CLAIM, site.namespace))


def test_a_vm_is_created_resized_stopped_started_and_deleted(site, predicted):
    live_a_life(site, predicted)


@needs_shared
class TestWithTheRealCrd:
    @pytest.fixture
    def plane(self):
        with control_plane(controllers=True, crds=[SHARED / "crds" / "vmoperator.yaml"]) as plane:
            yield plane

    def test_a_vm_lives_its_life_and_gives_a_console(self, site, predicted, tmp_path):
        live_a_life(site, predicted)
        with site.booted() as runner:
            site.console(dest=str(tmp_path / "desk.vv"))
            assert f"password={runner.guests['desk'].password}\n" in (tmp_path / "desk.vv").read_text()


def test_no_change_of_spec_or_settings_touches_the_pod(site, running, predicted):
    spec = {"image": {"source": f"{IMAGE}:9"}, "nodeSelector": {"a": "b"}, "guestShutdownStops": True}
    machine = {"maximumRam": "16Gi", "currentRam": "2Gi", "powerdownTimeout": 5, "display": {"spice": {"port": 5950}}}
    site.edit(spec=spec, disks=[disk("system"), disk("data")], **machine)
    settings = {**WITH_SERVICE, "ram_overcommit": 2, "logging_properties": ".level=INFO"}

    changed = predicted(site.reconcile, **settings)

    assert rows(changed) == [
        "updated ConfigMap/desk",
        f"created {CLAIM}/desk-data-disk",
        "updated Pod/desk",
        "created Service/desk",
    ]
    pod = site.get("Pod")
    assert (pod["metadata"]["uid"], pod["spec"]) == (running["metadata"]["uid"], running["spec"])
    assert site.get("Service")["spec"]["ports"][0]["port"] == site.config()["vm"]["display"]["spice"]["port"] == 5900
    assert len(site.config()["vm"]["drives"]) == 1
    quiet = site.rests(**settings)
    assert quiet["pending"][0]["fields"] == [
        *("spec.guestShutdownStops", "spec.image", "spec.nodeSelector", "spec.resources", "spec.vm.disks"),
        *("spec.vm.display.spice.port", "spec.vm.maximumRam", "spec.vm.powerdownTimeout"),
    ]
    assert f"pending until the next start of {site.namespace}/desk" in warned(quiet)


def test_a_file_that_another_version_wrote_stays_if_it_means_the_same(site, running):
    text = "# From another version\n" + yaml.safe_dump({"/Runner": site.config()})
    written = site.cluster.patch(site.ref("ConfigMap"), {"data": {"config.yaml": text}})
    version = {CONFIG_VERSION: written["metadata"]["resourceVersion"], "steadystate.k8s/started-with": None}
    site.cluster.patch(running, {"metadata": {"annotations": version}})

    assert site.rests()["pending"] == []


def test_a_diff_shows_neither_the_data_for_cloud_init_nor_the_login_of_a_url(site):
    cloud_init = {"userData": {"password": "tiger-one"}, "metaData": {"instance-id": "a"}}
    site.add(desk(spec={"cloudInit": cloud_init}, disks=[{"cdrom": {"image": "https://me:tiger@cds.example/a"}}]))
    created = site.reconcile(allowed_cdrom_urls=["https://"])
    site.edit(spec={"cloudInit": {"userData": {"password": "tiger-two"}}})

    updated = site.reconcile(allowed_cdrom_urls=["https://"])

    assert "tiger" not in json.dumps([created, updated])
    assert '"userData": "******** (after)"' in updated["diff"][0]["after"]
    assert updated["changes"][0]["fields"] == ["/data/config.yaml"]
    assert site.config()["cloudInit"]["userData"] == {"password": "tiger-two"}


def test_a_terminating_pod_is_left_to_end_before_the_next_starts(site, running):
    site.hold("Pod")
    site.edit(state="Stopped")
    site.reconcile()
    site.rests()
    site.edit(state="Running")

    assert site.rests()["pending"][0]["fields"] == ["spec.vm.state"]

    site.hold("Pod", is_held=False)
    site.until_gone("Pod")
    assert rows(site.reconcile()) == ["created Pod/desk"]


def test_a_stop_leaves_the_guest_its_time_and_spares_a_pod_that_came_meanwhile(site, running, proxy):
    bodies = []

    def start_again(exchange):
        bodies.append(json.loads(exchange.body))
        site.cluster.delete(running)
        site.edit(state="Running")
        site.reconcile()
        exchange.forward()

    site.edit(state="Stopped")
    proxy.inject(start_again, lambda request: request.command == "DELETE")

    result = site.reconcile(via=proxy)

    assert (bodies[0]["preconditions"]["uid"], bodies[0].get("gracePeriodSeconds")) == (
        running["metadata"]["uid"],
        None,
    )
    assert [row["reason"] for row in result["changes"]] == ["StartedAgain"]
    assert "deletionTimestamp" not in site.get("Pod")["metadata"]


def test_a_vm_that_was_stopped_since_the_list_is_not_started(site, proxy):
    site.add(desk())
    before_first(proxy, "PATCH", "/configmaps/", lambda: site.edit(state="Stopped"))

    assert "created Pod/desk" not in rows(site.reconcile(via=proxy))
    assert site.get("Pod") is None


def test_a_pod_that_was_replaced_does_not_get_the_old_ones_annotation(site, running, proxy):
    def replace_pod():
        site.cluster.delete(running)
        site.edit(currentCpus=3)
        site.reconcile()

    site.edit(currentCpus=2)
    before_first(proxy, "PATCH", "/pods/", replace_pod)

    site.reconcile(via=proxy)

    assert site.rests()["pending"] == []


def test_a_pod_that_succeeded_is_replaced(site, running, predicted):
    site.plane.node.set_pods(site.namespace, "", "Succeeded")

    assert rows(predicted(site.reconcile)) == ["deleted Pod/desk", "created Pod/desk"]
    assert site.get("Pod")["metadata"]["uid"] != running["metadata"]["uid"]
    site.rests()


@pytest.mark.parametrize(
    ("status", "is_stopped"),
    [
        pytest.param(crash_loop(1), True, id="crashed-again"),
        pytest.param(runner_in({"terminated": {"exitCode": 3}}), True, id="crashed"),
        pytest.param(runner_in({"waiting": {"reason": "CrashLoopBackOff"}}), True, id="crash-loop"),
        pytest.param(runner_in({"terminated": {"exitCode": 0}}), False, id="guest-shut-down"),
        pytest.param(runner_in({"terminated": {"exitCode": 3}}, "sidecar"), False, id="another-container"),
    ],
)
def test_a_failed_runner_stops_its_vm(site, predicted, status, is_stopped):
    site.add(desk(spec={"cloudInit": {}}))
    site.reconcile()
    site.until_running()
    site.set_status("Pod", **status)

    result = predicted(site.reconcile)

    assert ("deleted Pod/desk" in rows(result)) is ("so the VM is stopped" in warned(result)) is is_stopped
    assert (site.get("VirtualMachine")["spec"]["vm"]["state"] == "Stopped") is is_stopped
    site.rests()


def test_a_vm_that_was_started_again_is_not_stopped_for_its_old_pods_failure(site, running, proxy):
    def start_again(exchange):
        site.cluster.delete(running)
        site.reconcile()
        exchange.forward()

    site.set_status("Pod", **ended(1))
    proxy.inject(start_again, lambda request: "/vms?" in request.path)

    assert rows(site.reconcile(via=proxy)) == []


def test_a_conflict_reads_the_spec_and_the_reset_counter_again(site, running, proxy):
    def overtake():
        site.edit(currentCpus=4)
        text = yaml.safe_dump({"/Runner": {**site.config(), "resetCounter": 5}})
        site.cluster.patch(site.ref("ConfigMap"), {"data": {"config.yaml": text}})

    site.edit(currentCpus=2)
    before_first(proxy, "PATCH", "/configmaps/", overtake)

    assert site.reconcile(via=proxy)["summary"]["unchanged"] == 3
    assert (site.config()["resetCounter"], site.config()["vm"]["currentCpus"]) == (5, 4)


@pytest.fixture
def growing_class(cluster):
    storage_class = ref("storage.k8s.io/v1", "StorageClass", "growing")
    cluster.apply({**storage_class, "provisioner": "stand-in.example.test", "allowVolumeExpansion": True})
    return {"storageClassName": "growing"}


def test_a_claim_only_grows_and_no_difference_blocks_the_vm(site, predicted, growing_class):
    site.add(desk(disks=[disk("a", **growing_class), disk("b", "2Gi", **growing_class), disk("c"), disk("gone")]))
    site.reconcile()
    site.until_running()
    claims = site.uids(CLAIM)
    note = {"backup": "daily"}
    disks = [disk("a", "3Gi", note, **growing_class), disk("b", storageClassName="other"), disk("c", "9Gi", note)]
    site.edit(state="Stopped", disks=[*disks, disk("gone")])

    result = predicted(site.reconcile)

    live = [site.get(CLAIM, f"desk-{name}-disk") for name in "abc"]
    assert [each["spec"]["resources"]["requests"]["storage"] for each in live] == ["3Gi", "2Gi", "1Gi"]
    assert [each["metadata"]["annotations"].get("backup") for each in live] == ["daily", None, "daily"]
    assert "desk-b-disk: It differs from what the VM asks for in spec.storageClassName, spec.resources" in warned(
        result
    )
    assert "desk-c-disk: A change of its template was refused" in warned(result)
    site.until_gone("Pod")
    site.rests()
    site.edit(state="Running")
    assert rows(site.reconcile()) == ["created Pod/desk"]
    assert site.uids(CLAIM) == claims


def test_a_claim_that_someone_else_grows_meanwhile_is_not_shrunk(site, proxy, growing_class):
    site.add(desk(disks=[disk("a", **growing_class)]))
    site.reconcile()
    site.until_running()
    site.edit(disks=[disk("a", "2Gi", **growing_class)])
    larger = {"spec": {"resources": {"requests": {"storage": "5Gi"}}}}
    claim = site.ref(CLAIM, "desk-a-disk")
    before_first(proxy, "PATCH", "/persistentvolumeclaims/", lambda: site.cluster.patch(claim, larger))

    assert rows(site.reconcile(via=proxy)) == []
    assert site.cluster.get(claim)["spec"]["resources"] == larger["spec"]["resources"]


def test_a_second_pod_that_someone_else_made_is_named_and_stopped_with_the_first(site, running):
    site.add(child("Pod", "desk-0", "desk", spec={"containers": [{"name": "desk", "image": IMAGE}]}))

    assert "It has the pods desk, desk-0" in warned(site.rests())
    site.edit(state="Stopped")
    assert rows(site.reconcile()) == ["deleted Pod/desk", "deleted Pod/desk-0"]


def test_a_legacy_claim_and_a_users_secret_are_used_and_never_written(site, growing_class):
    spec = {"accessModes": ["ReadWriteOnce"], **disk(**growing_class)["volumeClaimTemplate"]["spec"]}
    site.add(child(CLAIM, "system-disk-desk-0", "desk", spec=spec), child("Secret", "own", "desk"))
    site.add(desk(disks=[disk("system", "5Gi", {"a": "b"})]))
    assert rows(site.reconcile()) == ["created ConfigMap/desk", f"created {CLAIM}/desk-runner-data", "created Pod/desk"]
    site.until_running()

    assert "system-disk-desk-0: It differs" in warned(site.rests())


def test_no_pod_starts_on_a_claim_that_is_being_deleted(site):
    site.add(desk(state="Stopped"))
    site.reconcile()
    site.hold(CLAIM, "desk-system-disk")
    site.cluster.delete(site.ref(CLAIM, "desk-system-disk"))
    site.edit(state="Running")

    assert site.rests(fails=True)["reason"] == "Terminating"


def test_a_secret_that_was_deleted_is_made_again_and_reaches_the_pod(site, running, predicted):
    site.cluster.patch(running, {"metadata": {"annotations": {PASSWORD_VERSION: "1"}}})
    site.cluster.delete(site.ref("Secret", "desk-display-secret"))

    assert rows(predicted(site.reconcile)) == ["updated Pod/desk", "created Secret/desk-display-secret"]
    version = site.get("Secret", "desk-display-secret")["metadata"]["resourceVersion"]
    assert site.get("Pod")["metadata"]["annotations"][PASSWORD_VERSION] == version
    site.rests()


def test_a_service_follows_the_vm_only_while_the_setting_is_on(site, predicted):
    site.add(desk(state="Stopped"))
    site.reconcile(load_balancer_service={"labels": {"zone": "a"}})
    site.cluster.patch(site.ref("Service"), {"metadata": {"annotations": {"lb.example/pool": "a"}}}, "balancer")

    assert rows(predicted(site.reconcile, **WITH_SERVICE)) == ["updated Service/desk"]
    metadata = site.get("Service")["metadata"]
    assert ("zone" in metadata["labels"], metadata["annotations"]) == (False, {"lb.example/pool": "a"})

    site.edit(spec={"loadBalancerService": {}})
    site.rests()
    assert rows(predicted(site.reconcile, **WITH_SERVICE)) == ["deleted Service/desk"]
    assert site.get("Service") is None


def test_a_refused_vm_keeps_its_pod_and_can_be_stopped(site, running):
    site.edit(spec={"image": {"source": "evil.example/root"}}, currentCpus=2, disks=[disk("new")])

    refused = site.rests(fails=True)

    assert (refused["reason"], rows(refused)) == ("Refused", ["failed VirtualMachine/desk"])
    assert "spec.image matches no pattern of the setting allowed_images" in refused["msg"]
    site.edit(state="Stopped")
    assert rows(site.reconcile(fails=True)) == ["deleted Pod/desk", "failed VirtualMachine/desk"]
    site.until_gone("Pod")


def test_bad_vms_stop_no_other(site, predicted):
    site.add(child("ConfigMap", "taken"), desk("taken"), desk("malformed", maximumRam="much"))
    site.add(
        desk("rejected", disks=[disk("system", "-1")]), desk("a", disks=[disk("b-c")]), desk("a-b", disks=[disk("c")])
    )
    site.add(desk("leaving"))
    site.hold("VirtualMachine", "leaving")
    site.cluster.delete(site.ref("VirtualMachine", "leaving"))

    result = predicted(site.reconcile, fails=True)

    assert {row["name"]: row["reason"] for row in result["changes"] if row["action"] == "failed"} == {
        "taken": "Refused",
        "malformed": "BadInput",
        "rejected-system-disk": "Invalid",
        "a-b": "Refused",
    }
    assert list(site.uids("Pod")) == ["Pod/a"]
    assert set(site.uids("Secret")) == {"Secret/a-display-secret", "Secret/rejected-display-secret"}


def test_names_choose_the_vms(site):
    site.add(desk(), desk("other"))

    result = site.reconcile(names=["desk", "mistyped"])

    assert rows(result) == FIRST_RUN
    assert "no VirtualMachine was found for mistyped" in warned(result)


@pytest.mark.parametrize("resource", ["vmpools", "persistentvolumeclaims"])
def test_a_failed_list_logs_nobody_out_and_still_lets_a_vm_stop(site, proxy, resource):
    site.add(pool(loginOnAssignment=True), desk("other"))
    site.add({**desk(), "status": {"assignment": {"pool": "desks", "user": "user-1"}}})
    site.reconcile()
    site.edit("other", state="Stopped")
    proxy.inject(lambda request: request.refuse(403, "Forbidden"), lambda request: f"/{resource}?" in request.path)

    result = site.reconcile(via=proxy, fails=True)

    assert {row["name"]: row["action"] for row in result["changes"]} == {"*": "failed", "other": "deleted"}
    assert site.config()["vm"]["display"]["loggedInUser"] == "user-1"


def leave_as_the_manager_does(site, name, pod_name):
    version = {"vmoperator.jdrupes.org/version": "4.1.0"}
    for manifest in children(site.get("VirtualMachine", name), **WITH_SERVICE):
        metadata = manifest["metadata"]
        if manifest["kind"] == "Secret":
            site.cluster.create(manifest, "Kubernetes Java Client")
            continue
        if manifest["kind"] == "ConfigMap":
            config = yaml.safe_load(manifest["data"]["config.yaml"])
            config["/Runner"]["resetCounter"] = 4
            config["/Runner"]["vm"]["network"] = None
            manifest["data"] = {"config.yaml": yaml.safe_dump(config), "logging.properties": ".level=FINE"}
        metadata["annotations"] = {} if manifest["kind"] == CLAIM else version
        if manifest["kind"] == "Pod":
            metadata.update(name=pod_name, annotations={**version, CONFIG_VERSION: "1"})
            manifest["spec"]["containers"][0]["image"] = f"{IMAGE}:4.1.0"
        if manifest["kind"] == "Service" and pod_name != name:
            manifest["spec"]["ports"][0]["port"] = 5910  # The manager does not wait with a new port for the next start.
        site.cluster.apply(manifest, MANAGER)


def test_a_hand_over_keeps_every_pod_and_every_address(site, predicted):
    pods = {"desk": "desk", "old": "old-0"}
    for name, pod_name in pods.items():
        site.add(desk(name))
        leave_as_the_manager_does(site, name, pod_name)
        site.until_running(pod_name)

    def state():
        services = [each["spec"] for each in site.cluster.list("v1", "Service", site.namespace)]
        addresses = [(spec["clusterIP"], spec["ports"][0]["nodePort"]) for spec in services]
        pod_specs = [each["spec"] for each in site.cluster.list("v1", "Pod", site.namespace)]
        return addresses, pod_specs, site.uids("Pod", "Service", "Secret", CLAIM)

    before = state()

    result = predicted(site.reconcile, **WITH_SERVICE)

    assert state() == before
    assert [port["port"] for port in site.get("Service", "old")["spec"]["ports"]] == [5900]
    assert {(row["action"], row["kind"]) for row in result["changes"]} == {
        ("updated", kind) for kind in ("ConfigMap", "Pod", "Service")
    }
    [removal] = [warning for warning in result["warnings"] if "Taking it over" in warning]
    assert removal.endswith("spec.ports[port=5910,protocol=TCP].")
    assert site.config("old")["resetCounter"] == 4
    for kind, managers in (("ConfigMap", []), ("Service", []), ("Pod", [MANAGER])):
        entries = site.get(kind)["metadata"]["managedFields"]
        assert [entry["manager"] for entry in entries if entry["manager"] == MANAGER] == managers
    assert [row["fields"] for row in site.rests(**WITH_SERVICE)["pending"]] == [["spec.image"]] * 2
    site.edit("old", state="Stopped")
    assert rows(site.reconcile(**WITH_SERVICE)) == ["deleted Pod/old-0"]


@contextmanager
def never_two_pods(site):
    """Follow every event of the namespace's pods, and yield the uids that each VM's pods have had."""
    uids = {}

    def most_at_once():
        present = {}
        most = 0
        for event in site.cluster.watch(f"/api/v1/namespaces/{site.namespace}/pods"):
            metadata = event["object"]["metadata"]
            if metadata["name"] == "the-end":
                break
            vm_name = metadata["labels"]["app.kubernetes.io/instance"]
            uids.setdefault(vm_name, set()).add(metadata["uid"])
            of_vm = present.setdefault(vm_name, set())
            (of_vm.discard if event["type"] == "DELETED" else of_vm.add)(metadata["uid"])
            most = max(most, len(of_vm))
        return most

    with ThreadPoolExecutor(1) as thread:
        watched = thread.submit(most_at_once)
        try:
            yield uids
        finally:
            site.add(child("Pod", "the-end", spec={"containers": [{"name": "a", "image": "a"}]}))
    assert watched.result() == 1


def test_eight_racing_runs_give_each_start_one_pod(site):
    site.add(desk("a"), desk("b"), desk("old"))
    leave_as_the_manager_does(site, "old", "old-0")
    site.connection()

    def race():
        with ThreadPoolExecutor(8) as threads:
            results = list(threads.map(lambda number: site.reconcile(**WITH_SERVICE), range(8)))
        return sorted(row for result in results for row in rows(result) if row.startswith("created Pod"))

    with never_two_pods(site) as uids:
        assert race() == ["created Pod/a", "created Pod/b"]
        kept = site.uids(CLAIM, "Secret")
        for name in ("a", "old-0"):
            site.until_running(name)
        site.hold("Pod", "old-0")
        site.edit("old", state="Stopped")
        site.plane.node.set_pods(site.namespace, "app.kubernetes.io/instance=a", "Succeeded")
        assert race() == ["created Pod/a"]
        site.edit("old", state="Running")
        assert race() == []
        site.hold("Pod", "old-0", is_held=False)
        site.until_gone("Pod", "old-0")
        assert race() == ["created Pod/old"]
        site.rests(**WITH_SERVICE)

    assert {name: len(each) for name, each in uids.items()} == {"a": 2, "b": 1, "old": 2}
    assert site.uids(CLAIM, "Secret") == kept


@pytest.mark.parametrize(("ending", "pods"), [(None, 1), ("Succeeded", 2), ("crashed", 1)])
def test_a_run_that_dies_at_any_request_is_finished_by_the_next(site, proxy, monkeypatch, ending, pods):
    monkeypatch.setattr(transport, "_back_off", lambda tries: 0)

    def die_after(count, name):
        """The server gets that many requests. The run hears nothing of the last, and sends no other."""
        proxy.heal()
        last = proxy.inject(Exchange.lose_answer, is_after_the_lists, skip=count - 1)
        proxy.inject(Exchange.reset, lambda request: last.hits, times=10**6)
        site.reconcile(via=proxy, fails=None, names=[name], **WITH_SERVICE)
        return last.hits

    def is_after_the_lists(request):
        return any("/vmpools?" in path for method, path in proxy.seen[start:])

    with never_two_pods(site) as uids:
        for count in range(1, 40):
            name = f"desk-{count}"
            site.add(desk(name, disks=[]))
            if ending:
                site.reconcile(names=[name], **WITH_SERVICE)
                site.until_running(name)
                site.set_status("Pod", name, **(ended(1, name=name) if ending == "crashed" else {"phase": ending}))
            start = len(proxy.seen)
            has_died = die_after(count, name)
            secrets = site.uids("Secret")
            site.reconcile(names=[name], **WITH_SERVICE)
            site.rests(names=[name], **WITH_SERVICE)
            assert secrets.items() <= site.uids("Secret").items()
            assert bool(site.get("Pod", name)) is (ending != "crashed")
            if not has_died:
                break

    assert 4 < count < 39
    assert [len(each) for each in uids.values()] == [pods] * count


@pytest.mark.parametrize("path", ["/configmaps/", "/secrets/", "/pods/desk?"])
def test_a_write_whose_answer_was_lost_is_reported(site, proxy, path):
    site.add(desk())
    fault = proxy.inject(Exchange.lose_answer, lambda request: request.is_write and path in request.path)

    assert rows(site.reconcile(via=proxy)) == FIRST_RUN
    assert fault.hits


def test_a_quiet_run_makes_one_list_of_each_kind(site):
    site.add(*(desk(f"desk-{number}") for number in range(5)))
    site.reconcile(**WITH_SERVICE)

    assert site.rests(**WITH_SERVICE)["api"] == {"reads": 8, "writes": 0, "dry_runs": 0, "retries": 0}


def test_reconcile_runs_vms_only_when_its_switch_is_set(site, playbook):
    site.add(desk())
    variables = {
        "reconcile_namespaces": [site.namespace],
        "reconcile_disabled_controllers": ["otel_collector", "victoriametrics_convert"],
        "vmoperator_runner_load_balancer_service": {},
    }

    playbook("steadystate.k8s.reconcile", variables=variables)
    assert site.uids("Pod") == {}
    playbook("steadystate.k8s.reconcile", variables={**variables, "vmoperator_runner_enabled": True})
    assert set(site.uids("Pod", "Service")) == {"Pod/desk", "Service/desk"}
