"""Starts and stops the control plane."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .admin_client import ADMIN_USER, PRODUCT_USER, AdminClient, Manifest, ref
from .binaries import CONTROLLER_MANAGER, SetupError, find_binaries, find_kubectl, minor_version
from .certificates import Authority
from .collector import wait_for_collector
from .environment import confined
from .node import StandInNode
from .processes import eventually, free_port, spawn, stop

_CONTROLLERS_USER = "system:kube-controller-manager"
_NODE_USER = "stand-in-node"
_UNAUDITED_USERS = (ADMIN_USER, _CONTROLLERS_USER, _NODE_USER)
# RequestReceived is logged before the request is served, so the log is whole as soon as a client has its answer.
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "None", "users": ["system:apiserver", *_UNAUDITED_USERS]}, {"level": "Metadata"}],
}


class ControlPlane:
    """`kubeconfig` and `token` are an administrator's, for the collection.

    `cluster` is a separate client, for the tests.
    """

    hosts: Sequence[str] = ()  # where the server can be reached, besides loopback

    def __init__(self, folder: Path, admission_policies: bool, controllers: bool = False) -> None:
        self.folder = folder
        self.binaries = find_binaries(controllers)
        self._kubectl = find_kubectl()
        self.minor_version = minor_version(self.binaries)
        self.authority = Authority(folder)
        self.token = secrets.token_hex(16)
        self._tokens = {PRODUCT_USER: self.token, **{user: secrets.token_hex(16) for user in _UNAUDITED_USERS}}
        self._node: StandInNode | None = None
        self._admission_policies = admission_policies
        self._has_controllers = controllers
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._choose_ports()

    def _choose_ports(self) -> None:
        self.port = free_port()
        self._etcd_port = free_port()
        self._peer_port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.kubeconfig = self.write_kubeconfig(PRODUCT_USER, {"token": self.token})
        self.cluster = self._client(ADMIN_USER)

    def _client(self, user: str) -> AdminClient:
        return AdminClient(
            self.url,
            self._tokens[user],
            self.authority.cert,
            audit_log=self.folder / "audit.log",
            kubectl=[self._kubectl, "--cache-dir", self.folder / "kubectl-cache", "--kubeconfig"]
            + [self.write_kubeconfig(user, {"token": self._tokens[user]})],
        )

    @property
    def node(self) -> StandInNode:
        if self._node is None:
            raise SetupError("This control plane has no node. Use control_plane(controllers=True).")
        return self._node

    def wait_for_collector(self, *samples: Manifest) -> None:
        """Wait until the garbage collector has seen every earlier change to ConfigMaps, or to the samples' kinds."""
        if CONTROLLER_MANAGER not in self._processes:
            raise SetupError("This control plane has no garbage collector. Use control_plane(controllers=True).")
        wait_for_collector(self.cluster, samples, self._raise_if_a_program_ended)

    def create_namespace(self, name: str) -> None:
        """Create a namespace, and return once it admits pods."""
        self.cluster.create(ref("v1", "Namespace", name))
        if self._has_controllers:
            self._wait_for_default_account(name)

    def _wait_for_default_account(self, namespace: str) -> None:
        account = ref("v1", "ServiceAccount", "default", namespace)
        eventually(lambda: self.cluster.get(account), f"the default ServiceAccount of {namespace}", interval=0.01)

    def write_kubeconfig(self, name: str, user: dict[str, object], server: str | None = None) -> Path:
        cluster = {"server": server or self.url, "certificate-authority": str(self.authority.cert)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(json.dumps(config), encoding="utf-8")
        return path

    def environment(self) -> dict[str, str]:
        """Return the environment for a child process that may reach this control plane and no other."""
        return confined(os.environ, self.kubeconfig, self._kubectl.parent)

    def start(self) -> None:
        self.authority.issue("apiserver", hosts=self.hosts)
        (self.folder / "audit.json").write_text(json.dumps(_AUDIT_POLICY), encoding="utf-8")
        (self.folder / "egress.json").write_text(json.dumps(_blocked_egress_config(self.folder)), encoding="utf-8")
        lines = [f"{token},{user},{user},system:masters\n" for user, token in self._tokens.items()]
        (self.folder / "tokens.csv").write_text("".join(lines), encoding="utf-8")
        try:
            self._start_both()
        except SetupError:
            # Another process can take a free port before the server binds it.
            self.stop()
            self._choose_ports()
            self._start_both()

    def start_controllers(self) -> None:
        """Start kube-controller-manager and the stand-in node, and return once garbage is being collected."""
        self._run(CONTROLLER_MANAGER, self._controller_flags())
        self._start_node()
        self.wait_for_collector()
        self._wait_for_default_account("default")

    def _start_node(self) -> None:
        self._node = StandInNode(self._client(_NODE_USER))
        self._node.start()

    def _controller_flags(self) -> dict[str, object]:
        return {
            "kubeconfig": self.write_kubeconfig(CONTROLLER_MANAGER, {"token": self._tokens[_CONTROLLERS_USER]}),
            "secure-port": 0,  # it listens nowhere
            "leader-elect": "false",
            "kube-api-qps": 1000,
            "kube-api-burst": 2000,
            # The stand-in node sends no heartbeats, so this controller would taint it and evict its pods.
            "controllers": "*,-node-lifecycle-controller",
            "root-ca-file": self.authority.cert,
            "service-account-private-key-file": self.folder / "apiserver.key",
            # It makes this folder when it starts, by default under /usr.
            "flex-volume-plugin-dir": self.folder / "flex-volumes",
        }

    def restart_apiserver(self) -> None:
        """Lose the watch cache, and keep the data."""
        stop(self._processes.pop("kube-apiserver"))
        self._start_apiserver()

    def stop(self) -> None:
        if self._node:
            self._node.stop()
        while self._processes:
            stop(self._processes.popitem()[1])

    def _start_both(self) -> None:
        clients, peers = (f"http://127.0.0.1:{port}" for port in (self._etcd_port, self._peer_port))
        flags = {
            "data-dir": self.folder / f"etcd-{self._etcd_port}",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "unsafe-no-fsync": "true",
        }
        self._run("etcd", flags)
        self._start_apiserver()

    def _start_apiserver(self) -> None:
        self._run("kube-apiserver", self._apiserver_flags())
        eventually(self._ready, "kube-apiserver to be ready", timeout=120)

    def _apiserver_flags(self) -> dict[str, object]:
        flags: dict[str, object] = {
            "etcd-servers": f"http://127.0.0.1:{self._etcd_port}",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": self.port,
            "tls-cert-file": self.folder / "apiserver.crt",
            "tls-private-key-file": self.folder / "apiserver.key",
            "client-ca-file": self.authority.cert,
            "token-auth-file": self.folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "allow-privileged": "true",  # as on real clusters, for the pods of VMs; no container runs here
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": self.folder / "apiserver.key",
            "service-account-signing-key-file": self.folder / "apiserver.key",
            "service-cluster-ip-range": "10.96.0.0/16",
            # A webhook or APIService behind a Service then fails with "no endpoints", as one does whose pods are down.
            "enable-aggregator-routing": "true",
            "egress-selector-config-file": self.folder / "egress.json",
            "audit-policy-file": self.folder / "audit.json",
            "audit-log-path": self.folder / "audit.log",
            "audit-log-maxsize": 4096,
            **_feature_flags(self.minor_version, self._admission_policies),
        }
        if not self._has_controllers:
            # No namespace would get its default ServiceAccount, and so every pod would be refused.
            flags["disable-admission-plugins"] = "ServiceAccount"
        return flags

    def _run(self, program: str, flags: dict[str, object]) -> None:
        command = [self.binaries / program, *(f"--{name}={value}" for name, value in flags.items())]
        # With all of the user's environment, HTTPS_PROXY would send calls to webhooks off this machine.
        environment = {name: os.environ[name] for name in ("GOGC", "GOMEMLIMIT") if name in os.environ}
        self._processes[program] = spawn(command, self.folder / f"{program}.log", env=environment)

    def _raise_if_a_program_ended(self) -> None:
        for program, process in self._processes.items():
            if process.poll() is not None:
                log = (self.folder / f"{program}.log").read_text(encoding="utf-8", errors="replace")
                raise SetupError(f"{program} ended with code {process.returncode}:\n{log[-2000:]}")

    def _ready(self) -> bool:
        self._raise_if_a_program_ended()
        return self.cluster.answers("/readyz") and self.cluster.answers("/api/v1/namespaces/default")


def _feature_flags(minor: int, admission_policies: bool) -> dict[str, str]:
    """kube-apiserver refuses a feature gate that it does not know, and MutatingAdmissionPolicy came with 1.32."""
    gates = "WatchList=false"  # this etcd cannot report progress, which streamed lists need
    if minor < 32:
        return {"feature-gates": gates}
    switch = str(admission_policies).lower()
    api = {32: "v1alpha1", 33: "v1alpha1", 34: "v1beta1", 35: "v1beta1"}.get(minor, "v1/mutatingadmissionpolicies")
    return {
        "feature-gates": f"{gates},MutatingAdmissionPolicy={switch}",
        "runtime-config": f"admissionregistration.k8s.io/{api}={switch}",
    }


def _blocked_egress_config(folder: Path) -> Manifest:
    """Send all that the API server would dial in the cluster (Services, pods, nodes) to a socket that does not exist.

    Their addresses mean nothing here, and on the user's network they could be someone's machine.
    """
    connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": str(folder / "no-cluster-network")}}}
    return {
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": "cluster", "connection": connection}],
    }


@contextmanager
def control_plane(
    admission_policies: bool = True, controllers: bool = False, crds: Sequence[Path] = ()
) -> Iterator[ControlPlane]:
    """Run kube-apiserver and etcd, and with `controllers` also kube-controller-manager and the stand-in node."""
    with tempfile.TemporaryDirectory(prefix="steadystate-") as folder:
        plane = ControlPlane(Path(folder), admission_policies, controllers)
        try:
            plane.start()
            # The garbage collector looks for new kinds when it starts, and then only every 30 seconds.
            plane.cluster.install_crds(*crds)
            if controllers:
                plane.start_controllers()
            yield plane
        finally:
            plane.stop()
