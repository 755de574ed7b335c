"""One table of kubeconfigs. Each is given to the real kubectl and to the collection, and the server says who came."""

import json
import socket

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import transport
from tests.support.gateways import basic, certificate
from tests.support.kubeconfigs import Site, encoded, jwt, who_is
from tools.control_plane.admin_client import ref

pytestmark = pytest.mark.oldest

ADMIN = "steadystate"
OIDC_USER = "system:serviceaccount:kube-public:oidc"
TABLE = []


def row(user=None, error=None, kubectl_refuses=False):
    """Add a kubeconfig with which both are `user`, or both fail, the collection with `error` in its message."""
    return lambda build: TABLE.append(pytest.param(build, user, error, kubectl_refuses, id=build.__name__))


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    resolve = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        assert host in ("127.0.0.1", "localhost")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(transport, "_back_off", lambda tries: 0)


@pytest.fixture(scope="module")
def id_token(stand_in_plane):
    """A ServiceAccount's token stands in for the issuer's. It too is a JWT, and the API server knows its key."""
    stand_in_plane.cluster.create(ref("v1", "ServiceAccount", "oidc", "kube-public"))
    with Site(stand_in_plane, stand_in_plane.folder / "oidc") as site:
        site.save()
        return site.kubectl("create", "token", "oidc", "--namespace=kube-public").stdout.strip()


# Files


@row(ADMIN)
def token(site):
    site.context["namespace"] = "default"


@row(ADMIN)
def tab_indented_json(site):
    site.dump = lambda config: json.dumps(config, indent="\t").encode()


@row(ADMIN)
def utf_16_with_windows_line_ends(site):
    site.dump = lambda config: yaml.safe_dump(config, line_break="\r\n").encode("utf-16")


@row(ADMIN)
def two_files_of_which_the_first_wins(site):
    site.file("first", json.dumps({"users": [{"name": "site", "user": site.user}]}))
    site.user = {"token": "wrong"}
    site.environ["KUBECONFIG"] = f"{site.folder}/absent:{site.folder}/first:{site.path}"


@row(error="names the cluster 'other', which is not defined")
def context_with_no_such_cluster(site):
    site.context["cluster"] = "other"


@row(error="config: in the user 'site', as-groups must be a list of strings")
def field_of_the_wrong_type(site):
    site.user.update({"as": "guest", "as-groups": "admins"})


# Users


@row(error="did not accept the credentials")
def wrong_token(site):
    site.user = {"token": "wrong"}


@row(ADMIN)
def relative_token_file_wins_over_token(site):
    site.user = {"token": "wrong", "tokenFile": site.file("token", site.plane.token + "\n")}


@row(ADMIN)
def token_beside_a_missing_token_file(site):
    site.user["tokenFile"] = "absent"


@row(ADMIN)
def token_beside_an_empty_token_file(site):
    site.user["tokenFile"] = site.file("token", "\n")


@row(error="absent cannot be read")
def missing_token_file(site):
    site.user = {"tokenFile": "absent"}


@row("holder")
def client_certificate_wins_over_token(site):
    pair = site.signed("holder")
    site.user.update({"client-certificate-data": encoded(pair.cert), "client-key": str(pair.key)})


@row(error="not a matching")
def client_certificate_with_another_key(site):
    site.user = {"client-certificate": str(site.signed("one").cert), "client-key": str(site.signed("other").key)}


