"""Small promises of the manual that no feature's own tests cover."""

import base64
import json
import re
import signal
import sys

import kubernetes
import pytest
import yaml

from tests.support.daemon import Daemon
from tests.support.objects import at, config_map, deployment, inference_service, service_monitor, with_meta
from tests.support.pods import ON
from tests.support.prometheus import source
from tests.support.running import actions
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import ROOT


@pytest.mark.parametrize(("code", "reason", "tries"), [(429, "TooManyRequests", 12), (503, "ServiceUnavailable", 6)])
def test_a_refused_write_is_tried_as_often_as_the_manual_says(converge, proxy, monkeypatch, code, reason, tries):
    monkeypatch.setattr("random.uniform", lambda low, high: 0)  # the jitter, by which each pause is multiplied

    def refuse(asked):
        asked.refuse(code, reason, headers={"Retry-After": "0"})

    fault = proxy.inject(refuse, lambda asked: asked.is_write, times=99)

    result = converge(config_map(), kubeconfig=str(proxy.kubeconfig), fails=True)

    assert (fault.hits, result["changes"][0]["reason"]) == (tries, reason)


def test_a_credential_plugin_is_run_again_after_a_401(plane, converge, tmp_path):
    version = "client.authentication.k8s.io/v1"
    expired, fresh = (
        json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}})
        for token in ("expired", plane.token)
    )
    runs = tmp_path / "runs"
    code = f"""
with open({str(runs)!r}, "a") as runs:
    print({fresh!r} if runs.tell() else {expired!r})
    runs.write("x")
"""
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", code], "interactiveMode": "Never"}

    result = converge(config_map(), kubeconfig=str(plane.write_kubeconfig(tmp_path.name, {"exec": plugin})))

    assert (actions(result), runs.read_text()) == ({"settings": "created"}, "xx")


def test_the_login_in_a_proxys_url_is_sent_to_the_proxy(converge, proxy):
    logins = set()

    def refuse(asked):
        logins.add(asked.headers["Proxy-Authorization"])
        asked.refuse(403, "Forbidden")

    proxy.inject(refuse, times=99)
    with_login = proxy.url.replace("//", "//user:word@")

    converge(config_map(), kubeconfig=str(proxy.kubeconfig), proxy=with_login, no_proxy="elsewhere", fails=True)

    assert logins == {f"Basic {base64.b64encode(b'user:word').decode()}"}


def test_what_the_python_client_wrote_is_adopted_under_the_manuals_name(plane, converge, cluster, namespace):
    with kubernetes.config.new_client_from_config(str(plane.kubeconfig), persist_config=False) as client:
        kubernetes.client.CoreV1Api(client).create_namespaced_config_map(namespace, config_map(kept="1", old="2"))

    result = converge(config_map(kept="1"), adopt_managers=["OpenAPI-Generator"])

    assert actions(result) == {"settings": "updated"}
    assert cluster.get(at(config_map(), namespace))["data"] == {"kept": "1"}


def test_a_workload_that_stops_matching_keeps_its_patch(run, cluster, namespace):
    model = cluster.create(with_meta(deployment(), namespace=namespace, labels={"metrics": "on"}))
    options = {"mode": "workloads", "namespaces": [namespace], "label_selector": "metrics=on", "kserve_config": ON}
    run("pod_metrics", **options)
    cluster.patch(model, {"metadata": {"labels": {"metrics": "off"}}})

    with cluster.expect_no_writes():
        run("pod_metrics", **options)

    assert cluster.get(model)["spec"]["template"]["metadata"]["annotations"]["prometheus.io/port"] == "9088"


def test_the_daemon_logs_text_and_ends_well_on_sigint(plane, namespace):
    with Daemon(
        plane, "--log-format=text", f"--spark-ledger={namespace}/counts", f"--namespaces={namespace}"
    ) as daemon:
        daemon.ready().process.send_signal(signal.SIGINT)

        assert daemon.process.wait(30) == 0
    assert re.match(r"\d{4}-\d\d-\d\d \S+ INFO \w", daemon.log_file.read_text())


def test_the_daemon_uses_the_context_that_it_is_given(plane, namespace, tmp_path):
    config = yaml.safe_load(plane.kubeconfig.read_text())
    context = config.pop("current-context")
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    flags = [f"--kubeconfig={tmp_path / 'config'}", f"--context={context}", f"--namespaces={namespace}"]

    with Daemon(plane, *flags, f"--spark-ledger={namespace}/counts") as daemon:
        daemon.ready()

    assert plane.cluster.get(ref("v1", "ConfigMap", "counts", namespace))


def test_imported_playbooks_and_own_roles_find_their_files_and_variables(playbook, cluster, namespace, tmp_path):
    monitor = with_meta(
        service_monitor("web", "shop"), labels={"helm.sh/chart": "a"}, annotations={"meta.helm.sh/x": "b"}
    )
    role_task = {"steadystate.k8s.converge": {"src": "map.yaml", "namespace": namespace}}
    files = {
        "monitoring/web.yaml": monitor,
        "monitoring/rule.yaml": source("PrometheusRule", "shop"),
        "plays/roles/own/tasks/main.yml": [role_task],
        "plays/roles/own/files/map.yaml": config_map(found="in the role"),
        "plays/map.yaml": config_map(found="beside the playbook"),
        "plays/own.yml": [
            {"ansible.builtin.import_playbook": "steadystate.k8s.convert_offline"},
            {"hosts": "localhost", "gather_facts": False, "roles": ["own"]},
            {"ansible.builtin.import_playbook": "steadystate.k8s.doctor"},
        ],
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(yaml.safe_dump(content))
    cluster.create({**ref("v1", "ConfigMap", "kserve", namespace), "data": {"opentelemetryCollector": "{"}})
    cluster.create(inference_service("chat", namespace))
    variables = {
        "convert_src": "monitoring",
        "convert_dest": "~/converted",
        "convert_kinds": ["ServiceMonitor"],
        "convert_drop_label_prefixes": ["helm.sh/"],
        "convert_drop_annotation_prefixes": ["meta.helm.sh/"],
        "convert_argocd_ignore": True,
        "reconcile_namespaces": [namespace],
        "doctor_kserve_config_map": {"namespace": namespace, "name": "kserve"},
    }
    (tmp_path / "home").mkdir()

    done = playbook(tmp_path / "plays/own.yml", variables=variables, env={"HOME": str(tmp_path / "home")})

    [output] = (tmp_path / "home/converted").iterdir()
    metadata = yaml.safe_load(output.read_text())["metadata"]
    assert (output.name, metadata.get("labels")) == ("web.yaml", None)
    assert sorted(metadata["annotations"]) == ["argocd.argoproj.io/compare-options", "argocd.argoproj.io/sync-options"]
    assert f"`{output.read_text().partition(').')[0]}).`" in (ROOT / "docs/stored.md").read_text(encoding="utf-8")
    assert cluster.get(at(config_map(), namespace))["data"] == {"found": "in the role"}
    assert "ERROR config-invalid" in done.output
