"""vmoperator_vm, vmoperator_console and assign_vm, with a stand-in for the runner."""

import json
import time
from pathlib import Path

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner import actions
from tests.support.vm_pools import condition, pool
from tests.support.vm_runners import PASSWORD_VERSION, StandInRunner, child, desk, values_of
from tests.support.vm_site import Site, rows
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually
from tools.control_plane.proxy import Exchange

SECRET = ("Secret", "desk-display-secret")
GRANTS = {
    "permissions": [
        {"user": "starter", "may": ["start"]},
        {"role": "staff", "may": ["accessConsole"]},
        {"role": "support", "may": ["takeConsole", "stop"]},
    ]
}


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def site(plane, namespace):
    return Site(plane, namespace)


@pytest.fixture
def dest(tmp_path):
    return str(tmp_path / "desk.vv")


def viewer_values(path):
    header, *lines = Path(path).read_text(encoding="utf-8").splitlines()
    assert header == "[virt-viewer]"
    return dict(line.split("=", 1) for line in lines)


def refusal(site, action, **options):
    with site.cluster.expect_no_writes():
        return action(fails=True, **options)


def test_a_user_has_the_vms_grants_and_those_of_the_pool_that_assigned_it(site, predicted):
    site.add(pool(permissions=[{"role": "staff", "may": ["start", "stop"]}]))
    site.add({**desk(spec=GRANTS, state="Stopped"), "status": {"assignment": {"pool": "desks", "user": "assignee"}}})
    for caller in ({"user": "other", "roles": ["staff"]}, {"user": "assignee"}, {"roles": ["staff"]}):
        assert refusal(site, site.act, state="running", **caller)["reason"] == "NotGranted"

    started = predicted(site.act, state="running", user="starter")

    assert (started["state"], started["pod"]) == ("Running", "desk")
    assert rows(started)[-3:] == [
        "created Pod/desk",
        "created Secret/desk-display-secret",
        "updated VirtualMachine/desk",
    ]
    with site.cluster.expect_no_writes():
        assert not site.act(state="running", user="starter")["changed"]
    for state in ("stopped", "reset"):
        assert refusal(site, site.act, state=state, user="starter")["reason"] == "NotGranted"
    stopped = predicted(site.act, state="stopped", user="assignee", roles=["staff"])
    assert (rows(stopped), stopped["pod"]) == (["deleted Pod/desk", "updated VirtualMachine/desk"], None)


def test_cpus_and_ram_reach_the_running_guest(site, predicted):
    site.add(desk(maximumCpus=None, cpuTopology={"sockets": 2, "coresPerDie": 2}))
    with site.booted() as runner:
        pod = site.get("Pod")
        predicted(site.act, cpus=4, ram="8Gi")
        eventually(lambda: site.get("VirtualMachine")["status"]["cpus"] == 4, "the guest to get its CPUs")

    assert runner.guests["desk"].config["vm"]["currentRam"] == "8 GiB"
    assert (site.get("Pod")["spec"], site.uids("Pod")) == (pod["spec"], {"Pod/desk": pod["metadata"]["uid"]})
    assert not site.act(cpus=4, ram="8192Mi")["changed"]


def test_a_bad_request_writes_nothing(site):
    site.add(desk(spec=GRANTS, state="Stopped"))
    for options, reason, text in [
        ({}, "BadInput", "Give state, cpus or ram"),
        ({"cpus": 0}, "BadInput", "cpus must be at least 1"),
        ({"cpus": 5, "state": "running"}, "BadInput", "desk: cpus is 5, above the maximum of 4"),
        ({"ram": "0"}, "BadInput", "ram must be at least one byte"),
        ({"ram": "4 GB"}, "BadInput", "is not a quantity"),
        ({"ram": "8193Mi"}, "BadInput", "spec.vm.maximumRam is 8Gi"),
        ({"cpus": 2, "roles": ["support"]}, "NotGranted", "only an administrator"),
        *(
            ({"state": "running", **who}, "BadInput", "is empty")
            for who in ({"user": ""}, {"user": None}, {"roles": [""]})
        ),
        ({"state": "running", "name": "other"}, "NoSuchVm", "other"),
        ({"state": "running", "allowed_ports": [1, 2]}, "Refused", "allowed_ports"),
        ({"state": "reset"}, "NotRunning", "no pod to reset"),
    ]:
        result = refusal(site, site.act, **options)
        assert (result["reason"], text in result["msg"]) == (reason, True), options


def test_a_refused_vm_can_be_stopped(site):
    site.add(desk())
    site.reconcile()

    result = site.act(state="stopped", allowed_ports=[1, 2], fails=True)

    assert (result["reason"], result["state"], "deleted Pod/desk" in rows(result)) == ("Refused", "Stopped", True)