@row("guest")
def impersonation_with_uid_groups_and_extra(site):
    extra = {"scopes": ["view", "edit"], "example.test/team%": ["blå"]}
    site.user.update({"as": "guest", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": extra})


def logs_in_for(site, authorization):
    """Return what a gateway does that sends the administrator's token for those who give this header."""

    def act(exchange):
        if exchange.headers["Authorization"] != authorization:
            return exchange.refuse(401, "Unauthorized")
        del exchange.headers["Authorization"]
        exchange.headers["Authorization"] = f"Bearer {site.plane.token}"
        return exchange.forward()

    return act


@row(ADMIN)
def username_and_password(site):
    site.gateway(act=logs_in_for(site, basic("me:word")))
    site.user = {"username": "me", "password": "word"}


@row(ADMIN)
def login_in_the_url_beside_a_token(site):
    gateway = site.gateway(act=logs_in_for(site, basic("me:w@rd")))
    site.cluster["server"] = gateway.url.replace("://", "://me:w%40rd@")


@row(ADMIN)
def login_in_the_url_alone(site):
    gateway = site.gateway(act=logs_in_for(site, basic("me:word")))
    # Over TLS, kubectl would ask for a user name.
    site.cluster["server"] = gateway.url.replace("://", "://me:word@")
    pair = site.signed("unused")
    site.user = {"client-certificate": str(pair.cert), "client-key": str(pair.key)}


@row(ADMIN)
def context_with_no_such_user_behind_kubectl_proxy(site):
    site.proxy.inject(logs_in_for(site, None))
    site.cluster = {"server": site.proxy.url}
    site.context["user"] = "other"


# The server's certificate


@row(ADMIN)
def authority_as_data(site):
    site.cluster = {"server": site.plane.url, "certificate-authority-data": encoded(site.plane.authority.cert)}


@row(ADMIN)
def insecure(site):
    site.cluster = {"server": site.plane.url, "insecure-skip-tls-verify": True}


@row(error="not trusted")
def insecure_as_the_string_false(site):
    site.cluster = {"server": site.plane.url, "insecure-skip-tls-verify": "false"}


@row(error="not trusted")
def another_authority(site):
    site.cluster["certificate-authority"] = str(certificate(site.folder, "other", is_authority=True).cert)


@row(ADMIN)
def authority_is_an_intermediate(site):
    root = certificate(site.folder, "root", is_authority=True)
    intermediate = certificate(site.folder, "intermediate", root, is_authority=True)
    site.gateway(certificate(site.folder, "server", intermediate))
    site.cluster["certificate-authority"] = "intermediate.crt"


@row(ADMIN)
def authority_is_the_servers_own_certificate(site):
    site.cluster["certificate-authority"] = str(site.plane.folder / "apiserver.crt")


@row(error="not trusted (certificate has expired)")
def servers_own_certificate_has_expired(site):
    site.gateway(certificate(site.folder, "server", days=-1))
    site.cluster["certificate-authority"] = "server.crt"


@row(error="not trusted")
def server_name_that_the_certificate_lacks(site):
    site.cluster["tls-server-name"] = "other.invalid"


@row(ADMIN)
def server_name_with_a_long_label(site):
    name = f"{'a' * 70}.gateway.invalid"
    site.gateway(certificate(site.folder, "server", host=name))
    site.cluster.update({"certificate-authority": "server.crt", "tls-server-name": name})


@row(error="not trusted")
def server_name_with_a_long_label_that_the_certificate_lacks(site):
    site.cluster["tls-server-name"] = f"{'a' * 70}.gateway.invalid"


# Gateways


def moved_to(prefix, code=307):
    def act(exchange):
        if not exchange.path.startswith(prefix):
            return exchange.refuse(code, headers={"Location": prefix + exchange.path})
        exchange.path = exchange.path.removeprefix(prefix)
        return exchange.forward()

    return act


@row(ADMIN)
def server_with_a_path(site):
    site.cluster["server"] = site.gateway(act=moved_to("/clusters/a")).url + "/clusters/a/"


@row(ADMIN)
def redirect_307_within_the_server(site):
    site.gateway(act=moved_to("/moved"))


@row(ADMIN)
def redirect_308_within_the_server(site):
    site.gateway(act=moved_to("/moved", 308))


@row(error="redirect (HTTP 307)")
def redirect_that_never_ends(site):
    site.gateway(act=lambda exchange: exchange.refuse(307, headers={"Location": exchange.path}))


@row(error="redirect (HTTP 302)")
def redirect_302_of_a_write(site):
    site.gateway(act=moved_to("/moved", 302))


@row(ADMIN)
def compression_is_disabled(site):
    site.gateway(act=lambda asked: asked.refuse(400) if asked.headers["Accept-Encoding"] == "gzip" else asked.forward())
    site.cluster["disable-compression"] = True


# Proxies


@row(ADMIN)
def http_proxy_with_a_login(site):
    site.cluster["proxy-url"] = f"http://me:w%40rd@{site.tunnel('http', login='me:w@rd').address}"


@row(error="407")
def http_proxy_with_the_wrong_login(site):
    site.cluster["proxy-url"] = f"http://me:wrong@{site.tunnel('http', login='me:word').address}"


@row(ADMIN)
def proxy_url_wins_over_no_proxy(site):
    site.tunnel("http")
    site.environ["NO_PROXY"] = "*"


@row(ADMIN)
def proxy_from_the_environment(site):
    site.tunnel("http")
    site.environ["HTTPS_PROXY"] = site.cluster.pop("proxy-url")
    site.cluster.update({"server": "https://cluster.invalid", "tls-server-name": "localhost"})


@row(ADMIN)
def https_proxy_signed_by_the_clusters_authority(site):
    site.tunnel("https", site.signed())


@row(error="not trusted")
def https_proxy_signed_by_another_authority(site):
    site.tunnel("https", certificate(site.folder, "proxy"))


@row(ADMIN)
def socks_proxy(site):
    site.tunnel("socks5")


@row(ADMIN)
def socks_proxy_with_a_login(site):
    site.cluster["proxy-url"] = f"socks5://me:w%40rd@{site.tunnel('socks5', login='me:w@rd').address}"


@row(error="authentication failed")
def socks_proxy_with_the_wrong_login(site):
    site.cluster["proxy-url"] = f"socks5://me:wrong@{site.tunnel('socks5', login='me:word').address}"


@row(error="proxy is not an http, https, socks5 or socks5h URL")
def proxy_of_an_unknown_scheme(site):
    site.cluster["proxy-url"] = f"ftp://me:wrong@{site.tunnel('http').address}"


# Credential plugins


@row(ADMIN)
def plugin_by_a_relative_path_with_args_and_env(site):
    code = "assert (sys.argv[1:], os.environ['OWN'], request['spec']) == (['a b'], 'c', {'interactive': False})"
    site.plugin(code, command="./bin/plugin", args=["a b"], env=[{"name": "OWN", "value": "c"}])


@row(ADMIN)
def plugin_on_the_path_in_v1beta1(site):
    path = [{"name": "PATH", "value": str(site.folder)}]
    site.plugin(command="plugin", apiVersion="client.authentication.k8s.io/v1beta1", env=path)


@row("holder")
def plugin_that_gives_a_certificate(site):
    pair = site.signed("holder")
    site.plugin(status={"clientCertificateData": pair.cert.read_text(), "clientKeyData": pair.key.read_text()})


@row(ADMIN)
def plugin_that_is_told_about_the_cluster(site):
    site.cluster["extensions"] = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}]
    authority = encoded(site.plane.authority.cert)
    told = {"server": site.plane.url, "certificate-authority-data": authority, "config": {"audience": "a"}}
    site.plugin(f"assert request['spec']['cluster'] == {told!r}", provideClusterInfo=True)


