"""How often a credential plugin runs, where its credential is kept, and what its user sees of it."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import renewal
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.host_environment import HostEnvironment
from tests.support.kubeconfigs import Site, who_is
from tests.support.objects import config_map
from tools.control_plane.checkout import with_collection
from tools.control_plane.processes import eventually

pytestmark = pytest.mark.oldest

ASK_VERSION = {"steadystate.k8s.cluster_info": {}}
AT_TERMINAL = [sys.executable, "-c", "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"]


@pytest.fixture
def site(plane, tmp_path):
    with Site(plane, tmp_path / "site") as site:
        yield site


@pytest.fixture
def in_one_run(site, tmp_path):
    """Connect as one more task of the same run would."""
    (tmp_path / "run").mkdir()

    def in_one_run(**options):
        site.save()
        return site.connect(HostEnvironment(run_folder=str(tmp_path / "run")), **options)

    return in_one_run


@pytest.fixture(params=["in-process", pytest.param("another-interpreter", marks=pytest.mark.long)])
def interpreter(request, tmp_path):
    """The variables that have a module run inside Ansible's worker, or as a process of its own."""
    if request.param == "in-process":
        return {}
    wrapper = tmp_path / "python"
    wrapper.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    wrapper.chmod(0o700)
    return {"ansible_python_interpreter": str(wrapper)}


def test_a_plugin_runs_once_for_a_whole_reconcile(site, playbook, namespace, interpreter, tmp_path):
    site.plugin()
    environment = {"KUBECONFIG": site.save(), "ANSIBLE_LOCAL_TEMP": str(tmp_path / "ansible")}
    variables = {"reconcile_namespaces": [namespace], "reconcile_leader_election": True, **interpreter}
    variables["reconcile_lease_namespace"] = namespace

    with site.plane.cluster.audit() as requests:
        run = playbook("steadystate.k8s.reconcile", "-vvv", env=environment, variables=variables)

    assert {"leases", "inferenceservices", "servicemonitors"} <= {request.resource for request in requests}
    assert site.plugin_runs == 1
    assert site.plane.token not in run.output
    assert list((tmp_path / "ansible").iterdir()) == []


def test_the_credential_is_for_its_user_alone(site, in_one_run, tmp_path):
    site.plugin()

    in_one_run()

    [kept] = (tmp_path / "run").iterdir()
    assert kept.stat().st_mode & 0o777 == 0o600
    assert site.plane.token in kept.read_text()


def test_a_background_task_shares_no_credential(site, playbook, tmp_path):
    site.plugin()
    tasks = [ASK_VERSION, {**ASK_VERSION, "async": 60, "poll": 1}, ASK_VERSION]

    playbook(tasks, env={"KUBECONFIG": site.save()}, variables={"ansible_async_dir": str(tmp_path / "async")})

    assert site.plugin_runs == 2


