"""The control plane, a scheduler, DNS and the guest, in the network namespace that the caller has entered."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..control_plane.admin_client import ref
from ..control_plane.processes import eventually, spawn
from ..control_plane.server import ControlPlane
from . import guest, images, network, parts

NODE_NAME = "guest"
_VOLUMES = 4  # as many as guest_files/etc/boot makes folders for
_COREFILE = """
cluster.local {{
    bind {host}
    kubernetes {{
        kubeconfig {kubeconfig}
    }}
}}
. {{
    bind {host}
    template ANY ANY {{
        rcode NXDOMAIN
    }}
}}
"""


class Cluster(ControlPlane):
    hosts = (network.HOST, network.API_SERVICE, "kubernetes.default.svc")

    def _apiserver_flags(self) -> dict[str, object]:
        flags = super()._apiserver_flags()
        # Here it may dial Services and pods, since the network namespace has nothing else.
        del flags["egress-selector-config-file"], flags["enable-aggregator-routing"], flags["endpoint-reconciler-type"]
        client = self.authority.issue("apiserver-kubelet-client", "system:masters")
        return {
            **flags,
            "bind-address": "0.0.0.0",
            "advertise-address": network.HOST,
            "authorization-mode": "Node,RBAC",
            "kubelet-client-certificate": client.cert,
            "kubelet-client-key": client.key,
            "kubelet-preferred-address-types": "InternalIP",
        }

    def _controller_flags(self) -> dict[str, object]:
        return {**super()._controller_flags(), "controllers": "*", "node-monitor-grace-period": "10m"}

    def _start_node(self) -> None:
        scheduler = self._login("system:kube-scheduler")
        self._run("kube-scheduler", {"kubeconfig": scheduler, "secure-port": 0, "leader-elect": "false"})
        corefile = self.folder / "Corefile"
        text = _COREFILE.format(host=network.HOST, kubeconfig=self._login("dns", "system:masters"))
        corefile.write_text(text, encoding="utf-8")
        self._spawn("coredns", [parts.coredns(), "-conf", corefile])
        files = {
            "usr/bin/kubelet": self.binaries / "kubelet",
            "usr/bin/kube-proxy": self.binaries / "kube-proxy",
            "etc/kubernetes/ca.crt": self.authority.cert,
            "etc/kubernetes/kubelet.conf": self._login(f"system:node:{NODE_NAME}", "system:nodes"),
            "etc/kubernetes/proxy.conf": self._login("system:kube-proxy"),
        }
        self._spawn("guest", guest.boot_command(self.folder, files))
        self._add_volumes()

    def _spawn(self, name: str, command: Sequence[object]) -> None:
        self._processes[name] = spawn(command, self.folder / f"{name}.log", env={})

    def _login(self, user: str, group: str | None = None) -> Path:
        """Return a kubeconfig that names no other file, so that it works in the guest too."""
        pair = self.authority.issue(user, group)
        login = {"client-certificate": str(pair.cert), "client-key": str(pair.key)}
        path = self.write_kubeconfig(user.replace(":", "-"), dict(login), f"https://{network.HOST}:{self.port}")
        flat = self.cluster.kubectl(f"--kubeconfig={path}", "config", "view", "--flatten", "--output=json")
        path.write_text(flat, encoding="utf-8")
        return path

    def _add_volumes(self) -> None:
        storage_class = ref("storage.k8s.io/v1", "StorageClass", "local")
        storage_class["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
        self.cluster.create(
            {
                **storage_class,
                "provisioner": "kubernetes.io/no-provisioner",
                "volumeBindingMode": "WaitForFirstConsumer",
            }
        )
        here = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE_NAME]}
        for number in range(1, _VOLUMES + 1):
            spec = {
                "storageClassName": "local",
                "capacity": {"storage": "10Gi"},
                "accessModes": ["ReadWriteOnce"],
                "local": {"path": f"/volumes/{number}"},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}},
            }
            self.cluster.create({**ref("v1", "PersistentVolume", f"local-{number}"), "spec": spec})

    def node_takes_pods(self) -> bool:
        self._raise_if_a_program_ended()
        node = self.cluster.get(ref("v1", "Node", NODE_NAME))
        is_ready = node and {"type": "Ready", "status": "True"}.items() <= node["status"]["conditions"][-1].items()
        return bool(is_ready and not node["spec"].get("taints"))


@contextmanager
def real_cluster(folder: Path, crds: Sequence[Path]) -> Iterator[Cluster]:
    network.set_up()
    plane = Cluster(folder, admission_policies=False, controllers=True)
    try:
        plane.start()
        plane.cluster.install_crds(*crds)
        plane.start_controllers()
        with images.server(images.build_all(folder)) as registry:  # while the guest boots
            threading.Thread(target=registry.serve_forever, daemon=True).start()
            eventually(plane.node_takes_pods, f"the node. Its console is in {folder}/guest.log", 600, interval=1)
            yield plane
    finally:
        plane.stop()