def test_each_reset_reaches_the_guest_once_even_the_first_after_its_boot(site, predicted, proxy, monkeypatch):
    pauses = []

    def wait_for_reload(seconds):
        pauses.append(seconds)
        eventually(lambda: runner.guests["desk"].text == site.get("ConfigMap")["data"]["config.yaml"], "the reload")
        site.rests()

    monkeypatch.setattr(actions, "time", type("Clock", (), {"sleep": wait_for_reload}))
    site.add(desk())
    with site.booted() as runner:
        pods = site.uids("Pod")
        reset = predicted(site.act, state="reset")
        assert (rows(reset), reset["summary"]["unchanged"]) == (["updated ConfigMap/desk", "updated Pod/desk"], 3)
        eventually(lambda: runner.guests["desk"].resets == 1, "the first reset")

        lost = proxy.inject(Exchange.lose_answer, lambda request: b'resetCounter\\": 2' in request.body)
        site.act(state="reset", via=proxy)
        eventually(lambda: runner.guests["desk"].resets == 2, "the second reset")

    assert (pauses, lost.hits, site.uids("Pod")) == ([5, 5], 1, pods)
    site.edit(currentCpus=2)
    site.reconcile()
    assert site.config()["resetCounter"] == 2


def test_a_console_gets_a_new_password_that_only_its_file_shows(site, predicted, dest):
    site.add(desk(spec=GRANTS))
    with site.booted() as runner:
        locked = values_of(site.get(*SECRET))["display-password"]
        site.console(dest=dest, check_mode=True)
        assert not Path(dest).exists()
        started = int(time.time())

        first = predicted(site.console, dest=dest, user="user-1", roles=["staff"])

        password = runner.guests["desk"].password
        assert viewer_values(dest) == {
            "type": "spice",
            "host": "192.0.2.7",
            "port": "5900",
            "password": password,
            "delete-this-file": "1",
        }
        assert Path(dest).stat().st_mode & 0o777 == 0o600
        secret = site.get(*SECRET)
        assert values_of(secret) == {"display-password": password, "password-expiry": str(first["expires"])}
        assert started + 60 <= first["expires"] <= time.time() + 60
        assert not any(text in json.dumps(first) for text in (locked, password, secret["data"]["display-password"]))
        assert site.get("VirtualMachine")["status"]["consoleUser"] == "user-1"
        site.rests()

        site.console(dest=dest, ip_family="IPv6", delete_this_file=False)

    second = viewer_values(dest)
    assert len({locked, password, second["password"]}) == 3
    assert (second["host"], "delete-this-file" in second) == ("2001:db8::7", False)


def test_a_fixed_password_is_handed_out_as_it_is_for_the_pods_own_port(site, dest):
    own = child("Secret", "own", "desk", stringData={"display-password": "fixed", "password-expiry": "never"})
    site.add(own, desk(display={"spice": {"server": "desk.example", "proxyUrl": "http://proxy.example"}}))
    with site.booted():
        secret = site.get("Secret", "own")
        site.edit(display={"spice": {"port": 5950}})
        site.add(child("Secret", "a-later-one", "desk"))

        assert site.console(dest=dest, user=None, roles=[], fails=True)["reason"] == "BadInput"
        assert site.console(dest=dest)["expires"] is None
        assert not site.console(dest=dest)["changed"]

    expected = {"host": "desk.example", "port": "5900", "password": "fixed", "proxy": "http://proxy.example"}
    assert expected.items() <= viewer_values(dest).items()
    assert site.get("Secret", "own") == secret
    assert site.get("Pod")["metadata"]["annotations"][PASSWORD_VERSION] == secret["metadata"]["resourceVersion"]


def test_a_pod_that_mounts_no_secret_has_no_password(site, dest):
    site.add(desk(display={"spice": {"generateSecret": False}}), desk("blind", display={}))
    with site.booted("desk", "blind", allow=["open_console"]):
        site.add(child("Secret", "too-late", "desk", stringData={"display-password": "unused"}))
        site.console(dest=dest)

    assert "password" not in viewer_values(dest)
    assert refusal(site, site.console, dest=dest, name="blind")["reason"] == "NoDisplay"
    site.edit(display={"spice": {"server": "a\npassword=b"}})
    assert refusal(site, site.console, dest=dest)["reason"] == "Refused"


def test_a_console_is_for_those_whom_the_grants_and_the_session_admit(site, dest):
    site.add(child("Secret", "own", "desk", stringData={"display-password": "fixed"}), desk(spec=GRANTS))
    staff = {"dest": dest, "user": "user-1", "roles": ["staff"]}
    assert refusal(site, site.console, **staff)["reason"] == "NotRunning"
    site.reconcile()
    assert refusal(site, site.console, **staff)["reason"] == "NotRunning"
    with site.booted():
        assert refusal(site, site.console, dest=dest, user="starter")["reason"] == "NotGranted"

    def reason_when(is_connected, login, **status):
        conditions = [condition("Running", True), condition("ConsoleConnected", is_connected)]
        site.set_status(conditions=[*conditions, {**condition("UserLoggedIn", True), "reason": login}], **status)
        return site.console(fails=None, **staff).get("reason")

    assert reason_when(True, "NotRequested", consoleUser="user-1") is None
    assert reason_when(False, "NotRequested", consoleUser="other") is None
    assert reason_when(True, "NotRequested", consoleUser="other") == "ConsoleInUse"
    assert reason_when(False, "LoggedIn", loggedInUser="user-1") is None
    assert reason_when(False, "LoggedIn", loggedInUser="other") == "NotLoggedIn"
    assert reason_when(True, "LoggedIn", consoleUser="other") == "ConsoleInUse"
    site.console(dest=dest, user="helpdesk", roles=["support"])
    assert site.get("VirtualMachine")["status"]["consoleUser"] == "helpdesk"


