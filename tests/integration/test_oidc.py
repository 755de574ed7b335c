"""An OIDC login is never used up. The issuer of these tests accepts each refresh token once."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import kubeconfig_writer
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.host_environment import HostEnvironment
from tests.support.gateways import certificate
from tests.support.kubeconfigs import Site, encoded, jwt, who_is

pytestmark = pytest.mark.oldest


@pytest.fixture
def site(plane, tmp_path):
    with Site(plane, tmp_path) as site:
        yield site


@pytest.fixture
def issuer(site, cluster, namespace):
    return site.oidc(cluster.account(namespace, "person", []))


def saved_login(path):
    return yaml.safe_load(path.read_bytes())["users"][0]["user"]["auth-provider"]["config"]


@pytest.mark.parametrize(
    "dump",
    [
        pytest.param(lambda config: yaml.safe_dump(config).encode(), id="yaml"),
        pytest.param(lambda config: json.dumps(config, indent="\t").encode(), id="json"),
        pytest.param(lambda config: yaml.safe_dump(config).encode("utf-16"), id="utf-16"),
    ],
)
def test_kubectl_can_refresh_again_after_the_collection_has(site, issuer, dump):
    site.dump = dump
    site.save()

    user = who_is(site.connect())

    assert (site.who_is_kubectl(), issuer.refreshes) == (user, 1)
    site.kubectl("config", "set-credentials", "site", f"--auth-provider-arg=id-token={jwt(exp=1)}")
    assert (site.who_is_kubectl(), issuer.refreshes) == (user, 2)


def test_only_the_tokens_change_and_only_in_the_file_that_defines_the_user(site, issuer):
    config = site.config()
    users = [*config.pop("users"), {"name": "other", "user": {"username": "ACCOUNT", "password": "YES"}}]
    site.path.write_text(yaml.safe_dump(config))
    real, link = site.folder / "users", site.folder / "link"
    real.write_text(yaml.safe_dump({"users": users}).replace("ACCOUNT", '"012345678901"').replace("'YES'", '"y"'))
    real.chmod(0o640)
    link.symlink_to(real)
    site.environ["KUBECONFIG"] += f":{link}"
    expected = json.loads(site.kubectl("config", "view", "--raw", "--output=json").stdout)
    tokens = {"id-token": issuer.tokens["id_token"]}

    site.connect()

    expected["users"][1]["user"]["auth-provider"]["config"].update({**tokens, "refresh-token": issuer.refresh_token})
    assert json.loads(site.kubectl("config", "view", "--raw", "--output=json").stdout) == expected
    assert site.path.read_text() == yaml.safe_dump(config)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert not list(site.folder.glob("*.lock"))


def test_tasks_that_start_together_refresh_once(site, issuer):
    site.save()

    with ThreadPoolExecutor(4) as pool:
        users = list(pool.map(lambda number: who_is(site.connect())["username"], range(4)))

    assert (len(set(users)), issuer.refreshes) == (1, 1)
    assert saved_login(site.path)["refresh-token"] == issuer.refresh_token


def test_check_mode_saves_the_tokens_too(site, issuer, run):
    run("cluster_info", kubeconfig=site.save(), check_mode=True)

    assert (issuer.refreshes, saved_login(site.path)["refresh-token"]) == (1, issuer.refresh_token)


def test_a_lock_that_kubectl_left_behind_loses_no_token(site, issuer):
    lock = site.folder / site.file("config.lock", "")
    site.save()

    site.connect()

    assert (issuer.refreshes, saved_login(site.path)["refresh-token"]) == (1, issuer.refresh_token)
    assert lock.exists()


def test_the_refresh_token_is_saved_even_if_no_id_token_comes(site, issuer):
    issuer.tokens.clear()
    site.save()

    with pytest.raises(SteadyStateError, match="gave no id_token"):
        site.connect()

    assert (issuer.refreshes, saved_login(site.path)["refresh-token"]) == (1, issuer.refresh_token)


def test_a_login_that_cannot_be_saved_is_not_refreshed(site, issuer, monkeypatch):
    def read_only(*arguments):
        raise PermissionError(13, "Permission denied")

    site.save()
    as_if_vaulted = HostEnvironment(decrypted={os.path.realpath(site.path): encoded(site.path)})
    site.path.chmod(0o400)
    if os.access(site.path, os.W_OK):  # No mode keeps root from writing.
        monkeypatch.setattr(kubeconfig_writer, "open", read_only, raising=False)

    with pytest.raises(SteadyStateError, match="cannot be saved in a mapping"):
        site.connect(kubeconfig=site.config())
    with pytest.raises(SteadyStateError, match="or a vaulted file"):
        site.connect(as_if_vaulted)
    with pytest.raises(SteadyStateError, match="config cannot be written: Permission denied"):
        site.connect()

    assert issuer.seen == []


def test_a_mapping_works_while_its_id_token_is_good(site, issuer):
    site.login["id-token"] = issuer.tokens["id_token"]

    assert who_is(site.connect(kubeconfig=site.config()))["username"].endswith(":person")
    assert issuer.seen == []


def test_an_issuer_that_is_not_trusted_is_sent_nothing(site):
    issuer = site.oidc("unused", certificate(site.folder, "impostor"))
    site.save()

    with pytest.raises(SteadyStateError, match="not trusted"):
        site.connect(validate_certs=False)

    assert issuer.seen == []
