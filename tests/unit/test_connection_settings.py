import json
import random
from urllib.parse import urlsplit

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import settings
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.pools import proxy_for
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.ratelimit import RateLimiter


def kubeconfig(name, **user):
    return {
        "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid"}}],
        "users": [{"name": name, "user": user or {"token": f"{name}-token"}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name}}],
    }


@pytest.fixture
def saved(tmp_path):
    def saved(name, where=None, **user):
        path = tmp_path / (where or name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(yaml.safe_dump(kubeconfig(name, **user)), encoding="utf-8")
        return str(path)

    return saved


@pytest.fixture(autouse=True)
def account(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "SERVICE_ACCOUNT", tmp_path / "account")
    settings.SERVICE_ACCOUNT.mkdir()
    return settings.SERVICE_ACCOUNT


def server_of(options, environ):
    return settings.resolve(options, environ).context.cluster["server"]


def test_each_source_yields_to_the_one_before(saved, account, tmp_path):
    (account / "token").write_text("t")
    saved("home", ".kube/config")
    environ = {"HOME": str(tmp_path)}
    assert server_of({}, environ) == "https://home.invalid"

    for name, value, server in [
        ("KUBERNETES_SERVICE_HOST", "fd00::1", "https://[fd00::1]:443"),
        ("KUBECONFIG", saved("plain"), "https://plain.invalid"),
        ("K8S_AUTH_KUBECONFIG", saved("auth"), "https://auth.invalid"),
    ]:
        environ[name] = value
        assert server_of({}, environ) == server

    assert server_of({"kubeconfig": kubeconfig("option")}, environ) == "https://option.invalid"


def test_the_awx_credential_wins_over_the_pod_and_borrows_nothing(account, saved):
    (account / "token").write_text("t")
    environ = {"KUBERNETES_SERVICE_HOST": "pod.invalid", "KUBECONFIG": saved("other")}
    environ.update(K8S_AUTH_HOST="https://awx.invalid", K8S_AUTH_API_KEY="key", K8S_AUTH_VERIFY_SSL="False")

    context = settings.resolve({}, environ).context

    assert context.cluster == {"server": "https://awx.invalid", "insecure-skip-tls-verify": True}
    assert context.user == {"token": "key"}


def test_a_token_option_displaces_the_kubeconfigs_certificate(saved):
    options = {"kubeconfig": saved("admin", **{"client-certificate": "a.crt"}), "api_key": "humble"}

    assert settings.resolve(options, {}).context.user == {"token": "humble"}


def test_files_merge_and_paths_start_at_their_own_file(saved, tmp_path):
    paths = f"{saved('first')}:{tmp_path / 'absent'}:{saved('second', 'sub/config', tokenFile='token')}"

    assert server_of({}, {"KUBECONFIG": paths}) == "https://first.invalid"
    context = settings.resolve({"context": "second"}, {"KUBECONFIG": paths}).context
    assert (context.user, context.namespace) == ({"tokenFile": str(tmp_path / "sub" / "token")}, "second")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("dump", [yaml.safe_dump, lambda value: json.dumps(value, indent="\t")], ids=["yaml", "json"])
def test_a_kubeconfig_saved_on_windows_reads_the_same(tmp_path, encoding, dump):
    (tmp_path / "config").write_text(dump(kubeconfig("win")), encoding=encoding, newline="\r\n")

    assert server_of({"kubeconfig": str(tmp_path / "config")}, {}) == "https://win.invalid"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "No kubeconfig was found"),
        ({"kubeconfig": "absent"}, "absent does not exist"),
        ({"kubeconfig": "token: hunter2\nusers: []"}, "must be a path or a mapping"),
        ({"kubeconfig": kubeconfig("a"), "context": "b"}, "no context 'b'. Set context to one of: a"),
        ({"kubeconfig": {"clusters": "hunter2"}}, "malformed"),
        ({"kubeconfig": kubeconfig("a"), "qps": -1}, "qps: -1 is not allowed"),
        ({"kubeconfig": kubeconfig("a"), "burst": 0}, "burst: 0 is not allowed"),
        ({"kubeconfig": kubeconfig("a"), "impersonate_groups": ["x"]}, "needs impersonate_user"),
    ],
)
def test_bad_settings_get_one_message_with_no_secret(options, message, tmp_path):
    with pytest.raises(SteadyStateError, match=message) as caught:
        settings.resolve(options, {"HOME": str(tmp_path)})

    assert "hunter2" not in str(caught.value)


def test_a_broken_kubeconfig_is_not_quoted(tmp_path):
    (tmp_path / "config").write_text("users:\n- token: 'hunter2\n")

    with pytest.raises(SteadyStateError, match=r"config is not valid YAML \(line 3\)\.$"):
        settings.resolve({"kubeconfig": str(tmp_path / "config")}, {})


def test_the_namespace_is_the_option_or_the_pods_and_never_default(account):
    with pytest.raises(SteadyStateError, match="Set where"):
        settings.namespace_or_own(None, "where")

    (account / "namespace").write_text("own\n")

    assert [settings.namespace_or_own(given, "where") for given in (None, "", "given")] == ["own", "own", "given"]


@pytest.mark.parametrize(
    ("no_proxy", "is_direct"),
    [("", False), ("*", True), (".example", True), ("a, api.example:6443", True), ("pi.example", False)],
)
def test_no_proxy_matches_whole_labels(no_proxy, is_direct):
    assert (proxy_for(urlsplit("https://api.example:6443"), "http://proxy", no_proxy) is None) == is_direct


def test_the_limiter_never_passes_more_than_burst_plus_rate():
    chance, now, sent = random.Random(2), [1000.0], []
    limiter = RateLimiter(10, 5, lambda: now[0], lambda seconds: now.__setitem__(0, now[0] + seconds))
    for attempt in range(300):
        now[0] += chance.choice([0, 0, 0, 0, 0, 0.01, 0.7])
        limiter.acquire()
        sent.append(now[0])

    excess = [j - i + 1 - 10 * (sent[j] - sent[i]) for i in range(300) for j in range(i, 300)]
    assert max(excess) == pytest.approx(5)