def test_a_session_that_begins_during_the_request_is_not_taken(site, proxy, dest):
    def connect_first(exchange):
        conditions = site.get("VirtualMachine")["status"]["conditions"]
        site.set_status(consoleUser="other", conditions=[*conditions, condition("ConsoleConnected", True)])
        exchange.forward()

    site.add(desk(spec=GRANTS))
    with site.booted():
        proxy.inject(connect_first, lambda request: request.is_write)
        result = site.console(dest=dest, user="user-1", roles=["staff"], via=proxy, fails=True)

    assert (result["reason"], values_of(site.get(*SECRET))["password-expiry"]) == ("ConsoleInUse", "now")


def test_the_console_reads_back_what_the_runner_did(site, dest):
    site.add(desk(spec=GRANTS))
    staff = {"dest": dest, "user": "user-1", "roles": ["staff"]}
    with site.booted() as runner:
        runner.takes_passwords = False
        assert site.console(password_validity=1, fails=True, **staff)["reason"] == "Timeout"
        runner.takes_passwords = True
        runner.stale_fields = {"consoleUser": "quicker"}
        assert site.console(fails=True, **staff)["reason"] == "ConsoleInUse"
        assert not Path(dest).exists()

        site.console(**staff)

    assert site.get("VirtualMachine")["status"]["consoleUser"] == "user-1"


def test_a_console_whose_secret_cannot_be_renewed_writes_no_file_and_quotes_no_password(site, proxy, dest):
    sent = []

    def refuse_with_a_quote(exchange):
        sent.append(values_of(json.loads(exchange.body))["display-password"])
        exchange.refuse(403, "Forbidden", f"a policy does not like {sent[0]}")

    site.add(desk())
    with site.booted():
        proxy.inject(refuse_with_a_quote, lambda request: request.is_write and "/secrets/" in request.path)
        refused = site.console(dest=dest, via=proxy, fails=True)
    site.cluster.delete(site.ref(*SECRET))

    assert (refused["reason"], sent[0] in json.dumps(refused)) == ("Forbidden", False)
    assert refusal(site, site.console, dest=dest)["reason"] == "NotFound"
    assert not Path(dest).exists()


def test_a_survey_takes_a_user_from_a_pool_to_a_console(site, playbook, proxy, tmp_path):
    site.add(pool(loginOnAssignment=True, permissions=[{"role": "staff", "may": ["start", "accessConsole"]}]))
    site.add(desk(spec={"pools": ["desks"]}, state="Stopped", networks=[{"tap": {"bridge": "br-lab"}}]))
    survey = json.loads((ROOT / "examples/vm-pools/survey.json").read_text())
    job = {question["variable"]: question["default"] for question in survey["spec"]}
    job.update(awx_user_name="../007", assign_vm_namespace=site.namespace, assign_vm_roles=["staff"])
    job.update(assign_vm_console="yes", assign_vm_console_folder=str(tmp_path))
    job.update(vmoperator_runner_allowed_bridges=["br-lab"])

    def launch(*flags, expect=0, **answers):
        options = {"variables": {**job, **answers}, "expect": expect, "env": {"KUBECONFIG": str(proxy.kubeconfig)}}
        return playbook("steadystate.k8s.assign_vm", *flags, **options).output

    with site.cluster.expect_no_writes():
        assert "Set assign_vm_console_folder" in launch(expect=2, assign_vm_console_folder="")
        launch("--check")
    with StandInRunner(site.cluster, site.namespace) as runner:
        output = launch("-vvv", "--diff")
    password = runner.guests["desk"].password
    assert viewer_values(tmp_path / "..%2F007.vv")["password"] == password
    assert password not in output
    assert site.config()["vm"]["display"]["loggedInUser"] == "../007"

    def end_the_old_pod(exchange):
        site.hold("Pod", is_held=False)
        site.until_gone("Pod")
        exchange.forward()

    old_pods = site.uids("Pod")
    site.hold("Pod")
    site.act(state="stopped", allowed_bridges=["br-lab"])
    proxy.inject(end_the_old_pod, lambda request: "/vms?" in request.path, skip=2)
    assert "RETRYING" in launch(assign_vm_console="no", assign_vm_start=True)
    assert site.get("Pod")["metadata"]["uid"] != old_pods["Pod/desk"]
    launch(assign_vm_state="absent", assign_vm_start=True)
    assert "loggedInUser" not in site.config()["vm"]["display"]