@row(ADMIN)
def failing_plugin_beside_a_token(site):
    site.plugin("sys.exit(1)")
    site.user["token"] = site.plane.token


@row("holder")
def failing_plugin_beside_a_certificate(site):
    site.plugin("sys.exit(1)")
    pair = site.signed("holder")
    site.user.update({"client-certificate": str(pair.cert), "client-key": str(pair.key)})


@row(error="failed with exit code 1. It said: please log in")
def failing_plugin(site):
    site.plugin("sys.exit('please log in')")


@row(error="cannot be started: No such file or directory. Ask for the plugin.")
def missing_plugin_with_an_install_hint(site):
    site.plugin(command=str(site.folder / "absent"), installHint="Ask for the plugin.\n")


@row(error="did not print an ExecCredential")
def plugin_that_prints_a_bare_token(site):
    site.plugin("answer = answer['status']['token']")


@row(error="another apiVersion")
def plugin_that_answers_in_another_version(site):
    site.plugin("answer['apiVersion'] += 'beta1'")


@row(error="neither a token nor a certificate")
def plugin_that_gives_nothing(site):
    site.plugin(status={})


# OIDC


@row(OIDC_USER)
def oidc_token_that_is_still_good(site):
    site.oidc("unused")
    site.login.update({"id-token": site.id_token, "refresh-token": "wrong"})


