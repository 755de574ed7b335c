"""Writes a kubeconfig with all that it names, and asks the API server whom it takes kubectl or the collection for."""

import base64
import json
import subprocess
import sys
from contextlib import ExitStack, closing

import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.client import connect
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.transport import Request
from tests.support.gateways import Gateway, Issuer, Tunnel
from tools.control_plane.processes import free_port

EXEC_V1 = "client.authentication.k8s.io/v1"
_REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
_REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
_PLUGIN = """\
#!{python} -S
import json, os, sys, time
with open({runs!r}, "a") as runs:
    runs.write("run\\n")
run = len(open({runs!r}).readlines())
request = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
answer = {{"apiVersion": request["apiVersion"], "kind": "ExecCredential", "status": {status!r}}}
{code}
print(json.dumps(answer))
"""


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def jwt(**claims):
    """Return a token that only a client would read. The API server refuses it."""
    return ".".join(
        base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in ("{}", json.dumps(claims), "x")
    )


def who_is(cluster):
    return cluster.transport.call(Request("POST", _REVIEWS, body=_REVIEW))["status"]["userInfo"]


class Site(ExitStack):
    """One user's files and servers. It starts as a kubeconfig with the administrator's token, for a test to change."""

    def __init__(self, plane, folder):
        super().__init__()
        folder.mkdir(exist_ok=True)
        self.plane = plane
        self.folder = folder
        self.path = folder / "config"
        self.cluster = {"server": plane.url, "certificate-authority": str(plane.authority.cert)}
        self.user = {"token": plane.token}
        self.context = {"cluster": "site", "user": "site"}
        self.environ = {"KUBECONFIG": str(self.path), "HOME": str(folder), "PATH": str(folder / "bin")}
        self.dump = lambda config: yaml.safe_dump(config).encode()
        self.warnings = []

    def config(self):
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "site",
            "clusters": [{"name": "site", "cluster": self.cluster}],
            "users": [{"name": "site", "user": self.user}],
            "contexts": [{"name": "site", "context": self.context}],
        }

    def save(self):
        self.path.write_bytes(self.dump(self.config()))
        return str(self.path)

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def signed(self, name="server"):
        """Return a certificate from the API server's own authority."""
        return self.plane.authority.issue(name)

    def gateway(self, pair=None, act=None):
        gateway = self.enter_context(Gateway(self.plane, pair or self.signed(), act))
        self.cluster["server"] = gateway.url
        return gateway

    def tunnel(self, scheme, pair=None, login=None):
        """Nothing listens at the server's new address, so only a client that uses the proxy gets through."""
        tunnel = self.enter_context(Tunnel(self.plane, scheme, pair, login))
        self.cluster.update({"server": f"https://localhost:{free_port()}", "proxy-url": tunnel.url})
        return tunnel

    def plugin(self, code="", status=None, **fields):
        """Make the user a credential plugin. `code` can read `request` and `run`, and can change `answer`."""
        program = self.folder / "bin" / "plugin"
        program.parent.mkdir(exist_ok=True)
        status = {"token": self.plane.token} if status is None else status
        program.write_text(
            _PLUGIN.format(python=sys.executable, runs=str(self.folder / "runs"), status=status, code=code)
        )
        program.chmod(0o700)
        self.user = {
            "exec": {"apiVersion": EXEC_V1, "command": str(program), "interactiveMode": "IfAvailable", **fields}
        }

    @property
    def plugin_runs(self):
        runs = self.folder / "runs"
        return len(runs.read_text().splitlines()) if runs.exists() else 0

    def oidc(self, id_token, pair=None, **options):
        """Make the user an OIDC login that has expired, and whose issuer gives `id_token`."""
        issuer = self.enter_context(Issuer(self.plane, pair or self.signed(), id_token, **options))
        self.login = {
            "idp-issuer-url": issuer.url,
            "idp-certificate-authority": str(self.plane.authority.cert),
            "client-id": "client",
            "client-secret": "s/cret",
            "id-token": jwt(exp=1),
            "refresh-token": issuer.refresh_token,
        }
        self.user = {"auth-provider": {"name": "oidc", "config": self.login}}
        return issuer

    def connect(self, host_environment=None, **options):
        return self.enter_context(closing(connect(options, self.warnings.append, self.environ, host_environment)))

    def kubectl(self, *arguments):
        command = [self.plane.binaries / "kubectl", "--request-timeout=20s", *arguments]
        return subprocess.run(command, env=self.environ, input="", capture_output=True, text=True, check=False)

    def who_is_kubectl(self):
        """Return None if kubectl fails."""
        done = self.kubectl("auth", "whoami", "--output=json")
        print(done.stderr)
        return None if done.returncode else json.loads(done.stdout)["status"]["userInfo"]
