"""Starts and stops the control plane."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .binaries import SetupError, find_binaries
from .certificates import Authority
from .processes import eventually, free_port, spawn, stop
from .witness import PRODUCT_USER, WITNESS_USER, Witness

# RequestReceived is logged before the request is served, so the log is whole as soon as a client has its answer.
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "None", "users": ["system:apiserver", WITNESS_USER]}, {"level": "Metadata"}],
}
# Variables that would lead a child process to the user's own cluster.
_FOREIGN_PREFIXES = ("K8S_AUTH_", "KUBERNETES_SERVICE_", "STEADYSTATE_")


class ControlPlane:
    """`kubeconfig` and `token` are an administrator's for the product; `cluster` is someone else, who looks on."""

    def __init__(self, folder: Path, admission_policies: bool) -> None:
        self.folder = folder
        self.binaries = find_binaries()
        self.authority = Authority(folder)
        self.token = secrets.token_hex(16)
        self._witness_token = secrets.token_hex(16)
        self._admission_policies = admission_policies
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._choose_ports()

    def _choose_ports(self) -> None:
        self.port, self._etcd_port, self._peer_port = free_port(), free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.kubeconfig = self.write_kubeconfig(PRODUCT_USER, {"token": self.token})
        self.cluster = Witness(
            self.url,
            self._witness_token,
            self.authority.cert,
            audit_log=self.folder / "audit.log",
            kubectl=[self.binaries / "kubectl", "--cache-dir", self.folder / "kubectl-cache", "--kubeconfig"]
            + [self.write_kubeconfig(WITNESS_USER, {"token": self._witness_token})],
        )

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
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN_PREFIXES)}
        return {
            **inherited,
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(self.folder / "kubectl-cache"),
            "NO_PROXY": "127.0.0.1,localhost",
            "PATH": f"{inherited['PATH']}{os.pathsep}{self.binaries}",
        }

    def start(self) -> None:
        self.authority.issue("apiserver")
        (self.folder / "audit.json").write_text(json.dumps(_AUDIT_POLICY), encoding="utf-8")
        users = {PRODUCT_USER: self.token, WITNESS_USER: self._witness_token}
        lines = [f"{token},{user},{user},system:masters\n" for user, token in users.items()]
        (self.folder / "tokens.csv").write_text("".join(lines), encoding="utf-8")
        try:
            self._start_both()
        except SetupError:
            # Another process can take a free port before the server binds it.
            self.stop()
            self._choose_ports()
            self._start_both()

    def restart_apiserver(self) -> None:
        """Lose the watch cache, and keep the data."""
        stop(self._processes.pop("kube-apiserver"))
        self._start_apiserver()

    def stop(self) -> None:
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
        policies = str(self._admission_policies).lower()
        flags = {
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
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": self.folder / "apiserver.key",
            "service-account-signing-key-file": self.folder / "apiserver.key",
            "service-cluster-ip-range": "10.96.0.0/16",
            # No controller makes each namespace's default account, and pods would be refused without it.
            "disable-admission-plugins": "ServiceAccount",
            "audit-policy-file": self.folder / "audit.json",
            "audit-log-path": self.folder / "audit.log",
            "audit-log-maxsize": 4096,
            # This etcd cannot report progress, which streamed lists need.
            "feature-gates": f"WatchList=false,MutatingAdmissionPolicy={policies}",
            "runtime-config": f"admissionregistration.k8s.io/v1beta1={policies}",
        }
        self._run("kube-apiserver", flags)
        eventually(self._ready, "kube-apiserver to be ready", timeout=120)

    def _run(self, program: str, flags: dict[str, object]) -> None:
        command = [self.binaries / program, *(f"--{name}={value}" for name, value in flags.items())]
        self._processes[program] = spawn(command, self.folder / f"{program}.log")

    def _ready(self) -> bool:
        for program, process in self._processes.items():
            if process.poll() is not None:
                log = (self.folder / f"{program}.log").read_text(encoding="utf-8", errors="replace")
                raise SetupError(f"{program} ended with code {process.returncode}:\n{log[-2000:]}")
        return self.cluster.answers("/readyz") and self.cluster.answers("/api/v1/namespaces/default")


@contextmanager
def control_plane(admission_policies: bool = True) -> Iterator[ControlPlane]:
    with tempfile.TemporaryDirectory(prefix="steadystate-") as folder:
        plane = ControlPlane(Path(folder), admission_policies)
        try:
            plane.start()
            yield plane
        finally:
            plane.stop()