@row(OIDC_USER)
def oidc_token_that_has_expired(site):
    site.oidc(site.id_token)


@row(OIDC_USER)
def oidc_with_no_token_yet_and_the_secret_in_the_form(site):
    site.oidc(site.id_token, secret_in_form=True)
    del site.login["id-token"], site.login["idp-certificate-authority"]
    site.login["idp-certificate-authority-data"] = encoded(site.plane.authority.cert)


@row(error="has a certificate that is not trusted. Check idp-certificate-authority")
def oidc_issuer_that_the_system_does_not_trust(site):
    site.oidc(site.id_token)
    del site.login["idp-certificate-authority"]


@row(error="refused the refresh-token (HTTP 400, 'invalid_grant')")
def oidc_refresh_token_that_is_spent(site):
    site.oidc(site.id_token, secret_in_form=True)
    site.login["refresh-token"] = "wrong"


@row(error="no refresh-token")
def oidc_with_no_refresh_token(site):
    site.oidc(site.id_token)
    del site.login["refresh-token"]


# What kubectl refuses, but earlier releases took


@row(ADMIN, kubectl_refuses=True)
def insecure_beside_an_authority(site):
    site.cluster["insecure-skip-tls-verify"] = True


@row(ADMIN, kubectl_refuses=True)
def malformed_plugin_beside_a_token(site):
    site.user["exec"] = {"command": str(site.folder / "absent"), "env": {"NAME": "value"}}


@row("guest", kubectl_refuses=True)
def extra_that_is_no_list(site):
    site.user.update({"as": "guest", "as-user-extra": {"scopes": "view"}})


@row(ADMIN, kubectl_refuses=True)
def token_over_plain_http(site):
    site.cluster = {"server": site.proxy.url}


@row(ADMIN, kubectl_refuses=True)
def plugin_that_wants_a_terminal_but_does_without(site):
    site.plugin(interactiveMode="Always")


@row(ADMIN, kubectl_refuses=True)
def plugin_in_v1alpha1(site):
    site.plugin(apiVersion="client.authentication.k8s.io/v1alpha1")


@row(ADMIN, kubectl_refuses=True)
def token_beside_a_login_in_the_url_that_nobody_wants(site):
    site.cluster["server"] = site.plane.url.replace("://", "://me:word@")


@row(ADMIN, kubectl_refuses=True)
def gcp_provider_with_a_token(site):
    site.user = {"auth-provider": {"name": "gcp", "config": {"access-token": site.plane.token}}}


@pytest.mark.parametrize(("build", "user", "error", "kubectl_refuses"), TABLE)
def test_the_collection_is_who_kubectl_is(build, user, error, kubectl_refuses, plane, proxy, id_token, tmp_path):
    # Each gets its own copy, since a refresh changes the kubeconfig and spends the issuer's token.
    with Site(plane, tmp_path / "kubectl") as theirs, Site(plane, tmp_path / "ours") as ours:

        def prepared(site):
            site.id_token, site.proxy = id_token, proxy
            build(site)
            site.save()
            return site

        kubectl_user = prepared(theirs).who_is_kubectl()
        try:
            our_user, message = who_is(prepared(ours).connect()), ""
        except SteadyStateError as failure:
            our_user, message = None, str(failure)

    assert (our_user or {}).get("username") == user, message
    assert comparable(kubectl_user) == (None if kubectl_refuses else comparable(our_user))
    assert (error or "") in message
    assert not [secret for secret in (plane.token, id_token, jwt(exp=1), "wrong", "s/cret") if secret in message]


def comparable(user):
    """Each side has a certificate of its own, whose fingerprint the server reports."""
    extra = (user or {}).get("extra", {})
    return user and {**user, "extra": {key: extra[key] for key in extra if not key.endswith("/credential-id")}}
