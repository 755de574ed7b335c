import base64
import json
import sys

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import settings
from tests.support.objects import at, config_map, rule
from tools.control_plane.processes import free_port

pytestmark = pytest.mark.oldest


@pytest.fixture
def user_of(converge, cluster):
    """Connect with these options, and return the user that the audit log records."""

    def user_of(**options):
        with cluster.audit() as requests:
            converge(config_map(), **{"kubeconfig": None, **options})
        (user,) = {request.user for request in requests}
        return user

    return user_of


@pytest.fixture
def plugin(plane, tmp_path):
    """Return a kubeconfig whose credential plugin runs this Python code."""

    def plugin(code):
        command = {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", code]}
        return str(plane.write_kubeconfig(tmp_path.name, {"exec": command}))

    return plugin


def test_a_host_and_a_token_are_enough(user_of, plane):
    assert user_of(host=plane.url, api_key=plane.token, ca_cert=str(plane.authority.cert)) == "steadystate"
    assert user_of(host=plane.url, api_key=plane.token, validate_certs=False) == "steadystate"


def test_a_client_certificate_as_files_or_inside_a_kubeconfig(user_of, plane):
    pair = plane.authority.issue("holder", "system:masters")
    data = {
        "client-certificate-data": base64.b64encode(pair.cert.read_bytes()).decode(),
        "client-key-data": base64.b64encode(pair.key.read_bytes()).decode(),
    }
    files = {"client_cert": str(pair.cert), "client_key": str(pair.key), "ca_cert": str(plane.authority.cert)}

    assert user_of(host=plane.url, **files) == "holder"
    assert user_of(kubeconfig=json.loads(plane.write_kubeconfig("holder", data).read_text())) == "holder"


def test_the_certificate_must_have_the_servers_name(converge, plane):
    def named(name):
        config = json.loads(plane.kubeconfig.read_text())
        config["clusters"][0]["cluster"]["tls-server-name"] = name
        return config

    assert converge(config_map(), kubeconfig=named("localhost"))["changed"]
    assert "not trusted" in converge(config_map(), kubeconfig=named("other.invalid"), fails=True)["msg"]


def test_a_credential_plugins_token_is_used(user_of, plane, plugin):
    answer = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": {"token": plane.token},
    }

    assert user_of(kubeconfig=plugin(f"print({json.dumps(answer)!r})")) == "steadystate"


def test_a_failing_credential_plugin_stops_the_task_before_any_request(converge, cluster, plugin):
    with cluster.audit() as requests:
        result = converge(config_map(), kubeconfig=plugin("import sys; sys.exit('please log in')"), fails=True)

    assert "please log in" in result["msg"]
    assert not requests


def test_the_pods_service_account_is_used(user_of, plane, cluster, namespace, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(cluster.account(namespace, "pod", [rule("get patch create", "", "configmaps")]))
    (tmp_path / "ca.crt").write_bytes(plane.authority.cert.read_bytes())
    monkeypatch.setattr(settings, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(plane.port))

    assert user_of() == f"system:serviceaccount:{namespace}:pod"


def test_impersonation_sends_every_group(converge):
    refused = converge(config_map(), impersonate_user="guest", impersonate_groups=["a", "b"], fails=True)

    assert 'User "guest" cannot get' in refused["msg"]
    for groups in (["a", "system:masters"], ["system:masters", "a"]):
        converge(config_map(), impersonate_user="guest", impersonate_groups=groups)


def test_the_proxy_option_is_used_unless_no_proxy_covers_the_server(converge, proxy):
    dead = {"kubeconfig": str(proxy.kubeconfig), "proxy": f"http://127.0.0.1:{free_port()}"}

    assert converge(config_map(), **dead, no_proxy="elsewhere", fails=True)["reason"] == "Unreachable"
    assert converge(config_map(), **dead, no_proxy="127.0.0.0/8")["changed"]


def test_lists_are_paged_and_ask_for_gzip(converge, cluster, namespace, proxy):
    maps = [config_map(f"map-{number}") for number in range(520)]
    for manifest in maps:
        cluster.apply(at(manifest, namespace), manager="steadystate")
    encodings = []
    proxy.inject(lambda asked: (encodings.append(asked.headers["Accept-Encoding"]), asked.forward()), times=99)

    result = converge(*maps, kubeconfig=str(proxy.kubeconfig))

    assert result["summary"]["unchanged"] == 520
    assert ["continue=" in path for verb, path in proxy.seen if "configmaps" in path] == [False, True]
    assert set(encodings) == {"gzip"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"api_key": "wrong-token"}, "did not accept the credentials"),
        ({"api_key": "wrong\ntoken"}, "line break"),
        ({"api_key": "x", "ca_cert": None}, "certificate that is not trusted"),
        ({"api_key": "x", "ca_cert": "absent.crt"}, "absent.crt cannot be read"),
        ({"api_key": "x", "host": f"https://127.0.0.1:{free_port()}"}, "cannot be reached: Connection refused"),
        ({"api_key": "x", "host": "ftp://user:wrong@127.0.0.1"}, "host is not an http or https URL"),
    ],
    ids=["token", "broken-token", "untrusted", "no-ca-file", "unreachable", "scheme"],
)
def test_a_bad_connection_fails_with_a_one_line_message(converge, plane, options, message):
    given = {"kubeconfig": None, "host": plane.url, "ca_cert": str(plane.authority.cert), **options}

    result = converge(config_map(), **given, fails=True)

    assert message in result["msg"]
    assert "\n" not in result["msg"]
    assert "wrong" not in json.dumps(result)
