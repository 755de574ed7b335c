"""Where a kubeconfig and its credentials come from, where they are not sent, and what a plain run imports."""

import subprocess
import sys

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import renewal, settings
from tests.support.gateways import certificate
from tests.support.kubeconfigs import Site, who_is
from tools.control_plane.checkout import collections_path, with_collection

pytestmark = pytest.mark.oldest


@pytest.fixture
def site(plane, tmp_path):
    with Site(plane, tmp_path / "files") as site:
        yield site


def ask_version(kubeconfig, **keywords):
    return {"steadystate.k8s.cluster_info": {"kubeconfig": kubeconfig}, **keywords}


@pytest.fixture
def vault(site, tmp_path):
    """Encrypt the kubeconfig in files/, and return the flag that opens it."""
    site.user = {"tokenFile": site.file("token", site.plane.token)}
    (tmp_path / "password").write_text("open sesame")
    flag = f"--vault-password-file={tmp_path / 'password'}"
    command = ["ansible-vault", "encrypt", flag, site.save()]
    environment = with_collection(site.plane.environment())
    subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return flag


def test_a_vaulted_kubeconfig_in_files_is_found_and_opened(site, vault, playbook, tmp_path):
    tasks = [ask_version("config"), ask_version(f"absent:{site.path}"), ask_version("config", poll=1, **{"async": 60})]

    run = playbook(tasks, vault, "-vvv", variables={"ansible_async_dir": str(tmp_path / "async")})

    assert run.recap["ok"] == 3
    assert site.plane.url not in run.output
    assert site.path.read_text().startswith("$ANSIBLE_VAULT;")


def test_a_vaulted_kubeconfig_that_cannot_be_opened_says_so(site, vault, playbook):
    tasks = [ask_version("config", ignore_errors=True), ask_version(None)]

    run = playbook(tasks, env={"KUBECONFIG": str(site.path)}, expect=2)

    assert "files/config: the file is encrypted, and no vault password opens it." in run.output
    assert "only one that the kubeconfig option names." in run.output


def test_the_playbooks_own_folder_comes_before_files(site, playbook, tmp_path):
    site.path.write_text("not: [a kubeconfig")
    (tmp_path / "config").write_bytes(site.plane.kubeconfig.read_bytes())

    run = playbook([ask_version("config"), ask_version("absent")], expect=2)

    assert run.recap["ok"] == 1
    assert f"Looked for: {tmp_path}/absent, {tmp_path}/files/absent." in run.output


@pytest.mark.parametrize("has_kubeconfig", [True, False])
def test_a_pod_that_also_has_a_kubeconfig_warns_and_names_both(site, run, has_kubeconfig, monkeypatch):
    site.file("token", site.plane.token)
    site.file("ca.crt", site.plane.authority.cert.read_text())
    if has_kubeconfig:
        (site.folder / ".kube").mkdir()
        site.file(".kube/config", "not: [a kubeconfig")
    monkeypatch.setattr(settings, "SERVICE_ACCOUNT", site.folder)
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("HOME", str(site.folder))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(site.plane.port))

    warnings = run("cluster_info", kubeconfig=None).get("warnings", [])

    names_both = [site.plane.url in each and f"{site.folder}/.kube/config" in each for each in warnings]
    assert names_both == [True] * has_kubeconfig


def test_a_context_with_no_such_user_is_warned_about(site):
    site.context["user"] = "other"
    site.save()

    site.connect()

    assert site.warnings == [
        f"The kubeconfig {site.path}: the context 'site' names the user 'other', which is not defined."
    ]


