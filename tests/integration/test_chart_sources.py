"""Where a chart comes from, what patches it, and where Helm runs."""

import base64
import json
import os
import shutil
import ssl
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from tests.support.charts import SETTINGS, pass_as_administrator, write_chart, write_files
from tests.support.objects import at, config_map, container, deployment, secret, service, with_meta
from tests.support.running import actions
from tools.control_plane.certificates import Authority
from tools.control_plane.debian_programs import find_programs
from tools.control_plane.processes import eventually, free_port, spawn, stop

PASSWORD = "plum-orchard-gate"
HTPASSWD = "$2b$04$Gdv3XK8ZEcqI.k9oz05mmuho7YUBlJhAru81TnDbCuAVmLcM6HDwq"  # of that password


@pytest.fixture(autouse=True, params=[3, 4], ids=["helm3", "helm4"])
def commands(request, renderers, monkeypatch, tmp_path):
    """A file that gets each of Helm's command lines."""
    renderers(request.param)
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"HELM_{name}_HOME", str(tmp_path / "helm" / name))
    write_files(
        tmp_path, {"bin/helm": f'#!/bin/sh\necho "$@" >> {tmp_path}/commands\nexec {shutil.which("helm")} "$@"\n'}
    )
    (tmp_path / "bin/helm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "commands"


@pytest.fixture
def install(as_set):
    return lambda entry, **options: as_set(helm=[{"release": "shop", **entry}], **options)


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


def helm(*arguments, **options):
    done = subprocess.run(["helm", *map(str, arguments)], capture_output=True, text=True, check=False, **options)
    assert not done.returncode, done.stderr
    return done.stdout


def files_with_the_password(folder):
    forms = (PASSWORD.encode(), base64.b64encode(f"robot:{PASSWORD}".encode()))
    return [file for file in folder.rglob("*") if file.is_file() and any(each in file.read_bytes() for each in forms)]


class _Private(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(f"robot:{PASSWORD}".encode()).decode():
            super().do_GET()
        else:
            self.send_error(401)

    def log_message(self, *arguments):
        """Turn off the request log."""


def test_a_private_repository(install, authority, tmp_path):
    helm("package", write_chart(tmp_path / "chart", SETTINGS), "-d", tmp_path / "repo")
    helm("repo", "index", tmp_path / "repo")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    pair = authority.issue("127.0.0.1")
    context.load_cert_chain(pair.cert, pair.key)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Private, directory=tmp_path / "repo")) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        entry = {"chart": "tiny", "repo": f"https://127.0.0.1:{server.server_port}", "ca_file": str(authority.cert)}

        refused = install({**entry, "username": "robot", "password": "another-word"}, fails=True)
        result = install({**entry, "username": "robot", "password": PASSWORD})
        server.shutdown()

    assert (refused["reason"], "another-word" in json.dumps(refused)) == ("SourceFailed", False)
    assert (actions(result), files_with_the_password(tmp_path)) == ({"settings": "created"}, [])


def test_an_oci_registry(install, authority, tmp_path, tmp_path_factory):
    if not (programs := find_programs()):
        pytest.skip("run python3 -m tools.control_plane.debian_programs for the OCI registry")
    address, pair, own = f"127.0.0.1:{free_port()}", authority.issue("127.0.0.1"), tmp_path_factory.mktemp("registry")
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(own / "data")}},
        "http": {"addr": address, "tls": {"certificate": str(pair.cert), "key": str(pair.key)}},
        "auth": {"htpasswd": {"realm": "charts", "path": str(own / "users")}},
    }
    logins = {"auths": {address: {"auth": base64.b64encode(f"robot:{PASSWORD}".encode()).decode()}}}
    write_files(own, {"settings.yml": settings, "users": f"robot:{HTPASSWD}\n", "logins.json": json.dumps(logins)})
    helm("package", write_chart(tmp_path / "chart", SETTINGS), "-d", own)
    registry = spawn([programs / "docker-registry", "serve", own / "settings.yml"], own / "log")
    try:
        eventually(lambda: "listening on" in (own / "log").read_text(), "the registry")
        login = ["--ca-file", authority.cert, "--registry-config", own / "logins.json"]
        helm("push", own / "tiny-0.1.0.tgz", f"oci://{address}/charts", *login)
        entry = {"chart": f"oci://{address}/charts/tiny", "version": "0.1.0", "ca_file": str(authority.cert)}

        refused = install(entry, fails=True)
        results = [install({**entry, "username": "robot", "password": PASSWORD}) for number in range(2)]
    finally:
        stop(registry)

    assert (refused["reason"], [each["changed"] for each in results]) == ("SourceFailed", [True, False])
    assert files_with_the_password(tmp_path) == []