def test_tasks_that_start_together_share_one_login(site, in_one_run, tmp_path):
    site.plugin("time.sleep(0.3)")
    site.save()
    host_environment = HostEnvironment(run_folder=str(tmp_path / "run"))

    with ThreadPoolExecutor(4) as pool:
        users = list(pool.map(lambda number: who_is(site.connect(host_environment))["username"], range(4)))

    assert (users, site.plugin_runs) == (["steadystate"] * 4, 1)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda site: site.user["exec"].update(args=["other"]), id="args"),
        pytest.param(lambda site: site.user["exec"].update(env=[{"name": "PROFILE", "value": "b"}]), id="own-env"),
        pytest.param(lambda site: site.user["exec"].update(provideClusterInfo=True), id="cluster-info"),
        pytest.param(lambda site: site.environ.update(PROFILE="b"), id="environment"),
        pytest.param(lambda site: site.gateway(), id="server"),
        pytest.param(lambda site: os.chdir(site.folder), id="working-directory"),
    ],
)
def test_whatever_could_change_the_answer_runs_the_plugin_again(site, in_one_run, change, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site.plugin()
    in_one_run()
    in_one_run()
    assert site.plugin_runs == 1

    change(site)
    in_one_run()

    assert site.plugin_runs == 2


@pytest.mark.parametrize(("expiry", "runs"), [("2999-01-01T00:00:00Z", 1), ("2001-01-01T00:00:00.123456789+01:00", 2)])
def test_a_credential_is_handed_on_until_it_expires(site, in_one_run, expiry, runs):
    site.plugin(status={"token": site.plane.token, "expirationTimestamp": expiry})

    for task in range(2):
        cluster = in_one_run()
        assert who_is(cluster) == who_is(cluster)

    assert site.plugin_runs == runs


def test_a_credential_that_expires_during_a_task_is_renewed_with_no_401(site, monkeypatch):
    pairs = [site.signed(name) for name in ("first", "second")]
    statuses = [
        {"clientCertificateData": each.cert.read_text(), "clientKeyData": each.key.read_text()} for each in pairs
    ]
    statuses[0]["expirationTimestamp"] = "2999-01-01T00:00:00Z"
    site.plugin(f"answer['status'] = {statuses}[run - 1]")
    site.save()
    cluster = site.connect()
    assert who_is(cluster)["username"] == "first"

    monkeypatch.setattr(renewal, "time", type("Later", (), {"time": lambda: time.time() + 10**11}))

    assert who_is(cluster)["username"] == "second"
    assert cluster.transport.counts["retries"] == 0


def test_a_401_discards_the_credential_for_the_later_tasks_too(site, in_one_run):
    site.plugin("if run == 1: answer['status']['token'] = 'revoked'")

    assert who_is(in_one_run())["username"] == "steadystate"
    later = in_one_run()

    assert who_is(later)["username"] == "steadystate"
    assert (site.plugin_runs, later.transport.counts["retries"]) == (2, 0)


def test_a_request_renews_a_refused_credential_only_once(site, in_one_run):
    site.plugin("answer['status']['token'] = f'revoked-{run}'")

    with pytest.raises(SteadyStateError, match="did not accept the credentials"):
        who_is(in_one_run())

    assert site.plugin_runs == 2


def test_a_plugin_that_fails_to_renew_is_not_started_for_each_request(site, in_one_run, monkeypatch):
    monkeypatch.setattr(renewal, "_FAILURE_SECONDS", 60)
    site.plugin("answer['status']['token'] = 'revoked'\nif run > 1: sys.exit('logged out')")
    cluster = in_one_run()

    for request in range(3):
        with pytest.raises(SteadyStateError, match="logged out"):
            who_is(cluster)

    assert site.plugin_runs == 2


def test_a_plugin_that_hangs_is_stopped(site, converge):
    site.plugin("time.sleep(600)")

    result = converge(config_map(), kubeconfig=site.save(), credential_timeout=0.2, fails=True)

    assert result["reason"] == "BadConnection"
    assert "did not finish within 0.2 s" in result["msg"]


def test_a_browser_that_the_plugin_leaves_running_is_not_awaited(site):
    site.plugin(
        "if not (child := os.fork()):\n    os.close(1)\n    time.sleep(600)\n    os._exit(0)\n"
        f"open({str(site.folder / 'browser')!r}, 'w').write(str(child))"
    )
    site.save()

    try:
        assert who_is(site.connect())["username"] == "steadystate"
    finally:
        os.kill(int((site.folder / "browser").read_text()), signal.SIGKILL)


def test_a_plugins_secret_arguments_are_hidden_in_what_it_says(site):
    arguments = ["--client-secret=hunter2a", "--password", "hunter2b", "--client-id=shown-id"]
    code = "sys.exit(f'{sys.argv} {os.environ[\"API_TOKEN\"]}')"
    site.plugin(code, args=arguments, env=[{"name": "API_TOKEN", "value": "hunter2c"}])
    site.save()
    lines = []

    with pytest.raises(SteadyStateError) as caught:
        site.connect(HostEnvironment(show=lines.append))

    for text in (str(caught.value), "\n".join(lines)):
        assert "shown-id" in text
        assert "hunter2" not in text


def test_a_failing_plugin_is_a_plain_error_in_a_playbook(site, playbook, interpreter):
    site.plugin("sys.exit('please log in')")

    run = playbook([ASK_VERSION], "-vvv", env={"KUBECONFIG": site.save()}, variables=interpreter, expect=2)

    assert "failed with exit code 1. It said: please log in" in run.output
    assert "BadConnection" in run.output
    assert "Traceback" not in run.output


def test_a_plugin_that_fails_beside_a_certificate_is_warned_about(site):
    site.plugin("sys.exit('please log in')")
    pair = site.signed("holder")
    site.user.update({"client-certificate": str(pair.cert), "client-key": str(pair.key)})
    site.save()

    assert who_is(site.connect())["username"] == "holder"
    assert ["please log in" in warning for warning in site.warnings] == [True]


def test_no_log_hides_what_a_plugin_says(site, playbook):
    site.plugin("print('code 1234', file=sys.stderr)")

    run = playbook([{**ASK_VERSION, "no_log": True}], env={"KUBECONFIG": site.save()})

    assert "The credential plugin has printed a line, which no_log hides." in run.output
    assert "code 1234" not in run.output


@pytest.fixture
def start_playbook(site, tmp_path):
    """Start a playbook of one task, and do not wait for it."""

    def start_playbook(variables, *prefix, task=None, **streams):
        play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": [task or ASK_VERSION]}
        (tmp_path / "play.yml").write_text(json.dumps([play]))
        environment = {**with_collection(site.plane.environment()), "KUBECONFIG": site.save()}
        process = subprocess.Popen([*prefix, "ansible-playbook", tmp_path / "play.yml"], env=environment, **streams)
        site.callback(process.wait)
        site.callback(process.terminate)
        return process

    return start_playbook


def test_a_plugins_prompt_is_shown_while_it_waits(site, start_playbook, tmp_path):
    logged_in = tmp_path / "logged-in"
    site.plugin(
        f"os.write(2, b'Enter the code ABCD: ')\nwhile not os.path.exists({str(logged_in)!r}): time.sleep(0.02)"
    )
    site.callback(logged_in.touch)

    with open(tmp_path / "stderr", "wb") as stderr:
        process = start_playbook({}, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=stderr)
    eventually(
        lambda: "[localhost] Enter the code ABCD:" in (tmp_path / "stderr").read_text(), "the prompt", timeout=60
    )
    logged_in.touch()

    assert process.wait(60) == 0


def test_the_user_can_answer_a_plugin_at_the_terminal(site, start_playbook, interpreter):
    code = "assert request['spec']['interactive']\nos.write(2, b'Code: ')\nassert sys.stdin.readline() == '1234\\n'"
    site.plugin(code, interactiveMode="Always")
    keyboard, terminal = pty.openpty()
    site.callback(os.close, keyboard)
    site.callback(os.close, terminal)
    screen = bytearray()

    def shows(text):
        while select.select([keyboard], [], [], 0)[0]:
            screen.extend(os.read(keyboard, 4096))
        return text in screen

    process = start_playbook(interpreter, *AT_TERMINAL, stdin=terminal)
    eventually(lambda: shows(b"Code:"), "the prompt", timeout=60)
    os.write(keyboard, b"1234\n")

    assert process.wait(60) == 0


@pytest.mark.parametrize(("no_log", "mode"), [(True, "IfAvailable"), (False, "Never")])
def test_a_plugin_gets_no_terminal_under_no_log_or_if_it_wants_none(site, start_playbook, no_log, mode):
    site.plugin("assert not request['spec']['interactive'] and not sys.stdin.isatty()", interactiveMode=mode)
    keyboard, terminal = pty.openpty()
    site.callback(os.close, keyboard)
    site.callback(os.close, terminal)

    process = start_playbook({}, *AT_TERMINAL, task={**ASK_VERSION, "no_log": no_log}, stdin=terminal)

    assert (process.wait(60), site.plugin_runs) == (0, 1)