@pytest.fixture
def minutes_pass(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(renewal, "time", type("Clock", (), {"time": lambda: now[0]}))
    return lambda minutes: now.__setitem__(0, now[0] + 60 * minutes)


def test_a_token_file_is_read_again_each_minute(site, cluster, namespace, minutes_pass):
    site.user = {"tokenFile": site.file("token", site.plane.token)}
    site.save()
    connection = site.connect()
    site.file("token", cluster.account(namespace, "rotated", []))

    minutes_pass(0.9)
    assert who_is(connection)["username"] == "steadystate"
    minutes_pass(0.2)
    assert who_is(connection)["username"].endswith(":rotated")

    for half_done in (lambda: site.file("token", ""), (site.folder / "token").unlink):
        half_done()
        minutes_pass(1)
        assert who_is(connection)["username"].endswith(":rotated")


def test_a_client_certificate_is_replaced_once_its_key_is_too(site, minutes_pass):
    old, new = site.signed("old"), site.signed("new")
    site.user = {"client-certificate": str(old.cert), "client-key": str(old.key)}
    site.save()
    connection = site.connect()
    users = []

    for part in ("cert", "key"):
        getattr(old, part).write_bytes(getattr(new, part).read_bytes())
        minutes_pass(1)
        users.append(who_is(connection)["username"])

    assert users == ["old", "new"]


@pytest.mark.parametrize("location", ["{other}/a?code=hunter2", "http://127.0.0.1:{port}/a", "https://[/"])
def test_nothing_follows_a_redirect_to_another_server(site, location):
    other = site.gateway()

    def redirect(exchange):
        exchange.refuse(307, headers={"Location": location.format(other=other.url, port=exchange.server.server_port)})

    first = site.gateway(act=redirect)
    site.save()

    with pytest.raises(SteadyStateError, match="leads to another server") as caught:
        site.connect().version()

    assert (len(first.seen), other.seen) == (1, [])
    assert "hunter2" not in str(caught.value)


def test_the_no_proxy_option_still_overrides_proxy_url(site):
    site.tunnel("http", login="never:given")
    site.cluster["server"] = site.plane.url
    site.save()

    assert who_is(site.connect(no_proxy="127.0.0.1"))["username"] == "steadystate"
    with pytest.raises(SteadyStateError, match=r"or the proxy http://127.0.0.1:\d+ before it"):
        who_is(site.connect())


def with_each_value_replaced(value, wrong):
    """Yield copies of the value, each with one of its parts, at any depth, replaced."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        for part in [wrong, *with_each_value_replaced(value[key], wrong)]:
            changed = value.copy()
            changed[key] = part
            yield changed


@pytest.mark.parametrize("user", ["plugin", "oidc", "files"])
def test_a_value_of_the_wrong_type_anywhere_gives_no_traceback(site, user):
    """Nothing is sent: the plugin does not exist, and an OIDC login in a mapping is not refreshed."""
    site.user = {
        "tokenFile": site.folder.as_posix(),
        "token": "a",
        "client-certificate-data": "YQ==",
        "client-key": "a",
    }
    if user == "plugin":
        site.plugin(command=str(site.folder / "absent"), args=["a"], env=[{"name": "A", "value": "b"}], installHint="a")
        site.user["exec"]["provideClusterInfo"] = True
    if user == "oidc":
        site.oidc("unused")
    site.user.update({"as": "a", "as-groups": ["a"], "as-user-extra": {"a": ["b"]}})
    site.cluster.update({"proxy-url": "socks5://127.0.0.1:1", "tls-server-name": "a", "extensions": [{"name": "a"}]})
    wrongs = [None, 7, True, "\0", ["hunter2"], {"a": "hunter2"}]
    configs = [config for wrong in wrongs for config in with_each_value_replaced(site.config(), wrong)]
    messages = []

    for config in configs:
        try:
            site.connect(kubeconfig=config)
        except SteadyStateError as error:
            messages.append(str(error))

    assert len(messages) > len(configs) / 2
    assert not [message for message in messages if "hunter2" in message and "context" not in message]


def test_a_socks_proxy_without_its_library_names_the_package(site, monkeypatch):
    site.tunnel("socks5")
    site.save()
    monkeypatch.setitem(sys.modules, "socks", None)

    with pytest.raises(SteadyStateError, match="The Python package PySocks is not installed"):
        site.connect()


def test_a_plain_run_imports_nothing_for_plugins_oidc_or_socks(plane):
    code = (
        "import sys\n"
        "from ansible_collections.steadystate.k8s.plugins.modules.cluster_info import MODULE\n"
        "assert not MODULE.run({}).get('failed')\n"
        "print(*sys.modules)"
    )
    environment = {**plane.environment(), "PYTHONPATH": str(collections_path())}

    imported = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()

    assert "urllib3" in imported
    assert not {name.rpartition(".")[2] for name in imported} & {"socks", "kubernetes", "exec_plugin", "oidc"}


def test_an_https_proxy_may_be_signed_by_one_of_the_systems_authorities(site, monkeypatch):
    pair = certificate(site.folder, "proxy")
    site.tunnel("https", pair)
    site.save()
    monkeypatch.setenv("SSL_CERT_FILE", str(pair.cert))

    assert who_is(site.connect())["username"] == "steadystate"