def test_patches_change_objects_and_hooks_and_are_part_of_the_revision(install, live, plane, namespace, tmp_path):
    app = deployment(pod={"containers": [container(), container(name="extra", ports=[])]})
    step = with_meta(config_map("step"), annotations={"helm.sh/hook": "pre-install"})
    chart = write_chart(
        tmp_path / "chart", app, service(), secret(word="{{ randAlphaNum 9 }}"), config_map("step"), step
    )
    merge = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "example/app:2"}]}}}}
    patches = [
        {"target": {"kind": "Deployment"}, "patch": merge},
        {"target": {"name": "st.*"}, "patch": [{"op": "add", "path": "/data/word", "value": PASSWORD}]},
        {
            "patch": yaml.safe_dump(
                {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "$patch": "delete"}
            )
        },
    ]

    install({"chart": chart, "patches": patches})

    images = [each["image"] for each in live(app)["spec"]["template"]["spec"]["containers"]]
    assert (images, live(service()), live(step)["data"]["word"]) == (["example/app:2", "example/app:1"], None, PASSWORD)
    assert PASSWORD in helm("get", "hooks", "shop", "-n", namespace, env=plane.environment())
    assert not install({"chart": chart, "patches": patches})["changed"]
    assert actions(install({"chart": chart, "patches": patches[:2]}))["web"] == "created"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"patches": [{"patch": [{"op": "remove", "path": "/a"}]}]}, "helm[0].patches[0] needs a target"),
        ({"patches": [{"patch": "a: b", "target": {"knid": "Pod"}}]}, "target.knid must be text under one of"),
        (
            {"patches": [{"patch": [{"op": "remove", "path": "/a"}], "target": {"kind": "ConfigMap"}}]},
            "helm[0].patches",
        ),
        ({"username": "robot"}, "needs both username and password"),
    ],
)
def test_a_bad_patch_or_login_is_refused_before_any_write(install, cluster, tmp_path, entry, message):
    with cluster.expect_no_writes():
        assert message in install({"chart": write_chart(tmp_path / "chart", SETTINGS), **entry}, fails=True)["msg"]


@pytest.mark.parametrize("code", [429, 503])
def test_helms_own_requests_are_tried_again(install, plane, proxy, tmp_path, code):
    chart = write_chart(tmp_path / "chart", config_map(seen='{{ len (lookup "v1" "Namespace" "" "default") }}'))
    faults = [
        proxy.inject(lambda asked: asked.refuse(code), lambda asked, path=path: asked.path.startswith(path))
        for path in ("/version", "/api/v1/namespaces/default")
    ]

    pass_as_administrator(proxy, plane)

    assert install({"chart": chart}, kubeconfig=str(proxy.kubeconfig))["changed"]
    assert [each.hits for each in faults] == [1, 1]


def test_a_kustomization_builds_its_charts(converge, tmp_path):
    write_chart(tmp_path / "k/charts/tiny", SETTINGS, **{"values.yaml": {"data": {}}})
    write_files(tmp_path, {"k/kustomization.yaml": {"helmCharts": [{"name": "tiny", "releaseName": "shop"}]}})

    assert actions(converge(kustomize=[str(tmp_path / "k")])) == {"settings": "created"}


def test_a_task_on_another_host_sends_its_chart_there(playbook, live, namespace, commands, tmp_path, other_python):
    afar = "from ansible.plugins.connection.local import Connection as Local, DOCUMENTATION\n"
    afar += "class Connection(Local):\n    transport = 'afar'\n"
    write_files(tmp_path, {"connection_plugins/afar.py": afar, "values.yaml": {"data": {"a": "1"}}})
    write_chart(
        tmp_path / "files/chart", SETTINGS, **{".helmignore": "ignored.yaml", "templates/ignored.yaml": service()}
    )
    task = {"helm": [{"chart": "chart", "release": "shop", "values_files": ["values.yaml"]}], "namespace": namespace}

    run = playbook([{"steadystate.k8s.converge": task}] * 2, variables={**other_python, "ansible_connection": "afar"})

    assert (live(config_map())["data"]["a"], live(service()), run.recap["changed"]) == ("1", None, 1)
    assert str(tmp_path / "files") not in commands.read_text()
